"""Finds which declaration each Go variable refers to, and how the template uses it.

That decides how it is written in Jinja. For example, a variable that a loop assigns must live in a namespace.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fn_templating.devtools.convert.go.table import usual_name
from fn_templating.templates.go import nodes

CHANGERS = ("set", "unset")
MERGERS = ("merge", "mergeOverwrite")
# By function, the argument that it only looks into.
_LOOKED_INTO = {"index": 0, "get": 0, "hasKey": 0, "dig": -1}


@dataclass(eq=False)
class Declared:
    """One declaration of a Go variable, and what the template does with it."""

    name: str
    # The loops around its declaration.
    loops: tuple[nodes.Range, ...]
    is_assigned: bool = False
    # Jinja forgets what a loop assigns, unless it is in a namespace.
    outlives_loop: bool = False
    is_changed: bool = False
    starts_as_new_map: bool = False
    # Whether it is a field of a map that the template made.
    is_own_field: bool = False
    # Whether the value is needed whole, rather than only what is in it.
    is_used_whole: bool = False
    # Whether it starts as a new list, and every assignment appends to it.
    only_grows: bool = False
    # Where it is read; where its value may be kept under another name; and where it last changes.
    reads: list[int] = field(default_factory=list)
    kept_at: list[int] = field(default_factory=list)
    settles_at: int = 0

    # An earlier variable of its name in the same block, which nothing can read any more.
    replaces: "Declared | None" = None
    is_replaced: bool = False

    @property
    def varies(self) -> bool:
        return self.is_assigned or self.is_changed or self.is_replaced

    @property
    def grows_in_place(self) -> bool:
        return self.only_grows and self.is_assigned and all(at > self.settles_at for at in self.kept_at)


def call_of(pipeline: nodes.Pipeline) -> tuple[str, list[nodes.Operand]]:
    """Return a pipeline's last function and all its arguments. If it calls none, return "" and its one operand."""
    *earlier, last = pipeline.commands
    if not isinstance(last.head, nodes.Function):
        if isinstance(last.head, nodes.Pipeline) and not last.head.variables and not last.arguments:
            return call_of(last.head)
        return "", [last.head]
    piped = [nodes.Pipeline(pipeline.span, [], False, earlier)] if earlier else []
    return usual_name(last.head.name), [*last.arguments, *piped]


def is_discarded(pipeline: nodes.Pipeline) -> bool:
    return [variable.name for variable in pipeline.variables] == ["$_"]


def plain(operand: nodes.Operand) -> nodes.Operand:
    """Return the operand without any parentheses around it."""
    if isinstance(operand, nodes.Pipeline) and not operand.variables:
        name, arguments = call_of(operand)
        return operand if name else arguments[0]
    return operand


def item_variables(body: Sequence[nodes.Node]) -> dict[object, nodes.Variable]:
    """Return the variables that `$name := index . 0` sets to the items of a template's argument."""
    found: dict[object, nodes.Variable] = {}
    for node in body:
        if isinstance(node, nodes.Action) and node.pipeline.variables:
            match call_of(node.pipeline):
                case "index", [nodes.Dot(), nodes.Literal(value=position)]:
                    found.setdefault(position, node.pipeline.variables[0])
    return found


def changed_items(body: Sequence[nodes.Node]) -> set[object] | None:
    """Return the items of its argument that a template changes, or None if that cannot be told."""
    variables = Variables(body, {})
    return {at for at, variable in item_variables(body).items() if variables[variable].is_changed} or None


class Variables:
    """The declarations in one template or macro. Index it with a variable's node to get its Declared."""

    def __init__(self, body: Sequence[nodes.Node], changing_macros: Mapping[str, set[object] | None]) -> None:
        self._changing_macros = changing_macros
        self._by_node: dict[int, Declared] = {}
        self._loops: tuple[nodes.Range, ...] = ()
        self._visible = {"$": Declared("$", ())}
        self.root = self._visible["$"]
        # Whether it may change a map that it did not make.
        self.changes_argument = False
        # Whether it changes a map inside another.
        self.changes_within = False
        self._body(body)

    def __getitem__(self, variable: nodes.Variable) -> Declared:
        return self._by_node[id(variable)]

    @property
    def need_namespace(self) -> bool:
        return any(one.outlives_loop and not one.grows_in_place for one in self._by_node.values())

    def is_own_field(self, operand: nodes.Operand) -> bool:
        """Whether the operand reads a field of a map that the template made."""
        operand = plain(operand)
        if not isinstance(operand, nodes.Field) or not isinstance(operand.of, nodes.Variable):
            return False
        return self[operand.of].starts_as_new_map or self[operand.of].is_own_field

    def _body(self, body: Sequence[nodes.Node]) -> None:
        own: dict[str, Declared] = {}
        for node in body:
            if isinstance(node, nodes.Action):
                self._pipeline(node.pipeline, keeps=bool(node.pipeline.variables))
                for variable in () if node.pipeline.assigns else node.pipeline.variables:
                    if earlier := own.get(variable.name):
                        self[variable].replaces, earlier.is_replaced = earlier, True
                    own[variable.name] = self[variable]
            elif isinstance(node, nodes.TemplateCall) and node.pipeline:
                self._pipeline(node.pipeline, keeps=True)
                self._passed(node.name, node.pipeline)
            elif isinstance(node, nodes.Control):
                self._control(node)

    def _control(self, node: nodes.Control) -> None:
        outside, loops = self._visible, self._loops
        self._visible = dict(outside)
        for branch in node.branches:
            is_tested = not isinstance(node, nodes.With) and not branch.pipeline.variables
            keeps = not isinstance(node, nodes.If) or bool(branch.pipeline.variables)
            self._value(branch.pipeline, keeps, whole=not (is_tested or isinstance(node, nodes.Range)))
            self._loops = (*loops, node) if isinstance(node, nodes.Range) else loops
            self._bind(branch.pipeline)
            around = dict(self._visible)
            self._body(branch.body)
            self._visible, self._loops = around, loops
        self._body(node.otherwise.body if node.otherwise else [])
        self._visible = outside

    def _pipeline(self, pipeline: nodes.Pipeline, keeps: bool, whole: bool = True) -> None:
        self._value(pipeline, keeps and not self._appends(pipeline), whole)
        if self._appends(pipeline):
            for kept in call_of(pipeline)[1][1:]:
                self._operand(kept, True, True)
        self._bind(pipeline)

    def _appends(self, pipeline: nodes.Pipeline) -> bool:
        name, arguments = call_of(pipeline)
        target = plain(arguments[0]) if name == "append" and len(arguments) == 2 else None
        return (
            pipeline.assigns
            and isinstance(target, nodes.Variable)
            and target.name == pipeline.variables[0].name
        )

    def _bind(self, pipeline: nodes.Pipeline) -> None:
        for variable in pipeline.variables:
            if pipeline.assigns and variable.name in self._visible:
                declared = self._visible[variable.name]
                inner = self._loops[len(declared.loops) :]
                declared.is_assigned = True
                declared.outlives_loop |= bool(inner)
                declared.only_grows &= self._appends(pipeline)
                declared.settles_at = inner[0].end.span.end if inner else pipeline.span.end
            else:
                declared = self._visible[variable.name] = Declared(variable.name, self._loops)
                declared.only_grows = call_of(pipeline)[0] == "list"
                declared.starts_as_new_map = call_of(pipeline)[0] in ("dict", "deepCopy")
                declared.is_own_field = self.is_own_field(
                    nodes.Pipeline(pipeline.span, [], False, pipeline.commands)
                )
            self._by_node[id(variable)] = declared

    def _value(self, pipeline: nodes.Pipeline, keeps: bool, whole: bool) -> None:
        name, arguments = call_of(pipeline)
        looked_into = _LOOKED_INTO[name] % len(arguments) if name in _LOOKED_INTO and arguments else None
        for position, argument in enumerate(arguments):
            is_whole = position != looked_into if name else whole
            self._operand(argument, keeps or name in (*CHANGERS, "include"), is_whole)
        merges_in_place = name in MERGERS and (
            is_discarded(pipeline) or any(map(self.is_own_field, arguments[:1]))
        )
        if arguments and (name in CHANGERS or merges_in_place):
            self._changed(arguments[0])
        elif name == "include" and len(arguments) == 2:
            self._passed(getattr(arguments[0], "value", ""), arguments[1])

    def _operand(self, operand: nodes.Operand, keeps: bool, whole: bool) -> None:
        if isinstance(operand, nodes.Pipeline):
            self._pipeline(operand, keeps, whole)
        elif isinstance(operand, nodes.Field):
            self._operand(operand.of, keeps, False)
        elif isinstance(operand, nodes.Variable):
            # Go's parser lets an else see what its if declared, and fails only when that is run.
            declared = self._visible.get(operand.name) or Declared(operand.name, ())
            self._by_node[id(operand)] = declared
            declared.reads.append(operand.span.start)
            declared.is_used_whole |= whole
            if keeps:
                declared.kept_at.append(operand.span.start)

    def _passed(self, macro: str, argument: nodes.Operand) -> None:
        if macro not in self._changing_macros:
            return
        positions = self._changing_macros[macro]
        name, items = call_of(argument) if isinstance(argument, nodes.Pipeline) else ("", [argument])
        for position, item in enumerate(items):
            if name != "list" or positions is None or position in positions:
                self._changed(item)

    def _changed(self, target: nodes.Operand) -> None:
        target = plain(target)
        if isinstance(target, nodes.Variable):
            self[target].is_changed = True
            self.changes_argument |= not self[target].starts_as_new_map
        elif isinstance(target, nodes.Dot):
            self.changes_argument = True
        elif isinstance(target, nodes.Field):
            self.changes_within = True
            self._changed(target.of)
        elif isinstance(target, nodes.Pipeline):
            name, arguments = call_of(target)
            if name in (*_LOOKED_INTO, *CHANGERS) and arguments:
                self.changes_within |= name in _LOOKED_INTO
                self._changed(arguments[_LOOKED_INTO.get(name, 0)])
