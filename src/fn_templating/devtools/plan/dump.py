"""A fleet in files: what `kubectl get -o yaml` printed, or a snapshot."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from fn_templating.data.kube.identity import group_kind, group_of
from fn_templating.data.nested import at
from fn_templating.devtools.manifests import definitions
from fn_templating.devtools.manifests.files import read_in_bulk
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, Identity, Object, identity
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.plan.selectors import matcher
from fn_templating.devtools.plan.snapshot import HEADER
from fn_templating.devtools.plan.source import Unreadable, controller_of
from fn_templating.errors import Fault


class Dump:
    """A dump has each object in one version only, so versions are ignored."""

    def __init__(self, paths: Iterable[Path], fixtures: Iterable[Object] = ()) -> None:
        """fixtures answer the lookups that the dump cannot, unless it is a snapshot."""
        self._by_kind: dict[tuple[str, str], dict[Identity, Object]] = defaultdict(dict)
        self._by_owner: dict[Identity, dict[Identity, Object]] = defaultdict(dict)
        self._absent: set[Identity] = set()
        self._refused: set[Identity] = set()
        self._selected: dict[tuple[str, ...], list[Object]] = {}
        self.is_snapshot = False
        # What was asked for and is not here, though the cluster may have it.
        self.missed: set[str] = set()
        for path in paths:
            if not (objects := read_in_bulk(path)):
                raise Fault(f"{path} holds no object", hint="did the command that wrote it fail?")
            for thing in objects:
                self._add(thing)
        for thing in () if self.is_snapshot else fixtures:
            self._by_kind[group_kind(thing)].setdefault(unversioned(thing), thing)

    def _add(self, thing: Object) -> None:
        if HEADER.items() <= thing.items():
            self.is_snapshot = True
            try:
                self._absent.update(Identity(*named) for named in thing["absent"])
                self._refused.update(Identity(*named) for named in thing["refused"])
            except (KeyError, TypeError) as error:
                raise Fault("the first document of the snapshot is damaged", hint="save it again") from error
            return
        named = unversioned(thing)
        self._by_kind[named[:2]][named] = thing
        if (owner := controller_of(thing)) and at(thing, "metadata", "annotations", KEY_ANNOTATION):
            group = group_of(owner.get("apiVersion"))
            self._by_owner[Identity(group, str(owner.get("kind")), "", str(owner.get("name")))][named] = thing

    def get(self, named: Identity, *, is_expected: bool = False) -> Object | None:
        self._check_was_read(named)
        key = named._replace(api_version=group_of(named.api_version))
        of_kind = self._by_kind[key[:2]]
        found = of_kind.get(key) or of_kind.get(key._replace(namespace=""))
        if found is None and named not in self._absent:
            if is_expected:
                raise Unreadable(f"the dump lacks {named}, which the XR refers to")
            self.missed.add(str(named))
        return found

    def select(self, api_version: str, kind: str, namespace: str = "", selector: str = "") -> list[Object]:
        key = api_version, kind, namespace, selector
        if key not in self._selected:
            self._check_was_read(Identity(api_version, kind, namespace, ""))
            matches = matcher(selector)
            of_kind = self._by_kind[group_of(api_version), kind].items()
            found = [one for named, one in of_kind if namespace in ("", named.namespace) and matches(one)]
            self._selected[key] = sorted(found, key=identity)
            if not found and kind != "Composition":
                self.missed.add(f"any {kind} {selector}".rstrip())
        return self._selected[key]

    def _check_was_read(self, named: Identity) -> None:
        if named in self._refused:
            raise Unreadable(f"{named} could not be read when the snapshot was saved")

    def controlled_by(self, xr: Object) -> list[Object]:
        owner = unversioned(xr)
        found = self._by_owner[owner._replace(namespace="")].items()
        return [thing for named, thing in found if owner.namespace in ("", named.namespace)]

    def definition(self, api_version: str, kind: str) -> Object | None:
        places = (
            ("apiextensions.crossplane.io", definitions.XRD),
            ("apiextensions.k8s.io", definitions.KINDS[0]),
        )
        wanted = group_of(api_version), kind
        for thing in (thing for place in places for thing in self._by_kind[place].values()):
            if (at(thing, "spec", "group"), at(thing, "spec", "names", "kind")) == wanted:
                return thing
        return None
