"""Reading the schema of a CRD from a file."""

from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import Object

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
    """Read the schema at a path, without its empty keywords. Raise a fault if the API server would refuse it."""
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
