"""Telling whether a pass of an uncertain loop is the one that gave a live value.

What a pass prints applies as usual, since the name of its document, item or key says which pass it is. That fails if a
missing pass could give the same name. So the passes of another run of the loop count as rivals, and where something
picked the items, a name must show a word that only the picked ones have.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fn_templating.templates.outline.lines import HOLE

_NOT_IN_WORDS = re.compile(r"[\W_]+")
# Deep enough for the metadata.name of an object.
_DEEPEST_WORD = 2


class Run(NamedTuple):
    """The runs of one loop that had the same passes."""

    lineno: int
    number: int
    # If the items were picked, the words that tell them from those that were not.
    words: frozenset[str] | None = None
    # Whether the items came from a source, so that a name which is made from one is uncertain too.
    is_read: bool = False

    def is_told_by(self, name: str) -> bool:
        """Whether only a pass that ran could have given this name."""
        if self.words is None:
            return True
        text = f"-{_plain(name)}-"
        return any(f"-{word}-" in text for word in self.words)


class Runs:
    """Numbers the runs of each loop in one rendering."""

    def __init__(self) -> None:
        self._numbers: dict[int, dict[tuple[Any, ...], int]] = {}
        # Keeping them alive keeps their ids from being used again.
        self._items: list[Sequence[Any]] = []

    def number(self, lineno: int, loop: object, items: Sequence[Any]) -> int:
        """Runs over the same items share a number. They would collide if they gave the same names."""
        self._items.append(items)
        numbers = self._numbers.setdefault(lineno, {})
        return numbers.setdefault((id(loop), *map(_identity, items)), len(numbers))


def telling_words(picked: Iterable[Any], left_out: Iterable[Any], text: str) -> frozenset[str]:
    """The values of the picked items that no other item has in the same place.

    text is that of a pass. What it spells as part of a name would be there for any item, and so would a value
    that a picked item shares with another.
    """
    own, others = ({pair for item in items for pair in _words(item, ())} for items in (picked, left_out))
    common = [*(name for name in text.split() if HOLE in name), *(word for _, word in own & others)]
    spelled = "".join(f"-{_plain(one)}-" for one in common)
    return frozenset(word for _, word in own - others if word and f"-{word}-" not in spelled)


def _identity(item: Any) -> Any:
    if type(item) is tuple:
        return tuple(map(_identity, item))
    return (item,) if isinstance(item, str | int | float) else id(item)


def _words(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], str]]:
    # A number in a map is mostly a size, which a name could have in it by chance.
    if isinstance(value, str) or (type(value) is int and not path):
        yield path, _plain(str(value))
    elif isinstance(value, dict | list | tuple) and len(path) < _DEEPEST_WORD:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _words(member, (*path, key))


def _plain(text: str) -> str:
    return _NOT_IN_WORDS.sub("-", text.lower()).strip("-")
