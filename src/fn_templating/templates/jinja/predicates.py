"""Jinja's tests, as in `x is defined`. A test always gives a boolean, whatever is absent."""

import functools
from collections.abc import Callable
from typing import Any

from jinja2 import tests as jinja_tests

from fn_templating.data.values.absent import Absent, AbsentUsed
from fn_templating.data.values.data import real, tested
from fn_templating.templates.helpers.arguments import Helper
from fn_templating.templates.jinja.operators import compared
from fn_templating.templates.jinja.wrapper import sees_everything

_KEPT = """odd even divisibleby boolean false true integer float lower upper string mapping number sequence iterable
    sameas filter test"""
_COMPARISONS = {
    "==": "== eq equalto",
    "!=": "!= ne",
    "<": "< lt lessthan",
    "<=": "<= le",
    ">": "> gt greaterthan",
    ">=": ">= ge",
    "in": "in",
}


def false_if_absent(test: Helper) -> Helper:
    @sees_everything
    @functools.wraps(test)
    def check(*args: Any, **kwargs: Any) -> bool:
        args = tuple(map(real, args))
        absent = [arg for arg in args if isinstance(arg, Absent)]
        for value in absent:
            value.check_tested()
        try:
            return not absent and bool(test(*args, **kwargs))
        except AbsentUsed:
            return False

    return check


def _comparison(sign: str) -> Callable[[Any, Any], bool]:
    return sees_everything(lambda value, other: bool(compared(value, sign, other)))


@sees_everything
def _is_defined(value: Any) -> bool:
    return not isinstance(real(value), Absent)


TESTS: dict[str, Helper] = (
    {name: false_if_absent(jinja_tests.TESTS[name]) for name in _KEPT.split()}  # type: ignore[arg-type]
    | {name: _comparison(sign) for sign, names in _COMPARISONS.items() for name in names.split()}
    | {
        "defined": _is_defined,
        "undefined": sees_everything(lambda value: not _is_defined(value)),
        "truthy": sees_everything(lambda value: bool(tested(value))),
        "none": sees_everything(lambda value: compared(value, "==", None)),
    }
)
