"""Finding the keys that a glob fits, in time that does not grow with the keys that it cannot fit."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from fn_templating.errors import LimitFault
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches

is_glob = re.compile(r"[*?\[]").search
# A match is one native step, which cannot be interrupted, and takes the glob's length times the name's.
_LONGEST_GLOB = 512
# A few globs try every name, which costs less than making the index.
_FEW_GLOBS = 8
_WILDCARDS = re.compile(r"[*?]|\[.*\]", re.DOTALL)
# It stands before and after each name and glob, so that their ends are indexed too.
_EDGE = "\0"
_RUN = 4


def fixed_parts(glob: str) -> list[str]:
    """The text before, between and after its wildcards."""
    if len(glob) > _LONGEST_GLOB:
        raise LimitFault(f"a glob passes the limit of {_LONGEST_GLOB} characters")
    return _WILDCARDS.split(glob)


def _test_for(glob: str) -> Callable[[str], object]:
    """Make the test for a glob. One that has only stars needs no regular expression, which is slow to compile."""
    parts = fixed_parts(glob)
    if "*".join(parts) == glob and HOLE not in glob:
        return partial(matches, HOLE.join(parts))
    return re.compile(fnmatch.translate(glob)).match


class Globs:
    """Matches globs against a fixed set of names.

    After the first few globs it builds an index of the runs of four characters in each name. A glob such as
    `subnet-a7*` is then tried only on the names that have its rarest run.
    """

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """`names` has pairs of a name, which globs are matched against, and the key that it means."""
        self._names = list(names)
        self._found: dict[str, list[str]] = {}

    def keys_for(self, glob: str) -> list[str]:
        if glob not in self._found:
            fits, names = _test_for(glob), self._candidates(fixed_parts(glob))
            self._found[glob] = sorted({key for name, key in names if fits(name)})
        return self._found[glob]

    def _candidates(self, parts: list[str]) -> list[tuple[str, str]]:
        """The names that have the rarest run of characters in the glob."""
        if len(self._found) < _FEW_GLOBS:
            return self._names
        parts[0] = _EDGE + parts[0]
        parts[-1] += _EDGE
        having = (self._by_run.get(run, []) for part in parts for run in _runs(part))
        return min(having, key=len, default=self._names)

    @cached_property
    def _by_run(self) -> dict[str, list[tuple[str, str]]]:
        index: dict[str, list[tuple[str, str]]] = {}
        for named in self._names:
            for run in set(_runs(_EDGE + named[0] + _EDGE)):
                index.setdefault(run, []).append(named)
        return index


def _runs(text: str) -> Iterator[str]:
    return (text[start : start + _RUN] for start in range(len(text) - _RUN + 1))
