"""Numbers and booleans

A conversion that fails is an error, unless you give a default.
"""

import math
import re
from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import as_text, type_name
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import as_number, members, table, wrong_type

_REQUIRED: Any = ...
_LONGEST_NUMBER = 400
_MOST_PLACES = 300
_DECIMAL = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def _instead(default: Any, value: object, wanted: str) -> Any:
    if default is _REQUIRED:
        subject = "this string" if isinstance(value, str) else type_name(value)
        raise Fault(f"{subject} cannot be read as {wanted}", hint="if that is expected, give default=...")
    return default


def _finite(value: object) -> float | None:
    if isinstance(value, int | float) or (isinstance(value, str) and _DECIMAL.fullmatch(value.strip())):
        number = float(value)
        return number if math.isfinite(number) else None
    return None


def int_(value: Any, default: Any = _REQUIRED, base: int = 10) -> Any:
    """Turn a value into a whole number, dropping any fraction.

    {{ "42" | int }} -> 42
    {{ 3.9 | int }} -> 3
    {{ "ff" | int(base=16) }} -> 255
    {{ "many" | int(default=1) }} -> 1
    """
    if isinstance(value, int):
        return int(value)
    if isinstance(value, str) and len(value) <= _LONGEST_NUMBER:
        try:
            return int(value, base)
        except ValueError:
            pass
    number = _finite(value) if base == 10 else None
    return _instead(default, value, "a whole number") if number is None else int(number)


def float_(value: Any, default: Any = _REQUIRED) -> Any:
    """Turn a value into a number that may have a fraction.

    {{ "0.5" | float }} -> 0.5
    {{ "half" | float(default=0.25) }} -> 0.25
    """
    number = _finite(value)
    return _instead(default, value, "a number") if number is None else number


def bool_(value: Any, default: Any = _REQUIRED) -> Any:
    """Read `true`, `yes`, `on` or `1`, and their opposites, in any case.

    {{ "True" | bool }} -> true
    {{ "no" | bool }} -> false
    """
    flag = _BOOLEANS.get(as_text(value).strip().lower()) if isinstance(value, str | int | float) else None
    return _instead(default, value, "true or false") if flag is None else flag


def round_(number: float, precision: int = 0, method: str = "common") -> int | float:
    """Round to `precision` decimal places: `common` takes halves away from zero; `ceil` and `floor` one way.

    {{ 2.5 | round }} -> 3
    {{ 2.675 | round(2) }} -> 2.68
    {{ 2.19 | round(1, "floor") }} -> 2.1
    """
    import decimal

    roundings = {"common": decimal.ROUND_HALF_UP, "ceil": decimal.ROUND_CEILING, "floor": decimal.ROUND_FLOOR}
    if method not in roundings:
        raise Fault('the method must be "common", "ceil" or "floor"')
    if abs(precision) > _MOST_PLACES:
        raise LimitFault(f"the precision passes the limit of {_MOST_PLACES} places")
    exact = decimal.Context(prec=decimal.MAX_PREC, rounding=roundings[method])
    rounded = exact.quantize(decimal.Decimal(str(number)), decimal.Decimal(f"1e{-precision}"))
    return float(rounded) if precision > 0 else int(rounded)


def ceil(number: float) -> int:
    """Round up to a whole number.

    {{ 1.2 | ceil }} -> 2
    """
    return math.ceil(number)


def floor(number: float) -> int:
    """Round down to a whole number.

    {{ 1.8 | floor }} -> 1
    """
    return math.floor(number)


def sum_(items: list[Any], attribute: str | None = None, start: Any = 0) -> Any:
    """Add up numbers, or one `attribute` of each item; with a list as `start`, join lists.

    {{ [1, 2, 3] | sum }} -> 6
    {{ [[1], [2]] | sum(start=[]) }} -> [1, 2]
    """
    terms = [start, *members(items, attribute)]
    if not isinstance(start, list):
        return sum(map(as_number, terms))
    for term in terms:
        if not isinstance(term, list | tuple):
            raise wrong_type("a list", term)
    limits.reserve_items(sum(map(len, terms)))
    return [item for term in terms for item in term]


HELPERS = table(int_, float_, bool_, round_, ceil, floor, sum_)
