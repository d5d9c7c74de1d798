"""Durations

A duration is written as in Go and Kubernetes: `300ms`, `1.5h`, `2h45m`. There is no unit of days.
"""

import re
from typing import Any

from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import as_number, table

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE

_UNITS = {"ns": 1, "us": 10**3, "\xb5s": 10**3, "\u03bcs": 10**3, "ms": 10**6}
_UNITS |= {"s": SECOND, "m": MINUTE, "h": HOUR}
_TERM = re.compile(rf"(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?({'|'.join(_UNITS)})")
_DURATION = re.compile(rf"[-+]?(?:0|(?:{_TERM.pattern})+)")
_LONGEST = 256


def parse(text: str) -> int:
    """A duration in nanoseconds."""
    if len(text) <= _LONGEST and _DURATION.fullmatch(text):
        total = 0
        for whole, fraction, unit in _TERM.findall(text):
            digits = fraction[:18]
            total += int(whole or 0) * _UNITS[unit] + int(
                int(digits or 0) * (_UNITS[unit] / 10 ** len(digits))
            )
        total = -total if text[0] == "-" else total
        if -(2**63) <= total < 2**63:
            return total
    raise Fault("invalid duration", hint="a duration looks like 90s or 1h30m; write days as hours")


def _decimal(amount: int, unit: int) -> str:
    whole, fraction = divmod(amount, unit)
    return f"{whole}.{str(unit + fraction)[1:]}".rstrip("0").rstrip(".") if fraction else str(whole)


def to_text(nanoseconds: int) -> str:
    sign, amount = "-" if nanoseconds < 0 else "", abs(nanoseconds)
    if 0 < amount < SECOND:
        unit = "ns" if amount < 10**3 else "\xb5s" if amount < 10**6 else "ms"
        return sign + _decimal(amount, _UNITS[unit]) + unit
    hours = f"{amount // HOUR}h" if amount >= HOUR else ""
    minutes = f"{amount % HOUR // MINUTE}m" if amount >= MINUTE else ""
    return f"{sign}{hours}{minutes}{_decimal(amount % MINUTE, SECOND)}s"


def nanoseconds_of(value: object) -> int:
    """A duration given as text, or as a number of seconds."""
    return parse(value) if isinstance(value, str) else round(as_number(value) * SECOND)


def duration(value: Any) -> str:
    """Write seconds, or a duration, in the form that Kubernetes stores.

    {{ 5400 | duration }} -> "1h30m0s"
    {{ "90m" | duration }} -> "1h30m0s"
    """
    return to_text(nanoseconds_of(value))


def duration_seconds(value: Any) -> int | float:
    """The number of seconds in a duration.

    {{ "1h30m" | duration_seconds }} -> 5400
    {{ "250ms" | duration_seconds }} -> 0.25
    """
    amount = nanoseconds_of(value)
    return amount / SECOND if amount % SECOND else amount // SECOND


HELPERS = table(duration, duration_seconds)
