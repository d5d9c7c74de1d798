"""Compositions that need no folder: `inlining` works out each step's new input, and `run` does whole files."""
