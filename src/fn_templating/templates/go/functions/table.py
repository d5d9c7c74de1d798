"""Builds each module's table of functions, and the pairs of strict and forgiving ones."""

from collections.abc import Callable
from typing import Any, TypeVar

from fn_templating.errors import Fault, LimitFault

Function = Callable[..., Any]
S = TypeVar("S")
T = TypeVar("T")


def table(*functions: Function, **renamed: Function) -> dict[str, Function]:
    """Functions by their Go names: trim_prefix is trimPrefix, and a trailing underscore is dropped."""
    return {_go_name(function.__name__): function for function in functions} | renamed


def with_must(functions: dict[str, Function]) -> dict[str, Function]:
    """Add the name mustX for each function x.

    In sprig, mustX returns the error that x panics with. Either way the template fails, so one function serves
    both.
    """
    return functions | {f"must{name[0].upper()}{name[1:]}": one for name, one in functions.items()}


def forgiving(instead: S, function: Callable[..., T], *arguments: Any) -> S | T:
    """Call a function and return `instead` if it fails, as many of sprig's do. A passed limit is still raised."""
    try:
        return function(*arguments)
    except LimitFault:
        raise
    except Fault:
        return instead


def _go_name(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
