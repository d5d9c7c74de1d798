"""Writing what was read from a cluster to a file, with a stand-in for each secret.

Equal secrets get equal stand-ins, so a value that a template copies from one object to another still compares as
unchanged. The key that makes them is random and is thrown away, so a stand-in cannot be used to test a guess.
"""

import base64
import copy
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
from fn_templating.devtools.plan.old_values import SHORTEST_SECRET
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field
from fn_templating.function.response.names import leaves
from fn_templating.function.response.search import LONGEST_TEXT

# The first document of a snapshot. It names the lists that were read, and what the cluster did not have or give.
HEADER = {"apiVersion": "templating.fn.crossplane.io/v1beta1", "kind": "Snapshot"}
_PREFIX = "withheld-"
_STAND_IN = re.compile(f"{_PREFIX}[0-9a-f]{{15}}|{base64.b64encode(_PREFIX.encode()).decode()}")
# kubectl copies a whole object into this annotation.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# These fields tie objects together, so they are never withheld, even if a connection detail has the same value.
_LINKS = frozenset(
    """apiVersion kind ownerReferences resourceRefs claimRef compositionRef compositionRevisionRef
    compositionUpdatePolicy compositeTypeRef writeConnectionSecretToRef crossplane.io/composite
    crossplane.io/claim-name crossplane.io/claim-namespace""".split()
) | {KEY_ANNOTATION}
_LINKS_BELOW = {"metadata": ("name", "generateName", "namespace", "uid"), "conditions": ("type", "status")}
# A port or a user's name is the usual short value of a connection Secret. It is also a plain value in many other
# objects, where a stand-in would change the plan. So a short one is withheld only where it is a whole string.
_names_a_public_detail = re.compile(r"(^|[._-])(port|user|username)$", re.IGNORECASE).search
_LONGEST_PUBLIC_DETAIL = 11
_LONGEST_PORT = 5


def _pieces(text: str) -> list[str]:
    """Cut a text into parts that overlap, since the search for secrets reads only the start of a long text."""
    return [text[start : start + LONGEST_TEXT] for start in range(0, len(text), LONGEST_TEXT // 2)]


def has_stand_in(value: Any) -> bool:
    return any(_STAND_IN.search(text) for text in leaves(value))


def _private_values(secret: Object) -> Iterator[str]:
    """Give the values of a Secret that are withheld even as a key, as a number or as a word in a longer text."""
    for name, value in secret_data(secret).items():
        text = value.decode(errors="replace")
        is_public = len(text) <= _LONGEST_PUBLIC_DETAIL and _names_a_public_detail(name)
        if len(text) >= SHORTEST_SECRET and not is_public:
            yield text


class _Withholder:
    """Copies objects, with a stand-in wherever one has a secret."""

    def __init__(self, objects: list[Object], secrets: SeenSecrets) -> None:
        self._key = os.urandom(32)
        stored = list(filter(is_secret, objects))
        secrets.add(value for secret in stored for value in secret_data(secret).values())
        self._private = {text for secret in stored for text in _private_values(secret)}
        # The short words are added to a copy, so that they are not also redacted from the plan's report.
        self._secrets = copy.deepcopy(secrets)
        self._secrets.add_words(self._private)

    def _stand_in(self, secret: bytes) -> str:
        return _PREFIX + hmac.new(self._key, secret, "sha256").hexdigest()[:15]

    def withheld(self, value: Any, parent: str = "") -> Any:
        if isinstance(value, list):
            return [self.withheld(item, parent) for item in value]
        if isinstance(value, dict):
            names = (name for name in value if name != _LAST_APPLIED)
            return {self._as_key(name): self._member(value, name, parent) for name in names}
        text = str(value)
        is_secret_number = type(value) is int and (len(text) > _LONGEST_PORT or text in self._private)
        if (isinstance(value, str) or is_secret_number) and self._secrets.are_in(_pieces(text)):
            return self._stand_in(text.encode())
        return value

    def _as_key(self, name: str) -> str:
        """Give a map's key, or its stand-in. A short key that a template spells out is not secret, and stays."""
        is_withheld = name in self._private and (
            len(name) > _LONGEST_PUBLIC_DETAIL or self._secrets.are_in(name)
        )
        return self._stand_in(name.encode()) if is_withheld else name

    def _owned(self, fields: Object) -> Object:
        return {self._owned_name(name): self._owned(below) for name, below in fields.items()}

    def _owned_name(self, name: str) -> str:
        """Withhold secrets from a name in managedFields.

        Such a name is `f:` and a key, or else `k:` or `v:` and the JSON that identifies an item of a list.
        """
        mark, rest = name[:2], name[2:]
        if mark in ("k:", "v:"):
            return mark + json.dumps(self.withheld(json.loads(rest)), separators=(",", ":"))
        return mark + self._as_key(rest)

    def _member(self, holder: Object, name: str, parent: str) -> Any:
        value = holder[name]
        if name in _LINKS or name in _LINKS_BELOW.get(parent, ()):
            return value
        if parent == "managedFields":
            return self._owned(value) if name == "fieldsV1" else value
        if not is_secret_field(name, holder):
            return self.withheld(value, name)
        if name == "stringData":
            return {field: self._stand_in(str(text).encode()) for field, text in (value or {}).items()}
        data = secret_data({"data": value})
        return encoded({field: self._stand_in(one).encode() if one else b"" for field, one in data.items()})


def snapshot(
    objects: list[Object],
    absent: Iterable[Identity],
    refused: Iterable[Identity],
    listed: Iterable[tuple[str, ...]],
    secrets: SeenSecrets,
) -> Iterator[Object]:
    withholder = _Withholder(objects, secrets)
    asked = {"absent": absent, "refused": refused, "listed": listed}
    yield HEADER | {name: sorted(map(list, entries)) for name, entries in asked.items()}
    for thing in objects:
        # A schema holds no secret, and its words must stay as they are.
        yield thing if thing["kind"].endswith("ResourceDefinition") else withholder.withheld(thing)
