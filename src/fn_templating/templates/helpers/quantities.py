"""Kubernetes quantities

A quantity is a number with an optional suffix: `500m`, `2Gi`, `1.5G`, `1e3`.
"""

import math
import re
from typing import TYPE_CHECKING

from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import table

if TYPE_CHECKING:
    from fractions import Fraction

_NANO = 10**9
# Each unit in billionths, which is as fine as Kubernetes counts.
_DECIMAL_UNITS = {unit: 1000**power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"))}
_BINARY_UNITS = {f"{letter}i": _NANO * 1024**power for power, letter in enumerate("KMGTPE", 1)}
_UNITS = _DECIMAL_UNITS | _BINARY_UNITS
_QUANTITY = re.compile(
    r"([-+]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40}))(?:([eE][-+]?\d\d?)|(\w{0,2}))", re.ASCII
)


def _amount(text: str, unit: str) -> "Fraction":
    from fractions import Fraction

    if unit not in _UNITS:
        raise Fault(f"the unit must be one of {', '.join(filter(None, _UNITS))}")
    match = _QUANTITY.fullmatch(text)
    if not match or (match[3] or "") not in _UNITS:
        raise Fault("invalid quantity", hint="a quantity looks like 500m, 2Gi or 1.5G")
    return Fraction(match[1] + (match[2] or "")) * Fraction(_UNITS[match[3] or ""], _UNITS[unit])


def quantity(value: str, unit: str = "") -> int | float:
    """The number that a quantity stands for, or how many of `unit` it is.

    {{ "500m" | quantity }} -> 0.5
    {{ "2Gi" | quantity("Mi") }} -> 2048
    """
    amount = _amount(value, unit)
    return int(amount) if amount.denominator == 1 else float(amount)


def to_quantity(value: str, unit: str | None = None) -> str:
    """Write a number as a quantity: in the largest unit that fits exactly, or rounded up to whole `unit`s.

    {{ (("512Mi" | quantity) * 4) | to_quantity }} -> "2Gi"
    {{ (0.1 * 3) | to_quantity }} -> "300m"
    {{ "1G" | to_quantity("Mi") }} -> "954Mi"
    """
    # Rounding to billionths first drops the noise of floating-point arithmetic.
    nanos = round(_amount(value, "n"))
    if unit is not None:
        return f"{math.ceil(_amount(f'{nanos}n', unit))}{unit}"
    fitting = max((name for name in _UNITS if nanos % _UNITS[name] == 0), key=_UNITS.__getitem__)
    return f"{nanos // _UNITS[fitting]}{fitting}" if nanos else "0"


HELPERS = table(quantity, to_quantity)
