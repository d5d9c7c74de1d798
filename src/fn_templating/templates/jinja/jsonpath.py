"""JSONPath expressions, without the extensions of jsonpath-ng that no limit could hold."""

from collections.abc import Iterator
from typing import Any

from jsonpath_ng import JSONPath
from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext import arithmetic, parser, string

from fn_templating.errors import Fault


def parse(path: str) -> Any:
    try:
        parsed = parser.parse(path)
    except (JSONPathError, string.DefintionInvalid) as error:
        raise Fault(
            f"invalid path: {error}", hint="write $.a.b, and quote dotted keys: $.a['b.c/d']"
        ) from None
    for part in _parts(parsed):
        # Python's regular expressions can run for ever, and the arithmetic can repeat a string.
        if isinstance(part, arithmetic.Operation | string.Sub) or getattr(part, "op", None) == "=~":
            raise Fault(
                "a path cannot use arithmetic or regular expressions", hint='use | select("matching", ...)'
            )
    return parsed


def _parts(node: Any) -> Iterator[Any]:
    if isinstance(node, JSONPath):
        yield node
    members = (
        vars(node).values() if isinstance(node, JSONPath) else node if isinstance(node, list | tuple) else ()
    )
    for member in members:
        yield from _parts(member)
