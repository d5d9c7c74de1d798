"""lookup(): objects that the XR does not compose."""

from typing import Any

from fn_templating.data.kube.readiness import is_settled
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Awaits, Misspelt, Path, Wait, carried
from fn_templating.data.values.data import as_text, real
from fn_templating.data.wire.decode import Origin, RequestList, RequestMap
from fn_templating.errors import Fault
from fn_templating.function.scope.doubts import unready_object
from fn_templating.function.scope.resources import Resources
from fn_templating.function.source.requirements import Requirements, Selector
from fn_templating.templates.jinja.vocabulary import WRITTEN_STAR
from fn_templating.templates.jinja.wrapper import sees_everything
from fn_templating.templates.program import running_lineno

_NOT_GIVEN: Any = object()
# Asking for one of these without a namespace is wasted, and for a Secret it fails the reconcile.
_NAMESPACED = frozenset(
    (api_version, kind)
    for api_version, kinds in {
        "v1": "ConfigMap Endpoints PersistentVolumeClaim Pod Secret Service ServiceAccount",
        "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
        "batch/v1": "CronJob Job",
        "networking.k8s.io/v1": "Ingress NetworkPolicy",
        "rbac.authorization.k8s.io/v1": "Role RoleBinding",
    }.items()
    for kind in kinds.split()
)


class _Found(Origin):
    def __init__(self, selector: Selector, resources: Resources) -> None:
        super().__init__(f"lookup({selector})")
        self._subject = str(selector)
        self._resources = resources

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        return self._resources.waiting(self.name, Wait(Awaits.LOOKUP, self._subject, path), path)


class Lookups:
    """Provides lookup() to one rendering. What Crossplane has not sent yet is asked for, and is absent until then."""

    def __init__(self, requirements: Requirements, resources: Resources, xr_namespace: str | None) -> None:
        self._requirements = requirements
        self._resources = resources
        self._xr_namespace = xr_namespace
        # What was not found by name, or was found and is not ready.
        self.unsettled: set[Wait] = set()

    @sees_everything
    def lookup(
        self,
        apiVersion: Any,  # noqa: N803  # As templates spell it.
        kind: Any,
        name: Any = _NOT_GIVEN,
        labels: Any = _NOT_GIVEN,
        namespace: Any = _NOT_GIVEN,
    ) -> Any:
        if (name is _NOT_GIVEN) == (labels is _NOT_GIVEN):
            raise Fault("lookup needs either name= or labels=")
        given = {
            "apiVersion": apiVersion,
            "kind": kind,
            "name": name,
            "labels": labels,
            "namespace": namespace,
        }
        arguments = {word: real(value) for word, value in given.items() if value is not _NOT_GIVEN}
        pairs = (
            [part for pair in labels.items() for part in map(real, pair)] if isinstance(labels, dict) else []
        )
        if (absent := carried([*arguments.values(), *pairs])) is not None:
            if absent.waits:
                return absent
            raise absent.fault()
        for word, value in arguments.items():
            # An empty selector would match everything of the kind.
            if value is None or value == "" or (word == "labels" and not pairs):
                raise Fault(f"lookup: {word} is empty" + (", or is not a map" if word == "labels" else ""))
        if arguments.get("namespace") == "*" and namespace is not WRITTEN_STAR:
            # Otherwise whoever sets the XR's field could read every tenant's objects.
            raise Fault('lookup: to search every namespace, the call itself must say namespace="*"')
        if None in pairs:
            raise Fault("lookup: a label is null")
        texts = {word: str(as_text(value)) for word, value in arguments.items() if word != "labels"}
        words = [str(as_text(part)) for part in pairs]
        selector = Selector(
            texts["apiVersion"],
            texts["kind"],
            texts.get("namespace", self._xr_namespace),
            texts.get("name"),
            tuple(sorted(zip(words[::2], words[1::2], strict=True))),
        )
        if "namespace" in texts and selector.namespace != "*":
            self._requirements.note_namespace(selector, running_lineno)
        return self._result(selector, self._fetch(selector, has_namespace="namespace" in texts))

    def _result(self, selector: Selector, found: list[bytes] | None) -> Any:
        origin = _Found(selector, self._resources)
        is_missing = found is None or (selector.name is not None and not found)
        unready = [unready_object(one) for one in map(RequestMap, found or ()) if not is_settled(one)]
        if is_missing or unready:
            self.unsettled.update(origin.absent(()).waits if is_missing else unready)
            self._resources.unsettled_lookups.add(str(selector))
        if is_missing or found is None:
            return origin.absent(())
        if selector.name is not None:
            return RequestMap(found[0], origin)
        items = RequestList(RequestMap(wire, origin, (position,)) for position, wire in enumerate(found))
        items.origin, items.path = origin, ()
        return items

    def _fetch(self, selector: Selector, *, has_namespace: bool) -> list[bytes] | None:
        fetch, anywhere = self._requirements.fetch, selector._replace(namespace=None)
        is_namespaced = (selector.api_version, selector.kind) in _NAMESPACED
        if selector.namespace == "*":
            if selector.name is not None:
                raise Fault('lookup: namespace="*" works with labels, not with a name')
            return fetch(anywhere)
        if selector.namespace is None:
            found = None if is_namespaced else fetch(selector)
            if is_namespaced or (found and found != _cluster_scoped(found)):
                raise Fault(
                    f"lookup: {selector.kind} needs a namespace here", hint='namespace="*" searches them all'
                )
            return found
        found = fetch(selector)
        if has_namespace or is_namespaced:
            return found
        # The kind may be cluster-scoped. A name is cheap to ask for both ways at once; a wider search is not.
        if selector.name is None and found != []:
            return found
        wider = fetch(anywhere)
        return None if found is None or wider is None else found or _cluster_scoped(wider)


def _cluster_scoped(found: list[bytes]) -> list[bytes]:
    return [wire for wire in found if not at(RequestMap(wire), "metadata", "namespace")]
