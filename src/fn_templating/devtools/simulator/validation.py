"""Finding what the API server would refuse, from CRDs, XRDs and the schemas of Kubernetes' own kinds.

A message never quotes a value, since that may be secret.
"""

from collections.abc import Iterator
from typing import Any

from fn_templating.data.kube.identity import MANIFEST
from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests.definitions import Definition, Definitions, Scope, ServedKind
from fn_templating.devtools.manifests.objects import Object, identity, is_patched, manifest_in, without
from fn_templating.devtools.simulator import cautions
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault
from fn_templating.function.admission.problems import Kind, Problem, object_problems, status_problems


def refusals(run: Run, xr: Object | None, definitions: Definitions) -> Iterator[Fault]:
    """Give a fault for all that is wrong with the XR, with the status that the run gave it, and with its resources."""
    if xr is not None and (definition := definitions.of(xr)):
        given = without(xr, "status") | {"spec": xr.get("spec") or {}}
        written = {"status": run.xr["status"]} if "status" in run.xr else {}
        for path, message, hint, _ in _problems(given | written, definition):
            yield Fault(f"the XR: {path_text(path)} {message}", hint=hint)
    for key, thing in run.resources.items():
        problems = [
            *_scope_problems(thing, xr, definitions.known(thing)),
            *_resource_problems(thing, definitions, is_operation=xr is None),
        ]
        said = tuple(cautions.refused(thing))
        for path, message, hint, _ in dict.fromkeys(problems):
            if not any(caution.startswith(f"{path_text(path)} ") for caution in said):
                yield Fault(
                    f"{key} ({thing['kind']}): {path_text(path)} {message}", hint=hint, at=run.place_of(key)
                )


def _scope_problems(thing: Object, xr: Object | None, definition: ServedKind | None) -> Iterator[Problem]:
    if definition and definition.scope is Scope.NAMESPACED:
        if not identity(thing).namespace:
            yield Problem(("metadata", "namespace"), "is required, since the kind is namespaced")
    elif definition and xr and identity(xr).namespace:
        yield Problem(("kind",), "is cluster-scoped, and a namespaced XR can compose only namespaced kinds")


def _resource_problems(
    thing: Object, definitions: Definitions, *, is_operation: bool = False
) -> Iterator[Problem]:
    if isinstance(definition := definitions.known(thing), Definition):
        yield from _problems(thing, definition)
    elif definition:
        # The API server takes a null in its own kinds for a field that is left out.
        for problem in _problems(_without_nulls(thing), definition):
            # An Operation may apply part of an object.
            if not (is_operation and problem.kind is Kind.MISSING):
                yield problem
    if (manifest := manifest_in(thing)) is not None:
        for problem in _manifest_problems(manifest, thing["spec"], definitions):
            yield problem._replace(path=(*MANIFEST, *problem.path))


def _manifest_problems(manifest: Object, spec: Object, definitions: Definitions) -> Iterator[Problem]:
    """Check the manifest inside a provider-kubernetes Object, whose spec is `spec`.

    Less is checked if the Object patches its manifest, or only watches or updates an object that exists.
    """
    missing = [
        name
        for name in ("apiVersion", "kind")
        if not (manifest.get(name) and isinstance(manifest[name], str))
    ]
    if missing:
        yield from (Problem((name,), "is required, as a string", kind=Kind.MISSING) for name in missing)
        return
    policies = str(spec.get("managementPolicies") or spec.get("managementPolicy") or "*")
    creates = any(word in policies for word in ("*", "Create", "Default"))
    for problem in _resource_problems({**manifest, "metadata": manifest.get("metadata") or {}}, definitions):
        if problem.kind is Kind.UNDECLARED or not (
            is_patched(spec) or (problem.kind is Kind.MISSING and not creates)
        ):
            yield problem


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items() if member is not None}
    return [_without_nulls(item) for item in value if item is not None] if isinstance(value, list) else value


def _problems(thing: Object, definition: ServedKind) -> list[Problem]:
    schema = definition.schemas.get(thing["apiVersion"])
    if schema is None:
        return [Problem(("apiVersion",), "is not served", f"use {' or '.join(definition.schemas)}")]
    return object_problems(thing, schema)


def status_refusals(run: Run, xr: Object, definition: Definition) -> Iterator[Fault]:
    """Give a fault for all that the API server would refuse in the final status, whichever function wrote it."""
    schema = at(definition.schemas, xr["apiVersion"], "properties", "status")
    if schema and isinstance(status := run.xr.get("status"), dict):
        for path, message, hint, kind in status_problems(status, schema):
            # A required field may be waiting, and Crossplane applies the resources all the same.
            if kind not in (Kind.PRUNED, Kind.MISSING):
                yield Fault(f"the XR: {path_text(path)} {message}", hint=hint)
