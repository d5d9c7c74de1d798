import time
from types import SimpleNamespace

import pytest

from fn_templating.function.admission import trial
from fn_templating.function.source import facts


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and gives a function that moves it on."""
    now = [time.monotonic()]
    for module in (trial, facts):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def waiting(seconds):
        now[0] += seconds

    return waiting
