"""Where a request and a rendering hold secrets: credentials, connection details and the data of Secrets.

One walk serves both to list the secrets and to replace them. It calls a `Change` with each secret that it meets.
"""

import base64
import enum
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import may_have_string, searchable
from fn_templating.function.notes import CONTEXT_KEY
from fn_templating.function.response.copies import Copies

Change = Callable[[bytes], bytes]
# The paths of the fields of the context that earlier steps computed from secrets.
Fields = Collection[tuple[str, ...]]

SECRET_FIELDS = ("data", "stringData")
# By kind, the fields that hold secrets, and whether they are in base64.
_SECRET_KINDS = {
    "Secret": {"data": True, "stringData": False},
    "CompositeConnectionDetails": {"data": True},
    "ConnectionDetails": {"data": False},
}
# kubectl copies the whole of a Secret into this annotation.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_DEEPEST_SECRET = 12
# A longer integer would not survive the wire, where every number is a float.
_MOST_DIGITS = 15


class Part(enum.Flag):
    """The parts of a request that a template can read apart from each other."""

    NONE = 0
    # Credentials and connection details.
    DETAILS = enum.auto()
    XR = enum.auto()
    OBSERVED = enum.auto()
    DESIRED = enum.auto()
    CONTEXT = enum.auto()
    LOOKED_UP = enum.auto()
    ALL = DETAILS | XR | OBSERVED | DESIRED | CONTEXT | LOOKED_UP


def secrets_in(request: Message, in_context: Fields, bodies: Iterable[Any]) -> set[bytes]:
    """All the secrets of a request, and of the bodies of the documents that a template gave."""
    found = {value for values in _details(request) for value in values.values()}

    def note(secret: bytes) -> bytes:
        found.add(secret)
        return secret

    for thing in (*objects_with_secrets(request), *filter(_may_hold_secrets, bodies)):
        _changed(thing, note)
    if in_context:
        _changed_fields(RequestMap(request.context), in_context, note)
    return found - {b""}


def objects_with_secrets(request: Message) -> list[RequestMap]:
    """The objects of a request that may be a Secret, or have one inside. The context counts as an object."""
    wires = [request.context, *[entry.resource for entry in _entries(request, Part.ALL)]]
    things = [RequestMap(wire) for wire in wires if wire.find(b"Secret") >= 0]
    return [thing for thing in things if may_have_string(thing, "Secret")]


def _may_hold_secrets(body: Any) -> bool:
    """Whether a kind that holds secrets is named at any depth. This is much quicker than the walk that finds them."""
    members, seen = [body], set()
    for member in members:
        if isinstance(member, str):
            if member in _SECRET_KINDS:
                return True
        elif isinstance(member, dict | list) and id(member) not in seen:
            seen.add(id(member))  # Aliases can put one list in a body millions of times.
            if may_have_string(member, "Secret"):
                members += member.values() if isinstance(member, dict) else member
    return False


def with_stand_ins(
    request: Message, parts: Part, in_context: Fields, stand_in: Change, copies: Copies | None
) -> Message | None:
    """A copy of the request with each secret in those parts replaced. It is None if they have no secret."""
    changed, is_changed = copy_of(request), False
    for values in _details(changed) if Part.DETAILS in parts else ():
        values.update({name: stand_in(value) for name, value in values.items()})
        is_changed = True
    for holder, field in _structs(changed, parts):
        given = RequestMap(getattr(holder, field))
        made = _changed(given, stand_in)
        if field == "context":
            made = _changed_fields(made, in_context, stand_in)
        if copies is not None:
            made = _without_copies(made, copies)
        if made is not given:
            setattr(holder, field, encode_struct(made))
            is_changed = True
    if copies is not None:
        # A key that is made from a copy changes with it, and the template must still find the resource.
        for resources in (changed.observed.resources, changed.desired.resources):
            for key in sorted(resources):
                if (other := copies.replaced(key)) != key:
                    resources[other].CopyFrom(resources[key])
                    del resources[key]
    return changed if is_changed else None


def copy_of(request: Message) -> Message:
    copy = messages.Request()
    copy.CopyFrom(request)
    return copy


def _without_copies(thing: dict[str, Any], copies: Copies) -> Any:
    """The type of an object and the notes of earlier steps stay, or the step could not run at all."""
    encoded = searchable(thing)
    if (made := copies.replaced(encoded)) is encoded:
        return thing
    return made | {key: thing[key] for key in ("apiVersion", "kind", CONTEXT_KEY) if key in thing}


def _entries(request: Message, parts: Part) -> Iterator[Message]:
    if Part.XR in parts:
        yield request.observed.composite
    if Part.OBSERVED in parts:
        yield from request.observed.resources.values()
    if Part.DESIRED in parts:
        yield from (request.desired.composite, *request.desired.resources.values())
    if Part.LOOKED_UP in parts:
        for answer in (*request.extra_resources.values(), *request.required_resources.values()):
            yield from answer.items


def _details(request: Message) -> Iterator[Any]:
    """Each map of credentials or connection details that is not empty."""
    yield from filter(None, (one.credential_data.data for one in request.credentials.values()))
    yield from filter(None, (entry.connection_details for entry in _entries(request, Part.ALL)))


def _structs(request: Message, parts: Part) -> Iterator[tuple[Message, str]]:
    """Each message that holds an encoded object, with the name of that field."""
    if Part.CONTEXT in parts:
        yield request, "context"
    yield from ((entry, "resource") for entry in _entries(request, parts))


def _changed(thing: Any, change: Change, depth: int = 0) -> Any:
    """Change the data of each Secret in thing, even one inside another object, as in provider-kubernetes' Object.

    If there is none, this gives the very same object back.
    """
    if not isinstance(thing, dict | list) or depth > _DEEPEST_SECRET or not may_have_string(thing, "Secret"):
        return thing
    if isinstance(thing, dict) and (fields := _secret_fields(thing)):
        return _changed_secret(thing, fields, change)
    members = list(thing.values()) if isinstance(thing, dict) else thing
    changed = [_changed(member, change, depth + 1) for member in members]
    if all(new is old for new, old in zip(changed, members, strict=True)):
        return thing
    return dict(zip(thing, changed, strict=True)) if isinstance(thing, dict) else changed


def _secret_fields(thing: Any) -> dict[str, bool] | None:
    kind = at(thing, "kind")
    return _SECRET_KINDS.get(kind) if isinstance(kind, str) else None


def _changed_fields(value: Any, fields: Fields, change: Change, path: tuple[str, ...] = ()) -> Any:
    if path in fields:
        return _changed_whole(value, change)
    if not (fields and isinstance(value, dict)):
        return value
    return {key: _changed_fields(member, fields, change, (*path, key)) for key, member in value.items()}


def _changed_whole(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {key: _changed_whole(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [_changed_whole(item, change) for item in value]
    if type(value) is int:
        return int(change(str(abs(value)).encode())[:_MOST_DIGITS])
    return _changed_text(value, change, is_encoded=False)


def _changed_secret(secret: dict[str, Any], fields: dict[str, bool], change: Change) -> Any:
    parts: dict[str, Any] = {
        field: {name: _changed_text(text, change, is_encoded=is_encoded) for name, text in values.items()}
        for field, is_encoded in fields.items()
        if isinstance(values := at(secret, field), dict) and values
    }
    if parts and at(secret, "metadata", "annotations", _LAST_APPLIED):
        metadata = secret["metadata"]
        parts["metadata"] = {**metadata, "annotations": {**metadata["annotations"], _LAST_APPLIED: "{}"}}
    return {**secret, **parts} if parts else secret


def _changed_text(text: Any, change: Change, *, is_encoded: bool) -> Any:
    if not isinstance(text, str):
        return text
    if is_encoded:
        try:
            return base64.b64encode(change(base64.b64decode("".join(text.split()), validate=True))).decode()
        except ValueError:
            pass  # Whoever wrote it left the encoding out.
    return change(text.encode(errors="replace")).decode(errors="replace")
