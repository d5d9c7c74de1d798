"""Converts calls of Go's and sprig's functions to Jinja expressions."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fn_templating.devtools.convert.go import formats, request, table
from fn_templating.devtools.convert.go.conditions import (
    TEXT_TESTS,
    coalesced,
    constant,
    equal,
    kind_is,
    negated,
    type_matches,
)
from fn_templating.devtools.convert.go.forms import (
    Call,
    Condition,
    SplitParts,
    Struct,
    TypeName,
    View,
    is_call,
)
from fn_templating.devtools.convert.go.request import Request, bare, truth, type_name
from fn_templating.devtools.convert.jinja.containers import ListOf, MapOf, list_of, map_of, member
from fn_templating.devtools.convert.jinja.defaults import Default, defaulted, or_null, unguarded
from fn_templating.devtools.convert.jinja.expression import (
    Expr,
    Kind,
    Literal,
    Members,
    Scalar,
    either,
    slots,
    spell,
)
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, all_of, any_of, tested
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.strings import concat, text_of, unstringed
from fn_templating.templates.go.functions.numbers import seq

_ORDERINGS = {"lt": Check.LESS, "le": Check.AT_MOST, "gt": Check.GREATER, "ge": Check.AT_LEAST}
_SERIALISERS = ("toYaml", "toJson", "toPrettyJson")


class Functions:
    """Converts a call by its rule here, or else by its pattern in `table`."""

    def __init__(self, paths: Request, findings: Findings) -> None:
        self._path = paths.path
        self._added = paths.added
        self._findings = findings
        # Whether YAML or JSON is made of a list or map whose members cannot all be seen at that place.
        self.serialises_own_data = False
        path, observed = paths.path, ("observed", "resources")
        self._rules: dict[str, Callable[..., Expr]] = {
            "and": all_of,
            "or": any_of,
            "not": negated,
            "empty": negated,
            "all": lambda first, *rest: negated(negated(all_of(first, *rest))),
            "any": lambda first, *rest: negated(negated(any_of(first, *rest))),
            "coalesce": coalesced,
            "eq": lambda left, first, *rest: equal(findings, left, first, *rest),
            "ne": lambda left, right: negated(equal(findings, left, right)),
            **{name: partial(tested, check) for name, check in _ORDERINGS.items()},
            "default": lambda fallback, value: defaulted(value, fallback, if_empty=True),
            "ternary": lambda yes, no, test: spell(
                "{0} if {1} else {2}", yes, truth(test), no, binds=Binds.CONDITIONAL, **either(yes, no)
            ),
            "kindIs": partial(kind_is, findings),
            "typeIs": partial(kind_is, findings),
            "typeIsLike": partial(kind_is, findings),
            "kindOf": lambda value: type_name(value, is_kind=True),
            "typeOf": lambda value: type_name(value, is_kind=False),
            "index": path,
            "get": lambda holder, key: defaulted(path(holder, key), literal("")),
            "dig": self._dig,
            "hasKey": self._has_key,
            "has": lambda wanted, items: tested(Check.IN, wanted, unguarded(items)),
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
                '{0} | selectattr({1}, "defined") | map("get", {1}) | list',
                list_of(maps),
                key,
                kind=Kind.LIST,
            ),
            "without": lambda items, *rest: spell(
                "{0} | difference({1})", items, list_of(rest), kind=Kind.LIST
            ),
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
            "toString": formats.stringed,
            "print": partial(formats.printed, findings),
            "println": lambda *values: concat(formats.spaced(*values), literal("\n")),
            "printf": formats.formatted,
            "cat": formats.catenated,
            "quote": formats.quoted,
            "squote": formats.single_quoted,
            "indent": lambda width, text: formats.indented(text, width, breaks=False),
            "nindent": lambda width, text: formats.indented(text, width, breaks=True),
            "b64enc": lambda text: request.encoded(formats.without_nil_text(text), is_explicit=True),
            "b64dec": self._decoded,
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
        self.serialises_own_data |= name in _SERIALISERS and any(map(_may_be_own_data, args))
        if rule := self._rules.get(name):
            try:
                inspect.signature(rule).bind(*args)
                return rule(*args)
            except (TypeError, IndexError):
                raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments") from None
        if name == "trim" and len(args) == 1 and (trimmed := formats.trimmed(args[0])):
            return trimmed
        if name in TEXT_TESTS and len(args) == 2 and isinstance(args[1].form, TypeName):
            return type_matches(self._findings, name, args[0], args[1].form)
        return self._from_table(name, args)

    def _from_table(self, name: str, args: tuple[Expr, ...]) -> Expr:
        spelling = table.SPELLINGS.get(name) or table.CHAINS.get(name) or table.OVER_LISTS.get(name)
        if spelling is None:
            raise Unconvertible(f"{name} has no faithful Jinja spelling")
        pattern, args = self._fitted(name, spelling, args)
        if spelling.caveat:
            self._findings.note(spelling.caveat)
        made = spell(pattern, *args, kind=spelling.kind, binds=spelling.binds, form=Call(name))
        if name == "join" and isinstance(separator := args[0].form, Literal):
            return made.with_facts(options=frozenset([f"x{separator.value}x"]))
        # Two calls of a random function are two values.
        return made.with_facts(volatile=True) if name.startswith(("rand", "uuid", "shuffle")) else made

    def _fitted(
        self, name: str, spelling: table.Spelling, args: tuple[Expr, ...]
    ) -> tuple[str, tuple[Expr, ...]]:
        """Return the pattern for this many arguments, and the arguments as Go would cast them."""
        if name in table.SPELLINGS:
            if len(args) != len(set(re.findall(r"\{\d\}", spelling.pattern))):
                raise Unconvertible(f"{name} cannot be converted with {len(args)} arguments")
            return spelling.pattern, tuple(map(self._cast, args, spelling.casts.ljust(len(args))))
        if not args:
            raise Unconvertible(f"{name} cannot be converted with no arguments")
        args = tuple(self._cast(arg, spelling.casts) for arg in args)
        if name in table.CHAINS:
            return slots(len(args), spelling.pattern), args
        return spelling.pattern, (list_of(args),)

    def _cast(self, value: Expr, cast: str) -> Expr:
        if cast in ("l", "m"):
            return defaulted(value, list_of([]) if cast == "l" else map_of([]))
        if cast not in ("i", "f"):
            return value
        kind, name = (Kind.INT, "int") if cast == "i" else (Kind.FLOAT, "float")
        value = unstringed(value)
        if value.kind in (Kind.INT, kind):
            return defaulted(value, literal(0))
        if value.kind is Kind.ANY and not value.facts.options:
            self._findings.note("text that is not a number is an error here; Go took it for 0")
        pattern = f"{{0}} | {name}(0)" if value.kind is Kind.STR or value.facts.options else f"{{0}} | {name}"
        return spell(pattern, defaulted(value, literal(0)), kind=kind)

    def _length(self, value: Expr) -> Expr:
        """Go's len takes the nil that a function gives, but not a missing field."""
        may_be_nil = (
            value.facts.waits
            or isinstance(value.form, Default)
            or (value.kind is Kind.LIST and value.facts.schema is None)
        )
        return spell("{0} | length", self._cast(bare(value), "l" * may_be_nil), kind=Kind.INT)

    def _decoded(self, text: Expr) -> Expr:
        decoded = request.decoded(formats.without_nil_text(text))
        if decoded.code.endswith("| b64decode"):
            self._findings.note(
                "text that is not base64 is an error; Go used the error's message as the value"
            )
        return decoded

    def _dig(self, key: Expr, second: Expr, third: Expr, *rest: Expr) -> Expr:
        args = [key, second, third, *rest]
        return defaulted(self._path(args[-1], *args[:-2]), args[-2])

    def _has_key(self, holder: Expr, key: Expr) -> Expr:
        holder = self._added.holder_of(holder, key)
        if isinstance(bare(holder).form, View):
            return negated(negated(self._path(holder, key)))
        return tested(Check.IN, key, bare(holder))

    def _dict(self, *parts: Expr) -> Expr:
        keys = [key if key.kind is Kind.ANY else text_of(key) for key in parts[::2]]
        return map_of(list(zip(keys, (*parts[1::2], literal("")), strict=False)))

    def _keys(self, first: Expr, *rest: Expr) -> Expr:
        def keys(holder: Expr) -> Expr:
            pattern = (
                "{0} | keys" if holder.facts.has_sorted_keys else "{0} | keys | sort(case_sensitive=true)"
            )
            return spell(pattern, self._cast(bare(holder), "m"), kind=Kind.LIST, form=Call("keys"))

        return self.call("concat", *map(keys, (first, *rest))) if rest else keys(first)

    def _sorted(self, items: Expr) -> Expr:
        if is_call(items, "keys"):
            return items
        return spell('{0} | map("string") | sort(case_sensitive=true)', items, kind=Kind.LIST)

    def _select(self, name: str, holder: Expr, *keys: Expr) -> Expr:
        pattern = f"{{0}} | {name}({slots(len(keys) + 1, first=1)})"
        return spell(pattern, self._cast(holder, "m"), *keys, kind=Kind.DICT)

    def _merge(self, helper: str, first: Expr, *rest: Expr) -> Expr:
        maps = [self._cast(one, "m") for one in (first, *rest)]
        maps = maps[1:] if first.is_empty and len(maps) > 2 else maps
        return spell(f"{{0}} | {helper}({slots(len(maps), first=1)})", *maps, kind=Kind.DICT)

    def _slice(self, items: Expr, start: Expr | None = None, end: Expr | None = None) -> Expr:
        bounds = [Expr("") if bound is None else self._cast(bound, "i") for bound in (start, end)]
        return spell("{0}[{1}:{2}]", items, *bounds, kind=Kind.LIST, binds=Binds.ATOM)

    def _substr(self, start: Expr, end: Expr, text: Expr) -> Expr:
        self._findings.note(table.SPELLINGS["trunc"].caveat)
        bounds = [Expr("") if _is_negative(bound) else bound for bound in (start, end)]
        return spell("{0}[{1}:{2}]", text, *bounds, kind=Kind.STR, binds=Binds.ATOM)

    def _limit(self, count: Expr) -> str:
        number = constant(count, int)
        if number == 0:
            raise Unconvertible("splitting into no parts cannot be converted")
        return "" if number < 0 else f", {number - 1}"

    def _split(self, separator: Expr, count: Expr, text: Expr) -> Expr:
        """Go gives a map with the keys _0, _1 and so on; a path reads those from the list."""
        parts = spell(f"{{0}} | split({{1}}{self._limit(count)})", text, separator, kind=Kind.LIST)
        return request.unspelled(SplitParts(parts))

    def _regex_split(self, pattern: Expr, text: Expr, count: Expr) -> Expr:
        return spell(f"{{0}} | regex_split({{1}}{self._limit(count)})", text, pattern, kind=Kind.LIST)

    def _seq(self, *bounds: Expr) -> Expr:
        return literal(seq(*(constant(bound, int) for bound in bounds)))

    def _semver(self, text: Expr) -> Expr:
        version = spell("{0} | semver", text)
        kinds = {
            "Major": Kind.INT,
            "Minor": Kind.INT,
            "Patch": Kind.INT,
            "Prerelease": Kind.STR,
            "Metadata": Kind.STR,
        }
        members: Members = {
            name: member(version, literal(name.lower())).with_facts(kind=kind, may_be_absent=False)
            for name, kind in kinds.items()
        }
        return replace(version, code=request.NO_SPELLING, form=Struct(members))

    def _items(self, root: Expr, *keys: Expr | str) -> Expr:
        items = self._path(root, *keys, "items")
        return items if isinstance(items.form, View) else items.with_facts(kind=Kind.LIST)

    def _condition(self, kind: Expr, holder: Expr) -> Expr:
        holder = unguarded(holder)
        if isinstance(holder.form, View):
            holder = self._path(holder, "resource")
        elif holder.facts.schema is None:
            holder = defaulted(member(holder, literal("resource")), or_null(holder))
        found = spell("condition({0}, {1})", holder, kind, binds=Binds.ATOM)
        zeros: dict[str, str | int] = {
            "Status": "Unknown",
            "LastTransitionTime": "0001-01-01T00:00:00Z",
            "Reason": "",
            "Message": "",
            "ObservedGeneration": 0,
        }
        fields = {name: member(found, literal(name[0].lower() + name[1:])) for name in zeros}
        fields["Status"] = fields["Status"].with_facts(options=frozenset(["True"]))
        members: dict[Scalar, Expr] = {"Type": kind}
        members |= {name: defaulted(fields[name], literal(zero)) for name, zero in zeros.items()}
        whole = map_of([(literal(name), field) for name, field in members.items()])
        return replace(found, code=whole.code + formats.WHOLE_CONDITION, form=Condition(members, found))


def _may_be_own_data(value: Expr) -> bool:
    if isinstance(value.form, ListOf | MapOf):
        return any(map(_may_be_own_data, value.operands))
    is_container = value.kind in (Kind.ANY, Kind.LIST, Kind.DICT) and not isinstance(value.form, Struct)
    return is_container and not value.facts.has_sorted_keys


def _is_negative(bound: Expr) -> bool:
    """A literal that is not a number raises TypeError, which `call` turns into a refusal."""
    return isinstance(bound.form, Literal) and bound.form.value < 0  # type: ignore[operator]
