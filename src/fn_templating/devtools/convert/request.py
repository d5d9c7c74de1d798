"""Paths into the request, as Go templates spell them, turned into xr, resources, connection() and the rest.

The request's own wrappers, such as .observed or an entry of .observed.resources, are views: their code reads
`request`, but a path through them reaches the short name.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from fn_templating.devtools.convert.expression import (
    Binds,
    Expr,
    defaulted,
    described,
    literal,
    member,
    spell,
    unguarded,
)
from fn_templating.function.request import ENVIRONMENT_KEY

# Stands in code for a wrapper that has no Jinja spelling. A statement that still holds it is refused.
NO_SPELLING = "\0"
ANSWERS_KEY = "apiextensions.crossplane.io/extra-resources"
_TEXT = {"type": "string"}
# A Kubernetes name is never empty, and hardly ever reads as a number.
NAME_SCHEMA = {"type": "string", "format": "name"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
_METADATA = {
    "type": "object",
    "required": ["name", "uid"],
    "properties": dict.fromkeys(("name", "namespace", "uid"), NAME_SCHEMA)
    | dict.fromkeys(("labels", "annotations"), _TEXTS),
}


class Requirement(NamedTuple):
    """An entry of an ExtraResources document, which becomes a variable that holds a lookup()."""

    variable: str
    by_name: bool


def object_schema(schema: Mapping[str, Any] | None = None) -> dict[str, Any]:
    own = {"apiVersion": NAME_SCHEMA, "kind": NAME_SCHEMA, "metadata": _METADATA}
    properties = {"spec": {"type": "object"}, **(schema or {}).get("properties", {}), **own}
    return {"type": "object", "required": [*own, "spec"], "properties": properties}


def _global(name: str, **known: Any) -> Expr:
    return Expr(name, kind="dict", op="global", borrowed=True, **known)


def view(whole: Expr, what: str, *inside: Expr) -> Expr:
    """The first of inside is true just when the wrapper is."""
    return replace(whole, op="view", value=what, args=inside, members=None)


def _unspelled(what: str, *inside: Expr) -> Expr:
    return view(Expr(NO_SPELLING, volatile=any(part.volatile for part in inside)), what, *inside)


ROOT = view(_global("request"), "root")
# The variable that holds the lookups whose keys are computed, each as a list.
COMPUTED = "required"


class Request:
    def __init__(self, xr_schema: Mapping[str, Any] | None, requirements: Mapping[str, Requirement]) -> None:
        self._xr = _global("xr", schema=object_schema(xr_schema))
        self._requirements = requirements

    def path(self, holder: Expr, *keys: Expr | str) -> Expr:
        for key in keys:
            holder = self._step(unguarded(holder), literal(key) if isinstance(key, str) else key)
        return holder

    def _step(self, holder: Expr, key: Expr) -> Expr:
        word = key.value if key.is_literal else None
        if holder.code == "context" and word == ENVIRONMENT_KEY:
            return _global("environment")
        whole = member(holder, key)
        if holder.op != "view":
            return whole
        inside = holder.args
        match holder.value, word:
            case "root", "context":
                return _global("context")
            case "root", "observed" | "desired":
                return view(replace(whole, may_be_absent=False), word)
            case "root", "credentials":
                return view(whole, "credentials", _global("credentials"))
            case "root", "extraResources" | "requiredResources" if self._requirements:
                return _unspelled("answers", literal(True), whole)
            case "observed", "composite":
                return view(whole, "entry", self._xr)
            case "observed", "resources":
                return view(whole, "resources", _global("resources", waits=True))
            case "desired", "resources":
                return view(whole, "resources", _global("desired"))
            case "resources", _:
                return entry(holder, key, member(inside[0], key))
            case "entry", "resource":
                return inside[0]
            case "entry", "connectionDetails" if len(inside) > 1:
                known = {"waits": True, "may_be_absent": True, "borrowed": True, "schema": _TEXTS}
                details = spell("connection({0})", inside[1], kind="dict", binds=Binds.ATOM, **known)
                return view(replace(whole, kind="dict"), "encoded", details)
            case "credentials", _:
                return view(whole, "credential", credential(key))
            case ("credential", "credentialData"):
                return view(whole, "credential", *inside)
            case "credential", "data":
                return view(replace(whole, kind="dict"), "encoded", *inside)
            case "encoded", _:
                return encoded(member(inside[0], key))
            case "parts", str() if word[:1] == "_" and word[1:].isdecimal():
                return replace(member(inside[0], literal(int(word[1:]))), kind="str")
            case "answers", _:
                return self._answer(key, inside[1])
            case "answer", "items":
                return inside[1]
            case "items", _:
                found_one = inside[1] if len(inside) > 1 and word == 0 else member(inside[0], key)
                return item(found_one)
        return whole

    def _answer(self, key: Expr, others: Expr) -> Expr:
        if key.is_literal and (wanted := self._requirements.get(key.value)):
            found = Expr(wanted.variable, waits=True, borrowed=True, may_be_absent=True)
            listed = spell("[{0}] if {0} else []", found, binds=Binds.CONDITIONAL)
            answer = _unspelled("items", listed, found) if wanted.by_name else items(found)
        elif COMPUTED in (wanted.variable for wanted in self._requirements.values()):
            answer = items(member(Expr(COMPUTED, waits=True, borrowed=True), key))
        else:
            return member(others, key)
        return _unspelled("answer", truth(answer), answer)


def entry(entries: Expr, key: Expr, thing: Expr) -> Expr:
    """What .observed.resources or .desired.resources has under a key."""
    if entries.args[0].code == "desired":
        return view(member(entries, key), "entry", replace(thing, kind="dict"))
    return view(member(entries, key), "entry", described(thing, object_schema()), key)


def items(things: Expr) -> Expr:
    """The items of a requirement, from the list of their objects."""
    return _unspelled("items", things)


def is_items(value: Expr) -> bool:
    value = unguarded(value)
    return value.op == "view" and value.value == "items"


def item(thing: Expr) -> Expr:
    """One of the items of a requirement."""
    whole = spell('{"resource": {0}}', thing, binds=Binds.ATOM)
    return view(whole, "entry", described(thing, object_schema()))


def credential(name: Expr) -> Expr:
    return described(member(_global("credentials"), name), _TEXTS)


def encoded(text: Expr) -> Expr:
    return spell("{0} | b64encode", text, kind="str", op="b64encode", may_be_absent=text.may_be_absent)


def decoded(text: Expr) -> Expr:
    if text.op == "b64encode":
        return text.args[0]
    if text.op == "default" and (text.args[1].is_empty or text.args[1].op == "b64encode"):
        value, fallback = text.args
        return defaulted(
            decoded(value), fallback if fallback.is_empty else decoded(fallback), if_empty=text.value
        )
    return spell("{0} | b64decode", text, kind="str", may_be_absent=text.may_be_absent)


def bare(value: Expr) -> Expr:
    """For counting, or asking what keys there are: the same container without its members' wrappers."""
    value = unguarded(value)
    is_container = value.op == "view" and value.value in ("resources", "encoded", "credentials", "items")
    return value.args[0] if is_container else value


def _implies(path: Expr, guard: Expr) -> bool:
    """Whether the guard only asks for something that the path reads through."""
    if guard.op == "test" and guard.value == "{0} in {1}" and guard.args[0].kind == "str":
        guard = member(guard.args[1], guard.args[0])
    return path.op == "member" and f"{path.code}.".startswith((f"{guard.code}.", f"{guard.code}["))


def truth(value: Expr) -> Expr:
    """The simplest expression that is true just when the value is."""
    value = unguarded(value)
    if value.op == "view" and value.args:
        return value.args[-1] if value.value == "items" else value.args[0]
    if value.op == "b64encode":
        return truth(value.args[0])
    if value.op == "not" and value.args[0].op == "not":
        return value.args[0].args[0]
    if value.op in ("and", "or"):
        left, right = map(truth, value.args)
        if value.op == "and" and _implies(right, left):
            return right
        return spell(f"{{0}} {value.op} {{1}}", left, right, binds=value.binds, op=value.op)
    return value
