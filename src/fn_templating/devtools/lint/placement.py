"""The documents of a template with their keys, and the document and path that each tag prints into.

The tags are masked, and the outline's reader is given what is left, with every branch present at once. The mask
comes from the tags and not from a syntax tree: Jinja's tree has no offsets, and after a syntax error either
dialect's tree is that of a mended text.
"""

import bisect
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.lint.schema import Path, Step, Wild
from fn_templating.devtools.lint.tags import Tag, blocks, tag_at
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Position, Role

# Each character of a tag is overwritten by this or by HOLE, so that offsets stay as they are.
_NOTHING = "\0"
_KEPT_FOR_LATER = ("macro", "set", "define")


class Entry(NamedTuple):
    path: Path
    offset: int
    # The scalar after the key, unless some of it is printed.
    text: str | None


@dataclass(eq=False)
class Document:
    entries: list[Entry] = field(default_factory=list)
    top: dict[Step, Entry] = field(default_factory=dict)

    def literal(self, name: str) -> str | None:
        return self.top[name].text if name in self.top else None


class Spot(NamedTuple):
    document: Document
    path: Path


class Placement:
    def __init__(self, text: str, tags: list[Tag]) -> None:
        self.documents: list[Document] = []
        self._tags = tags
        # By the start of a tag. One in a YAML comment has none.
        self._spots: dict[int, Spot] = {}
        masked = list(text.replace(_NOTHING, " ").replace(HOLE, "\ufffd"))

        def overwrite(start: int, end: int, filler: str) -> None:
            masked[start:end] = filler * (end - start)

        for tag in tags:
            overwrite(tag.start, tag.end, HOLE if tag.kind == "print" else _NOTHING)
        for opening, closing in blocks(tags):
            end = closing.start if closing else len(text)
            if opening.word in _KEPT_FOR_LATER:
                _Placer(self, opening.end).read("".join(masked[opening.end : end]))
                overwrite(opening.end, end, _NOTHING)
            elif opening.word == "filter":
                overwrite(opening.end, end, HOLE)
        _Placer(self, 0).read("".join(masked))

    def spot(self, offset: int) -> Spot | None:
        tag = tag_at(self._tags, offset)
        return self._spots.get(tag.start) if tag else None

    def is_in_block(self, offset: int) -> bool:
        return any(
            one.start < offset and (end is None or offset < end.start) for one, end in blocks(self._tags)
        )

    def place_tags(self, start: int, end: int, spot: Spot) -> None:
        """The first spot that a tag is given holds."""
        index = bisect.bisect_left(self._tags, start, key=lambda tag: tag.start)
        while index < len(self._tags) and self._tags[index].start < end:
            self._spots.setdefault(self._tags[index].start, spot)
            index += 1


class _Placer:
    """Adds the documents, keys and spots of one masked text to a Placement."""

    def __init__(self, placement: Placement, offset: int) -> None:
        self._placement = placement
        self._offset = offset
        self._position = Position()
        self._start_document()

    def _start_document(self) -> None:
        self._document = Document()
        self._placement.documents.append(self._document)

    def read(self, text: str) -> None:
        for line in text.split("\n"):
            if (shown := line.replace(_NOTHING, "")).strip():
                # Where each character of what is shown, and then its end, lies in the template.
                offsets = [self._offset + at for at, one in enumerate(line + "\n") if one != _NOTHING]
                self._line(shown, offsets)
            self._offset += len(line) + 1

    def _line(self, shown: str, offsets: list[int]) -> None:
        parts = self._parts(shown)
        if parts and parts[0].role is Role.SEPARATOR:
            self._start_document()
            return
        code = lines.without_comment(shown, parts).rstrip()
        depth = len(self._position.blocks)
        for part, following in zip(parts, [*parts[1:], None], strict=False):
            is_in_brackets = len(part.path) > depth
            if is_in_brackets and self._position.brackets:
                break
            if part.role is Role.KEY and not isinstance(part.path[-1], Item):
                if not is_in_brackets:
                    text = code[part.end :].partition(":")[2].strip().strip("\"'")
                else:
                    text = following.text if following and following.path == part.path else ""
                self._add_key(part, offsets[part.start], text)
            elif is_in_brackets and part.role is not Role.KEY:
                self._place(offsets[part.start], offsets[part.end], part.path)
        if HOLE in code:
            self._place(self._offset, offsets[len(code)], self._position.path[:depth])

    def _parts(self, shown: str) -> list[Part]:
        """Each branch may open a quote or a bracket that is closed once, so indentation says where they end."""
        above = self._position
        if above.quote or above.brackets:
            if above.blocks and lines.indentation(shown) > above.blocks[-1][0]:
                return [Part(Role.TEXT, above.path[: len(above.blocks)], 0, len(shown))]
            above = Position(above.blocks, line=above.line)
        self._position, parts = lines.read_line(above, shown)
        return parts

    def _add_key(self, key: Part, offset: int, text: str) -> None:
        if key.start == 0 and key.text in ("apiVersion", "kind") and key.text in self._document.top:
            self._start_document()  # The other branch of an if.
        entry = Entry(_schema_path(key.path), offset, None if HOLE in text else text)
        self._document.entries.append(entry)
        if len(entry.path) == 1:
            self._document.top[entry.path[0]] = entry

    def _place(self, start: int, end: int, path: lines.Path) -> None:
        self._placement.place_tags(start, end, Spot(self._document, _schema_path(path)))


def _schema_path(path: lines.Path) -> Path:
    return tuple(
        0 if isinstance(step, Item) else Wild.KEY if HOLE in step or step == "<<" else step for step in path
    )
