"""Finds mistakes in Compositions and templates without running them.

run gathers files into units, one for each step. A dialect's syntax module parses a unit with the server's
parser, and its reader follows values through the tree (flow). placement says where in the YAML each value
lands, and output judges the two together.
"""
