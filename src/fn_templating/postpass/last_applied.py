"""A live object as it was last applied, so that sending it again changes nothing and takes over nothing."""

import base64
import json
from typing import Any

from fn_templating import limits
from fn_templating.kube.identity import group_kind
from fn_templating.wire.decode import at

_COMPOSED_MANAGER = "apiextensions.crossplane.io/composed/"
_COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
_KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations")
# Crossplane's own, which no function sets.
_NOT_OUR_STATUS = ("conditions", "connectionDetails", "claimConditionTypes", "crossplane")
# Providers and controllers keep these up to date; a copy would pin them.
_OTHERS_ANNOTATIONS = (
    "crossplane.io/external-create-",
    "kubectl.kubernetes.io/last-applied",
    "deployment.kubernetes.io/",
)


def last_applied(live: Any) -> dict[str, Any]:
    """The fields that Crossplane owns for the XR; without managedFields, a cleaned copy."""
    ours, others = _field_sets(live, lambda manager: manager.startswith(_COMPOSED_MANAGER))
    if not ours:
        return _cleaned(live)
    body = _owned(_with_string_data(live, ours), ours, others, 0)
    body.pop("status", None)
    identity = {name: value for name in ("name", "namespace") if (value := at(live, "metadata", name))}
    metadata = {**body.get("metadata", {}), **identity}
    return {**body, "apiVersion": at(live, "apiVersion"), "kind": at(live, "kind"), "metadata": metadata}


def last_applied_status(xr: Any) -> dict[str, Any]:
    """The part of the XR's status that its pipeline wrote."""
    ours, others = _field_sets(xr, _COMPOSITE_MANAGER.__eq__)
    status = at(_owned(xr, ours, others, 0) if ours else xr, "status")
    return (
        {k: v for k, v in status.items() if ours or k not in _NOT_OUR_STATUS}
        if isinstance(status, dict)
        else {}
    )


def _field_sets(live: Any, is_ours: Any) -> tuple[list[Any], list[Any]]:
    ours: list[Any] = []
    others: list[Any] = []
    entries = at(live, "metadata", "managedFields")
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(fields := at(entry, "fieldsV1"), dict):
            (ours if is_ours(str(at(entry, "manager"))) else others).append(fields)
    return ours, others


def _cleaned(live: Any) -> dict[str, Any]:
    metadata = {name: value for name in _KEPT_METADATA if (value := at(live, "metadata", name))}
    if isinstance(written := metadata.get("annotations"), dict):
        metadata["annotations"] = {k: v for k, v in written.items() if not k.startswith(_OTHERS_ANNOTATIONS)}
    return {**{key: value for key, value in live.items() if key != "status"}, "metadata": metadata}


def _with_string_data(live: Any, ours: list[Any]) -> Any:
    owns_string_data = any(at(fields, "f:stringData") is not None for fields in ours)
    return with_string_data(live) if owns_string_data else live


def with_string_data(live: Any) -> Any:
    """A Secret never shows the stringData it was given, only the data that it became."""
    if group_kind(live) != ("", "Secret") or not isinstance(data := at(live, "data"), dict):
        return live
    texts = {}
    for key, encoded in data.items():
        try:
            texts[key] = base64.b64decode(encoded).decode()
        except (TypeError, ValueError):
            continue  # Binary, so it did not come from stringData.
    return {**live, "stringData": {**texts, **(at(live, "stringData") or {})}}


def _owned(value: Any, ours: list[Any], others: list[Any], depth: int) -> Any:
    """The part of value that the field sets in ours name."""
    if not isinstance(value, dict | list):
        return value
    names = {name for fields in ours for name in fields}
    # An empty set is either an atomic value, or an empty map that others have filled since.
    if not names and not any(others):
        return value
    limits.check_depth(depth)
    made: dict[Any, Any] = {}
    positions = _Positions(value) if isinstance(value, list) else None
    for name in names:
        key = positions.of(name) if positions else name[2:] if name.startswith("f:") else None
        member = at(value, key) if isinstance(key, str) else None if key is None else value[key]
        if isinstance(member, dict | list):
            below = [
                [inner for fields in sets if (inner := at(fields, name)) is not None]
                for sets in (ours, others)
            ]
            made[key] = _owned(member, below[0], below[1], depth + 1)
        elif member is not None or (isinstance(key, str) and key in value):
            made[key] = member
    return made if isinstance(value, dict) else [made[position] for position in sorted(made)]


class _Positions:
    """Finds list items as field sets name them: by key fields (k:), by value (v:) or by index (i:)."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items
        self._by_fields: dict[tuple[str, ...], dict[str, int]] = {}

    def of(self, name: str) -> int | None:
        if name[:2] not in ("k:", "v:", "i:"):
            return None
        wanted = json.loads(name[2:])
        if name[0] == "i":
            return int(wanted) if wanted < len(self._items) else None
        if name[0] == "v":
            return self._items.index(wanted) if wanted in self._items else None
        fields = tuple(wanted)
        if fields not in self._by_fields:
            self._by_fields[fields] = {
                repr([at(item, f) for f in fields]): n for n, item in enumerate(self._items)
            }
        return self._by_fields[fields].get(repr(list(wanted.values())))
