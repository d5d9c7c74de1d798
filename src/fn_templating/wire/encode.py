"""Python data to the bytes of a google.protobuf.Struct, several times faster than through its classes."""

import math
import struct
from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.wire import raw
from fn_templating.wire.decode import RequestMap
from fn_templating.wire.raw import BOOL, LIST, NULL, NUMBER, STRING, STRUCT

_FIELD_1, _FIELD_2 = 0x0A, 0x12
_pack_number = struct.Struct("<Bd").pack
_SMALL = 2048
_MOST_HEADS = 20_000


class ConstantMap(dict[str, Any]):
    """Part of a document with no holes. It is shared between calls, so it is never changed."""

    __slots__ = ("wire",)

    def __init__(self, items: dict[str, Any]) -> None:
        super().__init__(items)
        self.wire: bytes | None = None


class _EntryHeads(dict[tuple[str | None, int], bytes]):
    """By key and size, all that precedes the content of a map's entry; with no key, of a list's item."""

    def __init__(self, kind: int | None) -> None:
        self._kind = kind

    def __missing__(self, entry: tuple[str | None, int]) -> bytes:
        key, size = entry
        head = b"" if self._kind is None else raw.head(self._kind, size)
        if key is not None:
            name = key.encode()
            head = raw.head(_FIELD_1, len(name)) + name + raw.head(_FIELD_2, len(head) + size) + head
        head = raw.head(_FIELD_1, len(head) + size) + head
        if size > _SMALL or len(head) > 128:
            # Large content is never cached, so it always comes by here to be counted.
            limits.reserve(size + len(head))
        else:
            if len(self) > _MOST_HEADS:
                self.clear()
            self[entry] = head
        return head


_string_heads = _EntryHeads(STRING)
_map_heads = _EntryHeads(STRUCT)
_list_heads = _EntryHeads(LIST)
_scalar_heads = _EntryHeads(None)
_CONSTANTS = {None: bytes((NULL, 0)), False: bytes((BOOL, 0)), True: bytes((BOOL, 1))}


def encode_struct(mapping: dict[str, Any]) -> bytes:
    """Encode JSON-like data. Request data that was not changed is copied as it came."""
    if isinstance(mapping, ConstantMap):
        if mapping.wire is None:
            mapping.wire = _encode_entries(mapping.items())
        return mapping.wire
    if isinstance(mapping, RequestMap) and mapping.wire is not None:
        return mapping.wire
    return _encode_entries(mapping.items())


def _encode_entries(entries: Any) -> bytes:
    parts: list[bytes] = []
    for key, value in entries:
        kind = type(value)
        if kind is str:
            data = value.encode()
            parts += _string_heads[key, len(data)], data
        elif kind is dict:
            data = _encode_entries(value.items())
            parts += _map_heads[key, len(data)], data
        elif kind is bool or value is None:
            parts += _scalar_heads[key, 2], _CONSTANTS[value]
        elif isinstance(value, dict):
            data = encode_struct(value)
            parts += _map_heads[key, len(data)], data
        elif isinstance(value, list):
            data = _encode_entries([(None, item) for item in value])
            parts += _list_heads[key, len(data)], data
        elif isinstance(value, str):
            data = value.encode()
            parts += _string_heads[key, len(data)], data
        else:
            parts += _scalar_heads[key, 9], _pack_number(NUMBER, value)
    if len(parts) > 64:
        limits.reserve(sum(map(len, parts)))
    return b"".join(parts)


def encode_text(text: str) -> bytes:
    """A google.protobuf.Value that holds text."""
    data = text.encode()
    return raw.head(STRING, len(data)) + data


def check_number(number: int | float) -> None:
    """Refuse a number that a Struct, whose numbers are all doubles, would not carry unchanged."""
    if isinstance(number, float):
        if not math.isfinite(number):
            raise Fault("infinity and NaN cannot be sent to Kubernetes")
    elif number.bit_length() > 53 and (number.bit_length() > 1023 or int(float(number)) != number):
        raise Fault("an integer above 2^53 would lose digits on its way to Crossplane", hint="quote it")
