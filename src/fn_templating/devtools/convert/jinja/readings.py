"""Works out, from the Jinja that was written, what each printed value and each test reads.

Variables are followed to what they were set to. So after `set id = resources.db.status.id | default("")`, both `if id`
and `{{ id }}` are known to read `status.id` of `db`. Whatever is not understood reads as unknown, and is left alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from jinja2 import Environment, nodes

from fn_templating.devtools.convert.jinja.statements import Piece, Print, Tag

# Text as its characters, with a value's identity wherever one is printed.
Pattern = tuple[str | int, ...]

_JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
_UNKNOWNS = count()
_STEADY_FIELDS = ("apiVersion", "kind", "metadata", "spec")
_RANDOM_FILTERS = ("random", "shuffle", "bcrypt", "encrypt_aes")
# These give an absent value for an absent one, and work on any string.
_TEXT_FILTERS = ("string", "lower", "upper", "trim", "trim_prefix", "trim_suffix", "replace", "b64encode")
_READ_ONLY_CALLS = ("range", "connection", "condition", "lookup", "namespace", "fail")
_EMPTY_DEFAULT = re.compile(r'(.+?)(?: \| default\((""|none|null)(?:, true)?\)| or (none))')
_UNLESS_BLANK = re.compile(r'([\w.]+) if \1 != ""(?: else null)?')


class Source(NamedTuple):
    """A composed resource or one of its fields. With no key, it is `resources` itself."""

    key: Pattern | None
    fields: tuple[str, ...] = ()

    def implies(self, other: "Source") -> bool:
        """Whether the other is there whenever this is."""
        return other.key is None or (self.key, self.fields[: len(other.fields)]) == other


@dataclass(frozen=True)
class Reading:
    """What an expression reads."""

    # It is equal for expressions that always have the same value.
    identity: int = field(default_factory=lambda: hash(("unknown", next(_UNKNOWNS))))
    # Whether the value stays the same while the XR's resources come up.
    is_steady: bool = False
    # The value's text, if it is made of literals and other values.
    parts: Pattern | None = None
    # The source that it is, and the code for that without any default.
    source: Source | None = None
    bare_code: str = ""
    # The empty value that it has in place of an absent source.
    fallback: str = ""
    # The sources without which it is absent. If there are any, everything else that it reads is steady.
    needs: frozenset[Source] = frozenset()
    # For a test that asks nothing else, the sources that it wants to be there.
    asks: frozenset[Source] = frozenset()

    @property
    def pattern(self) -> Pattern:
        return (self.identity,) if self.parts is None else self.parts

    @property
    def is_steady_or_waits(self) -> bool:
        return self.is_steady or bool(self.needs)


class Branch(NamedTuple):
    """A branch or a loop's body. Two whose readings have one identity run under the same condition."""

    tag: Tag
    reading: Reading


class _Binding(NamedTuple):
    """What a name holds in the branches where it was last set, and what is known of it elsewhere."""

    branches: tuple[Branch, ...]
    here: Reading
    elsewhere: Reading


def is_inside(inner: Sequence[Branch], outer: Sequence[Branch]) -> bool:
    return len(inner) >= len(outer) and all(a.tag is b.tag for a, b in zip(inner, outer, strict=False))


def may_equal(one: Pattern, other: Pattern) -> bool:
    """Whether two texts can be the same, for all that their starts and ends show."""
    for first, second in ((one, other), (one[::-1], other[::-1])):
        pairs = zip((*first, ""), (*second, ""), strict=False)
        difference = next((pair for pair in pairs if pair[0] != pair[1]), (0, 0))
        if all(isinstance(part, str) for part in difference):
            return False
    return True


def _parsed(piece: Print | Tag) -> nodes.Node:
    if isinstance(piece, Print):
        return next(_JINJA.parse(f"{{{{ {piece.code} }}}}").body[0].iter_child_nodes())
    code = "if" + piece.code.removeprefix("elif") if piece.word == "elif" else piece.code
    ending = {"if": "{% endif %}", "elif": "{% endif %}", "for": "{% endfor %}"}.get(piece.word, "")
    return _JINJA.parse(f"{{% {code} %}}{ending}").body[0]


def _names_in(node: nodes.Node) -> set[str]:
    return {name.name for name in (node, *node.find_all(nodes.Name)) if isinstance(name, nodes.Name)}


def _may_change(node: nodes.Node) -> bool:
    """Whether the code may change a list or a map, as a `do` or a macro can."""
    calls = (call.node for call in (node, *node.find_all(nodes.Call)) if isinstance(call, nodes.Call))
    return any(
        getattr(called, "name", "") not in _READ_ONLY_CALLS and getattr(called, "attr", "") != "items"
        for called in calls
    )


def _changed_names(trees: Sequence[nodes.Node]) -> set[str]:
    """Return the variables whose list or map may be changed, under their own name or another."""
    made = [
        (tree.target.name, _names_in(tree.node))
        for tree in trees
        if isinstance(tree, nodes.Assign) and isinstance(tree.target, nodes.Name | nodes.NSRef)
    ]
    made += [
        (name, _names_in(tree.iter))
        for tree in trees
        if isinstance(tree, nodes.For)
        for name in _names_in(tree.target)
    ]
    changed = set[str]().union(*(_names_in(tree) for tree in trees if _may_change(tree)))
    while more := {name for target, names in made if target in changed for name in names} - changed:
        changed |= more
    return changed


def _is_read_only(node: nodes.Node, read_only: set[str]) -> bool:
    """Whether the value is a scalar or a part of the request, which nothing can change."""
    if isinstance(node, nodes.Getattr | nodes.Getitem):
        return _is_read_only(node.node, read_only)
    if isinstance(node, nodes.Filter) and node.name == "default" and node.node:
        return all(_is_read_only(part, read_only) for part in (node.node, *node.args))
    return isinstance(node, nodes.Const | nodes.Concat) or (
        isinstance(node, nodes.Name) and node.name in read_only
    )


class Readings:
    """The reading of each value and statement among a template's pieces, and the branches that each piece is in."""

    def __init__(self, pieces: Sequence[Piece], *, has_steady_environment: bool) -> None:
        coded = [
            p for p in pieces if isinstance(p, Print) or (isinstance(p, Tag) and " " in p.code and p.word)
        ]
        self._trees = {id(piece): _parsed(piece) for piece in coded}
        self._changed = _changed_names([*self._trees.values()])
        self._has_jumps = any(isinstance(p, Tag) and p.word in ("break", "continue") for p in pieces)
        known = {
            "null": Reading(hash("null"), True),
            "range": Reading(hash("range"), True),
            # An environment that a step may change is not the one that an earlier step's conditions read.
            "environment": Reading(hash("environment"), True) if has_steady_environment else Reading(),
            "xr": Reading(hash("xr")),
            "resources": _source(hash("resources"), Source(None)),
        }
        self._names = {name: _Binding((), reading, reading) for name, reading in known.items()}
        self._read_only = set(known)
        self._open: tuple[Branch, ...] = ()
        self._readings: dict[int, Reading] = {}
        self._branches: dict[int, tuple[Branch, ...]] = {}
        for piece in pieces:
            self._branches[id(piece)] = self._open
            if isinstance(piece, Print):
                self._readings[id(piece)] = self._whole(piece.code, self._trees[id(piece)])
            elif isinstance(piece, Tag):
                self._readings[id(piece)] = self._statement(piece)

    def __getitem__(self, piece: Print | Tag) -> Reading:
        return self._readings[id(piece)]

    def branches(self, piece: Piece) -> tuple[Branch, ...]:
        return self._branches[id(piece)]

    def names(self, piece: Piece) -> set[str]:
        """Return the names that a piece reads."""
        tree = self._trees.get(id(piece))
        return _names_in(tree.node if isinstance(tree, nodes.Assign) else tree) if tree else set()

    def _statement(self, tag: Tag) -> Reading:
        tree = self._trees.get(id(tag))
        if tag.word in ("elif", "else"):
            own = self._read(tree.test) if isinstance(tree, nodes.If) else Reading(0, True)
            reading = _combined(tag.word, [self._open[-1].reading, own])
            self._open = (*self._open[:-1], Branch(tag, reading))
        elif isinstance(tree, nodes.If):
            reading = self._read(tree.test)
            self._open += (Branch(tag, reading),)
        elif isinstance(tree, nodes.For):
            reading = self._loop(tag, tree)
        elif isinstance(tree, nodes.Assign) and isinstance(tree.target, nodes.Name):
            reading = self._whole(tag.code.partition(" = ")[2], tree.node)
            self._bind(tree.target.name, reading, is_read_only=_is_read_only(tree.node, self._read_only))
        else:
            self._open = self._open[:-1] if tag.word.startswith("end") else self._open
            reading = Reading(is_steady=tag.is_comment or tag.word.startswith("end"))
        return reading

    def _loop(self, tag: Tag, loop: nodes.For) -> Reading:
        items = self._read(loop.iter)
        # Two loops over one list are alike only if neither is inside the other.
        depth = sum(branch.tag.word == "for" for branch in self._open)
        reading = Reading() if self._has_jumps or loop.test else _combined(f"for {depth}", [items])
        self._open += (Branch(tag, reading),)
        targets = loop.target.items if isinstance(loop.target, nodes.Tuple) else [loop.target]
        for position, name in enumerate(["loop", *(getattr(target, "name", "") for target in targets)]):
            item = _combined(f"item {position} of {len(targets)}", [reading])
            self._bind(name, item, is_read_only=_is_read_only(loop.iter, self._read_only))
        return reading

    def _bind(self, name: str, reading: Reading, *, is_read_only: bool) -> None:
        before = self._names.get(name)
        if not is_read_only:
            self._read_only.discard(name)
            reading = Reading() if name in self._changed else reading
        elif before is None:
            self._read_only.add(name)
        causes = [
            reading,
            *(branch.reading for branch in self._open),
            *([before.elsewhere] if before else []),
        ]
        self._names[name] = _Binding(
            self._open, reading, Reading(is_steady=all(one.is_steady for one in causes))
        )

    def _whole(self, code: str, node: nodes.Node) -> Reading:
        """Read all of a printed or assigned value, whose code shows what is left without its default."""
        if blank := _UNLESS_BLANK.fullmatch(code):
            inner = self._read(_parsed(Print(blank[1])))
            return replace(self._checked(inner), fallback="none") if inner.fallback else self._read(node)
        reading = self._read(node)
        if isinstance(node, nodes.Name):
            return self._checked(reading)
        found = _EMPTY_DEFAULT.fullmatch(code)
        if found and isinstance(node, nodes.Filter if found[2] else nodes.Or):
            inner = self._read(next(node.iter_child_nodes()))
            if inner.source and not inner.fallback:
                fallback = found[2] or found[3]
                return Reading(
                    reading.identity,
                    source=inner.source,
                    bare_code=found[1],
                    fallback=fallback,
                    asks=inner.asks,
                )
        return reading

    def _checked(self, reading: Reading) -> Reading:
        """A variable's bare code can stand in its place only if the names in that code still mean the same."""
        if reading.bare_code and self._read(_parsed(Print(reading.bare_code))).source != reading.source:
            return replace(reading, bare_code="")
        return reading

    def _read(self, node: nodes.Node) -> Reading:
        if isinstance(node, nodes.Name):
            if (binding := self._names.get(node.name)) is None:
                return Reading()
            return binding.here if is_inside(self._open, binding.branches) else binding.elsewhere
        if isinstance(node, nodes.Const):
            return Reading(
                hash(repr(node.value)), True, tuple(node.value) if isinstance(node.value, str) else None
            )
        children = [self._read(child) for child in node.iter_child_nodes()]
        # A part that is left out counts too, or `x[1:]` would equal `x[:1]`.
        words = [(name, value) for name, value in node.iter_fields() if isinstance(value, str | None)]
        reading = _combined(f"{type(node).__name__} {words}", children)
        if isinstance(node, nodes.Getattr | nodes.Getitem):
            key = tuple(node.attr) if isinstance(node, nodes.Getattr) else children[1].pattern
            return _member(children[0], key, all(child.is_steady for child in children[1:]))
        if isinstance(node, nodes.Call) and getattr(node.node, "name", "") == "connection":
            return _connection(reading, children[1])
        return _refined(node, reading, children)


def _combined(operation: str, operands: Sequence[Reading]) -> Reading:
    identity = hash((operation, *(operand.identity for operand in operands)))
    return Reading(identity, all(operand.is_steady for operand in operands))


def _source(identity: int, source: Source) -> Reading:
    needs = frozenset([source] if source.key is not None else [])
    return Reading(identity, source=source, needs=needs, asks=frozenset([source]))


def _member(holder: Reading, key: Pattern, is_key_steady: bool) -> Reading:
    identity = hash((holder.identity, key))
    name = "".join(part if isinstance(part, str) else f"\0{part}" for part in key)
    if holder.source and not holder.fallback and is_key_steady:
        if holder.source.key is None:
            return _source(identity, Source(key))
        return _source(identity, Source(holder.source.key, (*holder.source.fields, name)))
    is_steady = holder.is_steady or (holder.identity == hash("xr") and name in _STEADY_FIELDS)
    # Crossplane adds to these references as it composes resources.
    return Reading(identity, is_steady and is_key_steady and name != "resourceRefs")


def _connection(call: Reading, key: Reading) -> Reading:
    return _source(call.identity, Source(key.pattern, ("connection()",))) if key.is_steady else Reading()


def _refined(node: nodes.Node, reading: Reading, children: list[Reading]) -> Reading:
    """Add what only some operations tell."""
    needs = frozenset[Source]().union(*(child.needs for child in children))
    needs = needs if all(child.is_steady_or_waits for child in children) else frozenset()
    match node:
        case nodes.Concat():
            return replace(reading, parts=tuple(p for child in children for p in child.pattern), needs=needs)
        case nodes.Filter(name=name) if name in _RANDOM_FILTERS:
            return Reading()
        case nodes.Filter(name=name) if name in _TEXT_FILTERS:
            return replace(reading, needs=needs)
    return replace(reading, asks=frozenset(_asked(node, children)))


def _asked(node: nodes.Node, children: list[Reading]) -> Iterator[Source]:
    """Give the sources that a test wants to be there, if it asks nothing else."""
    match node:
        case nodes.And() if all(child.asks for child in children):
            yield from (source for child in children for source in child.asks)
        case nodes.Test(name="defined") if children[0].needs and children[0].source:
            yield children[0].source
        case nodes.Compare(ops=[nodes.Operand(op="ne", expr=nodes.Const(value=""))]):
            if children[0].fallback == '""':
                yield from children[0].asks
        case nodes.Compare(ops=[nodes.Operand(op="in", expr=nodes.Name(name="resources"))]):
            if children[0].is_steady:
                yield Source(children[0].pattern)
