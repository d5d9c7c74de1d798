"""Turns a list of pieces into template text.

A tag gets a line of its own, with no dashes, wherever that renders the same YAML. Elsewhere it stays inside its line,
and dashes trim the gaps around it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Print, Tag, Text

_LINE_END = re.compile(r"[ \t]*\n")
_LINE_START = re.compile(r"\n([ \t]*)\Z")


@dataclass(eq=False)
class _Stretch:
    """What lies between two runs of tags."""

    pieces: list[Text | Gap | Print] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(p.text if isinstance(p, Text) else "x" for p in self.pieces if not isinstance(p, Gap))

    def cut(self, count: int, end: int) -> None:
        """Take characters, and any gap, off the start (0) or the end (-1)."""
        while self.pieces and not isinstance(piece := self.pieces[end], Print):
            if isinstance(piece, Text):
                if len(piece.text) > count:
                    self.pieces[end] = Text(
                        piece.text[: len(piece.text) - count] if end else piece.text[count:]
                    )
                    return
                count -= len(piece.text)
            del self.pieces[end]

    def gap(self, end: int) -> str:
        return piece.text if self.pieces and isinstance(piece := self.pieces[end], Gap) else ""


@dataclass(eq=False)
class _Run:
    """Tags with no output between them."""

    before: _Stretch
    after: _Stretch
    tags: list[Tag] = field(default_factory=list)
    # The gap before each tag but the first.
    gaps: list[str] = field(default_factory=list)
    # The indentation, if the text before it ends at the start of a line.
    margin: str | None = None
    # What ends the line, if the text after it starts with that.
    ending: str | None = None
    stands_alone: bool = False
    may_take_break: bool = False

    @property
    def is_exact(self) -> bool:
        return any(tag.is_exact for tag in self.tags)


class _Move(NamedTuple):
    """What to cut from and add to the text before a run and the text after it, to give the run its own lines."""

    run: _Run
    cut_before: int
    suffix: str
    cut_after: int
    prefix: str


class Layout:
    """Writes pieces as text, with the given delimiters around printed values."""

    def __init__(self, left: str = "{{", right: str = "}}") -> None:
        self._left, self._right = left, right
        openers = "|".join(map(re.escape, (left, "{%")))
        self._special = re.compile(rf"(?:{openers}|(?<!\$)\{{#)(?:.*(?:{re.escape(right)}|[%#]\}}))?")

    def text(self, pieces: Sequence[Piece], *, is_exact: bool = False) -> str:
        """Return the template's text. With `is_exact`, its output may start or end in the middle of a line."""
        first, runs = _runs(pieces)
        _find_line_edges(first, runs, is_exact)
        _move_to_own_lines([move for group in _groups(runs) for move in _moves(group, is_exact)], is_exact)
        parts = [self._stretch(first)]
        for run in runs:
            parts.append(_own_lines(run, is_exact) if run.stands_alone else _in_line(run, parts))
            parts.append(self._stretch(run.after))
        return "".join(parts)

    def _stretch(self, stretch: _Stretch) -> str:
        parts, text, pieces = list[str](), "", stretch.pieces
        for position, piece in enumerate(pieces):
            if isinstance(piece, Text):
                text += piece.text
            elif isinstance(piece, Print):
                # A line break that was trimmed stays in the source, to be read.
                gap = pieces[position - 1] if position > 1 else None
                lead = (
                    gap.text if isinstance(gap, Gap) and "\n" in gap.text and not text[-1:].isspace() else ""
                )
                parts += (
                    self._escaped(text),
                    f"{lead}{self._left}{'-' * bool(lead)} {piece.code} {self._right}",
                )
                text = ""
        return "".join([*parts, self._escaped(text)])

    def _escaped(self, text: str) -> str:
        text = self._special.sub(lambda found: f"{{% raw %}}{found[0]}{{% endraw %}}", text)
        # It would run into the tag that follows.
        return (
            f"{text[:-1]}{{% raw %}}{text[-1]}{{% endraw %}}" if text.endswith(("{", self._left[0])) else text
        )


def _runs(pieces: Sequence[Piece]) -> tuple[_Stretch, list[_Run]]:
    first = stretch = _Stretch()
    runs: list[_Run] = []
    for piece in pieces:
        if not isinstance(piece, Tag):
            if not isinstance(piece, Text) or piece.text:
                stretch.pieces.append(piece)
            continue
        if runs and not stretch.text:
            runs[-1].gaps.append("".join(gap.text for gap in stretch.pieces if isinstance(gap, Gap)))
            stretch.pieces.clear()
        else:
            runs.append(_Run(stretch, stretch := _Stretch()))
        runs[-1].tags.append(piece)
    return first, runs


def _groups(runs: list[_Run]) -> list[list[_Run]]:
    """Group the runs that share an if or a for, since rendering can jump between them."""
    groups: dict[object, list[_Run]] = {}
    for run in runs:
        group = groups[run] = [run]
        for construct in (tag.construct for tag in run.tags if tag.construct is not None):
            other = groups.setdefault(construct, group)
            if other is not group:
                group += other
                groups |= {key: group for key, known in groups.items() if known is other}
    order = {run: position for position, run in enumerate(runs)}
    return [sorted(group, key=order.__getitem__) for group in {id(g): g for g in groups.values()}.values()]


def _find_line_edges(first: _Stretch, runs: list[_Run], is_exact: bool) -> None:
    """Record for each run whether it starts a line, and whether it ends one."""
    for run in runs:
        found = _LINE_START.search("\n" * (run.before is first) + run.before.text)
        ending = _LINE_END.match(run.after.text + "\n" * (run is runs[-1]))
        is_open = not run.after.text and (is_exact or run.is_exact)
        run.margin, run.ending = found and found[1], None if is_open else ending and ending[0]


def _moves(group: list[_Run], is_exact: bool) -> list[_Move]:
    """Return the moves that give a group's tags their own lines. Either all its runs move, or none does."""
    moves = _exact_moves(group) if is_exact or any(run.is_exact for run in group) else _loose_moves(group)
    return moves if len(moves) == len(group) else []


def _exact_moves(group: list[_Run]) -> list[_Move]:
    """Inside a string, the output must stay the same to the last space."""
    margins = {run.margin for run in group}
    if len(margins) == 1 and (margin := margins.pop()) is not None and not (margin and _all_end(group)):
        return [_Move(run, len(margin), "", 0, margin) for run in group]
    return [_Move(run, 0, "\n", 1, "") for run in group] if _all_end(group) else []


def _loose_moves(group: list[_Run]) -> list[_Move]:
    """Outside a string, blank lines may come and go, but each line must keep its indentation."""
    loops = any(tag.word == "for" for run in group for tag in run.tags)
    moves = []
    for position, run in enumerate(group):
        margins = {other.margin for other in (group if loops else group[: position + 1])}
        run.may_take_break = all(other.ending for other in (group if loops else group[position:]))
        if run.ending or (len(margins) == 1 and None not in margins):
            prefix = "" if run.ending else run.margin or ""
            suffix = "\n" * (run.margin is None)
            moves.append(_Move(run, len(run.margin or ""), suffix, len(run.ending or ""), prefix))
    return moves


def _move_to_own_lines(moves: list[_Move], is_exact: bool) -> None:
    """Two runs can share the text between them, so all cuts are made before any prefix is added."""

    def blank_line(run: _Run, gap: str) -> str:
        return "\n" * (gap.count("\n") > 1 and not run.is_exact and not is_exact)

    blanks_after = []
    for move in moves:
        move.run.stands_alone = True
        blanks_after.append(blank_line(move.run, move.run.after.gap(0)))
        move.run.after.cut(move.cut_after, 0)
    for move in moves:
        blank = blank_line(move.run, move.run.before.gap(-1))
        move.run.before.cut(move.cut_before, -1)
        move.run.before.pieces.append(Text(move.suffix + blank))
    for move, blank in zip(moves, blanks_after, strict=True):
        move.run.after.pieces.insert(0, Text(blank + move.prefix))


def _all_end(group: list[_Run]) -> bool:
    return all(run.ending == "\n" for run in group)


def _own_lines(run: _Run, is_exact: bool) -> str:
    text = run.tags[0].indent + run.tags[0].spelled()
    for gap, tag in zip(run.gaps, run.tags[1:], strict=True):
        breaks = min(gap.count("\n"), 1 if is_exact or tag.is_exact else 2)
        text += ("\n" * breaks + tag.indent if breaks else "") + tag.spelled()
    return text + "\n"


def _tidy(gap: str) -> str:
    """Shorten a gap to its last indentation, after at most one blank line."""
    return "\n" * min(gap.count("\n"), 2) + gap.rpartition("\n")[2] if "\n" in gap else ""


def _in_line(run: _Run, parts: list[str]) -> str:
    """Write tags that stay inside a line. `parts` is the text so far.

    A line that holds only tags needs a dash to keep its line break.
    """
    gaps = [*map(_tidy, (run.before.gap(-1), *run.gaps, run.after.gap(0)))]
    if run.before.text[-1:].isspace() or not run.before.text:
        gaps[0] = ""
    # A line of only tags that ends in a dash would give its indentation to the next line alone, not to every branch.
    if run.after.text[:1].isspace() or not run.after.text or run.margin is not None:
        gaps[-1] = ""
    tags = run.tags
    if run.margin is not None and run.ending and not any(gaps):
        if run.may_take_break and run.before.text.strip():
            kept = parts[-1].rstrip()
            gaps[0], parts[-1] = parts[-1][len(kept) :], kept
        else:
            tags = [*tags, Tag("keeps the line break", is_comment=True)]
            gaps.insert(-1, f"\n{run.margin}")
    spelled = (gaps[n] + tag.spelled(bool(gaps[n]), bool(gaps[n + 1])) for n, tag in enumerate(tags))
    return "".join(spelled) + gaps[-1]
