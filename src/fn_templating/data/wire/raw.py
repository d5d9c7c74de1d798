"""Taking apart and putting together encoded google.protobuf.Values, without decoding what is inside.

Encoders write a Value as one field, and that simple form is read by slicing. Protobuf also allows unknown
fields, several kinds of which the last counts, a map or list in pieces, and padded numbers. `opened`
hands those to the protobuf library.
"""

import re
import struct
from collections.abc import Mapping, Sequence

from fn_templating.data.wire import messages

# The first byte of a Value says which kind it holds.
NULL, NUMBER, STRING, BOOL, STRUCT, LIST = 0x08, 0x11, 0x1A, 0x20, 0x2A, 0x32

# By kind and then by size, the head that a simple Value has. It fills as sizes are met.
HEADS: dict[int, dict[int, bytes]] = {
    NULL: {2: bytes((NULL,))},
    BOOL: {2: bytes((BOOL,))},
    NUMBER: {9: bytes((NUMBER,))},
    STRING: {},
    STRUCT: {},
    LIST: {},
}
_LARGEST_KNOWN = 8192

pack_number = struct.Struct("<Bd").pack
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


def opened(value: bytes) -> tuple[int, bytes]:
    """The kind of a Value in any form, and what follows its head. Raises DecodeError if it is not valid."""
    try:
        known = HEADS[value[0]][len(value)]
    except LookupError:
        known = _simple_head(value)
    data = value.removeprefix(known)
    return _parsed(value) if data == value else (value[0], data)


def _simple_head(value: bytes) -> bytes:
    """The head that a string, map or list of this size would have in the simple form, if there is one."""
    size = len(value)
    for start in range(2, min(size, 6) + 1) if size and value[0] in (STRING, STRUCT, LIST) else ():
        if len(found := head(value[0], size - start)) == start:
            if size <= _LARGEST_KNOWN:
                HEADS[value[0]][size] = found
            return found
    return b""


def _parsed(value: bytes) -> tuple[int, bytes]:
    parsed = messages.ShallowValue.FromString(value)
    match parsed.WhichOneof("kind"):
        case "number_value":
            return NUMBER, pack_number(NUMBER, parsed.number_value)[1:]
        case "bool_value":
            return BOOL, bytes((parsed.bool_value,))
        case "string_value":
            return STRING, parsed.string_value.encode()
        case "struct_value":
            return STRUCT, parsed.struct_value.SerializeToString()
        case "list_value":
            return LIST, parsed.list_value.SerializeToString()
    return NULL, b""


def as_value(wire: bytes) -> bytes:
    """A Value that holds an encoded Struct."""
    return head(STRUCT, len(wire)) + wire


def count_of_nothing(wire: bytes) -> int:
    """At least how many fields, at any depth, are null, {} or []."""
    return len(_find_nothing(wire))


def entries(value: bytes) -> Mapping[str, bytes]:
    """Those of a map; none for any other value."""
    kind, data = opened(value)
    return _parse_struct(data).fields if data and kind == STRUCT else _NO_ENTRIES


def items(value: bytes) -> Sequence[bytes]:
    """Those of a list; none for any other value."""
    kind, data = opened(value)
    return _parse_list(data).values[:] if kind == LIST else ()


def records(value: bytes) -> Sequence[messages.Message]:
    """The items of a list. Each has the entries of its map, if it is one, in `struct_value.fields`."""
    return _parse_records(value).list_value.values[:]  # type: ignore[no-any-return]


def list_of(members: Sequence[bytes]) -> bytes:
    wire: bytes = messages.ListValue(values=members).SerializeToString()
    return head(LIST, len(wire)) + wire
