"""The text of a YAML file, changed to hold other data, and otherwise left as it was written.

A string is changed where it stands. Other entries whose data differ are written again, in block style, below any
comments that were inside them and that the new text does not repeat. JSON stays JSON. The result is read back. If
it is not the data that was asked for, as when an edit removes an anchor that is used elsewhere, the whole document is
written again instead.
"""

import bisect
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from fn_templating.devtools.manifests.block_style import block_lines
from fn_templating.devtools.manifests.files import Document, parse_documents
from fn_templating.errors import Fault

# YAML allows this nowhere but at the start of a document.
_MARKER = re.compile(r"^(?=---(?:\s|$))", re.M)
_ANCHOR = re.compile(r"(?:&\S+\s+)?")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*(.*)")
_COMMENT = re.compile("#.*")


@dataclass
class _Node:
    """Where a node is written. The parser's own nodes do not say that of an alias."""

    start: int
    end: int
    is_block: bool = False
    children: list["_Node"] = field(default_factory=list)


class _Edit(NamedTuple):
    start: int
    end: int
    lines: list[str]


def replaced(data: Any, by_id: dict[int, Any]) -> Any:
    """A copy of data with some parts exchanged. by_id has each new part under the id() of the old."""
    if id(data) in by_id:
        return by_id[id(data)]
    if isinstance(data, dict):
        return {key: replaced(value, by_id) for key, value in data.items()}
    return [replaced(item, by_id) for item in data] if isinstance(data, list) else data


def comments_by_line(text: str) -> dict[int, str]:
    """Each comment in the text, under the number of its line."""
    found = _Document(text).comments(0, len(text)) if "#" in text else {}
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    return {bisect.bisect_right(starts, start): comment for start, comment in found.items()}


def rewritten(text: str, documents: list[Document], new_data: list[Any]) -> str:
    """The file's text, with each document that is not empty changed to hold its new data."""
    parts = [part for part in _MARKER.split(text) if part]
    first_lines = list(itertools.accumulate((part.count("\n") for part in parts[:-1]), initial=1))
    for document, data in zip(documents, new_data, strict=True):
        index = bisect.bisect_right(first_lines, document.location().line) - 1
        if data != document.data:
            parts[index] = _as_json(parts[index], data) or _rewritten(parts[index], document.data, data)
    return "".join(parts)


def _as_json(text: str, new: Any) -> str | None:
    """The new data as JSON, if the old text is JSON."""
    try:
        json.loads(text)
    except ValueError:
        return None
    return json.dumps(new, indent=2 if "\n" in text.strip() else None, ensure_ascii=False) + "\n"


def _rewritten(text: str, old: Any, new: Any) -> str:
    """text has plain line breaks. The result ends with one, so that another document can follow it."""
    text = text if text.endswith("\n") else text + "\n"
    document = _Document(text)
    edits = document.edits(document.root, old, new)
    if edits is not None and _data_in(result := document.applied(edits)) == new:
        return result
    marker = ["---"] if text.startswith("---") else []
    return "".join(f"{line}\n" for line in [*marker, *document.edit(0, len(text) - 1, new).lines])


def _data_in(text: str) -> Any:
    try:
        return parse_documents(text, "")[0].data
    except Fault:
        return None


def _depth(text: str) -> int:
    """How far the first line that is not blank is indented."""
    line = next(line for line in text.split("\n") if line.strip())
    return len(line) - len(line.lstrip(" "))


class _Document:
    """One document's text, with where its nodes and comments are."""

    def __init__(self, text: str) -> None:
        self._text = text
        # The text with its scalars blanked out, so that each # in it starts a comment.
        blanked = list(text)
        open_nodes = [_Node(0, 0)]
        events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        for event in events:
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(_Node(start, end, is_block=not event.flow_style))
            elif isinstance(event, yaml.CollectionEndEvent):
                node = open_nodes.pop()
                node.end = node.children[-1].end if node.is_block else end
                open_nodes[-1].children.append(node)
            elif isinstance(event, yaml.NodeEvent):
                is_block_text = getattr(event, "style", "") in ("|", ">")
                body = text.index("\n", start) if is_block_text else start
                blanked[body:end] = " " * (end - body)
                end = start + len(text[start:end].rstrip())
                open_nodes[-1].children.append(_Node(start, end))
        self._blanked = "".join(blanked)
        self.root = open_nodes[0].children[0]

    def comments(self, start: int, end: int) -> dict[int, str]:
        """The comments in a part of the text, by their positions."""
        return {at.start(): at[0] for at in _COMMENT.finditer(self._blanked, start, end)}

    def edit(self, start: int, end: int, data: Any) -> _Edit:
        """Put data in the place of what is written from start to the end of the line that end is in."""
        end = self._text.index("\n", end)
        written = list(block_lines(data)) if data else []
        repeated = {line.strip().removeprefix("- ") for line in written}
        comments = [one for one in self.comments(start, end).values() if one.strip() not in repeated]
        line_start = start - len(self._margin(start))
        if not (comments or written or self._text[line_start:start].strip()):
            return _Edit(line_start, end + 1, [])
        return _Edit(start, end, [*comments, *written])

    def edits(self, node: _Node, old: Any, new: Any) -> list[_Edit] | None:
        """The edits inside a node, or None if it must be written again as a whole."""
        if isinstance(old, str) and isinstance(new, str):
            return self._string_edits(node, old, new)
        if not (node.children and new and type(old) is type(new)):
            return None
        if isinstance(old, list):
            return list(self._item_edits(node, old, new)) if node.is_block and len(old) <= len(new) else None
        keys = [self._text[key.start : key.end].strip("'\"") for key in node.children[::2]]
        # They differ if the map has a merge key.
        if keys != list(old):
            return None
        return list(self._entry_edits(node, old, new)) if node.is_block else self._flow_edits(node, old, new)

    def _string_edits(self, node: _Node, old: str, new: str) -> list[_Edit] | None:
        """Keep the string's anchor and comment, a word's quotes, and the depth of a block."""
        start = _ANCHOR.match(self._text, node.start).end()  # type: ignore[union-attr]
        first, *rest = (line[2:] for line in block_lines([new]))
        header = _BLOCK_HEADER.match(self._text, start)
        if not (header or rest):
            quote = self._text[start] if self._text[start] in "'\"" and first == new else ""
            return [_Edit(start, node.end, [quote + first + quote])]
        if not (header and old.strip() and first in ("|", "|-")):
            return None
        margin = " " * (_depth(self._text[header.end() : node.end]) - _depth(old))
        text = "\n".join([first + header[1], *(line and margin + line for line in rest)])
        return [_Edit(start, self._text.index("\n", node.end), [text])]

    def _flow_edits(self, node: _Node, old: dict[str, Any], new: dict[str, Any]) -> list[_Edit] | None:
        """A map in braces stays so if only words in it change."""
        if old.keys() != new.keys():
            return None
        values = zip(old, node.children[1::2], strict=True)
        found = [self.edits(value, old[key], new[key]) for key, value in values if old[key] != new[key]]
        return [edit for edits in found for edit in edits or ()] if all(found) else None

    def _item_edits(self, node: _Node, old: list[Any], new: list[Any]) -> Iterator[_Edit]:
        dashes = [self._dash_before(item) for item in node.children]
        for item, dash, before, after in zip(node.children, dashes, old, new, strict=False):
            if before != after:
                yield from self.edits(item, before, after) or [self.edit(dash, item.end, [after])]
        if added := new[len(old) :]:
            yield self._appended(node, dashes[0], added)

    def _entry_edits(self, node: _Node, old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
        added = {key: value for key, value in new.items() if key not in old}
        for name, key, value in zip(old, node.children[::2], node.children[1::2], strict=True):
            if name not in new:
                # What is new takes the place of the first entry that goes.
                yield self.edit(key.start, value.end, added)
                added = {}
            elif old[name] != new[name]:
                inside = self.edits(value, old[name], new[name])
                yield from inside or [self.edit(key.start, value.end, {name: new[name]})]
        if added:
            yield self._appended(node, node.children[0].start, added)

    def _dash_before(self, item: _Node) -> int:
        dash = self._blanked.rindex("-", 0, item.start)
        while "#" in self._blanked[self._text.rfind("\n", 0, dash) + 1 : dash]:
            dash = self._blanked.rindex("-", 0, dash)
        return dash

    def _margin(self, position: int) -> str:
        return " " * (position - self._text.rfind("\n", 0, position) - 1)

    def _appended(self, node: _Node, first_entry: int, data: Any) -> _Edit:
        end, margin = self._text.index("\n", node.end) + 1, self._margin(first_entry)
        return _Edit(end, end, [*(line and margin + line for line in block_lines(data)), ""])

    def applied(self, edits: list[_Edit]) -> str:
        parts, position = list[str](), 0
        for start, end, lines in sorted(edits, key=lambda edit: edit.start):
            margin = self._margin(start)
            parts += (
                self._text[position:start],
                "\n".join([*lines[:1], *(line and margin + line for line in lines[1:])]),
            )
            position = end
        return "".join(parts) + self._text[position:]
