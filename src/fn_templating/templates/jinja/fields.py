"""Reads fields, items and slices for a template.

`x.items` is always the key `items`, never the method. Reading a key that is not there gives an `Absent`, and so does
reading further from that. Each function tries plain indexing first, and works out the reason only if that fails.
"""

from collections.abc import Iterable
from typing import Any

from jinja2.environment import TemplateModule
from jinja2.runtime import LoopContext, TemplateReference
from jinja2.utils import Cycler, Namespace

from fn_templating.data.values.absent import Absent, AbsentUsed, carried, lost_with
from fn_templating.data.values.data import TextLike, real, type_name
from fn_templating.data.wire.decode import Origin, RequestMap, Sourced
from fn_templating.errors import Fault
from fn_templating.templates.jinja_internals import NAMESPACE_STORAGE

_MISSES = (LookupError, TypeError, AbsentUsed)
_ONLY_TEXT = frozenset((str,)).issuperset
_LOOP_FIELDS = (
    "index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed"
)
_OPEN_FIELDS = {LoopContext: frozenset(_LOOP_FIELDS.split()), Cycler: frozenset(("current", "next", "reset"))}


def field(start: Any, *keys: Any) -> Any:
    """Read `start.a.b` or `start[a][b]`, which mean the same."""
    value, steps = start, iter(keys)
    try:
        for key in steps:
            value = value[key]
    except _MISSES:
        path = (key, *steps)
        if isinstance(value, RequestMap) and _ONLY_TEXT(map(type, path)):
            return value.origin.absent(value.path + path, (key, value))
        return _step_by_step(start, keys)
    return value


# Reads of one or two keys are the most frequent calls of a render. These two functions do them in half the time.


def field_1(start: Any, key: Any) -> Any:
    try:
        return start[key]
    except _MISSES:
        return _missed(start, key, start, (key,))


def field_2(start: Any, first: Any, second: Any) -> Any:
    try:
        holder = start[first]
    except _MISSES:
        return field(start, first, second)
    try:
        return holder[second]
    except _MISSES:
        return _missed(holder, second, start, (first, second))


def field_or_none(holder: Any, key: str) -> Any:
    """Read a field that goes straight into `default`.

    A missing field that nothing could wait for gives None, which is quicker than making an `Absent` to throw away.
    """
    if type(holder) is RequestMap and type(holder.origin) is Origin:
        return holder.peek(key)
    return field_1(holder, key)


def _missed(holder: Any, key: Any, start: Any, keys: tuple[Any, ...]) -> Any:
    if type(key) is str and isinstance(holder, RequestMap):
        return holder.origin.absent((*holder.path, key), (key, holder))
    return _step_by_step(start, keys)


def _step_by_step(value: Any, keys: tuple[Any, ...]) -> Any:
    """Read the keys again one at a time, after plain indexing has failed."""
    if (absent := carried(keys)) is not None:
        return carried((value, absent))
    # `holder` is the last piece of request data on the way. It knows whether a field missing below it is waited for.
    # `since` holds the keys that were read after it.
    holder: Sourced | None = None
    since: tuple[Any, ...] = ()
    for key in keys:
        if isinstance(value, Sourced):
            holder, since = value, ()
        if isinstance(key, TextLike | float):
            key = _as_key(key)
        since += (key,)
        value = real(value)
        try:
            value = value[key]
        except _MISSES:
            value = _not_a_key(value, key, holder, since)
    return value


def _as_key(key: TextLike | float) -> Any:
    if isinstance(key, float):
        return int(key) if key.is_integer() else key
    return real(key)


def _not_a_key(value: Any, key: Any, holder: Sourced | None, path: tuple[Any, ...]) -> Any:
    """Decide what a read gives when `value` has no such key: an attribute of a Jinja object, an absence or a fault."""
    if isinstance(key, Absent):
        return key
    if not isinstance(key, str | int | None):
        raise Fault(f"{type_name(key)} cannot be a key or an index")
    if isinstance(value, dict) and isinstance(key, int) and str(key) in value:
        return value[str(key)]  # Keys in request data are all strings.
    if isinstance(value, Namespace | TemplateModule | LoopContext | Cycler) and isinstance(key, str):
        return _attribute(value, key)
    if isinstance(value, tuple) and key in getattr(value, "_fields", ()):
        return getattr(value, str(key))
    siblings: Iterable[object] = value if isinstance(value, dict) else ()
    if holder is not None:
        return holder.origin.absent((*holder.path, *path), (str(key), siblings))
    if not isinstance(value, dict | list | tuple | str | int | float | TemplateReference | None):
        raise Fault(f"{type_name(value)} has no field '{key}'")
    return Absent("(...)", path=path, misspelt=(str(key), siblings))


def _attribute(value: Any, name: str) -> Any:
    if name.startswith("__") or (name.startswith("_") and not isinstance(value, Namespace)):
        raise Fault(f"'{name}' is private")
    allowed = _OPEN_FIELDS.get(type(value))
    if (allowed is None or name in allowed) and name != NAMESPACE_STORAGE and hasattr(value, name):
        return getattr(value, name)
    exported = (
        [known for known in vars(value) if not known.startswith("_")]
        if isinstance(value, TemplateModule)
        else ()
    )
    return Absent(name=name, misspelt=(name, allowed or exported))


def sliced(value: Any, start: Any, stop: Any, step: Any) -> Any:
    """Read `value[start:stop:step]`."""
    value = real(value)
    if (absent := carried((value, start, stop, step), lost_with([value]))) is not None:
        return absent
    if not isinstance(value, str | list | tuple):
        raise Fault(f"{type_name(value)} cannot be sliced")
    return value[start:stop:step]
