"""Describes the names that every template can read, and picks new names that do not hide them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from fn_templating.devtools.convert.jinja.expression import Expr, Facts, Form, Kind, SomeFacts

NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# These are Jinja's own words, and the names that converted code uses.
_RESERVED = frozenset(
    """and or not in is if else true false none True False None loop self super caller varargs kwargs
    xr resources desired environment context credentials request connection lookup condition fail range now
    required htpasswd null""".split()
)
# A Kubernetes name is never empty, and hardly ever reads as a number.
NAME_SCHEMA = {"type": "string", "format": "name"}
STRING_MAP_SCHEMA = {"type": "object", "additionalProperties": {"type": "string"}}
_METADATA = {
    "type": "object",
    "required": ["name", "uid"],
    "properties": dict.fromkeys(("name", "namespace", "uid"), NAME_SCHEMA)
    | dict.fromkeys(("labels", "annotations"), STRING_MAP_SCHEMA),
}


@dataclass(frozen=True)
class Global(Form):
    """A part of the request that has a name in every template, such as `xr` or `resources`."""


def global_named(name: str, **facts: Unpack[SomeFacts]) -> Expr:
    return Expr(name, form=Global(), facts=Facts(Kind.DICT, borrowed=True)).with_facts(**facts)


def object_schema(schema: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return the schema of a Kubernetes object: the fields that all have, and those of the given schema."""
    own = {"apiVersion": NAME_SCHEMA, "kind": NAME_SCHEMA, "metadata": _METADATA}
    properties = {"spec": {"type": "object"}, **(schema or {}).get("properties", {}), **own}
    return {"type": "object", "required": [*own, "spec"], "properties": properties}


def identifier(text: str, taken: Callable[[str], bool]) -> str:
    """Return a free Jinja name that is as close to the text as can be."""
    stem = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_") or "item"
    stem = stem if NAME.fullmatch(stem) else f"v{stem}"
    name, number = f"{stem}_" if stem in _RESERVED else stem, 1
    while taken(name):
        number += 1
        name = f"{stem}_{number}"
    return name
