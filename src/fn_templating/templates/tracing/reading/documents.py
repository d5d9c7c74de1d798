"""Reading a whole sketch, one document at a time.

The documents of a loop mostly differ only in certain values, such as their names. So each is first read with those
values blanked, and that reading is cached for all documents of its shape. If a blank turns up in the result, as
the name of a list's item can, the document is read as it is. The resources that its doubts name are numbered too.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.templates.outline.passage import Place
from fn_templating.templates.tracing.doubt import CERTAIN, union
from fn_templating.templates.tracing.reach import DocumentReach, Field, Hidden, Landing, Reach
from fn_templating.templates.tracing.reading import causes, identity, printed, repeats, skipped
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
    # By the position of an inherited region, the text that would be an earlier document's without it.
    taken_over: Mapping[int, str]
    # At its end, this many of the inherited regions are still open, and then these of its own.
    still_inherited: int
    opened: Sequence[tuple[Region, Place]]
    has_blank: bool


_readings: Cache[_Shape, _Reading] = Cache(2 * limits.MIB)


def reach_of(sketch: str, regions: Sequence[Region], document_count: int, *, last_key_wins: bool) -> Reach:
    """last_key_wins is true for Go, where a map may repeat a key."""
    pieces = _SEPARATOR.split("\n" + sketch)
    texts = [text + marks for text, marks in zip(pieces[::2], [*pieces[1::2], ""], strict=True)]
    if len(texts) != document_count:
        return Reach({}, [], union(region.doubt for region in regions))
    documents, hidden = dict[int, DocumentReach](), list[Hidden]()
    # The regions that are open, each with the place and the number of the document where it was opened.
    still_open: list[tuple[Region, Place, int]] = []
    known: dict[_Shape, _Reading] = {}
    for number, text in enumerate(texts):
        if not still_open and not MARK.search(text):
            continue
        inherited = tuple([region for region, _, _ in still_open])
        for version in (_PLAIN_VALUE.sub(f": {_BLANK}", text), text):
            shape = _shape_of(version, regions, inherited, last_key_wins)
            found = known.get(shape) or known.setdefault(shape, _reading(shape))
            if not found.has_blank:
                break
        documents[number] = found.reach
        hidden += found.hidden
        for position, moved in found.taken_over.items():
            region, place, opener = still_open[position]
            fields = (Field(path, Landing.MAYBE, region.doubt) for path in printed.paths_at(place, moved))
            documents[opener] = documents[opener]._replace(fields=(*documents[opener].fields, *fields))
        still_open[found.still_inherited :] = [(region, place, number) for region, place in found.opened]
    return Reach(documents, _without_repeats(hidden))


def _without_repeats(hidden: list[Hidden]) -> list[Hidden]:
    alike: dict[Hidden, list[Hidden]] = {}
    for one in dict.fromkeys(hidden):
        alike.setdefault(one._replace(doubt=CERTAIN, runs=frozenset()), []).append(one)
    return [
        first._replace(
            doubt=union(one.doubt for one in every), runs=frozenset(run for one in every for run in one.runs)
        )
        for first, every in alike.items()
    ]


def _shape_of(
    text: str, regions: Sequence[Region], inherited: tuple[Region, ...], last_key_wins: bool
) -> _Shape:
    pieces = MARK.split(text)
    marks = tuple([regions[int(number)] if number else None for number in pieces[1::2]])
    return _Shape(tuple(pieces[::2]), marks, inherited, last_key_wins)


def _reading(shape: _Shape) -> _Reading:
    if (renamings := causes.renamings([*filter(None, shape.marks), *shape.inherited])) is None:
        return _cached_reading(shape)
    numbered, named = renamings
    marks = tuple([mark and mark._replace(doubt=numbered(mark.doubt)) for mark in shape.marks])
    found = _cached_reading(shape._replace(marks=marks, inherited=causes.renamed(shape.inherited, numbered)))
    reach = found.reach
    return found._replace(
        reach=DocumentReach(
            causes.renamed(reach.fields, named),
            named(reach.identity),
            causes.renamed(reach.from_passes, named),
            reach.loops,
        ),
        hidden=causes.renamed(found.hidden, named),
        opened=[(region._replace(doubt=named(region.doubt)), place) for region, place in found.opened],
    )


def _cached_reading(shape: _Shape) -> _Reading:
    if (found := _readings.get(shape)) is None:
        found = _read(shape)
        _readings.put(shape, found, _weight(shape, found))
    return found


def _weight(shape: _Shape, found: _Reading) -> int:
    regions = [*filter(None, shape.marks), *shape.inherited]
    characters = sum(map(len, shape.texts)) + sum(len(region.text) for region in regions)
    words = [word for run in {one.run for one in regions} if run for word in run.words or ()]
    characters += sum(map(len, words))
    records = len(found.reach.fields) + len(found.reach.from_passes) + len(words)
    records += sum(1 + len(one.fields) for one in found.hidden)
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
    repeats.doubt_rivals_of_loops(document)
    repeats.doubt_untold_passes(document)
    repeats.doubt_swapped_names(document)
    repeats.doubt_later_merges(document)
    repeats.follow_anchors(document)
    loops = frozenset(s.region.run for s in spans if s.region.run and document.is_given_by(s))
    reach = DocumentReach(
        tuple(document.fields), identity.doubt_about_key(document), tuple(document.from_passes), loops
    )
    taken_over = {
        span.inherited: text
        for span in spans
        if span.inherited is not None and (text := printed.text_after(document, span))
    }
    own = [span for span in document.still_open if span.inherited is None]
    opened = [(span.region, document.real.place_of(span.start)) for span in own]
    has_blank = _BLANK in repr(([one.path for one in reach.fields], [one[1:] for one in document.hidden]))
    return _Reading(
        reach, document.hidden, taken_over, len(document.still_open) - len(own), opened, has_blank
    )
