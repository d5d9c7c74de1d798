"""Fits what a Jinja template passes to the types that a helper declares.

The helpers themselves take clean arguments, so Go's functions call them with no conversion in between.
"""

import enum
import functools
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fn_templating.data.values.absent import Absent, AbsentUsed, carried
from fn_templating.data.values.data import as_text, is_left_out, real, type_name
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.errors import Fault

Helper = Callable[..., Any]
H = TypeVar("H", bound=Helper)


class Operands(enum.Enum):
    """Says which arguments of a helper are its data, as opposed to options such as a separator.

    When an argument is absent, this decides whether it can be skipped, and how much data an absent result loses.
    """

    # Only the first argument is data. This is the default.
    FIRST = enum.auto()
    # All arguments are data, as in `merge`. One that is optional and absent is skipped.
    COMBINED = enum.auto()
    # The first argument is data and the others say what to remove from it, as in `omit`. If one of those is optional
    # and absent, it removes nothing.
    REDUCED = enum.auto()
    # All arguments are data and none can be skipped, as in `zip`.
    ALL = enum.auto()
    # The arguments after the first are the data, as in `format`.
    AFTER_FIRST = enum.auto()


def operands(which: Operands) -> Callable[[H], H]:
    """Make a decorator that records which of a helper's arguments are its data."""

    def mark(helper: H) -> H:
        helper.operands = which  # type: ignore[attr-defined]
        return helper

    return mark


def wrong_type(wanted: str, value: object, hint: str | None = None) -> Exception:
    if isinstance(value, Absent):
        return AbsentUsed(value)
    return Fault(f"expected {wanted}, not {type_name(value)}", hint=hint)


def as_number(value: object) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong_type("a number", value, "use | int or | float" if isinstance(value, str) else None)
    if isinstance(value, float) and not math.isfinite(value):
        raise Fault("expected a finite number")
    return value


def as_whole(value: object) -> int:
    number = as_number(value)
    if number != int(number):
        raise Fault("expected a whole number, not a fraction", hint="use | round or | int")
    return int(number)


def as_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type("true or false", value)
    return value


def as_list(value: object) -> list[Any]:
    """The items of a list, or the keys of a map. Optional absent items are left out."""
    if isinstance(value, RequestList):
        return value
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise wrong_type("a list", value)
    return [item for item in value if not is_left_out(item)]


def as_map(value: object) -> dict[str, Any]:
    """A map. Optional absent members are left out."""
    if isinstance(value, RequestMap):
        return value
    if not isinstance(value, dict):
        raise wrong_type("a map", value)
    return {key: member for key, member in value.items() if not is_left_out(member)}


def _as_is(value: object) -> object:
    return value


def _or_none(convert: Helper) -> Helper:
    return lambda value: None if value is None else convert(value)


_CONVERTERS: dict[Any, Helper] = {
    str: as_text,
    int: as_whole,
    float: as_number,
    bool: as_flag,
    list[Any]: as_list,
    dict[str, Any]: as_map,
}
_CONVERTERS |= {kind | None: _or_none(convert) for kind, convert in _CONVERTERS.items()}


def _converting(helper: Helper) -> Helper:
    """Wrap a helper so that each argument is checked and converted according to its parameter's annotation."""
    parameters = inspect.signature(helper).parameters.values()
    named = {p.name: _CONVERTERS.get(p.annotation, _as_is) for p in parameters}
    leading = [named[p.name] for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    further = next((named[p.name] for p in parameters if p.kind is p.VAR_POSITIONAL), _as_is)

    @functools.wraps(helper)
    def converted(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and leading and not kwargs:
            return helper(leading[0](args[0]))
        values = [convert(value) for convert, value in zip(leading, args, strict=False)]
        if len(args) > len(leading):
            values += map(further, args[len(leading) :])
        if kwargs:
            kwargs = {name: named.get(name, _as_is)(value) for name, value in kwargs.items()}
        return helper(*values, **kwargs)

    return converted


def table(*helpers: Helper, **renamed: Helper) -> dict[str, Helper]:
    """Map the names that templates use to helpers that convert their arguments. `int_` gets the name `int`."""
    named = {helper.__name__.removesuffix("_"): helper for helper in helpers} | renamed
    return {name: _converting(helper) for name, helper in named.items()}


def members(items: list[Any], attribute: str | None) -> list[Any]:
    """Return what each item holds under the dotted path `attribute`, or the items themselves if that is None.

    Raises AbsentUsed if any of the results is absent.
    """
    steps = [] if attribute is None else attribute.split(".")
    for step in steps:
        items = [_member(item, step) for item in items]
    items = list(map(real, items))
    if (absent := carried(items)) is not None:
        raise AbsentUsed(absent)
    return items


def _member(item: Any, step: str) -> Any:
    try:
        return item[int(step)] if isinstance(item, list | tuple) else item[step]
    except (LookupError, TypeError, ValueError):
        if isinstance(item, RequestMap):
            return item.origin.absent((*item.path, step), (step, item))
        return Absent(f"the attribute '{step}' of an item")
