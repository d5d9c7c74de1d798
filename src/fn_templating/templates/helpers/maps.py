"""Maps

Each gives a new map or list, and leaves its arguments as they were.
"""

from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import as_text, check_size, deep_merge, plain
from fn_templating.data.values.written import WrittenKey, WrittenText
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import Operands, as_list, as_map, operands, table


@operands(Operands.COMBINED)
def merge(base: dict[str, Any], *others: dict[str, Any]) -> dict[str, Any]:
    """Merge maps deeply; the right side wins, and a list replaces a list.

    {{ {"a": {"x": 1, "y": 1}} | merge({"a": {"y": 2}}) }} -> {"a": {"x": 1, "y": 2}}
    """
    merged = dict(base.items())
    for other in others:
        merged = deep_merge(merged, other)
    return merged


@operands(Operands.COMBINED)
def combine(base: Any, *others: Any, recursive: bool = False) -> dict[str, Any]:
    """Ansible's merge: the right side wins, and a map replaces a map unless `recursive`. It takes lists of maps too.

    {{ {"a": {"x": 1}, "b": 1} | combine({"a": {"y": 2}}) }} -> {"a": {"y": 2}, "b": 1}
    {{ [{"a": 1}, {"b": 2}] | combine }} -> {"a": 1, "b": 2}
    """
    maps = [
        as_map(one) for given in (base, *others) for one in (as_list(given) if is_list(given) else [given])
    ]
    return merge(*maps) if recursive and maps else dict(pair for one in maps for pair in one.items())


@operands(Operands.COMBINED)
def with_defaults(base: dict[str, Any], *defaults: dict[str, Any]) -> dict[str, Any]:
    """Fill in, at every depth, what a map lacks or has empty, as sprig's `merge` does. The left side wins.

    `""`, `0` and `false` count as empty. To keep them, write `defaults | merge(base)`.

        {{ {"a": 1, "b": ""} | with_defaults({"a": 2, "b": "x", "c": 3}) }} -> {"a": 1, "b": "x", "c": 3}
    """
    for other in defaults:
        base = _filled(base, other, 0)
    return dict(base.items())


def _filled(base: dict[str, Any], defaults: dict[str, Any], depth: int) -> dict[str, Any]:
    limits.check_depth(depth)
    filled = dict(base.items())
    for key, value in defaults.items():
        present = filled.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            filled[key] = _filled(present, value, depth + 1)
        elif value is not None and not present:
            filled[key] = value
    return filled


def deep_copy(value: Any) -> Any:
    """A copy that the template may change at every depth, which request data may not be.

    {{ {"a": [1]} | deep_copy }} -> {"a": [1]}
    """
    check_size(value)
    return plain(value, keep=(WrittenKey, WrittenText))


def pairs(collection: Any) -> list[list[Any]]:
    """A map's keys with their values, in key order, or a list's positions with their items.

    {{ {"b": 1, "a": 2} | pairs }} -> [["a", 2], ["b", 1]]
    {{ ["x", "y"] | pairs }} -> [[0, "x"], [1, "y"]]
    """
    if isinstance(collection, dict):
        return [[key, collection[key]] for key in sorted(collection, key=as_text)]
    return [[position, item] for position, item in enumerate(as_list(collection))]


def is_list(value: Any) -> bool:
    """Whether a value is a list. Jinja's `sequence` holds for strings and maps too.

    {{ [1] is list }} -> true
    {{ "a" is list }} -> false
    """
    return isinstance(value, list | tuple)


def _names(keys: tuple[Any, ...]) -> list[str]:
    return [as_text(key) for key in (as_list(keys[0]) if len(keys) == 1 and is_list(keys[0]) else keys)]


def pick(mapping: dict[str, Any], *keys: Any) -> dict[str, Any]:
    """Keep only these keys, given one by one or as a list.

    {{ {"a": 1, "b": 2} | pick("a", "z") }} -> {"a": 1}
    """
    return {key: mapping[key] for key in _names(keys) if key in mapping}


@operands(Operands.REDUCED)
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
    return [{key: name, value: member} for name, member in mapping.items()]


def from_entries(entries: list[Any], key: str = "key", value: str = "value") -> dict[str, Any]:
    """Turn a list of pairs, each a map or a list of two, into a map.

    {{ [{"key": "a", "value": 1}, ["b", 2]] | from_entries }} -> {"a": 1, "b": 2}
    """
    made = {}
    for entry in entries:
        if isinstance(entry, dict) and key in entry and value in entry:
            made[as_text(entry[key])] = entry[value]
        elif is_list(entry) and len(entry) == 2:
            made[as_text(entry[0])] = entry[1]
        else:
            raise Fault(f"each entry must be a list of two, or a map with '{key}' and '{value}'")
    return made


def dict2items(mapping: dict[str, Any], key_name: str = "key", value_name: str = "value") -> list[Any]:
    """Ansible's name for `to_entries`.

    {{ {"a": 1} | dict2items }} -> [{"key": "a", "value": 1}]
    """
    return to_entries(mapping, key_name, value_name)


def items2dict(entries: list[Any], key_name: str = "key", value_name: str = "value") -> dict[str, Any]:
    """Ansible's name for `from_entries`.

    {{ [{"name": "a", "value": 1}] | items2dict(key_name="name") }} -> {"a": 1}
    """
    return from_entries(entries, key_name, value_name)


HELPERS = table(
    *(merge, combine, with_defaults, deep_copy, pick, omit, keys, values, pairs),
    *(to_entries, from_entries, dict2items, items2dict),
)
TESTS = {"list": is_list}
