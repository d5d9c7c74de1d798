"""A thread that looks at running work many times a second, and interrupts it with an exception.

The work needs no checks of its own, since the exception is raised between any two of its bytecodes. So whatever
calls share must never be half changed, which it already must not be for the sake of other threads.

Work must not take a lock that the watchdog needs. Python 3.14 can raise the exception after a `with` has taken its
lock and before its block begins, and the lock is then never given back.
"""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType

# Says whether the work should stop.
Check = Callable[[], bool]

_SECONDS_BETWEEN_LOOKS = 0.02
_SECONDS_FOR_A_LOOK = 0.0001
_IDLE_LOOKS_BEFORE_SLEEP = 50
# Python drops an exception that is raised inside a finalizer, so work that goes on is interrupted again.
_SECONDS_BETWEEN_INTERRUPTIONS = 0.5

_starting = threading.Lock()
_is_needed = threading.Event()
# For each check: the thread, the frame that runs the work, and the time before which it is left alone.
_watched: dict[Check, tuple[int, FrameType, float]] = {}
_thread: threading.Thread | None = None
# The check whose work the watchdog may be about to interrupt.
_looking_at: Check | None = None


class Interrupted(BaseException):
    """Raised inside work that must stop. It is not an Exception, so code that handles errors cannot swallow it."""

    # The line of the template that was running, once that is known.
    lineno: int | None = None


def watch(check: Check, frame: FrameType) -> None:
    """Have check called until it is released, or the frame has returned."""
    global _thread
    if _thread is None:
        with _starting:
            if _thread is None:
                _thread = threading.Thread(target=_look_for_ever, name="watchdog", daemon=True)
                _thread.start()
    _watched[check] = threading.get_ident(), frame, 0
    if not _is_needed.is_set():
        _is_needed.set()


def release(check: Check) -> None:
    """Stop calling check. Once this has returned, the thread is not interrupted."""
    _watched.pop(check, None)
    while _looking_at == check:
        time.sleep(_SECONDS_FOR_A_LOOK)


def _look_for_ever() -> None:
    global _looking_at
    idle_looks = 0
    while _is_needed.wait():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        idle_looks = 0 if _watched else idle_looks + 1
        if idle_looks > _IDLE_LOOKS_BEFORE_SLEEP:
            idle_looks = 0
            _is_needed.clear()
            if _watched:  # Work began just now, and saw no need to wake this thread.
                _is_needed.set()
            continue
        for check in list(_watched):
            # This is set before the entry is read, so that work which is released meanwhile waits for the look.
            _looking_at = check
            try:
                _look(check)
            finally:
                _looking_at = None
            del check  # It would keep the call's request alive until the next call.


def _look(check: Check) -> None:
    if (entry := _watched.get(check)) is None:
        return
    thread, frame, not_before = entry
    if time.monotonic() < not_before or not check():
        return
    newest = sys._current_frames().get(thread)
    stack = [running for running, _ in traceback.walk_stack(newest)] if newest else []
    if frame not in stack:  # The interruption came just as the work ended, and kept it from releasing.
        _watched.pop(check, None)
    elif check in _watched and not any(map(_is_importing, stack[: stack.index(frame)])):
        _watched[check] = thread, frame, time.monotonic() + _SECONDS_BETWEEN_INTERRUPTIONS
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))


def _is_importing(frame: FrameType) -> bool:
    """Some native modules cannot be imported a second time, so an import is left to finish."""
    return frame.f_code.co_filename.startswith("<frozen importlib")
