"""Turns the spec of a Composition in `mode: Resources` into a pipeline that means the same.

Fields keep their paths, so that a fault in the new input can be cited at its line in the old spec.
"""

from typing import Any

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import without

API_VERSION = "pt.fn.crossplane.io/v1beta1"
KIND = "Resources"
_MOVED = ("resources", "patchSets", "environment")
# By keepMapValues and appendSlice.
_POLICIES = {
    (True, False): "MergeObjects",
    (True, True): "MergeObjectsAppendArrays",
    (False, False): "ForceMergeObjects",
    (False, True): "ForceMergeObjectsAppendArrays",
}
# A connection detail with no type gets that of the first of these fields that it has.
_DETAIL_TYPES = {
    "value": "FromValue",
    "fromConnectionSecretKey": "FromConnectionSecretKey",
    "fromFieldPath": "FromFieldPath",
}


def is_legacy(thing: Document) -> bool:
    has_resources = isinstance(at(thing.data, "spec", "resources"), list)
    return thing.kind == "Composition" and has_resources and at(thing.data, "spec", "mode") != "Pipeline"


def is_patching(step: Any) -> bool:
    """Whether a step is one of function-patch-and-transform."""
    return str(at(step, "input", "apiVersion")).startswith("pt.fn.crossplane.io/")


def pipeline_spec(spec: dict[str, Any]) -> dict[str, Any]:
    """Return the spec in Pipeline mode. Its last step is one of function-patch-and-transform."""
    environment = spec["environment"] if isinstance(spec.get("environment"), dict) else {}
    given = {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "environment": _modern({"patches": environment.get("patches")}),
        "patchSets": _each(_modern, spec.get("patchSets")),
        "resources": _each(_modern, spec["resources"]),
    }
    steps = [_step("compose", "function-patch-and-transform", given)]
    if selection := {key: value for key, value in environment.items() if key != "patches" and value}:
        selecting = {"apiVersion": "environmentconfigs.fn.crossplane.io/v1beta1", "kind": "Input"}
        steps.insert(0, _step("environment", "function-environment-configs", selecting | {"spec": selection}))
    kept = {key: value for key, value in spec.items() if key not in _MOVED}
    return kept | {"mode": "Pipeline", "pipeline": steps}


def _step(name: str, function: str, given: dict[str, Any]) -> dict[str, Any]:
    return {"step": name, "functionRef": {"name": function}, "input": given}


def _each(change: Any, items: Any) -> Any:
    """What has the wrong type is passed on, for the model to refuse."""
    if not isinstance(items, list):
        return items
    return [change(item) if isinstance(item, dict) else item for item in items]


def _modern(owner: dict[str, Any]) -> dict[str, Any]:
    if isinstance(base := owner.get("base"), dict):
        owner = owner | {"base": _base(base)}
    changes = {"patches": _patch, "connectionDetails": _detail}
    return owner | {key: _each(change, owner[key]) for key, change in changes.items() if key in owner}


def _base(base: dict[str, Any]) -> dict[str, Any]:
    """Crossplane ignored a base's name and namespace. To keep them would give every XR the same resource."""
    if not isinstance(metadata := base.get("metadata") or {}, dict):
        return base
    kept = without(metadata, "name", "namespace")
    return base | {"metadata": kept} if kept else without(base, "metadata")


def _patch(patch: dict[str, Any]) -> dict[str, Any]:
    patch = patch | {"transforms": _each(_transform, patch.get("transforms"))}
    if isinstance(options := at(patch, "policy", "mergeOptions"), dict):
        policy = {key: value for key, value in patch["policy"].items() if key != "mergeOptions"}
        merge = _POLICIES[bool(options.get("keepMapValues")), bool(options.get("appendSlice"))]
        patch["policy"] = policy | {"toFieldPath": merge}
    return patch


def _transform(transform: dict[str, Any]) -> dict[str, Any]:
    """Spell out the types that the API server filled in, since the function has no such defaults."""
    filled = dict(transform)
    for field, usual in (("string", "Format"), ("math", "Multiply")):
        if isinstance(transform.get(field), dict):
            filled[field] = {"type": usual} | transform[field]
    if isinstance(match := transform.get("match"), dict):
        filled["match"] = match | {
            "patterns": _each(lambda one: {"type": "literal"} | one, match.get("patterns"))
        }
    return filled


def _detail(detail: dict[str, Any]) -> dict[str, Any]:
    implied = next((kind for field, kind in _DETAIL_TYPES.items() if detail.get(field) is not None), None)
    return {"name": detail.get("fromConnectionSecretKey"), "type": implied} | detail
