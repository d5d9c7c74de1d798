"""When to create Usages, so that they do not trip Crossplane's circuit breaker.

From v2.1, each XR has a bucket of 100 tokens that refills at one a second. Creating a composed resource takes one
token, and each update of it or of the XR takes two. Once the bucket is empty, Crossplane ignores most changes for
five minutes. New resources can take nearly all of it, and a function cannot see how much is left. So Usages spend
only what the bucket has regained since the last of the other resources was created.
"""

from datetime import UTC, datetime
from typing import Any

from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.function.desired.draft import Draft

# A Usage takes three tokens. Until the XR is ready, most of what the bucket regains is left for the providers.
_SECONDS_EACH_WHEN_READY, _SECONDS_EACH_BEFORE = 5, 20
# The bucket does not fill for ever, so a longer pause earns no more than this.
_LONGEST_PAUSE_SECONDS = 60
# No event marks the end of a pause, so the response asks to be reconciled again.
_RETRY_SECONDS = 10
# A reconcile that adds Usages also causes updates of the XR. They take six tokens, and over twenty if Crossplane's
# cache lags. So batches are two retries apart, each of which may come a tenth early.
_SHORTEST_GAP_SECONDS = 17


def has_circuit_breaker(draft: Draft) -> bool:
    """Whether Crossplane has a circuit breaker. If so, it reports on that in a condition of every XR."""
    return condition(draft.request.xr, "Responsive") is not None


def postponed(new: list[str], existing: set[str], draft: Draft) -> list[str]:
    """Of the keys of `new` Usages, give those that must wait for a later reconcile. `existing` has the live ones."""
    now = datetime.now(UTC)
    ages = {key: _age(live, now) for key, live in draft.observed.objects.items()}
    pause = min([_LONGEST_PAUSE_SECONDS, *(age for key, age in ages.items() if key not in existing)])
    is_ready = at(condition(draft.request.xr, "Ready"), "status") == "True"
    earned = int(pause // (_SECONDS_EACH_WHEN_READY if is_ready else _SECONDS_EACH_BEFORE))
    allowed = max(0, earned - sum(ages[key] < pause for key in existing))
    if min(ages.values()) < _SHORTEST_GAP_SECONDS:
        allowed = 0
    elif not existing:
        # Crossplane starts a watch for each resource of a kind that it does not watch yet, and each watch takes
        # its own tokens for every later event. So the first Usage comes alone.
        allowed = min(allowed, 1)
    if allowed < len(new):
        draft.longest_ttl_seconds = _RETRY_SECONDS
    return new[allowed:]


def _age(live: Any, now: datetime) -> float:
    """An object's age in seconds. One that was written by hand may have no creation time, and counts as old."""
    try:
        return (now - datetime.fromisoformat(at(live, "metadata", "creationTimestamp"))).total_seconds()
    except (TypeError, ValueError):
        return _LONGEST_PAUSE_SECONDS
