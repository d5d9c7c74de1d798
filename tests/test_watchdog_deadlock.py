"""Work that ends just as the watchdog decides to stop it must not leave the watchdog stuck."""

import subprocess
import sys

ENDS_DURING_A_LOOK = """
import threading, time
from fn_templating.errors import Cancelled
from fn_templating.limits import Budget, Limits

is_looking = threading.Event()

def is_wanted():
    is_looking.set()
    time.sleep(0.05)  # The work ends meanwhile.
    return False

def for_ever():
    while True:
        pass

for work in (is_looking.wait, for_ever):
    try:
        Budget(Limits(), is_wanted).run(work)
    except Cancelled:
        print("stopped")
"""


def test_work_that_ends_during_a_look_is_stopped_and_so_is_the_next():
    # A deadlock would hang every later test, so this has a process of its own.
    done = subprocess.run(
        [sys.executable, "-c", ENDS_DURING_A_LOOK], capture_output=True, text=True, timeout=30
    )
    assert (done.stdout.split(), done.stderr) == (["stopped", "stopped"], "")
