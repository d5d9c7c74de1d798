"""What the API server would refuse, judged by CRDs and XRDs. Messages never quote a value."""

from collections.abc import Iterator

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests.definitions import Definition, Definitions, Scope
from fn_templating.devtools.manifests.objects import Object, identity, without
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault
from fn_templating.function.admission.problems import Kind, Problem, object_problems, status_problems

# Kubernetes' own kinds have no CRD to say so.
_CLUSTER_SCOPED = {
    (group, kind)
    for group, kinds in {
        "": "Namespace Node PersistentVolume",
        "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "apiextensions.k8s.io": "CustomResourceDefinition",
        "networking.k8s.io": "IngressClass",
        "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
        "scheduling.k8s.io": "PriorityClass",
        "storage.k8s.io": "CSIDriver StorageClass",
    }.items()
    for kind in kinds.split()
}


def refusals(run: Run, xr: Object | None, definitions: Definitions) -> Iterator[Fault]:
    """Everything wrong with the XR, the status that the run gave it, and the run's resources."""
    if xr is not None and (definition := definitions.of(xr)):
        given = without(xr, "status") | {"spec": xr.get("spec") or {}}
        written = {"status": run.xr["status"]} if "status" in run.xr else {}
        for path, message, hint, _ in _problems(given | written, definition):
            yield Fault(f"the XR: {path_text(path)} {message}", hint=hint)
    for key, thing in run.resources.items():
        definition = definitions.of(thing)
        problems = [
            *_scope_problems(thing, xr, definition),
            *(_problems(thing, definition) if definition else ()),
        ]
        for path, message, hint, _ in problems:
            yield Fault(
                f"{key} ({thing['kind']}): {path_text(path)} {message}", hint=hint, at=run.place_of(key)
            )


def _scope_problems(thing: Object, xr: Object | None, definition: Definition | None) -> Iterator[Problem]:
    if definition and definition.scope is Scope.NAMESPACED:
        if not identity(thing).namespace:
            yield Problem(("metadata", "namespace"), "is required, since the kind is namespaced")
    elif (definition or group_kind(thing) in _CLUSTER_SCOPED) and xr and identity(xr).namespace:
        yield Problem(("kind",), "is cluster-scoped, and a namespaced XR can compose only namespaced kinds")


def _problems(thing: Object, definition: Definition) -> list[Problem]:
    schema = definition.schemas.get(thing["apiVersion"])
    if schema is None:
        return [Problem(("apiVersion",), "is not served", f"use {' or '.join(definition.schemas)}")]
    return object_problems(thing, schema)


def status_refusals(run: Run, xr: Object, definition: Definition) -> Iterator[Fault]:
    """What the API server would refuse in the status that the pipeline ends with, whichever function wrote it."""
    schema = at(definition.schemas, xr["apiVersion"], "properties", "status")
    if schema and isinstance(status := run.xr.get("status"), dict):
        for path, message, hint, kind in status_problems(status, schema):
            # A required field may be waiting, and Crossplane applies the resources all the same.
            if kind not in (Kind.PRUNED, Kind.MISSING):
                yield Fault(f"the XR: {path_text(path)} {message}", hint=hint)
