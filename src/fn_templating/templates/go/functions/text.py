"""sprig's string functions. Widths and positions count bytes."""

import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data.values import included
from fn_templating.data.values.included import IncludedText, trimmed
from fn_templating.errors import Fault
from fn_templating.templates.go import printing, provenance, quoting
from fn_templating.templates.go.functions.casts import to_string, to_strings
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.go.types import StringList, StringMap
from fn_templating.templates.helpers import casing, formatting, text
from fn_templating.templates.helpers.casing import SPACES, lower_character, upper_character
from fn_templating.templates.helpers.text import from_bytes, joined, strip_set, to_bytes

_SHORT = 1024
# What YAML takes for a line break, and sprig does not.
_OTHER_BREAKS = re.compile("\r(?!\n)|[\x85\u2028\u2029]")
_INVALID_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")
_SPACE_BYTES = SPACES.encode("latin-1", errors="ignore")


def hello() -> str:
    return "Hello!"


def _valid(value: str) -> str:
    """Replace each byte that is not UTF-8 with U+FFFD, as Go does when it goes through a string by character."""
    return value if value.isascii() else value.translate(_INVALID_BYTES)


def upper(value: str) -> str:
    return value.upper() if value.isascii() else joined(map(upper_character, _valid(value)))


def lower(value: str) -> str:
    return value.lower() if value.isascii() else joined(map(lower_character, _valid(value)))


def _title_character(character: str) -> str:
    changed = character.title()
    return changed if len(changed) == 1 else character


def _after_each(value: str, change: Callable[[str, str], str]) -> str:
    """Change each character, knowing the one before it."""
    return joined(map(change, " " + value, _valid(value)))


def title(value: str) -> str:
    def change(before: str, character: str) -> str:
        starts_word = not (before.isalnum() or before == "_") if before.isascii() else before in SPACES
        return _title_character(character) if starts_word else character

    return _after_each(value, change)


def untitle(value: str) -> str:
    return _after_each(value, lambda before, one: lower_character(one) if before in SPACES else one)


def swapcase(value: str) -> str:
    def change(before: str, character: str) -> str:
        category = unicodedata.category(character)
        if category == "Ll":
            return _title_character(character) if before in SPACES else upper_character(character)
        return lower_character(character) if category in ("Lu", "Lt") else character

    return _after_each(value, change)


def camelcase(value: str) -> str:
    name = casing.pascal_case(_valid(value))
    return name if name.strip("-_" + SPACES) else name + name[-1:]


def trim(value: str) -> str:
    return trimmed(value, value.strip(SPACES))


def trim_all(characters: str, value: str) -> str:
    if len(characters) < _SHORT:
        return trimmed(value, value.strip(strip_set(characters)))
    # strip would search all the characters again for each one that it removes.
    kept = bytes(map(operator.not_, map(set(characters).__contains__, value)))
    return trimmed(value, value[max(kept.find(1), 0) : kept.rfind(1) + 1])


def trim_prefix(prefix: str, value: str) -> str:
    left = value.removeprefix(prefix)
    return trimmed(value, left, len(value) - len(left))


def trim_suffix(suffix: str, value: str) -> str:
    return trimmed(value, value.removesuffix(suffix))


def nospace(value: str) -> str:
    data = to_bytes(value)
    kept = data.translate(None, _SPACE_BYTES)
    # sprig takes each byte for a character, which garbles text that is not ASCII.
    return value if len(kept) == len(data) else kept.decode("latin-1")


def initials(value: str) -> str:
    data = to_bytes(value)
    pairs = zip(b" " + data, data, strict=False)
    return joined(chr(byte) for before, byte in pairs if before in _SPACE_BYTES and byte not in _SPACE_BYTES)


def contains(part: str, value: str) -> bool:
    return part in value


def has_prefix(prefix: str, value: str) -> bool:
    return value.startswith(prefix)


def has_suffix(suffix: str, value: str) -> bool:
    return value.endswith(suffix)


def trunc(length: int, value: str) -> str:
    data = to_bytes(value)
    return from_bytes(data[:length] if length >= 0 else data[length:])


def substr(start: int, end: int, value: str) -> str:
    data = to_bytes(value)
    if start >= 0 and not 0 <= end <= len(data):
        end = len(data)
    if not max(start, 0) <= end <= len(data):
        raise Fault("slice bounds out of range")
    return from_bytes(data[max(start, 0) : end])


def abbrev(width: int, value: str) -> str:
    return abbrevboth(0, width, value)


def abbrevboth(offset: int, width: int, value: str) -> str:
    data = to_bytes(value)
    if width < (7 if offset > 0 else 4) or len(data) <= width:
        return value
    offset = min(offset, len(data) - width + 3)
    if offset <= 4:
        return from_bytes(data[: width - 3]) + "..."
    if offset + width - 3 < len(data):
        return "..." + abbrev(width - 3, from_bytes(data[offset:]))
    return "..." + from_bytes(data[3 - width :])


def _wrapped(value: str, width: int, separator: str, break_long_words: bool) -> str:
    lines = formatting.wrapped_lines(to_bytes(value).decode("latin-1"), max(width, 1), break_long_words)
    return joined((from_bytes(line.encode("latin-1")) for line in lines), separator or "\n")


def wrap(width: int, value: str) -> str:
    return _wrapped(value, width, "\n", break_long_words=False)


def wrap_with(width: int, separator: str, value: str) -> str:
    return _wrapped(value, width, separator, break_long_words=True)


def repeat(count: int, value: str) -> str:
    if count < 0:
        raise Fault("negative repeat count")
    limits.reserve(count * len(value))
    return value * count


def _indented(lead: str, width: int, value: str) -> str:
    """Indent a string that is from the request, or has parts that are, and put `lead` before it.

    A template indents a request's string in order to paste it as YAML. So every kind of line break that YAML knows
    gets the indentation, or a line could escape to the left margin.
    """
    if type(value) is IncludedText:
        text.indent_lines(value, width, True, True)  # It refuses a width that is negative or too large.
        return included.indented(value, lead + " " * width, " " * width)
    made = lead + text.indent_lines(_OTHER_BREAKS.sub("\n", value), width, True, True)
    return provenance.with_copied_names(made)


def indent(width: int, value: str) -> str:
    return text.indent_lines(value, width, True, True) if type(value) is str else _indented("", width, value)


def nindent(width: int, value: str) -> str:
    if type(value) is str:
        return "\n" + text.indent_lines(value, width, True, True)
    return _indented("\n", width, value)


def replace(old: str, new: str, value: str) -> str:
    return text.replace(value, old, new)


def plural(one: str, many: str, count: int) -> str:
    return one if count == 1 else many


def quote(*values: Any) -> str:
    if len(values) == 1 and isinstance(values[0], str) and len(values[0]) < _SHORT:
        return quoting.quote(values[0])
    return joined((quoting.quote(to_string(value)) for value in values if value is not None), " ")


def squote(*values: Any) -> str:
    return joined((f"'{printing.sprint_value(value)}'" for value in values if value is not None), " ")


def cat(*values: Any) -> str:
    return joined((printing.sprint_value(value) for value in values if value is not None), " ")


def join(separator: str, values: Any) -> str:
    return joined(to_strings(values), separator)


def _parts(separator: str, count: int, value: str) -> list[str]:
    if count == 0:
        return []
    if separator:
        return text.split(value, separator, count - 1)
    count = len(value) if count < 0 else min(count, len(value))
    limits.reserve_items(count)
    return [*value[: count - 1], value[count - 1 :]] if value else []


def split_list(separator: str, value: str) -> StringList:
    return StringList(_parts(separator, -1, value))


def splitn(separator: str, count: int, value: str) -> StringMap:
    return StringMap((f"_{index}", part) for index, part in enumerate(_parts(separator, count, value)))


def split(separator: str, value: str) -> StringMap:
    return splitn(separator, -1, value)


FUNCTIONS = table(
    *(hello, upper, lower, title, untitle, swapcase, camelcase, trim, trim_all, trim_prefix, trim_suffix),
    *(nospace, initials, contains, has_prefix, has_suffix, trunc, substr, abbrev, abbrevboth, wrap),
    *(wrap_with, repeat, indent, nindent, replace, plural, quote, squote, cat, join, split_list, splitn),
    *(split, to_string, to_strings),
    trimall=trim_all,
    snakecase=casing.snake_case,
    kebabcase=casing.kebab_case,
)
