"""Writing what was read from a cluster to a file, with a stand-in for each secret.

Equal secrets get equal stand-ins, so a value that a template copies from one object to another still compares as
unchanged. The key that makes them is random and is thrown away, so a stand-in cannot be used to test a guess.
"""

import base64
import hmac
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    Object,
    encoded,
    is_secret,
    secret_data,
)
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field
from fn_templating.function.response.names import leaves
from fn_templating.function.response.search import LONGEST_TEXT

# The first document of a snapshot. It names the lists that were read, and what the cluster did not have or give.
HEADER = {"apiVersion": "templating.fn.crossplane.io/v1beta1", "kind": "Snapshot"}
_PREFIX = "withheld-"
_STAND_IN = re.compile(f"{_PREFIX}[0-9a-f]{{15}}|{base64.b64encode(_PREFIX.encode()).decode()}")
# kubectl copies a whole object into this annotation.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# These tie objects together. A connection detail often repeats one, such as a bucket's name.
_LINKS = frozenset(
    """apiVersion kind ownerReferences resourceRefs claimRef compositionRef compositionRevisionRef
    compositionUpdatePolicy compositeTypeRef writeConnectionSecretToRef crossplane.io/composite
    crossplane.io/claim-name crossplane.io/claim-namespace""".split()
) | {KEY_ANNOTATION}
_LINKS_BELOW = {"metadata": ("name", "generateName", "namespace", "uid"), "conditions": ("type", "status")}
# A shorter secret, such as a port or a user's name, is too often also a number or a key that means something else.
_FEWEST_DIGITS = 6
_SHORTEST_KEY = 12


def _pieces(text: str) -> list[str]:
    """The search for secrets reads only the start of a long text, so it is given parts that overlap."""
    return [text[start : start + LONGEST_TEXT] for start in range(0, len(text), LONGEST_TEXT // 2)]


def has_stand_in(value: Any) -> bool:
    return any(_STAND_IN.search(text) for text in leaves(value))


def snapshot(
    objects: list[Object],
    absent: Iterable[Identity],
    refused: Iterable[Identity],
    listed: Iterable[tuple[str, ...]],
    secrets: SeenSecrets,
) -> Iterator[Object]:
    key = os.urandom(32)
    values = {value for secret in filter(is_secret, objects) for value in secret_data(secret).values()}

    def stand_in(secret: bytes) -> str:
        return _PREFIX + hmac.new(key, secret, "sha256").hexdigest()[:15]

    def withheld(value: Any, parent: str = "") -> Any:
        if isinstance(value, list):
            return [withheld(item, parent) for item in value]
        if isinstance(value, dict):
            return {as_key(name): member(value, name, parent) for name in value if name != _LAST_APPLIED}
        text = str(value)
        may_be_secret = isinstance(value, str) or (type(value) is int and len(text) >= _FEWEST_DIGITS)
        return stand_in(text.encode()) if may_be_secret and secrets.are_in(_pieces(text)) else value

    def as_key(name: str) -> str:
        return stand_in(name.encode()) if len(name) >= _SHORTEST_KEY and name.encode() in values else name

    def owned(fields: Object) -> Object:
        return {owned_name(name): owned(below) for name, below in fields.items()}

    def owned_name(name: str) -> str:
        """managedFields repeat each key after f:, and what identifies a list's item as JSON after k: or v:."""
        mark, rest = name[:2], name[2:]
        if mark in ("k:", "v:"):
            return mark + json.dumps(withheld(json.loads(rest)), separators=(",", ":"))
        return mark + as_key(rest)

    def member(holder: Object, name: str, parent: str) -> Any:
        value = holder[name]
        if name in _LINKS or name in _LINKS_BELOW.get(parent, ()):
            return value
        if parent == "managedFields":
            return owned(value) if name == "fieldsV1" else value
        if not is_secret_field(name, holder):
            return withheld(value, name)
        if name == "stringData":
            return {field: stand_in(str(text).encode()) for field, text in (value or {}).items()}
        data = secret_data({"data": value})
        return encoded(
            {field: stand_in(secret).encode() if secret else b"" for field, secret in data.items()}
        )

    secrets.add(values)
    asked = {"absent": absent, "refused": refused, "listed": listed}
    yield HEADER | {name: sorted(map(list, entries)) for name, entries in asked.items()}
    for thing in objects:
        # A schema holds no secret, and its words must stay as they are.
        yield thing if thing["kind"].endswith("ResourceDefinition") else withheld(thing)
