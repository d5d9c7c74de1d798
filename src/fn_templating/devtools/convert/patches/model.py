"""Reads the input of function-patch-and-transform.

A field that is not known here is refused, since it might change what the function does.
"""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from fn_templating.data.values.absent import Path
from fn_templating.devtools.convert.jinja.findings import Unconvertible

_SEGMENT = re.compile(r"(?:^|(?<=.)\.)([^.\[\]]+)|\[([^\[\]]+)\]")
_LARGEST_INDEX = 1024
_T = TypeVar("_T")


def path_of(text: str) -> Path:
    """Split a field path, such as `spec.rules[0]` or `metadata.labels[example.org/team]`."""
    segments = list(_SEGMENT.finditer(text))
    if not text or "".join(segment[0] for segment in segments) != text:
        raise Unconvertible(f"{text!r} is not a field path")
    path = tuple(
        int(inside) if inside and re.fullmatch("[0-9]+", inside) else (name or inside).strip("'\"")
        for name, inside in (segment.groups() for segment in segments)
    )
    if any(isinstance(step, int) and step > _LARGEST_INDEX for step in path):
        raise Unconvertible(f"{text} has an index above {_LARGEST_INDEX}")
    return path


def given(value: _T | None, field: str) -> _T:
    """Return a field that the chosen type needs."""
    if value is None:
        raise Unconvertible(f"{field} is missing")
    return value


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return (
            {key: item for key, item in data.items() if item is not None} if isinstance(data, dict) else data
        )


class Math(_Model):
    """A transform that multiplies a number, or keeps it above or below a bound."""

    type: Literal["Multiply", "ClampMin", "ClampMax"] = "Multiply"
    multiply: int | None = None
    clamp_min: int | None = None
    clamp_max: int | None = None


class Pattern(_Model):
    """One case of a `match` transform: the text or expression to look for, and the result if it is found."""

    type: Literal["literal", "regexp"] = "literal"
    literal: str | None = None
    regexp: str | None = None
    result: Any = None


class Match(_Model):
    """A transform that gives the result of the first pattern that fits, or else a fallback."""

    patterns: list[Pattern] = []
    fallback_value: Any = None
    fallback_to: Literal["Value", "Input"] = "Value"


class Regexp(_Model):
    """The expression that a string transform searches for, and the group that it gives."""

    match: str
    group: int = 0


class Join(_Model):
    """What a string transform puts between the items of a list."""

    separator: str = ""


class Replace(_Model):
    """The text that a string transform looks for, and what it puts in its place."""

    search: str
    replace: str = ""


class String(_Model):
    """A transform that makes or changes text. `type` says which of the other fields it reads."""

    type: Literal["Format", "Convert", "TrimPrefix", "TrimSuffix", "Regexp", "Join", "Replace"] = "Format"
    fmt: str | None = None
    convert: str | None = None
    trim: str | None = None
    regexp: Regexp | None = None
    join: Join | None = None
    replace: Replace | None = None


class Convert(_Model):
    """A transform that changes the type of a value. `format` says how a string is to be read."""

    to_type: Literal["string", "bool", "int", "int64", "float64", "object", "array"]
    format: Literal["none", "quantity", "json"] = "none"


class Transform(_Model):
    """One change to a value on its way through a patch. The field that `type` names has the details."""

    type: Literal["map", "match", "math", "string", "convert"]
    map: dict[str, Any] | None = None
    match: Match | None = None
    math: Math | None = None
    string: String | None = None
    convert: Convert | None = None


class Variable(_Model):
    """One field that a combining patch reads."""

    from_field_path: str


class Format(_Model):
    """The Go format string that a combining patch fills, such as `%s-%s`."""

    fmt: str


class Combine(_Model):
    """How a patch makes one string from several fields."""

    variables: list[Variable] = Field(min_length=1)
    strategy: Literal["string"]
    string: Format


class Policy(_Model):
    """Whether a patch needs its source, and whether it replaces its target or merges into it."""

    from_field_path: Literal["Optional", "Required"] = "Optional"
    to_field_path: Literal[
        "Replace",
        "MergeObjects",
        "MergeObjectsAppendArrays",
        "ForceMergeObjects",
        "ForceMergeObjectsAppendArrays",
        "MergeObject",
        "AppendArray",
    ] = "Replace"


class Patch(_Model):
    """Copies a value from one field to another, or names a patch set. `type` says between which objects."""

    type: str = "FromCompositeFieldPath"
    from_field_path: str | None = None
    to_field_path: str | None = None
    combine: Combine | None = None
    patch_set_name: str | None = None
    transforms: list[Transform] = []
    policy: Policy = Policy()


class PatchSet(_Model):
    """A named list of patches that several resources can use."""

    name: str
    patches: list[Patch] = []


class Condition(_Model):
    """The condition that a readiness check looks for."""

    type: str = "Ready"
    status: str = "True"


class ReadinessCheck(_Model):
    """One test that an observed resource must pass to count as ready."""

    type: Literal[
        "None", "NonEmpty", "MatchString", "MatchInteger", "MatchTrue", "MatchFalse", "MatchCondition"
    ]
    field_path: str | None = None
    match_string: str | None = None
    match_integer: int | None = None
    match_condition: Condition = Condition()


class ConnectionDetail(_Model):
    """One entry of the XR's connection details, and where its value comes from."""

    name: str
    type: Literal["FromConnectionSecretKey", "FromFieldPath", "FromValue"]
    from_connection_secret_key: str | None = None
    from_field_path: str | None = None
    value: str | None = None


class Resource(_Model):
    """One composed resource. Without a `base`, it patches the resource of that name from an earlier step."""

    name: str = Field(min_length=1)
    base: dict[str, Any] | None = None
    patches: list[Patch] = []
    connection_details: list[ConnectionDetail] = []
    readiness_checks: list[ReadinessCheck] = []


class Environment(_Model):
    """The patches between the XR and the environment, which run before those of any resource."""

    patches: list[Patch] = []


class SecretReference(_Model):
    """The name and namespace of the Secret that gets the XR's connection details."""

    name: str = ""
    namespace: str = ""
    patches: list[Patch] = []


def _with_distinct_names(resources: list[Resource]) -> list[Resource]:
    names = [resource.name for resource in resources]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"two resources are named {repeated[0]}")
    return resources


class Resources(_Model):
    """The whole input of one step."""

    api_version: str = ""
    kind: str = ""
    metadata: Any = None
    patch_sets: list[PatchSet] = []
    environment: Environment = Environment()
    resources: Annotated[list[Resource], AfterValidator(_with_distinct_names)] = []
    write_connection_secret_to_ref: SecretReference | None = None
