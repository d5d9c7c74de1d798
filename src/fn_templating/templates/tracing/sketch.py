"""A sketch of output: its text, with marks around what is uncertain and where a branch did not run.

For `a: {{ x }}{% if up %}-b{% endif %}`, with both uncertain and `up` false, the sketch is "a: ", an opening
mark, a HOLE, a closing mark, and the mark of a skipped branch whose text is "-b". Each opening mark and
each mark of a skipped branch holds the number of its Region.
"""

import enum
import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import RequestText
from fn_templating.templates.outline.branches import ANYTHING, is_word
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.tracing.doubt import (
    RELAYED,
    TO_SHORT,
    TO_SHORT_TEXT,
    Doubt,
    Level,
    Levels,
    Uncertain,
    bare,
    changed,
    doubt_of,
    doubted,
    is_empty,
    union,
)
from fn_templating.templates.tracing.ledger import Ledger
from fn_templating.templates.tracing.passes import Run

CLOSE = "\x10"
MARK = re.compile("\x0e([0-9]+)\x0f|\x10")
MARKS = "(?:\x0e[0-9]+\x0f|\x10)*+"

_LEADING = re.compile(f"(?:\\s|{MARK.pattern})*+")
_TRAILING = re.compile("(?:\\s|\x0f[0-9]+\x0e|\x10)*+")
_UNFIT = re.compile("[\x0e-\x10]")
_LINE_START = re.compile(r"\n(?=[^\n])")
_HOLE_FOR_MARKS = fragment.mark(fragment.VALUE, 0)
_WHOLLY: Levels = {level: None for level in Level if level < Level.CHOICE}
_MAY_BE_SHORT: Levels = {**TO_SHORT, Level.CHOICE: None, Level.MISSING: None}


class Kind(enum.IntEnum):
    """What a mark stands for."""

    # An uncertain value that was printed.
    VALUE = enum.auto()
    # The output of a branch that ran by an uncertain decision.
    TAKEN = enum.auto()
    # The output of a loop whose passes are uncertain.
    PASSES = enum.auto()
    # A branch that did not run, or a further pass of a loop.
    SKIPPED = enum.auto()


class Region(NamedTuple):
    """An uncertain part of the output, or a place where the output may lack something."""

    kind: Kind
    doubt: Doubt
    lineno: int = 0
    # What a skipped branch could have given, and whether another branch gave something in its place.
    text: str = ""
    is_replaced: bool = False
    # For the passes of a loop, and for those that it may lack.
    run: Run | None = None
    # As for the construct that it comes from.
    may_end_document: bool = False

    @property
    def origin(self) -> Run | int:
        return self.run or self.lineno


class Sketcher:
    """Makes the sketch of each printed value, and keeps the regions that the marks refer to."""

    def __init__(self, ledger: Ledger, *, pastes_text: bool) -> None:
        """pastes_text is true for Go, where a string that the template made is read as YAML."""
        self._ledger = ledger
        self.pastes_text = pastes_text
        self.regions: list[Region] = []

    def mark(self, region: Region) -> str:
        self.regions.append(region)
        return f"\x0e{len(self.regions) - 1}\x0f"

    def skipped(self, text: str, doubt: Doubt) -> str:
        return self.mark(Region(Kind.SKIPPED, doubt, text=text)) if text and doubt else ""

    def skipped_branch(self, text: str, like: Region) -> str:
        """The mark for text that a construct did not give. like has the doubt, and says where it stands."""
        return self.mark(like._replace(kind=Kind.SKIPPED, text=text)) if text and like.doubt else ""

    def branch(self, text: str, others: list[str], doubt: Doubt) -> str:
        """Certain text that an uncertain test gave in place of the others."""
        skipped = Region(Kind.SKIPPED, doubt, is_replaced=bool(text.strip()))
        marks = (self.skipped_branch(self._certain(one), skipped) for one in others)
        return "".join(marks) + self.mark(Region(Kind.TAKEN, doubt)) + self._certain(text) + CLOSE

    def sketched(self, value: Any) -> Any:
        """value with a sketch, if anything in it is uncertain. Its doubt is then that of its text."""
        if type(value) is Uncertain and value.sketch is not None:
            return value
        own, inner = self._ledger.own(value), self._ledger.inner(value)
        if not (own or inner):
            return value
        as_text = changed(own, TO_SHORT_TEXT) if isinstance(bare(value), dict | list) else own
        return Uncertain(bare(value), as_text | inner, self._printed(value))

    def of(self, value: Any) -> str:
        """The sketch of a value that is printed."""
        if not self._ledger.is_plainly_certain(value):
            value = self.sketched(value)
        return value.sketch or "" if type(value) is Uncertain else self._certain(value)

    def _certain(self, value: Any) -> str:
        if type(value) is Fragment:
            parts = fragment.HOLE_MARK.split(_UNFIT.sub(HOLE, fragment.LINE_MARK.sub("", value.text)))
            holes = zip(parts[:-1:3], parts[1::3], value.values, strict=True)
            parts[1::3] = [self._hole(*hole) for hole in holes]
            del parts[2::3]
            return "".join(parts)
        if self.pastes_text and isinstance(value, str) and not (type(value) is RequestText and value):
            return _UNFIT.sub(HOLE, value)
        return _word(value)

    def _hole(self, before: str, kind: str, value: Any) -> str:
        if kind == fragment.SIGNAL:
            return ""
        if type(value) is str and not self.pastes_text:
            return value if is_word(value) else HOLE
        # At the margin, Go pastes a string of the request as whole documents, and the sketch must have as many.
        is_pasted = self.pastes_text and type(value) is RequestText and before[-1:] in ("", "\n")
        return _UNFIT.sub(HOLE, value) if is_pasted and "\n---" in f"\n{value}" else self.of(value)

    def _printed(self, value: Any) -> str:
        plain = bare(value)
        if isinstance(plain, dict | list | tuple):
            return self.of_data(value)
        text = self._certain(plain) if type(plain) is Fragment or self.pastes_text else HOLE
        start = len(text) - len(text.lstrip())
        # Text that is YAML shows which keys the value gave. A lone scalar could as well have been any other.
        has_keys = "\n" in text.strip() or ": " in text or text.lstrip().startswith(("- ", '{"', '["'))
        ending = text[len(text.rstrip()) :] if text.strip() else ""
        # White space may be the indentation of what follows, which with less of it could be any field.
        is_margin = type(plain) is not Fragment and text.isspace()
        moved = self.skipped(ANYTHING, doubt_of(value)) if is_margin else ""
        return moved + text[:start] + self._value(value, text.strip() if has_keys else HOLE) + ending

    def _value(self, value: Any, text: str) -> str:
        doubt = self._ledger.own(value)
        is_quoted_nothing = isinstance(bare(value), str) and bare(value) in ('""', "''")
        if is_empty(bare(value)) or is_quoted_nothing:  # However a test was settled, it removes nothing.
            doubt = changed(doubt, {Level.SETTLED: Level.SHORT})
        if isinstance(bare(value), Absent):  # It knows for itself whether it waits.
            doubt = changed(doubt, {Level.MISSING: Level.CHOICE})
        return self.mark(Region(Kind.VALUE, doubt)) + text + CLOSE

    def of_data(self, value: Any, depth: int = 0) -> str:
        """Data in YAML's flow style, opened up as far as anything in it is uncertain."""
        limits.check_depth(depth)
        plain, own = bare(value), self._ledger.own(value)
        if not isinstance(plain, dict | list | tuple):
            return self._value(value, HOLE) if own else _word(plain)
        if not own and not self._ledger.inner(value):
            name = plain.get("name") if isinstance(plain, dict) else None
            return HOLE if name is None else f"{{name: {_word(name)}, {HOLE}: {HOLE}}}"
        is_map, wholly = isinstance(plain, dict), changed(own, _WHOLLY)
        if wholly and is_empty(plain):
            return self._value(value, HOLE)
        more = self.skipped(f"{HOLE}: {HOLE}, " if is_map else f"{HOLE}, ", changed(own, _MAY_BE_SHORT))
        entry = self._ledger.find(plain)
        for key, member in entry.members.items() if entry and is_map else ():
            if key not in plain:
                more += self.skipped(f"{_key(key)}: {HOLE}, ", member.doubt)
        members = ", ".join(
            f"{_key(key)}: " * is_map + self._member(key, member, depth + 1)
            for key, member in self._ledger.members(value)
        )
        text = f"{{{more}{members}}}" if is_map else f"[{more}{members}]"
        return self.mark(Region(Kind.VALUE, wholly)) + text + CLOSE if wholly else text

    def _member(self, key: Any, member: Any, depth: int) -> str:
        """A name that was read is spelled out, so that what is uncertain in its item holds no other item."""
        doubt = doubt_of(member)
        is_read = all(level <= Level.TEXT and cause.awaits not in RELAYED for level, cause in doubt)
        if key == "name" and doubt and is_read and isinstance(bare(member), str):
            return self._value(member, _word(bare(member)))
        return self.of_data(doubted(bare(member), doubt), depth)

    def indented(
        self, sketch: str, lead: str, pad: str, *, pads_blank_lines: bool, moves_documents: bool
    ) -> str:
        """A sketch after indent or nindent. A skipped branch moves even where the line that it is on does not."""

        def moved(text: str, *, is_padded: bool) -> str:
            if not moves_documents and "\n---" in f"\n{text}":
                return text
            return ("" if is_padded else pad) + _LINE_START.sub("\n" + pad, text)

        lines = sketch.split("\n")
        for number, line in enumerate(lines):
            is_padded = number == 0 or pads_blank_lines or bool(MARK.sub("", line))
            line = self._rewritten(line, partial(moved, is_padded=is_padded))
            lines[number] = (lead if number == 0 else pad if is_padded else "") + line
        return "\n".join(lines)

    def further_lines(self, value: Any) -> str:
        """The mark for the lines that a Go string may lack, if it is a stand-in with only one."""
        is_one_line = self.pastes_text and isinstance(bare(value), str) and "\n" not in bare(value)
        return self.skipped(f"\n{HOLE}", changed(doubt_of(value), _WHOLLY)) if is_one_line else ""

    def first_skipped(self, sketch: str) -> str:
        regions = (self.regions[int(number)] for number in MARK.findall(sketch) if number)
        return next((region.text for region in regions if region.text), "")

    def trimmed(self, sketch: str) -> str:
        """A sketch after trim. The marks at each end stay, though the white space among them goes."""
        start = _LEADING.match(sketch).end()  # type: ignore[union-attr]
        head = self._rewritten("".join(sketch[:start].split()), str.lstrip)
        rest = sketch[start:]
        end = len(rest) - _TRAILING.match(rest[::-1]).end()  # type: ignore[union-attr]
        return head + rest[:end] + self._without_space(rest[end:])

    def without_last_break(self, sketch: str) -> str:
        start = sketch.rfind("\n")
        return sketch[:start] + self._without_space(sketch[start:]) if start >= 0 else sketch

    def _without_space(self, tail: str) -> str:
        """Each skipped branch takes along the white space before it, which it would have followed."""
        kept = ""
        for found in MARK.finditer(tail):
            space = MARK.sub("", tail[: found.start()])
            kept += self._rewritten(found[0], space.__add__)
        return kept

    def _rewritten(self, sketch: str, change: Callable[[str], str]) -> str:
        def rewrite(found: re.Match[str]) -> str:
            region = self.regions[int(found[1])] if found[1] else None
            if region is None or region.kind is not Kind.SKIPPED:
                return found[0]
            return self.mark(region._replace(text=change(region.text)))

        return MARK.sub(rewrite, sketch)

    def assemble(self, chunks: Iterable[fragment.Chunk]) -> Any:
        """Join output, as fragment.assemble does. Marks come as chunks with no text, and one uncertain value."""
        pieces = [chunk for chunk in chunks if chunk[0] or chunk[1]]
        values = [value for _, printed in pieces for value in printed]
        if not (doubts := [value.doubt for value in values if type(value) is Uncertain]):
            return fragment.assemble(pieces)
        output = fragment.assemble(
            (text, tuple(map(bare, printed)) if Uncertain in map(type, printed) else printed)
            for text, printed in pieces
            if text
        )
        marked = Fragment("".join([text or _HOLE_FOR_MARKS for text, _ in pieces]), values)
        return Uncertain(output, union(doubts), self._certain(marked))


def _word(value: Any) -> str:
    """Enough of a certain value to know a key or the name of an item by."""
    text = str(value) if isinstance(value, str | int) and not isinstance(value, bool | Absent) else ""
    return text if is_word(text) else HOLE


def _key(key: Any) -> str:
    return json.dumps(key) if isinstance(key, str) else _word(key)
