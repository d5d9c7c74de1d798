"""Applying what is held to the desired state: fields of resources, whole resources, and the XR's reports."""

import base64
import functools
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.readiness import is_deleting
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Wait, shared
from fn_templating.data.wire.search import type_of
from fn_templating.function.desired.draft import Draft, Resource
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied, last_applied_status, last_authored
from fn_templating.function.desired.live_values import waiting_paths
from fn_templating.function.desired.outages import hidden as hidden_documents
from fn_templating.function.desired.outages import overlays, sources
from fn_templating.function.desired.outages.fields import (
    Held,
    Mode,
    held,
    may_change,
    mode_of,
    shrinking,
    with_choices,
    with_optional_stand_ins,
)
from fn_templating.function.desired.outages.weighing import Holds, in_order
from fn_templating.function.notes import CONNECTION_DATA, UncertainField
from fn_templating.function.outcome import Progress, State
from fn_templating.templates.documents.annotations import PREVIOUS_NAME, PROTECT
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches
from fn_templating.templates.tracing.doubt import TO_CHOICE, Doubt, Level, at_level, causes_of, changed, union
from fn_templating.templates.tracing.reach import (
    DocumentReach,
    Field,
    FieldPath,
    Hidden,
    Landing,
    Reach,
    may_meet,
)

_PROTECTION = ("metadata", "annotations", PROTECT)
# The fields by which a document with a new key takes over a live object.
_CLAIMS = (("metadata", "annotations", PREVIOUS_NAME), ("metadata", "name"), ("metadata", "namespace"))


def excuse_stand_ins(holds: Holds, keys: Keys) -> None:
    """Keep a live resource from waiting for values that the template asks for only in an outage."""
    for key, resource in keys.own.items():
        found = holds.documents.get(resource.document.number)
        if found and resource.document.absent and key in keys.given.observed.objects:
            resource.body = with_optional_stand_ins(resource.body, found.fields)


def possible_renames(holds: Holds, keys: Keys) -> dict[str, Hidden]:
    """By key, each new document whose name is uncertain, and so may be a live object whose key was dropped."""
    observed, found = keys.given.observed.objects, {}
    dropped = {type_of(live)[1] for key, live in observed.items() if not keys.is_composed(key)}
    for key, resource in keys.own.items() if dropped else ():
        reached, kind = holds.documents.get(resource.document.number), at(resource.body, "kind")
        if reached and key not in observed and isinstance(kind, str) and kind in dropped:
            claims = [one for one in with_choices(reached.fields) if one.path[:3] in _CLAIMS]
            if doubt := union(one.doubt for one in claims if mode_of(one) > Mode.NOTHING):
                found[key] = Hidden(doubt, kinds=(kind,))
    return found


def hold_fields(holds: Holds, keys: Keys, draft: Draft, *, replaces_freely: bool) -> None:
    """Hold the uncertain fields of this step's resources, and of earlier steps' that a hidden document could change.

    replaces_freely is true for Go, where a document needs no annotation to replace an earlier step's.
    """
    for resource in draft.composed:
        live = draft.observed.objects.get(resource.key)
        fields = _fields_of(resource, Reach(holds.documents, holds.hidden), draft)
        if live is not None and resource.state is not State.KEPT:
            _hold_resource(resource, live, fields, holds, draft)
        _pass_on(resource.key, fields, draft)
    for key, body in draft.request.desired.items():
        if key not in keys.own and keys.is_earlier(key):
            # Without an annotation, it could have the key only if the earlier document did not show.
            is_free = replaces_freely or _taken(key) in draft.given.earlier.uncertain_desired
            name = keys.name_of(key)
            overriding = [h for h in holds.hidden if is_free or h.merges or not h.kinds or name in h.keys]
            rivals = _rivals(overriding, key, name, body)
            fields = [field for one in rivals for field in _over_a_base(one)]
            fields += [*overlays.showing_through(body, body, fields)]
            if key in draft.observed.objects:
                hold_desired(key, fields, draft)
            _pass_on(key, fields, draft)


def _over_a_base(hidden: Hidden) -> list[Field]:
    """The fields that a hidden document could change. One whose key was chosen lists none, and could change any."""
    chosen = at_level(Level.CHOICE, causes_of(hidden.doubt, Level.CHOICE, Level.MISSING))
    return hidden_documents.fields_of(hidden) or [Field((HOLE,), Landing.MAYBE, chosen)] * bool(chosen)


def _taken(key: str) -> UncertainField:
    """The note which tells later steps that an uncertain decision gave this whole document."""
    return UncertainField((key,), False, False)


def _pass_on(key: str, fields: Sequence[Field], draft: Draft) -> None:
    """Note the uncertain fields for later steps, which may read the resource in `desired`."""
    is_taken = any(one.landing is Landing.TAKEN and one.path == ("kind",) for one in fields)
    found = {_taken(key)} if is_taken else set()
    for one in fields:
        if (is_stand_in := mode_of(one) > Mode.NOTHING) or not is_taken:
            found.add(UncertainField((key, *literal_start(one.path)), is_stand_in, False))
    draft.notes.uncertain_desired += sorted(found)


def literal_start(path: FieldPath) -> tuple[str, ...]:
    """The path, up to its first item or computed key."""
    return tuple(map(str, takewhile(lambda step: isinstance(step, str) and HOLE not in step, path)))


def pass_on_live_values(keys: Keys, draft: Draft) -> None:
    """Note where live values are sent. They may have the changes of a later step in them already."""
    replaced = {key for key, resource in keys.own.items() if resource.merge != "Patch"}
    notes, earlier = draft.notes, draft.given.earlier.uncertain_desired
    own = notes.uncertain_desired[len(earlier) :]
    notes.uncertain_desired = [*(one for one in earlier if one.path[0] not in replaced), *own]
    for key, resource in keys.own.items():
        if resource.state is State.KEPT:
            notes.uncertain_desired.append(UncertainField((key,), True, False))
        elif resource.waits and resource.body is not None:
            paths = waiting_paths(resource.document.body, (key,))
            notes.uncertain_desired += [UncertainField(tuple(map(str, p)), True, False) for p in paths]
    notes.uncertain_desired = [*dict.fromkeys(notes.uncertain_desired)]


def _hold_resource(resource: Resource, live: Any, fields: list[Field], holds: Holds, draft: Draft) -> None:
    found = holds.documents.get(resource.document.number)
    frozen = causes_of(holds.everything) | causes_of(
        found.identity if found else frozenset(), Level.CHOICE, Level.MISSING
    )
    if group_kind(resource.body) != group_kind(live):
        # The fields of one kind mean nothing to another.
        frozen |= causes_of(union(one.doubt for one in fields if one.path in overlays.TYPE_FIELDS))
    if resource.is_guessed:
        owners = [one for one in holds.hidden if hidden_documents.could_give(one, resource.key, live)]
        if owners:
            frozen |= causes_of(union(one.doubt for one in owners))
            doubt = (
                f"'{resource.key}' may belong to a hidden document, so '{resource.name}' leaves it as it is"
            )
            draft.warn(
                resource.document.lineno, f"{doubt} (hint: if not, add {PREVIOUS_NAME}: {resource.key})"
            )
    if frozen:
        result = Held(last_applied(live, resource.body), (), frozenset(frozen))
    else:
        result = _held(resource.body, live, fields)
    if result.causes:
        resource.state = State.KEPT if frozen else State.PARTIAL
        resource.held_fields, resource.held_for = result.fields, in_order(result.causes)
        resource.body = draft.resources[resource.key] = result.body
        draft.note_held(draft.progress_of(resource))


def _fields_of(resource: Resource, reach: Reach, draft: Draft) -> list[Field]:
    """Its own uncertain fields, and those of hidden documents that it may be standing in for."""
    found = reach.documents.get(resource.document.number)
    fields, others = list(found.fields) if found else [], list[Field]()
    is_taken = any(one.landing is Landing.TAKEN for one in fields)
    for hidden in reach.hidden if is_taken else (one for one in reach.hidden if resource.name in one.keys):
        if resource.name in hidden.keys:
            fields += (
                hidden_documents.fields_of(hidden)
                if causes_of(hidden.doubt, Level.CHOICE) or is_taken
                else ()
            )
        elif _rivals([hidden], resource.key, resource.name, resource.body):
            # It only may be the same resource. If it is, what it gives is lost, or differs by a choice.
            others += hidden_documents.fields_of(hidden)
    # A copy that is being kept is no base, except as the other branch of a decision that spans two steps.
    earlier = draft.given.earlier
    is_contested = resource.key in earlier.kept and bool(earlier.hiding(resource.name))
    if is_contested and not is_taken:
        # In an uncertain loop, the next pass stands for the one that gave this document.
        passes = _rivals(reach.hidden, resource.key, resource.name, resource.body)
        given = (one for hidden in passes for one in hidden_documents.fields_of(hidden))
        fields += (Field(one.path, Landing.TAKEN, changed(one.doubt, TO_CHOICE)) for one in given)
    has_base = resource.key not in earlier.kept or (is_contested and resource.merge != "Patch")
    base = draft.request.desired.get(resource.key) if has_base else None
    fields += found.from_passes if found and base is not None else ()
    fields += (
        _in_place_of_passes(resource, found, reach.hidden) if found and (found.loops or is_taken) else ()
    )
    maybe = [one._replace(landing=Landing.MAYBE) for one in others]
    fields = [*with_choices(fields, others, base), *maybe]
    # A value of false takes this annotation away, which even a test that is settled must not do.
    fields += [one._replace(landing=Landing.MAYBE) for one in fields if one.path == _PROTECTION]
    is_patch = resource.merge == "Patch"
    shown = overlays.showing_through(base, resource.body, fields) if is_patch else ()
    return [*fields, *shown, *overlays.covered(base, fields, replaces=not is_patch)]


def _in_place_of_passes(resource: Resource, found: DocumentReach, hidden: Sequence[Hidden]) -> list[Field]:
    """The choices in a document that a loop or a branch gave, where another pass could give it."""
    own = {run for run in found.loops if run.is_told_by(resource.name)}
    others = [one for one in hidden if one.kinds and not (one.runs and one.runs <= own)]
    rivals = _rivals(others, resource.key, resource.name, resource.body)
    if not (paths := [field.path for one in rivals for field in _over_a_base(one)]):
        return []
    read = {
        one.path for one in found.fields if one.landing is Landing.VALUE and one.path[:1] == ("metadata",)
    }
    return [
        one._replace(landing=Landing.VALUE)
        for one in (*found.from_passes, *found.fields)
        if one.landing is Landing.TAKEN and one.path not in read and any(may_meet(one.path, p) for p in paths)
    ]


def _rivals(hidden: Sequence[Hidden], key: str, name: str, body: Any) -> list[Hidden]:
    """The hidden documents that could be this same resource."""
    return [
        one
        for one in hidden
        if hidden_documents.could_give(one, key, body)
        or (
            hidden_documents.could_have_kind(one, at(body, "kind"))
            and any(matches(p, name) for p in one.keys)
        )
    ]


def hold_desired(key: str, fields: Sequence[Field], draft: Draft) -> None:
    """Hold fields of a live resource that is desired already."""
    body = draft.resources.get(key) or draft.request.desired[key]
    _send(key, _held(body, draft.observed.objects[key], fields), draft)


def _held(body: Any, live: Any, fields: Sequence[Field]) -> Held:
    fields = [*fields, *shrinking(fields, _decoded(body), _decoded(live))]
    if not any(may_change(one, body, live) for one in fields):  # Cutting the live object down is slow.
        return Held(body, (), frozenset())
    return held(body, last_authored(live, body), fields, live=live)


def _decoded(thing: Any) -> Any:
    """A Secret with the text of its data, so that lines can be counted. Any other object is left as it is."""
    if not isinstance(data := at(thing, "data"), dict) or group_kind(thing) != ("", "Secret"):
        return thing
    try:
        return {**thing, "data": _as_texts({name: base64.b64decode(text) for name, text in data.items()})}
    except (TypeError, ValueError):
        return thing


def _send(key: str, result: Held, draft: Draft) -> None:
    if result.causes:
        draft.resend(key, result.body)
        progress = Progress(key, State.PARTIAL, held_fields=result.fields, held_for=in_order(result.causes))
        draft.others = [*(other for other in draft.others if other.name != key), progress]
        draft.note_held(progress)


def hold_reports(holds: Holds, draft: Draft) -> None:
    """Hold the uncertain fields of the XR's status and connection details."""
    request = draft.request
    if holds.status:
        last = {name: value for name, value in last_applied_status(request.xr).items() if name != "debug"}
        written = sources.earlier_status(request)
        result = held(draft.status or written or {}, last, holds.status, is_report=True)
        if result.causes:
            draft.status = result.body
            _note_report("the XR's status", result, draft)
    hold_connection_data(holds.connection_details, draft)
    for key, fields in holds.connection_secrets.items():
        if draft.is_desired(key) and key in draft.observed.objects:
            hold_desired(key, fields, draft)
        _pass_on(key, fields, draft)


def hold_connection_data(fields: Sequence[Field], draft: Draft) -> None:
    """Hold the connection details of a legacy XR, which Crossplane itself publishes."""
    request = draft.request
    if fields and (stored := request.message.observed.composite.connection_details):
        given = {**request.message.desired.composite.connection_details, **draft.connection_details}
        new, old = _as_texts(given), _as_texts(stored)
        result = held(new, old, [*fields, *shrinking(fields, new, old)])
        if result.causes:
            draft.connection_details = {name: text.encode("latin-1") for name, text in result.body.items()}
            _note_report(CONNECTION_DATA, result, draft)


def _as_texts(details: Any) -> dict[str, str]:
    return {name: value.decode("latin-1") for name, value in details.items()}


def _note_report(name: str, result: Held, draft: Draft) -> None:
    progress = Progress(name, State.PARTIAL, is_resource=False)
    progress.held_fields, progress.held_for = result.fields, in_order(result.causes)
    draft.others.append(progress)
    draft.note_held(progress)


def keep_hidden(hidden: Sequence[Hidden], anything: Doubt, draft: Draft, *, auto_ready: bool) -> None:
    """Keep each live resource that no document gives, if a hidden one could have, or if it is protected."""
    if not (dropped := _dropped(draft)):
        return
    composing = [one for one in hidden if hidden_documents.composes(one, draft.request.xr)]
    causes_for = functools.cache(lambda *doubts: shared(in_order(causes_of(union((anything, *doubts))))))
    for key, live in dropped:
        doubts = [one.doubt for one in composing if hidden_documents.could_give(one, key, live)]
        doubts += (
            one.doubt for one in hidden if hidden_documents.could_give_connection_secret(one, key, live)
        )
        if causes := causes_for(*doubts):
            keep(key, draft, causes, auto_ready=auto_ready)
        elif at(live, "metadata", "annotations", PROTECT) == "true":
            keep(key, draft, (), auto_ready=auto_ready)


def hiding(hidden: Sequence[Hidden], keys: Keys, key: str) -> tuple[Wait, ...]:
    """The causes for which a document of this live resource may be hidden."""
    rivals = _rivals(hidden, key, keys.name_of(key), keys.given.observed.objects.get(key))
    return in_order(causes_of(union(one.doubt for one in rivals)))


def _dropped(draft: Draft) -> list[tuple[str, Any]]:
    """The live resources that nothing desires, except those being deleted, so `kubectl delete` ends a hold."""
    objects = draft.observed.objects
    if objects.keys() <= draft.resources.keys() and None not in draft.resources.values():
        return []
    return [
        (key, objects[key])
        for key in sorted(objects)
        if not draft.is_desired(key) and not is_deleting(objects[key])
    ]


def keep(key: str, draft: Draft, causes: tuple[Wait, ...], *, auto_ready: bool) -> None:
    """Send a live resource as it was last applied. With no causes, it is kept because it is protected."""
    draft.resources[key] = last_applied(draft.observed.objects[key])
    progress = Progress(key, State.KEPT, held_for=causes, is_protected=not causes)
    draft.others.append(progress)
    draft.notes.kept.add(key)
    draft.note_held(progress)
    # No document wants it, so unless something waits anyway, it must not be what keeps the XR from being ready.
    if not draft.notes.waiting or (auto_ready and draft.observed.is_ready(key)):
        draft.ready[key] = True
