"""Go templates' documents, which must read as if each value had been pasted into the text.

Most printed text is inert: it cannot change the YAML around it, so it becomes a hole, and plans are shared
as in Jinja. Other text is pasted in, unless it came unchanged from the request: that stays in its own node.
"""

import json
import re
from typing import Any

from fn_templating.documents import annotations
from fn_templating.documents.document import Document, Place
from fn_templating.documents.planner import Planner
from fn_templating.documents.scalars import Block, Node, Text, Values, Whole
from fn_templating.documents.shape import PLACEHOLDER_START, Hole, indentation
from fn_templating.errors import Fault
from fn_templating.kubeyaml import load, scalars, tree
from fn_templating.values import fragment
from fn_templating.values.fragment import Fragment
from fn_templating.values.marked import RequestText

_INERT = r"[A-Za-z0-9_/](?:[A-Za-z0-9_./@=+-]++|:(?=[A-Za-z0-9_/:])| (?=[A-Za-z0-9]))*+"
_is_inert = re.compile(_INERT).fullmatch
# The simple keys and the values in built text, such as quote's or toYaml's. Taking them out keeps shapes few.
_split_at_inert = re.compile(
    rf'((?<=  )[A-Za-z][A-Za-z0-9_-]*+(?=: )|(?:(?<=[:-] )|(?<=")){_INERT}(?="?$))', re.MULTILINE
).split
_STARTS_AS_JSON = re.compile(r"\s*\{").match
_JSON_PARTS = re.compile(r'"(?:[^"\\]|\\.)*+"|\{|\}([\s\x02\x030-9]*(?=\{))?').finditer
_HOLE = fragment.mark(fragment.VALUE)


class _Typed(str):
    """Inert text that is no string when it stands alone, such as 80 or true."""

    __slots__ = ()


class _Pastings(dict[str, Any]):
    """What stands in for each printed text: a hole's value, or a fragment to paste."""

    def __missing__(self, text: str) -> Any:
        pasting: Any
        if _is_inert(text):
            pasting = _as_hole(text)
        else:
            parts = _split_at_inert(text)
            if fragment.RESERVED.search(text):
                parts = [fragment.RESERVED.sub("\x08", text)]  # As unfit for YAML, and no mark of ours.
            pasting = Fragment(_HOLE.join(parts[::2]), [_as_hole(part) for part in parts[1::2]])
        self[text] = pasting
        return pasting


def _as_hole(text: str) -> str:
    return str(text) if isinstance(scalars.resolve(text), str) else _Typed(text)


def pasted(output: Fragment) -> Fragment:
    """Output with all text pasted in that is neither inert nor the request's."""
    pastings = _Pastings()
    values = [
        text
        if type(pasting := pastings[text]) is Fragment and type(text) is RequestText and text
        else pasting
        for text in output.values
    ]
    output = Fragment(output.text, values)
    if Fragment in map(type, values):
        output = fragment.spliced(output)
    return Fragment(_separated(output.text), output.values) if _STARTS_AS_JSON(output.text) else output


def _separated(text: str) -> str:
    """In a stream of JSON, objects follow each other with no --- between them."""
    depth, pieces, start = 0, [], 0
    for found in _JSON_PARTS(text):
        depth += {"{": 1, "}": -1}.get(found[0][0], 0)
        if depth == 0 and found[1] is not None:
            pieces.append(text[start : found.end()])
            start = found.end()
    return "\n---\n".join([*pieces, text[start:]])


def fully_pasted(text: str, values: Values) -> Fragment:
    """With inert text pasted in too: for holes in anchors, tags and escapes, and for true error messages."""
    marked = fragment.mark(fragment.LINE)
    return fragment.spliced(
        Fragment(
            text, [value if type(value) is RequestText else Fragment(value + marked) for value in values]
        )
    )


def _read_alone(source: str, column: int, *, in_flow: bool) -> tree.Node | None:
    """What source is as the value of a key, if it is that and adds nothing beside it."""
    text = f"{{k: {source}}}" if in_flow else f"{' ' * column}k: {source}"
    try:
        roots = tree.parse(text)
    except tree.YamlFault:
        return None
    if len(roots) != 1 or not isinstance(roots[0], tree.Mapping) or len(roots[0].children) != 2:
        return None
    node = roots[0].children[1]
    if isinstance(node, tree.Collection):
        return node if node.flow else None
    broke_quotes = source[:1] in "\"'" and text[node.end_mark.index :].strip(" \n}")  # type: ignore[union-attr]
    return None if broke_quotes else node


class _Scalar(Text):
    """A plain or quoted scalar with holes."""

    __slots__ = ("column", "in_flow", "is_key", "scalar")

    def __init__(
        self,
        texts: list[str],
        holes: list[Hole],
        scalar: tree.Scalar,
        parent: tree.Collection | None,
        *,
        is_key: bool = False,
    ) -> None:
        super().__init__(texts, holes)
        self.scalar = scalar
        self.is_key = is_key
        self.column = parent.start_mark.column if parent else 0
        self.in_flow = parent is not None and parent.flow

    def join(self, parts: list[str], values: Values) -> Any:
        text = Text.join(self, parts, values)
        has_request_text = RequestText in map(type, parts) and self.scalar.tag is None
        try:
            if has_request_text:
                node = _read_alone(self._source(parts), self.column, in_flow=self.in_flow)
                value = text if node is None else load.to_data(node)
            else:
                value = load.scalar_data(self.scalar, text)
        except tree.YamlFault as fault:
            if not has_request_text:
                raise Fault(fault.message, hint=fault.hint, site=self.slots[0][2]) from None
            value = text
        if self.is_key:
            return text if isinstance(value, dict | list) else scalars.key_text(value)
        return value

    def _source(self, parts: list[str]) -> str:
        quote = self.scalar.style or ""
        if quote == '"':
            parts[::2] = [json.dumps(part, ensure_ascii=False)[1:-1] for part in parts[::2]]
        elif quote == "'":
            parts[::2] = [part.replace("'", "''").replace("\n", "\n\n") for part in parts[::2]]
        return quote + "".join(parts) + quote


class _Whole(Whole):
    __slots__ = ("scalar",)

    def __init__(self, hole: Hole, scalar: _Scalar) -> None:
        super().__init__(hole, Place.ANYWHERE)
        self.scalar = scalar

    def fill(self, values: Values, document: Document) -> Any:
        text = values[self.number]
        if type(text) is _Typed:
            return str(text) if self.scalar.scalar.style else scalars.resolve(text)
        return self.scalar.join(["", text, ""], values)


class _Block(Block):
    __slots__ = ()

    def counts_from_margin(self, value: Any) -> bool:
        further = value.split("\n")[1:]
        return all(indentation(line) >= self.block_indent or not line.strip() for line in further)


class GoPlanner(Planner):
    """Nulls are kept, nothing becomes a string by its place, and the last of two equal keys wins."""

    last_key_wins = True

    def steers(self, annotation: str, site: int) -> bool:
        return annotation in annotations.IN_GO

    def constant(self, scalar: tree.Scalar, place: Place) -> Any:
        _refuse_hole_in_tag(scalar)
        return load.to_data(scalar)

    def with_holes(self, scalar: tree.Scalar, place: Place, parent: tree.Collection | None) -> Node:
        _refuse_hole_in_tag(scalar)
        texts, holes = self.shape.split(scalar.value)
        if scalar.style in ("|", ">"):
            return _Block(texts, holes, self.shape.block_indent(scalar))
        node = _Scalar(texts, holes, scalar, parent)
        return _Whole(holes[0], node) if texts == ["", ""] and scalar.tag is None else node

    def key_with_holes(self, scalar: tree.Scalar, parent: tree.Collection) -> Node:
        return _Scalar(*self.shape.split(scalar.value), scalar, parent, is_key=True)


def _refuse_hole_in_tag(scalar: tree.Scalar) -> None:
    if scalar.tag is not None and PLACEHOLDER_START in scalar.tag:
        raise tree.YamlFault("a value from the request cannot be part of a YAML tag", tree.line_of(scalar))
