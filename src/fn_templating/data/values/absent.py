"""Values that are not there: mistyped, optional, or not there yet."""

import enum
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, NoReturn, Protocol

from jinja2 import Undefined

from fn_templating.errors import Fault, did_you_mean

Path = tuple[str | int, ...]
# The first key that was not found, and the keys that were there.
Misspelt = tuple[str, Iterable[object]]

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_FEW_WAITS = 16


def path_text(path: Path, root: str = "") -> str:
    """A path as a template would spell it."""
    steps = (
        f".{step}" if _IDENTIFIER.fullmatch(str(step)) else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return (root + "".join(steps)).removeprefix(".")


class Awaits(enum.StrEnum):
    """What sort of thing is waited for."""

    FIELD = "field"
    CONNECTION = "connection"
    READINESS = "readiness"
    CREATION = "creation"
    PASSWORD = "password"
    LOOKUP = "lookup"
    LOOKUP_READINESS = "lookup readiness"
    CONTEXT = "context"
    STATUS = "status"
    REASON = "reason"


_NOT_ON_RESOURCES = (Awaits.LOOKUP, Awaits.LOOKUP_READINESS, Awaits.CONTEXT, Awaits.STATUS, Awaits.REASON)


class Wait(NamedTuple):
    """One thing that a value waits for.

    The subject is a resource's key; for a lookup, the object's description; for wait(), the reason.
    """

    awaits: Awaits
    subject: str
    path: Path = ()

    @property
    def key(self) -> str | None:
        """The composed resource that is waited for, if it is one."""
        return None if self.awaits in _NOT_ON_RESOURCES else self.subject

    def __str__(self) -> str:
        field = path_text(self.path)
        match self.awaits:
            case Awaits.READINESS | Awaits.LOOKUP_READINESS:
                return f"{self.subject} to be ready"
            case Awaits.CONNECTION:
                return (
                    f"connection detail {field} of {self.subject}"
                    if field
                    else f"connection details of {self.subject}"
                )
            case Awaits.PASSWORD:
                return f"the Secret {self.subject} to store {field}"
            case Awaits.CONTEXT:
                return path_text(self.path, "context")
            case Awaits.STATUS:
                return f"{path_text(self.path, 'xr.status')} to settle"
            case Awaits.REASON:
                return self.subject
        return f"{field} of {self.subject}" if field else f"{self.subject} to exist"


class SharedWaits(tuple[Wait, ...]):
    """Many waits that many resources have in common. They are hashed once, and noted once for later steps."""

    @functools.cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Any) -> Any:
        return tuple.__add__(self, other) if other else self

    def __radd__(self, other: Any) -> Any:
        return (*other, *self) if other else self


def shared(waits: Iterable[Wait]) -> tuple[Wait, ...]:
    """Waits to give to any number of resources, at a cost that does not multiply."""
    made = tuple(waits)
    return SharedWaits(made) if len(made) > _FEW_WAITS else made


class Lost(enum.IntEnum):
    """What present data went into an absent value, and would be lost with it."""

    NOTHING = 0
    # Literal text, as in `absent ~ "Gi"`. It counts only once it is split into members.
    LITERAL = 1
    # Text or a number, as in `name ~ absent`. Only an `optional` on the whole leaves it out.
    SCALAR = 2
    # Members of a list or a map, as in `zones + absent`. Taking that for empty would delete what they give.
    MEMBERS = 3


class Expectations(Protocol):
    """Says whether what a value waits for may still come."""

    def is_expected(self, wait: Wait) -> bool:
        """False once its source is settled, and so is believed about what it lacks."""

    def has_source(self, wait: Wait) -> bool:
        """False for a key that nothing composes and nothing observes."""

    def is_unsettled(self, wait: Wait) -> bool:
        """Whether the rule for outages protects what hangs on the value."""


class AbsentUsed(Exception):
    """Raised where an absent value cannot be worked with; the operation's result is then that value."""

    def __init__(self, absent: "Absent") -> None:
        self.absent = absent


class Absent(Undefined):
    """A value that is not there. It is falsy and empty, and what is computed from it is absent too.

    Printing decides: with waits the document waits; if optional the key is left out; otherwise it is a fault.
    """

    __slots__ = (
        "advice",
        "derived",
        "expectations",
        "is_blank",
        "is_unset",
        "lost",
        "misspelt",
        "optional",
        "path",
        "root",
        "stands_for",
        "waits",
    )

    def __init__(
        self,
        hint: str | None = None,
        obj: object = None,
        name: str | None = None,
        exc: object = None,
        *,
        waits: tuple[Wait, ...] = (),
        expectations: Expectations | None = None,
        misspelt: Misspelt | None = None,
        path: Path = (),
    ) -> None:
        """The positional parameters are Jinja's, which makes these for unknown names."""
        self.root = name or hint or "a value"
        self.path = path
        self.waits = waits
        self.expectations = expectations
        self.misspelt = misspelt
        self.advice: str | None = None
        self.optional = False
        self.derived = False
        self.lost = Lost.NOTHING
        # Whether it comes from a variable that nothing sets.
        self.is_unset = False
        # Whether it is the result of an `if` with no `else`, which prints nothing inside a string.
        self.is_blank = False
        # What it compares as: the length of an absent list equals 0.
        self.stands_for: int | None = None

    @property
    def spelling(self) -> str:
        return path_text(self.path, self.root)

    def changed(self, **fields: object) -> "Absent":
        other = Absent(
            self.root,
            waits=self.waits,
            expectations=self.expectations,
            misspelt=self.misspelt,
            path=self.path,
        )
        other.advice, other.derived, other.optional = self.advice, self.derived, self.optional
        other.stands_for, other.lost, other.is_unset = self.stands_for, self.lost, self.is_unset
        for name, value in fields.items():
            setattr(other, name, value)
        return other

    def check_tested(self) -> None:
        """Refuse a test of this value where "false" would hide a mistake."""
        if self.is_unset:
            hint = self.advice or (did_you_mean(*self.misspelt) if self.misspelt else None)
            raise Fault(
                f"nothing sets the variable '{self.root}'", hint=hint or "to allow that, use `is defined`"
            )
        if self.lost is Lost.MEMBERS:
            self.check_dropped()

    def check_dropped(self) -> None:
        """Refuse to take this value for empty if present data went into it, unless its source may still give it."""
        if self.lost > Lost.LITERAL and not any(
            self.expectations is None or self.expectations.is_unsettled(w) for w in self.waits
        ):
            raise self.fault()

    @property
    def resource_keys(self) -> frozenset[str]:
        return frozenset(wait.key for wait in self.waits if wait.key is not None)

    def fault(self, *, in_text: bool = False) -> Fault:
        if self.lost > Lost.LITERAL and not self.is_unset and self.advice is None:
            hint = did_you_mean(*self.misspelt) if self.misspelt else None
            return Fault(
                f"{self.spelling} is absent, and so is all that it was combined with",
                hint=hint or "if it may be, give it a default of its own",
            )
        if self.optional and in_text:
            return Fault(
                f"{self.spelling} is absent, and part of a string cannot be left out",
                hint='give it a default, as in | default("") or else ""',
            )
        hint = self.advice or (did_you_mean(*self.misspelt) if self.misspelt else None)
        return Fault(
            f"{self.spelling} is absent", hint=hint or "if it may be, add | default(...) or | optional"
        )

    def __getitem__(self, key: Any) -> "Absent":  # type: ignore[override]
        if self.derived or not isinstance(key, str | int):
            return self
        waits = tuple(wait._replace(path=(*wait.path, key)) for wait in self.waits)
        return self.changed(path=(*self.path, key), waits=waits)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name)

    def __bool__(self) -> bool:
        self.check_tested()
        return False

    def __len__(self) -> int:
        return 0

    def __iter__(self) -> Iterator[Any]:
        self.check_tested()
        self.check_dropped()
        return iter(())

    def __eq__(self, other: object) -> bool:
        self.check_tested()
        if other is None:
            return self.optional
        return isinstance(other, Absent) or (self.stands_for is not None and other == self.stands_for)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<absent: {self.spelling}>"

    def _used(self, *_: object, **__: object) -> NoReturn:
        raise AbsentUsed(self)

    __str__ = __format__ = __int__ = __float__ = __index__ = __call__ = __abs__ = __round__ = _used
    __lt__ = __le__ = __gt__ = __ge__ = __pos__ = __neg__ = _used
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _used
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __pow__ = __rpow__ = _used


def null_in_text() -> Absent:
    """What none becomes inside a string, where there is no way to leave it out."""
    absent = Absent("a value inside a string")
    absent.advice = 'it is null; give it a default, as in | default("")'
    return absent


def carried(values: Iterable[object], lost: Lost = Lost.NOTHING) -> Absent | None:
    """The absence of something computed from values, if any is absent: a mistake first, then every wait."""
    absent = [value for value in values if isinstance(value, Absent)]
    if not absent:
        return None
    first = min(absent, key=lambda value: 1 if value.waits else 2 if value.optional else 0)
    lost = max(lost, *(value.lost for value in absent))
    optional = all(value.optional for value in absent) and lost <= Lost.LITERAL
    waits = tuple(dict.fromkeys(wait for value in absent for wait in value.waits)) if first.waits else ()
    return first.changed(derived=True, stands_for=None, waits=waits, optional=optional, lost=lost)


def lost_with(operands: Iterable[object]) -> Lost:
    """What would be lost if an absent value took these operands with it."""
    present = [one for one in operands if one is not None and not isinstance(one, Absent)]
    if any(isinstance(one, dict | list | tuple) and one for one in present):
        return Lost.MEMBERS
    is_data = (not isinstance(one, str | dict | list | tuple) or one for one in present)
    return Lost.SCALAR if any(is_data) else Lost.NOTHING
