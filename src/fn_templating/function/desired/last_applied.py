"""A live object as it was last applied.

Sending the whole object back would make Crossplane the owner of fields that a provider or a person set. So it is
cut down to the fields that its managedFields give to Crossplane, and sending that changes nothing.
"""

import base64
import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.encode import ConstantMap
from fn_templating.data.wire.field_sets import cut_down

_COMPOSED_MANAGER = "apiextensions.crossplane.io/composed/"
_COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
# Always sent, though managedFields never list them.
_IDENTITY = ConstantMap({"f:apiVersion": {}, "f:kind": {}, "f:metadata": {"f:name": {}, "f:namespace": {}}})
_KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations")
_ADDED_BY_CROSSPLANE = tuple(
    f"crossplane.io/{name}"
    for name in ("composition-resource-name", "composite", "claim-name", "claim-namespace")
)
# Crossplane's own, which no function sets.
NOT_OUR_STATUS = ("conditions", "connectionDetails", "claimConditionTypes", "crossplane")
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
    owned = cut_down(with_string_data(live), ours, partial(_was_applied_empty, others, document), _IDENTITY)
    return {key: value for key, value in owned.items() if key != "status"} if "f:status" in ours else owned


def last_authored(live: Any, document: Any) -> dict[str, Any]:
    """What a template last gave: the object as last applied, without what Crossplane adds to every resource."""
    applied = last_applied(live, document)
    if at(applied, "stringData") is None and not _field_sets(live, _is_composed_manager)[0]:
        applied = with_string_data(applied)
    metadata = {
        name: at(applied, "metadata", name)
        for name in ("name", "namespace")
        if at(document, "metadata", name)
    }
    for name in ("labels", "annotations"):
        members = at(applied, "metadata", name) or {}
        metadata[name] = {
            key: value for key, value in members.items() if key not in _ADDED_BY_CROSSPLANE
        } or None
    owners = at(applied, "metadata", "ownerReferences") or ()
    metadata["ownerReferences"] = [owner for owner in owners if not at(owner, "controller")] or None
    metadata["finalizers"] = at(applied, "metadata", "finalizers")
    return {
        **applied,
        "metadata": {name: value for name, value in metadata.items() if value is not None} or None,
    }


def status_is_managed(xr: Any) -> bool:
    """Whether managedFields say which fields of the XR's status its pipeline wrote."""
    return bool(_field_sets(xr, _COMPOSITE_MANAGER.__eq__)[0])


def _is_composed_manager(manager: str) -> bool:
    return manager.startswith(_COMPOSED_MANAGER)


def last_applied_status(xr: Any) -> dict[str, Any]:
    """The part of the XR's status that its pipeline wrote."""
    ours, others = _field_sets(xr, _COMPOSITE_MANAGER.__eq__)
    status = at(cut_down(xr, ours, partial(_was_applied_empty, others, None)) if ours else xr, "status")
    if not isinstance(status, dict):
        return {}
    return {key: value for key, value in status.items() if ours or key not in NOT_OUR_STATUS}


def composed_field_sets(live: Any) -> tuple[Any, list[Any]]:
    """The field set that Crossplane has in a composed resource, and those of other managers."""
    ours, others = _field_sets(live, _is_composed_manager)
    return ours, [at(entry, "fieldsV1") for entry in others]


def status_field_sets(xr: Any) -> tuple[Any, list[Any]]:
    """The same for what the pipeline wrote to the XR."""
    ours, others = _field_sets(xr, _COMPOSITE_MANAGER.__eq__)
    return ours, [at(entry, "fieldsV1") for entry in others]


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


def _was_applied_empty(others: list[Any], document: Any, path: tuple[str, ...]) -> bool:
    """Whether the field at path was applied as {}.

    A field set with no members stands either for that, or for a value that is owned whole. It was a {} if the document
    says so, or if another manager owns something in it.
    """
    spelled = at(document, *(name[2:] for name in path))
    return spelled == {} or any(at(entry, "fieldsV1", *path) for entry in others)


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
    if at(live, "kind") != "Secret" or group_kind(live) != ("", "Secret"):
        return live
    texts = {}
    for key, data in secret_bytes(live).items():
        with contextlib.suppress(UnicodeDecodeError):  # Binary, so it did not come from stringData.
            texts[key] = data.decode()
    written = at(live, "stringData")
    return {**live, "stringData": {**texts, **written} if isinstance(written, dict) else texts}
