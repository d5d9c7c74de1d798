"""Follows a Jinja template's statements: what is in scope where, and what is printed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from jinja2 import nodes

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import UNKNOWN, Flow, Value, either, mixed, present
from fn_templating.devtools.lint.jinja_expressions import Expressions, Module
from fn_templating.devtools.lint.jinja_syntax import Parsed
from fn_templating.devtools.lint.jinja_variables import TemplateVariables
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.tags import tag_at
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import did_you_mean
from fn_templating.templates.files import is_import_only
from fn_templating.templates.jinja import vocabulary

_POSITIONS = ("index", "index0", "revindex", "revindex0")


class JinjaReader:
    def __init__(self, name: str, files: Mapping[str, Parsed | None], unit: Unit, findings: Findings) -> None:
        parsed = files[name]
        assert parsed is not None
        self._parsed, self._files, self._unit, self._findings = parsed, files, unit, findings
        self._flow = Flow(unit.schema)
        self._scope = TemplateVariables(self._given_variables(name))
        self._expressions = Expressions(parsed, self._scope, self._flow, findings)
        self._value = self._expressions.value
        # What is printed inside {% set x %}, which reaches the output only if x does.
        self._captured: list[Value] | None = None

    def read(self) -> Flow:
        self._block(self._parsed.tree.body)
        return self._flow

    def _given_variables(self, name: str) -> set[str] | None:
        """Those that a file may get from one that includes it. None if there is no telling."""
        others = [parsed for other, parsed in self._files.items() if other != name]
        if not self._parsed.has_all_variables:
            return None
        if name in self._unit.files and not is_import_only(name):
            others = [one for one in others if one is None or name in one.source.text]
        elif self._unit.is_operation is None and all(map(is_import_only, self._unit.files)):
            return None
        if not all(one and one.has_all_variables for one in others):
            return None
        return {variable for one in others if one for variable in ("loop", *one.variables)}

    def _block(self, body: Iterable[nodes.Node]) -> None:
        for node in body:
            self._statement(node)

    def _statement(self, node: nodes.Node) -> None:
        match node:
            case nodes.Output():
                for child in node.nodes:
                    if not isinstance(child, nodes.TemplateData):
                        self._print(child)
            case nodes.If():
                self._if(node)
            case nodes.For():
                self._for(node)
            case nodes.Assign():
                value = self._flow.settled(self._value(node.node))
                self._assign(node.target, value, {name.name for name in _names_in(node.node)})
            case nodes.AssignBlock():
                outside, self._captured = self._captured, []
                self._nested(node.body, {})
                value, self._captured = mixed(*self._captured), outside
                if node.filter:
                    self._value(node.filter)
                self._assign(node.target, present(value))
            case nodes.Macro() | nodes.CallBlock():
                self._macro(node)
            case nodes.With():
                pairs = zip(node.targets, map(self._value, node.values), strict=True)
                self._nested(node.body, {n.name: value for target, value in pairs for n in _names_in(target)})
            case nodes.Import() | nodes.FromImport() | nodes.Include() | nodes.Extends():
                self._import(node)
            case _:
                for part in node.iter_child_nodes(exclude=("body",)):
                    self._value(part)
                self._nested(getattr(node, "body", ()), {"super": UNKNOWN})

    def _nested(self, body: Iterable[nodes.Node], variables: dict[str, Value]) -> None:
        with self._scope.nested(variables):
            self._block(body)

    def _print(self, node: nodes.Expr) -> None:
        value = self._value(node)
        if self._captured is None:
            self._flow.printed(value, self._start_of(node))
        else:
            self._captured.append(self._flow.settled(value))

    def _start_of(self, node: nodes.Expr) -> int:
        """Where the code of the tag that prints node begins."""
        offset = self._parsed.offset(node)
        tag = tag_at(self._parsed.tags, offset)
        return tag.code_start if tag else offset

    def _assign(self, target: nodes.Node, value: Value, made_from: Iterable[str] = ()) -> None:
        if isinstance(target, nodes.NSRef):
            self._scope.assign(target.name, either(self._scope.peek(target.name), value), 0)
        for name in _names_in(target):
            one = value if name is target else present(mixed(value))
            self._scope.assign(name.name, one, self._parsed.offset(name), accumulates=name.name in made_from)

    def _if(self, node: nodes.If) -> None:
        conditions, outcomes = [], []
        with self._flow.branch():
            for branch in (node, *node.elif_):
                conditions.append(self._value(branch.test))
                self._flow.guard(conditions[-1])
                with self._scope.alternative() as assigned, self._flow.branch():
                    self._block(branch.body)
                outcomes.append(assigned)
            with self._scope.alternative() as assigned:
                self._block(node.else_)
        self._scope.merge([*outcomes, assigned])
        if any(map(_leaves, (*node.body, *node.else_))):
            self._flow.guard(mixed(*conditions))

    def _for(self, node: nodes.For) -> None:
        method = node.iter.node if isinstance(node.iter, nodes.Call) else node.iter
        name = method.attr if isinstance(method, nodes.Getattr) else getattr(method, "name", None)
        items = self._value(node.iter)
        item, targets = self._flow.item(items), [target.name for target in _names_in(node.target)]
        variables = dict.fromkeys(targets, replace(item, path=None, needs=frozenset()))
        is_map = self._flow.type_of(items) == "object"
        if len(targets) == 2 and name in ("items", "dictsort"):
            variables[targets[1]] = item
        elif len(targets) == 1 and name not in ("items", "dictsort") and (name == "values" or not is_map):
            variables[targets[0]] = item
        position = self._flow.position(items, self._parsed.offset(node))
        variables["loop"] = Value(members=tuple((word, position) for word in _POSITIONS))
        with self._scope.nested(variables, is_loop=True), self._flow.branch(item, Value(reads=items.reads)):
            if node.test:
                self._flow.guard(self._value(node.test))
            self._block(node.body)
        self._nested(node.else_, {})

    def _macro(self, node: nodes.Macro | nodes.CallBlock) -> None:
        if isinstance(node, nodes.Macro):
            self._scope.assign(node.name, UNKNOWN, 0)
        else:
            self._value(node.call)
        names = ("varargs", "kwargs", "caller", *(argument.name for argument in node.args))
        # It may be called after variables below it are set, and under any condition.
        later = {
            name: UNKNOWN for name in self._parsed.variables - vocabulary.NAMES if name not in self._scope
        }
        with self._scope.nested(later | dict.fromkeys(names, UNKNOWN)), self._flow.branch(UNKNOWN):
            for default in node.defaults:
                self._value(default)
            self._block(node.body)

    def _import(self, node: nodes.Import | nodes.FromImport | nodes.Include | nodes.Extends) -> None:
        name, module = self._value(node.template).constant, None
        offset = self._parsed.offset(node.template)
        if isinstance(name, str) and name in self._files:
            parsed = self._files[name]
            if parsed and parsed.has_all_variables:
                module = Module(name, parsed.variables)
        elif isinstance(name, str) and not getattr(node, "ignore_missing", False):
            self._check_missing(name, offset)
        if isinstance(node, nodes.Import):
            self._scope.assign(node.target, Value(constant=module), 0)
        elif isinstance(node, nodes.FromImport):
            for entry in node.names:
                exported, alias = (entry, entry) if isinstance(entry, str) else entry
                if module:
                    place = self._parsed.source.text.find(exported, offset + len(module.file) + 2)
                    self._expressions.check_export(module, exported, max(place, offset))
                self._scope.assign(alias, UNKNOWN, 0)

    def _check_missing(self, name: str, offset: int) -> None:
        if name not in self._unit.neighbours and (severity := self._unit.missing_import):
            message = f"there is no file '{name}'"
            hint = did_you_mean(name, [*self._files, *self._unit.neighbours])
            self._findings.add(Rule.UNKNOWN_IMPORT, self._parsed.source, offset, message, hint, severity)


def _names_in(node: nodes.Node) -> list[nodes.Name]:
    return [node] if isinstance(node, nodes.Name) else list(node.find_all(nodes.Name))


def _leaves(node: nodes.Node) -> bool:
    """Whether what follows the branch with this statement is skipped, or held back."""
    if isinstance(node, nodes.Output | nodes.ExprStmt):
        return any(getattr(call.node, "name", None) in ("fail", "wait") for call in node.find_all(nodes.Call))
    return isinstance(node, nodes.Break | nodes.Continue)
