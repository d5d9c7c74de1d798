"""Writes lists and maps, and reads their members."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fn_templating.data.kube.schemas import member_schema
from fn_templating.devtools.convert.jinja.defaults import Default, or_null, unguarded
from fn_templating.devtools.convert.jinja.expression import (
    Container,
    Expr,
    Form,
    Kind,
    Literal,
    Variable,
    slots,
    spell,
)
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import NAME

_WIDEST = 80
_SCHEMA_KINDS = {
    "string": Kind.STR,
    "integer": Kind.INT,
    "boolean": Kind.BOOL,
    "array": Kind.LIST,
    "object": Kind.DICT,
}


@dataclass(frozen=True)
class ListOf(Container):
    """`[a, b]`. The expression's operands are its items."""


@dataclass(frozen=True)
class MapOf(Container):
    """`{a: b}`. The expression's operands are its keys and values in turn."""


@dataclass(frozen=True)
class Member(Form):
    """`holder.key` or `holder[key]`."""


def list_of(items: Sequence[Expr]) -> Expr:
    form = ListOf(dict(enumerate(items)))
    return spell(f"[{slots(len(items))}]", *items, kind=Kind.LIST, binds=Binds.ATOM, form=form)


def map_of(pairs: Sequence[tuple[Expr, Expr]]) -> Expr:
    pattern = "{" + ", ".join(f"{{{2 * n}}}: {{{2 * n + 1}}}" for n in range(len(pairs))) + "}"
    members = {key.form.value: value for key, value in pairs if isinstance(key.form, Literal)}
    form = MapOf(members if all(key.is_literal for key, _ in pairs) else None)
    parts = [part for key, value in pairs for part in (key, or_null(value))]
    return spell(pattern, *parts, kind=Kind.DICT, binds=Binds.ATOM, form=form)


def wrapped(value: Expr, margin: str = "") -> str:
    """Return the value's code, with a long list or map spread over several lines."""
    if not isinstance(value.form, ListOf | MapOf) or len(margin + value.code) <= _WIDEST:
        return value.code
    inner = margin + "  "
    items = [wrapped(item, inner) for item in value.operands]
    if isinstance(value.form, MapOf):
        items = [f"{key}: {item}" for key, item in zip(items[::2], items[1::2], strict=True)]
    return "".join([value.code[0], *(f"\n{inner}{item}," for item in items), f"\n{margin}{value.code[-1]}"])


def member(holder: Expr, key: Expr) -> Expr:
    """Read `holder.key` or `holder[key]`. Reading through an absent value never fails, so guards are dropped."""
    if holder.members and isinstance(key.form, Literal) and key.form.value in holder.members:
        return holder.members[key.form.value]
    holder, name = unguarded(holder), key.literal_text
    schema = holder.facts.schema or {}
    is_field = name is not None and name in schema.get("properties", ())
    inner = member_schema(schema, name if is_field else None)
    is_there = is_field and ("default" in (inner or ()) or name in schema.get("required", ()))
    entries = _possible_entries(holder, key)
    found = spell(
        f"{{0}}.{name}" if name and NAME.fullmatch(name) else "{0}[{1}]",
        holder,
        key,
        binds=Binds.ATOM,
        form=Member(),
        options=frozenset().union(*(entry.facts.options for entry in entries)),
        tables=tuple(table for entry in entries for table in entry.possible_tables),
        may_be_absent=holder.facts.may_be_absent or not is_there,
        borrowed=holder.facts.borrowed,
        may_be_made=holder.facts.may_be_made,
    )
    return found if inner is None else described(found, inner)


def last_word(value: Expr) -> str:
    """Return the last field or name in a path."""
    while isinstance(value.form, Default):
        value = value.form.value
    found = re.search(r"(\w+)\W*$", value.code) if isinstance(value.form, Member | Variable) else None
    return found[1] if found else ""


def _possible_entries(holder: Expr, key: Expr) -> list[Expr]:
    """Return the written-out values that the key may select."""
    return [
        entry
        for table in holder.possible_tables
        for at, entry in table.items()
        if not isinstance(key.form, Literal) or at == key.form.value
    ]


def described(value: Expr, schema: Mapping[str, Any]) -> Expr:
    """Add what an OpenAPI schema says about the value."""
    named = frozenset(
        text for text in (schema.get("default"), *schema.get("enum", ())) if isinstance(text, str)
    )
    return value.with_facts(
        schema=schema, kind=_SCHEMA_KINDS.get(schema.get("type", ""), Kind.ANY), options=named
    )


def data_of(data: Any) -> Expr:
    """Write out plain data."""
    if isinstance(data, dict):
        return map_of([(literal(key), data_of(item)) for key, item in data.items()])
    return list_of([data_of(item) for item in data]) if isinstance(data, list) else literal(data)
