"""Which parts of a message were computed from a secret.

The step runs again with a stand-in for each secret, which gives each message an echo. What a message shares with
its echo did not come from a secret, whatever helpers the template used:

    message   cannot log in to db as 54f2a1: eulaVterc3S was refused
    echo      cannot log in to db as 9be077: rhynIgrep4FrhynIgrep4F was refused
    shown     cannot log in to db as [redacted] was refused

Of the rest, only the template's own words are shown. A message with no echo shows nothing else.
"""

import enum
import re
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from fn_templating.errors import Fault
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.readiness import STATUS_ACCEPTED, SYNCED
from fn_templating.function.desired.waiting import RENDERED
from fn_templating.function.response.own_words import WORD, OwnWords
from fn_templating.function.response.search import LONGEST_TEXT, Span
from fn_templating.function.scope.names import Remark

_TOKEN = re.compile(rf"{WORD.pattern}|.", re.DOTALL)
# Single letters and numbers of a secret that was taken apart would match others by chance.
_TELLING_WORD = re.compile(r"[^\W\d_]{3}")
_MOST_TOKENS_IN_PHRASE = 64


def is_ours(condition: Condition) -> bool:
    """Whether the function made this condition, rather than a template."""
    return condition.type in (RENDERED, SYNCED, STATUS_ACCEPTED) and not condition.is_from_go


class Kept(enum.IntEnum):
    """How much of the secrets their stand-ins kept. Where a message and its echo agree on that, it proves nothing."""

    NOTHING = 0
    PUNCTUATION = 1
    # `true`, `false` and `null`, as well as the punctuation.
    KEYWORDS = 2


class Said(NamedTuple):
    """What one run of a step gave: its calls of debug() and warn(), and either a draft or a fault."""

    remarks: Sequence[Remark] = ()
    draft: Draft | None = None
    fault: Fault | None = None
    kept: Kept = Kept.NOTHING

    @property
    def conditions(self) -> Sequence[Condition]:
        return self.draft.conditions if self.draft else ()

    @property
    def warnings(self) -> list[str]:
        own = [remark.value for remark in self.remarks if remark.label is None]
        return [*own, *(self.draft.warnings if self.draft else ())]

    @property
    def course(self) -> tuple[object, ...]:
        """A summary of the way that the run took through the template. Two runs that took the same way agree on it."""
        draft, fault = self.draft, self.fault
        return (
            fault and (fault.lineno, fault.helper),
            [remark.label is None for remark in self.remarks],
            draft and (len(draft.conditions), len(draft.composed), len(draft.notes.waiting)),
        )


def secret_spans(
    text: str, echo: str | None, own: OwnWords, secret_words: Container[str], kept: Kept
) -> list[Span]:
    """The parts of text to hide. secret_words are the words that the secrets are made of, in lower case."""
    if text == echo:
        return []
    tokens, others = _TOKEN.findall(text[:LONGEST_TEXT]), _TOKEN.findall((echo or "")[:LONGEST_TEXT])
    first = common_start(tokens, others)
    last = common_start(tokens[first:][::-1], others[first:][::-1])
    end, middle = len(tokens) - last, OwnWords(["".join(others[first : len(others) - last])])
    # If the echo has only the template's words here, a secret chose between them. Otherwise one was copied, and
    # a word of a secret is hidden even if the template has it too.
    copied = () if middle.words <= own.words else secret_words
    is_shown = [not first <= position < end for position in range(len(tokens))]
    for known, hidden in ((middle, ()), (own, copied)):
        for start, stop in _phrases(tokens[first:end], known, hidden):
            is_shown[first + start : first + stop] = [True] * (stop - start)
    if kept >= Kept.PUNCTUATION:
        _hide_punctuation_beside(tokens, is_shown)
    edges = [0, *accumulate(map(len, tokens))]
    return [(edges[n], edges[n + 1]) for n, shown in enumerate(is_shown) if not shown]


def common_start(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the start that the two have in common."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _phrases(tokens: list[str], known: OwnWords, hidden: Container[str]) -> Iterator[Span]:
    """The runs of tokens that the known text has too, and that have none of the hidden words."""

    def fits(start: int, stop: int) -> bool:
        token = tokens[stop - 1]
        if WORD.match(token) and (token not in known.words or token.lower() in hidden):
            return False
        return "".join(tokens[start:stop]) in known.text

    start = 0
    while start < len(tokens):
        stop = start
        while stop < min(len(tokens), start + _MOST_TOKENS_IN_PHRASE) and fits(start, stop + 1):
            stop += 1
        if any(map(_TELLING_WORD.search, tokens[start:stop])):
            # The space beside a word is no secret either.
            yield start - (tokens[start - 1 : start] == [" "]), stop + (tokens[stop : stop + 1] == [" "])
            start = stop
        else:
            start += 1


def _hide_punctuation_beside(tokens: list[str], is_shown: list[bool]) -> None:
    """Punctuation that touches a hidden token may be part of the same secret, so hide it too."""
    for step, positions in ((-1, range(1, len(tokens))), (1, range(len(tokens) - 2, -1, -1))):
        for position in positions:
            if not (is_shown[position + step] or tokens[position].isspace() or WORD.match(tokens[position])):
                is_shown[position] = False
