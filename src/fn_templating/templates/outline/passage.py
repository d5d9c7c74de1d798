"""Several lines of YAML, read once, which can then be asked what lies between two offsets.

It also says how the lines would read with other text in some place. In `[a, b]`, the item "b" is gone
without the comma.
"""

import bisect
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Position, Role

# Not an alias, and with no escape in it.
is_literal = re.compile(r"[^*\\']*").fullmatch
SCALARS = (Role.VALUE, Role.TEXT)
_NOT_BLANK = re.compile(r"\S")
_WORD = re.compile(r"\w+")
_read_line = functools.lru_cache(maxsize=4096)(lines.read_line)
_LONGEST_CACHED_LINE = 200


class Place(NamedTuple):
    """A place in a passage, from which other text can be read as if it stood there."""

    # The position above its line, and the text before it in that line.
    above: Position
    before: str

    def followed_by(self, text: str) -> "Passage":
        return Passage(self.before + text, self.above)


class Passage:
    """Lines that were read, with each part's offsets counted from the start of the first."""

    def __init__(self, text: str, above: Position) -> None:
        self.text = text
        self.parts: list[Part] = []
        # Where each line starts, and the position above it.
        self.starts: list[int] = []
        self.positions: list[Position] = []
        offset = 0
        for line in text.split("\n"):
            self.starts.append(offset)
            self.positions.append(above)
            above, parts = _read(above, line)
            self.parts += [Part(p.role, p.path, p.start + offset, p.end + offset, p.text) for p in parts]
            offset += len(line) + 1
        self._tags = [part for part in self.parts if part.role is Role.TAG]
        self.parts = [part for part in self.parts if part.role is not Role.TAG]
        self._asked: set[tuple[int, str, str]] = set()
        self._ends = [part.end for part in self.parts]
        named = (part for part in self.parts if part.role in SCALARS and part.path[1:][-1:] == ("name",))
        self.names: dict[lines.Step, str] = {
            part.path[-2]: part.text if part.role is Role.VALUE and is_literal(part.text) else HOLE
            for part in named
            if isinstance(part.path[-2], Item)
        }

    def with_short_lines(self) -> "Passage":
        """The same passage, broken between the members of brackets if it has a long line. No offset changes.

        Reading other text in some place reads its whole line again, which for many places takes quadratic time.
        """
        if max(map(len, self.text.split("\n"))) < _LONGEST_CACHED_LINE:
            return self
        text, characters = self.text, list(self.text)
        for part in self.parts:
            # Only inside brackets does a key or an item follow a comma. At the margin, --- or ... would end them.
            if part.role is Role.KEY and text.endswith(", ", 0, part.start) and text[part.start] not in "-.":
                characters[part.start - 1] = "\n"
        broken = "".join(characters)
        return self if broken == text else Passage(broken, self.positions[0])

    def after(self, offset: int) -> list[Part]:
        """The first part that starts at or after this offset, if there is one."""
        first = bisect.bisect_left(self.parts, offset, key=lambda part: part.start)
        return self.parts[first : first + 1]

    def read_otherwise(self, start: int, end: int, instead: str) -> tuple[list[Part], list[Part]]:
        """What changes in the text after end, if instead takes the place of that between the offsets.

        It gives the parts that differ twice: as they read now, and as they would read.
        """
        first, last = self._line_at(start), self._line_at(end)
        margin = self.text[self.starts[last] : end]
        # Text that was indented as a whole has its margin before the marks.
        instead += margin if instead.endswith("\n") and margin.isspace() else ""
        *above, head = (self.text[self.starts[first] : start] + instead).split("\n")
        position, now, otherwise = self.positions[first], list[Part](), list[Part]()
        for line in above:
            position, _ = _read(position, line)
        for number in self._lines_from(last):
            real_position, line = (
                self.positions[number],
                self.text[self.starts[number] : self._end_of(number)],
            )
            if number > last and _unnumbered(position) == _unnumbered(real_position):
                break
            column = len(margin) if number == last else 0
            position, parts = _read(position, other := head + line[column:])
            real, changed = (
                _tails(line, _read(real_position, line)[1], column),
                _tails(other, parts, len(head)),
            )
            now += (part for seen, part in real.items() if seen not in changed)
            otherwise += (part for seen, part in changed.items() if seen not in real)
            head = ""
        return now, otherwise

    def place_of(self, offset: int) -> Place:
        line = self._line_at(offset)
        return Place(self.positions[line], self.text[self.starts[line] : offset])

    def rest_of_line(self, offset: int) -> str:
        return self.text[offset : self._end_of(self._line_at(offset))]

    def _lines_from(self, number: int) -> Iterator[int]:
        """That line, and each after it that is not blank."""
        yield number
        while found := _NOT_BLANK.search(self.text, self._end_of(number)):
            number = self._line_at(found.start())
            yield number

    def _line_at(self, offset: int) -> int:
        return bisect.bisect_right(self.starts, offset) - 1

    def is_repeat_in_long_line(self, start: int, end: int, instead: str) -> bool:
        """Whether this was asked before about the same syntax in the same line, as it is for each pass of a loop."""
        line = self._line_at(start)
        if self._end_of(line) - self.starts[line] < _LONGEST_CACHED_LINE:
            return False
        syntax = line, _WORD.sub("a", self.text[max(start - 1, 0) : end + 1]), instead
        is_repeat = syntax in self._asked
        self._asked.add(syntax)
        return is_repeat

    def _end_of(self, line: int) -> int:
        return self.starts[line + 1] - 1 if line + 1 < len(self.starts) else len(self.text)

    def tagged(self, start: int, end: int) -> list[lines.Path]:
        """The paths of the values whose tag has a character between these offsets."""
        first = bisect.bisect_right(self._tags, start, key=lambda tag: tag.end)
        last = bisect.bisect_left(self._tags, end, first, key=lambda tag: tag.start)
        return [tag.path for tag in self._tags[first:last]]

    def anchors(self, start: int, end: int) -> set[str]:
        """The names of the anchors between these offsets."""
        found = self.within(start, end) if self.text.find("&", start, end) >= 0 else ()
        return {self.text[part.start + 1 : part.end].strip() for part in found if part.role is Role.ANCHOR}

    def within(self, start: int, end: int) -> list[Part]:
        """The parts that have a character between these offsets."""
        first = bisect.bisect_right(self._ends, start)
        last = bisect.bisect_left(self.parts, end, first, key=lambda part: part.start)
        return self.parts[first:last] if self.text[start:end].strip() else []


def _read(above: Position, line: str) -> tuple[Position, list[Part]]:
    return (_read_line if len(line) < _LONGEST_CACHED_LINE else lines.read_line)(above, line)


def _any_item(step: lines.Step | None) -> lines.Step | None:
    """An item is known by where it starts, which another branch would move."""
    return Item(0, 0) if isinstance(step, Item) else step


def _unnumbered(position: Position) -> object:
    steps = [(place, _any_item(step)) for place, step in (*position.blocks, *position.brackets)]
    return steps, position._replace(blocks=(), brackets=(), line=0)


def _tails(line: str, parts: list[Part], column: int) -> dict[object, Part]:
    """The parts that go on after column, keyed by their role, their text from there on, and their path."""
    found: dict[object, Part] = {}
    for part in parts:
        if part.end > column and part.role is not Role.TAG:
            # A comma makes an item of its own from what would have ended another.
            is_continued = part.role is Role.KEY and part.start < column
            tail = line[max(part.start, column) : part.end].strip()
            found[part.role, is_continued, tail, *map(_any_item, part.path)] = part
    return found
