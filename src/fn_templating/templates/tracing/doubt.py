"""How uncertain a value is, and because of what.

While `db` is not ready, `resources.db.status.id` is READ if it is there and MISSING if it is not. With
`| upper` after it, it is TEXT, and with `| default("none")` taking effect, it is a CHOICE.
"""

import enum
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from fn_templating.data.values.absent import Absent, Awaits, Wait
from fn_templating.errors import LimitFault


class Level(enum.IntEnum):
    """From the least uncertain to the most."""

    # A map or list outside the status of a source: what it has is certain, but it may lack something.
    PARTIAL = enum.auto()
    # Chosen by a test that found a value, and that any other value would have passed too.
    SETTLED = enum.auto()
    # As the source gave it. A map or list may be short.
    READ = enum.auto()
    # Made from what was read, and from nothing else that is uncertain.
    TEXT = enum.auto()
    # Put in an empty variable or a list by a branch, or under an uncertain key. It applies if printed, but a part
    # of it is a choice, and so is the whole where it wins over a default.
    GIVEN = enum.auto()
    # A map, list or text that may lack members or lines.
    SHORT = enum.auto()
    # It may stand in for the value that the source would give.
    CHOICE = enum.auto()
    # Absent or empty, or text with such a part.
    MISSING = enum.auto()


# Each reason that a value is uncertain: a level, and the source that must settle. It is empty for a certain value.
Doubt = frozenset[tuple[Level, Wait]]
CERTAIN: Doubt = frozenset()
# Each field of these is a source of its own. What it has may turn out to be a choice of an earlier step or pass.
RELAYED = (Awaits.STATUS, Awaits.CONTEXT)
# A level that is not listed stays as it is, and None drops it.
Levels = Mapping[Level, Level | None]

TO_CHOICE: Levels = {level: Level.CHOICE for level in Level if level is not Level.SETTLED}
TO_SHORT: Levels = dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT), Level.SHORT)
# For a map or list that becomes part of some text. However a test was settled, it must not remove members.
TO_SHORT_TEXT: Levels = {**TO_SHORT, Level.SETTLED: Level.SHORT}
SHORT_TO_CHOICE: Levels = {Level.SHORT: Level.CHOICE}
# What the doubt about a member that may be left out becomes for the size of its map or list.
TO_PRESENCE: Levels = {
    Level.PARTIAL: None,
    **dict.fromkeys((Level.READ, Level.TEXT), Level.SETTLED),
    **dict.fromkeys((Level.GIVEN, Level.CHOICE, Level.MISSING), Level.SHORT),
}
_WHEN_EMPTY: Levels = dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT), Level.MISSING)
_WHEN_THERE: Levels = {Level.PARTIAL: None}


class Uncertain:
    """An uncertain value, as a variable or an argument holds it. Helpers, maps and lists only get the value."""

    __slots__ = ("counted", "doubt", "is_optional", "sketch", "value")

    def __init__(self, value: Any, doubt: Doubt, sketch: str | None = None) -> None:
        self.value = value
        self.doubt = doubt
        # For text, which parts of it are uncertain. See the module sketch.
        self.sketch = sketch
        # For a length, what it is the length of.
        self.counted: Any = None
        self.is_optional = False

    def _misused(self, *_: object) -> NoReturn:
        raise LimitFault(
            "following what is uncertain through this template passes the limit of what we can do"
        )

    # Python's own answers would be wrong in silence. This way the tracing fails, and everything is held.
    __bool__ = __eq__ = __ne__ = __hash__ = __str__ = _misused


def doubted(value: Any, doubt: Doubt, sketch: str | None = None) -> Any:
    """value, with more doubt. It loses the sketch that it had, since that does not show the new doubt."""
    if type(value) is Uncertain:
        if not doubt:
            return value
        value, doubt = value.value, value.doubt | doubt
    if doubt and sketch is None:
        if is_empty(value):
            doubt = changed(doubt, _WHEN_EMPTY)
        elif not isinstance(value, (dict, list)):
            doubt = changed(doubt, _WHEN_THERE)
    return Uncertain(value, doubt, sketch) if doubt or sketch is not None else value


def as_optional(value: Any) -> Any:
    """value, noting that a map or list might have left it out, had its source said otherwise."""
    if type(value) is Uncertain:
        value = Uncertain(value.value, value.doubt, value.sketch)
        value.is_optional = True
    return value


def bare(value: Any) -> Any:
    """The value without its doubt."""
    return value.value if type(value) is Uncertain else value


def doubt_of(value: Any) -> Doubt:
    return value.doubt if type(value) is Uncertain else CERTAIN


def is_empty(value: Any) -> bool:
    """`false` and `0` are not empty."""
    return value is None or type(value) is Absent or (isinstance(value, (str, dict, list)) and not value)


def is_mistake(value: Any) -> bool:
    """Whether value is absent, and printing it would be a fault."""
    return type(value) is Absent and not value.waits and not value.optional


def changed(doubt: Doubt, levels: Levels) -> Doubt:
    """doubt, with each level replaced as the table says."""
    if not doubt:
        return doubt
    return frozenset([(new, cause) for level, cause in doubt if (new := levels.get(level, level))])


def at_level(level: Level, causes: Iterable[Wait]) -> Doubt:
    return frozenset([(level, cause) for cause in causes])


def causes_of(doubt: Doubt, *levels: Level) -> set[Wait]:
    """The causes at any of these levels, or with none given, all of them."""
    return {cause for level, cause in doubt if level in levels or not levels}


def choosing(doubt: Doubt) -> Doubt:
    """The part that is a choice, or may turn out to be one that an earlier step or an earlier pass made."""
    return frozenset(
        (level, cause)
        for level, cause in doubt
        if level is Level.CHOICE or (level in (Level.READ, Level.TEXT) and cause.awaits in RELAYED)
    )


def picking(value: Any) -> Doubt:
    """The part of its doubt which says that a decision picked the value, so that it could have been another."""
    return frozenset(pair for pair in doubt_of(value) if pair[0] in (Level.CHOICE, Level.SETTLED))


def may_be_another(value: Any) -> bool:
    """Whether another value could be in its place once the sources settle, such as a map where it has none."""
    return any(level is not Level.PARTIAL for level, _ in doubt_of(value))


def over_a_default(value: Any) -> Any:
    """A value that wins over a default. That is a choice if a branch decided that there is a value at all.

    Text that may be short, or that has a choice in it, may have come wholly from such a branch. All of it is
    then a choice, whatever its sketch said of each part.
    """
    is_container = isinstance(bare(value), dict | list | tuple)
    levels = [Level.GIVEN] if is_container else [Level.GIVEN, Level.SHORT, Level.CHOICE]
    return doubted(value, at_level(Level.CHOICE, causes_of(doubt_of(value), *levels)))


def without_sources_of(value: Any, doubt: Doubt) -> Doubt:
    """The doubt, without the sources that value was itself read from.

    In `if db.id` with `set id = db.id`, the variable has the source's own value, which is no stand-in.
    """
    is_scalar = not isinstance(bare(value), dict | list | tuple)
    read = causes_of(doubt_of(value), Level.READ, Level.TEXT) if is_scalar else ()
    sources = {cause._replace(path=()) for cause in read}
    return frozenset([(level, cause) for level, cause in doubt if cause._replace(path=()) not in sources])


def union(doubts: Iterable[Doubt]) -> Doubt:
    return CERTAIN.union(*doubts)
