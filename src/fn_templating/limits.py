"""What one call may use, and the checks that hold it to that.

The watchdog looks after time and memory, so no code has to. Only code that makes a large value in one step, which
cannot be interrupted, calls reserve() or reserve_items() first. One slow step calls reserve_seconds().
"""

import math
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

from fn_templating import watchdog
from fn_templating.errors import Cancelled, LimitFault

T = TypeVar("T")

MIB = 1024 * 1024
_BYTES_PER_ITEM = 16


class Allowance(NamedTuple):
    """What a call may use in one of the server's lanes. A call that passes it does not fail, but moves to the next."""

    seconds: float = math.inf
    memory_bytes: float = math.inf
    # The largest template to compile here.
    template_bytes: float = math.inf
    # The largest value to make here. One step of native code can neither be interrupted nor share the processor, and
    # what it takes grows with the values that it is given.
    value_bytes: float = math.inf
    # Whether other threads use time and memory here too, so that passing a limit may not be the call's doing.
    is_shared: bool = False


class Outgrown(BaseException):
    """The call passed its allowance. That is no fault, so no code that handles faults may catch it."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What one call may use. Passing any of these is a fatal result, and each has a flag of the server."""

    seconds: float = 5.0
    iterations: int = 2_000_000
    value_bytes: int = 8 * MIB
    # How much the whole process may grow during a call.
    memory_bytes: int = 256 * MIB
    depth: int = 200
    template_bytes: int = 1 * MIB
    response_bytes: int = 4 * MIB
    allowance: Allowance = Allowance()  # noqa: RUF009  # It is immutable.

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
        watchdog.watch(self._should_stop, sys._getframe(1))
        return self

    def __exit__(self, _: object, raised: BaseException | None, __: object) -> None:
        self._end(raised)

    def run(self, work: Callable[[], T]) -> T:
        """Do work under this budget. Unlike a with block, this copes with an interruption at its start or end."""
        try:
            with self:
                return work()
        except watchdog.Interrupted as stop:
            self._end(stop)
            raise

    def _end(self, raised: BaseException | None) -> None:
        """Stop watching. If the work was stopped, raise the reason for that."""
        watchdog.release(self._should_stop)
        _budget.reset(self._token)
        if (reason := self._stopped_by) is not None:
            if isinstance(reason, LimitFault) and isinstance(raised, watchdog.Interrupted) and raised.lineno:
                reason.at_lineno(raised.lineno)
            raise reason

    def start_compiling(self, template_bytes: int) -> None:
        """Restart the clock. Compiling has the time limit to itself, so a first call has as long to render as any."""
        if template_bytes > self.limits.allowance.template_bytes:
            raise Outgrown
        self._is_compiling, self._cpu_at_start = True, None

    def stop_compiling(self) -> None:
        self._cpu_at_start, self._is_compiling = None, False

    def restart_iterations(self) -> None:
        """Start counting again. The limit is on one rendering, and an outage makes a template render several times."""
        self.iterations_left = self.limits.iterations

    def iterate(self) -> None:
        """Count one pass of a loop, or one call of a macro."""
        self.iterations_left -= 1
        if self.iterations_left < 0:
            raise LimitFault(f"the template passed the limit of {self.limits.iterations} iterations")

    def _should_stop(self) -> bool:
        """This runs on the watchdog's thread."""
        self._stopped_by = self._stopped_by or self._reason_to_stop()
        return self._stopped_by is not None

    def _reason_to_stop(self) -> BaseException | None:
        if not self._is_wanted():
            return Cancelled()
        limits, allowance, is_compiling = self.limits, self.limits.allowance, self._is_compiling
        seconds, grown = self._used()
        if seconds > limits.seconds:
            fault = LimitFault(f"rendering passed the time limit of {limits.seconds:g} seconds")
        elif grown > limits.memory_bytes:
            fault = LimitFault(f"rendering passed the memory limit of {size_text(limits.memory_bytes)}")
        else:
            # A template that was dropped for being slow to compile would be compiled again by every call.
            is_slow = seconds > allowance.seconds and not is_compiling
            return Outgrown() if is_slow or grown > allowance.memory_bytes else None
        return Outgrown() if allowance.is_shared else fault

    def _used(self) -> tuple[float, int]:
        """The seconds of CPU and the bytes of memory that the call has used."""
        import psutil  # Slow to import, and most commands end before they get here.

        cpu, memory = time.process_time(), psutil.Process().memory_info().rss
        if (cpu_at_start := self._cpu_at_start) is None:
            cpu_at_start = self._cpu_at_start = cpu
        if self._memory_at_start is None:
            self._memory_at_start = memory
        return cpu - cpu_at_start, memory - self._memory_at_start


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


def reserve_seconds(seconds: float) -> None:
    """Announce a step of native code that may take this long, so that it runs where it delays no light call."""
    if seconds > budget().limits.allowance.seconds:
        raise Outgrown


def check_depth(depth: int) -> None:
    """Refuse data nested this deeply if it is too deep."""
    if depth > (most := budget().limits.depth):
        raise LimitFault(f"a value is nested deeper than the limit of {most} levels")
