"""What the author of a template wrote, which is never a secret."""

import re
from collections.abc import Iterable
from functools import cached_property

WORD = re.compile(r"[^\W_]+")
# Shorter text turns up inside other words by chance.
SHORTEST_SUBSTRING = 6
_FIELD = r"""(?m)\b{}: +(["']?){}\1 *(?:[,}}]|\r?$)"""


class OwnWords:
    """The text of a step's templates, and the words in it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.text = "\n".join(texts)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    def spell(self, text: str) -> bool:
        """Whether the author wrote this very text."""
        if text not in self.text:
            return False
        return len(text) >= SHORTEST_SUBSTRING or (
            bool(words := WORD.findall(text)) and self.words.issuperset(words)
        )

    def give(self, field: str, text: str) -> bool:
        """Whether the author wrote this text as the whole value of such a field, as in `reason: Available`."""
        return text in self.text and bool(re.search(_FIELD.format(field, re.escape(text)), self.text))
