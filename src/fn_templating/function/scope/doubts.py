"""Telling a trace which parts of the request are uncertain.

Whether some of these sources are unsettled is known only from the rendering's documents: a key that nothing
observes, or a field of the XR's status. Those are all marked, and the causes that turn out to be settled are
dropped afterwards.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from fn_templating.data.kube.readiness import is_deleting, is_settled
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Awaits, Path, Wait
from fn_templating.data.wire.decode import RequestMap
from fn_templating.function.notes import THE_CONTEXT, THE_STATUS, UncertainField
from fn_templating.function.request import Request
from fn_templating.function.scope.observed import Given
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.outline.patterns import overlap
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    Doubt,
    Level,
    at_level,
    causes_of,
    doubt_of,
    doubted,
)

if TYPE_CHECKING:
    from fn_templating.templates.tracing.ledger import Ledger

# The cause that stands for resources which are hidden and do not exist, and so are missing from a listing.
HIDDEN_RESOURCES = Wait(Awaits.REASON, "hidden resources to show")
# The cause for what ExtraResources gave, when the requirements themselves may be uncertain.
REQUIREMENTS = Wait(Awaits.REASON, "the requirements of ExtraResources to settle")
# The cause for the fields of desired resources that were uncertain in the step that gave them.
EARLIER_STEPS = Wait(Awaits.REASON, "what an earlier step composed to settle")
_DEEPEST_OBJECT = 5
_SIGNS_OF_DELETION = ("deletionTimestamp", "deletionGracePeriodSeconds")


class Unsettled(NamedTuple):
    """Composed resources that are known to be unsettled, by key."""

    # Observed, and not to be believed.
    resources: frozenset[str] = frozenset()
    # Settled, but without the connection details that they should have.
    connections: frozenset[str] = frozenset()
    # Composed, and not observed.
    unobserved: frozenset[str] = frozenset()
    # Believed because nothing tells their readiness, unless the template left out a `ready` annotation.
    unjudged: frozenset[str] = frozenset()


def readiness_of(key: str) -> Wait:
    return Wait(Awaits.READINESS, key)


def objects_in(value: Any, depth: int = 0) -> Iterator[tuple[Any, ...]]:
    """The way to each Kubernetes object in an answer to a requirement: the containers, and last the object."""
    if isinstance(value, dict) and isinstance(at(value, "kind"), str):
        yield (value,)
    elif isinstance(value, dict | list) and depth < _DEEPEST_OBJECT:
        for member in value.values() if isinstance(value, dict) else value:
            yield from ((value, *way) for way in objects_in(member, depth + 1))


def unready_object(thing: Any) -> Wait:
    namespace, name = at(thing, "metadata", "namespace"), at(thing, "metadata", "name")
    return Wait(Awaits.LOOKUP_READINESS, f"{at(thing, 'kind')} {f'{namespace}/' if namespace else ''}{name}")


def unready_answers(request: Request) -> Iterator[Wait]:
    """The required resources that are not ready. A template that sees the whole request may have read any."""
    message = request.message
    for answers in filter(None, (message.extra_resources, message.required_resources)):
        objects = (RequestMap(item.resource) for answer in answers.values() for item in answer.items)
        yield from (unready_object(thing) for thing in objects if not is_settled(thing))


class Doubts:
    """Each public method takes the value of one name that templates see, and gives it back with its doubt."""

    def __init__(self, ledger: "Ledger", given: Given, unsettled: Unsettled) -> None:
        self._ledger = ledger
        self._given = given
        self._unsettled = unsettled

    def _member(self, container: Any, key: str, doubt: Doubt) -> None:
        if isinstance(container, dict) and doubt:
            self._ledger.entry(container).members[key] = doubted(at(container, key), doubt)

    def _object(self, thing: Any, cause: Wait) -> None:
        self._ledger.entry(thing).own |= at_level(Level.PARTIAL, [cause])
        self._member(thing, "status", at_level(Level.READ, [cause]))
        if is_deleting(thing):  # The deletion is the outage, so its signs must take nothing else with them.
            self._ledger.entry(thing["metadata"]).size |= at_level(Level.SETTLED, [cause])
            for name in _SIGNS_OF_DELETION:
                self._member(thing["metadata"], name, at_level(Level.READ, [cause]))

    def _lacking(self, container: Any, causes: list[Wait], cause_of: Callable[[str], list[Wait]]) -> None:
        entry = self._ledger.entry(container)
        entry.own |= at_level(Level.SHORT, causes)
        entry.lacking = lambda key: at_level(Level.MISSING, cause_of(key) if isinstance(key, str) else causes)

    def _listing_causes(self) -> list[Wait]:
        return [HIDDEN_RESOURCES, *map(readiness_of, self._unsettled.unobserved)]

    def xr(self, xr: Any) -> Any:
        self._member(xr, "status", at_level(Level.READ, [Wait(Awaits.STATUS, "")]))
        return xr

    def resources(self, by_key: Any, inner: tuple[str, ...] = ()) -> Any:
        """inner is the way from a member of by_key to its object."""
        self._lacking(by_key, self._listing_causes(), lambda key: [readiness_of(key)])
        for key in self._unsettled.resources | self._unsettled.unjudged:
            self._ledger.entry(by_key[key])
            self._object(at(by_key[key], *inner), readiness_of(key))
        return by_key

    def _connection_doubt(self, key: str) -> Doubt:
        if key in self._unsettled.connections:
            return at_level(Level.READ, [Wait(Awaits.CONNECTION, key)])
        is_believed = key in self._given.observed.objects and key not in self._unsettled.resources
        return CERTAIN if is_believed else at_level(Level.READ, [readiness_of(key)])

    def connection(self, details: Any, key: str) -> Any:
        return doubted(details, self._connection_doubt(key))

    def password(self, password: Any) -> Any:
        waits = password.waits if isinstance(password, Absent) else ()
        return doubted(password, at_level(Level.MISSING, [readiness_of(wait.subject) for wait in waits]))

    def looked_up(self, found: Any) -> Any:
        if isinstance(found, Absent):
            return doubted(
                found, at_level(Level.MISSING, [w for w in found.waits if w.awaits is Awaits.LOOKUP])
            )
        self._objects(found)
        return found

    def _objects(self, value: Any, *above: Any) -> None:
        for *way, thing in objects_in(value):
            if not is_settled(thing):
                for container in (*above, *way):
                    self._ledger.entry(container)
                self._object(thing, unready_object(thing))

    def desired(self, by_key: Any, inner: tuple[str, ...] = ()) -> Any:
        """What earlier steps composed. Its status is in doubt too, as `is ready` asks about the live resource."""
        earlier = self._given.earlier
        missing = [key for key in (*earlier.waiting, *earlier.kept) if earlier.is_held_back(key)]
        causes = [
            *(Wait(Awaits.CREATION, key) for key in missing),
            *[HIDDEN_RESOURCES] * bool(earlier.hidden),
        ]
        self._lacking(by_key, causes, lambda key: [Wait(Awaits.CREATION, key)])
        for thing in by_key.values():
            key = str(getattr(thing, "path", ("",))[0])
            if key in self._unsettled.resources or key in self._unsettled.unobserved:
                self._member(thing, "status", at_level(Level.MISSING, [readiness_of(key)]))
        names = {key: name for name, key in earlier.adopted.items() if key not in by_key}
        kept = [UncertainField((key,), True, False) for key in earlier.kept]
        for (key, *path), is_stand_in, _ in (*earlier.uncertain_desired, *kept):
            if (name := names.get(key, key)) in by_key:
                doubt = at_level(Level.CHOICE if is_stand_in else Level.READ, [EARLIER_STEPS])
                self._below(by_key, (name, *inner, *path) if path else (name,), doubt)
        for key, field, doubt in self._dependent_fields():
            if key not in (THE_CONTEXT, THE_STATUS):
                self._below(by_key, (names.get(key, key), *((*inner, *field) if field else ())), doubt)
        return by_key

    def _dependent_fields(self) -> Iterator[tuple[str, tuple[str, ...], Doubt]]:
        """The fields that earlier steps made from sources which they could not judge, each with its doubt."""
        for key, paths, causes, needs_stand_in in self._given.earlier.dependents:
            doubt = at_level(Level.TEXT if needs_stand_in else Level.CHOICE, causes)
            yield from ((key, path, doubt) for path in paths or [()])

    def _below(self, container: Any, path: tuple[str, ...], doubt: Doubt) -> None:
        """Add doubt to the field at path, or to the first on the way that is no map."""
        key, *rest = path
        members, member = self._ledger.entry(container).members, at(container, key)
        if rest and isinstance(member, dict):
            self._below(member, tuple(rest), doubt)
        else:
            members[key] = doubted(members.get(key, member), doubt)

    def context(self, context: Any, path: Path = ()) -> Any:
        """path leads from the whole context to this part of it."""
        self._objects(at(context, EXTRA_RESOURCES), context)
        is_uncertain = bool(self._given.earlier.uncertain_context)
        whole = at_level(Level.READ, [Wait(Awaits.CONTEXT, "", path)] * is_uncertain)
        for key, field, doubt in self._dependent_fields():
            if key == THE_CONTEXT and overlap(field, path):
                if field[len(path) :] and isinstance(context, dict):
                    self._below(context, field[len(path) :], doubt)
                else:
                    whole |= doubt
        return doubted(context, whole)

    def request(self, request: Any) -> Any:
        """The whole request, as Go templates see it."""
        self._ledger.entry(request)
        self._observed_state(at(request, "observed"))
        self._desired_state(at(request, "desired"))
        for name in ("extraResources", "requiredResources"):
            self._objects(at(request, name))
            self._member(request, name, at_level(Level.READ, [REQUIREMENTS]))
        self._member(request, "context", doubt_of(self.context(at(request, "context"))))
        return request

    def _observed_state(self, observed: Any) -> None:
        for container in (observed, at(observed, "composite")):
            self._ledger.entry(container)
        self.xr(at(observed, "composite", "resource"))
        if (by_key := at(observed, "resources")) is None:
            self._member(observed, "resources", at_level(Level.MISSING, self._listing_causes()))
            return
        self.resources(by_key, ("resource",))
        for key in self._unsettled.resources | self._unsettled.connections:
            doubt = self._connection_doubt(key)
            self._member(by_key[key], "connectionDetails", doubt)
            self._ledger.entry(by_key[key]).size |= at_level(Level.PARTIAL, causes_of(doubt))

    def _desired_state(self, desired: Any) -> None:
        earlier = self._given.earlier
        if (entries := at(desired, "resources")) is not None:
            self._ledger.entry(desired)
            if earlier:
                self.desired(entries, ("resource",))
            # An earlier step, of any function, judged this by the observed resource.
            for key in (self._unsettled.resources | self._unsettled.unobserved) & entries.keys():
                doubt = at_level(Level.CHOICE, [readiness_of(key)])
                self._below(entries, (key, "ready"), doubt)
                self._below(desired, ("composite", "ready"), doubt)
        if earlier.waiting:
            self._below(desired, ("composite", "ready"), at_level(Level.CHOICE, [EARLIER_STEPS]))
        is_doubtful = earlier.uncertain_status or earlier.relayed_status
        if is_doubtful and isinstance(at(desired, "composite", "resource"), dict):
            for container in (desired, desired["composite"]):
                self._ledger.entry(container)
            self.xr(desired["composite"]["resource"])
