"""Planning a change for every XR that it reaches."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fn_templating.devtools.manifests.definitions import XRD, Definitions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.plan.change import Change
from fn_templating.devtools.plan.choice import Choice
from fn_templating.devtools.plan.family import Family, parent_of, read_family
from fn_templating.devtools.plan.findings import Finding, Plan, Verb, about
from fn_templating.devtools.plan.forecast import NO_MANAGED_FIELDS, Forecast, fault_message
from fn_templating.devtools.plan.gaps import gaps
from fn_templating.devtools.plan.roots import Roots
from fn_templating.devtools.plan.snapshot import has_stand_in
from fn_templating.devtools.plan.source import LiveDefinitions, LiveStore, Source, Unreadable
from fn_templating.devtools.simulator import remembered
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.diff import Edit
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import Fault

# How many XRs are read at once.
READERS = 8
_OLD_VALUES_HIDDEN = (
    "some old values are hidden, since they may have come from a secret: "
    "the plan shows those that it can get by running the live Composition"
)


class Fleet:
    """Plans a change for each XR of a source, and gathers the findings."""

    def __init__(self, change: Change, source: Source, secrets: SeenSecrets) -> None:
        self._change, self._source, self._secrets = change, source, secrets
        self._planned = change.compositions
        xrds = [one for one in change.documents if one.kind == XRD]
        project = change.project
        self._notes: set[str] = set()
        self._definitions = LiveDefinitions(
            Definitions([*project.crds, *project.xrds, *xrds]), self._definition
        )
        self._choice = Choice(self._planned, project.pipelines, source, self._definitions, self._prepare)
        self._choice_today = Choice([], [], source, self._definitions, self._prepare)
        self.roots = Roots(change, source, self._choice, self._definitions)
        self._found: list[Finding] = []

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

    def plan_each(self, roots: list[Object]) -> Iterator[None]:
        """Plan the XRs, yielding after each."""
        pool = ThreadPoolExecutor(READERS)
        try:
            for xr, reading in [(xr, pool.submit(read_family, self._source, xr)) for xr in roots]:
                try:
                    self._found += self._findings(reading.result())
                except Fault as fault:
                    self._found.append(about(xr, Verb.FAILING, fault_message(fault)))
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
                yield about(xr, Verb.UNKNOWN, message)
        for gap in gaps(family, unanswered, forecast.run.templates):
            yield about(xr, Verb.UNKNOWN, gap)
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
                unanswered: set[str] = set()
                run = self._cluster(pipeline, family, [], unanswered).reconcile().run
                # Without a Secret that it reads, a template may fall back on the live value, which proves nothing.
                return None if any(gaps(family, unanswered, run.templates)) else run
        return None

    def _is_withheld(self, edit: Edit) -> bool:
        """Whether an edit only differs from a snapshot's stand-in, so that it may be no change at all."""
        if is_withheld := isinstance(edit.live, str) and edit.new is not None and has_stand_in(edit.live):
            self._notes.add("the snapshot withholds secret values, so changes to them are not shown")
        return is_withheld

    def plan(self) -> Plan:
        roots = self.roots
        none = [f"no XR was found that uses the Composition {name}" for name in sorted(roots.unused)]
        notes = sorted(self._notes | self._choice.notes | roots.notes)
        return Plan(len(roots.reached), [*roots.findings, *self._found], [*none, *notes])
