"""Saying what waits for what, and noticing waits that will never end."""

import graphlib
import hashlib
from collections.abc import Iterable, Iterator, Sequence

from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, SharedWaits, Wait, path_text
from fn_templating.data.wire.search import condition_status, may_mention
from fn_templating.errors import Fault, abridged, and_more, did_you_mean
from fn_templating.function.desired import readiness
from fn_templating.function.desired.draft import READINESS_NAMES, Condition, Draft
from fn_templating.function.desired.keys import Keys
from fn_templating.function.notes import Notes
from fn_templating.function.outcome import State
from fn_templating.function.request import Request
from fn_templating.templates.documents.annotations import PROTECT

RENDERED = "Rendered"
# What waits when it is not known which documents there will be.
THE_TEMPLATE = "the template"
_MOST_NAMES = 5
_MOST_CLAUSES = 10
_MOST_WARNINGS = 10


def listed(names: Iterable[object]) -> str:
    words = list(map(str, names))
    return " ".join([", ".join(words[:_MOST_NAMES]), *and_more(len(words), _MOST_NAMES)])


def describe(notes: Notes) -> str:
    """The message of the Rendered condition. It stays the same for as long as the same things wait or are held."""
    by_waits: dict[Sequence[Wait], list[str]] = {}
    for name in sorted(notes.waiting):
        by_waits.setdefault(notes.waiting[name].waits, []).append(name)
    clauses = [
        f"{listed(names)} {'waits' if len(names) == 1 else 'wait'} for {listed(waits)}"
        for waits, names in by_waits.items()
    ]
    if len(clauses) > _MOST_CLAUSES:
        clauses[_MOST_CLAUSES:] = [f"{sum(map(len, list(by_waits.values())[_MOST_CLAUSES:]))} more wait"]
    return "; ".join([*clauses, *_describe_held(notes)])


def _describe_held(notes: Notes) -> Iterator[str]:
    by_causes: dict[tuple[bool, Sequence[Wait]], list[str]] = {}
    protected = []
    for name, held in sorted(notes.held.items()):
        if held.is_protected:
            protected.append(name)
        else:
            what = f"{listed(held.held_fields)} of {name}" if held.held_fields else name
            by_causes.setdefault((bool(held.held_fields), held.held_for), []).append(what)
    clauses = [
        f"{'holding' if is_partial else 'keeping'} {listed(names)} while waiting for {listed(causes)}"
        for (is_partial, causes), names in by_causes.items()
    ]
    yield from abridged(clauses, _MOST_CLAUSES)
    if clauses:
        yield "to let go sooner, read the source with `current` or set `outages: Follow`"
    if protected:
        yield f"keeping {listed(protected)}, which no document gives, until the annotation {PROTECT} is removed"


def report(draft: Draft, *, even_if_complete: bool = True) -> None:
    """Set the Rendered condition and the XR's readiness. An Operation gets a warning instead."""
    request, notes = draft.request, draft.notes
    message = describe(notes) if notes.waiting or notes.held else ""
    if request.is_operation:
        _report_for_operation(message, draft)
        return
    earlier = draft.given.earlier
    _decide_readiness(draft, is_waiting=bool(notes.waiting))
    last_writer = _last_writer(request)
    if last_writer is not None and last_writer != _signature(request):
        return
    if message:
        signature = _signature(request) if request.follows_a_step else None
        reason = "Waiting" if notes.waiting else "Holding"
        draft.conditions.append(Condition(RENDERED, "False", reason, message, signature=signature or ""))
    elif even_if_complete or earlier or last_writer or _says_incomplete(request):
        signature = _signature(request) if earlier.waiting or earlier.held else None
        draft.conditions.append(Condition(RENDERED, "True", "Complete", signature=signature or ""))


def _report_for_operation(message: str, draft: Draft) -> None:
    """An Operation that succeeds never runs again, so a document that waits is a fault. Crossplane then retries.

    An `if` that is false because an object is missing is the template's own choice, and gets only a warning.
    """
    if draft.notes.waiting.keys() - {THE_TEMPLATE}:
        places = (one.location for one in draft.progress() if one.waits)
        awaited = {wait.awaits for one in draft.notes.waiting.values() for wait in one.waits}
        raise Fault(
            f"an Operation cannot wait, but {message}",
            hint="it applies all its resources at once, so move what must come later to another Operation"
            if awaited & {Awaits.READINESS, Awaits.PASSWORD}
            else "to go on without the value, use default, optional or {% if ... is defined %}",
            at=next(filter(None, places), None),
        )
    if message:
        draft.warn(None, f"left out: {message}")


def _says_incomplete(request: Request) -> bool:
    """Whether the XR has a Rendered condition that is not true. Unless we replace it, Crossplane leaves it there."""
    return may_mention(request.xr, RENDERED) and condition_status(request.xr, RENDERED) in (
        "False",
        "Unknown",
    )


def _decide_readiness(draft: Draft, *, is_waiting: bool) -> None:
    """Keep the XR unready while anything waits. Once nothing does, restore the readiness that steps stated."""
    notes, stated = draft.notes, draft.xr_ready
    if stated is None:
        stated = notes.readiness_without_waits
    if is_waiting:
        incoming = READINESS_NAMES[draft.request.message.desired.composite.ready]
        notes.readiness_without_waits, draft.xr_ready = incoming if stated is None else stated, False
    else:
        notes.readiness_without_waits, draft.xr_ready = None, stated


# Crossplane sets each step's conditions in turn, and renews the timestamp whenever two differ. So if two steps
# disagreed, the XR would be written, and reconciled again, for as long as it waited. No step knows that it is the
# last, so one that follows another signs its message, and the others keep quiet while that signature stands.


def _revision_mark(request: Request) -> str | None:
    """The start of a signature. It names the Composition revision, since the next one may not have that step."""
    spec = at(request.xr, "spec")
    revision = at(at(spec, "crossplane") or spec, "compositionRevisionRef", "name")
    return f" [step {hashlib.sha256(str(revision).encode()).hexdigest()[:4]}" if revision else None


def _signature(request: Request) -> str | None:
    mark = _revision_mark(request)
    return mark and f"{mark}{request.input_digest[:4]}]"


def _last_writer(request: Request) -> str | None:
    if not may_mention(request.xr, " [step ") or (mark := _revision_mark(request)) is None:
        return None
    _, found, rest = str(at(condition(request.xr, RENDERED), "message")).rpartition(mark)
    return found + rest if found else None


def refuse_cycles(keys: Keys, draft: Draft) -> None:
    """Raise a fault if resources that are not created yet wait for each other."""
    uncreated = {
        key: p for key, p in sorted(draft.notes.waiting.items()) if p.is_resource and p.state is State.WAITING
    }
    # Shared waits are a node of their own, so that their edges are not repeated for each resource.
    graph: dict[str | Sequence[Wait], list[str | Sequence[Wait]]] = {}

    def needed_for(waits: Sequence[Wait]) -> list[str | Sequence[Wait]]:
        return [needed for wait in waits if wait.key and (needed := keys.resolve(wait.key)) in uncreated]

    for key, progress in uncreated.items():
        if type(progress.waits) is SharedWaits:
            graph[key] = [progress.waits]
            if progress.waits not in graph:
                graph[progress.waits] = needed_for(progress.waits)
            continue
        graph[key] = needed_for(progress.waits)
        # A Secret that waits for another's password waits for its own too, and gets it then.
        # A patch that reads its base in `desired` gets it once the base's own waits are over.
        if all(
            wait.awaits in (Awaits.PASSWORD, Awaits.CREATION) for wait in progress.waits if wait.key == key
        ):
            graph[key] = [needed for needed in graph[key] if needed != key]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = [node for node in error.args[1][:0:-1] if isinstance(node, str)]
        cycle.append(cycle[0])
        raise Fault(
            f"resources wait for each other, so none can be created: {' -> '.join(cycle)}",
            hint="give one of the values a default, such as | default(none)",
            lineno=next((keys.own[key].document.lineno for key in cycle if key in keys.own), None),
        ) from None


def warn_of_endless_waits(keys: Keys, draft: Draft) -> None:
    """Warn of a wait for a key that nothing composes, or for a field that a ready resource lacks."""
    places: dict[Wait, object] = {}
    seen = set()
    for progress in draft.progress():
        if progress.location is not None and progress.waits not in seen:
            seen.add(progress.waits)
            for wait in progress.waits:
                places.setdefault(wait, progress.location)
    unknown: set[str] = set()
    for wait, place in places.items():
        if len(draft.warnings) >= _MOST_WARNINGS:
            break
        key = wait.key
        if key is None or key in unknown:
            continue
        if key not in draft.observed.objects:
            if not keys.is_composed(key) and not draft.notes.hiding(key):
                unknown.add(key)
                hint = did_you_mean(key, [*keys.names(), *draft.observed.objects])
                draft.warnings.append(_hinted(f"{place}: waiting for '{key}', which nothing composes", hint))
        elif wait.awaits in (Awaits.FIELD, Awaits.CONNECTION) and readiness.is_ready(key, keys):
            what = (
                path_text(wait.path)
                if wait.awaits is Awaits.FIELD
                else f"connection detail {path_text(wait.path)}"
            )
            message = f"{place}: '{key}' is ready, but has no {what.strip()}"
            draft.warnings.append(_hinted(message, _nearest_field(wait, draft)))


def _hinted(message: str, hint: str | None) -> str:
    return f"{message} (hint: {hint})" if hint else message


def _nearest_field(wait: Wait, draft: Draft) -> str | None:
    value: object = draft.observed.objects[wait.subject]
    if wait.awaits is Awaits.CONNECTION:
        value = dict(draft.request.message.observed.resources[wait.subject].connection_details)
        if not value:
            return "it needs spec.writeConnectionSecretToRef"
    for step in wait.path:
        if isinstance(value, dict) and step not in value:
            return did_you_mean(str(step), value)
        if not isinstance(value, dict) and not (isinstance(value, list) and step in range(len(value))):
            break
        value = value[step]  # type: ignore[index]
    return None
