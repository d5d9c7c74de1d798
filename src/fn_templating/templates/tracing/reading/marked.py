"""One document of a sketch, and what has been found in it so far."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Position, Role
from fn_templating.templates.outline.passage import Passage
from fn_templating.templates.tracing.doubt import Doubt
from fn_templating.templates.tracing.passes import Run
from fn_templating.templates.tracing.reach import Field, FieldPath, Hidden, Landing, Named
from fn_templating.templates.tracing.sketch import Kind, Region

MERGE_KEY = "<<"
# The `name` of each item of a list.
Names = Mapping[lines.Step, str]


class Span(NamedTuple):
    """The text between an opening mark and its closing mark."""

    region: Region
    start: int
    end: int = 0
    # For a branch or a loop, the texts that could have stood in its place.
    others: Sequence[str] = ()
    # If it was opened in an earlier document, its position among the regions that were.
    inherited: int | None = None


class MarkedDocument:
    """The text of a document with its marks taken out, and the offsets at which they stood."""

    def __init__(
        self, texts: Sequence[str], marks: Sequence[Region | None], inherited: Sequence[Region]
    ) -> None:
        """A mark stands between each two texts, and None is a closing one. inherited is open at the start."""
        self.real = Passage("".join(texts), Position()).with_short_lines()
        self.spans: list[Span] = []
        self.skipped: list[tuple[Region, int]] = []
        self.still_open = [Span(region, 0, inherited=number) for number, region in enumerate(inherited)]
        # The line of each loop, and the origins of each two loops or branches of which one is in the other.
        self.loops: set[int] = set()
        self.nested: set[tuple[Run | int, Run | int]] = set()
        for number, region in enumerate(inherited):
            self._note_nesting(region, self.still_open[:number])
        self._place_marks(texts, marks)
        self.fields: list[Field] = []
        self.from_passes: dict[Field, None] = {}
        # The fields that further passes could give, after the origin of the loop and the item that it is in.
        self.from_skipped_passes: set[tuple[Run | int, lines.Path, FieldPath]] = set()
        self.hidden: list[Hidden] = []
        # The scalars of which some text is uncertain.
        self.uncertain: set[Part] = set()
        # The last offset at which each doubt could have given each path.
        self.possible_keys: dict[tuple[lines.Path, Doubt], int] = {}

    @cached_property
    def certainly_keyed(self) -> list[Part]:
        """The values, except those under a key that came from an unsettled source."""
        values = (self.real.within(s.start, s.end) for s in self.spans if s.region.kind is Kind.VALUE)
        uncertain = {path for parts in values for path in keys_from(parts, 0)}
        return [part for part in leaves(self.real.parts) if uncertain.isdisjoint(prefixes(part.path))]

    @cached_property
    def read(self) -> set[Part]:
        """The parts in which an uncertain value was printed."""
        spans = (span for span in self.spans if span.region.kind is Kind.VALUE and span.region.doubt)
        return {part for span in spans for part in self.real.within(span.start, span.end)}

    @cached_property
    def certainly_filled(self) -> set[lines.Path]:
        """The keys that have a value under them which nothing uncertain gave, and which cannot be left out."""
        doubtful = {part for span in self.spans for part in self.real.within(span.start, span.end)}
        values = (part for part in self.real.parts if part.role is Role.VALUE and part not in doubtful)
        return {key for part in values if part.text.strip(HOLE) for key in prefixes(part.path)}

    @cached_property
    def key_starts(self) -> dict[lines.Path, int]:
        """The offset at which each key is first given."""
        return {part.path: part.start for part in reversed(self.real.parts) if part.role is Role.KEY}

    def is_given_by(self, span: Span) -> bool:
        """Whether the span gives the document itself, and not only a part of it."""
        return span.start <= self.key_starts.get(("kind",), -1) < span.end

    def is_beside_merge(self, key: lines.Path) -> bool:
        """Whether the key is in a map that has `<<`, so that it wins over the same key from there."""
        return MERGE_KEY not in key[-1:] and (*key[:-1], MERGE_KEY) in self.key_starts

    def _place_marks(self, texts: Sequence[str], marks: Sequence[Region | None]) -> None:
        # The marks of the other branches of an `if` come right before that of the one which ran.
        just_skipped: list[Region] = []
        offset = 0
        for text, region in zip(texts, marks, strict=False):
            offset += len(text)
            before, just_skipped = [] if text else just_skipped, []
            if region is None:
                self.spans += [self.still_open.pop()._replace(end=offset)] if self.still_open else []
            elif region.kind is Kind.SKIPPED:
                self.skipped.append((region, offset))
                just_skipped = [*before, region]
            else:
                self._note_nesting(region, self.still_open)
                self.still_open.append(Span(region, offset, others=_others(region, before)))
        self.spans += (span._replace(end=len(self.real.text)) for span in self.still_open)

    def _note_nesting(self, region: Region, around: Sequence[Span]) -> None:
        if region.kind is Kind.PASSES:
            self.loops.add(region.lineno)
        if region.kind is not Kind.VALUE:
            for origin in (region.origin, *(span.region.origin for span in around)):
                self.nested |= {(origin, region.origin), (region.origin, origin)}

    def add(self, path: lines.Path, landing: Landing, region: Region, names: Names | None = None) -> None:
        names = self.real.names if names is None else names
        self.fields.append(Field(field_path(path, names), landing, region.doubt, region.is_replaced))

    def may_give_key(self, path: lines.Path, region: Region, offset: int) -> None:
        key = path, region.doubt
        self.possible_keys[key] = max(offset, self.possible_keys.get(key, 0))


def _others(region: Region, just_skipped: list[Region]) -> list[str]:
    if region.kind is Kind.VALUE:
        return []
    is_branch = region.kind is Kind.TAKEN
    return [one.text for one in just_skipped if is_branch and one.lineno == region.lineno] or [""]


def prefixes(path: lines.Path) -> Iterator[lines.Path]:
    return (path[:size] for size in range(1, len(path) + 1))


def is_merged(path: lines.Path) -> bool:
    """Whether the path leads to what `<<` brings into a map."""
    return MERGE_KEY in path[-1:] or (MERGE_KEY in path[-2:-1] and isinstance(path[-1], Item))


def field_path(path: lines.Path, names: Names) -> FieldPath:
    """The path in the data, where `<<` is gone and an item is known by its name."""
    steps = (step for at, step in enumerate(path, 1) if not is_merged(path[:at]))
    return tuple(Named(names.get(step)) if isinstance(step, Item) else step for step in steps)


def leaves(parts: list[Part]) -> Iterator[Part]:
    """The scalars, and the keys that have nothing under them among these parts."""
    for part, following in zip(parts, [*parts[1:], None], strict=True) if parts else ():
        is_opened = following is not None and following.path[: len(part.path)] == part.path
        if part.role is not Role.ANCHOR and not (part.role is Role.KEY and is_opened):
            yield part


def keys_from(parts: list[Part], start: int) -> list[lines.Path]:
    """The paths of the keys and items that start at or after this offset."""
    return [part.path for part in parts if part.role is Role.KEY and part.start >= start]
