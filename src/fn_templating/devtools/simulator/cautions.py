"""Finding what a cluster would refuse or overrule in a desired resource, without using a schema."""

import re
from collections.abc import Iterator

from fn_templating.data.kube.identity import MANIFEST
from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import type_name
from fn_templating.devtools.manifests.objects import (
    Object,
    identity,
    is_patched,
    is_secret,
    manifest_in,
    secret_data,
    without,
)
from fn_templating.errors import Fault

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"(?=.{{,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*")
_LABEL_VALUE = re.compile(r"(?=.{,63}$)([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?", re.ASCII)
_RBAC = "rbac.authorization.k8s.io/"
_OVERRULED = {
    "name": "a live resource keeps its name",
    "namespace": "a namespaced XR composes in its own, and a live resource stays where it is",
}
_TEXT_MAPS = {"ConfigMap": "data", "Secret": "stringData"}


def refused(thing: Object) -> Iterator[str]:
    """Give a message for each field that the API server would refuse. No value is quoted, since it may be secret."""
    named = identity(thing)
    # Kubernetes' own roles have names such as system:node.
    name = named.name.replace(":", "-") if named.api_version.startswith(_RBAC) else named.name
    if name and not _NAME.fullmatch(name):
        yield "metadata.name must be at most 253 lower-case letters, digits, '-' and '.'"
    for key, value in _entries(thing, "metadata", "labels"):
        if isinstance(value, str) and not _LABEL_VALUE.fullmatch(value):
            path = path_text(("metadata", "labels", key))
            yield f"{path} must be at most 63 letters, digits, and inner '-', '_' and '.'"
    if named.api_version == "v1" and (field := _TEXT_MAPS.get(named.kind)):
        for key, value in _entries(thing, field):
            if isinstance(value, dict | list):
                yield f"{path_text((field, key))} must be text, not {type_name(value)}: use to_yaml or to_json"
    if is_secret(thing):
        try:
            secret_data(without(thing, "stringData"))
        except Fault:
            yield "data must be base64: put plain text under stringData"
    manifest = manifest_in(thing)
    if (
        manifest
        and all(isinstance(part, str) for part in identity(manifest))
        and not is_patched(thing["spec"])
    ):
        yield from (f"{path_text(MANIFEST)}.{message}" for message in refused(manifest))


def overruled(thing: Object, composed: Object) -> Iterator[str]:
    """Give a message for each field that Crossplane ignores. `composed` is the resource as Crossplane would apply
    it.
    """
    for field, why in _OVERRULED.items():
        if at(thing, "metadata", field) not in (None, "", actual := at(composed, "metadata", field)):
            yield f"metadata.{field} is ignored, and will be {actual or 'empty'}: {why}"


def _entries(thing: Object, *path: str) -> list[tuple[str, object]]:
    found = at(thing, *path)
    return list(found.items()) if isinstance(found, dict) else []
