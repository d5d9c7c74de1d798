"""fromYaml, by yaml.v3's rules. Unlike in Kubernetes, `yes` is a string and a date is a time."""

import base64
import functools
import re
from typing import Any

from fn_templating import limits
from fn_templating.data.yaml import scalars, tree
from fn_templating.errors import Fault
from fn_templating.templates.go.functions.casts import HIGHEST, Uint64
from fn_templating.templates.go.functions.table import forgiving, table
from fn_templating.templates.go.functions.times import Time, must_to_date
from fn_templating.templates.go.types import GoInt
from fn_templating.templates.helpers.text import from_bytes, to_bytes

_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"bool": bool, "int": GoInt | Uint64, "float": float, "null": type(None), "timestamp": Time}
_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ]|\Z)")
_LONGEST_TIME = 100
_TIME_LAYOUTS = {"": "", " ": " 15:4:5", "T": "T15:4:5Z07:00", "t": "t15:4:5Z07:00"}


@functools.lru_cache(maxsize=1024)  # Reading one is slow, and the same few come on every reconcile.
def _timestamp(text: str, separator: str) -> Any:
    return forgiving(None, must_to_date, "2006-1-2" + _TIME_LAYOUTS[separator], text)


def resolve(text: str) -> Any:
    """The value of an unquoted scalar."""
    if date := _DATE.match(text):
        return (len(text) < _LONGEST_TIME and _timestamp(text, date[1])) or text
    value = scalars.resolve(text)
    if isinstance(value, bool):
        return value if text.lower() in ("true", "false") else text
    if isinstance(value, int):
        return Uint64(value) if value > HIGHEST else GoInt(value)
    return value


def _scalar(node: tree.Scalar) -> Any:
    tag = (node.tag or "").removeprefix(_TAG)
    if tag in ("", "!"):
        return node.value if node.style else resolve(node.value)
    if tag == "binary":
        try:
            return from_bytes(base64.b64decode(node.value.replace("\n", ""), validate=True))
        except ValueError as error:
            raise tree.YamlFault("a !!binary value is not base64", tree.line_of(node)) from error
    if tag not in _TAGGED_TYPES:
        return node.value
    value = resolve(node.value)
    value = float(value) if tag == "float" and isinstance(value, GoInt) else value
    if not isinstance(value, _TAGGED_TYPES[tag]):
        raise tree.YamlFault(f"this value does not fit the tag !!{tag}", tree.line_of(node))
    return value


def _data(node: tree.Node, depth: int = 0) -> Any:
    if isinstance(node, tree.Scalar):
        return _scalar(node)
    limits.check_depth(depth)
    if not isinstance(node, tree.Mapping):
        return [_data(child, depth + 1) for child in node.children]
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, child in node.pairs():
        value = _data(child, depth + 1)
        if not isinstance(key, tree.Scalar):
            raise tree.YamlFault("a key must be a scalar", tree.line_of(key))
        if key.value in own:
            raise tree.YamlFault("a mapping key is already defined", tree.line_of(key))
        if not tree.is_merge_key(key):
            own[key.value] = value
            continue
        for base in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(base, dict):
                raise tree.YamlFault("<< needs a map, or a list of maps", tree.line_of(key))
            merged.update(base)
    return merged | own if merged else own


def from_yaml(text: str) -> Any:
    """Read the first document of the text. Each key is kept as the string that was written, even `1` or `true`."""
    try:
        documents = tree.parse(to_bytes(text).decode())
        return _data(documents[0]) if documents else None
    except UnicodeDecodeError as error:
        raise Fault("the text is not UTF-8") from error
    except tree.YamlFault as fault:
        raise Fault(f"line {fault.line + 1} of its text: {fault.message}") from fault


FUNCTIONS = table(from_yaml)
