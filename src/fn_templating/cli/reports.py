"""What render says about a run, a simulation or a diff."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import click

from fn_templating.cli import terminal
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.simulator.apply import has_owned_fields
from fn_templating.devtools.simulator.diff import Change, Verb
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.simulation import Round, Simulation
from fn_templating.errors import Fault, abridged, and_more
from fn_templating.function.outcome import Progress, State

_MOST_LISTED = 10
_COLOURS = {"created": "green", "changed": "yellow", "DELETED": "red", "waiting": "cyan", "kept": "magenta"}


def _label(word: str) -> str:
    return click.style(f"{word:<7}", fg=_COLOURS.get(word), bold=word.isupper(), dim=word not in _COLOURS)


def _brief(items: Iterable[str]) -> list[str]:
    return abridged(list(items), _MOST_LISTED)


def _held(run: Run) -> Iterator[tuple[str, str]]:
    """A label and a sentence for each document that did not simply apply."""
    for progress in run.in_state(State.WAITING, State.PARTIAL, State.KEPT):
        yield "kept" if progress.state is State.KEPT else "waiting", _sentence(progress)


def _sentence(progress: Progress) -> str:
    waits = f"waits for {', '.join(_brief(map(str, progress.waits)))}" if progress.waits else ""
    if progress.state is State.KEPT:
        return f"{progress.name} stays as last applied{f', and {waits}' if waits else ''}"
    partial = progress.state is State.PARTIAL
    return f"{progress.name} {waits}{', and keeps its live values meanwhile' if partial else ''}"


def show_faults(run: Run) -> None:
    _show_results(run, notes=True)
    for fault in run.faults:
        terminal.show_fault(fault, run.sources)


def _show_results(run: Run, *, notes: bool) -> None:
    for caution in _brief(map(terminal.fault_text, run.cautions)):
        terminal.warn(caution)
    for result in run.results:
        if result.is_warning:
            terminal.warn(f"step {result.step}: {result.message}")
        elif notes:
            terminal.note(f"step {result.step}: {result.message}")


def show_remarks(run: Run, pipeline: Pipeline, *, notes: bool) -> None:
    """On standard error, what the YAML does not show."""
    _show_results(run, notes=notes)
    held = list(_held(run))
    for label, sentence in held[:_MOST_LISTED]:
        terminal.note(sentence, label)
    for more in and_more(len(held), _MOST_LISTED):
        terminal.note(f"{more}; --simulate shows them all", "waiting")
    _show_unvalidated(run, pipeline)


def _show_unvalidated(run: Run, pipeline: Pipeline) -> None:
    if pipeline.validates:
        kinds = {thing["kind"] for thing in run.resources.values() if not pipeline.definitions.of(thing)}
        if kinds:
            terminal.note(f"no definition was given for {', '.join(sorted(kinds))}: not validated")


def show_deletions(keys: Collection[str]) -> None:
    if keys:
        terminal.warn(
            f"observed and not desired, so Crossplane would delete: {', '.join(_brief(sorted(keys)))}"
        )


def show_changes(changes: list[Change], observed: Mapping[str, Object]) -> None:
    for change in changes:
        if change.verb is not Verb.UNCHANGED:
            word = change.verb.upper() if change.verb is Verb.DELETED else change.verb
            terminal.say(f"{_label(word)} {change.key} ({change.named})")
        if change.lines:
            terminal.say(terminal.coloured_diff(change.lines, "  ") + "\n")
    counts = Counter(change.verb for change in changes)
    terminal.say(", ".join(f"{counts[verb]} {verb}" for verb in Verb))
    compared = (change.key for change in changes if change.verb in (Verb.CHANGED, Verb.UNCHANGED))
    if blind := [key for key in compared if not has_owned_fields(observed[key])]:
        terminal.note(
            f"removed fields cannot be shown for {', '.join(_brief(blind))}, for want of managedFields: "
            "use kubectl get -o yaml --show-managed-fields"
        )


def _shown(simulation: Simulation) -> list[Round]:
    """Without the last pass, if all it did was to find nothing left to do."""
    last = simulation.rounds[-1].reconcile
    quiet = len(simulation.rounds) > 1 and not (last.wrote or last.run.faults)
    return simulation.rounds[:-1] if quiet else simulation.rounds


def show_passes(simulation: Simulation, *, err: bool) -> None:
    for number, round_ in enumerate(_shown(simulation), 1):
        done = round_.reconcile
        rows = [
            *(("created", f"{key} ({done.run.resources[key]['kind']})") for key in done.created),
            *(("changed", key) for key in done.changed),
            *(("DELETED", key) for key in done.deleted),
            *_held(done.run),
            *(("made up", f"{key}: {', '.join(made)}") for key, made in round_.made_up.items()),
        ]
        state = "failed" if done.run.faults else "ready" if done.run.ready else "not ready"
        lines = [
            f"{click.style(f'pass {number}', bold=True)}: {state}",
            *(f"  {_label(w)} {text}" for w, text in rows),
        ]
        terminal.say("\n".join(lines), err=err)


def show_simulated_faults(simulation: Simulation) -> None:
    if simulation.run.faults:
        show_faults(simulation.run)
        if any(round_.made_up for round_ in simulation.rounds):
            terminal.note("if a made-up value is the cause, give a real one with -o, or its type with --crds")


def show_ending(simulation: Simulation, pipeline: Pipeline, *, err: bool) -> bool:
    """Say how it ended, and whether that was well."""
    run = simulation.run
    if run.faults:
        show_simulated_faults(simulation)
        return False
    _show_results(run, notes=True)
    _show_unvalidated(run, pipeline)
    if any(at(step.input, "kind") == "GoTemplate" for step in pipeline.steps):
        terminal.note("Go templates wait for nothing, so the fields that they read were not made up")
    if fault := simulation.restlessness():
        raise fault
    if run.ready:
        passes = terminal.count(len(_shown(simulation)), "pass", "passes")
        summary = f"{passes}, with {terminal.count(len(run.resources), 'resource')}"
        terminal.say(f"{click.style('The XR is ready', fg='green', bold=True)} after {summary}.", err=err)
        return True
    reasons = "".join(f"\n  {reason}" for reason in _brief(_reasons(simulation)))
    terminal.show_fault(Fault(f"stuck: nothing more changes, and the XR is not ready{reasons}"))
    return False


def _reasons(simulation: Simulation) -> Iterator[str]:
    run = simulation.run
    waits = [(progress.name, wait) for _, progress in sorted(run.progress.items()) for wait in progress.waits]
    # What waits only for something else that waits is not a cause.
    causes = [
        (name, wait) for name, wait in waits if wait.key in run.resources or wait.key not in run.progress
    ]
    for name, wait in causes or waits:
        yield f"{name} waits for {wait}{_why_not(wait, simulation)}"
    for key in run.unready:
        yield f"no step marks {key} ready: look for a ready annotation, readiness: None or a skipped step"
    if not (waits or run.unready):
        yield "a step marks the XR itself not ready"


def _why_not(wait: Wait, simulation: Simulation) -> str:
    if wait in simulation.refused:
        return f": {simulation.refused[wait]}"
    if wait.awaits is Awaits.LOOKUP:
        return ": give that object with --required-resources"
    if wait.key is not None and wait.key not in (*simulation.run.resources, *simulation.run.progress):
        return f": nothing composes {wait.key}"
    return ""
