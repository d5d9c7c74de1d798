"""Deciding what is sent for each document that composes a resource."""

import fnmatch
from typing import Any

from fn_templating import limits
from fn_templating.documents import annotations
from fn_templating.errors import Fault, did_you_mean
from fn_templating.kube.identity import group_kind, kind_text
from fn_templating.outcome import Progress, State
from fn_templating.postpass import live_values, readiness
from fn_templating.postpass.draft import Draft, Resource
from fn_templating.postpass.keys import Keys, check_kind, identity_parts
from fn_templating.postpass.last_applied import last_applied
from fn_templating.postpass.sorting import with_strings
from fn_templating.values.absent import Absent, Awaits, Wait
from fn_templating.values.data import deep_merge
from fn_templating.wire.decode import at


def resolved(waits: tuple[Wait, ...], keys: Keys) -> tuple[Wait, ...]:
    """With whole keys, so that a wait reads the same before and after its resource exists."""
    return tuple(
        dict.fromkeys(w if w.key is None else w._replace(subject=keys.resolve(w.key)) for w in waits)
    )


class Order:
    """The `after` annotation."""

    def __init__(self, keys: Keys, draft: Draft) -> None:
        self._keys = keys
        self._draft = draft
        self._matches: dict[str, list[str]] = {}

    def keys_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> list[str]:
        found = []
        for pattern in patterns:
            if "*" not in pattern and "?" not in pattern and "[" not in pattern:
                found.append(self._keys.resolve(pattern))
                continue
            if pattern not in self._matches:
                names = self._keys.names()
                self._matches[pattern] = sorted(
                    names[name] for name in names if fnmatch.fnmatchcase(name, pattern)
                )
            found += (key for key in self._matches[pattern] if key != own_key)
            limits.tick()
        return found

    def waits_for(self, after: list[str]) -> tuple[Wait, ...]:
        return tuple(
            Wait(Awaits.READINESS, key)
            for key in after
            if not readiness.is_ready(key, self._keys, self._draft)
        )


def place_resources(keys: Keys, order: Order, draft: Draft, *, auto_ready: bool) -> None:
    observed, notes = draft.observed, draft.notes
    follows_others = bool(draft.request.message.desired.resources or notes)
    for key, resource in keys.own.items():
        live = observed.objects.get(key)
        if resource.document.absent:
            resource.waits = resolved(resource.document.waits, keys)
        if resource.after:
            after = order.keys_for(resource.after, key)
            resource.uses |= frozenset(after)
            if live is None:
                resource.waits += order.waits_for(after)
        inherited = (
            _join_earlier_steps(resource, keys, draft)
            if follows_others or resource.merge == "Patch"
            else None
        )
        if resource.waits:
            _hold_back(resource, live, draft)
        if resource.body is not None:
            if live is not None:
                check_kind(resource, live)
            elif draft.request.is_operation and not at(resource.body, "metadata", "name"):
                raise Fault("an Operation's resources need metadata.name", site=resource.document.site)
        draft.resources[key] = resource.body
        ready = inherited if resource.ready is None else resource.ready
        if ready is None and auto_ready and live is not None and observed.is_ready(key):
            ready = True
        if isinstance(ready, bool):
            draft.ready[key] = ready
        draft.composed.append(resource)
    if follows_others:
        notes.kept.difference_update(key for key, resource in keys.own.items() if resource.merge != "Patch")
    for resource in draft.composed:
        if resource.waits:
            notes.waiting[resource.key] = Progress(resource.key, resource.state, waits=resource.waits)


def _join_earlier_steps(resource: Resource, keys: Keys, draft: Draft) -> bool | None:
    """Apply the merge annotation. Returns the readiness that a patch inherits."""
    key, notes, site = resource.key, draft.notes, resource.document.site
    if resource.merge != "Patch":
        if resource.merge is None and (keys.is_earlier(key) or key in notes.adopted):
            raise Fault(
                f"an earlier step already composes '{key}'",
                hint=f"choose another key, or annotate this document with {annotations.MERGE}: Patch or Replace",
                site=site,
            )
        notes.waiting.pop(key, None)
        return None
    earlier = notes.waiting.get(key)
    if key in draft.request.desired:
        resource.body = _patched(draft.request.desired[key], resource)
        if earlier is not None:
            resource.state = earlier.state
    elif notes.left_out(key) or notes.holds:
        # A guard in an earlier step may be hiding the document until its own wait ends.
        resource.state = State.WAITING
    else:
        known = [name for name in keys.names() if name != key]
        raise Fault(
            f"no earlier step composes '{key}', so it cannot be patched",
            hint=did_you_mean(key, known),
            site=site,
        )
    reasons = earlier.waits if earlier else notes.holds if resource.state is State.WAITING else ()
    resource.waits = tuple(dict.fromkeys((*reasons, *resource.waits)))
    return readiness.stated_earlier(key, draft)


def _patched(base: Any, resource: Resource) -> Any:
    body = deep_merge(base, resource.body, null_removes=True)
    if not any(isinstance(part, Absent) for part in identity_parts(body)) and group_kind(body) != group_kind(
        base
    ):
        raise Fault(
            f"'{resource.key}' is a {kind_text(base)}, and a patch cannot change that",
            site=resource.document.site,
        )
    return with_strings(body, resource.document)


def _hold_back(resource: Resource, live: Any, draft: Draft) -> None:
    if live is None:
        resource.state, resource.body = State.WAITING, None
        return
    is_whole = resource.document.stopped or resource.state is State.WAITING
    body = None if is_whole else live_values.with_live_values(resource.body, live)
    if body is None:
        resource.state, resource.body = State.KEPT, last_applied(live, resource.body)
    else:
        resource.body = body
        resource.state = State.PARTIAL if resource.state is State.APPLIED else resource.state
