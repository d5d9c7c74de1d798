"""What steps of ours tell each other, and their own next call, through the pipeline's context.

Crossplane shows a step only the desired state, which does not say why a resource is missing from it. Suppose that
one step leaves out `db` because it waits, and the next step patches `db`. Without a note that would be a fault, and
with one the patch waits too.
"""

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from fn_templating.data.values.absent import Awaits, Path, SharedWaits, Wait
from fn_templating.data.wire.encode import ConstantMap
from fn_templating.errors import Fault
from fn_templating.function.outcome import Progress, State
from fn_templating.templates.outline.patterns import matches, overlap

CONTEXT_KEY = "templating.fn.crossplane.io/steps"
# Fields of a step's entry that say where parts of the context came from. They are never sealed.
SECRET_CONTEXT, WRITTEN_ENVIRONMENT = "secretContext", "writtenEnvironment"
# These cannot be the key of a resource, which is never blank.
THE_CONTEXT, THE_STATUS = "", " "
# The name under which connection details wait and are held.
CONNECTION_DATA = "the XR's connection data"


class UncertainField(NamedTuple):
    """A field of the context, the XR's status or a resource that a step wrote an uncertain value to."""

    # Its keys are patterns, as in templates.outline.patterns.
    path: tuple[str, ...]
    # Whether the value may be a stand-in, rather than just what a source said.
    is_stand_in: bool
    # Whether what hangs on it keeps the XR from being ready.
    is_awaited: bool


class Dependent(NamedTuple):
    """A live resource that a later step must hold, if it finds that one of the causes is unsettled."""

    # With THE_CONTEXT or THE_STATUS it is one field of those. That is not held, but passes the doubt to its readers.
    key: str
    # The fields to hold. There are none if no document gave the resource.
    paths: tuple[tuple[str, ...], ...]
    causes: tuple[Wait, ...]
    # Whether only a stand-in would harm it, rather than any uncertain value.
    needs_stand_in: bool


@dataclass(slots=True)
class Notes:
    """What waits and what is held after one step, together with what earlier steps left."""

    # What keeps the XR from being ready, by name.
    waiting: dict[str, Progress] = field(default_factory=dict)
    # What keeps live values because of an outage, or is kept whole, by name.
    held: dict[str, Progress] = field(default_factory=dict)
    # Keys that no document composes, and that are in the desired state only so that they are not deleted.
    kept: set[str] = field(default_factory=set)
    # Patterns of the keys of documents that may be hidden, each with what must settle before they show.
    hidden: dict[str, tuple[Wait, ...]] = field(default_factory=dict)
    dependents: list[Dependent] = field(default_factory=list)
    # While waits keep the XR unready: what its readiness would otherwise be.
    readiness_without_waits: bool | str | None = None
    # The old key that each renamed document lives under.
    adopted: dict[str, str] = field(default_factory=dict)
    # Fields of the context that wait.
    context_waits: list[Path] = field(default_factory=list)
    uncertain_context: list[UncertainField] = field(default_factory=list)
    uncertain_status: list[UncertainField] = field(default_factory=list)
    # Each path starts with the key of a desired resource.
    uncertain_desired: list[UncertainField] = field(default_factory=list)
    # Keys whose `ready` annotation was left out, and whose readiness nothing else tells.
    unready: set[str] = field(default_factory=set)
    # The template line of each field of the XR's status that is about to change.
    status_places: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(
            self.waiting
            or self.held
            or self.hidden
            or self.dependents
            or self.adopted
            or self.uncertain_context
            or self.uncertain_status
            or self.uncertain_desired
            or self.unready
            or self.status_places
        )

    def copy(self) -> "Notes":
        return Notes(*(copy.copy(getattr(self, name)) for name in self.__slots__))

    @property
    def relayed_status(self) -> list[tuple[str, ...]]:
        """The fields of the XR's status that were made from a source which only a later step can judge."""
        return [one.paths[0] for one in self.dependents if one.key == THE_STATUS]

    def release(self, key: str) -> None:
        """Stop holding a key, because a document of a later step gives it."""
        self.kept.discard(key)
        self.held.pop(key, None)

    def hiding(self, key: str) -> list[tuple[Wait, ...]]:
        """For each hidden document that could have this key, what must settle before it shows."""
        return [waits for pattern, waits in self.hidden.items() if matches(pattern, key)]

    def left_out(self, key: str) -> bool:
        """Whether a document composes this key, but is not in the desired state since it waits."""
        found = self.waiting.get(key)
        return found is not None and found.is_resource and found.state is State.WAITING

    def is_held_back(self, key: str) -> bool:
        """Whether an earlier step would have composed this key, had nothing been waiting."""
        return self.left_out(key) or (key in self.kept and not self.held[key].is_protected)

    def awaits_desired(self, path: Path) -> bool:
        """Whether this part of a connection Secret waits. The path starts with the Secret's key."""
        return any(one.is_awaited and overlap(one.path, path) for one in self.uncertain_desired)

    def to_data(self) -> dict[str, Any]:
        if self == NO_NOTES:
            return {"empty": True}
        table: dict[SharedWaits, int] = {}
        alike: dict[object, ConstantMap] = {}

        def once(one: Progress) -> ConstantMap:
            """The resources of a loop mostly wait for the same things, so their entry is encoded only once."""
            key = (
                one.state,
                one.is_resource,
                one.waits,
                tuple(one.held_fields),
                one.held_for,
                one.is_protected,
            )
            if key not in alike:
                alike[key] = ConstantMap(_progress_data(one, table))
            return alike[key]

        return {
            "waiting": {name: once(progress) for name, progress in self.waiting.items()},
            "held": {name: once(progress) for name, progress in self.held.items()},
            "kept": sorted(self.kept),
            "hidden": {pattern: _waits_data(waits) for pattern, waits in self.hidden.items()},
            "dependents": [
                [key, list(map(list, paths)), _waits_data(causes), needs_stand_in]
                for key, paths, causes, needs_stand_in in self.dependents
            ],
            "readinessWithoutWaits": self.readiness_without_waits,
            "adopted": self.adopted,
            "contextWaits": list(map(list, self.context_waits)),
            "uncertainContext": [[list(path), *rest] for path, *rest in self.uncertain_context],
            "uncertainStatus": [[list(path), *rest] for path, *rest in self.uncertain_status],
            "uncertainDesired": [[list(path), *rest] for path, *rest in self.uncertain_desired],
            "unready": sorted(self.unready),
            "statusPlaces": self.status_places,
            **({"shared": list(map(_waits_data, table))} if table else {}),
        }

    @classmethod
    def from_data(cls, data: Any) -> Self:
        try:
            if data.get("empty") is True:
                return cls()
            table = [SharedWaits(_waits(waits)) for waits in data.get("shared", ())]
            return cls(
                {name: _progress(name, progress, table) for name, progress in data["waiting"].items()},
                {name: _progress(name, progress, table) for name, progress in data["held"].items()},
                set(data["kept"]) & set(data["held"]),
                {pattern: _waits(waits) for pattern, waits in data["hidden"].items()},
                [
                    Dependent(key, tuple(map(tuple, paths)), _waits(causes), needs_stand_in)
                    for key, paths, causes, needs_stand_in in data["dependents"]
                ],
                data["readinessWithoutWaits"],
                dict(data["adopted"]),
                list(map(tuple, data["contextWaits"])),
                [UncertainField(tuple(path), *rest) for path, *rest in data["uncertainContext"]],
                [UncertainField(tuple(path), *rest) for path, *rest in data["uncertainStatus"]],
                [UncertainField(tuple(path), *rest) for path, *rest in data["uncertainDesired"]],
                set(data["unready"]),
                dict(data["statusPlaces"]),
            )
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Fault(
                f"the context's {CONTEXT_KEY} was changed by something other than this version of this function"
            ) from None


def _progress_data(progress: Progress, table: dict[SharedWaits, int]) -> dict[str, Any]:
    """Many resources can have the same waits. Those are added to `table` once, and written as their place in it."""

    def written(waits: Any) -> Any:
        return table.setdefault(waits, len(table)) if type(waits) is SharedWaits else _waits_data(waits)

    data = {
        "state": str(progress.state),
        "isResource": progress.is_resource,
        "for": written(progress.waits),
    }
    if progress.held_for or progress.is_protected:
        data["held"] = [list(progress.held_fields), written(progress.held_for), progress.is_protected]
    return data


def _progress(name: str, data: Any, table: list[SharedWaits]) -> Progress:
    def read(waits: Any) -> tuple[Wait, ...]:
        return table[waits] if isinstance(waits, int) else _waits(waits)

    fields, held_for, is_protected = data.get("held", ((), (), False))
    return Progress(
        name,
        State(data["state"]),
        waits=read(data["for"]),
        is_resource=data["isResource"],
        held_fields=tuple(fields),
        held_for=read(held_for),
        is_protected=is_protected,
    )


def _waits_data(waits: Any) -> list[Any]:
    return [[str(wait.awaits), wait.subject, *wait.path] for wait in waits]


def _waits(data: Any) -> tuple[Wait, ...]:
    return tuple(Wait(Awaits(awaits), str(subject), tuple(path)) for awaits, subject, *path in data)


# What the first of our steps is given. It is shared between calls, so it is never changed.
NO_NOTES = Notes()
