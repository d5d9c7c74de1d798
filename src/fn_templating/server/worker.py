"""A process that takes one call at a time, under the kernel's limits, and can be killed without harm to others."""

import contextlib
import math
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import psutil

from fn_templating.function.function import Function
from fn_templating.function.settings import Settings
from fn_templating.limits import MIB, Limits
from fn_templating.server import tuning
from fn_templating.server.answers import Answer, answer

_SECONDS_BETWEEN_LOOKS = 0.05
# The watchdog says which line passed a limit, so it gets the chance to act before the kernel does.
_SPARE_SECONDS, _SPARE_BYTES = 2, 64 * MIB
# Rendering has the time limit once, and compiling has it for each of a template's two forms.
_TIME_LIMITS_PER_CALL = 3
# Python seldom gives memory back, so a process that has grown past this is replaced.
_MOST_RESTING_BYTES = 192 * MIB


class Worker:
    """The server's handle on one worker. Its process starts with the first call, and again after it has ended."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Whoever calls answer holds this.
        self.turn = threading.Lock()
        self._running: tuple[multiprocessing.process.BaseProcess, Connection] | None = None

    def answer(self, request: bytes, is_wanted: Callable[[], bool]) -> Answer | None:
        """Run one call. Gives None if it outgrew the allowance, the process was killed, or the caller has gone."""
        if not is_wanted():
            return None
        found, is_fit = None, False
        with contextlib.suppress(EOFError, OSError):
            found, is_fit = self._exchange(request, is_wanted)
        if not is_fit:
            self._stop()
        return found

    def _exchange(self, request: bytes, is_wanted: Callable[[], bool]) -> tuple[Answer | None, bool]:
        """Send a request and wait. Gives the answer, and whether the process is fit for another call."""
        if self._running is not None and not self._running[0].is_alive():
            self._stop()
        _, connection = self._running = self._running or self._start()
        connection.send_bytes(request)
        while not connection.poll(_SECONDS_BETWEEN_LOOKS):
            if not is_wanted():
                return None, False
        found: tuple[Answer | None, bool] = connection.recv()
        return found

    def _start(self) -> tuple[multiprocessing.process.BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")  # A process that runs gRPC cannot be forked.
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_serve, args=(theirs, self._settings), daemon=True)
            process.start()
        return process, ours

    def _stop(self) -> None:
        if self._running is not None:
            (process, connection), self._running = self._running, None
            process.kill()
            process.join()
            connection.close()


def _serve(connection: Connection, settings: Settings) -> None:
    # Ctrl-C reaches this process too, but the server finishes its calls first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    function = Function(settings)
    tuning.after_loading()
    with contextlib.suppress(EOFError, BrokenPipeError, ConnectionResetError):
        while True:
            request = connection.recv_bytes()
            _set_kernel_limits(settings.limits)
            started = time.process_time()
            # The server sends nothing during a call, so anything to read means that it has gone.
            found = answer(function, request, lambda: not connection.poll())
            found = found and found._replace(cpu_seconds=time.process_time() - started)
            del request
            connection.send((found, psutil.Process().memory_info().rss < _MOST_RESTING_BYTES))


def _set_kernel_limits(limits: Limits) -> None:
    """The kernel stops what the watchdog cannot: one long step, or one large allocation, in native code."""
    if sys.platform == "linux":
        import resource

        seconds = time.process_time() + _TIME_LIMITS_PER_CALL * limits.seconds + _SPARE_SECONDS
        size = psutil.Process().memory_info().data + limits.memory_bytes + _SPARE_BYTES
        # A core dump would hold the request's secrets.
        wanted = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: math.ceil(seconds),
            resource.RLIMIT_DATA: size,
        }
        for kind, most in wanted.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
