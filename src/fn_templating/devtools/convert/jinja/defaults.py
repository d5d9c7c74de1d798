"""Writes what happens when a value is absent or empty, and leaves that out where it cannot be."""

from dataclasses import dataclass

from fn_templating.devtools.convert.jinja.expression import Expr, Form, Kind, SomeFacts, either, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds


@dataclass(frozen=True)
class Default(Form):
    """`value`, or `fallback` if that is absent. With `if_empty`, an empty value gives the fallback too."""

    value: Expr
    fallback: Expr
    if_empty: bool


@dataclass(frozen=True)
class Optional(Form):
    """`value | optional`."""

    value: Expr


def defaulted(value: Expr, fallback: Expr, *, if_empty: bool = False) -> Expr:
    """Return the value with a fallback, in the shortest spelling that means the same."""
    if if_empty:
        value = unguarded(value)
        if value.is_literal:
            return fallback if value.is_empty else value
    elif not value.facts.may_be_absent:
        return value
    form = Default(value, fallback, if_empty)
    if if_empty and fallback.code == "none":
        return spell("{0} or {1}", value, fallback, binds=Binds.OR, form=form, **_facts_of(form))
    is_plain = not if_empty or _is_only_empty_value(fallback, value)
    pattern = "{0} | default({1})" if is_plain else "{0} | default({1}, true)"
    return spell(pattern, value, fallback, form=form, **_facts_of(form))


def _is_only_empty_value(fallback: Expr, value: Expr) -> bool:
    """Whether the value equals the fallback whenever it is empty, so that a plain default is enough."""
    if fallback.is_empty and value.kind is fallback.kind:
        return True
    return fallback.members == {} and value.kind is Kind.ANY and "" not in value.facts.options


def _facts_of(default: Default) -> SomeFacts:
    value, fallback = default.value, default.fallback
    facts = either(value, fallback)
    facts["may_be_absent"], facts["schema"] = fallback.facts.may_be_absent, value.facts.schema
    if fallback.kind in (Kind.LIST, Kind.DICT) and value.kind is Kind.ANY:
        facts["kind"] = fallback.kind
    if default.if_empty:
        facts["options"] = (value.facts.options - {""}) | fallback.facts.options
    return facts


def unguarded(value: Expr) -> Expr:
    """Drop any empty default, for a place where an absent value counts as empty anyway."""
    while isinstance(value.form, Default) and value.form.fallback.is_empty:
        value = value.form.value
    return value


def or_null(value: Expr) -> Expr:
    """Give none for an absent value, where Jinja would otherwise fail or wait."""
    return defaulted(value, literal(None))


def optional(value: Expr) -> Expr:
    """Leave the value's key out if the value is absent, and do not wait for it."""
    if not value.facts.may_be_absent:
        return value
    return or_null(value) if value.facts.waits else spell("{0} | optional", value, form=Optional(value))
