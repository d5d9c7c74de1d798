"""Decides which of the request's strings are pasted into a Go template's output as YAML.

Go pastes every string, so whoever writes an XR can add keys and documents anywhere. Here a string is pasted only
where the template leaves room for entries, and only if it stays in the collection or block that it is in:

    cidrs: [{{ .cidrs }}]    "a, b" gives two items, but "a], admin: [true" is one string
    labels:
      {{ .label }}           "team: a" gives a key, but nothing may be indented less than the print
    name: {{ .name }}        is never pasted, and neither is a key or anything in quotes

A document that is nothing but such strings is in no collection, so it may hold any YAML.

There are two checks. `_candidates` looks at the text around each string to see whether it could be pasted there.
`_Trial` then parses the document with the candidates pasted in, to see that no scalar or bracket crosses the edge
of one. The answer is the positions, among the printed values, of the strings that pass both:

    >>> hole = fragment.mark(fragment.VALUE, 1)
    >>> positions_to_paste(Fragment(f"cidrs: [{hole}]", [RequestText("a, b")]))
    [0]
    >>> positions_to_paste(Fragment(f"cidrs: [{hole}]", [RequestText("a], admin: [true")]))
    []
"""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import yaml
from yaml import events

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.values import fragment
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import RequestText
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import indentation

# Finds what could make a string more than one scalar. A string with none of this need not be pasted, since a hole
# reads it just as Go does.
_has_structure = re.compile(r':(?:\s|$)|":|[,\n]|^(?:\s|- |#)').search
# YAML refuses these, or takes them for line breaks that we do not count.
_has_odd_character = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]|\r(?!\n)"
).search
_follows_key = re.compile(":\x03[0-9?]+\x02 +[\"']?\\Z").search
_LONGEST_KEY_END = 16

_split_documents = re.compile("\n(?=---(?:[\\s\x03]|$))").split
_FIRST_MARKER = re.compile(r"\A\s*---(?=\s|$)")
_has_marker = re.compile(r"^(?:---|\.\.\.)(?:\s|$)|^%", re.MULTILINE).search
_CONTENT_LINE = re.compile(r"^ *+(?!#|\r?$).*", re.MULTILINE)
_DASHES = re.compile(r" *+(?:- ++)*+")
_is_item = re.compile(r" *+-(?:\s|$)").match
_opens_node = re.compile(r"(?::|\s([|>])[-+0-9]{0,2})\s*+(?:#.*)?$").search
_has_comment = re.compile(r"(?:^|\s)#").search
_ends_block_key = re.compile(r"[^#]*?:(?:\s|$)").match
_ends_flow_key = re.compile(r"[^,\[\]{}#]*?:(?:\s|$)").match

# While a document is examined, this word stands for each value that is not pasted.
_WORD = "x"
# Each try leaves out at least one string. The number is arbitrary, and keeps the work linear.
_MOST_TRIES = 16
# Past answers. The key is a digest of the document and its strings, so that the cache keeps no value from a request.
_decisions: Cache[bytes, tuple[int, ...]] = Cache(limits.MIB // 2)


class _Candidate(NamedTuple):
    """A string from the request that could be pasted, to judge by the text around it."""

    # Its position among the document's values.
    number: int
    text: str
    # Only parsing tells whether it is printed in a scalar, in an indented map or list, or in brackets. These say, for
    # each of the three, whether it would stay inside.
    fits_scalar: bool
    fits_block: bool
    fits_flow: bool
    is_document: bool = False


class _Extent(NamedTuple):
    """Where a YAML node starts and ends in the text, and the parser's first event for it."""

    start: int
    end: int
    event: Any


def positions_to_paste(output: Fragment) -> list[int]:
    """Return the positions, among the output's values, of the request's strings that are safe to paste.

    All other text that is to be pasted must already be in `output.text`.
    """
    before = output.text.split(fragment.VALUE)
    structured = {
        position
        for position, value in enumerate(output.values)
        if isinstance(value, RequestText)
        and not _follows_key(before[position][-_LONGEST_KEY_END:])
        and _has_structure(value)
        and not _has_odd_character(value)
    }
    positions: list[int] = []
    start = 0
    for text in _split_documents(output.text) if structured else ():
        end = start + text.count(fragment.VALUE)
        if strings := {at - start: output.values[at] for at in range(start, end) if at in structured}:
            positions += (start + number for number in _decided(text, strings))
        start = end
    return positions


def _decided(marked: str, strings: dict[int, str]) -> tuple[int, ...]:
    """Return the numbers of those of one document's `strings` that are safe to paste, from the cache if possible."""
    key = hashlib.blake2b(ascii((marked, strings)).encode()).digest()
    numbers = _decisions.get(key)
    if numbers is None:
        texts = fragment.HOLE_MARK.split(fragment.LINE_MARK.sub("", marked))[::3]
        texts[0] = _FIRST_MARKER.sub("", texts[0])
        numbers = _contained(texts, _candidates(texts, strings))
        _decisions.put(key, numbers, 300 + 40 * len(numbers))
    return numbers


def _candidates(texts: list[str], strings: dict[int, str]) -> list[_Candidate]:
    """Return those of `strings` that could be pasted, to judge by the lines around them.

    `texts` is the literal text before, between and after the document's values.
    """
    skeleton = _WORD.join(texts)
    lines = list(_CONTENT_LINE.finditer(skeleton))
    if len(lines) == len(strings) == len(texts) - 1 and all(line[0].strip() == _WORD for line in lines):
        return [
            _Candidate(number, text, True, True, False, is_document=True) for number, text in strings.items()
        ]
    offsets = list(accumulate(len(text) + len(_WORD) for text in texts))
    starts = [line.start() for line in lines]
    candidates: list[_Candidate] = []
    for number, text in strings.items():
        end = offsets[number]
        row = bisect_left(starts, end) - 1
        if row < 0 or lines[row].end() < end:  # It is in a comment.
            continue
        before, after = skeleton[starts[row] : end - len(_WORD)], skeleton[end : lines[row].end()]
        above = lines[row - 1][0] if row else ""
        below = lines[row + 1][0] if row + 1 < len(lines) else ""
        own = text if above or before else _FIRST_MARKER.sub("", text)
        if _has_marker(own) or (after.strip() and _has_comment(text.rpartition("\n")[2])):
            continue
        fits_scalar = not _ends_block_key(after) and _keeps_its_level(above, before, own + after, below)
        fits_block = fits_scalar and not _leaves_its_list(" " * len(before) + own)
        fits_flow = not _ends_flow_key(after) and (above + before).rstrip().endswith(("[", "{", ","))
        # A line of such strings may follow another, whose commas the skeleton does not show.
        fits_flow |= not (before + after).strip() and above.strip() == _WORD and _ends_entry(candidates)
        if fits_scalar or fits_flow:
            candidates.append(_Candidate(number, text, fits_scalar, fits_block, fits_flow))
    return candidates


def _ends_entry(candidates: list[_Candidate]) -> bool:
    return bool(candidates) and candidates[-1].text.rstrip().endswith(",")


def _keeps_its_level(above: str, before: str, text: str, below: str) -> bool:
    """Whether `text` starts its line or its list item, and none of its lines would join an outer map or list.

    `before` is what precedes it on its line. `above` and `below` are the nearest lines that have content.
    """
    if not _DASHES.fullmatch(before):
        return False
    lines = _CONTENT_LINE.findall(" " * len(before) + text)
    if not lines:
        return True
    level, is_list = indentation(lines[0]), bool(_is_item(lines[0]))
    # The template's next line must not end up under a key that the text gives.
    least = max(len(before), indentation(below))
    if opened := _opens_node(above):
        key_column = _DASHES.match(above).end()  # type: ignore[union-attr]
        if opened[1] or key_column > len(before):
            least = max(least, key_column if is_list and not opened[1] else key_column + 1)
    return level >= least and all(indentation(line) >= level for line in lines)


def _leaves_its_list(text: str) -> bool:
    """Whether `text` starts with a list item and then has a line, no further in, that is not an item.

    YAML lets a list sit at the same indentation as its key, so that line could be a new key beside the list's.
    """
    lines = _CONTENT_LINE.findall(text)
    if not lines or not _is_item(lines[0]):
        return False
    return any(indentation(line) <= indentation(lines[0]) and not _is_item(line) for line in lines)


def _contained(texts: list[str], candidates: list[_Candidate]) -> tuple[int, ...]:
    """Return the numbers of the candidates that stay in place when pasted, except those that need no pasting."""
    for _ in range(_MOST_TRIES):
        if not candidates:
            break
        trial = _Trial(texts, candidates)
        if not trial.refused:
            return tuple(one.number for at, one in enumerate(candidates) if at not in trial.needless)
        candidates = [one for at, one in enumerate(candidates) if at not in trial.refused]
    return ()


class _Trial:
    """Parses a document with the candidates pasted in, to see what each of them turns into.

    `refused` holds the candidates that would not stay in place. `needless` holds those that are only part of one
    scalar, which a hole reads just as well. Both hold positions in the list of candidates.
    """

    def __init__(self, texts: list[str], candidates: Sequence[_Candidate]) -> None:
        self._candidates = candidates
        self.refused: set[int] = set()
        self.needless: set[int] = set()
        self._in_flow: set[int] = set()
        self._in_scalar: set[int] = set()
        pieces = [piece for text in texts for piece in (text, _WORD)][:-1]
        for one in candidates:
            pieces[2 * one.number + 1] = one.text
        self._text = "".join(pieces)
        offsets = list(accumulate(map(len, pieces)))
        self._starts = [offsets[2 * one.number] for one in candidates]
        self._ends = [offsets[2 * one.number] + len(one.text.rstrip()) for one in candidates]
        try:
            for extent in _extents(self._text):
                for at in range(
                    bisect_right(self._ends, extent.start), bisect_left(self._starts, extent.end)
                ):
                    self._judge(at, extent)
        except yaml.YAMLError as error:
            self.refused = self.refused or self._blamed(error)
            return
        self.refused |= {at for at in range(len(candidates)) if not self._fits(at)}

    def _fits(self, at: int) -> bool:
        one = self._candidates[at]
        if at in self._in_flow:
            return one.fits_flow
        return one.fits_scalar if at in self._in_scalar else one.fits_block

    def _judge(self, at: int, extent: _Extent) -> None:
        """Judge the candidate at position `at` by one YAML node that overlaps it."""
        one, event = self._candidates[at], extent.event
        start, end = self._starts[at], self._ends[at]
        is_scalar = isinstance(event, events.ScalarEvent)
        is_simple = "\n" not in one.text and not one.text[0].isspace()
        if is_scalar and is_simple and extent.start <= start and end <= extent.end:
            self.needless.add(at)
        if extent.start >= start:
            overhang = self._text[end : extent.end]
            goes_on_as_word = is_scalar and not event.style and "\n" not in overhang
            # An anchor or alias would reach other parts of the document.
            is_allowed = one.is_document or (not event.anchor and (goes_on_as_word or not overhang.strip()))
            is_allowed = is_allowed and not (is_scalar and self._is_disguised(extent))
        elif is_scalar:
            is_allowed = extent.end >= end and event.style not in ("'", '"')
            self._in_scalar.add(at)
        else:
            is_allowed = extent.end > end
            self._in_flow.add(at)
        if not is_allowed:
            self.refused.add(at)

    def _is_disguised(self, scalar: _Extent) -> bool:
        """Whether a scalar could spell a directive's name through an escape or through base64.

        Directives that come from the request are recognised by their spelling, so such a one would pass for the
        template's own.
        """
        value, tag = scalar.event.value, scalar.event.tag or ""
        is_escaped = value in annotations.IN_GO and value not in self._text[scalar.start : scalar.end]
        return is_escaped or tag.endswith("binary")

    def _blamed(self, error: yaml.YAMLError) -> set[int]:
        """Choose what to refuse for invalid YAML: the last candidate before the mistake, or all if there is none."""
        is_unclosed = "scanning" in (getattr(error, "context", None) or "")
        mark = getattr(error, "context_mark" if is_unclosed else "problem_mark", None)
        at = bisect_right(self._starts, mark.index) - 1 if mark else -1
        return {at} if at >= 0 else set(range(len(self._candidates)))


def _extents(text: str) -> Iterator[_Extent]:
    """Yield the extent of every scalar, alias and bracketed collection, and of the anchor of any other collection."""
    parser: Any = yaml.CBaseLoader(text.encode(errors="replace"))
    opened: list[Any] = []
    while (event := parser.get_event()) is not None:
        if isinstance(event, events.CollectionStartEvent):
            limits.check_depth(len(opened))
            opened.append(event)
        elif isinstance(event, events.CollectionEndEvent):
            first = opened.pop()
            # A pair in a flow list is a map too, but has no brackets: its start takes up no text.
            if first.flow_style and first.start_mark.index < first.end_mark.index:
                yield _Extent(first.start_mark.index, event.end_mark.index, first)  # type: ignore[union-attr]
            elif first.anchor:
                yield _Extent(first.start_mark.index, first.end_mark.index, first)
        elif isinstance(event, events.NodeEvent):
            yield _Extent(event.start_mark.index, event.end_mark.index, event)  # type: ignore[union-attr]
