"""Resource keys. They are stored in clusters: a change to how they are derived recreates infrastructure."""

from collections.abc import Iterable
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent
from fn_templating.errors import Fault

# The key and the type of the Secret that holds a v2 XR's connection details.
CONNECTION_KEY = "connection-details"
CONNECTION_SECRET_TYPE = "connection.crossplane.io/v1alpha1"
# Where an Object of provider-kubernetes holds the object that it manages.
MANIFEST = ("spec", "forProvider", "manifest")
_MANIFEST_GROUPS = ("kubernetes.crossplane.io", "kubernetes.m.crossplane.io")


def holds_manifest(api_version: object, kind: object) -> bool:
    return kind == "Object" and group_of(api_version) in _MANIFEST_GROUPS


def group_of(api_version: object) -> str:
    return api_version.rpartition("/")[0] if isinstance(api_version, str) else ""


def group_kind(thing: Any) -> tuple[str, Any]:
    return group_of(at(thing, "apiVersion")), at(thing, "kind")


def kind_text(thing: Any) -> str:
    """As kubectl writes it: VPC.ec2.aws.upbound.io."""
    group, kind = group_kind(thing)
    return f"{kind}.{group}" if group else str(kind)


def derived_key(thing: Any) -> str:
    """kind.group/namespace/name in lower case, without the parts that are absent."""
    metadata = at(thing, "metadata")
    parts = (
        kind_text(thing),
        at(metadata, "namespace"),
        at(metadata, "name") or at(metadata, "generateName"),
    )
    return "/".join(str(part) for part in parts if part).lower()


def identity_parts(thing: Any) -> tuple[Any, ...]:
    """What a derived key is made from."""
    metadata = at(thing, "metadata")
    words = ("name", "generateName", "namespace")
    names = [metadata] if isinstance(metadata, Absent) else [at(metadata, word) for word in words]
    return at(thing, "apiVersion"), at(thing, "kind"), *names


def identity_waits(body: Any) -> bool:
    return any(isinstance(part, Absent) for part in identity_parts(body))


def short_form(key: str, thing: Any) -> str | None:
    """A key that starts with its object's kind and group, without the group. The object may be unknown."""
    head, slash, rest = key.partition("/")
    if "." not in head or (thing is not None and head != kind_text(thing).lower()):
        return None
    return head.partition(".")[0] + slash + rest


class ShortForms:
    def __init__(self, things: Iterable[tuple[str, Any]]) -> None:
        self._keys: dict[str, set[str]] = {}
        for key, thing in things:
            self.add(short_form(key, thing), key)

    def add(self, short: str | None, key: str) -> None:
        if short is not None:
            self._keys.setdefault(short, set()).add(key)

    def matches(self, name: str) -> list[str]:
        return sorted(self._keys.get(name, ()))

    def only_match(self, name: str) -> str | None:
        keys = self.matches(name)
        if len(keys) > 1:
            raise Fault(
                f"'{name}' fits more than one resource: {', '.join(keys)}", hint="write the whole key"
            )
        return keys[0] if keys else None
