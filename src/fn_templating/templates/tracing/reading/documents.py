"""Reading a whole sketch, one document at a time.

The documents of a loop mostly differ only in certain values, such as their names. So each is first read with those
values blanked, and that reading is cached for all documents of its shape. If a blank turns up in the result, as
the name of a list's item can, the document is read as it is.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.templates.tracing.doubt import CERTAIN, Doubt, union
from fn_templating.templates.tracing.reach import DocumentReach, Field, FieldPath, Hidden, Landing, Reach
from fn_templating.templates.tracing.reading import identity, printed, repeats, skipped
from fn_templating.templates.tracing.reading.marked import MarkedDocument
from fn_templating.templates.tracing.sketch import MARK, MARKS, Region

# Marks before a --- belong to the document that it ends.
_SEPARATOR = re.compile(f"(\n{MARKS})---(?=[\\s\x0e\x10]|$)")
# A value that ends its line, and has nothing in it that YAML could read as syntax or as null.
_PLAIN_VALUE = re.compile(r': (?!null\b)(?:\w[\w./ -]*+|"[\w./ -]++")$', re.MULTILINE)
_BLANK = "blanked"
# Rough sizes in memory: of a character, and of a region, a cause or a field.
_BYTES_PER_CHARACTER, _BYTES_PER_RECORD = 2, 300


class _Shape(NamedTuple):
    """All that the reading of a document depends on."""

    texts: tuple[str, ...]
    marks: tuple[Region | None, ...]
    inherited: tuple[Region, ...]
    last_key_wins: bool


class _Reading(NamedTuple):
    reach: DocumentReach
    hidden: Sequence[Hidden]
    # The fields that would be an earlier document's without an inherited region, each with that one's position.
    taken_over: Sequence[tuple[int, FieldPath]]
    # At its end, this many of the inherited regions are still open, and then these of its own.
    still_inherited: int
    opened: tuple[Region, ...]
    has_blank: bool


_readings: Cache[_Shape, _Reading] = Cache(2 * limits.MIB)


def reach_of(sketch: str, regions: Sequence[Region], document_count: int, *, last_key_wins: bool) -> Reach:
    """last_key_wins is true for Go, where a map may repeat a key."""
    pieces = _SEPARATOR.split("\n" + sketch)
    texts = [text + marks for text, marks in zip(pieces[::2], [*pieces[1::2], ""], strict=True)]
    if len(texts) != document_count:
        return Reach({}, [], union(region.doubt for region in regions))
    documents, hidden, more_fields = dict[int, DocumentReach](), list[Hidden](), dict[int, list[Field]]()
    # The regions that are open, and the number of the document in which each was opened.
    inherited, openers = tuple[Region, ...](), list[int]()
    for number, text in enumerate(texts):
        if not inherited and not MARK.search(text):
            continue
        found = _reading(_PLAIN_VALUE.sub(f": {_BLANK}", text), regions, inherited, last_key_wins)
        if found.has_blank:
            found = _reading(text, regions, inherited, last_key_wins)
        documents[number] = found.reach
        hidden += found.hidden
        for at, path in found.taken_over:
            more_fields.setdefault(openers[at], []).append(Field(path, Landing.MAYBE, inherited[at].doubt))
        inherited = inherited[: found.still_inherited] + found.opened
        openers[found.still_inherited :] = [number] * len(found.opened)
    for number, fields in more_fields.items():
        documents[number] = documents[number]._replace(fields=(*documents[number].fields, *fields))
    return Reach(documents, _without_repeats(hidden))


def _without_repeats(hidden: list[Hidden]) -> list[Hidden]:
    alike: dict[Hidden, list[Doubt]] = {}
    for one in dict.fromkeys(hidden):
        alike.setdefault(one._replace(doubt=CERTAIN), []).append(one.doubt)
    return [one._replace(doubt=union(doubts)) for one, doubts in alike.items()]


def _reading(
    text: str, regions: Sequence[Region], inherited: tuple[Region, ...], last_key_wins: bool
) -> _Reading:
    pieces = MARK.split(text)
    marks = tuple([regions[int(number)] if number else None for number in pieces[1::2]])
    shape = _Shape(tuple(pieces[::2]), marks, inherited, last_key_wins)
    if (found := _readings.get(shape)) is None:
        found = _read(shape)
        _readings.put(shape, found, _weight(shape, found))
    return found


def _weight(shape: _Shape, found: _Reading) -> int:
    regions = [*filter(None, shape.marks), *shape.inherited]
    characters = sum(map(len, shape.texts)) + sum(len(region.text) for region in regions)
    records = len(found.reach.fields) + sum(1 + len(one.fields) for one in found.hidden)
    records += sum(1 + len(region.doubt) for region in regions)
    return characters * _BYTES_PER_CHARACTER + records * _BYTES_PER_RECORD


def _read(shape: _Shape) -> _Reading:
    document = MarkedDocument(shape.texts, shape.marks, shape.inherited)
    spans = [span for span in document.spans if span.region.doubt]
    for span in spans:
        printed.read_span(document, span, last_key_wins=shape.last_key_wins)
    for region, offset in document.skipped:
        skipped.read_branch(document, region, offset)
    for span in spans:
        printed.read_what_follows(document, span)
    if shape.last_key_wins:
        repeats.doubt_overridable(document)
    repeats.follow_anchors(document)
    reach = DocumentReach(tuple(document.fields), identity.doubt_about_key(document))
    taken_over = [
        (span.inherited, path)
        for span in spans
        if span.inherited is not None
        for path in printed.taken_over(document, span)
    ]
    opened = tuple(span.region for span in document.still_open if span.inherited is None)
    described = [one[1:] for one in document.hidden]
    has_blank = _BLANK in repr(([one.path for one in reach.fields], described, taken_over))
    return _Reading(
        reach, document.hidden, taken_over, len(document.still_open) - len(opened), opened, has_blank
    )
