"""What the API server would refuse, judged by CRDs and XRDs. Messages never quote a value."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft4Validator, ValidationError, validators

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.data.values.data import type_name
from fn_templating.devtools.manifests.definitions import Definition, Definitions, Scope
from fn_templating.devtools.manifests.objects import Object, identity, without
from fn_templating.devtools.manifests.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.helpers.regexes import regex_match

# Where it is, what is wrong there, and a hint.
Problem = tuple[Path, str, str | None]

_TEXT_MAP = {"type": "object", "additionalProperties": {"type": "string"}}
_OTHER_METADATA = """name generateName namespace uid resourceVersion generation selfLink creationTimestamp
    deletionTimestamp deletionGracePeriodSeconds finalizers ownerReferences managedFields"""
_METADATA = {
    "type": "object",
    "properties": {"labels": _TEXT_MAP | {"nullable": True}, "annotations": _TEXT_MAP | {"nullable": True}}
    | {name: {"nullable": True, PRESERVES_UNKNOWN: True} for name in _OTHER_METADATA.split()},
}
_OBJECT_FIELDS = ("apiVersion", "kind", "metadata")
_TYPES = {"object": "a map", "array": "a list", "integer": "a whole number"}
_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "pattern": "must match {}",
}
# Kubernetes' own kinds have no CRD to say so.
_CLUSTER_SCOPED = {
    (group, kind)
    for group, kinds in {
        "": "Namespace Node PersistentVolume",
        "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "apiextensions.k8s.io": "CustomResourceDefinition",
        "networking.k8s.io": "IngressClass",
        "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
        "scheduling.k8s.io": "PriorityClass",
        "storage.k8s.io": "CSIDriver StorageClass",
    }.items()
    for kind in kinds.split()
}


def refusals(run: Run, xr: Object | None, definitions: Definitions) -> Iterator[Fault]:
    """Everything wrong with the XR, the status that the run gave it, and the run's resources."""
    if xr is not None and (definition := definitions.of(xr)):
        given = without(xr, "status") | {"spec": xr.get("spec") or {}}
        written = {"status": run.xr["status"]} if "status" in run.xr else {}
        for path, message, hint in _problems(given | written, definition):
            yield Fault(f"the XR: {path_text(path)} {message}", hint=hint)
    for key, thing in run.resources.items():
        definition = definitions.of(thing)
        problems = [
            *_scope_problems(thing, xr, definition),
            *(_problems(thing, definition) if definition else ()),
        ]
        for path, message, hint in problems:
            yield Fault(
                f"{key} ({thing['kind']}): {path_text(path)} {message}", hint=hint, at=run.place_of(key)
            )


def _scope_problems(thing: Object, xr: Object | None, definition: Definition | None) -> Iterator[Problem]:
    if definition and definition.scope is Scope.NAMESPACED:
        if not identity(thing).namespace:
            yield ("metadata", "namespace"), "is required, since the kind is namespaced", None
    elif (definition or group_kind(thing) in _CLUSTER_SCOPED) and xr and identity(xr).namespace:
        yield ("kind",), "is cluster-scoped, and a namespaced XR can compose only namespaced kinds", None


def _problems(thing: Object, definition: Definition) -> list[Problem]:
    schema = definition.schemas.get(thing["apiVersion"])
    if schema is None:
        return [(("apiVersion",), "is not served", f"use {' or '.join(definition.schemas)}")]
    problems = list(_structure(thing, schema, ()))
    for value, part, path in (
        (definition.defaulted(thing), schema, ()),
        (thing["metadata"], _METADATA, ("metadata",)),
    ):
        problems += (_explained(error, path) for error in _Validator(part).iter_errors(value))
    return sorted(set(problems), key=lambda problem: (path_text(problem[0]), problem[1]))


def _structure(value: object, schema: Object, path: Path) -> Iterator[Problem]:
    """Unknown fields and forbidden nulls, which server-side apply refuses rather than drops."""
    if value is None and not schema.get("nullable") and "default" not in schema and "type" in schema:
        yield path, "must not be null", "leave it out"
    elif schema.get("x-kubernetes-int-or-string") and type(value) not in (int, str, type(None)):
        yield path, f"must be a whole number or a string, not {type_name(value)}", None
    elif isinstance(value, list) and (items := member_schema(schema, 0)):
        for index, item in enumerate(value):
            yield from _structure(item, items, (*path, index))
    elif isinstance(value, dict) and schema.get("type") == "object":
        is_object = not path or schema.get("x-kubernetes-embedded-resource")
        for name, member in value.items():
            if is_object and name in _OBJECT_FIELDS:
                yield from _structure(member, _METADATA if name == "metadata" else {}, (*path, name))
            elif (below := member_schema(schema, name)) is not None:
                yield from _structure(member, below, (*path, name))
            elif not schema.get(PRESERVES_UNKNOWN):
                hint = did_you_mean(name, at(schema, "properties") or ())
                yield (*path, name), "is not declared in the schema", hint


def _explained(error: ValidationError, root: Path) -> Problem:
    path, keyword, wanted = (*root, *error.absolute_path), str(error.validator), error.validator_value
    if keyword == "type":
        hint = "quote it" if wanted == "string" and isinstance(error.instance, int | float) else None
        return (
            path,
            f"must be {_TYPES.get(str(wanted), f'a {wanted}')}, not {type_name(error.instance)}",
            hint,
        )
    if keyword == "required":
        return path, "is required", None
    if keyword == "enum" and isinstance(wanted, list):
        return (
            path,
            f"must be one of {', '.join(json.dumps(one, ensure_ascii=False) for one in wanted)}",
            None,
        )
    if keyword in ("minimum", "maximum") and at(error.schema, f"exclusive{keyword.title()}"):
        return path, f"must be {'above' if keyword == 'minimum' else 'below'} {wanted}", None
    return path, _BOUNDS.get(keyword, f"does not satisfy the schema's {keyword}").format(wanted), None


def _type(validator: Any, wanted: Any, value: object, schema: Object) -> Iterator[ValidationError]:
    # Nulls are judged with the structure.
    if value is not None:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        yield from Draft4Validator.VALIDATORS["type"](validator, wanted, value, schema)


def _required(validator: Any, names: list[str], value: object, schema: Object) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[name]) for name in names if name not in value)


def _pattern(validator: Any, pattern: str, value: object, schema: Object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex_match(value, pattern):
        yield ValidationError("")


_KEYWORDS = {"type": _type, "required": _required, "pattern": _pattern}
_Validator = validators.extend(Draft4Validator, _KEYWORDS)  # type: ignore[no-untyped-call]
