"""From a rendering to the desired state. Both dialects take the same four steps, which `build` lists.

The order matters. Each step may change or keep only what the steps before it left, and the last reports on them all.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fn_templating.data.kube.identity import identity_waits
from fn_templating.data.kube.readiness import is_settled
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.errors import Fault
from fn_templating.function.desired import go_meta, readiness, usages, waiting
from fn_templating.function.desired.composite import CompositeWriter
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import GroupedDocuments
from fn_templating.function.desired.keys import Keys, check_kind
from fn_templating.function.desired.order import Order
from fn_templating.function.desired.outages import hidden as hidden_documents
from fn_templating.function.desired.outages import keeping, later_steps
from fn_templating.function.desired.outages.weighing import NOTHING_HELD, Holds, in_order
from fn_templating.function.desired.resources import place_resources
from fn_templating.function.outcome import Progress, State
from fn_templating.templates.documents.document import Document
from fn_templating.templates.tracing.doubt import Doubt, Level, at_level, union
from fn_templating.templates.tracing.reach import Hidden, Landing


class Rendering(NamedTuple):
    """The documents that a template gave, their keys, and what an outage holds of them."""

    documents: GroupedDocuments
    keys: Keys
    holds: Holds = NOTHING_HELD


class Options(NamedTuple):
    """The step's settings that bear on the desired state."""

    is_go: bool
    auto_ready: bool
    usages: bool = False
    is_blank: bool = False


def build(rendering: Rendering, options: Options) -> Draft:
    documents, keys, holds = rendering
    draft = Draft.of(keys.given)
    if options.is_blank and not all(map(draft.is_desired, draft.observed.objects)):
        # A script that fails to put the template into a Composition leaves it blank.
        raise Fault(
            "the template is empty, which would delete resources", hint="if you mean to, write a comment"
        )
    draft.notes.adopted, draft.status_documents = keys.adopted, documents.statuses
    hidden = [*holds.hidden, *_nameless(rendering, draft)]
    renames = keeping.possible_renames(holds, keys) if holds.documents else {}
    _place_documents(rendering, options, hidden, renames, draft)
    _hold_uncertain_values(rendering, options, hidden, draft)
    _keep_live_resources(rendering, options, hidden, renames, draft)
    _report(keys, options, draft)
    return draft


def _place_documents(
    rendering: Rendering, options: Options, hidden: list[Hidden], renames: dict[str, Hidden], draft: Draft
) -> None:
    """Put what each document gives into the draft, with live values in place of those that wait."""
    documents, keys, holds = rendering
    awaited = _awaited_documents(hidden, rendering) if hidden else []
    missing = _missing_values(rendering, renames) if holds.documents and not options.is_go else {}
    order = Order(keys, awaited, missing)
    if holds.documents:
        keeping.excuse_stand_ins(holds, keys)
    place_resources(keys, order, draft, auto_ready=options.auto_ready)
    if options.is_go:
        go_meta.write_go(documents, draft)
    elif documents.statuses or documents.metas:
        CompositeWriter(keys, order, draft).write(documents)


def _hold_uncertain_values(
    rendering: Rendering, options: Options, hidden: list[Hidden], draft: Draft
) -> None:
    """Put live values in place of those that depend on an unsettled source."""
    _, keys, holds = rendering
    if holds is not NOTHING_HELD:
        keeping.hold_fields(holds, keys, draft, replaces_freely=options.is_go)
        keeping.hold_reports(holds, draft)
        _note_uncertainty(hidden, rendering, draft, waits=not options.is_go)
    elif hidden:
        _note_uncertainty(hidden, rendering, draft, waits=False)
    for resource in draft.composed:
        if resource.body is not None and (live := draft.observed.objects.get(resource.key)) is not None:
            check_kind(resource, live)
    if draft.notes:
        keeping.pass_on_live_values(keys, draft)


def _keep_live_resources(
    rendering: Rendering, options: Options, hidden: list[Hidden], renames: dict[str, Hidden], draft: Draft
) -> None:
    """Add the Usages, and the live resources that no document gives but that must not be deleted."""
    (_, keys, holds), auto_ready = rendering, options.auto_ready
    if options.usages:
        usages.add_usages(keys, draft, holds.reached, auto_ready=auto_ready)
    if draft.given.earlier.dependents:
        later_steps.hold_dependents(keys, draft, auto_ready=auto_ready)
    anything = holds.everything
    if holds is not NOTHING_HELD or draft.notes.waiting or draft.context_waits_for:
        hidden = [*hidden, *_unknown_names(draft), *renames.values()]
        anything = _holds_every_deletion(holds, draft)
    keeping.keep_hidden(hidden, anything, draft, auto_ready=auto_ready)
    if (draft.notes.held or holds.hidden) and (options.usages or draft.given.earlier.dependents):
        for key, causes in usages.of_held_resources(draft, partial(keeping.hiding, holds.hidden, keys)):
            keeping.keep(key, draft, causes, auto_ready=auto_ready)
    if options.usages:
        usages.cancel_replays(draft)
    if holds.suppositions:
        later_steps.note_dependents(holds, keys, draft, replaces_freely=options.is_go)


def _report(keys: Keys, options: Options, draft: Draft) -> None:
    """Write the XR's conditions and readiness, which tell its owner what waits and what is held."""
    if waiting.THE_TEMPLATE in draft.given.earlier.waiting:
        _end_settled_waits(keys, draft)
    if draft.notes.waiting and not options.is_go:
        waiting.refuse_cycles(keys, draft)
        waiting.warn_of_endless_waits(keys, draft)
    waiting.report(draft, even_if_complete=not options.is_go)
    if options.auto_ready:
        readiness.report_unsynced(draft)


def _waits_as_doubt(waits: tuple[Wait, ...]) -> Doubt:
    return at_level(Level.MISSING, waits)


def _nameless(rendering: Rendering, draft: Draft) -> list[Hidden]:
    """Treat each document whose key waits as hidden. Unless the trace says what that key looks like, it could be
    any.
    """
    hidden = []
    for document in rendering.documents.nameless:
        waits = rendering.keys.resolved(document.waits)
        draft.note_waiting(f"the document at {draft.locate(document.lineno)}", document, waits)
        reached = rendering.holds.documents.get(document.number)
        if document.stopped or reached is None or not reached.identity:
            hidden.append(
                Hidden(_waits_as_doubt(waits), kinds=() if document.stopped else _kind_of(document))
            )
    return hidden


def _kind_of(document: Document) -> tuple[str, ...]:
    kind = at(document.body, "kind")
    return (kind,) if isinstance(kind, str) else ()


def _unknown_names(draft: Draft) -> list[Hidden]:
    """Treat each document whose name waits as hidden, since it may turn out to take over a live object of its kind."""
    return [
        Hidden(_waits_as_doubt(resource.waits), kinds=_kind_of(resource.document))
        for resource in (draft.composed if draft.notes.waiting else ())
        if resource.state is State.WAITING and identity_waits(resource.document.body)
    ]


def _awaited_documents(hidden: list[Hidden], rendering: Rendering) -> list[tuple[Hidden, tuple[Wait, ...]]]:
    """The hidden documents that could compose something new, each with what must happen before it shows."""
    holds, keys = rendering.holds, rendering.keys
    found = []
    for number, one in enumerate(hidden):
        is_new = not one.keys or not all(keys.is_composed(keys.resolve(key)) for key in one.keys)
        is_traced = number < len(holds.hidden)
        waits = holds.awaited_in(one.doubt) if is_traced else in_order(cause for _, cause in one.doubt)
        if waits and is_new and hidden_documents.composes(one, keys.given.request.xr):
            found.append((one, waits))
    return found


def _missing_values(rendering: Rendering, renames: dict[str, Hidden]) -> dict[str, tuple[Wait, ...]]:
    """For each key, the unsettled sources that a new resource should wait for.

    They are the sources of empty values that its document prints or loops over, and of a `previous-name` that is not
    known yet.
    """
    holds = rendering.holds
    found = {}
    for key, resource in rendering.keys.own.items():
        if reached := holds.documents.get(resource.document.number):
            doubt = union(one.doubt for one in reached.fields if one.landing is not Landing.TAKEN)
            found[key] = holds.awaited_in(doubt, Level.MISSING)
    for key, renamed in renames.items():
        found[key] = in_order((*found[key], *holds.awaited_in(renamed.doubt)))
    return found


def _note_uncertainty(hidden: list[Hidden], rendering: Rendering, draft: Draft, *, waits: bool) -> None:
    """Tell later steps what is uncertain. With `waits`, also keep the XR unready while documents may be hidden."""
    notes, holds = draft.notes, rendering.holds
    awaited = dict(_awaited_documents(hidden, rendering))
    for one in hidden:
        if hidden_documents.composes(one, draft.request.xr):
            for pattern in hidden_documents.key_patterns(one):
                notes.hidden[pattern] = in_order((*notes.hidden.get(pattern, ()), *awaited.get(one, ())))
    notes.uncertain_status = list(holds.uncertain_status or notes.uncertain_status)
    notes.uncertain_context += holds.uncertain_context
    notes.unready.update(holds.unready)
    causes = [cause for one in holds.hidden for cause in awaited.get(one, ())]
    if waits and (causes := [*causes, *holds.awaited_in(holds.everything)]):
        earlier = notes.waiting.get(waiting.THE_TEMPLATE)
        progress = Progress(waiting.THE_TEMPLATE, State.WAITING, waits=in_order(causes), is_resource=False)
        draft.others.append(progress)
        every = in_order((*(earlier.waits if earlier else ()), *causes))
        notes.waiting[progress.name] = Progress(progress.name, State.WAITING, waits=every, is_resource=False)


def _end_settled_waits(keys: Keys, draft: Draft) -> None:
    """End an earlier step's waits for resources that this step's `ready` annotations call ready.

    The earlier step cannot see those annotations, and would keep the XR unready for ever.
    """

    def is_over(wait: Wait) -> bool:
        live = draft.observed.objects.get(wait.subject) if wait.awaits is Awaits.READINESS else None
        return (
            live is not None
            and wait.subject in keys.own
            and is_settled(live, readiness.stated(wait.subject, keys))
        )

    progress = draft.notes.waiting.pop(waiting.THE_TEMPLATE)
    if waits := tuple(wait for wait in progress.waits if not is_over(wait)):
        draft.notes.waiting[progress.name] = replace(progress, waits=waits)


def _holds_every_deletion(holds: Holds, draft: Draft) -> Doubt:
    """The causes for which nothing at all may be deleted. A wait() is one, as it can stop any document."""
    stopped = (r.waits for r in (draft.composed if draft.notes.waiting else ()) if r.document.stopped)
    waits = (*draft.context_waits_for, *(wait for group in stopped for wait in group))
    return holds.over_every_deletion | _waits_as_doubt(waits)
