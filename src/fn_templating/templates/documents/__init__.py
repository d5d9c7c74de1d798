"""Turns rendered text into data. Each shape of document is parsed once, into a plan whose holes each call fills.

`stream` is the way in. It splits the output into documents and finds the plan of each, which `planner` makes from a
`shape` and out of the nodes in `scalars` and `containers`. `go_text` and `go_pasting` add Go's rules.
"""
