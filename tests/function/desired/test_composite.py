"""Documents that write the XR's status, conditions, connection details, the context or an Operation's output."""

import re

import pytest

from tests.harness import ENVIRONMENT, OURS, b64, doc, jinja, meta_doc, ready, run, status_doc, thing

ID = "{{ resources.db.status.id }}"
V2 = {"metadata": {"name": "shop", "namespace": "team"}, "spec": {"crossplane": {}}}
DETAILS = meta_doc("ConnectionDetails", f"data: {{user: ädmin, port: 5432, host: {ID} }}")
ENCODED = {"user": b64("ädmin"), "port": b64("5432")}
POD = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: b}\n"


def test_status_is_deep_merged_over_earlier_steps_and_documents():
    template = status_doc("{deep: {b: 2}, list: [2]}") + status_doc("{deep: {c: 3} }").replace("/v1", "/v2")
    reply = run(template, desired_status={"deep": {"a": 1}, "list": [1], "other": 1})
    assert (reply.keys, reply.status) == ([], {"deep": {"a": 1, "b": 2, "c": 3}, "list": [2], "other": 1})


@pytest.mark.parametrize("status", ["", "{}", "{a: {{ none }} }", f"{{a: {{b: {ID} }} }}"])
def test_an_empty_status_is_not_sent(status):
    assert run(status_doc(status)).status is None


@pytest.mark.parametrize(
    ("template", "word"),
    [
        (status_doc("{}\nspec: {a: 1}"), "spec"),
        (status_doc("{}\nstauts: {}"), "'status'"),
        (status_doc("[1]"), "map"),
        (meta_doc("Contxt", "data: {}"), "Context"),
        (meta_doc("Context", "dta: {}"), "'data'"),
        (meta_doc("Context", "data: [1]"), "map"),
        (meta_doc("Context", "data: {}").replace("v1alpha1", "v1"), "v1alpha1"),
        (meta_doc("Output", "data: {}"), "Operation"),
        (meta_doc("Conditions", "conditions: {}"), "list"),
        (meta_doc("Conditions", "conditions: [{type: Ready, status: true}]"), "Ready"),
        (meta_doc("Conditions", "conditions: [{type: Rendered, status: true}]"), "Rendered"),
        (meta_doc("Conditions", "conditions: [{type: A, status: maybe}]"), "status"),
        (meta_doc("Conditions", "conditions: [{type: A, status: true, mesage: a}]"), "'message'"),
        (meta_doc("ConnectionDetails", "data: {a: [1]}"), "to_json"),
    ],
)
def test_a_wrong_document_is_fatal(template, word):
    message = run(template).fatal
    assert message.startswith("template:")
    assert word in message


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (f"{{id: {ID}, new: {ID}, size: 2}}", {"id": "last", "size": 2}),
        (f"{{deep: {{id: x-{ID}, size: 2}} }}", {"deep": {"id": "last", "size": 2}}),
        (f"{{list: [{ID}, 2], other: [{ID}] }}", {"list": ["last", 1]}),
        (f"{{list: [{{a: {ID} }}] }}", {"list": ["last", 1]}),
        ("{id: new}\n{{ wait('why') }}", {"id": "last"}),
    ],
)
def test_status_fields_wait_one_by_one(status, expected):
    last = {"id": "last", "size": 1, "deep": {"id": "last", "size": 1}, "list": ["last", 1]}
    reply = run(doc("db") + status_doc(status), xr={"status": last})
    assert reply.status == expected
    assert "status" in reply.waiting


@pytest.mark.parametrize(
    "status", ["{{ resources.db.status.outputs }}", "{<<: {{ resources.db.status.outputs }} }"]
)
def test_a_status_that_waits_as_a_whole_does_not_take_over_crossplanes_fields(status):
    last = {"id": "last", "conditions": [{"type": "Ready", "status": "True"}]}
    assert run(doc("db") + status_doc(status), xr={"status": last}).status == {"id": "last"}


def test_the_context_is_deep_merged_and_reaches_later_steps():
    first = meta_doc("Context", f"data: {{{ENVIRONMENT}: {{b: 2}} }}") + meta_doc("Context", "data: {c: 3}")
    reply = run([first, doc("a", "spec: {{ environment }}")], context={ENVIRONMENT: {"a": 1}})
    assert reply.context == {ENVIRONMENT: {"a": 1, "b": 2}, "c": 3}
    assert reply.resources["a"]["spec"] == {"a": 1, "b": 2}


def test_a_context_write_applies_once_however_often_the_step_is_called():
    counter = meta_doc("Context", "data: {n_: {{ context.n_ + 1 }} }")
    assert run(jinja(counter, debug=True), context={"n_": 1}, version="v2.2").context == {"n_": 2}


def test_conditions_take_booleans_and_targets_and_wait_one_by_one():
    listed = f"""conditions:
- {{type: A, status: {{{{ 1 == 1 }}}}, reason: Why, message: text, target: CompositeAndClaim}}
- {{type: B, status: Unknown, reason: Why}}
- {{type: C, status: "False", reason: Why, message: {ID} }}"""
    reply = run(doc("db") + meta_doc("Conditions", listed))
    assert {
        kind: (c["status"], c["target"]) for kind, c in reply.conditions.items() if kind != "Rendered"
    } == {
        "A": ("STATUS_CONDITION_TRUE", "TARGET_COMPOSITE_AND_CLAIM"),
        "B": ("STATUS_CONDITION_UNKNOWN", "TARGET_COMPOSITE"),
    }
    assert (reply.conditions["A"]["reason"], reply.conditions["A"]["message"]) == ("Why", "text")
    assert reply.waiting


def test_connection_details_of_a_legacy_xr_are_native():
    reply = run(doc("db") + DETAILS, observed={"db": ready(id="h")})
    assert (reply.keys, reply.composite["connectionDetails"]) == (["db"], ENCODED | {"host": b64("h")})


def test_a_legacy_connection_detail_that_waits_keeps_its_last_value():
    def published(sent):
        sent["observed"]["composite"]["connectionDetails"] = {"host": b64(b"\xff"), "user": b64("old")}

    assert run(doc("db") + DETAILS).composite["connectionDetails"] == ENCODED
    assert run([published, doc("db") + DETAILS]).composite["connectionDetails"] == ENCODED | {
        "host": b64(b"\xff")
    }


def test_connection_details_of_a_v2_xr_are_a_composed_secret():
    reply = run(
        [doc("db") + DETAILS, meta_doc("ConnectionDetails", "data: {more: x}")],
        xr=V2,
        observed={"db": ready(id="h")},
    )
    assert "connectionDetails" not in reply.composite
    assert reply.resources["connection-details"] == thing(
        "Secret",
        "v1",
        type="connection.crossplane.io/v1alpha1",
        metadata={"name": "shop-connection", "namespace": "team"},
        data=ENCODED | {"host": b64("h"), "more": b64("x")},
    )


@pytest.mark.parametrize(
    "details",
    [
        DETAILS,
        meta_doc("ConnectionDetails", "data: {{ connection('db') }}"),
        meta_doc("ConnectionDetails", "data: {<<: {{ connection('db') }} }"),
        "{% if resources.db.status.id %}\n" + DETAILS + "{% endif %}",
    ],
)
def test_a_v2_connection_detail_that_waits_keeps_its_last_value(details):
    secret = thing("Secret", "v1", metadata={"name": "shop-connection"}, data=ENCODED | {"host": b64("h")})
    reply = run(doc("db") + details, xr=V2, observed={"db": {}, "connection-details": secret})
    assert reply.resources["connection-details"]["data"] == secret["data"]
    assert reply.readiness["connection-details"] is True


@pytest.mark.parametrize("data", [1, {"a": 1}, {"a": "x"}])
def test_a_damaged_connection_secret_is_no_internal_error(data):
    observed = {"connection-details": thing("Secret", "v1", data=data)}
    fault = run(DETAILS, xr=V2, observed=observed).outcome.fault
    assert not (fault and fault.is_internal)


def test_a_cluster_scoped_v2_xr_must_say_where_its_secret_goes():
    template, xr = meta_doc("ConnectionDetails", "data: {a: b}"), {"spec": {"crossplane": {}}}
    assert "namespace" in run(template, xr=xr).fatal
    placed = template + f"metadata: {{name: s, namespace: ns, annotations: {{{OURS}/name: mine}}}}"
    assert run(placed, xr=xr).resources["mine"]["metadata"] == {"name": "s", "namespace": "ns"}


def test_after_may_name_the_connection_secret_without_a_warning():
    reply = run(meta_doc("ConnectionDetails", "data: {a: b}") + doc("a", after="connection-details"), xr=V2)
    assert (reply.keys, reply.warnings) == (["connection-details"], [])


def test_an_operation_has_resources_and_output_and_no_xr():
    template = (
        POD + meta_doc("Output", "data: {has_xr: {{ xr is defined }} }") + meta_doc("Output", "data: {b: 1}")
    )
    reply = run(jinja(template, debug=True, usages=True), operation=True, version="v2.2")
    assert reply.response["output"] == {"has_xr": False, "b": 1}
    assert (reply.keys, reply.composite, reply.conditions) == (["pod/b/a"], {}, {})


def test_a_watch_operation_sees_its_object():
    def watched(sent):
        sent["requiredResources"] = {"ops.crossplane.io/watched-resource": {"items": [{"resource": thing()}]}}

    found = "request.requiredResources['ops.crossplane.io/watched-resource'].items[0].resource"
    assert (
        run([watched, meta_doc("Output", f"data: {{{{ {found} }}}}")], operation=True).response["output"]
        == thing()
    )


@pytest.mark.parametrize(
    ("template", "word"),
    [
        (doc("a"), "metadata.name"),
        (POD + "spec: {{ xr.spec }}", "Operation"),
        (DETAILS, "Operation"),
        ("a: {{ unique_name('a') }}", "XR"),
    ],
)
def test_what_an_operation_cannot_do_is_fatal(template, word):
    assert word in run(template, operation=True).fatal


GONE = "lookup('v1', 'Node', name='gone')"


@pytest.mark.parametrize(
    "template",
    [
        POD + f"spec: {{{{ {GONE}.spec }}}}",
        POD + "spec: {{ wait('what is gone') }}",
        meta_doc("Output", f"data: {{spec: {{{{ {GONE}.spec }}}} }}"),
    ],
)
def test_an_operation_fails_if_a_document_waits(template):
    assert re.match(
        r"template:\d+: an Operation cannot wait, but .* gone", run(template, operation=True).fatal
    )


def test_an_operation_that_orders_its_resources_is_not_told_to_use_a_default():
    later = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: b\n"
    later += "  annotations: {templating.fn.crossplane.io/after: 'pod*'}"
    assert "to another Operation" in run(f"{POD}spec: {{}}\n{later}", operation=True).fatal


@pytest.mark.parametrize(("test", "warnings"), [(f"{GONE} is defined", 0), (f"{GONE}.spec.open", 1)])
def test_an_operation_goes_on_without_a_document_that_an_if_leaves_out(test, warnings):
    reply = run(f"{{% if {test} %}}\n{POD}spec: {{{{ {GONE}.spec }}}}\n{{% endif %}}", operation=True)
    assert (reply.keys, len(reply.warnings)) == ([], warnings)
