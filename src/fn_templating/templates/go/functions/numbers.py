"""sprig's arithmetic: on int64 with overflow, and on decimals for the functions that end in f."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from fn_templating.errors import Fault
from fn_templating.templates.go.functions.casts import decimal_or_zero, to_float64, to_int64, wrapped
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.go.printing import sprint_value
from fn_templating.templates.go.types import GoInt, IntList
from fn_templating.templates.helpers.lists import range_
from fn_templating.templates.helpers.text import joined

_OCTAL = re.compile(r"[-+]?[0-7]+")
_QUOTIENT_SCALE = 10**16


def int_(value: Any) -> GoInt:
    return GoInt(to_int64(value))


def atoi(text: str) -> GoInt:
    return GoInt(decimal_or_zero(text))


def to_decimal(value: Any) -> int:
    text = sprint_value(value)
    number = int(text, 8) if _OCTAL.fullmatch(text) else 0
    return number if number == wrapped(number) else 0


def add(*values: Any) -> int:
    return wrapped(sum(map(to_int64, values)))


def add1(value: Any) -> int:
    return wrapped(to_int64(value) + 1)


def sub(left: Any, right: Any) -> int:
    return wrapped(to_int64(left) - to_int64(right))


def mul(first: Any, *others: Any) -> int:
    product = to_int64(first)
    for other in others:
        product = wrapped(product * to_int64(other))
    return product


def div(left: Any, right: Any) -> int:
    dividend, divisor = to_int64(left), to_int64(right)
    if not divisor:
        raise Fault("integer divide by zero")
    quotient = abs(dividend) // abs(divisor)
    return wrapped(quotient if (dividend < 0) == (divisor < 0) else -quotient)


def mod(left: Any, right: Any) -> int:
    return wrapped(to_int64(left) - div(left, right) * to_int64(right))


def max_(first: Any, *others: Any) -> int:
    return max(map(to_int64, (first, *others)))


def min_(first: Any, *others: Any) -> int:
    return min(map(to_int64, (first, *others)))


def _extreme(choose: Callable[..., float], infinity: float, values: tuple[Any, ...]) -> float:
    numbers = list(map(to_float64, values))
    if infinity not in numbers and any(map(math.isnan, numbers)):
        return math.nan
    ordinary = (number for number in numbers if not math.isnan(number))
    return choose(ordinary, key=lambda number: (number, math.copysign(1, number)))


def maxf(first: Any, *others: Any) -> float:
    return _extreme(max, math.inf, (first, *others))


def minf(first: Any, *others: Any) -> float:
    return _extreme(min, -math.inf, (first, *others))


def _exactly(operation: Callable[[Any, Any], Any], *values: Any) -> float:
    """Apply an operation to the numbers as exact decimals, so that 0.1 and 0.2 add up to 0.3."""
    from fractions import Fraction

    numbers = list(map(to_float64, values))
    if not all(map(math.isfinite, numbers)):
        raise Fault("infinity and NaN are not decimals")
    result, *others = (Fraction(repr(number)) for number in numbers)
    for other in others:
        result = operation(result, other)
    try:
        return float(result)
    except OverflowError:
        return math.inf if result > 0 else -math.inf


def _quotient(dividend: Any, divisor: Any) -> Any:
    if not divisor:
        raise Fault("decimal division by 0")
    exact = dividend / divisor
    rounded = (abs(exact) * _QUOTIENT_SCALE * 2 + 1) // 2
    return type(exact)(rounded if exact > 0 else -rounded, _QUOTIENT_SCALE)


def addf(*values: Any) -> float:
    return _exactly(operator.add, 0, *values)


def add1f(value: Any) -> float:
    return _exactly(operator.add, value, 1)


def subf(first: Any, *others: Any) -> float:
    return _exactly(operator.sub, first, *others)


def mulf(first: Any, *others: Any) -> float:
    return _exactly(operator.mul, first, *others)


def divf(first: Any, *others: Any) -> float:
    return _exactly(_quotient, first, *others)


def _whole(number: float, direction: Callable[[float], int]) -> float:
    return math.copysign(direction(number), number) if math.isfinite(number) else number


def floor(value: Any) -> float:
    return _whole(to_float64(value), math.floor)


def ceil(value: Any) -> float:
    return _whole(to_float64(value), math.ceil)


def round_(value: Any, places: int, *up_from: float) -> float:
    scale = float(f"1e{places}")
    scaled = scale * to_float64(value)
    goes_up = math.modf(scaled)[0] >= (up_from[0] if up_from else 0.5)
    return _whole(scaled, math.ceil if goes_up else math.floor) / scale if scale else math.nan


def until_step(start: int, stop: int, step: int) -> IntList:
    return IntList(map(GoInt, range_(start, stop, step) if step else ()))


def until(count: int) -> IntList:
    return until_step(0, count, -1 if count < 0 else 1)


def seq(*bounds: int) -> str:
    if not 1 <= len(bounds) <= 3:
        return ""
    start, end = bounds[0] if len(bounds) > 1 else 1, bounds[-1]
    direction = -1 if end < start else 1
    step = bounds[1] if len(bounds) == 3 else direction
    return joined(map(str, until_step(start, wrapped(end + direction), step)), " ")


FUNCTIONS = table(
    *(int_, atoi, to_decimal, add, add1, sub, mul, div, mod, max_, min_, maxf, minf),
    *(addf, add1f, subf, mulf, divf, floor, ceil, round_, until, until_step, seq),
    int64=to_int64,
    float64=to_float64,
    biggest=max_,
)
