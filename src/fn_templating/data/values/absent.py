"""Absent values: what a Jinja template gets when it reads something that is not there.

Reading a missing field is not an error yet. It gives an `Absent`, which remembers the path that was read, and
whatever is computed from an `Absent` is absent too. The outcome is decided when the value is printed. If it has
`waits`, the document waits for it. If it is `optional`, its key is left out. Otherwise it is a fault.

Reading further down an absent value extends both its path and what it waits for:

    >>> database = Absent("db", waits=(Wait(Awaits.FIELD, "db"),))
    >>> host = database["status"]["host"]
    >>> host.spelling, str(host.waits[0])
    ('db.status.host', 'status.host of db')

An absent value that neither waits nor is optional is probably a typing mistake. When it is combined with one that
waits, the mistake wins, so that it is reported and not waited for:

    >>> typo = Absent("xr", path=("spec", "prot"), misspelt=("prot", ["port", "size"]))
    >>> print(carried([host, typo]).fault())
    xr.spec.prot is absent (hint: did you mean 'port'?)
"""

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
    """Write a path as a template would spell it, such as `spec.items[0]["my-key"]`."""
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

    `subject` is usually the key of a composed resource. For a lookup it describes the object, and for a call of
    wait() it is the reason that the template gave. `path` leads to the awaited field.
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
    """A long tuple of waits that many resources have in common.

    Its hash is computed once, and the notes for later steps hold one copy of it rather than one for each resource.
    """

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
    """Make a tuple of waits that is cheap to give to many resources, however long it is."""
    made = tuple(waits)
    return SharedWaits(made) if len(made) > _FEW_WAITS else made


class Lost(enum.IntEnum):
    """How much real data was combined with an absent value.

    `zones + absent` is absent as a whole. Treating it as empty would silently drop `zones`, so the absent result
    records what it swallowed, and refuses to pass for empty.
    """

    NOTHING = 0
    # Only literal text, as in `absent ~ "Gi"`. Losing it is harmless, unless a helper splits it into members.
    LITERAL = 1
    # Text or a number, as in `name ~ absent`. The result is left out only if all of it is marked `optional`.
    SCALAR = 2
    # Members of a list or a map, as in `zones + absent`. Treating the result as empty would delete the resources that
    # those members give.
    MEMBERS = 3


class Expectations(Protocol):
    """Says whether what a value waits for may still come."""

    def is_expected(self, wait: Wait) -> bool:
        """Whether the value may still come. Once its resource is settled, a field that it lacks is not expected."""

    def has_source(self, wait: Wait) -> bool:
        """Whether anything could give the value. It is false for a key that is neither composed nor observed."""

    def is_unsettled(self, wait: Wait) -> bool:
        """Whether the source is unsettled, so that the rule for outages protects what depends on the value."""


class AbsentUsed(Exception):
    """Raised where an absent value cannot be worked with; the operation's result is then that value."""

    def __init__(self, absent: "Absent") -> None:
        self.absent = absent


class Absent(Undefined):
    """A value that is not there. It is falsy and empty, and what is computed from it is absent too.

    `root` and `path` say how the template spelled it. `misspelt` and `advice` give the hint of its fault.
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
        """Jinja makes an Absent for each unknown name, and passes the positional parameters when it does."""
        self.root = name or hint or "a value"
        self.path = path
        self.waits = waits
        self.expectations = expectations
        self.misspelt = misspelt
        self.advice: str | None = None
        self.optional = False
        # Whether it was computed from an absent value rather than read. Reading a field of it then keeps its path.
        self.derived = False
        self.lost = Lost.NOTHING
        # Whether it comes from a variable that nothing sets.
        self.is_unset = False
        # Whether it is the result of an `if` with no `else`, which prints nothing inside a string.
        self.is_blank = False
        # The number that it equals in a comparison. The length of an absent list is absent, but equals 0.
        self.stands_for: int | None = None

    @property
    def spelling(self) -> str:
        return path_text(self.path, self.root)

    def changed(self, **fields: object) -> "Absent":
        """Return a copy with the given attributes replaced. The copy is not blank unless `fields` says so."""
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
        """Raise a fault if treating this value as false in a condition would hide a mistake."""
        if self.is_unset:
            hint = self.advice or (did_you_mean(*self.misspelt) if self.misspelt else None)
            raise Fault(
                f"nothing sets the variable '{self.root}'", hint=hint or "to allow that, use `is defined`"
            )
        if self.lost is Lost.MEMBERS:
            self.check_dropped()

    def check_dropped(self) -> None:
        """Raise a fault if treating this value as empty would drop real data that was combined with it.

        A value that waits for an unsettled source is let through, since the rule for outages protects that data.
        """
        if self.lost > Lost.LITERAL and not any(
            self.expectations is None or self.expectations.is_unsettled(w) for w in self.waits
        ):
            raise self.fault()

    @property
    def resource_keys(self) -> frozenset[str]:
        return frozenset(wait.key for wait in self.waits if wait.key is not None)

    def fault(self, *, in_text: bool = False) -> Fault:
        """Make the fault for printing this value. `in_text` says that it was printed as part of a string."""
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
    """Return the absent value that stands for a null inside a string, where there is no way to leave it out."""
    absent = Absent("a value inside a string")
    absent.advice = 'it is null; give it a default, as in | default("")'
    return absent


def carried(values: Iterable[object], lost: Lost = Lost.NOTHING) -> Absent | None:
    """Return the absent result of an operation on `values`, or None if none of them is absent.

    If one of them is a mistake (it neither waits nor is optional), the result reports that mistake. Otherwise the
    result waits for everything that any of them waits for. It is optional only if all of them are, and no real data
    would be lost.
    """
    absent = [value for value in values if isinstance(value, Absent)]
    if not absent:
        return None
    first = min(absent, key=lambda value: 1 if value.waits else 2 if value.optional else 0)
    lost = max(lost, *(value.lost for value in absent))
    optional = all(value.optional for value in absent) and lost <= Lost.LITERAL
    waits = tuple(dict.fromkeys(wait for value in absent for wait in value.waits)) if first.waits else ()
    return first.changed(derived=True, stands_for=None, waits=waits, optional=optional, lost=lost)


def lost_with(operands: Iterable[object]) -> Lost:
    """Say how much real data is among the operands of an operation whose result is absent."""
    present = [one for one in operands if one is not None and not isinstance(one, Absent)]
    if any(isinstance(one, dict | list | tuple) and one for one in present):
        return Lost.MEMBERS
    is_data = (not isinstance(one, str | dict | list | tuple) or one for one in present)
    return Lost.SCALAR if any(is_data) else Lost.NOTHING
