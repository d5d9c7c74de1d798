"""Deferring deletions while the template may be hiding documents that it still wants."""

from collections.abc import Mapping

from fn_templating.data.kube.identity import identity_waits
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.function.desired import readiness
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import GroupedDocuments
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied
from fn_templating.function.outcome import Progress, State


class Holds:
    """Guards are by resource name: True if `is ready` was false, False if a field was absent."""

    def __init__(
        self, documents: GroupedDocuments, guards: Mapping[str, bool], keys: Keys, draft: Draft
    ) -> None:
        self._draft = draft
        notes = draft.notes
        unsettled: dict[str, bool] = {}
        for name, by_readiness in (*notes.guards.items(), *guards.items()):
            # An annotation settles an absent field, but `is ready` does not see annotations.
            if not readiness.is_ready(key := keys.resolve(name), keys, draft) or by_readiness:
                unsettled[key] = by_readiness or unsettled.get(key, False)
        settled = {
            Wait(Awaits.READINESS, name) for name in notes.guards if keys.resolve(name) not in unsettled
        }
        notes.holds = [wait for wait in notes.holds if wait not in settled]
        # What must happen before the template shows all its documents.
        self.hiding = [Wait(Awaits.READINESS, key) for key in sorted(unsettled) if keys.is_composed(key)]
        for document in documents.nameless:
            waits = keys.resolved(document.waits)
            draft.note_waiting(f"the document at {draft.locate(document.lineno)}", document, waits)
            self.hiding += waits
        self._foreign = {key: unsettled[key] for key in sorted(unsettled) if not keys.is_composed(key)}

    def apply(self, *, auto_ready: bool) -> None:
        """The notes already have the reasons that earlier steps and a waiting Context gave."""
        draft, notes = self._draft, self._draft.notes
        if not (notes or self.hiding or self._foreign):
            return
        holds = [*notes.holds, *self.hiding]
        # An annotation that calls one of these ready would let the XR be ready with documents still hidden.
        if overruled := tuple(wait for wait in self.hiding if draft.ready.get(wait.subject)):
            notes.waiting["the template"] = Progress(
                "the template", State.WAITING, waits=overruled, is_resource=False
            )
        for resource in draft.composed:
            # A wait() may stand in for documents, and an unknown name may be that of a live object to adopt.
            is_unknown = resource.state is State.WAITING and identity_waits(resource.document.body)
            if resource.document.stopped or is_unknown:
                holds += resource.waits
        # Guarded resources that are live but not composed so far. A later step may compose them, so everything
        # else is kept. They themselves are not: if no step wants them, their deletion ends the hold.
        live = [] if holds else [key for key in self._foreign if key in draft.observed.objects]
        waits = tuple(dict.fromkeys((*holds, *(Wait(Awaits.READINESS, key) for key in live))))
        if waits:
            keep_observed(draft, waits, but=set(live), auto_ready=auto_ready)
        else:
            _release(draft)
        notes.holds = list(waits) if holds or notes.kept else []
        # Later steps of ours look at these again, if there is anything to lose.
        at_stake = self._foreign and (notes.kept or not all(map(draft.is_desired, draft.observed.objects)))
        notes.guards = self._foreign if at_stake else {}


def _release(draft: Draft) -> None:
    """Take out the copies that an earlier step kept, except those that another function has since made its own."""
    for key in draft.notes.kept:
        live, sent = draft.observed.objects.get(key), draft.request.desired.get(key)
        if live is not None and sent == last_applied(live):
            draft.resources[key] = None
    draft.notes.kept.clear()


def keep_observed(draft: Draft, waits: tuple[Wait, ...], *, but: set[str], auto_ready: bool) -> None:
    """Send every live resource that is not desired as it was last applied."""
    kept = sorted(key for key in draft.observed.objects if not draft.is_desired(key) and key not in but)
    for key in kept:
        draft.resources[key] = last_applied(draft.observed.objects[key])
        draft.others.append(Progress(key, State.KEPT, waits=waits))
        if auto_ready and draft.observed.is_ready(key):
            draft.ready[key] = True
    draft.notes.kept.update(kept)
