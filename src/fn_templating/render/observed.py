"""`resources`: the observed composed resources, and what the template made of their absence."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fn_templating.errors import Fault
from fn_templating.kube import readiness
from fn_templating.kube.identity import ShortForms
from fn_templating.values.absent import Absent, Awaits, Misspelt, Path, Wait
from fn_templating.values.data import type_name
from fn_templating.values.marked import traced
from fn_templating.wire.decode import Origin, RequestMap
from fn_templating.wire.messages import Message


class Hindsight(NamedTuple):
    """What only a rendering's documents can tell. If it changes what the template read, it is rendered again."""

    # The observed key, if any, behind each name that is not one: renamed documents, and exact keys over short forms.
    keys: Mapping[str, str | None] = {}
    # Readiness as annotations decide it.
    ready: Mapping[str, bool] = {}


def _key_in(path: Path) -> frozenset[str]:
    return frozenset(map(str, path[:1]))


def _from_resource(value: Any, path: Path) -> Any:
    return traced(value, _key_in(path))


class Observed(Origin):
    def __init__(self, message: Message, *, trace: bool = False) -> None:
        super().__init__("resources")
        if trace:
            self.mark = _from_resource
        self.objects = {
            key: RequestMap(entry.resource, self, (key,)) for key, entry in message.observed.resources.items()
        }
        self._ready: dict[str, bool] = {}
        self._short_forms: ShortForms | None = None
        self.begin(Hindsight())

    def begin(self, hindsight: Hindsight) -> None:
        """Start a rendering."""
        self._hindsight = hindsight
        # What this rendering took for true, to compare with hindsight.
        self.assumed_keys: dict[str, str | None] = {}
        self.assumed_ready: dict[str, bool] = {}
        # Names of resources on which the template decided by an absent field, or by `is ready` being false.
        self.found_absent: set[str] = set()
        self.found_unready: set[str] = set()

    def as_map(self) -> RequestMap:
        return _Resources.of(self.objects, self)

    def key_for(self, name: str) -> str | None:
        """The observed key that a template means by name."""
        if name in self.objects:
            return name
        if name in self._hindsight.keys:
            key = self._hindsight.keys[name]
        else:
            if self._short_forms is None:
                self._short_forms = ShortForms(self.objects.items())
            matches = self._short_forms.matches(name)
            key = matches[0] if len(matches) == 1 else None
        self.assumed_keys[name] = key
        return key

    def is_ready(self, key: str) -> bool:
        if (ready := self._ready.get(key)) is None:
            ready = self._ready[key] = key in self.objects and readiness.is_ready(self.objects[key])
        return ready

    def test_ready(self, value: Any) -> bool:
        """`value is ready`."""
        if isinstance(value, Absent):
            self.found_unready |= value.resource_keys
            return False
        if not isinstance(value, dict):
            raise Fault(
                f"`is ready` needs a resource, and got {type_name(value)}",
                hint="write resources[key] is ready",
            )
        if (
            isinstance(value, RequestMap)
            and len(value.path) == 1
            and value.origin.name in ("resources", "desired")
        ):
            key = str(value.path[0])
            if not self.is_ready(key):
                self.found_unready.add(key)
            return self.is_ready(key)
        return readiness.is_ready(value)

    def waiting(self, root: str, wait: Wait, path: Path = ()) -> Absent:
        return Absent(root, waits=(wait,), watcher=self, path=path)

    # As an Origin.

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        return self.waiting(self.name, Wait(Awaits.FIELD, str(path[0]), path[1:]), path)

    def resource_keys(self, path: Path) -> frozenset[str]:
        return _key_in(path)

    def missed(self, path: Path) -> None:
        self.found_absent.update(map(str, path[:1]))

    # As a Watcher.

    def tested(self, wait: Wait) -> None:
        if wait.key is not None:
            self.found_absent.add(wait.key)

    def is_settled(self, wait: Wait) -> bool:
        if wait.awaits not in (Awaits.FIELD, Awaits.CONNECTION):
            return wait.awaits is Awaits.LOOKUP
        ready = self.assumed_ready[wait.subject] = self._hindsight.ready.get(
            wait.subject, self.is_ready(wait.subject)
        )
        return ready


class _Resources(RequestMap):
    __slots__ = ()
    origin: Observed

    def __missing__(self, name: str, *default: Any) -> Any:
        key = self.origin.key_for(name) if isinstance(name, str) else None
        if key is None:
            return super().__missing__(name, *default)
        return self.origin.objects[key]
