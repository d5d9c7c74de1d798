"""Emptied maps and nulls in composed resources. tests/cluster shows that the API server agrees."""

import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from tests.function.admission.kit import (
    FREE_MAP,
    TEXT,
    TEXT_MAP,
    applied,
    fields,
    revision_of,
    stored,
    xrd_of,
)
from tests.harness import call, doc, go, go_doc, jinja, request, run, thing

TAGS = {"a": "b"}


def sent(spec, live, schema=None, dialect="jinja", **state):
    text = f"spec: {json.dumps(spec, indent=1)}".replace("\n", " ")
    step = go(go_doc("a", text)) if dialect == "go" else doc("a", text)
    known = {"schema": fields(spec=schema), "version": "v2.2"} if schema else {}
    return run(step, observed={"a": live}, **known, **state)


def spec_sent(*arguments, **options):
    return sent(*arguments, **options).resources["a"].get("spec")


@pytest.mark.parametrize("dialect", ["jinja", "go"])
@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({"tags": TAGS}, {"tags": {}}, {}),
        ({"x": {"y": {"tags": TAGS}}}, {"x": {"y": {"tags": {}}}}, {}),
        ({"x": {"tags": TAGS, "z": 1}}, {"x": {"tags": {}, "z": 2}}, {"x": {"z": 2}}),
        ({"l": [{"name": "r", "tags": TAGS}]}, {"l": [{"name": "r", "tags": {}}]}, {"l": [{"name": "r"}]}),
        ({"l": [{"tags": TAGS}]}, {"l": [{"tags": {}}]}, {"l": [{"tags": {}}]}),
        ({}, {"tags": {}}, {"tags": {}}),
        ({"tags": {}}, {"tags": {}}, {"tags": {}}),
    ],
    ids=[
        "a map",
        "and those around it",
        "beside a field",
        "in an item",
        "in an atomic list",
        "new",
        "as it was",
    ],
)
def test_an_emptied_map_is_left_out_until_it_is_gone(dialect, before, now, expected):
    assert spec_sent(now | {"size": 2}, applied(before | {"size": 1}), dialect=dialect) == expected | {
        "size": 2
    }


@pytest.mark.parametrize(
    "live",
    [
        applied({"tags": {"a": "b", "default": "c"}}, ours={"tags": TAGS}),
        applied({"tags": TAGS}, theirs={"tags": TAGS}),
        applied({"tags": TAGS}, ours={"tags": "atomic"}),
        applied({"tags": TAGS}, api="apps/v1"),
        thing(spec={"tags": TAGS}),
    ],
    ids=["a default", "another manager", "atomic", "built in", "no managedFields"],
)
def test_a_map_that_the_api_server_can_empty_is_sent_with_no_question(live):
    reply = call(request(doc("a", "spec: {tags: {} }", api=live["apiVersion"]), observed={"a": live}))
    assert reply.resources["a"]["spec"] == {"tags": {}}
    assert "requirements" not in reply.response


def test_a_required_map_keeps_its_fields_with_a_warning():
    live = applied({"size": 1, "x": {"tags": TAGS}})
    reply = sent({"size": 2, "x": {"tags": {}}}, live, fields(["x"], x=fields(tags=TEXT_MAP)))
    assert reply.resources["a"]["spec"] == {"size": 2, "x": {"tags": TAGS}}
    assert reply.warnings[0].startswith("template:2: spec.x of 'a' keeps its last value")


def test_with_no_schema_for_provider_counts_as_required_and_a_leaving_field_holds_its_place():
    now = {"forProvider": {"tags": {}}}
    assert spec_sent(now, applied({"forProvider": {"tags": TAGS}})) == {"forProvider": {"tags": TAGS}}
    assert spec_sent(now, applied({"forProvider": {"tags": TAGS, "x": 1}})) == {"forProvider": {"x": 1}}


@pytest.mark.parametrize("tags", [TEXT_MAP | {"nullable": True}, TEXT_MAP | {"default": {}}, None])
def test_a_map_that_may_be_null_is_sent_as_it_is(tags):
    now, parent = {"x": {"tags": {}}}, fields(tags=tags) if tags else FREE_MAP
    assert spec_sent(now, applied({"x": {"tags": TAGS}}), fields(["x"], x=parent)) == now


def test_a_null_is_left_out_only_where_it_is_refused():
    now = {"forProvider": {"tags": None, "values": {"off1": None}, "zone": "a"}}
    expected = {"forProvider": {"values": {"off1": None}, "zone": "a"}}
    live = applied({"forProvider": {"tags": TAGS, "zone": "a"}})
    schema = fields(forProvider=fields(tags=TEXT_MAP, values=FREE_MAP, zone=TEXT))
    assert spec_sent(now, live, schema) == expected
    assert spec_sent(now, live, xr=stored()) == expected
    assert spec_sent(now, live) == now


@pytest.mark.parametrize(
    ("group", "rule"),
    [("s3.aws.upbound.io", {}), ("sql.gcp.m.upbound.io", {}), ("tf.upbound.io", {"tags": None})],
)
def test_with_no_schema_a_deep_null_is_left_out_of_a_kind_that_is_typed_throughout(group, rule):
    step = doc("a", "spec: {forProvider: {rules: [{tags: null}]} }", api=f"{group}/v1")
    assert run(step, xr=stored()).resources["a"]["spec"] == {"forProvider": {"rules": [rule]}}


@pytest.mark.parametrize("before", [3, True, "off", ["off"]])
def test_a_map_with_a_null_can_replace_any_free_form_value(before):
    now = {"values": {"probe": {"path": None}}}
    assert spec_sent(now, applied({"values": {"probe": before}}), xr=stored()) == now


def test_a_kinds_schema_is_asked_for_once():
    live = applied({"size": 1}, kind="Remembered")
    step = doc("a", "spec: {size: 1, tags: null}", "Remembered")
    state = {"observed": {"a": live}, "xr": stored(), "version": "v2.2"}
    first, second = (run(step, schema=fields(spec=fields(tags=TEXT_MAP)), **state) for _ in range(2))
    assert first.resources == second.resources
    assert second.resources["a"]["spec"] == {"size": 1}
    assert ("requirements" in first.response, "requirements" in second.response) == (True, False)


def sent_to_an_xr(kind, schema, spec, live):
    """The reply under Crossplane v1, when the composed kind has an XRD with this spec."""
    xrd = xrd_of({}, f"{kind.lower()}s")
    xrd["spec"]["names"]["kind"] = kind
    xrd["spec"]["versions"][1]["schema"] = {"openAPIV3Schema": fields(spec=schema)}
    state = {"observed": {"a": applied(live, kind=kind)}, "xr": stored(), "cluster": [xrd]}
    return run(doc("a", f"spec: {spec}", kind), version="v1", **state)


def test_before_schemas_a_composed_xrs_nulls_are_told_by_its_xrd():
    schema = fields(rules={"type": "array", "items": fields(tags=TEXT_MAP)}, values=FREE_MAP)
    spec = "{rules: [{tags: null}], values: {a: null}, crossplane: {compositionRef: null} }"
    expected = {"rules": [{}], "values": {"a": None}, "crossplane": {}}
    assert sent_to_an_xr("XRule", schema, spec, {"size": 1}).resources["a"]["spec"] == expected


def test_before_schemas_a_composed_xrs_required_map_keeps_its_fields():
    reply = sent_to_an_xr("XMap", fields(["x"], x=TEXT_MAP), "{size: 2, x: {} }", {"size": 1, "x": TAGS})
    assert reply.resources["a"]["spec"] == {"size": 2, "x": TAGS}
    assert "spec.x of 'a' keeps its last value" in reply.warnings[0]


def test_before_schemas_a_kind_with_no_xrd_is_asked_about_once():
    step = doc("a", "spec: {values: {a: null} }", "Plain")
    first, second = (run(step, xr=stored(), version="v1") for _ in range(2))
    assert first.resources["a"]["spec"] == second.resources["a"]["spec"] == {"values": {"a": None}}
    assert ("requirements" in first.response, "requirements" in second.response) == (True, False)


@pytest.mark.parametrize("later", ["ours", "function_kcl"])
def test_a_required_map_that_a_later_step_may_fill_is_given_no_old_fields(later):
    step = jinja(doc("a", "spec: {forProvider: {} }"))
    revision = revision_of(step, **{later: {"kind": "Other"}})
    reply = run(
        step, observed={"a": applied({"forProvider": TAGS})}, xr=stored(None, revision), cluster=[revision]
    )
    assert (reply.resources["a"]["spec"], reply.warnings) == ({"forProvider": {}}, [])


def test_an_earlier_steps_emptied_map_is_left_out_too():
    observed, desired = {"b": applied({"size": 1, "tags": TAGS})}, {"b": {"spec": {"size": 1, "tags": {}}}}
    assert run(doc("a"), observed=observed, desired=desired).resources["b"]["spec"] == {"size": 1}


@pytest.mark.parametrize(("marks", "expected"), [({}, {}), ({"x-kubernetes-map-type": "atomic"}, TAGS)])
def test_keeping_a_resource_takes_over_no_default(marks, expected):
    live = applied({"x": TAGS}, ours={"x": {}})
    live["metadata"]["annotations"] = {"templating.fn.crossplane.io/protect": "true"}
    schema = fields(spec=fields(x=fields(a=TEXT) | marks))
    reply = run("{# nothing #}", observed={"a": live}, schema=schema, version="v2.2")
    assert reply.resources["a"]["spec"] == {"x": expected}


def _maps(members):
    return st.dictionaries(st.sampled_from("abc"), members, max_size=3)


def _is_refused(before, now):
    if not (isinstance(before, dict) and isinstance(now, dict)):
        return False
    return (bool(before) and not now) or any(_is_refused(before.get(key), now[key]) for key in now)


@seed(13)
@given(*[_maps(st.recursive(st.just("v"), _maps, max_leaves=6))] * 2)
def test_any_edit_arrives_in_two_applies_and_neither_empties_a_map(before, now):
    live, now = before | {"size": 1}, now | {"size": 2}
    for _ in range(2):
        spec = spec_sent(now, applied(live))
        assert not _is_refused(live, spec)
        assert spec["size"] == 2
        live = spec
    assert live == now
