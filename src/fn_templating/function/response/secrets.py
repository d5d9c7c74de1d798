"""Where a request and a rendering hold secrets: credentials, connection details and the data of Secrets."""

import base64
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import may_have_string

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


def secrets_in(request: Message, in_context: Fields, bodies: Iterable[Any]) -> set[bytes]:
    found = {value for values in _details(request) for value in values.values()}

    def note(secret: bytes) -> bytes:
        found.add(secret)
        return secret

    for thing in (*(RequestMap(getattr(*place)) for place in _structs(request)), *bodies):
        _changed(thing, note)
    _changed_fields(RequestMap(request.context), in_context, note)
    return found - {b""}


def with_stand_ins(
    request: Message, in_context: Fields, stand_in: Change, *, for_details: bool
) -> Message | None:
    """A copy of the request with each secret replaced, or None if it has none.

    Credentials and connection details count only with for_details.
    """
    copy, is_changed = messages.Request(), bool(in_context)
    copy.CopyFrom(request)
    if in_context:
        copy.context = encode_struct(_changed_fields(RequestMap(copy.context), in_context, stand_in))
    for values in _details(copy) if for_details else ():
        is_changed |= bool(values)
        values.update({name: stand_in(value) for name, value in values.items()})
    for holder, field in _structs(copy):
        thing = RequestMap(getattr(holder, field))
        if (changed := _changed(thing, stand_in)) is not thing:
            setattr(holder, field, encode_struct(changed))
            is_changed = True
    return copy if is_changed else None


def _entries(request: Message) -> Iterator[Message]:
    for state in (request.observed, request.desired):
        yield state.composite
        yield from state.resources.values()
    for answers in (request.extra_resources, request.required_resources):
        for answer in answers.values():
            yield from answer.items


def _details(request: Message) -> Iterator[Any]:
    yield from (one.credential_data.data for one in request.credentials.values() if one.credential_data.data)
    yield from (entry.connection_details for entry in _entries(request) if entry.connection_details)


def _structs(request: Message) -> Iterator[tuple[Message, str]]:
    yield request, "context"
    yield from ((entry, "resource") for entry in _entries(request))


def _changed(thing: Any, change: Change, depth: int = 0) -> Any:
    """thing itself if nothing changes. A Secret may be wrapped, as in provider-kubernetes' Object."""
    if not isinstance(thing, dict | list) or depth > _DEEPEST_SECRET or not may_have_string(thing, "Secret"):
        return thing
    kind = at(thing, "kind")
    if isinstance(thing, dict) and isinstance(kind, str) and kind in _SECRET_KINDS:
        return _changed_secret(thing, _SECRET_KINDS[kind], change)
    members = list(thing.values()) if isinstance(thing, dict) else thing
    changed = [_changed(member, change, depth + 1) for member in members]
    if all(new is old for new, old in zip(changed, members, strict=True)):
        return thing
    return dict(zip(thing, changed, strict=True)) if isinstance(thing, dict) else changed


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
