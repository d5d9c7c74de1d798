"""A helper whose result can be many times its arguments refuses before it builds it. The watchdog bounds the rest."""

import pytest

from fn_templating import limits
from fn_templating.errors import LimitFault
from fn_templating.templates.helpers import HELPERS
from fn_templating.templates.helpers.text import indent_lines

SMALL = limits.Limits(value_bytes=16_000)
HUGE = 10**12
TEXT = "a " * 7000
ITEMS = list(range(900))
COPIES = [TEXT] * 900


def doubled(times):
    value = ["x"]
    for _ in range(times):
        value = [value, value]
    return value


def holding_itself():
    mapping = {}
    mapping["a"] = mapping
    return mapping


CASES = [
    ("center", ["a", HUGE]),
    ("format", [f"%{HUGE}s", "a"]),
    ("format", [f"%.{HUGE}f", 1]),
    ("format", ["%s%s", TEXT, TEXT]),
    ("replace", [TEXT, "", TEXT]),
    ("join", [ITEMS, TEXT]),
    ("join", [COPIES]),
    ("wordwrap", [TEXT, 1, True, TEXT]),
    ("split", [TEXT]),
    ("range", [HUGE]),
    ("range", [-(2**64), 2**64]),
    ("range", [10**400, 10**400 + 1]),
    ("batch", [[1], HUGE, 0]),
    ("slice", [[1], HUGE]),
    ("flatten", [doubled(60)]),
    ("sum", [[ITEMS] * 900, None, []]),
    ("product", [ITEMS, ITEMS]),
    ("zip", [ITEMS, ITEMS]),
    ("sort", [COPIES]),
    ("max", [COPIES]),
    ("unique", [[doubled(60)]]),
    ("difference", [COPIES, []]),
    ("groupby", [[{"a": TEXT}] * 900, "a"]),
    ("dictsort", [dict.fromkeys(ITEMS, TEXT), False, "value"]),
    ("merge", [holding_itself(), holding_itself()]),
    ("round", [1.5, HUGE]),
    ("to_json", [COPIES]),
    ("to_json", [holding_itself()]),
    ("to_json", [[1], HUGE]),
    ("to_json", [[[[ITEMS]]], 8]),
    ("from_json", ["[" * 300 + "]" * 300]),
    ("from_json", ["[" * 9000 + "]" * 9000]),
    ("urlencode", [TEXT]),
    ("urlencode", [dict.fromkeys(ITEMS, TEXT)]),
    ("regex_replace", [TEXT, "", TEXT]),
    ("regex_replace", [TEXT, ".+", "$0" * 900]),
    ("regex_match", [TEXT, "[ab]{1000}" * 30]),
    ("regex_match", ["a", "a" * 70_000]),
    ("semver", ["1" * 2000]),
    ("semver_compare", ["1", "1 " * 2000]),
    ("semver_sort", [["1.0.0-" + "a" * 900] * 900]),
    ("date", [0, "1" * 5000]),
    ("random_string", [HUGE]),
    ("random_bytes", [HUGE]),
    ("gen_ca", ["ca", 1, TEXT]),
    ("gen_cert", ["a", COPIES]),
]


@pytest.mark.parametrize(("name", "arguments"), CASES, ids=[name for name, _ in CASES])
def test_is_refused(name, arguments):
    with limits.Budget(SMALL), pytest.raises(LimitFault, match="limit"):
        HELPERS[name](*arguments)


def test_indentation_is_refused():
    with limits.Budget(SMALL), pytest.raises(LimitFault):
        indent_lines("\n" * 100, 1000, True, True)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("random_string", [8_000_000]), ("regex_find_all", ["a" * 500_000, "a"]), ("unique", [[0.5] * 500_000])],
)
def test_long_work_stops_when_the_caller_has_gone(name, arguments):
    with pytest.raises(LimitFault, match="stopped"), limits.Budget(limits.Limits(), is_wanted=lambda: False):
        HELPERS[name](*arguments)
