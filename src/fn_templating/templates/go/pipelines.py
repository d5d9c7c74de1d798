"""Parses the tokens inside one action."""

from collections.abc import Collection

from fn_templating.errors import did_you_mean
from fn_templating.templates.go import literals, nodes
from fn_templating.templates.go.lexer import Token
from fn_templating.templates.go.nodes import SyntaxFault, UnknownFunction, UnknownVariable

# Python's compiler, which gets the translation, has limits of its own not far above this.
MOST_PARENTHESES = 50

_KEYWORDS = frozenset(
    {"block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"}
)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_LITERALS = {
    "string": literals.string_value,
    "character": literals.character_value,
    "number": literals.number_value,
}
_CLOSERS = ("end", ")")


class ActionParser:
    """Reads the tokens of one action from left to right. The parser of the whole template says what to expect."""

    def __init__(self, tokens: list[Token], variables: dict[str, None], functions: Collection[str]) -> None:
        """`variables` holds the names that are in scope, in order. Those that the action declares are added to it."""
        self._tokens = tokens
        self._at = 0
        self._variables = variables
        self._functions = functions
        self._depth = 0

    def keyword(self, *among: str) -> str | None:
        """Take the next token if it is one of these keywords, or any keyword if none is given."""
        word = self._peek().text
        return self._take().text if self._peek().kind == "word" and word in (among or _KEYWORDS) else None

    def at_end(self) -> bool:
        return self._peek().kind == "end"

    def expect_end(self, context: str) -> None:
        if not self.at_end():
            raise _unexpected(self._peek(), context)

    def template_name(self, context: str) -> str:
        if self._peek().kind != "string":
            raise _unexpected(self._peek(), context)
        return str(_literal(self._take()).value)

    def pipeline(self, context: str, closer: str = "end") -> nodes.Pipeline:
        first = self._peek()
        variables, assigns = self._declarations(context)
        commands: list[nodes.Command] = []
        while self._peek().kind not in _CLOSERS:
            command = self._command(context)
            if commands and isinstance(command.head, nodes.Literal | nodes.Dot):
                raise SyntaxFault(
                    f"non executable command in pipeline stage {len(commands) + 1}", command.span
                )
            commands.append(command)
        last = self._take()
        if last.kind != closer:
            raise SyntaxFault("unclosed left paren" if closer == ")" else "unexpected right paren", last.span)
        if not commands:
            raise SyntaxFault(f"missing value for {context}", last.span)
        return nodes.Pipeline(first.span.through(commands[-1].span), variables, assigns, commands)

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._at + ahead]

    def _take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _declarations(self, context: str) -> tuple[list[nodes.Variable], bool]:
        variables: list[nodes.Variable] = []
        while self._peek().kind == "variable" and self._peek(1).kind in (":=", "=", ","):
            name, mark = self._take(), self._take()
            variables.append(nodes.Variable(name.span, name.text))
            self._variables[name.text] = None
            if mark.kind != ",":
                return variables, mark.kind == "="
            if context != "range" or len(variables) > 1:
                raise SyntaxFault(f"too many declarations in {context}", mark.span)
            if self._peek().kind != "variable":
                raise SyntaxFault("range can only initialize variables", mark.span)
        return variables, False

    def _command(self, context: str) -> nodes.Command:
        first = self._peek()
        head, arguments = self._operand(context), []
        while self._peek().kind not in (*_CLOSERS, "|"):
            if not self._peek().after_space:
                raise _unexpected(self._peek(), "operand")
            arguments.append(self._operand("operand"))
        span = first.span.through(self._peek(-1).span)
        self._at += self._peek().kind == "|"
        return nodes.Command(span, head, arguments)

    def _operand(self, context: str) -> nodes.Operand:
        first = self._take()
        names = [first.text[1:]] if first.kind == "field" else []
        term = (
            nodes.Dot(first.span._replace(end=first.span.start + 1)) if names else self._term(first, context)
        )
        while self._peek().kind == "field" and not self._peek().after_space:
            names.append(self._take().text[1:])
        if not names:
            return term
        if isinstance(term, nodes.Literal) or first.kind == "dot":
            raise SyntaxFault("unexpected . after a constant or a dot", first.span)
        return nodes.Field(first.span.through(self._peek(-1).span), term, names)

    def _term(
        self, token: Token, context: str
    ) -> nodes.Literal | nodes.Dot | nodes.Variable | nodes.Function | nodes.Pipeline:
        kind, text, span, _ = token
        if kind in _LITERALS:
            return _literal(token)
        if kind == "dot":
            return nodes.Dot(span)
        if kind == "variable":
            if text not in self._variables:
                raise UnknownVariable(
                    f'undefined variable "{text}"', span, hint=did_you_mean(text, self._variables)
                )
            return nodes.Variable(span, text)
        if kind == "(":
            self._depth += 1
            if self._depth > MOST_PARENTHESES:
                raise SyntaxFault(
                    f"parentheses nest deeper than the limit of {MOST_PARENTHESES} levels", span
                )
            inner = self.pipeline("parenthesized pipeline", ")")
            self._depth -= 1
            return inner
        if kind != "word" or text in _KEYWORDS:
            raise _unexpected(token, context)
        if text in _CONSTANTS:
            return nodes.Literal(span, text, _CONSTANTS[text])
        if text not in self._functions:
            raise UnknownFunction(text, span, hint=did_you_mean(text, self._functions))
        return nodes.Function(span, text)


def _literal(token: Token) -> nodes.Literal:
    try:
        return nodes.Literal(token.span, token.text, _LITERALS[token.kind](token.text))  # type: ignore[arg-type]
    except ValueError:
        raise SyntaxFault(f"bad {token.kind} syntax", token.span) from None


def _unexpected(token: Token, context: str) -> SyntaxFault:
    what = token.kind if token.kind in _LITERALS else f'"{token.text.strip()}"'
    return SyntaxFault(f"unexpected {what} in {context}", token.span)
