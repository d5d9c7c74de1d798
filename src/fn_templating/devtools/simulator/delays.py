"""Sentences that say what a document waits for, and which of its live values are held."""

from collections.abc import Iterable, Iterator

from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import abridged
from fn_templating.function.outcome import Progress, State
from fn_templating.templates.documents.annotations import PROTECT

_MOST_LISTED = 10


def delays(run: Run) -> Iterator[tuple[str, str]]:
    """Give a label and a sentence for each document that waits, and for each that is held."""
    for progress in run.in_state(State.WAITING, State.PARTIAL, State.KEPT):
        if progress.waits:
            yield "kept" if progress.state is State.KEPT else "waiting", f"{progress.name} {_wait(progress)}"
        if is_held(progress):
            yield _hold(progress)


def holds(run: Run) -> list[tuple[str, str]]:
    """Give a label and a sentence for each document that is held by an outage or by `protect`."""
    return [_hold(progress) for progress in run.in_state(State.PARTIAL, State.KEPT) if is_held(progress)]


def is_held(progress: Progress) -> bool:
    return bool(progress.held_for) or progress.is_protected


def why_kept(progress: Progress) -> str:
    """Give every reason why a resource keeps live values, as the rest of a sentence that starts with its key."""
    reasons = [_wait(progress)] if progress.waits else []
    return "; ".join([*reasons, _what_is_held(progress)] if is_held(progress) else reasons)


def ways_out(run: Run) -> Iterator[str]:
    """Give advice on how to end each kind of hold that the run has."""
    if any(progress.held_for for progress in run.progress.values()):
        yield (
            "a hold ends when its source settles; "
            "to let go sooner, read the source with `current` or set `outages: Follow`"
        )
    if any(progress.is_protected for progress in run.progress.values()):
        yield f"to let a protected resource go, render it once without {PROTECT}, or remove that from the object"


def _wait(progress: Progress) -> str:
    waits = f"waits for {_listed(progress.waits)}"
    if progress.state is State.KEPT:
        return f"stays as last applied, and {waits}"
    return f"{waits}, and keeps its live values meanwhile" if progress.state is State.PARTIAL else waits


def _hold(progress: Progress) -> tuple[str, str]:
    return "kept" if progress.state is State.KEPT else "held", f"{progress.name} {_what_is_held(progress)}"


def _what_is_held(progress: Progress) -> str:
    if progress.is_protected:
        return "stays as last applied: no document gives it, but it is protected"
    what = (
        f"keeps its live {_listed(progress.held_fields)}" if progress.held_fields else "stays as last applied"
    )
    return f"{what} while waiting for {_listed(progress.held_for)}"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(abridged(list(map(str, items)), _MOST_LISTED))
