"""What one call may use, and the checks that hold it to that.

Code that can run long calls tick(); code that can grow a value calls reserve() or reserve_items() first.
"""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

from fn_templating.errors import Cancelled, LimitFault

MIB = 1024 * 1024
_BYTES_PER_ITEM = 16
_CHECK_EVERY_SECONDS = 0.02
_CHECK_EVERY_BYTES = 8 * MIB
_LONG_CALL_SECONDS = 0.1
_RESTING_BYTES = 128 * MIB

# Long calls take turns, so that however many there are, short calls compete with one of them.
_long_call_turn = threading.Lock()


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 5.0
    iterations: int = 2_000_000
    value_bytes: int = 8 * MIB
    # How much the whole process may grow during a call.
    memory_bytes: int = 256 * MIB
    depth: int = 200
    template_bytes: int = 1 * MIB
    response_bytes: int = 4 * MIB

    @property
    def items(self) -> int:
        """The most items in one list or map."""
        return self.value_bytes // _BYTES_PER_ITEM


def size_text(size: int) -> str:
    return f"{size / MIB:g} MiB" if size >= MIB else f"{size} bytes"


class Budget:
    """One call's use of the limits, in force inside a with block."""

    __slots__ = (
        "_cpu_at_start",
        "_has_turn",
        "_is_wanted",
        "_memory_at_start",
        "_next_check",
        "_token",
        "_unchecked_bytes",
        "iterations_left",
        "limits",
    )

    def __init__(self, limits: Limits, is_wanted: Callable[[], bool] = lambda: True) -> None:
        self.limits = limits
        self.iterations_left = limits.iterations
        self._is_wanted = is_wanted
        self._next_check = time.monotonic() + min(_CHECK_EVERY_SECONDS, limits.seconds)
        self._unchecked_bytes = 0
        self._has_turn = False
        # Measured from the first check on: most calls end before it, and so pay for no system call.
        self._cpu_at_start: float | None = None
        self._memory_at_start = 0

    def __enter__(self) -> Self:
        self._token = _budget.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _budget.reset(self._token)
        if self._has_turn:
            _long_call_turn.release()

    def restart_clock(self) -> None:
        """Compiling happens once and has the time limit to itself, so that the first call can be as slow as any."""
        if self._cpu_at_start is not None:
            self._cpu_at_start = time.thread_time()

    def restart_iterations(self) -> None:
        """The limit is on one rendering, so that a template that fits it also does in an outage."""
        self.iterations_left = self.limits.iterations

    def iterate(self) -> None:
        """Count one pass of a loop, or one call of a macro."""
        self.iterations_left -= 1
        if self.iterations_left < 0:
            raise LimitFault(f"the template passed the limit of {self.limits.iterations} iterations")
        if time.monotonic() > self._next_check:
            self._check()

    def tick(self) -> None:
        if time.monotonic() > self._next_check:
            self._check()

    def reserve(self, size: int) -> None:
        self._unchecked_bytes += size
        if self._unchecked_bytes > _CHECK_EVERY_BYTES or time.monotonic() > self._next_check:
            self._check()

    def _check(self) -> None:
        import psutil  # Slow to import, and few calls get here.

        memory = psutil.Process().memory_info().rss
        if self._cpu_at_start is None:
            self._cpu_at_start, self._memory_at_start = time.thread_time(), memory
        # CPU time, not wall time: a burst of other calls must not fail this one.
        used = time.thread_time() - self._cpu_at_start
        if used > self.limits.seconds:
            raise LimitFault(f"rendering passed the time limit of {self.limits.seconds:g} seconds")
        # Calls that start on top of each other's growth get less, so that together they stay bounded too.
        allowed = self.limits.memory_bytes
        if memory - self._memory_at_start > (
            allowed // 8 if memory > 2 * allowed + _RESTING_BYTES else allowed
        ):
            raise LimitFault(f"rendering passed the memory limit of {size_text(self.limits.memory_bytes)}")
        if used > _LONG_CALL_SECONDS:
            self._take_turn()
        if not self._is_wanted():
            raise Cancelled("the caller stopped waiting")
        self._unchecked_bytes = 0
        self._next_check = time.monotonic() + _CHECK_EVERY_SECONDS

    def _take_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _long_call_turn.release()
            time.sleep(0.0005)  # Lets a waiting thread take the lock.
        while not self._has_turn and self._is_wanted():
            self._has_turn = _long_call_turn.acquire(timeout=1)


class _Untimed(Budget):
    """In force outside any call, as when a command reads its files: sizes count, time does not."""

    __slots__ = ()

    def iterate(self) -> None:
        pass

    def _check(self) -> None:
        pass


_budget: ContextVar[Budget] = ContextVar("budget", default=_Untimed(Limits()))  # noqa: B039  # It keeps no state.
budget = _budget.get


def tick() -> None:
    """Stop if the call is out of time or memory, or was cancelled."""
    budget().tick()


def reserve(size: int) -> None:
    """Refuse a text of this many characters if it is too large. Also ticks."""
    current = budget()
    if size > current.limits.value_bytes:
        raise LimitFault(f"a value would pass the size limit of {size_text(current.limits.value_bytes)}")
    current.reserve(max(size, 0))


def reserve_items(count: int) -> None:
    """Refuse a list or map of this many items if it is too large. Also ticks."""
    current = budget()
    if count > current.limits.items:
        raise LimitFault(f"a list or map would pass the limit of {current.limits.items} items")
    current.reserve(max(count, 0) * _BYTES_PER_ITEM)


def check_depth(depth: int) -> None:
    """Refuse data nested this deeply if it is too deep. Also ticks."""
    current = budget()
    if depth > current.limits.depth:
        raise LimitFault(f"a value is nested deeper than the limit of {current.limits.depth} levels")
    current.tick()
