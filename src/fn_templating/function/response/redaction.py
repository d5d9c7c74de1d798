"""Keeping credentials, connection details, Secret data and passwords out of messages and reports.

A part of a message is hidden if `origin` says that it was computed from a secret, or if `search` finds one there.
"""

import bisect
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any, TypeVar

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.function.desired.draft import Condition, Draft, FixedWarning
from fn_templating.function.outcome import Secrets
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.function.response import names, origin
from fn_templating.function.response.origin import Said, is_ours
from fn_templating.function.response.own_words import SHORTEST_SUBSTRING, WORD, OwnWords
from fn_templating.function.response.search import Search, Span, without
from fn_templating.function.response.secrets import Fields, objects_with_secrets, secrets_in
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.documents.document import Document
from fn_templating.templates.files import File

T = TypeVar("T")

_REFERENCES = ("crossplane", "resourceRefs")
_SECRET_KIND = re.compile(r"Secret\b")
# A template that reads a secret usually has one of these in its text, or that kind, in either dialect.
_SIGNS_OF_SECRETS = (
    "credential",
    "Credential",
    "connection",
    "password",
    ".data",
    '"data"',
    "'data'",
)


def echo_at(echoes: Sequence[T], position: int) -> T | None:
    """The run with stand-ins may have said less than the real one, and then a message has no echo."""
    return echoes[position] if position < len(echoes) else None


class Redactor:
    """Hides the secrets in one call's messages. It looks for them only once there is something to redact."""

    def __init__(self, request: Message, earlier_names: Sequence[str], in_context: Fields) -> None:
        """earlier_names and in_context are the names and the context's fields that earlier steps noted as secret."""
        self._in_context = in_context
        self._request = request
        self._earlier_names = earlier_names
        self.files: Sequence[File] = ()
        # Known only from rendering: fresh passwords, and the Secrets and connection details being sent.
        self.more_secrets: list[bytes] = []
        self.documents: list[Document] = []
        # The run with stand-ins. Until it is known, no message has an echo.
        self.echo = Said()
        # Whether a Go template may have read connection details, which it can do without naming them.
        self.has_read_details = False
        self._unspelt: list[str] | None = None

    @cached_property
    def own_words(self) -> OwnWords:
        return OwnWords(text for _, text in self.files)

    @cached_property
    def _secrets(self) -> set[bytes]:
        bodies = (document.body for document in self.documents)
        return secrets_in(self._request, self._in_context, bodies).union(self.more_secrets)

    @cached_property
    def secret_words(self) -> set[str]:
        """The words that the secrets are made of, in lower case."""
        return {word for one in self._secrets for word in WORD.findall(one.decode(errors="replace").lower())}

    def secrets_to_follow(self) -> set[str]:
        """The secrets whose copies elsewhere in the request get stand-ins too.

        A short one would match by chance. One that is in the templates, the input or the XR's name is public.
        """
        if not self._secrets:
            return set()
        name = _name_of(RequestMap(self._request.observed.composite.resource))
        public = f"{name} {self.own_words.text} {self._request.input.decode(errors='replace')}"
        texts = (secret.decode(errors="replace").strip() for secret in self._secrets)
        return {text for text in texts if len(text) >= SHORTEST_SUBSTRING and text not in public}

    def is_computed(self, condition: Condition) -> bool:
        """Whether a template gave the condition, and did not simply spell out its type, reason and message."""
        if is_ours(condition):
            return False
        texts = {"type": condition.type, "reason": condition.reason, "message": condition.message}
        return not all(self.own_words.give(*one) for one in texts.items() if one[1])

    def is_public(self, warning: str) -> bool:
        """Whether a warning has only our own words and the template's, so that nothing in it can be secret."""
        return isinstance(warning, FixedWarning) and all(map(self.own_words.spell, warning.quoted))

    @cached_property
    def _search(self) -> Search:
        search = Search()
        search.add(self._secrets)
        search.add_names(self._earlier_names)
        return search

    def _spans(self, text: str, echo: str | None) -> list[Span]:
        if text == echo:
            return []
        return origin.secret_spans(text, echo, self.own_words, self.secret_words, self.echo.kept)

    def message(self, text: str, echo: str | None) -> str:
        """Redact text that the template had a part in. echo is what stood in its place in the run with stand-ins."""
        return without(text, [*self._spans(text, echo), *self._search.spans(text, self.own_words)])

    def text(self, text: str) -> str:
        """Redact text that is made of our own words, and of names that examine_names() has seen."""
        return self.message(text, text) if text else text

    def text_of_notes(self, text: str, draft: Draft) -> str:
        """As text(), for a message that is made from the draft's notes alone. Most need no search at all."""
        return self.text(text) if self._earlier_names or self._unspelt_names(draft) else text

    def _unspelt_names(self, draft: Draft) -> list[str]:
        """The names in the step's notes that the template does not spell. A secret may be in any of them."""
        if not draft.notes:
            return []
        if self._unspelt is None:
            self._unspelt = list(filterfalse(self.own_words.spell, names.names_in_notes(draft.notes)))
        return self._unspelt

    @cached_property
    def _public_words(self) -> frozenset[str]:
        name = _name_of(RequestMap(self._request.observed.composite.resource))
        return self.own_words.words.union(WORD.findall(name))

    def _unknown_words(self, text: str) -> tuple[str, ...]:
        """The words that are neither the template's nor in the XR's name, in lower case."""
        public = self._public_words
        return tuple([word.lower() for word in WORD.findall(text) or [text] if word not in public])

    def _unknown_names(self, draft: Draft) -> set[str]:
        return set(filter(self._unknown_words, self._unspelt_names(draft)))

    def has_names_to_examine(self, draft: Draft) -> bool:
        """Whether the notes have a name that this rendering may have computed from a secret.

        That leaves out the key of a resource which is only being kept. It also leaves out a name that adds one whole
        value of the XR's spec to public words, unless a secret has that value in it. Single words of the spec would
        prove nothing, since whoever writes the XR could list every letter there.
        """
        if not self._unspelt_names(draft) or not self._secrets:
            return False
        computed = self._unknown_names(draft) - (draft.observed.objects.keys() - names.keys_in(draft))
        if not computed:
            return False
        unknown = set(map(self._unknown_words, computed))
        in_spec = map(self._unknown_words, names.leaves(_spec_of(draft.request.xr)))
        return not unknown.issubset(in_spec) or self._has_part_of_a_secret(unknown)

    def _has_part_of_a_secret(self, phrases: Iterable[tuple[str, ...]]) -> bool:
        """Short words are in many secrets by chance, so they count only in a phrase that has no longer one."""
        secrets = b" ".join(self._secrets).decode(errors="replace").lower()
        for words in phrases:
            shortest = min(SHORTEST_SUBSTRING, max(map(len, words)))
            if any(word in secrets for word in words if len(word) >= shortest):
                return True
        return False

    def _not_made_of(self, texts: Iterable[str], public: Any) -> list[str]:
        """The texts with a word that is neither in the template nor in the public data."""
        known = self.own_words.words | OwnWords(map(str.lower, names.leaves(public))).words
        return [
            text
            for text in texts
            if any(word not in known and word.lower() not in known for word in WORD.findall(text) or [text])
        ]

    @cached_property
    def _may_read_secrets(self) -> bool:
        """Whether the request or the template's text gives any reason to think so.

        The text is needed too, since what a key was once computed from may be missing from the request in an outage.
        """
        request, text = self._request, self.own_words.text
        return bool(
            self._in_context
            or self.has_read_details
            or request.credentials
            or _SECRET_KIND.search(text)
            or any(map(text.__contains__, _SIGNS_OF_SECRETS))
            or objects_with_secrets(request)
        )

    def has_context_to_examine(self, draft: Draft) -> bool:
        """Whether the step may have put a secret in the context, which later steps must be told."""
        return draft.context is not None and self._may_read_secrets and bool(_written_fields(draft))

    def secret_fields_of_context(self, draft: Draft) -> set[tuple[str, ...]]:
        """The fields of the context that this step or an earlier one computed from a secret.

        If the run with stand-ins wrote no context, every field that the real run wrote counts.
        """
        echo = self.echo.draft
        if echo is draft or not self.has_context_to_examine(draft):
            return set(self._in_context)
        differing = names.differing_fields(draft.context, echo and echo.context)
        return _written_fields(draft).intersection(differing).union(self._in_context)

    def examine_kept_keys(self, draft: Draft) -> None:
        """Have the search look for each key that no document gives, and that may have been computed from a secret.

        Such a resource is kept by an outage or by `protect`. No run computes its key, so there is no echo to compare
        it with, and it is shown only if each of its words is found where no secret is.
        """
        notes, request = draft.notes, draft.request
        if not self._may_read_secrets:
            return
        unknown = self._unknown_names(draft).intersection(notes.kept) - draft.given.earlier.kept
        protected = {key for key in unknown if notes.held[key].is_protected}
        if not (keys := [key for key in unknown if key in protected or notes.hiding(key)]):
            return
        live = draft.observed.objects
        public = [
            RequestMap(request.message.input),
            _spec_of(request.xr),
            at(request.xr, "metadata"),
            at(request.context, ENVIRONMENT_KEY),
            *(at(thing, "status") for key, thing in live.items() if key not in notes.kept),
            # What made a protected key is usually gone from the XR, but the XR still refers to the object by name.
            *([at(live[key], "kind"), at(live[key], "metadata", "name")] for key in protected),
        ]
        self._search.add_names(self._not_made_of(keys, public))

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
        """The part of a name that came from a secret, or the whole name if that part is too short to search for."""
        if not (spans := self._spans(name, echo)):
            return []
        part = name[spans[0][0] : spans[-1][1]]
        return [part if len(part) >= SHORTEST_SUBSTRING and not self.own_words.spell(part) else name]

    def secret_names(self, draft: Draft) -> list[str]:
        """What a later step must hide in order to speak of this step's notes."""
        spans = ((name, self._search.spans(name, self.own_words)) for name in self._unspelt_names(draft))
        return sorted({name[start:end] for name, found in spans for start, end in found})

    def for_commands(self, draft: Draft | None) -> Secrets:
        """What a command must hide when it prints the response, whose resources hold secrets as they are."""
        echo, computed = self.echo.draft, set[str]()
        if draft is not None and echo is not draft:
            computed = names.values_in(draft) - (names.values_in(echo) if echo else set())
        values = (text.encode(errors="replace") for text in computed if self._spans(text, None))
        return Secrets(self._secrets.union(values), self._search.names)


def _name_of(xr: RequestMap) -> str:
    metadata = at(xr, "metadata")
    return f"{at(metadata, 'namespace') or ''} {at(metadata, 'name') or ''}"


def _spec_of(xr: RequestMap) -> dict[str, Any]:
    """The XR's spec without its references to composed resources, which may quote their keys."""
    spec = at(xr, "spec")
    return {key: spec[key] for key in spec if key not in _REFERENCES} if isinstance(spec, dict) else {}


def _written_fields(draft: Draft) -> set[tuple[str, ...]]:
    """The fields of the context that the step wrote, but for what a Go step fetched, whose Secrets keep their kind."""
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
