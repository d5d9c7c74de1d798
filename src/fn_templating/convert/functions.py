"""Calls of Go's and sprig's functions, as Jinja expressions."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from fn_templating.convert import formats, request, table
from fn_templating.convert.expression import (
    ANY,
    Binds,
    Expr,
    concat,
    defaulted,
    either,
    list_of,
    literal,
    map_of,
    member,
    or_null,
    slots,
    spell,
    text_of,
    unguarded,
)
from fn_templating.convert.findings import Findings, Unconvertible
from fn_templating.convert.request import Request, bare, truth
from fn_templating.gotemplate.functions.numbers import seq

_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITES = {
    "{0} == {1}": "{0} != {1}",
    "{0} in {1}": "{0} not in {1}",
    "{0} is defined": "{0} is not defined",
    "{0} | default(none) is none": "{0} | default(none) is not none",
}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}
_KIND_TESTS = {
    "{0} is mapping": ("map", "map[string]interface {}"),
    "{0} is string": ("string",),
    "{0} is boolean": ("bool",),
    "{0} is float": ("float64",),
    "{0} is integer": ("int64",),
    "{0} is list": ("slice", "[]interface {}"),
}


def _test(pattern: str, *args: Expr) -> Expr:
    return spell(pattern, *args, kind="bool", binds=Binds.COMPARISON, op="test", value=pattern)


def negated(value: Expr) -> Expr:
    if value.op == "test" and value.value in _OPPOSITES:
        return _test(_OPPOSITES[value.value], *value.args)
    if value.op == "not" and value.args[0].kind == "bool":
        return value.args[0]
    return spell("not {0}", truth(value), kind="bool", binds=Binds.NOT, op="not")


def _logic(word: str, first: Expr, *others: Expr) -> Expr:
    def join(left: Expr, right: Expr) -> Expr:
        binds = Binds.AND if word == "and" else Binds.OR
        known: dict[str, Any] = either(left, right) | (
            {"may_be_absent": right.may_be_absent} if word == "or" else {}
        )
        return spell(f"{{0}} {word} {{1}}", left, right, binds=binds, op=word, **known)

    return reduce(join, others, first)


def _constant(value: Expr, kind: type) -> object:
    if not value.is_literal or not isinstance(value.value, kind):
        raise Unconvertible("an argument of this function must be written out for it to be converted")
    return value.value


class Functions:
    def __init__(self, paths: Request, findings: Findings) -> None:
        self._path = paths.path
        self._findings = findings
        path, observed = paths.path, ("observed", "resources")
        self._rules: dict[str, Callable[..., Expr]] = {
            "and": partial(_logic, "and"),
            "or": partial(_logic, "or"),
            "not": negated,
            "empty": negated,
            "all": lambda first, *rest: negated(negated(_logic("and", first, *rest))),
            "any": lambda first, *rest: negated(negated(_logic("or", first, *rest))),
            "coalesce": self._coalesce,
            "eq": lambda left, first, *rest: self._equal(left, first, *rest),
            "ne": lambda left, right: negated(self._equal(left, right)),
            **{name: partial(_test, f"{{0}} {sign} {{1}}") for name, sign in _SIGNS.items()},
            "default": lambda fallback, value: defaulted(value, fallback, if_empty=True),
            "ternary": lambda yes, no, test: spell(
                "{0} if {1} else {2}", yes, truth(test), no, binds=Binds.CONDITIONAL, **either(yes, no)
            ),
            "kindIs": self._kind_is,
            "typeIs": self._kind_is,
            "typeIsLike": self._kind_is,
            "index": lambda holder, *keys: path(holder, *keys),
            "get": lambda holder, key: defaulted(path(holder, key), literal("")),
            "dig": lambda key, second, third, *rest: self._dig(key, second, third, *rest),
            "hasKey": self._has_key,
            "has": lambda wanted, items: _test("{0} in {1}", wanted, unguarded(items)),
            "len": self._length,
            "first": lambda items: path(items, literal(0)),
            "last": lambda items: path(items, literal(-1)),
            "list": lambda *items: list_of(items),
            "dict": self._dict,
            "keys": self._keys,
            "pick": partial(self._select, "pick"),
            "omit": partial(self._select, "omit"),
            "pluck": lambda key, *maps: spell(
                '{0} | selectattr({1}, "defined") | map("get", {1}) | list', list_of(maps), key, kind="list"
            ),
            "without": lambda items, *rest: spell("{0} | difference({1})", items, list_of(rest), kind="list"),
            "merge": partial(self._merge, "with_defaults"),
            "mergeOverwrite": partial(self._merge, "merge"),
            "slice": self._slice,
            "substr": self._substr,
            "split": lambda separator, text: self._split(separator, literal(-1), text),
            "splitn": self._split,
            "regexSplit": self._regex_split,
            "seq": self._seq,
            "int": lambda value: self._cast(value, "i"),
            "float64": lambda value: self._cast(value, "f"),
            "toString": lambda value: formats.shown(value),
            "print": partial(formats.printed, findings),
            "println": lambda *values: concat(formats.spaced(*values), literal("\n")),
            "printf": lambda pattern, *values: formats.formatted(pattern, *values),
            "cat": lambda *values: formats.catenated(*values),
            "quote": lambda value: formats.quoted(value),
            "squote": lambda value: formats.single_quoted(value),
            "indent": lambda width, text: formats.indented(text, width, breaks=False),
            "nindent": lambda width, text: formats.indented(text, width, breaks=True),
            "b64enc": lambda text: replace(request.encoded(text), may_be_absent=False, value="explicit"),
            "b64dec": request.decoded,
            "toYaml": formats.as_yaml,
            "toJson": lambda value: formats.as_json(value),
            "toPrettyJson": lambda value: formats.as_json(value, "(2)"),
            "fromYaml": lambda text: formats.parsed(text),
            "semver": self._semver,
            "setResourceNameAnnotation": lambda name: formats.name_annotation(name),
            "getCompositeResource": lambda root: path(root, "observed", "composite", "resource"),
            "getComposedResource": lambda root, key: path(root, *observed, key, "resource"),
            "getComposedConnectionDetails": lambda root, key: path(root, *observed, key, "connectionDetails"),
            "getExtraResources": lambda root, key: self._items(root, "extraResources", key),
            "getExtraResourcesFromContext": lambda root, key: self._items(
                root, "context", request.ANSWERS_KEY, key
            ),
            "getCredentialData": lambda root, name: request.credential(name),
            "getResourceCondition": self._condition,
        }

    def call(self, name: str, *args: Expr) -> Expr:
        name = table.usual_name(name)
        if rule := self._rules.get(name):
            try:
                inspect.signature(rule).bind(*args)
                return rule(*args)
            except (TypeError, IndexError):
                raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments") from None
        if name == "trim" and len(args) == 1 and args[0].op in formats.STILL_YAML:
            return formats.trimmed(args[0])
        spelling = table.SPELLINGS.get(name) or table.CHAINS.get(name) or table.OVER_LISTS.get(name)
        if spelling is None:
            raise Unconvertible(f"{name} has no faithful Jinja spelling")
        pattern, casts = spelling.pattern, spelling.casts
        if name in table.SPELLINGS:
            if len(args) != len(set(re.findall(r"\{\d\}", pattern))):
                raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments")
            args = tuple(map(self._cast, args, casts.ljust(len(args))))
        else:
            args = tuple(self._cast(arg, casts) for arg in args)
            if not args:
                raise Unconvertible(f"{name} cannot be converted with no arguments")
            pattern, args = (
                (slots(len(args), pattern), args) if name in table.CHAINS else (pattern, (list_of(args),))
            )
        if spelling.caveat:
            self._findings.note(spelling.caveat)
        made = spell(pattern, *args, kind=spelling.kind, binds=spelling.binds, op=name)
        # Two calls of a random function are two values.
        return replace(made, volatile=True) if name.startswith(("rand", "uuid", "shuffle")) else made

    def _cast(self, value: Expr, cast: str) -> Expr:
        if cast in ("l", "m"):
            return defaulted(value, list_of([]) if cast == "l" else map_of([]))
        if cast not in ("i", "f"):
            return value
        kind = "int" if cast == "i" else "float"
        if value.op == "string":
            value = value.args[0]
        if value.kind in ("int", kind):
            return defaulted(value, literal(0))
        if value.kind == ANY and not value.options:
            self._findings.note("text that is not a number is an error here; Go took it for 0")
        pattern = f"{{0}} | {kind}(0)" if value.kind == "str" or value.options else f"{{0}} | {kind}"
        return spell(pattern, defaulted(value, literal(0)), kind=kind)

    def _length(self, value: Expr) -> Expr:
        """Go's len takes the nil that a function gives, but not a missing field."""
        may_be_nil = value.waits or value.op == "default" or (value.kind == "list" and value.schema is None)
        return spell("{0} | length", self._cast(bare(value), "l" * may_be_nil), kind="int")

    def _coalesce(self, first: Expr, *rest: Expr) -> Expr:
        last = (first, *rest)[-1]
        return _logic("or", first, *rest, *([] if last.is_literal and last.value else [literal(None)]))

    def _equal(self, left: Expr, *others: Expr) -> Expr:
        if len(others) > 1:
            return _test("{0} in {1}", left, list_of(others))
        right = others[0]
        if left.is_literal:
            left, right = right, left
        if right.is_literal and right.value is None:
            return self._is_nil(left)
        while right.is_literal and left.op == "default" and left.args[1].is_literal:
            if left.args[1].value == right.value or (left.value and not right.value):
                break
            left = left.args[0]  # Neither the default nor an absent value equals it.
        return _test("{0} == {1}", left, right)

    def _is_nil(self, value: Expr) -> Expr:
        if value.op == "view":
            return negated(value)
        if not value.borrowed or value.op not in ("member", "variable") or not value.may_be_absent:
            return _test("{0} | default(none) is none", value)
        if not value.waits:
            self._findings.note("a field that is spelled out as null counts as defined; Go took it for nil")
        return _test("{0} is not defined", value)

    def _kind_is(self, kind: Expr, value: Expr) -> Expr:
        name = _constant(kind, str)
        if name in ("invalid", "<nil>"):
            return self._is_nil(value)
        for pattern, names in _KIND_TESTS.items():
            if name in names:
                return _test(pattern, value)
        raise Unconvertible("Jinja has no test for this Go type")

    def _dig(self, *args: Expr) -> Expr:
        *keys, fallback, holder = args
        return defaulted(self._path(holder, *keys), fallback)

    def _has_key(self, holder: Expr, key: Expr) -> Expr:
        if bare(holder).op == "view":
            return negated(negated(self._path(holder, key)))
        return _test("{0} in {1}", key, bare(holder))

    def _dict(self, *parts: Expr) -> Expr:
        keys = [key if key.kind == ANY else text_of(key) for key in parts[::2]]
        return map_of(list(zip(keys, (*parts[1::2], literal("")), strict=False)))

    def _keys(self, first: Expr, *rest: Expr) -> Expr:
        def keys(holder: Expr) -> Expr:
            pattern = "{0} | keys" if holder.borrowed else "{0} | keys | sort(case_sensitive=true)"
            return spell(pattern, self._cast(bare(holder), "m"), kind="list")

        return self.call("concat", *map(keys, (first, *rest))) if rest else keys(first)

    def _select(self, name: str, holder: Expr, *keys: Expr) -> Expr:
        pattern = f"{{0}} | {name}({slots(len(keys) + 1, first=1)})"
        return spell(pattern, self._cast(holder, "m"), *keys, kind="dict")

    def _merge(self, helper: str, first: Expr, *rest: Expr) -> Expr:
        maps = [self._cast(one, "m") for one in (first, *rest)]
        maps = maps[1:] if first.is_empty and len(maps) > 2 else maps
        return spell(f"{{0}} | {helper}({slots(len(maps), first=1)})", *maps, kind="dict")

    def _slice(self, items: Expr, start: Expr | None = None, end: Expr | None = None) -> Expr:
        bounds = [Expr("") if bound is None else self._cast(bound, "i") for bound in (start, end)]
        return spell("{0}[{1}:{2}]", items, *bounds, kind="list", binds=Binds.ATOM)

    def _substr(self, start: Expr, end: Expr, text: Expr) -> Expr:
        self._findings.note(table.SPELLINGS["trunc"].caveat)
        bounds = [Expr("") if bound.is_literal and bound.value < 0 else bound for bound in (start, end)]
        return spell("{0}[{1}:{2}]", text, *bounds, kind="str", binds=Binds.ATOM)

    def _limit(self, count: Expr) -> str:
        number = _constant(count, int)
        if number == 0:
            raise Unconvertible("splitting into no parts cannot be converted")
        return "" if str(number).startswith("-") else f", {count.value - 1}"

    def _split(self, separator: Expr, count: Expr, text: Expr) -> Expr:
        """Go gives a map with the keys _0, _1 and so on; a path reads those from the list."""
        parts = spell(f"{{0}} | split({{1}}{self._limit(count)})", text, separator, kind="list")
        return request.view(Expr(request.NO_SPELLING, volatile=parts.volatile), "parts", parts)

    def _regex_split(self, pattern: Expr, text: Expr, count: Expr) -> Expr:
        return spell(f"{{0}} | regex_split({{1}}{self._limit(count)})", text, pattern, kind="list")

    def _seq(self, *bounds: Expr) -> Expr:
        return literal(seq(*(int(str(_constant(bound, int))) for bound in bounds)))

    def _semver(self, text: Expr) -> Expr:
        version = spell("{0} | semver", text)
        kinds = {"Major": "int", "Minor": "int", "Patch": "int", "Prerelease": "str", "Metadata": "str"}
        members = {
            name: replace(member(version, literal(name.lower())), kind=kind, may_be_absent=False)
            for name, kind in kinds.items()
        }
        return replace(version, code=request.NO_SPELLING, op="struct", members=members)

    def _items(self, root: Expr, *keys: Expr | str) -> Expr:
        items = self._path(root, *keys, "items")
        return items if items.op == "view" else replace(items, kind="list")

    def _condition(self, kind: Expr, holder: Expr) -> Expr:
        holder = unguarded(holder)
        if holder.op == "view":
            holder = self._path(holder, "resource")
        elif holder.schema is None:
            holder = defaulted(member(holder, literal("resource")), or_null(holder))
        found = spell("condition({0}, {1})", holder, kind, binds=Binds.ATOM)
        zeros: dict[str, str | int] = {
            "Status": "Unknown",
            "LastTransitionTime": "0001-01-01T00:00:00Z",
            "Reason": "",
            "Message": "",
            "ObservedGeneration": 0,
        }
        members = {"Type": kind} | {
            name: defaulted(member(found, literal(name[0].lower() + name[1:])), literal(zero))
            for name, zero in zeros.items()
        }
        status = replace(members["Status"].args[0], options=frozenset(["True"]))
        members["Status"] = defaulted(status, literal("Unknown"))
        return replace(found, code=request.NO_SPELLING, op="struct", members=members)
