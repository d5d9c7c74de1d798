"""Every function against what Go answered. tools/record_go_functions.py describes the files."""

import json
import re

import pytest

from fn_templating.errors import Fault
from fn_templating.templates.go.functions import FUNCTIONS, UNSTABLE
from tests.templates.go.rendering import render
from tools.record_go_functions import ARROW, DATA, ERROR, FOLDER, is_case, lines_of, template_of

CASES = {
    f"{path.name}:{number}": line
    for path in sorted(FOLDER.glob("*.txt"))
    for number, line in enumerate(lines_of(path), 1)
    if is_case(line)
}
FAILING = {name: line for name, line in CASES.items() if line.endswith(ARROW + ERROR)}
PRINTING = {name: line for name, line in CASES.items() if name not in FAILING}


@pytest.mark.parametrize("line", PRINTING.values(), ids=PRINTING)
def test_prints_what_go_prints(line):
    assert render(template_of(line), DATA) == json.loads(line.partition(ARROW)[2])


@pytest.mark.parametrize("line", FAILING.values(), ids=FAILING)
def test_fails_where_go_fails(line):
    with pytest.raises(Fault) as raised:
        render(template_of(line), DATA)
    # Neither a limit, a mistake in the case's syntax, nor a Python exception that the engine caught.
    assert type(raised.value) is Fault
    assert "root" in [frame.name for frame in raised.traceback]  # The function that a template compiles to.


def test_every_function_has_a_case():
    code = re.sub(r'"(?:\\.|[^"\\])*"|`[^`]*`', "", "\n".join(map(template_of, CASES.values())))
    # current is our own.
    assert set(FUNCTIONS) - set(re.findall(r"(?<![.$\w])\w+", code)) == {"current"}


def test_functions_that_reach_outside_are_left_out():
    assert not {"env", "expandenv", "getHostByName"} & set(FUNCTIONS)


def test_unstable_names_are_functions():
    assert {"now", "uuidv4", "genCA"} < UNSTABLE < set(FUNCTIONS)
