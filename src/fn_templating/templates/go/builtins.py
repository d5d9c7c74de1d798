"""The functions that text/template itself defines.

`and`, `or` and `not` become operators, and sprig replaces `slice`, so those four are not here.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus

from fn_templating.errors import Fault
from fn_templating.templates.go.printing import sprint, sprintf, sprintln
from fn_templating.templates.go.types import NO_VALUE, Byte, GoInt, GoStruct, is_nil, kind_of, type_of
from fn_templating.templates.helpers.text import to_bytes

_HTML = str.maketrans({"\0": "\ufffd", '"': "&#34;", "'": "&#39;", "&": "&amp;", "<": "&lt;", ">": "&gt;"})


def length(item: Any) -> GoInt:
    if isinstance(item, str):
        return GoInt(len(item if item.isascii() else to_bytes(item)))
    if isinstance(item, list | dict | bytes):
        return GoInt(len(item))
    raise Fault("len of nil" if item is None else f"len of type {type_of(item)}")


def index(item: Any, *keys: Any) -> Any:
    if item is None:
        raise Fault("index of untyped nil")
    for key in keys:
        if isinstance(item, dict):
            if not isinstance(key, str):
                raise Fault(f"value has type {type_of(key)}; should be string")
            try:
                item = item[key]
            except KeyError:
                item = getattr(item, "go_zero", None)
        elif isinstance(item, list):
            item = item[_position(key, len(item))]
        elif isinstance(item, str | bytes):
            data = to_bytes(item) if isinstance(item, str) else item
            item = Byte(data[_position(key, len(data))])
        else:
            raise Fault(
                "index of nil pointer" if item is None else f"can't index item of type {type_of(item)}"
            )
    return item


def _position(key: Any, size: int) -> int:
    if not isinstance(key, int) or isinstance(key, bool):
        raise Fault(f"cannot index slice/array with type {type_of(key)}")
    if not 0 <= key < size:
        raise Fault("index out of range")
    return key


def _basic_class(value: Any) -> type | None:
    """Return the basic class of a value, if it has one. Go can compare any two values of one such class."""
    for basic in (str, bool, int, float, complex):
        if isinstance(value, basic):
            return basic
    return None


def _incompatible(left: Any, right: Any) -> Fault:
    return Fault(f"incompatible types for comparison: {type_of(left)} and {type_of(right)}")


def _equal(left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return left == right
    if left is None or right is None:
        return is_nil(left) and is_nil(right)
    basic = _basic_class(left)
    if basic is not _basic_class(right):
        raise _incompatible(left, right)
    if basic:
        return bool(left == right)
    kind = kind_of(left)
    if kind != kind_of(right):
        raise _incompatible(left, right)
    if is_nil(left) or is_nil(right):
        return is_nil(left) and is_nil(right)
    if not isinstance(left, GoStruct):
        raise Fault(f"non-comparable type {type_of(right)}")
    if kind == "ptr" or type(left) is not type(right):
        return left is right
    return bool(left.fields() == right.fields() if left.go_fields else left == right)


def eq(left: Any, right: Any, *others: Any) -> bool:
    return _equal(left, right) or (bool(others) and any(_equal(left, other) for other in others))


def ne(left: Any, right: Any) -> bool:
    return not _equal(left, right)


def lt(left: Any, right: Any) -> bool:
    classes = _basic_class(left), _basic_class(right)
    if classes[0] is not classes[1] and None not in classes:
        raise _incompatible(left, right)
    if None in classes or classes[0] in (bool, complex):
        raise Fault(f"invalid type for comparison: {type_of(left)} and {type_of(right)}")
    if classes[0] is str:
        return to_bytes(left) < to_bytes(right)
    return bool(left < right)


def le(left: Any, right: Any) -> bool:
    return lt(left, right) or bool(left == right)


def gt(left: Any, right: Any) -> bool:
    return not le(left, right)


def ge(left: Any, right: Any) -> bool:
    return not lt(left, right)


def _escaper(escape: Callable[[str], str]) -> Callable[..., str]:
    def escaped(*values: Any) -> str:
        return escape(sprint(*[NO_VALUE if value is None else value for value in values]))

    return escaped


def _html(text: str) -> str:
    return text.translate(_HTML)


def _js(text: str) -> str:
    return text.translate({ord(character): _js_character(character) for character in set(text)})


def _js_character(character: str) -> str:
    if character in "\\'\"":
        return "\\" + character
    is_kept = character.isprintable() or character == "\x7f" or "\udc80" <= character <= "\udcff"
    return character if is_kept and character not in "<>&=" else f"\\u{ord(character):04X}"


def _url_query(text: str) -> str:
    return quote_plus(to_bytes(text))


def call(function: Any, *_: Any) -> Any:
    """Neither a request nor any function's result holds a function, so this can only fail."""
    raise Fault("call of nil" if function is None else f"non-function of type {type_of(function)}")


BUILTINS: dict[str, Callable[..., Any]] = {
    "call": call,
    "eq": eq,
    "ge": ge,
    "gt": gt,
    "html": _escaper(_html),
    "index": index,
    "js": _escaper(_js),
    "le": le,
    "len": length,
    "lt": lt,
    "ne": ne,
    "print": sprint,
    "printf": sprintf,
    "println": sprintln,
    "urlquery": _escaper(_url_query),
}
