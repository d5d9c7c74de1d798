"""Server-side apply by one field manager, with every list taken as a whole."""

from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge, plain
from fn_templating.devtools.manifests.objects import Object, as_stored, patched, without
from fn_templating.function.desired.last_applied import last_applied

_MANAGER_PREFIX = "apiextensions.crossplane.io/composed/"
_IDENTITY = ("name", "namespace")


def _is_crossplanes(entry: object) -> bool:
    return str(at(entry, "manager")).startswith(_MANAGER_PREFIX)


def _managed_fields(live: Object) -> list[Any]:
    entries = at(live, "metadata", "managedFields")
    return entries if isinstance(entries, list) else []


def has_owned_fields(live: Object) -> bool:
    return any(map(_is_crossplanes, _managed_fields(live)))


def owned_fields(live: Object) -> Object:
    """What Crossplane last applied to an object; nothing, unless its managedFields say."""
    owned: Object = plain(last_applied(live)) if has_owned_fields(live) else {}
    return owned


def applied(live: Object, before: Object, desired: Object) -> Object:
    """The object once desired is applied to it. Fields that were applied before, and are not now, go."""
    after: Object = as_stored(deep_merge(withdrawn(live, before, desired), desired))
    fields = without(desired, "apiVersion", "kind") | {"metadata": without(desired["metadata"], *_IDENTITY)}
    entry = {
        "manager": f"{_MANAGER_PREFIX}offline",
        "operation": "Apply",
        "apiVersion": desired["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": _field_set(fields),
    }
    others = [other for other in _managed_fields(live) if not _is_crossplanes(other)]
    return patched(after, {"metadata": {"managedFields": [entry, *others]}})


def is_within(part: object, whole: object) -> bool:
    """Whether whole has every field of part already."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return part == whole or all(
            name in whole and is_within(value, whole[name]) for name, value in part.items()
        )
    return part == whole


def withdrawn(live: Object, before: Object, desired: Object) -> Object:
    """live without the fields that before has and desired lacks."""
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


def _field_set(value: Object) -> Object:
    return {
        f"f:{name}": _field_set(member) if isinstance(member, dict) else {} for name, member in value.items()
    }
