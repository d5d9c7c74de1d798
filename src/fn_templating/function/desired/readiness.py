"""Readiness by key, once annotations and earlier steps have had their say."""

from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.data.wire.search import may_have_string, may_mention
from fn_templating.errors import abridged
from fn_templating.function.desired.draft import READINESS_NAMES, Condition, Draft
from fn_templating.function.desired.keys import Keys

SYNCED = "ResourcesSynced"
_MOST_UNSYNCED = 3


def is_ready(key: str, keys: Keys, draft: Draft) -> bool:
    """What does not exist is never ready, whatever its annotation says."""
    if key not in draft.observed.objects:
        return False
    stated = keys.own[key].ready if key in keys.own else None
    if stated is None and (key not in keys.own or keys.own[key].merge == "Patch"):
        stated = stated_earlier(key, draft)
    return stated if isinstance(stated, bool) else draft.observed.is_ready(key)


def stated_earlier(key: str, draft: Draft) -> bool | None:
    earlier = draft.request.message.desired.resources
    stated = READINESS_NAMES.get(earlier[key].ready) if key in earlier else None
    return stated if isinstance(stated, bool) else None


def report_unsynced(draft: Draft) -> None:
    """Crossplane says only that a resource is not ready; its Synced condition says why."""
    problems = []
    for key, thing in draft.observed.objects.items():
        has_false = may_have_string(thing, "False", under="status")
        if has_false and at(found := condition(thing, "Synced"), "status") == "False":
            problems.append(f"{key}: {at(found, 'message') or at(found, 'reason') or 'not synced'}")
    if problems:
        message = "; ".join(abridged(sorted(problems), _MOST_UNSYNCED))
        draft.conditions.append(Condition(SYNCED, "False", "ReconcileError", message))
    elif may_mention(draft.request.xr, SYNCED) and condition(draft.request.xr, SYNCED) is not None:
        # A condition that is no longer returned would stay as it was.
        draft.conditions.append(Condition(SYNCED, "True", "Synced"))
