"""Works out the parameters of the macro that a named template becomes.

A named template takes one argument. If every call passes something like `dict "name" $a "size" $b`, the macro gets the
parameters `name` and `size`. If every call passes the request, it gets none. Otherwise it gets one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fn_templating.devtools.convert.go.forms import Desired, Observed, Root, Struct
from fn_templating.devtools.convert.go.variables import item_variables
from fn_templating.devtools.convert.jinja.containers import list_of, map_of
from fn_templating.devtools.convert.jinja.expression import (
    Expr,
    Facts,
    Kind,
    Scalar,
    either,
    slots,
    spell,
    variable,
)
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import Global, identifier
from fn_templating.templates.go import nodes

_LEFT_OUT = Expr("", facts=Facts(may_be_absent=True))


@dataclass
class Calls:
    """How one named template is called."""

    arguments: list[Expr] = field(default_factory=list)
    # True where its output is read as YAML, and False where it is a string.
    as_yaml: set[bool] = field(default_factory=set)


def _is_fixed(values: Sequence[Expr]) -> bool:
    """Whether every call passes the same part of the request, which a macro can read for itself."""
    first = values[0]
    is_shared = isinstance(first.form, Global | Root | Observed | Desired)
    return (is_shared or first.code == "none") and all(value.code == first.code for value in values)


def _uses_whole_argument(body: Sequence[nodes.Node]) -> bool:
    """Whether it does more than read fields, and so can tell a key that is left out from one that is nil."""
    parts = list(nodes.walk(body))
    read_through = {id(part.of) for part in parts if isinstance(part, nodes.Field)}
    rebound = {
        id(inner)
        for part in parts
        if isinstance(part, nodes.With | nodes.Range)
        for branch in part.branches
        for inner in nodes.walk(branch.body)
    }
    return any(
        (isinstance(part, nodes.Dot) and id(part) not in rebound)
        or (isinstance(part, nodes.Variable) and part.name == "$")
        for part in parts
        if id(part) not in read_through
    )


def _parameter(name: str, values: Sequence[Expr]) -> Expr:
    schema = (
        values[0].facts.schema
        if all(value.facts.schema is values[0].facts.schema for value in values)
        else None
    )
    return variable(name, **either(*values)).with_facts(
        waits=any(value.facts.waits for value in values), schema=schema
    )


def _common_keys(given: Sequence[Expr], body: Sequence[nodes.Node]) -> list[Scalar]:
    """If every call writes out a map or list of one shape, return its keys. Each can then be a parameter."""
    if not all(value.members and not isinstance(value.form, Struct) for value in given):
        return []
    if all(value.kind is Kind.DICT for value in given) and not _uses_whole_argument(body):
        return list(dict.fromkeys(key for value in given for key in value.members or ()))
    shapes = {(value.kind, tuple(value.members or ())) for value in given}
    return list(shapes.pop()[1]) if len(shapes) == 1 else []


class Signature:
    """A macro's parameters, and what Go's dot stands for inside it."""

    def __init__(self, calls: Calls, body: Sequence[nodes.Node], taken: Callable[[str], bool]) -> None:
        given = calls.arguments
        # Each parameter's name, by its key in the map or list that Go is given. None is the key for all of it.
        self.parameters: dict[Scalar, str] = {}
        if _is_fixed(given):
            self.dot = given[0]
        elif keys := _common_keys(given, body):
            self.dot = self._spread(given, keys, body, taken)
        else:
            self.parameters[None] = identifier("data", taken)
            self.dot = _parameter(self.parameters[None], given)

    def _spread(
        self,
        given: Sequence[Expr],
        keys: list[Scalar],
        body: Sequence[nodes.Node],
        taken: Callable[[str], bool],
    ) -> Expr:
        """Make a parameter for each key, and return the map or list that they form."""
        is_map = given[0].kind is Kind.DICT
        names = {at: item.name for at, item in item_variables(body).items()}
        members = {}
        for key in keys:
            values = [(value.members or {}).get(key, _LEFT_OUT) for value in given]
            if _is_fixed(values):
                members[key] = values[0]
                continue
            wanted = str(key) if is_map else names.get(key, f"argument{key}")
            name = identifier(wanted, lambda name: taken(name) or name in self.parameters.values())
            self.parameters[key], members[key] = name, _parameter(name, values)
        if is_map:
            return map_of([(literal(key), value) for key, value in members.items()])
        return list_of([*members.values()])

    def call(self, name: str, argument: Expr) -> Expr:
        members = {None: argument, **(argument.members or {})}
        passed = {key: word for key, word in self.parameters.items() if key in members}
        values = [members[key] for key in passed]
        by_name = ", ".join(f"{word}={{{n}}}" for n, word in enumerate(passed.values()))
        listed = by_name if argument.kind is Kind.DICT and None not in self.parameters else slots(len(values))
        return spell(f"{name}({listed})", *values, kind=Kind.STR, binds=Binds.ATOM, volatile=True)
