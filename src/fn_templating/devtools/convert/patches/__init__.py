"""Converts function-patch-and-transform steps, and Compositions in `mode: Resources`.

Patches are not translated one by one. They are applied now, in order, to a tree whose leaves are Jinja expressions,
and the finished tree is written as a document. So each field appears once, with the value that it ends up with.

`model` reads the input, and `legacy` brings the old mode to the same form. `tree` holds the values, `transforms`
and `merging` compute them, `step` applies the patches, and `writing` gives the text.
"""
