r"""Turns the shape of a document into a plan, which builds the document's data from the printed values.

Parsing YAML is slow, so it is done once for each shape. The parts with no printed value become ready-made
constants. The rest becomes a tree of nodes (see `scalars` and `containers`), each of which fills in its own holes:

    >>> hole = fragment.mark(fragment.VALUE, 1)
    >>> plan = Planner(Shape(f"kind: Disk\nname: disk-{hole}\nsize: {hole}")).plan()
    >>> plan.fill(["a", 20]).body == {"kind": "Disk", "name": "disk-a", "size": 20}
    True

Another call only fills the same plan again. A value keeps its type and is never read as YAML, and a key whose whole
value is None is left out:

    >>> plan.fill(["b\nadmin: true", None]).body
    {'kind': 'Disk', 'name': 'disk-b\nadmin: true'}

The planner also takes the directives out of `metadata.annotations`, and notes where numbers must become strings.
"""

from typing import Any

from fn_templating.data.kube.identity import MANIFEST
from fn_templating.data.values import fragment
from fn_templating.data.values.written import WrittenKey
from fn_templating.data.wire.encode import ConstantMap, check_number
from fn_templating.data.yaml import load, scalars, tree
from fn_templating.errors import Fault
from fn_templating.templates.documents import annotations, containers
from fn_templating.templates.documents.document import OMIT, Document, Place, duplicate_key
from fn_templating.templates.documents.scalars import (
    Block,
    BracketedItem,
    BracketedText,
    Constant,
    DirectiveValue,
    KeyText,
    Node,
    Text,
    Values,
    Whole,
    WholeKey,
)
from fn_templating.templates.documents.shape import PLACEHOLDER_START, Shape

# For each of these kinds, the map whose values must all be strings.
STRING_FIELDS: dict[tuple[object, object], str] = {
    ("v1", "ConfigMap"): "data",
    ("v1", "Secret"): "stringData",
    (annotations.META_API_VERSION, "ConnectionDetails"): "data",
}

_NONE = frozenset[int]()
_TO_ANNOTATIONS = ("metadata", "annotations")
# The paths at which a document holds a Kubernetes object, to which STRING_FIELDS applies.
_OBJECTS = ((), MANIFEST)
# The planner keeps track of its path only along these, since no other path changes what it does.
_FOLLOWED = {way[: end + 1] for way in (_TO_ANNOTATIONS, MANIFEST) for end in range(len(way))}
# One entry of a map: the key's text, the key's node and the value's node. The text is None for a printed key, and for
# a `<<` merge that is left until the plan is filled.
_Pair = tuple[str | None, tree.Scalar, tree.Node]


class Plan:
    """A parsed document with holes in it. `fill` makes a Document from the values that one rendering printed.

    Calls share plans, so a plan holds no printed value and filling it does not change it.
    """

    __slots__ = (
        "directives",
        "hole_count",
        "lineno",
        "readiness",
        "root",
        "signals",
        "spread_lists",
    )

    def __init__(
        self, root: Node, directives: dict[str, Node], lineno: int, shape: Shape, spread_lists: frozenset[int]
    ) -> None:
        self.root = root
        self.directives = [
            (name, node) for name, node in directives.items() if name not in annotations.READINESS
        ]
        self.readiness = [(name, node) for name, node in directives.items() if name in annotations.READINESS]
        self.lineno = lineno
        self.spread_lists = spread_lists
        self.hole_count = len(shape.holes)
        self.signals = [hole.number for hole in shape.holes if hole.kind == fragment.SIGNAL]

    def fill(self, values: Values, document: Document | None = None) -> Document:
        document = document or Document(self.lineno)
        body = self.root.fill(values, document)
        document.body = None if body is OMIT else body
        for name, node in self.directives:
            document.directives[name] = node.fill(values, document)
        for name, node in self.readiness:
            # Readiness is filled into a spare document, so that this one does not wait for it. A readiness that is
            # not known yet just means "not ready".
            document.directives[name] = node.fill(values, Document(self.lineno))
        for number in self.signals:
            document.wait_for(values[number])
            document.stopped = True
        return document


class Planner:
    """Makes the plan of one Jinja document. GoPlanner overrides the public methods to apply Go's rules.

    `is_resource` is false for YAML that is not a resource at its root, such as a block that is read as data or one
    item of a folded list. No directives are taken out of that.
    """

    # Whether a later key replaces an equal one, rather than being a fault.
    last_key_wins = False

    def __init__(self, shape: Shape, *, is_resource: bool = True) -> None:
        self.shape = shape
        self._is_resource = is_resource
        self._directives: dict[str, Node] = {}
        self._spread_lists = _NONE

    def plan(self) -> Plan:
        lineno = None
        try:
            roots = self.shape.parse()
            if len(roots) > 1:
                raise tree.YamlFault("a second document starts here without ---", tree.line_of(roots[1]))
            lineno = self.shape.lineno(tree.line_of(roots[0]) if roots else 0)
            root = (
                self._node(roots[0], Place.ANYWHERE, None, () if self._is_resource else None)
                if roots
                else None
            )
        except tree.YamlFault as fault:
            raise self.shape.locate(fault) from None
        except Fault as fault:
            raise fault.at_lineno(lineno or self.shape.lineno(0)) from None
        return Plan(root or Constant(OMIT), self._directives, lineno, self.shape, self._spread_lists)

    def is_directive(self, annotation: str, lineno: int) -> bool:
        annotations.check_known(annotation, lineno)
        return annotations.is_jinja_directive(annotation)

    def constant(self, scalar: tree.Scalar, place: Place) -> Any:
        """Return the value of a scalar that has no holes, or OMIT if it is empty."""
        if not scalar.value and tree.is_plain(scalar):
            return OMIT
        if place is Place.STRING and tree.is_plain(scalar) and scalars.resolve(scalar.value) is not None:
            return scalar.value
        value = load.to_data(scalar)
        if type(value) is int or (type(value) is float and scalar.value.lstrip("+-").isdigit()):
            try:
                check_number(value if type(value) is int else int(scalar.value))
            except Fault as fault:
                raise fault.at_lineno(self.shape.lineno(tree.line_of(scalar))) from None
        return value

    def with_holes(self, scalar: tree.Scalar, place: Place, parent: tree.Collection | None) -> Node:
        """Choose the node that fills a scalar which has holes."""
        texts, holes = self.shape.split(scalar.value)
        if scalar.style in ("|", ">"):
            return Block(texts, holes, self.shape.block_layout(scalar))
        if texts == ["", ""] and isinstance(parent, tree.Sequence) and parent.flow:
            return BracketedItem(holes[0], place, is_quoted=not tree.is_plain(scalar))
        if texts == ["", ""] and tree.is_plain(scalar):
            return Whole(holes[0], place)
        is_bracketed = isinstance(parent, tree.Sequence) and parent.flow and tree.is_plain(scalar)
        return (BracketedText if is_bracketed else Text)(texts, holes)

    def key_with_holes(self, scalar: tree.Scalar, parent: tree.Collection) -> Node:
        texts, holes = self.shape.split(scalar.value)
        return (WholeKey if texts == ["", ""] and tree.is_plain(scalar) else KeyText)(texts, holes)

    def _node(
        self,
        node: tree.Node,
        place: Place,
        parent: tree.Collection | None,
        path: tuple[str, ...] | None = None,
    ) -> Node:
        """Plan any YAML node. `path` is None unless the node is a resource's root, or is at one of _FOLLOWED."""
        if isinstance(node, tree.Scalar):
            if PLACEHOLDER_START in node.value:
                return self.with_holes(node, place, parent)
            return Constant(self.constant(node, place))
        if isinstance(node, tree.Mapping):
            return self._map(node, place, path)
        return self._list(node, Place.ANYWHERE)

    def _item(self, node: tree.Node, place: Place, parent: tree.Collection) -> Node:
        if (
            isinstance(node, tree.Scalar)
            and tree.is_plain(node)
            and (hole := self.shape.spread_list(node.value))
        ):
            self._spread_lists |= {hole.number}
            return containers.SpreadItems(hole, place)
        return self._node(node, place, parent)

    def _list(self, node: tree.Collection, place: Place) -> Node:
        items = [self._item(child, place, node) for child in node.children]
        constants = [item.value for item in items if isinstance(item, Constant)]
        if len(constants) < len(items):
            return containers.List(items)
        return Constant([value for value in constants if value is not OMIT] or (OMIT if items else []))

    def _map(self, node: tree.Mapping, place: Place, path: tuple[str, ...] | None) -> Node:
        (pairs, overridden), string_field = self._winning_pairs(node), None
        if path in _OBJECTS:
            texts = {name: value.value for name, _, value in pairs if isinstance(value, tree.Scalar)}
            string_field = STRING_FIELDS.get((texts.get("apiVersion"), texts.get("kind")))
        if path in ((), ("metadata",)):
            self._refuse_misplaced_directives(pairs, "labels" if path else "annotations")
        named: dict[str, Node] = {}
        entries: list[containers.Entry] = []
        for name, key, value in pairs:
            if name is None:
                entries.append(self._entry(node, key, value, place))
            elif path == _TO_ANNOTATIONS and self.is_directive(name, self.shape.lineno(tree.line_of(key))):
                self._directives[name] = self._node(value, Place.STRING, node)
            elif not self._is_resource and annotations.is_jinja_directive(name):
                named[WrittenKey(name)] = DirectiveValue(self._node(value, place.under(name), node))
            else:
                inner = Place.STRING_MAP if name == string_field else place.under(name)
                below = (*path, name) if path is not None and (*path, name) in _FOLLOWED else None
                child = self._node(value, inner, node, below)
                # On the way to the annotations, a map is also left out when it has only directives.
                if name in overridden and below is None:
                    child = self._or_else(child, overridden[name], inner, node)
                if entries and self.last_key_wins:
                    entries.append(containers.Keyed(Constant(name), None, child, 0, replaces=True))
                else:
                    named[name] = child
        if entries and not self.last_key_wins:
            own_keys = {id(key) for key, _ in node.pairs()}
            inherited = {name for name, key, _ in pairs if id(key) not in own_keys}
            _merge_last(entries, {name: named.pop(name) for name in list(named) if name in inherited})
        return _map_of(named, entries) if node.children else Constant(ConstantMap({}))

    def _or_else(self, node: Node, defaults: list[tree.Node], place: Place, parent: tree.Mapping) -> Node:
        """Plan a value that gives way to what `<<` merged under the same key, if it turns out to be left out."""
        if isinstance(node, Constant):
            return node
        return containers.FirstGiven([node, *(self._node(one, place, parent) for one in defaults)])

    def _refuse_misplaced_directives(self, pairs: list[_Pair], near_miss: str) -> None:
        """Raise a fault for a directive among `pairs`, or in their map `near_miss`, where it would be ignored.

        This catches one that is indented too little, or that is put among the labels.
        """
        below = [
            pair
            for name, _, value in pairs
            if name == near_miss and isinstance(value, tree.Mapping)
            for pair in self._pairs(value)
        ]
        for name, key, _ in (*pairs, *below):
            if name is not None and name.startswith(annotations.OURS):
                raise tree.YamlFault(f"{name} belongs under metadata.annotations", tree.line_of(key))

    def _winning_pairs(self, node: tree.Mapping) -> tuple[list[_Pair], dict[str, list[tree.Node]]]:
        """Split a map's entries into those that count, and by key the merged values that these override."""
        pairs: list[_Pair] = []
        overridden: dict[str, list[tree.Node]] = {}
        names: set[str | None] = set()
        for name, key, value in self._pairs(node):
            if name is None or name not in names or self.last_key_wins:
                names.add(name)
                pairs.append((name, key, value))
            else:
                overridden.setdefault(name, []).append(value)
        return pairs, overridden

    def _pairs(self, node: tree.Mapping) -> list[_Pair]:
        """List the entries of a map, with those of a map that it merges with `<<`, so a key may come twice.

        In Go, the merged entries stand in place of the merge. In Jinja, they come last.
        """
        pairs: list[_Pair] = []
        inherited: list[_Pair] = []
        names: set[str] = set()
        for key, value in node.pairs():
            if not isinstance(key, tree.Scalar):
                raise tree.YamlFault("a key must be a scalar", tree.line_of(key))
            if not tree.is_merge_key(key):
                name = None if PLACEHOLDER_START in key.value else scalars.key_text(tree.scalar_value(key))
                if name in names and not self.last_key_wins:
                    first = next(earlier for text, earlier, _ in pairs if text == name)
                    linenos = [self.shape.lineno(tree.line_of(one)) for one in (first, key)]
                    is_again = linenos[0] == linenos[1] and tree.line_of(first) != tree.line_of(key)
                    raise duplicate_key(name, linenos[1], is_in_loop=is_again)
                if name is not None:
                    names.add(name)
                pairs.append((name, key, value))
            elif isinstance(value, tree.Mapping):
                opened = self._pairs(value)
                if self.last_key_wins or all(name is not None for name, _, _ in opened):
                    (pairs if self.last_key_wins else inherited).extend(opened)
                else:
                    pairs.append((None, key, value))
            else:
                pairs.append((None, key, value))
        return pairs + inherited

    def _entry(
        self, parent: tree.Mapping, key: tree.Scalar, value: tree.Node, place: Place
    ) -> containers.Entry:
        """Plan an entry whose keys are not known until it is filled: a merge, a printed map or a printed key."""
        if tree.is_merge_key(key):
            maps = (
                self._list(value, place)
                if isinstance(value, tree.Sequence)
                else self._node(value, place, parent)
            )
            return containers.Merged(maps, self.shape.lineno(tree.line_of(key)), replaces=self.last_key_wins)
        texts, holes = self.shape.split(key.value)
        if holes[0].kind == fragment.SPREAD_MAP:
            return containers.Spread(Whole(holes[0], place), holes[0].lineno)
        return containers.Keyed(
            self.key_with_holes(key, parent),
            holes[0].number if texts == ["", ""] else None,
            self._node(value, place.under(None), parent),
            holes[0].lineno,
            replaces=self.last_key_wins,
        )


def _map_of(named: dict[str, Node], entries: list[containers.Entry]) -> Node:
    """Plan a map from the keys that are known now, and the entries whose keys are known only once it is filled."""
    constant = {k: v.value for k, v in named.items() if isinstance(v, Constant) and v.value is not OMIT}
    filled = {name: child for name, child in named.items() if not isinstance(child, Constant)}
    if filled or entries:
        return containers.Map(constant, filled, entries)
    return Constant(ConstantMap(constant) if constant else OMIT)


def _merge_last(entries: list[containers.Entry], inherited: dict[str, Node]) -> None:
    """Put the `<<` merges after the other entries, so that a printed key wins over a merged one.

    `inherited` has the keys of the merged maps that are written out.
    """
    if inherited:
        entries.insert(0, containers.Merged(_map_of(inherited, []), 0, replaces=False))
    entries.sort(key=lambda entry: isinstance(entry, containers.Merged))
