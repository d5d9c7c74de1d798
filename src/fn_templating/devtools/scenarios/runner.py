"""Playing the scenarios of a file, and giving a verdict on each."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path

from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests.files import (
    Document,
    read_documents,
)
from fn_templating.devtools.manifests.project import Project
from fn_templating.devtools.scenarios.expectations import Aftermath, unmet
from fn_templating.devtools.scenarios.following import unexpected
from fn_templating.devtools.scenarios.matching import Mismatch
from fn_templating.devtools.scenarios.model import Step, scenario_of
from fn_templating.devtools.scenarios.outages import Moment, Trial, try_outages
from fn_templating.devtools.scenarios.snapshots import Snapshots
from fn_templating.devtools.scenarios.stage import Stage
from fn_templating.devtools.simulator.delays import holds, ways_out
from fn_templating.devtools.simulator.made_up import Maker, plain, shaped
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.providers import entry_names, misspelt_entries
from fn_templating.errors import Fault


@dataclass
class Failure:
    """One reason why a scenario failed."""

    fault: Fault
    # The text of each template by its file name, for showing the line of the fault.
    sources: Mapping[str, str] = field(default_factory=dict)
    diff: list[str] = field(default_factory=list)


@dataclass
class Verdict:
    """The result of one scenario. A scenario stops at the first step that fails, since later steps build on it."""

    name: str
    steps_passed: int = 0
    failed_step: str | None = None
    failures: list[Failure] = field(default_factory=list)
    seconds: float = 0
    # `holds` says what was held at the end of each step, and `ways_out` says how to end those holds.
    holds: dict[str, list[str]] = field(default_factory=dict)
    ways_out: list[str] = field(default_factory=list)
    # None unless outages were asked for, and there was a settled state to start them from.
    trial: Trial | None = None
    # The keys and kinds of the resources that it composed.
    entry_names: set[str] = field(default_factory=set)
    # All that is printed about the verdict must go through this, which takes out secrets.
    redacted: Callable[[str], str] = str


@dataclass
class FileVerdict:
    """The results of all the scenarios in one file."""

    file: Path
    verdicts: list[Verdict] = field(default_factory=list)
    updated_snapshots: Path | None = None


def run_file(
    file: Path, nested: Sequence[Document] = (), *, update: bool = False, outages: bool = False
) -> FileVerdict:
    """Play each scenario in a file, where each is one YAML document. `nested` has Compositions for composed XRs."""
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
    """Fail the project file if all its scenarios pass, and an entry of its madeUp looks misspelt."""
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
    """Play a scenario with the kind of made-up values that its stored snapshots have.

    A snapshot may hold plain values. If playing with those still matches it, that verdict stands. Otherwise the
    scenario is played with shaped values.
    """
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
        stage, moments = Stage(scenario, document, nested, make), list[Moment]()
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
