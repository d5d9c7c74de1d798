"""Records what a reader found in each stretch of a template that it went through. `layout` puts these together."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from fn_templating.devtools.lint.flow import Value
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import Tag, blocks, tag_at

# Macros that call each other can multiply the work without end. Past these limits a call is not followed.
_MOST_CHARACTERS = 3_000_000
_DEEPEST_CALL = 16
# A macro may be called inside its own call block, which is no recursion.
_MOST_REENTRIES = 2


class Use(enum.Enum):
    """What becomes of a passage's text."""

    # It is a file that the step renders.
    RENDERED = enum.auto()
    # A tag prints it, by calling or including it.
    PRINTED = enum.auto()
    # It becomes a value, and reaches the output only if that value does.
    CAPTURED = enum.auto()
    # It is a macro, a definition or a file that nothing was seen to use.
    UNUSED = enum.auto()


class Branch(enum.Enum):
    """Whether a branch of an `if`, or the body of a loop, can run."""

    POSSIBLE = enum.auto()
    # The arguments of a macro decide it, in a way that lint cannot work out.
    UNSURE = enum.auto()
    NEVER = enum.auto()


@dataclass(eq=False)
class Tagged:
    """A template's source, with the tags that were found in it."""

    source: Source
    tags: list[Tag]

    @cached_property
    def closings(self) -> dict[int, Tag | None]:
        """Maps the start of each tag that opens a block to the tag that closes it, or to None if none does."""
        return {opening.start: closing for opening, closing in blocks(self.tags)}

    def tag_start(self, offset: int) -> int:
        tag = tag_at(self.tags, offset)
        return tag.start if tag else offset

    def whole(self, use: Use) -> "Passage":
        return Passage(self, 0, len(self.source.text), use)

    def body(self, offset: int, use: Use) -> "Passage":
        """Make a passage for the body of the block whose opening tag is at `offset`."""
        opening = tag_at(self.tags, offset)
        if opening is None or opening.start not in self.closings:
            return Passage(self, 0, 0, use)
        closing = self.closings[opening.start]
        return Passage(self, opening.end, closing.start if closing else len(self.source.text), use)


@dataclass(eq=False)
class Passage:
    """One reading of a file, or of the body of a macro, a definition or a block.

    A macro that is called twice gives two passages. The key of each map here is the offset where a tag starts.
    """

    text: Tagged
    start: int
    end: int
    use: Use
    # These are the values that tags print.
    values: dict[int, Value] = field(default_factory=dict)
    # These are the keys that Go's setResourceNameAnnotation is given.
    keys: dict[int, Value] = field(default_factory=dict)
    # These are the passages that tags print, such as a macro's body or an included file.
    inner: dict[int, "Passage"] = field(default_factory=dict)
    # For each tag that opens an `if` or a loop, this says whether each of its branches can run.
    branches: dict[int, list[Branch]] = field(default_factory=dict)


class Passages:
    """The passages of one unit in the order that they were begun, and the stack of those that are being read."""

    def __init__(self) -> None:
        self.all: list[Passage] = []
        self._open: list[Passage] = []
        self._characters = 0

    @property
    def current(self) -> Passage:
        return self._open[-1]

    @property
    def depth(self) -> int:
        return len(self._open)

    @property
    def is_in_call(self) -> bool:
        return self.depth > 1

    def has_room_for(self, passage: Passage) -> bool:
        entries = sum((one.text, one.start) == (passage.text, passage.start) for one in self._open)
        is_shallow = len(self._open) < _DEEPEST_CALL and entries < _MOST_REENTRIES
        return is_shallow and self._characters < _MOST_CHARACTERS

    @contextmanager
    def reading(self, passage: Passage) -> Iterator[None]:
        self.all.append(passage)
        self._characters += passage.end - passage.start
        self._open.append(passage)
        yield
        self._open.pop()
