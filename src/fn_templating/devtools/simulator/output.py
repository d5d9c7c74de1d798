"""The documents that `render` prints besides the resources, in the forms that `crossplane render` uses."""

from fn_templating.data.values.data import deep_merge
from fn_templating.devtools.manifests.objects import (
    Object,
    identity,
    reference,
    with_conditions,
    without,
)
from fn_templating.devtools.simulator.compose import xr_conditions
from fn_templating.devtools.simulator.pipeline import Run


def desired_xr(run: Run, xr: Object) -> Object:
    """Give the XR with only its identity, the fields that the functions set, and its conditions."""
    named = identity(xr)
    metadata = {"name": named.name} | ({"namespace": named.namespace} if named.namespace else {})
    thing = deep_merge(run.xr, {"apiVersion": named.api_version, "kind": named.kind, "metadata": metadata})
    return with_conditions(thing, xr_conditions(run))


def finished_operation(run: Run, operation: Object) -> Object:
    """Give the Operation without its spec, and with the status that its controller would write."""
    references = [reference(thing) for thing in run.resources.values()]
    outputs = [{"step": step, "output": output} for step, output in run.outputs.items()]
    status = {"appliedResourceRefs": references, "pipeline": outputs}
    return without(operation, "spec") | {"kind": "Operation", "status": status}


def result_documents(run: Run) -> list[Object]:
    return [_render_document("Result", result._asdict()) for result in run.results]


def context_document(run: Run) -> Object:
    return _render_document("Context", {"fields": run.context})


def _render_document(kind: str, fields: Object) -> Object:
    return {"apiVersion": "render.crossplane.io/v1beta1", "kind": kind, **fields}
