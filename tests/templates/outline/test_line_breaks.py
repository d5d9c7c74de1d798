"""A branch that did not run is judged by name, so each helper that can make a line break must be known."""

import contextlib
import itertools

from jinja2 import nodes

from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import RequestText
from fn_templating.templates import helpers
from fn_templating.templates.go import calls as go_calls
from fn_templating.templates.go import emit, functions
from fn_templating.templates.jinja import vocabulary
from fn_templating.templates.jinja_internals import passed_argument
from fn_templating.templates.outline.branches import BranchText, line_breaks_in
from fn_templating.templates.outline.operations import Definitions

# Those after the first spell a line break in some encoding.
TEXTS = ["a b c", r"a\nb", r'"a\nb"', "a%0Ab", "YQpi", "MEFGE===", "a&#10;b", "%c"]
VALUES = [*TEXTS, 1, 10, {"a": 1, "b": 2}, ["a", "b"]]
ARGUMENTS = [
    *(arguments for count in (0, 1, 2) for arguments in itertools.product(VALUES, repeat=count)),
    *itertools.product(VALUES[::4], repeat=3),
]


def is_pasted_lines(value, kind):
    if isinstance(value, dict | list):
        return any(
            is_pasted_lines(one, kind) for one in (value.values() if isinstance(value, dict) else value)
        )
    return isinstance(value, kind) and not isinstance(value, RequestText) and "\n" in str(value)


def makes_lines(function, kind):
    for arguments in ARGUMENTS:
        with contextlib.suppress(Exception):
            if is_pasted_lines(function(*arguments), kind):
                return True
    return False


def is_known(node, *, is_go):
    definitions = Definitions({}, is_go=is_go)
    return BranchText(definitions, line_breaks_in(definitions)).has_lines(node)


def test_every_go_function_that_makes_a_line_break_is_known():
    names = go_calls.NAMES - {"and", "or", "not", "include"} - functions.UNSTABLE
    making = {name for name in names if makes_lines(getattr(go_calls, f"go_{name}"), str)}
    # These make keys, which is too slow to try.
    making |= {name for name in go_calls.NAMES if name.startswith("gen")}
    assert {"println", "toYaml", "wrap"} <= making
    value = nodes.Name("value", "load")
    assert [name for name in making if not is_known(emit.call(f"go_{name}", value, value), is_go=True)] == []


def test_every_jinja_helper_that_makes_lines_of_yaml_is_known():
    def called(helper):
        return (lambda *args: helper(None, *args)) if passed_argument(helper) else helper

    every = {**vocabulary.FUNCTIONS, **vocabulary.FILTERS}
    making = {name for name in every.keys() - helpers.UNSTABLE if makes_lines(called(every[name]), Fragment)}
    assert "nindent" in making
    value = nodes.Name("value", "load")
    filters = [nodes.Filter(value, name, [value], [], None, None) for name in making]
    assert [node.name for node in filters if not is_known(node, is_go=False)] == []
