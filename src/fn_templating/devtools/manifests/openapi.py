"""Reading schemas from the documents that an API server serves at /openapi/v3."""

from pathlib import Path
from typing import Any

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.files import read_documents
from fn_templating.devtools.manifests.objects import Object
from fn_templating.errors import Fault

_PREFIX = "#/components/schemas/"


class OpenApi:
    """The schemas in some OpenAPI v3 files."""

    def __init__(self, *paths: Path) -> None:
        self._components: Object = {}
        for path in paths:
            files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
            if not files:
                raise Fault(f"the folder {path} has no .json file")
            for file in files:
                for document in read_documents(file):
                    if not isinstance(at(document.data, "components", "schemas"), dict):
                        hint = "save the output of kubectl get --raw /openapi/v3/apis/GROUP/VERSION"
                        raise document.fault("this is not an OpenAPI v3 document", hint=hint)
                    self._components |= document.data["components"]["schemas"]

    def schema(self, api_version: str, kind: str) -> Object | None:
        """Give the schema of a kind, with its references inlined."""
        group, _, version = api_version.rpartition("/")
        wanted = [{"group": group, "version": version, "kind": kind}]
        for name, schema in self._components.items():
            if at(schema, "x-kubernetes-group-version-kind") == wanted:
                found: Object = inlined(schema, self._components, (name,))
                return found
        return None


def inlined(value: Any, components: Object, open_names: tuple[str, ...] = ()) -> Any:
    """Replace each reference in a schema with the component that it names.

    `open_names` are the components that are being inlined already. A reference back to one becomes a plain object.
    """
    if isinstance(value, list):
        return [inlined(item, components, open_names) for item in value]
    if not isinstance(value, dict):
        return value
    # A reference that has a description of its own is wrapped in allOf.
    wrapped = value.get("allOf")
    reference = at(wrapped[0] if isinstance(wrapped, list) and wrapped else value, "$ref")
    if not isinstance(reference, str):
        return {key: inlined(member, components, open_names) for key, member in value.items()}
    name = reference.removeprefix(_PREFIX)
    if name not in components:
        raise Fault(f"an OpenAPI document refers to {name}, which none of them defines")
    if name in open_names:
        return {"type": "object"}
    return inlined(components[name], components, (*open_names, name))
