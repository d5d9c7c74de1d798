"""What CRDs and XRDs say about a kind: its scope, and the schema that the API server makes of it."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, with_defaults
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import Object, without
from fn_templating.devtools.manifests.schemas import read_schema

XRD = "CompositeResourceDefinition"
KINDS = ("CustomResourceDefinition", XRD)

_TEXT = {"type": "string"}
_FREE_MAP = {"type": "object", PRESERVES_UNKNOWN: True}
_FREE_MAPS = {"type": "array", "items": _FREE_MAP}
_TYPE_FIELDS = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"type": "object"}}

# The fields that Crossplane adds to an XRD's schema. Their insides are its own business.
_SELECTION = {
    "compositionRef": _FREE_MAP,
    "compositionSelector": _FREE_MAP,
    "compositionRevisionRef": _FREE_MAP,
    "compositionRevisionSelector": _FREE_MAP,
    "compositionUpdatePolicy": _TEXT,
}
_MACHINERY = {**_SELECTION, "resourceRefs": _FREE_MAPS}
_CONNECTION = {"writeConnectionSecretToRef": _FREE_MAP, "publishConnectionDetailsTo": _FREE_MAP}
_MODERN_SPEC = {"crossplane": {"type": "object", "properties": _MACHINERY}}
_LEGACY_SPEC = {**_MACHINERY, **_CONNECTION, "claimRef": _FREE_MAP, "environmentConfigRefs": _FREE_MAPS}
_CLAIM_SPEC = {**_SELECTION, **_CONNECTION, "resourceRef": _FREE_MAP, "compositeDeletePolicy": _TEXT}
_MODERN_STATUS = {"conditions": _FREE_MAPS}
_LEGACY_STATUS = {
    **_MODERN_STATUS,
    "connectionDetails": _FREE_MAP,
    "claimConditionTypes": {"type": "array", "items": _TEXT},
}


class Scope(enum.StrEnum):
    NAMESPACED = "Namespaced"
    CLUSTER = "Cluster"
    LEGACY_CLUSTER = "LegacyCluster"


@dataclass(frozen=True)
class Definition:
    group: str
    kind: str
    scope: Scope
    # By apiVersion, for the versions that are served.
    schemas: dict[str, Object]
    source: Document

    def defaulted(self, thing: Object) -> Object:
        result: Object = with_defaults(thing, self.schemas.get(thing["apiVersion"]))
        return result


class Definitions:
    """The kinds that some CRDs and XRDs define."""

    def __init__(self, documents: Iterable[Document] = ()) -> None:
        found = (definition for document in documents for definition in _defined_by(document))
        self._by_kind = {(definition.group, definition.kind): definition for definition in found}

    def of(self, thing: Object) -> Definition | None:
        return self._by_kind.get(group_kind(thing))

    def schema(self, api_version: str, kind: str) -> Object | None:
        definition = self.of({"apiVersion": api_version, "kind": kind})
        return definition.schemas.get(api_version) if definition else None


def _defined_by(document: Document) -> Iterable[Definition]:
    group = expect(document, str, "spec", "group", required=True)
    kind = expect(document, str, "spec", "names", "kind", required=True)
    schemas = {}
    for index in range(len(expect(document, list, "spec", "versions", required=True))):
        version = ("spec", "versions", index)
        name = expect(document, str, *version, "name", required=True)
        if expect(document, bool, *version, "served") is not False:
            schemas[f"{group}/{name}"] = read_schema(document, (*version, "schema", "openAPIV3Schema"))
    scope = _scope(document)

    def definition(kind: str, scope: Scope, added: tuple[Object, Object] | None) -> Definition:
        served = {
            api_version: _served(_with_machinery(schema, *added) if added else schema, api_version, kind)
            for api_version, schema in schemas.items()
        }
        return Definition(group, kind, scope, served, document)

    if document.kind != XRD:
        yield definition(kind, scope, None)
    elif scope is not Scope.LEGACY_CLUSTER:
        yield definition(kind, scope, (_MODERN_SPEC, _MODERN_STATUS))
    else:
        yield definition(kind, scope, (_LEGACY_SPEC, _LEGACY_STATUS))
        if claim := expect(document, str, "spec", "claimNames", "kind"):
            yield definition(claim, Scope.NAMESPACED, (_CLAIM_SPEC, _LEGACY_STATUS))


def _scope(document: Document) -> Scope:
    legacy = document.kind == XRD and document.data["apiVersion"].endswith("/v1")
    name = expect(document, str, "spec", "scope") or (Scope.LEGACY_CLUSTER if legacy else Scope.NAMESPACED)
    if name not in tuple(Scope):
        raise document.fault(f"spec.scope must be one of {', '.join(Scope)}", "spec", "scope")
    return Scope(name)


def _with_machinery(schema: Object, spec: Object, status: Object) -> Object:
    """Crossplane takes only spec and status from an XRD, and lets only spec keep unknown fields."""

    def part(name: str, added: Object, *dropped: str) -> Object:
        declared = at(schema, "properties", name)
        kept = without(declared, "default", *dropped) if isinstance(declared, dict) else {}
        merged: Object = deep_merge(kept, {"type": "object", "properties": added})
        return merged

    properties = {"spec": part("spec", spec), "status": part("status", status, PRESERVES_UNKNOWN)}
    return {"type": "object", "properties": properties}


def _served(schema: Object, api_version: str, kind: str) -> Object:
    group, _, version = api_version.partition("/")
    names = [{"group": group, "version": version, "kind": kind}]
    served: Object = deep_merge(
        schema, {"properties": _TYPE_FIELDS, "x-kubernetes-group-version-kind": names}
    )
    return served
