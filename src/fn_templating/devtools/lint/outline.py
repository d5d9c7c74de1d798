"""Where in the rendered YAML each key and printed value of a template will land.

With every branch present at once the text is rarely valid YAML, so this goes by indentation alone.
"""

import bisect
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.data.yaml import tree
from fn_templating.devtools.lint.schema import Path, Step, Wild
from fn_templating.devtools.lint.tags import Tag, blocks, tag_at
from fn_templating.errors import Fault

# Each character of a tag is overwritten by one of these, so that offsets stay as they are.
_NOTHING, _PRINTED = "\0", "\1"
_KEPT_FOR_LATER = ("macro", "set", "define")
_DASHES = re.compile(r" *(?:-(?: +|$))*")
_KEY = re.compile(r"""(?:"([^"]*)"|'([^']*)'|([^\s"'\[{#](?:[^:#]|:(?=\S)|(?<=\S)#)*+)) *:(?: +|$)""")
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<=\S)#|[^#])*+""")
_BLOCK_SCALAR = re.compile(r"(?:[!&]\S* +)*[|>][-+\d]*$")
_SEPARATOR = re.compile(r"---(\s|$)")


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


class Outline:
    def __init__(self, text: str, tags: list[Tag]) -> None:
        self.documents: list[Document] = []
        self._tags = tags
        # By the start of a tag. One in a YAML comment has none.
        self._spots: dict[int, Spot] = {}
        masked = list(text.replace(_NOTHING, " ").replace(_PRINTED, " "))

        def overwrite(start: int, end: int, filler: str) -> None:
            masked[start:end] = filler * (end - start)

        for tag in tags:
            overwrite(tag.start, tag.end, _PRINTED if tag.kind == "print" else _NOTHING)
        for opening, closing in blocks(tags):
            end = closing.start if closing else len(text)
            if opening.word in _KEPT_FOR_LATER:
                _Scanner(self, opening.end).scan("".join(masked[opening.end : end]))
                overwrite(opening.end, end, _NOTHING)
            elif opening.word == "filter":
                overwrite(opening.end, end, _PRINTED)
        _Scanner(self, 0).scan("".join(masked))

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


class _Scanner:
    def __init__(self, outline: Outline, offset: int) -> None:
        self._outline = outline
        self._offset = offset
        self._start_document()

    def _start_document(self) -> None:
        self._document = Document()
        self._outline.documents.append(self._document)
        # The keys and list items around here, each with its column.
        self._open: list[tuple[int, Step]] = []
        # Lines indented further than this continue a scalar.
        self._scalar_column: int | None = None

    @property
    def _path(self) -> Path:
        return tuple(step for _, step in self._open)

    def scan(self, text: str) -> None:
        for line in text.split("\n"):
            self._line(line)
            self._offset += len(line) + 1

    def _line(self, line: str) -> None:
        shown = line.replace(_NOTHING, "")
        if not shown.strip():
            return
        if _SEPARATOR.match(shown):
            self._start_document()
            return
        end, indent = len(line), len(shown) - len(shown.lstrip(" "))
        is_value = not shown.strip(_PRINTED + " ")
        if not is_value and (self._scalar_column is None or indent <= self._scalar_column):
            shown = _BEFORE_COMMENT.match(shown)[0].rstrip()  # type: ignore[index]
            end = _in_line(line, len(shown))
            if shown:
                self._content(line, shown)
        if _PRINTED in shown:
            self._outline.place_tags(self._offset, self._offset + end, Spot(self._document, self._path))

    def _content(self, line: str, shown: str) -> None:
        self._scalar_column = None
        dashes = _DASHES.match(shown)[0]  # type: ignore[index]
        for column in (at for at, character in enumerate(dashes) if character == "-"):
            # A list may stand at the column of its key, so an item counts as one further in.
            self._enter(column + 1, 0)
        value_at = len(dashes)
        key = _KEY.match(shown, value_at)
        if key:
            name = (key[1] or key[2] or key[3] or "").rstrip()
            if not dashes and name in ("apiVersion", "kind") and name in self._document.top:
                self._start_document()  # The other branch of an if.
            self._enter(value_at, _step(name))
            self._add(self._path, self._offset + _in_line(line, value_at), shown[key.end() :].strip("\"'"))
            value_at = key.end()
        value = shown[value_at:]
        if value.startswith(("{", "[")):
            start = _in_line(line, value_at)
            self._flow_collection(line[start:], self._offset + start)
        if self._open and (_BLOCK_SCALAR.match(value) or (value.strip(_PRINTED) and value[0] not in "&!")):
            self._scalar_column = self._open[-1][0] - (self._open[-1][1] == 0)

    def _enter(self, column: int, step: Step) -> None:
        while self._open and self._open[-1][0] >= column:
            self._open.pop()
        self._open.append((column, step))

    def _add(self, path: Path, offset: int, text: str) -> None:
        entry = Entry(path, offset, None if _PRINTED in text else text)
        self._document.entries.append(entry)
        if len(path) == 1:
            self._document.top[path[0]] = entry

    def _flow_collection(self, text: str, offset: int) -> None:
        """One such as {name: x}, if it ends on its line."""
        try:
            roots = tree.parse(text.replace(_PRINTED, "x").replace(_NOTHING, " "))
        except (Fault, UnicodeError):
            return

        def span(node: tree.Node) -> tuple[int, int]:
            start = node.start_mark.index  # type: ignore[union-attr]
            return start, node.end_mark.index if isinstance(node, tree.Scalar) else start  # type: ignore[union-attr]

        pending = [(self._path, root) for root in roots]
        for path, node in pending:
            if isinstance(node, tree.Mapping):
                for key, value in node.pairs():
                    below = (*path, _step(text[slice(*span(key))].strip("\"'")))
                    self._add(below, offset + span(key)[0], text[slice(*span(value))].strip("\"'"))
                    pending.append((below, value))
            elif isinstance(node, tree.Collection):
                pending += (((*path, 0), child) for child in node.children)
            else:
                start, end = span(node)
                self._outline.place_tags(offset + start, offset + end, Spot(self._document, path))


def _step(key: str) -> Step:
    return Wild.KEY if _PRINTED in key or key == "<<" else key


def _in_line(line: str, index: int) -> int:
    """Where the character is that has this index once statements are taken out."""
    for statement in re.finditer(f"{_NOTHING}+", line):
        if statement.start() > index:
            break
        index += len(statement[0])
    return index
