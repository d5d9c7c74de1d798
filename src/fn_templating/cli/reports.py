"""What render says about a run, a simulation or a diff."""

from collections.abc import Collection, Iterable, Iterator

from fn_templating.cli import terminal
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.devtools.lint.rendered import slips_in
from fn_templating.devtools.manifests.objects import manifest_in
from fn_templating.devtools.simulator.delays import delays, holds, ways_out
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.providers import entry_names, misspelt_entries
from fn_templating.devtools.simulator.simulation import Round, Simulation
from fn_templating.errors import Fault, abridged, and_more
from fn_templating.function.desired.waiting import THE_TEMPLATE

_MOST_LISTED = 10
_HOW_TO_GIVE = "with -o or the project's madeUp"
_COLOURS = {
    "created": "green",
    "changed": "yellow",
    "DELETED": "red",
    "waiting": "cyan",
    "kept": "magenta",
    "held": "magenta",
}


def _label(word: str) -> str:
    return terminal.style(f"{word:<7}", fg=_COLOURS.get(word), bold=word.isupper(), dim=word not in _COLOURS)


def _brief(items: Iterable[str]) -> list[str]:
    return abridged(list(items), _MOST_LISTED)


def show_faults(run: Run) -> None:
    _show_results(run, notes=True)
    for fault in run.faults:
        terminal.show_fault(fault, run.sources)


def _show_results(run: Run, *, notes: bool) -> None:
    for caution in _brief(map(terminal.fault_text, (*run.cautions, *slips_in(run)))):
        terminal.warn(caution)
    for result in run.results:
        if result.is_warning:
            terminal.warn(f"step {result.step}: {result.message}")
        elif notes:
            terminal.note(f"step {result.step}: {result.message}")


def show_remarks(run: Run, pipeline: Pipeline, *, notes: bool) -> None:
    """On standard error, what the YAML does not show."""
    _show_results(run, notes=notes)
    _show_delays(list(delays(run)), run)
    _show_unvalidated(run, pipeline)


def show_holds(run: Run) -> None:
    _show_delays(holds(run), run)


def _show_delays(found: list[tuple[str, str]], run: Run) -> None:
    for label, sentence in found[:_MOST_LISTED]:
        terminal.note(sentence, label)
    for more in and_more(len(found), _MOST_LISTED):
        terminal.note(f"{more}; --simulate shows them all", found[_MOST_LISTED][0])
    _show_ways_out(run)


def _show_ways_out(*runs: Run) -> None:
    for way in dict.fromkeys(way for run in runs for way in ways_out(run)):
        terminal.note(way)


def _show_unvalidated(run: Run, pipeline: Pipeline) -> None:
    if pipeline.validates:
        things = (one for thing in run.resources.values() for one in (thing, manifest_in(thing)) if one)
        kinds = {thing["kind"] for thing in things if not pipeline.definitions.known(thing)}
        if kinds:
            terminal.note(f"no definition was given for {', '.join(sorted(kinds))}: not validated")


def show_deletions(keys: Collection[str]) -> None:
    if keys:
        terminal.warn(
            f"observed and not desired, so Crossplane would delete: {', '.join(_brief(sorted(keys)))}"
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
            *delays(done.run),
            *(("made up", f"{key}: {', '.join(made)}") for key, made in round_.made_up.items()),
        ]
        state = "failed" if done.run.faults else "ready" if done.run.ready else "not ready"
        lines = [
            f"{terminal.style(f'pass {number}', bold=True)}: {state}",
            *(f"  {_label(w)} {text}" for w, text in rows),
        ]
        terminal.say("\n".join(lines), err=err)


def show_simulated_faults(simulation: Simulation) -> None:
    if simulation.run.faults:
        show_faults(simulation.run)
        rounds = reversed(simulation.rounds)
        made = (
            f"{what} of {key}"
            for one in rounds
            for key, whats in one.made_up.items()
            for what in whats
            if what != "ready"
        )
        if fields := _brief(made):
            terminal.note(f"these were made up: {', '.join(fields)}")
            terminal.note(
                f"if a made-up value is the cause, give a real one {_HOW_TO_GIVE}, or its type with --crds"
            )


def show_ending(simulation: Simulation, pipeline: Pipeline, *, err: bool) -> bool:
    """Say how it ended, and whether that was well."""
    run = simulation.run
    if run.faults:
        show_simulated_faults(simulation)
        return False
    _show_results(run, notes=True)
    _show_ways_out(*(round_.reconcile.run for round_ in simulation.rounds))
    _show_unvalidated(run, pipeline)
    for slip in misspelt_entries(pipeline.provided, entry_names(run.resources)):
        terminal.warn(f"{slip.message} here; {slip.hint}")
    if any(at(step.input, "kind") == "GoTemplate" for step in pipeline.steps):
        terminal.note("Go templates wait for nothing, so the fields that they read were not made up")
    if fault := simulation.restlessness():
        raise fault
    if untried := _brief(_only_tested(run)):
        terminal.note(
            f"these are absent, and were not made up since nothing waits for them: {', '.join(untried)}; "
            f"give them {_HOW_TO_GIVE}"
        )
    if run.ready:
        passes = terminal.count(len(_shown(simulation)), "pass", "passes")
        summary = f"{passes}, with {terminal.count(len(run.resources), 'resource')}"
        terminal.say(f"{terminal.style('The XR is ready', fg='green', bold=True)} after {summary}.", err=err)
        return True
    reasons = "".join(f"\n  {reason}" for reason in _brief(_reasons(simulation)))
    terminal.show_fault(Fault(f"stuck: nothing more changes, and the XR is not ready{reasons}"))
    return False


def _only_tested(run: Run) -> list[str]:
    """The fields that a condition, a loop or a default found absent in the end."""
    waits = [wait for progress in run.progress.values() for wait in progress.waits]
    awaited = {(wait.key, wait.path[:length]) for wait in waits for length in range(len(wait.path) + 1)}
    return sorted(
        str(wait)
        for wait in run.absent
        if wait.key in run.resources and wait.key not in run.nested and (wait.key, wait.path) not in awaited
    )


def _reasons(simulation: Simulation) -> Iterator[str]:
    run = simulation.run
    waits = [(progress.name, wait) for _, progress in sorted(run.progress.items()) for wait in progress.waits]
    causes = [(name, wait) for name, wait in waits if _is_a_cause(name, wait, run)]
    for name, wait in causes or waits:
        yield f"{name} waits for {wait}{_why_not(wait, simulation)}"
    for key in (key for key in run.unready if key not in run.nested or run.nested[key].ready):
        yield f"no step marks {key} ready: look for a ready annotation, readiness: None or a skipped step"
    if not (waits or run.unready):
        yield "a step marks the XR itself not ready"


def _is_a_cause(name: str, wait: Wait, run: Run) -> bool:
    """A wait for something that itself waits, or is hidden by another wait, only passes the cause on."""
    if wait.key is None:
        return not name.startswith(THE_TEMPLATE) or wait.awaits not in (Awaits.STATUS, Awaits.CONTEXT)
    if wait.key in run.nested:
        return run.nested[wait.key].ready
    return wait.key in run.resources or not (wait.key in run.progress or run.hides(wait.key))


def _why_not(wait: Wait, simulation: Simulation) -> str:
    if wait in simulation.refused:
        return f": {simulation.refused[wait]}"
    if wait.awaits is Awaits.LOOKUP:
        return ": give that object with --required-resources"
    if wait.awaits is Awaits.LOOKUP_READINESS:
        return ": give that object a status that says so"
    run = simulation.run
    if wait.key in run.nested and wait.awaits is not Awaits.READINESS:
        return f": the Composition of {wait.key} has not written it"
    if wait.key is None or wait.key in run.resources or wait.key in run.progress:
        return ""
    return f": a condition hides {wait.key}" if run.hides(wait.key) else f": nothing composes {wait.key}"
