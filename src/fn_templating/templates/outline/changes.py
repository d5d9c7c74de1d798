"""The variables, maps and lists that a branch could change, read from the syntax tree without running it.

In `{% set ids = state.ids %}{% do ids.append(x) %}` the variable `ids` is assigned, and the list at `state.ids`
grows. Changes are followed through such aliases and into macros, and are named by the variables outside the
branch, since those are what can be reached when the branch does not run.
"""

import enum
from collections.abc import Callable, Iterable, Sequence, Set
from typing import NamedTuple, TypeVar

from jinja2 import nodes

from fn_templating.templates.outline import scopes
from fn_templating.templates.outline.aliases import (
    NONE,
    UNREACHABLE,
    Alias,
    Aliases,
    Keys,
    Stored,
    held,
    member,
    somewhere,
    union,
)
from fn_templating.templates.outline.operations import (
    Definition,
    Definitions,
    Operation,
    Variable,
    constant_of,
    defaults_of,
    operation,
    spread_of,
    variable_of,
)
from fn_templating.templates.outline.results import LENGTHENING, result_of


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
    # Anything may change in the maps and lists that are inside what is at the path.
    BELOW = enum.auto()
    # What is at the path is not changed, but a variable may be given it.
    ALIASED = enum.auto()
    # It is not changed either, but it or a part of it may be put in a map or list.
    HELD = enum.auto()


class Change(NamedTuple):
    """One thing that a branch could change: a variable, or what is at a path below it."""

    # None for a variable that cannot be reached, such as one of another file.
    variable: Variable | None
    path: Keys
    how: How


_Node = TypeVar("_Node", bound=nodes.Node)
_Owner = nodes.Macro | nodes.CallBlock | nodes.Template
SETS = (How.SET, How.SET_LONGER)
ONLY_READ = (How.ALIASED, How.HELD)

_MOST_EXACT_CHANGES = 100
_GROWING = (".append", ".extend", ".insert")
_BY_KEY = (".setdefault", ".pop", "go.set", "go.unset", "go.store")
_DEEP_MERGES = ("go.merge", "go.mergeOverwrite")
_MERGING = (".update", *_DEEP_MERGES)
_OTHER_CHANGES = (".clear", ".remove", ".reverse", ".sort", ".next", ".reset", ".changed", "go.sortAlpha")
# These are all the operations that change an argument. A test tries every helper to check that.
CHANGING = frozenset((*_GROWING, *_BY_KEY, *_MERGING, *_OTHER_CHANGES, "go.replace_variable"))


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
        self._hidden_names: dict[int, set[str]] = {}

    def of(self, body: Sequence[nodes.Node], file: str, macro: str | None, outer: Set[str]) -> set[Change]:
        """macro is the name of the one that body is in, and outer has the Go variables that outlast body."""
        while True:  # With recursion, this reads the macros again until they show nothing new.
            self._told = {}
            changes = self._walked(body, _Walk(self, file, outer)) | self._by_callers(body, macro)
            if all(told == self._by_owner[owner] for owner, told in self._told.items()):
                return set(map(_at_known_keys, changes))
            self._started.clear()

    def _by_callers(self, body: Sequence[nodes.Node], macro: str | None) -> set[Change]:
        """A call block changes variables of the place where it is written, which the macro cannot reach."""
        if macro is None or not any(name.name == "caller" for name in _all(body, nodes.Name)):
            return set()
        changes = (
            change for block in self.definitions.call_blocks_of(macro) for change in self.inside(block, "")
        )
        return {Change(None, (), How.ANY) for change in changes if change.how not in ONLY_READ}

    def _walked(self, body: Sequence[nodes.Node], walk: "_Walk", owner: _Owner | None = None) -> set[Change]:
        for parameter, default in defaults_of(owner) if owner else ():
            walk.bind(parameter, walk.value(default))
        # A later pass of a loop sees the aliases that an earlier one made.
        for _ in range(2 if _all(body, nodes.For) else 1):
            walk.statements(body, is_visible=owner is None)
        return walk.changes

    def hidden_names(self, definition: Definition) -> set[str]:
        file, macro = definition
        if id(macro) not in self._hidden_names:
            self._hidden_names[id(macro)] = scopes.hidden_names(self.definitions.files[file], macro)
        return self._hidden_names[id(macro)]

    def inside(self, owner: _Owner, file: str) -> set[Change]:
        """What a macro or an included file changes for its caller."""
        key = id(owner)
        known = self._by_owner.setdefault(key, set())
        if key in self._open:
            self._told[key] = known
            return _shallow(known)
        if key not in self._started:
            self._started.add(key)
            self._open.add(key)
            self._by_owner[key] = known | _lasting(
                self._walked(owner.body, _Walk(self, file, set()), owner), owner
            )
            self._open.remove(key)
        changes = self._by_owner[key]
        return changes if len(changes) <= _MOST_EXACT_CHANGES else _shallow(changes)


def _shallow(changes: set[Change]) -> set[Change]:
    """The changes with each long path cut to its first key, below which anything may change.

    A macro that calls another for three keys has three times as many paths, so this keeps their number in bounds.
    """
    found = set()
    for change in changes:
        if len(change.path) <= 1:
            found.add(change)
        elif change.how in ONLY_READ:
            found.add(change._replace(path=change.path[:1]))
        else:
            found |= _anything(Alias(change.variable, change.path[:1]))
    return found


def _all(body: Sequence[nodes.Node], kind: type[_Node]) -> list[_Node]:
    return [found for node in body for found in (node, *node.find_all(kind)) if isinstance(found, kind)]


def _at_known_keys(change: Change) -> Change:
    """The change, with its path cut at the first key that is computed."""
    if None not in change.path:
        return change
    known = change.path[: change.path.index(None)]
    return Change(change.variable, known, change.how if change.how in ONLY_READ else How.BELOW)


def _lasting(changes: set[Change], owner: _Owner) -> set[Change]:
    """The changes that outlast a macro or an included file, whose own variables end with it."""
    own = set() if isinstance(owner, nodes.Template) else scopes.own_names(owner)
    return {
        change
        for change in changes
        if change.how is not How.ALIASED
        and not (change.variable and (change.variable.is_local or change.variable.name in own))
    }


class _Walk:
    def __init__(self, program: BranchChanges, file: str, outer: Set[str]) -> None:
        self._program = program
        self._outer = outer
        self._file = file
        self._aliases: dict[Variable, Aliases] = {}
        self._stored = Stored()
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
                    stays_visible = is_visible and not isinstance(node, scopes.SCOPES)
                    self.statements(node.iter_child_nodes(), is_visible=stays_visible)

    def _bind_block(self, node: nodes.Node, *, is_visible: bool) -> None:
        match node:
            case nodes.For():
                self.bind(node.target, member(self.value(node.iter), None))
            case nodes.With():
                for target, value in zip(node.targets, node.values, strict=True):
                    self.bind(target, self.value(value))
            case nodes.CallBlock():
                for parameter in node.args:
                    self.bind(parameter, self.value(node.call))
                for parameter, default in defaults_of(node):
                    self.bind(parameter, self.value(default))
            case nodes.AssignBlock():
                self._assign(node.target, nodes.Const(None), is_visible=is_visible)

    def bind(self, target: nodes.Node, aliases: Aliases) -> None:
        if variable := variable_of(target):
            self._aliases[variable] = self._read(variable) | aliases
        elif isinstance(target, nodes.Tuple):
            for item in target.items:
                self.bind(item, member(aliases, None))

    def _read(self, variable: Variable) -> Aliases:
        return self._aliases.get(variable) or frozenset([Alias(variable)])

    def _set(self, variable: Variable, how: How, *, is_visible: bool) -> None:
        if self._lasts(variable, is_visible=is_visible):
            self.changes.add(Change(variable, (), how))

    def _lasts(self, variable: Variable, *, is_visible: bool) -> bool:
        return variable.name in self._outer if variable.is_local else is_visible

    def _assign(self, target: nodes.Node, value: nodes.Node, *, is_visible: bool) -> None:
        aliases, assigned = self.value(value), variable_of(target)
        # A variable that ends with the branch passes nothing on.
        if assigned is None or self._lasts(assigned, is_visible=is_visible):
            self.changes |= {
                Change(alias.variable, alias.path, How.HELD if alias.held_under else How.ALIASED)
                for alias in aliases
            }
        self.bind(target, aliases)
        for part in target.items if isinstance(target, nodes.Tuple) else [target]:
            how = How.SET_LONGER if _lengthens(part, value) else How.SET
            if isinstance(part, nodes.NSRef):
                self._change(aliases, (), How.HELD)
                self._change(self._read(Variable(part.name)), (part.attr,), how, aliases)
            elif variable := variable_of(part):
                self._set(variable, how, is_visible=is_visible)

    def _change(self, receiver: Aliases, path: Keys, how: How, stored: Aliases = NONE) -> None:
        """Record a change at a path below the receiver. stored is what the change may put there."""
        if how is How.HELD:
            self.changes |= {Change(alias.variable, alias.path, how) for alias in receiver}
            return
        way, last = (path[:-1], path[-1:]) if how in SETS else (path, ())
        containers = self._stored.including(member(receiver, *way))
        for alias in containers:
            if alias.held_under:  # This container is one that the branch itself made.
                self.changes |= _anything(alias) if how is How.ANY and path else set()
            elif alias.is_exact:
                self.changes.add(Change(alias.variable, alias.path + last, how))
            else:
                self.changes |= _anything(alias)
        self._stored.put(containers, last[0] if last else None, stored)

    def _replay(self, changes: set[Change], meaning: Callable[[Variable], Aliases]) -> Aliases:
        """Record the changes of a macro or a file, given what its variables mean here. Gives all that it may store."""
        receivers = {
            change: meaning(change.variable) if change.variable else UNREACHABLE for change in changes
        }
        stored = somewhere(
            union(member(one, *change.path) for change, one in receivers.items() if change.how is How.HELD)
        )
        # The order can change the result, and that of a set differs between processes.
        for (_, path, how), receiver in sorted(receivers.items(), key=lambda pair: repr(pair[0])):
            self._change(receiver, path, how, stored)
        return stored

    def _include(self, node: nodes.Include) -> None:
        definitions = self._program.definitions
        known = definitions.included_by(node)
        for file, tree in definitions.files.items():
            if tree is known or not isinstance(node.template, nodes.Const):
                self._replay(self._program.inside(tree, file), self._read)

    def value(self, node: nodes.Node) -> Aliases:
        """What an expression may give. What it changes on the way is recorded."""
        if variable := variable_of(node):
            return self._read(variable)
        match node:
            case nodes.Getattr():
                return member(self.value(node.node), node.attr)
            case nodes.Getitem():
                self.value(node.arg)
                found = member(self.value(node.node), constant_of(node.arg))
                return held(found, None) if isinstance(node.arg, nodes.Slice) else found
            case nodes.Dict():
                self.statements((pair.key for pair in node.items), is_visible=False)
                return union(held(self.value(pair.value), constant_of(pair.key)) for pair in node.items)
            case nodes.List() | nodes.Tuple():
                return held(union(map(self.value, node.items)), None)
            case nodes.CondExpr():
                self.value(node.test)
                return union(self.value(side) for side in (node.expr1, node.expr2) if side)
        if applied := operation(node):
            return self._applied(node, applied)
        return union(map(self.value, node.iter_child_nodes()))

    def _applied(self, node: nodes.Node, applied: Operation) -> Aliases:
        given = [self.value(argument) for argument in applied.arguments]
        by_keyword = {keyword.key: self.value(keyword.value) for keyword in applied.keywords}
        spread = [*map(self.value, spread_of(node))]
        others = union([*given[1:], *by_keyword.values(), *spread])
        every = union([*given[:1], others])
        if isinstance(node, nodes.Call):
            every |= self._call(node, applied, every)
        if applied.name in CHANGING and given:
            self._change(others, (), How.HELD)
            if spread:
                self._change(given[0], (), How.ANY, somewhere(others))
            elif applied.name in _DEEP_MERGES:
                self._merge(applied.arguments[1:], given[1:], given[0])
            else:
                is_stored_whole = applied.name in (*_BY_KEY, ".append")
                self._mutate(applied, given[0], others if is_stored_whole else somewhere(others))
            if applied.name not in (".setdefault", ".pop") and not spread:
                return given[0] | held(somewhere(others), None)
        return somewhere(every) if spread else result_of(applied, given, by_keyword, every)

    def _mutate(self, applied: Operation, receiver: Aliases, stored: Aliases) -> None:
        name, others = applied.name, applied.arguments[1:]
        keys: list[object]
        if name in _BY_KEY and others:
            keys = [constant_of(others[0])]
        elif name == "go.replace_variable":
            keys = list(map(constant_of, others[1:]))
        elif name in _MERGING:
            keys = [*(keyword.key for keyword in applied.keywords), *(k for o in others for k in _keys_of(o))]
        else:
            self._change(receiver, (), How.GROWS if name in _GROWING else How.ANY, stored)
            return
        for key in keys:
            if isinstance(key, str):
                self._change(receiver, (key,), How.SET, stored)
            else:
                self._change(receiver, (), How.ANY if name == ".pop" else How.SOME_KEY, stored)

    def _merge(self, sources: list[nodes.Expr], given: list[Aliases], receiver: Aliases) -> None:
        """Go's merge also changes the maps inside its first argument, and those that an earlier source put there."""
        for source, aliases in zip(sources, given, strict=True):
            for key in (key if isinstance(key, str) else None for key in _keys_of(source)):
                self._change(receiver, (key,), How.ANY)
                if key is None:
                    self._change(receiver, (), How.SOME_KEY, member(aliases, key))
                else:
                    self._change(receiver, (key,), How.SET, member(aliases, key))
            receiver |= held(member(aliases, None), None)

    def _call(self, node: nodes.Call, applied: Operation, arguments: Aliases) -> Aliases:
        """Record what the macros that it may call change. Gives what they may store, or pass to a call block."""
        definitions, unknown, passed_on = self._program.definitions, somewhere(arguments), NONE
        if applied.name == "caller":
            self._change(arguments, (), How.HELD)
        for definition in definitions.called_by(node):
            bound = {name: self.value(value) for name, value in definition.bound(applied).items()}
            bound |= dict.fromkeys(map(Variable, ("varargs", "kwargs")), unknown)
            passed_on |= self._macro(definition, bound, unknown if spread_of(node) else NONE)
        if definitions.may_call_any(node):
            self._change(self.value(node.node), (), How.ANY)
            for definition in () if applied.name in definitions.joiners else definitions.every_macro():
                passed_on |= self._macro(definition, {}, unknown)
        return passed_on

    def _macro(self, definition: Definition, bound: dict[Variable, Aliases], unbound: Aliases) -> Aliases:
        parameters = [*(parameter.name for parameter in definition.macro.args), "varargs", "kwargs"]

        def meaning(variable: Variable) -> Aliases:
            if variable.name in parameters:
                return bound.get(variable, unbound)
            is_same = definition.file == self._file and variable.name not in self._program.hidden_names(
                definition
            )
            return self._read(variable) if is_same else UNREACHABLE

        return self._replay(self._program.inside(definition.macro, definition.file), meaning)


def _anything(alias: Alias) -> set[Change]:
    """The second change tells the caller of a macro that the first goes deeper than a sort or a pop does."""
    return {Change(alias.variable, alias.path, How.ANY), Change(alias.variable, (*alias.path, None), How.ANY)}


def _keys_of(node: nodes.Node) -> list[object]:
    """The keys of a map that is spelled out. None stands for any key."""
    if isinstance(node, nodes.Dict):
        return [constant_of(pair.key) for pair in node.items]
    applied = operation(node)
    return list(map(constant_of, applied.arguments[::2])) if applied and applied.name == "go.dict" else [None]


def _lengthens(target: nodes.Node, value: nodes.Node) -> bool:
    applied = operation(value)
    if applied is None or applied.name not in LENGTHENING:
        return False
    if isinstance(target, nodes.NSRef):
        return nodes.Getattr(nodes.Name(target.name, "load"), target.attr, "load") in applied.arguments
    return variable_of(target) in map(variable_of, applied.arguments)
