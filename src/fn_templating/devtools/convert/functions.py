"""Calls of Go's and sprig's functions, as Jinja expressions."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fn_templating.devtools.convert import formats, request, table
from fn_templating.devtools.convert.conditions import (
    coalesced,
    equal,
    joined_by,
    kind_is,
    negated,
    tested,
    type_name,
)
from fn_templating.devtools.convert.expression import (
    ANY,
    Binds,
    Expr,
    concat,
    constant,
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
from fn_templating.devtools.convert.findings import Findings, Unconvertible
from fn_templating.devtools.convert.request import Request, bare, truth
from fn_templating.templates.go.functions.numbers import seq

_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}


class Functions:
    def __init__(self, paths: Request, findings: Findings) -> None:
        self._path = paths.path
        self._findings = findings
        path, observed = paths.path, ("observed", "resources")
        self._rules: dict[str, Callable[..., Expr]] = {
            "and": partial(joined_by, "and"),
            "or": partial(joined_by, "or"),
            "not": negated,
            "empty": negated,
            "all": lambda first, *rest: negated(negated(joined_by("and", first, *rest))),
            "any": lambda first, *rest: negated(negated(joined_by("or", first, *rest))),
            "coalesce": coalesced,
            "eq": lambda left, first, *rest: equal(findings, left, first, *rest),
            "ne": lambda left, right: negated(equal(findings, left, right)),
            **{name: partial(tested, f"{{0}} {sign} {{1}}") for name, sign in _SIGNS.items()},
            "default": lambda fallback, value: defaulted(value, fallback, if_empty=True),
            "ternary": lambda yes, no, test: spell(
                "{0} if {1} else {2}", yes, truth(test), no, binds=Binds.CONDITIONAL, **either(yes, no)
            ),
            "kindIs": partial(kind_is, findings),
            "typeIs": partial(kind_is, findings),
            "typeIsLike": partial(kind_is, findings),
            "kindOf": type_name,
            "typeOf": type_name,
            "index": path,
            "get": lambda holder, key: defaulted(path(holder, key), literal("")),
            "dig": self._dig,
            "hasKey": self._has_key,
            "has": lambda wanted, items: tested("{0} in {1}", wanted, unguarded(items)),
            "len": self._length,
            "first": lambda items: path(items, literal(0)),
            "last": lambda items: path(items, literal(-1)),
            "list": lambda *items: list_of(items),
            "dict": self._dict,
            "keys": self._keys,
            "sortAlpha": self._sorted,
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
            "toString": formats.shown,
            "print": partial(formats.printed, findings),
            "println": lambda *values: concat(formats.spaced(*values), literal("\n")),
            "printf": formats.formatted,
            "cat": formats.catenated,
            "quote": formats.quoted,
            "squote": formats.single_quoted,
            "indent": lambda width, text: formats.indented(text, width, breaks=False),
            "nindent": lambda width, text: formats.indented(text, width, breaks=True),
            "b64enc": lambda text: replace(request.encoded(text), may_be_absent=False, value="explicit"),
            "b64dec": request.decoded,
            "toYaml": formats.as_yaml,
            "toJson": lambda value: formats.as_json(value),
            "toPrettyJson": lambda value: formats.as_json(value, "(2)"),
            "fromYaml": partial(formats.parsed, findings),
            "semver": self._semver,
            "setResourceNameAnnotation": formats.name_annotation,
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
        made = spell(pattern, *args, kind=spelling.kind, binds=spelling.binds, op=f"{name}()")
        if name == "join" and args[0].is_literal:
            return replace(made, options=frozenset([f"x{args[0].value}x"]))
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

    def _dig(self, key: Expr, second: Expr, third: Expr, *rest: Expr) -> Expr:
        args = [key, second, third, *rest]
        return defaulted(self._path(args[-1], *args[:-2]), args[-2])

    def _has_key(self, holder: Expr, key: Expr) -> Expr:
        if bare(holder).op == "view":
            return negated(negated(self._path(holder, key)))
        return tested("{0} in {1}", key, bare(holder))

    def _dict(self, *parts: Expr) -> Expr:
        keys = [key if key.kind == ANY else text_of(key) for key in parts[::2]]
        return map_of(list(zip(keys, (*parts[1::2], literal("")), strict=False)))

    def _keys(self, first: Expr, *rest: Expr) -> Expr:
        def keys(holder: Expr) -> Expr:
            pattern = "{0} | keys" if holder.has_sorted_keys else "{0} | keys | sort(case_sensitive=true)"
            return spell(pattern, self._cast(bare(holder), "m"), kind="list", op="keys")

        return self.call("concat", *map(keys, (first, *rest))) if rest else keys(first)

    def _sorted(self, items: Expr) -> Expr:
        if items.op == "keys":
            return items
        return spell('{0} | map("string") | sort(case_sensitive=true)', items, kind="list")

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
        number = constant(count, int)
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
        return literal(seq(*(int(str(constant(bound, int))) for bound in bounds)))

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
