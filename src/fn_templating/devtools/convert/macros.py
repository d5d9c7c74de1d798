"""Go's named templates as macros. Their parameters follow from how they are called."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fn_templating.devtools.convert.expression import (
    NAME,
    Binds,
    Expr,
    either,
    list_of,
    literal,
    map_of,
    slots,
    spell,
)
from fn_templating.devtools.convert.variables import item_variables
from fn_templating.templates.go import nodes

# Jinja's own words, and the names that converted code uses.
RESERVED = frozenset(
    """and or not in is if else true false none True False None loop self super caller varargs kwargs
    xr resources desired environment context credentials request connection lookup condition fail range now
    required htpasswd null""".split()
)
_LEFT_OUT = Expr("", may_be_absent=True)


def identifier(text: str, taken: Callable[[str], bool]) -> str:
    """A free Jinja name that is as close to text as can be."""
    stem = re.sub(r"\W+", "_", text.removeprefix("$"), flags=re.ASCII).strip("_") or "item"
    stem = stem if NAME.fullmatch(stem) else f"v{stem}"
    name, number = f"{stem}_" if stem in RESERVED else stem, 1
    while taken(name):
        number += 1
        name = f"{stem}_{number}"
    return name


@dataclass
class Calls:
    """How one named template is called."""

    arguments: list[Expr] = field(default_factory=list)
    # True where its output is read as YAML, and False where it is a string.
    as_yaml: set[bool] = field(default_factory=set)


def _is_fixed(values: Sequence[Expr]) -> bool:
    """Whether every call passes the same part of the request, which a macro can read for itself."""
    first = values[0]
    is_shared = first.op == "global" or (
        first.op == "view" and first.value in ("root", "observed", "desired")
    )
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
    schema = values[0].schema if all(value.schema is values[0].schema for value in values) else None
    return Expr(
        name, op="variable", waits=any(value.waits for value in values), schema=schema, **either(*values)
    )


class Signature:
    def __init__(self, calls: Calls, body: Sequence[nodes.Node], taken: Callable[[str], bool]) -> None:
        given = calls.arguments
        shapes = {
            (value.kind, *value.members) if value.members and value.op != "struct" else None
            for value in given
        }
        if all(shape and shape[0] == "dict" for shape in shapes) and not _uses_whole_argument(body):
            shapes = {("dict", *dict.fromkeys(key for value in given for key in value.members or ()))}
        # By the key of the map or list that Go is given, or None for the whole of it.
        self.parameters: dict[object, str] = {}
        if _is_fixed(given):
            self.dot = given[0]
        elif len(shapes) == 1 and (shape := shapes.pop()):
            kind, *keys = shape
            names, members = {at: variable.name for at, variable in item_variables(body).items()}, {}
            for key in keys:
                values = [(value.members or {}).get(key, _LEFT_OUT) for value in given]
                if _is_fixed(values):
                    members[key] = values[0]
                    continue
                wanted = key if kind == "dict" else names.get(key, f"argument{key}")
                name = identifier(wanted, lambda name: taken(name) or name in self.parameters.values())
                self.parameters[key], members[key] = name, _parameter(name, values)
            pairs = [(literal(key), value) for key, value in members.items()]
            self.dot = map_of(pairs) if kind == "dict" else list_of([*members.values()])
        else:
            self.parameters[None] = identifier("data", taken)
            self.dot = _parameter(self.parameters[None], given)

    def call(self, name: str, argument: Expr) -> Expr:
        members = {None: argument, **(argument.members or {})}
        passed = {key: word for key, word in self.parameters.items() if key in members}
        values = [members[key] for key in passed]
        by_name = ", ".join(f"{word}={{{n}}}" for n, word in enumerate(passed.values()))
        listed = by_name if argument.kind == "dict" and None not in self.parameters else slots(len(values))
        return replace(spell(f"{name}({listed})", *values, kind="str", binds=Binds.ATOM), volatile=True)
