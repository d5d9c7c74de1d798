"""Template text to Python, once per distinct text. Go templates are translated to Jinja's syntax tree first."""
