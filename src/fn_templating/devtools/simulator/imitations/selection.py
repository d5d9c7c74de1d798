"""What function-environment-configs and function-extra-resources share: asking for objects, and sorting them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fn_templating.data.values.absent import Path
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message, Selector
from fn_templating.devtools.manifests.models import Strict, Text, refusal
from fn_templating.devtools.manifests.objects import Object, decoded
from fn_templating.errors import Fault

_STEP = re.compile(r"\[(\d+)\]|\[['\"]?(.+?)['\"]?\]|([^.\[\]]+)")
_HOW_TO_GIVE = "give it with --required-resources, or under requiredResources in a project or a scenario"

Count = Annotated[int, Field(ge=0)]
Resolution = Literal["Required", "Optional"]


class Header(Strict):
    """The fields that every function's input has."""

    api_version: str
    kind: str
    metadata: Object = Field(default={})


class Policy(Strict):
    """Says whether it is a fault if an object that is asked for by name does not exist."""

    resolution: Resolution = "Required"


class Reference(Strict):
    """Selects one object by its name."""

    name: Text


class Label(Strict):
    """One label to select by. Its value is fixed, or is read from the XR."""

    type: Literal["FromCompositeFieldPath", "Value"] = "FromCompositeFieldPath"
    key: Text
    value: str | None = None
    value_from_field_path: Text | None = None
    from_field_path_policy: Resolution = "Required"

    @model_validator(mode="after")
    def _has_what_its_type_needs(self) -> Self:
        if self.type == "Value" and self.value is None:
            raise refusal("is missing", "value")
        if self.type != "Value" and self.value_from_field_path is None:
            raise refusal("is missing", "valueFromFieldPath", hint="for a fixed value, set type: Value")
        return self


class LabelSelector(Strict):
    """Selects objects by their labels, and says how to sort them and how many to take."""

    match_labels: list[Label] = Field(default=[])
    min_match: Count = 0
    max_match: Count | None = None
    sort_by_field_path: str = ""

    def labels(self, xr: Object) -> dict[str, str]:
        labels = {}
        for label in self.match_labels:
            path = label.value_from_field_path or ""
            value = label.value if label.type == "Value" else _value_at(xr, path)
            if isinstance(value, str):
                labels[label.key] = value
            elif label.from_field_path_policy == "Required":
                raise Fault(f"the label {label.key} needs a string at {path} of the XR")
        return labels

    def chosen(self, found: list[Object], what: str) -> list[Object]:
        if len(found) < self.min_match:
            raise miscount(what, f"at least {self.min_match}", found)
        path = self.sort_by_field_path or "metadata.name"
        values = [_value_at(thing, path) for thing in found]
        kinds = {float if type(value) is int else type(value) for value in values if value is not None}
        if len(found) > 1 and kinds:
            if kinds not in ({str}, {float}):
                raise Fault(f"{what} cannot be sorted by {path}: it must be all strings or all numbers")
            # A missing value sorts as the zero of its type.
            zero = kinds.pop()()
            found = sorted(found, key=lambda thing: _value_at(thing, path) or zero)
        return found[: self.max_match]


class Source(Strict):
    """One request for objects, by name or by labels."""

    type: Literal["Reference", "Selector"] = "Reference"
    ref: Reference | None = None
    selector: LabelSelector | None = None

    @model_validator(mode="after")
    def _has_what_its_type_needs(self) -> Self:
        if self.type == "Reference" and self.ref is None:
            raise refusal("is missing", "ref", hint="to select by labels, set type: Selector")
        if self.type == "Selector" and self.selector is None:
            raise refusal("is missing", "selector")
        return self

    def ask(self, response: Message, name: str, wanted: Message, xr: Object) -> None:
        """Add a requirement to the response, for the kind in `wanted`. A selector with no label asks for nothing."""
        selector = Selector()
        selector.CopyFrom(wanted)
        if self.type == "Reference" and self.ref:
            selector.match_name = self.ref.name
        elif self.selector and (labels := self.selector.labels(xr)):
            selector.match_labels.labels.update(labels)
        else:
            return
        response.requirements.resources[name].CopyFrom(selector)

    def check_found(self, found: list[Object], kind: str, policy: Policy) -> None:
        if self.ref and not found and policy.resolution == "Required":
            raise Fault(f"the {kind} {self.ref.name} was not found", hint=_HOW_TO_GIVE)


def answer(request: Message, name: str) -> list[Object] | None:
    """Give the objects that were found for a requirement, or None if it was not asked for."""
    if name not in request.required_resources:
        return None
    return [decoded(item.resource) for item in request.required_resources[name].items]


def miscount(what: str, wanted: str, found: list[Object]) -> Fault:
    return Fault(
        f"{what} must match {wanted}, and matches {len(found)}", hint=None if found else _HOW_TO_GIVE
    )


def set_context(response: Message, key: str, value: Object) -> None:
    response.context = encode_struct(decoded(response.context) | {key: value})


def field_path(text: str) -> Path:
    """Parse a path in Crossplane's notation, such as metadata.labels[example.org/zone] or spec.items[0]."""
    return tuple(int(index) if index else quoted or name for index, quoted, name in _STEP.findall(text))


def _value_at(value: Any, text: str) -> Any:
    for step in field_path(text):
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
