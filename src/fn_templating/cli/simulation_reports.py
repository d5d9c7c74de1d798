"""What `render --simulate` prints: each pass, and how the simulation ended."""

from collections.abc import Iterator

from fn_templating.cli import terminal
from fn_templating.cli.reports import brief, show_faults, show_results, show_unvalidated, show_ways_out
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.devtools.simulator.delays import delays
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.providers import entry_names, misspelt_entries
from fn_templating.devtools.simulator.simulation import Round, Simulation
from fn_templating.errors import Fault
from fn_templating.function.desired.waiting import THE_TEMPLATE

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


def _shown(simulation: Simulation) -> list[Round]:
    """Give the rounds that are worth printing. The last is left out if it only found that nothing was left to do."""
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
        if fields := brief(made):
            terminal.note(f"these were made up: {', '.join(fields)}")
            terminal.note(
                f"if a made-up value is the cause, give a real one {_HOW_TO_GIVE}, or its type with --crds"
            )


def show_ending(simulation: Simulation, pipeline: Pipeline, *, err: bool) -> bool:
    """Say how the simulation ended. Give True if the XR became ready."""
    run = simulation.run
    if run.faults:
        show_simulated_faults(simulation)
        return False
    show_results(run, notes=True)
    show_ways_out(*(round_.reconcile.run for round_ in simulation.rounds))
    show_unvalidated(run, pipeline)
    for slip in misspelt_entries(pipeline.provided, entry_names(run.resources)):
        terminal.warn(f"{slip.message} here; {slip.hint}")
    if any(at(step.input, "kind") == "GoTemplate" for step in pipeline.steps):
        terminal.note("Go templates wait for nothing, so the fields that they read were not made up")
    if fault := simulation.restlessness():
        raise fault
    if untried := brief(_only_tested(run)):
        terminal.note(
            f"these are absent, and were not made up since nothing waits for them: {', '.join(untried)}; "
            f"give them {_HOW_TO_GIVE}"
        )
    if run.ready:
        passes = terminal.count(len(_shown(simulation)), "pass", "passes")
        summary = f"{passes}, with {terminal.count(len(run.resources), 'resource')}"
        terminal.say(f"{terminal.style('The XR is ready', fg='green', bold=True)} after {summary}.", err=err)
        return True
    reasons = "".join(f"\n  {reason}" for reason in brief(_reasons(simulation)))
    terminal.show_fault(Fault(f"stuck: nothing more changes, and the XR is not ready{reasons}"))
    return False


def _only_tested(run: Run) -> list[str]:
    """List the fields that are still absent and that nothing waits for, as when only a condition reads them."""
    waits = [wait for progress in run.progress.values() for wait in progress.waits]
    awaited = {(wait.key, wait.path[:length]) for wait in waits for length in range(len(wait.path) + 1)}
    return sorted(
        str(wait)
        for wait in run.absent
        if wait.key in run.resources and wait.key not in run.nested and (wait.key, wait.path) not in awaited
    )


def _reasons(simulation: Simulation) -> Iterator[str]:
    """Give a sentence for each reason why the XR is not ready."""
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
    """Whether a wait is a root cause. It is not if what it waits for is itself waiting, or is hidden by a wait."""
    if wait.key is None:
        return not name.startswith(THE_TEMPLATE) or wait.awaits not in (Awaits.STATUS, Awaits.CONTEXT)
    if wait.key in run.nested:
        return run.nested[wait.key].ready
    return wait.key in run.resources or not (wait.key in run.progress or run.hides(wait.key))


def _why_not(wait: Wait, simulation: Simulation) -> str:
    """Give the end of a sentence that says why the simulation could not satisfy a wait."""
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
