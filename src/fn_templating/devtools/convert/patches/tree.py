"""Holds an object while patches are applied to it, with Jinja expressions for what is not known yet.

A node is a Value, a Map or a list of Items. None stands for a field that nothing has set. No node is ever changed.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.convert.jinja.containers import data_of, list_of, map_of, member
from fn_templating.devtools.convert.jinja.defaults import defaulted, optional
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, Literal, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, all_of, any_of, choice, tested


@dataclass(frozen=True)
class Value:
    """What a field is set to, provided that all its guards hold."""

    expr: Expr
    guards: tuple[Expr, ...] = ()
    # Whether the expression is absent just when a guard fails. It then needs `default`, and no `if`.
    guards_itself: bool = True
    # The patch set that wrote it.
    patch_set: str | None = None
    # What printing it waits for, if it comes from a Required patch.
    awaited: str | None = None
    # If it is one value or else another, those two.
    alternatives: "tuple[Value, Value] | None" = None

    def then(self, expr: Expr, *, guards_itself: bool = True) -> "Value":
        """Return a value that is computed from this one."""
        return Value(expr, self.guards, self.guards_itself and guards_itself)

    @property
    def test(self) -> Expr:
        return all_of(*self.guards)

    @property
    def printed(self) -> Expr:
        """The expression that leaves its key out when a guard fails."""
        if not self.guards:
            return self.expr.with_facts(may_be_absent=False)
        if self.guards_itself:
            return optional(self.expr.with_facts(may_be_absent=True))
        return choice(self.expr, self.test)

    def or_else(self, other: "Value") -> "Value":
        if not self.guards:
            return self
        guards = (any_of(self.test, other.test),) if other.guards else ()
        # The argument of `default` is always computed, so one that could fail goes after an `else`.
        if self.guards_itself and (other.guards_itself or not other.guards):
            expr = defaulted(self.expr.with_facts(may_be_absent=True), other.expr)
        else:
            expr = choice(self.expr, self.test, other.expr)
        expr = expr.with_facts(may_be_absent=bool(guards))
        return Value(expr, guards, other.guards_itself, alternatives=(self, other))


@dataclass(frozen=True)
class Map:
    """Keys that are known, over a map that may have others."""

    entries: Mapping[str, "Node"] = field(default_factory=dict)
    under: Value | None = None
    # Whether it is there even if it is empty, as one in a base is.
    stays: bool = False
    # The comments to write above each key.
    comments: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Items:
    """A list. A null holds the place of an absent item, since other patches read the later ones by their index."""

    items: tuple["Node | None", ...] = ()
    stays: bool = False

    def after(self, position: int) -> "Items":
        return Items(self.items[position + 1 :])


Node = Value | Map | Items


def node_of(data: Any) -> Node:
    if isinstance(data, dict):
        return Map({key: node_of(item) for key, item in data.items()}, stays=True)
    return Items(tuple(map(node_of, data)), stays=True) if isinstance(data, list) else Value(literal(data))


def children(node: Map | Items) -> list[Node]:
    found = (node.under, *node.entries.values()) if isinstance(node, Map) else node.items
    return [child for child in found if child is not None]


def leaves(node: Node) -> Iterator[Value]:
    if isinstance(node, Value):
        yield node
    else:
        for child in children(node):
            yield from leaves(child)


def is_certain(node: Node | None) -> bool:
    """Whether the field is there whatever the data."""
    if node is None or isinstance(node, Value):
        return node is not None and not node.guards
    return node.stays or any(map(is_certain, children(node)))


def any_is_set(node: Node) -> Expr:
    """Return the test that one of the values in the node is there."""
    return any_of(*{leaf.test.code: leaf.test for leaf in leaves(node)}.values())


def value_of(node: Node) -> Value:
    """Return the whole node as one expression."""
    if isinstance(node, Value):
        return node
    if isinstance(node, Items):
        expr = list_of([_in_place(item, node.after(n)).printed for n, item in enumerate(node.items)])
        empty = data_of([])
    else:
        expr = map_of([(literal(key), value_of(item).printed) for key, item in node.entries.items()])
        empty = data_of({})
        if node.under is not None:
            under = node.under.or_else(Value(empty)).expr
            expr = spell("{0} | combine({1})", under, expr, kind=Kind.DICT) if node.entries else under
    if not is_certain(node):
        return Value(expr, (any_is_set(node),), guards_itself=False)
    if children(node) and not any(map(is_certain, children(node))):
        expr = choice(expr, any_is_set(node), empty)
    return Value(expr)


def _in_place(item: Node | None, later: Items) -> Value:
    """Return the item, or a null if it is absent and a later one is not."""
    if item is not None and (is_certain(item) or not children(later)):
        return value_of(item)
    null = Value(literal(None), () if is_certain(later) else (any_is_set(later),), guards_itself=False)
    return null if item is None else value_of(item).or_else(null)


def over(new: Value, old: Node | None) -> Value:
    """Return a field's value after a patch that may not apply."""
    return new if old is None else new.or_else(value_of(old))


def child_of(node: Node | None, step: str | int) -> Node | None:
    if isinstance(node, Items):
        return node.items[step] if isinstance(step, int) and step < len(node.items) else None
    if isinstance(node, Map):
        own, inherited = node.entries.get(step) if isinstance(step, str) else None, child_of(node.under, step)
        if own is None or inherited is None or is_certain(own):
            return own or inherited
        # A Map that was opened over the inherited one already has that under it.
        return own if isinstance(own, Map) else value_of(own).or_else(value_of(inherited))
    if node is None or node.expr.is_literal:
        return None
    holder = node.expr if node.guards_itself else node.or_else(Value(data_of({}))).expr
    found = member(holder.with_facts(may_be_absent=bool(node.guards)), literal(step))
    return Value(found, (tested(Check.DEFINED, found),) if found.facts.may_be_absent else ())


def read(node: Node | None, path: Path) -> Node | None:
    for step in path:
        node = child_of(node, step)
    return node


def put(node: Node | None, path: Path, change: Callable[[Node | None], Node], *, reads: bool = False) -> Node:
    """Return the node with the field at the path changed. With `reads`, `change` also sees an inherited value."""
    if not path:
        return change(node)
    step, rest = path[0], path[1:]
    if isinstance(node, Value) and node.expr.form == Literal(None):
        node = None
    if isinstance(step, int):
        if not isinstance(node, Items | None):
            raise Unconvertible(
                f"this sets item {step} of something that is not a list in the base",
                hint="build the list in one patch, or item by item",
            )
        node = node or Items()
        items = [*node.items, *[None] * (step + 1 - len(node.items))]
        items[step] = put(items[step], rest, change, reads=reads)
        return replace(node, items=tuple(items))
    if isinstance(node, Value) and node.expr.kind in (Kind.ANY, Kind.DICT):
        node = Map(under=node)
    if not isinstance(node, Map | None):
        raise Unconvertible(f"this sets the field {step} of something that is not a map")
    node = node or Map()
    old = child_of(node, step) if rest or reads else node.entries.get(step)
    return replace(node, entries={**node.entries, step: put(old, rest, change, reads=reads)})


def expanded(node: Node | None, path: Path, above: Path = ()) -> Iterator[Path]:
    """Give the fields that a path with `[*]` names. Only those that exist count."""
    if node is None:
        return
    is_open = isinstance(node, Value) or (isinstance(node, Map) and node.under is not None)
    if not is_certain(node) or (path and is_open):
        raise Unconvertible(
            f"what [*] matches depends on a patch of {path_text(above) or 'the whole resource'}",
            hint="name each item in a patch of its own",
        )
    if not path:
        yield above
        return
    steps: list[str | int] = [path[0]]
    if path[0] == "*" and not isinstance(node, Value):
        steps = [*node.entries] if isinstance(node, Map) else [*range(len(node.items))]
    for step in steps:
        yield from expanded(child_of(node, step), path[1:], (*above, step))
