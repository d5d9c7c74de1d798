"""JSON as Go's encoding/json writes and reads it. Without `must`, most failures give an empty result."""

import base64
import math
import re
from json.encoder import encode_basestring
from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.go.functions.structs import Fields, Struct
from fn_templating.templates.go.functions.table import forgiving, table
from fn_templating.templates.go.types import is_nil, type_of
from fn_templating.templates.helpers.encoding import parse_json
from fn_templating.templates.helpers.text import joined, replace

_SURROGATE = re.compile("[\ud800-\udfff]")
_HTML_ESCAPES = (("<", "\\u003c"), (">", "\\u003e"), ("&", "\\u0026"))
_LINE_ESCAPES = (("\u2028", "\\u2028"), ("\u2029", "\\u2029"))


def _float(number: float) -> str:
    if not math.isfinite(number):
        raise Fault("json: unsupported value: infinity or NaN")
    digits, _, exponent = repr(number).partition("e")
    if not exponent:
        return digits.removesuffix(".0")
    if not 1e-6 <= abs(number) < 1e21:
        return f"{digits}e{int(exponent):+}"
    sign, figures = "-" * (number < 0), digits.lstrip("-").replace(".", "")
    power = int(exponent)
    return sign + (figures.ljust(power + 1, "0") if power > 0 else "0." + "0" * (-power - 1) + figures)


def _written(value: Any, margin: str, depth: int) -> str:
    """Write a value as JSON. `margin` is a line break and this depth's indentation, or empty for compact JSON."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if is_nil(value):
        return "null"
    if isinstance(value, dict | list):
        limits.check_depth(depth)
        inner, colon, depth = margin and margin + "  ", ": " if margin else ":", depth + 1
        if isinstance(value, list):
            text = joined((_written(item, inner, depth) for item in value), "," + inner)
            return f"[{inner}{text}{margin}]" if text else "[]"
        keys = value if isinstance(value, Fields) else sorted(value)
        members = (encode_basestring(key) + colon + _written(value[key], inner, depth) for key in keys)
        text = joined(members, "," + inner)
        return f"{{{inner}{text}{margin}}}" if text else "{}"
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, bytes):
        return f'"{base64.b64encode(value).decode()}"'
    if isinstance(value, Struct):
        return _written(value.json_data(), margin, depth)
    raise Fault(f"json: unsupported type: {type_of(value)}")


def _document(value: Any, margin: str, escapes: tuple[tuple[str, str], ...]) -> str:
    text = _written(value, margin, 0)
    if not text.isascii():
        text = _SURROGATE.sub(r"\\ufffd", text)
        escapes += _LINE_ESCAPES
    for character, escape in escapes:
        if character in text:
            text = replace(text, character, escape)
    return text


def must_to_json(value: Any) -> str:
    return _document(value, "", _HTML_ESCAPES)


def must_to_pretty_json(value: Any) -> str:
    return _document(value, "\n", _HTML_ESCAPES)


def to_raw_json(value: Any) -> str:
    return _document(value, "", ())


def _as_go_reads(value: Any) -> Any:
    if isinstance(value, dict):
        return {_as_go_reads(key): _as_go_reads(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_as_go_reads, value))
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def must_from_json(text: str) -> Any:
    data = parse_json(text, floats_only=True)
    return _as_go_reads(data) if "\\u" in text or _SURROGATE.search(text) else data


def to_json(value: Any) -> str:
    return forgiving("", must_to_json, value)


def to_pretty_json(value: Any) -> str:
    return forgiving("", must_to_pretty_json, value)


def from_json(text: str) -> Any:
    return forgiving(None, must_from_json, text)


FUNCTIONS = table(
    *(to_json, must_to_json, to_pretty_json, must_to_pretty_json, to_raw_json, from_json, must_from_json),
    mustToRawJson=to_raw_json,
)
