"""A step's input. Crossplane neither validates nor defaults it, so these models do; they also yield the CRD."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import plain
from fn_templating.data.wire.decode import RequestMap
from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.helpers import durations

API_VERSION = "templating.fn.crossplane.io/v1beta1"
GO_API_VERSION = "gotemplating.fn.crossplane.io/v1beta1"

_GROUP, _GO_GROUP = API_VERSION.partition("/")[0], GO_API_VERSION.partition("/")[0]
_SOURCE_FIELDS = {
    "Inline": "inline",
    "ConfigMap": "config_map",
    "FileSystem": "file_system",
    "Environment": "environment",
}
_Word = Annotated[str, Field(min_length=1)]


def seconds_of(duration: str) -> float:
    """Read a TTL, which is written as a Go duration such as 1h30m."""
    try:
        nanoseconds = durations.parse(duration)
    except Fault:
        nanoseconds = -1
    if nanoseconds < 0:
        raise ValueError("must be a duration such as 30s, 5m or 1h30m")
    return nanoseconds / 1e9


def _is_duration(text: str) -> str:
    if text:
        seconds_of(text)
    return text


_Duration = Annotated[str, AfterValidator(_is_duration)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, alias_generator=to_camel, defer_build=True
    )

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def _exactly_one(self, *names: str) -> Self:
        if len(self._given(*names)) != 1:
            raise ValueError(f"needs exactly one of {', '.join(map(to_camel, names))}")
        return self


class Inline(_Strict):
    """Templates that are written in the Composition."""

    template: str | None = Field(None, description="One template.")
    templates: list[str] | None = Field(None, description="Templates that render in this order.")
    files: dict[str, str] | None = Field(
        None,
        description="Templates by file name, rendered in name order. Names that start with _ are only imported.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self._exactly_one("template", "templates", "files")


class ConfigMap(_Strict):
    """The ConfigMap that holds the templates."""

    namespace: _Word = Field(description="The ConfigMap's namespace.")
    name: _Word | None = Field(None, description="Its name. Needs Crossplane v2.")
    match_labels: dict[str, str] | None = Field(
        None, min_length=1, description="Labels that exactly one ConfigMap in the namespace has."
    )
    keys: list[str] | None = Field(
        None, description="Render only these keys. The others can still be imported."
    )
    sha256: str | None = Field(
        None, pattern="^[0-9a-fA-F]{64}$", description="Refuse the ConfigMap unless its data has this digest."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self._exactly_one("name", "match_labels")


class FileSystem(_Strict):
    """The folder that holds the templates."""

    dir_path: _Word = Field(description="A folder below the function's --template-root.")


class Environment(_Strict):
    """The part of the pipeline's environment that holds the templates."""

    key: _Word = Field(
        description="A key of the environment that holds a template, or templates by file name."
    )


class Source(_Strict):
    """One place that templates come from."""

    source: Literal["Inline", "ConfigMap", "FileSystem", "Environment"] | None = Field(
        None, description="Which source to use. Optional when only one is given."
    )
    inline: Inline | None = Field(None, description="Templates in the Composition itself.")
    config_map: ConfigMap | None = Field(None, description="Templates in a ConfigMap, one to a key.")
    file_system: FileSystem | None = Field(None, description="Templates in a folder of the function's pod.")
    environment: Environment | None = Field(None, description="Templates in the pipeline's environment.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.source is None:
            return self._exactly_one(*_SOURCE_FIELDS.values())
        if getattr(self, _SOURCE_FIELDS[self.source]) is None:
            raise ValueError(f"has source {self.source}, so it needs {to_camel(_SOURCE_FIELDS[self.source])}")
        return self

    @cached_property
    def chosen(self) -> Inline | ConfigMap | FileSystem | Environment:
        name = _SOURCE_FIELDS[self.source] if self.source else self._given(*_SOURCE_FIELDS.values())[0]
        return getattr(self, name)  # type: ignore[no-any-return]


class Delims(_Strict):
    """The marks around Jinja's values, statements and comments."""

    left: _Word = Field("{{", description="Opens a printed value.")
    right: _Word = Field("}}", description="Closes a printed value.")
    block_left: _Word = Field("{%", description="Opens a statement.")
    block_right: _Word = Field("%}", description="Closes a statement.")
    comment_left: _Word = Field("{#", description="Opens a comment.")
    comment_right: _Word = Field("#}", description="Closes a comment.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({self.left, self.block_left, self.comment_left}) < 3:
            raise ValueError("needs left, blockLeft and commentLeft to differ")
        if any(character.isspace() for delimiter in vars(self).values() for character in delimiter):
            raise ValueError("cannot hold white space")
        return self


class Template(Source):
    """Renders Jinja2 templates over the observed composite resource and its composed resources."""

    api_version: Literal["templating.fn.crossplane.io/v1beta1"]
    kind: Literal["Template"]
    metadata: dict[str, Any] | None = None
    libraries: list[Source] = Field([], description="More sources, used only through import and include.")
    values: dict[str, Any] | None = Field(None, description="Free data, which templates see as values.")
    debug: bool = Field(
        False, description="Write a report to the XR's status.debug, which the XRD must declare."
    )
    readiness: Literal["Auto", "None"] = Field(
        "Auto", description="None leaves readiness to annotations and later steps."
    )
    outages: Literal["Hold", "Follow"] = Field(
        "Hold", description="Follow lets a source that is not ready delete and change live resources."
    )
    usages: bool = Field(
        False, description="Compose Usages, so that deletion follows dependencies in reverse."
    )
    lookup_namespaces: list[_Word] = Field(
        [],
        description="Other namespaces that a namespaced XR or a claim may choose for lookup(). * is a wildcard.",
    )
    delims: Delims | None = Field(None, description="Other delimiters, for Compositions inside Helm charts.")
    ttl: _Duration | None = Field(None, description="How long the response stays good, such as 5m.")


class _Lenient(_Strict):
    """Part of a GoTemplate, where an unknown field is ignored and an empty one counts as not given."""

    model_config = ConfigDict(extra="ignore")


class GoInline(_Lenient):
    """Go templates that are written in the Composition."""

    template: str | None = None
    templates: list[str] | None = None


class GoFileSystem(_Lenient):
    """The folder or file that holds Go templates."""

    dir_path: str | None = None


class GoEnvironment(_Lenient):
    """The key of the environment that holds a Go template."""

    key: str | None = None


class GoDelims(_Lenient):
    """The marks around a Go template's actions."""

    left: str | None = None
    right: str | None = None


class GoTemplate(_Lenient):
    """The input of function-go-templating, with three fields of ours at the end."""

    source: Literal["Inline", "FileSystem", "Environment", ""] | None = None
    inline: GoInline | None = None
    file_system: GoFileSystem | None = None
    environment: GoEnvironment | None = None
    delims: GoDelims | None = None
    options: list[str] | None = None
    ttl: _Duration | None = None
    readiness: Literal["Auto", "None"] = "Auto"
    outages: Literal["Hold", "Follow"] = "Hold"
    lookup_namespaces: list[_Word] = Field([])


Input = Template | GoTemplate

_inputs: Cache[bytes, Input] = Cache(4 * limits.MIB)


def _group_of(step_input: Mapping[str, Any]) -> str:
    return str(step_input.get("apiVersion")).partition("/")[0]


def is_ours(step_input: Mapping[str, Any]) -> bool:
    return _group_of(step_input) in (_GROUP, _GO_GROUP)


def _model_for(step_input: Mapping[str, Any]) -> type[Input] | None:
    """Choose the dialect. None means that the input does not say which it is.

    function-go-templating reads neither apiVersion nor kind, so whatever it would run is a GoTemplate. It needs
    `source` beside any templates, so templates without that field could as well be Jinja's.
    """
    group, kind = _group_of(step_input), step_input.get("kind")
    if group == _GO_GROUP or kind == "GoTemplate":
        return GoTemplate
    if kind == "Template":
        return Template
    has_templates = any(to_camel(name) in step_input for name in _SOURCE_FIELDS.values())
    return None if group == _GROUP or (has_templates and "source" not in step_input) else GoTemplate


def parse_input(wire: bytes) -> Input:
    parsed = _inputs.get(wire)
    if parsed is None:
        given = RequestMap(wire)
        # Templates read values from the request itself, as far as they need to.
        data: dict[str, Any] = {
            key: {} if key == "values" and isinstance(value, dict) else plain(value)
            for key, value in given.items()
        }
        parsed, faults = validate(data)
        if parsed is None:
            raise faults[0][1]
        _inputs.put(wire, parsed, 500 + 2 * len(wire))
    return parsed


def validate(data: dict[str, Any]) -> tuple[Input | None, list[tuple[tuple[str | int, ...], Fault]]]:
    """Give the input, or else every fault in it with the path of its field. Unknown fields come first."""
    model = _model_for(data)
    if model is None:
        hint = f"use apiVersion: {API_VERSION} and kind: Template"
        return None, [
            (("kind",), Fault("the step's input must be of kind Template or GoTemplate", hint=hint))
        ]
    try:
        return model.model_validate(data), []
    except ValidationError as invalid:
        errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        return None, [(error["loc"], _fault(model, error)) for error in errors]


def _fault(model: type[BaseModel], error: ErrorDetails) -> Fault:
    field = path_text(error["loc"], "input")
    match error["type"]:
        case "extra_forbidden":
            known = _fields_beside(model, error["loc"])
            hint = did_you_mean(str(error["loc"][-1]), known) or f"the fields there are {', '.join(known)}"
            return Fault(f"{field} is not a known field", hint=hint)
        case "missing":
            return Fault(f"{field} is required")
        case "value_error":
            return Fault(f"{field} {error['ctx']['error']}")
        case "model_type":
            return Fault(f"{field} should be a map")
    problem = error["msg"].removeprefix("Input ").replace("a valid ", "a ").replace("dictionary", "map")
    return Fault(f"{field} {problem}" if problem.startswith("should") else f"{field}: {problem}")


def _fields_beside(model: Any, path: tuple[str | int, ...]) -> list[str]:
    fields = {field.alias: field.annotation for field in model.model_fields.values()}
    if len(path) == 1:
        return list(fields)
    inner = next(part for part in get_args(fields[path[0]]) if issubclass(part, BaseModel))
    return _fields_beside(inner, path[2:] if isinstance(path[1], int) else path[1:])
