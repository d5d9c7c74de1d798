"""Taking apart and putting together encoded google.protobuf.Values, without decoding what is inside."""

from collections.abc import Mapping, Sequence

from fn_templating.wire import messages

# The first byte of a Value says which kind it holds.
NULL, NUMBER, STRING, BOOL, STRUCT, LIST = 0x08, 0x11, 0x1A, 0x20, 0x2A, 0x32

_MAP, _LIST = bytes((STRUCT,)), bytes((LIST,))
_parse_struct, _parse_list = messages.Struct.FromString, messages.ListValue.FromString
_parse_records = messages.Records.FromString
_NO_ENTRIES: Mapping[str, bytes] = {}


def head(tag: int, size: int) -> bytes:
    """What precedes size bytes in the field with this tag."""
    made = [tag]
    while size > 0x7F:
        made.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes((*made, size))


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


def entries(value: bytes) -> Mapping[str, bytes]:
    """Those of a map; none for any other value."""
    return _parse_struct(content(value)).fields if value.startswith(_MAP) else _NO_ENTRIES


def items(value: bytes) -> Sequence[bytes]:
    return _parse_list(content(value)).values[:]  # type: ignore[no-any-return]


def column(records: bytes, by: str, of: str) -> dict[bytes | None, bytes | None]:
    """Two fields of each map in a list, still encoded: one as key, the other as value."""
    found = {}
    for item in _parse_records(records).list_value.values[:]:
        fields = item.struct_value.fields
        found[fields.get(by)] = fields.get(of)
    return found


def map_of(members: Mapping[str, bytes]) -> bytes:
    return as_value(messages.Struct(fields=members).SerializeToString())


def list_of(members: Sequence[bytes]) -> bytes:
    wire: bytes = messages.ListValue(values=members).SerializeToString()
    return head(LIST, len(wire)) + wire
