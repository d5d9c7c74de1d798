"""`resources`, as one rendering of a Jinja template sees it, and what that rendering assumed.

Some questions can be answered only from a rendering's documents, such as whether an annotation calls a
resource ready. A rendering guesses, and records the guess. If the documents then say otherwise, the template is
rendered again with the right answers.
"""

import enum
from collections.abc import Callable, Mapping
from typing import Any, Self

from fn_templating.data.kube import readiness
from fn_templating.data.values.absent import Absent, Awaits, Misspelt, Path, Wait
from fn_templating.data.values.data import type_name
from fn_templating.data.values.marked import traced
from fn_templating.data.wire.decode import Origin, RequestMap
from fn_templating.errors import Fault
from fn_templating.function.scope.observed import Given


class Ask(enum.Enum):
    """The questions whose answers a rendering has to guess."""

    # Of a name that is no observed key: the key that it means, None, or the fault if it is ambiguous.
    KEY = enum.auto()
    # The old key of each renamed document.
    ADOPTED = enum.auto()
    # Of a key: whether it is ready, once annotations have had their say.
    READY = enum.auto()
    # Of a name: whether anything composes or observes it.
    IS_SOURCE = enum.auto()
    # Of a Wait: whether its source is unsettled, so that a missing value waits.
    IS_AWAITED = enum.auto()


Answers = Mapping[tuple[Ask, Any], Any]


def _key_in(path: Path) -> frozenset[str]:
    return frozenset(map(str, path[:1]))


def _from_resource(value: Any, path: Path) -> Any:
    return traced(value, _key_in(path))


class Resources(Origin):
    """Gives the observed resources to one rendering, and decides what it means when a field of one is absent.

    `answers` corrects the guesses of the rendering before, and `assumed` collects what this one relied on.
    """

    def __init__(
        self, given: Given, answers: Answers, note_absent: Callable[[Wait], None], *, follows_uses: bool
    ) -> None:
        super().__init__("resources")
        if follows_uses:
            self.mark = _from_resource
        self._observed = given.observed
        self._adopted = given.earlier.adopted
        self._answers = answers
        self._note_absent = note_absent
        self.assumed: dict[tuple[Ask, Any], Any] = {}
        # What lookup() did not find by name, or found unsettled.
        self.unsettled_lookups: set[str] = set()
        # The objects that the template was given, by key.
        self.objects: dict[str, RequestMap] = {}

    def _ask(self, question: Ask, subject: Any, guess: Any) -> Any:
        answer = self.assumed[question, subject] = self._answers.get((question, subject), guess)
        return answer

    def as_map(self) -> RequestMap:
        made = _ResourceMap.of({}, self)
        made.is_listed = False
        return made

    def object(self, key: str) -> RequestMap:
        if (found := self.objects.get(key)) is None:
            found = self.objects[key] = self._observed.objects[key].twin(self, (key,))
        return found

    def by_name(self) -> dict[str, RequestMap]:
        """Every observed resource, under the key that its document gives it."""
        renamed = {key: name for name, key in self._ask(Ask.ADOPTED, None, self._adopted).items()}
        return {renamed.get(key, key): self.object(key) for key in self._observed.objects}

    def key_for(self, name: str) -> str | None:
        """The observed key that a template means by name."""
        if name in self._observed.objects:
            return name
        matches = self._observed.short_forms.matches(name)
        key = self._ask(Ask.KEY, name, self._adopted.get(name) or (matches[0] if len(matches) == 1 else None))
        if isinstance(key, Fault):
            raise key  # Here it gets the line that used the name.
        return key  # type: ignore[no-any-return]

    def test_ready(self, value: Any) -> bool:
        """`value is ready`."""
        if isinstance(value, Absent):
            return False
        if not isinstance(value, dict):
            raise Fault(
                f"`is ready` needs a resource, and got {type_name(value)}",
                hint="write resources[key] is ready",
            )
        if (
            isinstance(value, RequestMap)
            and len(value.path) == 1
            and value.origin.name in (self.name, "desired")
        ):
            key = str(value.path[0])
            return bool(self._ask(Ask.READY, key, self._observed.is_ready(key)))
        return readiness.is_ready(value)

    def waiting(self, root: str, wait: Wait, path: Path = ()) -> Absent:
        return Absent(root, waits=(wait,), expectations=self, path=path)

    def is_awaited(self, source: Wait) -> bool:
        return bool(self._ask(Ask.IS_AWAITED, source, not self._observed.is_ready(source.key or "")))

    # As an Origin.

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        wait = Wait(Awaits.FIELD, str(path[0]), path[1:])
        self._note_absent(wait)
        return self.waiting(self.name, wait, path)

    def resource_keys(self, path: Path) -> frozenset[str]:
        return _key_in(path)

    # As the Expectations of absent values.

    def is_expected(self, wait: Wait) -> bool:
        if wait.awaits not in (Awaits.FIELD, Awaits.CONNECTION):
            return wait.awaits is not Awaits.LOOKUP
        is_field = wait.awaits is Awaits.FIELD
        return self.is_awaited(Wait(Awaits.READINESS if is_field else Awaits.CONNECTION, wait.subject))

    def is_unsettled(self, wait: Wait) -> bool:
        return (
            wait.subject in self.unsettled_lookups if wait.awaits is Awaits.LOOKUP else self.is_expected(wait)
        )

    def has_source(self, wait: Wait) -> bool:
        is_missing = (
            wait.awaits in (Awaits.FIELD, Awaits.CONNECTION) and wait.key not in self._observed.objects
        )
        return not is_missing or bool(self._ask(Ask.IS_SOURCE, wait.key, True))


class _ResourceMap(RequestMap):
    """The map `resources`. It fetches each resource as it is read, so that a rendering knows which ones it read."""

    __slots__ = ("is_listed",)
    origin: Resources
    is_listed: bool

    def _read_all(self) -> Self:
        if not self.is_listed:
            self.is_listed = True
            dict.clear(self)
            dict.update(self, sorted(self.origin.by_name().items()))
        return self

    def __len__(self) -> int:
        return dict.__len__(self._read_all())

    def __missing__(self, name: str, *default: Any) -> Any:
        key = self.origin.key_for(name) if isinstance(name, str) else None
        if key is None:
            return super().__missing__(name, *default)
        found = self.origin.object(key)
        if key == name and not self.is_listed:
            dict.__setitem__(self, key, found)
        return found
