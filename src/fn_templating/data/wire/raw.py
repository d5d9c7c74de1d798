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

# The head (tag and length) of a Value in the simple form, by its kind and then by its whole size. Strings, maps and
# lists are added as their sizes are met.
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
_parse_records = messages.RecordsByKey.FromString
_NO_ENTRIES: Mapping[str, bytes] = {}
# How a map's entry ends if its value is null, {} or [].
_find_nothing = re.compile(b"\x12\x02[%b]\x00" % re.escape(bytes((NULL, STRUCT, LIST)))).findall


def head(tag: int, size: int) -> bytes:
    """Return the tag and the length that come before `size` bytes of content."""
    if size < 0x4000:
        return bytes((tag, size) if size < 0x80 else (tag, size & 0x7F | 0x80, size >> 7))
    return bytes((tag, size & 0x7F | 0x80)) + head(tag, size >> 7)[1:]


def opened(value: bytes) -> tuple[int, bytes]:
    """Return the kind of a Value and its content, however it was encoded. Raises DecodeError if it is not valid."""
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
    """Wrap an encoded Struct in a Value."""
    return head(STRUCT, len(wire)) + wire


def count_of_nothing(wire: bytes) -> int:
    """Count the fields, at any depth, that are null, {} or [].

    It searches the bytes, so a string that happens to hold the same bytes makes the count too high.
    """
    return len(_find_nothing(wire))


def entries(value: bytes) -> Mapping[str, bytes]:
    """Return the encoded entries of a Value that holds a map. Any other Value has no entries."""
    kind, data = opened(value)
    return _parse_struct(data).fields if data and kind == STRUCT else _NO_ENTRIES


def items(value: bytes) -> Sequence[bytes]:
    """Return the encoded items of a Value that holds a list. Any other Value has no items."""
    kind, data = opened(value)
    return _parse_list(data).values[:] if kind == LIST else ()


def records(value: bytes, key: str) -> Sequence[messages.Message]:
    """The items of the list under a key of a map. Each has its own entries, if any, in `struct_value.fields`."""
    found = _parse_records(value).struct_value.fields.get(key)
    return () if found is None else found.list_value.values[:]


def list_of(members: Sequence[bytes]) -> bytes:
    wire: bytes = messages.ListValue(values=members).SerializeToString()
    return head(LIST, len(wire)) + wire
