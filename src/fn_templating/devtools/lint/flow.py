"""Describes what is known about a value without running the template, and how that passes through expressions.

Both dialects' readers evaluate a template with a `Value` in place of each real value. If the XRD makes `size`
optional, they find:

    Expression                        reads           needs           text
    xr.spec.size                      xr.spec.size    xr.spec.size    HOLE
    "db-" ~ xr.spec.size              xr.spec.size    xr.spec.size    "db-" and HOLE
    xr.spec.size | default("small")   xr.spec.size    nothing         HOLE

`reads` is the request data that a value is made from, and `needs` is the data without which it is absent. HOLE
stands for unknown text. Printing either of the first two gets a warning, unless an `if` around it has tested the
field.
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
# These are the maps that hold composed resources by their keys.
_BY_KEY = (("resources",), ("desired",), ("connection",), OBSERVED, (*REQUEST, "desired", "resources"))
# These maps have fixed fields in a resource of any kind.
_RECORDS: tuple[Path, ...] = ((), ("spec",), ("status",), ("status", "atProvider"))
# At these paths a template can read back what it wrote in an earlier reconcile.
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
    """The template whose code is being read. Lint is more lenient with shared code, and code that may not run."""

    source: Source
    # Whether Compositions with other XRDs may use it too.
    is_shared: bool = False
    # This is false in a branch that the arguments of its macro may rule out.
    is_sure: bool = True


class Read(NamedTuple):
    """One place where a template reads a path of request data."""

    origin: Origin
    offset: int
    path: Path


@dataclass(frozen=True, slots=True)
class Value:
    """What lint knows about the result of an expression. With no field set, nothing is known."""

    # If the value is a piece of request data, this is its path, from a root such as xr.
    path: Path | None = None
    # This is a literal, or the macro, module or passage that the value stands for. None means that it is not known.
    constant: object = None
    # If it is no constant, this is what is known of its text. HOLE stands for the rest.
    pattern: str = HOLE
    # `reads` is the request data that it was made from, and `needs` is the data without which it is absent.
    reads: frozenset[Path] = frozenset()
    needs: frozenset[Path] = frozenset()
    hazards: frozenset[Hazard] = frozenset()
    # If it is a map that the template spelled out, these are its keys and values.
    members: tuple[tuple[object, "Value"], ...] = ()

    @property
    def step(self) -> Step:
        """The step that this value adds to a path when it is used as a key or an index."""
        return self.constant if isinstance(self.constant, str | int) else Wild.KEY

    @property
    def text(self) -> str:
        return str(self.constant) if type(self.constant) in (str, int) else self.pattern

    def without_text(self) -> "Value":
        """Forget the value's constant and text, because the template may change them before it is used."""
        return replace(self, constant=None, pattern=HOLE)

    def comes_from(self, roots: Iterable[Path]) -> bool:
        return any(read[: len(root)] == root for root in roots for read in self.reads)

    def without(self, *rules: Rule) -> "Value":
        return replace(self, hazards=frozenset(one for one in self.hazards if one.rule not in rules))


UNKNOWN = Value()


def data(path: Path) -> Value:
    """Make the value for the request data at a path."""
    path = XR if path == _XR_IN_REQUEST else path
    return Value(path, reads=frozenset((path,)), needs=frozenset((path,)))


def mixed(*values: Value) -> Value:
    """Make a value that is computed from all of these, and so is absent if any of them is."""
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
    """Turn a path into a composed resource into its key followed by the path in the object. Any other gives None."""
    root = next((root for root in _BY_KEY if path[: len(root)] == root), None)
    if root is None or not isinstance((inside := path[len(root) :] or (None,))[0], str):
        return None
    if root == ("connection",) or (root[:1] == REQUEST and inside[1:2] != ("resource",)):
        return inside[:1]
    return (inside[0], *inside[2:]) if root[:1] == REQUEST else inside


def present(value: Value) -> Value:
    """Make a value that is never absent, as the result of a test or of `optional` is for lint."""
    return replace(value, needs=frozenset()) if value.needs else value


def either(*values: Value) -> Value:
    """Make a value that may be any one of these.

    A random value is no hazard if its alternative is a stored one, because it is then made once and read back.
    """
    value = present(mixed(*values))
    return value.without(Rule.UNSTABLE_VALUE) if value.comes_from(_STORED) else value


def map_of(pairs: list[tuple[Value, Value]]) -> Value:
    members = tuple((key.constant, replace(member, members=())) for key, member in pairs)
    return replace(present(mixed(*(member for _, member in pairs))), members=members)


class Flow:
    """The state of one pass through a unit's templates: the conditions in force, and the reads that `output` checks."""

    def __init__(self, schema: Schema, source: Source) -> None:
        self._schema = schema
        self.origin = Origin(source)
        self._conditions: list[Value] = []
        # The template adds keys to the request's maps at these paths, so any key may be there.
        self._extended: set[Path] = set()
        # Whether it has changed a map that it spelled out, whose members are then no constants.
        self._changes_maps = False
        # These are the reads of fields that the XRD, or the request, does not have.
        self.undeclared: dict[Read, None] = {}
        # These are the reads of composed resources. Each path starts with the resource's key.
        self.of_resources: dict[Read, None] = {}
        # These are the keys of the resources that some condition reads.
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
        """Read one key or index of a value, and note the read if it needs checking."""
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
        """Note that the template changes a map, so that its keys are no longer known."""
        if value.path:
            self._extended.add(value.path)
        else:
            self._changes_maps = True

    def item(self, value: Value) -> Value:
        """Give the value of a loop's variable. Its reads have a `Wild.ITEM` step, unlike those of its list."""
        if value.path is None:
            return Value(reads=frozenset((*read, Wild.ITEM) for read in value.reads))
        return self.field(value, Wild.ITEM, 0)

    def position(self, value: Value, offset: int, *, may_be_key: bool = False) -> Value:
        """Give the index of a loop over `value`. It is a hazard if users can edit the list, as indices then shift.

        `may_be_key` is for Go, where the same variable holds the key in a loop over a map.
        """
        path = value.path
        if path is None or path[:1] != XR or not self._schema.is_editable(path[1:]):
            return UNKNOWN
        if may_be_key and self.type_of(value) != "array":
            return UNKNOWN
        return Value(
            hazards=frozenset((Hazard(Rule.POSITIONAL_KEY, offset, spelling(path), self.origin.source),))
        )

    def defaulted(self, value: Value, fallback: Value) -> Value:
        """Give the result of `value | default(fallback)`, which is absent only if the fallback is."""
        result = either(value, fallback)
        if not fallback.reads and not fallback.members:
            result = replace(result, path=value.path, members=value.members)
        return replace(result, needs=fallback.needs)

    def unstable(self, name: str, arguments: Value, offset: int) -> Value:
        """Give the result of a helper that differs on each call. It is no hazard under a test of a stored value."""
        if any(condition.comes_from(_STORED) for condition in self._conditions):
            return arguments
        hazard = Hazard(Rule.UNSTABLE_VALUE, offset, name, self.origin.source)
        return replace(arguments, hazards=arguments.hazards | {hazard})

    @contextmanager
    def branch(self, *conditions: Value) -> Iterator[None]:
        """Read a branch under these conditions. They, and any that are added inside, end with the branch."""
        outside, self._conditions = self._conditions, [*self._conditions, *conditions]
        yield
        self._conditions = outside

    def add_condition(self, condition: Value) -> None:
        """Count all that a condition reads as tested, up to the end of the current branch.

        Which way it is tested does not matter. The test shows that the author knows that the data may be absent.
        """
        self._conditions.append(condition)
        self.tested_keys.update(inside[0] for read in condition.reads if (inside := in_resource(read)))

    def under_conditions(self, value: Value) -> Value:
        """Drop from a value's needs the paths that are sure to be there, by the XRD or by a condition in force."""
        if not self._conditions or not value.needs:
            return value
        return replace(value, needs=frozenset(path for path in value.needs if self.first_untested(path)))

    def first_untested(self, path: Path) -> Path | None:
        """Give the shortest start of `path` that may be absent and that no condition has tested, or None.

        The XRD says which fields an XR may lack. A composed resource may lack any.
        """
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
        """Give the value as it is printed here. Each of its needs is cut to the first field that may be absent."""
        return replace(value, needs=frozenset(filter(None, map(self.first_untested, value.needs))))
