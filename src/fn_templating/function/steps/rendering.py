"""Rendering a template as often as it takes, in either dialect.

The plain form runs first, and is all that a healthy call needs. If it read a source that may be unsettled, the
tracing form runs too, and says what that reaches. Where the request already shows that tracing will be needed, the
plain form is left out. Either form runs again if a guess that it made turns out wrong.
"""

from typing import Any, NamedTuple, Protocol

from fn_templating import limits
from fn_templating.data.values.absent import Wait
from fn_templating.errors import Cancelled, Fault, LimitFault
from fn_templating.function.desired import readiness
from fn_templating.function.desired.build import Rendering
from fn_templating.function.desired.grouping import GroupedDocuments
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.outages import sources
from fn_templating.function.desired.outages.weighing import NOTHING_HELD, NOTHING_REACHED, Scales, Weight
from fn_templating.function.scope.doubts import Unsettled, readiness_of
from fn_templating.function.scope.names import Reads
from fn_templating.function.scope.observed import Given
from fn_templating.function.scope.resources import Answers, Ask
from fn_templating.templates.program import Program
from fn_templating.templates.tracing.doubt import Level, at_level
from fn_templating.templates.tracing.reach import Reach

_MOST_RENDERINGS = 8
_NO_ANSWERS: Answers = {}


class Attempt(NamedTuple):
    """One run of a template."""

    documents: GroupedDocuments
    keys: Keys
    reads: Reads
    assumed: Answers = _NO_ANSWERS
    reach: Reach = NOTHING_REACHED
    optional_lookups: frozenset[str] = frozenset()


class Renderer(Protocol):
    """Runs one step's template, in its dialect."""

    @property
    def program(self) -> Program: ...

    @property
    def given(self) -> Given: ...

    def attempt(self, answers: Answers, unsettled: Unsettled | None) -> Attempt:
        """Run the plain form, or if told what is unsettled, the tracing form."""

    def is_worth_tracing(self) -> bool:
        """Whether tracing could change what is sent."""

    def unsettled_at_fault(self) -> Unsettled | None:
        """After a fault: what is unsettled, if an empty value from such a source may have been the cause."""


def rendered(renderer: Renderer, *, holds_outages: bool) -> Rendering:
    if not holds_outages:
        plain, _, _ = _without_wrong_guesses(renderer, None)
        return Rendering(plain.documents, plain.keys)
    if (rendering := _traced_at_once(renderer)) is not None:
        return rendering
    try:
        plain, _, unsettled = _without_wrong_guesses(renderer, None)
    except LimitFault:
        raise
    except Fault as fault:
        if (suspects := renderer.unsettled_at_fault()) is None:
            raise
        try:
            return _traced(renderer, suspects)
        except LimitFault:
            raise fault from None
    return _traced_if_needed(renderer, plain, unsettled)


def _traced_at_once(renderer: Renderer) -> Rendering | None:
    """None unless the template names a resource that is unsettled. If this fails, the plain form gets its turn."""
    expected = sources.expected(renderer.program, renderer.given)
    try:
        return _traced(renderer, expected) if expected and renderer.is_worth_tracing() else None
    except Cancelled:
        raise
    except Fault:
        return None


def _traced_if_needed(renderer: Renderer, plain: Attempt, unsettled: Unsettled | None) -> Rendering:
    documents, keys = plain.documents, plain.keys
    if not renderer.is_worth_tracing():
        return Rendering(documents, keys)
    unsettled = unsettled or sources.unsettled_resources(keys, plain.reads)
    if not (causes := sources.suspected(plain.reads, unsettled, documents, keys)):
        return Rendering(documents, keys)
    try:
        return _traced(renderer, unsettled)
    except Cancelled:
        raise
    except Fault:
        # The template works, and only following it does not. What it reaches cannot be told, so all is held.
        everything = Reach({}, [], at_level(Level.CHOICE, causes))
        return Rendering(documents, keys, Scales(documents, keys, unsettled, everything).holds())


def _traced(renderer: Renderer, unsettled: Unsettled) -> Rendering:
    attempt, scales, _ = _without_wrong_guesses(renderer, unsettled)
    return Rendering(attempt.documents, attempt.keys, scales.holds() if scales else NOTHING_HELD)


def _without_wrong_guesses(
    renderer: Renderer, unsettled: Unsettled | None
) -> tuple[Attempt, Scales | None, Unsettled | None]:
    answers, is_traced = _NO_ANSWERS, unsettled is not None
    for _ in range(_MOST_RENDERINGS):
        limits.budget().restart_iterations()
        attempt = renderer.attempt(answers, unsettled)
        if not (attempt.assumed or is_traced):
            return attempt, None, None
        found = sources.unsettled_resources(attempt.keys, attempt.reads)
        scales = Scales(attempt.documents, attempt.keys, found, attempt.reach, attempt.optional_lookups)
        right = {question: _answer(*question, attempt.keys, scales) for question in attempt.assumed}
        is_complete = unsettled is None or sources.covers(unsettled, found, attempt.reads, attempt.keys)
        if right == attempt.assumed and is_complete:
            return attempt, scales, found
        answers = {**answers, **right}
        unsettled = unsettled and Unsettled(*map(frozenset.union, unsettled, found))
    raise Fault("which resources the template composes keeps changing with what it reads of them")


def _answer(question: Ask, subject: Any, keys: Keys, scales: Scales) -> Any:
    if question is Ask.ADOPTED:
        return keys.adopted
    if isinstance(subject, Wait):
        return scales.weight(subject) is Weight.AWAITED
    try:
        key = keys.resolve(subject)
    except Fault as ambiguous:
        return ambiguous
    if question is Ask.KEY:
        return key if key in keys.given.observed.objects else None
    if question is Ask.READY:
        return readiness.is_ready(key, keys)
    return key in keys.given.observed.objects or scales.weight(readiness_of(key)) is Weight.AWAITED
