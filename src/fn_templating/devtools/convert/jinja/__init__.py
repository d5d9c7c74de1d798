"""Writes Jinja text. It knows nothing of the language that a converter reads.

An expression is an `Expr`, from `expression`. It is built with the functions in `literals`, `containers`,
`strings`, `logic`, `defaults` and `scope`, which add parentheses by the rules in `precedence`. A template is a
list of the pieces in `statements`, and `layout` turns that list into text. `findings` collects the notes and
refusals for the author.
"""
