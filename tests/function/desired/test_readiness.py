"""When a composed resource counts as ready."""

import pytest

from tests.harness import GO, doc, go, go_doc, jinja, ready, run, thing

APPS, RBAC = "apps/v1", "rbac.authorization.k8s.io/v1"
ADDRESS = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
ROLLED_OUT = {
    "observedGeneration": 2,
    "replicas": 2,
    "updatedReplicas": 2,
    "readyReplicas": 2,
    "availableReplicas": 2,
}
DAEMONS = {
    "observedGeneration": 2,
    "desiredNumberScheduled": 2,
    "updatedNumberScheduled": 2,
    "numberReady": 2,
    "numberAvailable": 2,
}
TWO = {"replicas": 2}


def conditions(**statuses):
    return {"conditions": [{"type": kind, "status": str(status)} for kind, status in statuses.items()]}


KINDS = [
    ("example.org/v1", "Thing", {}, conditions(Synced=False, Ready=True), True),
    ("example.org/v1", "Thing", {}, conditions(Synced=True, Ready=False), False),
    ("example.org/v1", "Thing", {}, conditions(Ready="Unknown"), False),
    ("example.org/v1", "Thing", {}, {"conditions": "Ready"}, False),
    ("example.org/v1", "Role", {}, {}, False),
    ("serving.knative.dev/v1", "Service", {}, {}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | conditions(Available=True), True),
    (APPS, "Deployment", {"replicas": 0}, {"observedGeneration": 2}, True),
    (APPS, "Deployment", {"replicas": 0}, {}, False),
    (APPS, "Deployment", {}, {"observedGeneration": 2}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | {"observedGeneration": 1}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | {"updatedReplicas": 1}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | {"availableReplicas": 1}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | {"replicas": 3}, False),
    (APPS, "Deployment", TWO, ROLLED_OUT | conditions(Progressing=False), False),
    (APPS, "StatefulSet", TWO, ROLLED_OUT | {"currentRevision": "a", "updateRevision": "a"}, True),
    (APPS, "StatefulSet", TWO, ROLLED_OUT | {"currentRevision": "a", "updateRevision": "b"}, False),
    (APPS, "StatefulSet", TWO, ROLLED_OUT | {"readyReplicas": 1}, False),
    (
        APPS,
        "StatefulSet",
        TWO | {"updateStrategy": {"rollingUpdate": {"partition": 1}}},
        ROLLED_OUT | {"updatedReplicas": 1, "updateRevision": "b"},
        True,
    ),
    (APPS, "DaemonSet", {}, DAEMONS, True),
    (APPS, "DaemonSet", {}, {"observedGeneration": 2, "desiredNumberScheduled": 0}, True),
    (APPS, "DaemonSet", {}, DAEMONS | {"numberAvailable": 1}, False),
    (APPS, "DaemonSet", {}, {}, False),
    (APPS, "ReplicaSet", TWO, ROLLED_OUT, True),
    (APPS, "ReplicaSet", TWO, ROLLED_OUT | conditions(ReplicaFailure=True), False),
    ("batch/v1", "Job", {}, conditions(Complete=True), True),
    ("batch/v1", "Job", {}, conditions(Failed=True), False),
    ("batch/v1", "Job", {}, {"active": 1}, False),
    ("batch/v1", "CronJob", {}, {}, True),
    ("v1", "Pod", {}, conditions(Ready=True), True),
    ("v1", "Pod", {}, {"phase": "Succeeded"} | conditions(Ready=False), True),
    ("v1", "Pod", {}, {"phase": "Running"}, False),
    ("v1", "Service", {"type": "ClusterIP"}, {}, True),
    ("v1", "Service", {"type": "LoadBalancer"}, ADDRESS, True),
    ("v1", "Service", {"type": "LoadBalancer"}, {"loadBalancer": {}}, False),
    ("v1", "PersistentVolumeClaim", {}, {"phase": "Bound"}, True),
    ("v1", "PersistentVolumeClaim", {}, {"phase": "Pending"}, False),
    ("v1", "Namespace", {}, {"phase": "Active"}, True),
    ("v1", "Namespace", {}, {"phase": "Terminating"}, False),
    *(("v1", kind, {}, {}, True) for kind in ("ConfigMap", "Secret", "ServiceAccount", "LimitRange")),
    *((RBAC, kind, {}, {}, True) for kind in ("Role", "ClusterRoleBinding")),
    ("storage.k8s.io/v1", "StorageClass", {}, {}, True),
    ("networking.k8s.io/v1", "NetworkPolicy", {}, {}, True),
    ("networking.k8s.io/v1", "Ingress", {}, ADDRESS, True),
    ("networking.k8s.io/v1", "Ingress", {}, {}, False),
    ("policy/v1", "PodDisruptionBudget", {}, {"observedGeneration": 2}, True),
    ("policy/v1", "PodDisruptionBudget", {}, {}, False),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", {}, conditions(Established=True), True),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", {}, conditions(NamesAccepted=False), False),
    ("gateway.networking.k8s.io/v1", "Gateway", {}, conditions(Programmed=True), True),
    ("gateway.networking.k8s.io/v1", "HTTPRoute", {}, {"parents": [conditions(Accepted=True)]}, True),
    ("gateway.networking.k8s.io/v1", "HTTPRoute", {}, {"parents": []}, False),
    ("helm.crossplane.io/v1beta1", "ProviderConfig", {}, {"users": 1}, True),
    ("aws.m.upbound.io/v1beta1", "ClusterProviderConfig", {}, {}, True),
    ("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig", {}, {}, True),
    ("pkg.crossplane.io/v1", "Provider", {}, conditions(Installed=True, Healthy=True), True),
    ("pkg.crossplane.io/v1", "Provider", {}, conditions(Installed=True, Healthy=False), False),
    ("networking.k8s.io/v1", "ServiceCIDR", {}, conditions(Ready=True), True),
    ("networking.k8s.io/v1", "ServiceCIDR", {}, conditions(Ready=False), False),
    ("v1", "Service", {"type": "ClusterIP"}, conditions(Ready=False), False),
    *(
        (f"{group}.crossplane.io/v1alpha1", kind, {}, conditions(Synced=True, **{sign: said}), said is True)
        for group, kind, sign in (
            ("ops", "Operation", "Succeeded"),
            ("ops", "CronOperation", "Scheduling"),
            ("ops", "WatchOperation", "Watching"),
            ("apiextensions", "ManagedResourceDefinition", "Established"),
            ("apiextensions", "ManagedResourceActivationPolicy", "Healthy"),
        )
        for said in (True, False, "Unknown")
    ),
]


@pytest.mark.parametrize(("api", "kind", "spec", "status", "expected"), KINDS)
def test_each_kind_follows_its_own_status_and_nothing_terminating_is_ready(api, kind, spec, status, expected):
    live = thing(kind, api, metadata={"generation": 2}, spec=spec, status=status)
    leaving = live | {"metadata": {"generation": 2, "deletionTimestamp": "2026-01-01T00:00:00Z"}}
    template = "".join(doc(key, kind=kind, api=api) for key in ("live", "leaving", "new"))
    reply = run(template, observed={"live": live, "leaving": leaving})
    assert reply.readiness == {"live": expected or None, "leaving": None, "new": None}


@pytest.mark.parametrize(
    ("stated", "observed", "expected"),
    [
        ("'True'", {}, True),
        ("{{ 1 == 1 }}", {}, True),
        ("'False'", ready(), False),
        ("Unspecified", ready(), None),
        ("{{ none }}", ready(), True),
    ],
)
def test_the_annotation_wins(stated, observed, expected):
    reply = run(doc("a", ready=stated), observed={"a": observed})
    assert (reply.readiness, reply.resources) == ({"a": expected}, {"a": thing()})


def test_after_follows_the_annotation_but_only_for_what_exists():
    template = doc("net", ready="true") + doc("a", after="net")
    assert (run(template).keys, run(template, observed={"net": {}}).keys) == (["net"], ["a", "net"])


BY_ANNOTATION = (
    doc("net", ready="true")
    + doc("a", "spec: {size: 1, id: {{ resources.net.spec.id | optional }} }")
    + "{% if resources.net.status.id %}\n"
    + doc("b")
    + "{% endif %}\n"
)


def test_nothing_waits_for_the_status_of_a_resource_that_is_ready_by_annotation_and_may_never_have_one():
    reply = run(BY_ANNOTATION, observed={"net": {}})
    assert (reply.keys, reply.resources["a"]["spec"], reply.xr_readiness) == (["a", "net"], {"size": 1}, None)


def test_such_a_resource_still_holds_what_is_live():
    reply = run(BY_ANNOTATION, observed={"net": {}, "a": {"spec": {"size": 0, "id": "x"}}, "b": {}})
    assert (reply.keys, reply.resources["a"]["spec"]) == (["a", "b", "net"], {"size": 1, "id": "x"})


def test_the_status_of_a_managed_resource_is_awaited_whatever_its_annotation_says():
    reply = run(BY_ANNOTATION, observed={"net": {"spec": {"forProvider": {}}}})
    assert (reply.keys, reply.xr_readiness) == (["net"], False)


def test_is_ready_honours_the_ready_annotation_of_what_exists():
    body = "spec: {{ [resources.yes is ready, resources.no is ready, resources.new is ready] }}"
    template = doc("'yes'", ready="false") + doc("'no'", ready="true") + doc("a", body)
    assert run(template, observed={"yes": ready(), "no": {}}).resources["a"]["spec"] == [False, True, False]


@pytest.mark.parametrize(
    "given",
    [
        jinja(doc("a") + doc("b", ready="true"), readiness="None"),
        go(go_doc("a") + go_doc("b", f"    {GO}/ready: 'True'"), readiness="None"),
    ],
)
def test_readiness_none_leaves_only_annotations(given):
    assert run(given, observed={"a": ready()}).readiness == {"a": None, "b": True}


def test_automatic_readiness_covers_only_this_steps_documents():
    assert run("", observed={"theirs": ready()}, desired={"theirs": {}}).readiness == {"theirs": None}


@pytest.mark.parametrize("given", [doc("db"), go(go_doc("db"))])
def test_the_message_of_an_unsynced_resource_shows_on_the_xr_until_it_is_mended(given):
    unsynced = {
        "status": {"conditions": [{"type": "Synced", "status": "False", "message": "quota exceeded"}]}
    }
    shown = run(given, observed={"db": unsynced}).conditions["ResourcesSynced"]
    assert (shown["status"], shown["message"]) == ("STATUS_CONDITION_FALSE", "db: quota exceeded")
    mended = run(given, observed={"db": ready()}, xr={"status": conditions(ResourcesSynced=False)})
    assert mended.conditions["ResourcesSynced"]["status"] == "STATUS_CONDITION_TRUE"
