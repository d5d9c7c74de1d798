"""Finds which line of a template is running, from the Python frames of its compiled code."""

import bisect
import sys
import traceback
from collections.abc import Iterable
from operator import itemgetter
from types import FrameType

# The globals of compiled code have this key. It lists each lineno, with the line of Python at which it starts.
LINE_STARTS = "line starts"


def running_lineno() -> int | None:
    """Return the lineno of the template line that called the helper which is running now."""
    return next(iter(linenos_of(traceback.walk_stack(sys._getframe()))), None)


def linenos_of(frames: Iterable[tuple[FrameType, int]]) -> list[int]:
    """Return the lineno that each frame of compiled template code is at. Other frames are skipped."""
    found = []
    for frame, line in frames:
        if starts := frame.f_globals.get(LINE_STARTS):
            found.append(starts[max(bisect.bisect_right(starts, line, key=itemgetter(1)) - 1, 0)][0])
    return found
