"""Planning every XR that uses some Compositions.

A nested XR is planned from the top of its family, since a change to its status can make its parent delete something.
"""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.definitions import XRD, Definitions
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import CLAIM_LABELS, Identity, Object, identity, machinery
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.manifests.project import Project
from fn_templating.devtools.plan.choice import Choice, is_pinned, why_idle
from fn_templating.devtools.plan.family import Family, parent_of, read_family, resources_of
from fn_templating.devtools.plan.findings import Finding, Plan, Verb
from fn_templating.devtools.plan.forecast import NO_MANAGED_FIELDS, Forecast, fault_message
from fn_templating.devtools.plan.gaps import gaps
from fn_templating.devtools.plan.snapshot import has_stand_in
from fn_templating.devtools.plan.source import LiveDefinitions, LiveStore, Source, Unreadable
from fn_templating.devtools.simulator import remembered
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.diff import Edit
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import Fault
from fn_templating.function.settings import Settings

# How many XRs are read at once.
READERS = 8
_OLD_VALUES_HIDDEN = (
    "some old values are hidden, since they may have come from a secret: "
    "the plan shows those that it can get by running the live Composition"
)


@dataclass
class Change:
    """What is about to be applied, and what is needed to run it."""

    # Compositions, with any XRDs that lie among them.
    documents: list[Document]
    project: Project = field(default_factory=Project)
    # Objects that functions look up, which take the place of the live ones.
    objects: list[Object] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    skipped_steps: Collection[str] = ()

    @property
    def kinds(self) -> list[tuple[str, str]]:
        """The API version and kind of each type of XR that the Compositions are for."""
        path = "spec", "compositeTypeRef"
        found = {
            (
                expect(one, str, *path, "apiVersion", required=True),
                expect(one, str, *path, "kind", required=True),
            )
            for one in self.documents
            if one.kind == "Composition"
        }
        return sorted(found)


class Fleet:
    def __init__(self, change: Change, source: Source, secrets: SeenSecrets) -> None:
        self._change, self._source, self._secrets = change, source, secrets
        self._planned = [one for one in change.documents if one.kind == "Composition"]
        xrds = [one for one in change.documents if one.kind == XRD]
        project = change.project
        self._notes: set[str] = set()
        self._definitions = LiveDefinitions(
            Definitions([*project.crds, *project.xrds, *xrds]), self._definition
        )
        self._choice = Choice(self._planned, project.pipelines, source, self._definitions, self._prepare)
        self._choice_today = Choice([], [], source, self._definitions, self._prepare)
        self._plan = Plan()
        self._unused = {identity(one.data).name for one in self._planned}

    def _definition(self, api_version: str, kind: str) -> Object | None:
        try:
            return self._source.definition(api_version, kind)
        except Unreadable as fault:
            self._notes.add(f"{fault.message}, so its defaults may show as changes")
            return None

    def _prepare(self, composition: Document) -> Pipeline:
        change = self._change
        inputs = Inputs(composition, skipped_steps=change.skipped_steps, other_versions=self._planned)
        return replace(
            inputs.within(change.project).pipeline(change.settings, "--skip-step {}"),
            definitions=self._definitions,
            credentials=LiveStore(self._source, {}, change.objects),
            secrets=self._secrets,
        )

    def roots(self, namespace: str = "", selector: str = "") -> list[Object]:
        """The XRs to plan from. Those that the change does not reach are noted in the plan."""
        roots: dict[Identity, Object] = {}
        others: dict[Identity, Object] = {}
        reached: set[Identity] = set()
        for xr in self._of_planned_kinds(namespace, selector):
            if not identity(xr).name:
                raise Fault(f"an XR of kind {xr['kind']} has no metadata.name")
            try:
                if (composition := self._choice.planned_for(xr)) is None:
                    others[unversioned(xr)] = xr
                    continue
                self._unused.discard(identity(composition.data).name)
                if why := why_idle(xr) or (
                    "it is pinned to a revision" if is_pinned(xr, composition) else ""
                ):
                    self._plan.findings.append(_about(xr, Verb.UNAFFECTED, why))
                else:
                    root = self._top_of(xr)
                    roots.setdefault(unversioned(root), root)
            except Fault as fault:
                self._plan.findings.append(_about(xr, Verb.FAILING, fault_message(fault)))
            reached.add(unversioned(xr))
        self._plan.xrs = len(reached)
        self._note_others([xr for named, xr in others.items() if named not in reached])
        return list(roots.values())

    def _note_others(self, xrs: list[Object]) -> None:
        """Account for the XRs of a planned kind whose Composition is neither planned nor in the project."""
        known = {identity(one.data).name for one in self._change.project.pipelines}
        unused = {
            group_kind(one.data["spec"]["compositeTypeRef"]): name
            for one in self._planned
            if (name := identity(one.data).name) in self._unused and not self._choice.is_live(name)
        }
        for xr in xrs:
            if not (name := machinery(xr, "compositionRef", "name")) or str(name) in known:
                continue
            if new := unused.get(group_kind(xr)):
                message = (
                    f"it uses the Composition {name}, and no XR uses {new}: a new name does not move an XR"
                )
                self._plan.findings.append(_about(xr, Verb.UNKNOWN, message))
            else:
                self._notes.add(f"the XRs that use the Composition {name} are not planned")

    def _of_planned_kinds(self, namespace: str, selector: str) -> Iterator[Object]:
        for api_version, kind in self._change.kinds:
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
        """The highest XR whose pipeline leads down to this one."""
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

    def plan_each(self, roots: list[Object]) -> Iterator[None]:
        """Plan the XRs, yielding after each."""
        pool = ThreadPoolExecutor(READERS)
        try:
            for xr, reading in [(xr, pool.submit(read_family, self._source, xr)) for xr in roots]:
                try:
                    self._plan.findings += self._findings(reading.result())
                except Fault as fault:
                    self._plan.findings.append(_about(xr, Verb.FAILING, fault_message(fault)))
                remembered.forget()
                yield
        finally:
            pool.shutdown(cancel_futures=True)

    def _findings(self, family: Family) -> Iterator[Finding]:
        xr, pipeline = family.xr, self._choice.pipeline_for(family.xr)
        if pipeline is None:
            raise Fault("its Composition cannot be run")
        today = self._run_today(family)
        unanswered: set[str] = set()
        forecast = Forecast(self._cluster(pipeline, family, self._change.objects, unanswered), family, today)
        yield from forecast.possible_removals()
        for finding in forecast.findings():
            edits = [edit for edit in finding.edits if not self._is_withheld(edit)]
            if finding.edits and not edits:
                continue
            yield finding._replace(edits=edits)
            if finding.verb is Verb.CHANGED and not finding.path and (owner := parent_of(xr)):
                message = f"{owner} reads this XR and is not rendered, so what it deletes is not known"
                yield _about(xr, Verb.UNKNOWN, message)
        for gap in gaps(family, unanswered, forecast.run.templates):
            yield _about(xr, Verb.UNKNOWN, gap)
        if forecast.without_managed_fields():
            self._notes.add(NO_MANAGED_FIELDS)
        if forecast.old_values.has_hidden:
            self._notes.add(_OLD_VALUES_HIDDEN)

    def _cluster(
        self, pipeline: Pipeline, family: Family, applied: list[Object], unanswered: set[str]
    ) -> Cluster:
        cluster = Cluster(pipeline, family.xr, family.own, [*family.secrets, *applied], family.below)
        members = (*cluster.everything.values(), *family.secrets)
        own = {unversioned(one): one for one in members}
        cluster.store_of = partial(LiveStore, self._source, own, unanswered=unanswered)
        return cluster

    def _run_today(self, family: Family) -> Run | None:
        """Run the live Composition once, if it can be run. That shows which live values come from secrets."""
        with suppress(Fault):
            if pipeline := self._choice_today.pipeline_for(family.xr):
                return self._cluster(pipeline, family, [], set()).reconcile().run
        return None

    def _is_withheld(self, edit: Edit) -> bool:
        if is_withheld := isinstance(edit.live, str) and edit.new is not None and has_stand_in(edit.live):
            self._notes.add("the snapshot withholds secret values, so changes to them are not shown")
        return is_withheld

    def plan(self) -> Plan:
        none = [f"no XR was found that uses the Composition {name}" for name in sorted(self._unused)]
        return replace(self._plan, notes=[*none, *sorted(self._notes | self._choice.notes)])


def is_in(thing: Object, namespace: str) -> bool:
    """Whether it lies in the namespace or was claimed from there. Below the claimed XR, only a label says so."""
    label = at(thing, "metadata", "labels", CLAIM_LABELS["namespace"])
    return namespace in (identity(thing).namespace, at(thing, "spec", "claimRef", "namespace"), label)


def _about(xr: Object, verb: Verb, message: str) -> Finding:
    return Finding(verb, identity(xr), "", identity(xr), message=message)
