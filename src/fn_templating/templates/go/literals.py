"""The values of Go's literals. Each function raises ValueError for a spelling that Go refuses."""

import math
import re

from fn_templating.templates.helpers.text import from_bytes, to_bytes

INT64 = range(-(2**63), 2**63)

_UINT64_END = 2**64
_SHORT_ESCAPES = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_OLD_OCTAL = re.compile(r"[+-]?0[0-9_]+")
_HEX_DIGITS = "[0-9a-f](_?[0-9a-f])*"
_HEX_FLOAT = re.compile(rf"[+-]?0x(_?{_HEX_DIGITS}(\.({_HEX_DIGITS})?)?|\.{_HEX_DIGITS})p[+-]?\d(_?\d)*")
_COMPLEX = re.compile(r"(.*[^ep])([+-].*)i")


def string_value(spelling: str) -> str:
    """Return the value of a literal in double quotes, single quotes or backquotes."""
    mark, text = spelling[0], spelling[1:-1]
    if mark == "`":
        return text.replace("\r", "")
    if "\\" not in text:
        return text
    # Escaped bytes may add up to a character.
    return from_bytes(to_bytes(_ESCAPE.sub(lambda found: _unescape(found[1], mark), text)))


def character_value(spelling: str) -> int:
    escape = _ESCAPE.fullmatch(spelling[1:-1])
    text = _unescape(escape[1], "'") if escape else spelling[1:-1]
    if len(text) != 1:
        raise ValueError
    return to_bytes(text)[0] if "\udc80" <= text <= "\udcff" else ord(text)


def _unescape(escape: str, mark: str) -> str:
    if escape == mark:
        return mark
    if len(escape) == 1:
        if escape not in _SHORT_ESCAPES:
            raise ValueError
        return _SHORT_ESCAPES[escape]
    if escape[0] not in "uU":
        return from_bytes(bytes([int(escape[1:], 16) if escape[0] == "x" else int(escape, 8)]))
    code = int(escape[1:], 16)
    if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF:
        raise ValueError
    return chr(code)


def number_value(spelling: str) -> int | float | complex:
    """Return the value of a number.

    It may be too large for an int64, since Go refuses such a one only when it is used.
    """
    text = spelling.lower()
    if text.endswith("i"):
        parts = _COMPLEX.fullmatch(text)
        return complex(_float(parts[1]), _float(parts[2])) if parts else complex(0, _float(text[:-1]))
    if "." in text or "p" in text or ("e" in text and "x" not in text):
        return _float(text)
    number = int(text, 8 if _OLD_OCTAL.fullmatch(text) else 0)
    is_signed = text[0] in "+-"
    if number not in INT64 and (is_signed or number >= _UINT64_END):
        raise ValueError
    # In a signed hexadecimal number, Go mistakes the digit e for an exponent, and so makes a float.
    return float(number) if is_signed and "e" in text else number


def _float(text: str) -> float:
    try:
        number = float.fromhex(text.replace("_", "")) if _HEX_FLOAT.fullmatch(text) else float(text)
    except OverflowError:
        raise ValueError from None
    if not math.isfinite(number):
        raise ValueError
    return number
