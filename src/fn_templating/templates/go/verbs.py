"""How one printf verb, with its flags, writes one number or string."""

import math
import sys
from dataclasses import dataclass, replace

from fn_templating.templates.go.quoting import can_backquote, quote
from fn_templating.templates.helpers.text import to_bytes

INTEGER_VERBS = frozenset("vdboOxXcqU")
FLOAT_VERBS = frozenset("vbgGxXfFeE")
TEXT_VERBS = frozenset("vsxXq")

_UINT64_END = 2**64
_FRACTION_BITS = 52
_LEAST_EXPONENT = -1074


@dataclass(slots=True)
class Spec:
    """One directive of a format, such as %-8.2f."""

    verb: str = "v"
    width: int = 0
    precision: int | None = None
    minus: bool = False
    plus: bool = False
    sharp: bool = False
    space: bool = False
    zero: bool = False
    # With the verb v, the flags # and + set these two in place of `sharp` and `plus`.
    go_syntax: bool = False
    field_names: bool = False

    def pad(self, text: str, *, zeros: bool = True) -> str:
        if self.minus:
            return text.ljust(self.width)
        return text.rjust(self.width, "0" if zeros and self.zero else " ")

    def sign(self, negative: bool) -> str:
        return "-" if negative else "+" if self.plus else " " if self.space else ""

    @property
    def zero_width(self) -> int:
        """The width that a number fills with zeros after its sign."""
        return self.width if self.zero and not self.minus else 0


def format_text(text: str, spec: Spec) -> str:
    if spec.verb in "xX":
        return _hex_bytes(to_bytes(text)[: spec.precision], spec)
    text = text[: spec.precision]
    if spec.verb == "q" or spec.go_syntax:
        text = f"`{text}`" if spec.sharp and can_backquote(text) else quote(text, ascii_only=spec.plus)
    return spec.pad(text)


def _hex_bytes(data: bytes, spec: Spec) -> str:
    text = data.hex(" ") if spec.space else data.hex()
    if spec.sharp and data:
        text = "0x" + text.replace(" ", " 0x")
    return spec.pad(text.upper() if spec.verb == "X" else text)


def format_integer(number: int, spec: Spec, *, unsigned: bool = False) -> str:
    verb = spec.verb
    if verb in "cqU":
        return _character(number % _UINT64_END, spec)
    if spec.go_syntax and unsigned:
        return format_integer(number, replace(spec, verb="x", sharp=True))
    if spec.precision == 0 and number == 0:
        return " " * spec.width
    sign = spec.sign(number < 0)
    digits = format(abs(number), {"v": "d", "O": "o"}.get(verb, verb))
    digits = digits.zfill(spec.zero_width - len(sign) if spec.precision is None else spec.precision)
    if spec.sharp and verb in "bxX":
        digits = f"0{verb}{digits}"
    elif spec.sharp and verb in "oO" and digits[0] != "0":
        digits = f"0{digits}"
    return spec.pad(sign + ("0o" if verb == "O" else "") + digits, zeros=False)


def _character(code: int, spec: Spec) -> str:
    is_valid = code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF
    character = chr(code) if is_valid else "\ufffd"
    if spec.verb == "U":
        shown = f" '{character}'" if spec.sharp and is_valid and character.isprintable() else ""
        return spec.pad(f"U+{code:0{max(spec.precision or 0, 4)}X}{shown}", zeros=False)
    return spec.pad(character if spec.verb == "c" else quote(character, "'", ascii_only=spec.plus))


def format_float(number: float, spec: Spec) -> str:
    if math.isnan(number):
        return spec.pad(spec.sign(False) + "NaN", zeros=False)
    sign = spec.sign(math.copysign(1, number) < 0)
    if math.isinf(number):
        return spec.pad((sign or "+") + "Inf", zeros=False)
    verb = "g" if spec.verb == "v" else spec.verb.lower()
    digits = _float_digits(abs(number), verb, spec.precision)
    if spec.sharp and verb != "b":
        digits = _with_point(digits, spec)
    digits = digits.upper() if spec.verb.isupper() else digits
    return spec.pad(sign + digits.rjust(spec.zero_width - len(sign), "0"))


def _float_digits(number: float, verb: str, precision: int | None) -> str:
    if verb in "ef":
        return f"{number:.{6 if precision is None else precision}{verb}}"
    if verb == "g":
        return _shortest(number) if precision is None else f"{number:.{precision}g}"
    if verb == "x":
        return _hex_float(number, precision)
    exponent = max(math.frexp(number)[1] - _FRACTION_BITS - 1, _LEAST_EXPONENT) if number else _LEAST_EXPONENT
    return f"{int(math.ldexp(number, -exponent))}p{exponent:+d}"


def _shortest(number: float) -> str:
    """The fewest digits that read back as number. Go turns to an exponent sooner than repr() does."""
    text = repr(number)
    if number < 1e6 or "e" in text:
        return text.removesuffix(".0")
    whole, _, fraction = text.partition(".")
    mantissa = f"{whole[0]}.{whole[1:]}{fraction}".rstrip("0").removesuffix(".")
    return f"{mantissa}e+{len(whole) - 1:02d}"


def _hex_float(number: float, precision: int | None) -> str:
    fraction, exponent = math.frexp(number)
    most = _FRACTION_BITS // 4
    places = most if precision is None else min(precision, most)
    mantissa = round(fraction * 2 * 16**places)
    if mantissa == 2 * 16**places:
        mantissa, exponent = mantissa // 2, exponent + 1
    digits = f"{mantissa:0{places + 1}x}"
    after = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return f"0x{digits[0]}{'.' if after else ''}{after}p{exponent - 1 if number else 0:+03d}"


def _with_point(text: str, spec: Spec) -> str:
    """Apply the # flag to a float, which always gives it a decimal point, and for some verbs its trailing zeros too."""
    mantissa, mark, exponent = text.partition("p" if spec.verb in "xX" else "e")
    wanted = (6 if spec.precision is None else spec.precision) if spec.verb in "vgGx" else 0
    significant = len(mantissa.replace(".", "").lstrip("0")) + (mantissa == "0")
    point = "" if "." in mantissa else "."
    return f"{mantissa}{point}{'0' * (wanted - significant)}{mark}{exponent}"


def format_complex(number: complex, spec: Spec) -> str:
    return f"({format_float(number.real, spec)}{format_float(number.imag, replace(spec, plus=True))}i)"
