"""Readiness by key, once annotations and earlier steps have had their say."""

from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.data.wire.search import may_have_string, may_mention
from fn_templating.errors import abridged
from fn_templating.function.desired.draft import READINESS_NAMES, Condition, Draft
from fn_templating.function.desired.keys import Keys
from fn_templating.function.scope.observed import Given

SYNCED = "ResourcesSynced"
STATUS_ACCEPTED = "TemplateStatusAccepted"
_MOST_UNSYNCED = 3


def is_ready(key: str, keys: Keys) -> bool:
    """Whether a resource counts as ready. One that does not exist never is, whatever its annotation says."""
    if key not in keys.given.observed.objects:
        return False
    said = stated(key, keys)
    return keys.given.observed.is_ready(key) if said is None else said


def stated(key: str, keys: Keys) -> bool | None:
    """What an annotation or an earlier step says of a resource's readiness."""
    resource = keys.own.get(key)
    if resource is None or (resource.ready is None and resource.merge == "Patch"):
        return stated_earlier(key, keys.given)
    return resource.ready if isinstance(resource.ready, bool) else None


def stated_earlier(key: str, given: Given) -> bool | None:
    """What an earlier step says of readiness. A copy that it only keeps says nothing."""
    earlier = given.request.message.desired.resources
    said = (
        READINESS_NAMES.get(earlier[key].ready) if key in earlier and key not in given.earlier.kept else None
    )
    return said if isinstance(said, bool) else None


def report_unsynced(draft: Draft) -> None:
    """Copy the messages of failing Synced conditions to the XR, since Crossplane says only that a resource is
    unready.
    """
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
