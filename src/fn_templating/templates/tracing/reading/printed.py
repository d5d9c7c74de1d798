"""What the uncertain text that was printed reaches: values, the branches that ran, and the passes of loops."""

import re
from itertools import takewhile

from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Role
from fn_templating.templates.outline.passage import SCALARS, Place
from fn_templating.templates.tracing.reach import Field, FieldPath, Hidden, Landing
from fn_templating.templates.tracing.reading import repeats, skipped
from fn_templating.templates.tracing.reading.marked import (
    MarkedDocument,
    Span,
    field_path,
    is_merged,
    keys_from,
    leaves,
    prefixes,
)
from fn_templating.templates.tracing.sketch import Kind, Region

_REST_OF_LINE = re.compile(r".*\S")
_NULLS = ("null", "~")


def read_span(document: MarkedDocument, span: Span, *, last_key_wins: bool) -> None:
    region, start, end, *_ = span
    real = document.real
    parts = real.within(start, end)
    if region.kind is not Kind.VALUE:
        _leave_open(document, span, parts)
    elif parts:
        _read_value(document, span, parts)
    if region.kind is Kind.TAKEN:
        _read_branch(document, span, parts)
    elif region.kind is Kind.PASSES:
        given = (Field(field_path(part.path, {}), Landing.TAKEN, region.doubt) for part in leaves(parts))
        document.from_passes |= dict.fromkeys(given)
    if region.kind is not Kind.VALUE:
        repeats.override(document, keys_from(parts, start), region, start, last_key_wins=last_key_wins)
    if not last_key_wins:
        repeats.fill_beside_merge(document, span, parts)
    _comment_out(document, span)
    skipped.retype(document, real, region, start, end)
    if anchors := real.anchors(start, end):
        repeats.repoint(document, anchors & real.anchors(0, start), region, end)


def _read_value(document: MarkedDocument, span: Span, parts: list[Part]) -> None:
    region, outermost = span.region, _outermost(parts)
    holder = outermost.path[:-1] if outermost.role is Role.KEY else outermost.path
    if outermost.role not in SCALARS and _is_all_under(document, holder, span.start, span.end):
        document.add(holder, Landing.VALUE, region)
    elif outermost.role not in SCALARS or is_merged(holder):
        document.add((*holder, HOLE), Landing.MAYBE, region)
        is_in_key = parts == [outermost] and outermost.role is Role.KEY
        document.may_give_key(outermost.path if is_in_key else (*holder, HOLE), region, span.start)
        if not holder:
            document.hidden.append(Hidden(region.doubt))
    if outermost.role is Role.LOOSE:
        skipped.add_to_what_is_open(document, region, document.real.place_of(span.start), parts)
    for part in parts:
        is_alone = part.role is Role.LOOSE and _is_all_under(document, part.path, part.start, part.end)
        if (part.role in SCALARS or is_alone) and not is_merged(part.path):
            document.add(part.path, Landing.VALUE, region)
            if part.text and HOLE not in part.text:
                document.uncertain.add(part)


def _outermost(parts: list[Part]) -> Part:
    found = min(parts, key=lambda part: len(part.path) - (part.role is Role.KEY))
    is_one_item = found.role is Role.KEY and isinstance(found.path[-1], Item) and len(parts) == 2
    # In a flow list, an item has no dash of its own.
    return parts[1] if is_one_item and (found.start, found.end) == (parts[1].start, parts[1].end) else found


def _is_all_under(document: MarkedDocument, holder: lines.Path, start: int, end: int) -> bool:
    """Whether the text between the offsets is all that there is under the key or item holder."""
    if not holder or is_merged(holder):
        return False
    size = len(holder)
    return all(
        start <= part.start and part.end <= end
        for part in document.real.parts
        if part.path[:size] == holder and (part.path[size:] or part.role is not Role.KEY)
    )


def _read_branch(document: MarkedDocument, span: Span, parts: list[Part]) -> None:
    region, start, end, *_ = span
    replacing = region._replace(is_replaced=True)
    given_outside = {p.path for p in document.real.parts if p.role is Role.KEY and not start <= p.start < end}
    keys = set(keys_from(parts, 0))
    for part in leaves(parts):
        if part.start < start or part.end > end:
            document.add(part.path, Landing.TEXT, replacing)
            document.uncertain.add(part)
            continue
        document.add(part.path, Landing.TAKEN, region)
        if part.path in given_outside and part.role is Role.VALUE and part.path in keys:
            document.add(part.path, Landing.SKIPPED, replacing)
        elif part.text in _NULLS:
            document.add(part.path, Landing.MAYBE, region)


def _leave_open(document: MarkedDocument, span: Span, parts: list[Part]) -> None:
    """The lines after a branch or a loop may fall under one of its keys. Without it, they would land elsewhere."""
    above = {path for part in document.real.after(span.end) for path in prefixes(part.path[:-1])}
    for path in filter(above.__contains__, keys_from(parts, span.start)):
        document.add((*path[:-1], HOLE), Landing.MAYBE, span.region)
        # Under an item, they have the same path as in the item before, where they would be otherwise.
        rest = document.real.within(span.end, len(document.real.text)) if isinstance(path[-1], Item) else []
        for part in leaves([*takewhile(lambda part: path in prefixes(part.path), rest)]):  # noqa: B023
            document.add(part.path, Landing.SKIPPED, span.region, {})


def _comment_out(document: MarkedDocument, span: Span) -> None:
    """A # that a decision printed leaves out the rest of its line, as a skipped branch would."""
    region, start, end, *_ = span
    real = document.real
    sign = real.text.find("#", max(start, real.text.rfind("\n", 0, end) + 1), end)
    rest = _REST_OF_LINE.match(real.text, end) if sign >= 0 else None
    if rest and not real.within(*rest.span()):
        skipped.read_branch(document, Region(Kind.SKIPPED, region.doubt, region.lineno, f"{rest[0]}\n"), sign)


def read_what_follows(document: MarkedDocument, span: Span) -> None:
    """A branch may change how the certain text after it reads, as by a comma, a key or some indentation."""
    region, start, end, others, _ = span
    for instead in others:
        # Where a branch ends with a printed value, it may as well end its line.
        if instead.endswith(HOLE) or document.real.is_repeat_in_long_line(start, end, instead):
            continue
        now, otherwise = document.real.read_otherwise(start, end, instead)
        for part in leaves(otherwise):
            document.add(part.path, Landing.SKIPPED, region, {})
        for part in leaves(now):
            document.add(part.path, Landing.TEXT, region)


def text_after(document: MarkedDocument, span: Span) -> str:
    """What follows a branch which started this document. Without the branch, it is part of an earlier one."""
    real = document.real
    return real.text[span.end :] if real.within(0, span.end) and real.within(span.end, len(real.text)) else ""


def paths_at(place: Place, text: str) -> list[FieldPath]:
    """The fields that text would give at a place in a document."""
    passage = place.followed_by(text)
    return [
        field_path(part.path, {}) for part in leaves(passage.within(len(place.before), len(passage.text)))
    ]
