"""Noticing that the API server refuses the XR's status, whatever its reason.

No request says so, and Crossplane reports a refusal only in an event. But a reconcile whose status is refused writes
nothing, and is tried again. So this module counts the tries at changing an XR's status while it stays the same:

1. The first sends the status and nothing more. Nearly always that is accepted, and the count starts afresh.
2. Nothing changed. Either the status was refused, or a later step changed it back to what the XR has. To tell
   which, the response carries a condition, which Crossplane stores only after the status. Its message names this
   status, so that a status which passed is not tried again, and any other is.
3. This try is the same. Crossplane's cache may not show the condition yet.
4. The status was refused. This try is a fault, which sets Synced to False.

Further tries send the status again, so resources are not held up. The fault's message stays on the XR until a status
is accepted. Each replica counts for itself.
"""

import hashlib
import re
import time
from typing import Any

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.data.values.data import to_json_text
from fn_templating.data.wire.decode import RequestMap
from fn_templating.errors import Fault
from fn_templating.function.admission.changes import CONDITIONS
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.readiness import STATUS_ACCEPTED
from fn_templating.function.request import Request
from fn_templating.function.source.facts import Facts

_ACCEPTED = Condition(STATUS_ACCEPTED, "True", "Stored", "the API server accepted the status")
_SIGNATURE = re.compile(r" \[status \w+\]$")
# How Crossplane words Synced after a fatal result, and after a reconcile that ran to its end.
_FATAL = re.compile(r'pipeline step "(.*?)" returned a fatal result')
_UNSYNCED = "Unsynced resources"
# Calls that are closer than this count as one try. It is longer than Crossplane's cache of the XR lags.
_SECONDS_BETWEEN_TRIES = 5
_LAST_TRY = 4

# When each try began, by the version of the XR and the try's number.
_tries: Cache[tuple[bytes, int], float] = Cache(limits.MIB)


def has_failed(status: Any, draft: Draft, facts: Facts) -> bool:
    """Count a try at sending a status that the XR does not have. True, once, means that it is being refused."""
    xr = draft.request.xr
    if _has_another_error(xr, facts.later_steps().names):
        return False
    signature = _signature(status, xr)
    if signature == _stored_signature(xr):
        return False
    if facts.try_number is None:
        facts.try_number = _count_try(draft.request)
    if facts.try_number > 1:
        others = [one for one in draft.conditions if one.type != STATUS_ACCEPTED]
        draft.conditions = [*others, _ACCEPTED._replace(signature=signature)]
    return facts.try_number == _LAST_TRY


def is_about_to_fail(request: Request) -> bool:
    return _tries.get((_version(request), _LAST_TRY - 1)) is not None


def is_reported(fault: Fault, xr: RequestMap) -> bool:
    return fault.message in str(at(condition(xr, "Synced"), "message"))


def keep_condition(draft: Draft) -> None:
    """Return the XR's condition again around a fatal result, which turns those that no step returned to Unknown."""
    xr = draft.request.xr
    found = condition(xr, STATUS_ACCEPTED)
    if found and not (at(found, "status") == at(condition(xr, "Synced"), "status") == "True"):
        draft.conditions.append(_ACCEPTED._replace(signature=_stored_signature(xr)))


def _has_another_error(xr: RequestMap, later_steps: tuple[str, ...]) -> bool:
    """Whether Synced shows an error that may still be ending each reconcile before the status is sent.

    A fatal result of this step or an earlier one must be over, or the call would not have come this far.
    """
    synced = condition(xr, "Synced")
    if at(synced, "reason") != "ReconcileError":
        return False
    message = str(at(synced, "message"))
    fatal = _FATAL.search(message)
    return fatal[1] in later_steps if fatal else not message.startswith(_UNSYNCED)


def _signature(status: Any, xr: RequestMap) -> str:
    """Name a status along with all else of the XR that can decide whether it is accepted."""
    both = [_without_conditions(status), _without_conditions(xr.peek("status"))]
    text = to_json_text([both, at(xr, "metadata", "generation")])
    return f" [status {hashlib.sha256(text.encode()).hexdigest()[:6]}]"


def _without_conditions(status: Any) -> dict[str, Any]:
    """Crossplane renews some of the XR's conditions before it calls a function, so they differ from those stored."""
    return {key: value for key, value in (status or {}).items() if key != CONDITIONS}


def _stored_signature(xr: RequestMap) -> str:
    found = _SIGNATURE.search(str(at(condition(xr, STATUS_ACCEPTED), "message")))
    return found[0] if found else ""


def _version(request: Request) -> bytes:
    """Name this step and the state of the XR's spec and status. Edits of its metadata must not restart the count.

    A status can come back to an earlier value, so the times at which it was written are part of the name.
    """
    metadata = at(request.xr, "metadata")
    written = [at(one, "time") for one in at(metadata, "managedFields") or () if at(one, "subresource")]
    status = _without_conditions(request.xr.peek("status"))
    state = [at(metadata, "uid"), at(metadata, "generation"), status, written, _stored_signature(request.xr)]
    return hashlib.sha256(to_json_text([request.step_id, state]).encode()).digest()


def _count_try(request: Request) -> int:
    """Give this try's number. Only one call gets that of the last try."""
    version, now = _version(request), time.monotonic()
    for number in range(1, _LAST_TRY + 1):
        if (began := _tries.get((version, number))) is None:
            _tries.put((version, number), now, 300)
            return number
        if number < _LAST_TRY and now - began < _SECONDS_BETWEEN_TRIES:
            return number
    return _LAST_TRY + 1
