"""Converts Go's comparisons, its logic, and its questions about types."""

import enum
from collections.abc import Callable, Iterator
from typing import TypeVar

from fn_templating.devtools.convert.go.formats import without_nil_text
from fn_templating.devtools.convert.go.forms import TypeName, View
from fn_templating.devtools.convert.go.request import truth
from fn_templating.devtools.convert.jinja.containers import Member, list_of
from fn_templating.devtools.convert.jinja.defaults import Default
from fn_templating.devtools.convert.jinja.expression import Expr, Literal, Scalar, Variable
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import And, Check, Checked, any_of, negation, opposite, tested
from fn_templating.devtools.convert.jinja.strings import AsString

_Value = TypeVar("_Value")
_TYPE_CHECKS = {
    "map": Check.MAPPING,
    "map[string]interface {}": Check.MAPPING,
    "slice": Check.LIST,
    "[]interface {}": Check.LIST,
    "string": Check.STRING,
    "bool": Check.BOOLEAN,
    "float64": Check.FLOAT,
    "int64": Check.INTEGER,
}
_KINDS = ("map", "slice", "invalid")
_TYPES = ("map[string]interface {}", "[]interface {}", "<nil>")
_SCALARS = ("string", "bool", "float64", "int64")
TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "hasPrefix": str.startswith,
    "hasSuffix": str.endswith,
}


class Shown(enum.Flag):
    """What a test that is true shows about a value."""

    PRESENT = 1
    NOT_BLANK = 2
    NOT_ZERO = 4
    TRUE = PRESENT | NOT_BLANK | NOT_ZERO


def shown_by(test: Expr) -> Iterator[tuple[Expr, Shown]]:
    match test.form:
        case And(left, right):
            yield from shown_by(left)
            yield from shown_by(right)
        case Checked(Check.DEFINED, (value,)):
            yield value, Shown.PRESENT
        case Checked(Check.NOT_EQUAL, (value, Expr(form=Literal("")))):
            yield value, Shown.NOT_BLANK
        case Member():
            yield test, Shown.TRUE
            yield from shown_by(test.operands[0])
        case Variable():
            yield test, Shown.TRUE


def constant(value: Expr, kind: type[_Value]) -> _Value:
    """Return the value of an argument that must be a literal."""
    if not isinstance(value.form, Literal) or not isinstance(value.form.value, kind):
        raise Unconvertible("an argument of this function must be written out for it to be converted")
    return value.form.value


def negated(value: Expr) -> Expr:
    return opposite(value) or negation(truth(value))


def coalesced(first: Expr, *rest: Expr) -> Expr:
    rest = tuple(value for value in rest if not value.is_empty)
    last = (first, *rest)[-1]
    return any_of(first, *rest, *([] if last.is_literal and not last.is_empty else [literal(None)]))


def equal(findings: Findings, left: Expr, *others: Expr) -> Expr:
    """Convert eq, which asks whether its first argument equals any of the others."""
    if len(others) == 1:
        return _equal_pair(findings, *((others[0], left) if left.is_literal else (left, others[0])))
    if isinstance(left.form, TypeName):
        return any_of(*(kind_is(findings, kind, left.form.value) for kind in others))
    return tested(Check.IN, left, list_of(others))


def _equal_pair(findings: Findings, left: Expr, right: Expr) -> Expr:
    match left.form, right.form:
        case _, Literal(None):
            return _is_nil(findings, left)
        case TypeName(value), _:
            return kind_is(findings, right, value)
        case AsString(value), Literal("<nil>"):
            return _is_nil(findings, value)
        case _, Literal(wanted):
            left = _without_other_defaults(without_nil_text(left), wanted)
    return tested(Check.EQUAL, left, right)


def _without_other_defaults(value: Expr, wanted: Scalar) -> Expr:
    """Drop the defaults that cannot change whether the value equals what is wanted."""
    while isinstance(default := value.form, Default) and isinstance(default.fallback.form, Literal):
        if default.fallback.form.value == wanted or (default.if_empty and not wanted):
            break
        value = default.value
    return value


def _is_nil(findings: Findings, value: Expr) -> Expr:
    if isinstance(value.form, View):
        return negated(value)
    if (
        not value.facts.borrowed
        or not isinstance(value.form, Member | Variable)
        or not value.facts.may_be_absent
    ):
        return tested(Check.NONE, value)
    if not value.facts.waits:
        findings.note("a field that is spelled out as null counts as defined; Go took it for nil")
    return tested(Check.NOT_DEFINED, value)


def kind_is(findings: Findings, kind: Expr, value: Expr) -> Expr:
    name = constant(kind, str)
    if name in ("invalid", "<nil>"):
        return _is_nil(findings, value)
    if name in _TYPE_CHECKS:
        return tested(_TYPE_CHECKS[name], value)
    if name == "int" and value.facts.borrowed:
        return literal(False)  # The request's whole numbers are int64.
    raise Unconvertible("Jinja has no test for this Go type")


def type_matches(findings: Findings, function: str, part: Expr, name: TypeName) -> Expr:
    """Convert contains, hasPrefix or hasSuffix on a type's name, by trying it on each name that there can be."""
    names = (*_KINDS, *_SCALARS) if name.is_kind else (*_TYPES, *_SCALARS)
    found = [one for one in names if TEXT_TESTS[function](one, constant(part, str))]
    tests = [kind_is(findings, literal(one), name.value) for one in found]
    return any_of(*tests) if tests else literal(False)
