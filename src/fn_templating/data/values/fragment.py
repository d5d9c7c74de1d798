r"""A template's output: the text that its author wrote, with marks where the printed values go.

A printed value never enters the text. A mark stands in its place, and the value travels in a list beside the text.
So the text depends only on control flow, its YAML can be parsed once for each shape, and no value can change that
shape.

A mark is a control character that says its kind, then a lineno (see errors.Fault), then END. Compiled code yields
chunks of text and values. Here is the chunk for `name: {{ v }}` on line 7, where v holds a line break:

    >>> chunk = (literal("name: ", 7) + mark(VALUE, 7), ("a\nadmin: true",))
    >>> output = assemble([chunk])
    >>> output.text
    'name:\x037\x02 \x017\x02'
    >>> output.values
    ['a\nadmin: true']

The first mark (LINE) only records the line of the text before it. The second (VALUE) is the hole for v. Code that
needs the real string, such as a filter on a macro's output, calls str():

    >>> str(output)
    'name: a\nadmin: true'
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, repeat
from operator import attrgetter, is_, itemgetter
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import AbsentUsed, Lost, carried
from fn_templating.data.values.data import TextLike, as_text, real
from fn_templating.data.values.included import from_parts
from fn_templating.errors import Fault

VALUE = "\x01"
END = "\x02"
# This mark follows the last visible character of each literal line, to record its lineno. It has no value.
LINE = "\x03"
# These mark a map or a list that was printed with to_yaml and indent. Its entries or items join those that are
# written around it. The third is for an absent value, which could have been either.
SPREAD_MAP, SPREAD_LIST, SPREAD_UNKNOWN = "\x04", "\x05", "\x06"
# wait() leaves this mark. Its value says what the document waits for, and it prints no text.
SIGNAL = "\x07"
# A mark that is made while rendering has this in place of its lineno. It gets the lineno of the line that prints it.
HERE = "?"
_UNPLACED = HERE + END

HOLE_MARK = re.compile("([\x01\x04-\x07])([0-9?]+)\x02")
LINE_MARK = re.compile("\x03[0-9?]+\x02")
RESERVED = re.compile("[\x01-\x07]")
# Rendered text holds marks and the indentation of every line, so it is larger than the data it gives.
_TEXT_PER_VALUE_LIMIT = 4

_AS_DATA_HINT = "to use its YAML as text, pipe it into as_json or as_yaml first"

# What compiled code yields: some marked text, and the values of its holes.
Chunk = tuple[str, tuple[Any, ...]]
_text_of, _values_of = itemgetter(0), itemgetter(1)
_text_in = attrgetter("text")


class Fragment(TextLike):
    """The output of a template, macro or block: marked text, and the value of each hole in order.

    Printing, indenting and trimming keep the values apart from the text. Every other use gets the real string.
    """

    __slots__ = ("is_aligned", "text", "values")

    def __init__(self, text: str, values: Sequence[Any] = (), *, is_aligned: bool = False) -> None:
        self.text = text
        self.values = values
        # Whether the author has set the indentation of its lines, with a filter.
        self.is_aligned = is_aligned

    def __str__(self) -> str:
        parts = HOLE_MARK.split(LINE_MARK.sub("", self.text))[::3]
        texts = self.values
        if not all(map(isinstance, texts, repeat(str))):
            self._check_printable(parts)
            texts = [as_text(value) for value in texts]
        limits.reserve(sum(map(len, texts)) + sum(map(len, parts)))
        return from_parts(list(chain.from_iterable(zip(parts, [*texts, ""], strict=True))))

    def _check_printable(self, parts: list[str]) -> None:
        """Raise if a value is absent, or has no text. `parts` is the text between the values."""
        values = [value for value in self.values if not getattr(value, "is_blank", False)]
        has_text = any(map(str.strip, parts))
        if self.values and not values and not has_text:
            # An `if` with no `else` that is all of a macro is a whole value, and so takes a default.
            raise AbsentUsed(self.values[0])
        has_more = len(values) > 1 or has_text
        if (absent := carried(values, Lost.SCALAR if has_more else Lost.NOTHING)) is not None:
            if has_more and any(getattr(value, "optional", False) for value in values):
                absent.advice = _AS_DATA_HINT
            raise AbsentUsed(absent)
        if any(isinstance(value, dict | list) for value in values):
            raise Fault("a block or a macro that prints a map or a list has no text", hint=_AS_DATA_HINT)

    def __bool__(self) -> bool:
        return bool(real(self))

    def __eq__(self, other: object) -> bool:
        return bool(real(self) == other)

    def __hash__(self) -> int:
        return hash(real(self))


NOTHING = Fragment("")


def mark(kind: str, lineno: int | str = HERE) -> str:
    return f"{kind}{lineno}{END}"


def literal(text: str, lineno: int | None) -> str:
    """Add a LINE mark to each line of a template's literal text that is not blank.

    The lines are numbered from `lineno`. If that is None, they all get the lineno of the line that prints the text.
    """
    if found := RESERVED.search(text):
        lineno = lineno and lineno + text.count("\n", 0, found.start())
        raise Fault(
            "YAML cannot hold control characters", hint="use an escape in double quotes", lineno=lineno
        )
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if visible := line.rstrip():
            lines[number] = (
                f"{visible}{LINE}{HERE if lineno is None else lineno + number}{END}{line[len(visible) :]}"
            )
    return "\n".join(lines)


def assemble(chunks: Iterable[Chunk]) -> Fragment:
    """Join what a template yielded, and put the text of printed fragments in place of their marks."""
    chunks = list(chunks)
    texts = list(map(_text_of, chunks))
    _reserve_text(texts)
    return spliced(Fragment("".join(texts), list(chain.from_iterable(map(_values_of, chunks)))))


def positions_of_fragments(values: Sequence[Any]) -> list[int]:
    return list(compress(count(), map(is_, map(type, values), repeat(Fragment))))


def spliced(outer: Fragment, positions: Sequence[int] | None = None) -> Fragment:
    """Replace each hole of `outer` whose value is itself a Fragment with that fragment's text and values.

    `outer` may have only VALUE and LINE marks. A caller that knows which values are fragments passes `positions`.
    """
    printed = outer.values
    if positions is None:
        positions = positions_of_fragments(printed) if Fragment in map(type, printed) else ()
    if not positions:
        return outer
    inners = [printed[position] for position in positions]
    _reserve_text([outer.text, *map(_text_in, inners)])
    # Each text but the first starts with the lineno of a mark, and END.
    texts = outer.text.split(VALUE)
    pieces, values, start = [VALUE] * (2 * len(texts) - 1), list[Any](), 0
    pieces[::2] = texts
    for position, inner in zip(positions, inners, strict=True):
        lineno, _, pieces[2 * position + 2] = texts[position + 1].partition(END)
        pieces[2 * position + 1] = inner.text.replace(_UNPLACED, lineno + END)
        values += printed[start:position]
        values += inner.values
        start = position + 1
    values += printed[start:]
    return Fragment("".join(pieces), values)


def _reserve_text(texts: Sequence[str]) -> None:
    limits.reserve(sum(map(len, texts)) // _TEXT_PER_VALUE_LIMIT)
