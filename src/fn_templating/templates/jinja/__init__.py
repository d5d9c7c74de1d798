"""What Jinja expressions mean here. Compiled templates reach data and helpers only through this package.

That is also the sandbox: fields, methods and helpers are allowed by name, and nothing else can be reached.
"""
