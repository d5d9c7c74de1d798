"""The tracing form of a template, which runs when a source that it reads is unsettled.

It computes the same values as the plain form, and follows what is uncertain beside them:

- `doubt` says how uncertain a value is, and `ledger` keeps that for the members of maps and lists;
- `rules` says how it passes through a helper, and `decisions` how it passes through an `if` or a loop;
- `sketch` records it beside the output, with the text that each branch which did not run could have given;
- `reach` reads that sketch, and says which fields and documents each uncertainty reaches.
"""
