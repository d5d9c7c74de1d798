"""Questions about request data that are answered from its bytes, which costs far less than decoding it.

A `may_` function can say yes wrongly, but never says no wrongly. So a caller that gets a yes reads the fields to be
sure. For a map that has no bytes to search, the answer is always yes.
"""

from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.struct_pb2 import Value

from fn_templating.data.values.data import plain
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct

_STATUSES = ("True", "False", "Unknown")
_LONGEST_KNOWN, _MOST_KNOWN = 256, 2048


class _Texts(dict[bytes | None, str | None]):
    """Caches the string in each encoded Value, or None if it holds none. The same few strings come in every call."""

    def __missing__(self, value: bytes | None) -> str | None:
        kind, data = raw.opened(value or b"")
        text = data.decode() if kind == raw.STRING else None
        if len(value or b"") <= _LONGEST_KNOWN:
            if len(self) >= _MOST_KNOWN:
                self.clear()
            self[value] = text
        return text


_texts = _Texts()


def searchable(data: Any) -> RequestMap:
    """Return a map as a RequestMap that has its bytes, encoding it first if it was made or changed here."""
    is_encoded = type(data) is RequestMap and data.wire is not None
    return data if is_encoded else RequestMap(encode_struct(plain(data)))


def may_mention(data: object, text: str) -> bool:
    """Whether text may be part of a key or a string, at any depth of data."""
    if type(data) is not RequestMap or data.wire is None:
        return True
    return data.wire.find(text.encode()) >= 0  # `in` is slower, since it first tries the bytes as a number.


def may_have_string(data: object, text: str, under: str | None = None) -> bool:
    """Whether text may be the whole of a string value, at any depth of data or of its member `under`."""
    if type(data) is not RequestMap or data.wire is None:
        return True
    wire = data.wire if under is None else data.encoded().get(under, b"")
    if wire.find(encoded := text.encode()) < 0:
        return False
    # Its length comes just before a string, and a length that is padded ends in a zero.
    return raw.head(raw.STRING, len(encoded))[-1:] + encoded in wire or b"\0" + encoded in wire


def may_hold_nothing(value: object) -> bool:
    """Whether value may be null, {} or [], or have a field that is."""
    if type(value) is RequestMap and value.wire:
        return raw.count_of_nothing(value.wire) > 0
    if isinstance(value, list) and value:
        return any(map(may_hold_nothing, value))
    return value is None or isinstance(value, dict | list)


def differing_keys(data: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """List the keys of `data` that `other` lacks or has another value for.

    It may list an equal one, but misses none.
    """
    ours = searchable(data).encoded()
    if not (ours and other):
        return sorted(ours)
    theirs = searchable(other).encoded()
    return sorted([key for key in ours if not _is_same(ours[key], theirs.get(key))])


def _is_same(value: bytes, other: bytes | None) -> bool:
    """Whether two encoded Values are equal, allowing for maps whose entries are in a different order."""
    if (
        value == other
        or other is None
        or len(value) != len(other)
        or raw.opened(value)[0] not in (raw.STRUCT, raw.LIST)
    ):
        return value == other
    try:
        return Value.FromString(value) == Value.FromString(other)
    except DecodeError:  # It is nested deeper than protobuf reads.
        return False


def item_count(data: object, key: str) -> int:
    """Count the items of the list under `key`. The count is 0 if there is no such list."""
    value = searchable(data).encoded().get(key, b"") if isinstance(data, dict) else b""
    return len(raw.items(value))


def type_of(live: RequestMap) -> tuple[str | None, str | None]:
    """Return a live object's apiVersion and kind, with None for one that is not a string."""
    get = live.encoded().get
    return _texts[get("apiVersion")], _texts[get("kind")]


def condition_status(thing: RequestMap, condition_type: str) -> str | None:
    """The status of an object's condition: "True", "False" or "Unknown", and otherwise None."""
    for record in raw.records(thing.encoded().get("status", b""), "conditions")[::-1]:
        get = record.struct_value.fields.get
        if _texts[get("type")] == condition_type:
            return found if (found := _texts[get("status")]) in _STATUSES else None
    return None
