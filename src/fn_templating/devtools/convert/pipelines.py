"""What a Go pipeline computes, and the variables that it reads and sets."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from fn_templating.devtools.convert import formats, request
from fn_templating.devtools.convert.expression import (
    Binds,
    Expr,
    either,
    literal,
    or_null,
    spell,
    unguarded,
    wrapped,
)
from fn_templating.devtools.convert.findings import Findings, Unconvertible
from fn_templating.devtools.convert.functions import Functions
from fn_templating.devtools.convert.macros import identifier
from fn_templating.devtools.convert.variables import (
    CHANGERS,
    MERGERS,
    Declared,
    Variables,
    call_of,
    is_discarded,
    plain,
)
from fn_templating.templates.documents import annotations
from fn_templating.templates.go import nodes

_PASS_YAML_ON = ("indent", "nindent", "trim")
# A variable that holds such text holds the data instead, since the text is mostly not needed.
_WRAPPERS = {"yaml": formats.as_yaml, "quote": formats.quoted, "b64encode": request.encoded}
_FRESH = ("dict", "deepCopy", "fromYaml", "fromJson", "pick", "omit", *MERGERS)


def _holds_request_data(value: Expr) -> bool:
    if value.kind in ("str", "int", "bool", "float") or value.op == "deepCopy()":
        return False
    return value.borrowed or (value.op != "member" and any(map(_holds_request_data, value.args)))


@dataclass
class Shared:
    """What a template and its macros have in common during one pass."""

    findings: Findings
    paths: request.Request
    functions: Functions
    # Takes a template's name, its argument, and whether the output is read as YAML.
    include: Callable[[str, Expr, bool], Expr]
    taken: set[str]
    # Every value that each variable is given: as the last pass found, and as this one does.
    known_values: dict[Declared, list[Expr]]
    values: dict[Declared, list[Expr]] = field(default_factory=dict)


class Pipelines:
    def __init__(self, shared: Shared, variables: Variables, dot: Expr, names: set[str]) -> None:
        self._shared = shared
        self._findings = shared.findings
        self.variables = variables
        self.dot = dot
        self.bound: dict[Declared, Expr] = {variables.root: dot}
        # The Jinja names in scope.
        self.names = names | ({"ns", "namespace"} if variables.need_namespace else set())
        # Code that the conditions around here have shown to be there.
        self.present: set[str] = set()
        self.loops: tuple[nodes.Range, ...] = ()
        # Statements that must run before the expression that was last made.
        self.preludes: list[str] = []
        self._given_names: dict[Declared | None, str] = {}

    def new_name(self, wanted: str) -> str:
        name = identifier(wanted, lambda name: name in self.names or name in self._shared.taken)
        self.names.add(name)
        return name

    def value(self, operand: nodes.Operand, as_yaml: bool = False) -> Expr:
        found = self._value(operand, as_yaml)
        if found.code in self.present:
            return replace(found, may_be_absent=False, options=found.options - {""})
        return found

    def _value(self, operand: nodes.Operand, as_yaml: bool) -> Expr:
        match operand:
            case nodes.Literal(value=complex()):
                raise Unconvertible("Jinja has no complex numbers")
            case nodes.Literal(value=int() as number) if not isinstance(number, bool):
                return literal(int(number))
            case nodes.Literal():
                return literal(operand.value)  # type: ignore[arg-type]
            case nodes.Dot():
                return self.dot
            case nodes.Variable():
                if self.variables[operand] not in self.bound:
                    raise Unconvertible(f"{operand.name} has no value that could be converted")
                return self.bound[self.variables[operand]]
            case nodes.Function():
                return self._shared.functions.call(operand.name)
            case nodes.Field():
                holder = self.value(operand.of)
                if holder.kind == "time":
                    raise Unconvertible("the methods of a time have no Jinja spelling", hint="use date")
                return self._shared.paths.path(holder, *operand.names)
        if operand.variables:
            return self.bind(operand, self.computed(operand))
        return self.computed(operand, as_yaml)

    def computed(self, pipeline: nodes.Pipeline, as_yaml: bool = False) -> Expr:
        """The pipeline's value, whatever variables it sets."""
        name, operands = call_of(pipeline)
        if not name:
            if len(pipeline.commands) > 1 or pipeline.commands[0].arguments:
                raise Unconvertible("a call of a Go method has no Jinja spelling")
            return self.value(operands[0], as_yaml)
        if name in ("and", "or"):
            args = [self.value(operand) for operand in operands[:1]]
            count = len(self.preludes)
            args += map(self.value, operands[1:])
            if len(self.preludes) > count:
                raise Unconvertible(f"this changes a value in a part of {name} that may not be run")
        else:
            wants_yaml = name == "fromYaml" or (as_yaml and name in _PASS_YAML_ON)
            args = [self.value(operand, wants_yaml) for operand in operands]
        if name == "include":
            if len(args) != 2 or not args[0].is_literal:
                raise Unconvertible("include needs a name that is written out, and one argument")
            return self._shared.include(args[0].value, args[1], as_yaml)
        if name in CHANGERS:
            return self._change(name, args)
        made = self._shared.functions.call(name, *args)
        return self._merge(pipeline, operands[0], args[0], made) if name in MERGERS else made

    def _change(self, name: str, args: list[Expr]) -> Expr:
        if len(args) != (3 if name == "set" else 2):
            raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments")
        target, key, *values = args
        target = self._changeable(name, target)
        values = [self._copied(v) if self.variables.changes_within else v for v in map(or_null, values)]
        pattern = "{0}.update({{1}: {2}})" if name == "set" else "{0}.pop({1}, none)"
        self.preludes.append(f"do {spell(pattern, target, key, *values).code}")
        return target

    def _changeable(self, name: str, target: Expr) -> Expr:
        if target.borrowed or target.op == "view":
            raise Unconvertible(
                f"{name} changes the request, which is read-only in Jinja", hint="change a deepCopy of it"
            )
        if target.op not in ("variable", "member", "default"):
            return self.held(target, "changed")
        return target

    def _copied(self, value: Expr) -> Expr:
        """For a value that may hold request data, in a template that changes maps inside maps."""
        if not _holds_request_data(value):
            return value
        return spell("{0} | deep_copy", value, kind=value.kind)

    def _merge(self, pipeline: nodes.Pipeline, operand: nodes.Operand, target: Expr, merged: Expr) -> Expr:
        """sprig merges into its first argument. That matters only if the argument is read again."""
        operand = plain(operand)
        if not isinstance(operand, nodes.Variable):
            if is_discarded(pipeline):
                return self._update(self._changeable("merge", target), merged)
            is_fresh = isinstance(operand, nodes.Pipeline) and call_of(operand)[0] in _FRESH
            if not is_fresh and not isinstance(operand, nodes.Function):
                self._findings.note("Go merged into the first map itself; here that map stays as it was")
            return merged
        declared = self.variables[operand]
        if pipeline.assigns and self.variables[pipeline.variables[0]] is declared:
            return merged
        if target.borrowed:
            self._findings.note(
                "Go merged into the request itself; here other paths to that map see no change"
            )
        if max(declared.reads) <= operand.span.start and len(self.loops) == len(declared.loops):
            return merged
        declared.is_changed = True  # The next pass gives it a copy of its own.
        return self._update(target, merged)

    def _update(self, target: Expr, merged: Expr) -> Expr:
        self.preludes.append(f"do {spell('{0}.update({1})', target, merged).code}")
        return target

    def held(self, value: Expr, wanted: str) -> Expr:
        name = self.new_name(wanted)
        self.preludes.append(f"set {name} = {value.code}")
        return value.named(name)

    def bind(self, pipeline: nodes.Pipeline, value: Expr) -> Expr:
        declared = self.variables[pipeline.variables[0]]
        if declared is self.variables.root:
            raise Unconvertible("an assignment to $ cannot be converted")
        if not pipeline.assigns:
            return self.declare(declared, value)
        if declared not in self.bound:
            raise Unconvertible(f"{declared.name} has no value that could be converted")
        variable = self.bound[declared]
        if declared.grows_in_place:
            self.preludes.append(f"do {variable.code}.append({value.args[1].code})")
        elif value.code != variable.code or request.is_items(value):
            value = self._own(declared, value)
            self._shared.values.setdefault(declared, []).append(value)
            self.preludes.append(f"set {request.bare(variable).code} = {self._stored(declared, value).code}")
        return variable

    def _own(self, declared: Declared, value: Expr) -> Expr:
        if declared.is_changed and self.variables.changes_within and not value.borrowed:
            return self._copied(value)
        if not declared.is_changed or not value.borrowed or value.kind in ("str", "int", "bool"):
            return value
        self._findings.note("the template changes a copy of this; other paths to the request see no change")
        source = self._shared.functions.call("default", self._shared.functions.call("dict"), value)
        return spell(
            "{0} | deep_copy", source if value.may_be_absent else value, kind=value.kind, waits=value.waits
        )

    def declare(self, declared: Declared, value: Expr, *, has_name: bool = False) -> Expr:
        """With has_name, the value is a loop's variable or a macro's parameter, which needs no second name."""
        if not declared.reads and not declared.is_assigned and (declared.name == "$_" or has_name):
            if value.op in ("silent macro", "text macro", "fail()"):
                self.preludes.append(f"do {value.code}")
            return value
        if not declared.is_used_whole and not declared.is_assigned and not declared.is_changed:
            value = unguarded(value)
        if not declared.is_assigned and unguarded(value).op == "view":
            value = unguarded(value)
        value = self._own(declared, value)
        has_name |= value.op == "variable" and value.code == declared.name[1:]
        is_alias = value.op in ("view", "struct", "global") or (has_name and value.binds == Binds.ATOM)
        is_alias |= value.is_literal and value.value in annotations.IN_GO
        if is_alias and not declared.is_assigned and not value.volatile:
            variable = value
        elif value.op in _WRAPPERS and value.value is None and not declared.is_assigned:
            variable = _WRAPPERS[value.op](self.held(value.args[0], declared.name))
        else:
            variable = self._variable(declared, value)
        self.bound[declared] = variable
        return variable

    def _variable(self, declared: Declared, value: Expr) -> Expr:
        name = self._given_names.get(declared.replaces) or self.new_name(declared.name)
        self._given_names[declared] = name
        if declared.outlives_loop and not declared.grows_in_place:
            name = f"ns.{name}"
        self.preludes.append(f"set {name} = {wrapped(self._stored(declared, value))}")
        variable = replace(value.named(name), volatile=declared.varies)
        if not declared.is_assigned:
            return (
                replace(variable, text=value.value) if value.is_literal and value.kind == "str" else variable
            )
        self._shared.values[declared] = [value]
        values = [value, *self._shared.known_values.get(declared, ())]
        waits = any(one.waits for one in values)
        variable = replace(variable, schema=None, text=None, waits=waits, **either(*values))
        return request.items(replace(variable, borrowed=True)) if self._holds_items(declared) else variable

    def _holds_items(self, declared: Declared) -> bool:
        """Whether it is given only a requirement's items or nothing. It then holds their bare objects."""
        values = [one for one in self._shared.known_values.get(declared, ()) if not one.is_empty]
        return bool(values) and all(map(request.is_items, values))

    def _stored(self, declared: Declared, value: Expr) -> Expr:
        return request.bare(value) if self._holds_items(declared) and not value.is_empty else value
