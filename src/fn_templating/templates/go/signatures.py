"""The Go parameter types of a function, read from its annotations, and Go's checks of arguments."""

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from fn_templating.errors import Fault
from fn_templating.templates.go import types

ANY = "interface {}"

# What a missing value becomes, for each type that can be nil.
NILS: dict[str, Callable[[], object]] = {
    ANY: type(None),
    **{
        types.describe(nil)[0]: nil
        for nil in (types.NilMap, types.NilList, types.NilStringList, types.NilBytes, types.NilBytesMap)
    },
}


class Signature(NamedTuple):
    """The types of a function's parameters and of its result, spelled as Go spells them."""

    fixed: tuple[str, ...]
    variadic: str | None
    result: str

    def parameters(self, name: str, count: int) -> tuple[str, ...]:
        """The type that each of count arguments must have."""
        extra = count - len(self.fixed)
        if extra < 0 or (extra and not self.variadic):
            least = "at least " if self.variadic else ""
            raise Fault(f"wrong number of args for {name}: want {least}{len(self.fixed)} got {count}")
        return self.fixed + (self.variadic or ANY,) * extra


@functools.cache
def signature_of(function: Callable[..., Any]) -> Signature:
    found = inspect.signature(function, eval_str=True)
    fixed = [_go_type(p.annotation) for p in found.parameters.values() if p.kind < p.VAR_POSITIONAL]
    rest = [_go_type(p.annotation) for p in found.parameters.values() if p.kind is p.VAR_POSITIONAL]
    return Signature(tuple(fixed), rest[0] if rest else None, _go_type(found.return_annotation))


def _go_type(annotation: Any) -> str:
    cls = typing.get_origin(annotation) or annotation
    if cls is int:
        return "int"
    if cls is list and typing.get_args(annotation) == (str,):
        return types.StringList.go_type
    if cls in (str, bool, float, bytes, dict, list) or hasattr(cls, "go_type"):
        return types.describe(cls)[0]
    return ANY


def argument(value: Any, wanted: str, function: str) -> Any:
    """Check a value against the Go type that a parameter wants, and return the value to pass."""
    if wanted == "string" and isinstance(value, str):
        return value
    actual = types.describe(type(value))[0]
    # Go refuses an int64 for an int, so there every number from the request needs `int` first. Here it is accepted.
    if actual == wanted or (wanted == "int" and actual == "int64"):
        return value
    if value is not None:
        raise Fault(f"wrong type for value given to {function}; expected {wanted}; got {actual}")
    if wanted in NILS:
        return NILS[wanted]()
    raise Fault(
        f"invalid value given to {function}; expected {wanted}",
        hint="it is missing or null: test it with if, or give it a default",
    )


def named_in_errors(
    name: str, function: Callable[..., Any], follow: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """Wrap a function so that its faults start with "error calling NAME", as in Go.

    If `follow` is given, it is a rule from `provenance`, and the function is called through it.
    """

    def call(*arguments: Any) -> Any:
        try:
            return follow(function, arguments) if follow else function(*arguments)
        except Fault as fault:
            fault.message = f"error calling {name}: {fault.message}"
            raise

    return call
