import pytest

from fn_templating.devtools.manifests.objects import Identity, conditions_of, secret_data
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault
from tests.devtools.kit import NETWORK, XR, cluster, crd, doc, fields, xr_status, xrd

WRITES_SECRET = "spec: {writeConnectionSecretToRef: {name: db, namespace: a}}"


def statuses(xr):
    return {condition["type"]: condition["status"] for condition in conditions_of(xr)}


def test_a_lifecycle_creates_in_order_becomes_ready_and_then_writes_nothing():
    made = cluster(NETWORK)
    assert made.reconcile().created == ["net"]
    made.patch("net", {"status": {"id": "n-1"}})
    assert made.reconcile().created == ["subnet"]
    assert not made.ready
    made.set_ready("net")
    made.set_ready("subnet")
    made.reconcile()
    assert made.ready
    assert made.xr["status"]["network"] == "n-1"
    assert not made.reconcile().wrote


def test_a_field_that_is_no_longer_applied_goes_and_those_of_others_stay():
    made = cluster(
        doc("a", "spec: {fixed: 1, size: {{ xr.spec.size | optional }} }")
        + xr_status("{size: {{ xr.spec.size | optional }} }")
    )
    made.reconcile()
    made.patch("a", {"spec": {"zone": "filled in"}})
    made.edit_xr({"spec": {"size": None}})
    assert made.reconcile().changed == ["a"]
    assert made.resources["a"]["spec"] == {"fixed": 1, "zone": "filled in"}
    assert made.resources["a"]["metadata"]["generation"] == 3
    assert "size" not in made.xr["status"]


def test_a_resource_that_is_kept_as_last_applied_is_not_written():
    made = cluster(
        doc("net")
        + "{% if resources.net.status.id %}\n"
        + doc("s", "stringData: {a: b}", "Secret", "v1")
        + "{% endif %}"
    )
    made.reconcile()
    made.patch("net", {"status": {"id": "n-1"}})
    made.reconcile()
    made.patch("net", {"status": None})
    done = made.reconcile()
    assert (done.changed, done.deleted) == ([], [])
    assert made.resources["s"]["data"] == {"a": "Yg=="}
    assert "stringData" not in made.resources["s"]


def test_drift_in_an_applied_field_is_corrected():
    made = cluster(doc("a", "spec: {size: 1}"))
    made.reconcile()
    made.patch("a", {"spec": {"size": 5}})
    assert made.reconcile().changed == ["a"]
    assert made.resources["a"]["spec"] == {"size": 1}


def test_what_is_not_desired_is_deleted():
    made = cluster("{% for i in range(xr.spec.size) %}\n" + doc("r{{ i }}") + "{% endfor %}")
    made.reconcile()
    made.edit_xr({"spec": {"size": 1}})
    assert made.reconcile().deleted == ["r1"]
    assert list(made.resources) == ["r0"]


def test_a_fatal_result_changes_no_resource_and_leaves_readiness_as_it_was():
    made = cluster(NETWORK)
    simulate(made)
    before = dict(made.resources)
    made.edit_xr({"spec": {"size": None}})
    assert "xr.spec.size is absent" in str(made.reconcile().run.faults[0])
    assert made.resources == before
    assert statuses(made.xr) == {"Synced": "False", "Ready": "True", "Rendered": "Unknown"}


def test_generated_names_are_the_same_on_every_run_and_fit_a_label():
    made = [cluster(doc("a"), xr=XR | {"metadata": {"name": "x" * 63}}) for _ in range(2)]
    for each in made:
        each.reconcile()
    (name,) = {each.resources["a"]["metadata"]["name"] for each in made}
    assert len(name) == 63


def test_connection_details_flow_through_secrets():
    details = "---\napiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: ConnectionDetails\n"
    xr = XR | {"spec": {"writeConnectionSecretToRef": {"name": "out", "namespace": "a"}}}
    made = cluster(
        doc("db", WRITES_SECRET) + details + "data: {url: 'pg://{{ connection(\"db\").host }}'}", xr=xr
    )
    made.reconcile()
    made.set_connection("db", {"host": "h"})
    made.reconcile()
    assert secret_data(made.objects[Identity("v1", "Secret", "a", "out")]) == {"url": b"pg://h"}


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda made: made.set_ready("nett"), "there is no resource nett (hint: did you mean 'net'?)"),
        (lambda made: made.set_connection("net", {"a": "b"}), "net has no spec.writeConnectionSecretToRef"),
        (lambda made: made.set_ready("map", ready=False), "map cannot be made unready"),
        (lambda made: made.edit_xr({"metadata": {"name": "other"}}), "an edit cannot change"),
        (lambda made: made.patch("net", {"metadata": None}), "an edit cannot change"),
    ],
)
def test_what_could_not_happen_in_a_cluster_is_refused(act, message):
    made = cluster(doc("net") + doc("map", "", "ConfigMap", "v1"))
    made.reconcile()
    with pytest.raises(Fault) as caught:
        act(made)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("api_version", "kind", "body"),
    [
        ("example.org/v1", "Thing", ""),
        ("apps/v1", "Deployment", "spec: {replicas: 3}"),
        ("apps/v1", "StatefulSet", "spec: {replicas: 2}"),
        ("apps/v1", "ReplicaSet", ""),
        ("apps/v1", "DaemonSet", ""),
        ("batch/v1", "Job", ""),
        ("v1", "Pod", ""),
        ("gateway.networking.k8s.io/v1", "Gateway", ""),
        ("gateway.networking.k8s.io/v1", "HTTPRoute", ""),
        ("policy/v1", "PodDisruptionBudget", ""),
        ("v1", "PersistentVolumeClaim", ""),
        ("v1", "Service", "spec: {type: LoadBalancer}"),
        ("networking.k8s.io/v1", "Ingress", ""),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", ""),
        ("pkg.crossplane.io/v1", "Provider", ""),
    ],
)
def test_each_kind_can_be_made_ready_and_unready_by_its_own_status(api_version, kind, body):
    made = cluster(doc("a", body, kind, api_version))
    made.reconcile()
    for ready in (True, False, True):
        made.set_ready("a", ready)
        assert made.reconcile().run.ready is ready


@pytest.mark.parametrize(
    ("read", "schema", "value"),
    [
        ("status.atProvider.selfLink", None, "https://net-self-link.example.org/net-self-link"),
        ("status.port + 1", None, 444),
        ("status.cidrBlock | cidr_subnet(8, 1)", None, "10.0.1.0/24"),
        ("status.zones[1].name", None, "net-name"),
        ("status.v", {"type": "boolean"}, True),
        ("status.v", {"type": "string", "enum": ["Up", "Down"]}, "Up"),
        ("status.v", {"type": "array", "items": fields(size={"type": "integer"})}, [{"size": 1}] * 3),
    ],
)
def test_made_up_values_suit_the_fields_name_or_schema(read, schema, value):
    template = doc("net") + doc("user", f"spec: {{v: {{{{ resources.net.{read} }}}} }}", "User")
    status = fields(v=schema, conditions={"type": "array"})
    made = cluster(template, crds=[crd(status=status)] if schema else [])
    simulate(made)
    assert made.ready
    assert made.resources["user"]["spec"]["v"] == value


def tagged():
    tags = fields(
        tags={"type": "object", "additionalProperties": {"type": "string"}}, size={"type": "integer"}
    )
    template = doc("a", "spec: {{ xr.spec | pick('tags', 'size') }}") + xr_status(
        "{tags: {{ xr.spec.tags }} }"
    )
    xr = XR | {"spec": {"size": 1, "tags": {"a": "b"}}}
    made = cluster(template, xr=xr, crds=[crd(spec=tags), xrd(spec=tags, status=tags)])
    made.reconcile()
    made.edit_xr({"spec": {"size": 2, "tags": {"a": None}}})
    return made


def test_an_emptied_map_arrives_in_two_passes():
    made = tagged()
    assert [made.reconcile().run.faults for _ in range(2)] == [[], []]
    assert (made.resources["a"]["spec"], made.xr["status"]["tags"]) == ({"size": 2, "tags": {}}, {})


def test_an_emptied_map_that_a_function_does_send_is_refused(monkeypatch):
    made = tagged()
    monkeypatch.setattr("fn_templating.function.steps.run._admit", lambda *_: None)
    assert [fault.message.partition(" is emptied")[0] for fault in made.reconcile().run.faults] == [
        "a: spec.tags",
        "the XR: status.tags",
    ]
    assert made.resources["a"]["spec"]["size"] == 1
