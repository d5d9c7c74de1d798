"""The outline of a template: where in the YAML each piece of it lands, and what each branch can give."""
