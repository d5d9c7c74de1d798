"""What steps of ours tell each other, and their own next call, through the pipeline's context."""

import copy
from dataclasses import dataclass, field
from typing import Any, Self

from fn_templating.data.values.absent import Awaits, Path, Wait
from fn_templating.errors import Fault
from fn_templating.function.outcome import Progress, State

CONTEXT_KEY = "templating.fn.crossplane.io/steps"


@dataclass(slots=True)
class Notes:
    """The state of the pipeline after one step, with what earlier steps left."""

    # Documents that wait, by name.
    waiting: dict[str, Progress] = field(default_factory=dict)
    # Keys that no document composes, and that are in the desired state only so that nothing is deleted.
    kept: set[str] = field(default_factory=set)
    # Why nothing may be deleted.
    holds: list[Wait] = field(default_factory=list)
    # Guards on resources that no step has composed so far; see postpass.holding.
    guards: dict[str, bool] = field(default_factory=dict)
    # While waits keep the XR unready: what its readiness would otherwise be.
    readiness_without_waits: bool | str | None = None
    # The old key that each renamed document lives under.
    adopted: dict[str, str] = field(default_factory=dict)
    # Fields of the context that wait.
    context_waits: list[Path] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(
            self.waiting or self.kept or self.holds or self.guards or self.adopted or self.context_waits
        )

    def copy(self) -> "Notes":
        return Notes(*(copy.copy(getattr(self, name)) for name in self.__slots__))

    def left_out(self, key: str) -> bool:
        """Whether a document composes this key, but is not in the desired state since it waits."""
        found = self.waiting.get(key)
        return found is not None and found.is_resource and found.state is State.WAITING

    def to_data(self) -> dict[str, Any]:
        return {
            "waiting": {
                name: {
                    "state": str(p.state),
                    "isResource": p.is_resource,
                    "for": list(map(_wait_data, p.waits)),
                }
                for name, p in self.waiting.items()
            },
            "kept": sorted(self.kept),
            "holds": list(map(_wait_data, self.holds)),
            "guards": self.guards,
            "readinessWithoutWaits": self.readiness_without_waits,
            "adopted": self.adopted,
            "contextWaits": list(map(list, self.context_waits)),
        }

    @classmethod
    def from_data(cls, data: Any) -> Self:
        try:
            return cls(
                {
                    name: Progress(
                        name,
                        State(p["state"]),
                        waits=tuple(map(_wait, p["for"])),
                        is_resource=p["isResource"],
                    )
                    for name, p in data["waiting"].items()
                },
                set(data["kept"]),
                list(map(_wait, data["holds"])),
                dict(data["guards"]),
                data["readinessWithoutWaits"],
                dict(data["adopted"]),
                list(map(tuple, data["contextWaits"])),
            )
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Fault(
                f"the context's {CONTEXT_KEY} was changed by something other than this function"
            ) from None


def _wait_data(wait: Wait) -> list[Any]:
    return [str(wait.awaits), wait.subject, *wait.path]


def _wait(data: list[Any]) -> Wait:
    return Wait(Awaits(data[0]), str(data[1]), tuple(data[2:]))
