"""Writes strings, numbers, booleans and none."""

import json

from fn_templating.devtools.convert.jinja.expression import Expr, Facts, Kind, Literal, Scalar, Variable
from fn_templating.devtools.convert.jinja.precedence import Binds

_KINDS = {type(None): Kind.NONE, bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT, str: Kind.STR}


def literal(value: Scalar) -> Expr:
    if isinstance(value, str):
        code, options = _in_quotes(value), frozenset([value])
    else:
        code, options = "none" if value is None else json.dumps(value), frozenset()
    binds = Binds.FILTER if code.startswith("-") else Binds.ATOM
    return Expr(code, binds, Literal(value), Facts(_KINDS[type(value)], options))


def _in_quotes(text: str) -> str:
    # JSON would split an emoji into two escapes, which Jinja does not join.
    inner = "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in text)
    return f"'{inner}'" if '"' in text and "'" not in text else '"' + inner.replace('"', '\\"') + '"'


def written_out(value: Expr) -> Expr:
    """Return the string that a variable always holds, or else the value itself."""
    match value.form:
        case Variable(str() as text):
            return literal(text)
    return value
