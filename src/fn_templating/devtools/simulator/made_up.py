"""Making up values that a provider could have written, from a field's schema and name.

For example, a field named `vpcCidr` gets `10.0.0.0/16`, and one named `port` gets 443. The values are the same on
every run.
"""

import base64
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.schemas import member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.simulator.compose import FIXED_TIME
from fn_templating.devtools.simulator.controllers import ADDRESS

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+s\b|[A-Z]+(?![a-z])")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BY_LAST_WORD: dict[str, Any] = {"port": 443, "count": 1, "replicas": 1, "ip": ADDRESS}
_BY_TYPE: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True}
_ACCOUNT = "123456789012"
# A list gets three items, since templates often pick one for each zone of a region.
_LIST_LENGTH = 3
# Many names end in s and are no list, such as status, dns and iops, so only these plurals make one.
_LISTED = """id arn name ip address cidr block range zone subnet host hostname endpoint port url uri server
    nameserver group domain record peer node email"""
_SINGULARS = {f"{noun}{'es' if noun.endswith('s') else 's'}": noun for noun in _LISTED.split()}
_MAPS = ("tags", "labels", "annotations")


@dataclass(frozen=True)
class Field:
    """A field that needs a value. It is at `path` in the resource `thing`, whose key is `key`."""

    key: str
    thing: Object
    path: Path

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "").rpartition("/")[2]

    @property
    def index(self) -> int | None:
        last = self.path[-1]
        return abs(last) if isinstance(last, int) else None

    @property
    def words(self) -> list[str]:
        """The words of the field's name, in lower case. An item of a list has the list's name, in the singular."""
        words = [word.lower() for word in _WORD.findall(self.name)] or ["value"]
        if self.index is not None:
            words = words[:-1] if words[-1] == "list" and words[1:] else words
            words[-1] = _SINGULARS.get(words[-1], words[-1])
        return words

    @property
    def label(self) -> str:
        number = () if self.index is None else (str(self.index + 1),)
        return "-".join((*re.findall("[a-z0-9]+", self.key.lower()), *self.words, *number))

    @property
    def region(self) -> str:
        given = at(self.thing, "spec", "forProvider", "region")
        return given if isinstance(given, str) else "us-east-1"

    def below(self, step: str | int) -> "Field":
        return replace(self, path=(*self.path, step))


Maker = Callable[[Field, Object | None], Any]


def shaped(field: Field, schema: Object | None) -> Any:
    """Make up a realistic value. The schema decides its type, and the name decides whatever the schema leaves open."""
    schema = schema or {}
    words, kind = field.words, schema.get("type")
    if schema.get("enum"):
        return schema["enum"][0]
    if kind == "array" or (
        kind is None and (words[-1] in _SINGULARS or words[-1] == "list") and field.index is None
    ):
        length = _within(_LIST_LENGTH, schema.get("minItems"), schema.get("maxItems"))
        return [shaped(field.below(index), member_schema(schema, 0)) for index in range(length)]
    if kind == "object" or (kind is None and words[-1] in _MAPS):
        return {
            name: shaped(field.below(name), below) for name, below in schema.get("properties", {}).items()
        }
    if kind == "boolean" or (kind is None and (words[0] in ("is", "has") or words[-1] == "enabled")):
        return True
    if kind in ("integer", "number") or (kind is None and isinstance(_BY_LAST_WORD.get(words[-1]), int)):
        number = 443 + (field.index or 0) if words[-1] == "port" else 1
        return _within(number, schema.get("minimum"), schema.get("maximum"))
    return _text(field, schema.get("format"))


def _within(number: int, least: Any, most: Any) -> Any:
    raised = number if least is None else max(number, least)
    return raised if most is None else min(raised, most)


def _text(field: Field, format_: object) -> str:
    words = field.words
    names = (str(format_), " ".join(words[-2:]), words[-1], "cidr" if "cidr" in words else "")
    if shape := next((_SHAPES[name] for name in names if name in _SHAPES), None):
        return shape(field)
    if words == ["id"] and "azure" in group_kind(field.thing)[0]:
        place = f"/subscriptions/{uuid.UUID(int=0)}/resourceGroups/example"
        return f"{place}/providers/Microsoft.Example/{field.thing['kind']}s/{field.label}"
    if words == ["data"] and any("certificate" in str(step).lower() for step in field.path):
        return _base64(field)
    return str(_BY_LAST_WORD.get(words[-1], field.label))


def _arn(field: Field) -> str:
    group, kind = group_kind(field.thing)
    service, kind = (
        ("iam", "role") if field.words[-2:] == ["role", "arn"] else (group.partition(".")[0], kind)
    )
    region = "" if service == "iam" else field.region
    return f"arn:aws:{service}:{region}:{_ACCOUNT}:{kind.lower()}/{field.label}"


def _base64(field: Field) -> str:
    return base64.b64encode(field.label.encode()).decode()


def _host(field: Field) -> str:
    return f"{field.label}.example.org"


def _cidr(field: Field) -> str:
    return "10.0.0.0/16" if field.index is None else f"10.0.{field.index}.0/24"


def _ip(field: Field) -> str:
    return f"192.0.2.{(field.index or 0) + 1}"


# By a schema's format, or by the last word or two of a name.
_SHAPES: dict[str, Callable[[Field], str]] = {
    "arn": _arn,
    "cidr": _cidr,
    "email": lambda field: f"{field.label}@example.org",
    "ipv6": lambda field: f"2001:db8::{(field.index or 0) + 1}",
    "region": lambda field: field.region,
    "version": lambda _: "1.0.0",
    "zone": lambda field: f"{field.region}{'abc'[(field.index or 0) % 3]}",
    "date": lambda _: FIXED_TIME.partition("T")[0],
    **dict.fromkeys(("account id", "owner id"), lambda _: _ACCOUNT),
    **dict.fromkeys(("byte", "ca data", "authority data"), _base64),
    **dict.fromkeys(("date-time", "time", "timestamp", "at"), lambda _: FIXED_TIME),
    **dict.fromkeys(("hostname", "fqdn", "domain", "domain name", "dns name"), _host),
    **dict.fromkeys(("ip", "ipv4", "ip address"), _ip),
    **dict.fromkeys(("json", "policy document"), lambda _: "{}"),
    **dict.fromkeys(("uri", "url", "issuer", "link"), lambda field: f"https://{_host(field)}/{field.label}"),
    **dict.fromkeys(("uuid", "guid"), lambda field: str(uuid.uuid5(uuid.NAMESPACE_URL, field.label))),
}


def plain(field: Field, schema: Object | None) -> Any:
    """Make up a value from little more than the schema's type. Stored snapshots have these, so they must never
    change.
    """
    kind = at(schema, "type")
    if at(schema, "enum"):
        return at(schema, "enum")[0]
    if kind == "array":
        return [plain(field, member_schema(schema, 0))]
    if kind == "object":
        return {
            name: plain(field.below(name), below) for name, below in (at(schema, "properties") or {}).items()
        }
    words = [word.lower() for word in _PLAIN_WORD.findall(field.name)] or ["value"]
    label = "-".join((*re.findall("[a-z0-9]+", field.key.lower()), *words))
    guess = "10.0.0.0/16" if "cidr" in words else _BY_LAST_WORD.get(words[-1], label)
    if kind == "string":
        return str(guess)
    return _BY_TYPE.get(kind, guess) if isinstance(guess, str) or kind == "boolean" else guess
