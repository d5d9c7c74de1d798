"""Finding known secrets in text, as they are and in the usual encodings.

This is the second check, after `origin`. It catches a secret in text that no template made, such as a provider's
error, and it still works when the run with stand-ins fails.
"""

import base64
import json
import re
import urllib.parse
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fn_templating.function.response.own_words import SHORTEST_SUBSTRING, WORD, OwnWords

REDACTED = "[redacted]"
# The start and end of a part of a text.
Span = tuple[int, int]

# Far more than any message shows.
LONGEST_TEXT = 32 * 1024
_JSON_VALUE = re.compile(r'(?:[:,\[]\s*"|\\n)([^"\\]++)(?!"\s*:)')


class Search:
    """A set of secrets to look for. The time of a search grows with the text, and not with the number of secrets."""

    def __init__(self) -> None:
        self._secrets: set[bytes] = set()
        # Keys and other names that have a secret in them.
        self.names: set[str] = set()
        self._short_names: set[str] = set()
        self._whole: set[str] = set()
        self._forms: set[str] = set()
        # Maps the first characters of a form to the lengths of the forms that start so.
        self._lengths: dict[str, set[int]] = defaultdict(set)

    def add(self, secrets: Iterable[bytes]) -> None:
        """A short secret would blank ordinary words and numbers, so it is found only where it is the whole text."""
        for secret in set(secrets) - self._secrets:
            self._whole.update((secret.decode(errors="replace"), base64.b64encode(secret).decode()))
            for form in _forms(secret):
                if len(form) >= SHORTEST_SUBSTRING:
                    self._forms.add(form)
                    self._lengths[form[:SHORTEST_SUBSTRING]].add(len(form))
            self._secrets.add(secret)

    def add_names(self, names: Iterable[str]) -> None:
        """Names are printed among other words, so a short one is found wherever it stands apart from them."""
        new = set(names) - self.names
        self.add(name.encode(errors="replace") for name in new)
        self._short_names.update(name for name in new if len(name) < SHORTEST_SUBSTRING)
        self.names |= new

    def spans(self, text: str, own: OwnWords) -> list[Span]:
        """Where the text has a secret, other than one that the template itself spells."""
        if not text or not self._secrets:
            return []
        found = [(0, len(text))] if text in self._whole else []
        starts, lengths = range(min(len(text), LONGEST_TEXT)), self._lengths
        for start in [start for start in starts if text[start : start + SHORTEST_SUBSTRING] in lengths]:
            ends = (start + length for length in lengths[text[start : start + SHORTEST_SUBSTRING]])
            found += ((start, end) for end in ends if end <= len(text) and text[start:end] in self._forms)
        for start in starts if self._short_names else ():
            ends = (start + length for length in range(1, SHORTEST_SUBSTRING))
            found += (
                (start, end)
                for end in ends
                if text[start:end] in self._short_names and _stands_apart(text, start, end)
            )
        return [(start, end) for start, end in found if not own.spell(text[start:end])]


def _stands_apart(text: str, start: int, end: int) -> bool:
    return not WORD.search(text[max(start - 1, 0) : start] + text[end : end + 1])


def without(text: str, spans: Iterable[Span]) -> str:
    """The text with each run of spans redacted, and cut where the search ends."""
    pieces, position = list[str](), 0
    for start, end in sorted(span for span in spans if span[0] < LONGEST_TEXT):
        if start > position or not pieces:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:LONGEST_TEXT]


def _forms(secret: bytes) -> Iterator[str]:
    text = secret.decode(errors="replace")
    if len(text) < SHORTEST_SUBSTRING:
        return
    yield from (text, text.strip(), text.replace("'", "''"))
    yield from (json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    # Its lines count too, since YAML and indent change the white space between them.
    yield from (line for line in map(str.strip, text.splitlines()) if len(line) >= 4 * SHORTEST_SUBSTRING)
    # Derived keys are in lower case, and credentials are often JSON that something takes apart.
    yield from (text.lower(), urllib.parse.quote(secret, safe=""), base64.b64encode(secret).decode())
    if text.lstrip().startswith(("{", "[")):
        yield from _JSON_VALUE.findall(text)
    yield from forms_inside_base64(secret)


def forms_inside_base64(secret: bytes) -> Iterator[str]:
    """In longer base64 a secret starts at one of three offsets. Its edges mix with other text, so they are cut."""
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + secret).decode()
        yield encoded[(offset * 8 + 5) // 6 : (offset + len(secret)) * 8 // 6]
