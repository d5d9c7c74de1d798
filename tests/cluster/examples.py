"""The examples, installed in the cluster."""

import pytest

from fn_templating.devtools.manifests.objects import patched
from tests.cluster import programs
from tests.cluster.controller import PAUSED
from tests.examples import EXAMPLES, one

_COMPOSE_NAMESPACED_KINDS = ("application", "database", "derived-names")
_NAME_LABEL = "example.org/name"


def install_examples(crossplane):
    crossplane.permit("examples", ["", "networking.k8s.io"], ["namespaces", "resourcequotas", "ingresses"])
    crossplane.permit("role-bindings", ["rbac.authorization.k8s.io"])
    for file in EXAMPLES.glob("*/xrd.yaml"):
        crossplane.define(one(file))
    for config_map in (one("configmap/templates.yaml"), one("library/library.yaml")):
        labels = {_NAME_LABEL: config_map["metadata"]["name"]}
        crossplane.api.apply(patched(config_map, {"metadata": {"labels": labels}}))


def composition_of(example):
    """Without the steps of functions that do not run: the imitation runs none but ours."""
    running = {name for name, variable in programs.FUNCTIONS.items() if programs.named(variable)}
    functions = {"function-templating", *(running if programs.named("CROSSPLANE_BIN") else ())}
    composition = one(f"{example}/composition.yaml")
    steps = [step for step in composition["spec"]["pipeline"] if step["functionRef"]["name"] in functions]
    return patched(composition, {"spec": {"pipeline": steps}})


def created(crossplane, namespace, example, composition=None, **spec):
    """The example's XR, named after the test's namespace so that cluster-scoped ones do not meet."""
    composition = composition or composition_of(example)
    if crossplane.is_v1:
        if example in _COMPOSE_NAMESPACED_KINDS:
            pytest.skip("Crossplane v1 cannot compose a namespaced resource")
        _select_config_maps_by_label(composition)
    if example == "application":
        _create_database(crossplane.api, namespace)
    xr = one(f"{example}/xr.yaml")
    xr["metadata"] = dict.fromkeys(xr["metadata"], namespace)
    return crossplane.compose(patched(xr, {"spec": spec}), composition)


def _select_config_maps_by_label(composition):
    """Crossplane v1 cannot fetch one by name."""
    for step in composition["spec"]["pipeline"]:
        given = step.get("input", {})
        for source in (given, *given.get("libraries", ())):
            if config_map := source.get("configMap"):
                config_map["matchLabels"] = {_NAME_LABEL: config_map.pop("name")}


def _create_database(api, namespace):
    """It is an XR too, and is paused so that it keeps the status that it is given."""
    metadata = {"namespace": namespace, "annotations": {PAUSED: "true"}}
    database = patched(one("application/database.yaml"), {"metadata": metadata})
    api.apply(database)
    api.apply(database, "crossplane", "status")
