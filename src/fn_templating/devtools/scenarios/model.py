"""The scenario format. It is strict, since a mistyped expectation would otherwise pass unnoticed."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from fn_templating.data.values.data import as_text
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.models import Strict, Text, refusal
from fn_templating.devtools.manifests.objects import Object

_XR_PARTS = {"apiVersion", "kind", "metadata", "spec", "status"}
# An Operation has no XR and no composed resources, so its scenario cannot use these fields.
_XR_FIELDS = {"xr", "xrd", "compositions", "observed_resources", "follows_outages"}
_XR_ACTIONS = {
    "composition",
    "compositions",
    "xr",
    "delete",
    "patch",
    "status",
    "connection",
    "ready",
    "unready",
    "simulate",
}
_XR_EXPECTATIONS = {
    "created",
    "changed",
    "deleted",
    "kept",
    "ready",
    "unready",
    "status",
    "conditions",
    "connection",
}


def _as_map(given: object) -> object:
    """Turn a list of keys into a map of those keys to None."""
    return dict.fromkeys(map(str, given)) if isinstance(given, list) else given


def _as_detail(given: object) -> object:
    return as_text(given) if isinstance(given, int | float) else given


def _as_status(given: object) -> object:
    """Turn a boolean back into text, since YAML reads an unquoted True as a boolean."""
    return str(given) if isinstance(given, bool) else given


Fields = Annotated[Object, Field(min_length=1)]
Paths = Annotated[list[Text], Field(min_length=1)]
Detail = Annotated[str | None, BeforeValidator(_as_detail, json_schema_input_type=str | float | bool | None)]
Details = Annotated[dict[str, Detail], Field(min_length=1)]
Reasons = Annotated[
    dict[str, Text | None],
    BeforeValidator(_as_map, json_schema_input_type=list[str] | dict[str, Text | None]),
]
PathsByKey = Annotated[
    dict[str, Paths | None],
    BeforeValidator(_as_map, json_schema_input_type=list[str] | dict[str, Paths | None]),
]
# A path, an object written in place, or a list of either.
Objects = Annotated[Any, WithJsonSchema({"type": ["string", "object", "array"]})]


class Condition(Strict):
    """A condition that the XR must have. Its message need only contain the one that is given."""

    status: Annotated[Text, BeforeValidator(_as_status, json_schema_input_type=Text | bool)]
    reason: Text | None = None
    message: Text | None = None


class Expect(Strict):
    """What must be true after a step."""

    keys: list[str] | None = None
    created: list[str] | None = None
    changed: list[str] | None = None
    deleted: list[str] | None = None
    kept: Reasons | None = None
    unready: list[str] | None = None
    waiting: Reasons | None = None
    resources: Annotated[dict[str, Object], Field(min_length=1)] | None = None
    ready: bool | None = None
    status: Fields | None = None
    conditions: Annotated[dict[str, Condition], Field(min_length=1)] | None = None
    connection: Annotated[dict[str, Detail | Fields], Field(min_length=1)] | None = None
    context: Fields | None = None
    output: Fields | None = None
    warnings: list[Text] | None = None
    results: Annotated[list[Text], Field(min_length=1)] | None = None
    error: Text | None = None
    snapshot: bool = False

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.model_fields_set - {"snapshot"} or self.snapshot):
            raise refusal("expects nothing, so it could not fail")
        return self


class Step(Strict):
    """Changes to the cluster, and what must be true once the XR has been reconciled after them."""

    name: Text | None = None
    composition: Objects = None
    compositions: Objects = None
    xr: Fields | None = None
    required_resources: Objects = None
    remove_required_resources: Objects = None
    delete: list[str] = []
    patch: dict[str, Fields] = {}
    status: dict[str, Fields] = {}
    connection: dict[str, Details] = {}
    ready: list[str] = []
    unready: list[str] = []
    simulate: bool = False
    expect: Expect

    @model_validator(mode="after")
    def _patches_start_at_the_right_level(self) -> Self:
        for name in sorted((self.xr or {}).keys() - _XR_PARTS):
            raise refusal("is not a part of an XR", "xr", name, hint="put it under spec")
        for key, status in self.status.items():
            if isinstance(status.get("status"), dict) and "atProvider" in status["status"]:
                raise refusal("would be status.status", "status", key, "status", hint="leave this level out")
        return self


class Scenario(Strict):
    """A test of one Composition or Operation: the objects that it starts from, and its steps."""

    name: Text | None = None
    composition: Objects = None
    xr: Objects = None
    operation: Objects = None
    watched_resource: Objects = None
    xrd: Objects = None
    compositions: Objects = None
    crds: Objects = None
    functions: Objects = None
    observed_resources: Objects = None
    required_resources: Objects = None
    credentials: Objects = None
    context: Object = {}
    template_roots: list[Text] = []
    skip_steps: list[Text] = []
    follows_outages: PathsByKey = {}
    steps: Annotated[list[Step], Field(min_length=1)]

    @property
    def step_names(self) -> list[str]:
        return [step.name or f"step {number}" for number, step in enumerate(self.steps, 1)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for index, name in enumerate(names := self.step_names):
            if name in names[:index]:
                raise refusal("is the name of an earlier step too", "steps", index, "name")
        if self.operation is not None:
            reason = "does not apply to an Operation"
            self.refuse({"composition", *_XR_FIELDS}, reason)
            for index, step in enumerate(self.steps):
                step.refuse(_XR_ACTIONS, reason, "steps", index)
                step.expect.refuse(_XR_EXPECTATIONS, reason, "steps", index, "expect")
        elif self.xr is None:
            raise refusal("needs a composition and an xr, or an operation")
        else:
            self.refuse({"watched_resource"}, "applies only to an Operation")
        return self


def scenario_of(document: Document) -> Scenario:
    if document.kind:
        hint = "a scenario names the files that it tests, and is saved as NAME.test.yaml"
        raise document.fault(f"expected a scenario, found kind {document.kind}", "kind", hint=hint)
    return Scenario.read(document, "the scenario")
