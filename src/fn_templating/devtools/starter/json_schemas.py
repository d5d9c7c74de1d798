"""JSON schemas of the project file and of scenarios, for editors. They are generated from the models of those files."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from fn_templating.devtools.manifests.project import ProjectFile
from fn_templating.devtools.scenarios.model import Scenario

_MODELS: dict[str, type[BaseModel]] = {"project.json": ProjectFile, "scenario.json": Scenario}


class _ForEditors(GenerateJsonSchema):
    def model_fields_schema(self, schema: core_schema.ModelFieldsSchema) -> JsonSchemaValue:
        """Take null out of each field. A model uses None for a field that is left out, and refuses a written null."""
        generated = super().model_fields_schema(schema)
        for field in generated["properties"].values():
            if field.get("default", True) is None:
                del field["default"]
            if (choices := field.get("anyOf")) and {"type": "null"} in choices:
                choices.remove({"type": "null"})
                field.update(field.pop("anyOf")[0] if len(choices) == 1 else {})
        return generated

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_texts() -> dict[str, str]:
    """Give the text of each schema, by its file name."""
    schemas = {name: model.model_json_schema(schema_generator=_ForEditors) for name, model in _MODELS.items()}
    dialect = {"$schema": _ForEditors.schema_dialect}
    return {name: json.dumps(dialect | schema, indent=2) + "\n" for name, schema in schemas.items()}
