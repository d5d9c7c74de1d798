"""Playing scenarios."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path

from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests import compositions, definitions
from fn_templating.devtools.manifests.claims import as_xr
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.files import (
    Document,
    objects_in,
    of_kind,
    only,
    read_documents,
    read_objects,
)
from fn_templating.devtools.manifests.objects import Identity, Object, identity
from fn_templating.devtools.manifests.observed import sorted_by_owner
from fn_templating.devtools.manifests.project import Project, find_project
from fn_templating.devtools.scenarios.actions import Actions
from fn_templating.devtools.scenarios.expectations import Aftermath, unmet
from fn_templating.devtools.scenarios.following import unexpected
from fn_templating.devtools.scenarios.matching import Mismatch
from fn_templating.devtools.scenarios.model import Scenario, Step, scenario_of
from fn_templating.devtools.scenarios.outages import Moment, Trial, try_outages
from fn_templating.devtools.scenarios.snapshots import Snapshots
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.cluster import Cluster, Pass
from fn_templating.devtools.simulator.delays import holds, ways_out
from fn_templating.devtools.simulator.inputs import Inputs, named_objects
from fn_templating.devtools.simulator.made_up import Maker, plain, shaped
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.providers import entry_names, misspelt_entries
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault
from fn_templating.function.settings import Settings


@dataclass
class Failure:
    fault: Fault
    # Templates, for an excerpt.
    sources: Mapping[str, str] = field(default_factory=dict)
    diff: list[str] = field(default_factory=list)


@dataclass
class Verdict:
    """How one scenario went. It stops at the first step that fails, since the rest build on it."""

    name: str
    steps_passed: int = 0
    failed_step: str | None = None
    failures: list[Failure] = field(default_factory=list)
    seconds: float = 0
    # By the name of a step, what was held when it ended; and how holds of those kinds end.
    holds: dict[str, list[str]] = field(default_factory=dict)
    ways_out: list[str] = field(default_factory=list)
    # None unless outages were asked for, and there was a settled state to start them from.
    trial: Trial | None = None
    # The keys and kinds of the resources that it composed.
    entry_names: set[str] = field(default_factory=set)
    # Whatever is said of the verdict goes through this.
    redacted: Callable[[str], str] = str


@dataclass
class FileVerdict:
    file: Path
    verdicts: list[Verdict] = field(default_factory=list)
    updated_snapshots: Path | None = None


def run_file(
    file: Path, nested: Sequence[Document] = (), *, update: bool = False, outages: bool = False
) -> FileVerdict:
    """Play each scenario of a file: one to a YAML document. nested has Compositions for composed XRs."""
    played = FileVerdict(file)
    snapshots = Snapshots(file, update=update)
    try:
        documents = read_documents(file)
        if not documents:
            raise Fault(f"{file} holds no scenario")
        snapshots.load()
        for number, document in enumerate(documents, 1):
            name = str(at(document.data, "name") or f"scenario {number}")
            if any(verdict.name == name for verdict in played.verdicts):
                raise document.fault(f"an earlier scenario is named {name} too", "name")
            play = partial(_verdict, name, document, nested, snapshots, outages=outages)
            played.verdicts.append(_true_to_snapshots(name, play, snapshots))
        if snapshots.save([verdict.name for verdict in played.verdicts if verdict.failures]):
            played.updated_snapshots = snapshots.path
    except Fault as fault:
        played.verdicts.append(Verdict("the file", failures=[Failure(fault)]))
    return played


def check_made_up(project: Project, played: Sequence[FileVerdict]) -> FileVerdict | None:
    """A failure of the project file, if all its scenarios pass and an entry of madeUp looks misspelt."""
    verdicts = [verdict for one in played for verdict in one.verdicts]
    if project.file is None or any(verdict.failures for verdict in verdicts):
        return None
    names = {name for verdict in verdicts for name in verdict.entry_names}
    failures = list(map(Failure, misspelt_entries(project.settings.made_up, names)))

    def redacted(text: str) -> str:
        return reduce(lambda so_far, verdict: verdict.redacted(so_far), verdicts, text)

    verdict = Verdict("madeUp", failures=failures, redacted=redacted)
    return FileVerdict(project.file, [verdict]) if failures else None


def _true_to_snapshots(name: str, play: Callable[[Maker], Verdict], snapshots: Snapshots) -> Verdict:
    """A stored snapshot may hold plain made-up values. As long as it still matches them, the scenario keeps them."""
    if snapshots.has(name):
        verdict = play(plain)
        if not verdict.failures and snapshots.is_unchanged(name):
            return verdict
        snapshots.forget(name)
    return play(shaped)


def _verdict(
    name: str,
    document: Document,
    nested: Sequence[Document],
    snapshots: Snapshots,
    make: Maker,
    *,
    outages: bool,
) -> Verdict:
    verdict, started, source = Verdict(name), time.perf_counter(), document
    try:
        scenario = scenario_of(document)
        stage, moments = _Stage(scenario, document, nested, make), list[Moment]()
        verdict.redacted = stage.secrets.redacted
        for index, (step, step_name) in enumerate(zip(scenario.steps, scenario.step_names, strict=True)):
            verdict.failed_step, source = step_name, document.part("steps", index)
            after = stage.play(step, source)
            _note_holds(verdict, step_name, after.run)
            verdict.entry_names |= entry_names(after.resources)
            if outages and stage.cluster:
                moments.append(Moment(step_name, stage.cluster.copy(), after.run))
            differences = snapshots.check(name, step_name, after) if step.expect.snapshot else ()
            verdict.failures = _failures(step, source, after, differences)
            if verdict.failures:
                break
            verdict.steps_passed, verdict.failed_step = index + 1, None
        if not verdict.failures and (trial := try_outages(moments)):
            verdict.trial = trial
            verdict.failures = list(map(Failure, unexpected(trial, scenario.follows_outages, document)))
    except Fault as fault:
        verdict.failures.append(Failure(fault.at(source.location())))
    verdict.seconds = time.perf_counter() - started
    return verdict


def _note_holds(verdict: Verdict, step_name: str, run: Run) -> None:
    if held := holds(run):
        verdict.holds[step_name] = [sentence for _, sentence in held]
        verdict.ways_out += (way for way in ways_out(run) if way not in verdict.ways_out)


def _failures(
    step: Step, source: Document, after: Aftermath, differences: Iterable[Mismatch]
) -> list[Failure]:
    if after.run.faults and step.expect.error is None:
        return [Failure(fault, after.run.sources) for fault in after.run.faults]
    return [
        Failure(source.fault(f"{path_text(path)}: {message}", "expect", *path), diff=diff)
        for path, message, diff in (*unmet(step.expect, after), *differences)
    ]


class _Stage:
    """A scenario's cluster, from step to step."""

    def __init__(
        self, scenario: Scenario, document: Document, nested: Sequence[Document], make: Maker
    ) -> None:
        self._make = make
        self._steps_played = 0
        folder = Path(document.file).parent
        roots = tuple(folder / root for root in scenario.template_roots)
        self._settings = Settings(
            template_roots=roots or Settings.template_roots, new_password=self._password
        )
        self._inputs = inputs = _inputs(scenario, document, nested)
        self._pipeline = self._pipeline_of(inputs)
        self.secrets = self._pipeline.secrets
        self.cluster = None
        self._objects: dict[Identity, Object] = {identity(thing): thing for thing in inputs.objects()}
        if inputs.xr:
            observed, below = sorted_by_owner(inputs.observed, inputs.xr.data)
            self.cluster = Cluster(self._pipeline, inputs.xr.data, observed, self._objects.values(), below)
            self._objects = self.cluster.objects

    def _pipeline_of(self, inputs: Inputs) -> Pipeline:
        return inputs.pipeline(self._settings, "skipSteps: [{}]")

    def _switch(self, source: Document, cluster: Cluster) -> None:
        """Put a step's Compositions in place of those in use. The live resources stay, as in an upgrade."""
        inputs = self._inputs.with_compositions(_compositions(source))
        if inputs.xr and "composition" in source.data:
            xr = replace(inputs.xr, data=cluster.xr)
            subject = compositions.composition_for(xr, _objects(source, "composition"), "composition")
            inputs = replace(inputs, subject=subject)
        self._inputs = inputs
        cluster.pipeline = replace(self._pipeline_of(inputs), secrets=self.secrets)

    def _password(self, key: str, field_name: str, length: int, alphabet: str) -> str:
        """The same on every run, but not in every step, so that one which is made again shows."""
        stream = hashlib.shake_128(f"{self._steps_played}/{key}/{field_name}".encode()).digest(length)
        return "".join(alphabet[byte % len(alphabet)] for byte in stream)

    def play(self, step: Step, source: Document) -> Aftermath:
        self._steps_played += 1
        for thing in named_objects(_objects(source, "removeRequiredResources")):
            if self._objects.pop(identity(thing), None) is None:
                raise source.fault(f"there is no {identity(thing)} to remove", "removeRequiredResources")
        self._objects |= {
            identity(thing): thing for thing in named_objects(_objects(source, "requiredResources"))
        }
        if self.cluster is None:
            run = compose.render(self._pipeline, None, {}, Store(self._objects.values()))
            return Aftermath([Pass(run)], {} if run.faults else run.resources, {}, self.secrets)
        if step.model_fields_set & {"composition", "compositions"}:
            self._switch(source, self.cluster)
        actions = Actions(step, source, self.cluster, may_wait=self._steps_played == 1)
        simulation = simulate(
            self.cluster, providers=step.simulate, make=self._make, after_pass=actions.resume
        )
        if not simulation.run.faults:
            actions.check_done()
        if fault := simulation.restlessness():
            raise fault
        passes = [round_.reconcile for round_ in simulation.rounds]
        return Aftermath(passes, self.cluster.everything, self.cluster.xr, self.secrets, self.cluster.ready)


def _inputs(scenario: Scenario, document: Document, nested: Sequence[Document]) -> Inputs:
    def objects(name: str) -> list[Document]:
        return _objects(document, name)

    def the_xr(candidates: list[Document]) -> Document:
        definers = [*project.xrds, *crds, *others, *xrds]
        return as_xr(compositions.the_xr(objects("xr"), "xr"), [*definers, *candidates])

    xrds, others = objects("xrd"), [*nested, *objects("compositions")]
    crds = list(_definitions(document.part("crds"))) if "crds" in document.data else []
    xr = None
    names_no_subject = scenario.operation is None and scenario.composition is None
    project = find_project(Path(document.file), or_crossplanes=names_no_subject)
    if names_no_subject:
        if project.file is None:
            raise document.fault("the scenario needs a composition and an xr, or an operation")
        xr = the_xr(project.pipelines)
        subject = project.composition_for(xr)
    elif scenario.operation is None:
        xr = the_xr(candidates := objects("composition"))
        subject = compositions.composition_for(xr, candidates, "composition")
    else:
        subject = only(objects("operation"), "one Operation", "operation")
        if not compositions.is_operation(subject):
            raise subject.fault(f"expected an Operation, found kind {subject.kind}", "kind")
    watched = objects("watchedResource")
    inputs = Inputs(
        subject,
        xr,
        functions=objects("functions"),
        xrds=xrds,
        compositions=others,
        crds=crds,
        observed=objects("observedResources"),
        required=[*compositions.companions(objects("xr")), *objects("requiredResources")],
        credentials=objects("credentials"),
        watched=only(watched, "one watched object", "watchedResource") if watched else None,
        context=scenario.context,
        skipped_steps=scenario.skip_steps,
        other_versions=_versions(scenario, document, subject) if scenario.skip_steps else [],
        validates=bool(scenario.xrd or scenario.crds),
    ).within(project)
    return inputs.with_compositions(objects("compositions")) if names_no_subject else inputs


def _versions(scenario: Scenario, document: Document, first: Document) -> list[Document]:
    """Every Composition that the scenario starts with or switches to."""
    parts = [document, *(document.part("steps", index) for index in range(len(scenario.steps)))]
    names = ("composition", "compositions")
    return [first, *(one for part in parts for name in names for one in _objects(part, name))]


def _compositions(step: Document) -> list[Document]:
    found = _objects(step, "compositions")
    if "compositions" in step.data and not any(one.kind == "Composition" for one in found):
        raise step.fault("compositions names no Composition, so nothing would be switched", "compositions")
    return found


def _objects(document: Document, name: str) -> list[Document]:
    return list(_resolved(document.part(name))) if name in document.data else []


def _definitions(given: Document) -> Iterator[Document | ListedCrd]:
    for one in (
        [given.part(index) for index in range(len(given.data))] if isinstance(given.data, list) else [given]
    ):
        try:
            if isinstance(one.data, str):
                yield from definitions.read_definitions(Path(one.file).parent / one.data)
            else:
                yield from of_kind(list(_resolved(one)), definitions.KINDS)
        except Fault as fault:
            raise fault.at(one.location()) from None


def _resolved(given: Document) -> Iterator[Document]:
    """The objects that a path names, or that are written in place."""
    if isinstance(given.data, list):
        for index in range(len(given.data)):
            yield from _resolved(given.part(index))
    elif isinstance(given.data, str):
        try:
            yield from read_objects(Path(given.file).parent / given.data)
        except Fault as fault:
            raise fault.at(given.location()) from None
    else:
        yield from objects_in([given])
