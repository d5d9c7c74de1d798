"""Finds mistakes in Compositions and templates without running them.

run gathers files into units, one for each step. A dialect's syntax module parses a unit with the server's
parser, and its reader follows values through the tree (flow), and into what it calls (passages). layout puts
the passages together as the text that would be printed, placement says where in the YAML each value lands, and
output judges the result. kinds checks fields against definitions, and keys checks keys once all steps are read.
"""
