"""Turns a document's marked text into YAML that can be parsed, by putting a placeholder word in each hole."""

import re
import secrets
from itertools import chain
from typing import NamedTuple

from fn_templating.data.values import fragment
from fn_templating.data.yaml import tree
from fn_templating.errors import Fault
from fn_templating.templates.outline.lines import indentation

# This is random, so that no literal text or escape in a template can spell a placeholder.
PLACEHOLDER_START = f"z{secrets.token_hex(5)}q"
_PLACEHOLDER = re.compile(PLACEHOLDER_START + "([0-9]+)z")
_ANY_LINENO = re.compile("([0-9]+)\x02")
_SPREAD_SUFFIX, _SPREAD_PREFIX = ": 0", "- "
_BLOCK_HEADER = re.compile(r"[|>]\d?([-+]?)\d?\s*(?:#.*)?$")
_NOT_CONTENT = re.compile(r"\s*(#|$)")

_HINTS = (
    ("mapping values are not allowed", "quote text that holds ': ', and check the indentation"),
    ("cannot start any token", "indent with spaces, and quote text that starts with @, ` or %"),
    (
        "could not find expected ':'",
        "a value alone on a line adds no keys: use <<: {{ map }}, or {% do %} to print nothing",
    ),
    (
        "did not find expected ','",
        "close each bracket, and write commas as text, since a printed one is part of a string",
    ),
    ("did not find expected", "check the indentation; output of a macro or include needs | indent(n)"),
)


class Hole(NamedTuple):
    """The place of one printed value: its position among the document's values, its kind of mark, and its lineno."""

    number: int
    kind: str
    lineno: int


class BlockLayout(NamedTuple):
    """How a block scalar is laid out in the text."""

    # How many columns YAML takes off each line of a block scalar.
    indent: int
    # What it does with the line breaks at the end: "-" drops them, "+" keeps them, and "" keeps one.
    chomping: str


class Shape:
    """The text of one document without its values.

    `yaml` is that text with a placeholder in each hole. The methods lead back from the parsed YAML to the holes,
    and to the lines of the template.
    """

    def __init__(self, marked: str) -> None:
        self._marked_lines = marked.split("\n")
        bare = fragment.LINE_MARK.sub("", marked)
        parts = fragment.HOLE_MARK.split(bare)
        self.holes = [
            Hole(number, kind, int(lineno))
            for number, (kind, lineno) in enumerate(zip(parts[1::3], parts[2::3], strict=True))
        ]
        texts = parts[::3]
        pieces = [texts[0]]
        for hole in self.holes:
            if hole.kind == fragment.SPREAD_UNKNOWN:
                among_items = _among_list_items(texts[hole.number], texts[hole.number + 1])
                hole = hole._replace(kind=fragment.SPREAD_LIST if among_items else fragment.SPREAD_MAP)
                self.holes[hole.number] = hole
            pieces += _placeholder(hole), texts[hole.number + 1]
        self.yaml = "".join(pieces)
        self._lines: list[str] | None = None

    def parse(self) -> list[tree.Node]:
        return tree.parse(self.yaml + "\n")

    def split(self, text: str) -> tuple[list[str], list[Hole]]:
        """The holes in a scalar's text, and the literal text before, between and after them."""
        parts = _PLACEHOLDER.split(text)
        texts, holes = parts[::2], [self.holes[int(number)] for number in parts[1::2]]
        for position, hole in enumerate(holes):
            if hole.kind == fragment.SPREAD_MAP:
                texts[position + 1] = texts[position + 1].removeprefix(_SPREAD_SUFFIX)
            elif hole.kind == fragment.SPREAD_LIST:
                texts[position] = texts[position].removesuffix(_SPREAD_PREFIX)
        return texts, holes

    def spread_list(self, text: str) -> Hole | None:
        """If `text` is the placeholder of a list whose items join the list around it, return its hole."""
        found = _PLACEHOLDER.fullmatch(text)
        if found is None or (hole := self.holes[int(found[1])]).kind != fragment.SPREAD_LIST:
            return None
        return hole

    def block_layout(self, scalar: tree.Scalar) -> BlockLayout:
        if self._lines is None:
            self._lines = self.yaml.split("\n")
        below = map(self._lines.__getitem__, range(tree.line_of(scalar) + 1, len(self._lines)))
        written = next((line for line in below if line.strip()), "")
        read = next((line for line in scalar.value.split("\n") if line.strip()), "")
        header = _BLOCK_HEADER.search(self._lines[tree.line_of(scalar)])
        return BlockLayout(indentation(written) - indentation(read), header[1] if header else "")

    def lineno(self, line: int) -> int:
        """The template line that made this line of the text, or the nearest one above it."""
        last = len(self._marked_lines) - 1
        nearest_first = chain(range(min(line, last), -1, -1), range(line, last + 1))
        return next(
            (int(found[1]) for n in nearest_first if (found := _ANY_LINENO.search(self._marked_lines[n]))), 1
        )

    def locate(self, fault: tree.YamlFault) -> Fault:
        """Turn a fault in the parsed YAML into one that names the template's line, with a hint for common mistakes."""
        hint = next((hint for problem, hint in _HINTS if problem in fault.message), None)
        # An unclosed quote or bracket, or a key with no colon, is noticed lines after it was written.
        noticed_late = any(words in fault.message for words in ("simple key", "quoted scalar", "flow"))
        line = fault.opened if noticed_late and fault.opened is not None else fault.line
        return Fault(fault.message, hint=fault.hint or hint, lineno=self.lineno(line))


def _placeholder(hole: Hole) -> str:
    word = f"{PLACEHOLDER_START}{hole.number}z"
    if hole.kind == fragment.SPREAD_MAP:
        return word + _SPREAD_SUFFIX
    if hole.kind == fragment.SPREAD_LIST:
        return _SPREAD_PREFIX + word
    return "" if hole.kind == fragment.SIGNAL else word


def _among_list_items(before: str, after: str) -> bool:
    """Whether the line above or below a hole, at the hole's indentation, is a list item.

    An absent value that is printed with to_yaml could be a map or a list, so its neighbours decide which.
    """
    *above, own = before.split("\n")
    for lines in (reversed(above), after.split("\n")[1:]):
        outer = (line for line in lines if not _NOT_CONTENT.match(line) and indentation(line) <= len(own))
        if next(outer, "").startswith(" " * len(own) + "- "):
            return True
    return False
