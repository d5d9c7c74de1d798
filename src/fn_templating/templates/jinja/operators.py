"""Computes a template's operators. An absent operand gives an absent result, and no result can pass the limits."""

import operator
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent, AbsentUsed, Lost, carried, lost_with
from fn_templating.data.values.data import as_text, check_size, is_left_out, real, type_name, without_left_out
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import Traced
from fn_templating.data.values.written import WrittenKey, remembering
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers import HELPERS
from fn_templating.templates.jinja.wrapper import is_blank, literal_in

_ONLY_TEXT = frozenset((str,)).issuperset
_MOST_BITS = 4096
_SEQUENCES = (str, list, tuple)
_CONTAINERS = (dict, list, tuple)
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}
_ORDER: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def joined(*parts: Any, data_parts: int = 1, ends_directive: bool = False) -> Any:
    """Compute `a ~ b ~ ...`.

    `data_parts` is how many of the parts are not literals. `ends_directive` says that the parts after the first
    spell the end of an annotation's name, as in `prefix ~ "/name"`.
    """
    try:
        texts = parts if _ONLY_TEXT(map(type, parts)) else tuple(map(as_text, parts))
    except AbsentUsed as used:
        if used.absent.is_blank and Fragment in map(type, parts):
            return joined(*map(real, parts), data_parts=data_parts)
        absent = [part for part in parts if isinstance(part, Absent) and not part.is_blank]
        is_data_lost = data_parts > max(len(absent), 1)
        return carried((*absent, used.absent), Lost.SCALAR if is_data_lost else literal_in(parts))
    if (size := sum(map(len, texts))) > 256:
        limits.reserve(size)
    if ends_directive and type(parts[0]) is WrittenKey:
        return WrittenKey("".join(texts))
    if texts is not parts and isinstance(parts[0], Traced):
        return remembering(parts[0], "".join(texts))
    return "".join(texts)


def arithmetic(left: Any, sign: str, right: Any, data_parts: int = 1) -> Any:
    """Compute `left sign right`. `data_parts` is how many of the two operands are not literals."""
    try:
        if type(left) is not int or type(right) is not int:
            left, right = real(left), real(right)
            if sign == "%" and isinstance(left, str) and is_blank(right):
                right = (right,)
            if isinstance(left, Absent) or isinstance(right, Absent):
                return _with_absent_operand(left, sign, right, data_parts)
            if sign == "%" and isinstance(left, str):
                return HELPERS["format"](left, *(right if isinstance(right, tuple) else (right,)))
        if sign in "+**":
            _reserve_result(left, sign, right)
        result = _ARITHMETIC[sign](left, right)
    except AbsentUsed as used:
        # The values of a format are data, as they are for the filter.
        lost = lost_with(right) if isinstance(right, tuple) else Lost.NOTHING
        return carried((used.absent,), max(lost, literal_in([left])))
    except (ZeroDivisionError, OverflowError, TypeError) as error:
        raise _arithmetic_fault(error, left, sign, right) from None
    if isinstance(result, complex):
        raise Fault("a negative number has no fractional power")
    return result


def _with_absent_operand(left: Any, sign: str, right: Any, data_parts: int) -> Any:
    """The result is absent too, unless an optional value is added to a list, or an `if` with no `else` to text."""
    both = left, right
    if sign == "+" and any(map(is_left_out, both)):
        kept = right if is_left_out(left) else left
        if isinstance(kept, list | tuple):
            return list(kept)
        if isinstance(kept, str) and any(map(is_blank, both)):
            return kept
    absent: Any = carried(both, lost_with(both) if data_parts > 1 else literal_in(both))
    if sign in "-/" and isinstance(left, Absent) and isinstance(right, Absent):
        absent.advice = f'a.b{sign}c is arithmetic: write such a key as a["b{sign}c"]'
    return absent


def _arithmetic_fault(error: Exception, left: Any, sign: str, right: Any) -> Fault:
    if isinstance(error, ZeroDivisionError):
        return Fault("division by zero")
    if isinstance(error, OverflowError):
        return LimitFault("a number would pass the limit of its size")
    adds_text = sign == "+" and (isinstance(left, str) or isinstance(right, str))
    hint = "join text with ~" if adds_text else None
    return Fault(f"{type_name(left)} {sign} {type_name(right)} has no result", hint=hint)


def _reserve_result(left: Any, sign: str, right: Any) -> None:
    """Refuse a sum, a product or a power that would be too large, before Python starts to compute it."""
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length()
        if (
            bits * right if sign == "**" and bits > 1 else bits + right.bit_length() if sign == "*" else 0
        ) > _MOST_BITS:
            raise LimitFault(f"a number would pass the limit of {_MOST_BITS} bits")
        return
    sequence, other = (left, right) if isinstance(left, _SEQUENCES) else (right, left)
    if isinstance(sequence, _SEQUENCES) and sign != "**":
        size = len(sequence) + len(other) if sign == "+" else len(sequence) * operator.index(other)
        (limits.reserve if isinstance(sequence, str) else limits.reserve_items)(size)


def checked(members: tuple[Any, ...]) -> tuple[Any, ...]:
    """Check the size of a tuple literal that holds other tuples.

    Python hashes a shared member again each time that it occurs, and cannot be interrupted while it does.
    """
    if tuple in map(type, members):
        check_size(members)
    return members


def compared(left: Any, *signs_and_operands: Any) -> Any:
    """Compute `a < b`, or a chain such as `a < b <= c`. Ordering an absent value gives an absent, falsy result."""
    result: Any = True
    for sign, right in zip(signs_and_operands[::2], signs_and_operands[1::2], strict=True):
        result = _compared(left, sign, right)
        if result is not True:
            break
        left = right
    return result


def _compared(left: Any, sign: str, right: Any) -> Any:
    if isinstance(left, _CONTAINERS) and isinstance(right, _CONTAINERS):
        # Python compares shared members again each time, and cannot be interrupted.
        check_size(left)
        check_size(right)
        left, right = without_left_out(left), without_left_out(right)
    if sign in ("==", "!="):
        if type(right) is Absent:
            right.check_tested()  # The left side may answer without asking it.
        return bool(left == right) == (sign == "==")
    try:
        if sign in _ORDER:
            return _ORDER[sign](_comparable(left), _comparable(right))
        return contains(right, left) == (sign == "in")
    except AbsentUsed as used:
        return carried((left, right, used.absent))
    except TypeError:
        raise Fault(f"{type_name(left)} {sign} {type_name(right)} has no result") from None


def _comparable(value: Any) -> Any:
    if isinstance(value, Absent):
        value.check_tested()
    if isinstance(value, Absent) and value.stands_for is not None:
        return value.stands_for
    return real(value)


def contains(container: Any, member: Any) -> bool:
    if isinstance(member := real(member), Absent):
        return bool(member)
    check_search(container, member)
    if isinstance(container, Absent):
        container.check_tested()
        return False
    if type(container) is dict and isinstance(member, str) and is_left_out(container.get(member)):
        return False
    return container is not None and member in real(container)


def check_search(container: Any, member: Any) -> None:
    """Refuse a search of a list that could take too long.

    Python compares a large member in full with each item, and cannot be interrupted while it does.
    """
    if isinstance(container, list | tuple) and (
        isinstance(member, _CONTAINERS) or (isinstance(member, str) and len(member) > 256)
    ):
        check_size(container)
