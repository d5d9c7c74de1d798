"""Replacing the copies of secrets that lie outside the places where secrets are kept.

An earlier step may put a password in the values of a Helm release, and a provider may repeat it in a status. If such a
copy stayed as it is in the run with stand-ins, whatever a template computed from it would look public.
"""

import base64
import json
from collections.abc import Callable, Collection
from typing import Any

from fn_templating.data.wire.decode import RequestMap
from fn_templating.function.response.search import forms_inside_base64
from fn_templating.limits import MIB

# Of a long form only the middle is compiled. Many secrets start or end alike, as certificates do.
_COMPILED_BYTES = 64
_MOST_COMPILED_MEMORY = 64 * MIB


class Copies:
    """Finds secrets inside any string or key: as they are, escaped for JSON, or in base64.

    RE2 looks for all of them in one pass, so the time grows with the data and not with the number of secrets.
    """

    def __init__(self, secrets: Collection[str], stand_in: Callable[[str], str]) -> None:
        import re2  # Slow to import, and most calls never get here.

        self._stand_in = stand_in
        self._forms = sorted({form for secret in secrets for form in _forms(secret)}, key=len, reverse=True)
        options = re2.Options()
        options.encoding, options.literal = options.Encoding.LATIN1, True
        options.max_mem = _MOST_COMPILED_MEMORY
        self._patterns = re2.Set.SearchSet(options)
        for form in self._forms:
            self._patterns.Add(_middle_of(form.encode()))
        self._patterns.Compile()

    def replaced(self, value: Any) -> Any:
        """Request data with a stand-in for each copy. It is the very same object if it has none."""
        if isinstance(value, str):
            return self._replaced_text(value)
        if isinstance(value, list):
            items = [self.replaced(item) for item in value]
            return value if _are_same(items, value) else items
        if isinstance(value, RequestMap) and self._patterns.Match(value.wire):
            keys, members = self.replaced(list(value)), self.replaced(list(value.values()))
            if not (_are_same(keys, value) and _are_same(members, value.values())):
                return dict(zip(keys, members, strict=True))
        return value

    def _replaced_text(self, text: str) -> str:
        candidates = (self._forms[number] for number in sorted(self._patterns.Match(text.encode()) or ()))
        if not (found := [form for form in candidates if form in text]):
            return text
        # Base64 is changed from the inside, so that the template can still decode it.
        if (inner := _decoded(text)) and (changed := self._replaced_text(inner)) != inner:
            return base64.b64encode(changed.encode()).decode()
        for form in found:
            text = text.replace(form, self._stand_in(form))
        return text


def _forms(secret: str) -> list[str]:
    return [secret, json.dumps(secret)[1:-1], *forms_inside_base64(secret.encode())]


def _middle_of(data: bytes) -> bytes:
    start = max(len(data) - _COMPILED_BYTES, 0) // 2
    return data[start : start + _COMPILED_BYTES]


def _decoded(text: str) -> str | None:
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None


def _are_same(new: Collection[Any], old: Collection[Any]) -> bool:
    return all(one is other for one, other in zip(new, old, strict=True))
