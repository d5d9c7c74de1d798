"""Our annotations in a map that the template spells out.

They count only if the template wrote them, or an XR's own annotations could rename a resource. So the compiler
marks each string that is the name of one, and a map marks the value that it gives to such a name.
"""

from typing import Any

from jinja2 import nodes

from fn_templating.data.values.absent import Absent, AbsentUsed, carried
from fn_templating.data.values.data import as_text, is_left_out, real
from fn_templating.data.values.written import WrittenKey, WrittenText
from fn_templating.templates.documents import annotations

_NAMES = (*annotations.KNOWN, *annotations.IN_GO)
_DOMAINS = frozenset(name.partition("/")[0] for name in _NAMES)
_WORDS = frozenset(name.partition("/")[2] for name in _NAMES)


def starts_directive(text: object) -> bool:
    """Whether a string in the template is the name of one, or the domain that such a name starts with."""
    return annotations.is_jinja_directive(text) or (
        isinstance(text, str) and text.removesuffix("/") in _DOMAINS
    )


def ends_directive(parts: list[nodes.Expr]) -> bool:
    """Whether these are literals that spell what follows the domain in the name of one."""
    texts = [part.value for part in parts if isinstance(part, nodes.Const) and isinstance(part.value, str)]
    return len(texts) == len(parts) and "".join(texts).removeprefix("/") in _WORDS


def written_map(made: dict[Any, Any]) -> dict[Any, Any]:
    for key in [key for key in made if type(key) is WrittenKey and annotations.is_jinja_directive(key)]:
        made[key] = _written(key, made[key])
    return made


def _written(key: str, value: Any) -> Any:
    value = real(value)
    if value is None or is_left_out(value):
        # With no name at all the key would be derived, and the live resource deleted.
        return WrittenText("") if key in annotations.NAMES else Absent(key).changed(optional=True)
    if isinstance(value, Absent):
        return WrittenText("False") if value.waits and key in annotations.READINESS else value
    items = value if isinstance(value, list | tuple) and key not in annotations.NAMES else [value]
    try:
        return WrittenText(",".join(as_text(item) for item in items if not is_left_out(item)))
    except AbsentUsed as used:
        return carried((used.absent,))
