"""Finding top-level keys of an object that were plainly meant to be indented, without using a schema."""

from collections.abc import Collection, Iterator

from fn_templating.errors import Fault

_OF_EVERY_KIND = ("apiVersion", "kind", "metadata", "spec", "status")
_OF_METADATA = ("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences")
_OF_SPEC = """forProvider initProvider providerConfigRef writeConnectionSecretToRef deletionPolicy
    managementPolicies""".split()
# Every other top-level key of the kinds that hold text.
_OF_TEXT_KINDS = {
    "ConfigMap": ("data", "binaryData", "immutable"),
    "Secret": ("data", "stringData", "type", "immutable"),
}
# Argo CD's Application and OpenShift's Template really have these at the top.
_EXCEPTIONS = (("Application", "operation"), ("Template", "labels"))


def stray_keys(api_version: str, kind: str, keys: Collection[str]) -> Iterator[tuple[str, Fault]]:
    """Give each top-level key that is out of place, with a fault that says where it belongs."""
    for key in keys:
        if key not in _OF_EVERY_KIND and (parent := _parent(key, api_version, kind, keys)):
            message = f"{key} is at the top level, which looks like a slip of indentation"
            yield key, Fault(message, hint=f"indent it under {parent}")


def _parent(key: str, api_version: str, kind: str, keys: Collection[str]) -> str | None:
    """Give the field that a key belongs under, or None if the key may be right.

    Kinds with no spec, such as Role and StorageClass, have top-level fields of their own, so those get few findings.
    """
    if (kind, key) in _EXCEPTIONS:
        return None
    if key in _OF_METADATA:
        return "metadata"
    if "/" in key:
        return "metadata.annotations or metadata.labels"
    if api_version == "v1" and kind in _OF_TEXT_KINDS:
        return None if key in _OF_TEXT_KINDS[kind] else "stringData" if "stringData" in keys else "data"
    return "spec" if "spec" in keys or key in _OF_SPEC else None
