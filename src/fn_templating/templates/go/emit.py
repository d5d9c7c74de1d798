"""Builds small pieces of Jinja syntax tree for the translator, which gives them their line numbers later."""

from collections.abc import Callable
from typing import Any

from jinja2 import nodes as jinja

from fn_templating.errors import Fault
from fn_templating.templates.go import runtime
from fn_templating.templates.jinja_internals import local


def call(function: Callable[..., Any] | str, *arguments: jinja.Expr | str | int | float | None) -> jinja.Call:
    """A call of a Python function, given as itself or by its full name."""
    name = function if isinstance(function, str) else f"{function.__module__}.{function.__name__}"
    given = [item if isinstance(item, jinja.Expr) else jinja.Const(item) for item in arguments]
    return jinja.Call(jinja.ImportedName(name), given, [], None, None)


def call_macro(macro: jinja.Expr, dot: jinja.Expr) -> jinja.Call:
    return jinja.Call(macro, [dot], [], None, None)


def failure(fault: Fault) -> jinja.Call:
    """Make an expression that raises the fault when it is evaluated."""
    return call(runtime.fail, fault.message, fault.hint)


def assign(name: str, value: jinja.Expr) -> jinja.Assign:
    return jinja.Assign(local(name), value)


def branch(test: jinja.Expr, body: list[jinja.Node], otherwise: list[jinja.Node] | None = None) -> jinja.If:
    return jinja.If(test, body, [], otherwise or [])


def loop(target: jinja.Expr, over: jinja.Expr, body: list[jinja.Node]) -> jinja.For:
    return jinja.For(target, over, body, [], None, False)
