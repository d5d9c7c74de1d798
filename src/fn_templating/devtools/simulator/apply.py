"""A simple form of Kubernetes' server-side apply. It treats every list as one value."""

from collections.abc import Iterator
from typing import Any

from fn_templating.data.kube.schemas import member_schema, refuses_null
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import deep_merge, plain
from fn_templating.data.wire.decode import RequestMap
from fn_templating.devtools.manifests.objects import Object, as_stored, patched, unwrapped, without
from fn_templating.devtools.simulator.remembered import once_per_object, wire_of
from fn_templating.function.desired.last_applied import last_applied, last_applied_status, status_is_managed

_MANAGER_PREFIX = "apiextensions.crossplane.io/composed/"
_COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
# This one manager stands for every provider, controller and person.
_OTHER_MANAGER = "other"
_IDENTITY = ("name", "namespace")


def _is_crossplanes(entry: object) -> bool:
    return str(at(entry, "manager")).startswith(_MANAGER_PREFIX)


def _managed_fields(live: Object) -> list[Any]:
    entries = at(live, "metadata", "managedFields")
    return entries if isinstance(entries, list) else []


def has_owned_fields(live: Object) -> bool:
    """Whether an object's managedFields say which of its fields Crossplane wrote."""
    return any(map(_is_crossplanes, _managed_fields(live)))


@once_per_object
def owned_fields(live: Object) -> Object:
    """Give what Crossplane last applied to an object. The result is empty if its managedFields do not say."""
    return unwrapped(last_applied(RequestMap(wire_of(live)))) if has_owned_fields(live) else {}


def applied(live: Object, before: Object, desired: Object) -> Object:
    """Give the object as it is after `desired` is applied. A field that `before` has and `desired` lacks is removed."""
    after: Object = as_stored(deep_merge(withdrawn(live, before, desired), desired))
    fields = without(desired, "apiVersion", "kind") | {"metadata": without(desired["metadata"], *_IDENTITY)}
    others = [other for other in _managed_fields(live) if not _is_crossplanes(other)]
    return _with_entries(after, [_entry(f"{_MANAGER_PREFIX}offline", desired, _field_set(fields)), *others])


def owned_status(xr: Object) -> Object:
    """Give the status that the pipeline last wrote to an XR. The result is empty if its managedFields do not say."""
    return {"status": plain(last_applied_status(xr))} if status_is_managed(xr) else {}


def with_owned_status(xr: Object, written: Object) -> Object:
    """Record which fields the pipeline wrote, so that a hold does not take over those that others wrote."""
    entry = _entry(_COMPOSITE_MANAGER, xr, _field_set(written)) | {"subresource": "status"}
    if not written["status"]:
        # Crossplane always owns the XR's references. An empty f:status would claim all of the status.
        entry = _entry(_COMPOSITE_MANAGER, xr, {"f:spec": {"f:resourceRefs": {}}})
    return _with_entries(xr, [entry, *_entries_of_others(xr, _COMPOSITE_MANAGER)])


def with_foreign_fields(thing: Object, patch: Object) -> Object:
    """Record in managedFields that someone other than Crossplane wrote these fields.

    The function needs that to tell a map that others filled from one that Crossplane applied whole.
    """
    if not (fields := _field_set(patched({}, without(patch, "status")))):
        return thing
    earlier = (at(e, "fieldsV1") for e in _managed_fields(thing) if at(e, "manager") == _OTHER_MANAGER)
    entry = _entry(_OTHER_MANAGER, thing, deep_merge(next(earlier, {}), fields)) | {"operation": "Update"}
    return _with_entries(thing, [*_entries_of_others(thing, _OTHER_MANAGER), entry])


def _entry(manager: str, thing: Object, fields: Object) -> Object:
    return {
        "manager": manager,
        "operation": "Apply",
        "apiVersion": thing["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    }


def _entries_of_others(thing: Object, manager: str) -> list[Any]:
    return [entry for entry in _managed_fields(thing) if at(entry, "manager") != manager]


def _with_entries(thing: Object, entries: list[Any]) -> Object:
    return patched(thing, {"metadata": {"managedFields": entries}})


def is_within(part: object, whole: object) -> bool:
    """Whether `whole` already has every field of `part`, with the same value."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return part == whole or all(
            name in whole and is_within(value, whole[name]) for name, value in part.items()
        )
    return part == whole


def withdrawn(live: Object, before: Object, desired: Object) -> Object:
    """Copy `live` without the fields that `before` has and `desired` lacks."""
    kept = dict(live)
    for name in before.keys() & live.keys():
        old, new = before[name], desired.get(name)
        if isinstance(old, dict) and isinstance(live[name], dict):
            kept[name] = withdrawn(live[name], old, new if isinstance(new, dict) else {})
            if not kept[name]:
                del kept[name]
        elif name not in desired:
            del kept[name]
    return kept


def refused_as_null(live: Object, before: Object, desired: Object, schema: object) -> Iterator[Path]:
    """Give the path of each map that this apply would empty, and that the schema does not allow to be null.

    The API server turns a map that an apply leaves with no fields into null.
    """
    for name, new in desired.items():
        old, held, below = before.get(name), live.get(name), member_schema(schema, name)
        is_merged = at(below, "x-kubernetes-map-type") != "atomic" and name != "metadata"
        if is_merged and isinstance(new, dict) and isinstance(old, dict) and isinstance(held, dict):
            if old and not new and not withdrawn(held, old, new) and refuses_null(below):
                yield (name,)
            yield from ((name, *path) for path in refused_as_null(held, old, new, below))


def _field_set(value: Object) -> Object:
    return {
        f"f:{name}": _field_set(member) if isinstance(member, dict) else {} for name, member in value.items()
    }
