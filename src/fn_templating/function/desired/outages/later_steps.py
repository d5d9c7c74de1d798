"""Holding what hangs on a source that only a later step can judge.

A step may read a key that a later step composes, or a field of the XR's status that a later step writes. It cannot
tell whether these are settled, so it renders as if they were, and notes what it would hold if they were not. The
step that turns out to compose the key, or to write an uncertain value, then holds that.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fn_templating import limits
from fn_templating.data.kube.identity import CONNECTION_SECRET_TYPE
from fn_templating.data.kube.readiness import is_deleting
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.outages import keeping, sources
from fn_templating.function.desired.outages.fields import Mode, mode_of
from fn_templating.function.desired.outages.weighing import Holds, in_order
from fn_templating.function.notes import (
    CONNECTION_DATA,
    THE_CONTEXT,
    THE_STATUS,
    Dependent,
    Notes,
    UncertainField,
)
from fn_templating.function.scope.doubts import HIDDEN_RESOURCES
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import overlap
from fn_templating.templates.tracing.doubt import Level, at_level, causes_of
from fn_templating.templates.tracing.reach import Field, Landing


def note_dependents(holds: Holds, keys: Keys, draft: Draft, *, replaces_freely: bool) -> None:
    """Try each supposition on a copy of the draft, and note for later steps what it would hold."""
    for causes, is_stand_in, supposed in holds.suppositions:
        trial = replace(
            draft,
            notes=Notes(),
            resources=dict(draft.resources),
            composed=list(map(copy.copy, draft.composed)),
            ready={},
            others=[],
            warnings=[],
        )
        keeping.hold_fields(supposed, keys, trial, replaces_freely=replaces_freely)
        keeping.hold_reports(supposed._replace(status=()), trial)
        keeping.keep_hidden(supposed.hidden, supposed.over_every_deletion, trial, auto_ready=False)
        for key, progress in sorted(trial.notes.held.items()):
            paths = (
                () if key in trial.notes.kept else tuple(_differences(_sent(key, trial), _sent(key, draft)))
            )
            # A cause that is not among them follows from one that is, by way of a hidden document or the status.
            own = causes.intersection(progress.held_for) if causes.issuperset(progress.held_for) else causes
            draft.notes.dependents.append(Dependent(key, paths, in_order(own), is_stand_in))
        for key, fields in ((THE_CONTEXT, supposed.context), (THE_STATUS, supposed.status)):
            for one in fields:
                if own := causes.intersection(causes_of(one.doubt)):
                    paths, is_as_read = (keeping.literal_start(one.path),), mode_of(one) is Mode.NOTHING
                    draft.notes.dependents.append(
                        Dependent(key, paths, in_order(own), is_stand_in or is_as_read)
                    )


def _sent(key: str, draft: Draft) -> Any:
    if key == CONNECTION_DATA:
        return {**draft.request.message.desired.composite.connection_details, **draft.connection_details}
    return draft.resources.get(key) or draft.request.desired.get(key)


def _differences(held: Any, rendered: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    limits.check_depth(len(path))
    if isinstance(held, dict) and held and isinstance(rendered, dict | None):
        for key, member in held.items():
            yield from _differences(member, at(rendered, key), (*path, key))
    elif held != rendered:
        yield path


def hold_dependents(keys: Keys, draft: Draft, *, auto_ready: bool) -> None:
    """Hold what earlier steps noted, if this step shows that its source is unsettled."""
    dependents = draft.given.earlier.dependents
    while found := _newly_uncertain_status(dependents, keys, draft):
        draft.notes.uncertain_status += found
    for key, paths, causes, needs_stand_in in dependents:
        unsettled = keys.resolved(c for c in causes if _is_unsettled(c, needs_stand_in, keys, draft))
        if not unsettled or (key in keys.own and keys.own[key].merge != "Patch"):
            continue
        doubt, live = at_level(Level.CHOICE, unsettled), draft.observed.objects.get(key)
        fields = [Field(path, Landing.VALUE, doubt) for path in paths]
        if not paths and at(live, "type") == CONNECTION_SECRET_TYPE:
            # Steps add up to this one, so it may lack the share of the step that did not give it.
            fields = [Field(("data", HOLE), Landing.MAYBE, doubt)]
        if key == CONNECTION_DATA:
            keeping.hold_connection_data(fields, draft)
        elif live is not None and draft.is_desired(key):
            keeping.hold_desired(key, fields, draft)
        elif live is not None and not is_deleting(live):
            keeping.keep(key, draft, in_order(unsettled), auto_ready=auto_ready)


def _newly_uncertain_status(dependents: list[Dependent], keys: Keys, draft: Draft) -> list[UncertainField]:
    """The fields of the status that earlier steps made from a source which turns out to be unsettled."""
    found = {
        UncertainField(paths[0], True, False)
        for key, paths, causes, needs_stand_in in dependents
        if key == THE_STATUS and any(_is_unsettled(one, needs_stand_in, keys, draft) for one in causes)
    }
    return sorted(found.difference(draft.notes.uncertain_status))


def _is_unsettled(cause: Wait, needs_stand_in: bool, keys: Keys, draft: Draft) -> bool:
    if cause == HIDDEN_RESOURCES:
        return not draft.observed.objects.keys() >= {*keys.composed(), *draft.notes.hidden}
    if cause.awaits is not Awaits.STATUS:
        key = keys.resolve(cause.subject)
        return keys.is_composed(key) or bool(draft.notes.hiding(key))
    request = draft.request
    written = draft.status or sources.earlier_status(request)
    if sources.changes_status(written, request, cause.path):
        return True
    return sources.removes_status(written, draft.given, cause.path) or any(
        overlap(one.path, cause.path) and (one.is_stand_in or not needs_stand_in)
        for one in draft.notes.uncertain_status
    )
