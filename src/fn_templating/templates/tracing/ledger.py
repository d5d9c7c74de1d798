"""What is uncertain about each map and list, and about each of its members.

Containers hold plain values, so that helpers work on them as ever, and a change through one variable shows
through another. What is uncertain about them is kept here, by their identity.

After `{% set t = a if up else b %}`, a change to `t` could have been meant for either map. So every uncertain pick
notes the containers that it picked among as *strays*. They stay certain until something uncertain is changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from jinja2.utils import Namespace

from fn_templating import limits
from fn_templating.data.values.absent import Absent, Awaits, Wait
from fn_templating.data.values.data import real
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.templates.jinja_internals import NAMESPACE_STORAGE
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    RELAYED,
    SHORT_TO_CHOICE,
    TO_CHOICE,
    TO_PRESENCE,
    TO_SHORT_TEXT,
    Doubt,
    Level,
    Levels,
    Uncertain,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    may_be_another,
    picking,
    union,
)

NOT_FOUND: Any = object()
CONTAINERS = (dict, list, tuple, Namespace)
SCALARS = frozenset((str, int, bool, float, type(None)))
_MADE_BY_TEMPLATES = (dict, list, tuple)

# What the doubt of a container becomes for one of its members.
_WHEN_LACKING: Levels = dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT, Level.SHORT), Level.MISSING)
_BY_KEY: Levels = {Level.SHORT: None}
# With an item missing before it, another item has that position.
_BY_POSITION = SHORT_TO_CHOICE
# In a list that is short, another item is the last.
_FROM_THE_END: Levels = {**_BY_POSITION, Level.READ: Level.CHOICE}
_AS_READ = (Level.READ, Level.MISSING)
# The doubt about a pick, given that of what it went by. A value that is there settles it.
_AS_PICK: Levels = {
    **TO_CHOICE,
    Level.PARTIAL: None,
    **dict.fromkeys((Level.READ, Level.TEXT), Level.SETTLED),
}


class Entry:
    """What is uncertain about one container."""

    __slots__ = (
        "container",
        "lacking",
        "left_out",
        "members",
        "own",
        "size",
        "throughout",
    )

    def __init__(self, container: Any) -> None:
        # Keeping it alive keeps its id from being used again.
        self.container = container
        self.own = CERTAIN
        # The part of that which every container in it has been given too.
        self.throughout = CERTAIN
        # Also for keys that it lacks, but would have if a branch had run.
        self.members: dict[Any, Uncertain] = {}
        # The doubt about which keys it has, when each of those keys is known.
        self.size = CERTAIN
        # For a map of sources: the doubt about a key that it lacks.
        self.lacking: Callable[[Any], Doubt] | None = None
        # By their ids, what a filter or a branch could have put in it. For a branch, that has NOT_FOUND in it.
        self.left_out: dict[int, Any] = {}


class Ledger:
    """The entries of all the containers that have something uncertain, for one run of a template."""

    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        # Until a Go template changes request data, a part of it with no entry has none further down either.
        self.request_is_changed = False
        # The containers that an uncertain decision could have given or stored, by their ids, with its doubt.
        self._strays: dict[int, tuple[Any, Doubt]] = {}

    def entry(self, container: Any) -> Entry:
        found = self._entries.get(id(container))
        if found is None:
            found = self._entries[id(container)] = Entry(container)
        return found

    def find(self, container: Any) -> Entry | None:
        return self._entries.get(id(container))

    def is_plainly_certain(self, value: Any) -> bool:
        """Whether value is certain, judged without looking inside it. So it may say no of one that is."""
        kind = type(value)
        if kind is RequestMap or kind is RequestList:
            return id(value) not in self._entries and not self.request_is_changed
        return kind in SCALARS or isinstance(value, str)

    def are_plainly_certain(self, values: tuple[Any, ...]) -> bool:
        for value in values:  # noqa: SIM110  # This runs for every call, and all() takes twice as long.
            if type(value) not in SCALARS and not self.is_plainly_certain(value):
                return False
        return True

    def own(self, value: Any) -> Doubt:
        """The doubt about value itself, leaving aside that of its members."""
        if type(value) is Uncertain:
            entry = self._entries.get(id(value.value))
            return value.doubt if entry is None else value.doubt | entry.own
        entry = self._entries.get(id(value))
        return CERTAIN if entry is None else entry.own

    def extent(self, value: Any) -> Doubt:
        """The doubt about value itself, and about how many members it has."""
        entry = self._entries.get(id(bare(value)))
        return doubt_of(value) if entry is None else doubt_of(value) | entry.own | entry.size

    def shift(self, value: Any) -> Doubt:
        """The doubt about which item has which position, if value is a list."""
        doubt = self.extent(value) if isinstance(bare(value), list) else CERTAIN
        return at_level(Level.CHOICE, causes_of(doubt, Level.SHORT)) | _shifted(bare(value), doubt)

    def presence(self, value: Any) -> Doubt:
        """The doubt about whether each uncertain member counts, as a variable could have given one that is left out."""
        entry = self.find(bare(value)) if type(bare(value)) in _MADE_BY_TEMPLATES else None
        return changed(union(one.doubt for one in entry.members.values()), TO_PRESENCE) if entry else CERTAIN

    def emptiness(self, value: Any) -> Doubt:
        """The same for whether any member counts. One that is certainly there settles that."""
        if not (doubt := self.presence(value)):
            return doubt
        uncertain = self.entry(bare(value)).members
        is_filled = any(key not in uncertain and type(one) is not Absent for key, one in _pairs(bare(value)))
        return CERTAIN if is_filled else doubt

    def inner(self, value: Any, depth: int = 0) -> Doubt:
        """The doubt about the members of value, at every depth."""
        container = bare(value)
        if type(container) is Absent or self.is_plainly_certain(container):
            return CERTAIN
        limits.check_depth(depth)
        entry = self._entries.get(id(container))
        # A null may stand where a map or a list would be.
        doubts = [
            changed(member.doubt, TO_SHORT_TEXT)
            if member.value is None or isinstance(member.value, CONTAINERS)
            else member.doubt
            for member in (entry.members.values() if entry else ())
        ]
        for member in _members_read(container):
            if not self.is_plainly_certain(member):
                doubts += changed(self.extent(member), TO_SHORT_TEXT), self.inner(member, depth + 1)
        return union(doubts)

    def whole(self, value: Any) -> Doubt:
        return self.extent(value) | self.inner(value)

    def at(self, holder: Any, keys: Iterable[Any]) -> Any:
        """What is under keys in nested containers, with its doubt. Where there is nothing, the value is None."""
        for key in keys:
            if type(key) is str and isinstance(holder, dict):  # Neither has doubt of its own.
                entry = self._entries.get(id(holder))
                if entry is None or not (entry.own or entry.lacking or key in entry.members):
                    holder = holder.get(key)
                    continue
            holder = self.member(holder, key)
        return holder

    def member(self, holder: Any, key: Any) -> Any:
        """holder[key] with its doubt. Where there is no such member, the value is None."""
        container, wanted = bare(holder), key if type(key) is str else real(bare(key))
        name, found = lookup(container, wanted)
        entry, doubt = self._entries.get(id(container)), self.own(holder)
        if found is NOT_FOUND:
            lacking = entry.lacking if entry else None
            doubt = _of_member(doubt_of(holder) | lacking(name) if lacking else doubt, _WHEN_LACKING, name)
        else:
            doubt = _of_member(doubt, _levels_for(container, wanted), name) | _shifted(container, doubt)
        if type(key) is Uncertain and key.doubt:
            doubt |= changed(key.doubt, _WHEN_LACKING if found is NOT_FOUND else TO_CHOICE)
            self.note_strays([container], changed(key.doubt, TO_CHOICE))
        elif doubt and isinstance(container, list):
            self.note_strays([container], doubt)
        value = None if found is NOT_FOUND else found
        stored = entry.members.get(name) if entry and isinstance(name, (str, int)) else None
        return doubted(value if stored is None else doubted(value, stored.doubt, stored.sketch), doubt)

    def members(self, holder: Any, *, only_read: bool = False) -> Iterator[tuple[Any, Any]]:
        """Each key or index with its member. As in a loop, an item has no doubt for its position."""
        container, entry = bare(holder), self.find(bare(holder))
        doubt = self.own(holder)
        for key, value in list(_pairs_read(container) if only_read else _pairs(container)):
            stored = entry.members.get(key) if entry else None
            inherited = _of_member(doubt, _BY_KEY, key)
            yield (
                key,
                doubted(value if stored is None else doubted(value, stored.doubt, stored.sketch), inherited),
            )

    def stored(self, container: Any, key: Any) -> Any:
        """container[key] with the doubt that it was stored with, and none from the container."""
        entry = self.find(container)
        return entry.members.get(key, container[key]) if entry else container[key]

    def store(self, container: Any, key: Any, value: Any) -> None:
        """Record that container now has value under key."""
        is_uncertain = type(value) is Uncertain
        if isinstance(container, RequestMap | RequestList) and not self.is_plainly_certain(value):
            self.request_is_changed = True
        if is_uncertain:
            entry = self.entry(container)
            entry.members[key] = value
            if value.is_optional or (type(value.value) is Absent and value.value.optional):
                entry.size |= changed(value.doubt, TO_PRESENCE)
        elif found := self.find(container):
            found.members.pop(key, None)

    def doubt(self, container: Any, doubt: Doubt) -> None:
        """Add to the doubt about a container itself, whichever variable holds it."""
        if doubt and type(container) not in SCALARS and not isinstance(container, str):
            self.entry(container).own |= doubt
            self.request_is_changed |= isinstance(container, RequestMap | RequestList)

    def doubt_throughout(self, container: Any, doubt: Doubt) -> None:
        """Add doubt to a container, to all that are in it, and to those that could have been."""
        self.doubt(container, doubt)
        if (entry := self.find(container)) and not doubt <= entry.throughout:
            entry.throughout |= doubt
            for member in [*_members_read(container), *entry.left_out.values()]:
                if isinstance(member, CONTAINERS):
                    self.doubt_throughout(member, doubt)

    def left_out(self, value: Any) -> list[Any]:
        entry = self.find(bare(value))
        return [*entry.left_out.values()] if entry else []

    def note_left_out(self, container: Any, members: Sequence[Any]) -> None:
        if members and isinstance(container, CONTAINERS):
            self.entry(container).left_out |= {id(one): one for one in members if one is not container}

    @property
    def has_strays(self) -> bool:
        return bool(self._strays)

    def note_strays(self, values: Iterable[Any], doubt: Doubt) -> None:
        """Note the maps and lists among values, which something was picked from with this doubt."""
        for one in map(bare, values):
            if isinstance(one, CONTAINERS) and (pick := changed(doubt, _AS_PICK)):
                self._strays[id(one)] = one, pick | self._strays.get(id(one), (one, CERTAIN))[1]

    def note_change(self, target: Any) -> None:
        """Call this before a change to target. If that is uncertain, it may stand in for any stray."""
        if may_be_another(target):
            self.note_strays([target], picking(target))
            self.doubt_strays()

    def doubt_strays(self) -> None:
        while self._strays:
            self.doubt_throughout(*self._strays.popitem()[1])

    def copied(self, original: Any, copy: Any, depth: int = 0) -> Any:
        """copy, with the doubts of original, which it is a shallow or deep copy of."""
        source = bare(original)
        if source is not copy and isinstance(copy, CONTAINERS) and not self.is_plainly_certain(source):
            limits.check_depth(depth)
            if (
                isinstance(source, list | tuple)
                and isinstance(copy, list | tuple)
                and len(source) != len(copy)
            ):
                # Items were left out, so the others cannot be paired by their position.
                self.doubt_throughout(copy, changed(self.whole(source), TO_CHOICE))
            else:
                self._copy_entries(source, copy, depth)
        return doubted(copy, doubt_of(original), original.sketch if type(original) is Uncertain else None)

    def _copy_entries(self, source: Any, copy: Any, depth: int) -> None:
        if entry := self.find(source):
            twin = self.entry(copy)
            twin.own, twin.size, twin.lacking = entry.own, entry.size, entry.lacking
            twin.members, twin.left_out = dict(entry.members), dict(entry.left_out)
        for key, member in list(_pairs_read(source)):
            if isinstance(member, CONTAINERS) and (inner := lookup(copy, key)[1]) is not NOT_FOUND:
                self.copied(member, inner, depth + 1)


def lookup(container: Any, key: Any) -> tuple[Any, Any]:
    """The key as container has it, and its member or NOT_FOUND."""
    if type(key) is str and isinstance(container, dict):
        return key, container.get(key, NOT_FOUND)
    if isinstance(container, Namespace):
        container = getattr(container, NAMESPACE_STORAGE)
    if isinstance(key, float) and key.is_integer():
        key = int(key)
    if isinstance(container, tuple) and key in getattr(container, "_fields", ()):
        key = container._fields.index(key)  # type: ignore[attr-defined]
    if isinstance(container, dict) and isinstance(key, str | int):
        for spelling in (key, str(key)):
            if (found := container.get(spelling, NOT_FOUND)) is not NOT_FOUND:
                return spelling, found
    elif (
        isinstance(container, list | tuple | str)
        and isinstance(key, int)
        and key in range(-len(container), len(container))
    ):
        return key % len(container), container[key]
    return key, NOT_FOUND


def _levels_for(container: Any, key: Any) -> Levels:
    if isinstance(container, (dict, Namespace)):
        return _BY_KEY
    return _FROM_THE_END if isinstance(container, list) and isinstance(key, int) and key < 0 else _BY_POSITION


def _shifted(container: Any, doubt: Doubt) -> Doubt:
    """An earlier step may have left any item out of a list in the context, which moves those after it."""
    if not doubt or not isinstance(container, list):
        return CERTAIN
    return frozenset([(Level.CHOICE, cause) for _, cause in doubt if cause.awaits is Awaits.CONTEXT])


def _of_member(doubt: Doubt, levels: Levels, key: Any) -> Doubt:
    """The doubt that a container passes on to its member under key."""
    found = []
    for old, cause in doubt:
        if level := levels.get(old, old):
            if cause.awaits in RELAYED and level in _AS_READ and isinstance(key, (str, int)):
                cause = Wait(cause.awaits, cause.subject, (*cause.path, key))
            found.append((level, cause))
    return frozenset(found)


def _pairs(container: Any) -> Any:
    if isinstance(container, Namespace):
        container = getattr(container, NAMESPACE_STORAGE)
    if isinstance(container, dict):
        return container.items()
    return enumerate(container) if isinstance(container, list | tuple) else ()


def _pairs_read(container: Any) -> Any:
    """Request data that nothing has read yet has no entries, and need not be decoded."""
    return dict.items(container) if isinstance(container, dict) else _pairs(container)


def _members_read(container: Any) -> Iterator[Any]:
    return (member for _, member in _pairs_read(container))
