"""Putting live values in place of those that wait."""

from collections.abc import Iterator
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
    """Body with the live value of each field that waits; None if one has none, or is inside a list."""
    readable = with_string_data(live)

    def filled(value: Any, path: tuple[str, ...]) -> Any:
        if not waits(value):
            return value
        if isinstance(value, dict) and UNKNOWN_KEYS not in value:
            return {key: filled(member, (*path, key)) for key, member in value.items()}
        found = at(readable, *path) if isinstance(value, Absent) else None
        if found is None:
            raise _NoLiveValue
        # Of a whole map or list, send only what was ours.
        owned = at(last_applied(live), *path) if isinstance(found, dict | list) else None
        return found if owned is None else owned

    try:
        return filled(body, ())
    except _NoLiveValue:
        return None


def with_last_values(value: Any, last: Any, *, everything: bool = False) -> Any:
    """For status and connection details: each field that waits, or with everything each field, keeps its last
    value or is left out. A list waits as a whole."""
    if not everything and not waits(value):
        return value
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
