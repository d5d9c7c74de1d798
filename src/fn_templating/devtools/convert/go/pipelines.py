"""Converts a Go pipeline to a Jinja expression, and sets the variables that it declares or assigns.

Go can set a variable or change a map in the middle of a pipeline, and Jinja cannot. Such a change becomes a prelude:
a statement that is written just before the expression.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fn_templating.devtools.convert.go import formats, request
from fn_templating.devtools.convert.go.conditions import Shown, shown_by
from fn_templating.devtools.convert.go.forms import (
    Answers,
    Base64,
    Quoted,
    Root,
    SilentMacro,
    Struct,
    TextMacro,
    TypeName,
    View,
    Wrapper,
    Yaml,
    is_call,
)
from fn_templating.devtools.convert.go.functions import Functions
from fn_templating.devtools.convert.go.table import usual_name
from fn_templating.devtools.convert.go.variables import (
    CHANGERS,
    MERGERS,
    Declared,
    Variables,
    call_of,
    is_discarded,
    plain,
)
from fn_templating.devtools.convert.jinja.containers import MapOf, Member, last_word, map_of, wrapped
from fn_templating.devtools.convert.jinja.defaults import Default, defaulted, or_null, unguarded
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, Literal, Variable, either, spell
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import Global, identifier
from fn_templating.devtools.convert.jinja.statements import do_code, set_code
from fn_templating.devtools.convert.jinja.strings import Concat
from fn_templating.templates.documents import annotations
from fn_templating.templates.go import nodes

_PASS_YAML_ON = ("indent", "nindent", "trim")
_SCALARS = (Kind.STR, Kind.INT, Kind.BOOL, Kind.FLOAT)
_FRESH = ("dict", "deepCopy", "fromYaml", "fromJson", "pick", "omit", *MERGERS)


def _holds_request_data(value: Expr) -> bool:
    """Whether the value may be, or contain, a list or map of the request."""
    if value.kind in _SCALARS or is_call(value, "deepCopy"):
        return False
    if value.facts.borrowed or isinstance(value.form, Answers):
        return True
    if isinstance(value.form, Wrapper):
        return _holds_request_data(value.form.inside)
    return not isinstance(value.form, Member) and any(map(_holds_request_data, value.operands))


def _may_be_own_map(value: Expr) -> bool:
    if isinstance(value.form, MapOf):
        return any(map(_may_be_own_map, value.operands))
    return isinstance(value.form, Variable) and value.kind is Kind.DICT and not value.facts.borrowed


def _may_change_a_map(node: object) -> bool:
    is_changer = isinstance(node, nodes.Function) and usual_name(node.name) in (
        *CHANGERS,
        *MERGERS,
        "include",
    )
    return is_changer or isinstance(node, nodes.TemplateCall)


def _is_alias(declared: Declared, value: Expr, has_name: bool) -> bool:
    """Whether the value's own code can be written wherever the variable is read, so that nothing need be set."""
    if declared.is_assigned or value.facts.volatile:
        return False
    has_name |= isinstance(value.form, Variable) and value.code == declared.name[1:]
    return (
        isinstance(value.form, View | Struct | Global | TypeName)
        or (has_name and value.binds == Binds.ATOM)
        or value.literal_text in annotations.IN_GO
    )


def _literal(node: nodes.Literal) -> Expr:
    value = node.value
    if isinstance(value, complex):
        raise Unconvertible("Jinja has no complex numbers")
    # The parser has its own subclass of int, for Go's type of that name.
    return literal(int(value) if isinstance(value, int) and not isinstance(value, bool) else value)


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
    """Converts the pipelines of one template or macro, and keeps track of what its names mean."""

    def __init__(self, shared: Shared, variables: Variables, dot: Expr, names: set[str]) -> None:
        self._shared = shared
        self._findings = shared.findings
        self.variables = variables
        self.dot = dot
        self.bound: dict[Declared, Expr] = {variables.root: dot}
        # The Jinja names in scope.
        self.names = names | ({"ns", "namespace"} if variables.need_namespace else set())
        # What the conditions around here have shown, by the code of the value.
        self.shown: dict[str, Shown] = {}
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
        shown = self.shown.get(found.code, Shown(0))
        if Shown.PRESENT in shown:
            found = found.with_facts(may_be_absent=False)
        return found.with_facts(options=found.facts.options - {""}) if Shown.NOT_BLANK in shown else found

    def assume(self, test: Expr, body: Sequence[nodes.Node]) -> None:
        """Take the test as true while a branch's body is converted."""
        assigned = {
            self.bound[declared].code
            for part in nodes.walk(body)
            if isinstance(part, nodes.Pipeline) and part.assigns
            for declared in map(self.variables.__getitem__, part.variables)
            if declared in self.bound
        }
        changed = {value.code for declared, value in self.bound.items() if declared.is_changed}
        changes_maps = any(map(_may_change_a_map, nodes.walk(body)))
        self.shown = dict(self.shown)
        for value, shown in shown_by(test):
            is_variable = isinstance(value.form, Variable)
            # The template's own maps may be changed under another name.
            if changes_maps and not (value.facts.has_sorted_keys or (is_variable and value.kind in _SCALARS)):
                shown &= Shown.PRESENT
            if not value.facts.volatile or (is_variable and value.code not in assigned | changed):
                self.shown[value.code] = shown | self.shown.get(value.code, shown)

    def _value(self, operand: nodes.Operand, as_yaml: bool) -> Expr:
        match operand:
            case nodes.Literal():
                return _literal(operand)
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
                if holder.kind is Kind.TIME:
                    raise Unconvertible("the methods of a time have no Jinja spelling", hint="use date")
                return self._shared.paths.path(holder, *operand.names)
        if operand.variables:
            return self.bind(operand, self.computed(operand))
        return self.computed(operand, as_yaml)

    def computed(self, pipeline: nodes.Pipeline, as_yaml: bool = False) -> Expr:
        """Return the pipeline's value, without setting its variables."""
        name, operands = call_of(pipeline)
        if not name:
            if len(pipeline.commands) > 1 or pipeline.commands[0].arguments:
                raise Unconvertible("a call of a Go method has no Jinja spelling")
            return self.value(operands[0], as_yaml)
        args = self._arguments(name, operands, as_yaml)
        if name == "include":
            if len(args) != 2 or not isinstance(args[0].form, Literal):
                raise Unconvertible("include needs a name that is written out, and one argument")
            return self._shared.include(str(args[0].form.value), args[1], as_yaml)
        if name in CHANGERS:
            return self._change(name, args)
        if name == "default" and len(args) == 2 and self.shown.get(args[1].code) == Shown.TRUE:
            return args[1]
        made = self._shared.functions.call(name, *args)
        return self._merge(pipeline, operands[0], args, made) if name in MERGERS else made

    def _arguments(self, name: str, operands: list[nodes.Operand], as_yaml: bool) -> list[Expr]:
        if name not in ("and", "or"):
            wants_yaml = name == "fromYaml" or (as_yaml and name in _PASS_YAML_ON)
            return [self.value(operand, wants_yaml) for operand in operands]
        args = [self.value(operand) for operand in operands[:1]]
        count = len(self.preludes)
        args += map(self.value, operands[1:])
        if len(self.preludes) > count:
            raise Unconvertible(f"this changes a value in a part of {name} that may not be run")
        return args

    def _change(self, name: str, args: list[Expr]) -> Expr:
        if len(args) != (3 if name == "set" else 2):
            raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments")
        given, key, *values = args
        added = self._shared.paths.added
        added.add(given, key, self._findings.line)
        target = self._changeable(name, added.holder_of(given, key))
        values = [self._copied(v) if self.variables.changes_within else v for v in map(or_null, values)]
        pattern = "{0}.update({{1}: {2}})" if name == "set" else "{0}.pop({1}, none)"
        self.preludes.append(do_code(spell(pattern, target, key, *values)))
        return given if isinstance(given.form, Root) else target

    def _changeable(self, name: str, target: Expr) -> Expr:
        if target.facts.borrowed or isinstance(target.form, View):
            raise Unconvertible(
                f"{name} changes the request, which is read-only in Jinja", hint="change a deepCopy of it"
            )
        if not isinstance(target.form, Variable | Member | Default):
            return self.held(target, "changed")
        return target

    def _copied(self, value: Expr) -> Expr:
        """Copy a value that may hold request data, for a template that changes maps inside maps."""
        if not _holds_request_data(value):
            return value
        if isinstance(value.form, MapOf) and any(map(_may_be_own_map, value.operands)):
            # A copy of the whole would part the template's own map from its other names.
            keys, items = value.operands[::2], map(self._copied, value.operands[1::2])
            return map_of([*zip(keys, items, strict=True)])
        return spell("{0} | deep_copy", value, kind=value.kind)

    def _merge(
        self, pipeline: nodes.Pipeline, operand: nodes.Operand, args: list[Expr], merged: Expr
    ) -> Expr:
        """sprig merges into its first argument. That matters only if the argument is read again."""
        operand, target = plain(operand), args[0]
        if not isinstance(operand, nodes.Variable):
            if is_discarded(pipeline):
                return self._update(self._changeable("merge", target), merged)
            if self.variables.is_own_field(operand):
                held = self.held(defaulted(target, map_of([])), last_word(target))
                return self._update(held, self._shared.functions.call(call_of(pipeline)[0], held, *args[1:]))
            is_fresh = isinstance(operand, nodes.Pipeline) and call_of(operand)[0] in _FRESH
            if not is_fresh and not isinstance(operand, nodes.Function):
                self._findings.note("Go merged into the first map itself; here that map stays as it was")
            return merged
        declared = self.variables[operand]
        if pipeline.assigns and self.variables[pipeline.variables[0]] is declared:
            return merged
        if target.facts.borrowed:
            self._findings.note(
                "Go merged into the request itself; here other paths to that map see no change"
            )
        if max(declared.reads) <= operand.span.start and len(self.loops) == len(declared.loops):
            return merged
        declared.is_changed = True  # The next pass gives it a copy of its own.
        return self._update(target, merged)

    def _update(self, target: Expr, merged: Expr) -> Expr:
        self.preludes.append(do_code(spell("{0}.update({1})", target, merged)))
        return target

    def held(self, value: Expr, wanted: str) -> Expr:
        """Set a new variable to the value, so that it is computed once, and return the variable."""
        name = self.new_name(wanted)
        self.preludes.append(set_code(name, value))
        return value.named(name)

    def bind(self, pipeline: nodes.Pipeline, value: Expr) -> Expr:
        """Convert `$name := value` or `$name = value`."""
        declared = self.variables[pipeline.variables[0]]
        for part in value.form.parts if isinstance(value.form, Concat) and declared.reads else ():
            formats.note_absence(self._findings, part)
        if declared is self.variables.root:
            raise Unconvertible("an assignment to $ cannot be converted")
        if not pipeline.assigns:
            return self.declare(declared, value)
        if declared not in self.bound:
            raise Unconvertible(f"{declared.name} has no value that could be converted")
        variable = self.bound[declared]
        if declared.grows_in_place:
            self.preludes.append(f"do {variable.code}.append({value.operands[1].code})")
        elif value.code != variable.code or request.is_items(value):
            value = self._own(declared, value)
            self._shared.values.setdefault(declared, []).append(value)
            self.preludes.append(set_code(request.bare(variable).code, self._stored(declared, value)))
        return variable

    def _own(self, declared: Declared, value: Expr) -> Expr:
        """Copy request data for a variable that the template changes in place."""
        if declared.is_changed and self.variables.changes_within and not value.facts.borrowed:
            return self._copied(value)
        if (
            not declared.is_changed
            or not value.facts.borrowed
            or value.kind in (Kind.STR, Kind.INT, Kind.BOOL)
        ):
            return value
        self._findings.note("the template changes a copy of this; other paths to the request see no change")
        source = self._shared.functions.call("default", self._shared.functions.call("dict"), value)
        return spell(
            "{0} | deep_copy",
            source if value.facts.may_be_absent else value,
            kind=value.kind,
            waits=value.facts.waits,
        )

    def declare(self, declared: Declared, value: Expr, *, has_name: bool = False) -> Expr:
        """Give a Go variable its first value.

        With `has_name`, the value is a loop's variable or a macro's parameter, which needs no second name.
        """
        if not declared.reads and not declared.is_assigned and (declared.name == "$_" or has_name):
            if isinstance(value.form, SilentMacro | TextMacro) or is_call(value, "fail"):
                self.preludes.append(do_code(value))
            return value
        if not declared.is_used_whole and not declared.is_assigned and not declared.is_changed:
            value = unguarded(value)
        if not declared.is_assigned and isinstance(unguarded(value).form, View):
            value = unguarded(value)
        value = self._own(declared, value)
        self.bound[declared] = value if _is_alias(declared, value, has_name) else self._set(declared, value)
        return self.bound[declared]

    def _set(self, declared: Declared, value: Expr) -> Expr:
        """A variable for text that is made from data holds the data instead, since the text is mostly not needed."""
        match value.form:
            case _ if declared.is_assigned:
                pass
            case Yaml(data, is_trimmed=False):
                return formats.as_yaml(self.held(data, declared.name))
            case Quoted(inner, is_double=True) if not inner.facts.may_be_absent:
                return formats.quoted(self.held(inner, declared.name))
            case Base64(text, is_explicit=False):
                return request.encoded(self.held(text, declared.name))
        return self._variable(declared, value)

    def _variable(self, declared: Declared, value: Expr) -> Expr:
        name = self._given_names.get(declared.replaces) or self.new_name(declared.name)
        self._given_names[declared] = name
        if declared.outlives_loop and not declared.grows_in_place:
            name = f"ns.{name}"
        self.preludes.append(f"set {name} = {wrapped(self._stored(declared, value))}")
        variable = value.named(name).with_facts(volatile=declared.varies)
        if not declared.is_assigned:
            return (
                variable if value.literal_text is None else variable.with_form(Variable(value.literal_text))
            )
        self._shared.values[declared] = [value]
        values = [value, *self._shared.known_values.get(declared, ())]
        waits = any(one.facts.waits for one in values)
        variable = (
            variable.with_form(Variable()).with_facts(**either(*values)).with_facts(schema=None, waits=waits)
        )
        return request.items(variable.with_facts(borrowed=True)) if self._holds_items(declared) else variable

    def _holds_items(self, declared: Declared) -> bool:
        """Whether it is given only a requirement's items or nothing. It then holds their bare objects."""
        values = [one for one in self._shared.known_values.get(declared, ()) if not one.is_empty]
        return bool(values) and all(map(request.is_items, values))

    def _stored(self, declared: Declared, value: Expr) -> Expr:
        return request.bare(value) if self._holds_items(declared) and not value.is_empty else value
