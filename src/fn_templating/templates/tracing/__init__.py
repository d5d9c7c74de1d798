"""The tracing form of a template, which runs when a source that it reads is unsettled.

It computes the same values as the plain form, and follows what is uncertain beside them. While `db` is not ready,
`host: {{ resources.db.status.host | default("localhost") }}` still prints "localhost", and the trace adds that the
field `host` is a choice, because of `db`.

- `codegen` compiles the template so that each operation goes through a `trace`.
- `doubt` says how uncertain a value is, and `ledger` keeps that for the members of maps and lists.
- `general` passes doubt through any helper. `rules`, `text_rules` and `mutations` do so more exactly for some.
- `decisions` passes it through an `if`, and `loops` through a loop. `effects` puts it on what they could change.
- `passes` tells whether a pass of a loop could be standing in for a missing one.
- `sketch` records it beside the output, with the text that each branch which did not run could have given.
- `reading` reads that sketch, and gives the `reach`: the fields and documents that each uncertainty affects.
"""
