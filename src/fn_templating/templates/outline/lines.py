"""Where in the YAML each piece of a line lands.

The text of a template is rarely valid YAML: it has holes where values go, and may have every branch at once.
So this reads it a line at a time, goes by indentation, and never fails. After `spec:`, the line
`  tags: {team: a}` has the keys spec.tags and spec.tags.team, and the value "a" at the second.

A Position is immutable, so a caller can read two branches from the same one.

A key that runs over several lines, or is itself a list or a map, is HOLE in the paths below it, as a printed
key is. YAML allows such keys only after a question mark.
"""

import enum
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from fn_templating.data.yaml import tree
from fn_templating.errors import Fault

# Stands for a printed value.
HOLE = "\ue000"

# Paths are cut here, or a line of nothing but brackets would take quadratic time. The number is arbitrary, but
# it is above the default limit on how deeply a value may be nested.
LONGEST_PATH = 256

# To YAML a no-break space is a character like any other, so the patterns keep \s to ASCII.
_SPACE = " \t"
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_INDICATOR = re.compile(r"[-?:](?:[ \t]+|$)")
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:[^:#]|:(?=\S)|(?<=\S)#)*+)\s*+:(?:\s+|$)""", re.ASCII)
_PROPERTY = re.compile(r"(?:!<[^\s<>]*+>|[&!][^\s,\]}]*)\s*", re.ASCII)
_BLOCK_HEADER = re.compile(rf"([|>][-+\d{HOLE}]*+)\s*+(?:#.*)?$", re.ASCII)
_PLAIN = re.compile(r"(?:[^#]|(?<=\S)#)*+", re.ASCII)
_PLAIN_IN_FLOW = re.compile(r"(?:[^,\[\]{}:#]|:(?![\s,\[\]{}]|$)|(?<=\S)#)*+", re.ASCII)
_UNTIL_QUOTE = {'"': re.compile(r'(?:[^"\\]|\\.?)*+("?)'), "'": re.compile(r"(?:[^']|'')*+('?)")}
_SEPARATOR = re.compile(r"---(?:\s+|$)", re.ASCII)
_DOCUMENT_END = re.compile(r"\.\.\.\s*+(?:#.*)?$", re.ASCII)
# Stands among the brackets for the map without braces in [a: b].
_PAIR = ":"


class Item(NamedTuple):
    """A list's item, known by where it starts. Its index is not known, since a loop may come before it."""

    line: int
    column: int


Step = str | Item
Path = tuple[Step, ...]


class Role(enum.Enum):
    """What a part of a line is."""

    # A map's key, or the dash of an item. The path ends with it.
    KEY = enum.auto()
    # A scalar, or the first line of one.
    VALUE = enum.auto()
    # A further line of a scalar.
    TEXT = enum.auto()
    # Printed text with no key before it. It may be the value of the key above, or bring keys of its own.
    LOOSE = enum.auto()
    ANCHOR = enum.auto()
    # A tag, such as !!str. The path is that of the value that it gives a type.
    TAG = enum.auto()
    # The --- that starts a document.
    SEPARATOR = enum.auto()


class Part(NamedTuple):
    """One key, scalar or other piece of a line, and where it lands."""

    role: Role
    path: Path
    # Its columns in the line.
    start: int
    end: int
    # Without its quotes. Escapes are read in a key, and are left as written in a value.
    text: str = ""


class Position(NamedTuple):
    """What is still open at the end of a line."""

    # The keys and items that lead here, each with its column.
    blocks: tuple[tuple[int, Step], ...] = ()
    # Each bracket that is open, with the key or item that is being written inside it.
    brackets: tuple[tuple[str, Step | None], ...] = ()
    quote: str = ""
    # Lines that are indented further than this column continue a scalar. Inside brackets any line does.
    scalar_column: int | None = None
    # The header of that scalar, if it is a block scalar.
    header: str = ""
    line: int = 0
    # Whether the innermost key still lacks its colon.
    in_key: bool = False

    @property
    def path(self) -> Path:
        return _path(self.blocks, self.brackets)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def read_line(above: Position, line: str) -> tuple[Position, list[Part]]:
    """The parts of a line that follows the position above, and the position after it."""
    reader = _LineReader(above, line.removesuffix("\r"))
    reader.read()
    return reader.position(), reader.parts


def without_comment(line: str, parts: list[Part]) -> str:
    """The line up to its comment, given the parts that read_line found in it."""
    start = line.find("#", parts[-1].end if parts else 0)
    return line if start < 0 else line[:start]


def _path(blocks: Iterable[tuple[int, Step]], brackets: Iterable[tuple[str, Step | None]] = ()) -> Path:
    return tuple([step for _, step in islice(chain(blocks, brackets), LONGEST_PATH) if step is not None])


class _LineReader:
    def __init__(self, above: Position, line: str) -> None:
        self._line = line
        self._number = above.line + 1
        self._blocks, self._brackets = list(above.blocks), list(above.brackets)
        self._quote, self._scalar_column, self._header = above.quote, above.scalar_column, above.header
        self._in_key = above.in_key
        self.parts: list[Part] = []

    def position(self) -> Position:
        blocks, brackets = tuple(self._blocks), tuple(self._brackets)
        scalar = self._quote, self._scalar_column, self._header
        return Position(blocks, brackets, *scalar, self._number, self._in_key)

    def read(self) -> None:
        line, column = self._line, indentation(self._line)
        content = line.strip(_SPACE)
        if separator := _SEPARATOR.match(line):
            self._end_document()
            self._add(Role.SEPARATOR, 0, 3)
            self._value(separator.end())
        elif _DOCUMENT_END.match(line):
            self._end_document()
        elif self._quote:
            self._in_brackets(self._quoted(0, Role.TEXT))
        elif self._brackets:
            self._in_brackets(column)
        elif self._continues_scalar(column, content):
            if self._header:
                self._add(Role.TEXT, column, len(line), content)
            else:
                self._plain(column, Role.TEXT)
        elif content and not content.strip(HOLE + " "):
            # What it prints is not known, so it ends nothing that is open.
            path = _path(block for block in self._blocks if block[0] < column)
            self.parts.append(Part(Role.LOOSE, path, column, len(line), content))
        elif content and not content.startswith("#"):
            self._end_scalar()
            self._in_key = False
            self._in_block(column)

    def _end_document(self) -> None:
        self._blocks, self._brackets, self._quote, self._in_key = [], [], "", False
        self._end_scalar()

    def _continues_scalar(self, column: int, content: str) -> bool:
        if self._scalar_column is None or column <= self._scalar_column or not content:
            return False
        return bool(self._header) or not (content.startswith("#") or _KEY.match(self._line, column))

    def _end_scalar(self) -> None:
        self._scalar_column, self._header = None, ""

    def _add(self, role: Role, start: int, end: int, text: str = "") -> None:
        if self._in_key and role is Role.TEXT:
            self._name_key(HOLE)
        self.parts.append(Part(role, _path(self._blocks, self._brackets), start, end, text))

    def _name_key(self, name: str) -> None:
        if self._brackets:
            self._brackets[-1] = (self._brackets[-1][0], name)
        elif self._blocks:
            self._blocks[-1] = (self._blocks[-1][0], name)

    def _close_blocks(self, column: int, *, for_item: bool) -> None:
        """A list may stand at the column of its own key, so an item does not close that key."""
        blocks = self._blocks
        while blocks and blocks[-1][0] >= column + (for_item and not isinstance(blocks[-1][1], Item)):
            blocks.pop()

    def _in_block(self, column: int) -> None:
        line, first_column = self._line, column
        while indicator := _INDICATOR.match(line, column):
            self._indicator(column)
            column = indicator.end()
        start = self._properties(column)
        if key := _KEY.match(line, start):
            self._close_blocks(column, for_item=False)
            self._blocks.append((column, name := _key_name(key[1].rstrip(_SPACE))))
            self._in_key = False
            self._add(Role.KEY, start, key.end(1), name)
            self._value(key.end())
        elif start > first_column:
            self._value(start)
        else:
            self._close_blocks(column, for_item=line[column] == "[")
            self._value(start, Role.LOOSE if HOLE in line else Role.VALUE)

    def _indicator(self, column: int) -> None:
        """Reads the dash of an item, the question mark before a key, or the colon on the line after that key."""
        indicator = self._line[column]
        self._in_key = indicator == "?"
        if indicator == "-":
            self._close_blocks(column, for_item=True)
            self._blocks.append((column, Item(self._number, column)))
            self._add(Role.KEY, column, column + 1)
        elif indicator == "?":
            self._close_blocks(column, for_item=False)
            self._blocks.append((column, HOLE))
        else:
            self._close_blocks(column + 1, for_item=False)

    def _properties(self, column: int) -> int:
        """Reads an anchor and a tag."""
        while found := _PROPERTY.match(self._line, column):
            self._add(Role.ANCHOR if found[0][0] == "&" else Role.TAG, column, found.end())
            column = found.end()
        return column

    def _value(self, column: int, role: Role = Role.VALUE) -> None:
        line, column = self._line, self._properties(column)
        first, owner = line[column : column + 1], self._blocks[-1][0] if self._blocks else -1
        if first in ("", "#"):
            return
        if first in "[{":
            self._in_brackets(column)
        elif first in "\"'":
            self._quoted(column, Role.VALUE)
        elif header := _BLOCK_HEADER.match(line, column):
            self._scalar_column, self._header = owner, header[1]
            self._add(Role.VALUE, column, column + len(self._header), HOLE)
        elif self._plain(column, role).strip(HOLE) and self._blocks:
            self._scalar_column = owner

    def _plain(self, column: int, role: Role) -> str:
        text = _PLAIN.match(self._line, column)[0].rstrip(_SPACE)  # type: ignore[index]
        self._scalar(role, column, column + len(text), text)
        return text

    def _quoted(self, column: int, role: Role) -> int:
        """Reads to the closing quote or the end of the line, and says where that is."""
        inside = column if self._quote else column + 1
        quote = self._quote or self._line[column]
        rest = _UNTIL_QUOTE[quote].match(self._line, inside)
        assert rest is not None, "the pattern matches any text"
        self._quote = "" if rest[1] else quote
        self._scalar(role, column, rest.end(), self._line[inside : rest.start(1)])
        return rest.end()

    def _scalar(self, role: Role, start: int, end: int, text: str) -> None:
        innermost = self._brackets[-1] if self._brackets else None
        if innermost == ("[", None):
            self._start_item(start, end)
        elif innermost == ("{", None) or (innermost is None and self._in_key and role is Role.VALUE):
            role, text, self._in_key = Role.KEY, _key_name(self._line[start:end]), True
            self._name_key(text)
        self._add(role, start, end, text)

    def _start_item(self, start: int, end: int) -> None:
        self._brackets[-1] = ("[", Item(self._number, start))
        self._add(Role.KEY, start, end)

    def _in_brackets(self, column: int) -> None:
        line = self._line
        while column < len(line) and (self._brackets or line[column] in "[{"):
            character = line[column]
            if character == "#":
                return
            if character in _SPACE:
                column += 1
            elif self._scalar_column is not None and (end := self._plain_in_brackets(column, Role.TEXT)):
                column = end
            elif character in "[]{},:?":
                self._punctuation(column)
                column += 1
            elif character in "\"'":
                column = self._quoted(column, Role.VALUE)
            elif character in "&!":
                column = self._properties(column)
            else:
                column = self._plain_in_brackets(column, Role.VALUE) or column + 1

    def _plain_in_brackets(self, column: int, role: Role) -> int | None:
        """Says where the scalar ends, if there is one here."""
        text = _PLAIN_IN_FLOW.match(self._line, column)[0].rstrip(_SPACE)  # type: ignore[index]
        if not text:
            return None
        self._scalar(role, column, column + len(text), text)
        if text.strip(HOLE):
            self._scalar_column = -1
        return column + len(text)

    def _punctuation(self, column: int) -> None:
        character, brackets = self._line[column], self._brackets
        self._end_scalar()
        self._in_key = False
        if character in "[{":
            if brackets[-1:] == [("[", None)]:
                self._start_item(column, column + 1)
            elif brackets[-1:] == [("{", None)]:
                self._name_key(HOLE)
            brackets.append((character, None))
        elif character in ",]}":
            if brackets[-1][0] == _PAIR:
                brackets.pop()
            opening, _ = brackets.pop()
            if character == ",":
                brackets.append((opening, None))
        elif character == ":" and brackets[-1][0] == "[":
            self._start_pair()

    def _start_pair(self) -> None:
        """Only the colon shows that what was read as an item of a list is a key."""
        last = self.parts[-1] if self.parts else None
        if last and last.role is Role.VALUE and last.path == _path(self._blocks, self._brackets):
            self.parts.pop()
            self._brackets.append((_PAIR, name := _key_name(self._line[last.start : last.end])))
            self._add(Role.KEY, last.start, last.end, name)
        else:
            self._brackets.append((_PAIR, HOLE))


def _key_name(written: str) -> str:
    quote = written[:1]
    if quote not in ('"', "'"):
        return written
    name = written[1:].removesuffix(quote)
    if quote == "'":
        return name.replace("''", "'")
    if "\\" not in name:
        return name
    try:
        (key,) = tree.parse(written)
    except Fault:  # The key goes on in the next line, or YAML has no such escape.
        return name
    return key.value if isinstance(key, tree.Scalar) else name
