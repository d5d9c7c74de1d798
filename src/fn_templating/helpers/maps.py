"""Maps

Each gives a new map or list, and leaves its arguments as they were.
"""

from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.helpers.arguments import as_list, table
from fn_templating.values.data import as_text, deep_merge


def merge(base: dict[str, Any], *others: dict[str, Any]) -> dict[str, Any]:
    """Merge maps deeply; the right side wins, and a list replaces a list.

    {{ {"a": {"x": 1, "y": 1}} | merge({"a": {"y": 2}}) }} -> {"a": {"x": 1, "y": 2}}
    """
    merged = dict(base.items())
    for other in others:
        merged = deep_merge(merged, other)
    return merged


def _names(keys: tuple[Any, ...]) -> list[str]:
    return [as_text(key) for key in (as_list(keys[0]) if len(keys) == 1 and _is_list(keys[0]) else keys)]


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def pick(mapping: dict[str, Any], *keys: Any) -> dict[str, Any]:
    """Keep only these keys, given one by one or as a list.

    {{ {"a": 1, "b": 2} | pick("a", "z") }} -> {"a": 1}
    """
    return {key: mapping[key] for key in _names(keys) if key in mapping}


def omit(mapping: dict[str, Any], *keys: Any) -> dict[str, Any]:
    """Leave out these keys, given one by one or as a list.

    {{ {"a": 1, "b": 2} | omit(["a"]) }} -> {"b": 2}
    """
    unwanted = set(_names(keys))
    return {key: value for key, value in mapping.items() if key not in unwanted}


def keys(mapping: dict[str, Any]) -> list[str]:
    """List the keys of a map.

    {{ {"a": 1, "b": 2} | keys }} -> ["a", "b"]
    """
    return list(mapping)


def values(mapping: dict[str, Any]) -> list[Any]:
    """List the values of a map.

    It only works as a filter: on its own, the name `values` is the input's data.

        {{ {"a": 1, "b": 2} | values }} -> [1, 2]
    """
    return list(mapping.values())


def to_entries(mapping: dict[str, Any], key: str = "key", value: str = "value") -> list[dict[str, Any]]:
    """Turn a map into a list of key and value pairs, as tags and environment variables often need.

    {{ {"TZ": "UTC"} | to_entries("name") }} -> [{"name": "TZ", "value": "UTC"}]
    """
    limits.reserve_items(3 * len(mapping))
    return [{key: name, value: member} for name, member in mapping.items()]


def from_entries(entries: list[Any], key: str = "key", value: str = "value") -> dict[str, Any]:
    """Turn a list of pairs, each a map or a list of two, into a map.

    {{ [{"key": "a", "value": 1}, ["b", 2]] | from_entries }} -> {"a": 1, "b": 2}
    """
    made = {}
    for entry in entries:
        if isinstance(entry, dict) and key in entry and value in entry:
            made[as_text(entry[key])] = entry[value]
        elif _is_list(entry) and len(entry) == 2:
            made[as_text(entry[0])] = entry[1]
        else:
            raise Fault(f"each entry must be a list of two, or a map with '{key}' and '{value}'")
    return made


HELPERS = table(merge, pick, omit, keys, values, to_entries, from_entries)
