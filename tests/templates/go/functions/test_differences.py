"""Where we differ from function-go-templating on purpose, so that no recording can say what is right."""

import pytest

from fn_templating.data.values.marked import RequestText
from fn_templating.errors import Fault
from fn_templating.templates.go.functions import FUNCTIONS
from tests.templates.go.rendering import render
from tools.record_go_functions import DATA, template_of


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('dig "a" "d" .missing', "d"),
        ('dig "a" "d" .l', "d"),
        ('dig "a" "b" "d" .m', "d"),
        ('dig "null" "b" "d" .m', "d"),
        ('list (get .null "a") (get .s "a") (get .l "a") | toJson', '["","",""]'),
        ('get (split "," "a") "_0"', "a"),
        ('keys (dict "b" 1 "a" 2)', "[a b]"),
        ('values (dict "b" 1 "a" 2)', "[2 1]"),
        ('fromYaml "80: a\\ntrue: b" | toJson', '{"80":"a","true":"b"}'),
        ('toYaml "a\\nb\\u2028"', '"a\\nb\\L"\n'),
    ],
)
def test_differs_on_purpose(source, text):
    assert render(template_of(source), DATA) == text


@pytest.mark.parametrize(
    "source",
    [
        'urlJoin (dict "host" "h" "userinfo" "a:b/c")',
        'decryptAES "wrong" "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ="',
        "chunk -2 (list 1)",
    ],
)
def test_fails_where_go_gives_nonsense(source):
    with pytest.raises(Fault, match="error calling"):
        render(template_of(source), DATA)


TEXT = RequestText("a: b")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("default", ["d", TEXT]),
        ("coalesce", [None, TEXT]),
        ("ternary", [TEXT, "", True]),
        ("dig", ["a", "", {"a": TEXT}]),
        ("get", [{"a": TEXT}, "a"]),
        ("first", [[TEXT]]),
        ("last", [[TEXT]]),
        ("toString", [TEXT]),
        ("deepCopy", [TEXT]),
    ],
)
def test_a_selected_string_stays_marked_as_the_requests(name, arguments):
    assert FUNCTIONS[name](*arguments) is TEXT


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("trim", [TEXT]),
        ("trimPrefix", ["x", TEXT]),
        ("indent", [0, TEXT]),
        ("replace", ["x", "y", TEXT]),
        ("cat", [TEXT]),
        ("join", [",", [TEXT]]),
        ("toYaml", [RequestText("a")]),
    ],
)
def test_a_built_string_is_not_marked(name, arguments):
    assert type(FUNCTIONS[name](*arguments)) is str
