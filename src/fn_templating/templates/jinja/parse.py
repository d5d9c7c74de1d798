"""Parses Jinja source into its syntax tree, with our rules for white space and hints for common mistakes."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.jinja import hints
from fn_templating.templates.jinja.whitespace.tags import Token
from fn_templating.templates.jinja.whitespace.tidy import tidied

# `${#x}` is shell, not the start of a comment. It is hidden from the lexer by a character that YAML does not allow.
_SHELL_LENGTH, _HIDDEN_SHELL_LENGTH = "${#", "${\x00"


class Delimiters(NamedTuple):
    """The strings that open and close each kind of tag, in the order of `jinja2.Environment`'s parameters."""

    block_left: str = "{%"
    block_right: str = "%}"
    left: str = "{{"
    right: str = "}}"
    comment_left: str = "{#"
    comment_right: str = "#}"


@functools.lru_cache(maxsize=32)
def _environment(delimiters: Delimiters) -> Environment:
    return Environment(
        *delimiters, keep_trailing_newline=True, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]
    )


def parse(text: str, delimiters: Delimiters, first_lineno: int = 1) -> nodes.Template:
    """Parse one file. Line numbers in the tree, and in any fault, count from `first_lineno`."""
    environment = _environment(delimiters)
    offset = first_lineno - 1

    def tokens() -> Iterator[Token]:
        raw = environment.lexer.tokeniter(text.replace(_SHELL_LENGTH, _HIDDEN_SHELL_LENGTH), None)
        try:
            adjusted = list(tidied(raw, text))
        except TemplateSyntaxError as error:
            error.lineno += offset
            raise
        for line, kind, value in adjusted:
            yield line + offset, kind, value.replace(_HIDDEN_SHELL_LENGTH, _SHELL_LENGTH)

    parser = Parser(environment, "")
    try:
        parser.stream = TokenStream(environment.lexer.wrap(tokens()), None, None)
        return parser.parse()
    except TemplateSyntaxError as error:
        line = [*text.split("\n")[error.lineno - first_lineno :], ""][0]
        message = re.sub(r" at \d+$", "", error.message or "invalid syntax").rstrip(".")
        raise Fault(message, hint=hints.for_syntax(line), lineno=error.lineno) from None
    except RecursionError:
        raise LimitFault(
            "the template is nested deeper than the limit", lineno=parser.stream.current.lineno
        ) from None
    except ValueError:
        raise LimitFault("a number is longer than the limit", lineno=parser.stream.current.lineno) from None
