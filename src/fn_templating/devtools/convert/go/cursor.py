"""Tracks where in the YAML the text that is written so far ends.

`templates.outline` finds the keys that lead there. This adds what decides how the next value is printed: the scalar
that it would join, the kind of the document, and whether white space there is part of a string.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from fn_templating.devtools.convert.go.follows import Follow
from fn_templating.templates.outline.lines import Item, Part, Position, Role, read_line, without_comment

# Each pass over a template reads its lines several times. This many lines are read only once.
_MOST_REMEMBERED = 1 << 16


@dataclass(frozen=True)
class Line:
    """What is known at the end of a line, or of as much of it as there is."""

    position: Position = Position()  # noqa: RUF009 - A Position is immutable.
    # The last key or item that starts on this line, outside brackets.
    key: str | None = None
    # The scalar that is being written, with its quotes.
    scalar: str = ""
    in_comment: bool = False
    kind: str = ""
    document: int = 0
    # Whether the whole output is one string, and none of it is YAML.
    is_text: bool = False

    @cached_property
    def path(self) -> tuple[tuple[int, str], ...]:
        """The keys that lead here with their columns, outside brackets. A list item is a dash and a number."""
        return tuple((column, _name(step)) for column, step in self.position.blocks)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for _, key in self.path)

    @property
    def quote(self) -> str:
        return self.position.quote

    @property
    def in_flow(self) -> bool:
        return bool(self.position.brackets)

    @property
    def in_block(self) -> bool:
        """Whether this is inside a block scalar."""
        return self.is_text or bool(self.position.header)

    @property
    def keeps_breaks(self) -> bool:
        return self.is_text or "+" in self.position.header

    @property
    def is_yaml(self) -> bool:
        """Whether text here is read as YAML, rather than as part of a block or a quoted string."""
        return not self.in_block and not self.quote

    @lru_cache(_MOST_REMEMBERED)  # noqa: B019 - A Line is a small value, and may well be kept.
    def then(self, text: str) -> "Line":
        """Return what is known after one more line."""
        above = self.position
        if self.is_text:
            return replace(self, position=Position(line=above.line + 1))
        position, parts = read_line(above, text)
        if parts and parts[0].role is Role.SEPARATOR:
            return Line(Position(line=position.line), document=self.document + 1)
        has_key = any(part.role is Role.KEY and len(part.path) <= len(position.blocks) for part in parts)
        if not has_key:
            # The line may be unfinished, so it leaves every key open until it has one of its own.
            position = position._replace(blocks=above.blocks)
        key = _name(position.blocks[-1][1]) if has_key else None
        if position.header and (not text.strip() or (parts and parts[-1].role is not Role.LOOSE)):
            return Line(position, key, kind=self.kind, document=self.document)
        # Unlike a block scalar, a plain one is not taken to go on, since the next line may be another branch.
        position = position._replace(scalar_column=None, header="")
        code = without_comment(text, parts)
        scalar = _last_scalar(code, parts, above.quote)
        kind = scalar.strip("\"' ") if key == "kind" and len(position.blocks) == 1 else self.kind
        return Line(position, key, scalar, in_comment=code != text, kind=kind, document=self.document)


def _name(step: str | Item) -> str:
    return f"- {step.line}" if isinstance(step, Item) else step


def _last_scalar(code: str, parts: list[Part], open_quote: str) -> str:
    """Return what follows the last dash, colon, comma or bracket. It includes any anchor or tag."""
    between, start = list(code), 0
    for part in parts:
        if part.text:
            between[part.start : part.end] = " " * (part.end - part.start)
        elif part.role is Role.KEY and code[part.start : part.end] == "-":
            start = part.end
    start = max(start, *("".join(between).rfind(mark) + 1 for mark in ":,[]{}"))
    return open_quote + code if open_quote and not start else code[start:].lstrip()


@dataclass(frozen=True)
class Cursor:
    """The end of the output so far: its last whole line, and the text after that."""

    above: Line = Line()
    text: str = ""

    def after(self, text: str) -> "Cursor":
        *lines, last = (self.text + text).split("\n")
        above = self.above
        if text.startswith("\n"):
            above, lines = self.line, lines[1:]
        for line in lines:
            above = above.then(line)
        return Cursor(above, last)

    @cached_property
    def line(self) -> Line:
        return self.above.then(self.text)

    def keeps_space(self, follow: Follow) -> bool:
        """Whether a line break or a blank line here would become part of a string."""
        line = self.line
        if not line.in_block:
            return bool(line.quote)
        return line.keeps_breaks or any(map(self._continues_block, follow))

    def _continues_block(self, glimpse: str) -> bool:
        rest, line_break, _ = glimpse.partition("\n")
        if (self.text + rest).strip() and (rest or not line_break):
            return True
        later = self.after(glimpse)
        return bool(line_break and later.text.strip()) and later.line.in_block


# For a macro whose output is a string, not YAML.
IN_TEXT = Cursor(Line(is_text=True))
