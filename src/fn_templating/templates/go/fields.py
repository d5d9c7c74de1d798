"""Reads a chain such as .a.b.c at run time: the keys of maps, and the fields and methods of structs.

Inside a chain, Go treats a missing key and a null one differently: .missing.x is nil, while .null.x is an error.
Once the chain has been read, both are just nil. So each function here is given a whole chain, with `rules` that say
how to treat what is missing.
"""

from collections.abc import Callable
from typing import Any

from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.go import provenance
from fn_templating.templates.go.signatures import ANY, NILS, argument, named_in_errors, signature_of
from fn_templating.templates.go.types import GoStruct, type_of

# These are the bits of `rules`. The first two come from Go's `missingkey` option.
MISSING_IS_ZERO = 1
MISSING_IS_ERROR = 2
# The chain starts at an item of a range, where nil is null rather than missing.
STARTS_AT_ITEM = 4

MISSING_KEY_RULES = {"default": 0, "invalid": 0, "zero": MISSING_IS_ZERO, "error": MISSING_IS_ERROR}

_MISSING: Any = object()


# Chains of one, two and three names each have a function with no loop, since these are the most frequent calls of a
# render.


def read_1(start: Any, rules: int, a: str) -> Any:
    try:
        return start[a]
    except (KeyError, TypeError) as miss:
        return _read_by_rules(miss, start, rules, a)


def read_2(start: Any, rules: int, a: str, b: str) -> Any:
    try:
        return start[a][b]
    except (KeyError, TypeError) as miss:
        return _read_by_rules(miss, start, rules, a, b)


def read_3(start: Any, rules: int, a: str, b: str, c: str) -> Any:
    try:
        return start[a][b][c]
    except (KeyError, TypeError) as miss:
        return _read_by_rules(miss, start, rules, a, b, c)


def read(start: Any, rules: int, *names: str) -> Any:
    value = start
    try:
        for name in names:
            value = value[name]
    except (KeyError, TypeError) as miss:
        return _read_by_rules(miss, start, rules, *names)
    return value


def _read_by_rules(miss: Exception, start: Any, rules: int, *names: str) -> Any:
    """Read a chain that plain indexing failed on with `miss`.

    Usually a map lacked a key, which by default gives nil.
    """
    if type(miss) is KeyError and not rules & (MISSING_IS_ZERO | MISSING_IS_ERROR):
        return None
    value = _follow(start, rules, names)
    return None if value is _MISSING else value


def read_argument(wanted: str, function: str, start: Any, rules: int, *names: str) -> Any:
    """Read a chain that is the argument for a map or slice parameter, which accepts a missing value but not null."""
    value = _follow(start, rules, names)
    if value is _MISSING:
        return NILS[wanted]()
    if value is None:
        raise Fault(f"wrong type for value given to {function}; expected {wanted}; got null")
    return argument(value, wanted, function)


def read_method(start: Any, rules: int, *names: str) -> Callable[..., Any] | None:
    """The method at the end of a chain that is given arguments, or None if its owner is missing."""
    owner, name = _follow(start, rules, names[:-1]), names[-1]
    method = _method(owner, name)
    if method is None and owner is not None and owner is not _MISSING:
        raise Fault(f"{name} is not a method but has arguments")
    if method is None:
        _member(owner, rules, name)
    return method


def _follow(start: Any, rules: int, names: tuple[str, ...]) -> Any:
    value = _MISSING if start is None and not rules & STARTS_AT_ITEM else start
    for name in names:
        if not isinstance(value, dict):
            value = _member(value, rules, name)
            continue
        try:
            value = value[name]
        except KeyError:
            if rules & MISSING_IS_ERROR:
                raise Fault(f'map has no entry for key "{name}"', hint=did_you_mean(name, value)) from None
            value = getattr(value, "go_zero", None) if rules & MISSING_IS_ZERO else _MISSING
    return value


def _member(owner: Any, rules: int, name: str) -> Any:
    """Read a field, or call a method with no arguments, on an `owner` that is not a map."""
    if owner is _MISSING:
        if rules & MISSING_IS_ERROR:
            raise Fault(f'nil data; no entry for key "{name}"')
        return _MISSING
    if owner is None:
        raise Fault(f"nil pointer evaluating {ANY}.{name}")
    fields = owner.go_fields if isinstance(owner, GoStruct) else ()
    if name in fields:
        return getattr(owner, name)
    if method := _method(owner, name):
        return method()
    raise Fault(f"can't evaluate field {name} in type {type_of(owner)}", hint=did_you_mean(name, fields))


def _method(owner: Any, name: str) -> Callable[..., Any] | None:
    # Python's own attributes never start with a capital, so this reaches only what stands for Go's.
    function = getattr(type(owner), name, None) if "A" <= name[0] <= "Z" else None
    if not callable(function):
        return None
    signature = signature_of(function)
    signature = signature._replace(fixed=signature.fixed[1:])

    def call(*values: Any) -> Any:
        wanted = signature.parameters(name, len(values))
        checked = [
            v if kind == ANY else argument(v, kind, name) for v, kind in zip(values, wanted, strict=True)
        ]
        return named_in_errors(name, function, provenance.built)(owner, *checked)

    return call
