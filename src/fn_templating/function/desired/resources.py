"""Deciding what is sent for each document that composes a resource."""

from itertools import chain
from typing import Any

from fn_templating.data.kube.identity import group_kind, identity_waits, kind_text
from fn_templating.data.kube.readiness import is_deleting
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function.desired import live_values, readiness
from fn_templating.function.desired.draft import Draft, Resource
from fn_templating.function.desired.grouping import with_strings
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied
from fn_templating.function.desired.order import Order
from fn_templating.function.outcome import Progress, State
from fn_templating.templates.documents import annotations


def place_resources(keys: Keys, order: Order, draft: Draft, *, auto_ready: bool) -> None:
    """Put each document's body and readiness into the draft. One that waits is left out, or keeps its live values."""
    observed = draft.observed
    follows_others = bool(draft.request.message.desired.resources or draft.notes)
    unready = observed.unready() if auto_ready else ()
    for key, resource in keys.own.items():
        live = observed.objects.get(key)
        if live is None or resource.after or resource.document.absent:
            _add_waits(resource, keys, order, is_live=live is not None)
        inherited = (
            _join_earlier_steps(resource, keys, draft)
            if follows_others or resource.merge == "Patch"
            else None
        )
        if resource.waits:
            _hold_back(resource, live, draft)
        is_new = live is None and resource.body is not None
        if is_new and draft.request.is_operation and not at(resource.body, "metadata", "name"):
            raise Fault("an Operation's resources need metadata.name", lineno=resource.document.lineno)
        draft.resources[key] = resource.body
        ready = inherited if resource.ready is None else resource.ready
        if ready is None and auto_ready and live is not None and key not in unready:
            ready = True
        if isinstance(ready, bool):
            draft.ready[key] = ready
        draft.composed.append(resource)
    _update_notes(keys, draft)


def _add_waits(resource: Resource, keys: Keys, order: Order, *, is_live: bool) -> None:
    """A resource waits for the values that it prints. Until it exists, it also waits for its turn."""
    key = resource.key
    if resource.document.absent:
        resource.waits += keys.resolved(resource.document.waits)
    if resource.after:
        resource.uses |= frozenset(order.keys_for(resource.after, key))
        if not is_live:
            resource.waits += order.waits_for(resource.after, key)
    if not is_live:
        resource.waits += order.waits_for_values(key, resource.waits)


def _update_notes(keys: Keys, draft: Draft) -> None:
    """Note what waits. What an earlier step held is released if this step composes it anew."""
    notes = draft.notes
    for key in [key for key in notes.held if key in keys.own and keys.own[key].merge != "Patch"]:
        notes.release(key)
    for resource in draft.composed:
        if resource.waits:
            notes.waiting[resource.key] = Progress(resource.key, resource.state, waits=resource.waits)


def _join_earlier_steps(resource: Resource, keys: Keys, draft: Draft) -> bool | None:
    """Apply the merge annotation. Returns the readiness that a patch inherits."""
    key, notes, lineno = resource.key, draft.notes, resource.document.lineno
    if resource.merge != "Patch":
        if taker := next((name for name, old in notes.adopted.items() if old == resource.name), None):
            raise Fault(
                f"'{taker}', of an earlier step, took over the live object under the key '{key}'",
                hint=f"if it is a new resource, annotate it with {annotations.PREVIOUS_NAME}: {taker}",
                lineno=lineno,
            )
        if resource.merge is None and (keys.is_earlier(key) or key in notes.adopted):
            raise Fault(
                f"an earlier step already composes '{key}'",
                hint=f"choose another key, or annotate this document with {annotations.MERGE}: Patch or Replace",
                lineno=lineno,
            )
        notes.waiting.pop(key, None)
        return None
    earlier, hiding = notes.waiting.get(key), notes.hiding(resource.name)
    if key in draft.request.desired:
        # The document too, so that redaction knows a Secret whose kind is inherited.
        resource.body = resource.document.body = _patched(draft.request.desired[key], resource)
        if earlier is not None:
            resource.state = earlier.state
    elif notes.left_out(key) or hiding:
        resource.state = State.WAITING
        if not (earlier or any(hiding)):  # Its document may never show, so nothing waits for it.
            resource.body = None
    else:
        known = [name for name in keys.names() if name != key]
        raise Fault(
            f"no earlier step composes '{key}', so it cannot be patched",
            hint=did_you_mean(key, known),
            lineno=lineno,
        )
    reasons = earlier.waits if earlier else chain(*hiding) if resource.state is State.WAITING else ()
    resource.waits = tuple(dict.fromkeys((*reasons, *resource.waits)))
    return readiness.stated_earlier(key, draft.given)


def _patched(base: Any, resource: Resource) -> Any:
    body = deep_merge(base, resource.body, null_removes=True)
    if not identity_waits(body) and group_kind(body) != group_kind(base):
        raise Fault(
            f"'{resource.key}' is a {kind_text(base)}, and a patch cannot change that",
            lineno=resource.document.lineno,
        )
    return with_strings(body, resource.document)


def _hold_back(resource: Resource, live: Any, draft: Draft) -> None:
    """For a resource that waits: leave it out if it is new, and otherwise fill it from the live object."""
    is_whole = live is None or resource.is_stopped or resource.state is State.WAITING
    body = None if is_whole else live_values.with_live_values(resource.body, live)
    if live is None or (body is None and is_deleting(live)):
        resource.state, resource.body = State.WAITING, None
    elif body is None:
        resource.state, resource.body = State.KEPT, last_applied(live, resource.body)
    else:
        resource.body = body
        resource.state = State.PARTIAL if resource.state is State.APPLIED else resource.state
