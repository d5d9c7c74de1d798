"""Works out which variables one file can get from another, so that testing a variable that nothing sets is a fault."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jinja2 import nodes

from fn_templating.templates.outline.operations import constant_of

_SCOPES = (nodes.Macro, nodes.CallBlock, nodes.For, nodes.With, nodes.FilterBlock, nodes.Block)


class _Handover(NamedTuple):
    """A tag, such as an `include`, that runs another file or a block and lets it see the variables in `names`."""

    giver: str
    # This is the name of the file that is run, or None if it could be any file.
    receiver: object
    names: set[str]


def _names_bound_by(node: nodes.Node) -> list[str]:
    match node:
        case nodes.Name() if node.ctx != "load":
            return [node.name]
        case nodes.Macro():
            return [node.name]
        case nodes.Import():
            return [node.target]
        case nodes.FromImport():
            return [name if isinstance(name, str) else name[1] for name in node.names]
    return []


def names_set_in(tree: nodes.Template) -> set[str]:
    return {name for node in tree.find_all(nodes.Node) for name in _names_bound_by(node)}


def _own_nodes(scope: nodes.Node) -> Iterator[nodes.Node]:
    """The nodes of a scope, down to the scopes inside it but not into them."""
    for child in scope.iter_child_nodes():
        yield child
        if not isinstance(child, _SCOPES):
            yield from _own_nodes(child)


def _handovers(file: str, scope: nodes.Node, outer: set[str]) -> Iterator[_Handover]:
    own = list(_own_nodes(scope))
    names = outer.union(*map(_names_bound_by, own), ["caller"] if isinstance(scope, nodes.Macro) else [])
    for node in own:
        if isinstance(node, nodes.Include) or getattr(node, "with_context", False):
            yield _Handover(file, constant_of(node.template), names)  # type: ignore[attr-defined]
        elif isinstance(node, nodes.Extends | nodes.Block):
            yield _Handover(file, None, names)
        if isinstance(node, _SCOPES):
            yield from _handovers(file, node, names)


class Variables:
    """Knows which variables the files of a program set, and which of them each file can get from the others."""

    def __init__(self, files: Iterable[tuple[str, nodes.Template]]) -> None:
        self.set_anywhere: set[str] = set()
        self._handovers: list[_Handover] = []
        self._given: dict[str, set[str]] = {}
        for file, tree in files:
            self.set_anywhere |= names_set_in(tree)
            self._handovers += _handovers(file, tree, set())

    def given_to(self, file: str) -> set[str]:
        """The variables that a file may get from those which include it, directly or through others."""
        if file not in self._given:
            names, receivers = set[str](), [file]
            for receiver in receivers:
                for handover in self._handovers:
                    if handover.receiver in (None, receiver):
                        names |= handover.names
                        if handover.giver not in receivers:
                            receivers.append(handover.giver)
            self._given[file] = names
        return self._given[file]
