"""The tools need a peer or minutes to do their work, but they must at least load."""

import subprocess
import sys

import pytest

from tests.examples import ROOT


@pytest.mark.parametrize(
    "tool", ["benchmark", "soak", "fuzz_go_templates", "fuzz_outages", "record_go_functions"]
)
def test_a_tool_says_how_to_use_it(tool):
    done = subprocess.run(
        [sys.executable, "-m", f"tools.{tool}", "--help"], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, "usage" in done.stdout.lower()) == (0, True), done.stderr
