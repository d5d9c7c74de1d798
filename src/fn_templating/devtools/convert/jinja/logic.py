"""Writes comparisons, tests, `and`, `or` and `not`."""

import enum
from dataclasses import dataclass, replace
from functools import reduce

from fn_templating.devtools.convert.jinja.expression import Expr, Form, Kind, either, spell
from fn_templating.devtools.convert.jinja.precedence import Binds


class Check(enum.Enum):
    """A comparison or a test, with its pattern."""

    EQUAL = "{0} == {1}"
    NOT_EQUAL = "{0} != {1}"
    LESS = "{0} < {1}"
    AT_MOST = "{0} <= {1}"
    GREATER = "{0} > {1}"
    AT_LEAST = "{0} >= {1}"
    IN = "{0} in {1}"
    NOT_IN = "{0} not in {1}"
    DEFINED = "{0} is defined"
    NOT_DEFINED = "{0} is not defined"
    NONE = "{0} | default(none) is none"
    NOT_NONE = "{0} | default(none) is not none"
    MAPPING = "{0} is mapping"
    LIST = "{0} is list"
    STRING = "{0} is string"
    BOOLEAN = "{0} is boolean"
    FLOAT = "{0} is float"
    INTEGER = "{0} is integer"


_OPPOSITES = {
    Check.EQUAL: Check.NOT_EQUAL,
    Check.IN: Check.NOT_IN,
    Check.DEFINED: Check.NOT_DEFINED,
    Check.NONE: Check.NOT_NONE,
}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}


@dataclass(frozen=True)
class Checked(Form):
    """A comparison of two operands, or a test of one."""

    check: Check
    operands: tuple[Expr, ...]


@dataclass(frozen=True)
class Not(Form):
    """`not value`."""

    value: Expr


@dataclass(frozen=True)
class And(Form):
    """`left and right`."""

    left: Expr
    right: Expr


@dataclass(frozen=True)
class Or(Form):
    """`left or right`."""

    left: Expr
    right: Expr


def tested(check: Check, *operands: Expr) -> Expr:
    return spell(
        check.value, *operands, kind=Kind.BOOL, binds=Binds.COMPARISON, form=Checked(check, operands)
    )


def negation(value: Expr) -> Expr:
    return spell("not {0}", value, kind=Kind.BOOL, binds=Binds.NOT, form=Not(value))


def opposite(value: Expr) -> Expr | None:
    """Return the value's negation if that can be written without `not`, as `a != b` can."""
    match value.form:
        case Checked(check, operands) if check in _OPPOSITES:
            return tested(_OPPOSITES[check], *operands)
        case Not(inner) if inner.kind is Kind.BOOL:
            return inner
    return None


def all_of(first: Expr, *others: Expr) -> Expr:
    def join(left: Expr, right: Expr) -> Expr:
        return spell(
            "{0} and {1}", left, right, binds=Binds.AND, form=And(left, right), **either(left, right)
        )

    return reduce(join, others, first)


def any_of(first: Expr, *others: Expr) -> Expr:
    def join(left: Expr, right: Expr) -> Expr:
        joined = spell("{0} or {1}", left, right, binds=Binds.OR, form=Or(left, right), **either(left, right))
        return joined.with_facts(may_be_absent=right.facts.may_be_absent)

    return reduce(join, others, first)


def choice(value: Expr, test: Expr, otherwise: Expr | None = None) -> Expr:
    """Write `value if test else otherwise`. With no `otherwise`, the value's key is left out."""
    if otherwise is None:
        return spell("{0} if {1}", value, test, binds=Binds.CONDITIONAL)
    # A chain of choices needs no parentheses.
    last = (
        replace(otherwise, binds=max(otherwise.binds, Binds.OR))
        if len(otherwise.operands) == 3
        else otherwise
    )
    return spell(
        "{0} if {1} else {2}", value, test, last, binds=Binds.CONDITIONAL, **either(value, otherwise)
    )
