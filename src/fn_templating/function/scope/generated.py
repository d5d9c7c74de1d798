"""Passwords and names. Both live on in clusters, so how they are read and derived must never change."""

import base64
import hashlib
import json
import re
import string
from collections.abc import Mapping
from typing import Any, NamedTuple

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.data.values.data import as_text
from fn_templating.data.values.marked import traced
from fn_templating.errors import Fault
from fn_templating.function.scope.resources import Resources
from fn_templating.templates.program import running_lineno

_ALPHABET = string.ascii_letters + string.digits
_LONGEST_PASSWORD = 1024
_LONGEST_NAME = 63
_HASH_DIGITS = 10


class Recipe(NamedTuple):
    """How to make a new password, and the line that asked for it."""

    length: int
    alphabet: str
    lineno: int | None


class Passwords:
    """Provides password() to one rendering. A password that is not stored yet is absent, so whatever uses it waits.

    The template is then rendered once more with fresh ones, and only their Secrets are taken from that.
    """

    def __init__(self, resources: Resources, fresh: Mapping[tuple[str, str], str]) -> None:
        self._resources = resources
        self._fresh = fresh
        # By the Secret's name in the template, and the field.
        self.missing: dict[tuple[str, str], Recipe] = {}

    def password(self, key: str, field: str, length: int = 32, alphabet: str = _ALPHABET) -> Any:
        name, field = as_text(key), as_text(field)
        if not isinstance(length, int) or not 1 <= length <= _LONGEST_PASSWORD or len(set(alphabet)) < 2:
            raise Fault(
                f"the length must be within the limit of 1 to {_LONGEST_PASSWORD}, and the alphabet must vary"
            )
        observed_key = self._resources.key_for(name)
        if observed_key is not None:
            secret = self._resources.object(observed_key)
            if group_kind(secret) != ("", "Secret"):
                raise Fault(f"'{name}' is not a Secret")
            try:
                stored = secret_field(secret, field)
            except ValueError:
                raise Fault(f"the field '{field}' of the Secret is not base64 of UTF-8 text") from None
            if stored:
                return stored if self._resources.mark is None else traced(stored, frozenset((observed_key,)))
        if (name, field) in self._fresh:
            return self._fresh[name, field]
        self.missing.setdefault((name, field), Recipe(length, as_text(alphabet), running_lineno()))
        return self._resources.waiting("a new password", Wait(Awaits.PASSWORD, name, (field,))).changed(
            derived=True
        )


def secret_field(secret: Any, field: str) -> str | None:
    """The text under field in a Secret, which stringData overrides as it does in the API server."""
    if isinstance(text := at(secret, "stringData", field), str):
        return text
    encoded = at(secret, "data", field)
    return base64.b64decode(encoded).decode() if isinstance(encoded, str) else None


def unique_name(xr: Any, text: str) -> str:
    """Make a name that no other XR gives. The XR's UID is left out, so that the name survives a restore from backup."""
    name, namespace = at(xr, "metadata", "name"), at(xr, "metadata", "namespace")
    if not name:
        raise Fault("there is no XR with a name to make it from")
    identity = json.dumps([*group_kind(xr), namespace or "", name, text])
    suffix = hashlib.sha256(identity.encode()).hexdigest()[:_HASH_DIGITS]
    words = re.sub("[^a-z0-9]+", "-", f"{name}-{text}".lower())
    return f"{words[: _LONGEST_NAME - _HASH_DIGITS - 1].strip('-')}-{suffix}".lstrip("-")
