"""Which plain scalars Kubernetes reads as something other than a string."""

import base64
import math
import re
from typing import Any

from fn_templating.errors import Fault

_WORDS: dict[str, Any] = {
    spelling: value
    for value, words in (
        (True, "y yes true on"),
        (False, "n no false off"),
        (None, "null ~"),
        (math.inf, ".inf +.inf"),
        (-math.inf, "-.inf"),
        (math.nan, ".nan"),
    )
    for word in words.split()
    for spelling in (word, word.upper(), word.title())
} | {"": None, ".NaN": math.nan}
del _WORDS[".Nan"]

_NUMBER_STARTS = frozenset("0123456789+-.")
_may_be_number = re.compile(
    r"[-+0-9][-+_0-9a-fA-FoOxX]*(?:\.[-+_0-9eE]*)?|\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+)?"
).fullmatch
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]+)|0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LONGEST_INTEGER = 80
_TAG = "tag:yaml.org,2002:"
_TYPES_BY_TAG = {
    _TAG + "int": (int,),
    _TAG + "float": (int, float),
    _TAG + "bool": (bool,),
    _TAG + "null": (type(None),),
}


def resolve(text: str) -> Any:
    """Return the value that Kubernetes reads an unquoted scalar as: `yes` is True, `0x10` is 16, and `a` is "a"."""
    if text[:1] not in _NUMBER_STARTS or text in _WORDS or not _may_be_number(text):
        return _WORDS.get(text, text)
    digits = text.replace("_", "")
    if len(digits) < _LONGEST_INTEGER and (integer := _INTEGER.fullmatch(digits)):
        number = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= number < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(real := float(digits)):
        return real
    return text


def typed(text: str, style: str | None, tag: str | None) -> Any:
    """Return the value of a scalar, given its tag and its style (its quote or block character, if it has one)."""
    if tag is None:
        value = text if style else resolve(text)
    elif tag == _TAG + "binary":
        try:
            return base64.b64decode(text).decode(errors="replace")
        except ValueError:
            raise Fault("this value does not fit the tag !!binary") from None
    elif tag not in _TYPES_BY_TAG:
        return text
    elif type(value := resolve(text)) not in _TYPES_BY_TAG[tag]:
        raise Fault(f"this value does not fit the tag !!{tag.removeprefix(_TAG)}")
    if type(value) is float and not math.isfinite(value):
        raise Fault("Kubernetes has no infinity or NaN", hint="quote it")
    return value


def key_text(key: object) -> str:
    """Return the string that Kubernetes makes of a key, since its keys are always strings: `yes` becomes "true"."""
    if isinstance(key, bool):
        return "true" if key else "false"
    if isinstance(key, float) and key.is_integer():
        return f"{key:g}"
    return "null" if key is None else str(key)
