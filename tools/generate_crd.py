"""Write the input's CRD from the model that checks it: python tools/generate_crd.py

GoTemplate gets none. function-go-templating's package owns that CRD, and Crossplane will not activate a second
package that has it. It is not missed: Crossplane never checks an input against a CRD.
"""

from pathlib import Path
from typing import Any

from fn_templating.data.yaml import dump
from fn_templating.function.input import API_VERSION, Template

Schema = dict[str, Any]

GROUP, VERSION = API_VERSION.split("/")
CRD_FILE = Path(__file__).parent.parent / "package" / "input" / f"{GROUP}_templates.yaml"

_HEADER = "# Generated from src/fn_templating/function/input.py by tools/generate_crd.py. Do not edit.\n"
# The API server describes these itself, and refuses constraints on them.
_OBJECT_FIELDS = {
    "apiVersion": {"type": "string"},
    "kind": {"type": "string"},
    "metadata": {"type": "object"},
}


def structural(schema: Schema, models: dict[str, Schema]) -> Schema:
    """A JSON schema in the subset that CRDs allow: no references, no unions, and a type on every node."""
    own = {
        word: value for word, value in schema.items() if word not in ("title", "$defs") and value is not None
    }
    if "anyOf" in own:
        (optional,) = (choice for choice in own.pop("anyOf") if choice != {"type": "null"})
        return structural(optional | own, models)
    if "$ref" in own:
        return structural(models[own.pop("$ref").removeprefix("#/$defs/")] | own, models)
    if "properties" in own:
        own["properties"] = {name: structural(field, models) for name, field in own["properties"].items()}
    if "items" in own:
        own["items"] = structural(own["items"], models)
    match own.pop("additionalProperties", False):
        case True:
            own["x-kubernetes-preserve-unknown-fields"] = True
        case dict(members):
            own["additionalProperties"] = structural(members, models)
    return own


def crd_text() -> str:
    model = Template.model_json_schema()
    schema = structural(model, model["$defs"])
    schema["properties"] |= _OBJECT_FIELDS
    version = {"name": VERSION, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Template", "plural": "templates", "singular": "template", "categories": ["crossplane"]}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"templates.{GROUP}"},
        "spec": {"group": GROUP, "names": names, "scope": "Namespaced", "versions": [version]},
    }
    return _HEADER + dump(crd)


if __name__ == "__main__":
    CRD_FILE.write_text(crd_text(), encoding="utf-8")
