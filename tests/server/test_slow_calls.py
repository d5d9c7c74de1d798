"""Which calls are remembered as slow, and which never start in the server's process."""

import pytest

from fn_templating.limits import Allowance, Budget, Limits, Outgrown
from fn_templating.server.slow_calls import SlowCalls
from fn_templating.templates.helpers.crypto import bcrypt
from tests.server.client import serialised


def step(template, uid="u-1", generation=1):
    return serialised(template, xr={"metadata": {"uid": uid, "generation": generation}})


def test_each_step_of_each_version_of_an_xr_is_remembered_apart():
    slow = SlowCalls()
    for template in "ab":
        slow.note(step(template), was_slow=True)
    assert [step(template) in slow for template in "abc"] == [True, True, False]
    assert step("a", uid="u-2") not in slow
    assert step("a", generation=2) not in slow
    slow.note(step("a"), was_slow=False)
    assert [step(template) in slow for template in "ab"] == [False, True]


@pytest.mark.parametrize("wire", [b"\xff\xff", b"", step("a", uid=None), step("a", uid=[1])])
def test_a_request_that_names_no_xr_is_not_remembered(wire):
    slow = SlowCalls()
    slow.note(step("a"), was_slow=True)
    slow.note(wire, was_slow=True)
    assert wire not in slow


def test_bcrypt_leaves_a_lane_for_light_calls_before_it_hashes(monkeypatch):
    monkeypatch.setattr("bcrypt.hashpw", lambda *_: pytest.fail("it hashed"))
    with pytest.raises(Outgrown):
        Budget(Limits(allowance=Allowance(seconds=0.05))).run(lambda: bcrypt("x"))
