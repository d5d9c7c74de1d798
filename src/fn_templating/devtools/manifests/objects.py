"""Helpers for Kubernetes objects, which are plain maps.

No command changes an object in place, so objects can share their parts.
"""

import base64
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fn_templating.data.kube.identity import MANIFEST, holds_manifest
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.yaml import dump
from fn_templating.errors import Fault

Object = dict[str, Any]

# Where Crossplane stores a composed resource's key.
KEY_ANNOTATION = "crossplane.io/composition-resource-name"
# Crossplane copies a claim's name and namespace into these labels.
CLAIM_LABELS = {"name": "crossplane.io/claim-name", "namespace": "crossplane.io/claim-namespace"}
_LONGEST_NAME = 63


class Identity(NamedTuple):
    """The four names that tell one object from another. A cluster-scoped object has an empty namespace."""

    api_version: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}".rstrip()


def identity(thing: Object) -> Identity:
    return Identity(
        thing.get("apiVersion") or "",
        thing.get("kind") or "",
        at(thing, "metadata", "namespace") or "",
        at(thing, "metadata", "name") or "",
    )


def uid_of(thing: Object) -> str:
    """Give the object's UID. If it has none, make one up that is the same on every run."""
    return at(thing, "metadata", "uid") or str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(identity(thing))))


def generated_name(prefix: str, suffix: str) -> str:
    return f"{prefix[: _LONGEST_NAME - len(suffix) - 1]}-{suffix}"


def reference(thing: Object) -> Object:
    """Make a reference to the object, with its apiVersion, kind, name and any namespace."""
    fields = zip(("apiVersion", "kind", "namespace", "name"), identity(thing), strict=True)
    return {field: value for field, value in fields if value}


def decoded(struct: bytes) -> Object:
    """Decode a serialised google.protobuf.Struct."""
    return unwrapped(RequestMap(struct))


def unwrapped(data: Object) -> Object:
    """Copy a map that decodes itself on demand into ordinary maps and lists."""
    return {key: _unwrapped_value(value) for key, value in data.items()}


def _unwrapped_value(value: Any) -> Any:
    if isinstance(value, dict):
        return unwrapped(value)
    return [_unwrapped_value(item) for item in value] if isinstance(value, list) else value


def patched(thing: Object, patch: Object) -> Object:
    """Apply a JSON merge patch, in which maps merge, a list replaces the old one, and null removes a field."""
    result: Object = deep_merge(thing, patch, null_removes=True)
    return result


def without(mapping: Mapping[str, Any], *keys: str) -> Object:
    return {key: value for key, value in mapping.items() if key not in keys}


def machinery(xr: Object, *path: str) -> Any:
    """Read one of Crossplane's own fields of an XR. They are under spec.crossplane, or in a legacy XR under spec."""
    found = at(xr, "spec", "crossplane", *path)
    return at(xr, "spec", *path) if found is None else found


def conditions_of(thing: Object) -> list[Object]:
    found = at(thing, "status", "conditions")
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def with_conditions(thing: Object, conditions: Iterable[Object]) -> Object:
    """Set conditions on an object. Each takes the place of any condition of the same type."""
    by_type = {str(condition.get("type")): condition for condition in (*conditions_of(thing), *conditions)}
    return patched(thing, {"status": {"conditions": list(by_type.values())}})


def manifest_in(thing: Object) -> Object | None:
    """Give the manifest inside a provider-kubernetes Object, or None. Its fields have not been checked."""
    found = at(thing, *MANIFEST) if holds_manifest(thing.get("apiVersion"), thing.get("kind")) else None
    return found if isinstance(found, dict) else None


def is_patched(spec: Object) -> bool:
    """Whether a provider-kubernetes Object with this spec fills fields of its manifest from other objects."""
    references = spec.get("references")
    return isinstance(references, list) and any(at(one, "patchesFrom") for one in references)


def is_secret(thing: Object) -> bool:
    return thing.get("kind") == "Secret" and thing.get("apiVersion") == "v1"


def encoded(details: Mapping[str, bytes]) -> dict[str, str]:
    """Encode values in base64, as the data of a Secret has them."""
    return {key: base64.b64encode(value).decode() for key, value in details.items()}


def readable(details: Mapping[str, bytes]) -> dict[str, str]:
    return {key: value.decode(errors="replace") for key, value in details.items()}


def as_stored(thing: Object) -> Object:
    """Move a Secret's stringData into its data, as the API server does. Any other object stays as it is."""
    if not (is_secret(thing) and isinstance(thing.get("stringData"), dict)):
        return thing
    text = {key: str("" if value is None else value).encode() for key, value in thing["stringData"].items()}
    return patched(thing, {"stringData": None, "data": encoded(text)})


def secret_data(secret: Object) -> dict[str, bytes]:
    try:
        data = as_stored(secret).get("data") or {}
        texts = {key: "".join(("" if text is None else text).split()) for key, text in data.items()}
        return {key: base64.b64decode(text, validate=True) for key, text in texts.items()}
    except (ValueError, AttributeError) as error:
        raise Fault(
            f"the data of {identity(secret)} is not base64", hint="put plain text under stringData"
        ) from error


def connection_secret(thing: Object) -> Identity | None:
    """Name the Secret that an object's connection details are written to, if it has one."""
    target = at(thing, "spec", "writeConnectionSecretToRef")
    if not at(target, "name"):
        return None
    namespace = target.get("namespace") or identity(thing).namespace
    return Identity("v1", "Secret", str(namespace), str(target["name"]))


def stream(documents: Iterable[Object]) -> str:
    return "".join(f"---\n{dump(document, for_log=True)}" for document in documents)
