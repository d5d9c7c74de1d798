"""Pieces of Jinja to text, with the white space that Go's trim markers left.

Tags get lines of their own, with no dashes, wherever that gives the same YAML. Elsewhere they keep Go's markers.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_LINE_END = re.compile(r"[ \t]*\n")
_LINE_START = re.compile(r"\n([ \t]*)\Z")


@dataclass
class Text:
    text: str
    line: int = 0


@dataclass
class Gap:
    """White space that a trim marker removed."""

    text: str


@dataclass
class Print:
    code: str
    line: int = 0
    # If it leaves its key out where Go gave null: the code that gives null instead.
    with_null: str = ""


@dataclass
class Tag:
    code: str
    indent: str = ""
    # Shared by the tags of one if or for.
    construct: object = None
    # Whether white space next to it is part of a string.
    is_exact: bool = False
    is_comment: bool = False

    @property
    def word(self) -> str:
        return "" if self.is_comment else self.code.partition(" ")[0]


Piece = Text | Gap | Print | Tag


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


class Layout:
    def __init__(self, left: str = "{{", right: str = "}}") -> None:
        self._left, self._right = left, right
        openers = "|".join(map(re.escape, (left, "{%")))
        self._special = re.compile(rf"(?:{openers}|(?<!\$)\{{#)(?:.*(?:{re.escape(right)}|[%#]\}}))?")

    def text(self, pieces: Sequence[Piece], *, is_exact: bool = False) -> str:
        """With is_exact, the start and the end may be in the middle of a line."""
        first, runs = _runs(pieces)
        for run in runs:
            found = _LINE_START.search("\n" * (run.before is first) + run.before.text)
            ending = _LINE_END.match(run.after.text + "\n" * (run is runs[-1]))
            is_open = not run.after.text and (is_exact or any(tag.is_exact for tag in run.tags))
            run.margin, run.ending = found and found[1], None if is_open else ending and ending[0]
        edits = [edit for group in _groups(runs) for edit in _arranged(group, is_exact)]
        for run, _, _, from_after, _ in edits:
            spaced = run.after.gap(0).count("\n") > 1 and not any(tag.is_exact for tag in run.tags)
            run.after.cut(from_after, 0)
            run.gaps.append("\n" * (spaced and not is_exact))
        for run, from_before, suffix, _, _ in edits:
            spaced = run.before.gap(-1).count("\n") > 1 and not any(tag.is_exact for tag in run.tags)
            run.before.cut(from_before, -1)
            run.before.pieces.append(Text(suffix + "\n" * (spaced and not is_exact)))
        for run, _, _, _, prefix in edits:
            run.after.pieces.insert(0, Text(run.gaps.pop() + prefix))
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
    """Runs between which the rendering can jump."""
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


def _arranged(group: list[_Run], is_exact: bool) -> Iterator[tuple[_Run, int, str, int, str]]:
    """If the tags can stand alone: what to cut from and add to the text before each run, and the text after it."""
    tags = [tag for run in group for tag in run.tags]
    margins = {run.margin for run in group}
    edits = []
    if is_exact or any(tag.is_exact for tag in tags):
        if len(margins) == 1 and (margin := margins.pop()) is not None and not (margin and _all_end(group)):
            edits = [(run, len(margin), "", 0, margin) for run in group]
        elif _all_end(group):
            edits = [(run, 0, "\n", 1, "") for run in group]
    else:
        loops = any(tag.word == "for" for tag in tags)
        for position, run in enumerate(group):
            margins = {other.margin for other in (group if loops else group[: position + 1])}
            run.may_take_break = all(other.ending for other in (group if loops else group[position:]))
            if run.ending or (len(margins) == 1 and None not in margins):
                prefix = "" if run.ending else run.margin or ""
                suffix = "\n" * (run.margin is None)
                edits.append((run, len(run.margin or ""), suffix, len(run.ending or ""), prefix))
    if len(edits) == len(group):
        for run in group:
            run.stands_alone = True
        yield from edits


def _all_end(group: list[_Run]) -> bool:
    return all(run.ending == "\n" for run in group)


def _spelled(tag: Tag, before: bool = False, after: bool = False) -> str:
    code = tag.code if tag.is_comment else tag.code.replace("\n", "\n" + tag.indent)
    mark = "#" if tag.is_comment else "%"
    return f"{{{mark}{'-' * before} {code} {'-' * after}{mark}}}"


def _own_lines(run: _Run, is_exact: bool) -> str:
    text = run.tags[0].indent + _spelled(run.tags[0])
    for gap, tag in zip(run.gaps, run.tags[1:], strict=True):
        breaks = min(gap.count("\n"), 1 if is_exact or tag.is_exact else 2)
        text += ("\n" * breaks + tag.indent if breaks else "") + _spelled(tag)
    return text + "\n"


def _tidy(gap: str) -> str:
    """Its last indentation, after at most one blank line."""
    return "\n" * min(gap.count("\n"), 2) + gap.rpartition("\n")[2] if "\n" in gap else ""


def _in_line(run: _Run, parts: list[str]) -> str:
    """The tags in the middle of the text, which is in parts. A line of only tags needs a dash to keep its break."""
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
    spelled = (gaps[n] + _spelled(tag, bool(gaps[n]), bool(gaps[n + 1])) for n, tag in enumerate(tags))
    return "".join(spelled) + gaps[-1]
