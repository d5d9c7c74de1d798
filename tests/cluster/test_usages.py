"""Usages under the controller that acts on them, and under its circuit breaker."""

import time

import pytest

from fn_templating.data.kube.readiness import is_ready
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import identity
from tests.cluster.examples import composition_of, created
from tests.cluster.kube import Refused, eventually

pytestmark = pytest.mark.usefixtures("only_real", "examples")

_PROVIDERS_FINALIZER = "finalizer.managedresource.crossplane.io"
# Crossplane replays a deletion two seconds after the Usage has gone, and nothing shows that it will not.
_REPLAY_SECONDS = 5


def usages_in(resources):
    return {key: usage for key, usage in resources.items() if key.startswith("usage:")}


def provide_all(composite, count):
    """Make each resource ready as soon as it appears. Nothing nudges the XR."""
    provided = set()

    def provide_new():
        resources = composite.resources()
        for key in resources.keys() - usages_in(resources).keys() - provided:
            composite.provide(key)
            provided.add(key)
        return len(provided) == count

    eventually(provide_new, seconds=180)


def wait_for_usages(composite, count):
    def are_in_force():
        usages = usages_in(composite.resources()).values()
        return list(map(is_ready, usages)) == [True] * count

    eventually(are_in_force, seconds=180)


def network_of(crossplane, namespace, subnets, usages=True):
    """The example, with more subnets than its XRD allows zones."""
    composition = composition_of("network")
    given = composition["spec"]["pipeline"][0]["input"]
    given["values"]["zoneNumbers"] = {f"z{number}": number for number in range(subnets)}
    template = given["inline"]["template"].replace("xr.spec.zones", "values.zoneNumbers")
    given |= {"usages": usages, "inline": {"template": template.replace("subnet(4", "subnet(8")}}
    return created(crossplane, namespace, "network", composition)


def test_the_network_example_is_ready_and_loses_no_event_ten_times_in_a_row(api, crossplane, namespace):
    if crossplane.is_v1:
        pytest.skip("Crossplane v1 has no circuit breaker")
    crossplane.controller.run(default_breaker=True, afresh=True)
    composites = []
    for number in range(10):
        name = f"{namespace}-{number}"
        api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        composites.append(created(crossplane, name, "network"))
        provide_all(composites[-1], 4)
        eventually(lambda: composites[-1].ready)
    for composite in composites:
        wait_for_usages(composite, 3)
        assert composite.condition("Responsive")["status"] == "True"
    total = crossplane.controller.metrics()
    assert total("circuit_breaker_events_total", 'networks.*"Allowed"')
    assert not total("circuit_breaker_opens_total", "networks")


def test_twenty_usages_neither_hold_up_the_xr_nor_make_it_unready(crossplane, namespace):
    if crossplane.is_v1:
        pytest.skip("Crossplane v1 has no circuit breaker")
    composite = network_of(crossplane, namespace, 20)
    provide_all(composite, 21)
    eventually(lambda: composite.ready)
    assert len(usages_in(composite.resources())) < 20

    def has_all_and_waits_for_none():
        # Ready itself may flicker, as Crossplane writes back the conditions that its cache has.
        assert "usage:" not in composite.condition("Ready").get("message", "")
        return len(usages_in(composite.resources())) == 20

    eventually(has_all_and_waits_for_none, seconds=300)
    wait_for_usages(composite, 20)
    composite.settle()
    assert composite.ready
    for usage in usages_in(composite.resources()).values():
        # The controller of Usages found nothing to add but the status.
        writes = {(e["operation"], e.get("subresource")) for e in usage["metadata"]["managedFields"]}
        assert writes == {("Apply", None), ("Update", "status")}


def test_an_xr_that_never_becomes_ready_gets_its_usages_too(crossplane, namespace):
    composite = created(crossplane, namespace, "network")
    eventually(composite.resources)
    composite.provide("vpc")
    wait_for_usages(composite, 3)
    assert not composite.ready


def protected_network(crossplane, namespace):
    composite = created(crossplane, namespace, "network", zones=["a"])
    provide_all(composite, 2)
    wait_for_usages(composite, 1)
    composite.settle()
    return composite


def try_to_delete(api, thing):
    with pytest.raises(Refused, match="in-use by"):
        api.delete(thing)


@pytest.mark.parametrize("at_once", [False, True], ids=["later", "before the next reconcile"])
def test_a_refused_deletion_is_not_replayed_on_a_resource_that_is_wanted(api, crossplane, namespace, at_once):
    composite = protected_network(crossplane, namespace)
    before = composite.resources()
    if at_once:
        with composite.paused():
            try_to_delete(api, before["vpc"])
            composite.edit(zones=[])
    else:
        try_to_delete(api, before["vpc"])
        composite.settle()
        composite.edit(zones=[])
    eventually(lambda: not api.get(identity(before["usage:subnet-a->vpc"])))
    time.sleep(_REPLAY_SECONDS)
    assert at(composite.resources(), "vpc", "metadata", "uid") == before["vpc"]["metadata"]["uid"]


def test_deleting_the_xr_deletes_the_subnet_and_only_then_the_vpc(api, crossplane, namespace):
    composite = protected_network(crossplane, namespace)
    resources = composite.resources()
    subnet, vpc = identity(resources["subnet-a"]), identity(resources["vpc"])
    api.patch(resources["subnet-a"], {"metadata": {"finalizers": [_PROVIDERS_FINALIZER]}}, "provider")
    api.delete(composite.xr)
    eventually(lambda: at(api.get(subnet), "metadata", "deletionTimestamp"), seconds=120)
    eventually(
        lambda: "usage.crossplane.io/deletion-attempt-with-policy" in api.get(vpc)["metadata"]["annotations"]
    )
    assert "deletionTimestamp" not in api.get(vpc)["metadata"]
    api.patch(resources["subnet-a"], {"metadata": {"finalizers": None}}, "provider")
    eventually(lambda: not any(api.get(identity(thing)) for thing in resources.values()), seconds=120)
