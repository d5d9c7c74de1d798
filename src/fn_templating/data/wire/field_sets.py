"""Cutting an object down to a field set, the form in which managedFields say who owns what.

Values are only copied, so they stay encoded. With the field set {"f:spec": {"f:size": {}}}, the object
{"spec": {"size": 1, "zone": "a"}} becomes {"spec": {"size": 1}}.
"""

import json
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.wire import messages, raw
from fn_templating.data.wire.decode import RequestMap, decode_value
from fn_templating.data.wire.encode import ConstantMap, encode_struct, join_entries

PathTest = Callable[[tuple[str, ...]], bool]
# The name of each member of a field set, in order, with its own members.
_Names = dict[str, "_Names"]

# Resources of one kind mostly have the same field set, and a resource keeps its own from one call to the next.
_parsed: Cache[tuple[bytes, bytes], _Names] = Cache(2 * limits.MIB)
# How much larger a field set is once it is parsed.
_GROWTH = 12
_NO_MORE = ConstantMap({})


def cut_down(
    thing: dict[str, Any], field_set: dict[str, Any], is_empty_map: PathTest, always: ConstantMap = _NO_MORE
) -> RequestMap:
    """The part of thing that field_set names, or that the field set `always` does.

    A name with no members takes its whole value, unless `is_empty_map` says of its path in the field set
    that it stands for a {}.
    """
    wires = encode_struct(always), encode_struct(field_set)
    if (names := _parsed.get(wires)) is None:
        names = _names([raw.as_value(wire) for wire in wires], 0)
        _parsed.put(wires, names, sum(map(len, wires)) * _GROWTH)
    if not names and not is_empty_map(()):
        return RequestMap(encode_struct(thing))
    return RequestMap(_Cutter(is_empty_map).of_map(encode_struct(thing), names, ()))


def _names(field_sets: list[bytes], depth: int) -> _Names:
    """The union of encoded field sets. It is sorted, as the order of a protobuf map differs between processes."""
    limits.check_depth(depth)
    maps = [*map(raw.entries, field_sets)]
    return {
        name: _names([one[name] for one in maps if name in one], depth + 1)
        for name in sorted(set[str]().union(*maps))
    }


class _Cutter:
    def __init__(self, is_empty_map: PathTest) -> None:
        self._is_empty_map = is_empty_map

    def of_map(self, wire: bytes, names: _Names, path: tuple[str, ...]) -> bytes:
        members, owned = messages.Struct.FromString(wire).fields, {}
        is_whole = True
        for name, below in names.items():
            if name[:2] == "f:" and (member := members.get(key := name[2:])):
                # One short string with nothing after it is the commonest value, and needs no call.
                if member[0] == raw.STRING and 0 < member[1] == len(member) - 2 < 0x80:
                    owned[key] = member
                else:
                    owned[key] = part = self._of_value(member, below, (*path, name))
                    is_whole = is_whole and part is member
        return wire if is_whole and len(owned) == len(members) else join_entries(owned)

    def _of_value(self, value: bytes, names: _Names, path: tuple[str, ...]) -> bytes:
        kind, wire = raw.opened(value)
        if kind not in (raw.STRUCT, raw.LIST) or not (names or self._is_empty_map(path)):
            return value
        if kind == raw.STRUCT:
            owned = self.of_map(wire, names, path)
            return value if owned is wire else raw.as_value(owned)
        items, positions = raw.items(value), _Positions(decode_value(value))
        found = sorted((n, name) for name in names if (n := positions.of(name)) is not None)
        return raw.list_of([self._of_value(items[n], names[name], (*path, name)) for n, name in found])


class _Positions:
    """Finds list items as field sets name them: by key fields (k:), by value (v:) or by index (i:)."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items
        self._by_fields: dict[tuple[str, ...], dict[str, int]] = {}

    def of(self, name: str) -> int | None:
        try:
            return self._find(name[:2], json.loads(name[2:]))
        except (ValueError, TypeError, AttributeError):
            return None

    def _find(self, way: str, wanted: Any) -> int | None:
        if way == "i:":
            return range(len(self._items)).index(wanted)
        if way == "v:":
            return self._items.index(wanted)
        fields = tuple(wanted)
        if fields not in self._by_fields:
            self._by_fields[fields] = {
                repr([item.peek(f) if isinstance(item, RequestMap) else None for f in fields]): n
                for n, item in enumerate(self._items)
            }
        return self._by_fields[fields].get(repr(list(wanted.values())))
