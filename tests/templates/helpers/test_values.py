"""What helpers give, beyond the examples in their docstrings."""

import copy

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.data.values.absent import Absent, AbsentUsed
from fn_templating.data.wire.decode import Origin, RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.templates.helpers import HELPERS, TESTS, UNSTABLE
from fn_templating.templates.helpers.text import indent_lines

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def request(data):
    return RequestMap(encode_struct(data), Origin("xr"))


def optional():
    return Absent(name="xr.spec.x").changed(optional=True)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("upper", [True], "TRUE"),
        ("string", [3.0], "3"),
        ("replace", [False, "f", 1], "1alse"),
        ("format", ["%s|%5s|%-3d|%x|%.2s", True, 2.0, 7.0, 255, "abc"], "true|    2|7  |ff|ab"),
        ("trunc", ["héllo", 2.0], "hé"),
        ("trunc", ["abc", 0], ""),
        ("wordwrap", ["aaaaa b\nc d", 3], "aaa\naa\nb\nc d"),
        ("join", [["a", optional(), "b"], ","], "a,b"),
        ("join", [request({"b": 1, "a": 2}), ","], "a,b"),
        ("snake_case", [""], ""),
        ("int", [" 7 "], 7),
        ("int", ["-3.9"], -3),
        ("int", ["010"], 10),
        ("int", [None, 5], 5),
        ("float", ["nan", 0], 0),
        ("bool", [1], True),
        ("bool", ["maybe", False], False),
        ("round", [-2.5], -3),
        ("round", [1250, -2], 1300),
        ("sum", [[{"a": {"b": 1}}, {"a": {"b": 2.5}}], "a.b"], 3.5),
        ("unique", [[1, True, 1.0, "1", [1], (1,)]], [1, True, "1", [1]]),
        ("difference", [[{"a": 1}, {"a": 2}], [request({"a": 1})]], [{"a": 2}]),
        ("merge", [{"a": 1}, {"a": optional()}, {"b": None}], {"a": 1, "b": None}),
        ("merge", [request({"a": {"x": 1}}), request({"a": {"y": [2]}})], {"a": {"x": 1, "y": [2]}}),
        ("pick", [request({"80": 1, "b": 2}), 80], {"80": 1}),
        ("to_json", [request({"b": {"é": 1.0}, "a": "<"})], '{"a":"<","b":{"é":1}}'),
        ("from_json", ['\ufeff["\\ud83d\\ude00"]\r\n'], ["😀"]),
        ("b64decode", ["Y\r\nQ==\n"], "a"),
        ("regex_replace", ["béaab", "a*", "-"], "-b-é-b-"),
        ("regex_replace", ["a", "a", "$1\\1", True], "$1\\1"),
        ("regex_find", ["k=v", "=(?P<value>.)", "value"], "v"),
        ("regex_split", ["a,b,c", ",", 1], ["a", "b,c"]),
        ("semver_compare", [1.29, ">1.28"], True),
        ("duration", [0.0015], "1.5ms"),
        ("duration", [-90], "-1m30s"),
        ("duration_seconds", [30], 30),
        ("date", ["2024-05-01T10:00:00.5+02:00"], "2024-05-01T08:00:00.5Z"),
        ("date_add", ["2024-02-28T00:00:00Z", 86400], "2024-02-29T00:00:00Z"),
        ("quantity", ["1e3"], 1000),
        ("quantity", ["2E"], 2 * 10**18),
        ("quantity", ["1.5Gi"], 1610612736),
        ("quantity", [2, "m"], 2000),
        ("to_quantity", [0], "0"),
        ("to_quantity", [1500], "1500"),
        ("to_quantity", ["1.5Gi"], "1536Mi"),
        ("to_quantity", [2e9], "2G"),
        ("cidr_subnet", ["10.1.2.3/16", 4, 15], "10.1.240.0/20"),
        ("cidr_subnet", ["fd00:fd12:3456:7890::/56", 16, 162], "fd00:fd12:3456:7800:a200::/72"),
        ("cidr_host", ["10.12.112.0/20", 268], "10.12.113.12"),
        ("cidr_contains", ["0.0.0.0/0", "::1"], False),
        ("urlencode", [[["a", 1], ["a", "é"]]], "a=1&a=%C3%A9"),
    ],
)
def test_gives(name, arguments, expected):
    result = HELPERS[name](*arguments)
    assert (result, str if isinstance(result, str) else type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("first", "blank", "expected"),
    [
        (True, True, "  a\n  \n  b\n  "),
        (True, False, "  a\n\n  b\n"),
        (False, True, "a\n  \n  b\n  "),
        (False, False, "a\n\n  b\n"),
    ],
)
def test_indent_lines_can_skip_the_first_and_the_blank(first, blank, expected):
    assert indent_lines("a\n\nb\n", 2, first, blank) == expected


@pytest.mark.parametrize("name", ["join", "sum", "sort", "unique", "min", "groupby"])
def test_a_missing_attribute_is_absent_with_its_path(name):
    items = request({"items": [{"a": {"id": 1}}, {"b": 1}]})["items"]
    with pytest.raises(AbsentUsed) as used:
        HELPERS[name](items, attribute="a.id")
    assert used.value.absent.spelling == "xr.items[1].a.id"


def test_compact_keeps_a_mistyped_field_so_that_it_is_reported():
    mistake = Absent(name="xr.spec.regoin")
    assert HELPERS["compact"]([mistake, optional(), ""])[0] is mistake


@pytest.mark.parametrize(("name", "arguments"), [("regex_find", ["a", "b"]), ("max", [[]])])
def test_finding_nothing_is_absent(name, arguments):
    assert isinstance(HELPERS[name](*arguments), Absent)


def test_tests_are_false_for_other_types():
    assert not TESTS["cidr"](5)
    assert not TESTS["ip"](None)
    assert not TESTS["ip"]("10.0.0.0/8")


def test_unstable_names_are_helpers():
    assert {"now", "uuid4", "bcrypt", "gen_cert"} < UNSTABLE < set(HELPERS)


words = st.text("aAbB", max_size=2)
rows = st.lists(st.fixed_dictionaries({"k": words, "n": st.integers(0, 2)}), max_size=6)
OURS, THEIRS = jinja2.Environment(), jinja2.Environment()
OURS.filters.update(HELPERS)


@pytest.mark.parametrize(
    "expression",
    [
        "rows | sort(attribute='k,n')",
        "rows | sort(true, true, 'k')",
        "rows | groupby('k') | map('list') | list",
        "rows | groupby('none', default='d') | map(attribute='list') | list",
        "rows | unique(false, 'k') | list",
        "[rows | min(attribute='k'), rows | max(attribute='k')] if rows else []",
        "rows | batch(size, 0) | list",
        "rows | slice(size) | list",
        "rows | sum('n', 1)",
        "rows | join('-', 'k')",
        "{'b': text, 'A': 'a', 'c': 'B'} | dictsort(by='value', reverse=true)",
        "[text | title, text | capitalize, text | center(9), text | wordcount]",
        "text | truncate(size + 3, leeway=1)",
    ],
)
@settings(seeded, max_examples=20)
@given(rows=rows, size=st.integers(1, 4), text=st.text("aB -(", max_size=10))
def test_replacements_agree_with_jinja_on_ordinary_input(expression, rows, size, text):
    before, names = copy.deepcopy(rows), {"rows": rows, "size": size, "text": text}
    assert OURS.compile_expression(expression)(names) == THEIRS.compile_expression(expression)(names)
    assert rows == before


@pytest.mark.parametrize(
    ("there", "back"),
    [
        ("b64encode", "b64decode"),
        ("b32encode", "b32decode"),
        ("to_json", "from_json"),
        ("urlencode", "urldecode"),
    ],
)
@seeded
@given(text=st.text())
def test_encodings_are_undone(there, back, text):
    assert HELPERS[back](HELPERS[there](text)) == text


@seeded
@given(text=st.text())
def test_an_escaped_pattern_matches_its_text(text):
    assert HELPERS["regex_match"](text, rf"\A{HELPERS['regex_escape'](text)}\z")


@seeded
@given(number=st.integers(0, 2**32))
def test_whole_numbers_survive_being_written(number):
    assert HELPERS["quantity"](HELPERS["to_quantity"](number)) == number
    assert HELPERS["duration_seconds"](HELPERS["duration"](number)) == number
    assert HELPERS["unix_time"](HELPERS["date"](number, zone="America/Sao_Paulo")) == number
