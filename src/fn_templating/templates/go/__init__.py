"""Go's text/template language, translated to a Jinja syntax tree."""
