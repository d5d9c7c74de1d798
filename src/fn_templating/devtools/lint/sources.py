"""Holds the text that lint reads, and finds where each of its characters lies in the file that the author edits."""

import bisect
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fn_templating.data.yaml import tree
from fn_templating.devtools.manifests.files import Document
from fn_templating.templates.files import SEPARATOR, joined, normalised

_BLANKS = " \t\r\n\x85"
_VISIBLE = re.compile(f"[^{_BLANKS}]")
_PAIR = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_ESCAPED_BLANK = rf"\\(?:[ntrN{_BLANKS}]|(?:x|u00|U000000)(?:09|0[aAdD]|20|85))"
# How each style spells one character. Group 1 is set for those that are not white space.
_SPELLINGS = {
    '"': re.compile(rf"{_ESCAPED_BLANK}|({_PAIR}|\\(?:x..|u.{{4}}|U.{{8}}|.)|{_VISIBLE.pattern})"),
    "'": re.compile(f"(''|{_VISIBLE.pattern})"),
}
_UNQUOTED = re.compile(f"({_VISIBLE.pattern})")


class Place(NamedTuple):
    """A place in a file. The line and the column count from 1, in characters."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Source:
    """The text of a whole file. Subclasses hold text that is a part of a file, or is joined from several."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = normalised(text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect.bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

    def offset(self, line: int, column: int = 0) -> int:
        """Give the offset of a line and a column. With no column, give the offset of the line's first word."""
        start = self._line_starts[min(line, len(self._line_starts)) - 1]
        return start + column - 1 if column else re.compile(" *").match(self.text, start).end()  # type: ignore[union-attr]


class Manifest(Source):
    """A YAML or JSON file."""

    @cached_property
    def _pairs(self) -> list[int]:
        """The parser's index of each character that JSON spells with two escapes, such as an emoji.

        The parser sees one character where the file has twelve, so each of these moves later offsets by 11.
        """
        escapes = re.finditer(rf"({_PAIR})|\\.", self.text) if self.file.lower().endswith(".json") else ()
        starts = [found.start() for found in escapes if found[1]]
        return [start - 11 * before for before, start in enumerate(starts)]

    def offset_of(self, mark: Any) -> int:
        index: int = mark.index
        return index + 11 * bisect.bisect_left(self._pairs, index)

    def offset_of_field(self, document: Document, *path: str | int) -> int:
        """Give the offset of the key at a path, or of the last key on the way to it that exists."""
        key, _ = document.nodes_at(path)
        return self.offset_of(key.start_mark)


class Embedded(Source):
    """A template that is a string in a manifest. Its places are those in the manifest's file."""

    def __init__(self, manifest: Manifest, string: Document) -> None:
        super().__init__(manifest.file, string.data)
        self._manifest = manifest
        self._node = string.node

    @cached_property
    def _visible(self) -> tuple[list[int], list[int]]:
        """The offsets of the characters that are not white space, here and in the file.

        YAML's styles differ only in white space and escapes, so the two lists agree, once a block's header,
        an anchor or an opening quote is cut from the front of the second.
        """
        here = [found.start() for found in _VISIBLE.finditer(self.text)]
        manifest, node = self._manifest, self._node
        if not isinstance(node, tree.Scalar):  # It came through a merge key.
            return here, []
        start, end = manifest.offset_of(node.start_mark), manifest.offset_of(node.end_mark)
        if node.style in _SPELLINGS:
            start, end = manifest.text.find(node.style, start) + 1, end - 1
        spelt = _SPELLINGS.get(node.style or "", _UNQUOTED).finditer(manifest.text, start, end)
        return here, [found.start() for found in spelt if found[1]][-len(here) :]

    def place(self, offset: int) -> Place:
        here, there = self._visible
        if not here or len(there) < len(here):
            return self._manifest.place(self._manifest.offset_of(self._node.start_mark))
        return self._manifest.place(there[min(bisect.bisect_left(here, offset), len(here) - 1)])


class Joined(Source):
    """Go templates as the server runs them: one text, with a document separator between them."""

    def __init__(self, parts: Sequence[Source]) -> None:
        super().__init__(parts[0].file, joined(part.text for part in parts))
        self._parts = parts
        self._starts = [0]
        for part in parts[:-1]:
            self._starts.append(self._starts[-1] + len(part.text) + len(SEPARATOR))

    def place(self, offset: int) -> Place:
        index = bisect.bisect_right(self._starts, offset) - 1
        return self._parts[index].place(min(offset - self._starts[index], len(self._parts[index].text)))
