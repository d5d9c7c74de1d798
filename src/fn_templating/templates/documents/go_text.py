r"""Reads the output of a Go template, which must give the same data as if each value had been pasted into the text.

Pasting everything would give every XR a text of its own, to be parsed afresh. So printed text is treated in three
ways:

- Inert text, such as `eu-west-1`, cannot change the YAML around it. It stays a hole, and plans are shared as in Jinja.
- Other text that the template made, such as the result of toYaml, is pasted in. Its inert parts become holes.
- Other text from the request stays a hole, so it is confined to its own node. The exception is where `go_pasting`
  finds that the template left room for more.

Here the same text is printed twice. The template's is pasted and the request's is not (`@` shows the holes):

    >>> hole, text = fragment.mark(fragment.VALUE, 1), "x\nadmin: true"
    >>> output = pasted(Fragment(f"a: {hole}\nb: {hole}", [text, RequestText(text)]))
    >>> print(fragment.HOLE_MARK.sub("@", output.text))
    a: x
    admin: @
    b: @
    >>> output.values
    ['true', 'x\nadmin: true']
"""

import json
import re
from typing import Any, NamedTuple, Self

from fn_templating.data.values import fragment
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.included import IncludedText, IndentedText, unindented
from fn_templating.data.values.marked import INERT, RequestText, is_inert
from fn_templating.data.wire.encode import ConstantMap
from fn_templating.data.yaml import load, scalars, tree
from fn_templating.errors import Fault
from fn_templating.templates.documents import annotations, go_pasting
from fn_templating.templates.documents.document import OMIT, Document, Place
from fn_templating.templates.documents.planner import Plan, Planner
from fn_templating.templates.documents.scalars import (
    Block,
    Constant,
    Node,
    Text,
    Values,
    Whole,
    check_joinable,
)
from fn_templating.templates.documents.shape import PLACEHOLDER_START, Hole
from fn_templating.templates.outline.lines import indentation

# Finds the simple keys and the inert values in text that the template made, as with quote or toYaml. Turning them
# into holes lets outputs that differ only in those share a plan.
_split_at_inert = re.compile(
    rf'((?<=  )[A-Za-z][A-Za-z0-9_-]*+(?=: )|(?:(?<=[:-] )|(?<=")){INERT}(?="?$))', re.MULTILINE
).split
# When the name of one of our directives is printed, it stays a hole. So the planner takes for a directive only a name
# that is literal text in the template.
_split_at_ours = re.compile(f"({'|'.join(map(re.escape, annotations.OURS_IN_GO))})").split
_is_quoted_inert = re.compile(f'"({INERT})"').fullmatch
_MOST_TO_SPLIT, _LONGEST_LINE_TO_SPLIT = 16_384, 200
_STARTS_AS_JSON = re.compile(r"\s*\{").match
_JSON_PARTS = re.compile(r'"(?:[^"\\]|\\.)*+"?|\{|\}([\s\x02\x030-9]*(?=\{))?').finditer
# Longer text that starts with a letter is no boolean or null.
_LONGEST_WORD = 5
_REQUEST_TYPES = frozenset((RequestText, IndentedText))
_HOLE = fragment.mark(fragment.VALUE)
_QUOTED_HOLE = f'"{_HOLE}"'


class _Typed(str):
    """Inert text that YAML reads as a number, a boolean or null when it stands alone, such as 80 or true."""

    __slots__ = ()


class _Pastings(dict[str, Any]):
    """Maps each printed text to what takes its place: the value of a hole, or a Fragment to paste.

    It works each one out on first use, since an output often prints the same text many times.
    """

    def __missing__(self, text: str) -> Any:
        pasting: Any
        if annotations.OURS in text and len(parts := _split_at_ours(text)) > 1:
            pieces = [part if at % 2 else self[part] for at, part in enumerate(parts)]
            pasting = fragment.spliced(Fragment(_HOLE * len(pieces), pieces))
        elif text in annotations.IN_GO:
            pasting = Fragment(str(text))  # As a fragment it is looked at again, to see where it came from.
        elif is_inert(text):
            pasting = _as_hole(text)
        else:
            pasting = _with_holes(text)
        self[text] = pasting
        return pasting


def _with_holes(text: str) -> Fragment:
    """Prepare text for pasting, with holes in place of its inert keys and values so that its plan can be reused."""
    if quoted := _is_quoted_inert(text):
        return Fragment(_QUOTED_HOLE, [_as_hole(quoted[1])])
    if fragment.RESERVED.search(text):
        # These characters would be read as marks. YAML refuses the one that replaces them, as it would refuse them.
        return Fragment(fragment.RESERVED.sub("\x08", text))
    # The split is quadratic in the length of a line.
    if len(text) > _MOST_TO_SPLIT or max(map(len, text.split("\n"))) >= _LONGEST_LINE_TO_SPLIT:
        return Fragment(text)
    parts = _split_at_inert(text)
    return Fragment(_HOLE.join(parts[::2]), list(map(_as_hole, parts[1::2])))


def _as_hole(text: str) -> str:
    is_string = (len(text) > _LONGEST_WORD and text[0] > "9") or isinstance(scalars.resolve(text), str)
    return str(text) if is_string else _Typed(text)


def pasted(output: Fragment) -> Fragment:
    """Paste the printed text into the output, except what is inert and what must stay in its own node."""
    pastings = _Pastings()
    output, has_request_text = _with_built_text(output, pastings)
    if _STARTS_AS_JSON(output.text):
        output = Fragment(_separated(output.text), output.values)
    return _with_request_text(output, pastings) if has_request_text else output


def _with_built_text(output: Fragment, pastings: _Pastings) -> tuple[Fragment, bool]:
    """Paste in the text that the template made. Also say whether strings of the request may be left to decide on."""
    printed = output.values
    values = list(map(pastings.__getitem__, printed))
    to_paste, has_request_text = [], False
    for position in fragment.positions_of_fragments(values):
        text = printed[position]
        if isinstance(text, RequestText) and text:
            values[position], has_request_text = text, True
            continue
        if type(text) is IncludedText:
            values[position] = _with_built_text(Fragment(_HOLE * len(text.parts), text.parts), pastings)[0]
            has_request_text = True
        to_paste.append(position)
    return fragment.spliced(Fragment(output.text, values), to_paste), has_request_text


def _with_request_text(output: Fragment, pastings: _Pastings) -> Fragment:
    """Paste in the request's strings that `go_pasting` allows. A directive's name in them stays marked as copied."""
    values, positions = list(output.values), go_pasting.positions_to_paste(output)
    for position in positions:
        parts = annotations.split_at_go_names(values[position])
        pieces = [RequestText(part) if at % 2 else pastings[part] for at, part in enumerate(parts)]
        values[position] = fragment.spliced(Fragment(_HOLE * len(pieces), pieces))
    return fragment.spliced(Fragment(output.text, values), positions)


def _separated(text: str) -> str:
    """Put `---` between JSON objects that follow each other, since a stream of JSON needs no separators."""
    depth, pieces, start = 0, [], 0
    for found in _JSON_PARTS(text):
        depth += {"{": 1, "}": -1}.get(found[0][0], 0)
        if depth == 0 and found[1] is not None:
            pieces.append(text[start : found.end()])
            start = found.end()
    return "\n---\n".join([*pieces, text[start:]])


def fully_pasted(text: str, values: Values) -> Fragment:
    """Paste in the inert text too, for a document that could not be planned with holes.

    That happens when a hole is part of an anchor, a tag or an escape. It also happens when the YAML is wrong, and
    the message should then be about the real text.
    """
    marked = fragment.mark(fragment.LINE)
    return fragment.spliced(
        Fragment(
            text,
            [
                value
                if type(value) in _REQUEST_TYPES or value in annotations.OURS_IN_GO
                else Fragment(value + marked)
                for value in values
            ],
        )
    )


class _Setting(NamedTuple):
    """How and where a plain or quoted scalar is written, which decides how the text that is printed in it reads."""

    style: str
    tag: str | None
    # The column at which the map or list around the scalar starts, and whether that is written in brackets.
    column: int
    in_flow: bool

    @classmethod
    def of(cls, scalar: tree.Scalar, parent: tree.Collection | None) -> Self:
        column = parent.start_mark.column if parent else 0
        return cls(scalar.style or "", scalar.tag, column, parent is not None and parent.flow)

    def read(self, parts: list[str], lineno: int) -> Any:
        """Return the value of the scalar. `parts` alternates between literal text and printed text.

        If a part is from the request, the scalar is parsed on its own. If it then turns out to be more than one
        node, or is not valid YAML, its value is simply its text.
        """
        text = "".join(parts)
        if not _REQUEST_TYPES.isdisjoint(map(type, parts)) and self.tag is None:
            text = "".join(map(unindented, parts))
            try:
                node = self._read_alone(self._as_written(parts))
                return text if node is None else _with_copied_names(load.to_data(node))
            except tree.YamlFault:
                return text
        if len(text) > _LONGEST_WORD and text[0] > "9" and self.tag is None:
            return text
        try:
            return scalars.typed(text, self.style, self.tag)
        except Fault as fault:
            raise fault.at_lineno(lineno) from None

    def _as_written(self, parts: list[str]) -> str:
        """Rebuild the scalar's YAML source, putting back the quotes and the escapes of its literal parts."""
        if self.style == '"':
            parts[::2] = [json.dumps(part, ensure_ascii=False)[1:-1] for part in parts[::2]]
        elif self.style == "'":
            parts[::2] = [part.replace("'", "''").replace("\n", "\n\n") for part in parts[::2]]
        return self.style + "".join(parts) + self.style

    def _read_alone(self, source: str) -> tree.Node | None:
        """Parse `source` as the value of a key. Returns None unless it is just one scalar or bracketed collection."""
        text = f"{{k: {source}}}" if self.in_flow else f"{' ' * self.column}k: {source}\n"
        roots = tree.parse(text, allows_anchors=False)
        if len(roots) != 1 or not isinstance(roots[0], tree.Mapping) or len(roots[0].children) != 2:
            return None
        node: Any = roots[0].children[1]
        if isinstance(node, tree.Collection):
            return node if node.flow else None
        broke_quotes = source[:1] in "\"'" and text[node.end_mark.index :].strip(" \n}")
        return None if broke_quotes else node


def _with_copied_names(data: Any) -> Any:
    """Mark the names of directives as copied, in data that was parsed from a string of the request."""
    if not isinstance(data, dict):
        return data
    return {RequestText(k) if k in annotations.IN_GO else k: _with_copied_names(v) for k, v in data.items()}


class _Scalar(Text):
    """A plain or quoted scalar that is made of literal text and printed text."""

    __slots__ = ("_setting",)

    def __init__(self, texts: list[str], holes: list[Hole], setting: _Setting) -> None:
        super().__init__(texts, holes)
        self._setting = setting
        # If each printed text is a string on its own, the joined text need not be read in two cases: in quotes, and
        # after a start such as `db-`, which no number, boolean or null has.
        starts_as_text = texts[0][:1].isalpha() and not texts[0].isalpha()
        self.only_joins = len(holes) < 3 and setting.tag is None and (bool(setting.style) or starts_as_text)

    def join(self, parts: list[str], values: Values) -> Any:
        check_joinable(parts)
        return self._setting.read(parts, self.slots[0][2])


class _Key(_Scalar):
    """A key that has printed text in it."""

    __slots__ = ()

    def join(self, parts: list[str], values: Values) -> Any:
        text, value = "".join(parts), super().join(parts, values)
        key = text if isinstance(value, dict | list) else scalars.key_text(value)
        # The type RequestText shows later code that this directive was copied from the request.
        is_copied = key in annotations.IN_GO and not _REQUEST_TYPES.isdisjoint(map(type, parts))
        return RequestText(key) if is_copied else key


class _Whole(Whole):
    """A scalar that is one printed text and nothing else, with or without quotes."""

    __slots__ = ("_setting",)

    def __init__(self, hole: Hole, scalar: tree.Scalar, parent: tree.Collection | None) -> None:
        super().__init__(hole, Place.ANYWHERE)
        self._setting = _Setting.of(scalar, parent)

    def fill(self, values: Values, document: Document) -> Any:
        text = values[self.number]
        if type(text) is _Typed:
            return str(text) if self._setting.style else scalars.resolve(text)
        return self._setting.read(["", text, ""], self.lineno)


class _Block(Block):
    """A block scalar that has printed text in it."""

    __slots__ = ()

    def join(self, parts: list[str], values: Values) -> Any:
        for position, number, _ in self.slots:
            if type(value := values[number]) is IndentedText and not self.counts_from_margin(value):
                parts[position] = value.unindented
        return super().join(parts, values)

    def counts_from_margin(self, value: Any) -> bool:
        further = value.split("\n")[1:]
        return all(indentation(line) >= self.block_indent or not line.strip() for line in further)


class GoPlanner(Planner):
    """Plans a document of a Go template, by the rules of function-go-templating.

    Unlike in Jinja, nulls are kept, a number in a label stays a number, and the last of two equal keys wins.
    """

    last_key_wins = True

    def plan(self) -> Plan:
        try:
            return super().plan()
        except Fault as fault:
            if "could not find expected ':'" in fault.message:
                fault.hint = "check the indentation; a string of several lines needs | nindent"
            raise

    def is_directive(self, annotation: str, lineno: int) -> bool:
        return annotation in annotations.IN_GO

    def _map(self, *arguments: Any) -> Node:
        """Keep `annotations` as an empty map if it held only directives, since later steps may index it."""
        made = super()._map(*arguments)
        return Constant(ConstantMap({})) if isinstance(made, Constant) and made.value is OMIT else made

    def constant(self, scalar: tree.Scalar, place: Place) -> Any:
        _refuse_hole_in_tag(scalar)
        return load.to_data(scalar)

    def with_holes(self, scalar: tree.Scalar, place: Place, parent: tree.Collection | None) -> Node:
        _refuse_hole_in_tag(scalar)
        texts, holes = self.shape.split(scalar.value)
        if scalar.style in ("|", ">"):
            return _Block(texts, holes, self.shape.block_layout(scalar))
        if texts == ["", ""] and scalar.tag is None:
            return _Whole(holes[0], scalar, parent)
        return _Scalar(texts, holes, _Setting.of(scalar, parent))

    def key_with_holes(self, scalar: tree.Scalar, parent: tree.Collection) -> Node:
        return _Key(*self.shape.split(scalar.value), _Setting.of(scalar, parent))


def _refuse_hole_in_tag(scalar: tree.Scalar) -> None:
    if scalar.tag is not None and PLACEHOLDER_START in scalar.tag:
        raise tree.YamlFault("a value from the request cannot be part of a YAML tag", tree.line_of(scalar))
