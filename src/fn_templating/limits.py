"""What one call may use, and the checks that hold it to that.

The watchdog looks after time and memory, so no code has to. Only code that makes a large value in one step, which
cannot be interrupted, calls reserve() or reserve_items() first.
"""

import math
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, Self

import psutil

from fn_templating import watchdog
from fn_templating.errors import Cancelled, LimitFault

MIB = 1024 * 1024
_BYTES_PER_ITEM = 16


class Allowance(NamedTuple):
    """What a call may use in this process, if there is another where it could have more."""

    seconds: float = math.inf
    memory_bytes: float = math.inf
    # The largest template to compile here.
    template_bytes: float = math.inf
    # The largest value to make here. One step of native code can neither be interrupted nor share the processor, and
    # what it takes grows with the values that it is given.
    value_bytes: float = math.inf


_NO_OTHER_PROCESS = Allowance()


class Outgrown(BaseException):
    """The call passed its allowance. That is no fault, so no code that handles faults may catch it."""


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
    allowance: Allowance = _NO_OTHER_PROCESS

    @property
    def items(self) -> int:
        """The most items in one list or map."""
        return self.value_bytes // _BYTES_PER_ITEM


def size_text(size: int) -> str:
    return f"{size / MIB:g} MiB" if size >= MIB else f"{size} bytes"


class Budget:
    """One call's use of the limits, in force inside a with block.

    Time and memory are those of the whole process, which therefore runs one call at a time.
    """

    # Measured from the watchdog's first look on: most calls end before it, and so pay for no system call.
    _cpu_at_start: float | None = None
    _memory_at_start: int | None = None
    _is_compiling = False
    _stopped_by: BaseException | None = None

    def __init__(self, limits: Limits, is_wanted: Callable[[], bool] = lambda: True) -> None:
        self.limits = limits
        self.iterations_left = limits.iterations
        self.room_for_a_value = min(limits.value_bytes, limits.allowance.value_bytes)
        self._is_wanted = is_wanted

    def __enter__(self) -> Self:
        self._token = _budget.set(self)
        watchdog.watch(self._check, sys._getframe(1))
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        try:
            watchdog.release(self._check)
        finally:
            _budget.reset(self._token)
        if self._stopped_by is not None and (raised is None or isinstance(self._stopped_by, Outgrown)):
            raise self._stopped_by  # Something caught the interruption, so what it went on to make may be wrong.

    def start_compiling(self, template_bytes: int) -> None:
        """Compiling happens once and has the time limit to itself, so that the first call can be as slow as any."""
        if template_bytes > self.limits.allowance.template_bytes:
            raise Outgrown
        self._is_compiling, self._cpu_at_start = True, None

    def stop_compiling(self) -> None:
        self._cpu_at_start, self._is_compiling = None, False

    def restart_iterations(self) -> None:
        """The limit is on one rendering, so that a template that fits it also does in an outage."""
        self.iterations_left = self.limits.iterations

    def iterate(self) -> None:
        """Count one pass of a loop, or one call of a macro."""
        self.iterations_left -= 1
        if self.iterations_left < 0:
            raise LimitFault(f"the template passed the limit of {self.limits.iterations} iterations")

    def _check(self) -> BaseException | None:
        """This runs on the watchdog's thread."""
        self._stopped_by = self._stopped_by or self._reason_to_stop()
        return self._stopped_by

    def _reason_to_stop(self) -> BaseException | None:
        is_compiling, cpu_at_start = self._is_compiling, self._cpu_at_start
        cpu, memory = time.process_time(), psutil.Process().memory_info().rss
        if cpu_at_start is None:
            cpu_at_start = self._cpu_at_start = cpu
        if self._memory_at_start is None:
            self._memory_at_start = memory
        limits, seconds, grown = self.limits, cpu - cpu_at_start, memory - self._memory_at_start
        if not self._is_wanted():
            return Cancelled()
        allowance, is_over = limits.allowance, seconds > limits.seconds or grown > limits.memory_bytes
        is_slow = seconds > allowance.seconds and not is_compiling
        if is_slow or grown > allowance.memory_bytes or (is_over and allowance != _NO_OTHER_PROCESS):
            return Outgrown()
        if seconds > limits.seconds:
            return LimitFault(f"rendering passed the time limit of {limits.seconds:g} seconds")
        if grown > limits.memory_bytes:
            return LimitFault(f"rendering passed the memory limit of {size_text(limits.memory_bytes)}")
        return None


class _Untimed(Budget):
    """In force outside any call, as when a command reads its files: sizes count, time does not."""

    def iterate(self) -> None:
        pass


_budget: ContextVar[Budget] = ContextVar("budget", default=_Untimed(Limits()))  # noqa: B039  # It keeps no state.
budget = _budget.get


def reserve(size: int) -> None:
    """Refuse a text of this many characters if it is too large."""
    if size > budget().room_for_a_value:
        if size <= (most := budget().limits.value_bytes):
            raise Outgrown
        raise LimitFault(f"a value would pass the size limit of {size_text(most)}")


def reserve_items(count: int) -> None:
    """Refuse a list or map of this many items if it is too large."""
    if count * _BYTES_PER_ITEM > budget().room_for_a_value:
        if count <= (most := budget().limits.items):
            raise Outgrown
        raise LimitFault(f"a list or map would pass the limit of {most} items")


def check_depth(depth: int) -> None:
    """Refuse data nested this deeply if it is too deep."""
    if depth > (most := budget().limits.depth):
        raise LimitFault(f"a value is nested deeper than the limit of {most} levels")
