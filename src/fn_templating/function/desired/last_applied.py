"""A live object as it was last applied, so that sending it again changes nothing and takes over nothing."""

import base64
import contextlib
import json
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import RequestMap, decode_value
from fn_templating.data.wire.encode import encode_struct, join_entries

_COMPOSED_MANAGER = "apiextensions.crossplane.io/composed/"
_COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
# Always sent, though managedFields never list them.
_IDENTITY: Any = {"f:apiVersion": {}, "f:kind": {}, "f:metadata": {"f:name": {}, "f:namespace": {}}}
_KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations")
# Crossplane's own, which no function sets.
_NOT_OUR_STATUS = ("conditions", "connectionDetails", "claimConditionTypes", "crossplane")
# Providers and controllers keep these up to date; a copy would pin them.
_OTHERS_ANNOTATIONS = (
    "crossplane.io/external-create-",
    "kubectl.kubernetes.io/last-applied",
    "deployment.kubernetes.io/",
)


def last_applied(live: Any, document: Any = None) -> dict[str, Any]:
    """The fields that Crossplane owns for the XR; without managedFields, a cleaned copy.

    A document that was meant for the object helps where managedFields are ambiguous.
    """
    ours, others = _field_sets(live, _is_composed_manager)
    if not ours:
        return _cleaned(live)
    readable = with_string_data(live) if at(live, "kind") == "Secret" else live
    owned = _Ownership(others, document).of(readable, deep_merge(_IDENTITY, ours))
    return {key: value for key, value in owned.items() if key != "status"} if "f:status" in ours else owned


def is_managed(live: Any) -> bool:
    """Whether managedFields say which fields are ours."""
    return bool(_field_sets(live, _is_composed_manager)[0])


def _is_composed_manager(manager: str) -> bool:
    return manager.startswith(_COMPOSED_MANAGER)


def last_applied_status(xr: Any) -> dict[str, Any]:
    """The part of the XR's status that its pipeline wrote."""
    ours, others = _field_sets(xr, lambda manager: manager == _COMPOSITE_MANAGER)
    status = at(_Ownership(others, None).of(xr, ours) if ours else xr, "status")
    if not isinstance(status, dict):
        return {}
    return {key: value for key, value in status.items() if ours or key not in _NOT_OUR_STATUS}


def _field_sets(live: Any, is_ours: Callable[[str], bool]) -> tuple[Any, list[Any]]:
    """All that we own as one field set, and the entries of other managers."""
    ours, others = None, []
    entries = at(live, "metadata", "managedFields")
    for entry in entries if isinstance(entries, list) else ():
        if not is_ours(str(at(entry, "manager"))):
            others.append(entry)
        elif isinstance(fields := at(entry, "fieldsV1"), dict):
            ours = deep_merge(ours, fields)
    return ours, others


def _cleaned(live: Any) -> dict[str, Any]:
    metadata = {name: value for name in _KEPT_METADATA if (value := at(live, "metadata", name))}
    if isinstance(written := metadata.get("annotations"), dict):
        metadata["annotations"] = {k: v for k, v in written.items() if not k.startswith(_OTHERS_ANNOTATIONS)}
    return {**{key: value for key, value in live.items() if key != "status"}, "metadata": metadata}


def secret_bytes(live: Any) -> dict[str, bytes]:
    """A live Secret's data."""
    decoded = {}
    data = at(live, "data")
    for key, encoded in data.items() if isinstance(data, dict) else ():
        with contextlib.suppress(TypeError, ValueError):
            decoded[key] = base64.b64decode(encoded)
    return decoded


def with_string_data(live: Any) -> Any:
    """A Secret never shows the stringData it was given, only the data that it became."""
    if group_kind(live) != ("", "Secret"):
        return live
    texts = {}
    for key, data in secret_bytes(live).items():
        with contextlib.suppress(UnicodeDecodeError):  # Binary, so it did not come from stringData.
            texts[key] = data.decode()
    written = at(live, "stringData")
    return {**live, "stringData": {**texts, **written} if isinstance(written, dict) else texts}


class _Ownership:
    """Cuts an object down to a field set. It works on encoded values, since it only copies them."""

    def __init__(self, others: list[Any], document: Any) -> None:
        self._others = others
        self._document = document

    def of(self, thing: Any, field_set: Any) -> RequestMap:
        whole, names = (raw.as_value(encode_struct(part)) for part in (thing, field_set))
        return RequestMap(raw.content(self._owned(whole, names, ())))

    def _owned(self, value: bytes, field_set: bytes, path: tuple[str, ...]) -> bytes:
        names = raw.entries(field_set)
        if not names and not self._was_applied_empty(path):
            return value
        limits.check_depth(len(path))
        if raw.is_list(value):
            items, positions = raw.items(value), _Positions(decode_value(value))
            found = sorted((n, name) for name in names if (n := positions.of(name)) is not None)
            return raw.list_of([self._part(items[n], names[name], path, name) for n, name in found])
        members, owned = raw.entries(value), {}
        for name in names:
            if name[:2] == "f:" and (member := members.get(key := name[2:])):
                owned[key] = (
                    member if member[0] == raw.STRING else self._part(member, names[name], path, name)
                )
        return raw.as_value(join_entries(owned))

    def _part(self, value: bytes, field_set: bytes, path: tuple[str, ...], name: str) -> bytes:
        return self._owned(value, field_set, (*path, name)) if raw.is_container(value) else value

    def _was_applied_empty(self, path: tuple[str, ...]) -> bool:
        """A field set with no members stands for an atomic value, or for a {} that has been filled since."""
        spelled = at(self._document, *(name[2:] for name in path))
        return spelled == {} or any(at(entry, "fieldsV1", *path) for entry in self._others)


class _Positions:
    """Finds list items as field sets name them: by key fields (k:), by value (v:) or by index (i:)."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items
        self._by_fields: dict[tuple[str, ...], dict[str, int]] = {}

    def of(self, name: str) -> int | None:
        try:
            return self._find(name[:2], json.loads(name[2:]))
        except (ValueError, TypeError, AttributeError):
            return None

    def _find(self, way: str, wanted: Any) -> int | None:
        if way == "i:":
            return range(len(self._items)).index(wanted)
        if way == "v:":
            return self._items.index(wanted)
        fields = tuple(wanted)
        if fields not in self._by_fields:
            self._by_fields[fields] = {
                repr([at(item, f) for f in fields]): n for n, item in enumerate(self._items)
            }
        return self._by_fields[fields].get(repr(list(wanted.values())))
