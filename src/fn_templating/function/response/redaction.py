"""Keeping credentials, connection details, Secret data and passwords out of messages and reports."""

import base64
import json
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import may_have_string
from fn_templating.templates.documents.document import Document

REDACTED = "[redacted]"
SECRET_FIELDS = ("data", "stringData")
# Shorter ones would blank ordinary words and numbers, so they are hidden only where they stand alone.
_SHORTEST_SUBSTRING = 6
_DEEPEST_SECRET = 5
# Far more than any message shows, so a secret that is cut here is never seen.
_LONGEST_TEXT = 128 * 1024
_JSON_VALUE = re.compile(r'(?:":\s*"|\\n)([^"\\]++)')
_SECRET_KINDS = {
    "Secret": SECRET_FIELDS,
    "CompositeConnectionDetails": ("data",),
    "ConnectionDetails": ("data",),
}


class Redactor:
    """It looks for the secrets only once there is something to redact."""

    def __init__(self, request: Message) -> None:
        self._request = request
        # Known only from rendering: fresh passwords, and the Secrets and connection details being sent.
        self.more_secrets: list[bytes] = []
        self.documents: list[Document] = []

    def _objects(self) -> Iterator[Message]:
        for state in (self._request.observed, self._request.desired):
            yield state.composite
            yield from state.resources.values()
        for answers in (self._request.extra_resources, self._request.required_resources):
            for answer in answers.values():
                yield from answer.items

    @cached_property
    def _secrets(self) -> set[bytes]:
        found = set(self.more_secrets)
        for credential in self._request.credentials.values():
            found.update(credential.credential_data.data.values())
        for entry in self._objects():
            found.update(entry.connection_details.values())
            found.update(_secret_data(RequestMap(entry.resource)))
        for document in self.documents:
            found.update(_secret_data(document.body))
        found.update(_secret_data(RequestMap(self._request.context)))
        return found - {b""}

    @cached_property
    def _whole_texts(self) -> set[str]:
        return {
            text
            for secret in self._secrets
            for text in (secret.decode(errors="replace"), base64.b64encode(secret).decode())
        }

    @cached_property
    def _substrings(self) -> list[str]:
        forms = {form for secret in self._secrets for form in _forms(secret)}
        return sorted(forms, key=lambda form: (-len(form), form))

    def text(self, text: str) -> str:
        if not text or not self._secrets:
            return text
        text = text[:_LONGEST_TEXT]
        spans: list[tuple[int, int]] = []
        for form in self._substrings:
            if form in text:
                spans += _spans(form, text)
        spans.sort()
        pieces, position = list[str](), 0
        for start, end in spans:
            if start >= position:
                pieces += text[position:start], REDACTED
            position = max(position, end)
        return "".join(pieces) + text[position:]

    def value(self, text: str) -> str:
        """For a string that stands alone, which is hidden however short it is."""
        return REDACTED if text in self._whole_texts else self.text(text)


def _spans(form: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(form)
    while start >= 0:
        yield start, start + len(form)
        start = text.find(form, start + max(len(form) // 2, 1))


def _forms(secret: bytes) -> Iterator[str]:
    text = secret.decode(errors="replace")
    if len(text) < _SHORTEST_SUBSTRING:
        return
    # Its lines count too, since YAML and indent change the white space between them.
    lines = [line.strip() for line in text.splitlines()] if "\n" in text.strip() else [text.strip()]
    yield from (
        text,
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        text.replace("'", "''"),
    )
    yield from (line for line in lines if len(line) >= 4 * _SHORTEST_SUBSTRING or line == text.strip() != "")
    # Derived keys are in lower case, and credentials are often JSON that a template takes apart.
    yield from (text.lower(), urllib.parse.quote(secret, safe=""), base64.b64encode(secret).decode())
    if text.lstrip().startswith("{"):
        yield from (value for value in _JSON_VALUE.findall(text) if len(value) >= _SHORTEST_SUBSTRING)
    # Inside longer base64 it can start at any of three offsets, and its edges mix with their neighbours.
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + secret).decode()
        yield encoded[(offset * 8 + 5) // 6 : (offset + len(secret)) * 8 // 6]


def _secret_data(thing: Any, depth: int = 0) -> Iterable[bytes]:
    """Of every Secret in thing: one may be wrapped, as in provider-kubernetes' Object, or lie in the context."""
    if not isinstance(thing, dict | list) or not may_have_string(thing, "Secret"):
        return
    kind = at(thing, "kind")
    if isinstance(kind, str) and kind in _SECRET_KINDS:
        for field in _SECRET_KINDS[kind]:
            values = at(thing, field)
            for value in values.values() if isinstance(values, dict) else ():
                if isinstance(value, str):
                    is_encoded = field == "data" and kind != "ConnectionDetails"
                    yield _decoded(value) if is_encoded else value.encode(errors="replace")
    elif depth < _DEEPEST_SECRET:
        for member in thing.values() if isinstance(thing, dict) else thing:
            if isinstance(member, dict | list):
                yield from _secret_data(member, depth + 1)


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return text.encode(errors="replace")
