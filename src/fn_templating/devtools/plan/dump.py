"""Reading live objects from files: either the output of `kubectl get -o yaml`, or a snapshot."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from pathlib import Path

from fn_templating.data.kube.identity import group_kind, group_of
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.crd_files import CRD
from fn_templating.devtools.manifests.definitions import XRD
from fn_templating.devtools.manifests.files import read_in_bulk
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, Identity, Object, identity
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.plan.family import parent_of, referred_to
from fn_templating.devtools.plan.selectors import matcher
from fn_templating.devtools.plan.snapshot import HEADER
from fn_templating.devtools.plan.source import Unreadable, controller_of
from fn_templating.errors import Fault


class Dump:
    """A Source that reads files. They have each object in one version only, so versions are ignored."""

    def __init__(self, paths: Iterable[Path], fixtures: Iterable[Object] = ()) -> None:
        """`fixtures` answer the lookups that the files cannot. They are not used with a snapshot."""
        self._by_kind: dict[tuple[str, str], dict[Identity, Object]] = defaultdict(dict)
        self._by_owner: dict[Identity, dict[Identity, Object]] = defaultdict(dict)
        self._absent: set[Identity] = set()
        self._refused: set[Identity] = set()
        self._listed: set[tuple[Identity, str]] = set()
        self._selected: dict[tuple[str, ...], list[Object]] = {}
        self.is_snapshot = False
        # The objects that were asked for and are not here, although the cluster may have them.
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
                self._listed.update(
                    (Identity(group_of(api_version), kind, namespace, ""), selector)
                    for api_version, kind, namespace, selector in thing["listed"]
                )
            except (KeyError, TypeError, ValueError) as error:
                raise Fault("the first document of the snapshot is damaged", hint="save it again") from error
            return
        named = unversioned(thing)
        self._by_kind[named[:2]][named] = thing
        if (owner := controller_of(thing)) and at(thing, "metadata", "annotations", KEY_ANNOTATION):
            group = group_of(owner.get("apiVersion"))
            self._by_owner[Identity(group, str(owner.get("kind")), "", str(owner.get("name")))][named] = thing

    def objects(self) -> list[Object]:
        return [thing for of_kind in self._by_kind.values() for thing in of_kind.values()]

    def get(self, named: Identity, *, is_expected: bool = False) -> Object | None:
        self._check_was_read(named)
        found = self._find(named)
        if found is None and named not in self._absent:
            if is_expected:
                raise Unreadable(f"the dump lacks {named}, which the XR refers to")
            self.missed.add(str(named))
        return found

    def _find(self, named: Identity) -> Object | None:
        key = named._replace(api_version=group_of(named.api_version))
        of_kind = self._by_kind[key[:2]]
        return of_kind.get(key) or of_kind.get(key._replace(namespace=""))

    def select(self, api_version: str, kind: str, namespace: str = "", selector: str = "") -> list[Object]:
        key = api_version, kind, namespace, selector
        if key not in self._selected:
            self._check_was_read(asked := Identity(api_version, kind, namespace, ""))
            matches = matcher(selector)
            of_kind = self._by_kind[group_of(api_version), kind].items()
            found = [one for named, one in of_kind if namespace in ("", named.namespace) and matches(one)]
            self._selected[key] = sorted(found, key=identity)
            if not found and kind != "Composition" and not self._was_listed(asked, selector):
                self.missed.add(f"any {kind} {selector}".rstrip())
        return self._selected[key]

    def _check_was_read(self, named: Identity) -> None:
        if named in self._refused:
            raise Unreadable(f"{named} could not be read when the snapshot was saved")

    def can_tell_absence(self) -> bool:
        """An object that kubectl did not print may still exist, since kubectl may not have been asked for it."""
        return self.is_snapshot

    def check_can_answer(self, named: Identity, selector: str = "") -> None:
        """Raise Unreadable if this is a snapshot that was saved without this lookup. Other dumps keep no such
        record.
        """
        if not self.is_snapshot or (named.name and (named in self._absent or self.get(named))):
            return
        self._check_was_read(named)
        if not self._was_listed(named, selector):
            hint = "save it again, with the templates that look this up"
            raise Unreadable(f"the snapshot was saved without {f'{named} {selector}'.rstrip()}", hint=hint)

    def _was_listed(self, named: Identity, selector: str) -> bool:
        """Whether the snapshot has this list, or a wider one."""
        lists = (Identity(group_of(named.api_version), named.kind, one, "") for one in ("", named.namespace))
        return not self._listed.isdisjoint(product(lists, ("", selector)))

    def check_covers(self, kinds: Collection[tuple[str, str]]) -> None:
        """Refuse a dump that has no XR of any of these kinds. Each kind is given with its group."""
        listed = {named[:2] for named, _ in self._listed}
        if not any(self._by_kind[kind] or kind in listed for kind in kinds):
            names = " or ".join(sorted(kind for _, kind in kinds))
            hint = "it needs the XRs themselves, which kubectl get composite prints, and what they compose"
            raise Fault(f"the dump holds no {names}", hint=hint)

    def lacking(self, kinds: Collection[tuple[str, str]]) -> Iterator[tuple[Identity, Object]]:
        """Give each XR of these kinds that the dump lacks, along with a resource or a claim that refers to it."""
        # A snapshot is not checked. It has whatever a template looked up, which may belong to an XR that was not read.
        for thing in () if self.is_snapshot else self.objects():
            claimed = at(thing, "spec", "resourceRef")
            for xr in (parent_of(thing), referred_to(claimed, {}) if isinstance(claimed, dict) else None):
                if xr and (group_of(xr.api_version), xr.kind) in kinds and not self._find(xr):
                    yield xr, thing

    def secrets(self) -> Iterable[Object]:
        return self._by_kind["", "Secret"].values()

    def controlled_by(self, xr: Object) -> list[Object]:
        owner = unversioned(xr)
        found = self._by_owner[owner._replace(namespace="")].items()
        return [thing for named, thing in found if owner.namespace in ("", named.namespace)]

    def definition(self, api_version: str, kind: str) -> Object | None:
        places = (("apiextensions.crossplane.io", XRD), ("apiextensions.k8s.io", CRD))
        wanted = group_of(api_version), kind
        for thing in (thing for place in places for thing in self._by_kind[place].values()):
            if (at(thing, "spec", "group"), at(thing, "spec", "names", "kind")) == wanted:
                return thing
        return None
