"""The threads that calls run on.

ThreadPoolExecutor's futures and locks add about a twentieth to the CPU time of a small call under gRPC, though
nothing that shows in a large one. It also raises when it cannot start a thread, which would end gRPC's loop.
"""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

_Work = tuple[Callable[..., Any], tuple[Any, ...]]

# gRPC looks at the future only to count calls against a limit that we do not set.
_DONE: Future[None] = Future()
_DONE.set_result(None)


class Pool:
    """The part of an executor that gRPC's server uses. It starts threads as they are needed, and never ends them."""

    def __init__(self, most_threads: int) -> None:
        self._threads_left = most_threads
        self._lock = threading.Lock()
        # The thread that finished last goes first: its memory is still in the CPU's cache.
        self._idle: list[SimpleQueue[_Work]] = []
        self._backlog: deque[_Work] = deque()

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future[None]:
        with self._lock:
            if self._idle:
                self._idle.pop().put((function, args))
                return _DONE
            self._backlog.append((function, args))
        if self._threads_left:
            with contextlib.suppress(RuntimeError):  # Then the work waits for a thread that there is.
                threading.Thread(target=self._work, daemon=True).start()
                self._threads_left -= 1
        return _DONE

    def _work(self) -> None:
        inbox: SimpleQueue[_Work] = SimpleQueue()
        while True:
            with self._lock:
                if self._backlog:
                    inbox.put(self._backlog.popleft())
                else:
                    self._idle.append(inbox)
            function, args = inbox.get()
            function(*args)  # gRPC's own wrapper, which catches everything.
            del function, args  # They hold the request.
