"""Builds the text that a unit would print if every branch ran once, and records where each piece was written.

That text can be read as YAML, line by line, although no value is known. With ? for HOLE, and without blank lines:

    Template                                Layout
    {% macro labels() %}                    metadata:
    team: {{ xr.spec.team }}                  labels:
    {% endmacro %}                              team: ?
    metadata:                                 name: db
      labels:                                 name: ?
        {{ labels() }}
    {% if xr.spec.shared %}
      name: {{ "db" }}
    {% else %}
      name: {{ xr.metadata.name }}
    {% endif %}

A printed value is HOLE, or its own text where that is known. What a macro or an included file prints stands where it
is called, so that its keys are seen under the caller's.

The layout comes from the tags and not from a syntax tree. Jinja's tree has no offsets, and after a syntax error
either dialect's tree is that of a mended text.
"""

import bisect
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from fn_templating.devtools.lint.flow import Value
from fn_templating.devtools.lint.passages import Branch, Passage, Use
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import Tag
from fn_templating.templates.outline.lines import HOLE

# The bodies of these blocks are not printed where they are written.
KEPT_FOR_LATER = ("macro", "set", "define", "call")
_NEXT_BRANCH = ("else", "elif")
_BRINGS_TEXT = ("include", "extends", "call")
# This matches text that cannot change the YAML around it.
_WORD = re.compile(rf"[\w./{HOLE}-]*")
_INDENTED = re.compile(r"\|\s*(n?)indent[\s(]*(\d+)[^|]*$")
_ITEM_START = re.compile(r"(?: *- +)+")
_STARTS_DOCUMENT = re.compile(r"^(?:---|apiVersion:)", re.MULTILINE)
_LINE = re.compile(r".*\n|.+")
# A block that is printed twice by another, which is printed twice in turn, would otherwise double without end.
_MOST_PIECES = 1_000_000


class Piece(NamedTuple):
    """A stretch of the layout's text, with the place where it was written. It is literal text, or stands for a tag."""

    text: str
    source: Source
    offset: int
    # This is false in a branch that may never run with the arguments that its macro was given.
    is_sure: bool = True
    # Whether it is under any condition or loop.
    is_conditional: bool = False
    # Literal text has no tag. `value` is what the tag prints, and `key` is what it gives to
    # setResourceNameAnnotation.
    tag: Tag | None = None
    value: Value | None = None
    key: Value | None = None

    @property
    def is_fork(self) -> bool:
        """Whether a branch starts or ends here."""
        return self.tag is not None and self.tag.kind == "statement" and not self.text


class Section(NamedTuple):
    """The part of the layout's text that holds one rendered file, or one passage that no such file prints."""

    use: Use
    start: int
    end: int


class Layout:
    """The text of all of a unit's passages. A "position" is an index in this text, and an "offset" is one in a
    source.
    """

    def __init__(self, passages: Iterable[Passage], *, is_go: bool) -> None:
        writer, counts = _Writer(is_go), []
        self.pieces: list[Piece] = []
        for passage in sorted(passages, key=lambda one: one.use is not Use.RENDERED):
            if passage not in writer.placed:
                pieces = writer.pieces(passage)
                counts.append((passage.use, len(self.pieces), len(self.pieces) + len(pieces)))
                is_value = passage.use is Use.CAPTURED
                self.pieces += [one._replace(value=None) for one in pieces] if is_value else pieces
        self.text = _text_of(self.pieces)
        # Where each piece starts in the text, and then its end.
        self.starts = [0, *accumulate(len(piece.text) for piece in self.pieces)]
        self.sections = [Section(use, self.starts[first], self.starts[last]) for use, first, last in counts]

    def piece_at(self, position: int) -> Piece:
        return self.pieces[self._index(position)]

    def origin(self, position: int) -> tuple[Source, int]:
        """Give the source, and the offset in it, where the text at a position was written."""
        piece = self.pieces[index := self._index(position)]
        return piece.source, piece.offset + (0 if piece.tag else position - self.starts[index])

    def _index(self, position: int) -> int:
        return min(bisect.bisect_right(self.starts, position), len(self.pieces)) - 1


def _text_of(pieces: list[Piece]) -> str:
    return "".join([piece.text for piece in pieces])


class _Block(NamedTuple):
    """An `if`, a loop or the like that is open at the tag which is being laid out."""

    closing: Tag | None
    # The first of these is the branch that is being laid out, and the others come after it.
    branches: list[Branch]


class _Writer:
    """Turns passages into pieces, and remembers which passages it has placed."""

    def __init__(self, is_go: bool) -> None:
        self._is_go = is_go
        self._count = 0
        self.placed: set[Passage] = set()

    def pieces(self, passage: Passage, *, is_sure: bool = True, is_conditional: bool = False) -> list[Piece]:
        """Lay out a passage, with the passages that it prints in their places. Branches that never run are left out."""
        self.placed.add(passage)
        source, tags, closings = passage.text.source, passage.text.tags, passage.text.closings
        made: list[Piece] = []
        blocks: list[_Block] = []
        at, runs, state = passage.start, True, (is_sure, is_conditional)
        first, last = (bisect.bisect_left(tags, end, key=_start) for end in (passage.start, passage.end))
        for tag in tags[first:last]:
            if tag.start < at:
                continue
            if runs and at < tag.start:
                made.append(Piece(source.text[at : tag.start].replace(HOLE, "\ufffd"), source, at, *state))
            at, word = tag.end, tag.word
            here = Piece("", source, tag.code_start, *state, tag)
            if runs and (tag.kind == "print" or word in _BRINGS_TEXT or tag.start in passage.inner):
                made += self._printed(passage, here, tag, made)
            if tag.opens_block and (word in (*KEPT_FOR_LATER, "filter") or (self._is_go and word == "block")):
                at = closing.end if (closing := closings[tag.start]) else passage.end
                if runs and word == "filter":
                    inside = (one for one in tags[first:last] if tag.end <= one.start < at)
                    made += [_hole(passage, here, one) for one in (tag, *inside)]
                continue
            if not _enters_or_leaves_branch(blocks, tag, passage):
                continue
            current = [branch for block in blocks for branch in block.branches[:1]]
            runs = Branch.NEVER not in current
            state = is_sure and Branch.UNSURE not in current, is_conditional or bool(blocks)
            made.append(here)
        if runs and at < passage.end:
            made.append(Piece(source.text[at : passage.end].replace(HOLE, "\ufffd"), source, at, *state))
        self._count += len(made) + 1
        return made

    def _printed(self, passage: Passage, here: Piece, tag: Tag, above: list[Piece]) -> list[Piece]:
        """Give the pieces for a tag that prints: the passage that it brings in if that can be placed, or else a
        hole.
        """
        indented = _INDENTED.search(tag.code) if "indent" in tag.code else None
        inner = passage.inner.get(tag.start) if self._count < _MOST_PIECES else None
        if not inner and not indented:
            return [_hole(passage, here, tag)]
        before = _last_line(above)
        margin = int(indented[2][:3]) if indented and (indented[1] or not before.strip()) else None
        if inner:
            pieces = self.pieces(inner, is_sure=here.is_sure, is_conditional=here.is_conditional)
            if (moved := self._moved(inner, pieces, here, before, margin)) is not None:
                return moved
            self.placed.discard(inner)
        return [
            *([] if margin is None else [here._replace(text="\n" + " " * margin)]),
            _hole(passage, here, tag),
        ]

    def _moved(
        self, inner: Passage, pieces: list[Piece], here: Piece, before: str, margin: int | None
    ) -> list[Piece] | None:
        """Indent or trim a passage's pieces as they will be when printed, or give None if lint cannot tell how.

        `before` is the text before the tag on its line, and `margin` is the width of the tag's `indent` or
        `nindent`, if any.
        """
        assert here.tag is not None
        text = _text_of(pieces)
        if self._is_go and inner.text.source.text[: inner.start].rstrip("}").endswith("-"):
            pieces = _stripped(pieces, at_end=False)
            text = _text_of(pieces)
        if margin is None and before.strip():
            if "\n" not in text.strip():
                return _stripped(pieces, at_end=True)
            if self._is_go or not _ITEM_START.fullmatch(before):
                return None
            return _stripped(_indented(pieces, len(before), here), at_end=False)
        if margin is None and self._is_go:
            return pieces
        if margin is None:
            margin = 0 if here.tag.word == "call" else len(before)
            if here.tag.word == "include" and text.lstrip("\n").startswith(" "):
                margin = 0
            elif here.tag.word == "include" and margin and _STARTS_DOCUMENT.search(text):
                return None
        return [here._replace(text="\n"), *_indented(pieces, margin, here)]


def _enters_or_leaves_branch(blocks: list[_Block], tag: Tag, passage: Passage) -> bool:
    """Update the stack of open blocks for this tag, and say whether the tag changed it."""
    if tag.opens_block:
        blocks.append(_Block(passage.text.closings[tag.start], list(passage.branches.get(tag.start, ()))))
    elif blocks and tag.word in _NEXT_BRANCH:
        del blocks[-1].branches[:1]
    elif blocks and tag is blocks[-1].closing:
        blocks.pop()
    else:
        return False
    return True


def _start(tag: Tag) -> int:
    return tag.start


def _hole(passage: Passage, here: Piece, tag: Tag) -> Piece:
    value = passage.values.get(tag.start)
    text = value.text if value and _WORD.fullmatch(value.text) else HOLE
    key = passage.keys.get(tag.start)
    return Piece(text, here.source, tag.code_start, here.is_sure, here.is_conditional, tag, value, key)


def _last_line(pieces: list[Piece]) -> str:
    line = ""
    for piece in reversed(pieces):
        _, has_break, end = piece.text.rpartition("\n")
        line = end + line
        if has_break:
            break
    return line


def _indented(pieces: list[Piece], margin: int, here: Piece) -> list[Piece]:
    if not margin:
        return pieces
    made = [space := here._replace(text=" " * margin)]
    for piece in pieces:
        if "\n" not in piece.text:
            made.append(piece)
            continue
        for line in _LINE.finditer(piece.text):
            made.append(
                piece._replace(text=line[0], offset=piece.offset + (0 if piece.tag else line.start()))
            )
            if line[0].endswith("\n"):
                made.append(space)
    return made


def _stripped(pieces: list[Piece], *, at_end: bool) -> list[Piece]:
    """Remove the white space from the start of the pieces, and with `at_end` from their end too."""
    shown = [index for index, piece in enumerate(pieces) if piece.text.strip()]
    if not shown:
        return []
    # A branch that starts or ends in the white space still decides whether the text is printed.
    made = [
        piece
        for index, piece in enumerate(pieces)
        if piece.is_fork or shown[0] <= index <= (shown[-1] if at_end else index)
    ]
    shown = [index for index, piece in enumerate(made) if piece.text.strip()]
    first = made[shown[0]]
    cut = len(first.text) - len(first.text.lstrip())
    made[shown[0]] = first._replace(text=first.text[cut:], offset=first.offset + cut)
    if at_end:
        made[shown[-1]] = made[shown[-1]]._replace(text=made[shown[-1]].text.rstrip())
    return made
