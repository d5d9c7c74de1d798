"""Taking apart and putting together encoded google.protobuf.Values, without decoding what is inside."""

import re
from collections.abc import Mapping, Sequence

from fn_templating.data.wire import messages

# The first byte of a Value says which kind it holds.
NULL, NUMBER, STRING, BOOL, STRUCT, LIST = 0x08, 0x11, 0x1A, 0x20, 0x2A, 0x32

_MAP, _LIST = bytes((STRUCT,)), bytes((LIST,))
_parse_struct, _parse_list = messages.Struct.FromString, messages.ListValue.FromString
_parse_records = messages.Records.FromString
_NO_ENTRIES: Mapping[str, bytes] = {}
# How a map's entry ends if its value is null, {} or [].
_find_nothing = re.compile(b"\x12\x02[%b]\x00" % re.escape(bytes((NULL, STRUCT, LIST)))).findall


def head(tag: int, size: int) -> bytes:
    """What precedes size bytes in the field with this tag."""
    if size < 0x4000:
        return bytes((tag, size) if size < 0x80 else (tag, size & 0x7F | 0x80, size >> 7))
    return bytes((tag, size & 0x7F | 0x80)) + head(tag, size >> 7)[1:]


def content(value: bytes) -> bytes:
    """What follows the head of a string, map or list."""
    start = 2
    while value[start - 1] > 0x7F:
        start += 1
    return value[start:]


def as_value(struct: bytes) -> bytes:
    return head(STRUCT, len(struct)) + struct


def is_list(value: bytes) -> bool:
    return value.startswith(_LIST)


def is_container(value: bytes) -> bool:
    return value.startswith((_MAP, _LIST))


def count_of_nothing(wire: bytes) -> int:
    """At least how many fields, at any depth, are null, {} or []."""
    return len(_find_nothing(wire))


def entries(value: bytes) -> Mapping[str, bytes]:
    """Those of a map; none for any other value."""
    if len(value) < 3 or value[0] != STRUCT:
        return _NO_ENTRIES
    return _parse_struct(value[2:] if value[1] < 0x80 else content(value)).fields  # type: ignore[no-any-return]


def items(value: bytes) -> Sequence[bytes]:
    return _parse_list(content(value)).values[:]  # type: ignore[no-any-return]


def column(records: bytes, by: str, of: str) -> dict[bytes | None, bytes | None]:
    """Two fields of each map in a list, still encoded: one as key, the other as value."""
    found = {}
    for item in _parse_records(records).list_value.values[:]:
        fields = item.struct_value.fields
        found[fields.get(by)] = fields.get(of)
    return found


def list_of(members: Sequence[bytes]) -> bytes:
    wire: bytes = messages.ListValue(values=members).SerializeToString()
    return head(LIST, len(wire)) + wire
