"""How doubt passes through a loop.

A loop over a list that may be short may lack passes, and so may one whose `if`, `break` or `continue` is uncertain.
The sketch then gets the text of one more pass, so that whatever a missing pass could have given is held.
"""

from collections.abc import Iterator
from typing import Any

from fn_templating.data.values.fragment import Chunk
from fn_templating.templates.outline.changes import ONLY_READ
from fn_templating.templates.tracing import sketch
from fn_templating.templates.tracing.constructs import NO_MARK, Construct, marks_for, omitted_text
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_SHORT,
    Doubt,
    Level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    union,
)
from fn_templating.templates.tracing.effects import Effects
from fn_templating.templates.tracing.findings import Findings
from fn_templating.templates.tracing.passes import Run, telling_words
from fn_templating.templates.tracing.sketch import Kind, Region


class Loop:
    """One run of a loop. Going through it gives the items, each with its doubt."""

    def __init__(
        self, findings: Findings, construct: Construct, items: Any, variables: tuple[Any, ...], shape: Any
    ) -> None:
        """shape is None for one loop variable, and otherwise a tuple with the shape of each."""
        self._findings, self._ledger = findings, findings.ledger
        self._construct = construct
        self._items = items
        self._shape = shape
        self._effects = Effects(findings, construct, variables)
        self._has_run = False
        self._decided_before = findings.decided
        # The items that got a pass, and those that its `if` or something earlier left out.
        self._picked: list[Any] = []
        self._left_out = self._ledger.left_out(items)
        self._is_read = False
        # Whether a branch prints something and then jumps, so that the rest of the pass is as good as its else.
        self._is_forked = False
        # The doubt about which passes there are, and the doubt about that or about how far each gets.
        self._passes = self.doubt = CERTAIN
        # The number of the region around its output, if it has one.
        self._region: int | None = None
        self._add(self._shortness(items))
        if construct.has_else:
            self._add(self._ledger.emptiness(items))

    def _shortness(self, items: Any) -> Doubt:
        doubt = self._ledger.extent(items)
        if isinstance(bare(items), list):
            doubt = changed(doubt, {Level.PARTIAL: None})
        return changed(doubt, TO_SHORT)

    def _add(self, doubt: Doubt) -> None:
        self._passes |= doubt
        self.doubt |= changed(doubt, TO_CHOICE)

    def __iter__(self) -> Iterator[Any]:
        return self.through(self._items)

    def through(self, items: Any) -> Iterator[Any]:
        """The items with their doubt. A recursive loop calls this again for each level."""
        self._add(self._shortness(items))
        plain, own = bare(items), self._ledger.own(items)
        if isinstance(plain, list | tuple) and self._ledger.whole(items):
            return (self._next(item) for _, item in self._ledger.members(items))
        inherited = changed(own, {Level.SHORT: None})
        return (self._next(doubted(item, inherited)) for item in plain)

    def _next(self, item: Any) -> Any:
        self._picked.append(bare(item))
        unpacked = self._unpacked(item, self._shape)
        if not self._is_read:
            variables = unpacked if type(unpacked) is tuple else (unpacked,)
            self._is_read = bool(causes_of(union(map(doubt_of, variables)), Level.READ, Level.TEXT))
        return unpacked

    def _unpacked(self, item: Any, shape: Any) -> Any:
        if shape is None:
            return item
        if not isinstance(bare(item), list | tuple) or len(bare(item)) != len(shape):
            return item
        members = zip(self._ledger.members(item), shape, strict=True)
        return tuple(self._unpacked(member, inner) for (_, member), inner in members)

    def admits(self, test: Any) -> bool:
        """Apply the `if` of a for loop to one item."""
        self._add(doubt := self._findings.tested(test))
        if not bare(test):
            self._left_out += [self._picked.pop()] * bool(doubt)
        return bool(bare(test))

    def _run(self) -> Run:
        construct, findings = self._construct, self._findings
        number = findings.runs.number(construct.lineno, construct, self._picked)
        run = Run(construct.lineno, number, is_read=self._is_read)
        remembers = any(how not in ONLY_READ for _, _, how in construct.changes)
        if remembers and findings.decided > self._decided_before:
            # A pass may print only because an earlier one did not, as with a list of the names seen so far.
            return run._replace(words=frozenset())
        picked = set(map(id, self._picked))
        others = [one for one in self._left_out if id(one) not in picked]
        return run._replace(words=telling_words(self._picked, others, construct.texts[0])) if others else run

    def may_jump(self, doubt: Doubt, decision: Construct) -> None:
        if decision.has_break:
            self._add(doubt)
        self._is_forked |= any(map(str.strip, decision.texts))
        self.doubt |= doubt

    def open(self) -> Chunk:
        """The mark before the first pass. Its doubt is filled in at the end, since the passes may add to it."""
        construct, sketcher = self._construct, self._findings.sketcher
        if not (self.doubt or construct.may_skip or construct.has_break or construct.has_else):
            return NO_MARK
        self._region = len(sketcher.regions)
        return marks_for(sketcher.mark(Region(Kind.PASSES, CERTAIN, construct.lineno)), CERTAIN)

    def begin_pass(self, loop_variable: Any) -> None:
        """Put doubt on what the passes change. That starts with the first, as one may be missing before it."""
        self._has_run = True
        if self.doubt:
            self._ledger.doubt(loop_variable, changed(self._passes, TO_CHOICE))
            self._effects.apply(self.doubt, has_ended=False)

    def joined(self, index: int, value: Any, has_ended: bool) -> Any:
        return self._effects.joined(index, value, self.doubt, has_ended=has_ended) if self.doubt else value

    def close(self) -> Chunk:
        construct, sketcher, doubt = self._construct, self._findings.sketcher, self._passes
        if self.doubt:
            self._effects.apply(self.doubt, has_ended=True)
        is_replaced = construct.has_else and not self._has_run
        run = self._run() if doubt and any(map(str.strip, construct.texts)) else None
        region = Region(Kind.PASSES, self.doubt, construct.lineno, run=run)
        if construct.has_break or is_replaced or self._is_forked:
            # Which pass runs last, or whether the else does, is a choice like that of an if.
            doubt = changed(doubt, TO_CHOICE)
            region = Region(Kind.TAKEN, self.doubt if self._is_forked else doubt, construct.lineno)
            run = None
        if self._region is not None:
            sketcher.regions[self._region] = region
        texts = construct.texts[:1] if is_replaced else construct.texts
        missing = construct.skipped(doubt, is_replaced=is_replaced, run=run)
        skipped = "".join(sketcher.skipped_branch(text, missing) for text in texts)
        end = "" if self._region is None else sketch.CLOSE
        return marks_for(end + skipped, omitted_text(doubt, is_replaced=is_replaced) if skipped else CERTAIN)
