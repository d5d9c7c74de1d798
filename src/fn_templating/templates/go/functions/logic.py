"""sprig's defaults, conditions and questions about types. A value is empty to sprig just when it is false to Python."""

import math
from collections.abc import Hashable
from typing import Any

from fn_templating.data.values.data import check_size
from fn_templating.errors import Fault
from fn_templating.templates.go import types
from fn_templating.templates.go.functions.table import table


def default(fallback: Any, *given: Any) -> Any:
    return given[0] if given and given[0] else fallback


def empty(value: Any) -> bool:
    return not value


def coalesce(*values: Any) -> Any:
    return next(filter(None, values), None)


def all_(*values: Any) -> bool:
    return all(values)


def any_(*values: Any) -> bool:
    return any(values)


def ternary(if_true: Any, if_false: Any, condition: bool) -> Any:
    return if_true if condition else if_false


def fail(message: str) -> str:
    raise Fault(message)


def type_of(value: Any) -> str:
    return types.type_of(value)


def type_is(name: str, value: Any) -> bool:
    return types.type_of(value) == name


def type_is_like(name: str, value: Any) -> bool:
    return types.type_of(value) in (name, f"*{name}")


def kind_of(value: Any) -> str:
    return types.kind_of(value)


def kind_is(name: str, value: Any) -> bool:
    return types.kind_of(value) == name


def identity(value: Any) -> Hashable:
    """Make a hashable key for a value. Two keys are equal just when Go's reflect.DeepEqual holds for the values.

    Types count, so 1 as an int differs from 1 as an int64.
    """
    if isinstance(value, dict | list):
        check_size(value)
    return _identity(value)


def _identity(value: Any) -> Hashable:
    if isinstance(value, str):
        return value
    content: Hashable
    if isinstance(value, dict):
        content = frozenset((key, _identity(member)) for key, member in value.items())
    elif isinstance(value, list):
        content = tuple(map(_identity, value))
    elif isinstance(value, types.GoStruct):
        content = tuple(map(_identity, vars(value).values()))
    else:
        content = object() if isinstance(value, float) and math.isnan(value) else value
    return types.type_of(value), types.is_nil(value), content


def deep_equal(left: Any, right: Any) -> bool:
    return types.type_of(left) == types.type_of(right) and identity(left) == identity(right)


FUNCTIONS = table(
    *(default, empty, coalesce, all_, any_, ternary, fail),
    *(type_of, type_is, type_is_like, kind_of, kind_is, deep_equal),
)
