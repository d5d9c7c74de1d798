"""The schemas of CRDs: reading one from a file, finding a field in it, and applying its defaults."""

from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import Object

PRESERVES_UNKNOWN = "x-kubernetes-preserve-unknown-fields"

_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_BOUNDS = "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"
_KEYWORD_TYPES: dict[str, type] = {
    **dict.fromkeys(("properties", "items", "not"), dict),
    **dict.fromkeys(("required", "enum", "allOf", "anyOf", "oneOf"), list),
    **dict.fromkeys(_BOUNDS.split(), float),
    "pattern": str,
}
# Kubernetes allows these in no CRD, and following a reference could reach the network.
_FORBIDDEN = ("$ref", "additionalItems", "dependencies", "id", "patternProperties")


def read_schema(document: Document, path: Path) -> Object:
    """The schema at path, without its empty keywords; a fault if the API server would refuse its shape."""
    schema = {
        name: value for name, value in (expect(document, dict, *path) or {}).items() if value is not None
    }
    for name, value in schema.items():
        here = (*path, name)
        if name in _KEYWORD_TYPES:
            expect(document, _KEYWORD_TYPES[name], *here)
        if name in _FORBIDDEN:
            raise document.fault(f"{path_text(here[-3:])} is not allowed in a CRD", *here)
        if name == "type" and value not in _TYPES:
            raise document.fault(f"{path_text(here[-3:])} must be one of {', '.join(_TYPES)}", *here)
        if name == "properties":
            schema[name] = {field: read_schema(document, (*here, field)) for field in value}
        elif name in ("allOf", "anyOf", "oneOf"):
            schema[name] = [read_schema(document, (*here, index)) for index in range(len(value))]
        elif name in ("items", "not", "additionalProperties") and not isinstance(value, bool):
            schema[name] = read_schema(document, here)
        elif name == "required":
            schema[name] = [expect(document, str, *here, index, required=True) for index in range(len(value))]
    return schema


def member_schema(schema: object, step: str | int | None) -> Object | None:
    """The schema of one field or item, if schema declares it.

    A step of None stands for any member, as in a loop, and finds only a schema that the members share.
    """
    if step is None:
        shared = at(schema, "items") or at(schema, "additionalProperties")
        return shared if isinstance(shared, dict) else None
    if isinstance(step, int):
        found = at(schema, "items")
    elif (found := at(schema, "properties", step)) is None:
        found = at(schema, "additionalProperties")
    return {PRESERVES_UNKNOWN: True} if found is True else found if isinstance(found, dict) else None


def with_defaults(value: Any, schema: Object | None) -> Any:
    """As the API server does it: a default fills a gap or a forbidden null, only in maps that exist."""
    if schema is None:
        return value
    if value is None and not schema.get("nullable"):
        value = schema.get("default")
    if isinstance(value, list):
        return [with_defaults(item, member_schema(schema, 0)) for item in value]
    if not isinstance(value, dict):
        return value
    declared = schema.get("properties")
    defaults = (
        {name: at(declared, name, "default") for name in declared} if isinstance(declared, dict) else {}
    )
    filled = {}
    for name, member in ({k: v for k, v in defaults.items() if v is not None} | value).items():
        below = member_schema(schema, name)
        member = with_defaults(member, below)
        if member is not None or below is None or below.get("nullable"):
            filled[name] = member
    return filled
