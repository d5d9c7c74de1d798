"""A step's input is checked, since Crossplane does not check it."""

import pytest

from fn_templating.function.settings import Settings
from tests.harness import OURS, call, doc, jinja, request, run, spec_of

INLINE = {"inline": {"template": ""}}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"inlien": {"template": ""}}, ["inlien", "'inline'"]),
        ({"inline": {"tempalte": ""}}, ["inline.tempalte", "'template'"]),
        ({"configmap": {"namespace": "a", "name": "b"}}, ["configmap", "'configMap'"]),
        ({"config_map": {"namespace": "a", "name": "b"}}, ["config_map", "'configMap'"]),
        ({"fileSystem": {"dirpath": "a"}}, ["dirpath", "'dirPath'"]),
        (INLINE | {"libraries": [{"inline": {"fiels": {}}}]}, ["libraries[0].inline.fiels", "'files'"]),
        (INLINE | {"delims": {"lfet": "[["}}, ["delims.lfet", "'left'"]),
        (INLINE | {"zzz": 1}, ["zzz", "readiness"]),
        (INLINE | {"debug": "true"}, ["debug", "boolean"]),
        (INLINE | {"usages": 1}, ["usages", "boolean"]),
        (INLINE | {"readiness": "auto"}, ["readiness", "Auto"]),
        (INLINE | {"values": [1]}, ["values", "map"]),
        (INLINE | {"ttl": "5 minutes"}, ["ttl", "duration"]),
        (INLINE | {"ttl": "-5s"}, ["ttl"]),
        (INLINE | {"ttl": 30}, ["ttl"]),
        (INLINE | {"source": "inline"}, ["source", "Inline"]),
        (INLINE | {"source": "ConfigMap"}, ["configMap"]),
        (INLINE | {"environment": {"key": "k"}}, ["inline", "environment"]),
        (INLINE | {"libraries": [{}]}, ["libraries[0]"]),
        (INLINE | {"delims": {"left": ""}}, ["delims.left"]),
        (INLINE | {"delims": {"left": "{%"}}, ["delims"]),
        (INLINE | {"apiVersion": f"{OURS}/v1"}, ["apiVersion", "v1beta1"]),
        (INLINE | {"kind": "Templates"}, ["Template", "GoTemplate"]),
        ({}, ["inline", "configMap"]),
        ({"inline": "a: b"}, ["inline", "map"]),
        ({"inline": {}}, ["inline", "template"]),
        ({"inline": {"template": "", "files": {}}}, ["inline", "exactly one"]),
        ({"inline": {"template": {"a": "b"}}}, ["inline.template", "string"]),
        ({"inline": {"templates": ["", 1]}}, ["inline.templates[1]", "string"]),
        ({"configMap": {"name": "a"}}, ["configMap.namespace"]),
        ({"configMap": {"namespace": "a"}}, ["name", "matchLabels"]),
        ({"configMap": {"namespace": "a", "name": "b", "matchLabels": {"c": "d"}}}, ["name", "matchLabels"]),
        ({"configMap": {"namespace": "a", "matchLabels": {}}}, ["matchLabels"]),
        ({"configMap": {"namespace": "a", "name": "b", "sha256": "abc"}}, ["sha256"]),
    ],
)
def test_a_wrong_input_is_fatal_and_names_the_field(fields, words):
    message = run(jinja(**fields), desired={"earlier": {}}).fatal
    assert [word for word in words if word not in message] == []


def test_a_step_with_no_input_is_told_what_to_give():
    sent = request("")
    del sent["input"]
    assert "kind: Template" in call(sent).fatal


def test_source_chooses_among_several():
    given = jinja(doc("a"), source="Inline", environment={"key": "missing"})
    assert run(given).keys == ["a"]


def test_values_are_free_data():
    given = jinja(doc("a", "spec: {{ values }}"), values={"any": [1, {"thing": None}], "values": "x"})
    assert run(given).resources["a"]["spec"] == {"any": [1, {"thing": None}], "values": "x"}


def test_steps_that_differ_only_in_values_get_their_own():
    template = doc("a", "spec: {{ values.n }}")
    assert [run(jinja(template, values={"n": n})).resources["a"]["spec"] for n in (1, 2)] == [1, 2]


def test_values_that_are_not_given_are_empty():
    assert spec_of("spec: [{{ values.x | default(1) }}, {{ values | length }}]") == [1, 0]


@pytest.mark.parametrize(("ttl", "seconds"), [(None, 60), ("0s", 0), ("1h30m", 5400), ("1500ms", 1.5)])
def test_ttl_is_a_go_duration(ttl, seconds):
    assert run(jinja("", **({"ttl": ttl} if ttl else {}))).ttl == seconds


def test_the_operator_sets_the_default_ttl():
    assert run("", settings=Settings(ttl_seconds=7)).ttl == 7


def test_other_delimiters_leave_the_usual_ones_as_text():
    delims = {"left": "[[", "right": "]]", "blockLeft": "[%", "blockRight": "%]"}
    body = "spec:\n  [% if true %]\n  a: [[ xr.spec.n ]]\n  [% endif %]\n  b: '{{ .Values.x }} {% x %}'"
    reply = run(jinja(doc("a", body), delims=delims), {"n": 1})
    assert reply.resources["a"]["spec"] == {"a": 1, "b": "{{ .Values.x }} {% x %}"}


def test_one_text_under_two_sets_of_delimiters_is_compiled_twice():
    template = doc("a", "spec: '<< 1 >> {{ 2 }}'")
    assert run(template).resources["a"]["spec"] == "<< 1 >> 2"
    assert run(jinja(template, delims={"left": "<<", "right": ">>"})).resources["a"]["spec"] == "1 {{ 2 }}"


@pytest.mark.parametrize("template", ["", "{{ fail('no') }}"])
def test_the_tag_and_the_context_are_passed_on(template):
    response = run(template, context={"other": {"a": None}}).response
    assert (response["meta"]["tag"], response["context"]) == ("tag", {"other": {"a": None}})


def test_a_step_that_needs_nothing_asks_for_nothing():
    assert "requirements" not in run(doc("a"), version="v2.2").response
