"""Hiding the old value of a field unless something shows that it did not come from a secret.

A run tells which of its own values are secret, but a live value was written by an earlier run. Say that the live
`token` is the reverse of a password, and that the new template drops the field. Nothing in the new run marks that
value. So an old value is shown only if the live Composition still gives it, or if it is made of public words.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.data import as_text
from fn_templating.devtools.manifests.objects import Object, identity
from fn_templating.devtools.plan.family import parent_of
from fn_templating.devtools.simulator.secrets import MASK_START, mask
from fn_templating.function.response.names import leaves
from fn_templating.function.response.own_words import SHORTEST_SUBSTRING, WORD

# Anyone can guess a value of one or two characters, and such numbers are everywhere.
SHORTEST_SECRET = 3
_SEPARATORS = " .,:/_-"


class OldValues:
    """Masks the old values in one XR's changes. `has_hidden` says whether it has masked any."""

    def __init__(self, xr: Object, templates: Iterable[str], given_today: Callable[[], Any] = list) -> None:
        """`given_today` gives the data that the live Composition computes for this XR."""
        self._xr, self._templates, self._given_today = xr, templates, given_today
        self.has_hidden = False

    def masked(self, old: Any, new: Any) -> Any:
        """Give `old` with a mask in place of each string or number that could be secret."""
        if isinstance(old, dict):
            return {name: self.masked(member, at(new, name)) for name, member in old.items()}
        if isinstance(old, list):
            return self._masked_items(old, new if isinstance(new, list) else [])
        if old == new or not isinstance(old, str | int | float) or self._is_public(old, new):
            return old
        self.has_hidden = True
        return mask("" if new is None else "old")

    def _masked_items(self, old: list[Any], new: list[Any]) -> list[Any]:
        return [
            item if item in new else self.masked(item, new[index] if index < len(new) else None)
            for index, item in enumerate(old)
        ]

    def _is_public(self, old: str | float, new: Any) -> bool:
        text = as_text(old)
        if isinstance(old, bool) or text.startswith(MASK_START) or text in self._values_today:
            return True
        known = [_words_in([new]), self._words_of_xr, *map(_words_of_template, self._templates)]
        rest = WORD.sub(lambda word: "" if any(word[0] in words for words in known) else word[0], text)
        # A few characters are what tells `t3.small` from `t3.large`. A removal is clear without its value.
        shortest = SHORTEST_SECRET if new is None else SHORTEST_SUBSTRING
        return sum(character not in _SEPARATORS for character in rest) < shortest

    @cached_property
    def _values_today(self) -> set[str]:
        return set(leaves(self._given_today()))

    @cached_property
    def _words_of_xr(self) -> frozenset[str]:
        """The spec of a composed XR is left out, since its parent may have computed that from a secret."""
        return _words_in([*identity(self._xr), None if parent_of(self._xr) else self._xr.get("spec")])


def _words_in(values: list[Any]) -> frozenset[str]:
    return frozenset(word for text in leaves(values) for word in WORD.findall(text))


@lru_cache(maxsize=1024)
def _words_of_template(text: str) -> frozenset[str]:
    return _words_in([text])
