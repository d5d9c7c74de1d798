"""Go's values as Python holds them.

None is nil, int is int64, float is float64, bytes is []byte, list is []interface{} and dict is
map[string]interface{}. Any other Go type is a subclass of one of those, or of GoStruct, that names it in
go_type. Templates can call its capitalised methods, and String(), if it has one, decides how it prints.

A Go string is bytes. Here it is a str in which each byte that is not UTF-8 is a lone surrogate.
"""

from typing import Any, ClassVar


class GoInt(int):
    """Go's int: what literals, len and range indices give."""

    __slots__ = ()
    go_type = go_kind = "int"


class Byte(int):
    """Go's uint8, which is what indexing a string or a []byte gives."""

    __slots__ = ()
    go_type = go_kind = "uint8"


class StringList(list[str]):
    """Go's []string, which functions such as splitList and keys give."""

    __slots__ = ()
    go_type = "[]string"


class IntList(list[int]):
    """Go's []int, which until and untilStep give. Its items are GoInts."""

    __slots__ = ()
    go_type = "[]int"


class StringMap(dict[str, str]):
    """Go's map[string]string, which split and splitn give."""

    __slots__ = ()
    go_type = "map[string]string"
    # What `index` gives for a missing key.
    go_zero = ""


class Nil:
    """Marks a nil map or slice: it is empty, equals nil, and is null in JSON."""

    __slots__ = ()


class NilMap(Nil, dict[str, Any]):
    """A nil map[string]interface{}."""

    __slots__ = ()


class NilList(Nil, list[Any]):
    """A nil []interface{}."""

    __slots__ = ()


class NilStringList(Nil, StringList):
    """A nil []string."""

    __slots__ = ()


class NilBytes(Nil, bytes):
    """A nil []byte."""

    __slots__ = ()


class BytesMap(dict[str, bytes]):
    """Go's map[string][]byte, which getCredentialData gives."""

    __slots__ = ()
    go_type = "map[string][]uint8"
    go_zero = NilBytes()


class NilBytesMap(Nil, BytesMap):
    """A nil map[string][]byte."""

    __slots__ = ()


class GoStruct:
    """A struct, or a pointer to one if go_type starts with a star.

    Go's `if` is translated to Python's, and takes every struct as true. So no subclass may define __bool__ or
    __len__.
    """

    go_type: ClassVar[str]
    # The exported fields, in order. Each is an attribute of that name.
    go_fields: ClassVar[tuple[str, ...]] = ()

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.go_fields}


class _NoValue(str):
    __slots__ = ()


# What an action prints for nil. It is one object, so that the engine can warn about it.
NO_VALUE: str = _NoValue("<no value>")

# Each Python class with its Go type and kind. bool comes before int, which it is a subclass of.
_BASIC: dict[type, tuple[str, str]] = {
    str: ("string", "string"),
    bool: ("bool", "bool"),
    int: ("int64", "int64"),
    float: ("float64", "float64"),
    dict: ("map[string]interface {}", "map"),
    list: ("[]interface {}", "slice"),
    bytes: ("[]uint8", "slice"),
    complex: ("complex128", "complex128"),
    type(None): ("<nil>", "invalid"),
}
_described = dict(_BASIC)


def describe(cls: type) -> tuple[str, str]:
    """The Go type and kind that a Python class stands for."""
    if cls not in _described:
        name, kind = next((_BASIC[base] for base in _BASIC if issubclass(cls, base)), ("struct", "struct"))
        name = getattr(cls, "go_type", name)
        _described[cls] = name, "ptr" if name.startswith("*") else getattr(cls, "go_kind", kind)
    return _described[cls]


def type_of(value: object) -> str:
    """What %T prints."""
    return describe(type(value))[0]


def kind_of(value: object) -> str:
    """The name of the value's reflect.Kind."""
    return describe(type(value))[1]


def is_nil(value: object) -> bool:
    return value is None or isinstance(value, Nil)
