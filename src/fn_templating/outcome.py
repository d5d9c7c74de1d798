"""What one call came to: the response, and the same facts in a form that commands and metrics can use."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fn_templating.errors import Fault, Location
from fn_templating.values.absent import Wait


class State(enum.StrEnum):
    APPLIED = "applied"
    # Not created yet, and left out.
    WAITING = "waiting"
    # Exists; the fields that wait keep their live values, and the rest applies.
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


@dataclass(slots=True)
class Outcome:
    # A serialised RunFunctionResponse.
    response: bytes
    # Redacted, like the fatal result that it became.
    fault: Fault | None = None
    progress: Sequence[Progress] = ()
    # Template text by file name, for showing the line of a fault.
    sources: Mapping[str, str] = field(default_factory=dict)
