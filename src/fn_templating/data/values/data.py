"""Turning what a Jinja template holds into text, and into JSON-like data."""

import json
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent, AbsentUsed, null_in_text
from fn_templating.errors import Fault

_LARGEST_WHOLE_FLOAT = 1e21
_PER_MEMBER = 8
_CONTAINERS = (dict, list, tuple)
_NEVER_CHANGED = frozenset((str, bool, int, float, type(None)))


class TextLike:
    """The base of objects that stand for a string without being one, such as a macro's output. str() gives the text."""

    __slots__ = ()


def real(value: Any) -> Any:
    """Turn a TextLike into its string, or into an Absent if part of it is absent.

    Other values are returned unchanged.
    """
    if not isinstance(value, TextLike):
        return value
    try:
        return str(value)
    except AbsentUsed as used:
        return used.absent


def type_name(value: object) -> str:
    """Name a value's type as the docs do, with its article: "a map", "a list"."""
    for kinds, name in (
        (Absent, "an absent value"),
        (bool, "a boolean"),
        ((int, float), "a number"),
        ((str, TextLike), "a string"),
        (dict, "a map"),
        ((list, tuple, range), "a list"),
        (type(None), "null"),
    ):
        if isinstance(value, kinds):
            return name
    return "a function" if callable(value) else "an object that is not data"


def as_text(value: object) -> str:
    """Return the text that a value has inside a string. Raises AbsentUsed if the value is absent or null."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WHOLE_FLOAT:
        return str(int(value))
    if isinstance(value, Absent) and value.is_blank:
        return ""
    if isinstance(value, int | float | TextLike | Absent):
        return str(value)
    if value is None:
        raise AbsentUsed(null_in_text())
    hint = "call it, with ()" if callable(value) else "use | to_json, or | join for a list of words"
    raise Fault(f"{type_name(value)} cannot be part of a string", hint=hint)


def plain(value: Any, depth: int = 0, keep: tuple[type, ...] = ()) -> Any:
    """Make a deep copy out of exactly dict, list, str, int, float, bool and None, with no subclasses.

    Members that are absent and optional are left out, and any other absent member raises AbsentUsed. Values of the
    types in `keep` are not converted. The limits on size and depth apply.
    """
    kind = type(value)
    if kind is str:
        if len(value) > 1024:
            limits.reserve(len(value))
        return value
    if kind is int or kind is bool or value is None or kind in keep:
        return value
    if not depth:
        check_size(value)
    if isinstance(value, dict):
        limits.check_depth(depth)
        return {
            plain(as_text(k), 0, keep): plain(v, depth + 1, keep)
            for k, v in value.items()
            if not is_left_out(v)
        }
    if isinstance(value, list | tuple | range):
        limits.check_depth(depth)
        return [plain(item, depth + 1, keep) for item in value if not is_left_out(item)]
    if isinstance(value, str | TextLike | Absent):
        return plain(str(value))
    if isinstance(value, int | float):
        whole = isinstance(value, int) or (value.is_integer() and abs(value) < _LARGEST_WHOLE_FLOAT)
        return int(value) if whole else float(value)
    raise not_data(value)


def not_data(value: object) -> Fault:
    hint = "call it, with ()" if callable(value) else None
    return Fault(f"{type_name(value)} cannot be part of a document", hint=hint)


def is_left_out(value: object) -> bool:
    return isinstance(value, Absent) and value.optional and not value.waits


def _is_optional(value: object) -> bool:
    return type(value) is Absent and value.optional


def tested(value: Any) -> Any:
    """Give the value whose truth decides a test. A list or a map with only optional absent members counts as empty.

    That holds for members that still wait too, just as a test of one such value is false.
    """
    kind = type(value)
    if kind not in _CONTAINERS or not value:
        return value
    members = value.values() if kind is dict else value
    return kind() if all(map(_is_optional, members)) else value


def without_left_out(value: Any) -> Any:
    """Give a copy of the lists and maps that the template made, without optional absent members at any depth."""
    kind = type(value)
    if kind is dict:
        return {key: without_left_out(member) for key, member in value.items() if not _is_optional(member)}
    if kind in _CONTAINERS:
        return kind(without_left_out(item) for item in value if not _is_optional(item))
    return value


def snapshot(value: Any, depth: int = 0) -> Any:
    """Copy a value that is being printed, since the template may later change the lists and maps that it made."""
    if type(value) in _NEVER_CHANGED or getattr(value, "is_read_only", False):
        return value
    if not depth and isinstance(value, _CONTAINERS):
        check_size(value)
    if isinstance(value, dict):
        limits.check_depth(depth)
        return {key: snapshot(member, depth + 1) for key, member in value.items()}
    if isinstance(value, _CONTAINERS):
        limits.check_depth(depth)
        return [snapshot(member, depth + 1) for member in value]
    return value


def check_size(value: object) -> None:
    """Refuse data whose text would pass the size limit. Shared members count each time they occur."""
    limits.reserve(_size(value, {}, 0))


def _size(value: Any, known: dict[int, int], depth: int) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    if not isinstance(value, dict | list | tuple):
        return 0
    if size := getattr(value, "encoded_size", 0) if depth else 0:
        return size
    if id(value) not in known:
        limits.check_depth(depth)
        members = (*value, *value.values()) if isinstance(value, dict) else value
        known[id(value)] = _PER_MEMBER * len(value) + sum(
            _size(member, known, depth + 1) for member in members
        )
    return known[id(value)]


def to_json_text(value: object, indent: int | None = None) -> str:
    """JSON with sorted keys: compact, or indented."""
    data = plain(value)
    separators = (",", ":" if indent is None else ": ")
    return json.dumps(
        data, ensure_ascii=False, allow_nan=False, sort_keys=True, indent=indent, separators=separators
    )


def deep_merge(base: Any, over: Any, *, null_removes: bool = False, depth: int = 0) -> Any:
    """Merge `over` into `base` without changing either. Maps merge key by key, and otherwise `over` wins.

    With `null_removes`, a null in `over` removes its key, as in a JSON merge patch.
    """
    if not isinstance(over, dict) or not (null_removes or isinstance(base, dict)):
        return over
    limits.check_depth(depth)
    merged = dict(base.items()) if isinstance(base, dict) else {}
    for key, value in over.items():
        if value is None and null_removes:
            merged.pop(key, None)
        elif not is_left_out(value):
            merged[key] = deep_merge(merged.get(key), value, null_removes=null_removes, depth=depth + 1)
    return merged
