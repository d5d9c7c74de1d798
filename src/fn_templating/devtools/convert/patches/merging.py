"""Writes what a patch's `policy.toFieldPath` makes of the old value and the new one."""

from fn_templating.devtools.convert.jinja.containers import data_of
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.logic import any_of, choice
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.patches.tree import Node, Value, over, value_of

_SCALARS = (Kind.STR, Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.NONE)


def patched(old: Node | None, new: Value, policy: str) -> Value:
    """Return the field's value after the patch, which may not apply."""
    return over(new, old) if old is None or policy == "Replace" else _merged(value_of(old), new, policy)


def _merged(old: Value, new: Value, policy: str) -> Value:
    """An absent map counts as an empty one, so that `old` is written once and does not double at each patch."""
    kind = old.expr.kind if new.expr.kind is Kind.ANY else new.expr.kind
    helper = "with_defaults" if policy.startswith("Merge") else "merge"
    if "Append" in policy and not (_has_no_lists(old.expr) or _has_no_lists(new.expr)):
        return _appended(old, new, kind).or_else(old)
    if kind is Kind.DICT:
        maps = (one.or_else(Value(data_of({}))).expr for one in (old, new))
        expr = spell(f"{{0}} | {helper}({{1}})", *maps, kind=kind)
        if _has_no_lists(old.expr) and _has_no_lists(new.expr):
            expr = expr.with_facts(schema=new.expr.facts.schema)
    elif helper == "merge" and kind is not Kind.ANY:
        return new.or_else(old)
    else:
        expr = spell(f"({{0}} | {helper}({{1}})).v", _in_map(old), _in_map(new), binds=Binds.ATOM)
    guards = (any_of(old.test, new.test),) if old.guards and new.guards else ()
    return Value(expr, guards, guards_itself=False)


def _appended(old: Value, new: Value, kind: Kind) -> Value:
    if kind is not Kind.LIST:
        raise Unconvertible(
            "this may append to lists inside a map, which no helper does",
            hint="give --xrd to show that it is a list or a map of strings, or patch each list by itself",
        )
    before = old.or_else(Value(data_of([]))).expr
    expr = spell("{0} + {1} | difference({0})", before, new.expr, kind=kind, binds=Binds.SUM)
    return new.then(expr, guards_itself=False)


def _in_map(value: Value) -> Expr:
    """The helpers take maps, and the value may be of any type."""
    wrapped = spell('{"v": {0}}', value.expr, binds=Binds.ATOM)
    return choice(wrapped, value.test, data_of({})) if value.guards else wrapped


def _has_no_lists(value: Expr) -> bool:
    if value.kind is Kind.DICT and value.members is not None:
        return all(map(_has_no_lists, value.members.values()))
    inner = (value.facts.schema or {}).get("additionalProperties")
    return value.kind in _SCALARS or (isinstance(inner, dict) and inner.get("type") == "string")
