"""Writes what a patch's `policy.toFieldPath` makes of the old value and the new one."""

from fn_templating.devtools.convert.jinja.containers import data_of
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.logic import choice
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.patches.tree import Value

_SCALARS = (Kind.STR, Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.NONE)


def merged(old: Value, new: Value, policy: str) -> Value:
    """Return the field's value for when the patch applies."""
    kind = old.expr.kind if new.expr.kind is Kind.ANY else new.expr.kind
    appends = "Append" in policy and not (_has_no_lists(old.expr) or _has_no_lists(new.expr))
    helper = "with_defaults" if policy.startswith("Merge") else "merge"
    if appends and kind is not Kind.LIST:
        raise Unconvertible(
            "this may append to lists inside a map, which no helper does",
            hint="give --xrd to show that it is a list or a map of strings, or patch each list by itself",
        )
    if kind is Kind.DICT:
        before = old.or_else(Value(data_of({}))).expr
        expr = spell(f"{{0}} | {helper}({{1}})", before, new.expr, kind=kind)
        if _has_no_lists(old.expr) and _has_no_lists(new.expr):
            expr = expr.with_facts(schema=new.expr.facts.schema)
    elif appends:
        before = old.or_else(Value(data_of([]))).expr
        expr = spell("{0} + {1} | difference({0})", before, new.expr, kind=kind, binds=Binds.SUM)
    elif helper == "merge" and kind is not Kind.ANY:
        return new
    else:
        # The helpers take maps, and these values may be of any type.
        expr = spell(f'({{"v": {{0}}}} | {helper}({{"v": {{1}}}})).v', old.expr, new.expr, binds=Binds.ATOM)
        expr = choice(expr, old.test, new.expr) if old.guards else expr
    return new.then(expr, guards_itself=False)


def _has_no_lists(value: Expr) -> bool:
    if value.kind is Kind.DICT and value.members is not None:
        return all(map(_has_no_lists, value.members.values()))
    inner = (value.facts.schema or {}).get("additionalProperties")
    return value.kind in _SCALARS or (isinstance(inner, dict) and inner.get("type") == "string")
