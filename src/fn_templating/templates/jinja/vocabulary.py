"""Lists every name that a Jinja template can use, and the functions that its compiled code calls."""

import functools
from collections.abc import Callable
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from jinja2.utils import Cycler, Joiner, Namespace

from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import snapshot, tested
from fn_templating.data.values.written import WrittenKey
from fn_templating.templates import helpers
from fn_templating.templates.helpers.arguments import Helper
from fn_templating.templates.jinja import (
    absence,
    calls,
    directives,
    fields,
    habits,
    operators,
    predicates,
    selections,
    yaml_text,
)
from fn_templating.templates.jinja.dependencies import following_uses
from fn_templating.templates.jinja.variables import Variables
from fn_templating.templates.jinja.wrapper import sees_everything, wrapped
from fn_templating.templates.jinja_internals import passed_argument

# Each call brings its own values for these; see function.scope.names.
REQUEST_DATA = ("xr", "resources", "desired", "environment", "context", "values", "credentials", "request")
REQUEST_FUNCTIONS = (
    "connection",
    "lookup",
    "password",
    "unique_name",
    "file_text",
    "debug",
    "warn",
    "fail",
    "wait",
)
READY_TEST = "is ready"
_OUT_OF_SCOPE = "what a loop, a macro or another file sets is not seen here: pass it in, or use a namespace()"
# A literal "*" in a call of lookup() compiles to this object. It is of a subclass, so that no string from data can be
# it.
WRITTEN_STAR = type("Star", (str,), {})("*")


@pass_context
@sees_everything
def _is_ready(context: Context, value: Any) -> Any:
    if type(value) is Absent and value.is_unset:
        value.check_tested()
    return context.parent[READY_TEST](value)


def _wrapped(table: dict[str, Helper]) -> dict[str, Helper]:
    return {name: wrapped(yaml_text.SPELLED_AS.get(name, name), helper) for name, helper in table.items()}


_COPIERS = {
    name: absence.copying(helpers.HELPERS[name])
    for name in ("merge", "with_defaults", "deep_copy", "pick", "omit")
}
_PLAIN = helpers.HELPERS | _COPIERS | absence.HELPERS | absence.ALIASES | yaml_text.HELPERS
_HELPERS = _wrapped(
    _PLAIN
    | {
        name: directives.writing(_PLAIN[name])
        for name in ("to_json", "tojson", "to_yaml", "as_json", "as_yaml")
    }
    | {name: directives.reading(_PLAIN[name]) for name in ("from_json", "from_yaml", "from_yaml_all")}
)
_HELPERS |= absence.UNWRAPPED
FILTERS = _wrapped({**helpers.JINJA_FILTERS, **selections.FILTERS, **yaml_text.INTERNAL}) | _HELPERS
TESTS = _wrapped(
    predicates.TESTS
    | {name: predicates.false_if_absent(test) for name, test in helpers.TESTS.items()}
    | {"ready": _is_ready}
)
FUNCTIONS = {
    name: helper for name, helper in _HELPERS.items() if not passed_argument(helper) and name != "d"
} | _wrapped(
    {
        "dict": sees_everything(lambda *maps, **more: calls.new_map(*maps, **more)),
        "namespace": sees_everything(lambda *maps, **more: Namespace(calls.new_map(*maps, **more))),
        "cycler": lambda *items: Cycler(*items),
        "joiner": lambda sep=", ": wrapped("a joiner", Joiner(sep).__call__),
    }
)
REQUEST_NAMES = frozenset((*REQUEST_DATA, *REQUEST_FUNCTIONS))
NAMES = REQUEST_NAMES.union(FUNCTIONS)


def unknown_name(
    variables: Callable[[], Variables],
    hint: str | None = None,
    name: str | None = None,
    read_in: str | None = None,
) -> Absent:
    """Make the absent value for a variable that has no value, or for a macro's parameter that was not given.

    `read_in` is the file that reads the variable. It is given only if no scope around the read sets that name.
    """
    absent = Absent(hint, name=name)
    if name is not None:
        absent.is_unset = read_in is not None and name not in variables().given_to(read_in)
        absent.advice = habits.advice_for(name)
        if absent.is_unset and name in variables().set_anywhere:
            absent.advice = _OUT_OF_SCOPE
        if absent.advice is None and name in NAMES:
            absent.advice = f"if you mean the function, call it: {name}(...)"
        elif absent.advice is None and name in FILTERS:
            absent.advice = f"if you mean the filter, write | {name}"
        absent.misspelt = (habits.name_here(name), (*sorted(NAMES), "none"))
    return absent


def _left_out(_: str) -> Absent:
    return Absent("the result of an if with no else").changed(optional=True, is_blank=True)


def _signal_of(value: Any) -> fragment.Fragment:
    """Keep only the signal of a `wait()` from the value of a `do` statement, which otherwise prints nothing."""
    is_signal = isinstance(value, fragment.Fragment) and value.text.startswith(fragment.SIGNAL)
    return value if is_signal else fragment.NOTHING


class Vocabulary:
    """The helpers and the other functions that a compiled program calls.

    With `follows_uses`, their results also record which composed resources they came from; see `dependencies`.
    """

    def __init__(self, *, follows_uses: bool) -> None:
        wrap = following_uses if follows_uses else lambda helper: helper
        self.filters = {name: wrap(helper) for name, helper in FILTERS.items()}
        # These are the globals of the compiled code.
        self.runtime: dict[str, Any] = {
            **{f"filter_{name}": helper for name, helper in self.filters.items()},
            **{f"function_{name}": wrap(helper) for name, helper in FUNCTIONS.items()},
            **{f"test_{name}": test for name, test in TESTS.items()},
            "field": fields.field,
            "field_or_none": fields.field_or_none,
            "field_1": fields.field_1,
            "field_2": fields.field_2,
            "at_column": yaml_text.at_column,
            "sliced": wrap(fields.sliced),
            "joined": wrap(operators.joined),
            "arithmetic": wrap(operators.arithmetic),
            "compared": operators.compared,
            "callable_of": calls.callable_of,
            "call_method": wrap(calls.call_method),
            # The arguments of `append` and the like are marked already, so this one needs no wrapping.
            "call_changing_method": calls.call_method,
            "items_of": calls.items_of,
            "pairs_of": calls.pairs_of,
            "within_line": yaml_text.within_line,
            "unpacked": calls.unpacked,
            "snapshot": snapshot,
            "tested": tested,
            "checked": operators.checked,
            "written_key": WrittenKey,
            "authors_text": directives.authors_text,
            "written_map": directives.written_map,
            "left_out": _left_out,
            "written_star": WRITTEN_STAR,
            "signal_of": _signal_of,
        }


vocabulary = functools.cache(Vocabulary)
