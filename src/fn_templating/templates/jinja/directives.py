"""Tells the directives that a template wrote from those that came in with data.

A directive is one of our annotations, such as `templating.fn.crossplane.io/name`. It counts only if the template
wrote it, or else an XR whose annotations are copied could rename a resource. So the compiler marks each literal
string that names a directive, and a map literal marks the value that it gives to such a name.

A map that goes through JSON or YAML text and back keeps the mark on the name, but not on the value. Using it is then
a fault, which is better than dropping the directive unseen.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any

from jinja2 import nodes

from fn_templating.data.values.absent import Absent, AbsentUsed, carried
from fn_templating.data.values.data import as_text, is_left_out, real
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.written import TextWithKeys, WrittenKey, WrittenText
from fn_templating.templates.documents import annotations
from fn_templating.templates.helpers.arguments import Helper

_NAMES = (*annotations.KNOWN, *annotations.IN_GO)
_DOMAINS = frozenset(name.partition("/")[0] for name in _NAMES)
_WORDS = frozenset(name.partition("/")[2] for name in _NAMES)
_AS_KEY = re.compile(
    f"({'|'.join(map(re.escape, {*_NAMES, *annotations.NAMES, *annotations.READINESS}))})[\"']? *:"
)


def starts_directive(text: object) -> bool:
    """Say whether a literal string is the name of a directive, or the domain that such a name starts with."""
    return annotations.is_jinja_directive(text) or (
        isinstance(text, str) and text.removesuffix("/") in _DOMAINS
    )


def ends_directive(parts: list[nodes.Expr]) -> bool:
    """Say whether these parts are literals that spell the end of a directive's name, as `"/name"` does."""
    texts = [part.value for part in parts if isinstance(part, nodes.Const) and isinstance(part.value, str)]
    return len(texts) == len(parts) and "".join(texts).removeprefix("/") in _WORDS


def written_map(made: dict[Any, Any]) -> dict[Any, Any]:
    """In a map literal, mark the value of each directive whose name the template wrote."""
    for key in [key for key in made if type(key) is WrittenKey and annotations.is_jinja_directive(key)]:
        made[key] = _written(key, made[key])
    return made


def _written(key: str, value: Any) -> Any:
    """Turn a directive's value into the marked text that its annotation holds."""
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


def keys_in(text: str) -> frozenset[str]:
    """Find the names of directives that stand as keys in JSON or YAML text."""
    may_have_any = "crossplane.io/" in text or "kcl.dev/" in text  # This is far quicker than the search.
    return frozenset(_AS_KEY.findall(text) if may_have_any else ())


def authors_text(text: str) -> str:
    """Mark a literal string, or a file's text, with the directives that the author wrote in it."""
    return _with_keys(text, keys_in(text))


def _with_keys(text: str, keys: frozenset[str]) -> str:
    if not keys:
        return text
    marked = text if isinstance(text, TextWithKeys) else TextWithKeys(text)
    marked.written_keys = keys
    return marked


def writing(helper: Helper) -> Helper:
    """Wrap a helper such as `to_json`, so that its text remembers which directives the template wrote."""

    @functools.wraps(helper)
    def call(*args: Any, **kwargs: Any) -> Any:
        text = helper(*args, **kwargs)
        return _with_keys(text, frozenset(_written_keys(args))) if keys_in(text) else text

    return call


def _written_keys(value: Any) -> Iterator[str]:
    if isinstance(value, Fragment):
        yield from keys_in(value.text)
        value = list(value.values)
    if type(value) is dict:
        yield from (key for key in value if type(key) is WrittenKey)
    if type(value) in (dict, list, tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _written_keys(member)


def reading(helper: Helper) -> Helper:
    """Wrap a helper such as `from_json`, so that the directives which its text remembers are marked in the data."""

    @functools.wraps(helper)
    def call(*args: Any, **kwargs: Any) -> Any:
        data = helper(*args, **kwargs)
        keys = getattr(args[0], "written_keys", None) if args else None
        return _marked(data, keys) if keys else data

    return call


def _marked(data: Any, keys: frozenset[str]) -> Any:
    if isinstance(data, dict):
        return {WrittenKey(key) if key in keys else key: _marked(value, keys) for key, value in data.items()}
    return [_marked(item, keys) for item in data] if isinstance(data, list) else data
