"""What a reader made of each stretch of a template that it went through. layout.py puts them together."""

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
    # A file that the step renders.
    RENDERED = enum.auto()
    # What a tag prints by calling or including it.
    PRINTED = enum.auto()
    # Text that became a value, and reaches the output only if that value does.
    CAPTURED = enum.auto()
    # A macro, a definition or a file that nothing was seen to use.
    UNUSED = enum.auto()


class Branch(enum.Enum):
    POSSIBLE = enum.auto()
    # The arguments of a macro decide it, in a way that lint cannot work out.
    UNSURE = enum.auto()
    NEVER = enum.auto()


@dataclass(eq=False)
class Tagged:
    source: Source
    tags: list[Tag]

    @cached_property
    def closings(self) -> dict[int, Tag | None]:
        """By the start of the tag that opens each block."""
        return {opening.start: closing for opening, closing in blocks(self.tags)}

    def tag_start(self, offset: int) -> int:
        tag = tag_at(self.tags, offset)
        return tag.start if tag else offset

    def whole(self, use: Use) -> "Passage":
        return Passage(self, 0, len(self.source.text), use)

    def body(self, offset: int, use: Use) -> "Passage":
        """That of the block whose opening tag holds offset."""
        opening = tag_at(self.tags, offset)
        if opening is None or opening.start not in self.closings:
            return Passage(self, 0, 0, use)
        closing = self.closings[opening.start]
        return Passage(self, opening.end, closing.start if closing else len(self.source.text), use)


@dataclass(eq=False)
class Passage:
    """One reading of a file, or of the body of a macro, a definition or a block. Its maps go by a tag's start."""

    text: Tagged
    start: int
    end: int
    use: Use
    values: dict[int, Value] = field(default_factory=dict)
    # The keys that Go's setResourceNameAnnotation is given.
    keys: dict[int, Value] = field(default_factory=dict)
    # The passage that a tag prints.
    inner: dict[int, "Passage"] = field(default_factory=dict)
    # For a tag that opens an if or a loop: each of its branches in turn.
    branches: dict[int, list[Branch]] = field(default_factory=dict)


class Passages:
    """Those of one unit, in the order that they were begun."""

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
