"""Writes trees as the documents of a template, with a macro for what a patch set gives several of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fn_templating.devtools.convert.jinja.containers import wrapped
from fn_templating.devtools.convert.jinja.expression import Expr, Literal, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import identifier
from fn_templating.devtools.convert.jinja.statements import (
    Tag,
    has_delimiters,
    if_code,
    macro_text,
    print_text,
    set_code,
)
from fn_templating.devtools.convert.jinja.strings import Concat, concat
from fn_templating.devtools.convert.patches.tree import (
    Items,
    Map,
    Node,
    Value,
    any_is_set,
    children,
    is_certain,
    leaves,
)
from fn_templating.devtools.manifests.block_style import block_lines

# Text that can stand between printed values with no quotes.
_PLAIN = re.compile(r"[\w./-]([\w./:@=+-]*[\w./-])?|:", re.ASCII)
_INDENT = "  "
_NEXT_LINE = f"\n{_INDENT}~ "


class Writer:
    """Collects the names of a template, and writes it."""

    def __init__(self) -> None:
        self._tables: dict[str, tuple[str, Expr]] = {}
        # By patch set and body, how often it is given, and then the name of its macro.
        self._uses: Counter[tuple[str, str]] = Counter()
        self._macros: dict[tuple[str, str], str] = {}
        self._names: set[str] = set()

    def _new_name(self, wish: str) -> str:
        name = identifier(wish, self._names.__contains__)
        self._names.add(name)
        return name

    def name_table(self, field: str, table: Expr) -> Expr:
        if table.code not in self._tables:
            self._tables[table.code] = self._new_name(f"{field}_map"), table
        return table.named(self._tables[table.code][0])

    def template(self, documents: Sequence[Map]) -> str:
        # The first writing only counts what repeats.
        self._documents(documents)
        repeated = [use for use, count in self._uses.items() if count > 1]
        self._macros = {use: self._new_name(f"{use[0]}_patches") for use in repeated}
        head = [Tag(set_code(name, Expr(wrapped(table)))).spelled() for name, table in self._tables.values()]
        head += (macro_text(name, (), body) for (_, body), name in self._macros.items())
        return "\n".join([*head, *self._documents(documents)]) + "\n"

    def _documents(self, documents: Sequence[Map]) -> list[str]:
        return [line for document in documents for line in ("---", *self._map(document))]

    def _map(self, node: Map, *, may_call: bool = True) -> Iterator[str]:
        if node.under is not None:
            yield f"<<: {print_text(node.under.printed)}"
        groups: dict[str | int, list[str]] = {}
        for position, (key, child) in enumerate(node.entries.items()):
            patch_set = _patch_set_of(child) if may_call else None
            lines = self._entry(f"{_key(key)}:", child, may_call=may_call and patch_set is None)
            groups.setdefault(patch_set or position, []).extend((*node.comments.get(key, ()), *lines))
        for group, written in groups.items():
            use = str(group), "".join(f"{line}\n" for line in written)
            self._uses[use] += isinstance(group, str)
            yield from [print_text(spell(f"{self._macros[use]}()"))] if use in self._macros else written

    def _entry(self, lead: str, node: Node, *, may_call: bool) -> Iterator[str]:
        """Write a map's entry, or a list's item if the lead is a dash."""
        if isinstance(node, Value):
            yield from _scalar(lead, node)
            return
        if not children(node):
            yield _empty(lead, node)
            return
        if isinstance(node, Map):
            inner = list(self._map(node, may_call=may_call))
        else:
            inner = list(self._items(node, may_call=may_call))
        first = next((n for n, line in enumerate(inner) if not line.startswith("#")), 0)
        if lead == "-" and isinstance(node, Map) and not inner[first].startswith("{"):
            lines = [*inner[:first], f"- {inner[first]}", *_indented(inner[first + 1 :])]
        else:
            lines = [lead, *(inner if isinstance(node, Items) and lead != "-" else _indented(inner))]
        yield from _even_if_empty(lead, node, lines)

    def _items(self, node: Items, *, may_call: bool) -> Iterator[str]:
        for position, item in enumerate(node.items):
            later = node.after(position)
            may_be_gap = not is_certain(item) and bool(children(later))
            # The test around the item makes its own default needless.
            shown = replace(item, guards=()) if may_be_gap and isinstance(item, Value) else item
            lines = [] if shown is None else list(self._entry("-", shown, may_call=may_call))
            yield from _or_null(item, lines, later) if may_be_gap else lines


def _or_null(item: Node | None, lines: list[str], later: Items) -> list[str]:
    """Write a null for an item that is absent, if one of the later ones is not."""
    null = ["- null"]
    if item is None:
        return null if is_certain(later) else _guarded(any_is_set(later), null)
    otherwise = Tag("else" if is_certain(later) else f"el{if_code(any_is_set(later))}")
    return _guarded(any_is_set(item), [*lines, otherwise.spelled(), *null])


def _even_if_empty(lead: str, node: Map | Items, lines: list[str]) -> list[str]:
    """A key with nothing left under it is left out, but patches keep an empty map or list that was there."""
    own = replace(node, under=None) if isinstance(node, Map) else node
    if not children(own) or any(map(is_certain, children(own))):
        return lines
    if isinstance(node, Map) and node.under is not None:
        return _guarded(any_is_set(own), lines, _scalar(lead, node.under))
    return _guarded(any_is_set(own), lines, [_empty(lead, node)]) if node.stays else lines


def _empty(lead: str, node: Map | Items) -> str:
    return f"{lead} {'[]' if isinstance(node, Items) else '{}'}"


def _patch_set_of(node: Node) -> str | None:
    """Return the patch set that wrote all of the node. A macro's lines move, so none may be a block of text."""
    found = {None if "\\n" in leaf.expr.code else leaf.patch_set for leaf in leaves(node)}
    return found.pop() if len(found) == 1 else None


def _indented(lines: Sequence[str]) -> list[str]:
    return [line and _INDENT + line for line in lines]


def _guarded(test: Expr, lines: list[str], otherwise: Sequence[str] = ()) -> list[str]:
    other = [Tag("else").spelled(), *otherwise] if otherwise else []
    return [Tag(if_code(test)).spelled(), *lines, *other, Tag("endif").spelled()]


def _key(key: str) -> str:
    if has_delimiters(key) or "\n" in key:
        return print_text(literal(key))
    return next(block_lines({key: 0})).removesuffix(": 0")


def _is_block(text: str) -> bool:
    """Whether the text reads back the same from a literal block with no indicator of depth."""
    is_tidy = text.replace("\n", "").isprintable() and not text.endswith("\n\n") and not text[:1].isspace()
    return "\n" in text and is_tidy


def _scalar(lead: str, value: Value) -> list[str]:
    form = value.expr.form
    if value.alternatives:
        # A block of text reads better under an `if`. A null is sent only if it is spelled out.
        first, other = value.alternatives
        block = _scalar(lead, replace(first, guards=(), alternatives=None))
        if len(block) > 1 or _may_be_null(other):
            return _guarded(first.test, block, _scalar(lead, other))
    if isinstance(form, Literal) and not value.guards and _is_safe(form.value):
        item, *rest = block_lines([form.value])
        return [lead + item.removeprefix("-"), *rest]
    if isinstance(form, Concat) and (lines := _interpolated(lead, form.parts) or _by_line(lead, form.parts)):
        if not value.guards:
            return lines
        if len(lines) > 1:
            return _guarded(value.test, lines)
    return [f"{lead} {print_text(value.printed)}"]


def _may_be_null(value: Value) -> bool:
    return _may_be_null(value.alternatives[1]) if value.alternatives else value.expr.form == Literal(None)


def _is_safe(data: Any) -> bool:
    return not isinstance(data, str) or (not has_delimiters(data) and ("\n" not in data or _is_block(data)))


def _interpolated(lead: str, parts: Sequence[Expr]) -> list[str] | None:
    """Write a joined string as text with printed values in it, if its own text allows that."""
    texts = [part.literal_text for part in parts if part.literal_text is not None]
    if any(has_delimiters(text) or text.endswith("{") for text in texts):
        return None
    text = "".join(print_text(part) if part.literal_text is None else part.literal_text for part in parts)
    if all(map(_PLAIN.fullmatch, texts)) and not text.endswith(":"):
        return [f"{lead} {text}"]
    # A block would chomp a value at its end, and indent the later lines of one in an indented line.
    if (
        _is_block(text)
        and not re.search(r"^ .*\{\{", text, re.MULTILINE)
        and parts[0].is_literal
        and (parts[-1].literal_text or "").strip()
    ):
        return [f"{lead} |" + ("" if text.endswith("\n") else "-"), *_indented(text.splitlines())]
    if all(one.isprintable() and not set(one) & set('"\\') for one in texts):
        return [f'{lead} "{text}"']
    return None


def _by_line(lead: str, parts: Sequence[Expr]) -> list[str] | None:
    """Write a joined string of several lines as an expression with one line for each."""
    rows: list[list[Expr]] = [[]]
    for part in parts:
        for piece in (
            [part] if part.literal_text is None else map(literal, part.literal_text.splitlines(True))
        ):
            rows[-1].append(piece)
            if (piece.literal_text or "").endswith("\n"):
                rows.append([])
    codes = [concat(*row).at_least(Binds.CONCAT) for row in rows if row]
    if len(codes) < 2:
        return None
    return f"{lead} {print_text(Expr(_NEXT_LINE.join(codes)))}".split("\n")
