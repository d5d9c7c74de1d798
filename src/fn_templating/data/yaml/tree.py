"""Parses YAML into a tree of nodes that know their position. The limits apply to nesting and to aliases."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from yaml import events

from fn_templating import limits
from fn_templating.data.yaml import scalars
from fn_templating.errors import Fault, LimitFault

Scalar = events.ScalarEvent


class YamlFault(Fault):
    """A mistake in YAML text.

    `line` is where it was noticed, and `opened` is where the broken construct began. Both count from 0, in the text
    that was parsed rather than in a template.
    """

    def __init__(
        self, message: str, line: int, *, opened: int | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, hint=hint)
        self.line = line
        self.opened = opened


class Collection:
    """A map or a list in the tree. `flow` says whether it is written in brackets."""

    __slots__ = ("characters", "children", "flow", "size", "start_mark")

    def __init__(self, start: Any) -> None:
        self.children: list[Node] = []
        self.flow: bool = start.flow_style
        self.start_mark = start.start_mark
        # How many nodes it holds once aliases are expanded, and how much text.
        self.size, self.characters = 1, 0


class Sequence(Collection):
    """A YAML list."""

    __slots__ = ()


class Mapping(Collection):
    """A YAML map. Its children are its keys and values in turn."""

    __slots__ = ()

    def pairs(self) -> Iterator[tuple["Node", "Node"]]:
        return zip(self.children[::2], self.children[1::2], strict=True)


Node = Scalar | Collection


def line_of(node: Any) -> int:
    line: int = node.start_mark.line
    return line


def is_plain(node: Scalar) -> bool:
    """Whether the scalar has no quotes, block style or tag, so that its type follows from its text."""
    return not node.style and node.tag is None


def is_merge_key(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value == "<<" and is_plain(node)


def scalar_value(node: Scalar) -> Any:
    try:
        return scalars.typed(node.value, node.style, node.tag)
    except Fault as fault:
        raise YamlFault(fault.message, line_of(node), hint=fault.hint) from None


def parse(
    text: str, *, allows_anchors: bool = True, take: Callable[[Node], None] | None = None
) -> list[Node]:
    """Return the root node of each document in the text.

    If `take` is given, it is called with each document, and with each item of a document's `items` list, as soon as
    that has been parsed. They are then left out of the tree, so that a large file need not be held whole.
    """
    try:
        return _assemble(yaml.CBaseLoader(text.encode()), allows_anchors, take)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        opened = error.context_mark.line if error.context_mark else None
        if "nesting depth" in str(error.problem):  # libyaml's own check, which looks ahead of ours.
            limits.check_depth(sys.maxsize)
        detail = " ".join(filter(None, (error.problem, error.context)))
        raise YamlFault(f"invalid YAML: {detail}", line, opened=opened) from error
    except UnicodeEncodeError as error:
        raise YamlFault("the text is not valid Unicode", text.count("\n", 0, error.start)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n")
        raise YamlFault(f"invalid YAML: {error.reason}", line) from error


def _is_items(node: Collection, holder: Collection) -> bool:
    """Whether `node` is the list that is being read as the value of the key `items` in `holder`."""
    is_value = isinstance(node, Sequence) and isinstance(holder, Mapping) and len(holder.children) % 2 == 1
    return is_value and getattr(holder.children[-1], "value", None) == "items"


def _anchored(alias: events.AliasEvent, anchors: dict[str, Node]) -> Node:
    if alias.anchor not in anchors:
        raise YamlFault("invalid YAML: an alias names no earlier anchor", line_of(alias))
    return anchors[alias.anchor]


def _expanded_size(node: Node) -> tuple[int, int]:
    """Count the nodes and the characters that an alias of this node stands for."""
    return (node.size, node.characters) if isinstance(node, Collection) else (1, len(node.value))


def _assemble(parser: Any, allows_anchors: bool, take: Callable[[Node], None] | None) -> list[Node]:
    most_nodes = limits.budget().limits.items
    stream = parent = Sequence(events.SequenceStartEvent(None, None, implicit=True))
    open_nodes: list[tuple[Any, str | None]] = []
    anchors: dict[str, Node] = {}
    # How many characters the aliases have repeated so far.
    repeated = 0
    while (event := parser.get_event()) is not None:
        kind = type(event)
        if kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
            limits.check_depth(len(open_nodes))
            open_nodes.append((parent, event.anchor))
            parent = Mapping(event) if kind is events.MappingStartEvent else Sequence(event)  # type: ignore[assignment]
            continue
        if kind is Scalar:
            node, anchor, size, characters = event, event.anchor, 1, len(event.value)
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            node, size, characters = parent, parent.size, parent.characters
            parent, anchor = open_nodes.pop()
        elif kind is events.AliasEvent:
            node, anchor = _anchored(event, anchors), None
            size, characters = _expanded_size(node)
            limits.reserve(repeated := repeated + characters)
        else:
            continue
        if anchor is not None:
            if not allows_anchors:
                raise YamlFault("an anchor is not allowed here", line_of(node))
            anchors[anchor] = node
        if take and (not open_nodes or (len(open_nodes) == 2 and _is_items(parent, open_nodes[1][0]))):
            take(node)
            continue
        parent.children.append(node)
        parent.size += size
        parent.characters += characters
        if parent.size > most_nodes:
            raise LimitFault(f"a YAML document, with its aliases, passes the limit of {most_nodes} nodes")
    return stream.children
