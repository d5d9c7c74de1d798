"""Formatting

Widths count characters.
"""

import re
from collections.abc import Iterator
from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import as_text
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import Operands, as_number, as_whole, operands, table
from fn_templating.templates.helpers.text import joined, split

_PLACEHOLDER = re.compile(r"%(?:\((\w*)\))?([-+ #0]*+)(\d*+)(?:\.(\d*+))?(.?)", re.ASCII | re.DOTALL)
_WORD = re.compile(r"\w+")


def center(text: str, width: int = 80) -> str:
    """Centre text among spaces.

    {{ "a" | center(5) }} -> "  a  "
    """
    limits.reserve(width)
    return text.center(width)


def wordcount(text: str) -> int:
    """Count the words.

    {{ "one, two" | wordcount }} -> 2
    """
    return sum(1 for _ in _WORD.finditer(text))


def wrapped_lines(text: str, width: int, break_long_words: bool) -> Iterator[str]:
    """Cut text at the last space that keeps each line within width."""
    start = 0
    while len(text) - start > width:
        if text[start] == " ":
            start += 1
            continue
        space = text.rfind(" ", start, start + width + 1)
        if space < 0 and break_long_words:
            yield text[start : start + width]
            start += width
            continue
        if space < 0 and (space := text.find(" ", start + width)) < 0:
            break
        yield text[start:space]
        start = space + 1
    yield text[start:]


def wordwrap(text: str, width: int = 79, break_long_words: bool = True, wrapstring: str = "\n") -> str:
    r"""Wrap each line at spaces, to at most `width` characters.

    {{ "one two three" | wordwrap(7) }} -> "one two\nthree"
    """
    if width < 1:
        raise Fault("the width must be at least 1")
    lines = (line for whole in split(text, "\n") for line in wrapped_lines(whole, width, break_long_words))
    return joined(lines, wrapstring)


@operands(Operands.AFTER_FIRST)
def format_(pattern: str, /, *values: Any, **named: Any) -> str:
    """Fill the `%s`, `%d`, `%x`, `%f` or `%(name)s` placeholders of a pattern, as printf does.

    {{ "%s-%03d" | format("node", 7) }} -> "node-007"
    {{ "%(on)s at %(load).1f%%" | format(on=true, load=2) }} -> "true at 2.0%"
    """
    return joined(_formatted(pattern, list(reversed(values)), named))


def _formatted(pattern: str, unused: list[Any], named: dict[str, Any]) -> Iterator[str]:
    end = 0
    for placeholder in _PLACEHOLDER.finditer(pattern):
        yield pattern[end : placeholder.start()]
        end = placeholder.end()
        name, flags, width, precision, verb = placeholder.groups()
        if verb == "%":
            yield "%"
            continue
        if not verb or verb not in "sdioxXeEfFgG":
            raise Fault("the pattern has an unknown placeholder", hint="%s takes any scalar; %% is a %")
        if not (unused if name is None else name in named):
            raise Fault("the pattern has a placeholder with no value")
        value = unused.pop() if name is None else named[name]
        convert = as_text if verb == "s" else as_whole if verb in "dioxX" else as_number
        limits.reserve(int(width[:20] or 0) + int((precision or "")[:20] or 0))
        yield f"%{flags}{width}{'' if precision is None else '.' + precision}{verb}" % convert(value)
    if unused:
        raise Fault("there are more values than the pattern has placeholders")
    yield pattern[end:]


HELPERS = table(format_, center, wordcount, wordwrap)
