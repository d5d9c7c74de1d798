"""Code for the tracing form, in either dialect: every call goes through the trace, and so does every test."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jinja2 import nodes
from jinja2.compiler import Frame, MacroRef, operators

from fn_templating.templates.codegen import Generator, call_of
from fn_templating.templates.jinja_internals import local
from fn_templating.templates.outline.branches import (
    ANY_LATER_LINES,
    ANYTHING,
    FORMAT_VERB,
    BranchText,
    LaterLines,
    last_printed,
    line_breaks_in,
    starts_line,
)
from fn_templating.templates.outline.changes import BranchChanges, Change, How
from fn_templating.templates.outline.line_breaks import LineBreaks
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.operations import (
    Definitions,
    Variable,
    branches_of,
    operation,
    variable_of,
)
from fn_templating.templates.tracing.constructs import Construct
from fn_templating.templates.tracing.trace import Trace

_IS_OURS = re.compile(r"iterate|(trace|t_\d+)\.\w+").fullmatch
_OWN_LOOP = (nodes.For, nodes.Macro, nodes.CallBlock)


class Outline:
    """What the generators of one program share. Compiled code finds it as `environment.outline`."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.constructs: dict[int, Construct] = {}

    @functools.cached_property
    def line_breaks(self) -> LineBreaks:
        return line_breaks_in(self.definitions)


class _Compiled(NamedTuple):
    """The pieces of Python by which compiled code refers to one construct."""

    # Gives the Construct, and the tuple of the variables that its changes start from.
    construct: str
    variables: str
    # The variables that it may assign, each with its position in that tuple.
    assigned: list[tuple[int, Variable]]


class _OpenLoop(NamedTuple):
    name: str
    # The decisions inside it that are open here.
    decisions: list[str]
    # By the id of each break and continue, the text that it skips.
    skipped: dict[int, str]


class TracingGenerator(Generator):
    """Compiles the tracing form. A dialect's own generator comes first among the bases, and rewrites nodes for it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._outline: Outline = self.environment.outline  # type: ignore[attr-defined]
        # These are not shared, as a library is compiled during a call, which may be stopped at any point.
        self._texts = BranchText(self._outline.definitions, self._outline.line_breaks)
        self._changes = BranchChanges(self._outline.definitions)
        self._loops: list[_OpenLoop] = []
        # Go's variables that have been given a value by this point of the code.
        self._locals: set[str] = set()
        self._macro: str | None = None
        # What is printed last before the statement that is being compiled.
        self._above: nodes.Node | None = None
        self._later_lines: dict[int, LaterLines] = {}

    def write_commons(self) -> None:
        super().write_commons()
        self.writeline(f"trace = context.parent[{Trace.NAME!r}]")
        self.writeline("concat = trace.sketcher.assemble")
        # Jinja checks the type of a namespace before it assigns to one, and ours may carry doubt.
        self.writeline("Namespace = trace.namespace_types")

    def _wrapped(self, before: str, node: nodes.Node, after: str, frame: Frame) -> None:
        self.write(before)
        self.visit(node, frame)
        self.write(after)

    def blockvisit(self, nodes: Iterable[nodes.Node], frame: Frame) -> None:
        outside = self._above
        super().blockvisit(self._noting_what_is_above(nodes), frame)
        self._above = outside

    def _noting_what_is_above(self, body: Iterable[nodes.Node]) -> Iterator[nodes.Node]:
        for node in body:
            after = last_printed(node) or self._above
            yield node
            self._above = after

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        self._later_lines = self._texts.later_lines(node, self._above)
        super().visit_Output(node, frame)

    def write_printed(self, node: nodes.Expr, frame: Frame, *finish: str) -> None:
        arguments = ", ".join((str(int(self._later_lines.get(id(node), 0))), *finish))
        self._wrapped("trace.printed(", node, f", {arguments})", frame)

    def start_write(self, frame: Frame, node: nodes.Node | None = None) -> None:
        super().start_write(frame, node)
        self.write("trace.printed(")

    def end_write(self, frame: Frame) -> None:
        self.write(")")
        super().end_write(frame)

    def write_callee(self, function: nodes.Expr, frame: Frame) -> None:
        if isinstance(function, nodes.InternalName) and _IS_OURS(function.name):
            super().write_callee(function, frame)  # The trace's own methods take doubt as it is.
        else:
            self._wrapped("trace.call(", function, ", ", frame)

    def write_argument(self, prefix: str, node: nodes.Expr, frame: Frame) -> None:
        if prefix.startswith("*"):
            self._wrapped(f"{prefix}trace.spread(", node, "), ", frame)
        else:
            super().write_argument(prefix, node, frame)

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        is_gathered = node.ctx == "load" and node.name in ("varargs", "kwargs")
        self.write("trace.gathered(" * is_gathered)
        super().visit_Name(node, frame)
        self.write(")" * is_gathered)

    def visit_NSRef(self, node: nodes.NSRef, frame: Frame) -> None:
        self.writeline(f"trace.namespace({frame.symbols.ref(node.name)})[{node.attr!r}]")

    def visit_Assign(self, node: nodes.Assign, frame: Frame) -> None:
        super().visit_Assign(node, frame)
        self._declare(node.target)

    def macro_body(self, node: nodes.Macro | nodes.CallBlock, frame: Frame) -> tuple[Frame, MacroRef]:
        outside = self._locals, self._loops, self._macro, self._above
        self._locals, self._loops, self._macro, self._above = set(), [], getattr(node, "name", None), None
        compiled = super().macro_body(node, frame)
        self._locals, self._loops, self._macro, self._above = outside
        return compiled

    def _text(self, body: Sequence[nodes.Node]) -> str:
        return self._texts.of(body, self._macro, self._above)

    def _may_end_document(self, node: nodes.Node) -> bool:
        return self._outline.definitions.keeps_documents or starts_line(node, self._above)

    def _declare(self, target: nodes.Node) -> None:
        self._locals |= {part.name for part in (target, *target.iter_child_nodes()) if _is_go_variable(part)}  # type: ignore[attr-defined]

    def visit_List(self, node: nodes.List | nodes.Tuple, frame: Frame) -> None:
        self.write(f"trace.sequence({'list' if isinstance(node, nodes.List) else 'tuple'}, [")
        for item in node.items:
            self._wrapped("", item, ", ", frame)
        self.write("])")

    def visit_Tuple(self, node: nodes.Tuple, frame: Frame) -> None:
        if node.ctx == "load":
            self.visit_List(node, frame)
        else:
            super().visit_Tuple(node, frame)

    def visit_Dict(self, node: nodes.Dict, frame: Frame) -> None:
        self.write("trace.mapping(")
        for pair in node.items:
            self._wrapped("(", pair.key, ", ", frame)
            self._wrapped("", pair.value, "), ", frame)
        self.write(")")

    def visit_Not(self, node: nodes.UnaryExpr, frame: Frame) -> None:
        self._wrapped("trace.negated(", node.node, ")", frame)

    def visit_Compare(self, node: nodes.Compare, frame: Frame) -> None:
        (operand,) = node.ops
        self.visit(call_of("compared", node.expr, nodes.Const(operators[operand.op]), operand.expr), frame)

    def visit_Include(self, node: nodes.Include, frame: Frame) -> None:
        super().visit_Include(_with_known_file(node), frame)

    def visit_Import(self, node: nodes.Import, frame: Frame) -> None:
        super().visit_Import(_with_known_file(node), frame)

    def visit_FromImport(self, node: nodes.FromImport, frame: Frame) -> None:
        super().visit_FromImport(_with_known_file(node), frame)

    # Decisions and loops.

    def _compiled(
        self, construct: Construct, body: Sequence[nodes.Node], frame: Frame, *result: str
    ) -> _Compiled:
        """result is the name under which body gives the value of an expression."""
        found = self._changes.of(body, self.name or "", self._macro, {*self._locals, *result})
        changes = [change for change in found if self._exists(change)]
        variables = sorted({change.variable for change in changes if change.variable})
        numbered = tuple(
            (variable and variables.index(variable), path, how) for variable, path, how in changes
        )
        later = _later_lines(body, self._texts) if self._outline.definitions.is_go else ()
        lines = tuple((variables.index(variable), text) for variable, text in later if variable in variables)
        construct = construct._replace(changes=numbered, later_lines=lines)
        self._outline.constructs[id(construct)] = construct
        references = [
            name if is_local else frame.symbols.find_ref(name) or f"resolve({name!r})"
            for name, is_local in variables
        ]
        assigned = {c.variable for c in changes if not c.path and c.how in (How.SET, How.SET_LONGER)}
        return _Compiled(
            f"environment.outline.constructs[{id(construct)}]",
            f"({''.join(f'{reference}, ' for reference in references)})",
            [(index, variable) for index, variable in enumerate(variables) if variable in assigned],
        )

    def _exists(self, change: Change) -> bool:
        """Whether the variable can be seen here. A Go variable that is declared inside a construct ends with it."""
        return not (change.variable and change.variable.is_local) or change.variable.name in self._locals

    def _joins(self, name: str, compiled: _Compiled, lineno: int, *more: bool) -> Iterator[nodes.Node]:
        """Statements that add a construct's doubt to each variable that it may assign."""
        for index, (variable, is_local) in compiled.assigned:
            source, target = (
                (local(variable), local(variable))
                if is_local
                else (nodes.Name(variable, "load"), nodes.Name(variable, "store"))
            )
            joined = call_of(f"{name}.joined", nodes.Const(index), source, *map(nodes.Const, more))
            yield nodes.Assign(target, joined).set_lineno(lineno)

    def _write_choice(
        self, node: nodes.Expr, test: nodes.Expr, sides: Sequence[nodes.Expr | None], frame: Frame
    ) -> None:
        """Write `and`, `or` or a conditional expression. A side that is None gives the value that was tested."""
        name = self.temporary_identifier()
        # As an assignment, so that the outline says which containers the result could be.
        body = [nodes.Assign(local(name), side or test) for side in sides]
        may_skip = isinstance(node, nodes.CondExpr) and node.expr2 is None
        compiled = self._compiled(Construct(node.lineno, has_else=True, may_skip=may_skip), body, frame, name)
        if_true, if_false = (side or local(f"{name}.tested") for side in sides)
        self._wrapped(f"({name} := trace.decision({compiled.construct})).chosen(", if_true, "", frame)
        self._wrapped(f" if {name}.decides(", test, f", {compiled.variables}) else ", frame)
        self._wrapped("", if_false, ")", frame)

    def visit_And(self, node: nodes.BinExpr, frame: Frame) -> None:
        self._write_choice(node, node.left, (node.right, None), frame)

    def visit_Or(self, node: nodes.BinExpr, frame: Frame) -> None:
        self._write_choice(node, node.left, (None, node.right), frame)

    def visit_CondExpr(self, node: nodes.CondExpr, frame: Frame) -> None:
        otherwise = node.expr2 or local("cond_expr_undefined('')")
        self._write_choice(node, node.test, (node.expr1, otherwise), frame)

    def visit_If(self, node: nodes.If, frame: Frame) -> None:
        name, branches, jumps = self.temporary_identifier(), branches_of(node), list(_jumps(node))
        construct = Construct(
            node.lineno,
            tuple(map(self._text, branches)),
            has_else=bool(node.else_ or node.elif_),
            has_break=nodes.Break in map(type, jumps),
            may_end_document=self._may_end_document(node),
        )
        later_tests = [other.test for other in node.elif_]
        compiled = self._compiled(construct, [*later_tests, *(s for body in branches for s in body)], frame)
        self.writeline(f"{name} = trace.decision({compiled.construct})", node)
        for number, branch in enumerate((node, *node.elif_)):
            self.newline(branch)
            self._wrapped(f"{name}.branch is None and {name}.test(", branch.test, ")", frame)
            branch.test = local(f"{name}.branch == {number}")
        loop = self._loops[-1] if jumps and self._loops else None
        self._write_if_uncertain(name, f"{name}.open({compiled.variables}, {loop and loop.name})", [], frame)
        if loop:
            loop.decisions.append(name)
        super().visit_If(node, frame)
        if loop:
            loop.decisions.pop()
        self._write_if_uncertain(
            name, f"{name}.close()", list(self._joins(name, compiled, node.lineno)), frame
        )

    def _write_if_uncertain(self, name: str, marks: str, statements: list[nodes.Node], frame: Frame) -> None:
        self.writeline(f"if {name}.doubt:")
        self.indent()
        if marks:
            self.simple_write(marks, frame)
        self.blockvisit(statements, frame)
        self.outdent()

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        name, jumps = self.temporary_identifier(), [jump for child in node.body for jump in _jumps(child)]
        texts = (ANYTHING,) if node.recursive else tuple(map(self._text, (node.body, node.else_)))
        construct = Construct(
            node.lineno,
            texts,
            has_else=bool(node.else_),
            has_break=nodes.Break in map(type, jumps),
            is_loop=True,
            may_skip=bool(node.test or jumps),
            may_end_document=self._may_end_document(node),
        )
        compiled = self._compiled(construct, [node], frame)
        self.newline(node)
        arguments = f", {compiled.variables}, {_shape(node.target)}, {node.recursive})"
        self._wrapped(f"{name} = trace.loop({compiled.construct}, ", node.iter, arguments, frame)
        self.simple_write(f"{name}.open()", frame)
        skipped = {
            id(jump): self._texts.of(rest, self._macro) for jump, rest in _skipped_by_jumps(node.body, [])
        }
        node.iter = local(name)
        node.test = node.test and call_of(f"{name}.admits", node.test).set_lineno(node.lineno)
        # Jinja makes the variable `loop` only for a body that mentions it.
        mentions_loop = any(
            found.name == "loop" for child in node.body for found in child.find_all(nodes.Name)
        )
        begin = call_of(
            f"{name}.begin_pass", nodes.Name("loop", "load") if mentions_loop else nodes.Const(None)
        )
        node.body[:0] = (
            nodes.ExprStmt(begin).set_lineno(node.lineno),
            *self._joins(name, compiled, node.lineno, False),
        )
        self._loops.append(_OpenLoop(name, [], skipped))
        self._declare(node.target)
        super().visit_For(node, frame)
        self._loops.pop()
        self.simple_write(f"{name}.close()", frame)
        self._write_if_uncertain(name, "", list(self._joins(name, compiled, node.lineno, True)), frame)

    def visit_Break(self, node: nodes.Break, frame: Frame) -> None:
        self._write_jump(node, frame)
        super().visit_Break(node, frame)

    def visit_Continue(self, node: nodes.Continue, frame: Frame) -> None:
        self._write_jump(node, frame)
        super().visit_Continue(node, frame)

    def _write_jump(self, node: nodes.Node, frame: Frame) -> None:
        if self._loops and (loop := self._loops[-1]).decisions:
            texts = (loop.skipped.get(id(node), ANYTHING),)
            rest = self._compiled(Construct(node.lineno, texts, may_end_document=True), [], frame)
            self.simple_write(f"trace.jumped({rest.construct}, {', '.join(loop.decisions)})", frame)


def _later_lines(body: Sequence[nodes.Node], texts: BranchText) -> Iterator[tuple[Variable | None, str]]:
    """Each variable that is given a string of several lines, with the lines after the first."""
    for statement in body:
        for node in (statement, *statement.find_all(nodes.Assign)):
            given = node.find_all(nodes.Const) if isinstance(node, nodes.Assign) else ()
            for text in (one.value for one in given if isinstance(one.value, str)):
                if "\n" in text.rstrip():
                    yield variable_of(node.target), FORMAT_VERB.sub(HOLE, text[text.index("\n") :])  # type: ignore[attr-defined]
            if isinstance(node, nodes.Assign) and _may_give_lines(node, texts):
                yield variable_of(node.target), ANY_LATER_LINES


def _may_give_lines(node: nodes.Assign, texts: BranchText) -> bool:
    """Whether the value is made with toYaml, or with a named template that has several lines."""
    applied = map(operation, node.find_all(nodes.Expr))
    is_yaml = any(one is not None and one.name == "go.toYaml" for one in applied)
    return is_yaml or (
        not isinstance(node.node, nodes.Const) and "\n" in texts.of([nodes.Output([node.node])]).strip()
    )


def _is_go_variable(node: nodes.Node) -> bool:
    variable = variable_of(node)
    return variable is not None and variable.is_local


def _with_known_file(node: Any) -> Any:
    if not isinstance(node.template, nodes.Const):
        node.template = call_of("trace.unfollowed", node.template).set_lineno(node.lineno)
    return node


def _shape(target: nodes.Node) -> Any:
    return tuple(map(_shape, target.items)) if isinstance(target, nodes.Tuple) else None


def _jumps(node: nodes.Node) -> Iterator[nodes.Node]:
    """Each break and continue in node that belongs to the loop around it."""
    if isinstance(node, nodes.Break | nodes.Continue):
        yield node
    elif isinstance(node, nodes.Stmt) and not isinstance(node, nodes.Output):
        inside = getattr(node, "else_", ()) if isinstance(node, _OWN_LOOP) else node.iter_child_nodes()
        for child in inside:
            yield from _jumps(child)


def _skipped_by_jumps(
    body: list[nodes.Node], after: list[nodes.Node]
) -> Iterator[tuple[nodes.Node, list[nodes.Node]]]:
    """Each break and continue in body, with the statements of the pass that it skips."""
    for position, node in enumerate(body):
        if isinstance(node, nodes.Break | nodes.Continue):
            yield node, after
        elif isinstance(node, nodes.If) and any(True for _ in _jumps(node)):
            for branch in branches_of(node):
                yield from _skipped_by_jumps(branch, [*body[position + 1 :], *after])
