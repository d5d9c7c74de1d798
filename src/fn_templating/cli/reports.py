"""What render tells the user about one run: its faults, warnings and delays."""

from collections.abc import Collection, Iterable

from fn_templating.cli import terminal
from fn_templating.devtools.lint.rendered import slips_in
from fn_templating.devtools.manifests.objects import manifest_in
from fn_templating.devtools.simulator.delays import delays, holds, ways_out
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.errors import abridged, and_more

_MOST_LISTED = 10


def brief(items: Iterable[str]) -> list[str]:
    return abridged(list(items), _MOST_LISTED)


def show_faults(run: Run) -> None:
    show_results(run, notes=True)
    for fault in run.faults:
        terminal.show_fault(fault, run.sources)


def show_results(run: Run, *, notes: bool) -> None:
    for caution in brief(map(terminal.fault_text, (*run.cautions, *slips_in(run)))):
        terminal.warn(caution)
    for result in run.results:
        if result.is_warning:
            terminal.warn(f"step {result.step}: {result.message}")
        elif notes:
            terminal.note(f"step {result.step}: {result.message}")


def show_remarks(run: Run, pipeline: Pipeline, *, notes: bool) -> None:
    """Print to standard error what the YAML does not show, such as warnings and resources that wait."""
    show_results(run, notes=notes)
    _show_delays(list(delays(run)), run)
    show_unvalidated(run, pipeline)


def show_holds(run: Run) -> None:
    _show_delays(holds(run), run)


def _show_delays(found: list[tuple[str, str]], run: Run) -> None:
    for label, sentence in found[:_MOST_LISTED]:
        terminal.note(sentence, label)
    for more in and_more(len(found), _MOST_LISTED):
        terminal.note(f"{more}; --simulate shows them all", found[_MOST_LISTED][0])
    show_ways_out(run)


def show_ways_out(*runs: Run) -> None:
    for way in dict.fromkeys(way for run in runs for way in ways_out(run)):
        terminal.note(way)


def show_unvalidated(run: Run, pipeline: Pipeline) -> None:
    if pipeline.validates:
        things = (one for thing in run.resources.values() for one in (thing, manifest_in(thing)) if one)
        kinds = {thing["kind"] for thing in things if not pipeline.definitions.known(thing)}
        if kinds:
            terminal.note(f"no definition was given for {', '.join(sorted(kinds))}: not validated")


def show_deletions(keys: Collection[str]) -> None:
    if keys:
        terminal.warn(
            f"observed and not desired, so Crossplane would delete: {', '.join(brief(sorted(keys)))}"
        )
