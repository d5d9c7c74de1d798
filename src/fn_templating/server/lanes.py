"""Where each call runs, so that a heavy one can neither fail another nor keep a light one waiting for long.

There are three lanes, and each runs one call at a time, which makes its time and memory that call's own. A call
starts in the server's process. If it outgrows a lane's allowance, it is dropped there and starts again in the next,
which is safe as a call changes nothing. Only a worker can say that a call passed the time or memory limit.

A call skips the first worker while the last is free, and goes straight to the last if it was slow the time before.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from fn_templating.errors import Cancelled, LimitFault
from fn_templating.function.function import Function
from fn_templating.function.settings import Settings
from fn_templating.limits import MIB, Allowance
from fn_templating.server.answers import Answer, answer, answer_from
from fn_templating.server.slow_calls import SlowCalls
from fn_templating.server.worker import Worker

_IN_THE_SERVER = Allowance(
    seconds=0.05, memory_bytes=32 * MIB, template_bytes=64 * 1024, value_bytes=MIB, is_shared=True
)
_IN_THE_FIRST_WORKER = Allowance(seconds=0.5, memory_bytes=96 * MIB)
_LARGEST_REQUEST_IN_THE_SERVER = MIB // 2
# A call that waits for a worker holds its request and a thread, and some threads must stay free for light calls.
_MOST_WAITING_BYTES = 400 * MIB
MOST_WAITING_CALLS = 112
# Calls that are known to be slow may fill only this much of that room, or they would have large quick ones turned away.
_SHARE_FOR_SLOW_CALLS = 0.75


class Busy(Exception):
    """Too much waits for the workers. The call has done nothing wrong, and can be made again."""


class Lanes:
    """The server's own process and its two workers. Any number of threads may call `answer` at once."""

    def __init__(self, settings: Settings) -> None:
        def allowing(allowance: Allowance) -> Settings:
            return replace(settings, limits=replace(settings.limits, allowance=allowance))

        self._function = Function(allowing(_IN_THE_SERVER))
        self._turn = threading.Lock()
        self._first_worker, self._last_worker = Worker(allowing(_IN_THE_FIRST_WORKER)), Worker(settings)
        self._slow_calls = SlowCalls()
        self._counting = threading.Lock()
        self._waiting_calls = self._waiting_bytes = 0

    def answer(self, request: bytes, is_wanted: Callable[[], bool]) -> Answer:
        """Run a call in the first lane that it fits. Raises Busy if it would have to wait behind too many others."""
        was_slow = request in self._slow_calls
        if not was_slow and len(request) <= _LARGEST_REQUEST_IN_THE_SERVER:
            with self._turn:
                if found := answer(self._function, request, is_wanted):
                    return found
        with self._admitted(len(request), _SHARE_FOR_SLOW_CALLS if was_slow else 1):
            found = self._in_a_worker(request, is_wanted, was_slow=was_slow)
        is_slow = found.cpu_seconds > _IN_THE_FIRST_WORKER.seconds if found else is_wanted()
        if is_slow or (was_slow and found):
            self._slow_calls.note(request, was_slow=is_slow)
        if found:
            return found
        killed = LimitFault("the call passed the limit of time or memory, and its process was ended")
        return answer_from(self._function.refuse(request, killed if is_wanted() else Cancelled()))

    def _in_a_worker(self, request: bytes, is_wanted: Callable[[], bool], *, was_slow: bool) -> Answer | None:
        """The last worker takes any call while it is free, since no work is thrown away there."""
        first, last = self._first_worker, self._last_worker
        if not last.turn.acquire(blocking=was_slow):
            with first.turn:
                if found := first.answer(request, is_wanted):
                    return found
            last.turn.acquire()
        try:
            return last.answer(request, is_wanted)
        finally:
            last.turn.release()

    @contextlib.contextmanager
    def _admitted(self, size: int, share: float) -> Iterator[None]:
        """Count a call as waiting for a worker, unless more than this share of the room would be taken."""
        with self._counting:
            is_full = (
                self._waiting_calls >= MOST_WAITING_CALLS * share
                or self._waiting_bytes + size > _MOST_WAITING_BYTES * share
            )
            if is_full and self._waiting_calls:
                raise Busy("too many large or slow calls are waiting; try again, or add replicas")
            self._waiting_calls += 1
            self._waiting_bytes += size
        try:
            yield
        finally:
            with self._counting:
                self._waiting_calls -= 1
                self._waiting_bytes -= size
