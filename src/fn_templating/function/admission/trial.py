"""Noticing that the API server refuses the XR's status, whatever its reason.

No request says so, and Crossplane reports a refusal only in an event. But a reconcile whose status is refused writes
nothing, and is tried again. So this module counts the tries at changing some fields while the XR stays the same:

1. The first sends the status and nothing more. Nearly always that is accepted, and the count starts afresh.
2. Nothing changed. Either the status was refused, or a later step changed it back to what the XR has. To tell
   which, the response carries a condition, which Crossplane stores only after the status. Its message has a
   signature of the fields, so that fields which passed are not tried again until the spec changes.
3. This try is the same. Crossplane's cache may not show the condition yet.
4. The status was refused. This try is a fault, which sets Synced to False.

Further tries send the status again, so resources are not held up. The fault's message stays on the XR until a status
is accepted. Each process counts for itself.

A signature leaves out the fields' values. A value can be new on each call, or be computed from the XR's conditions,
and the XR would then be written for ever.
"""

import hashlib
import re
import time
from itertools import takewhile

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.kube.readiness import condition
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import to_json_text
from fn_templating.data.wire.decode import RequestMap
from fn_templating.errors import Fault
from fn_templating.function.admission.changes import CONDITIONS
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.readiness import STATUS_ACCEPTED
from fn_templating.function.request import Request
from fn_templating.function.source.facts import Facts

_ACCEPTED = Condition(STATUS_ACCEPTED, "True", "Stored", "the API server accepted the status")
_SIGNATURES = re.compile(r" \[status ([\w ]+)\]$")
# Steps of ours that run under different function names share the condition, and must not undo each other's signature.
_MOST_SIGNATURES = 6
# How Crossplane words Synced after a fatal result, and after a reconcile that ran to its end.
_FATAL = re.compile(r'pipeline step "(.*?)" returned a fatal result')
_UNSYNCED = "Unsynced resources"
# Calls that are closer than this count as one try. It is longer than Crossplane's cache of the XR lags.
_SECONDS_BETWEEN_TRIES = 5
_LAST_TRY = 4

# When each try began, by what is tried and the try's number.
_tries: Cache[tuple[bytes, int], float] = Cache(limits.MIB)


class Trial:
    """One call's part in the count."""

    # Which try this call is, or 0 if it is none. A run that is only compared with a real one is given its number.
    number = 0
    # Set if this call begins a try.
    begun: tuple[bytes, int] | None = None

    def has_failed(self, changes: list[Path], draft: Draft, facts: Facts) -> bool:
        """Try to send changes that the XR does not have. True, once, means that they are being refused."""
        xr, later = draft.request.xr, facts.later_steps()
        if not later.is_known or _has_another_error(xr, later.names):
            return False
        signature, passed = _signature(changes, xr), _stored_signatures(xr)
        if signature in passed:
            return False
        self.number = self.number or self._find_number(_subject(draft.request, [*passed, signature]))
        if self.number > 1:
            others = [one for one in draft.conditions if one.type != STATUS_ACCEPTED]
            signatures = " ".join([*passed, signature][-_MOST_SIGNATURES:])
            draft.conditions = [*others, _ACCEPTED._replace(signature=f" [status {signatures}]")]
        return self.number == _LAST_TRY

    def _find_number(self, subject: bytes) -> int:
        for number in range(1, _LAST_TRY + 1):
            if (began := _tries.get((subject, number))) is None:
                self.begun = subject, number
                return number
            if number < _LAST_TRY and time.monotonic() - began < _SECONDS_BETWEEN_TRIES:
                return number
        return _LAST_TRY + 1

    def count(self) -> None:
        """Count the try, now that its response is complete. A call that moves to a worker never gets this far."""
        if self.begun:
            _tries.put(self.begun, time.monotonic(), 300)


def is_reported(fault: Fault, xr: RequestMap) -> bool:
    return fault.message in _error_of(xr)


def restore_condition(draft: Draft) -> None:
    """Set the XR's condition to True again once an error is over. Crossplane turned it to Unknown, and leaves it so."""
    xr = draft.request.xr
    found = condition(xr, STATUS_ACCEPTED)
    if found and at(found, "status") != "True" and not _error_of(xr):
        draft.conditions.append(_ACCEPTED)


def _error_of(xr: RequestMap) -> str:
    """The error that ended the last reconcile before the status was stored, or else an empty string."""
    synced = condition(xr, "Synced")
    message = str(at(synced, "message")) if at(synced, "reason") == "ReconcileError" else ""
    return "" if message.startswith(_UNSYNCED) else message


def _has_another_error(xr: RequestMap, later_steps: tuple[str, ...]) -> bool:
    """Whether Synced shows an error that may still be ending each reconcile before the status is sent.

    A fatal result of this step or an earlier one must be over, or the call would not have come this far.
    """
    error = _error_of(xr)
    fatal = _FATAL.search(error)
    return fatal[1] in later_steps if fatal else bool(error)


def _signature(changes: list[Path], xr: RequestMap) -> str:
    """Name the changed fields and the spec's version. A list counts as one field, since its order may vary."""
    fields = sorted({tuple(takewhile(lambda step: isinstance(step, str), path)) for path in changes})
    return hashlib.sha256(repr((fields, at(xr, "metadata", "generation"))).encode()).hexdigest()[:6]


def _stored_signatures(xr: RequestMap) -> list[str]:
    found = _SIGNATURES.search(str(at(condition(xr, STATUS_ACCEPTED), "message")))
    return found[1].split() if found else []


def _subject(request: Request, signatures: list[str]) -> bytes:
    """Name this step, what it tries, and the state of the XR's status. Edits of metadata must not restart the count.

    A status can come back to an earlier value, so the times at which it was written are part of the name. Conditions
    are not, since Crossplane renews some of them before it calls a function.
    """
    metadata = at(request.xr, "metadata")
    written = [at(one, "time") for one in at(metadata, "managedFields") or () if at(one, "subresource")]
    status = {key: value for key, value in (request.xr.peek("status") or {}).items() if key != CONDITIONS}
    state = [request.step_id, at(metadata, "uid"), status, written, signatures]
    return hashlib.sha256(to_json_text(state).encode()).digest()
