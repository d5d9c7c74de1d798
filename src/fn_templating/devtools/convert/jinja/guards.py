"""Finds the plain ifs among a template's pieces, and takes out those that decide nothing."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Tag, Text

_PATH = r'\w+(?:\.\w+|\["[^"]*"\])*'
_STEP = r"(?:\.\w+|\[[^][]*\])"


class Guard(NamedTuple):
    """An if or a for with no other branch, and the pieces inside it."""

    start: Tag
    body: Sequence[Piece]
    end: Tag


def guards_in(pieces: Sequence[Piece]) -> Iterator[Guard]:
    """Give each if and for that has one branch, inner ones first."""
    starts: list[tuple[int, Tag]] = []
    for position, piece in enumerate(pieces):
        if not isinstance(piece, Tag):
            continue
        if piece.word in ("elif", "else", "endif", "endfor") and starts:
            at, start = starts.pop()
            if start.word in ("if", "for") and piece.word.startswith("end"):
                yield Guard(start, pieces[at + 1 : position], piece)
        if piece.word in ("if", "for", "elif", "else"):
            starts.append((position, piece))


def is_blank(piece: Piece) -> bool:
    return isinstance(piece, Gap) or (isinstance(piece, Text) and not piece.text.strip())


def without_tags(pieces: Sequence[Piece], tags: Collection[Tag]) -> list[Piece]:
    """Take out these tags, and the line of each that has one to itself."""
    gone, kept = set(map(id, tags)), list[Piece]()
    for piece, after in zip(pieces, (*pieces[1:], None), strict=False):
        if id(piece) not in gone:
            kept.append(piece)
        elif kept and is_blank(kept[-1]) and _starts_line(kept[-1]) and _starts_line(after):
            kept.pop()
    return kept


def _starts_line(piece: Piece | None) -> bool:
    return isinstance(piece, Text | Gap) and piece.text.startswith("\n")


def without_idle_guards(pieces: Sequence[Piece]) -> list[Piece]:
    """Take out each `if a` that holds nothing or only an `if a.b`, and an `if resources` around a loop over them.

    Go needs them, since it cannot read through nil.
    """
    guards = {id(guard.start): guard for guard in guards_in(pieces)}
    idle: list[Tag] = []
    for guard in guards.values():
        content = [piece for piece in guard.body if not is_blank(piece)]
        inner = guards.get(id(content[0])) if content else None
        if _is_emptied(guard) or (inner and inner.end is content[-1] and _decides_alone(inner, guard)):
            idle += guard.start, guard.end
    return without_tags(pieces, idle)


def _is_emptied(guard: Guard) -> bool:
    is_plain = re.fullmatch(f"if {_PATH}", guard.start.code)
    return bool(is_plain) and all(isinstance(piece, Gap) for piece in guard.body)


def _decides_alone(inner: Guard, outer: Guard) -> bool:
    """Whether the inner statement does nothing when the outer test is false, and no white space hangs on that."""
    subject = outer.start.code.removeprefix("if ")
    if not re.fullmatch(_PATH, subject) or outer.start.is_exact or outer.end.is_exact:
        return False
    edges = (outer.body[0], outer.body[-1])
    if not all(_starts_line(edge) or not isinstance(edge, Text) for edge in edges):
        return False
    # A loop over anything else that is absent may wait, and one over false would fail.
    if subject == "resources" and inner.start.code.endswith(" in resources.items()"):
        return True
    return bool(re.fullmatch(rf"if {re.escape(subject)}{_STEP}*", inner.start.code))
