"""One call's outcome, reduced to what the server needs, so that nothing keeps the request in memory."""

import gc
import traceback
from collections.abc import Callable
from typing import NamedTuple

from fn_templating.errors import Cancelled, LimitFault
from fn_templating.function.function import Function
from fn_templating.function.outcome import Outcome
from fn_templating.limits import Outgrown

RESULTS = ("complete", "waiting", "fault", "limit", "cancelled")


class Answer(NamedTuple):
    """The response to a call, and what the metrics and the log say of it."""

    response: bytes
    # One of RESULTS.
    result: str
    # For the log: where the fault is, and for a mistake of ours, its message and stack.
    place: str | None = None
    internal_error: tuple[str, list[str]] | None = None
    # Only a worker measures this.
    cpu_seconds: float = 0


def answer(function: Function, request: bytes, is_wanted: Callable[[], bool]) -> Answer | None:
    """Run one call. Gives None if it needs more than the function's allowance."""
    try:
        found = answer_from(function.run(request, is_wanted))
    except Outgrown:
        found = None
    if found is None or found.place is not None:
        # An exception and its frames refer to each other, and to the request. The collector counts objects and
        # not bytes, so by itself it would let hundreds of large requests pile up.
        gc.collect(1)
    return found


def answer_from(outcome: Outcome) -> Answer:
    fault = outcome.fault
    if fault is None:
        return Answer(outcome.response, "waiting" if outcome.is_waiting else "complete")
    result = (
        "cancelled" if isinstance(fault, Cancelled) else "limit" if isinstance(fault, LimitFault) else "fault"
    )
    internal_error = None
    if fault.is_internal and fault.__cause__ is not None:
        frames = traceback.extract_tb(fault.__cause__.__traceback__)
        internal_error = fault.message, [f"{frame.filename}:{frame.lineno}" for frame in frames]
    return Answer(outcome.response, result, str(fault.location or "input"), internal_error)
