r"""Encodes Python data as the bytes of a google.protobuf.Struct, several times faster than protobuf's classes do.

A Struct is a run of entries, and each entry is a "head" followed by the value's content. The head holds the tags,
the lengths and the key:

    >>> encode_struct({"kind": "VPC"})
    b'\n\r\n\x04kind\x12\x05\x1a\x03VPC'

All that comes before `VPC` depends only on the key, the kind of value and its size. So heads are cached, and
encoding an entry mostly takes one lookup. Request data that has not been changed is not encoded at all:

    >>> wire = encode_struct({"kind": "VPC"})
    >>> encode_struct(RequestMap(wire)) is wire
    True
"""

import math
from collections.abc import Mapping
from itertools import repeat
from typing import Any

from fn_templating import limits
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import ComparesInFull, RequestMap
from fn_templating.data.wire.raw import BOOL, LIST, NULL, NUMBER, STRING, STRUCT
from fn_templating.errors import Fault

_FIELD_1, _FIELD_2 = 0x0A, 0x12
_SMALL = 2048
_MOST_HEADS = 10_000


class ConstantMap(ComparesInFull):
    """A map in a document that has no printed values in it, and so needs encoding only once.

    Calls share it, so it must never be changed.
    """

    __slots__ = ("wire",)

    def __init__(self, items: dict[str, Any]) -> None:
        super().__init__(items)
        self.wire: bytes | None = None


class _Heads:
    """The cache of heads for one kind of value, by key and then by the size of the content.

    The key is None for an item of a list. The kind is None for content that is already a whole encoded Value.
    """

    def __init__(self, kind: int | None) -> None:
        self._kind = kind
        self._count = 0
        # These are plain dicts, which Python reads fastest.
        self.known: dict[str | None, dict[int, bytes]] = {}

    def of(self, key: str | None, size: int) -> bytes:
        try:
            return self.known[key][size]
        except KeyError:
            pass
        head = b"" if self._kind is None else raw.head(self._kind, size)
        if key is not None:
            name = key.encode()
            head = raw.head(_FIELD_1, len(name)) + name + raw.head(_FIELD_2, len(head) + size) + head
        head = raw.head(_FIELD_1, len(head) + size) + head
        if size > _SMALL or len(head) > 128:
            # The head of large content is never cached, so such content always reaches this check of the size limit.
            limits.reserve(size + len(head))
            return head
        self._count += 1
        if self._count % _MOST_HEADS == 0:
            self.known.clear()
        self.known.setdefault(key, {})[size] = head
        return head


_strings, _maps, _lists, _scalars = _Heads(STRING), _Heads(STRUCT), _Heads(LIST), _Heads(None)
_string_heads, _map_heads = _strings.known, _maps.known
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
        # The two commonest kinds look their head up in place, which saves a call for each.
        if kind is str:
            data = value.encode()
            try:
                parts.append(_string_heads[key][len(data)])
            except KeyError:
                parts.append(_strings.of(key, len(data)))
        elif kind is dict:
            data = _encode_entries(value.items())
            try:
                parts.append(_map_heads[key][len(data)])
            except KeyError:
                parts.append(_maps.of(key, len(data)))
        else:
            heads, data = _encode_other(value)
            parts.append(heads.of(key, len(data)))
        parts.append(data)
    if len(parts) > 64:
        limits.reserve(sum(map(len, parts)))
    return b"".join(parts)


def _encode_other(value: Any) -> tuple[_Heads, bytes]:
    if value is None or type(value) is bool:
        return _scalars, _CONSTANTS[value]
    if isinstance(value, dict):
        return _maps, encode_struct(value)
    if isinstance(value, list):
        return _lists, _encode_entries(zip(repeat(None), value))
    if isinstance(value, str):
        return _strings, value.encode()
    return _scalars, raw.pack_number(NUMBER, value)


def join_entries(encoded: Mapping[str, bytes]) -> bytes:
    """Encode a Struct from values that are already encoded."""
    return b"".join([_scalars.of(key, len(value)) + value for key, value in encoded.items()])


def check_number(number: int | float) -> None:
    """Refuse a number that a Struct, whose numbers are all doubles, would not carry unchanged."""
    if isinstance(number, float):
        if not math.isfinite(number):
            raise Fault("infinity and NaN cannot be sent to Kubernetes")
    elif number.bit_length() > 53 and (number.bit_length() > 1023 or int(float(number)) != number):
        raise Fault("an integer above 2^53 would lose digits on its way to Crossplane", hint="quote it")
