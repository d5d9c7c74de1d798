"""Jinja expressions, with what is known of their values."""

import enum
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fn_templating.data.kube.schemas import member_schema
from fn_templating.devtools.convert.findings import Unconvertible


class Binds(enum.IntEnum):
    """How tightly an expression holds together, in Jinja's order."""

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


# The name of a Python type, or ANY.
ANY = "any"
NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_WIDEST = 80
_SLOT = re.compile(r"\{(\d+)\}")


@dataclass(frozen=True)
class Expr:
    code: str
    binds: Binds = Binds.ATOM
    kind: str = ANY
    # What made it, where a later stage can do better by looking inside.
    op: str = ""
    args: tuple["Expr", ...] = ()
    # A literal's value, or whatever else op needs.
    value: Any = None
    # The members of a list or map that is spelled out.
    members: Mapping[Any, "Expr"] | None = None
    # Strings that it may turn out to be: the template's or the XRD's own, or samples of what is built.
    options: frozenset[str] = frozenset()
    # Lists and maps, spelled out in the template, that it may turn out to be.
    tables: tuple[Mapping[Any, "Expr"], ...] = field(default=(), compare=False)
    may_be_absent: bool = False
    # It is read from something that Jinja waits for.
    waits: bool = False
    # It may be request data, which is read-only.
    borrowed: bool = False
    # It may also be a map that the template made, whose keys are not in order as the request's are.
    may_be_made: bool = False
    # The same code may have another value later.
    volatile: bool = False
    # It is the output of a macro, with line breaks inside it.
    spans_lines: bool = False
    # For a variable that only ever holds one string: that string.
    text: str | None = None
    schema: Mapping[str, Any] | None = field(default=None, compare=False)

    @property
    def is_literal(self) -> bool:
        return self.op == "literal"

    @property
    def is_empty(self) -> bool:
        return not self.value if self.is_literal else self.members == {}

    @property
    def has_sorted_keys(self) -> bool:
        return self.borrowed and not self.may_be_made

    def at_least(self, binds: int) -> str:
        return self.code if self.binds >= binds else f"({self.code})"

    def named(self, name: str) -> "Expr":
        """A variable that holds this value."""
        known: dict[str, Any] = {"args": (), "value": None, "members": None, "tables": _tables(self)}
        return replace(self, code=name, binds=Binds.ATOM, op="variable", **known)


def _tables(value: Expr) -> tuple[Mapping[Any, Expr], ...]:
    return (value.members,) if value.members else value.tables


def literal(value: str | float | None) -> Expr:
    code = "none" if value is None else json.dumps(value, ensure_ascii=not str(value).isprintable())
    if isinstance(value, str):
        # JSON would split an emoji into two escapes, which Jinja does not join.
        inner = "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in value)
        code = f"'{inner}'" if '"' in value and "'" not in value else '"' + inner.replace('"', '\\"') + '"'
    options = frozenset([value] if isinstance(value, str) else [])
    binds = Binds.FILTER if code.startswith("-") else Binds.ATOM
    return Expr(code, binds, type(value).__name__, "literal", value=value, options=options)


def written_out(value: Expr) -> Expr:
    """The string that a variable always holds, or else the value itself."""
    return literal(value.text) if value.op == "variable" and value.text is not None else value


def constant(value: Expr, kind: type) -> object:
    if not value.is_literal or not isinstance(value.value, kind):
        raise Unconvertible("an argument of this function must be written out for it to be converted")
    return value.value


def spell(pattern: str, *args: Expr, kind: str = ANY, binds: Binds = Binds.FILTER, **known: Any) -> Expr:
    """Fill a pattern's {0}, {1} and so on, with parentheses where they are needed."""

    def fill(slot: re.Match[str]) -> str:
        before, after, arg = pattern[: slot.start()], pattern[slot.end() :], args[int(slot[1])]
        if after.startswith((".", "[")):
            return arg.at_least(Binds.ATOM)
        if after.startswith((" |", " is ")):
            return arg.at_least(Binds.FILTER)
        if before.endswith(("(", "[", ", ", ": ", "{", "=", ":")) and after.startswith(tuple(")],:}")):
            return arg.code
        leads_chain = not before and binds in (Binds.OR, Binds.AND, Binds.SUM, Binds.PRODUCT)
        return arg.at_least(binds + (not leads_chain))

    flags: dict[str, Any] = {name: any(getattr(arg, name) for arg in args) for name in ("waits", "volatile")}
    return Expr(_SLOT.sub(fill, pattern), binds, kind, args=args, **(flags | known))


def slots(count: int, separator: str = ", ", first: int = 0) -> str:
    return separator.join(f"{{{number}}}" for number in range(first, count))


def either(*choices: Expr) -> dict[str, Any]:
    """What is known of a value that is one of these."""
    kinds = {choice.kind for choice in choices}
    return {
        "kind": kinds.pop() if len(kinds) == 1 else ANY,
        "options": frozenset().union(*(choice.options for choice in choices)),
        "borrowed": any(choice.borrowed for choice in choices),
        "may_be_absent": any(choice.may_be_absent for choice in choices),
        "may_be_made": any(
            choice.code and not (choice.has_sorted_keys or choice.is_empty) for choice in choices
        ),
        "tables": tuple({id(table): table for choice in choices for table in _tables(choice)}.values()),
    }


def list_of(items: Sequence[Expr]) -> Expr:
    pattern = f"[{slots(len(items))}]"
    return spell(pattern, *items, kind="list", binds=Binds.ATOM, op="list", members=dict(enumerate(items)))


def map_of(pairs: Sequence[tuple[Expr, Expr]]) -> Expr:
    pattern = "{" + ", ".join(f"{{{2 * n}}}: {{{2 * n + 1}}}" for n in range(len(pairs))) + "}"
    members = {key.value: value for key, value in pairs} if all(key.is_literal for key, _ in pairs) else None
    parts = [part for key, value in pairs for part in (key, or_null(value))]
    return spell(pattern, *parts, kind="dict", binds=Binds.ATOM, op="map", members=members)


def wrapped(value: Expr, margin: str = "") -> str:
    """Its code, with a long list or map on several lines."""
    if value.op not in ("list", "map") or len(margin + value.code) <= _WIDEST:
        return value.code
    inner = margin + "  "
    items = [wrapped(item, inner) for item in value.args]
    if value.op == "map":
        items = [f"{key}: {item}" for key, item in zip(items[::2], items[1::2], strict=True)]
    return "".join([value.code[0], *(f"\n{inner}{item}," for item in items), f"\n{margin}{value.code[-1]}"])


def member(holder: Expr, key: Expr) -> Expr:
    """holder.key or holder[key]. Reading through what is absent never fails, so guards are dropped."""
    if holder.members is not None and key.is_literal and key.value in holder.members:
        return holder.members[key.value]
    holder = unguarded(holder)
    is_name = isinstance(key.value, str) and key.is_literal and NAME.fullmatch(key.value)
    pattern = f"{{0}}.{key.value}" if is_name else "{0}[{1}]"
    found = spell(pattern, holder, key, binds=Binds.ATOM, op="member", borrowed=holder.borrowed)
    if entries := [
        entry
        for table in _tables(holder)
        for at, entry in table.items()
        if at == key.value or not key.is_literal
    ]:
        options = frozenset().union(*(entry.options for entry in entries))
        found = replace(
            found, options=options, tables=tuple(one for entry in entries for one in _tables(entry))
        )
    schema = holder.schema or {}
    is_field = key.is_literal and key.value in schema.get("properties", ())
    inner = member_schema(schema, key.value if is_field else None)
    is_there = is_field and ("default" in (inner or ()) or key.value in schema.get("required", ()))
    found = replace(found, may_be_absent=holder.may_be_absent or not is_there, may_be_made=holder.may_be_made)
    return found if inner is None else described(found, inner)


_SCHEMA_KINDS = {"string": "str", "integer": "int", "boolean": "bool", "array": "list", "object": "dict"}


def described(value: Expr, schema: Mapping[str, Any]) -> Expr:
    named = frozenset(
        text for text in (schema.get("default"), *schema.get("enum", ())) if isinstance(text, str)
    )
    return replace(value, schema=schema, kind=_SCHEMA_KINDS.get(schema.get("type", ""), ANY), options=named)


def unguarded(value: Expr) -> Expr:
    """Without an empty default, for places where an absent value counts as empty anyway."""
    while value.op == "default" and value.args[1].is_empty:
        value = value.args[0]
    return value


def defaulted(value: Expr, fallback: Expr, *, if_empty: bool = False) -> Expr:
    if if_empty:
        value = unguarded(value)
        if value.is_literal:
            return value if value.value else fallback
    elif not value.may_be_absent:
        return value
    # Where every empty value equals the fallback, Jinja's plain default does the same.
    is_plain = not if_empty or (fallback.is_empty and value.kind == fallback.kind)
    is_plain |= fallback.members == {} and value.kind == ANY and "" not in value.options
    known: dict[str, Any] = either(value, fallback) | {
        "may_be_absent": fallback.may_be_absent,
        "schema": value.schema,
    }
    if fallback.kind in ("list", "dict") and value.kind == ANY:
        known["kind"] = fallback.kind
    if if_empty:
        known["options"] = (value.options - {""}) | fallback.options
    if if_empty and fallback.code == "none":
        return spell("{0} or {1}", value, fallback, binds=Binds.OR, op="default", value=True, **known)
    pattern = "{0} | default({1})" if is_plain else "{0} | default({1}, true)"
    return spell(pattern, value, fallback, op="default", value=if_empty, **known)


def or_null(value: Expr) -> Expr:
    """Go's nil, where Jinja would fail or wait."""
    return defaulted(value, literal(None))


def text_of(value: Expr) -> Expr:
    if value.kind == "str":
        return value
    if value.is_literal and value.kind in ("int", "bool"):
        return literal(value.code)
    return spell("{0} | string", value, kind="str", op="string", options=value.options | {"1"})


def parts_of(value: Expr) -> tuple[Expr, ...]:
    """What a string is joined from."""
    return value.args if value.op in ("concat", "string") else (value,)


def concat(*values: Expr) -> Expr:
    parts: list[Expr] = []
    for part in (part for value in values for part in parts_of(value)):
        part = text_of(part) if part.is_literal else part
        if part.is_literal and parts and parts[-1].is_literal:
            parts[-1] = literal(parts[-1].value + part.value)
        elif part.value != "" or not part.is_literal:
            parts.append(part)
    if len(parts) < 2:
        return text_of(parts[0]) if parts else literal("")
    sample = "".join(
        part.value if part.is_literal else "1" if part.kind == "int" or "1" in part.options else "x"
        for part in parts
    )
    return spell(
        slots(len(parts), " ~ "),
        *parts,
        kind="str",
        binds=Binds.CONCAT,
        op="concat",
        options=frozenset([sample]),
    )
