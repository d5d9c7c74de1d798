"""toYaml: the text that gopkg.in/yaml.v3 writes, to the character, since templates hash it and cut it up."""

import base64
import functools
import math
import os
import re
from collections.abc import Iterator
from typing import Any

from fn_templating import limits
from fn_templating.data.yaml import scalars
from fn_templating.errors import Fault
from fn_templating.templates.go.functions.structs import Fields, Struct, Unquoted
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.go.functions.yaml_reader import resolve
from fn_templating.templates.go.printing import sprint_value
from fn_templating.templates.go.types import type_of
from fn_templating.templates.helpers.text import joined, to_bytes

_STEP = 4
_LONGEST_SIMPLE_KEY = 128
_BINARY_LINE = 70
_LONGEST_KEYWORD = len("false")

_BREAKS = "\n\u2028\u2029"
_SPECIAL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\ufffe-\U0010ffff"
_is_word = re.compile(r"[A-Za-z][A-Za-z0-9_./-]{0,127}").fullmatch
_sorts_by_code = re.compile(r"[A-Za-z./-]*").fullmatch
_INVALID = re.compile("[\ud800-\udfff]")
_SEXAGESIMAL = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?")
_NOT_PLAIN = re.compile(
    rf"""\A(?:---|\.\.\.|[-?:](?: |\Z)|[ #,[\]{{}}&*!|>'"%@`])|:(?: |\Z)| #| \Z|[{_BREAKS}]"""
)
_NOT_SINGLE_QUOTED = re.compile(rf"[\t{_SPECIAL}]|[{_BREAKS}] | [{_BREAKS}]")
# yaml.v3 would put no line feed after a final U+2028; quotes give the same value.
_NOT_LITERAL = re.compile(rf"[{_SPECIAL}]| [{_BREAKS}]|[ \u2028\u2029]\Z")
_MULTILINE = re.compile(rf"[\r\x85{_BREAKS}]")
_LINE_START = re.compile(rf"(?<=[{_BREAKS}])(?=[^{_BREAKS}])")
_ESCAPED = re.compile(rf'["\\\t{_BREAKS}{_SPECIAL}]')
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_DIGITS = re.compile(r"[0-9]{0,18}")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    numbered = f"x{code:02X}" if code <= 0xFF else f"u{code:04X}" if code <= 0xFFFF else f"U{code:08X}"
    return "\\" + _ESCAPES.get(match[0], numbered)


def _double_quoted(text: str) -> str:
    pieces = (_ESCAPED.sub(_escape, text[start : start + 256]) for start in range(0, len(text), 256))
    return f'"{joined(pieces)}"'


def _indented(text: str, column: int) -> str:
    limits.reserve(len(text) + column * sum(map(text.count, _BREAKS)))
    return _LINE_START.sub(" " * column, text)


def _literal(text: str, column: int) -> str:
    hint = str(_STEP) if text[0] in " " + _BREAKS else ""
    chomp = "-" if text[-1] not in _BREAKS else "+" if text[-2:-1] in _BREAKS else ""
    # yaml.v3 lets a first line break end the header, and so loses it.
    lines = _indented(text if text[0] in _BREAKS else "\n" + text, column)
    return f"|{hint}{chomp}" + lines.removesuffix("\n")


def _binary(text: str, column: int) -> str:
    digits = base64.b64encode(to_bytes(text)).decode()
    if len(digits) < _BINARY_LINE:
        return f"!!binary {digits}"
    lines = (digits[start : start + _BINARY_LINE] + "\n" for start in range(0, len(digits), _BINARY_LINE))
    return "!!binary " + _literal(joined(lines), column)


def _text(text: str, column: int) -> str:
    """Write a string in the style that yaml.v3 chooses for it. Any lines after the first start at `column`."""
    if _is_word(text):
        is_keyword = len(text) <= _LONGEST_KEYWORD and not isinstance(scalars.resolve(text), str)
        return f'"{text}"' if is_keyword else text
    if isinstance(text, Unquoted):
        return text
    if _INVALID.search(text):
        return _binary(text, column)
    if "\n" in text:
        return _double_quoted(text) if _NOT_LITERAL.search(text) else _literal(text, column)
    if not isinstance(resolve(text), str) or _SEXAGESIMAL.fullmatch(text) or _NOT_SINGLE_QUOTED.search(text):
        return _double_quoted(text)
    if _NOT_PLAIN.search(text):
        return "'" + _indented(text.replace("'", "''"), column) + "'"
    return text


def _natural_order(left: str, right: str) -> int:
    """yaml.v3's order of keys: runs of digits by their value, and other characters before letters."""
    at = len(os.path.commonprefix((left, right)))  # noqa: RUF071  # Keys, not paths.
    if at in (len(left), len(right)):
        return len(left) - len(right)
    shared, one, other = left[:at], left[at], right[at]
    if one.isalpha() != other.isalpha():
        return -1 if one.isalpha() == shared[-1:].isdecimal() else 1
    # After a digit other than 0, zeros are not padding.
    lead = "1" if "0" in (one, other) and shared.rstrip("0")[-1:].isdecimal() else "0"
    runs = (_DIGITS.findall(key[at : at + 18])[0] for key in (left, right))
    first, second = ((int(lead + run), len(run)) for run in runs)
    return -1 if (first, one) < (second, other) else 1


def _keys(mapping: dict[str, Any]) -> list[str]:
    keys = list(mapping)
    if not isinstance(mapping, Fields):
        keys.sort(key=None if all(map(_sorts_by_code, keys)) else functools.cmp_to_key(_natural_order))
    return keys


def _entries(mapping: dict[str, Any], column: int, depth: int) -> Iterator[str]:
    inner = column + _STEP - column % _STEP
    for key in _keys(mapping):
        value = _as_data(mapping[key])
        name, text = _text(key, inner), _node(value, inner, depth)
        is_block = isinstance(value, dict | list) and value
        if _is_word(key) or _is_simple(key):
            yield f"{name}:\n{' ' * inner}{text}" if is_block else f"{name}: {text}"
        else:
            yield f"? {name}\n{' ' * column}{':'.ljust(inner - column if is_block else 2)}{text}"


def _is_simple(key: str) -> bool:
    return len(to_bytes(key)) <= _LONGEST_SIMPLE_KEY and not _MULTILINE.search(key)


def _as_data(value: Any) -> Any:
    if isinstance(value, Struct):
        return value.yaml_data()
    if isinstance(value, bytes):
        return list(value)
    return value


def _node(value: Any, column: int, depth: int) -> str:
    """The text of a value that starts at column, with no indentation on its first line."""
    if isinstance(value, str):
        return _text(value, column or _STEP)
    if isinstance(value, dict):
        limits.check_depth(depth)
        return joined(_entries(value, column, depth + 1), "\n" + " " * column) or "{}"
    if isinstance(value, list):
        limits.check_depth(depth)
        items = ("- " + _node(_as_data(item), column + 2, depth + 1) for item in value)
        return joined(items, "\n" + " " * column) or "[]"
    if value is None:
        return "null"
    if isinstance(value, float) and not math.isfinite(value):
        return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"
    if isinstance(value, int | float):
        return sprint_value(value)
    raise Fault(f"cannot marshal type: {type_of(value)}")


def to_yaml(value: Any) -> str:
    return _node(_as_data(value), 0, 0) + "\n"


FUNCTIONS = table(to_yaml)
