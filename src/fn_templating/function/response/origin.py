"""Which parts of a message were computed from a secret.

The step runs again with a stand-in for each secret, which gives each message an echo. What a message shares with
its echo did not come from a secret, whatever helpers the template used:

    message   cannot log in to db as 54f2a1: eulaVterc3S was refused
    echo      cannot log in to db as 9be077: rhynIgrep4FrhynIgrep4F was refused
    shown     cannot log in to db as [redacted] was refused

Of the rest, only the template's own words are shown. A message with no echo shows nothing else.
"""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from fn_templating.errors import Fault
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.response.own_words import WORD, OwnWords
from fn_templating.function.response.search import LONGEST_TEXT, Span
from fn_templating.function.scope.names import Remark

_TOKEN = re.compile(rf"{WORD.pattern}|.", re.DOTALL)
# Single letters and numbers of a secret that was taken apart would match others by chance.
_TELLING_WORD = re.compile(r"[^\W\d_]{3}")
_MOST_TOKENS_IN_PHRASE = 64


class Said(NamedTuple):
    """What one run of a step came to."""

    remarks: Sequence[Remark] = ()
    draft: Draft | None = None
    fault: Fault | None = None
    # Whether its stand-ins had the punctuation of the secrets, so that agreeing on punctuation proves nothing.
    kept_punctuation: bool = False

    @property
    def conditions(self) -> Sequence[Condition]:
        return self.draft.conditions if self.draft else ()

    @property
    def warnings(self) -> list[str]:
        own = [remark.value for remark in self.remarks if remark.label is None]
        return [*own, *(self.draft.warnings if self.draft else ())]

    @property
    def course(self) -> tuple[object, ...]:
        """It is equal for two runs that took the same way through the template, as far as can be told."""
        draft, fault = self.draft, self.fault
        return (
            fault and (fault.lineno, fault.helper),
            [remark.label is None for remark in self.remarks],
            draft and (len(draft.conditions), len(draft.composed), len(draft.notes.waiting)),
        )


def secret_spans(
    text: str, echo: str | None, own: OwnWords, secret_words: Container[str], *, kept_punctuation: bool
) -> list[Span]:
    """secret_words are the words that the secrets are made of, in lower case."""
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
    if kept_punctuation:
        _hide_punctuation_beside(tokens, is_shown)
    edges = [0, *accumulate(map(len, tokens))]
    return [(edges[n], edges[n + 1]) for n, shown in enumerate(is_shown) if not shown]


def common_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many items the two start with that are equal."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _phrases(tokens: list[str], known: OwnWords, hidden: Container[str]) -> Iterator[Span]:
    """Runs of tokens that the known text has too."""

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
    for step, positions in ((-1, range(1, len(tokens))), (1, range(len(tokens) - 2, -1, -1))):
        for position in positions:
            if not (is_shown[position + step] or tokens[position].isspace() or WORD.match(tokens[position])):
                is_shown[position] = False
