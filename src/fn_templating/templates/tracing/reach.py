"""Which fields and documents each uncertainty reaches, read from the sketch of a rendering.

The sketch's own text is read line by line, which gives each marked value its path. The text of a skipped branch
is read from the position of its mark, as if it had been printed there. What it gives before its first `---`
are fields of the document around it, and the rest are documents that may be hidden.
"""

import bisect
import enum
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating import limits
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Item, Part, Position, Role
from fn_templating.templates.outline.passage import SCALARS, Passage, is_literal
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.doubt import Doubt, Level, at_level, causes_of, union
from fn_templating.templates.tracing.sketch import MARK, MARKS, Kind, Region

# Marks before a --- belong to the document that it ends.
_SEPARATOR = re.compile(f"(\n{MARKS})---(?=[\\s\x0e\x10]|$)")
_REST_OF_LINE = re.compile(r".*\S")
_ANNOTATIONS = ("metadata", "annotations")
_MERGE_KEY = "<<"
_NULLS = ("null", "~")


class Named(NamedTuple):
    """An item of a list, by its `name` if the template gives it one."""

    name: str | None


# A key or a name is a pattern, in which a HOLE stands for any text.
FieldPath = tuple[str | Named, ...]
_Names = Mapping[lines.Step, str]


class Landing(enum.Enum):
    """How an uncertainty bears on a field."""

    # It was printed there.
    VALUE = enum.auto()
    # A skipped branch spells this very field.
    SKIPPED = enum.auto()
    # A skipped branch, or an uncertain value, could have given fields or items that match.
    MAYBE = enum.auto()
    # A branch decides part of the field's text.
    TEXT = enum.auto()
    # The field was given by a branch that ran. That is a choice only if something else could have given it.
    TAKEN = enum.auto()


class Field(NamedTuple):
    path: FieldPath
    landing: Landing
    doubt: Doubt
    # Whether a branch gave something in place of what was skipped.
    is_replaced: bool = False


class Hidden(NamedTuple):
    """A document that the rendering may lack. Where the patterns of something are empty, it could be anything."""

    doubt: Doubt
    lineno: int = 0
    kinds: tuple[str, ...] = ()
    api_versions: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    previous_keys: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    merges: tuple[str, ...] = ()
    fields: tuple[tuple[FieldPath, Landing], ...] = (((HOLE,), Landing.MAYBE),)
    is_replaced: bool = False


@dataclass(slots=True)
class DocumentReach:
    fields: list[Field] = field(default_factory=list)
    # The doubt about which resource the document is.
    identity: Doubt = frozenset()


class Reach(NamedTuple):
    # By their number in the output; only those that something uncertain reaches.
    documents: Mapping[int, DocumentReach]
    hidden: Sequence[Hidden]
    # Doubt that may reach anything.
    everything: Doubt = frozenset()


def reach_of(sketch: str, regions: Sequence[Region], document_count: int, *, last_key_wins: bool) -> Reach:
    """last_key_wins is true for Go, where a map may repeat a key."""
    pieces = _SEPARATOR.split("\n" + sketch)
    texts = [text + marks for text, marks in zip(pieces[::2], [*pieces[1::2], ""], strict=True)]
    if len(texts) != document_count:
        return Reach({}, [], union(region.doubt for region in regions))
    documents, hidden, still_open = dict[int, DocumentReach](), list[Hidden](), list[Region]()
    # For each branch that has started a document, the number of the one that it ended.
    ended: dict[int, int] = {}
    for number, text in enumerate(texts):
        if still_open or MARK.search(text):
            reader = _DocumentReader(text, regions, still_open, last_key_wins=last_key_wins)
            documents[number], still_open = reader.read(), reader.still_open
            hidden += reader.hidden
            for region, path in reader.taken_over():
                documents[ended[id(region)]].fields.append(Field(path, Landing.MAYBE, region.doubt))
            ended = {id(region): ended.get(id(region), number) for region in still_open}
    alike: dict[Hidden, list[Doubt]] = {}
    for one in hidden:
        alike.setdefault(one._replace(doubt=frozenset()), []).append(one.doubt)
    return Reach(documents, [one._replace(doubt=union(doubts)) for one, doubts in alike.items()])


class _DocumentReader:
    def __init__(
        self, marked: str, regions: Sequence[Region], already_open: list[Region], *, last_key_wins: bool
    ) -> None:
        self._last_key_wins, self._already_open = last_key_wins, already_open
        self._spans: list[tuple[Region, int, int]] = []
        self._skipped: list[tuple[Region, int]] = []
        # By the id of each branch that ran: the texts that could have stood in its place.
        self._other_branches: dict[int, list[str]] = {}
        just_skipped: list[Region] = []
        opened, offset, pieces = [(region, 0) for region in already_open], 0, MARK.split(marked)
        for text, number in zip(pieces[::2], pieces[1::2], strict=False):
            offset += len(text)
            just_skipped = [] if text or number is None else just_skipped
            if number is None:
                self._spans += [(*opened.pop(), offset)] if opened else []
            else:
                region = regions[int(number)]
                (self._skipped if region.kind is Kind.SKIPPED else opened).append((region, offset))
                if region.kind is Kind.TAKEN:
                    others = [one.text for one in just_skipped if one.lineno == region.lineno]
                    self._other_branches[id(region)] = others or [""]
                just_skipped = [*just_skipped, region] if region.kind is Kind.SKIPPED else []
        self._real = Passage("".join(pieces[::2]), Position())
        self._spans += [(region, start, len(self._real.text)) for region, start in opened]
        self.still_open = [region for region, _ in opened]
        self.hidden: list[Hidden] = []
        self._fields: list[Field] = []
        # The scalars of which some text is uncertain.
        self._uncertain: set[Part] = set()
        # The last offset at which each doubt could have given each path.
        self._possible_keys: dict[tuple[lines.Path, Doubt], int] = {}

    def read(self) -> DocumentReach:
        for region, start, end in self._spans:
            if region.doubt:
                (self._value if region.kind is Kind.VALUE else self._taken)(region, start, end)
                self._commented_out(region, start, end)
                self._retyped(self._real, region, start, end)
                if anchors := self._real.anchors(start, end):
                    self._repointed(anchors & self._real.anchors(0, start), region, end)
        for region, offset in self._skipped:
            self._skip(region, offset)
        for region, start, end in self._spans:
            for instead in self._other_branches.get(id(region), ()) if region.doubt else ():
                # Where a branch ends with a printed value, it may as well end its line.
                if not (instead.endswith(HOLE) or self._real.is_repeat_in_long_line(start, end, instead)):
                    self._reread(region, start, end, instead)
        if self._last_key_wins:
            self._doubt_overridden()
        self._follow_anchors()
        return DocumentReach(self._fields, self._identity())

    def taken_over(self) -> Iterator[tuple[Region, FieldPath]]:
        """The fields that follow a branch which started this document. Without it, they are an earlier one's."""
        for region, _, end in self._spans:
            is_continued = any(region is one for one in self._already_open) and self._real.within(0, end)
            for part in (
                _leaves(self._real.within(end, len(self._real.text))) if is_continued and region.doubt else ()
            ):
                yield region, _field_path(part.path, {})

    def _add(self, path: lines.Path, landing: Landing, region: Region, names: _Names | None = None) -> None:
        names = self._real.names if names is None else names
        self._fields.append(Field(_field_path(path, names), landing, region.doubt, region.is_replaced))

    def _value(self, region: Region, start: int, end: int) -> None:
        parts = self._real.within(start, end)
        if not parts:
            return
        outermost = min(parts, key=lambda part: len(part.path) - (part.role is Role.KEY))
        is_one_item = outermost.role is Role.KEY and isinstance(outermost.path[-1], Item) and len(parts) == 2
        if is_one_item and (outermost.start, outermost.end) == (parts[1].start, parts[1].end):
            outermost = parts[1]  # In a flow list, an item has no dash of its own.
        holder = outermost.path[:-1] if outermost.role is Role.KEY else outermost.path
        if outermost.role not in SCALARS and self._is_whole_value(holder, start, end):
            self._add(holder, Landing.VALUE, region)
        elif outermost.role not in SCALARS or _is_merged(holder):
            self._add((*holder, HOLE), Landing.MAYBE, region)
            is_in_key = parts == [outermost] and outermost.role is Role.KEY
            self._may_give_key(outermost.path if is_in_key else (*holder, HOLE), region, start)
            if not holder:
                self.hidden.append(Hidden(region.doubt))
        for part in parts:
            if _is_merged(part.path):
                continue
            if part.role in SCALARS or (part.role is Role.LOOSE and self._is_only_value(part)):
                self._add(part.path, Landing.VALUE, region)
                self._uncertain |= {part} if part.text.strip(HOLE) and HOLE not in part.text else set()

    def _is_whole_value(self, holder: lines.Path, start: int, end: int) -> bool:
        """Whether the text between the offsets is all that there is under the key or item holder."""
        if not holder or _is_merged(holder):
            return False
        size = len(holder)
        below = (
            p
            for p in self._real.parts
            if p.path[:size] == holder and (p.path[size:] or p.role is not Role.KEY)
        )
        return all(start <= part.start and part.end <= end for part in below)

    def _is_only_value(self, part: Part) -> bool:
        return self._is_whole_value(part.path, part.start, part.end)

    def _taken(self, region: Region, start: int, end: int) -> None:
        parts = self._real.within(start, end)
        given_outside = {
            p.path for p in self._real.parts if p.role is Role.KEY and not start <= p.start < end
        }
        # A key that Go meets again loses all that was under it.
        repeated = {p.path for p in parts if p.role is Role.KEY and p.start >= start} & given_outside
        for part in self._certainly_keyed if self._last_key_wins and repeated else ():
            if part.end <= start and not repeated.isdisjoint(_prefixes(part.path)):
                self._add(part.path, Landing.MAYBE, region)
        for path in self._left_open(parts, start, end):
            self._add((*path[:-1], HOLE), Landing.MAYBE, region)
        for part in _leaves(parts):
            if part.start < start or part.end > end:
                self._add(part.path, Landing.TEXT, _replacing(region))
                self._uncertain.add(part)
                continue
            self._add(part.path, Landing.TAKEN, region)
            is_repeated = part.role is Role.VALUE and any(
                p.path == part.path for p in parts if p.role is Role.KEY
            )
            is_override = part.path in given_outside or (*part.path[:-1], _MERGE_KEY) in given_outside
            if is_repeated and is_override:
                self._add(part.path, Landing.SKIPPED, _replacing(region))
            elif part.text in _NULLS:
                self._add(part.path, Landing.MAYBE, region)

    def _left_open(self, parts: list[Part], start: int, end: int) -> list[lines.Path]:
        """The keys of a branch that the lines after it fall under. Without the branch, those would land elsewhere."""
        above = {path for part in self._real.after(end) for path in _prefixes(part.path[:-1])}
        return [p.path for p in parts if p.role is Role.KEY and p.start >= start and p.path in above]

    def _commented_out(self, region: Region, start: int, end: int) -> None:
        """A # that a decision printed leaves out the rest of its line, as a skipped branch would."""
        real = self._real
        sign = real.text.find("#", max(start, real.text.rfind("\n", 0, end) + 1), end)
        rest = _REST_OF_LINE.match(real.text, end) if sign >= 0 else None
        if rest and not real.within(*rest.span()):
            self._skip(Region(Kind.SKIPPED, region.doubt, region.lineno, text=f"{rest[0]}\n"), sign)

    def _retyped(self, text: Passage, region: Region, start: int, end: int) -> None:
        """A decision that gives a tag without its key chooses the type of a value that is there either way."""
        tagged = text.tagged(start, end)
        own = (
            {p.path for p in text.within(start, end) if p.role is Role.KEY and p.start >= start}
            if tagged
            else ()
        )
        for path in tagged:
            if path not in own:
                self._add(path, Landing.VALUE, region, self._real.names | text.names)

    def _repointed(self, anchors: set[str], region: Region, offset: int) -> None:
        """An alias means the last anchor of its name, so a decision that gives another one chooses its value."""
        for part in self._real.within(offset, len(self._real.text)) if anchors else ():
            if part.role is not Role.KEY and part.text.startswith("*") and part.text[1:] in anchors:
                self._add(part.path, Landing.VALUE, region)

    def _reread(self, region: Region, start: int, end: int, instead: str) -> None:
        """A branch may change how the certain text after it reads, as by a comma, a key or some indentation."""
        now, otherwise = self._real.read_otherwise(start, end, instead)
        for part in _leaves(otherwise):
            self._add(part.path, Landing.SKIPPED, region, {})
        for part in _leaves(now):
            self._add(part.path, Landing.TEXT, region)

    def _skip(self, region: Region, offset: int) -> None:
        real = self._real
        line = bisect.bisect_right(real.starts, offset) - 1
        before = real.text[real.starts[line] : offset]
        after = "" if region.text.endswith("\n") else real.text[offset:].partition("\n")[0]
        text = Passage(before + region.text + after, real.positions[line])
        start, end = len(before), len(before) + len(region.text)
        self._retyped(text, region, start, end)
        self._repointed(text.anchors(start, end), region, offset)
        # An item that the branch starts is not the real one that stands in the same place.
        open_items = {*real.positions[line].path, *(s for p in text.within(0, start) for s in p.path)}
        started = {p.path[-1] for p in text.within(start, end) if p.role is Role.KEY and p.start >= start}
        names = {item: real.names[item] for item in open_items - started if item in real.names} | text.names
        documents: list[list[Part]] = [[]]
        for part in text.within(start, end):
            documents += [[]] if part.role is Role.SEPARATOR else []
            documents[-1] += [] if part.role is Role.SEPARATOR else [part]
        for number, parts in enumerate(documents):
            fields = list(_skipped_fields(parts, start, end, text.names))
            scalars = [p._replace(text=HOLE) if p.start < start or p.end > end else p for p in parts]
            top = {part.path[0] for part in parts if part.role is Role.KEY and len(part.path) == 1}
            is_whole = number or not real.parts or {"apiVersion", "kind"} <= top
            if any(part.role is Role.LOOSE and not part.path for part in parts):
                self.hidden.append(Hidden(region.doubt, region.lineno, is_replaced=region.is_replaced))
            if any(p.path for p in parts) and (is_whole or "kind" in top or _texts(parts, annotations.NAMES)):
                paths = tuple((_field_path(path, text.names), landing) for path, landing in fields)
                self.hidden.append(_described(scalars, region)._replace(fields=paths))
            for path, landing in () if is_whole else fields:
                self._add(path, Landing.SKIPPED if self._overrides_merged(path) else landing, region, names)
                if landing is not Landing.TEXT and started.isdisjoint(s for s in path if isinstance(s, Item)):
                    self._may_give_key(path, region, offset)
                self._uncertain |= (
                    {p for p in real.parts if p.path == path} if landing is Landing.TEXT else set()
                )

    def _doubt_overridden(self) -> None:
        """Where the last of two equal keys wins, a value is only a default if its key may come again."""
        for (path, doubt), offset in self._possible_keys.items():
            as_choice = Region(Kind.VALUE, at_level(Level.CHOICE, causes_of(doubt)))
            # What is printed at the margin may be anything, but is seldom a second spec.
            for part in self._certainly_keyed if path != (HOLE,) else ():
                is_same = (a == b or _are_alike(a, b) for a, b in zip(part.path, path, strict=False))
                if part.end <= offset and all(is_same):
                    self._add(part.path, Landing.VALUE, as_choice)

    def _may_give_key(self, path: lines.Path, region: Region, offset: int) -> None:
        key = path, region.doubt
        self._possible_keys[key] = max(offset, self._possible_keys.get(key, 0))

    @functools.cached_property
    def _certainly_keyed(self) -> list[Part]:
        """The values, except those under a key that came from an unsettled source."""
        printed = (
            part.path
            for region, start, end in self._spans
            for part in (self._real.within(start, end) if region.kind is Kind.VALUE else ())
            if part.role is Role.KEY
        )
        uncertain = set(printed)
        return [part for part in _leaves(self._real.parts) if uncertain.isdisjoint(_prefixes(part.path))]

    def _overrides_merged(self, path: lines.Path) -> bool:
        """Whether a computed key could win over one that `<<` brings into the same map."""
        if path[-1:] != (HOLE,):
            return False
        if _is_merged(path[:-1]):
            return isinstance(path[-2], Item)
        return any(part.path == (*path[:-1], _MERGE_KEY) for part in self._real.parts)

    def _follow_anchors(self) -> None:
        """An alias repeats an anchored value, and so what is uncertain in it."""
        anchors: list[FieldPath] = []
        for part in self._real.parts:
            if part.role is Role.ANCHOR:
                anchors.append(_field_path(part.path, self._real.names))
            elif part.role is not Role.KEY and part.text.startswith("*"):
                alias = _field_path(part.path, self._real.names)
                repeated = dict.fromkeys(
                    one._replace(path=(*alias, *one.path[len(anchor) :]))
                    for one in self._fields
                    for anchor in anchors
                    if one.path[: len(anchor)] == anchor
                )
                limits.reserve_items(len(self._fields) + len(repeated))
                self._fields += repeated

    def _identity(self) -> Doubt:
        """If the key of the document is uncertain, the document that it stands in for may be hidden."""
        parts = self._real.parts
        named: list[FieldPath] = [(*_ANNOTATIONS, name) for name in (*annotations.NAMES, annotations.MERGE)]
        if not _texts(parts, annotations.NAMES):
            named += [("kind",), *(("metadata", name) for name in ("name", "generateName", "namespace"))]
            named += [("metadata",), _ANNOTATIONS]
        doubt = union(
            one.doubt
            for one in self._fields
            if one.path in named and one.landing in (Landing.VALUE, Landing.SKIPPED, Landing.TEXT)
        )
        if doubt:
            scalars = [part._replace(text=HOLE) if part in self._uncertain else part for part in parts]
            self.hidden.append(_described(scalars, Region(Kind.VALUE, doubt))._replace(fields=()))
        return doubt


def _replacing(region: Region) -> Region:
    return Region(region.kind, region.doubt, is_replaced=True)


def _prefixes(path: lines.Path) -> Iterator[lines.Path]:
    return (path[:size] for size in range(1, len(path) + 1))


def _are_alike(one: lines.Step, other: lines.Step) -> bool:
    return isinstance(one, str) and isinstance(other, str) and may_be_equal(one, other)


def _is_merged(path: lines.Path) -> bool:
    return _MERGE_KEY in path[-1:] or (_MERGE_KEY in path[-2:-1] and isinstance(path[-1], Item))


def _field_path(path: lines.Path, names: _Names) -> FieldPath:
    steps = (step for at, step in enumerate(path, 1) if not _is_merged(path[:at]))
    return tuple(Named(names.get(step)) if isinstance(step, Item) else step for step in steps)


def _leaves(parts: list[Part]) -> Iterator[Part]:
    """The scalars, and the keys that have nothing under them among these parts."""
    for part, following in zip(parts, [*parts[1:], None], strict=True) if parts else ():
        is_opened = following is not None and following.path[: len(part.path)] == part.path
        if part.role is not Role.ANCHOR and not (part.role is Role.KEY and is_opened):
            yield part


def _skipped_fields(
    parts: list[Part], start: int, end: int, names: _Names
) -> Iterator[tuple[lines.Path, Landing]]:
    keys = {part.path for part in parts if part.role is Role.KEY and start <= part.start and part.end <= end}
    for part in parts:
        if part.role is Role.KEY and part.path not in keys:  # The branch gives only part of the key.
            yield (*part.path[:-1], HOLE), Landing.MAYBE
    for part in _leaves(parts):
        own_steps = [part.path[at] for at in range(len(part.path)) if part.path[: at + 1] in keys]
        spelled = [names.get(step, HOLE) if isinstance(step, Item) else step for step in own_steps]
        if part.role is Role.LOOSE or _is_merged(part.path):
            yield (*part.path, HOLE), Landing.MAYBE
        elif part.role in SCALARS and not own_steps:
            yield part.path, Landing.TEXT
        elif own_steps:
            yield part.path, Landing.MAYBE if HOLE in "".join(spelled) else Landing.SKIPPED


def _texts(parts: list[Part], names: Sequence[str], above: lines.Path = _ANNOTATIONS) -> tuple[str, ...]:
    """The patterns of the values at any of these names."""
    size = len(above)
    found = (p for p in parts if p.path[:size] == above and p.path[size:] and p.path[size] in names)
    scalars = (part for part in found if part.role not in (Role.KEY, Role.ANCHOR))
    return tuple(
        dict.fromkeys(p.text if p.role is Role.VALUE and is_literal(p.text) else HOLE for p in scalars)
    )


def _described(parts: list[Part], region: Region) -> Hidden:
    # Annotations that are printed as a whole may say that the document is a patch.
    is_printed = any(p.path in (_ANNOTATIONS[:1], _ANNOTATIONS) and HOLE in p.text for p in parts)
    return Hidden(
        region.doubt,
        region.lineno,
        kinds=_texts(parts, ["kind"], ()),
        api_versions=_texts(parts, ["apiVersion"], ()),
        keys=_texts(parts, annotations.NAMES),
        previous_keys=_texts(parts, [annotations.PREVIOUS_NAME]),
        names=_texts(parts, ["name"], ("metadata",)),
        merges=_texts(parts, [annotations.MERGE]) or (HOLE,) * is_printed,
        is_replaced=region.is_replaced,
    )
