"""The whole request in the shape of its protobuf JSON, which is what Go templates see."""

import base64
from collections.abc import Mapping
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.request import Request
from fn_templating.values.marked import RequestText
from fn_templating.wire.decode import Origin, RequestMap
from fn_templating.wire.messages import Message


class _GoOrigin(Origin):
    @staticmethod
    def mark(value: Any, path: object) -> Any:
        return RequestText(value) if type(value) is str else value


FOR_GO = _GoOrigin("")


def request_data(request: Request, origin: Origin) -> dict[str, Any]:
    """Names are in camel case, empty fields are absent, and bytes are base64. Each call makes a new copy."""
    message = request.message
    capabilities = [_name(fnv1.Capability, number) for number in message.meta.capabilities]
    data = _without_empty(
        credentials={
            name: {"credentialData": _without_empty(data=_base64(found.credential_data.data))}
            for name, found in sorted(message.credentials.items())
        },
        extraResources=required_resources(message, origin),
        requiredResources=_answers(message.required_resources, origin),
        requiredSchemas={
            key: {"openapiV3": RequestMap(found.openapi_v3, origin)} if found.HasField("openapi_v3") else {}
            for key, found in sorted(message.required_schemas.items())
        },
    )
    if message.HasField("context"):
        data["context"] = RequestMap(request.context.wire or b"", origin, ("context",))
    if message.HasField("desired"):
        data["desired"] = _state(message.desired, origin, "desired")
    data["input"] = RequestMap(message.input, origin, ("input",))
    if message.HasField("meta"):
        data["meta"] = _without_empty(capabilities=capabilities, tag=message.meta.tag)
    if message.HasField("observed"):
        data["observed"] = _state(message.observed, origin, "observed")
    return data


def required_resources(message: Message, origin: Origin) -> dict[str, Any]:
    """The answers in Crossplane v1's field and in v2's together."""
    extra, required = _answers(message.extra_resources, origin), _answers(message.required_resources, origin)
    return extra | {key: found for key, found in required.items() if found or key not in extra}


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _name(enum: Any, number: int) -> str | int:
    return enum.Name(number) if number in enum.values() else number


def _base64(values: Mapping[str, bytes]) -> dict[str, str]:
    return {key: base64.b64encode(values[key]).decode() for key in sorted(values)}


def _state(state: Message, origin: Origin, name: str) -> dict[str, Any]:
    entries = state.resources
    data = _without_empty(
        resources={
            key: _resource(entries[key], origin, (name, "resources", key, "resource"))
            for key in sorted(entries)
        }
    )
    if state.HasField("composite"):
        data["composite"] = _resource(state.composite, origin, (name, "composite", "resource"))
    return data


def _answers(answers: Message, origin: Origin) -> dict[str, Any]:
    return {
        key: _without_empty(items=[_resource(item, origin, ()) for item in answers[key].items])
        for key in sorted(answers)
    }


def _resource(entry: Message, origin: Origin, path: tuple[str, ...]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for field, value in entry.ListFields():
        match field.name:
            case "resource":
                data["resource"] = RequestMap(value, origin, path)
            case "connection_details":
                data["connectionDetails"] = _base64(value)
            case "ready":
                data["ready"] = _name(fnv1.Ready, value)
    return data
