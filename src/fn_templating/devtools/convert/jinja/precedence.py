"""Decides where an expression needs parentheses."""

import enum


class Binds(enum.IntEnum):
    """How tightly an expression holds together, from Jinja's loosest operator to its tightest."""

    CONDITIONAL = enum.auto()
    OR = enum.auto()
    AND = enum.auto()
    NOT = enum.auto()
    COMPARISON = enum.auto()
    SUM = enum.auto()
    CONCAT = enum.auto()
    PRODUCT = enum.auto()
    FILTER = enum.auto()
    ATOM = enum.auto()


def needed_between(before: str, after: str, whole: Binds) -> int:
    """Return how tightly an operand must bind to stand between two pieces of code without parentheses.

    `whole` is how tightly the expression that they form binds.
    """
    if after.startswith((".", "[")):
        return Binds.ATOM
    if after.startswith((" |", " is ")):
        return Binds.FILTER
    if before.endswith(("(", "[", ", ", ": ", "{", "=", ":")) and after.startswith(tuple(")],:}")):
        return Binds.CONDITIONAL
    leads_chain = not before and whole in (Binds.OR, Binds.AND, Binds.SUM, Binds.PRODUCT)
    return whole + (not leads_chain)
