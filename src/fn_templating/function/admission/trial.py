"""Finding out whether a later function mends a status that the API server would refuse.

No request says so, and Crossplane reports a refusal only in an event. But it stores a response's conditions only if
the status was accepted. So the response carries a condition, and if the XR stays as it was, the trial has failed.

The fault that follows sets Synced to False. The next reconcile sends the status again, so resources are not held up,
and the fault's message stays on the XR until a status is accepted.
"""

import time

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.wire.search import condition_status
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.readiness import STATUS_ACCEPTED

_ACCEPTED = Condition(
    STATUS_ACCEPTED, "True", "LaterStep", "a later step mends a status that does not fit the schema"
)
# Longer than the rest of a reconcile usually takes, and than Crossplane's cache of the XR lags.
_PATIENCE_SECONDS = 10

# When each version of an XR was first sent the condition.
_started: Cache[tuple[str, str], float] = Cache(limits.MIB // 4)


def has_failed(draft: Draft) -> bool:
    """Start a trial, or go on with one. True means that the API server has refused the status."""
    xr = draft.request.xr
    if not draft.request.is_stored:
        return False
    draft.conditions.append(_ACCEPTED)
    if condition_status(xr, _ACCEPTED.type) == "True" or condition_status(xr, "Synced") == "False":
        return False
    version, now = (at(xr, "metadata", "uid"), at(xr, "metadata", "resourceVersion")), time.monotonic()
    if (started := _started.get(version)) is None:
        _started.put(version, started := now, 300)
    return now - started > _PATIENCE_SECONDS
