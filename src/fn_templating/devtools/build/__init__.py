"""Putting template files into Compositions, so that they need no folder.

`inlining` works out each step's new input, `run` applies that to whole files, and `output` writes them.
"""
