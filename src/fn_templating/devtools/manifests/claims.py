"""Making the XR that Crossplane would create for a claim."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.compositions import chosen_for
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.definitions import XRD, Definitions
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import (
    CLAIM_LABELS,
    Object,
    generated_name,
    identity,
    patched,
    reference,
    uid_of,
    without,
)
from fn_templating.errors import Fault

_SUFFIX_LENGTH = 5
_CLAIMS_OWN = (
    "resourceRef",
    "compositeDeletePolicy",
    "writeConnectionSecretToRef",
    "publishConnectionDetailsTo",
)
_RESERVED_DOMAINS = ("kubernetes.io", "k8s.io")


def as_xr(given: Document, known: Sequence[Document | ListedCrd]) -> Document:
    """Give the XR for a claim, or `given` itself if it is not a claim. XRDs and Compositions in `known` decide that."""
    documents = [one for one in known if isinstance(one, Document)]
    definitions = Definitions(one for one in documents if one.kind == XRD)
    compositions = [one for one in documents if one.kind == "Composition"]
    kind = _composite_kind(given.data, definitions, compositions)
    if kind is None:
        return given
    claim = patched(given.data, {"metadata": {"namespace": identity(given.data).namespace or "default"}})
    named = identity(claim)
    suffix = hashlib.sha256(uid_of(claim).encode()).hexdigest()[:_SUFFIX_LENGTH]
    metadata = {
        "name": expect(given, str, "spec", "resourceRef", "name") or generated_name(named.name, suffix),
        "labels": _passed_on(claim, "labels")
        | {label: getattr(named, of) for of, label in CLAIM_LABELS.items()},
        "annotations": _passed_on(claim, "annotations") or None,
    }
    spec = without(claim.get("spec") or {}, *_CLAIMS_OWN) | {"claimRef": reference(claim)}
    xr = without(claim, "metadata") | {"kind": kind, "spec": spec}
    xr = patched(xr, {"metadata": metadata})
    return replace(given, data=_with_connection_secret(xr, compositions, definitions))


def _composite_kind(thing: Object, definitions: Definitions, compositions: Iterable[Document]) -> str | None:
    """Give the kind of a claim's XR, or None if the object is not a claim.

    Only an XRD can say for sure. Without one, a Foo counts as a claim if there is a Composition for XFoo and none
    for Foo.
    """
    if definition := definitions.of(thing):
        kind = str(at(definition.source.data, "spec", "names", "kind"))
        return kind if kind != thing["kind"] else None
    group, kind = group_kind(thing)
    composed = {group_kind(at(one.data, "spec", "compositeTypeRef")) for one in compositions}
    return f"X{kind}" if (group, kind) not in composed and (group, f"X{kind}") in composed else None


def _passed_on(claim: Object, field: str) -> Object:
    entries = (at(claim, "metadata", field) or {}).items()
    return {key: value for key, value in entries if not key.partition("/")[0].endswith(_RESERVED_DOMAINS)}


def _with_connection_secret(xr: Object, compositions: list[Document], definitions: Definitions) -> Object:
    """Give the XR a connection Secret of its own, if its Composition names a namespace for those."""
    try:
        composition = chosen_for(xr, compositions, definitions)
    except Fault:
        return xr  # Whoever chooses the Composition for rendering reports this, with its place.
    if not (
        composition and (namespace := expect(composition, str, "spec", "writeConnectionSecretsToNamespace"))
    ):
        return xr
    return patched(xr, {"spec": {"writeConnectionSecretToRef": {"name": uid_of(xr), "namespace": namespace}}})
