"""The nodes of a plan that build maps and lists."""

from typing import Any

from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import type_name
from fn_templating.errors import Fault
from fn_templating.templates.documents import annotations
from fn_templating.templates.documents.document import OMIT, UNKNOWN_KEYS, Document, duplicate_key
from fn_templating.templates.documents.scalars import Node, Values, Whole


class Entry:
    """A part of a map that adds keys when the plan is filled, such as a printed key or a `<<` merge."""

    __slots__ = ("lineno", "node")

    def __init__(self, node: Node, lineno: int) -> None:
        self.node = node
        self.lineno = lineno

    def add_to(self, made: dict[str, Any], values: Values, document: Document) -> bool | None:
        """Add this entry's keys to `made`. Returns True if the map must now be kept even if it is empty."""
        raise NotImplementedError


class Keyed(Entry):
    """One key with its value, where the key is printed, or has to be set after another entry.

    With `replaces`, it replaces an equal key, as in Go. Without it, an equal key is a fault.
    """

    __slots__ = ("key", "key_number", "number", "replaces")

    def __init__(self, key: Node, key_number: int | None, node: Node, lineno: int, *, replaces: bool) -> None:
        super().__init__(node, lineno)
        self.key = key
        # If the key or the value is one hole and nothing else, these hold its number, so a string needs no call.
        self.key_number = key_number
        self.number = node.number if isinstance(node, Whole) else None
        self.replaces = replaces

    def add_to(self, made: dict[str, Any], values: Values, document: Document) -> None:
        if self.key_number is None or type(key := values[self.key_number]) is not str:
            key = self.key.fill(values, document)
        if self.number is None or type(value := values[self.number]) is not str:
            value = self.node.fill(values, document)
        if type(key) is Absent:
            made[UNKNOWN_KEYS] = key
        elif key in made and (not self.replaces or key in annotations.IN_GO):
            if not self.replaces:
                raise duplicate_key(key, self.lineno, is_computed=True)
            annotations.replace_in_go(made, key, value)
        elif value is not OMIT:
            made[key] = value


class Merged(Entry):
    """A `<<:` entry, which merges in a map or a list of maps. With `replaces`, their keys replace earlier ones."""

    __slots__ = ("replaces",)

    def __init__(self, node: Node, lineno: int, *, replaces: bool) -> None:
        super().__init__(node, lineno)
        self.replaces = replaces

    def add_to(self, made: dict[str, Any], values: Values, document: Document) -> None:
        value = self.node.fill(values, document)
        maps = value if isinstance(value, list) else [] if value is OMIT else [value]
        for merged in reversed(maps) if self.replaces else maps:
            if isinstance(merged, Absent):
                made[UNKNOWN_KEYS] = merged
            elif not isinstance(merged, dict):
                raise Fault(
                    f"<< needs a map, or a list of maps, and got {type_name(merged)}", lineno=self.lineno
                )
            else:
                for key, item in merged.items():
                    if self.replaces and key in made and key in annotations.IN_GO:
                        annotations.replace_in_go(made, key, item)
                    elif self.replaces or key not in made:
                        made[key] = item


class Spread(Entry):
    """A map that was printed with to_yaml and indent. Its keys join those of the map that it was printed in."""

    __slots__ = ()

    def add_to(self, made: dict[str, Any], values: Values, document: Document) -> bool:
        value = self.node.fill(values, document)
        if isinstance(value, Absent):
            made[UNKNOWN_KEYS] = value
        elif value is not OMIT:
            for key, item in value.items():
                if key in made and key is not UNKNOWN_KEYS:
                    raise duplicate_key(key, self.lineno, is_computed=True)
                made[key] = item
        return value is not OMIT


class Map(Node):
    """A map that has printed values in it. It is left out of the document if all its keys are.

    For speed its members are kept in four groups: the `constant` ones, the `holes` that are one printed value each,
    the `nested` nodes, and the `entries` whose keys are not known in advance.
    """

    __slots__ = ("constant", "entries", "holes", "nested")

    def __init__(self, constant: dict[str, Any], filled: dict[str, Node], entries: list[Entry]) -> None:
        self.constant = constant
        self.holes = [(key, node.number, node) for key, node in filled.items() if isinstance(node, Whole)]
        self.nested = [(key, node) for key, node in filled.items() if not isinstance(node, Whole)]
        self.entries = entries

    def fill(self, values: Values, document: Document) -> Any:
        made = self.constant.copy()
        for key, number, hole in self.holes:
            value = values[number]
            if type(value) is str or (value := hole.fill(values, document)) is not OMIT:
                made[key] = value
        for key, node in self.nested:
            if (value := node.fill(values, document)) is not OMIT:
                made[key] = value
        spelled_out = None
        for entry in self.entries:
            spelled_out = entry.add_to(made, values, document) or spelled_out
        return made if made or spelled_out else OMIT


class FirstGiven(Node):
    """Several values for one key, of which the first that is not left out counts."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes

    def fill(self, values: Values, document: Document) -> Any:
        for node in self.nodes:
            if (value := node.fill(values, document)) is not OMIT:
                return value
        return OMIT


class SpreadItems(Whole):
    """A hole whose items join the list around it.

    It holds a list that was printed with to_yaml and indent, or the items of a loop that `folding` planned apart.
    """

    __slots__ = ()

    def fill(self, values: Values, document: Document) -> Any:
        if type(items := values[self.number]) is FilledItems:
            return items or OMIT
        return super().fill(values, document)


class FilledItems(list[Any]):
    """Items that `folding` has already filled in, so that they go into the document as they are."""

    __slots__ = ()


class List(Node):
    """A list that has printed values in it. It is left out of the document if all its items are."""

    __slots__ = ("items",)

    def __init__(self, items: list[Node]) -> None:
        self.items = [(node.number if isinstance(node, Whole) else None, node) for node in items]

    def fill(self, values: Values, document: Document) -> Any:
        made: list[Any] = []
        spelled_out = False
        for number, node in self.items:
            if number is None or type(value := values[number]) is not str:
                value = node.fill(values, document)
                if value is OMIT:
                    continue
                if type(node) is SpreadItems and isinstance(value, list):
                    made += value
                    spelled_out = True
                    continue
            made.append(value)
        return made if made or spelled_out else OMIT
