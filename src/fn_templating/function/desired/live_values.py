"""Putting live values in place of those that wait."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Path
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import ConstantMap
from fn_templating.function.desired.last_applied import last_applied, with_string_data
from fn_templating.templates.documents.document import OMIT, UNKNOWN_KEYS


class _NoLiveValue(Exception):
    pass


def waits(value: Any) -> bool:
    """Whether a value that waits is anywhere in value."""
    if isinstance(value, ConstantMap | RequestMap):
        return False
    if isinstance(value, dict):
        return any(map(waits, value.values()))
    return any(map(waits, value)) if isinstance(value, list) else isinstance(value, Absent)


def with_live_values(body: Any, live: Any) -> Any:
    """Body with the live value of each field that waits; None if one that is not optional has none."""
    try:
        return _filled(body, with_string_data(live), functools.cache(lambda: last_applied(live)))
    except _NoLiveValue:
        return None


def _filled(value: Any, live: Any, applied: Callable[[], Any]) -> Any:
    """applied gives the part of live that is ours, which is slow to work out and often not needed."""
    if not waits(value):
        return value
    value = _shaped_like(value, live)
    if isinstance(value, dict):
        made = dict(_whole(value[UNKNOWN_KEYS], live, applied, {})) if UNKNOWN_KEYS in value else {}
        for key, member in value.items():
            if key is not UNKNOWN_KEYS:
                made[key] = _filled(member, at(live, key), lambda key=key: at(applied(), key))  # type: ignore[misc]
        return {key: member for key, member in made.items() if member is not OMIT} or OMIT
    if not isinstance(value, list):
        return _whole(value, live, applied, OMIT)
    names = [name if isinstance(name := at(item, "name"), str) else None for item in value if waits(item)]
    live_names = [at(item, "name") for item in live] if isinstance(live, list) else []
    if live is not None and not all(name is not None and live_names.count(name) == 1 for name in names):
        return applied() or live
    items = (
        _filled(item, _named(live, item), lambda item=item: _named(applied(), item))  # type: ignore[misc]
        for item in value
    )
    return [item for item in items if item is not OMIT] or OMIT


def _shaped_like(value: Any, live: Any) -> Any:
    """A value that waits and is printed with `to_yaml | indent` is read as a map, but may be a list or a scalar."""
    is_only_unknown = isinstance(value, dict) and len(value) == 1 and UNKNOWN_KEYS in value
    return value[UNKNOWN_KEYS] if is_only_unknown and not isinstance(live, dict | None) else value


def _whole(absent: Absent, live: Any, applied: Callable[[], Any], nothing: Any) -> Any:
    if live is None or (nothing == {} and not isinstance(live, dict)):
        if absent.optional:
            return nothing
        raise _NoLiveValue
    owned = applied() if isinstance(live, dict | list) else None
    return live if owned is None else owned


def _named(items: Any, like: Any) -> Any:
    name = at(like, "name")
    return (
        next((item for item in items or () if at(item, "name") == name), None)
        if isinstance(name, str)
        else None
    )


def with_last_values(value: Any, last: Any, *, everything: bool = False) -> Any:
    """For status and connection details: each field that waits, or with everything each field, keeps its last
    value or is left out. A list waits as a whole."""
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


def waiting_paths(value: Any, path: Path = (), *, everything: bool = False) -> Iterator[Path]:
    if isinstance(value, dict) and UNKNOWN_KEYS not in value:
        for key, member in value.items():
            yield from waiting_paths(member, (*path, key), everything=everything)
    elif everything or waits(value):
        yield path
