"""A call that is stopped at any point leaves nothing behind that changes a later one."""

import contextlib
import itertools
import random
import sys

import pytest

from fn_templating.function.function import Function
from fn_templating.limits import Outgrown
from fn_templating.templates.documents.stream import plans
from fn_templating.templates.program import programs
from tests.harness import read_response
from tools.benchmark import workloads

STOPS = 25
# Tracing can stop a with block just before it lets its lock go, which the watchdog cannot.
WITH_LOCKS = {"fn_templating.watchdog", "fn_templating.cache", "functools", "jinja2.utils"}


def forget_templates():
    for cache in (plans, programs):
        cache._entries.clear()


def lines_run(request, stop_at=None):
    """Stops the call as the watchdog would, but at a chosen line."""
    counted = itertools.count()

    def trace(frame, event, _):
        if frame.f_globals.get("__name__") in WITH_LOCKS:
            return None
        if event == "line" and next(counted) == stop_at:
            raise Outgrown
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        with contextlib.suppress(Outgrown):
            Function().run(request)
    finally:
        sys.settrace(earlier)
    return next(counted)


@pytest.mark.parametrize("key_ready", [True, False], ids=["healthy", "outage"])
@pytest.mark.parametrize("dialect", ["jinja", "go"])
def test_the_next_call_is_right(dialect, key_ready):
    rng = random.Random(0)
    request = workloads.serialised(workloads.request(rng, dialect, 4, varied=True, key_ready=key_ready))
    expected = read_response(Function().run(request).response)
    assert expected["desired"]["resources"]
    forget_templates()
    for stop_at in rng.sample(range(lines_run(request)), STOPS):
        forget_templates()
        lines_run(request, stop_at)
        assert read_response(Function().run(request).response) == expected
