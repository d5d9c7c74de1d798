"""Cuts a Go template into text, comments and the tokens of each action."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fn_templating.templates.go.nodes import Comment, Span, SyntaxFault, Tag, Text

_SPACES = " \t\r\n"
_SPACE = f"[{_SPACES}]"
_NUMBER = r"""[+-]?(?:
    0[xX][0-9a-fA-F_]*(?:\.[0-9a-fA-F_]*)?(?:[pP][+-]?[0-9_]*)?
  | 0[oO][0-7_]*(?:\.[0-7_]*)?
  | 0[bB][01_]*(?:\.[01_]*)?
  | [0-9_]*(?:\.[0-9_]*)?(?:[eE][+-]?[0-9_]*)?
)i?"""
_TOKEN = rf"""
    (?P<space>{_SPACE}+)
  | (?P<number>(?=[-+0-9]|\.[0-9]){_NUMBER}(?:(?=[+-]){_NUMBER})?\w*)
  | (?P<field>\.\w+)
  | (?P<dot>\.)
  | (?P<variable>\$\w*)
  | (?P<word>\w+)
  | (?P<string>"(?:[^"\\\n]|\\.)*+"|`[^`]*`)
  | (?P<character>'(?:[^'\\\n]|\\.)*+')
  | (?P<mark>:=|[=|(),])
"""
_NAMES = frozenset({"field", "dot", "variable", "word"})
_AFTER_NAME = _SPACES + ".,|:()"
_TRIM_MARKER = re.compile(f"-{_SPACE}")
_UNCLOSED = {
    "": "unclosed action",
    '"': "unterminated quoted string",
    "`": "unterminated raw quoted string",
    "'": "unterminated character constant",
    ":": "expected :=",
}


class Token(NamedTuple):
    """One token of an action.

    `kind` is the name of a group in _TOKEN. For punctuation it is the punctuation itself, and for the right
    delimiter it is "end".
    """

    kind: str
    text: str
    span: Span
    after_space: bool


class Tokens(NamedTuple):
    """The tokens of one action. The last is the right delimiter."""

    tag: Tag
    tokens: list[Token]


class Lexer:
    """Reads one template's source from start to end, with the given left and right delimiters."""

    def __init__(self, source: str, left: str, right: str) -> None:
        self._source = source
        self._left = left
        self._right = right
        self._token = re.compile(f"(?P<end>(?:{_SPACE}+-)?{re.escape(right)})|(?x:{_TOKEN})")
        self._comment_end = re.compile(f"({_SPACE}-)?{re.escape(right)}")
        self._line, self._line_start, self._counted = 1, 0, 0

    def pieces(self) -> Iterator[Text | Comment | Tokens]:
        source, at, trims_next = self._source, 0, False
        while (start := source.find(self._left, at)) >= 0:
            inside = start + len(self._left)
            trims = _TRIM_MARKER.match(source, inside) is not None
            if start > at:
                yield self._text(at, start, trims_next, trims)
            opening = self._span(start, inside)
            inside += 2 * trims
            read = self._comment if source.startswith("/*", inside) else self._action
            piece = read(opening, inside, trims)
            yield piece
            at, trims_next = piece.tag.span.end, piece.tag.trims_after
        if at < len(source):
            yield self._text(at, len(source), trims_next, False)

    def _span(self, start: int, end: int) -> Span:
        """Make the span of source[start:end].

        Calls must come in source order, so that each line is counted only once.
        """
        if breaks := self._source.count("\n", self._counted, start):
            self._line += breaks
            self._line_start = self._source.rfind("\n", self._counted, start) + 1
        self._counted = start
        return Span(start, end, self._line, start - self._line_start + 1)

    def _text(self, start: int, end: int, trim_start: bool, trim_end: bool) -> Text:
        span, untrimmed = self._span(start, end), self._source[start:end]
        text = untrimmed.lstrip(_SPACES) if trim_start else untrimmed
        line = span.line + untrimmed.count("\n", 0, len(untrimmed) - len(text))
        return Text(span, untrimmed, text.rstrip(_SPACES) if trim_end else text, line)

    def _comment(self, opening: Span, at: int, trims: bool) -> Comment:
        end = self._source.find("*/", at + 2)
        if end < 0:
            raise SyntaxFault("unclosed comment", opening)
        closing = self._comment_end.match(self._source, end + 2)
        if not closing:
            raise SyntaxFault("comment ends before closing delimiter", self._span(end, end + 2))
        tag = Tag(opening._replace(end=closing.end()), trims, closing[1] is not None)
        return Comment(tag, self._source[at + 2 : end])

    def _action(self, opening: Span, at: int, trims: bool) -> Tokens:
        source, after_space = self._source, False
        tokens: list[Token] = []
        while found := self._token.match(source, at):
            kind, text, end = found.lastgroup or "", found[0], found.end()
            if kind != "space":
                span = self._span(at, end)
                tokens.append(Token(text if kind == "mark" else kind, text, span, after_space))
                if kind == "end":
                    return Tokens(Tag(opening.through(span), trims, text != self._right), tokens)
                if kind in _NAMES and source[end : end + 1] not in _AFTER_NAME:
                    self._expect_delimiter(end)
                if kind in _NAMES and not text.isascii():
                    _refuse_numerals(text, span)
            at, after_space = end, kind == "space"
        character = source[at : at + 1]
        message = _UNCLOSED.get(character, f"unexpected {character!r} in action")
        raise SyntaxFault(message, self._span(at, at + 1) if character else opening)

    def _expect_delimiter(self, at: int) -> None:
        if not self._source.startswith(self._right, at):
            character = self._source[at]
            hint = (
                'read a key with such a character as in: index .map "my-key"' if character in "-/" else None
            )
            raise SyntaxFault(f"bad character {character!r}", self._span(at, at + 1), hint=hint)


def _refuse_numerals(name: str, span: Span) -> None:
    """Superscripts and fractions are word characters to Python, but not to Go."""
    for character in name:
        if character.isnumeric() and not (character.isalpha() or character.isdecimal()):
            raise SyntaxFault(f"bad character {character!r}", span)
