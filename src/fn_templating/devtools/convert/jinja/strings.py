"""Turns values into strings, and joins them."""

from dataclasses import dataclass

from fn_templating.devtools.convert.jinja.expression import Expr, Form, Kind, slots, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds


@dataclass(frozen=True)
class AsString(Form):
    """`value | string`."""

    value: Expr


@dataclass(frozen=True)
class Concat(Form):
    """`a ~ b`."""

    parts: tuple[Expr, ...]


def text_of(value: Expr) -> Expr:
    """Return the value as a string."""
    if value.kind is Kind.STR:
        return value
    if value.is_literal and value.kind in (Kind.INT, Kind.BOOL):
        return literal(value.code)
    return spell(
        "{0} | string", value, kind=Kind.STR, form=AsString(value), options=value.facts.options | {"1"}
    )


def unstringed(value: Expr) -> Expr:
    """Drop a `| string` from the end of the value."""
    return value.form.value if isinstance(value.form, AsString) else value


def parts_of(value: Expr) -> tuple[Expr, ...]:
    """Return the values that a string is joined from."""
    return value.form.parts if isinstance(value.form, Concat) else (unstringed(value),)


def concat(*values: Expr) -> Expr:
    """Join values into one string. Literals that stand side by side become one."""
    parts: list[Expr] = []
    for part in (part for value in values for part in parts_of(value)):
        part = text_of(part) if part.is_literal else part
        if parts and parts[-1].literal_text is not None and part.literal_text is not None:
            parts[-1] = literal(parts[-1].literal_text + part.literal_text)
        elif part.literal_text != "":
            parts.append(part)
    if len(parts) < 2:
        return text_of(parts[0]) if parts else literal("")
    options = frozenset(["".join(map(_sample, parts))])
    pattern = slots(len(parts), " ~ ")
    return spell(
        pattern, *parts, kind=Kind.STR, binds=Binds.CONCAT, form=Concat(tuple(parts)), options=options
    )


def _sample(part: Expr) -> str:
    """Return text that looks like the part, so that one can tell whether the whole may look like a number."""
    if part.literal_text is not None:
        return part.literal_text
    return "1" if part.kind is Kind.INT or "1" in part.facts.options else "x"
