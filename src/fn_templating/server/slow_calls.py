"""Remembering which calls were slow, since Crossplane makes the same call again and again.

Otherwise each would use up its allowance in the quicker lanes every time, and enough of them would fill those.
"""

import threading
from collections.abc import Hashable

from cachetools import TTLCache
from google.protobuf.message import DecodeError

from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.errors import Fault
from fn_templating.function.request import Request

_MOST_REMEMBERED = 4096
_REMEMBERED_SECONDS = 600


class SlowCalls:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: TTLCache[Hashable, None] = TTLCache(_MOST_REMEMBERED, _REMEMBERED_SECONDS)
        self._has_any = False

    def __contains__(self, request: bytes) -> bool:
        if not self._has_any:  # The usual case, in which no request needs to be read.
            return False
        with self._lock:
            self._has_any = bool(self._calls)
            return _identity(request) in self._calls

    def note(self, request: bytes, *, was_slow: bool) -> None:
        with self._lock:
            identity = _identity(request)
            self._calls.pop(identity, None)
            if was_slow and identity is not None:
                self._calls[identity], self._has_any = None, True


def _identity(wire: bytes) -> Hashable:
    """One step of one XR. An edit of the XR's spec changes its generation, and so gives it a new chance."""
    try:
        request = Request(messages.Request.FromString(wire))
        uid, generation = (at(request.xr, "metadata", name) for name in ("uid", "generation"))
        return (str(uid), str(generation), request.input_digest) if uid else None
    except (DecodeError, UnicodeError, Fault):
        return None
