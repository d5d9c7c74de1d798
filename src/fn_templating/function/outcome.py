"""What one call came to: the response, and the same facts in a form that commands and metrics can use."""

import enum
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fn_templating.data.values.absent import Wait
from fn_templating.errors import Fault, Location


class State(enum.StrEnum):
    """How much of a document is in the desired state."""

    APPLIED = "applied"
    # Not created yet, and left out.
    WAITING = "waiting"
    # Exists; the fields that wait or are held keep their live values, and the rest applies.
    PARTIAL = "partial"
    # Exists, and is sent as last applied.
    KEPT = "kept"


@dataclass(slots=True)
class Progress:
    """How far one document, or one resource that is only being kept, has got."""

    # A resource's key; for other documents a description, such as "the XR's status".
    name: str
    state: State = State.APPLIED
    location: Location | None = None
    waits: Sequence[Wait] = ()
    # Keys of the resources that it depends on. Complete only when dependencies are traced.
    uses: frozenset[str] = frozenset()
    is_resource: bool = True
    # What an outage would have taken from it: the fields that keep their live values, and what must settle first.
    held_fields: Sequence[str] = ()
    held_for: tuple[Wait, ...] = ()
    # Whether it is kept only because the live object has the annotation `protect`.
    is_protected: bool = False


class Secrets(NamedTuple):
    """What a command must not print when it speaks of a response or of its progress, which are not redacted."""

    # The request's secrets, and the values that the step computed from them.
    values: Collection[bytes] = ()
    # Keys, reasons for waits and names of fields that were computed from them, or their secret parts.
    names: Collection[str] = ()


@dataclass(slots=True)
class Outcome:
    """The result of one call."""

    # A serialised RunFunctionResponse.
    response: bytes
    # Redacted, like the fatal result that it became.
    fault: Fault | None
    # The server needs neither of these, so they are made on demand.
    _progress: Callable[[], Sequence[Progress]]
    _sources: Callable[[], Mapping[str, str]]
    is_waiting: bool = False
    # It may run the step again.
    find_secrets: Callable[[], Secrets] = Secrets

    @property
    def progress(self) -> Sequence[Progress]:
        return self._progress()

    @property
    def sources(self) -> Mapping[str, str]:
        """Template text by file name, for showing the line of a fault."""
        return self._sources()
