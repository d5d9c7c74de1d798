"""Adjusts the white space around Jinja's tags, so that text lands where a YAML author expects it.

A line that holds only tags leaves nothing behind, and a tag within a line keeps that line's break. Jinja's own
`trim_blocks` gets the second wrong, and with Helm-style `{%-` it runs whole blocks together. An included file is
indented to its tag. With a file `_labels` that has the lines `a: 1` and `b: 2`:

    Template                                Output
    labels:                                 labels:
      {% if true %}                           a: 1
      {% include "_labels" %}                 b: 2
      {% endif %}                           size: 1
    size: {% if true %}1{% endif %}         zone: x
    zone: x

The output is the same if the first three tags start with `{%-`. In these modules a "dash" is such a trim marker. The
lexer has already removed the white space beside each dash, so some of the work is to put line breaks back.

`tidy` runs the steps. `tags` groups the tokens, `tag_lines` removes lines of tags, and `includes` indents includes.
"""
