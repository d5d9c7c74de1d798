"""The variables, maps and lists that a branch could change, read from the syntax tree without running it.

In `{% set ids = state.ids %}{% do ids.append(x) %}` the variable `ids` is assigned, and the list at `state.ids`
grows. Changes are followed through such aliases and into macros, and are named by the variables outside the
branch, since those are what can be reached when the branch does not run.
"""

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jinja2 import nodes

from fn_templating.templates.outline.operations import (
    Definition,
    Definitions,
    Operation,
    Variable,
    constant_of,
    operation,
    variable_of,
)

Keys = tuple[object, ...]


class How(enum.Enum):
    """The ways in which a branch can change something."""

    # The variable or the member at the path is given another value.
    SET = enum.auto()
    # It is given its own list with more items, as in `ids = ids + [x]`.
    SET_LONGER = enum.auto()
    # The list at the path gets more items.
    GROWS = enum.auto()
    # The map at the path is changed under a key that is computed.
    SOME_KEY = enum.auto()
    # Anything at or below the path may change.
    ANY = enum.auto()
    # What is at the path is not changed, but a variable may be given it.
    ALIASED = enum.auto()
    # It is not changed either, but it or a part of it may be put in a map or list.
    HELD = enum.auto()


class Change(NamedTuple):
    """One thing that a branch could change: a variable, or what is at a path below it."""

    # None for a variable of another file, which cannot be reached.
    variable: Variable | None
    path: Keys
    how: How


class _Alias(NamedTuple):
    """A value that may be, or may hold, what is at a path of a variable."""

    variable: Variable | None
    path: Keys = ()
    # False if it is somewhere below that path.
    is_exact: bool = True
    # The keys of the new containers that it was put in, outermost first. None is any key.
    held_under: Keys = ()


_Aliases = frozenset[_Alias]
_NONE: _Aliases = frozenset()
_DEEPEST_PATH = 8

_GROWING = (".append", ".extend", ".insert")
_BY_KEY = (".setdefault", ".pop", "go.set", "go.unset", "go.store")
_MERGING = (".update", "go.merge", "go.mergeOverwrite")
_OTHER_CHANGES = (".clear", ".remove", ".reverse", ".sort", ".next", ".reset", ".changed", "go.sortAlpha")
# These are all the operations that change an argument. A test tries every helper to check that.
CHANGING = frozenset((*_GROWING, *_BY_KEY, *_MERGING, *_OTHER_CHANGES, "go.replace_variable"))
# Where the keys start, for operations that read a member of their first argument.
_READS = {"go.index": 1, "go.get": 1, "go.load": 1, "dig": 1, "get": 1} | dict.fromkeys(
    ("go.read", "go.read_1", "go.read_2", "go.read_3"), 2
)
_PICKS = ("and", "or", "tested", "default", "d", "go.default", "go.coalesce", "go.argument", "go.last_of")
_LENGTHENS = ("+", "go.append", "go.push", "go.prepend", "go.concat")
_NEW_CONTAINERS = (
    *_LENGTHENS,
    *".copy .keys .values merge list pick omit keys values".split(),
    *"go.list go.pick go.omit go.keys go.values go.pluck go.uniq go.compact go.without go.splitList".split(),
)
_DEEP_COPIES = ("deep_copy", "go.deepCopy", "go.getCompositeResource", "go.getComposedResource")
_JINJA_SCOPES = (nodes.For, nodes.With, nodes.FilterBlock, nodes.CallBlock, nodes.AssignBlock)


class BranchChanges:
    """Gives the changes of any branch in one program, and remembers those of each macro and file."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self._by_owner: dict[int, set[Change]] = {}
        # The owners that have been read, and of those the ones that are still being read.
        self._started: set[int] = set()
        self._open: set[int] = set()
        # What each recursive call was told, before all the changes of its macro were known.
        self._told: dict[int, set[Change]] = {}

    def of(self, body: Sequence[nodes.Node], file: str) -> set[Change]:
        """With recursion, this reads the macros again until they show nothing new."""
        while True:
            self._told = {}
            changes = self._walked(body, file)
            if all(told == self._by_owner[owner] for owner, told in self._told.items()):
                return changes
            self._started.clear()

    def _walked(self, body: Sequence[nodes.Node], file: str) -> set[Change]:
        walk = _Walk(self, file)
        # A later pass of a loop sees the aliases that an earlier one made.
        for _ in range(2):
            walk.statements(body, is_visible=True)
        return walk.changes

    def inside(self, owner: nodes.Macro | nodes.Template, file: str) -> set[Change]:
        """What a macro or an included file changes for its caller."""
        key = id(owner)
        known = self._by_owner.setdefault(key, set())
        if key in self._open:
            self._told[key] = known
        elif key not in self._started:
            self._started.add(key)
            self._open.add(key)
            self._by_owner[key] = known | _lasting(self._walked(owner.body, file), owner)
            self._open.remove(key)
        return self._by_owner[key]


def _lasting(changes: set[Change], owner: nodes.Macro | nodes.Template) -> set[Change]:
    """The changes that outlast a macro or an included file, whose own variables end with it."""
    own = {Variable(name.name) for name in owner.find_all(nodes.Name) if name.ctx == "store"}
    own.add(Variable("loop"))
    own -= {Variable(parameter.name) for parameter in getattr(owner, "args", ())}
    return {
        change
        for change in changes
        if (change.path or change.how not in (How.SET, How.SET_LONGER))
        and change.how is not How.ALIASED
        and not (change.variable and change.variable.is_local)
        and (change.variable not in own or isinstance(owner, nodes.Template))
    }


class _Walk:
    def __init__(self, program: BranchChanges, file: str) -> None:
        self._program = program
        self._file = file
        self._aliases: dict[Variable, _Aliases] = {}
        self.changes: set[Change] = set()

    def statements(self, body: Iterable[nodes.Node], *, is_visible: bool) -> None:
        """is_visible says whether a Jinja variable that is set here can be seen after the branch."""
        for node in body:
            match node:
                case nodes.Expr():
                    self.value(node)
                case nodes.Assign():
                    self._assign(node.target, node.node, is_visible=is_visible)
                case nodes.Macro():
                    self._set(Variable(node.name), How.SET, is_visible=is_visible)
                case nodes.Import():
                    self._set(Variable(node.target), How.SET, is_visible=is_visible)
                case nodes.FromImport():
                    for name in node.names:
                        alias = name if isinstance(name, str) else name[1]
                        self._set(Variable(alias), How.SET, is_visible=is_visible)
                case nodes.Include():
                    self._include(node)
                case _:
                    self._bind_block(node, is_visible=is_visible)
                    stays_visible = is_visible and not isinstance(node, _JINJA_SCOPES)
                    self.statements(node.iter_child_nodes(), is_visible=stays_visible)

    def _bind_block(self, node: nodes.Node, *, is_visible: bool) -> None:
        match node:
            case nodes.For():
                self._bind(node.target, _member(self.value(node.iter), None))
            case nodes.With():
                for target, value in zip(node.targets, node.values, strict=True):
                    self._bind(target, self.value(value))
            case nodes.CallBlock():
                for parameter in node.args:
                    self._bind(parameter, self.value(node.call))
            case nodes.AssignBlock():
                self._assign(node.target, nodes.Const(None), is_visible=is_visible)

    def _bind(self, target: nodes.Node, aliases: _Aliases) -> None:
        if variable := variable_of(target):
            self._aliases[variable] = self._read(variable) | aliases
        elif isinstance(target, nodes.Tuple):
            for item in target.items:
                self._bind(item, _member(aliases, None))

    def _read(self, variable: Variable) -> _Aliases:
        return self._aliases.get(variable) or frozenset([_Alias(variable)])

    def _set(self, variable: Variable, how: How, *, is_visible: bool) -> None:
        if is_visible or variable.is_local:
            self.changes.add(Change(variable, (), how))

    def _assign(self, target: nodes.Node, value: nodes.Node, *, is_visible: bool) -> None:
        aliases = self.value(value)
        self.changes |= {
            Change(alias.variable, alias.path, How.HELD if alias.held_under else How.ALIASED)
            for alias in aliases
        }
        self._bind(target, aliases)
        for part in target.items if isinstance(target, nodes.Tuple) else [target]:
            how = How.SET_LONGER if _lengthens(part, value) else How.SET
            if isinstance(part, nodes.NSRef):
                self._change(self._read(Variable(part.name)), (part.attr,), how)
            elif variable := variable_of(part):
                self._set(variable, how, is_visible=is_visible)

    def _change(self, receiver: _Aliases, path: Keys, how: How) -> None:
        if how is How.HELD:
            self.changes |= {Change(alias.variable, alias.path, how) for alias in receiver}
            return
        sets_member = how in (How.SET, How.SET_LONGER)
        for key in path[:-1] if sets_member else path:
            receiver = _member(receiver, key)
        for alias in receiver:
            if alias.held_under and how is not How.ANY:
                continue  # Only a container that the branch itself made is changed.
            if alias.is_exact and not alias.held_under:
                self.changes.add(Change(alias.variable, alias.path + (path[-1:] if sets_member else ()), how))
            elif not alias.held_under or path:
                self.changes.add(Change(alias.variable, alias.path, How.ANY))

    def _include(self, node: nodes.Include) -> None:
        definitions = self._program.definitions
        known = definitions.included_by(node)
        for file, tree in definitions.files.items():
            if tree is known or not isinstance(node.template, nodes.Const):
                for variable, path, how in self._program.inside(tree, file):
                    self._change(self._read(variable) if variable else _FOREIGN, path, how)

    def value(self, node: nodes.Node) -> _Aliases:
        """What an expression may give. What it changes on the way is recorded."""
        if variable := variable_of(node):
            return self._read(variable)
        match node:
            case nodes.Getattr():
                return _member(self.value(node.node), node.attr)
            case nodes.Getitem():
                self.value(node.arg)
                return _member(self.value(node.node), constant_of(node.arg))
            case nodes.Dict():
                self.statements((pair.key for pair in node.items), is_visible=False)
                return _union(_held(self.value(pair.value), constant_of(pair.key)) for pair in node.items)
            case nodes.List() | nodes.Tuple():
                return _held(_union(map(self.value, node.items)), None)
            case nodes.CondExpr():
                self.value(node.test)
                return _union(self.value(side) for side in (node.expr1, node.expr2) if side)
        if applied := operation(node):
            return self._applied(node, applied)
        return _union(map(self.value, node.iter_child_nodes()))

    def _applied(self, node: nodes.Node, applied: Operation) -> _Aliases:
        name, arguments = applied.name, applied.arguments
        given = [self.value(argument) for argument in arguments]
        by_keyword = {keyword.key: self.value(keyword.value) for keyword in applied.keywords}
        spread = (getattr(node, field, None) for field in ("dyn_args", "dyn_kwargs"))
        every = _union([*given, *by_keyword.values(), *map(self.value, filter(None, spread))])
        if isinstance(node, nodes.Call):
            self._call(node, applied, every)
        if name in CHANGING and given:
            self._mutate(applied, given[0])
            self._change(every - given[0], (), How.HELD)
            return given[0] | _held(every - given[0], None)
        if name == "go.read_argument":
            name, arguments, given = "go.read", arguments[2:], given[2:]
        if name in _READS and given:
            found = given[0]
            for key in arguments[_READS[name] :]:
                found = _member(found, constant_of(key))
            return found | _union(by_keyword.values())
        if name in ("dict", "namespace", "go.dict"):
            pairs = [*by_keyword.items(), *zip(map(constant_of, arguments[::2]), given[1::2], strict=False)]
            return _union(_held(aliases, key) for key, aliases in pairs)
        if name == "go.ternary":  # Its third argument is the test, which is never the result.
            return _union(given[:2])
        if name in _NEW_CONTAINERS:
            return _held(_somewhere(every), None)
        return every if name in _PICKS else _NONE if name in _DEEP_COPIES else _somewhere(every)

    def _mutate(self, applied: Operation, receiver: _Aliases) -> None:
        name, others = applied.name, applied.arguments[1:]
        keys: list[object]
        if name in _BY_KEY and others:
            keys = [constant_of(others[0])]
        elif name == "go.replace_variable":
            keys = list(map(constant_of, others[1:]))
        elif name in _MERGING:
            keys = [*(keyword.key for keyword in applied.keywords), *(k for o in others for k in _keys_of(o))]
        else:
            self._change(receiver, (), How.GROWS if name in _GROWING else How.ANY)
            return
        for key in keys:
            if isinstance(key, str):
                self._change(receiver, (key,), How.SET)
            else:
                self._change(receiver, (), How.ANY if name == ".pop" else How.SOME_KEY)

    def _call(self, node: nodes.Call, applied: Operation, arguments: _Aliases) -> None:
        definitions = self._program.definitions
        for definition in definitions.called_by(node):
            bound = {name: self.value(value) for name, value in definition.bound(applied).items()}
            self._macro(definition, bound, _somewhere(arguments))
        # A callee that is computed, or that a variable holds, may be any macro, or a joiner.
        callee = variable_of(node.node)
        is_held = callee is not None and not callee.is_local and callee.name in definitions.variables
        if not applied.name or (is_held and not definitions.called_by(node)):
            self._change(self.value(node.node), (), How.ANY)
            for definition in () if applied.name in definitions.joiners else definitions.every_macro():
                self._macro(definition, {}, _somewhere(arguments))

    def _macro(self, definition: Definition, bound: dict[Variable, _Aliases], unbound: _Aliases) -> None:
        names = [*(parameter.name for parameter in definition.macro.args), "varargs", "kwargs"]
        for variable, path, how in self._program.inside(definition.macro, definition.file):
            if variable and variable.name in names:
                receiver = bound.get(variable, unbound)
            else:
                receiver = self._read(variable) if variable and definition.file == self._file else _FOREIGN
            self._change(receiver, path, how)


_FOREIGN: _Aliases = frozenset([_Alias(None)])


def _union(groups: Iterable[_Aliases]) -> _Aliases:
    return _NONE.union(*groups)


def _member(aliases: _Aliases, key: object) -> _Aliases:
    """The aliases of a member of a value. A key of None is any."""
    found = set()
    for alias in aliases:
        if alias.held_under:
            if key is None or alias.held_under[0] in (None, key):
                found.add(alias._replace(held_under=alias.held_under[1:]))
        elif alias.is_exact and key is not None and len(alias.path) < _DEEPEST_PATH:
            found.add(alias._replace(path=(*alias.path, key)))
        else:
            found.add(alias._replace(is_exact=False))
    return frozenset(found)


def _held(aliases: _Aliases, key: object) -> _Aliases:
    return frozenset(alias._replace(held_under=(key, *alias.held_under)[:_DEEPEST_PATH]) for alias in aliases)


def _somewhere(aliases: _Aliases) -> _Aliases:
    return frozenset(_Alias(alias.variable, alias.path, is_exact=False) for alias in aliases)


def _keys_of(node: nodes.Node) -> list[object]:
    """The keys of a map that is spelled out. None stands for any key."""
    if isinstance(node, nodes.Dict):
        return [constant_of(pair.key) for pair in node.items]
    applied = operation(node)
    return list(map(constant_of, applied.arguments[::2])) if applied and applied.name == "go.dict" else [None]


def _lengthens(target: nodes.Node, value: nodes.Node) -> bool:
    applied = operation(value)
    if applied is None or applied.name not in _LENGTHENS:
        return False
    if isinstance(target, nodes.NSRef):
        return nodes.Getattr(nodes.Name(target.name, "load"), target.attr, "load") in applied.arguments
    return variable_of(target) in map(variable_of, applied.arguments)
