from pathlib import Path

import pytest
import yaml

from fn_templating.errors import Fault
from fn_templating.templates.go.nodes import SyntaxFault
from tests.templates.go.rendering import render

RECORDED = yaml.load((Path(__file__).parent / "language.yaml").read_bytes(), yaml.CSafeLoader)
DATA = RECORDED["data"]
PRINTING = {name: case for name, case in RECORDED["cases"].items() if "text" in case}
FAILING = {name: case for name, case in RECORDED["cases"].items() if "text" not in case}


@pytest.mark.parametrize("case", PRINTING.values(), ids=PRINTING)
def test_prints_what_go_prints(case):
    assert render(case["template"], DATA) == case["text"]


@pytest.mark.parametrize("case", FAILING.values(), ids=FAILING)
def test_fails_where_go_fails(case):
    with pytest.raises(Fault) as raised:
        render(case["template"], DATA)
    # Neither a limit, nor a Python exception that the engine turned into a fault.
    cause = raised.value.__cause__ or raised.value
    assert type(cause) is Fault or isinstance(cause, SyntaxFault)


@pytest.mark.parametrize(
    ("source", "missing_key", "text"),
    [
        ("{{ .x }}", "zero", "<no value>"),
        ('[{{ (split "," "a").x }}]', "zero", "[]"),
        ('[{{ (split "," "a").x }}]', "default", "[<no value>]"),
        ('{{ .null }} {{ index . "x" }}', "error", "<no value> <no value>"),
    ],
)
def test_missing_key_option_decides_what_a_missing_key_gives(source, missing_key, text):
    assert render(source, DATA, missing_key=missing_key) == text


@pytest.mark.parametrize(
    ("source", "missing_key", "message"),
    [
        ("{{ .x.y }}", "zero", "nil pointer evaluating interface {}.y"),
        ("{{ if .m.x }}{{ end }}", "error", 'map has no entry for key "x"'),
        ("{{ (.null).x }}", "error", 'nil data; no entry for key "x"'),
    ],
)
def test_missing_key_option_makes_faults(source, missing_key, message):
    with pytest.raises(Fault) as raised:
        render(source, DATA, missing_key=missing_key)
    assert raised.value.message == message


@pytest.mark.parametrize(
    ("source", "left", "right", "text"),
    [
        ("{{ a }} [[- .n -]] [[/* c */]]![[.s]]", "[[", "]]", "{{ a }}3!hello"),
        ("((.n)) (( len (.l) ))", "((", "))", "3 3"),
        ("#.n# # .s #", "#", "#", "3 hello"),
        ("{{ .n }}", "", "", "3"),
    ],
)
def test_delimiters_can_be_chosen(source, left, right, text):
    assert render(source, DATA, left=left, right=right) == text


def test_an_int64_is_taken_for_an_int_although_go_refuses_it():
    assert render('{{ repeat .n "a" }}', DATA) == "aaa"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{{ index .l 9 }}", "error calling index: index out of range"),
        ("{{ eq .s 1 }}", "error calling eq: incompatible types for comparison: string and int"),
        ("{{ range .s }}{{ end }}", "range can't iterate over a value of type string"),
        ("{{ .n | upper }}", "wrong type for value given to upper; expected string; got int64"),
        ("{{ printf }}", "wrong number of args for printf: want at least 1 got 0"),
    ],
)
def test_faults_name_types_rather_than_values(source, message):
    with pytest.raises(Fault) as raised:
        render(source, DATA)
    assert raised.value.message == message
