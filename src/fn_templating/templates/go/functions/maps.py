"""sprig's map functions. set, unset and the merges change their first argument, as in Go."""

from typing import Any

from fn_templating import limits
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.errors import Fault
from fn_templating.templates.documents.annotations import IN_GO, replace_in_go
from fn_templating.templates.go.functions.casts import to_string
from fn_templating.templates.go.functions.table import table, with_must
from fn_templating.templates.go.types import Nil, StringList, type_of

Map = dict[str, Any]


def dict_(*pairs: Any) -> Map:
    return dict(zip(map(to_string, pairs[::2]), (*pairs[1::2], ""), strict=False))


def get(mapping: Any, key: str) -> Any:
    try:
        return mapping[key]
    except (KeyError, TypeError):
        return ""


def dig(*arguments: Any) -> Any:
    if len(arguments) < 3:
        raise Fault("dig needs at least three arguments")
    path, value = arguments[:-2], arguments[-1]
    for key in path:
        if not isinstance(key, str):
            raise Fault(f"a key must be a string, not {type_of(key)}")
    try:
        for key in path:
            value = value[key]
    except (KeyError, TypeError):
        return arguments[-2]
    return value


def set_(mapping: Map, key: str, value: Any) -> Map:
    if isinstance(mapping, Nil):
        raise Fault("assignment to entry in nil map", hint="if the map may be missing, add | default dict")
    limits.reserve_items(len(mapping) + 1)
    if key in IN_GO and key in mapping:
        replace_in_go(mapping, key, value)
    else:
        mapping[key] = value
    return mapping


def unset(mapping: Map, key: str) -> Map:
    mapping.pop(key, None)
    return mapping


def has_key(mapping: Map, key: str) -> bool:
    return key in mapping


def pluck(key: str, *mappings: Map) -> list[Any]:
    return [mapping[key] for mapping in mappings if key in mapping]


def keys(*mappings: Map) -> StringList:
    """List the keys in sorted order. Go's order is random, which would change a resource on every reconcile."""
    limits.reserve_items(sum(map(len, mappings)))
    return StringList(key for mapping in mappings for key in sorted(mapping))


def values(mapping: Map) -> list[Any]:
    return [mapping[key] for key in sorted(mapping)]


def pick(mapping: Map, *wanted: str) -> Map:
    return {key: mapping[key] for key in wanted if key in mapping}


def omit(mapping: Map, *unwanted: str) -> Map:
    known = set(unwanted)
    return {key: value for key, value in mapping.items() if key not in known}


def _merge_into(target: Map, source: Map, overwrite: bool, depth: int = 0) -> None:
    """Merge as sprig's library mergo does. Without `overwrite`, only keys that are missing or empty are filled."""
    limits.check_depth(depth)
    for key, value in list(source.items()):
        present = target.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            if not isinstance(present, Nil):
                _merge_into(present, value, overwrite, depth + 1)
            if not present:
                target[key] = value
        elif overwrite and key in IN_GO and key in target:
            replace_in_go(target, key, value)
        elif overwrite or (value is not None and not present):
            target[key] = value
    limits.reserve_items(len(target))


def _merged(target: Map, sources: tuple[Map, ...], overwrite: bool) -> Map:
    for source in sources:
        if isinstance(target, Nil) and not isinstance(source, Nil):
            target = {}
        _merge_into(target, source, overwrite)
    return target


def merge(target: Map, *sources: Map) -> Any:
    return _merged(target, sources, overwrite=False)


def merge_overwrite(target: Map, *sources: Map) -> Any:
    return _merged(target, sources, overwrite=True)


class _Copier:
    """Makes a deep copy within the limit on items, since data that shares its members can be far larger once copied."""

    __slots__ = ("_room",)

    def __init__(self) -> None:
        self._room = limits.budget().limits.items

    def copy(self, value: Any, depth: int = 0) -> Any:
        if not isinstance(value, dict | list):
            return value
        limits.check_depth(depth)
        self._room -= dict.__len__(value) if isinstance(value, dict) else len(value)
        if self._room < 0:
            limits.reserve_items(limits.budget().limits.items - self._room)
        if isinstance(value, list):
            items = [self.copy(item, depth + 1) for item in value]
            return items if isinstance(value, RequestList) else type(value)(items)
        if not isinstance(value, RequestMap):
            return type(value)({key: self.copy(member, depth + 1) for key, member in value.items()})
        if not value.is_as_sent:
            return {key: self.copy(member, depth + 1) for key, member in value.items()}
        # Members that were never decoded need no copy. Those that were decoded may have been changed since.
        made = value.twin(value.origin, value.path)
        for key, member in dict.items(value):
            dict.__setitem__(made, key, self.copy(member, depth + 1))
        return made


def deep_copy(value: Any) -> Any:
    if value is None:
        raise Fault("nil cannot be copied", hint="if it may be missing, add | default dict")
    return _Copier().copy(value)


FUNCTIONS = table(dict_, get, dig, set_, unset, has_key, pluck, keys, values, pick, omit) | with_must(
    table(merge, merge_overwrite, deep_copy)
)
