"""Encrypting a step's entry in the context, when a key or the reason for a wait has a secret in it.

Later steps need those names exactly, so they cannot be redacted. The cipher's key is made from the observed state,
which every step of one reconcile is given and no response repeats.
"""

import base64
import hashlib
import json
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.messages import Message

_SEALED = "sealed"


def _cipher(observed: Message) -> Any:
    # Slow to import, and seldom needed. This mode takes no nonce, so an entry stays the same from call to call.
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    xr = RequestMap(observed.composite.resource)
    details = sorted(
        value for one in observed.resources.values() for value in one.connection_details.values()
    )
    material = (at(xr, "metadata", "uid"), at(xr, "metadata", "name"), details)
    return AESSIV(hashlib.sha256(repr(material).encode()).digest())


def sealed(entry: dict[str, Any], observed: Message) -> dict[str, Any]:
    data = _cipher(observed).encrypt(json.dumps(entry, sort_keys=True).encode(), None)
    return {"step": entry["step"], _SEALED: base64.b64encode(data).decode()}


def opened(entry: Any, observed: Message) -> Any:
    """Decrypt an entry. One that is not encrypted, or cannot be decrypted, is returned as it is."""
    if not isinstance(text := at(entry, _SEALED), str):
        return entry
    from cryptography.exceptions import InvalidTag

    try:
        return json.loads(_cipher(observed).decrypt(base64.b64decode(text), None))
    except (InvalidTag, ValueError):
        return entry
