"""Settings of the whole process, which suit a server and so are not made on import."""

import contextlib
import ctypes
import gc
import os
import platform
import sys
import threading

from fn_templating.limits import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def before_loading() -> None:
    """Call this before grpc is imported, which is when it reads its settings."""
    # gRPC's older listener reads a request on the thread that handles it, which saves a tenth of a small call.
    os.environ.setdefault("GRPC_EXPERIMENTS", "-event_engine_listener")
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        # glibc gives each thread a heap of its own, which only wastes memory where one thread runs at a time.
        set_option(_M_ARENA_MAX, 2)
        # It also gives a call's memory back to the kernel, and fetching that again costs a fifth of a large call.
        set_option(_M_MMAP_THRESHOLD, MIB)
        set_option(_M_TRIM_THRESHOLD, 16 * MIB)
    if sys.platform == "linux":
        # A thread that is woken would otherwise push aside the one that holds the interpreter, only to wait for it.
        # Sandboxes such as gVisor refuse this.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    threading.stack_size(4 * MIB)
    # A quick call needs the interpreter several times, and waits this long each time while a slow one runs.
    sys.setswitchinterval(0.002)


def after_loading() -> None:
    """Make the garbage collector do less. What is loaded by now lives for good, and calls leave few cycles."""
    gc.freeze()
    gc.set_threshold(20_000, 1, 1)
