"""Go templates, rewritten as the Jinja that a person would write.

composition edits the file, and template converts one step's text. Below that, statements walks the Go tree,
with pipelines for what an action computes and printing for what it puts into the YAML; documents then mends
whole documents, and layout turns the pieces into text.
"""
