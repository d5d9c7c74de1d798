"""Jinja's code generator, changed so that printed values travel beside the text (see values.fragment)."""

from keyword import iskeyword
from typing import Any

from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame, MacroRef

from fn_templating.data.values import fragment
from fn_templating.templates.jinja_internals import local


class Generator(CodeGenerator):
    """The code generator that both dialects build on.

    The line numbers in its syntax tree are linenos, and the code that it writes yields `fragment.Chunk`s.
    """

    def write_commons(self) -> None:
        super().write_commons()
        self.writeline("iterate = environment.budget().iterate")

    def print_value(self, node: nodes.Expr, before: str | None, after: str, frame: Frame) -> None:
        """Write the code for one printed value. Subclasses can look at the literal text `before` and `after` it.

        `before` is None if the value comes right after a block tag.
        """
        self.write_printed(node, frame)

    def write_printed(self, node: nodes.Expr, frame: Frame, *finish: str) -> None:
        """Write the code that computes a printed value.

        `finish` is the code of a function and of its further arguments. If it is given, any value that is not a
        plain str is passed through that function.
        """
        if not finish:
            self.visit(node, frame)
            return
        self.write("(printed if type(printed := ")
        self.visit(node, frame)
        self.write(f") is str else {finish[0]}({', '.join(('printed', *finish[1:]))}))")

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        if frame.require_output_check:
            if self.has_known_extends:
                return
            self.writeline("if parent_template is None:")
            self.indent()
        text = "".join(
            fragment.literal(child.data, child.lineno)
            if isinstance(child, nodes.TemplateData)
            else fragment.mark(fragment.VALUE, child.lineno)
            for child in node.nodes
        )
        super().start_write(frame, node)
        self.write(f"({text!r}, (")
        texts = [None, *(getattr(child, "data", "") for child in node.nodes), ""]
        for child, before, after in zip(node.nodes, texts, texts[2:], strict=False):
            if not isinstance(child, nodes.TemplateData):
                # Each value gets its own line of Python, so that a fault maps to its line of the template.
                self.newline(child)
                self.print_value(child, before, after or "", frame)
                self.write(",")
        self.write("))")
        super().end_write(frame)
        if frame.require_output_check:
            self.outdent()

    # Filter blocks, call blocks and recursive loops print one value.

    def start_write(self, frame: Frame, node: nodes.Node | None = None) -> None:
        super().start_write(frame, node)
        self.write(f"({fragment.mark(fragment.VALUE, node.lineno if node else 0)!r}, (")

    def end_write(self, frame: Frame) -> None:
        self.write(",))")
        super().end_write(frame)

    def simple_write(self, s: str, frame: Frame, node: nodes.Node | None = None) -> None:
        """Write the code that passes on a chunk of an included template, which already has its marks."""
        super().start_write(frame, node)
        self.write(s)
        super().end_write(frame)

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        self.write_call(node.node, [], node, frame, forward_caller=forward_caller)

    def write_call(
        self,
        function: nodes.Expr,
        first: list[nodes.Expr],
        node: nodes.Call,
        frame: Frame,
        *,
        forward_caller: bool,
    ) -> None:
        """Write a direct call of `function`, with the arguments in `first` and then those of `node`."""
        self.write_callee(function, frame)
        for argument in [*first, *node.args]:
            self.visit(argument, frame)
            self.write(", ")
        if node.dyn_args:
            self.write_argument("*", node.dyn_args, frame)
        reserved = [argument for argument in node.kwargs if iskeyword(argument.key)]
        for keyword in node.kwargs:
            if keyword not in reserved:
                self.write_argument(f"{keyword.key}=", keyword.value, frame)
        if reserved:
            pairs = [nodes.Pair(nodes.Const(keyword.key), keyword.value) for keyword in reserved]
            self.write_argument("**", nodes.Dict(pairs), frame)
        if node.dyn_kwargs:
            self.write_argument("**", node.dyn_kwargs, frame)
        self.write("caller=caller)" if forward_caller else ")")

    def write_callee(self, function: nodes.Expr, frame: Frame) -> None:
        self.visit(function, frame)
        self.write("(")

    def write_argument(self, prefix: str, node: nodes.Expr, frame: Frame) -> None:
        self.write(prefix)
        self.visit(node, frame)
        self.write(", ")

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        self.write(
            f"float({str(node.value)!r})" if repr(node.value) in ("inf", "-inf", "nan") else repr(node.value)
        )

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        node.body.insert(0, _counted(node))
        super().visit_For(node, frame)

    def macro_body(self, node: nodes.Macro | nodes.CallBlock, frame: Frame) -> tuple[Frame, MacroRef]:
        node.body.insert(0, _counted(node))
        return super().macro_body(node, frame)


def call_of(name: str, *arguments: Any) -> nodes.Call:
    return nodes.Call(local(name), list(arguments), [], None, None)


def _counted(node: nodes.Node) -> nodes.Stmt:
    """Make the statement that counts one pass of a loop, or one call of a macro, against the call's budget."""
    return nodes.ExprStmt(call_of("iterate"), lineno=node.lineno)
