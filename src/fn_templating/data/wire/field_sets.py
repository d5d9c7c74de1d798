"""Cutting an object down to a field set, the form in which managedFields say who owns what.

Values are only copied, so they stay encoded. With the field set {"f:spec": {"f:size": {}}}, the object
{"spec": {"size": 1, "zone": "a"}} becomes {"spec": {"size": 1}}.
"""

import json
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import RequestMap, decode_value
from fn_templating.data.wire.encode import encode_struct, join_entries

PathTest = Callable[[tuple[str, ...]], bool]


def cut_down(thing: dict[str, Any], field_set: dict[str, Any], is_empty_map: PathTest) -> RequestMap:
    """The part of thing that field_set names.

    A name with no members takes its whole value, unless `is_empty_map` says of its path in the field set
    that it stands for a {}.
    """
    whole, names = (raw.as_value(encode_struct(part)) for part in (thing, field_set))
    return RequestMap(raw.opened(_Cutter(is_empty_map).owned(whole, names, ()))[1])


class _Cutter:
    def __init__(self, is_empty_map: PathTest) -> None:
        self._is_empty_map = is_empty_map

    def owned(self, value: bytes, field_set: bytes, path: tuple[str, ...]) -> bytes:
        kind, _ = raw.opened(value)
        if kind not in (raw.STRUCT, raw.LIST):
            return value
        names = raw.entries(field_set)
        if not names and not self._is_empty_map(path):
            return value
        limits.check_depth(len(path))
        if kind == raw.LIST:
            items, positions = raw.items(value), _Positions(decode_value(value))
            found = sorted((n, name) for name in names if (n := positions.of(name)) is not None)
            return raw.list_of([self.owned(items[n], names[name], (*path, name)) for n, name in found])
        members, owned = raw.entries(value), {}
        for name in sorted(names):  # The order of a protobuf map differs between processes.
            if name[:2] == "f:" and (member := members.get(key := name[2:])):
                # One short string with nothing after it is the commonest value, and needs no call.
                is_text = member[0] == raw.STRING and 0 < member[1] == len(member) - 2 < 0x80
                owned[key] = member if is_text else self.owned(member, names[name], (*path, name))
        return raw.as_value(join_entries(owned))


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
