r"""Translates a Go template to a Jinja syntax tree, so that both dialects share one compiler and its limits.

The tree uses none of Jinja's filters, tests, lookups or operators other than and, or and not. Wherever Go has rules
of its own, the tree calls a function of this package. Go's variables and its dot become numbered Python variables.
For example, `{{ range .zones }}- {{ upper . }}{{ end }}` becomes, in effect:

    go_0 = request                                            # The dot.
    go_1 = go_0                                               # The variable $.
    for go_2 in runtime.items(fields.read_1(go_0, 0, "zones")):
        output("- ", calls.go_upper(signatures.argument(go_2, "string", "upper")))

Each named template that is called becomes a macro. Every node has the line of its Go source:

    >>> tree = translate("zones:\n{{ range .zones }}- {{ upper . }}{{ end }}")
    >>> [(call.lineno, call.node.importname.rpartition(".")[2]) for call in tree.find_all(jinja.Call)]
    [(2, 'items'), (2, 'read_1'), (2, 'go_upper'), (2, 'argument')]
"""

from collections.abc import Iterable

from jinja2 import nodes as jinja

from fn_templating.errors import Fault
from fn_templating.templates.go import calls, emit, nodes, runtime
from fn_templating.templates.go.expressions import Expressions
from fn_templating.templates.go.fields import MISSING_KEY_RULES
from fn_templating.templates.go.nodes import Span, SyntaxFault
from fn_templating.templates.go.parser import parse
from fn_templating.templates.go.variables import BOXES, DOT, Library, Slot, Variables
from fn_templating.templates.jinja_internals import local

# Python's compiler has limits of its own not far above these.
MOST_NESTED_LOOPS = 16
MOST_NESTED_CALLS = 100
MOST_BRANCHES = 500


def translate(
    source: str, *, left: str = "{{", right: str = "}}", missing_key: str = "default"
) -> jinja.Template:
    """Translate a template, or raise SyntaxFault. The tree reads one variable, `request`, which is the first dot."""
    template = parse(source, calls.NAMES, left=left, right=right)
    library, rules = Library(template.definitions), MISSING_KEY_RULES[missing_key]
    root = _Body(template.definitions[nodes.ROOT_NAME], library, rules).translate("request")
    macros: list[jinja.Node] = []
    while library.pending:
        name, body = library.pending.pop()
        dot = f"{name}_dot"
        statements = _Body(body, library, rules).translate(dot)
        macros.append(jinja.Macro(name, [jinja.Name(dot, "param")], [], statements))
    table = [library.table()] if library.needs_table else []
    tree = jinja.Template([*macros, *table, *root])
    _place(tree, Span(0, 0, 1, 1))
    return tree


def printable_texts(source: str, *, left: str, right: str) -> list[str]:
    """List the template's own text that an action could print: its string constants, and the text in its defines."""
    texts = []
    for name, body in parse(source, calls.NAMES, left=left, right=right).definitions.items():
        for node in nodes.walk(body):
            if isinstance(node, nodes.Literal) and isinstance(node.value, str):
                texts.append(node.value)
            elif isinstance(node, nodes.Text) and name != nodes.ROOT_NAME:
                texts.append(node.text)
    return texts


def _place(root: jinja.Node, span: Span) -> None:
    """Give the span's line to `root`, and to each node below it that has no line yet."""
    level = [root]
    for _ in range(MOST_NESTED_CALLS):
        for node in level:
            node.lineno = span.line
        level = [child for node in level for child in node.iter_child_nodes() if child.lineno is None]
        if not level:
            return
    raise SyntaxFault(f"a pipeline passes the limit of {MOST_NESTED_CALLS} stages and nested calls", span)


class _Body:
    """Translates the whole template, or one definition."""

    def __init__(self, body: list[nodes.Node], library: Library, rules: int) -> None:
        self._body = body
        self._library = library
        self._scope = Variables(body, library.numbers)
        self._expressions = Expressions(self._scope, library, rules)
        # The loops around the code being translated, innermost last. A real range is None. The one-pass loop around
        # the else of a range (see _else) is the flag that passes a `continue` on to the real loop outside it.
        self._loops: list[Slot | None] = []
        self._branches = 0
        self._statements: list[jinja.Node] = []

    def translate(self, parameter: str) -> list[jinja.Node]:
        dot = self._scope.bind(DOT, self._scope.temporary())
        start = [dot.write(jinja.Name(parameter, "load")), self._scope.declare("$").write(dot.read())]
        statements = self._block(self._body)
        boxes = [emit.assign(BOXES, jinja.Dict([]))] if self._scope.uses_boxes else []
        return [*boxes, *start, *statements]

    def _block(self, body: list[nodes.Node], dot: Slot | None = None) -> list[jinja.Node]:
        """Translate a body in a scope of its own, and return its statements.

        If `dot` is given, it is the body's dot.
        """
        outside, self._statements = self._statements, []
        with self._scope.nested():
            if dot:
                self._scope.bind(DOT, dot)
            for node in body:
                self._node(node)
        statements, self._statements = self._statements, outside
        return statements

    def _add(self, statement: jinja.Node, span: Span) -> None:
        _place(statement, span)
        self._statements.append(statement)

    def _output(self, child: jinja.Expr, span: Span) -> None:
        _place(child, span)
        if self._statements and isinstance(last := self._statements[-1], jinja.Output):
            last.nodes.append(child)
        else:
            self._statements.append(jinja.Output([child], lineno=span.line))

    def _node(self, node: nodes.Node) -> None:
        match node:
            case nodes.Text() if node.text:
                self._output(jinja.TemplateData(node.text), node.span._replace(line=node.text_line))
            case nodes.Action() if node.pipeline.variables:
                self._evaluate(node.pipeline)
            case nodes.Action():
                code, go_type = self._expressions.commands(node.pipeline)
                self._output(
                    code if go_type == "string" else emit.call(runtime.show, code), node.pipeline.span
                )
            case nodes.Range():
                with self._scope.nested():
                    self._range(node.branches[0], node.otherwise)
            case nodes.Control():
                with self._scope.nested():
                    self._choice(node)
            case nodes.TemplateCall():
                self._template_call(node)
            case nodes.Break():
                self._add(jinja.Break(), node.tag.span)
            case nodes.Continue():
                for statement in self._continue():
                    self._add(statement, node.tag.span)

    def _evaluate(self, pipeline: nodes.Pipeline) -> tuple[jinja.Expr, list[Slot]]:
        """Add the statements that set a pipeline's variables. Returns the pipeline's value, and those variables."""
        code = self._expressions.commands(pipeline).code
        try:
            slots = self._scope.targets(pipeline)
        except Fault as fault:
            self._add(jinja.ExprStmt(emit.failure(fault)), pipeline.span)
            return code, []
        for slot in slots:
            self._add(slot.write(code, assigns=pipeline.assigns), pipeline.span)
            code = slot.read()
        return code, slots

    def _template_call(self, node: nodes.TemplateCall) -> None:
        dot = self._evaluate(node.pipeline)[0] if node.pipeline else jinja.Const(None)
        try:
            code = emit.call_macro(self._library.macro(node.name), dot)
        except Fault as fault:
            code = emit.failure(fault)
        self._output(code, node.tag.span)

    def _choice(self, node: nodes.Control) -> None:
        self._branches += len(node.branches)
        if self._branches > MOST_BRANCHES:
            raise SyntaxFault(f"else branches pass the limit of {MOST_BRANCHES}", node.branches[-1].tag.span)
        first, *later = [self._branch(node, branch) for branch in node.branches]
        first.elif_ = later
        first.else_ = self._block(node.otherwise.body) if node.otherwise else []
        self._statements.append(first)
        self._branches -= len(node.branches)

    def _branch(self, node: nodes.Control, branch: nodes.Branch) -> jinja.If:
        is_first, pipeline = branch is node.branches[0], branch.pipeline
        test = self._evaluate(pipeline)[0] if is_first else self._expressions.inline(pipeline).code
        dot = self._scope.temporary(is_boxed=not is_first) if isinstance(node, nodes.With) else None
        if dot and is_first:
            self._add(dot.write(test), pipeline.span)
            test = dot.read()
        elif dot:
            test = dot.store(test)
        made = emit.branch(test, self._block(branch.body, dot))
        _place(made, pipeline.span)
        return made

    def _range(self, branch: nodes.Branch, otherwise: nodes.Else | None) -> None:
        span = branch.pipeline.span
        value, variables = self._evaluate(branch.pipeline)
        targets = [self._scope.temporary() for _ in range(max(len(variables), 1))]
        dot = targets[-1]
        if self._loops:
            self._scope.enter_loop(branch.body)
        for slot in (dot, *variables[-1:]):
            slot.is_item = slot is dot or not branch.pipeline.assigns
        setting = [
            variable.write(target.read(), assigns=True)
            for variable, target in zip(variables, targets, strict=False)
        ]
        body = [*setting, *self._loop_body(branch.body, span, dot=dot)]
        for slot in variables:
            slot.is_item = False
        target, over = dot.read(), emit.call(runtime.items, value)
        if len(targets) > 1:
            target, over = (
                jinja.Tuple([slot.read() for slot in targets], "store"),
                emit.call(runtime.pairs, value),
            )
        if otherwise is None:
            self._add(emit.loop(target, over, body), span)
            return
        # Jinja's own `for ... else` will not do, since its else also runs if the first pass ends in break or
        # continue.
        visited = self._scope.temporary()
        self._add(visited.write(over), span)
        self._add(
            emit.branch(visited.read(), [emit.loop(target, visited.read(), body)], self._else(otherwise)),
            span,
        )

    def _loop_body(
        self, body: list[nodes.Node], span: Span, *, dot: Slot | None = None, continues: Slot | None = None
    ) -> list[jinja.Node]:
        if len(self._loops) == MOST_NESTED_LOOPS:
            raise SyntaxFault(f"ranges nest deeper than the limit of {MOST_NESTED_LOOPS} levels", span)
        self._loops.append(continues)
        declared_outside = len(self._scope.skippable)
        statements = self._block(body, dot)
        self._loops.pop()
        if left_over := self._scope.skippable[declared_outside:]:
            statements.insert(0, jinja.ExprStmt(emit.call(runtime.forget, local(BOXES), *left_over)))
        return statements

    def _else(self, otherwise: nodes.Else) -> list[jinja.Node]:
        """Translate the else of a range.

        In Go a `break` there leaves only the else, so it may need a loop of one pass.
        """
        if not _has_break(otherwise.body):
            return self._block(otherwise.body)
        continues = self._scope.temporary()
        body = self._loop_body(otherwise.body, otherwise.tag.span, continues=continues)
        once = emit.loop(continues.read(), jinja.List([jinja.Const(False)]), body)
        return [once, emit.branch(continues.read(), self._continue())]

    def _continue(self) -> list[jinja.Node]:
        continues = self._loops[-1]
        return [continues.write(jinja.Const(True)), jinja.Break()] if continues else [jinja.Continue()]


def _has_break(body: Iterable[nodes.Node]) -> bool:
    """Whether the body has a `break` of its own, rather than one that belongs to a range inside it."""
    return any(
        isinstance(node, nodes.Break)
        or (
            isinstance(node, nodes.If | nodes.With)
            and any(_has_break(part.body) for part in (*node.branches, node.otherwise) if part)
        )
        for node in body
    )
