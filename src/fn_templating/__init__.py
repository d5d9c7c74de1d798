"""A Crossplane composition function that renders Jinja2 and Go templates."""
