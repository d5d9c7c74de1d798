"""The nodes of a plan that build scalars, and the base class of all nodes."""

from collections.abc import Sequence
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.marked import QuotedText
from fn_templating.data.values.written import JoinedItems, WrittenKey, WrittenText
from fn_templating.errors import Fault
from fn_templating.templates.documents.document import Document, Place
from fn_templating.templates.documents.indented import Indented
from fn_templating.templates.documents.shape import BlockLayout, Hole
from fn_templating.templates.helpers.text import indent_lines
from fn_templating.templates.outline.lines import indentation

Values = Sequence[Any]

_FEW_PARTS = 9


class Node:
    """One part of a plan."""

    __slots__ = ()

    def fill(self, values: Values, document: Document) -> Any:
        """Build this part's data from the printed values, or return OMIT to leave it out.

        What it waits for, and the resources that it uses, are recorded in `document`.
        """
        raise NotImplementedError


class Constant(Node):
    """A part of a document that has no holes, and so is the same in every call."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def fill(self, values: Values, document: Document) -> Any:
        return self.value


class Whole(Node):
    """A value that is printed on its own, as in `size: {{ v }}`, and so keeps its type.

    A value of exactly the type str goes in unchanged, so maps and lists put it in without calling fill().
    """

    __slots__ = ("lineno", "number", "place")

    def __init__(self, hole: Hole, place: Place) -> None:
        self.number = hole.number
        self.lineno = hole.lineno
        self.place = place

    def fill(self, values: Values, document: Document) -> Any:
        value = values[self.number]
        if type(value) is bool and self.place is not Place.STRING:
            return value
        try:
            return document.whole(value, self.place)
        except Fault as fault:
            raise fault.at_lineno(self.lineno) from None


class BracketedItem(Whole):
    """A value that is a whole item of a list in brackets, with or without quotes."""

    __slots__ = ("_quoted",)

    def __init__(self, hole: Hole, place: Place, *, is_quoted: bool) -> None:
        super().__init__(hole, place)
        self._quoted = Text(["", ""], [hole]) if is_quoted else None

    def fill(self, values: Values, document: Document) -> Any:
        value = values[self.number]
        if type(value) is JoinedItems and (self._quoted is None or value.has_quotes):
            raise Fault(
                "the result of join is one string, and would be one item of this list",
                hint="print the list itself, without the brackets and the join; for one string, put it in quotes",
                lineno=self.lineno,
            )
        return super().fill(values, document) if self._quoted is None else self._quoted.fill(values, document)


class Text(Node):
    """A string that is made of literal text and printed values, as in `name: db-{{ v }}`."""

    __slots__ = ("only_joins", "parts", "slots")

    def __init__(self, texts: list[str], holes: list[Hole]) -> None:
        # `parts` is the literal text, with a gap for each hole. `slots` has, for each hole, the index of its gap, the
        # number of its value, and its lineno.
        self.parts = [part for text in texts for part in (text, "")][:-1]
        self.slots = [(2 * position + 1, hole.number, hole.lineno) for position, hole in enumerate(holes)]
        # Whether fill() may simply join plain strings, without calling join().
        self.only_joins = type(self).join is Text.join and len(self.parts) <= _FEW_PARTS

    def fill(self, values: Values, document: Document) -> Any:
        parts: list[Any] = self.parts.copy()
        only_text = True
        for position, number, lineno in self.slots:
            value = values[number]
            if type(value) is not str:
                try:
                    value = document.text(value)
                except Fault as fault:
                    raise fault.at_lineno(lineno) from None
                only_text = only_text and type(value) is str
            parts[position] = value
        if only_text:
            return "".join(parts) if self.only_joins else self.join(parts, values)
        waiting = [part for part in parts if isinstance(part, Absent)]
        return waiting[0] if waiting else self.join(parts, values)

    def join(self, parts: list[str], values: Values) -> Any:
        check_joinable(parts)
        return "".join(parts)


class DirectiveValue(Node):
    """The value of one of our annotations, in a block that is read as data.

    The template may later print that data in a resource, so the value is marked as the template's own.
    """

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node = node

    def fill(self, values: Values, document: Document) -> Any:
        value = self.node.fill(values, document)
        return WrittenText(value) if isinstance(value, str) else value


class KeyText(Text):
    """A key that is made of text and printed values.

    If its first value is a WrittenKey, the whole key is one too. A directive that is put together in this way is
    then not mistaken for a copy from the request, and silently dropped.
    """

    __slots__ = ()

    def fill(self, values: Values, document: Document) -> Any:
        key = super().fill(values, document)
        return WrittenKey(key) if type(values[self.slots[0][1]]) is WrittenKey and type(key) is str else key


class BracketedText(Text):
    """An unquoted string inside brackets. It refuses a printed comma, which the author meant to separate items."""

    __slots__ = ()

    def fill(self, values: Values, document: Document) -> Any:
        for _, number, lineno in self.slots:
            value = values[number]
            if isinstance(value, str) and value.strip() == ",":
                raise Fault(
                    "a printed comma is part of a string, so this would be one item",
                    hint="print the list itself, or write the comma as {% if not loop.last %},{% endif %}; "
                    "for one string, put it in quotes",
                    lineno=lineno,
                )
        return super().fill(values, document)


class WholeKey(Text):
    """A key that is one printed value and nothing else, as in `{{ name }}: 1`."""

    __slots__ = ()

    def fill(self, values: Values, document: Document) -> Any:
        value = values[self.slots[0][1]]
        if type(value) is WrittenKey:
            return value
        if type(value) is Absent and value.is_blank:
            raise Fault(
                "a key is the result of an if with no else",
                hint="put the line inside {% if %}",
                lineno=self.slots[0][2],
            )
        return (
            document.whole(value, Place.STRING)
            if type(value) is QuotedText
            else super().fill(values, document)
        )


def check_joinable(parts: list[str]) -> None:
    """Check the size limit before joining many parts. A few values that are each within the limit are safe to join."""
    if len(parts) > _FEW_PARTS:
        limits.reserve(sum(map(len, parts)))


class Block(Text):
    """A block scalar (`|` or `>`) that has printed values in it.

    If a value has several lines, those after the first get the indentation of the line that it is printed on.
    """

    __slots__ = ("block_indent", "chomping", "line_indents")

    def __init__(self, texts: list[str], holes: list[Hole], layout: BlockLayout) -> None:
        super().__init__(texts, holes)
        self.block_indent, self.chomping = layout
        self.line_indents = [indentation(texts[0].rpartition("\n")[2])]
        for text in texts[1:-1]:
            self.line_indents.append(
                indentation(text.rpartition("\n")[2]) if "\n" in text else self.line_indents[-1]
            )

    def join(self, parts: list[str], values: Values) -> Any:
        for (position, number, _), line_indent in zip(self.slots, self.line_indents, strict=True):
            text = parts[position]
            if "\n" not in text:
                continue
            if self.counts_from_margin(values[number]):
                parts[position] = self._from_margin(text)
            elif line_indent:
                parts[position] = indent_lines(text, line_indent, first=False, blank=False)
        text = super().join(parts, values)
        if self.chomping == "+" or parts[-1] not in ("", "\n"):
            return text
        # The value ends the scalar, so its line breaks are chomped like any others there.
        content = text.rstrip("\n")
        return content + "\n" * (bool(content) and not self.chomping)

    def counts_from_margin(self, value: Any) -> bool:
        """Whether the template indented the value's lines itself, counting from the left margin as in Helm.

        The block's own indentation must then be taken off them, as YAML would do.
        """
        return isinstance(value, Indented) and value.asked

    def _from_margin(self, text: str) -> str:
        first, *rest = text.split("\n")
        return "\n".join([first, *(line[min(self.block_indent, indentation(line)) :] for line in rest)])
