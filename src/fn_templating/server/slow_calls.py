"""Remembering which calls were slow, since Crossplane makes the same call again and again.

Otherwise each would use up its allowance in the quicker lanes every time, and enough of them would fill those.
"""

import contextlib
import threading

from cachetools import TTLCache
from google.protobuf.message import DecodeError

from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.decode import RequestMap
from fn_templating.errors import Fault
from fn_templating.function.request import Request

_MOST_REMEMBERED = 4096
_REMEMBERED_SECONDS = 600
# The function gives such a request its fatal result. Here it just counts as not slow.
_UNREADABLE = (DecodeError, UnicodeError, Fault)


class SlowCalls:
    """The steps that were slow the last time, each for one version of one XR. `request in slow_calls` asks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # For the UID of each XR, its generation and the digests of the inputs of its slow steps.
        self._xrs: TTLCache[str, tuple[object, frozenset[str]]] = TTLCache(
            _MOST_REMEMBERED, _REMEMBERED_SECONDS
        )
        self._has_any = False

    def __contains__(self, wire: bytes) -> bool:
        if not self._has_any:  # The usual case, in which no request needs to be read.
            return False
        with contextlib.suppress(*_UNREADABLE):
            message = messages.Request.FromString(wire)
            steps = self._slow_steps(_metadata_in(message))
            return bool(steps) and Request(message).input_digest in steps
        return False

    def note(self, wire: bytes, *, was_slow: bool) -> None:
        with contextlib.suppress(*_UNREADABLE):
            message = messages.Request.FromString(wire)
            metadata, step = _metadata_in(message), {Request(message).input_digest}
            steps = self._slow_steps(metadata) | step if was_slow else self._slow_steps(metadata) - step
            if isinstance(uid := at(metadata, "uid"), str):
                with self._lock:
                    self._xrs.pop(uid, None)
                    if steps:
                        self._xrs[uid], self._has_any = (at(metadata, "generation"), steps), True

    def _slow_steps(self, metadata: object) -> frozenset[str]:
        """An edit of the XR's spec changes its generation, and so gives its steps a new chance."""
        uid = str(at(metadata, "uid"))
        with self._lock:
            self._has_any = bool(self._xrs)
            found = self._xrs.get(uid)
        return found[1] if found and found[0] == at(metadata, "generation") else frozenset()


def _metadata_in(message: messages.Message) -> object:
    return at(RequestMap(message.observed.composite.resource), "metadata")
