"""Grouping documents by what they are for, and reading their directives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fn_templating.data.kube.identity import (
    MANIFEST,
    derived_key,
    group_kind,
    group_of,
    holds_manifest,
    identity_waits,
)
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import as_text, deep_merge, type_name
from fn_templating.data.values.marked import RequestText
from fn_templating.data.values.written import WrittenKey, WrittenText
from fn_templating.data.wire.search import type_of
from fn_templating.errors import Fault
from fn_templating.function.desired.draft import UNSPECIFIED, Readiness, Resource
from fn_templating.function.request import Request
from fn_templating.templates.documents import annotations
from fn_templating.templates.documents.annotations import GO_META_API_VERSION
from fn_templating.templates.documents.document import OMIT, UNKNOWN_KEYS, Document, Place
from fn_templating.templates.documents.planner import STRING_FIELDS

_READINESS: dict[str, Readiness] = {"true": True, "false": False, "unspecified": UNSPECIFIED}
_MERGES = ("Replace", "Patch")
_NO_METADATA: dict[str, Any] = {}


@dataclass(slots=True)
class GroupedDocuments:
    """A rendering's documents, sorted by what each is for."""

    resources: list[Resource] = field(default_factory=list)
    # Documents of the XR's own kind, and of the meta kinds.
    statuses: list[Document] = field(default_factory=list)
    metas: list[Document] = field(default_factory=list)
    # Documents whose key or kind waits, and waits outside any document.
    nameless: list[Document] = field(default_factory=list)

    def apply(self, to_status: Callable[[Document], None], to_meta: Callable[[Document], None]) -> None:
        for action, group in ((to_status, self.statuses), (to_meta, self.metas)):
            for document in group:
                try:
                    action(document)
                except Fault as fault:
                    raise fault.at_lineno(document.lineno) from None


def group_jinja(documents: list[Document], request: Request) -> GroupedDocuments:
    return _grouped(documents, request, _group_jinja)


def group_go(
    documents: list[Document], request: Request, can_print: Callable[[str], bool]
) -> GroupedDocuments:
    """`can_print` says whether the template itself could print the name of an annotation, rather than copy it."""
    return _grouped(documents, request, partial(_group_go, can_print))


def _grouped(documents: list[Document], request: Request, group_one: Callable[..., None]) -> GroupedDocuments:
    found = GroupedDocuments()
    api_version, kind = type_of(request.xr)
    xr_group_kind = group_of(api_version), kind
    for document in documents:
        try:
            group_one(document, xr_group_kind, found)
        except Fault as fault:
            raise fault.at_lineno(document.lineno) from None
    return found


def _group_jinja(document: Document, xr_group_kind: tuple[str, Any], found: GroupedDocuments) -> None:
    if isinstance(document.body, Absent) or (document.body is None and not document.directives):
        found.nameless.append(document)
        return
    body, directives = _body_of(document), document.directives
    api_version, kind, metadata = body.get("apiVersion"), body.get("kind"), _metadata_of(body)
    if "annotations" in metadata:
        _take_printed_jinja_directives(document, metadata)
    name = name_in(directives)
    if document.absent and (_has_unknown_identity(body) if name is None else isinstance(name, Absent)):
        found.nameless.append(document)
        return
    if not (api_version and isinstance(api_version, str) and kind and isinstance(kind, str)):
        _check_type(document, is_named=name is not None)
    elif api_version.startswith("meta.") and "templating.fn.crossplane.io" in api_version:
        found.metas.append(document)
        return
    elif name is None and kind == xr_group_kind[1] and group_of(api_version) == xr_group_kind[0]:
        found.statuses.append(document)
        return
    elif api_version == "v1" or kind == "Object":
        document.body = with_strings(document.body, document)
    resource = Resource(document, derived_key(body) if name is None else key_from(name))
    if len(directives) > (name is not None):
        _read_directives(resource, directives)
    found.resources.append(resource)


def name_in(directives: dict[str, Any]) -> Any:
    """The value of the name annotation. It is None if there is no such annotation, and OMIT if that has no value."""
    for word in annotations.NAMES:
        if word in directives:
            return OMIT if directives[word] is None else directives[word]
    return None


def _body_of(document: Document) -> dict[str, Any]:
    if document.body is None:
        document.body = {}
    if not isinstance(document.body, dict):
        raise Fault(f"a document must be a map, and this is {type_name(document.body)}")
    return document.body


def _metadata_of(body: dict[str, Any]) -> dict[str, Any]:
    metadata = body.get("metadata")
    if isinstance(metadata, dict):
        return metadata
    if metadata is None or isinstance(metadata, Absent):
        return _NO_METADATA
    raise Fault(f"metadata must be a map, and is {type_name(metadata)}")


def _has_unknown_identity(body: dict[str, Any]) -> bool:
    metadata = body.get("metadata")
    has_unknown_keys = UNKNOWN_KEYS in body or (isinstance(metadata, dict) and UNKNOWN_KEYS in metadata)
    return has_unknown_keys or identity_waits(body)


def _check_type(document: Document, *, is_named: bool) -> None:
    is_patch = is_named and document.directives.get(annotations.MERGE) == "Patch"
    for word in ("apiVersion", "kind"):
        value = document.body.get(word)
        if not (
            isinstance(value, Absent) or (isinstance(value, str) and value) or (is_patch and value is None)
        ):
            raise Fault(
                f"the document needs {word}, as a string", hint="check its indentation, and the --- before it"
            )


def _without_annotations(document: Document, metadata: dict[str, Any], unwanted: list[str]) -> None:
    left = {word: value for word, value in metadata["annotations"].items() if word not in unwanted}
    rest = {word: value for word, value in metadata.items() if word != "annotations"}
    document.body = {**document.body, "metadata": {**rest, "annotations": left} if left else rest}


def _take_printed_jinja_directives(document: Document, metadata: dict[str, Any]) -> None:
    """Move the directives that came in a printed map from the body to `document.directives`.

    Those written as YAML were moved by the planner. One in a printed map counts only if the template wrote it, so
    that the XR's data cannot direct the function. The others are dropped.
    """
    given = metadata.get("annotations")
    if not isinstance(given, dict) or not (found := list(filter(annotations.is_jinja_directive, given))):
        return
    for word in found:
        if isinstance(given[word], WrittenText | Absent):
            annotations.check_known(word)
            document.directives.setdefault(str(word), given[word])
        elif type(word) is WrittenKey and word not in document.directives:
            raise Fault(
                f"the template names the annotation {word}, but did not give it this value in the same map",
                hint="write it under metadata.annotations, or as a key and a value of one {...}",
            )
    _without_annotations(document, metadata, found)


def with_strings(body: dict[str, Any], document: Document) -> dict[str, Any]:
    """Turn the numbers and booleans in a ConfigMap's or a Secret's data into strings.

    The planner does that where the kind is written out. This is for a kind that is printed, or inherited by a patch.
    """
    api_version, kind = body.get("apiVersion"), body.get("kind")
    if holds_manifest(api_version, kind) and isinstance(manifest := at(body, *MANIFEST), dict):
        if (made := with_strings(manifest, document)) is manifest:
            return body
        spec = body["spec"]
        return {**body, "spec": {**spec, "forProvider": {**spec["forProvider"], "manifest": made}}}
    name = (
        STRING_FIELDS.get((api_version, kind))
        if isinstance(api_version, str) and isinstance(kind, str)
        else None
    )
    if name is None or not isinstance(data := body.get(name), dict):
        return body
    texts = {k: document.whole(v, Place.STRING) for k, v in data.items() if isinstance(v, int | float)}
    return {**body, name: {**data, **texts}} if texts else body


def key_from(name: Any) -> str:
    if type(name) is not str:
        if isinstance(name, dict | list):
            raise Fault(f"a resource's key must be a string, and is {type_name(name)}")
        name = "" if name is OMIT or name is None else str(as_text(name))
    if not name.strip():
        raise Fault("a resource's key is empty")
    return name  # type: ignore[no-any-return]


def readiness_from(directives: dict[str, Any]) -> Readiness:
    for word in annotations.READINESS:
        value = directives.get(word, OMIT)
        if isinstance(value, Absent):
            return False
        if value is not OMIT:
            if not isinstance(value, str | bool) or as_text(value).lower() not in _READINESS:
                raise Fault(f"the annotation {word} must be True, False or Unspecified")
            return _READINESS[as_text(value).lower()]
    return None


def names_from(value: Any) -> tuple[str, ...]:
    """Read the names in a directive, which is a list or one string with commas or line breaks."""
    if value is OMIT or value is None or isinstance(value, Absent):
        return ()
    if isinstance(value, list):
        return tuple(name for item in value for name in names_from(item))
    return tuple(filter(None, (name.strip() for name in as_text(value).replace("\n", ",").split(","))))


def _read_directives(resource: Resource, directives: dict[str, Any]) -> None:
    resource.ready = readiness_from(directives)
    resource.after = names_from(directives.get(annotations.AFTER))
    resource.previous_names = names_from(directives.get(annotations.PREVIOUS_NAME))
    if (merge := directives.get(annotations.MERGE, OMIT)) is not OMIT:
        if not isinstance(merge, str) or merge not in _MERGES:
            raise Fault(f"the annotation {annotations.MERGE} must be Replace or Patch")
        resource.merge = merge
    resource.body = with_protection(resource.body, directives, is_patch=resource.merge == "Patch")


def with_protection(body: Any, directives: dict[str, Any], *, is_patch: bool = False) -> Any:
    if (value := directives.get(annotations.PROTECT, OMIT)) is OMIT:
        return body
    if not isinstance(value, Absent):
        if not isinstance(value, str | bool) or (value := as_text(value).lower()) not in ("true", "false"):
            raise Fault(f"the annotation {annotations.PROTECT} must be true or false")
        if value == "false" and not is_patch:
            return body
    # In a patch, null takes away the protection that an earlier step gave.
    sent = {"metadata": {"annotations": {annotations.PROTECT: None if value == "false" else value}}}
    return deep_merge(body, sent)


def _take_printed_go_directives(document: Document, can_print: Callable[[str], bool]) -> None:
    """Move the directives that were printed from the body to `document.directives`.

    Those written as keys were moved by the planner. One that was copied from the request could take over or keep a
    live resource, so it is dropped. But a manifest that the template does not name may name itself and say that it
    is ready, as in function-go-templating.
    """
    metadata, left, copied = document.body["metadata"], {}, dict[str, Any]()
    for word, value in metadata["annotations"].items():
        if word not in annotations.IN_GO:
            left[word] = value
        elif word not in annotations.OURS_IN_GO:
            (copied if type(word) is RequestText else document.directives)[word] = value
        elif type(word) is not RequestText and can_print(word):
            document.directives.setdefault(word, value)
    if annotations.GO_NAME in copied and annotations.GO_NAME not in document.directives:
        document.directives.update(copied | document.directives)
    document.body = {**document.body, "metadata": {**metadata, "annotations": left}}


def _group_go(
    can_print: Callable[[str], bool],
    document: Document,
    xr_group_kind: tuple[str, Any],
    found: GroupedDocuments,
) -> None:
    body, directives = _body_of(document), document.directives
    kind = body.get("kind")
    if not kind or not isinstance(kind, str):
        raise Fault(
            "the document needs kind, as a string", hint="check its indentation, and the --- before it"
        )
    if isinstance(written := at(body, "metadata", "annotations"), dict):
        for word, value in written.items():
            if not isinstance(value, str) and word not in annotations.OURS_IN_GO:
                raise Fault(
                    f"the annotation {word} must be a string, and is {type_name(value)}", hint="quote it"
                )
        if not annotations.IN_GO.isdisjoint(written):
            _take_printed_go_directives(document, can_print)
    is_named = annotations.GO_NAME in directives
    if body.get("apiVersion") == GO_META_API_VERSION:
        found.metas.append(document)
    elif not is_named and group_kind(body) == xr_group_kind:
        found.statuses.append(document)
    else:
        resource = Resource(
            document, key_from(directives[annotations.GO_NAME]) if is_named else derived_key(body)
        )
        if len(directives) > is_named:
            _read_directives(resource, directives)
        resource.merge = "Replace"
        found.resources.append(resource)
