"""`Fault`, the error that a template's author sees, and functions that help to word one.

A fatal result shows a fault on one line. The command line adds an excerpt of the template.
"""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

# difflib is quadratic, and a suggestion is not worth a slow call.
_MOST_CANDIDATES = 2000
_LONGEST_WORD = 256


class Location(NamedTuple):
    """A line of a template."""

    file: str
    line: int
    # Where the file lies on its author's machine. Commands show it, and results and snapshots never do.
    path: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Fault(Exception):
    """Something the author must fix.

    Messages stay the same while the fault does, since a changing one makes Crossplane reconcile for ever.
    They name fields and types rather than quote values, which may be secret.
    """

    # True for a bug in the function rather than in the template. The cause of such a fault is worth logging.
    is_internal = False

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        at: Location | None = None,
        lineno: int | None = None,
        helper: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.location = at
        # A line number that is counted through all the files of a program. The program turns it into a location.
        self.lineno = lineno
        # The helper whose name the message starts with, so that it is not named twice.
        self.helper = helper

    def at(self, location: Location | None) -> Self:
        """Set the location, unless code closer to the mistake has already set one."""
        self.location = self.location or location
        return self

    def at_lineno(self, lineno: int | None) -> Self:
        """Set the lineno, unless code closer to the mistake has already set one."""
        self.lineno = self.lineno or lineno
        return self

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.message}" + (f" (hint: {self.hint})" if self.hint else "")


class LimitFault(Fault):
    """A stated limit was passed. Code that forgives bad values must let this through."""


class Cancelled(LimitFault):
    """The caller stopped waiting, so nobody will read the result."""

    def __init__(self, message: str = "the caller stopped waiting") -> None:
        super().__init__(message)


def and_more(count: int, most: int) -> list[str]:
    """Return ["and 3 more"] to end a list of `count` items that shows only `most`, or [] if it shows them all."""
    return [f"and {count - most} more"] if count > most else []


def abridged(items: Sequence[str], most: int) -> list[str]:
    """The first items, and then how many more there are."""
    return [*items[:most], *and_more(len(items), most)]


def nearest(word: str, candidates: Iterable[object]) -> str | None:
    """The candidate that word is most likely a misspelling of."""
    # Sorted, since the order of a protobuf map differs between processes, and a message must not.
    texts = sorted(c for c in candidates if isinstance(c, str))
    by_lower = {c.lower(): c for c in texts[:_MOST_CANDIDATES]}
    found = difflib.get_close_matches(word[:_LONGEST_WORD].lower(), sorted(by_lower), n=1, cutoff=0.7)
    return by_lower[found[0]] if found else None


def did_you_mean(word: str, candidates: Iterable[object]) -> str | None:
    """A hint that names the nearest candidate, if one is near."""
    found = nearest(word, candidates)
    return None if found is None else f"did you mean '{found}'?"
