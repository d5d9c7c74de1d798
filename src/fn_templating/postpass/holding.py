"""Deferring deletions while the template may be hiding documents that it still wants."""

from fn_templating.outcome import Progress, State
from fn_templating.postpass import readiness
from fn_templating.postpass.draft import Draft
from fn_templating.postpass.keys import Keys, identity_parts
from fn_templating.postpass.last_applied import last_applied
from fn_templating.postpass.resources import resolved
from fn_templating.postpass.sorting import Sorted
from fn_templating.values.absent import Absent, Awaits, Wait


def hold_deletions(
    documents: Sorted, found_absent: set[str], keys: Keys, draft: Draft, *, auto_ready: bool
) -> None:
    """draft.notes.holds already has the reasons that earlier steps and a waiting Context gave."""
    holds = draft.notes.holds
    for document in documents.nameless:
        waits = resolved(document.waits, keys)
        draft.note_waiting(f"the document at {draft.locate(document.site)}", document, waits)
        holds += waits
    for resource in draft.composed:
        # A wait() may stand in for documents, and an unknown name may be that of a live object to adopt.
        if resource.waits and (
            resource.document.stopped
            or (resource.state is State.WAITING and _is_unidentified(resource.document.body))
        ):
            holds += resource.waits
    unready = {keys.resolve(name) for name in draft.observed.found_unready}
    unready |= {
        key
        for name in found_absent | documents.keys_rest_on
        if not readiness.is_ready(key := keys.resolve(name), keys, draft)
    }
    holds += (Wait(Awaits.READINESS, key) for key in sorted(unready) if keys.is_composed(key))
    # A later step may compose these, so what hangs on them stays. If none does, they go now and the rest next time.
    foreign = sorted(key for key in unready if key in draft.observed.objects and not keys.is_composed(key))
    spared = set() if holds else set(foreign)
    holds[:] = dict.fromkeys(holds)
    if holds or foreign:
        waits = (*holds, *(Wait(Awaits.READINESS, key) for key in foreign if not holds))
        if keep_observed(draft, waits, but=spared, auto_ready=auto_ready):
            holds[:] = waits


def _is_unidentified(body: object) -> bool:
    return any(isinstance(part, Absent) for part in identity_parts(body))


def keep_observed(draft: Draft, waits: tuple[Wait, ...], *, but: set[str], auto_ready: bool) -> bool:
    """Send every live resource that is not desired as it was last applied. Returns whether there was one."""
    kept = sorted(key for key in draft.observed.objects if not draft.is_desired(key) and key not in but)
    for key in kept:
        draft.resources[key] = last_applied(draft.observed.objects[key])
        draft.others.append(Progress(key, State.KEPT, waits=waits))
        if auto_ready and draft.observed.is_ready(key):
            draft.ready[key] = True
    draft.notes.kept.update(kept)
    return bool(kept)
