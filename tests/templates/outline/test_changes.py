"""A branch that did not run is judged by name, so an operation that changes an argument must be listed."""

import contextlib
import copy
import itertools

from fn_templating.templates import helpers
from fn_templating.templates.go import calls as go_calls
from fn_templating.templates.go import functions
from fn_templating.templates.jinja import calls, vocabulary
from fn_templating.templates.jinja_internals import passed_argument
from fn_templating.templates.outline.changes import CHANGING
from fn_templating.templates.outline.operations import go_name

VALUES = [
    {"b": {"y": 1}, "a": 1},
    {"b": {"z": 2}, "c": 3},
    ["b", "a", "b", ""],
    [{"b": 2}, {"b": 1}],
    "b",
    "z",
    0,
]
WITH_A_CONTAINER = [
    arguments
    for count in (1, 2, 3)
    for arguments in itertools.product(VALUES if count < 3 else VALUES[::2], repeat=count)
    if any(isinstance(argument, dict | list) for argument in arguments)
]


def changes_an_argument(function):
    for arguments in WITH_A_CONTAINER:
        given = [copy.deepcopy(argument) for argument in arguments]
        with contextlib.suppress(Exception):
            result = function(*given)
            if hasattr(result, "__next__"):
                list(result)
        if repr(given) != repr(list(arguments)):
            return True
    return False


def test_no_jinja_helper_changes_an_argument():
    every = [*vocabulary.FILTERS.items(), *vocabulary.FUNCTIONS.items(), *vocabulary.TESTS.items()]

    def called(helper):
        return (lambda *args: helper(None, *args)) if passed_argument(helper) else helper

    stable = {helper: name for name, helper in every if name not in helpers.UNSTABLE - {"shuffle", "random"}}
    assert [name for helper, name in stable.items() if changes_an_argument(called(helper))] == []


def test_every_method_that_changes_a_map_or_a_list_is_listed():
    def method(name):
        return lambda target, *args: calls.call_method(target, name, *args)

    changing = {f".{name}" for name in {*dir(dict), *dir(list)} if changes_an_argument(method(name))}
    # The others belong to a cycler and to `loop`.
    assert changing == {name for name in CHANGING if name.startswith(".")} - {".next", ".reset", ".changed"}


def test_every_go_function_that_changes_an_argument_is_listed():
    names = (
        go_calls.NAMES - {"and", "or", "not", "include"} - (functions.UNSTABLE - {"shuffle", "randomChoice"})
    )
    changing = {go_name(name) for name in names if changes_an_argument(go_calls.function_named(name))}
    assert {"go.set", "go.merge"} <= changing <= CHANGING
