"""What is known about a value without running the template, and how that passes through expressions.

Both dialects' readers describe their templates in these terms.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.schema import Path, Schema, Step, Wild, request_fields, spelling

XR: Path = ("xr",)
REQUEST: Path = ("request",)
OBSERVED: Path = (*REQUEST, "observed", "resources")
_XR_IN_REQUEST = (*REQUEST, "observed", "composite", "resource")
# Where a template can read back what it wrote before.
_STORED = (
    ("resources",),
    ("connection",),
    ("lookup",),
    OBSERVED,
    (*XR, "status"),
    (*REQUEST, "extraResources"),
    (*REQUEST, "requiredResources"),
)
# A long chain of assignments would otherwise take quadratic time.
_MOST_PATHS = 200
_LONGEST_PATH = 50


class Hazard(NamedTuple):
    """Something in a value that breaks a rule if it is printed in the wrong place."""

    rule: Rule
    offset: int
    subject: str


@dataclass(frozen=True, slots=True)
class Value:
    # The request data that it is, from a root such as xr.
    path: Path | None = None
    constant: object = None
    # The request data that it was made from, and the part of that without which it is absent.
    reads: frozenset[Path] = frozenset()
    needs: frozenset[Path] = frozenset()
    hazards: frozenset[Hazard] = frozenset()
    # Those of a map that the template spelled out.
    members: tuple[tuple[object, "Value"], ...] = ()

    @property
    def step(self) -> Step:
        """This value, used as a key."""
        return self.constant if isinstance(self.constant, str | int) else Wild.KEY

    def comes_from(self, roots: Iterable[Path]) -> bool:
        return any(read[: len(root)] == root for root in roots for read in self.reads)

    def without(self, *rules: Rule) -> "Value":
        return replace(self, hazards=frozenset(one for one in self.hazards if one.rule not in rules))


UNKNOWN = Value()


def data(path: Path) -> Value:
    path = XR if path == _XR_IN_REQUEST else path
    return Value(path, reads=frozenset((path,)), needs=frozenset((path,)))


def mixed(*values: Value) -> Value:
    """Made of these, and absent if one of them is."""
    reads = frozenset().union(*(value.reads for value in values))
    hazards = frozenset().union(*(value.hazards for value in values))
    if len(reads) + len(hazards) > _MOST_PATHS:
        return UNKNOWN
    return Value(reads=reads, needs=frozenset().union(*(value.needs for value in values)), hazards=hazards)


def present(value: Value) -> Value:
    return replace(value, needs=frozenset()) if value.needs else value


def either(*values: Value) -> Value:
    """One of these. A random value with a stored one as its alternative is made once and then read back."""
    value = present(mixed(*values))
    return value.without(Rule.UNSTABLE_VALUE) if value.comes_from(_STORED) else value


def map_of(pairs: list[tuple[Value, Value]]) -> Value:
    members = tuple((key.constant, replace(member, members=())) for key, member in pairs)
    return replace(present(mixed(*(member for _, member in pairs))), members=members)


class Print(NamedTuple):
    offset: int
    value: Value


class Flow:
    """One pass through a template. It notes what output.py judges."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._guards: list[Value] = []
        # Maps that the template adds keys to.
        self._extended: set[Path] = set()
        self.undeclared: dict[int, Path] = {}
        self.prints: list[Print] = []
        # Values that are a resource's key wherever they are printed.
        self.keys: list[Print] = []

    @property
    def is_conditional(self) -> bool:
        return bool(self._guards)

    def type_of(self, value: Value) -> str | None:
        is_in_xr = value.path and value.path[:1] == XR
        return (self._schema.of(value.path[1:]) or {}).get("type") if value.path and is_in_xr else None

    def field(self, value: Value, step: Step, offset: int) -> Value:
        if value.path is None or len(value.path) > _LONGEST_PATH:
            member = dict(value.members).get(step)
            return member or (replace(value, members=(), constant=None) if not value.members else UNKNOWN)
        found = replace(data(path := (*value.path, step)), hazards=value.hazards)
        if self._exists(path):
            return found
        if any(path[:length] in self._extended for length in range(len(path))):
            return UNKNOWN
        if not self._is_sure(path):  # Otherwise the condition around it has been noted.
            self.undeclared[offset] = path
        return replace(found, path=None)

    def _exists(self, path: Path) -> bool:
        if path[:1] == REQUEST and isinstance(path[-1], str):
            return path[-1] in (request_fields(path[1:-1]) or path[-1:])
        return path[:1] != XR or self._schema.of(path[1:]) is not None

    def fields(self, value: Value, keys: Iterable[tuple[Value, int]]) -> Value:
        for key, offset in keys:
            value = self.field(value, key.step, offset)
            value = replace(value, hazards=value.hazards | key.hazards)
        return value

    def extend(self, value: Value) -> None:
        if value.path:
            self._extended.add(value.path)

    def item(self, value: Value) -> Value:
        """What a loop over value binds. An item is its own identity, whatever its list was made from."""
        if value.path is None:
            return Value(reads=frozenset((*read, Wild.ITEM) for read in value.reads))
        return self.field(value, Wild.ITEM, 0)

    def position(self, value: Value, offset: int, *, may_be_key: bool = False) -> Value:
        """The index in a loop over value. Go's is a key instead if value is a map."""
        path = value.path
        if path is None or path[:1] != XR or not self._schema.is_editable(path[1:]):
            return UNKNOWN
        if may_be_key and self.type_of(value) != "array":
            return UNKNOWN
        return Value(hazards=frozenset((Hazard(Rule.POSITIONAL_KEY, offset, spelling(path)),)))

    def defaulted(self, value: Value, fallback: Value) -> Value:
        result = either(value, fallback)
        if not fallback.reads and not fallback.members:
            result = replace(result, path=value.path, members=value.members)
        return replace(result, needs=fallback.needs)

    def unstable(self, name: str, arguments: Value, offset: int) -> Value:
        if any(guard.comes_from(_STORED) for guard in self._guards):
            return arguments
        return replace(arguments, hazards=arguments.hazards | {Hazard(Rule.UNSTABLE_VALUE, offset, name)})

    @contextmanager
    def branch(self, *guards: Value) -> Iterator[None]:
        """Conditions met inside are forgotten on the way out."""
        outside, self._guards = self._guards, [*self._guards, *guards]
        yield
        self._guards = outside

    def guard(self, condition: Value) -> None:
        """From here on, the author has thought about what condition reads, whichever way it tests it."""
        self._guards.append(condition)

    def settled(self, value: Value) -> Value:
        """The value, less the doubts that the conditions around here remove."""
        if not self._guards or not value.needs:
            return value
        return replace(value, needs=frozenset(path for path in value.needs if self.first_doubt(path)))

    def first_doubt(self, path: Path) -> Path | None:
        """The first part of path that an XR may lack here."""
        if path[:1] != XR:
            return None
        parts = [path] if self._schema.of(path[1:]) is None else self._optional_parts(path)
        return next((part for part in parts if not self._is_sure(part)), None)

    def _optional_parts(self, path: Path) -> list[Path]:
        # Inside a loop, the list that it goes through is there.
        looped = max((index for index, step in enumerate(path) if step is Wild.ITEM), default=0)
        return [(*XR, *part) for part in self._schema.optional_parts(path[1:]) if len(part) >= looped]

    def _is_sure(self, path: Path) -> bool:
        reads = (read for guard in self._guards for read in guard.reads)
        return any(read[: len(path)] == path for read in reads)

    def printed(self, value: Value, offset: int, *, as_key: bool = False) -> None:
        doubts = frozenset(filter(None, map(self.first_doubt, value.needs)))
        noted = Print(offset, replace(value, needs=doubts))
        (self.keys if as_key else self.prints).append(noted)
