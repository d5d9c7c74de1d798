"""`resources`: the observed composed resources, and what the template made of their absence."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from fn_templating.data.kube import readiness
from fn_templating.data.kube.identity import ShortForms
from fn_templating.data.values.absent import Absent, Awaits, Misspelt, Path, Wait
from fn_templating.data.values.data import type_name
from fn_templating.data.values.marked import traced
from fn_templating.data.wire.decode import Origin, RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.errors import Fault
from fn_templating.templates.program import running_linenos

# Stands for a field of the context among the names of resources. No key is empty.
CONTEXT = ""


class Hindsight(NamedTuple):
    """What only a rendering's documents can tell. If it changes what the template read, it is rendered again."""

    # The observed key, if any, behind each name that is not one; a fault if the name is ambiguous.
    keys: Mapping[str, str | Fault | None] = {}
    # The old key of each renamed document.
    adopted: Mapping[str, str] = {}
    # Readiness as annotations decide it.
    ready: Mapping[str, bool] = {}


_NO_HINDSIGHT = Hindsight()


def _key_in(path: Path) -> frozenset[str]:
    return frozenset(map(str, path[:1]))


def _from_resource(value: Any, path: Path) -> Any:
    return traced(value, _key_in(path))


class Observed(Origin):
    def __init__(self, message: Message, *, trace: bool = False) -> None:
        super().__init__("resources")
        if trace:
            self.mark = _from_resource
        entries = message.observed.resources
        self.objects = {key: RequestMap(entries[key].resource, self, (key,)) for key in entries}
        self._ready: dict[str, bool] = {}
        self._short_forms: ShortForms | None = None
        self._with_empty_fields: set[str] = set()
        self.begin(_NO_HINDSIGHT)

    def begin(self, hindsight: Hindsight) -> None:
        """Start a rendering."""
        self._hindsight = hindsight
        # What this rendering took for true, to compare with hindsight.
        self.assumed_keys: dict[str, str | None] = {}
        self.assumed_ready: dict[str, bool] = {}
        self.was_listed = False
        # Resources on whose absence the template decided: True if by `is ready`, False if by an absent field.
        self.guards = dict.fromkeys(self._with_empty_fields, False)
        # The lines of those decisions, for resources that are not ready.
        self.guard_linenos: dict[str, set[int]] = {}

    def as_map(self) -> RequestMap:
        objects = self.objects
        if renamed := {key: name for name, key in self._hindsight.adopted.items()}:
            objects = {renamed.get(key, key): thing for key, thing in objects.items()}
        return _Resources.of(objects, self)

    def key_for(self, name: str) -> str | None:
        """The observed key that a template means by name."""
        if name in self.objects:
            return name
        if name in self._hindsight.keys:
            if isinstance(key := self._hindsight.keys[name], Fault):
                raise key  # Here it gets the line that used the name.
        else:
            if self._short_forms is None:
                self._short_forms = ShortForms(self.objects.items())
            matches = self._short_forms.matches(name)
            key = matches[0] if len(matches) == 1 else None
        self.assumed_keys[name] = key
        return key

    def is_ready(self, key: str) -> bool:
        if (ready := self._ready.get(key)) is None:
            self._ready[key] = False  # The check may read an empty field, which asks for readiness in turn.
            ready = self._ready[key] = key in self.objects and readiness.is_ready(self.objects[key])
        return ready

    def test_ready(self, value: Any) -> bool:
        """`value is ready`."""
        if isinstance(value, Absent):
            for key in value.resource_keys:
                self._guard(key, by_readiness=True)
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
                self._guard(key, by_readiness=True)
            return self.is_ready(key)
        return readiness.is_ready(value)

    def _guard(self, name: str, *, by_readiness: bool = False) -> None:
        self.guards[name] = by_readiness or self.guards.get(name, False)
        if not self.is_ready(name):
            self.guard_linenos.setdefault(name, set()).update(running_linenos())

    def waiting(self, root: str, wait: Wait, path: Path = ()) -> Absent:
        return Absent(root, waits=(wait,), watcher=self, path=path)

    # As an Origin.

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        return self.waiting(self.name, Wait(Awaits.FIELD, str(path[0]), path[1:]), path)

    def resource_keys(self, path: Path) -> frozenset[str]:
        return _key_in(path)

    def missed(self, path: Path) -> None:
        if path:
            self._guard(str(path[0]))

    def read_empty(self, path: Path) -> None:
        # A second rendering would find the value already read, and so not come here.
        self._with_empty_fields.add(str(path[0]))
        self.missed(path)

    # As a Watcher.

    def tested(self, wait: Wait) -> None:
        if wait.key is not None:
            self._guard(wait.key)
        elif wait.awaits is Awaits.CONTEXT:
            self.guard_linenos.setdefault(CONTEXT, set()).update(running_linenos())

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

    def _read_all(self) -> Self:
        self.origin.was_listed = True
        return self

    def __missing__(self, name: str, *default: Any) -> Any:
        key = self.origin.key_for(name) if isinstance(name, str) else None
        if key is None:
            return super().__missing__(name, *default)
        return self.origin.objects[key]
