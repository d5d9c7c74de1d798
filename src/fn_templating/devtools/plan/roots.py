"""Finding the XRs that a change reaches, and the top of the family that each belongs to.

A nested XR is planned from that top, since a change to its status can make its parent delete something.
"""

from collections.abc import Iterator

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import CLAIM_LABELS, Identity, Object, identity, machinery
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.plan.change import Change
from fn_templating.devtools.plan.choice import Choice, is_pinned, why_idle
from fn_templating.devtools.plan.family import parent_of, resources_of
from fn_templating.devtools.plan.findings import Finding, Verb, about
from fn_templating.devtools.plan.forecast import fault_message
from fn_templating.devtools.plan.source import Source
from fn_templating.errors import Fault


class Roots:
    """Finds the XRs to plan from. It also gathers findings about XRs that are not planned, and says why."""

    def __init__(self, change: Change, source: Source, choice: Choice, definitions: Definitions) -> None:
        self._source, self._choice, self._definitions = source, choice, definitions
        self._planned, self._kinds, self._in_project = (
            change.compositions,
            change.kinds,
            change.project.pipelines,
        )
        # These XRs use a planned Composition, whether or not they would run it.
        self.reached: set[Identity] = set()
        # No XR uses the planned Compositions that have these names.
        self.unused = {identity(one.data).name for one in self._planned}
        self.findings: list[Finding] = []
        self.notes: set[str] = set()

    def find(self, namespace: str, selector: str) -> list[Object]:
        roots: dict[Identity, Object] = {}
        others: dict[Identity, Object] = {}
        for xr in self._of_planned_kinds(namespace, selector):
            if not identity(xr).name:
                raise Fault(f"an XR of kind {xr['kind']} has no metadata.name")
            try:
                if (composition := self._choice.planned_for(xr)) is None:
                    others[unversioned(xr)] = xr
                    continue
                self.unused.discard(identity(composition.data).name)
                if why := _why_unaffected(xr, composition):
                    self.findings.append(about(xr, Verb.UNAFFECTED, why))
                else:
                    root = self._top_of(xr)
                    roots.setdefault(unversioned(root), root)
            except Fault as fault:
                self.findings.append(about(xr, Verb.FAILING, fault_message(fault)))
            self.reached.add(unversioned(xr))
        self._note_others([xr for named, xr in others.items() if named not in self.reached])
        return list(roots.values())

    def _note_others(self, xrs: list[Object]) -> None:
        """Account for the XRs of a planned kind whose Composition is neither planned nor in the project."""
        known = {identity(one.data).name for one in self._in_project}
        unused = {
            group_kind(one.data["spec"]["compositeTypeRef"]): name
            for one in self._planned
            if (name := identity(one.data).name) in self.unused and not self._choice.is_live(name)
        }
        for xr in xrs:
            if not (name := machinery(xr, "compositionRef", "name")) or str(name) in known:
                continue
            if new := unused.get(group_kind(xr)):
                message = (
                    f"it uses the Composition {name}, and no XR uses {new}: a new name does not move an XR"
                )
                self.findings.append(about(xr, Verb.UNKNOWN, message))
            else:
                self.notes.add(f"the XRs that use the Composition {name} are not planned")

    def _of_planned_kinds(self, namespace: str, selector: str) -> Iterator[Object]:
        for api_version, kind in self._kinds:
            # The change may bring a version that the cluster does not serve yet.
            versions = (api_version, *self._choice.versions_in_use(api_version, kind))
            found = next(filter(None, (self._xrs(one, kind, namespace, selector) for one in versions)), [])
            yield from (xr | {"apiVersion": api_version} for xr in found)

    def _xrs(self, api_version: str, kind: str, namespace: str, selector: str) -> list[Object]:
        found = self._source.select(api_version, kind, namespace, selector)
        if found or not namespace or self._is_namespaced(api_version, kind):
            return found
        return [xr for xr in self._source.select(api_version, kind, "", selector) if is_in(xr, namespace)]

    def _is_namespaced(self, api_version: str, kind: str) -> bool:
        definition = self._definitions.of({"apiVersion": api_version, "kind": kind})
        return definition is not None and definition.scope == "Namespaced"

    def _top_of(self, xr: Object) -> Object:
        """Give the highest XR whose pipeline leads down to this one."""
        seen = {unversioned(xr)}
        while owner := parent_of(xr):
            parent = self._source.get(owner)
            if parent is None or unversioned(parent) in seen or self._choice.pipeline_for(parent) is None:
                break
            # The parent renders it in the version that the parent composes.
            composed = resources_of(self._source, parent).values()
            if not any(
                unversioned(one) == unversioned(xr) and self._choice.pipeline_for(one) for one in composed
            ):
                break
            seen.add(unversioned(xr := parent))
        return xr


def _why_unaffected(xr: Object, composition: Document) -> str:
    return why_idle(xr) or ("it is pinned to a revision" if is_pinned(xr, composition) else "")


def is_in(thing: Object, namespace: str) -> bool:
    """Whether it lies in the namespace or was claimed from there. Below the claimed XR, only a label says so."""
    label = at(thing, "metadata", "labels", CLAIM_LABELS["namespace"])
    return namespace in (identity(thing).namespace, at(thing, "spec", "claimRef", "namespace"), label)
