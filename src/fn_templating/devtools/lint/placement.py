"""Reads a layout as YAML, to find its documents, their keys and scalars, and the path that each tag prints into.

A YAML parser would refuse the text, which has every branch in it, so it is read line by line. Positions here are
indices in the layout's text, and `Layout.origin` says where they were written.
"""

import bisect
import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.lint.layout import Layout, Piece, Section
from fn_templating.devtools.lint.passages import Use
from fn_templating.devtools.lint.schema import Path, Step, Wild
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Position, Role

ANNOTATIONS = ("metadata", "annotations")
_TYPE = ("apiVersion", "kind")


class Entry(NamedTuple):
    """One key that a document writes, with its whole path."""

    path: Path
    position: int
    # This is false below a printed line, which may have brought the keys that this one really belongs under.
    is_placed: bool


class Scalar(NamedTuple):
    """A string, number or boolean that a document writes, as text."""

    # HOLE stands for what is printed, and for what differs between branches.
    text: str
    position: int


@dataclass(eq=False)
class Document:
    """What is known of one YAML document. A path can have several scalars, one from each branch."""

    use: Use
    entries: list[Entry] = field(default_factory=list)
    top: dict[Step, Entry] = field(default_factory=dict)
    scalars: dict[Path, list[Scalar]] = field(default_factory=dict)
    # A tag prints a whole line into each of these maps, so they may have any key.
    open_maps: set[Path] = field(default_factory=set)
    # Whether another branch gave it another apiVersion or kind.
    is_forked: bool = False

    def text(self, *path: Step) -> str | None:
        """Give the scalar at a path as a pattern. It is HOLE if branches disagree, and None if there is none."""
        texts = {scalar.text for scalar in self.scalars.get(path, ())}
        return None if not texts else texts.pop() if len(texts) == 1 else HOLE

    def literal(self, *path: Step) -> str | None:
        """Give the scalar at a path only if all of its text is known."""
        text = self.text(*path)
        return None if text is None or HOLE in text else text


class Spot(NamedTuple):
    """The place in a document that a tag prints into."""

    document: Document
    path: Path


class Placement:
    """The documents of a layout, and the spot of each tag that prints into them."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.documents: list[Document] = []
        placed = list(zip(layout.starts, layout.pieces, strict=False))
        self.forks = [start for start, piece in placed if piece.is_fork]
        self._tags = [(start, piece) for start, piece in placed if piece.tag and piece.text.strip()]
        self._tag_starts = [start for start, _ in self._tags]
        self._spots: dict[int, Spot] = {}
        for section in layout.sections:
            _Placer(self, section).read()

    def prints(self) -> list[tuple[Piece, Spot]]:
        """Give each tag that prints, with its spot. A tag in a YAML comment is left out."""
        return [(self._tags[index][1], spot) for index, spot in sorted(self._spots.items())]

    def place_tags(self, start: int, end: int, spot: Spot) -> None:
        """Give a spot to the tags between two positions. A tag that already has one keeps it."""
        for index in range(
            bisect.bisect_left(self._tag_starts, start), bisect.bisect_left(self._tag_starts, end)
        ):
            self._spots.setdefault(index, spot)


class _Placer:
    """Adds the documents, keys and spots of one section to a Placement."""

    def __init__(self, placement: Placement, section: Section) -> None:
        self._placement, self._section = placement, section
        self._line_start = section.start
        self._position = Position()
        self._start_document()

    def _start_document(self) -> None:
        self._document = Document(self._section.use)
        self._placement.documents.append(self._document)
        # The column of a printed line that no key has closed yet.
        self._printed_column: int | None = None

    def read(self) -> None:
        for line in self._placement.layout.text[self._section.start : self._section.end].split("\n"):
            if line.strip():
                self._line(line)
            self._line_start += len(line) + 1

    def _line(self, line: str) -> None:
        parts = self._parts(line)
        if parts and parts[0].role is Role.SEPARATOR:
            self._start_document()
            parts = parts[1:]
        depth = len(self._position.blocks)
        for part in parts:
            is_in_brackets = len(part.path) > depth
            if is_in_brackets and self._position.brackets:
                self._document.open_maps.add(_schema_path(part.path[:depth]))
                break
            self._add(part)
            if is_in_brackets and part.role is not Role.KEY and HOLE in part.text:
                self._place(part.start, part.end, part.path)
        if HOLE in line and HOLE in (code := lines.without_comment(line, parts)):
            self._place(0, len(code), self._position.path[:depth])

    def _parts(self, line: str) -> list[Part]:
        """Split a line into its keys and values.

        Two branches may each open a quote or a bracket that is closed only once. So indentation decides where those
        end.
        """
        above = self._position
        if above.quote or above.brackets:
            if above.blocks and lines.indentation(line) > above.blocks[-1][0]:
                return [Part(Role.TEXT, above.path[: len(above.blocks)], 0, len(line))]
            above = Position(above.blocks, line=above.line)
        self._position, parts = lines.read_line(above, line)
        return parts

    def _add(self, part: Part) -> None:
        path, position = _schema_path(part.path), self._line_start + part.start
        if part.role is Role.KEY:
            if self._printed_column is not None and part.start <= self._printed_column:
                self._printed_column = None
            if not isinstance(part.path[-1], Item):
                is_spelt = self._fork_in(position + 1, self._line_start + part.end) is None
                self._add_key(part, path if is_spelt else (*path[:-1], Wild.KEY), position)
        elif part.role is Role.VALUE:
            fork = self._fork_in(position, self._line_start + part.end)
            # An opening quote is counted as well, which errs towards a shorter start.
            text = part.text if fork is None else part.text[: max(fork - position - 1, 0)] + HOLE
            self._document.scalars.setdefault(path, []).append(Scalar(text, position))
        elif part.role is Role.TEXT and (scalars := self._document.scalars.get(path)):
            scalars[-1] = Scalar(HOLE, scalars[-1].position)
        elif part.role is Role.LOOSE:
            self._document.open_maps.add(path)
            if self._printed_column is None:
                self._printed_column = part.start

    def _fork_in(self, start: int, end: int) -> int | None:
        forks = self._placement.forks
        index = bisect.bisect_left(forks, start)
        return forks[index] if index < len(forks) and forks[index] < end else None

    def _add_key(self, key: Part, path: Path, position: int) -> None:
        if key.start == 0 and key.text in _TYPE and key.text in self._document.top:
            # This is the other branch of an if. Where the first gave only a heading, what follows serves both.
            is_shared = self._document.top.keys() <= {*_TYPE, "metadata"}
            self._start_document()
            self._document.is_forked = is_shared
        entry = Entry(path, position, self._printed_column is None)
        self._document.entries.append(entry)
        if len(path) == 1:
            self._document.top[path[0]] = entry

    def _place(self, start: int, end: int, path: lines.Path) -> None:
        spot = Spot(self._document, _schema_path(path))
        self._placement.place_tags(self._line_start + start, self._line_start + end, spot)


@functools.lru_cache(maxsize=1024)
def _schema_path(path: lines.Path) -> Path:
    return tuple(
        [0 if isinstance(step, Item) else Wild.KEY if HOLE in step or step == "<<" else step for step in path]
    )
