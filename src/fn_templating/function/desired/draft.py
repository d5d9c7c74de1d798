"""What one step changes in the desired state, before it is written as a response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.values.absent import Wait
from fn_templating.errors import Location
from fn_templating.function.notes import Notes
from fn_templating.function.outcome import Progress, State
from fn_templating.function.request import Request
from fn_templating.function.scope.observed import Given, Observed
from fn_templating.function.source.requirements import Selector
from fn_templating.templates.documents.document import Document

# A ready annotation that says "Unspecified". Without any annotation, readiness is None.
UNSPECIFIED = "Unspecified"
Readiness = bool | str | None
READINESS_NAMES: dict[int, bool | str] = {
    fnv1.READY_TRUE: True,
    fnv1.READY_FALSE: False,
    fnv1.READY_UNSPECIFIED: UNSPECIFIED,
}


class Resource:
    """A document that composes a resource, with its directives and what has been decided about it."""

    __slots__ = (
        "after",
        "body",
        "document",
        "held_fields",
        "held_for",
        "is_guessed",
        "is_stopped",
        "key",
        "merge",
        "name",
        "previous_names",
        "ready",
        "state",
        "uses",
        "waits",
    )

    def __init__(self, document: Document, name: str) -> None:
        self.document = document
        self.body: Any = document.body
        # The key that the template gives it, and the one it lives under. They differ once it is adopted.
        self.name = self.key = name
        # Whether it was adopted only because it would derive the live object's key.
        self.is_guessed = False
        self.ready: Readiness = None
        self.merge: str | None = None
        self.after: tuple[str, ...] = ()
        self.previous_names: tuple[str, ...] = ()
        self.state = State.APPLIED
        self.waits: tuple[Wait, ...] = ()
        # The fields that keep their live values because of an outage, and what must settle first.
        self.held_fields: tuple[str, ...] = ()
        self.held_for: tuple[Wait, ...] = ()
        # Whether it waits as a whole, rather than in some fields.
        self.is_stopped = document.stopped
        self.uses = document.uses


class FixedWarning(str):
    """A warning made of our own words, a place in the template, and the names in `quoted`.

    If the template spells each of those names, the warning needs no search for secrets.
    """

    quoted: Sequence[str] = ()


class Condition(NamedTuple):
    """A condition to set on the XR."""

    type: str
    status: str
    reason: str
    message: str = ""
    also_on_claim: bool = False
    # Ends the message, however that is redacted or shortened.
    signature: str = ""
    # A Go template may give a condition of a type that we write too.
    is_from_go: bool = False


@dataclass(slots=True)
class Draft:
    """What one step changes in the desired state. The stages in `build` fill it in turn."""

    given: Given
    request: Request
    observed: Observed
    # Starts as earlier steps left it.
    notes: Notes
    locate: Callable[[int], Location]
    # Bodies to send by key, over those of earlier steps; None takes an earlier step's out.
    resources: dict[str, Any] = field(default_factory=dict)
    ready: dict[str, bool | None] = field(default_factory=dict)
    status: Any = None
    # Whether nothing is left of the status, not even of an earlier step's.
    drops_status: bool = False
    status_documents: Sequence[Document] = ()
    xr_ready: Readiness = None
    connection_details: dict[str, bytes] = field(default_factory=dict)
    context: Any = None
    # What the fields of the context that wait are waiting for.
    context_waits_for: tuple[Wait, ...] = ()
    output: Any = None
    conditions: list[Condition] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # What a Go template's ExtraResources ask for.
    extra_resources: dict[str, Selector] = field(default_factory=dict)
    # Set when something is due later that no event will announce.
    longest_ttl_seconds: float | None = None
    # This step's documents, and what it keeps.
    composed: list[Resource] = field(default_factory=list)
    others: list[Progress] = field(default_factory=list)

    @classmethod
    def of(cls, given: Given) -> "Draft":
        notes = given.earlier.copy() if given.request.earlier_entries else Notes()
        return cls(given, given.request, given.observed, notes, given.locate)

    def resend(self, key: str, body: Any) -> None:
        """Send another body under a key that is desired already, and leave its readiness as it is."""
        if key not in self.resources:
            stated = READINESS_NAMES.get(self.request.message.desired.resources[key].ready)
            self.ready[key] = stated if isinstance(stated, bool) else None
        self.resources[key] = body

    def note_held(self, progress: Progress) -> None:
        """Note that a resource is held. If an earlier step held other fields of it, both are noted."""
        if (
            earlier := self.notes.held.get(progress.name)
        ) and earlier.state is progress.state is State.PARTIAL:
            progress = replace(
                progress,
                held_fields=sorted({*earlier.held_fields, *progress.held_fields}),
                held_for=tuple(dict.fromkeys((*earlier.held_for, *progress.held_for))),
            )
        self.notes.held[progress.name] = progress

    def is_desired(self, key: str) -> bool:
        if key in self.resources:
            return self.resources[key] is not None
        return key in self.request.message.desired.resources

    def warn(self, lineno: int | None, message: str, *, quotes_only: Sequence[str] | None = None) -> None:
        """Add a warning. `quotes_only` lists all that the message has of the template's data, if that is known."""
        text = f"{self.locate(lineno)}: {message}" if lineno else message
        if quotes_only is not None:
            text = FixedWarning(text)
            text.quoted = quotes_only
        self.warnings.append(text)

    def note_waiting(self, name: str, document: Document, waits: tuple[Wait, ...]) -> None:
        """Record that a document which is no resource waits."""
        earlier = self.notes.waiting.get(name)
        every = tuple(dict.fromkeys((*(earlier.waits if earlier else ()), *waits)))
        self.notes.waiting[name] = Progress(name, State.WAITING, waits=every, is_resource=False)
        self.others.append(
            Progress(name, State.WAITING, self.locate(document.lineno), waits, is_resource=False)
        )

    def progress_of(self, resource: Resource) -> Progress:
        place = self.locate(resource.document.lineno)
        progress = Progress(resource.key, resource.state, place, resource.waits, resource.uses)
        progress.held_fields, progress.held_for = resource.held_fields, resource.held_for
        return progress

    def progress(self) -> list[Progress]:
        return [*map(self.progress_of, self.composed), *self.others]
