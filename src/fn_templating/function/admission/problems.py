"""What a schema says is wrong with a value. Messages never quote one. CEL rules and formats are not checked."""

import enum
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema import Draft4Validator, ValidationError, validators

from fn_templating.data.kube.schemas import (
    PRESERVES_UNKNOWN,
    Schema,
    member_schema,
    refuses_null,
    with_defaults,
)
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.data.values.data import type_name
from fn_templating.errors import did_you_mean
from fn_templating.templates.helpers.regexes import regex_match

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


class Kind(enum.Enum):
    """The ways in which a value can fail its schema."""

    UNDECLARED = enum.auto()
    # Undeclared in a map that declares nothing or is inside a free-form one. The API server drops it in silence.
    PRUNED = enum.auto()
    TYPE = enum.auto()
    MISSING = enum.auto()
    VALUE = enum.auto()


class Problem(NamedTuple):
    """One field that the API server would refuse or drop, and why."""

    path: Path
    message: str
    hint: str | None = None
    kind: Kind = Kind.VALUE


def object_problems(thing: dict[str, Any], schema: Schema) -> list[Problem]:
    return _in_order(
        *_structure(thing, schema, ()),
        *_values(thing, schema, ()),
        *_values(thing["metadata"], _METADATA, ("metadata",)),
    )


def status_problems(status: dict[str, Any], schema: Schema) -> list[Problem]:
    """Of an XR's status, but for the conditions, which Crossplane sees to."""
    root, fields = ("status",), {name: value for name, value in status.items() if name != "conditions"}
    return _in_order(*_structure(fields, schema, root), *_values(fields, schema, root))


def _in_order(*problems: Problem) -> list[Problem]:
    return sorted(set(problems), key=lambda problem: (path_text(problem.path), problem.message))


def _values(value: object, schema: Schema, path: Path) -> Iterator[Problem]:
    return (_explained(error, path) for error in _Validator(schema).iter_errors(with_defaults(value, schema)))


def _structure(value: object, schema: Schema, path: Path, *, in_free: bool = False) -> Iterator[Problem]:
    """Unknown fields and forbidden nulls, which server-side apply refuses rather than drops."""
    in_free = in_free or bool(schema.get(PRESERVES_UNKNOWN))
    if value is None and refuses_null(schema):
        yield Problem(path, "must not be null", "leave it out")
    elif schema.get("x-kubernetes-int-or-string") and type(value) not in (int, str, type(None)):
        yield Problem(path, f"must be a whole number or a string, not {type_name(value)}", None, Kind.TYPE)
    elif isinstance(value, list) and (items := member_schema(schema, 0)):
        for index, item in enumerate(value):
            yield from _structure(item, items, (*path, index), in_free=in_free)
    elif isinstance(value, dict) and schema.get("type") == "object":
        is_object = not path or schema.get("x-kubernetes-embedded-resource")
        for name, member in value.items():
            if is_object and name in _OBJECT_FIELDS:
                yield from _structure(member, _METADATA if name == "metadata" else {}, (*path, name))
            elif (below := member_schema(schema, name)) is not None:
                yield from _structure(member, below, (*path, name), in_free=in_free)
            elif not schema.get(PRESERVES_UNKNOWN):
                hint = did_you_mean(name, at(schema, "properties") or ())
                kind = Kind.UNDECLARED if schema.get("properties") and not in_free else Kind.PRUNED
                yield Problem((*path, name), "is not declared in the schema", hint, kind)


def _explained(error: ValidationError, root: Path) -> Problem:
    path, keyword, wanted = (*root, *error.absolute_path), str(error.validator), error.validator_value
    if keyword == "type":
        hint = "quote it" if wanted == "string" and isinstance(error.instance, int | float) else None
        message = f"must be {_TYPES.get(str(wanted), f'a {wanted}')}, not {type_name(error.instance)}"
        return Problem(path, message, hint, Kind.TYPE)
    if keyword == "required":
        return Problem(path, "is required", None, Kind.MISSING)
    if keyword == "enum" and isinstance(wanted, list):
        return Problem(
            path, f"must be one of {', '.join(json.dumps(one, ensure_ascii=False) for one in wanted)}"
        )
    if keyword in ("minimum", "maximum") and at(error.schema, f"exclusive{keyword.title()}"):
        return Problem(path, f"must be {'above' if keyword == 'minimum' else 'below'} {wanted}")
    return Problem(path, _BOUNDS.get(keyword, f"does not satisfy the schema's {keyword}").format(wanted))


def _type(validator: Any, wanted: Any, value: object, schema: Schema) -> Iterator[ValidationError]:
    # Nulls are judged with the structure.
    if value is not None:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        yield from Draft4Validator.VALIDATORS["type"](validator, wanted, value, schema)


def _required(validator: Any, names: list[str], value: object, schema: Schema) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[name]) for name in names if name not in value)


def _pattern(validator: Any, pattern: str, value: object, schema: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex_match(value, pattern):
        yield ValidationError("")


_KEYWORDS = {"type": _type, "required": _required, "pattern": _pattern}
_Validator = validators.extend(Draft4Validator, _KEYWORDS)  # type: ignore[no-untyped-call]
