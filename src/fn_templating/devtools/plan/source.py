"""The interface through which a plan reads live objects, and its adapters for the simulator."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from fn_templating.data.nested import at
from fn_templating.data.wire.messages import Message
from fn_templating.devtools.manifests.definitions import Definition, Definitions
from fn_templating.devtools.manifests.files import Document, parse_documents
from fn_templating.devtools.manifests.objects import Identity, Object, identity, stream
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.errors import Fault


class Unreadable(Fault):
    """An object may exist, but cannot be read. That must never be taken for its absence."""


class Source(Protocol):
    """A place where live objects can be read: a cluster or a dump."""

    def get(self, named: Identity, *, is_expected: bool = False) -> Object | None:
        """Give an object, or None. The namespace is ignored if the kind is cluster-scoped.

        `is_expected` says that an XR refers to the object, so a dump that lacks it is incomplete.
        """

    def select(self, api_version: str, kind: str, namespace: str = "", selector: str = "") -> list[Object]:
        """Give the objects of a kind that match a label selector, in one namespace or in all."""

    def can_tell_absence(self) -> bool:
        """Whether an object that is not found here is known not to exist."""

    def check_can_answer(self, named: Identity, selector: str = "") -> None:
        """Raise Unreadable if the source is known to lack the answer to a lookup. For a list, the name is empty."""

    def controlled_by(self, xr: Object) -> list[Object]:
        """Give the composed resources of an XR that has no resourceRefs."""

    def definition(self, api_version: str, kind: str) -> Object | None:
        """Give the XRD or the CRD of a kind."""


def as_document(thing: Object) -> Document:
    return parse_documents(stream([thing]), f"the live {identity(thing)}")[0]


def controller_of(thing: Object) -> Object | None:
    references = at(thing, "metadata", "ownerReferences")
    found = (one for one in references if at(one, "controller")) if isinstance(references, list) else iter(())
    return next(found, None)


class LiveDefinitions(Definitions):
    """Definitions that fall back on the source. Each live XRD or CRD is read when it is first needed."""

    def __init__(self, given: Definitions, read: Callable[[str, str], Object | None]) -> None:
        super().__init__()
        self._given, self._read = given, read
        self._found: dict[tuple[str, str], Definition | None] = {}

    def of(self, thing: Object) -> Definition | None:
        name = str(thing.get("apiVersion")), str(thing.get("kind"))
        if name not in self._found:
            found = self._given.of(thing)
            if found is None and (live := self._read(*name)):
                found = Definitions([as_document(live)]).of(thing)
            self._found[name] = found
        return self._found[name]


class LiveStore(Store):
    """Answers one XR's lookups: from its own objects as the plan has left them, and then from the source.

    `own` holds the XR's objects as they were read, so that one which the plan has deleted is not found again.
    `unanswered` collects the lookups that found nothing in a source that cannot tell what is absent.
    """

    def __init__(
        self,
        source: Source,
        own: Mapping[Identity, Object],
        objects: Iterable[Object],
        unanswered: set[str] | None = None,
    ) -> None:
        super().__init__(objects)
        self._source, self._own = source, own
        self._unanswered = set() if unanswered is None else unanswered

    def get(self, named: Identity) -> Object | None:
        if found := super().get(named) or super().get(named._replace(namespace="")):
            return found
        found = self._source.get(named)
        return found if found and not self._is_own(found) else None

    def select(self, selector: Message) -> list[Object]:
        found = super().select(selector)
        named = Identity(selector.api_version, selector.kind, selector.namespace, selector.match_name)
        if selector.WhichOneof("match") == "match_name":
            if not found:
                self._source.check_can_answer(named)
                if not self._source.can_tell_absence() and not self._source.get(named):
                    self._unanswered.add(str(named))
            return found
        labels = ",".join(f"{name}={value}" for name, value in sorted(selector.match_labels.labels.items()))
        self._source.check_can_answer(named, labels)
        live = self._source.select(selector.api_version, selector.kind, selector.namespace, labels)
        if not (found or live or self._source.can_tell_absence()):
            self._unanswered.add(f"any {named} {labels}".rstrip())
        others = (one for one in live if not (self._is_own(one) or Store.get(self, identity(one))))
        return sorted([*found, *others], key=identity)

    def _is_own(self, thing: Object) -> bool:
        own = self._own.get(unversioned(thing))
        return own is not None and own["apiVersion"] == thing["apiVersion"]
