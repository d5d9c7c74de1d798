"""Turns the syntax tree of a Jinja template into Python code.

Jinja's own generator reads fields, calls methods and applies operators with plain Python. This one writes a call to
a function of this package for each, so that absence, the limits and the sandbox apply everywhere. For example:

    xr.spec.size              field_2(xr, 'spec', 'size')
    name ~ "-db"              joined(name, '-db')
    size * 2                  arithmetic(size, '*', 2, 1)
    name.split(".")           call_method(name, 'split', '.')
    name | upper              filter_upper(name)
    for zone in zones         for zone in items_of(zones)

The real code also renames each variable and checks that it is set. `Vocabulary.runtime` holds the functions under
these names. Habits from Go, Helm and Ansible that would silently give a wrong result are refused here, with a hint.
"""

import re
from typing import Any

from jinja2 import nodes
from jinja2.compiler import Frame, operators
from jinja2.idtracking import Symbols
from jinja2.visitor import NodeTransformer

from fn_templating.errors import Fault
from fn_templating.templates.codegen import Generator, call_of
from fn_templating.templates.documents import annotations
from fn_templating.templates.jinja import directives, habits, vocabulary, yaml_text
from fn_templating.templates.jinja.calls import STORING_METHODS
from fn_templating.templates.jinja.variables import names_set_in
from fn_templating.templates.jinja.whitespace.includes import MARGIN
from fn_templating.templates.jinja_internals import ImportWriter, is_local, local, passed_argument
from fn_templating.templates.outline.operations import constant_of

_STARTS_DOCUMENT = re.compile(r"(?:\s|#.*\n)*+---").match
_SURROGATE = re.compile("[\\ud800-\\udfff]")
_MORE_ON_THE_LINE = re.compile(r"\S| +[^\s#]")


def _data_parts(operands: list[nodes.Expr]) -> int:
    """Count the operands that are not literals. Losing a literal, such as a unit, with an absent value loses no
    data.
    """
    return sum(not isinstance(operand, nodes.Const) for operand in operands)


def _tested(node: Any) -> Any:
    """Wrap an expression whose truth is asked for, unless it cannot be a list or a map."""
    if isinstance(node, nodes.Compare | nodes.Test | nodes.Not | nodes.Const):
        return node
    if isinstance(node, nodes.Call) and is_local(node.node):  # The generator wrote this call itself.
        return node
    return call_of("tested", node).set_lineno(node.lineno)


def _binary(self: "JinjaGenerator", node: nodes.BinExpr, frame: Frame) -> None:
    if node.operator == "+" and directives.ends_directive([node.right]):
        self.visit(nodes.Concat([node.left, node.right]), frame)
        return
    data_parts = nodes.Const(_data_parts([node.left, node.right]))
    self.visit(call_of("arithmetic", node.left, nodes.Const(node.operator), node.right, data_parts), frame)


def _unary(self: "JinjaGenerator", node: nodes.UnaryExpr, frame: Frame) -> None:
    self.visit(call_of("arithmetic", nodes.Const(0), nodes.Const(node.operator), node.node), frame)


def _is_named(node: nodes.Node | None, *names: str) -> bool:
    """Whether node applies the filter, or calls the function, of one of these names."""
    if isinstance(node, nodes.Call):
        return isinstance(node.node, nodes.Name) and node.node.name in names
    return isinstance(node, nodes.Filter) and node.name in names


def _helper_code(name: str) -> str | None:
    """Give the Python code that names a helper, or None if no helper has this name."""
    if name in vocabulary.REQUEST_FUNCTIONS:
        return f"context.parent['{name}()']"
    return f"function_{name}" if name in vocabulary.FUNCTIONS else None


def _is_set_around(name: str, symbols: Symbols | None) -> bool:
    """Whether this scope, or one around it, has a statement or a parameter that sets the variable."""
    return symbols is not None and (name in symbols.stores or _is_set_around(name, symbols.parent))


class _WrittenStar(NodeTransformer):
    """Marks each literal "*" in a call of `lookup`, so that it can be told from a "*" that came from data."""

    def visit_Const(self, node: nodes.Const) -> nodes.Expr:
        return local("written_star") if node.value == "*" else node


class JinjaGenerator(Generator, ImportWriter):
    """Writes the Python code for one file, in its plain form. `tracing` extends it for outages."""

    visit_Add = visit_Sub = visit_Mul = visit_Div = visit_FloorDiv = visit_Pow = visit_Mod = _binary
    visit_Pos = visit_Neg = _unary

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        self._mentioned = {found.name for found in node.find_all(nodes.Name)}
        self._shadowed = names_set_in(node)
        super().visit_Template(node, frame)

    def write_commons(self) -> None:
        super().write_commons()
        self.writeline("undefined = environment.unknown_name")
        self.writeline("cond_expr_undefined = left_out")

    def pull_dependencies(self, body: Any) -> None:
        """Filters and tests are globals of the compiled code, so there is nothing to look up on each call."""

    def print_value(self, node: nodes.Expr, before: str | None, after: str, frame: Frame) -> None:
        """Write the code for one `{{ }}`. The text beside it decides how a macro's lines are laid out there."""
        is_at_margin = before.endswith("\n") if before is not None else frame.buffer is None
        if (
            is_at_margin
            and isinstance(node, nodes.Filter)
            and node.name == "indent"
            and len(node.args + node.kwargs) == 1
        ):
            # Helm's `indent` also indents the first line. Jinja's would leave it at the margin, outside its map.
            node.kwargs.append(nodes.Keyword("first", nodes.Const(True)))  # type: ignore[arg-type]
        if isinstance(node, nodes.Name) and node.name == "end" and "end" not in self._shadowed:
            raise Fault(
                "{{ end }} is Go's", hint="close a block with {% endif %} or {% endfor %}", lineno=node.lineno
            )
        if _MORE_ON_THE_LINE.match(after):
            self.write_printed(node, frame, "within_line")
        elif margin := MARGIN.fullmatch((before or "").rpartition("\n")[2]):
            self.write_printed(node, frame, "at_column", str(margin.end()))
        else:
            self.write_printed(node, frame, "snapshot")

    def visit_FilterBlock(self, node: nodes.FilterBlock, frame: Frame) -> None:
        node.filter.set_lineno(node.lineno)
        super().visit_FilterBlock(node, frame)

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        if node.ctx != "load" or _is_set_around(node.name, frame.symbols):
            super().visit_Name(node, frame)
            return
        variable = frame.symbols.ref(node.name)
        unknown = f"undefined(name={node.name!r}, read_in={self.name!r})"
        self.write(f"({unknown} if {variable} is missing else {variable})")

    def visit_Getattr(self, node: nodes.Getattr | nodes.Getitem, frame: Frame) -> None:
        """A whole chain such as `a.b[c].d` becomes one call."""
        if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice):
            bounds = (bound or nodes.Const(None) for bound in (node.arg.start, node.arg.stop, node.arg.step))
            self.visit(call_of("sliced", node.node, *bounds), frame)
            return
        keys: list[nodes.Expr] = []
        start: nodes.Expr = node
        while isinstance(start, nodes.Getattr) or (
            isinstance(start, nodes.Getitem) and not isinstance(start.arg, nodes.Slice)
        ):
            keys.insert(0, nodes.Const(start.attr) if isinstance(start, nodes.Getattr) else start.arg)
            start = start.node
        self.visit(call_of(f"field_{len(keys)}" if len(keys) < 3 else "field", start, *keys), frame)

    visit_Getitem = visit_Getattr

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        """Strings that name one of our annotations are marked as the author's own; see `directives`."""
        if isinstance(node.value, str) and _SURROGATE.search(node.value):
            raise Fault(
                "a string is not valid Unicode", hint="write \\U0001F600, not a pair", lineno=node.lineno
            )
        marking = ""
        if isinstance(node.value, str) and directives.keys_in(node.value):
            marking = "authors_text("
        elif directives.starts_directive(node.value):
            marking = "written_key("
        self.write(marking)
        super().visit_Const(node, frame)
        self.write(")" * bool(marking))

    def visit_Dict(self, node: nodes.Dict, frame: Frame) -> None:
        keys = [pair.key for pair in node.items]
        may_direct = any(
            not isinstance(k, nodes.Const) or annotations.is_jinja_directive(k.value) for k in keys
        )
        if may_direct:
            self.write_callee(local("written_map"), frame)
        super().visit_Dict(node, frame)
        self.write(")" * may_direct)

    def visit_Tuple(self, node: nodes.Tuple, frame: Frame) -> None:
        if node.ctx == "store":
            super().visit_Tuple(node, frame)
        else:
            self.write("checked(")
            super().visit_Tuple(node, frame)
            self.write(")")

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        call = call_of("joined", *node.nodes)
        if (count := _data_parts(node.nodes)) > 1:
            call.kwargs.append(nodes.Keyword("data_parts", nodes.Const(count)))
        if directives.ends_directive(node.nodes[1:]):
            call.kwargs.append(nodes.Keyword("ends_directive", nodes.Const(True)))
        self.visit(call, frame)

    def visit_Not(self, node: nodes.UnaryExpr, frame: Frame) -> None:
        node.node = _tested(node.node)
        super().visit_Not(node, frame)

    def visit_And(self, node: nodes.BinExpr, frame: Frame) -> None:
        node.left = _tested(node.left)
        super().visit_And(node, frame)

    def visit_Or(self, node: nodes.BinExpr, frame: Frame) -> None:
        node.left = _tested(node.left)
        super().visit_Or(node, frame)

    def visit_CondExpr(self, node: nodes.CondExpr, frame: Frame) -> None:
        node.test = _tested(node.test)
        super().visit_CondExpr(node, frame)

    def visit_Compare(self, node: nodes.Compare, frame: Frame) -> None:
        """Python can test for equality with a literal itself. Other comparisons go through `compared`."""
        first = node.ops[0]
        if len(node.ops) == 1 and first.op in ("eq", "ne") and isinstance(first.expr, nodes.Const):
            super().visit_Compare(node, frame)
            return
        rest = [part for operand in node.ops for part in (nodes.Const(operators[operand.op]), operand.expr)]
        self.visit(call_of("compared", node.expr, *rest), frame)

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        callee = function = node.node
        first: list[nodes.Expr] = []
        if isinstance(callee, nodes.Getattr):
            function, first = (
                local("call_changing_method" if callee.attr in STORING_METHODS else "call_method"),
                [callee.node, nodes.Const(callee.attr)],
            )
        elif isinstance(function, nodes.Name) and (helper := _helper_code(function.name)):
            self._refuse_sprig_order(function.name, node)
            # Helpers are not variables, so `title is defined` is false until the template sets a title.
            variable = frame.symbols.ref(function.name)
            function = local(f"({helper} if {variable} is missing else callable_of({variable}))")
        elif not is_local(function):
            function = call_of("callable_of", function)
        if _is_named(node, "lookup"):
            self._refuse_ansibles_lookup(node)
            _WrittenStar().generic_visit(node)
        self.write_call(function, first, node, frame, forward_caller=forward_caller)

    def _refuse_ansibles_lookup(self, node: nodes.Call) -> None:
        hint = habits.advice_for_lookup(constant_of(node.args[0])) if node.args else None
        if hint and "lookup" not in self._shadowed:
            raise Fault(
                "lookup reads objects of the cluster, unlike Ansible's", hint=hint, lineno=node.lineno
            )

    def _refuse_sprig_order(self, name: str, node: nodes.Call) -> None:
        """Refuse a call such as `default("x", value)`, which has the value last, as Sprig does.

        Here it would give the literal text, or nothing, and raise no fault.
        """
        starts_with_text = len(node.args) > 1 and isinstance(getattr(node.args[0], "value", None), str)
        is_reversed = starts_with_text and not isinstance(node.args[-1], nodes.Literal)
        if name in ("default", "dig", "get", "required") and is_reversed and name not in self._shadowed:
            raise Fault(
                f"{name} takes the value first", hint=f'write value | {name}("...")', lineno=node.lineno
            )

    def visit_Filter(self, node: nodes.Filter, frame: Frame) -> None:
        """Two common cases take a quicker way: `to_yaml` before an indent, and a field before `default`."""
        if node.name in ("indent", "nindent"):
            source = (
                node.node.node
                if _is_named(node.node, "trim") and isinstance(node.node, nodes.Filter)
                else node.node
            )
            if (
                isinstance(source, nodes.Filter)
                and source.name == "to_yaml"
                and source.node
                and not source.args
            ):
                source.name = yaml_text.FOR_INDENT
        elif node.name == "default" and isinstance(node.node, nodes.Getattr):
            node.node = call_of("field_or_none", node.node.node, nodes.Const(node.node.attr))
        self._apply("filter", vocabulary.FILTERS, node, frame)

    def visit_Test(self, node: nodes.Test, frame: Frame) -> None:
        self._apply("test", vocabulary.TESTS, node, frame)

    def _apply(self, kind: str, table: dict[str, Any], node: nodes.Filter | nodes.Test, frame: Frame) -> None:
        if node.name not in table:
            raise Fault(
                f"there is no {kind} '{node.name}'",
                hint=habits.hint_for(node.name, table),
                lineno=node.lineno,
            )
        passed = passed_argument(table[node.name])
        first: list[nodes.Expr] = [local(passed)] if passed else []
        first.append(node.node or local(f"concat({frame.buffer})"))
        self.write_call(local(f"{kind}_{node.name}"), first, node, frame, forward_caller=False)  # type: ignore[arg-type]

    def visit_If(self, node: nodes.If, frame: Frame) -> None:
        # If other branches give whole documents, a branch that only calls wait() gets a document of its own.
        # Otherwise it would hold up the document before the `if`.
        branches = [node.body, *(other.body for other in node.elif_), node.else_]
        if "wait" in self._mentioned:
            texts = [
                "".join(text.data for part in branch for text in part.find_all(nodes.TemplateData))
                for branch in branches
            ]
            for branch, text in zip(branches, texts, strict=True):
                if (
                    not text.strip()
                    and any(map(_STARTS_DOCUMENT, texts))
                    and any(map(self._calls_wait, branch))
                ):
                    branch.insert(0, nodes.Output([nodes.TemplateData("\n---\n")]).set_lineno(node.lineno))
        for branch_node in (node, *node.elif_):
            branch_node.test = _tested(branch_node.test)
        super().visit_If(node, frame)

    def _calls_wait(self, node: nodes.Node) -> bool:
        return "wait" not in self._shadowed and any(
            _is_named(call, "wait") for call in node.find_all(nodes.Call)
        )

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        node.iter = call_of("pairs_of" if isinstance(node.target, nodes.Tuple) else "items_of", node.iter)
        if node.test:
            node.test = nodes.Or(call_of("iterate"), _tested(node.test), lineno=node.lineno)
        super().visit_For(node, frame)

    def visit_Assign(self, node: nodes.Assign, frame: Frame) -> None:
        if _is_named(node.node, "wait") and "wait" not in self._shadowed:
            raise Fault(
                "wait() stops the document that it is printed in",
                hint="write {{ wait(...) }}",
                lineno=node.lineno,
            )
        self.writeline("pass", node)  # Jinja's check of a namespace would count as the line before.
        if isinstance(node.target, nodes.Tuple):
            node.node = call_of("unpacked", node.node, nodes.Const(len(node.target.items)))
        super().visit_Assign(node, frame)

    def visit_ExprStmt(self, node: nodes.ExprStmt, frame: Frame) -> None:
        """`{% do wait(...) %}` is compiled to print its signal, because a wait works only once it is in the output."""
        if self._calls_wait(node):
            signal = call_of("signal_of", node.node).set_lineno(node.lineno)
            self.visit(nodes.Output([signal], lineno=node.lineno), frame)
        else:
            super().visit_ExprStmt(node, frame)

    def visit_Include(self, node: nodes.Include, frame: Frame) -> None:
        node.with_context = True
        self.writeline("iterate()", node)
        super().visit_Include(node, frame)

    def write_import(self, node: nodes.Import | nodes.FromImport, frame: Frame) -> None:
        """Run the imported file afresh on each call. Jinja would run it once, with no request, and share the result."""
        self.write("(iterate() or environment.get_template(")
        self.visit(node.template, frame)
        seen = (
            f"context.get_all(), True, {self.dump_local_context(frame)}"
            if node.with_context
            else "context.parent, True"
        )
        self.write(f").make_module({seen}))")

    def visit_EvalContextModifier(self, node: nodes.EvalContextModifier, frame: Frame) -> None:
        raise Fault("autoescape is for HTML; values are safe here without it", lineno=node.lineno)
