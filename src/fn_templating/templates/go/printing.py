"""Go's fmt package: Sprint, Sprintln and Sprintf."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fn_templating import limits
from fn_templating.data.values.included import IncludedText
from fn_templating.data.values.marked import RequestText
from fn_templating.templates.go import verbs
from fn_templating.templates.go.types import Byte, GoInt, GoStruct, Nil, kind_of, type_of
from fn_templating.templates.go.verbs import Spec
from fn_templating.templates.helpers.text import from_bytes

_TEXTS = frozenset({str, RequestText, IncludedText})
_INTEGERS = frozenset({int, GoInt})
_PLAIN = Spec()
_SMALL = 1024
_WIDEST = 1_000_000
_FLAGS = re.compile(r"[#0+\- ]*")
_DIGITS = re.compile(r"[0-9]*")
_BARE_VERB = re.compile(r"%([svd])")


def sprint_value(value: Any) -> str:
    """Return what %v prints. A string is returned as the same object, so it keeps any mark of where it came from."""
    kind = type(value)
    if kind in _TEXTS:
        text: str = value
        return text
    if kind in _INTEGERS:
        return str(value)
    if kind is bool:
        return "true" if value else "false"
    writer = _Writer()
    writer.value(value, _PLAIN)
    return writer.text()


def sprint(*values: Any) -> str:
    """The values joined, with a space between two of which neither is a string."""
    parts, size, after_text = [], 0, True
    for value in values:
        is_text = isinstance(value, str)
        part = value if is_text else sprint_value(value) if after_text else " " + sprint_value(value)
        parts.append(part)
        after_text = is_text
        size += len(part)
        if size > _SMALL:
            limits.reserve(size)
    return "".join(parts)


def sprintln(*values: Any) -> str:
    return sprint(*[part for value in values for part in (" ", value)][1:], "\n")


def sprintf(layout: str, *values: Any) -> str:
    return _bare_sprintf(layout, values) or _Formatter(layout, values).run()


def _bare_sprintf(layout: str, values: tuple[Any, ...]) -> str | None:
    """Format the usual case quickly: a short result of strings and integers under %s, %d and %v.

    Otherwise give None.
    """
    if layout.count("%") != len(values):
        return None
    parts = _BARE_VERB.split(layout)
    if len(parts) != 2 * len(values) + 1:
        return None
    size, at = len(layout), 1
    for value in values:
        kind = type(value)
        if kind in _TEXTS and parts[at] != "d":
            parts[at] = value
            size += len(value)
        elif kind in _INTEGERS and parts[at] != "s":
            parts[at] = str(value)
        else:
            return None
        at += 2
    return "".join(parts) if size <= _SMALL else None


class _Writer:
    """Collects printed values, within the limits."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0
        self._next_check = _SMALL
        # Go does not call String() while it reports a wrong verb.
        self._in_error = False

    def text(self) -> str:
        if self._size > _SMALL:
            limits.reserve(self._size)
        return "".join(self._parts)

    def write(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._size > self._next_check:
            limits.reserve(self._size)
            self._next_check = self._size + self._size // 16

    def value(self, value: Any, spec: Spec, depth: int = 0) -> None:
        verb = spec.verb
        if value is None:
            if depth:
                self.write("interface {}(nil)" if spec.go_syntax else "<nil>")
            else:
                self.write(spec.pad("<nil>") if verb in "vT" else f"%!{verb}(<nil>)")
        elif verb == "T":
            self.write(spec.pad(type_of(value)[: spec.precision]))
        elif verb in "pw":
            self._wrong_verb(value, spec, depth)
        elif verb in verbs.TEXT_VERBS and hasattr(value, "String") and not (spec.go_syntax or self._in_error):
            self.write(verbs.format_text(value.String(), spec))
        elif isinstance(value, dict | list | bytes | GoStruct):
            limits.check_depth(depth)
            self._container(value, spec, depth)
        elif (text := _scalar(value, spec)) is not None:
            self.write(text)
        else:
            self._wrong_verb(value, spec, depth)

    def _wrong_verb(self, value: Any, spec: Spec, depth: int) -> None:
        self.write(f"%!{spec.verb}({type_of(value)}=")
        self._in_error = True
        self.value(value, replace(spec, verb="v"), depth)
        self._in_error = False
        self.write(")")

    def _container(self, value: Any, spec: Spec, depth: int) -> None:
        if isinstance(value, bytes) and spec.verb in "sqxX":
            self.write(verbs.format_text(from_bytes(value), spec))
            return
        name, opening, closing = type_of(value), "[", "]"
        members: Iterable[tuple[str | None, Any]]
        if isinstance(value, dict):
            opening = "map["
            members = ((self._key(key, spec), value[key]) for key in sorted(value))
        elif isinstance(value, GoStruct):
            opening, closing = "&{" if name.startswith("*") else "{", "}"
            named = spec.field_names or spec.go_syntax
            members = ((field if named else None, item) for field, item in value.fields().items())
        elif isinstance(value, bytes):
            name = name if depth else "[]byte"
            members = ((None, Byte(item)) for item in value)
        else:
            members = ((None, item) for item in value)
        if spec.go_syntax:
            opening, closing = (f"{name}(nil", ")") if isinstance(value, Nil) else (f"{name}{{", "}")
        self.write(opening.replace("*", "&"))
        separator = ""
        for label, item in members:
            self.write(separator if label is None else f"{separator}{label}:")
            self.value(item, spec, depth + 1)
            separator = ", " if spec.go_syntax else " "
        self.write(closing)

    @staticmethod
    def _key(key: str, spec: Spec) -> str:
        writer = _Writer()
        writer.value(key, spec)
        return writer.text()


def _scalar(value: Any, spec: Spec) -> str | None:
    """Format a string, a boolean or a number. Returns None if the verb does not suit the value."""
    if isinstance(value, str):
        return verbs.format_text(value, spec) if spec.verb in verbs.TEXT_VERBS else None
    if isinstance(value, bool):
        return spec.pad("true" if value else "false") if spec.verb in "tv" else None
    if isinstance(value, int):
        unsigned = kind_of(value).startswith("u")
        return (
            verbs.format_integer(value, spec, unsigned=unsigned) if spec.verb in verbs.INTEGER_VERBS else None
        )
    if spec.verb not in verbs.FLOAT_VERBS:
        return None
    return verbs.format_float(value, spec) if isinstance(value, float) else verbs.format_complex(value, spec)


class _Formatter(_Writer):
    """Reads a format from left to right. Its mistakes are printed in the text, as Go prints them."""

    def __init__(self, layout: str, values: tuple[Any, ...]) -> None:
        super().__init__()
        self._layout = layout
        self._at = 0
        self._values = values
        self._next_value = 0
        self._reordered = False
        self._bad_index = False

    def run(self) -> str:
        while (percent := self._layout.find("%", self._at)) >= 0:
            self.write(self._layout[self._at : percent])
            self._at = percent + 1
            self._directive()
        self.write(self._layout[self._at :])
        extra = () if self._reordered else self._values[self._next_value :]
        for position, value in enumerate(extra):
            self.write(", " if position else "%!(EXTRA ")
            self.write("" if value is None else f"{type_of(value)}=")
            self.value(value, _PLAIN)
        self.write(")" if extra else "")
        return self.text()

    def _directive(self) -> None:
        self._bad_index = False
        spec = self._spec()
        if not spec.verb:
            self.write("%!(NOVERB)")
        elif spec.verb == "%":
            self.write("%")
        elif self._bad_index:
            self.write(f"%!{spec.verb}(BADINDEX)")
        elif self._next_value >= len(self._values):
            self.write(f"%!{spec.verb}(MISSING)")
        else:
            if spec.verb in "vw":
                spec.go_syntax, spec.field_names, spec.sharp, spec.plus = spec.sharp, spec.plus, False, False
            self.value(self._values[self._next_value], spec)
            self._next_value += 1

    def _spec(self) -> Spec:
        flags = self._match(_FLAGS)
        spec = Spec("", 0, None, "-" in flags, "+" in flags, "#" in flags, " " in flags, "0" in flags)
        indexed = self._index()
        if self._skip("*"):
            width, indexed = self._number_from_values(), False
            self.write("%!(BADWIDTH)" if width is None else "")
            spec.minus |= (width or 0) < 0
        else:
            width = self._number()
            self._bad_index |= indexed and width is not None
        spec.width = abs(width or 0)
        if self._at + 1 < len(self._layout) and self._skip("."):
            self._bad_index |= indexed
            indexed = self._index()
            if self._skip("*"):
                precision, indexed = self._number_from_values(), False
                spec.precision = None if precision is None or precision < 0 else precision
                self.write("%!(BADPREC)" if spec.precision is None else "")
            else:
                spec.precision = self._number() or 0
        if not indexed:
            self._index()
        spec.verb = self._layout[self._at : self._at + 1]
        self._at += 1
        return spec

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._layout, self._at)
        text = found[0] if found else ""
        self._at += len(text)
        return text

    def _skip(self, character: str) -> bool:
        found = self._layout.startswith(character, self._at)
        self._at += found
        return found

    def _number(self) -> int | None:
        digits = self._match(_DIGITS)
        number = _parse_number(digits)
        if digits and number is None:
            self._at = len(self._layout)
        return number

    def _number_from_values(self) -> int | None:
        if self._next_value >= len(self._values):
            return None
        value = self._values[self._next_value]
        self._next_value += 1
        return value if isinstance(value, int) and type(value) is not bool and abs(value) <= _WIDEST else None

    def _index(self) -> bool:
        """Read an argument index such as [2], and say whether there was a well-formed one."""
        if not self._skip("["):
            return False
        self._reordered = True
        end = self._layout.find("]", self._at) if self._at + 1 < len(self._layout) else -1
        number = None
        if end >= 0:
            number, self._at = _parse_number(self._layout[self._at : end]), end + 1
        if number is not None and 1 <= number <= len(self._values):
            self._next_value = number - 1
        else:
            self._bad_index = True
        return number is not None


def _parse_number(digits: str) -> int | None:
    """Parse a width, a precision or an index. Returns None unless it is all digits and small enough for Go.

    Go checks the size before it adds the last digit, so the largest number is about ten times _WIDEST.
    """
    if not (digits.isascii() and digits.isdigit()):
        return None
    digits = digits.lstrip("0") or "0"
    return int(digits) if len(digits) <= 8 and int(digits) // 10 <= _WIDEST else None
