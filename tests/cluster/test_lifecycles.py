"""Each example, from creation to removal. Equal objects have equal UIDs, versions and field owners."""

from typing import NamedTuple

import pytest

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import identity, patched, secret_data, without
from tests.cluster.composite import assert_unwritten
from tests.cluster.examples import composition_of, created
from tests.cluster.imitation import FirstAnswerIsFinal, pipeline_of
from tests.cluster.kube import eventually
from tests.devtools.kit import thing
from tests.examples import EXAMPLES, objects, one


class Life(NamedTuple):
    keys: str
    edit: dict
    changed: str
    removal: dict | None = None
    deleted: str = ""
    # Status that the template itself lets go of in an outage.
    fleeting: str = ""


_DEV = "namespace/{0}-dev resourcequota/{0}-dev/pods rolebinding.rbac.authorization.k8s.io/{0}-dev/editors"
LIVES = {
    "inline": Life("bucket versioning", {"versioned": False}, "versioning"),
    "configmap": Life("dead-letters queue", {"attempts": 9}, "queue"),
    "library": Life("role", {"team": "sales"}, "role"),
    "derived-names": Life(
        f"{_DEV} {_DEV.replace('dev', 'prod')}",
        {"maxPods": 5},
        "resourcequota/{0}-dev/pods resourcequota/{0}-prod/pods",
        {"environments": ["prod"]},
        _DEV,
    ),
    "debugging": Life("cache", {"size": "large"}, "cache", fleeting="debug"),
    "folders": Life(
        "customer app-billing app-shop",
        {"customerName": "Acme Ltd"},
        "customer",
        {"apps": [{"name": "billing"}]},
        "app-shop",
    ),
    "database": Life("admin connection-details instance", {"storageGB": 80}, "instance"),
    "network": Life(
        "vpc subnet-a subnet-b subnet-c usage:subnet-a->vpc usage:subnet-b->vpc usage:subnet-c->vpc",
        {"cidr": "10.30.0.0/16"},
        "vpc subnet-a subnet-b subnet-c",
        {"zones": ["a", "c"]},
        "subnet-b usage:subnet-b->vpc",
    ),
    "application": Life(
        "deployment service ingress",
        {"env": {"TRACING": None}},
        "deployment",
        {"host": None},
        "ingress",
        fleeting="availableReplicas",
    ),
    "failover": Life("primary standby record", {"zoneId": "Z2"}, "record", {"standby": False}),
    "go-template": Life(
        "group user-auditor user-deployer",
        {"path": "/groups/"},
        "group",
        {"members": ["Auditor"]},
        "user-deployer",
        fleeting="groupArn",
    ),
    "patch-and-transform": Life("vpc security-group", {"region": "eu-west-1"}, "vpc security-group"),
}
pytestmark = pytest.mark.usefixtures("examples")


def assert_at_rest(composite):
    before = [composite.xr, composite.resources()]
    composite.reconcile()
    assert_unwritten(before, [composite.xr, composite.resources()])


def written(before, after):
    return {key for key in before.keys() & after.keys() if before[key] != after[key]}


def test_every_composition_among_the_examples_has_a_lifecycle():
    assert {file.parent.name for file in EXAMPLES.glob("*/composition.yaml")} == LIVES.keys()


@pytest.mark.parametrize("example", LIVES)
def test_only_an_edit_changes_a_resource_and_only_a_removal_deletes_one(crossplane, namespace, example):
    life, composite = LIVES[example], created(crossplane, namespace, example)

    def keys(words):
        return set(words.format(namespace).split())

    composite.converge()
    # Crossplane's circuit breaker makes the function add Usages gradually.
    eventually(lambda: composite.resources().keys() >= keys(life.keys), seconds=120)
    composite.settle()
    assert composite.resources().keys() == keys(life.keys)
    assert_at_rest(composite)

    status = composite.status
    # A Usage's status is Crossplane's own, and it would write that again.
    provided = {key for key in keys(life.keys) if not (crossplane.is_real and key.startswith("usage:"))}
    with composite.paused():
        for key in provided:
            composite.lose_status(key)
        in_outage = composite.resources()
    composite.settle()
    assert_unwritten(in_outage, composite.resources())
    assert_at_rest(composite)
    assert without(composite.status, life.fleeting) == without(status, life.fleeting)
    assert composite.ready == (example == "derived-names")  # The API server gives a Namespace its phase.

    with composite.paused():
        for key in provided:
            composite.provide(key)
        recovered = composite.resources()
    composite.settle()
    assert (composite.resources(), composite.status, composite.ready) == (recovered, status, True)

    composite.edit(**life.edit)
    composite.settle()
    edited = composite.resources()
    assert written(recovered, edited) == keys(life.changed)
    for key, old in recovered.items():
        assert edited[key]["metadata"]["uid"] == old["metadata"]["uid"]
        assert set(at(edited[key], "spec", "forProvider") or ()) == set(at(old, "spec", "forProvider") or ())

    if life.removal:
        composite.edit(**life.removal)
        composite.settle()
        assert composite.resources() == without(edited, *keys(life.deleted))


@pytest.mark.parametrize("example", LIVES)
def test_an_xr_that_waits_causes_no_further_write(crossplane, namespace, example):
    composite = created(crossplane, namespace, example)
    composite.settle()
    assert_at_rest(composite)


@pytest.mark.parametrize("example", [name for name in LIVES if name != "go-template"])
def test_a_response_sent_while_a_config_map_is_fetched_is_harmless_as_the_last_word(
    crossplane, namespace, example
):
    if crossplane.is_real:
        pytest.skip("only the imitation can be made to stop at the first response")
    api, composition = crossplane.api, composition_of(example)
    for step in composition["spec"]["pipeline"]:
        if inline := step["input"].pop("inline", None):
            named = {"name": step["step"], "namespace": namespace}
            api.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": named, "data": inline})
            step["input"]["configMap"] = named
    composite = created(crossplane, namespace, example, composition)
    composite.converge()
    before = composite.resources(), composite.status
    for _ in range(2):
        composite.reconcile(pipeline_of(api, composition, FirstAnswerIsFinal))
        assert "ConfigMap" in composite.condition("Rendered")["message"]
        assert (composite.resources(), composite.status) == before
    composite.settle()
    assert (composite.resources(), composite.status, composite.ready) == (*before, True)


def test_an_edit_during_an_outage_applies_and_keeps_the_vanished_value(crossplane, namespace):
    composite = created(crossplane, namespace, "folders")
    composite.converge()
    before = composite.resources()["app-shop"]["spec"]["forProvider"]
    composite.lose_status("customer")
    composite.edit(apps=[{"name": "billing"}, {"name": "shop", "displayName": "Shop"}, {"name": "new"}])
    composite.settle()
    assert composite.resources().keys() == {"customer", "app-billing", "app-shop"}
    assert composite.resources()["app-shop"]["spec"]["forProvider"] == before | {"displayName": "Shop"}


def test_a_deployment_is_untouched_while_the_object_that_it_looks_up_is_gone(crossplane, namespace):
    composite = created(crossplane, namespace, "application")
    composite.converge()
    before = composite.resources()
    crossplane.api.delete(patched(one("application/database.yaml"), {"metadata": {"namespace": namespace}}))
    composite.settle()
    assert composite.resources() == before
    assert "deployment waits for" in composite.condition("Rendered")["message"]


def test_a_password_is_the_first_one_for_good(crossplane, namespace):
    composite = created(crossplane, namespace, "database")
    composite.reconcile()
    first = composite.resources()["admin"]
    password = secret_data(first)["password"]
    assert len(password) == 32
    composite.converge()
    composite.lose_status("instance")
    composite.use(composition_of("database"))  # In the imitation, the function restarts.
    composite.edit(storageGB=80)
    composite.settle()
    assert composite.resources()["admin"] == first
    details = secret_data(composite.resources()["connection-details"])
    assert details["password"] == password
    assert details["url"] == b"postgres://app:%s@%s:5432/postgres" % (password, details["host"])


def test_the_operation_scales_previews_down_and_changes_nothing_else(api, crossplane, namespace):
    if crossplane.is_v1:
        pytest.skip("Crossplane v1 has no Operations")
    production, preview = (
        api.apply(patched(deployment, {"metadata": {"namespace": namespace}}))
        for deployment in objects("operation/deployments.yaml")
    )
    spec = one("operation/operation.yaml")["spec"]["operationTemplate"]["spec"]
    outputs = crossplane.operate(thing(namespace, "Operation", "ops.crossplane.io/v1alpha1", spec=spec))
    assert outputs == {"park": {"parked": 1}}
    assert api.get(identity(production)) == production
    assert api.get(identity(preview))["spec"] == preview["spec"] | {"replicas": 0}
