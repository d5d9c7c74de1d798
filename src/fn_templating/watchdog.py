"""A thread that looks at running work many times a second, and interrupts it with an exception.

The work needs no checks of its own, since the exception is raised between any two of its bytecodes. So whatever
calls share must never be half changed, which it already must not be for the sake of other threads.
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
_IDLE_LOOKS_BEFORE_SLEEP = 50
# Python drops an exception that is raised inside a finalizer, so work that goes on is interrupted again.
_SECONDS_BETWEEN_INTERRUPTIONS = 0.5

_lock = threading.Lock()
_is_needed = threading.Event()
# For each check: the thread, the frame that runs the work, and the time before which it is left alone.
_watched: dict[Check, tuple[int, FrameType, float]] = {}
_thread: threading.Thread | None = None


class Interrupted(BaseException):
    """Raised inside work that must stop. It is not an Exception, so code that handles errors cannot swallow it."""

    # The line of the template that was running, once that is known.
    lineno: int | None = None


def watch(check: Check, frame: FrameType) -> None:
    """Have check called until it is released, or the frame has returned."""
    global _thread
    with _lock:
        _watched[check] = threading.get_ident(), frame, 0
        if not _is_needed.is_set():
            _is_needed.set()
            if _thread is None:
                _thread = threading.Thread(target=_look_for_ever, name="watchdog", daemon=True)
                _thread.start()


def release(check: Check) -> None:
    """Stop calling check. Once this has returned, the thread is not interrupted."""
    with _lock:
        _watched.pop(check, None)


def _look_for_ever() -> None:
    idle_looks = 0
    while _is_needed.wait():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        with _lock:
            idle_looks = 0 if _watched else idle_looks + 1
            if idle_looks > _IDLE_LOOKS_BEFORE_SLEEP:
                idle_looks = 0
                _is_needed.clear()
            _look()


def _look() -> None:
    for check, (thread, frame, not_before) in list(_watched.items()):
        if time.monotonic() < not_before or not check():
            continue
        newest = sys._current_frames().get(thread)
        stack = [running for running, _ in traceback.walk_stack(newest)] if newest else []
        if frame not in stack:  # The interruption came just as the work ended, and kept it from releasing.
            del _watched[check]
        elif not any(map(_is_importing, stack[: stack.index(frame)])):
            _watched[check] = thread, frame, time.monotonic() + _SECONDS_BETWEEN_INTERRUPTIONS
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))


def _is_importing(frame: FrameType) -> bool:
    """Some native modules cannot be imported a second time, so an import is left to finish."""
    return frame.f_code.co_filename.startswith("<frozen importlib")
