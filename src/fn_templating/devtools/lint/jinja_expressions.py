"""Follows values through Jinja expressions, and checks the names in them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from jinja2 import nodes

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import (
    UNKNOWN,
    Flow,
    Value,
    concatenated,
    data,
    either,
    map_of,
    mixed,
    present,
)
from fn_templating.devtools.lint.jinja_syntax import Parsed
from fn_templating.devtools.lint.jinja_variables import TemplateVariables
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Wild
from fn_templating.errors import did_you_mean, nearest
from fn_templating.templates import helpers
from fn_templating.templates.jinja import habits, hints, vocabulary

_HYPHENATED = re.compile(r"\w+-(\w+)(?:-\w+)*")
_DOTTED = re.compile(r"[\w-]+(?:\.[\w-]+|\[\d{1,9}\])+")
_BY_KEY = (("resources",), ("desired",))
# These give the same items, so a loop over the result is a loop over the value.
_SAME_ITEMS = (
    "sort unique reverse list select reject selectattr rejectattr compact items dictsort values copy"
)
# These filters take the name of another filter or of a test, as the argument at this position.
_NAMING = {"map": 1, "select": 1, "reject": 1, "selectattr": 2, "rejectattr": 2}
_BY_ATTRIBUTE = ("map", "sort", "unique", "selectattr", "rejectattr", "groupby")

_Argument = tuple[Value, int]


class _Nothing:
    """The constant of Jinja's `none`. Python's None cannot serve, as it means that a value is not known."""

    def __bool__(self) -> bool:
        return False


NONE = Value(constant=_Nothing())


@dataclass(eq=False)
class Module:
    """An imported file, with the macros and variables that it offers."""

    file: str
    # This is None if a syntax error may have hidden some of the names.
    exports: frozenset[str] | None
    values: dict[str, Value]


class Call(NamedTuple):
    """A call of a value that may be a macro, with its arguments."""

    node: nodes.Call
    # This is None if the call has a * or a **, so that its arguments are not known.
    arguments: list[Value] | None
    named: dict[str, Value]


class _HelperCall(NamedTuple):
    """A use of a filter, a function or a method. What a filter or a method is applied to is the first argument."""

    name: str
    arguments: list[_Argument]
    named: dict[str, Value]
    offset: int
    is_method: bool
    # Whether `*` passes further arguments, which lint cannot see.
    has_spread: bool

    @property
    def subject(self) -> Value:
        return self.arguments[0][0] if self.arguments else UNKNOWN


class Expressions:
    """Works out the `Value` of each expression in one passage, and reports the names that do not exist."""

    def __init__(
        self,
        parsed: Parsed,
        scope: TemplateVariables,
        flow: Flow,
        findings: Findings,
        call: Callable[[Value, Call], Value],
    ) -> None:
        """`call` gives the result of calling a value. The reader supplies it, since a macro's body has statements."""
        self._call_macro = call
        self._parsed, self._scope, self._flow, self._findings = parsed, scope, flow, findings
        self._offset = parsed.offset
        # Jinja reads `.my-db` as `.my - db`. After that is reported, nothing more is said about these offsets.
        self._misread = range(0)

    def value(self, node: nodes.Node | None) -> Value:
        match node:
            case None:
                return UNKNOWN
            case nodes.Const():
                return NONE if node.value is None else Value(constant=node.value)
            case nodes.Name():
                return self._variable(node)
            case nodes.Getattr():
                return self._attribute(node)
            case nodes.Getitem() if not isinstance(node.arg, nodes.Slice):
                return self._flow.fields(self.value(node.node), [self._argument(node.arg)])
            case nodes.Filter():
                return self._filter(node)
            case nodes.Test():
                return self._test(node)
            case nodes.Call():
                return self._call(node)
        return self._operation(node) or self._parts(node)

    def exported(self, module: Module, name: str, offset: int) -> Value:
        if module.exports is not None and name not in module.exports:
            message = f"{module.file} has no macro or variable '{name}'"
            self._report(Rule.UNKNOWN_IMPORT, offset, message, did_you_mean(name, sorted(module.exports)))
        return module.values.get(name, UNKNOWN)

    def _report(
        self, rule: Rule, offset: int, message: str, hint: str | None, severity: Severity | None = None
    ) -> None:
        if offset not in self._misread:
            self._findings.add(rule, self._parsed.source, offset, message, hint, severity)

    def _filter(self, node: nodes.Filter) -> Value:
        self._check_name("filter", node.name, vocabulary.FILTERS, self._offset(node))
        subject = (self._unless_unset if node.name in ("default", "d") else self.value)(node.node)
        return self._helper(node.name, [(subject, 0)], node, self._offset(node))

    def _test(self, node: nodes.Test) -> Value:
        offset = self._parsed.source.text.find(node.name, self._offset(node, 1))
        self._check_name("test", node.name, vocabulary.TESTS, max(offset, self._offset(node)))
        if node.name in ("defined", "undefined"):
            return present(self._unless_unset(node.node))
        return present(self._parts(node))

    def _operation(self, node: nodes.Node) -> Value | None:
        """The value of an operator, a list or a map. It is None where the node is just made of its parts."""
        match node:
            case nodes.CondExpr():
                condition = self.value(node.test)
                with self._flow.branch(condition):
                    values = [
                        self._flow.under_conditions(self.value(one)) for one in (node.expr1, node.expr2)
                    ]
                return replace(either(condition, *values), needs=mixed(*values).needs)
            case nodes.Concat():
                return concatenated(*map(self.value, node.nodes))
            case nodes.Or():
                left, right = self.value(node.left), self.value(node.right)
                return self._flow.defaulted(left, right)
            case nodes.Compare(ops=[nodes.Operand(op="in" | "notin", expr=holder)]):
                (key, offset), within = self._argument(node.expr), self.value(holder)
                is_map = within.path in _BY_KEY or self._flow.type_of(within) == "object"
                if isinstance(key.constant, str) and is_map:
                    return present(self._flow.field(within, key.constant, offset))
                return present(mixed(key, within))
            case nodes.Dict():
                return map_of([(self.value(pair.key), self.value(pair.value)) for pair in node.items])
            case nodes.Compare() | nodes.And() | nodes.Not() | nodes.List() | nodes.Tuple():
                return present(self._parts(node))
        return None

    def _parts(self, node: nodes.Node) -> Value:
        return mixed(*map(self.value, node.iter_child_nodes()))

    def _argument(self, node: nodes.Node | None) -> _Argument:
        return self.value(node), self._offset(node) if node else 0

    def _unless_unset(self, node: nodes.Node | None) -> Value:
        """Evaluate the subject of `default` or `is defined`, which may be a variable that nothing sets.

        It is still reported if its name is nearly that of another, or if the file sets it somewhere out of scope.
        """
        if isinstance(node, nodes.Name) and node.name not in self._scope:
            known = [*self._scope.names(), *vocabulary.REQUEST_DATA]
            if not nearest(habits.name_here(node.name), known) and node.name not in self._parsed.variables:
                self._scope.assign(node.name, UNKNOWN, 0)
        return self.value(node)

    def _variable(self, node: nodes.Name) -> Value:
        name, offset, scope = node.name, self._offset(node), self._scope
        if (set_at := scope.read(name)) is not None:
            self._report(
                Rule.LOST_ASSIGNMENT,
                set_at,
                f"'{name}' is read after this loop, but what a loop sets ends with each pass",
                f"use {{% set ns = namespace({name}=...) %}} before the loop, and set ns.{name} in it",
                Severity.WARNING if name in scope else Severity.ERROR,
            )
        elif name in scope or name == "self":
            pass
        elif name in vocabulary.REQUEST_DATA:
            return data((name,))
        elif not scope.may_be_given(name):
            hint = hints.for_syntax(f"{{{{ {name} }}}}")
            if name in vocabulary.NAMES and not hint:
                hint = did_you_mean(name, scope.names()) or f"if you mean the function, call it: {name}(...)"
            hint = hint or did_you_mean(name, scope.names()) or habits.hint_for(name, vocabulary.REQUEST_DATA)
            self._report(Rule.UNKNOWN_VARIABLE, offset, f"there is no variable '{name}'", hint)
        return scope.peek(name)

    def _attribute(self, node: nodes.Getattr) -> Value:
        holder, offset = self.value(node.node), self._offset(node, 1)
        if isinstance(holder.constant, Module):
            return self.exported(holder.constant, node.attr, offset)
        key = _HYPHENATED.match(self._parsed.source.text, offset)
        if key and (
            holder.path in _BY_KEY
            or not (key[1].isdigit() or key[1] in (*self._scope.names(), *vocabulary.NAMES))
        ):
            message = f"Jinja reads .{key[0]} as a subtraction"
            self._report(Rule.GO_HABIT, offset, message, f'write ["{key[0]}"]')
            self._misread = range(offset, key.end())
            return UNKNOWN
        if node.attr == "resource" and holder.path and holder.path[:-1] in _BY_KEY:
            message = f"{holder.path[0]} holds bare objects, with no .resource around them"
            self._report(Rule.GO_HABIT, offset, message, "leave .resource out")
            return holder
        if node.attr == "connectionDetails" and holder.path and holder.path[:-1] == ("resources",):
            message = "resources holds bare objects, with no connection details"
            self._report(Rule.GO_HABIT, offset, message, 'write connection("key").field')
        return self._flow.field(holder, node.attr, offset)

    def _check_name(self, kind: str, name: str, table: Collection[str], offset: int) -> None:
        if name not in table:
            hint = habits.hint_for(name, table)
            if kind == "filter" and name in vocabulary.NAMES:
                hint = f"it is a function: write {name}(...)"
            elif kind != "test" and name in vocabulary.FILTERS:
                hint = f"it is a filter: write | {name}"
            self._report(Rule.UNKNOWN_HELPER, offset, f"there is no {kind} '{name}'", hint)

    def _check_named(self, by: str, name: Value, offset: int) -> None:
        if isinstance(name.constant, str):
            kind, table = ("filter", vocabulary.FILTERS) if by == "map" else ("test", vocabulary.TESTS)
            self._check_name(kind, name.constant, table, offset)

    def _call(self, node: nodes.Call) -> Value:
        function = node.node
        if isinstance(function, nodes.Getattr):
            holder, offset = self.value(function.node), self._offset(function, 1)
            if not isinstance(holder.constant, Module):
                return self._helper(function.attr, [(holder, offset)], node, offset, is_method=True)
            callee = self.exported(holder.constant, function.attr, offset)
        elif isinstance(function, nodes.Name) and function.name not in self._scope:
            name, offset = function.name, self._offset(function)
            known = [*vocabulary.FUNCTIONS, *vocabulary.REQUEST_FUNCTIONS, *self._scope.names()]
            if name not in vocabulary.NAMES and not self._scope.may_be_given(name):
                self._check_name("function or macro", name, known, offset)
            return self._helper(name, [], node, offset)
        else:
            callee = self.value(function)
        arguments = list(map(self.value, node.args))
        named = {keyword.key: self.value(keyword.value) for keyword in node.kwargs}
        spread = [self.value(one) for one in (node.dyn_args, node.dyn_kwargs) if one]
        return self._call_macro(callee, Call(node, None if spread else arguments, named))

    def _helper(
        self,
        name: str,
        first: list[_Argument],
        node: nodes.Call | nodes.Filter,
        offset: int,
        *,
        is_method: bool = False,
    ) -> Value:
        """Give the result of a filter, a function or a method. `first` holds the value that it is applied to, if
        any.
        """
        arguments = first + [self._argument(argument) for argument in node.args]
        named = {str(keyword.key): self.value(keyword.value) for keyword in node.kwargs}
        values = [value for value, _ in arguments]
        everything = mixed(*values, *named.values(), self.value(node.dyn_args), self.value(node.dyn_kwargs))
        call = _HelperCall(name, arguments, named, offset, is_method, node.dyn_args is not None)
        if name in _NAMING and len(arguments) > _NAMING[name] and not is_method:
            self._check_named(name, *arguments[_NAMING[name]])
        if name in _BY_ATTRIBUTE and (attribute := _attribute_of(name, node)):
            everything = replace(
                everything, reads=everything.reads | self._of_each(call.subject, attribute).reads
            )
        if known := self._helper_that_picks(call) or self._helper_that_makes(call):
            return known
        if name in helpers.UNSTABLE and not is_method:
            return self._flow.unstable(name, everything, offset)
        return replace(everything, path=call.subject.path) if name in _SAME_ITEMS.split() else everything

    def _of_each(self, items: Value, attribute: nodes.Const) -> Value:
        """Read a dotted path from each item, as `map(attribute="a.b")` does."""
        steps = [int(one) if one.isdecimal() else one for one in attribute.value.split(".")]
        keys = [(Value(constant=step), self._offset(attribute)) for step in steps]
        return self._flow.fields(self._flow.item(items), keys)

    def _helper_that_picks(self, call: _HelperCall) -> Value | None:
        """The result of a helper that gives its subject, a part of it or a fallback. It is None for any other."""
        subject, flow, values = call.subject, self._flow, [value for value, _ in call.arguments]
        match call.name:
            case "default" | "d":
                return flow.defaulted(
                    subject, call.named.get("default_value", (*values, UNKNOWN, UNKNOWN)[1])
                )
            case "dig" | "get" if not call.has_spread:
                keys = call.arguments[1:]
                found = self._dug(subject, keys) if call.name == "dig" else flow.fields(subject, keys[:1])
                fallback = call.named.get("default", values[2] if call.name == "get" and values[2:] else None)
                return present(found) if fallback is None else flow.defaulted(found, fallback)
            case "required":
                flow.add_condition(subject)
                return present(subject)
            case "optional":
                return present(subject)
            case "current" if not call.is_method:
                return subject
            case "first" | "last":
                return flow.field(subject, Wild.KEY, call.offset)
        return None

    def _helper_that_makes(self, call: _HelperCall) -> Value | None:
        """The result of a helper that reads the request, makes a map or has an effect. It is None for any other."""
        match call.name:
            case "connection" | "lookup" if not call.is_method:
                return self._flow.fields(
                    data((call.name,)), call.arguments[:1] if call.name == "connection" else ()
                )
            case "namespace" | "dict" | "dig" | "get":
                return map_of(
                    [(Value(constant=key), value.without_text()) for key, value in call.named.items()]
                )
            case "warn" | "fail" | "wait" if not call.is_method:
                return Value(constant="")
            case "update" | "setdefault" | "pop" if call.is_method:
                self._flow.note_change(UNKNOWN)
                return UNKNOWN
            case "debug" | "password" | "append" | "extend":
                return UNKNOWN
        return None

    def _dug(self, value: Value, keys: list[_Argument]) -> Value:
        """Follow the keys of a `dig`. A key such as `spec.zones[0]` is a path only in a map that has fixed fields."""
        for key, offset in keys:
            steps = [key]
            if isinstance(key.constant, str) and re.search(r"[.\[]", key.constant):
                is_path = self._flow.has_fixed_fields(value) and _DOTTED.fullmatch(key.constant)
                words = re.findall(r"[\w-]+", key.constant) if is_path else [None]
                steps = [Value(constant=int(word) if word and word.isdecimal() else word) for word in words]
            value = self._flow.fields(value, [(step, offset) for step in steps])
        return value


def _attribute_of(name: str, node: nodes.Call | nodes.Filter) -> nodes.Const | None:
    """Find the literal that names a field of each item, as in `sort(attribute="name")` or `selectattr("name")`."""
    first = node.args[:1] if isinstance(node, nodes.Filter) and name.endswith(("attr", "by")) else []
    for given in (*first, *(keyword.value for keyword in node.kwargs if keyword.key == "attribute")):
        if isinstance(given, nodes.Const) and re.fullmatch(r"[\w.]{1,200}", str(given.value)):
            return given if isinstance(given.value, str) else None
    return None
