"""Doubt that reaches a field from elsewhere in its document: through an alias, or through a key that comes twice.

A key can come again beside `<<`. Only Go allows a map to repeat one outright, and then the last wins. Either way, all
that was under the key that loses is gone.
"""

from collections import Counter
from itertools import takewhile

from fn_templating import limits
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Role
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.doubt import (
    SHORT_TO_CHOICE,
    Level,
    at_level,
    causes_of,
    changed,
    choosing,
    union,
)
from fn_templating.templates.tracing.passes import Run
from fn_templating.templates.tracing.reach import Field, FieldPath, Landing, may_meet
from fn_templating.templates.tracing.reading import identity
from fn_templating.templates.tracing.reading.marked import (
    MERGE_KEY,
    MarkedDocument,
    Span,
    field_path,
    leaves,
    prefixes,
)
from fn_templating.templates.tracing.sketch import Kind, Region

# A run whose passes only a name that was read can tell apart.
_NO_WORDS = Run(0, 0, frozenset())


def override(
    document: MarkedDocument, keys: list[lines.Path], region: Region, start: int, *, last_key_wins: bool
) -> None:
    """A branch or a loop that starts here gave these keys. What they had before, or from `<<`, may be lost."""
    own = set(keys)
    for key in filter(document.is_beside_merge, keys):
        if (*key[:-1], MERGE_KEY) not in own:
            document.add(key, Landing.SKIPPED, region._replace(is_replaced=True))
    repeated = {key for key in own if last_key_wins and document.key_starts[key] < start}
    for part in document.certainly_keyed if repeated else ():
        if part.end <= start and not repeated.isdisjoint(prefixes(part.path)):
            document.add(part.path, Landing.MAYBE, region)


def fill_beside_merge(document: MarkedDocument, span: Span, parts: list[Part]) -> None:
    """A map or list beside `<<` gives way if it is left empty, so whatever fills it replaces the merged one whole."""
    above = dict.fromkeys(key for part in parts for key in prefixes(part.path[:-1]))
    for key in filter(document.is_beside_merge, above):
        if document.key_starts.get(key, span.start) < span.start and key not in document.certainly_filled:
            document.add(key, Landing.MAYBE, span.region)
            for part in leaves(parts) if span.region.kind is not Kind.VALUE else ():
                document.add(part.path, Landing.SKIPPED, span.region._replace(is_replaced=True))


def doubt_overridable(document: MarkedDocument) -> None:
    """A value is only a default if something uncertain could give its key again."""
    for (path, doubt), offset in document.possible_keys.items():
        as_choice = Region(Kind.VALUE, at_level(Level.CHOICE, causes_of(doubt)))
        # What is printed at the margin may be anything, but is seldom a second spec.
        for part in document.certainly_keyed if path != (HOLE,) else ():
            if part.end <= offset and all(map(_are_alike, part.path, path)):
                document.add(part.path, Landing.VALUE, as_choice)


def doubt_rivals_of_loops(document: MarkedDocument) -> None:
    """What a missing pass would have given, another loop or a branch may give in its place."""
    by_item: dict[lines.Path, list[tuple[Run | int, FieldPath]]] = {}
    for origin, item, path in document.from_skipped_passes:
        by_item.setdefault(item, []).append((origin, path))
    for region, start, end, *_ in document.spans if by_item else ():
        if region.kind is not Kind.VALUE and causes_of(region.doubt, Level.CHOICE):
            for part in leaves(document.real.within(start, end)):
                beside = (one for item in ((), *prefixes(part.path)) for one in by_item.get(item, ()))
                rivals = [to for origin, to in beside if (origin, region.origin) not in document.nested]
                path = field_path(part.path, document.real.names) if rivals else ()
                if not (part in document.read and _is_a_name(part)) and any(
                    may_meet(path, to) for to in rivals
                ):
                    document.add(part.path, Landing.VALUE, region)


def doubt_untold_passes(document: MarkedDocument) -> None:
    """Where the items of a loop were picked, a value is a choice unless a key or a name above it tells its item."""
    for span in document.spans:
        region, start, end, *_ = span
        if region.run is not None and region.run.is_read:
            _doubt_under_fixed_names(document, span)
        if region.run is None or region.run.words is None or document.is_given_by(span):
            continue
        read = {part.path for part in document.read if _is_a_name(part)}
        for part in leaves(document.real.within(start, end)):
            own = [path for path in prefixes(part.path) if document.key_starts.get(path, -1) >= start]
            if own and not any(_tells(document, region.run, path, read) for path in own):
                document.add(part.path, Landing.VALUE, region)


def _doubt_under_fixed_names(document: MarkedDocument, span: Span) -> None:
    """Under a name that owes nothing to the item, a missing pass could have printed its own value instead."""
    names = {part.path for part in document.read if _is_a_name(part)}
    if document.is_given_by(span):
        keys = identity.key_paths(document)
        if any(part.path in keys for part in document.read):
            return
    for part in filter(document.read.__contains__, leaves(document.real.within(span.start, span.end))):
        own = [path for path in prefixes(part.path) if document.key_starts.get(path, -1) >= span.start]
        if own and not any(_tells(document, _NO_WORDS, path, names) for path in own):
            document.add(part.path, Landing.VALUE, span.region)


def _is_a_name(part: Part) -> bool:
    """Whether the part says which entry or item this is. A scalar in a list is its own name."""
    return part.role is Role.KEY or any(step == "name" or isinstance(step, Item) for step in part.path[-1:])


def _tells(document: MarkedDocument, run: Run, path: lines.Path, read: set[lines.Path]) -> bool:
    if not isinstance(path[-1], Item):
        return (HOLE in path[-1] and path in read) or run.is_told_by(path[-1])
    # An item with no name is matched by its value.
    name = document.real.names.get(path[-1])
    return name is None or (*path, "name") in read or run.is_told_by(name)


def doubt_swapped_names(document: MarkedDocument) -> None:
    """A key or a name that is chosen may have changed places with another that is not spelled out."""
    named = [(entry, span.region) for span in document.spans if (entry := _chosen_entry(document, span))]
    counts = Counter(entry[:-1] for entry, _ in named)
    swapped = {
        entry
        for entry, _ in named
        if counts[entry[:-1]] > 1
        or document.is_beside_merge(entry)
        or any(may_meet(field_path(entry, {}), path) for *_, path in document.from_skipped_passes)
    }
    regions: dict[lines.Path, set[Region]] = {}
    for entry, region in named:
        regions.setdefault(entry, set()).add(region)
    for part in leaves(document.real.parts) if named else ():
        for entry in filter(regions.__contains__, prefixes(part.path)):
            doubt = choosing(union(region.doubt for region in regions[entry]))
            if entry in swapped:
                document.add(part.path, Landing.VALUE, Region(Kind.VALUE, doubt))
            else:  # It may still land on what another document gave.
                document.from_passes[Field(field_path(part.path, {}), Landing.TAKEN, doubt)] = None


def _chosen_entry(document: MarkedDocument, span: Span) -> lines.Path:
    """The path of the entry whose key the span chooses, or of the item whose name it does. Otherwise it is empty."""
    is_choice = span.region.kind is not Kind.PASSES and choosing(span.region.doubt)
    match document.real.within(span.start, span.end) if is_choice else ():
        case [Part(role=Role.KEY, path=path)] if span.region.kind is Kind.VALUE:
            return path
        case [Part(role=Role.VALUE, path=(*above, Item() as item, "name"))]:
            return (*above, item)
    return ()


def doubt_later_merges(document: MarkedDocument) -> None:
    """In `<<: [one, other]` the first map wins, so what follows anything uncertain there is only a default."""
    merges = [part for part in document.real.parts if part.role is Role.KEY and part.path[-1] == MERGE_KEY]
    marks = [(span.region, span.start, span.end) for span in document.spans if merges]
    marks += ((region, offset, offset) for region, offset in document.skipped if merges)
    for merge in merges:
        size, after = len(merge.path), document.real.within(merge.end, len(document.real.text))
        under = [*takewhile(lambda part: part.path[:size] == merge.path, after)]  # noqa: B023
        items = {part.path[size]: part.start for part in reversed(under) if _is_item_at(part.path, size)}
        for region, _, end in (mark for mark in marks if items and mark[1] >= merge.end and mark[0].doubt):
            as_choice = region._replace(doubt=changed(region.doubt, SHORT_TO_CHOICE))
            for part in leaves(under):
                if _is_item_at(part.path, size) and items[part.path[size]] >= end:
                    document.add((*part.path, HOLE)[: size + 2], Landing.SKIPPED, as_choice)


def _is_item_at(path: lines.Path, position: int) -> bool:
    return len(path) > position and isinstance(path[position], Item)


def _are_alike(one: lines.Step, other: lines.Step) -> bool:
    return may_be_equal(one, other) if isinstance(one, str) and isinstance(other, str) else one == other


def repoint(document: MarkedDocument, anchors: set[str], region: Region, offset: int) -> None:
    """An alias means the last anchor of its name, so a decision that gives another one chooses its value."""
    for part in document.real.within(offset, len(document.real.text)) if anchors else ():
        if _is_alias(part) and part.text[1:] in anchors:
            document.add(part.path, Landing.VALUE, region)


def follow_anchors(document: MarkedDocument) -> None:
    """An alias repeats an anchored value, and so what is uncertain in it."""
    anchors: list[FieldPath] = []
    for part in document.real.parts if "&" in document.real.text else ():
        if part.role is Role.ANCHOR:
            anchors.append(field_path(part.path, document.real.names))
        elif _is_alias(part):
            alias = field_path(part.path, document.real.names)
            repeated = dict.fromkeys(
                one._replace(path=(*alias, *one.path[len(anchor) :]))
                for one in document.fields
                for anchor in anchors
                if one.path[: len(anchor)] == anchor
            )
            limits.reserve_items(len(document.fields) + len(repeated))
            document.fields += repeated


def _is_alias(part: Part) -> bool:
    return part.role is not Role.KEY and part.text.startswith("*")
