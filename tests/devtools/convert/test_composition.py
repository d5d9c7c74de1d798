"""The file is edited and checked in the same way, whichever converter made the new input."""

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.convert import composition
from fn_templating.devtools.convert.steps import Converter, Key, Rewrite
from fn_templating.function.input import API_VERSION
from tests.devtools.convert.kit import HEAD, convert, go_composition, go_step


@pytest.fixture(autouse=True)
def _with_a_converter_that_joins_lines(monkeypatch):
    def joined(step):
        inline = {"template": "".join(f"{line}\n" for line in step.input["lines"])}
        new_input = {"apiVersion": API_VERSION, "kind": "Template", "inline": inline}
        return Rewrite(new_input, [Key(step.input["key"], True)], [])

    converters = (*composition.CONVERTERS, Converter("Lines", joined))
    monkeypatch.setattr(composition, "CONVERTERS", converters)


def lines_step(*lines, key="other"):
    given = {"apiVersion": "example.org/v1", "kind": "Lines", "key": key, "lines": list(lines)}
    return {"step": "lines", "functionRef": {"name": "function-lines"}, "input": given}


def test_the_new_input_takes_the_place_of_the_old():
    conversion = convert(go_composition(lines_step("a: 1", "b: {{ 2 }}")))
    (step,) = load_all(conversion.text)[0]["spec"]["pipeline"]
    assert step["input"] == {
        "apiVersion": API_VERSION,
        "kind": "Template",
        "inline": {"template": "a: 1\nb: {{ 2 }}\n"},
    }
    assert ["must name the Function" in remark.message for remark in conversion.remarks] == [True]


def test_a_step_whose_jinja_is_not_valid_stays_as_it_is():
    text = go_composition(lines_step("{% if %}"))
    conversion = convert(text)
    assert (conversion.text, conversion.is_complete) == (text, False)
    assert "would not be valid" in conversion.remarks[0].message


@pytest.mark.parametrize(("key", "replaces"), [("thing", True), ("other", False)])
def test_a_later_step_is_told_the_keys_of_an_earlier_one(key, replaces):
    conversion = convert(go_composition(lines_step("a: 1", key=key), go_step(HEAD)))
    assert (conversion.steps, "merge: Replace" in conversion.text) == (2, replaces)
