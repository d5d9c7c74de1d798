"""Follows values through a Go template, and notes what each action prints.

The reader goes through every branch once, with a `flow.Value` for dot and for each variable. For example:

    {{ $spec := .observed.composite.resource.spec }}
    {{ with $spec.network }}
    cidr: {{ .cidr }}
    {{ end }}

Here `$spec` is the path `xr.spec`, and dot inside the `with` is `xr.spec.network`. So the third line reads
`xr.spec.network.cidr`, which is checked against the XRD. A definition is read again at each call, with that call's
dot.
"""

import re
from collections import ChainMap
from dataclasses import replace

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import (
    OBSERVED,
    REQUEST,
    UNKNOWN,
    XR,
    Flow,
    Value,
    concatenated,
    data,
    either,
    map_of,
    mixed,
    present,
)
from fn_templating.devtools.lint.passages import Branch, Passage, Passages, Tagged, Use
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Wild
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import did_you_mean
from fn_templating.templates.go import calls, functions, nodes

# Most functions forgive a missing value. These print it as <nil>, or fail.
_UNFORGIVING = frozenset("printf print toString b64enc b64dec lower upper title trim trunc replace".split())
_MOVES_TEXT = ("indent", "nindent")
_PRINTS_NOTHING = Value(constant="")

_Argument = tuple[Value, int]


class GoReader:
    """Reads the Go templates of one unit: first the main text, and then the definitions that nothing called."""

    def __init__(self, template: nodes.Template, text: Tagged, unit: Unit, findings: Findings) -> None:
        self._template, self._text, self._unit, self._findings = template, text, unit, findings
        self._source = text.source
        self._flow, self._passages = Flow(unit.schema, text.source), Passages()
        self._variables: ChainMap[str, Value] = ChainMap()
        self._used: set[str] = set()
        # These variables are assigned again somewhere. A loop may use one above that line, so its text is never
        # known.
        self._reassigned = {found[1] for tag in text.tags if (found := re.match(r"(\$\w+)\s*=", tag.code))}
        defines = (node for node in template.body if isinstance(node, nodes.Define))
        self._openings = {
            node.name: node.tag.span.start for node in defines if node.body is template.definitions[node.name]
        }

    def read(self) -> tuple[Flow, Passages]:
        self._run(nodes.ROOT_NAME, data(REQUEST), 0, Use.RENDERED)
        for name in self._template.definitions:
            if name not in self._used:
                with self._flow.branch(UNKNOWN):
                    self._run(name, UNKNOWN, 0, Use.UNUSED)
        return self._flow, self._passages

    def _run(self, name: str, dot: Value, offset: int, use: Use = Use.PRINTED) -> Value:
        """Read the template or definition `name` with this dot. The result has the passage as its constant."""
        definitions = self._template.definitions
        self._used.add(name)
        if name not in definitions:
            if severity := self._unit.missing_import:
                message, hint = f'there is no template "{name}"', did_you_mean(name, definitions)
                # Go looks for it only when it gets here.
                severity = Severity.WARNING if self._flow.is_conditional else severity
                self._findings.add(Rule.UNKNOWN_IMPORT, self._source, offset, message, hint, severity)
            return UNKNOWN
        opening = self._openings.get(name)
        passage = self._text.whole(use) if opening is None else self._text.body(opening, use)
        if use is Use.PRINTED and not self._passages.has_room_for(passage):
            return UNKNOWN
        outside, self._variables = self._variables, ChainMap({"$": dot})
        with self._passages.reading(passage):
            self._block(definitions[name], dot)
        self._variables = outside
        return Value(constant=passage)

    def _block(self, body: list[nodes.Node], dot: Value) -> None:
        self._variables = self._variables.new_child()
        for node in body:
            match node:
                case nodes.Action():
                    value = self._pipeline(node.pipeline, dot)
                    if not node.pipeline.variables:
                        self._print(value, node.tag)
                case nodes.Control():
                    self._control(node, dot)
                case nodes.TemplateCall():
                    if node.block:
                        self._openings.setdefault(node.name, node.tag.span.start)
                    given = self._pipeline(node.pipeline, dot) if node.pipeline else UNKNOWN
                    self._print(self._run(node.name, given, node.tag.span.start), node.tag)
        self._variables = self._variables.parents

    def _print(self, value: Value, tag: nodes.Tag) -> None:
        passage, start = self._passages.current, self._text.tag_start(tag.span.start)
        passage.values[start] = self._flow.printed(value)
        if isinstance(value.constant, Passage):
            passage.inner[start] = value.constant

    def _control(self, node: nodes.Control, dot: Value) -> None:
        self._variables, conditions = self._variables.new_child(), []
        if self._passages.is_in_call:
            start = self._text.tag_start(node.branches[0].tag.span.start)
            self._passages.current.branches[start] = [Branch.UNSURE] * (len(node.branches) + 1)
        with self._flow.branch():
            for branch in node.branches:
                value = self._pipeline(branch.pipeline, dot)
                if isinstance(node, nodes.Range):
                    position = self._flow.position(value, branch.tag.span.start, may_be_key=True)
                    value = self._flow.item(value)
                    names = [variable.name for variable in reversed(branch.pipeline.variables)]
                    self._variables.update(zip(names, (value, position), strict=False))
                conditions.append(value)
                self._flow.add_condition(value)
                self._block(branch.body, dot if isinstance(node, nodes.If) else value)
            if node.otherwise:
                self._block(node.otherwise.body, dot)
        self._variables = self._variables.parents
        if isinstance(node, nodes.If) and any(
            _leaves(one) for branch in node.branches for one in branch.body
        ):
            self._flow.add_condition(mixed(*conditions))

    def _pipeline(self, pipeline: nodes.Pipeline, dot: Value) -> Value:
        piped: list[_Argument] = []
        for command in pipeline.commands:
            arguments = [(self._operand(one, dot), one.span.start) for one in command.arguments] + piped
            if isinstance(command.head, nodes.Function):
                value = self._call(command.head, arguments)
            else:
                value = self._operand(command.head, dot)
            piped = [(value, command.span.start)]
        for variable in pipeline.variables:
            name, settled = variable.name, self._flow.under_conditions(value)
            if name in self._reassigned or isinstance(value.constant, Passage):
                settled = settled.without_text()
            holder = next((scope for scope in self._variables.maps if name in scope), None)
            if not pipeline.assigns or holder is None or holder is self._variables.maps[0]:
                self._variables[name] = settled
            else:
                holder[name] = either(holder[name], settled)
        return value

    def _operand(self, node: nodes.Operand, dot: Value) -> Value:
        match node:
            case nodes.Literal():
                return Value(constant=node.value)
            case nodes.Dot():
                return dot
            case nodes.Variable():
                return self._variables.get(node.name, UNKNOWN)
            case nodes.Function():
                return self._call(node, [])
            case nodes.Pipeline():
                return self._pipeline(node, dot)
        value, offset = self._operand(node.of, dot), node.span.end - len(".".join(node.names))
        for name in node.names:
            value = self._flow.field(value, name, offset)
            offset += len(name) + 1
        return value

    def _call(self, function: nodes.Function, arguments: list[_Argument]) -> Value:
        name, offset = function.name, function.span.start
        values = [value for value, _ in arguments]
        if name not in calls.NAMES:
            message, hint = f'function "{name}" not defined', did_you_mean(name, calls.NAMES)
            self._findings.add(Rule.UNKNOWN_HELPER, self._source, offset, message, hint)
            return UNKNOWN
        known = (
            self._call_on_collection(name, arguments, offset)
            or self._call_that_chooses(name, values)
            or self._call_of_crossplane(name, arguments, offset)
            or _call_on_text(name, values)
        )
        if known:
            return known
        result = mixed(*values) if name in _UNFORGIVING else present(mixed(*values))
        return self._flow.unstable(name, result, offset) if name in functions.UNSTABLE else result

    def _call_on_collection(self, name: str, arguments: list[_Argument], offset: int) -> Value | None:
        """The result of a function that reads, makes or changes a map or a list. It is None for any other."""
        flow, values = self._flow, [value for value, _ in arguments]
        match name, values:
            case "index", [holder, *_]:
                return flow.fields(holder, arguments[1:])
            case "get" | "hasKey", [holder, _]:
                return present(flow.fields(holder, arguments[1:]))
            case "dig", [_, *_, fallback, holder]:
                return flow.defaulted(flow.fields(holder, arguments[:-2]), fallback)
            case "first" | "last", [items]:
                return flow.field(items, Wild.KEY, offset)
            case "dict", _:
                return map_of(list(zip(values[::2], values[1::2], strict=False)))
            case "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite", [target, *_]:
                flow.note_change(target)
                return UNKNOWN
        return None

    def _call_that_chooses(self, name: str, values: list[Value]) -> Value | None:
        """The result of a function that gives back one of its arguments. It is None for any other."""
        match name, values:
            case ("default", [fallback, value]) | ("or" | "coalesce", [value, fallback]):
                return self._flow.defaulted(value, fallback)
            case "ternary" | "or" | "coalesce", _:
                return either(*values)
            case "current", [value]:
                return value
        return None

    def _call_of_crossplane(self, name: str, arguments: list[_Argument], offset: int) -> Value | None:
        """The result of a function that function-go-templating adds to Sprig's. It is None for any other."""
        flow, values = self._flow, [value for value, _ in arguments]
        match name, values:
            case "getCompositeResource", _:
                return data(XR)
            case "getComposedResource" | "getComposedConnectionDetails", [_, _]:
                part = "resource" if name == "getComposedResource" else "connectionDetails"
                return flow.field(flow.fields(data(OBSERVED), arguments[1:]), part, offset)
            case "getExtraResources" | "getExtraResourcesFromContext", _:
                return data((*REQUEST, "extraResources", Wild.KEY))
            case "setResourceNameAnnotation", [key]:
                self._passages.current.keys[self._text.tag_start(offset)] = flow.printed(key)
                return mixed(key)
            case "include", [Value(constant=str(template)), given]:
                return self._run(template, given, offset)
        return None


def _call_on_text(name: str, values: list[Value]) -> Value | None:
    """The result of a function whose text lint can partly work out. It is None for any other."""
    match name, values:
        case _, [_, Value(constant=Passage()) as text] if name in _MOVES_TEXT:
            return text
        case "printf", [Value(constant=str(form)), *rest] if pieces := _formatted(form, rest):
            return concatenated(*pieces)
        # It puts a space between two numbers.
        case "print", _ if not any(isinstance(value.constant, int) for value in values):
            return concatenated(*values)
        case "quote", [value]:
            return replace(present(mixed(value)), pattern=value.text)
        case "fail", _:
            return _PRINTS_NOTHING
    return None


def _formatted(form: str, values: list[Value]) -> list[Value]:
    """Split what `printf` gives into its texts and values. The list is empty unless each verb is %s, %d or %v."""
    texts = re.split("%[sdv]", form)
    if len(texts) != len(values) + 1 or any("%" in text for text in texts):
        return []
    pairs = zip(texts, [*values, _PRINTS_NOTHING], strict=True)
    return [piece for text, value in pairs for piece in (Value(constant=text), value)]


def _leaves(node: nodes.Node) -> bool:
    """Say whether a node is a `fail`, `break` or `continue`, so that the code after its `if` runs only otherwise."""
    if isinstance(node, nodes.Action):
        return any(isinstance(part, nodes.Function) and part.name == "fail" for part in nodes.walk([node]))
    return isinstance(node, nodes.Break | nodes.Continue)
