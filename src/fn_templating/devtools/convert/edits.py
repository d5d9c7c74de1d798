"""Changes parts of a YAML or JSON file by the positions of their nodes, and leaves every other byte as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from fn_templating.devtools.convert.steps import Rewrite
from fn_templating.devtools.convert.yaml_nodes import child, pairs
from fn_templating.templates.outline.lines import indentation

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*([^\r\n]*)")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_PLAIN = re.compile(r"[A-Za-z][\w./-]*")


class Edits:
    """Collects changes to a text, and makes them all at once."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        # By start, so that a node which aliases share is changed once.
        self._edits: dict[int, tuple[int, str]] = {}

    def result(self) -> str:
        parts, position = list[str](), 0
        for start, (end, text) in sorted(self._edits.items()):
            parts += self._text[position:start], text.replace("\n", self._newline)
            position = end
        return "".join(parts) + self._text[position:]

    def _start(self, node: yaml.Node) -> int:
        """Return where a node starts, past any anchor or tag."""
        return _PROPERTIES.match(self._text, node.start_mark.index).end()  # type: ignore[union-attr]

    def _end(self, node: Any) -> int:
        """Return where a node ends, before the blank lines and comments that follow it."""
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            last = node.value[-1]
            return self._end(last[1] if isinstance(last, tuple) else last)
        return len(self._text[: node.end_mark.index].rstrip())

    def set_word(self, node: Any, word: str) -> None:
        quote = node.style if node.style in ("'", '"') else ""
        text = f"{quote}{word}{quote}" if _PLAIN.fullmatch(word) else json.dumps(word)
        self._edits[self._start(node)] = self._end(node), text

    def set_json(self, node: yaml.Node, data: Any) -> None:
        start = self._start(node)
        line = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        margin = "\n" + " " * (len(line) - len(line.lstrip()))
        is_tall = node.end_mark.line > node.start_mark.line
        text = json.dumps(data, indent=2 if is_tall else None, ensure_ascii=False)
        self._edits[start] = self._end(node), text.replace("\n", margin)

    def set_text(self, node: Any, text: str, owner_column: int) -> None:
        """Write a string as a literal block, as deep as it was."""
        start, end = self._start(node), self._end(node)
        depth, comment = 2, ""
        if header := _BLOCK_HEADER.match(self._text, start):
            comment, end = header[1], _REST_OF_LINE.match(self._text, end).end()  # type: ignore[union-attr]
            if lines := [line for line in self._text[header.end() : end].splitlines() if line.strip()]:
                kept = next((line for line in node.value.splitlines() if line.strip()), "")
                depth = indentation(lines[0]) - indentation(kept) - owner_column
        else:
            rest = _REST_OF_LINE.match(self._text, end)[0]  # type: ignore[index]
            comment, end = rest.rstrip(), end + len(rest)
        block = _block(text, owner_column, depth, comment)
        if end == len(self._text):
            # The file has no last line break, so the header need not say to drop it.
            block = block + "\n" if text.endswith("\n") else re.sub(r"\A(\|\d?)-", r"\1", block)
        self._edits[start] = end, block

    def set_entry(self, key: yaml.Node, value: yaml.Node, name: str, data: Any) -> None:
        column = key.start_mark.column
        self._edits[key.start_mark.index] = self._end(value), "\n".join(_lines(name, data, column))[column:]

    def remove_entry(self, key: yaml.Node, value: yaml.Node) -> None:
        start = self._text.rfind("\n", 0, key.start_mark.index) + 1
        self._edits[start] = (self._text.find("\n", self._end(value)) + 1 or len(self._text)), ""


def _block(text: str, column: int, depth: int = 2, comment: str = "") -> str:
    if not text.strip() or not text.replace("\n", "").replace("\t", "").isprintable():
        return json.dumps(text, ensure_ascii=False) + comment
    depth = depth if 0 < depth < 10 else 2
    header = "|" + str(depth) * text.lstrip("\n")[0].isspace() + "-" * (not text.endswith("\n"))
    lines = (" " * (column + depth) + line if line else "" for line in text.removesuffix("\n").split("\n"))
    return "\n".join([header + comment, *lines])


def _lines(name: str, data: Any, column: int) -> Iterator[str]:
    key = " " * column + (name if _PLAIN.fullmatch(name) else json.dumps(name))
    if isinstance(data, str):
        yield f"{key}: {_block(data, column)}"
    else:
        yield f"{key}:"
        for inner, value in data.items():
            yield from _lines(inner, value, column + 2)


def write_input(edits: Edits, node: Any, given: Any, rewrite: Rewrite) -> None:
    """Edit a step's input entry by entry, so that what does not change keeps its comments and style."""
    wanted = rewrite.input
    if node.flow_style:
        edits.set_json(node, wanted)
        return
    for key, value in pairs(node):
        if key.value == rewrite.replaced_field:
            _write_inline(edits, key, value, wanted["inline"])
        elif key.value not in wanted or key.value == "inline":
            edits.remove_entry(key, value)
        elif wanted[key.value] != given[key.value]:
            edits.set_word(value, wanted[key.value])


def _write_inline(edits: Edits, key: Any, node: Any, inline: dict[str, Any]) -> None:
    ((name, texts),) = inline.items()
    old = child(node, name)
    if name == "templates" and (node.flow_style or old.flow_style):
        edits.set_json(*((node, inline) if node.flow_style else (old, texts)))
    elif old is None or node.flow_style:
        edits.set_entry(key, node, "inline", inline)
    else:
        for inner, value in pairs(node):
            if value is not old:
                edits.remove_entry(inner, value)
            elif name == "template":
                edits.set_text(old, texts, inner.start_mark.column)
            else:
                for item, text in zip(old.value, texts, strict=True):
                    edits.set_text(item, text, old.start_mark.column)
