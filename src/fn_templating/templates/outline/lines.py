"""Where in the YAML each piece of a line lands.

The text of a template is rarely valid YAML: it has holes where values go, and may have every branch at once.
So this reads it a line at a time, goes by indentation, and never fails. After `spec:`, the line
`  tags: {team: a}` has the keys spec.tags and spec.tags.team, and the value "a" at the second.

A Position is immutable, so a caller can read two branches from the same one.
"""

import enum
import re
from typing import NamedTuple

# Stands for a printed value.
HOLE = "\ue000"

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_DASH = re.compile(r"-(?: +|$)")
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:[^:#]|:(?=\S)|(?<=\S)#)*+) *:(?:[ \t]+|$)""")
_PROPERTY = re.compile(r"[&!][^\s,\]}]*\s*")
_BLOCK_HEADER = re.compile(rf"[|>][-+\d{HOLE}]*\s*(?:#.*)?$")
_PLAIN = re.compile(r"(?:[^#]|(?<=\S)#)*+")
_PLAIN_IN_FLOW = re.compile(r"(?:[^,\[\]{}:#]|:(?![\s,\[\]{}]|$)|(?<=\S)#)++|.")
_UNTIL_QUOTE = {'"': re.compile(r'(?:[^"\\]|\\.?)*+("?)'), "'": re.compile(r"(?:[^']|'')*+('?)")}
_SEPARATOR = re.compile(r"---(?:\s+|$)")


class Item(NamedTuple):
    """A list's item, known by where it starts. Its index is not known, since a loop may come before it."""

    line: int
    column: int


Step = str | Item
Path = tuple[Step, ...]


class Role(enum.Enum):
    # A map's key, or the dash of an item. The path ends with it.
    KEY = enum.auto()
    # A scalar, or the first line of one.
    VALUE = enum.auto()
    # A further line of a scalar.
    TEXT = enum.auto()
    # Printed text with no key before it. It may be the value of the key above, or bring keys of its own.
    LOOSE = enum.auto()
    ANCHOR = enum.auto()
    # The --- that starts a document.
    SEPARATOR = enum.auto()


class Part(NamedTuple):
    role: Role
    path: Path
    # Its columns in the line.
    start: int
    end: int
    # Without its quotes.
    text: str = ""


class Position(NamedTuple):
    """What is still open at the end of a line."""

    # The keys and items that lead here, each with its column.
    blocks: tuple[tuple[int, Step], ...] = ()
    # Each bracket that is open, with the key or item that is being written inside it.
    brackets: tuple[tuple[str, Step | None], ...] = ()
    quote: str = ""
    # Lines that are indented further than this column continue a scalar.
    scalar_column: int | None = None
    # The header of that scalar, if it is a block scalar.
    header: str = ""
    line: int = 0

    @property
    def path(self) -> Path:
        return tuple(step for _, step in (*self.blocks, *self.brackets) if step is not None)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def read_line(above: Position, line: str) -> tuple[Position, list[Part]]:
    """The parts of a line that follows the position above, and the position after it."""
    reader = _LineReader(above, line)
    reader.read()
    return reader.position(), reader.parts


class _LineReader:
    def __init__(self, above: Position, line: str) -> None:
        self._line = line
        self._number = above.line + 1
        self._blocks, self._brackets = list(above.blocks), list(above.brackets)
        self._quote, self._scalar_column, self._header = above.quote, above.scalar_column, above.header
        self.parts: list[Part] = []

    def position(self) -> Position:
        blocks, brackets = tuple(self._blocks), tuple(self._brackets)
        return Position(blocks, brackets, self._quote, self._scalar_column, self._header, self._number)

    def read(self) -> None:
        line, column = self._line, indentation(self._line)
        content = line.strip()
        if separator := _SEPARATOR.match(line):
            self._blocks, self._brackets, self._quote = [], [], ""
            self._end_scalar()
            self._add(Role.SEPARATOR, 0, 3)
            self._value(separator.end())
        elif self._quote:
            self._in_brackets(self._quoted(0, Role.TEXT))
        elif self._brackets:
            self._in_brackets(column)
        elif self._continues_scalar(column, content):
            self._add(Role.TEXT, column, len(line), content)
        elif content and not content.strip(HOLE + " "):
            # What it prints is not known, so it ends nothing that is open.
            path = tuple(step for at, step in self._blocks if at < column)
            self.parts.append(Part(Role.LOOSE, path, column, len(line), content))
        elif content and not content.startswith("#"):
            self._end_scalar()
            self._in_block(column)

    def _continues_scalar(self, column: int, content: str) -> bool:
        if self._scalar_column is None or column <= self._scalar_column or not content:
            return False
        return bool(self._header) or not (content.startswith("#") or _KEY.match(self._line, column))

    def _end_scalar(self) -> None:
        self._scalar_column, self._header = None, ""

    def _add(self, role: Role, start: int, end: int, text: str = "") -> None:
        path = tuple([step for _, step in self._blocks + self._brackets if step is not None])
        self.parts.append(Part(role, path, start, end, text))

    def _close_blocks(self, column: int, *, for_item: bool) -> None:
        """A list may stand at the column of its own key, so an item does not close that key."""
        blocks = self._blocks
        while blocks and blocks[-1][0] >= column + (for_item and not isinstance(blocks[-1][1], Item)):
            blocks.pop()

    def _in_block(self, column: int) -> None:
        line = self._line
        while dash := _DASH.match(line, column):
            self._close_blocks(column, for_item=True)
            self._blocks.append((column, Item(self._number, column)))
            self._add(Role.KEY, column, column + 1)
            column = dash.end()
        start = self._properties(column)
        if key := _KEY.match(line, start):
            self._close_blocks(column, for_item=False)
            self._blocks.append((column, name := _unquoted(key[1].rstrip())))
            self._add(Role.KEY, start, key.end(1), name)
            self._value(key.end())
        elif self.parts:
            self._value(start)
        else:
            self._close_blocks(column, for_item=line[column] == "[")
            self._value(start, Role.LOOSE if HOLE in line else Role.VALUE)

    def _properties(self, column: int) -> int:
        """Skips an anchor and a tag."""
        while found := _PROPERTY.match(self._line, column):
            if found[0][0] == "&":
                self._add(Role.ANCHOR, column, found.end())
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
            self._scalar_column, self._header = owner, header[0].split()[0]
            self._add(Role.VALUE, column, column + len(self._header), HOLE)
        else:
            text = _PLAIN.match(line, column)[0].rstrip()  # type: ignore[index]
            self._add(role, column, column + len(text), text)
            if self._blocks and text.strip(HOLE):
                self._scalar_column = owner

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
        if self._brackets and self._brackets[-1][1] is None:
            if self._brackets[-1][0] == "{":
                self._brackets[-1], role = ("{", text), Role.KEY
            else:
                self._start_item(start, end)
        self._add(role, start, end, text)

    def _start_item(self, start: int, end: int) -> None:
        self._brackets[-1] = ("[", Item(self._number, start))
        self._add(Role.KEY, start, end)

    def _in_brackets(self, column: int) -> None:
        line, brackets = self._line, self._brackets
        while column < len(line) and (brackets or line[column] in "[{"):
            character, following = line[column], column + 1
            if character in "[{":
                if brackets[-1:] == [("[", None)]:
                    self._start_item(column, following)
                brackets.append((character, None))
            elif character in "]}":
                brackets.pop()
            elif character == ",":
                brackets[-1] = (brackets[-1][0], None)
            elif character == "#":
                return
            elif character in "\"'":
                following = self._quoted(column, Role.VALUE)
            elif character in "&!":
                following = self._properties(column)
            elif character not in " \t:":
                text = _PLAIN_IN_FLOW.match(line, column)[0]  # type: ignore[index]
                following = column + len(text)
                self._scalar(Role.VALUE, column, column + len(text.rstrip()), text.rstrip())
            column = following


def _unquoted(key: str) -> str:
    return key[1:-1] if key[0] in "\"'" else key
