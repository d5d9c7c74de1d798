"""sprig's conversions. They never fail: what makes no sense as a number is 0."""

import math
import re
from typing import Any

from fn_templating import limits
from fn_templating.data.values.marked import RequestText
from fn_templating.templates.go.printing import sprint_value
from fn_templating.templates.go.types import Byte, StringList
from fn_templating.templates.helpers.text import from_bytes

LOWEST, HIGHEST = -(2**63), 2**63 - 1
_LONGEST_NUMBER = 1000
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_INTEGER = re.compile(
    r"[-+]?(?:0x(?:_?[0-9a-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|(0(?:_?[0-7])*)|[1-9](?:_?[0-9])*)", re.I
)
_ZERO_FRACTION = re.compile(r"\.0+\.*\Z")
_HEX_FLOAT = re.compile(r"[-+]?0x(?:_?[0-9a-f]|\.(?!_))+p[-+]?[0-9]+", re.I)
_FLOAT = re.compile(r"[-+]?(?:[0-9._]+(?:e[-+]?[0-9_]+)?|(inf|infinity))|(nan)", re.I | re.ASCII)


class Uint64(int):
    """Go's uint64, which the parts of a semantic version and very large YAML integers have."""

    __slots__ = ()
    go_type = go_kind = "uint64"


def wrapped(number: int) -> int:
    """Wrap a number around into the range of an int64, as overflow does in Go."""
    return number if LOWEST <= number <= HIGHEST else (number - LOWEST) % 2**64 + LOWEST


def decimal_or_zero(text: str) -> int:
    """strconv.Atoi with its error ignored."""
    if len(text) > _LONGEST_NUMBER or not _DECIMAL.fullmatch(text):
        return 0
    return max(LOWEST, min(int(text), HIGHEST))


def to_int64(value: Any) -> int:
    if isinstance(value, int):
        return wrapped(int(value))
    if isinstance(value, float):
        return int(value) if LOWEST <= value <= HIGHEST else LOWEST
    if isinstance(value, str) and len(value) <= _LONGEST_NUMBER:
        match = _INTEGER.fullmatch(_ZERO_FRACTION.sub("", value))
        number = int(match[0], 8 if match[1] else 0) if match else 0
        return number if LOWEST <= number <= HIGHEST else 0
    return 0


def to_float64(value: Any) -> float:
    if isinstance(value, int | float):
        return float(value)
    if not isinstance(value, str):
        return 0.0
    try:
        if match := _FLOAT.fullmatch(value):
            number = float(value)
            return number if math.isfinite(number) or match.lastindex else 0.0
        return float.fromhex(value.replace("_", "")) if _HEX_FLOAT.fullmatch(value) else 0.0
    except (ValueError, OverflowError):
        return 0.0


def to_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    text = from_bytes(value) if isinstance(value, bytes) else sprint_value(value)
    # Anything that is more than a number may hold the request's strings.
    return text if value is None or isinstance(value, int | float) else RequestText(text)


def items_of(value: Any) -> list[Any] | None:
    """The items of a slice, or None for anything else."""
    if isinstance(value, bytes):
        return list(map(Byte, value))
    return value if isinstance(value, list) else None


def to_strings(value: Any) -> StringList:
    if isinstance(value, StringList):
        return value
    items = items_of(value)
    texts, size = StringList(), 0
    for item in [value] if items is None else items:
        if isinstance(item, str):
            texts.append(item)
        elif item is not None:
            texts.append(to_string(item))
            size += len(texts[-1])
            limits.reserve(size)
    return texts
