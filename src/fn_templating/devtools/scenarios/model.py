"""The scenario format. It is strict, since a mistyped expectation would otherwise pass unnoticed."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, PydanticCustomError

from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import as_text, type_name
from fn_templating.data.yaml import tree
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Object
from fn_templating.errors import Fault, Location, did_you_mean

_TYPES = {"bool": "true or false", "dict": "a map", "list": "a list", "model": "a map", "string": "a string"}
_XR_PARTS = {"apiVersion", "kind", "metadata", "spec", "status"}
# What an Operation lacks: an XR, and composed resources that live on.
_XR_FIELDS = {"xr", "xrd", "observed_resources", "follows_outages"}
_XR_ACTIONS = {"xr", "delete", "patch", "status", "connection", "ready", "unready", "simulate"}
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


def _refusal(message: str, *path: str | int, hint: str | None = None) -> PydanticCustomError:
    return PydanticCustomError("scenario", "{message}", {"message": message, "path": path, "hint": hint})


def _as_map(given: object) -> object:
    """A list of keys stands for a map that says nothing more of each."""
    return dict.fromkeys(map(str, given)) if isinstance(given, list) else given


def _as_detail(given: object) -> object:
    return as_text(given) if isinstance(given, int | float) else given


def _as_status(given: object) -> object:
    """YAML reads an unquoted True as a boolean."""
    return str(given) if isinstance(given, bool) else given


Text = Annotated[str, Field(min_length=1)]
Fields = Annotated[Object, Field(min_length=1)]
Paths = Annotated[list[Text], Field(min_length=1)]
Details = Annotated[dict[str, Annotated[str | None, BeforeValidator(_as_detail)]], Field(min_length=1)]
# A path, an object written in place, or a list of either.
Objects = Any


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_fields(cls, given: object) -> object:
        known = [to_camel(name) for name in cls.model_fields]
        for name, value in given.items() if isinstance(given, dict) else ():
            if name not in known:
                hint = did_you_mean(name, known) or f"the fields here are {', '.join(known)}"
                raise _refusal("is not a known field", name, hint=hint)
            if value is None:
                raise _refusal("is empty", name, hint="check the indentation of the lines below it")
        return given

    def refuse(self, names: set[str], reason: str, *path: str | int) -> None:
        for name in sorted(self.model_fields_set & names):
            raise _refusal(reason, *path, to_camel(name))


class Condition(_Strict):
    status: Annotated[Text, BeforeValidator(_as_status)]
    reason: Text | None = None
    message: Text | None = None


class Expect(_Strict):
    keys: list[str] | None = None
    created: list[str] | None = None
    changed: list[str] | None = None
    deleted: list[str] | None = None
    kept: Annotated[dict[str, Text | None], BeforeValidator(_as_map)] | None = None
    unready: list[str] | None = None
    waiting: Annotated[dict[str, Text | None], BeforeValidator(_as_map)] | None = None
    resources: Annotated[dict[str, Object], Field(min_length=1)] | None = None
    ready: bool | None = None
    status: Fields | None = None
    conditions: Annotated[dict[str, Condition], Field(min_length=1)] | None = None
    connection: Details | None = None
    context: Fields | None = None
    output: Fields | None = None
    warnings: list[Text] | None = None
    results: Annotated[list[Text], Field(min_length=1)] | None = None
    error: Text | None = None
    snapshot: bool = False

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.model_fields_set - {"snapshot"} or self.snapshot):
            raise _refusal("expects nothing, so it could not fail")
        return self


class Step(_Strict):
    name: Text | None = None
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
            raise _refusal("is not a part of an XR", "xr", name, hint="put it under spec")
        for key, status in self.status.items():
            if isinstance(status.get("status"), dict) and "atProvider" in status["status"]:
                raise _refusal("would be status.status", "status", key, "status", hint="leave this level out")
        return self


class Scenario(_Strict):
    name: Text | None = None
    composition: Objects = None
    xr: Objects = None
    operation: Objects = None
    watched_resource: Objects = None
    xrd: Objects = None
    crds: Objects = None
    functions: Objects = None
    observed_resources: Objects = None
    required_resources: Objects = None
    credentials: Objects = None
    context: Object = {}
    template_roots: list[Text] = []
    skip_steps: list[Text] = []
    follows_outages: Annotated[dict[str, Paths | None], BeforeValidator(_as_map)] = {}
    steps: Annotated[list[Step], Field(min_length=1)]

    @property
    def step_names(self) -> list[str]:
        return [step.name or f"step {number}" for number, step in enumerate(self.steps, 1)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for index, name in enumerate(names := self.step_names):
            if name in names[:index]:
                raise _refusal("is the name of an earlier step too", "steps", index, "name")
        if self.operation is not None:
            reason = "does not apply to an Operation"
            self.refuse({"composition", *_XR_FIELDS}, reason)
            for index, step in enumerate(self.steps):
                step.refuse(_XR_ACTIONS, reason, "steps", index)
                step.expect.refuse(_XR_EXPECTATIONS, reason, "steps", index, "expect")
        elif self.composition is None or self.xr is None:
            raise _refusal("needs a composition and an xr, or an operation")
        else:
            self.refuse({"watched_resource"}, "applies only to an Operation")
        return self


def scenario_of(document: Document) -> Scenario:
    if document.kind:
        hint = "a scenario names the files that it tests, and is saved as NAME.test.yaml"
        raise document.fault(f"expected a scenario, found kind {document.kind}", "kind", hint=hint)
    for key in _repeated_keys(document.node):
        place = Location(document.file, tree.line_of(key) + 1)
        raise Fault(
            f"{key.value} is given twice, so the first would be ignored", hint="is a - missing?", at=place
        )
    try:
        return Scenario.model_validate(document.data)
    except ValidationError as error:
        raise _explained(document, error.errors()[0]) from None


def _repeated_keys(node: tree.Node) -> Iterator[tree.Scalar]:
    if isinstance(node, tree.Mapping):
        seen = set()
        for key, _ in node.pairs():
            if isinstance(key, tree.Scalar) and not tree.is_merge_key(key):
                if key.value in seen:
                    yield key
                seen.add(key.value)
    for child in node.children if isinstance(node, tree.Collection) else ():
        yield from _repeated_keys(child)


def _explained(document: Document, error: ErrorDetails) -> Fault:
    context, kind = error.get("ctx", {}), error["type"]
    path = (*error["loc"], *context.get("path", ()))
    if kind == "missing":
        message = "is missing"
    elif kind.endswith("too_short"):
        message = "is empty"
    elif wanted := _TYPES.get(kind.removesuffix("_type")):
        message = f"must be {wanted}, not {type_name(error['input'])}"
    else:
        message = error["msg"]
    return document.fault(f"{path_text(path) or 'the scenario'} {message}", *path, hint=context.get("hint"))
