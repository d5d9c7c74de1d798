"""What is known about a value without running the template, and how that passes through expressions.

Both dialects' readers describe their templates in these terms.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.schema import Path, Schema, Step, Wild, request_fields, spelling
from fn_templating.devtools.lint.sources import Source
from fn_templating.templates.outline.lines import HOLE

XR: Path = ("xr",)
REQUEST: Path = ("request",)
OBSERVED: Path = (*REQUEST, "observed", "resources")
_XR_IN_REQUEST = (*REQUEST, "observed", "composite", "resource")
_BY_KEY = (("resources",), ("desired",), ("connection",), OBSERVED, (*REQUEST, "desired", "resources"))
# The maps that have fixed fields in a resource of any kind.
_RECORDS: tuple[Path, ...] = ((), ("spec",), ("status",), ("status", "atProvider"))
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
_LONGEST_PATTERN = 300


class Hazard(NamedTuple):
    """Something in a value that breaks a rule if it is printed in the wrong place."""

    rule: Rule
    offset: int
    subject: str
    source: Source


class Origin(NamedTuple):
    """The code that is being read."""

    source: Source
    # Whether Compositions with other XRDs may use it too.
    is_shared: bool = False
    # False in a branch that the arguments of its macro may rule out.
    is_sure: bool = True


class Read(NamedTuple):
    origin: Origin
    offset: int
    path: Path


@dataclass(frozen=True, slots=True)
class Value:
    # The request data that it is, from a root such as xr.
    path: Path | None = None
    constant: object = None
    # What is known of its text, if it is no constant. HOLE stands for the rest.
    pattern: str = HOLE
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

    @property
    def text(self) -> str:
        return str(self.constant) if type(self.constant) in (str, int) else self.pattern

    def without_text(self) -> "Value":
        """For a value that may be changed before it is used."""
        return replace(self, constant=None, pattern=HOLE)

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


def concatenated(*values: Value) -> Value:
    text = "".join(value.text for value in values)
    if len(text) > _LONGEST_PATTERN:
        return mixed(*values)
    return replace(mixed(*values), **({"pattern": text} if HOLE in text else {"constant": text}))  # type: ignore[arg-type]


def in_resource(path: Path) -> Path | None:
    """For a path into a composed resource: its key, and the path in the object."""
    root = next((root for root in _BY_KEY if path[: len(root)] == root), None)
    if root is None or not isinstance((inside := path[len(root) :] or (None,))[0], str):
        return None
    if root == ("connection",) or (root[:1] == REQUEST and inside[1:2] != ("resource",)):
        return inside[:1]
    return (inside[0], *inside[2:]) if root[:1] == REQUEST else inside


def present(value: Value) -> Value:
    return replace(value, needs=frozenset()) if value.needs else value


def either(*values: Value) -> Value:
    """One of these. A random value with a stored one as its alternative is made once and then read back."""
    value = present(mixed(*values))
    return value.without(Rule.UNSTABLE_VALUE) if value.comes_from(_STORED) else value


def map_of(pairs: list[tuple[Value, Value]]) -> Value:
    members = tuple((key.constant, replace(member, members=())) for key, member in pairs)
    return replace(present(mixed(*(member for _, member in pairs))), members=members)


class Flow:
    """One pass through the templates of a unit. It notes the reads that output.py judges."""

    def __init__(self, schema: Schema, source: Source) -> None:
        self._schema = schema
        self.origin = Origin(source)
        self._conditions: list[Value] = []
        # Maps that the template adds keys to.
        self._extended: set[Path] = set()
        # Whether it has changed a map that it spelled out, whose members are then no constants.
        self._changes_maps = False
        self.undeclared: dict[Read, None] = {}
        # These have the paths that in_resource gives.
        self.of_resources: dict[Read, None] = {}
        self.tested_keys: set[Step] = set()

    @contextmanager
    def inside(self, origin: Origin) -> Iterator[None]:
        outside, self.origin = self.origin, origin
        yield
        self.origin = outside

    @property
    def is_conditional(self) -> bool:
        return bool(self._conditions)

    def type_of(self, value: Value) -> str | None:
        is_in_xr = value.path and value.path[:1] == XR
        return (self._schema.of(value.path[1:]) or {}).get("type") if value.path and is_in_xr else None

    def field(self, value: Value, step: Step, offset: int) -> Value:
        if value.path is None or len(value.path) > _LONGEST_PATH:
            member = dict(value.members).get(step)
            if member:
                return member.without_text() if self._changes_maps else member
            return UNKNOWN if value.members else value.without_text()
        found = data(path := (*value.path, step))
        found = replace(found, hazards=value.hazards) if value.hazards else found
        if path[:1] != XR and (inside := in_resource(path)) and not self._is_extended(path):
            self.of_resources[Read(self.origin, offset, inside)] = None
        if self._exists(path):
            return found
        if self._is_extended(path):
            return UNKNOWN
        if not self._is_tested(path):  # Otherwise the condition around it has been noted.
            self.undeclared[Read(self.origin, offset, path)] = None
        return replace(found, path=None)

    def _is_extended(self, path: Path) -> bool:
        return bool(self._extended) and any(path[:length] in self._extended for length in range(len(path)))

    def has_fixed_fields(self, value: Value) -> bool:
        """Whether value is a map whose keys are the names of fields, and so have no dots."""
        if value.path and value.path[:1] == XR:
            return "properties" in (self._schema.of(value.path[1:]) or {})
        inside = in_resource(value.path or ())
        return inside is not None and inside[1:] in _RECORDS

    def _exists(self, path: Path) -> bool:
        if path[:1] == REQUEST and isinstance(path[-1], str):
            return path[-1] in (request_fields(path[1:-1]) or path[-1:])
        return path[:1] != XR or self._schema.of(path[1:]) is not None

    def fields(self, value: Value, keys: Iterable[tuple[Value, int]]) -> Value:
        for key, offset in keys:
            is_pattern = value.path in _BY_KEY and key.text.strip(HOLE)
            value = self.field(value, key.text if is_pattern else key.step, offset)
            value = replace(value, hazards=value.hazards | key.hazards) if key.hazards else value
        return value

    def note_change(self, value: Value) -> None:
        if value.path:
            self._extended.add(value.path)
        else:
            self._changes_maps = True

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
        return Value(
            hazards=frozenset((Hazard(Rule.POSITIONAL_KEY, offset, spelling(path), self.origin.source),))
        )

    def defaulted(self, value: Value, fallback: Value) -> Value:
        result = either(value, fallback)
        if not fallback.reads and not fallback.members:
            result = replace(result, path=value.path, members=value.members)
        return replace(result, needs=fallback.needs)

    def unstable(self, name: str, arguments: Value, offset: int) -> Value:
        if any(condition.comes_from(_STORED) for condition in self._conditions):
            return arguments
        hazard = Hazard(Rule.UNSTABLE_VALUE, offset, name, self.origin.source)
        return replace(arguments, hazards=arguments.hazards | {hazard})

    @contextmanager
    def branch(self, *conditions: Value) -> Iterator[None]:
        """Conditions met inside are forgotten on the way out."""
        outside, self._conditions = self._conditions, [*self._conditions, *conditions]
        yield
        self._conditions = outside

    def add_condition(self, condition: Value) -> None:
        """From here on, the author has thought about what condition reads, whichever way it tests it."""
        self._conditions.append(condition)
        self.tested_keys.update(inside[0] for read in condition.reads if (inside := in_resource(read)))

    def under_conditions(self, value: Value) -> Value:
        """The value, less the doubts that the conditions around here remove."""
        if not self._conditions or not value.needs:
            return value
        return replace(value, needs=frozenset(path for path in value.needs if self.first_untested(path)))

    def first_untested(self, path: Path) -> Path | None:
        """The first part of path that an XR may lack here. A composed resource may lack any."""
        if path[:1] != XR:
            return path if in_resource(path) and not self._is_tested(path) else None
        parts = [path] if self._schema.of(path[1:]) is None else self._optional_parts(path)
        return next((part for part in parts if not self._is_tested(part)), None)

    def _optional_parts(self, path: Path) -> list[Path]:
        # Inside a loop, the list that it goes through is there.
        looped = max((index for index, step in enumerate(path) if step is Wild.ITEM), default=0)
        return [(*XR, *part) for part in self._schema.optional_parts(path[1:]) if len(part) >= looped]

    def _is_tested(self, path: Path) -> bool:
        reads = (read for condition in self._conditions for read in condition.reads)
        return any(read[: len(path)] == path for read in reads)

    def printed(self, value: Value) -> Value:
        """The value as it is printed here, which needs only what is in doubt."""
        return replace(value, needs=frozenset(filter(None, map(self.first_untested, value.needs))))
