"""The whole request in the shape of its protobuf JSON, which is what Go templates see."""

import base64
from collections.abc import Iterator, Mapping
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.values.marked import RequestText
from fn_templating.data.wire.decode import Origin, RequestMap, read_anew
from fn_templating.data.wire.messages import Message
from fn_templating.function.request import Request

FOR_GO = Origin("", RequestText)
_CAPABILITIES = {number: name for name, number in fnv1.Capability.items()}
_READINESS = {number: name for name, number in fnv1.Ready.items()}


class ObservedEntry(dict[str, Any]):
    """A member of `observed.resources`, which notes whether anything counted or listed its keys.

    That depends on the connection details, even in a template that never names them.
    """

    was_read_whole = False

    def __bool__(self) -> bool:
        return super().__len__() > 0

    def __len__(self) -> int:
        self.was_read_whole = True
        return super().__len__()

    def __iter__(self) -> Iterator[str]:
        self.was_read_whole = True
        return super().__iter__()

    def items(self) -> Any:
        self.was_read_whole = True
        return super().items()

    def values(self) -> Any:
        self.was_read_whole = True
        return super().values()


def request_data(request: Request, origin: Origin, xr: RequestMap | None) -> dict[str, Any]:
    """Give the request with names in camel case, without empty fields, and with bytes as base64.

    Each call makes a new copy, since a Go template may change it. `xr` is the map to give as the observed XR.
    """
    data: dict[str, Any] = {}
    for field, value in request.message.ListFields():
        match name := field.name:
            case "observed" | "desired":
                data[name] = _state(value, origin, name)
            case "input":
                data[name] = RequestMap(value, origin, (name,))
            case "context":
                data[name] = read_anew(request.context, origin, (name,))
            case "meta":
                capabilities = [_CAPABILITIES.get(number, number) for number in value.capabilities[:]]
                data[name] = _without_empty(capabilities=capabilities, tag=value.tag)
            case "credentials":
                secrets = {key: _base64(value[key].credential_data.data) for key in sorted(value)}
                data[name] = {
                    key: {"credentialData": _without_empty(data=found)} for key, found in secrets.items()
                }
            case "required_schemas":
                schemas = {key: value[key].openapi_v3 for key in sorted(value)}
                data["requiredSchemas"] = {
                    k: {"openapiV3": RequestMap(s, origin)} if s else {} for k, s in schemas.items()
                }
            case "required_resources" | "extra_resources":
                data |= _fetched(request.message, origin)
    if xr is not None:
        data["observed"]["composite"]["resource"] = xr
    return data


def _fetched(message: Message, origin: Origin) -> dict[str, Any]:
    found = {"extraResources": required_resources(message, origin)}
    if message.required_resources:
        found["requiredResources"] = _answers(message.required_resources, origin)
    return found


def required_resources(message: Message, origin: Origin) -> dict[str, Any]:
    """The answers in Crossplane v1's field and in v2's together."""
    if not message.extra_resources and not message.required_resources:
        return {}
    extra, required = _answers(message.extra_resources, origin), _answers(message.required_resources, origin)
    return extra | {key: found for key, found in required.items() if found or key not in extra}


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _base64(values: Mapping[str, bytes]) -> dict[str, str]:
    return {key: base64.b64encode(values[key]).decode() for key in sorted(values)}


def _state(state: Message, origin: Origin, name: str) -> dict[str, Any]:
    data = {}
    for field, value in state.ListFields():
        if field.name == "composite":
            data["composite"] = _resource(value, origin, (name, "composite", "resource"))
        else:
            marked = origin.text_type or str
            kind: type[dict[str, Any]] = ObservedEntry if name == "observed" and origin is FOR_GO else dict
            data["resources"] = {
                marked(key): _resource(value[key], origin, (name, "resources", key, "resource"), kind)
                for key in sorted(value)
            }
    return data


def _answers(answers: Message, origin: Origin) -> dict[str, Any]:
    return {
        key: _without_empty(items=[_resource(item, origin, ()) for item in answers[key].items])
        for key in sorted(answers)
    }


def _resource(
    entry: Message, origin: Origin, path: tuple[str, ...], kind: type[dict[str, Any]] = dict
) -> dict[str, Any]:
    data = kind()
    for field, value in entry.ListFields():
        match field.name:
            case "resource":
                data["resource"] = RequestMap(value, origin, path)
            case "connection_details":
                data["connectionDetails"] = _base64(value)
            case "ready":
                data["ready"] = _READINESS.get(value, value)
    return data
