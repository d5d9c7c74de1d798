"""Carries the comments in a step's input over to the template.

A comment belongs to the field on its line, or else to the next one. It is written above the field that this becomes,
or at the top of its resource. A comment that is not carried over stays in the file, above the template.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fn_templating.data.values.absent import Path
from fn_templating.data.yaml import tree
from fn_templating.devtools.convert.jinja.statements import has_delimiters
from fn_templating.devtools.convert.patches.tree import Items, Map, Node
from fn_templating.devtools.manifests.files import Document


class Comments:
    """The comments of an input, by the patch or the resource that they are in."""

    def __init__(self, written: Document, by_line: Mapping[int, str]) -> None:
        self._by_owner: dict[Path, list[tuple[Path, str]]] = defaultdict(list)
        fields = sorted(_fields(written.node, (), set()), key=lambda field: field[0]) if by_line else []
        lines = [line for line, _ in fields]
        for line, comment in by_line.items():
            # In a template, Jinja would read the tags in a comment.
            if (
                lines
                and lines[0] <= line <= lines[-1]
                and comment.isprintable()
                and not has_delimiters(comment)
            ):
                is_beside = lines[position := bisect.bisect_left(lines, line)] == line
                path = fields[bisect.bisect_right(lines, line) - 1 if is_beside else position][1]
                self._by_owner[_owner(path)].append((path, comment.rstrip()))

    def of_patch(self, place: Path) -> list[str]:
        return [comment for _, comment in self._by_owner.get(place, ())]

    def of_resource(self, place: Path) -> Iterator[tuple[Path, list[str]]]:
        """Give each comment outside the resource's patches, with the field of the base that it is about."""
        for path, comment in self._by_owner.get(place, ()):
            yield path[3:] if path[2:3] == ("base",) else (), [comment]


def _fields(node: tree.Node, path: Path, seen: set[int]) -> Iterator[tuple[int, Path]]:
    """Give the line and the path of every field and item. What an alias repeats is given once."""
    if not isinstance(node, tree.Collection) or id(node) in seen:
        return
    seen.add(id(node))
    is_map = isinstance(node, tree.Mapping)
    for position, start in enumerate(node.children[:: 1 + is_map]):
        below = (*path, str(getattr(start, "value", "")) if is_map else position)
        yield tree.line_of(start) + 1, below
        yield from _fields(node.children[2 * position + 1] if is_map else start, below, seen)


def _owner(path: Path) -> Path:
    """Return the place of the patch that a field is in, or else that of its resource."""
    for position in (1, 2):
        if path[position : position + 1] == ("patches",) and len(path) > position + 1:
            return path[: position + 2]
    return path[:2]


def commented(node: Map, path: Path, comments: Sequence[str]) -> Map:
    """Return the map with comments above the deepest key that the path leads to, or else above its first key."""
    key = next(iter(node.entries))
    top = replace(node, comments={**node.comments, key: (*node.comments.get(key, ()), *comments)})
    found = _commented_below(node, path, comments)
    return found if isinstance(found, Map) else top


def _commented_below(node: Node | None, path: Path, comments: Sequence[str]) -> Node | None:
    if not path:
        return None
    step, rest = path[0], path[1:]
    if isinstance(node, Items) and isinstance(step, int) and step < len(node.items):
        item = node.items[step]
        item = commented(item, rest, comments) if isinstance(item, Map) and item.entries else None
        return item and replace(node, items=(*node.items[:step], item, *node.items[step + 1 :]))
    if not (isinstance(node, Map) and isinstance(step, str) and step in node.entries):
        return None
    if child := _commented_below(node.entries[step], rest, comments):
        return replace(node, entries={**node.entries, step: child})
    return replace(node, comments={**node.comments, step: (*node.comments.get(step, ()), *comments)})
