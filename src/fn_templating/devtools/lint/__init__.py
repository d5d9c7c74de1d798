"""Finds mistakes in Compositions and templates without running them.

The work goes through these stages:

1. `run` sorts the files (`files`, `steps`) into units. A unit is the templates of one step.
2. `jinja_syntax` or `go_syntax` parses a unit with the server's own parser.
3. `jinja_reader` or `go_reader` follows values through the tree (`flow`), and notes what each tag prints (`passages`).
4. `layout` puts together the text that would be printed, and `placement` finds where in the YAML each value lands.
5. `output` checks the result, and `kinds` checks the fields of composed resources against their definitions.
6. `keys` checks the resource keys that templates name, once all the steps of a pipeline have been read.
"""
