"""Walks a Go template's syntax tree, and writes its text, actions, branches and loops as Jinja."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from fn_templating.devtools.convert.go import loops, printing
from fn_templating.devtools.convert.go.conditions import negated
from fn_templating.devtools.convert.go.cursor import Cursor
from fn_templating.devtools.convert.go.follows import Follow, Follows, preceded
from fn_templating.devtools.convert.go.forms import Base64, SilentMacro, Struct, View, is_call
from fn_templating.devtools.convert.go.output import Output
from fn_templating.devtools.convert.go.pipelines import Pipelines, Shared
from fn_templating.devtools.convert.go.request import truth
from fn_templating.devtools.convert.go.variables import call_of
from fn_templating.devtools.convert.jinja.containers import Member, last_word
from fn_templating.devtools.convert.jinja.defaults import unguarded
from fn_templating.devtools.convert.jinja.expression import Expr, Literal, Variable
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.scope import Global
from fn_templating.devtools.convert.jinja.statements import Text, comment_code, do_code, if_code
from fn_templating.templates.go import nodes

_BLANKS = " \t\r\n"
_MARGIN = re.compile(r"[ \t]*")
_BLANK_LINE = re.compile(r"[ \t]*\n")


class Statements:
    """Converts the nodes of one template or macro in order, and writes them to an Output."""

    def __init__(
        self, source: str, follows: Follows, shared: Shared, pipelines: Pipelines, output: Output
    ) -> None:
        self._source = source
        self._follows = follows
        self._shared = shared
        self._pipelines = pipelines
        self._output = output
        self._in_loop_else = False
        # Whether the last action left nothing, so that its line should go too.
        self._vanished = False

    def body(self, body: Sequence[nodes.Node]) -> None:
        for node in body:
            with self._refusing():
                if isinstance(node, nodes.Text):
                    self._text(node)
                elif isinstance(node, nodes.Control):
                    self._control(node)
                else:
                    self._at(node.tag, self._follows.after(node))
                    count = len(self._output.pieces)
                    self._simple(node)
                    self._vanished = count == len(self._output.pieces)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Unconvertible as fault:
            self._shared.findings.refuse(fault)
            self._pipelines.preludes.clear()

    def _at(self, tag: nodes.Tag, follow: Follow) -> None:
        self._shared.findings.line, self._output.follow, self._vanished = tag.span.line, follow, False
        start = self._source.rfind("\n", 0, tag.span.start) + 1
        self._output.indent = _MARGIN.match(self._source, start)[0]  # type: ignore[index]

    def _flush(self) -> None:
        preludes = self._pipelines.preludes
        while preludes:
            self._output.tag(preludes.pop(0))
            if preludes:
                self._output.gap("\n" * (not self._output.cursor.text.strip()))

    def _text(self, node: nodes.Text) -> None:
        output, text, follow = self._output, node.text, self._follows.after(node)
        start = node.untrimmed.find(text) if text.strip(_BLANKS) else 0
        self._shared.findings.line = node.text_line
        output.gap(node.untrimmed[:start])
        if not output.cursor.keeps_space(preceded(text, follow)):
            if not text.strip(" \t") and all(map(_BLANK_LINE.match, follow)):
                text = ""
            elif self._vanished and (blank := _BLANK_LINE.match(text)) and self._take_back_margin():
                text = text[blank.end() :]
                self._shared.findings.line += 1
        output.text(text)
        output.gap(node.untrimmed[start + len(node.text) :])
        self._vanished = False

    def _take_back_margin(self) -> bool:
        """If the output ends at the start of a line, drop that line's indentation."""
        output = self._output
        last = output.pieces[-1] if output.pieces else None
        if not isinstance(last, Text) or not last.text.rstrip(" \t").endswith("\n"):
            return False
        last.text = last.text.rstrip(" \t")
        output.cursor = replace(output.cursor, text="")
        return True

    def _simple(self, node: nodes.Node) -> None:
        output, pipelines = self._output, self._pipelines
        match node:
            case nodes.Comment():
                output.tag(comment_text(node), is_comment=True)
            case nodes.Break() | nodes.Continue():
                if self._in_loop_else:
                    raise Unconvertible("break or continue in the else of a range cannot be converted")
                output.tag("break" if isinstance(node, nodes.Break) else "continue", pipelines.loops[-1].end)
            case nodes.TemplateCall():
                argument = pipelines.value(node.pipeline) if node.pipeline else literal(None)
                self._print(self._shared.include(node.name, argument, self._reads_yaml(node.name)))
            case nodes.Action(pipeline=pipeline) if pipeline.variables:
                pipelines.value(pipeline)
                self._flush()
            case nodes.Action(pipeline=pipeline):
                name, arguments = call_of(pipeline)
                if name in ("indent", "nindent", "trim"):
                    as_yaml = self._reads_yaml("") if name == "trim" else self._lands_in_yaml(name, arguments)
                else:
                    as_yaml = self._reads_yaml(str(getattr(arguments[0], "value", "")) if arguments else "")
                self._print(pipelines.value(pipeline, as_yaml))

    def _lands_in_yaml(self, name: str, arguments: list[nodes.Operand]) -> bool:
        width = getattr(arguments[0], "value", None) if arguments else None
        lead = "\n" * (name == "nindent") + " " * min(width, 200) if isinstance(width, int) else ""
        return self._output.cursor.after(f"{lead}x").line.is_yaml

    def _reads_yaml(self, template: str) -> bool:
        output = self._output
        if self._follows.starts_own_line(template):
            lines = [output.cursor.after(start).line for start in self._follows.start_of(template) if start]
            return all(line.is_yaml for line in lines)
        return printing.stands_alone(output, output.follow)

    def _print(self, value: Expr) -> None:
        self._flush()
        if isinstance(value.form, SilentMacro) or is_call(value, "fail"):
            self._output.tag(do_code(value))
        else:
            printing.print_value(self._output, value, self._output.follow)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        pipelines = self._pipelines
        saved = pipelines.dot, pipelines.names, pipelines.shown, pipelines.loops, self._in_loop_else
        pipelines.names = set(pipelines.names)
        try:
            yield
        finally:
            pipelines.dot, pipelines.names, pipelines.shown, pipelines.loops, self._in_loop_else = saved

    def _control(self, node: nodes.Control) -> None:
        with self._scope():
            if isinstance(node, nodes.Range):
                self._range(node)
            else:
                self._branches(node)

    def _branches(self, node: nodes.Control) -> None:
        output, start, depth = self._output, self._output.cursor, 0
        ends = []
        for branch in node.branches:
            self._at(branch.tag, self._follows.after(branch) | self._follows.after(node))
            value = literal(True)
            with self._refusing():
                value = self._subject(node, branch)
            test = truth(value)
            if test.code == "true" and len(node.branches) == 1 and isinstance(value.form, View):
                self._vanished = True
                self._branch(node, branch, value, test)
                self._vanished = True
                return
            with self._refusing():
                depth += self._open_branch(node, test, is_first=not depth)
            output.cursor = start
            self._branch(node, branch, value, test)
            ends.append(output.cursor)
        if node.otherwise:
            self._at(node.otherwise.tag, self._follows.after(node.otherwise) | self._follows.after(node))
            output.tag("else", node.end)
            output.cursor = start
            self.body(node.otherwise.body)
        self._at(node.end, self._follows.after(node))
        for _ in range(depth):
            output.tag("endif", node.end)
        self._go_on_from([*ends, output.cursor if node.otherwise else start])

    def _open_branch(self, node: nodes.Control, test: Expr, *, is_first: bool) -> bool:
        """Write a branch's tag, and return whether it is a new if.

        No statement can run before an elif, so a test that needs one gets an if inside an else.
        """
        output, has_preludes = self._output, bool(self._pipelines.preludes)
        if has_preludes:
            if not is_first:
                output.tag("else", node.end)
                output.gap("\n")
            self._flush()
            output.gap("\n" * (not output.cursor.text.strip() or "\n" in "".join(output.follow)[:1]))
        output.tag(if_code(test, is_first=is_first or has_preludes), node.end)
        return is_first or has_preludes

    def _go_on_from(self, ends: list[Cursor]) -> None:
        """If text follows at once, a branch that ends in the middle of a line is not the one to go by."""
        is_open = not any(map(_BLANK_LINE.match, self._output.follow))
        at_start = [end for end in ends if is_open and not end.text.strip()]
        self._output.cursor = min(at_start, key=lambda end: len(end.text), default=ends[0])

    def _subject(self, node: nodes.Control, branch: nodes.Branch) -> Expr:
        value = self._pipelines.value(branch.pipeline)
        if not isinstance(node, nodes.With) or branch.pipeline.variables:
            return value
        value = unguarded(value)
        is_path = isinstance(value.form, Member | Variable | Global | View | Struct | Literal | Base64)
        if (is_path and not value.facts.volatile) or not any(
            isinstance(p, nodes.Dot) for p in nodes.walk(branch.body)
        ):
            return value
        return self._pipelines.held(value, last_word(value) or "value")

    def _branch(self, node: nodes.Control, branch: nodes.Branch, value: Expr, test: Expr) -> None:
        with self._scope():
            self._pipelines.assume(test, branch.body)
            if isinstance(node, nodes.With):
                if value.facts.volatile and isinstance(value.form, Variable) and branch.pipeline.variables:
                    value = self._pipelines.held(value, "value")
                    self._flush()
                self._pipelines.dot = value.with_facts(may_be_absent=False, volatile=False)
            self.body(branch.body)

    def _check_joins(self, loop: nodes.Branch, start: Cursor, end: Cursor) -> None:
        """A body is converted once, so it must stand in the same place of the YAML on every pass."""
        breaks = [bool(_BLANK_LINE.match(first)) for first in self._follows.after(loop)]
        if all(breaks):
            return
        self._shared.findings.line = loop.tag.span.line
        moves = start.above.position.line != end.above.position.line and start.text != end.text
        if not any(breaks) and _is_in_scalar(start) and not end.text.strip():
            message = "the trim markers join this loop's first line to the value before it"
            self._shared.findings.refuse(Unconvertible(message, hint="remove one"))
        elif (moves and start.line.is_yaml and not start.line.in_flow) or (
            not any(breaks) and _is_in_scalar(end) and end.line.key and not start.text.strip()
        ):
            self._shared.findings.note(
                "the trim markers run this loop's passes together; with several, the result may differ from Go's"
            )

    def _range(self, node: nodes.Range) -> None:
        output, pipelines, (branch,) = self._output, self._pipelines, node.branches
        start, follow = output.cursor, self._follows.after(branch) | self._follows.after(node)
        self._at(branch.tag, follow)
        # Jinja would run a for's else after a break or a continue too, and forget what it assigns.
        apart = node.otherwise is not None and any(
            isinstance(part, nodes.Break | nodes.Continue)
            or (isinstance(part, nodes.Pipeline) and part.assigns)
            for part in nodes.walk([node])
        )
        items = literal(None)
        with self._scope():
            with self._refusing():
                items = pipelines.computed(branch.pipeline)
                if apart and items.facts.volatile:
                    items = pipelines.held(items, "items")
                self._flush()
                output.tag(loops.header(node, items, pipelines, self._shared.findings), node.end)
                output.indent += "  " * bool(output.indent)
                output.gap("\n" * bool(pipelines.preludes))
                self._flush()
            pipelines.loops, self._in_loop_else = (*pipelines.loops, node), False
            self.body(branch.body)
        end = output.cursor
        self._check_joins(branch, start, end)
        if node.otherwise:
            self._at(node.otherwise.tag, follow | self._follows.after(node.otherwise))
            for code in ("endfor", f"if {negated(items).code}") if apart else ("else",):
                output.tag(code, node.end)
            output.cursor, self._in_loop_else = start, True
            self.body(node.otherwise.body)
        self._at(node.end, follow)
        output.tag("endif" if apart else "endfor", node.end)
        output.follow = self._follows.after(node)
        self._go_on_from([end, output.cursor if node.otherwise else start])


def comment_text(comment: nodes.Comment) -> str:
    return comment_code(comment.text.removeprefix("/*").removesuffix("*/"))


def _is_in_scalar(cursor: Cursor) -> bool:
    line = cursor.line
    return line.is_yaml and not line.in_comment and bool(line.scalar.strip())
