"""Keeping credentials, connection details, Secret data and passwords out of messages and reports.

A part of a message is hidden if `origin` says that it was computed from a secret, or if `search` finds one there.
"""

import bisect
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.function.desired.draft import Draft
from fn_templating.function.outcome import Secrets
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.function.response import names, origin
from fn_templating.function.response.origin import Said
from fn_templating.function.response.own_words import SHORTEST_SUBSTRING, WORD, OwnWords
from fn_templating.function.response.search import Search, Span, without
from fn_templating.function.response.secrets import Fields, secrets_in
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.documents.document import Document
from fn_templating.templates.files import File

T = TypeVar("T")

_REFERENCES = ("crossplane", "resourceRefs")
# A template that reads a secret has one of these in its text, in either dialect.
_SIGNS_OF_SECRETS = (
    "credential",
    "Credential",
    "connection",
    "password",
    "Secret",
    ".data",
    '"data"',
    "'data'",
)


def echo_at(echoes: Sequence[T], position: int) -> T | None:
    return echoes[position] if position < len(echoes) else None


class Redactor:
    """It looks for the secrets only once there is something to redact."""

    def __init__(self, request: Message, earlier_names: Sequence[str], in_context: Fields) -> None:
        """Earlier steps found earlier_names to be secret in their notes, and these fields in the context."""
        self._in_context = in_context
        self._request = request
        self._earlier_names = earlier_names
        self.files: Sequence[File] = ()
        # Known only from rendering: fresh passwords, and the Secrets and connection details being sent.
        self.more_secrets: list[bytes] = []
        self.documents: list[Document] = []
        # The run with stand-ins. Until it is known, no message has an echo.
        self.echo = Said()

    @cached_property
    def own_words(self) -> OwnWords:
        return OwnWords(text for _, text in self.files)

    @cached_property
    def _secrets(self) -> set[bytes]:
        bodies = (document.body for document in self.documents)
        return secrets_in(self._request, self._in_context, bodies).union(self.more_secrets)

    @cached_property
    def _secret_words(self) -> set[str]:
        return {word for one in self._secrets for word in WORD.findall(one.decode(errors="replace").lower())}

    @cached_property
    def _search(self) -> Search:
        search = Search()
        search.add(self._secrets)
        search.add_names(self._earlier_names)
        return search

    def _spans(self, text: str, echo: str | None) -> list[Span]:
        if text == echo:
            return []
        return origin.secret_spans(
            text, echo, self.own_words, self._secret_words, kept_punctuation=self.echo.kept_punctuation
        )

    def message(self, text: str, echo: str | None) -> str:
        """For text that the template had a part in. echo is what stood in its place in the run with stand-ins."""
        return without(text, [*self._spans(text, echo), *self._search.spans(text, self.own_words)])

    def text(self, text: str) -> str:
        """For text that is made of our own words, and of names that examine_names() has seen."""
        return self.message(text, text) if text else text

    def _unknown_names(self, draft: Draft) -> set[str]:
        """The names in a step's notes that have a word which is neither the template's nor in the XR's name."""
        if not draft.notes:
            return set()
        own, metadata = self.own_words, at(draft.request.xr, "metadata")
        of_xr = set(WORD.findall(f"{at(metadata, 'namespace') or ''} {at(metadata, 'name') or ''}"))
        return {
            name
            for name in names.names_in_notes(draft.notes)
            if not own.spell(name) and not own.words.issuperset(set(WORD.findall(name) or [name]) - of_xr)
        }

    def has_names_to_examine(self, draft: Draft) -> bool:
        """The key of a resource that is only being kept was not computed by this rendering."""
        unknown = self._unknown_names(draft)
        return bool(unknown and unknown - (draft.observed.objects.keys() - names.keys_in(draft)))

    @cached_property
    def _may_read_secrets(self) -> bool:
        return bool(self._in_context) or any(sign in self.own_words.text for sign in _SIGNS_OF_SECRETS)

    def has_context_to_examine(self, draft: Draft) -> bool:
        return draft.context is not None and self._may_read_secrets and bool(_written_fields(draft))

    def secret_fields_of_context(self, draft: Draft) -> set[tuple[str, ...]]:
        """With those of earlier steps. If the echo wrote no context, all that this run wrote is secret."""
        echo = self.echo.draft
        if echo is draft or not self.has_context_to_examine(draft):
            return set(self._in_context)
        differing = names.differing_fields(draft.context, echo and echo.context)
        return _written_fields(draft).intersection(differing).union(self._in_context)

    def examine_kept_keys(self, draft: Draft) -> None:
        """No run computes the key of a hidden document, so each of its words must be found where no secret is."""
        notes, request = draft.notes, draft.request
        if not (notes.hidden and self._may_read_secrets):
            return
        unknown = self._unknown_names(draft).intersection(notes.kept) - draft.given.earlier.kept
        if not (keys := [key for key in unknown if notes.hiding(key)]):
            return
        others = (thing for key, thing in draft.observed.objects.items() if key not in notes.kept)
        public = [
            RequestMap(request.message.input),
            # The XR's references to its resources may quote their keys.
            {key: value for key, value in (at(request.xr, "spec") or {}).items() if key not in _REFERENCES},
            at(request.xr, "metadata"),
            at(request.context, ENVIRONMENT_KEY),
            *(at(thing, "status") for thing in others),
        ]
        words = self.own_words.words | OwnWords(map(str.lower, names.leaves(public))).words
        self._search.add_names(
            key
            for key in keys
            if any(word not in words and word.lower() not in words for word in WORD.findall(key))
        )

    def examine_names(self, draft: Draft) -> None:
        """Have the search look for each key, reason or field name that was computed from a secret."""
        echo, noted = self.echo.draft, self._unknown_names(draft)
        if echo is not draft:
            keys, other_keys = names.keys_in(draft), names.keys_in(echo) if echo else set()
            others = other_keys | (names.names_in_notes(echo.notes) if echo else set())
            others |= names.names_in_notes(draft.given.earlier)  # The step that noted these examined them.
            # The echo may speak of a live resource whose key is secret, but it cannot have composed that key.
            suspects = (keys - other_keys) | (noted - others - draft.observed.objects.keys())
            echoes = sorted(others - keys - noted)
            for name in suspects:
                if not self.own_words.spell(name):
                    self._search.add_names(self._secret_parts(name, _nearest(name, echoes)))

    def _secret_parts(self, name: str, echo: str | None) -> list[str]:
        if not (spans := self._spans(name, echo)):
            return []
        part = name[spans[0][0] : spans[-1][1]]
        return [part if len(part) >= SHORTEST_SUBSTRING and not self.own_words.spell(part) else name]

    def secret_names(self, draft: Draft) -> list[str]:
        """What a later step must hide in order to speak of this step's notes."""
        spans = ((name, self._search.spans(name, self.own_words)) for name in self._unknown_names(draft))
        return sorted({name[start:end] for name, found in spans for start, end in found})

    def for_commands(self, draft: Draft | None) -> Secrets:
        """With the values that the step computed from secrets. A response holds those as they are."""
        echo, computed = self.echo.draft, set[str]()
        if draft is not None and echo is not draft:
            computed = names.values_in(draft) - (names.values_in(echo) if echo else set())
        values = (text.encode(errors="replace") for text in computed if self._spans(text, None))
        return Secrets(self._secrets.union(values), self._search.names)


def _written_fields(draft: Draft) -> set[tuple[str, ...]]:
    """Of the context. What a Go step fetched is left out, as Secrets among that are known by their kind."""
    return {
        path
        for path in names.differing_fields(draft.context, draft.request.context)
        if path[0] != EXTRA_RESOURCES
    }


def _nearest(name: str, echoes: list[str]) -> str | None:
    """Of sorted texts, the one that starts most like name."""
    position = bisect.bisect(echoes, name)
    beside = echoes[max(position - 1, 0) : position + 1]
    return max(beside, key=lambda echo: origin.common_start(name, echo), default=None)
