"""Comparisons, logic and questions about types."""

from functools import reduce
from typing import Any

from fn_templating.devtools.convert.expression import Binds, Expr, constant, either, list_of, literal, spell
from fn_templating.devtools.convert.findings import Findings, Unconvertible
from fn_templating.devtools.convert.request import NO_SPELLING, truth

_OPPOSITES = {
    "{0} == {1}": "{0} != {1}",
    "{0} in {1}": "{0} not in {1}",
    "{0} is defined": "{0} is not defined",
    "{0} | default(none) is none": "{0} | default(none) is not none",
}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}
_KIND_TESTS = {
    "{0} is mapping": ("map", "map[string]interface {}"),
    "{0} is string": ("string",),
    "{0} is boolean": ("bool",),
    "{0} is float": ("float64",),
    "{0} is integer": ("int64",),
    "{0} is list": ("slice", "[]interface {}"),
}


def tested(pattern: str, *args: Expr) -> Expr:
    return spell(pattern, *args, kind="bool", binds=Binds.COMPARISON, op="test", value=pattern)


def negated(value: Expr) -> Expr:
    if value.op == "test" and value.value in _OPPOSITES:
        return tested(_OPPOSITES[value.value], *value.args)
    if value.op == "not" and value.args[0].kind == "bool":
        return value.args[0]
    return spell("not {0}", truth(value), kind="bool", binds=Binds.NOT, op="not")


def joined_by(word: str, first: Expr, *others: Expr) -> Expr:
    def join(left: Expr, right: Expr) -> Expr:
        binds = Binds.AND if word == "and" else Binds.OR
        known: dict[str, Any] = either(left, right) | (
            {"may_be_absent": right.may_be_absent} if word == "or" else {}
        )
        return spell(f"{{0}} {word} {{1}}", left, right, binds=binds, op=word, **known)

    return reduce(join, others, first)


def coalesced(first: Expr, *rest: Expr) -> Expr:
    last = (first, *rest)[-1]
    return joined_by("or", first, *rest, *([] if last.is_literal and last.value else [literal(None)]))


def equal(findings: Findings, left: Expr, *others: Expr) -> Expr:
    if len(others) > 1 and left.op == "type name":
        return joined_by("or", *(kind_is(findings, kind, left.args[0]) for kind in others))
    if len(others) > 1:
        return tested("{0} in {1}", left, list_of(others))
    right = others[0]
    if left.is_literal:
        left, right = right, left
    if right.is_literal and right.value is None:
        return _is_nil(findings, left)
    if left.op == "type name":
        return kind_is(findings, right, left.args[0])
    if left.op == "string" and right.is_literal and right.value == "<nil>":
        return _is_nil(findings, left.args[0])
    while right.is_literal and left.op == "default" and left.args[1].is_literal:
        if left.args[1].value == right.value or (left.value and not right.value):
            break
        left = left.args[0]  # Neither the default nor an absent value equals it.
    return tested("{0} == {1}", left, right)


def _is_nil(findings: Findings, value: Expr) -> Expr:
    if value.op == "view":
        return negated(value)
    if not value.borrowed or value.op not in ("member", "variable") or not value.may_be_absent:
        return tested("{0} | default(none) is none", value)
    if not value.waits:
        findings.note("a field that is spelled out as null counts as defined; Go took it for nil")
    return tested("{0} is not defined", value)


def kind_is(findings: Findings, kind: Expr, value: Expr) -> Expr:
    name = constant(kind, str)
    if name in ("invalid", "<nil>"):
        return _is_nil(findings, value)
    for pattern, names in _KIND_TESTS.items():
        if name in names:
            return tested(pattern, value)
    if name == "int" and value.borrowed:
        return literal(False)  # The request's whole numbers are int64.
    raise Unconvertible("Jinja has no test for this Go type")


def type_name(value: Expr) -> Expr:
    """What kindOf and typeOf give. It can only be compared."""
    return Expr(NO_SPELLING, kind="str", op="type name", args=(value,))
