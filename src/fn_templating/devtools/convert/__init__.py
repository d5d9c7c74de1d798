"""Rewrites the steps of a Composition as the Jinja that a person would write.

The work has three parts:

- `composition` finds the steps in a file and gives each to the converter for its kind. `edits` writes the new
  input in place of the old one, and `verify` renders both versions and compares them.
- A converter turns one step's input into ours. `steps` says what it is given and what it returns. `go` is the
  converter for Go templates, and `patches` for patch-and-transform. Another gets a folder and an entry in
  `composition.CONVERTERS`.
- `jinja` writes Jinja text for every converter. It knows nothing of what is being converted.
"""
