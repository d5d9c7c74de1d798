"""Builds the syntax tree of a Go template, refusing what Go's parser refuses."""

from collections.abc import Collection
from typing import NamedTuple

from fn_templating.templates.go import nodes
from fn_templating.templates.go.lexer import Lexer
from fn_templating.templates.go.nodes import NestingFault, SyntaxFault, Tag
from fn_templating.templates.go.pipelines import ActionParser

# Python's compiler, which gets the translation, has limits of its own not far above this.
MOST_NESTED_BLOCKS = 60

_CONTROLS: dict[str, type[nodes.Control]] = {"if": nodes.If, "with": nodes.With, "range": nodes.Range}


def parse(source: str, functions: Collection[str], *, left: str = "{{", right: str = "}}") -> nodes.Template:
    """Parse a template that may call `functions`, or raise SyntaxFault. An empty delimiter stands for the usual one."""
    return _Parser(Lexer(source, left or "{{", right or "}}"), functions).template()


class _Closing(NamedTuple):
    """An `else` or an `end` that closed a body. `rest` parses what follows that word in the same action."""

    keyword: str
    tag: Tag
    rest: ActionParser


class _Parser:
    def __init__(self, lexer: Lexer, functions: Collection[str]) -> None:
        self._pieces = lexer.pieces()
        self._functions = functions
        self._definitions: dict[str, list[nodes.Node]] = {}
        self._variables: dict[str, None] = {"$": None}
        self._depth = 0
        self._in_range = False

    def template(self) -> nodes.Template:
        body, closing = self._nodes()
        if closing:
            raise NestingFault(f'unexpected "{closing.keyword}"', closing.tag.span)
        self._register(nodes.ROOT_NAME, body, nodes.Span(0, 0, 1, 1))
        return nodes.Template(body, self._definitions)

    def _nodes(self) -> tuple[list[nodes.Node], _Closing | None]:
        """Parse up to the next `else` or `end`.

        Returns the nodes and that closing, which is None at the end of the text.
        """
        body: list[nodes.Node] = []
        for piece in self._pieces:
            if isinstance(piece, nodes.Text | nodes.Comment):
                body.append(piece)
                continue
            action = ActionParser(piece.tokens, self._variables, self._functions)
            keyword = action.keyword()
            if keyword in ("else", "end"):
                return body, _Closing(keyword, piece.tag, action)
            body.append(self._node(keyword, piece.tag, action))
        return body, None

    def _node(self, keyword: str | None, tag: Tag, action: ActionParser) -> nodes.Node:
        if keyword is None:
            return nodes.Action(tag, action.pipeline("command"))
        if keyword in _CONTROLS:
            return self._control(keyword, tag, action)
        if keyword in ("break", "continue"):
            action.expect_end(keyword)
            if not self._in_range:
                raise SyntaxFault(f"{keyword} outside range", tag.span)
            return nodes.Break(tag) if keyword == "break" else nodes.Continue(tag)
        context = f"{keyword} clause"
        name = action.template_name(context)
        if keyword == "template":
            return nodes.TemplateCall(tag, name, None if action.at_end() else action.pipeline(context))
        if keyword == "block":
            return nodes.TemplateCall(tag, name, action.pipeline(context), self._define(keyword, tag, name))
        action.expect_end(context)
        if self._depth:
            raise NestingFault("unexpected define inside a block", tag.span, hint="is an end missing above?")
        return self._define(keyword, tag, name)

    def _body(self, keyword: str, tag: Tag) -> tuple[list[nodes.Node], _Closing]:
        self._depth += 1
        if self._depth > MOST_NESTED_BLOCKS:
            raise NestingFault(f"blocks nest deeper than the limit of {MOST_NESTED_BLOCKS} levels", tag.span)
        body, closing = self._nodes()
        if closing is None:
            raise NestingFault(f"unexpected EOF: this {keyword} has no end", tag.span)
        self._depth -= 1
        return body, closing

    def _control(self, keyword: str, tag: Tag, action: ActionParser) -> nodes.Control:
        variable_count, was_in_range = len(self._variables), self._in_range
        self._in_range |= keyword == "range"
        branches, otherwise = [], None
        closing = _Closing(keyword, tag, action)
        while True:
            opening, pipeline = closing.tag, closing.rest.pipeline(keyword)
            body, closing = self._body(keyword, tag)
            branches.append(nodes.Branch(opening, pipeline, body))
            if closing.keyword == "end" or keyword == "range" or not closing.rest.keyword(keyword):
                break
        self._in_range = was_in_range
        if closing.keyword == "else":
            closing.rest.expect_end(f"the else of {keyword}")
            opening = closing.tag
            body, closing = self._body(keyword, tag)
            otherwise = nodes.Else(opening, body)
        while len(self._variables) > variable_count:
            self._variables.popitem()
        return _CONTROLS[keyword](branches, otherwise, _end(closing))

    def _define(self, keyword: str, tag: Tag, name: str) -> nodes.Define:
        outside = self._variables, self._in_range
        self._variables, self._in_range = {"$": None}, False
        body, closing = self._body(keyword, tag)
        self._variables, self._in_range = outside
        self._register(name, body, tag.span)
        return nodes.Define(tag, name, body, _end(closing))

    def _register(self, name: str, body: list[nodes.Node], span: nodes.Span) -> None:
        if _is_blank(self._definitions.get(name, [])):
            self._definitions[name] = body
        elif not _is_blank(body):
            raise SyntaxFault(f'multiple definition of template "{name}"', span)


def _end(closing: _Closing) -> Tag:
    if closing.keyword != "end":
        raise NestingFault("expected end; found else", closing.tag.span)
    closing.rest.expect_end("end")
    return closing.tag


def _is_blank(body: list[nodes.Node]) -> bool:
    return all(
        not node.text.strip()
        if isinstance(node, nodes.Text)
        else isinstance(node, nodes.Comment | nodes.Define)
        for node in body
    )
