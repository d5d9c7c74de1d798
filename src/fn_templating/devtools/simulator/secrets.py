"""Keeping secrets out of the messages that commands print. The YAML of `render` is data, and has them in full."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import Object, is_secret, secret_data
from fn_templating.errors import Fault
from fn_templating.function.outcome import Outcome
from fn_templating.function.response.names import leaves
from fn_templating.function.response.own_words import OwnWords
from fn_templating.function.response.search import Search, without
from fn_templating.function.response.secrets import SECRET_FIELDS

MASK_START = "(hidden"


class SeenSecrets:
    """Every secret that a pipeline's steps were given or computed, in any of its runs."""

    def __init__(self) -> None:
        self._search = Search()
        self._is_empty = True
        self._templates: set[str] = set()
        self._own_words = OwnWords(())

    def note(self, outcome: Outcome) -> None:
        values, names = outcome.find_secrets()
        self._search.add(values)
        self._search.add_names(names)
        self._is_empty &= not (values or names)
        if not self._templates.issuperset(texts := outcome.sources.values()):
            self._templates.update(texts)
            self._own_words = OwnWords(sorted(self._templates))

    def add(self, values: Iterable[bytes]) -> None:
        """Add secrets that no step was given."""
        if found := list(filter(None, values)):
            self._search.add(found)
            self._is_empty = False

    def add_stored(self, objects: Iterable[Object]) -> None:
        """Add the values of the Secrets among these objects."""
        for secret in filter(is_secret, objects):
            # A damaged Secret is a fault only for an XR that reads it.
            with suppress(Fault):
                self.add(secret_data(secret).values())

    @property
    def is_empty(self) -> bool:
        return self._is_empty

    def add_words(self, words: Iterable[str]) -> None:
        """Add secrets that must be found among other words, however short they are."""
        self._search.add_names(words)
        self._is_empty = False

    def redacted(self, text: str) -> str:
        if self._is_empty:
            return text
        return "\n".join(
            without(line, self._search.spans(line, self._own_words)) for line in text.split("\n")
        )

    def are_in(self, value: Any) -> bool:
        return not self._is_empty and any(self._search.spans(text, self._own_words) for text in leaves(value))

    def masked(self, value: Any, other: Any, side: str = "", *, is_hidden: bool = False) -> Any:
        """Copy `value` with its secret parts masked, for showing beside `other`.

        A part is masked if it is secret in either of them. Where the two differ, the mask names the `side`, so that
        a diff still has a line for that part.
        """
        if isinstance(value, list):
            others = other if isinstance(other, list) else []
            return [
                self.masked(item, others[n] if n < len(others) else None, side, is_hidden=is_hidden)
                for n, item in enumerate(value)
            ]
        if isinstance(value, dict):
            return {
                name: self.masked(
                    member, at(other, name), side, is_hidden=is_hidden or is_secret_field(name, value, other)
                )
                for name, member in value.items()
            }
        if value is None or not (is_hidden or self.are_in([value, other])):
            return value
        return mask("" if other is None or other == value else side)


def mask(side: str = "") -> str:
    """The text that is shown in place of a secret value."""
    return f"{MASK_START}, {side})" if side else f"{MASK_START})"


def is_secret_field(name: str, *holders: Any) -> bool:
    """Whether `name` is the data or stringData of one of these objects, and that object is a Secret."""
    return name in SECRET_FIELDS and any(isinstance(one, dict) and is_secret(one) for one in holders)
