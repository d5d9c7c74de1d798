"""Putting live values in place of those that wait.

rendered  {spec: {size: 3, host: <waits>}}
live      {spec: {size: 2, host: db-1}}
sent      {spec: {size: 3, host: db-1}}
"""

from collections.abc import Iterable
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Path
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import ConstantMap
from fn_templating.function.desired.last_applied import last_applied, with_string_data
from fn_templating.templates.documents.document import OMIT, UNKNOWN_KEYS

# The keys or indexes under which something waits, each with those further down. It is empty for an Absent.
_Waiting = dict[Any, "_Waiting"]
# Each step is a key, or a tuple of one item's name.
_LivePath = tuple[str | tuple[Any], ...]
_NEVER_WAITING = frozenset((str, int, bool, ConstantMap, RequestMap))


class _NoLiveValue(Exception):
    pass


def waits(value: Any) -> bool:
    """Whether a value that waits is anywhere in value."""
    return _waiting_in(value) is not None


def _waiting_in(value: Any) -> _Waiting | None:
    if isinstance(value, dict):
        pairs: Iterable[tuple[Any, Any]] = (
            () if isinstance(value, (ConstantMap, RequestMap)) else value.items()
        )
    elif isinstance(value, list):
        pairs = enumerate(value)
    else:
        return {} if isinstance(value, Absent) else None
    return {
        key: below
        for key, member in pairs
        if type(member) not in _NEVER_WAITING and (below := _waiting_in(member)) is not None
    } or None


def with_live_values(body: Any, live: Any) -> Any:
    """Body with the live value of each field that waits; None if one that is not optional has none."""
    if (waiting := _waiting_in(body)) is None:
        return body
    try:
        return _Filler(live).filled(body, waiting, with_string_data(live), ())
    except _NoLiveValue:
        return None


class _Filler:
    """Each method takes a part of the body, what waits in it, the same part of the live object, and its path."""

    def __init__(self, live: Any) -> None:
        self._live = live
        self._applied: Any = None

    def filled(self, value: Any, waiting: _Waiting, live: Any, path: _LivePath) -> Any:
        value = _shaped_like(value, live)
        if isinstance(value, dict):
            return self._map(value, waiting, live, path)
        if isinstance(value, list):
            return self._list(value, waiting, live, path)
        return self._whole(value, live, path)

    def _map(self, value: dict[Any, Any], waiting: _Waiting, live: Any, path: _LivePath) -> Any:
        made = dict(value)
        if (unknown := made.pop(UNKNOWN_KEYS, None)) is not None:
            more = self._whole(unknown, live if isinstance(live, dict) else None, path)
            made = made if more is OMIT else {**more, **made}
        for key, below in waiting.items():
            if key is not UNKNOWN_KEYS:
                made[key] = self.filled(value[key], below, at(live, key), (*path, key))
                if made[key] is OMIT:
                    del made[key]
        return made or OMIT

    def _list(self, value: list[Any], waiting: _Waiting, live: Any, path: _LivePath) -> Any:
        """An item that waits is paired with a live one by its name. If one cannot be, the live list stays."""
        names = {index: at(value[index], "name") for index in waiting}
        live_names = [at(item, "name") for item in live] if isinstance(live, list) else []
        if live is not None and not all(
            isinstance(n, str) and live_names.count(n) == 1 for n in names.values()
        ):
            return self._owned(path) or live
        items = list(value)
        for index, name in names.items():
            items[index] = self.filled(value[index], waiting[index], _named(live, name), (*path, (name,)))
        return [item for item in items if item is not OMIT] or OMIT

    def _whole(self, absent: Absent, live: Any, path: _LivePath) -> Any:
        if live is None:
            if absent.optional:
                return OMIT
            raise _NoLiveValue
        owned = self._owned(path) if isinstance(live, (dict, list)) else None
        return live if owned is None else owned

    def _owned(self, path: _LivePath) -> Any:
        """Our part of a live map or list. That is slow to work out, and a scalar does not need it."""
        if self._applied is None:
            self._applied = last_applied(self._live)
        value = self._applied
        for step in path:
            value = at(value, step) if isinstance(step, str) else _named(value, step[0])
        return value


def _shaped_like(value: Any, live: Any) -> Any:
    """A value that waits and is printed with `to_yaml | indent` is read as a map, but may be a list or a scalar."""
    is_only_unknown = isinstance(value, dict) and len(value) == 1 and UNKNOWN_KEYS in value
    return value[UNKNOWN_KEYS] if is_only_unknown and not isinstance(live, dict | None) else value


def _named(items: Any, name: Any) -> Any:
    return next((item for item in items or () if at(item, "name") == name), None)


def with_last_values(value: Any, last: Any, *, everything: bool = False) -> Any:
    """For status and connection details: each field that waits keeps its last value, or is left out.

    With everything, all fields count as waiting. A list waits as a whole.
    """
    if not everything and not waits(value):
        return value
    value = _shaped_like(value, last)
    if not isinstance(value, dict):
        return OMIT if last is None else last
    made = last.copy() if UNKNOWN_KEYS in value and isinstance(last, dict) else {}
    for key, member in value.items():
        if (
            key is not UNKNOWN_KEYS
            and (kept := with_last_values(member, at(last, key), everything=everything)) is not OMIT
        ):
            made[key] = kept
    return made or OMIT


def waiting_paths(value: Any, path: Path = (), *, everything: bool = False) -> list[Path]:
    """The path of each field that waits, or with everything of each field. A list counts as one field."""
    waiting = None if everything else _waiting_in(value)
    return _paths(value, waiting, path) if everything or waiting is not None else []


def _paths(value: Any, waiting: _Waiting | None, path: Path) -> list[Path]:
    if not isinstance(value, dict) or UNKNOWN_KEYS in value:
        return [path]
    followed = dict.fromkeys(value) if waiting is None else waiting
    return [found for key, below in followed.items() for found in _paths(value[key], below, (*path, key))]
