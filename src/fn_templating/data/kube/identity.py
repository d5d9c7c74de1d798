"""The identity of a Kubernetes object, and the resource key that is derived from it.

Keys are stored in clusters, so a change to how they are derived would delete and recreate infrastructure. A
document that is not given a name gets its key from its kind, group, namespace and name. Templates may refer to it
by a short form, which leaves out the group:

    >>> vpc = {"apiVersion": "ec2.aws.upbound.io/v1beta1", "kind": "VPC", "metadata": {"name": "main"}}
    >>> derived_key(vpc)
    'vpc.ec2.aws.upbound.io/main'
    >>> short_form(derived_key(vpc), vpc)
    'vpc/main'
"""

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
    """Write an object's kind with its group, as kubectl does: VPC.ec2.aws.upbound.io."""
    group, kind = group_kind(thing)
    return f"{kind}.{group}" if group else str(kind)


def derived_key(thing: Any) -> str:
    """Return kind.group/namespace/name in lower case, without the parts that the object lacks."""
    metadata = at(thing, "metadata")
    parts = (
        kind_text(thing),
        at(metadata, "namespace"),
        at(metadata, "name") or at(metadata, "generateName"),
    )
    return "/".join(str(part) for part in parts if part).lower()


def identity_parts(thing: Any) -> tuple[Any, ...]:
    """Return the fields of an object that its derived key is made from. Any of them may be an Absent."""
    metadata = at(thing, "metadata")
    words = ("name", "generateName", "namespace")
    names = [metadata] if isinstance(metadata, Absent) else [at(metadata, word) for word in words]
    return at(thing, "apiVersion"), at(thing, "kind"), *names


def identity_waits(body: Any) -> bool:
    """Whether a field that the document's key would be derived from is not known yet."""
    return any(isinstance(part, Absent) for part in identity_parts(body))


def short_form(key: str, thing: Any) -> str | None:
    """Return a derived key without its group, or None if the key does not start with a kind and a group.

    If the object is known, they must be its own kind and group. Pass None for `thing` if it is not.
    """
    head, slash, rest = key.partition("/")
    if "." not in head or (thing is not None and head != kind_text(thing).lower()):
        return None
    return head.partition(".")[0] + slash + rest


class ShortForms:
    """Finds the full keys that a short form, such as `vpc/main`, could stand for."""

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
