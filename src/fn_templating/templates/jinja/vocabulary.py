"""Every name that a Jinja template can use, and the names that its compiled code needs."""

import functools
import re
from collections.abc import Iterable
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from jinja2.utils import Cycler, Joiner, Namespace

from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import snapshot
from fn_templating.errors import did_you_mean
from fn_templating.templates import helpers
from fn_templating.templates.jinja import absence, calls, fields, operators, predicates, selections, yaml_text
from fn_templating.templates.jinja.dependencies import following_uses
from fn_templating.templates.jinja.wrapper import Helper, sees_everything, wrapped
from fn_templating.templates.jinja_internals import passed_argument

# Each call brings its own values for these; see function.scope.names.
REQUEST_DATA = ("xr", "resources", "desired", "environment", "context", "values", "credentials", "request")
REQUEST_FUNCTIONS = ("connection", "lookup", "password", "unique_name", "debug", "warn", "fail", "wait")
READY_TEST = "is ready"
# What "*" compiles to in a call of lookup(). A subclass, so that no string from data is this object.
WRITTEN_STAR = type("Star", (str,), {})("*")

_KNOWN_ELSEWHERE = {
    "b64enc": "b64encode",
    "b64dec": "b64decode",
    "toString": "string",
    "len": "length",
    "printf": "format",
    "sha256sum": "sha256",
    "uniq": "unique",
    "nil": "none",
    "null": "none",
    "str": "string",
    "combine": "merge",
}
_SPELLED_OTHERWISE = {
    **dict.fromkeys(("observed", "composite", "oxr"), "the XR is 'xr', and what it composed is 'resources'"),
    **{name: f"did you mean 'xr.{name}'?" for name in ("spec", "status", "metadata")},
    **dict.fromkeys(("contains", "has", "has_key", "hasKey"), "write a in b"),
    "ternary": "write a if condition else b",
    "setResourceNameAnnotation": "write the annotation templating.fn.crossplane.io/name",
}


@pass_context
@sees_everything
def _is_ready(context: Context, value: Any) -> Any:
    return context.parent[READY_TEST](value)


def _wrapped(table: dict[str, Helper]) -> dict[str, Helper]:
    return {name: wrapped(name, helper) for name, helper in table.items()}


_COPIERS = {
    name: absence.copying(helpers.HELPERS[name])
    for name in ("merge", "with_defaults", "deep_copy", "pick", "omit")
}
_HELPERS = _wrapped(helpers.HELPERS | _COPIERS | absence.HELPERS | absence.ALIASES | yaml_text.HELPERS)
_HELPERS |= absence.UNWRAPPED
FILTERS = _wrapped(helpers.JINJA_FILTERS | selections.FILTERS | yaml_text.INTERNAL) | _HELPERS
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
        "joiner": lambda sep=", ": Joiner(sep),
    }
)
REQUEST_NAMES = frozenset((*REQUEST_DATA, *REQUEST_FUNCTIONS))
NAMES = REQUEST_NAMES.union(FUNCTIONS)

_SUGGESTED = (*sorted(NAMES), "none")


def name_here(name: str) -> str:
    """What a name from Go, sprig or Helm is most likely called here."""
    return _KNOWN_ELSEWHERE.get(name) or re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


def hint_for(name: str, known: Iterable[str]) -> str | None:
    public = [*(word for word in known if not word.startswith("_")), "none"]
    return _SPELLED_OTHERWISE.get(name) or did_you_mean(name_here(name), public)


def _unknown_name(hint: str | None = None, name: str | None = None) -> Absent:
    """Stands for a variable that was never set, or a macro's parameter that was not given."""
    absent = Absent(hint, name=name)
    if name in NAMES:
        absent.advice = f"if you mean the function, call it: {name}(...)"
    elif name in _SPELLED_OTHERWISE:
        absent.advice = _SPELLED_OTHERWISE[name]
    elif name is not None:
        absent.misspelt = (_KNOWN_ELSEWHERE.get(name, name), _SUGGESTED)
    return absent


def _left_out(_: str) -> Absent:
    return Absent("the result of an if with no else").changed(optional=True)


def _signal_of(value: Any) -> fragment.Fragment:
    is_signal = isinstance(value, fragment.Fragment) and value.text.startswith(fragment.SIGNAL)
    return value if is_signal else fragment.NOTHING


class Vocabulary:
    """The helpers as one program uses them: as they are, or following which resources each value came from."""

    def __init__(self, *, follows_uses: bool) -> None:
        wrap = following_uses if follows_uses else lambda helper: helper
        self.filters = {name: wrap(helper) for name, helper in FILTERS.items()}
        # The globals of compiled code.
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
            # What these store has its marks already.
            "call_changing_method": calls.call_method,
            "items_of": calls.items_of,
            "pairs_of": calls.pairs_of,
            "within_line": yaml_text.within_line,
            "unpacked": calls.unpacked,
            "snapshot": snapshot,
            "checked": operators.checked,
            "unknown_name": _unknown_name,
            "left_out": _left_out,
            "written_star": WRITTEN_STAR,
            "signal_of": _signal_of,
        }


vocabulary = functools.cache(Vocabulary)
