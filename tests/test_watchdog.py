"""Work with no checks of its own is stopped, and work that has ended is left alone."""

import contextlib
import random
import time

import pytest

from fn_templating.errors import Cancelled, LimitFault
from fn_templating.function.settings import Settings
from fn_templating.limits import Allowance, Budget, Limits, Outgrown, reserve, reserve_items
from tests.harness import go, run

BRIEF = Limits(seconds=0.01)


def spin(seconds=60):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def test_any_loop_is_stopped():
    with pytest.raises(LimitFault, match="time limit"), Budget(BRIEF):
        spin()


def test_work_that_swallows_the_interruption_is_interrupted_again():
    def stubborn():
        with contextlib.suppress(BaseException):
            spin()
        spin()
        ended.append(True)

    ended = []
    with pytest.raises(LimitFault, match="time limit"), Budget(BRIEF):
        stubborn()
    assert not ended


def test_work_that_swallows_the_interruption_and_ends_gives_no_result():
    with pytest.raises(LimitFault, match="time limit"), Budget(BRIEF), contextlib.suppress(BaseException):
        spin()


def test_no_interruption_arrives_after_the_work_has_ended():
    rng, stopped = random.Random(0), 0
    for _ in range(60):
        try:
            Budget(Limits(), is_wanted=lambda: False).run(lambda: spin(rng.uniform(0, 0.03)))
        except Cancelled:
            stopped += 1
        spin(0.002)
    spin(0.6)
    assert stopped


@pytest.mark.parametrize(
    ("allowance", "work"),
    [
        (Allowance(seconds=0.01), spin),
        (Allowance(value_bytes=100), lambda: reserve(101)),
        (Allowance(value_bytes=100), lambda: reserve_items(101)),
    ],
)
def test_passing_an_allowance_is_no_fault(allowance, work):
    with pytest.raises(Outgrown), Budget(Limits(allowance=allowance)):
        work()


def test_no_call_is_blamed_for_time_in_a_process_that_it_shares():
    with pytest.raises(Outgrown), Budget(Limits(seconds=0.01, allowance=Allowance(is_shared=True))):
        spin()


@pytest.mark.parametrize(
    "action",
    [
        'genPrivateKey "rsa"',
        'genPrivateKey "dsa"',
        'genCA "a" 1',
        'genCAWithKey "a" 1 (repeat 6000 "k")',
        'derivePassword 1 "long" "a" "b" "c"',
    ],
)
def test_a_slow_step_of_native_code_is_not_started_where_it_would_delay_others(action, monkeypatch):
    monkeypatch.setattr(Budget, "_should_stop", lambda _: False)
    with pytest.raises(Outgrown):
        run(
            go(f"{{{{ $_ := {action} }}}}"),
            settings=Settings(limits=Limits(allowance=Allowance(seconds=0.05))),
        )
