"""Runs a template's calls of methods and macros, and gives its loops their items.

Strings, lists and maps have only the methods in the tables here, so a template cannot reach the rest of Python.
"""

import re
import string
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from jinja2.runtime import LoopContext
from jinja2.utils import Cycler

from fn_templating import limits
from fn_templating.data.values.absent import Absent, carried
from fn_templating.data.values.data import TextLike, as_text, check_size, is_left_out, real, type_name
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.errors import Fault, LimitFault, did_you_mean
from fn_templating.templates.helpers import HELPERS
from fn_templating.templates.helpers.arguments import Helper, Operands, operands
from fn_templating.templates.helpers.text import strip_set
from fn_templating.templates.jinja import absence
from fn_templating.templates.jinja.fields import field
from fn_templating.templates.jinja.operators import check_search
from fn_templating.templates.jinja.wrapper import result_of, sees_everything, wrapped

# These methods put their arguments into a list or a map.
STORING_METHODS = ("append", "extend", "insert", "setdefault", "update")
_MOST_COMPARISONS = 10**9
_ITERABLE = (list, dict, Absent, tuple, str)


class _Formatter(string.Formatter):
    """Does the work of `str.format`, but reads fields as a template does, and holds widths to the limits."""

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
        first, *keys = [
            int(part) if part.isdecimal() else part for part in re.findall(r"[^.\[\]]+", field_name)
        ]
        return field(self.get_value(first, args, kwargs), *keys), first

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return value if conversion is None else as_text(value)

    def format_field(self, value: Any, format_spec: str) -> str:
        text = as_text(value)
        limits.reserve(len(text) + sum(int(width) for width in re.findall(r"\d+", format_spec)))
        return (
            format(value if isinstance(value, int | float) and type(value) is not bool else text, format_spec)
            if format_spec
            else text
        )


def _padding(name: str) -> Helper:
    def pad(text: str, width: int, *fill: str) -> Any:
        limits.reserve(width)
        return getattr(text, name)(width, *fill)

    return pad


def _stripping(name: str) -> Helper:
    return lambda text, characters=None: getattr(text, name)(characters and strip_set(characters))


def _backwards(name: str) -> Helper:
    def search(text: str, *args: Any, **kwargs: Any) -> Any:
        # Python's search from the right is quadratic, and cannot be interrupted.
        if (
            len(text) * sum(len(part) for part in (*args, *kwargs.values()) if isinstance(part, str))
            > _MOST_COMPARISONS
        ):
            raise LimitFault(f"{name} would pass the limit of {_MOST_COMPARISONS} comparisons")
        return getattr(text, name)(*args, **kwargs)

    return search


def _searching(name: str) -> Helper:
    def search(items: Any, member: Any) -> Any:
        check_search(items, member)
        return getattr(items, name)(member)

    return search


def _changing(name: str) -> Helper:
    @sees_everything  # An absent value may be stored, and counts when it is printed.
    def change(target: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, RequestMap | RequestList):
            raise Fault("request data is read-only", hint="change a copy: x.copy(), or x | merge(...)")
        if name in ("extend", "update") and args and isinstance(args[0], Absent):
            # What was to be added is not known, so whatever prints the whole must wait or fail.
            args = ([args[0]] if name == "extend" else {args[0]: args[0]},) if args[0].waits else ((),)
        elif name in ("sort", "remove"):
            check_size(target)
        if name == "update" and target and len(args) < 2:
            # An optional value that is absent does not replace one that is there.
            given = dict(*args, **kwargs)
            args, kwargs = ({k: v for k, v in given.items() if k not in target or not is_left_out(v)},), {}
        result = getattr(target, name)(*args, **kwargs)
        if not len(target) % 1024 or name in ("extend", "update"):
            limits.reserve_items(len(target))
        return result

    return change


def new_map(start: Any = (), /, **more: Any) -> dict[Any, Any]:
    """Make the map for a template's `dict(...)`, with the same rules for absent values as `update` has."""
    made: dict[Any, Any] = {}
    _MAP["update"](made, start)
    if more:
        _MAP["update"](made, more)
    return made


@sees_everything
def _get(mapping: Any, key: Any, default: Any = absence.NO_DEFAULT) -> Any:
    return absence.get(mapping, key, default=default)


def _all_wrapped(methods: dict[str, Helper]) -> dict[str, Helper]:
    return {name: wrapped(name, method) for name, method in methods.items()}


@operands(Operands.AFTER_FIRST)
def _format(text: str, /, *args: Any, **kwargs: Any) -> str:
    return _Formatter().vformat(text, args, kwargs)


@operands(Operands.AFTER_FIRST)
def _join(separator: str, items: Any) -> Any:
    return HELPERS["join"](items, separator)


_PLAIN_TEXT_METHODS = """capitalize casefold count endswith find index isalnum isalpha isdigit islower isnumeric
    isspace isupper lower partition removeprefix removesuffix split splitlines startswith swapcase title upper"""
_TEXT = _all_wrapped(
    {name: getattr(str, name) for name in _PLAIN_TEXT_METHODS.split()}
    | {name: _backwards(name) for name in ("rfind", "rpartition", "rsplit")}
    | {name: _stripping(name) for name in ("strip", "lstrip", "rstrip")}
    | {name: _padding(name) for name in ("center", "ljust", "rjust", "zfill")}
    | {
        "format": _format,
        "join": _join,
        "replace": HELPERS["replace"],
    }
)
_MAP = _all_wrapped(
    {name: _changing(name) for name in ("clear", "pop", "setdefault", "update")}
    | {
        "copy": absence.copying(lambda mapping: mapping.copy()),
        "get": _get,
        "items": lambda mapping: list(absence.present(mapping).items()),
        "keys": lambda mapping: [*absence.present(mapping)],
        "values": lambda mapping: list(absence.present(mapping).values()),
    }
)
_LIST = _all_wrapped(
    {
        name: _changing(name)
        for name in ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort")
    }
    | {"copy": list, "count": _searching("count"), "index": _searching("index")}
)


def call_method(target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Run `target.name(...)` for a template."""
    if isinstance(target, dict):
        if name == "items" and not args and not kwargs:  # By far the most used, and it needs no guard.
            limits.reserve_items(len(pairs := list(absence.present(target).items())))
            return pairs
        methods = _MAP
    elif isinstance(target, str | TextLike):
        methods = _TEXT
    elif isinstance(target, list | tuple):
        methods = _LIST
    elif isinstance(target, Absent):
        if name in STORING_METHODS and not target.waits:
            raise Fault(
                f"{name}: {target.spelling} is absent", hint="start from | default([]) or | default({})"
            )
        if name == "get":
            return _MAP[name](target, *args, **kwargs)
        return result_of(name, carried((target, *args)))
    elif isinstance(target, Cycler | LoopContext):
        return wrapped(name, sees_everything(partial(callable_of(field(target, name)))))(*args, **kwargs)
    else:
        return callable_of(field(target, name))(*args, **kwargs)
    if name in methods:
        return methods[name](target, *args, **kwargs)
    return _stored_macro(target, name, methods)(*args, **kwargs)


def _stored_macro(target: Any, name: str, methods: dict[str, Helper]) -> Any:
    """A name that is no method can still be called if it is a key under which a map holds a macro."""
    if isinstance(target, dict) and name in target:
        return callable_of(target[name])
    hint = f"it is a filter: write | {name}" if name in HELPERS else did_you_mean(name, methods)
    raise Fault(f"{type_name(target)} has no method '{name}'", hint=hint)


def callable_of(function: Any) -> Any:
    """Give back a value that a template calls, or raise a fault that says why it cannot be called.

    Calling it is safe, because the only callables that a template can hold are macros and those of Jinja's loop
    tools.
    """
    if isinstance(function, Absent):
        hint = function.advice or (did_you_mean(*function.misspelt) if function.misspelt else None)
        raise Fault(f"there is no function or macro '{function.spelling}'", hint=hint)
    if not callable(function):
        raise Fault(f"{type_name(function)} cannot be called")
    return function


def items_of(value: Any) -> Any:
    """Give the items that a for loop goes through. Null counts as empty, and optional absent items are skipped."""
    if isinstance(value, _ITERABLE):
        return absence.present(value)
    if value is None:
        return ()
    if isinstance(value, TextLike):
        return real(value)
    raise Fault(f"a for loop cannot go through {type_name(value)}", hint="for a count, use range(n)")


def pairs_of(value: Any) -> Any:
    """Give the items for a loop with several variables. A bare map is refused, as its keys would be unpacked."""
    if isinstance(value, dict):
        raise Fault("a for loop over a map gives only its keys", hint="write .items()")
    return items_of(value)


def unpacked(value: Any, count: int) -> Any:
    """Give what `set a, b = value` unpacks. If the value is absent, every variable is absent."""
    return (value,) * count if isinstance(value, Absent) else value
