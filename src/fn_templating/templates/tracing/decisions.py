"""How doubt passes through an `if` or a conditional expression.

When a test is uncertain, three things follow. The sketch gets the text of each branch that did not run. Every
variable, map and list that any branch could change becomes uncertain, whether that branch ran or not. And the
value of a conditional expression becomes a choice.
"""

from collections.abc import Sequence
from typing import Any

from fn_templating.data.values.fragment import Chunk
from fn_templating.templates.tracing import sketch
from fn_templating.templates.tracing.constructs import AS_TEXT, Construct, marks_for, omitted_text
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    Doubt,
    Level,
    as_optional,
    bare,
    causes_of,
    changed,
    doubted,
    union,
)
from fn_templating.templates.tracing.effects import Effects
from fn_templating.templates.tracing.findings import Findings
from fn_templating.templates.tracing.loops import Loop
from fn_templating.templates.tracing.sketch import Kind, Region


class Decision:
    """One run of an `if` with its `elif`s, or of a conditional expression."""

    def __init__(self, findings: Findings, construct: Construct) -> None:
        self._findings = findings
        self._construct = construct
        self._doubts: list[Doubt] = []
        self._effects: Effects
        self.doubt = CERTAIN
        # The number of the branch whose test passed, and the value of the last test.
        self.branch: int | None = None
        self.tested: Any = None

    def test(self, value: Any) -> bool:
        self._doubts.append(doubt := self._findings.tested(value))
        self.doubt |= doubt
        self.tested = value
        if bare(value):
            self.branch = len(self._doubts) - 1
        return self.branch is not None

    def decides(self, value: Any, variables: tuple[Any, ...]) -> bool:
        """The test of a conditional expression."""
        is_true = self.test(value)
        if self.doubt:
            self._effects = Effects(self._findings, self._construct, variables)
        return is_true

    def chosen(self, value: Any) -> Any:
        """The value of a conditional expression."""
        if not self.doubt:
            return value
        self._effects.apply(self.doubt, has_ended=True)
        self._effects.note_pick(self.doubt, value)
        value = doubted(value, self.doubt)
        return as_optional(value) if self._construct.may_skip else value

    def open(self, variables: tuple[Any, ...], loop: Loop | None) -> Chunk:
        """The marks that go before the branch of an uncertain `if`."""
        construct, sketcher = self._construct, self._findings.sketcher
        self._effects = Effects(self._findings, construct, variables)
        self._findings.decided += bool(causes_of(self.doubt, Level.CHOICE))
        if loop is not None:
            loop.may_jump(self.doubt, construct)
        taken = len(construct.texts) - 1 if self.branch is None else self.branch
        is_replaced = bool(construct.texts[taken].strip())
        marks, doubts = "", [changed(self.doubt, AS_TEXT)] if is_replaced else []
        for number, text in enumerate(construct.texts):
            # An earlier branch runs if its own test passes, and a later one if the taken one's fails.
            doubt = CERTAIN if number == taken or not text else self._doubts[min(number, taken)]
            marks += sketcher.skipped_branch(text, construct.skipped(doubt, is_replaced=is_replaced))
            doubts.append(omitted_text(doubt, is_replaced=is_replaced))
        return marks_for(
            marks + sketcher.mark(Region(Kind.TAKEN, self.doubt, construct.lineno)), union(doubts)
        )

    def close(self) -> Chunk:
        self._effects.apply(self.doubt, has_ended=True)
        return marks_for(sketch.CLOSE, CERTAIN)

    def joined(self, index: int, value: Any) -> Any:
        return self._effects.joined(index, value, self.doubt, has_ended=True)


def jumped(findings: Findings, rest: Construct, decisions: Sequence[Decision]) -> Chunk:
    """The marks for a break or a continue, which close the decisions around it and skip the rest of its pass."""
    uncertain = [decision.doubt for decision in decisions if decision.doubt]
    doubt = union(uncertain)
    skipped = findings.sketcher.skipped_branch(rest.texts[0], rest.skipped(doubt))
    as_text = omitted_text(doubt, is_replaced=False) if skipped else CERTAIN
    return marks_for(sketch.CLOSE * len(uncertain) + skipped, as_text)
