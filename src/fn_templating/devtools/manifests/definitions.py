"""What CRDs and XRDs say about a kind: its scope, and the schema that the API server makes of it."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, with_defaults
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.devtools.manifests import kubernetes_kinds
from fn_templating.devtools.manifests.crd_files import CRD, ListedCrd, scan
from fn_templating.devtools.manifests.files import Document, expect, files_in, objects_in, of_kind
from fn_templating.devtools.manifests.objects import Object, without
from fn_templating.devtools.manifests.schemas import read_schema

XRD = "CompositeResourceDefinition"
KINDS = (CRD, XRD)

_TEXT = {"type": "string"}
_FREE_MAP = {"type": "object", PRESERVES_UNKNOWN: True}
_FREE_MAPS = {"type": "array", "items": _FREE_MAP}
_TYPE_FIELDS = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"type": "object"}}

# Crossplane adds these fields to an XRD's schema. What is inside them is not checked here.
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
    """Where the objects of a kind live. A LegacyCluster XR is cluster-scoped, and is laid out as in Crossplane v1."""

    NAMESPACED = "Namespaced"
    CLUSTER = "Cluster"
    LEGACY_CLUSTER = "LegacyCluster"


@dataclass(frozen=True)
class ServedKind:
    """A kind that an API server serves, with its scope and its schemas."""

    group: str
    kind: str
    scope: Scope
    # By apiVersion, for the versions that are served.
    schemas: dict[str, Object]


@dataclass(frozen=True)
class Definition(ServedKind):
    """A kind that a CRD or an XRD defines."""

    source: Document

    def defaulted(self, thing: Object) -> Object:
        result: Object = with_defaults(thing, self.schemas.get(thing["apiVersion"]))
        return result


class Definitions:
    """The kinds that some CRDs and XRDs define."""

    def __init__(self, given: Iterable[Document | ListedCrd] = ()) -> None:
        found = (
            one for each in given for one in ([each] if isinstance(each, ListedCrd) else _defined_by(each))
        )
        self._by_kind: dict[tuple[str, str], Definition | ListedCrd] = {
            (one.group, one.kind): one for one in found
        }

    def of(self, thing: Object) -> Definition | None:
        found = self._by_kind.get(name := group_kind(thing))
        if isinstance(found, ListedCrd):
            read = (one for document in found.read() if document.kind == CRD for one in _defined_by(document))
            found = self._by_kind[name] = next(one for one in read if (one.group, one.kind) == name)
        return found

    def known(self, thing: Object) -> ServedKind | None:
        """Find a kind among these definitions or Kubernetes' own kinds. The schemas of the latter have no defaults."""
        if definition := self.of(thing):
            return definition
        if own := kubernetes_kinds.find(*group_kind(thing)):
            scope = Scope.NAMESPACED if own.is_namespaced else Scope.CLUSTER
            return ServedKind(*group_kind(thing), scope, own.schemas)
        return None

    def names(self) -> list[tuple[str, str]]:
        """List the group and the name of each kind that is known, including Kubernetes' own."""
        return [*self._by_kind, *kubernetes_kinds.names()]

    def schema(self, api_version: str, kind: str) -> Object | None:
        definition = self.of({"apiVersion": api_version, "kind": kind})
        return definition.schemas.get(api_version) if definition else None


def read_definitions(*paths: Path) -> list[Document | ListedCrd]:
    """Read the CRDs and XRDs in these files and folders. Other objects between them are skipped."""
    found: list[Document | ListedCrd] = []
    for one in (one for path in paths for file in files_in(path) for one in scan(file)):
        found += [one] if isinstance(one, ListedCrd) else objects_in([one])
    if not any(isinstance(one, ListedCrd) for one in found):
        return list(of_kind([one for one in found if isinstance(one, Document)], KINDS))
    return [one for one in found if isinstance(one, ListedCrd) or one.kind in KINDS]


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
    """Add Crossplane's own fields to an XRD's schema.

    Crossplane takes only spec and status from that schema, and lets only spec keep unknown fields.
    """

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
