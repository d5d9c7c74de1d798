"""A resource that is kept is sent with the fields that the XR owns, and no others."""

import pytest

from tests.harness import b64, doc, run, thing

KEEP = "{{ wait('why') }}"
OURS, PROVIDER = "apiextensions.crossplane.io/composed/0a1b", "provider"


def owned(**members):
    return {f"f:{name}": fields for name, fields in members.items()}


def live(ours, theirs=None, **fields):
    sets = [(OURS, "Apply", ours), (PROVIDER, "Update", theirs or {})]
    managed = [
        {"manager": m, "operation": how, "fieldsType": "FieldsV1", "fieldsV1": f} for m, how, f in sets
    ]
    metadata = {"name": "live", "uid": "u", "resourceVersion": "7", "managedFields": managed}
    return {"status": {"id": 1}, **fields, "metadata": metadata | fields.get("metadata", {})}


@pytest.mark.parametrize(
    ("spec", "ours", "theirs", "expected"),
    [
        ({"a": 1, "b": 2}, owned(a={}), owned(b={}), {"a": 1}),
        ({"a": 1, "default": 2}, owned(a={}), {}, {"a": 1}),
        ({"a": 1}, owned(a={}, gone={}), owned(a={}), {"a": 1}),
        (
            {"a": False, "b": 0, "c": "", "d": None},
            owned(a={}, b={}, c={}, d={}),
            {},
            {"a": False, "b": 0, "c": "", "d": None},
        ),
        ({"a.b/c": 1, "f:d": 2}, {"f:a.b/c": {}, "f:f:d": {}}, {}, {"a.b/c": 1, "f:d": 2}),
        ({"atomic": [{"a": 1}]}, owned(atomic={}), owned(atomic={}), {"atomic": [{"a": 1}]}),
        ({"atomic": {"a": 1}}, owned(atomic={}), {}, {"atomic": {"a": 1}}),
        ({"filled": {"a": 1}}, owned(filled={}), owned(filled=owned(a={})), {"filled": {}}),
        ({"map": {"a": 1, "b": 2}}, owned(map={".": {}} | owned(a={})), {}, {"map": {"a": 1}}),
        ({"set": ["c", "b", "a"]}, owned(set={'v:"a"': {}, 'v:"c"': {}}), {}, {"set": ["c", "a"]}),
        (
            {"list": [{"name": "z", "image": "i", "policy": "p"}, {"name": "sidecar"}, {"name": "a"}]},
            owned(
                list={
                    'k:{"name":"a"}': {".": {}} | owned(name={}),
                    'k:{"name":"z"}': owned(name={}, image={}),
                }
            ),
            owned(list={'k:{"name":"sidecar"}': owned(name={})}),
            {"list": [{"name": "z", "image": "i"}, {"name": "a"}]},
        ),
        (
            {"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]},
            owned(ports={'k:{"port":53,"protocol":"TCP"}': {".": {}} | owned(port={})}),
            {},
            {"ports": [{"port": 53}]},
        ),
    ],
)
def test_only_owned_fields_are_sent(spec, ours, theirs, expected):
    reply = run(doc("a", KEEP), observed={"a": live(owned(spec=ours), owned(spec=theirs), spec=spec)})
    assert reply.resources["a"] == thing(metadata={"name": "live"}, spec=expected)


def test_owned_labels_and_annotations_are_kept():
    metadata = {
        "namespace": "ns",
        "labels": {"ours": "1"},
        "annotations": {"theirs": "1"},
        "finalizers": ["x"],
    }
    observed = live(owned(metadata=owned(labels=owned(ours={}))), metadata=metadata)
    kept = run(doc("a", KEEP), observed={"a": observed}).resources["a"]
    assert kept["metadata"] == {"name": "live", "namespace": "ns", "labels": {"ours": "1"}}


def test_without_managed_fields_a_cleaned_copy_is_sent():
    kept = {"name": "live", "labels": {"a": "b"}, "annotations": {"crossplane.io/external-name": "x"}}
    server = {
        "uid": "u",
        "resourceVersion": "7",
        "generation": 2,
        "creationTimestamp": "t",
        "finalizers": ["x"],
    }
    observed = {"metadata": kept | server, "spec": {"a": 1}, "status": {"id": 1}}
    assert run(doc("a", KEEP), observed={"a": observed}).resources["a"] == thing(metadata=kept, spec={"a": 1})


def test_a_vanished_map_keeps_only_what_was_ours():
    observed = live(owned(spec=owned(tags=owned(ours={}))), spec={"tags": {"ours": "1", "theirs": "2"}})
    reply = run(
        doc("net") + doc("a", "spec: {tags: {{ resources.net.status.tags }} }"), observed={"a": observed}
    )
    assert reply.resources["a"]["spec"] == {"tags": {"ours": "1"}}


@pytest.mark.parametrize("body", [KEEP, "stringData: {url: {{ connection('db').url }} }"])
def test_string_data_is_read_back_from_data(body):
    data = {"url": b64("pg://é"), "theirs": b64(b"\xff")}
    secret = live(owned(stringData=owned(url={})), **thing("Secret", "v1", data=data))
    sent = run(doc("db") + doc("a", body, "Secret", "v1"), observed={"a": secret}).resources["a"]
    assert (sent["stringData"], sent.get("data")) == ({"url": "pg://é"}, None)


@pytest.mark.parametrize("name", ["k:{", "k:1", "v:", 'i:"a"', "i:-9", "?"])
def test_damaged_managed_fields_are_no_internal_error(name):
    observed = live(owned(spec={name: {}}), spec=[1])
    fault = run(doc("a", KEEP), observed={"a": observed}).outcome.fault
    assert not (fault and fault.is_internal)
