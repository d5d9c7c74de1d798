"""Follows the statements of a unit's Jinja templates, to learn what is in scope where and what is printed.

Reading starts at the files that are rendered, and goes where they lead. A macro is read again at each call, with the
values of that call, so a library's code is judged only by the uses that this step makes of it. For example:

    {% macro bucket(spec, public=false) %}
    region: {{ spec.region }}
    {% if public %}acl: {{ spec.acl }}{% endif %}
    {% endmacro %}
    {{ bucket(xr.spec) }}

In this call `spec` is `xr.spec`, so `xr.spec.region` is checked against the XRD. `public` is false, so the `if` is
skipped, and the XRD need not declare `acl`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from jinja2 import nodes

from fn_templating.devtools.lint import jinja_macros
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import UNKNOWN, Flow, Origin, Value, either, mixed, present
from fn_templating.devtools.lint.jinja_expressions import Call, Expressions, Module
from fn_templating.devtools.lint.jinja_syntax import Parsed
from fn_templating.devtools.lint.jinja_variables import TemplateVariables
from fn_templating.devtools.lint.passages import Branch, Passage, Passages, Use
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import did_you_mean
from fn_templating.templates.files import is_import_only
from fn_templating.templates.jinja import vocabulary

_FileTag = nodes.Import | nodes.FromImport | nodes.Include | nodes.Extends

_POSITIONS = ("index", "index0", "revindex", "revindex0")
# After these, the output of a macro is still YAML.
_MOVES_TEXT = ("indent", "nindent", "trim")


@dataclass(eq=False)
class _Macro:
    """A macro, or the body of a call block."""

    file: str
    node: nodes.Macro | nodes.CallBlock
    closure: TemplateVariables


class JinjaReader:
    """Reads the Jinja files of one unit, and holds what they share: the flow, the passages and the macros."""

    def __init__(self, files: Mapping[str, Parsed | None], unit: Unit, findings: Findings) -> None:
        """`files` may parse on demand. It is asked for a library's file only once something uses that file."""
        self.files, self.unit, self.findings = files, unit, findings
        self.flow, self.passages = Flow(unit.schema, Source("", "")), Passages()
        self.macros: dict[int, _Macro] = {}
        self._called: set[int] = set()
        self._read: set[str] = set()
        self._modules: dict[str, Module] = {}

    def read(self) -> tuple[Flow, Passages]:
        own = [name for name in self.unit.files if name in self.files]
        for name in own:
            if not is_import_only(name):
                self.file(name, Use.RENDERED)
        # Unlike a library, the step's own files are meant for this step even where nothing uses them yet.
        for name in own:
            if name not in self._read:
                self.file(name, Use.UNUSED)
        while unused := [
            one for key, one in self.macros.items() if key not in self._called and one.file in own
        ]:
            for macro in unused:
                with self.flow.branch(UNKNOWN):
                    self.macro(macro, {parameter.name: UNKNOWN for parameter in macro.node.args}, Use.UNUSED)
        return self.flow, self.passages

    def file(
        self, name: str, use: Use, outer: TemplateVariables | None = None
    ) -> tuple[Passage | None, dict[str, Value]]:
        """Read a file that can see the variables of `outer`. Give its passage, and the variables that it sets."""
        self._read.add(name)
        if (parsed := self.files[name]) is None:
            return None, {}
        scope = TemplateVariables(self._given_variables(name, parsed), outer)
        return self._run(name, parsed.tree.body, parsed.whole(use), scope), scope.own()

    def module(self, name: str, outer: TemplateVariables | None) -> Module:
        if outer or name not in self._modules:
            parsed = self.files[name]
            exports = parsed.variables if parsed and parsed.has_all_variables else None
            module = self._modules[name] = Module(name, exports, {})
            module.values = self.file(name, Use.CAPTURED, outer)[1]
        return self._modules[name]

    def macro(self, macro: _Macro, given: dict[str, Value], use: Use) -> Passage | None:
        """Read a macro's body for one call. A parameter that is not in `given` takes its default."""
        self._called.add(id(macro.node))
        parsed, scope = self.files[macro.file], macro.closure.closure()
        assert parsed is not None
        # The macro may use any variable of its file. One that is not set yet at this call may be set before another.
        later = [name for name in parsed.variables - vocabulary.NAMES if name not in scope]
        names = (*later, *jinja_macros.SPECIAL_NAMES, *(parameter.name for parameter in macro.node.args))
        body = [*jinja_macros.defaults(macro.node, given), *macro.node.body]
        with scope.nested(dict.fromkeys(names, UNKNOWN) | given):
            return self._run(macro.file, body, parsed.body(parsed.offset(macro.node), use), scope)

    def _run(
        self, name: str, body: list[nodes.Node], passage: Passage, scope: TemplateVariables
    ) -> Passage | None:
        if self.passages.depth and not self.passages.has_room_for(passage):
            return None
        origin = Origin(passage.text.source, name in self.unit.libraries, self.flow.origin.is_sure)
        with self.passages.reading(passage), self.flow.inside(origin), self.flow.branch():
            _Statements(self, name, scope).block(body)
        return passage

    def _given_variables(self, name: str, parsed: Parsed) -> set[str] | None:
        """Give the names that a file may get from those that include or import it. None means that it may get any."""
        unit = self.unit
        is_lone_library = unit.is_operation is None and all(map(is_import_only, unit.files))
        if is_lone_library or not parsed.has_all_variables:
            return None
        others = [
            self.files[other]
            for other, source in unit.files.items()
            if other != name
            and other in self.files
            and (name not in unit.files or is_import_only(name) or name in source.text)
        ]
        if not all(one and one.has_all_variables for one in others):
            return None
        return {variable for one in others if one for variable in ("loop", *one.variables)}


class _Statements:
    """Reads one passage."""

    def __init__(self, reader: JinjaReader, name: str, scope: TemplateVariables) -> None:
        parsed = reader.files[name]
        assert parsed is not None
        self._reader, self._name, self._parsed, self._scope = reader, name, parsed, scope
        self._flow, self._passages, self._findings = reader.flow, reader.passages, reader.findings
        self._expressions = Expressions(parsed, scope, self._flow, self._findings, self._call)
        self._value = self._expressions.value
        # This is the expression that is being printed, and the body of its call block if it has one. A macro that is
        # called by exactly that node prints in place. Any other call gives a value.
        self._printed_call: tuple[nodes.Node | None, Value | None] = None, None

    def block(self, body: Iterable[nodes.Node]) -> None:
        for node in body:
            self._statement(node)

    def _statement(self, node: nodes.Node) -> None:
        match node:
            case nodes.Output():
                self._output(node)
            case nodes.If():
                self._if(node)
            case nodes.For():
                self._for(node)
            case nodes.Assign():
                value = self._flow.under_conditions(self._value(node.node))
                self._assign(node.target, value, {name.name for name in _names_in(node.node)})
            case nodes.AssignBlock():
                self._set_block(node)
            case nodes.Macro():
                macro = self._reader.macros[id(node)] = _Macro(self._name, node, self._scope.closure())
                self._scope.assign(node.name, Value(constant=macro), 0)
            case nodes.CallBlock():
                body = self._reader.macros[id(node)] = _Macro(self._name, node, self._scope.closure())
                self._print(node.call, Value(constant=body))
            case nodes.With():
                pairs = zip(node.targets, map(self._value, node.values), strict=True)
                self._nested(node.body, {n.name: value for target, value in pairs for n in _names_in(target)})
            case nodes.Import() | nodes.FromImport() | nodes.Include() | nodes.Extends():
                self._import(node)
            case _:
                self._other_statement(node)

    def _output(self, node: nodes.Output) -> None:
        for child in node.nodes:
            if not isinstance(child, nodes.TemplateData):
                self._print(child)

    def _set_block(self, node: nodes.AssignBlock) -> None:
        passage = self._parsed.body(self._parsed.offset(node), Use.CAPTURED)
        with self._passages.reading(passage):
            self._nested(node.body, {})
        value = present(_result_of(passage))
        if node.filter:
            self._value(node.filter)
        self._assign(node.target, value.without_text() if node.filter else value)

    def _other_statement(self, node: nodes.Node) -> None:
        """A statement such as `do`, `filter` or `block` only has its expressions and its body read."""
        for part in node.iter_child_nodes(exclude=("body",)):
            self._value(part)
        self._nested(getattr(node, "body", ()), {"super": UNKNOWN})

    def _nested(self, body: Iterable[nodes.Node], variables: dict[str, Value]) -> None:
        with self._scope.nested(variables):
            self.block(body)

    def _print(self, node: nodes.Expr, caller: Value | None = None) -> None:
        subject: nodes.Node | None = node
        while (
            isinstance(subject, nodes.Filter)
            and subject.name in _MOVES_TEXT
            and _has_plain_arguments(subject)
        ):
            subject = subject.node
        self._printed_call = subject, caller
        value = self._value(subject)
        if subject is not node and not isinstance(value.constant, Passage):
            value = mixed(value)
        self._note(node, value)

    def _note(self, node: nodes.Node, value: Value) -> None:
        """Record the value that the tag around `node` prints."""
        passage, start = self._passages.current, self._parsed.tag_start(self._parsed.offset(node))
        value = passage.values[start] = self._flow.printed(value)
        # What captured text needs is reported where it is printed, since the conditions there may settle it.
        if isinstance(value.constant, Passage) and not value.needs:
            passage.inner[start] = value.constant

    def _call(self, callee: Value, call: Call) -> Value:
        if not isinstance(macro := callee.constant, _Macro):
            return UNKNOWN
        node, caller = self._printed_call
        given = jinja_macros.bound(macro.node, call)
        if fault := jinja_macros.fault_in(macro.node, call):
            offset = self._parsed.offset(call.node.node, isinstance(call.node.node, nodes.Getattr))
            self._findings.add_fault(Rule.MACRO_ARGUMENTS, self._parsed.source, offset, fault)
        is_printed = node is call.node and self._passages.current.use is not Use.CAPTURED
        if node is call.node and caller:
            given["caller"] = caller
        passage = self._reader.macro(macro, given, Use.PRINTED if is_printed else Use.CAPTURED)
        return _result_of(passage) if passage else UNKNOWN

    def _assign(self, target: nodes.Node, value: Value, made_from: Iterable[str] = ()) -> None:
        if isinstance(target, nodes.NSRef):
            self._scope.assign(target.name, either(self._scope.peek(target.name), value), 0)
        for name in _names_in(target):
            one = value if name is target else present(mixed(value))
            self._scope.assign(name.name, one, self._parsed.offset(name), accumulates=name.name in made_from)

    def _if(self, node: nodes.If) -> None:
        conditions, outcomes, states, rest = [], [], list[Branch](), Branch.POSSIBLE
        with self._flow.branch():
            for branch in (node, *node.elif_):
                if rest is Branch.NEVER:
                    states.append(rest)
                    continue
                conditions.append(self._value(branch.test))
                self._flow.add_condition(conditions[-1])
                state, rest = self._states_after_test(branch.test, rest)
                states.append(state)
                outcomes += self._branch(branch.body, state)
            outcomes += self._branch(node.else_, rest)
        self._note_branches(node, [*states, rest])
        self._scope.merge(outcomes)
        if any(map(_leaves, (*node.body, *node.else_))):
            self._flow.add_condition(mixed(*conditions))

    def _states_after_test(self, test: nodes.Node, so_far: Branch) -> tuple[Branch, Branch]:
        """Say whether the branch with this test can run, and whether the branches after it can."""
        if not self._passages.is_in_call:
            return so_far, so_far
        if (truth := jinja_macros.truth_of(test, self._scope)) is not None:
            return (so_far, Branch.NEVER) if truth else (Branch.NEVER, so_far)
        state = Branch.UNSURE if jinja_macros.depends_on_arguments(test, self._scope) else so_far
        return state, state

    def _branch(self, body: list[nodes.Node], state: Branch) -> list[dict[str, Value]]:
        """Read a branch, and give a list of one map with what it assigns. The list is empty if it never runs."""
        if state is Branch.NEVER:
            return []
        with (
            self._scope.alternative() as assigned,
            self._flow.branch(),
            self._flow.inside(self._origin_in(state)),
        ):
            self.block(body)
        return [assigned]

    def _origin_in(self, state: Branch) -> Origin:
        return self._flow.origin._replace(is_sure=False) if state is Branch.UNSURE else self._flow.origin

    def _note_branches(self, node: nodes.Node, states: list[Branch]) -> None:
        self._passages.current.branches[self._parsed.tag_start(self._parsed.offset(node))] = states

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
                self._flow.add_condition(self._value(node.test))
            is_sure = items.reads or not self._passages.is_in_call
            self._note_branches(node, [state := Branch.POSSIBLE if is_sure else Branch.UNSURE])
            with self._flow.inside(self._origin_in(state)):
                self.block(node.body)
        self._nested(node.else_, {})

    def _import(self, node: _FileTag) -> None:
        name, offset = self._value(node.template).constant, self._parsed.offset(node.template)
        module = self._read_file(node, name, offset) if isinstance(name, str) else None
        if isinstance(node, nodes.Import):
            self._scope.assign(node.target, Value(constant=module), 0)
        elif isinstance(node, nodes.FromImport):
            for entry in node.names:
                exported, alias = (entry, entry) if isinstance(entry, str) else entry
                value = UNKNOWN
                if module:
                    place = self._parsed.source.text.find(exported, offset + len(module.file) + 2)
                    value = self._expressions.exported(module, exported, max(place, offset))
                self._scope.assign(alias, value, 0)

    def _read_file(self, node: _FileTag, name: str, offset: int) -> Module | None:
        """Read the file that a tag names. Only an import of a file that exists gives a module."""
        reader = self._reader
        outer = self._scope if getattr(node, "with_context", True) else None
        if name not in reader.files:
            if not getattr(node, "ignore_missing", False):
                self._check_missing(name, offset)
        elif isinstance(node, nodes.Import | nodes.FromImport):
            return reader.module(name, outer)
        elif isinstance(node, nodes.Extends):
            reader.file(name, Use.PRINTED, outer)
        else:
            use = Use.CAPTURED if self._passages.current.use is Use.CAPTURED else Use.PRINTED
            if passage := reader.file(name, use, outer)[0]:
                self._note(node, _result_of(passage))
        return None

    def _check_missing(self, name: str, offset: int) -> None:
        unit = self._reader.unit
        if name not in unit.neighbours and (severity := unit.missing_import):
            message = f"there is no file '{name}'"
            hint = did_you_mean(name, [*self._reader.files, *unit.neighbours])
            self._findings.add(Rule.UNKNOWN_IMPORT, self._parsed.source, offset, message, hint, severity)


def _result_of(passage: Passage) -> Value:
    """Make the value that stands for a passage's text.

    If the text was captured, what it needs moves to this value, to be checked where that is printed. If it was
    printed in place, its own tags are checked, and the value needs nothing.
    """
    value = mixed(*passage.values.values())
    if passage.use is Use.CAPTURED:
        passage.values = {start: present(one) for start, one in passage.values.items()}
    return replace(value if passage.use is Use.CAPTURED else present(value), constant=passage)


def _has_plain_arguments(node: nodes.Filter) -> bool:
    return all(isinstance(child, nodes.Const) for child in node.iter_child_nodes(exclude=("node",)))


def _names_in(node: nodes.Node) -> list[nodes.Name]:
    return [node] if isinstance(node, nodes.Name) else list(node.find_all(nodes.Name))


def _leaves(node: nodes.Node) -> bool:
    """Say whether a statement fails, waits or leaves a loop, so that the code after its `if` counts only otherwise."""
    if isinstance(node, nodes.Output | nodes.ExprStmt):
        return any(getattr(call.node, "name", None) in ("fail", "wait") for call in node.find_all(nodes.Call))
    return isinstance(node, nodes.Break | nodes.Continue)
