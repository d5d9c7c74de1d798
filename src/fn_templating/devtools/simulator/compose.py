"""Running a pipeline, and adding what Crossplane adds to its result: owners, names and the XR's conditions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge, type_name
from fn_templating.devtools.manifests.objects import (
    CLAIM_LABELS,
    KEY_ANNOTATION,
    Object,
    identity,
    patched,
    without,
)
from fn_templating.devtools.manifests.stray_keys import stray_keys
from fn_templating.devtools.simulator import cautions
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.errors import Fault, abridged
from fn_templating.function.desired.composite import CROSSPLANE_CONDITIONS

COMPOSITE_LABEL = "crossplane.io/composite"
# The time that `crossplane render` gives every condition.
FIXED_TIME = "2024-01-01T00:00:00Z"
_KEYS_NAMED = 3
# Crossplane writes these, or ignores them, whatever the Composition says.
_NOT_THE_AUTHORS = {
    "status": None,
    "metadata": {
        "managedFields": None,
        "ownerReferences": None,
        "generateName": None,
        "annotations": {KEY_ANNOTATION: None},
        "labels": dict.fromkeys((COMPOSITE_LABEL, *CLAIM_LABELS.values())),
    },
}


def render(pipeline: Pipeline, xr: Object | None, observed: Mapping[str, Object], store: Store) -> Run:
    """Run the pipeline, and finish and check its resources as Crossplane would. An Operation has no XR."""
    run = pipeline.run(xr, observed, store)
    if run.faults and pipeline.validates:
        run.faults += _related_faults(run, pipeline, xr, observed, store)
    desired = run.resources
    try:
        for key, thing in desired.items():
            _check_shape(key, thing, needs_name=xr is None)
        if xr is not None:
            run.resources = _composed(run, xr, observed)
    except Fault as fault:
        run.faults.append(fault)
    if not run.faults:
        _add_cautions(run, desired, pipeline)
        run.faults += _schema_faults(run, xr, pipeline)
    return run


def _related_faults(
    run: Run, pipeline: Pipeline, xr: Object | None, observed: Mapping[str, Object], store: Store
) -> list[Fault]:
    """Find what validation can add to a fatal result."""
    if not run.is_status_refused:
        # A cluster would never have taken an invalid XR, so that may be the whole cause.
        return _schema_faults(Run(), xr, pipeline)
    # The step stopped at the first fault in the status. A run without that check lets validation find them all.
    others = render(replace(pipeline, checks_status=False), xr, observed, store).faults
    found = run.faults[0].message.removeprefix("the XR's ")
    return [fault for fault in others if not found.startswith(fault.message.removeprefix("the XR: "))]


def _add_cautions(run: Run, desired: Mapping[str, Object], pipeline: Pipeline) -> None:
    """Check each resource without a schema. What a cluster would refuse is a fault if the pipeline validates."""
    refused = run.faults if pipeline.validates else run.cautions
    for key, thing in run.resources.items():
        run.cautions += _findings(run, key, cautions.overruled(desired[key], thing))
        if not (pipeline.validates and pipeline.definitions.known(thing)):
            run.cautions += _stray(run, key)
        refused += _findings(run, key, cautions.refused(thing))


def _schema_faults(run: Run, xr: Object | None, pipeline: Pipeline) -> list[Fault]:
    """Validate everything, or only the XR's status if the pipeline has an XRD and does not validate."""
    # jsonschema is slow to import, so validation is imported only where it is needed.
    if pipeline.validates:
        from fn_templating.devtools.simulator.validation import refusals

        return list(refusals(run, xr, pipeline.definitions))
    if xr is not None and "status" in run.xr and (definition := pipeline.definitions.of(xr)):
        from fn_templating.devtools.simulator.validation import status_refusals

        return list(status_refusals(run, xr, definition))
    return []


def _findings(run: Run, key: str, messages: Iterable[str]) -> list[Fault]:
    kind = run.resources[key]["kind"]
    return [Fault(f"{key} ({kind}): {message}", at=run.place_of(key)) for message in messages]


def _stray(run: Run, key: str) -> Iterator[Fault]:
    thing = run.resources[key]
    for _, found in stray_keys(thing["apiVersion"], thing["kind"], thing):
        yield Fault(f"{key} ({thing['kind']}): {found.message}", hint=found.hint, at=run.place_of(key))


def _composed(run: Run, xr: Object, observed: Mapping[str, Object]) -> dict[str, Object]:
    """Give the desired resources as Crossplane would apply them."""
    owner = identity(xr)
    labels = _inherited_labels(xr)
    controller = {
        "apiVersion": owner.api_version,
        "kind": owner.kind,
        "name": owner.name,
        "uid": at(xr, "metadata", "uid") or "",
        "controller": True,
        "blockOwnerDeletion": True,
    }
    resources = {}
    for key, thing in run.resources.items():
        metadata = dict(thing.get("metadata") or {})
        if key in observed:
            names = ("name", "generateName", "namespace")
            live = {name: value for name in names if (value := at(observed[key], "metadata", name))}
            metadata = without(metadata, *names) | live
        if not (metadata.get("name") or metadata.get("generateName")):
            metadata["generateName"] = f"{labels[COMPOSITE_LABEL]}-"
        if owner.namespace:
            metadata["namespace"] = owner.namespace
        metadata = deep_merge(metadata, {"annotations": {KEY_ANNOTATION: key}, "labels": labels})
        metadata["ownerReferences"] = _owners(key, metadata.get("ownerReferences") or [], controller)
        resources[key] = thing | {"metadata": metadata}
    return resources


def _check_shape(key: str, thing: Object, *, needs_name: bool) -> None:
    """Refuse what could not be sent to an API server at all."""
    for field in ("apiVersion", "kind"):
        if not (thing.get(field) and isinstance(thing[field], str)):
            raise Fault(f"the desired resource {key} has no {field}")
    for path, kind in (
        (("metadata",), dict),
        (("metadata", "name"), str),
        (("metadata", "generateName"), str),
        (("metadata", "namespace"), str),
        (("metadata", "ownerReferences"), list),
    ):
        if not isinstance(at(thing, *path), kind | None):
            raise Fault(f"{'.'.join(path)} of the desired resource {key} must be {type_name(kind())}")
    if needs_name and not identity(thing).name:
        raise Fault(f"the desired resource {key} has no metadata.name, which an Operation cannot generate")


def _inherited_labels(xr: Object) -> Object:
    own = at(xr, "metadata", "labels") or {}
    labels = {COMPOSITE_LABEL: own.get(COMPOSITE_LABEL) or identity(xr).name}
    if all(own.get(label) for label in CLAIM_LABELS.values()):
        return labels | {label: own[label] for label in CLAIM_LABELS.values()}
    if isinstance(claim := at(xr, "spec", "claimRef"), dict):
        return labels | {label: claim.get(field, "") for field, label in CLAIM_LABELS.items()}
    return labels


def _owners(key: str, declared: list[object], controller: Object) -> list[object]:
    others = [owner for owner in declared if (at(owner, "uid") or "") != controller["uid"]]
    if any(at(owner, "controller") for owner in others):
        raise Fault(f"the desired resource {key} names another controller than the XR in its ownerReferences")
    return [*others, controller]


def authored(thing: Object) -> Object:
    """Copy a composed resource without the fields that the Composition does not decide, such as its status."""
    thing = patched(thing, _NOT_THE_AUTHORS)
    metadata = {name: value for name, value in thing["metadata"].items() if value}
    return without(thing, "metadata") | ({"metadata": metadata} if metadata else {})


def xr_conditions(run: Run) -> list[Object]:
    """Give the XR's Ready condition, followed by the conditions that the functions returned."""
    ready = {"type": "Ready", "status": "True", "reason": "Available"}
    if not run.ready:
        ready |= {"status": "False", "reason": "Creating"}
        if run.xr_ready is None:
            ready["message"] = f"Unready resources: {_some_of(run.own_unready)}"
    return timed(ready, *custom_conditions(run))


def custom_conditions(run: Run) -> list[Object]:
    return [condition for condition in run.conditions if condition["type"] not in CROSSPLANE_CONDITIONS]


def timed(*conditions: Object) -> list[Object]:
    return [condition | {"lastTransitionTime": FIXED_TIME} for condition in conditions]


def _some_of(keys: list[str]) -> str:
    """List keys in the words that Crossplane uses for unready resources."""
    if len(keys) > _KEYS_NAMED:
        return ", ".join(abridged(keys, _KEYS_NAMED))
    if len(keys) == _KEYS_NAMED:
        return f"{', '.join(keys[:-1])}, and {keys[-1]}"
    return ", ".join(keys)
