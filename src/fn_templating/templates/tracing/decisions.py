"""How doubt passes through an `if`, a conditional expression or a loop.

When a test is uncertain, three things follow. The sketch gets the text of each branch that did not run. Every
variable, map and list that any branch could change becomes uncertain, whether that branch ran or not. And the
value of a conditional expression becomes a choice.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jinja2.utils import missing

from fn_templating.data.values.absent import Absent, Awaits
from fn_templating.data.values.fragment import NOTHING, Chunk
from fn_templating.templates.outline.branches import ANY_LATER_LINES
from fn_templating.templates.outline.changes import How, Keys
from fn_templating.templates.tracing import sketch
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_SHORT,
    Doubt,
    Level,
    Levels,
    Uncertain,
    as_optional,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    is_empty,
    union,
    without_sources_of,
)
from fn_templating.templates.tracing.ledger import CONTAINERS, NOT_FOUND, SCALARS, Ledger, lookup
from fn_templating.templates.tracing.passes import Run, Runs, telling_words
from fn_templating.templates.tracing.sketch import Kind, Region, Sketcher

NO_MARK: Chunk = ("", ())
_FOUND: Levels = {**TO_CHOICE, Level.PARTIAL: None, Level.READ: Level.SETTLED}
_ALL_SHORT: Levels = dict.fromkeys(Level, Level.SHORT)
# The doubt about text that a branch was part of, for when that text is used as a value.
_AS_TEXT: Levels = {Level.CHOICE: Level.SHORT}
_SETS = (How.SET, How.SET_LONGER)
_ONLY_READ = (How.ALIASED, How.HELD)


class Construct(NamedTuple):
    """What the syntax tree says of one `if`, conditional expression or loop."""

    lineno: int
    # The text that each branch could give.
    texts: tuple[str, ...] = ()
    # Each has the position of its variable among those that the compiled code passes, or None if it is out of reach.
    changes: tuple[tuple[int | None, Keys, How], ...] = ()
    has_else: bool = False
    has_break: bool = False
    is_loop: bool = False
    # Whether a loop has an `if` of its own or a continue, or a conditional expression has no `else`.
    may_skip: bool = False
    # In Go, the lines after the first of each string that a variable may be given, with that variable's position.
    later_lines: tuple[tuple[int, str], ...] = ()

    @property
    def chooses(self) -> bool:
        """Whether it does more than repeat its body for each item."""
        return not self.is_loop or self.may_skip


class Findings:
    """What one tracing collects beside its output."""

    def __init__(self, *, pastes_text: bool) -> None:
        self.ledger = Ledger()
        self.sketcher = Sketcher(self.ledger, pastes_text=pastes_text)
        # Doubt that could not be followed, and so may reach anything.
        self.lost = CERTAIN
        # Lookups that found nothing, and that the template says may be missing.
        self.optional_lookups: set[str] = set()
        self.runs = Runs()
        # How many times an `if` has been decided by something uncertain.
        self.decided = 0

    def tested(self, value: Any, *, for_presence: bool = False) -> Doubt:
        """The doubt about whether value is true, or with for_presence, whether it is there."""
        if type(value) in SCALARS:
            return CERTAIN
        if type(value) is Uncertain and value.counted is not None and not for_presence:
            return self.tested(value.counted)
        plain, doubt = bare(value), self.ledger.extent(value)
        if not doubt:
            return doubt
        if isinstance(plain, Absent) and not plain.path and not plain.derived:
            self.allow_missing(plain)
        if is_empty(plain) or (isinstance(plain, int | float) and not for_presence):
            return changed(doubt, TO_CHOICE)
        return changed(doubt, _FOUND)

    def allow_missing(self, value: Any, keys: Sequence[Any] = ()) -> None:
        """Note that the template allows for value[keys] to be absent, so a lookup may find nothing."""
        if isinstance(value, Absent):
            for wait in value.waits:
                # What a helper made of the whole object, as `jsonpath` does, may have come from its status.
                is_known = bool(wait.path) or not value.derived
                if wait.awaits is Awaits.LOOKUP and is_known and (*wait.path, *keys)[:1] != ("status",):
                    self.optional_lookups.add(wait.subject)


class _Changes:
    """What one run of a construct could change, and what each of those was before it."""

    def __init__(self, findings: Findings, construct: Construct, variables: tuple[Any, ...]) -> None:
        self._findings, self._ledger = findings, findings.ledger
        self._construct = construct
        self._variables = variables
        self._before = {
            (index, path): self._member(index, path) for index, path, how in construct.changes if how in _SETS
        }
        self._items_before = {
            (index, path): _items_of(self._member(index, path))
            for index, path, how in construct.changes
            if how is How.GROWS
        }
        self._keys_before = {
            id(found): {*found}
            for index, path, how in construct.changes
            if how is How.SOME_KEY and isinstance(found := bare(self._member(index, path)), dict)
        }

    def _member(self, index: int | None, path: Keys) -> Any:
        if index is None or not path:
            return NOT_FOUND if index is None else self._variables[index]
        holder, key = self._holder(index, path)
        return NOT_FOUND if lookup(holder, key)[1] is NOT_FOUND else self._ledger.member(holder, key)

    def _holder(self, index: int, path: Keys) -> tuple[Any, Any]:
        """The deepest container on the way, and the key in it that leads on."""
        holder = bare(self._variables[index])
        for key in path[:-1]:
            if not isinstance(inner := lookup(holder, key)[1], CONTAINERS):
                return holder, key
            holder = inner
        return holder, path[-1]

    def apply(self, doubt: Doubt, *, has_ended: bool) -> None:
        for index, path, how in self._construct.changes:
            if how in _ONLY_READ:
                continue
            if index is None:
                self._findings.lost |= doubt
            elif how in _SETS:
                if path:
                    self._set_member(index, path, how, doubt, has_ended=has_ended)
            else:
                self._change_others(self._variables[index], doubt)
                self._change(bare(self._member(index, path)), how, doubt, has_ended=has_ended)
        for (index, path), before in self._items_before.items() if has_ended else ():
            self._doubt_new_items(bare(self._member(index, path)), before, doubt)

    def _doubt_new_items(self, items: Any, before: Sequence[Any], doubt: Doubt) -> None:
        """A map that was added to a list is a choice, as another branch or loop could add one of the same name."""
        self._note_left_out(items)
        if type(items) is list and len(items) > len(before):
            old = set(map(id, before))
            for position in [at for at, item in enumerate(items) if id(item) not in old]:
                self._doubt_item(items, position, doubt)

    def _note_left_out(self, container: Any) -> None:
        changes = self._construct.changes
        held = [bare(self._member(index, path)) for index, path, how in changes if how is How.HELD]
        unknown = [NOT_FOUND] * self._construct.chooses
        self._ledger.note_left_out(
            container, [*unknown, *(one for one in held if isinstance(one, CONTAINERS))]
        )

    def _doubt_item(self, items: list[Any], position: int, doubt: Doubt) -> None:
        ledger, item = self._ledger, self._ledger.stored(items, position)
        if type(item) is dict and ("name" in item or not self._construct.chooses):
            # Its name stays certain, or it could be any item, and the others would be held with it.
            ledger.doubt(item, changed(doubt, _ALL_SHORT))
            for key in item.keys() - {"name"}:
                member = ledger.stored(item, key)
                own = doubt if self._construct.chooses else without_sources_of(member, doubt)
                ledger.store(item, key, doubted(member, own))
        elif isinstance(bare(item), CONTAINERS) and not causes_of(doubt_of(item), Level.READ):
            ledger.store(items, position, doubted(item, doubt))
        elif causes_of(doubt_of(item), Level.TEXT):
            # A scalar is named by its value, but the part of it that the template wrote may be taken out again.
            ledger.store(
                items, position, doubted(item, at_level(Level.GIVEN, causes_of(doubt, Level.CHOICE)))
            )

    def _set_member(self, index: int, path: Keys, how: How, doubt: Doubt, *, has_ended: bool) -> None:
        holder, key = self._holder(index, path)
        self._change_others(self._variables[index], doubt)
        if isinstance(root := bare(self._variables[index]), list) and self._ledger.left_out(root):
            self._ledger.doubt_throughout(root, doubt)  # Another item may have that position.
        if isinstance(holder, CONTAINERS):
            before = self._before[index, path]
            member = self.given(self._ledger.member(holder, key), before, how, doubt, has_ended=has_ended)
            self._ledger.store(holder, key, member)
            if before is NOT_FOUND or lookup(holder, key)[1] is NOT_FOUND:
                self._ledger.entry(holder).size |= changed(doubt, _ALL_SHORT)

    def _change_others(self, variable: Any, doubt: Doubt) -> None:
        """A change through a variable that was chosen may be meant for what else it could have been."""
        entry = self._ledger.find(bare(variable))
        for other in entry.alternatives if entry and causes_of(doubt_of(variable), Level.CHOICE) else ():
            self._ledger.doubt_throughout(other, doubt)

    def _change(self, container: Any, how: How, doubt: Doubt, *, has_ended: bool) -> None:
        if container is NOT_FOUND:
            return
        if how is How.ANY:
            self._ledger.doubt_throughout(container, doubt)
            return
        is_new = not changed(doubt, _ALL_SHORT) <= self._ledger.own(container)
        self._ledger.doubt(container, changed(doubt, _ALL_SHORT))
        if how is How.SOME_KEY and isinstance(container, CONTAINERS) and (is_new or has_ended):
            self._doubt_values(container, doubt)
            self._note_left_out(container)

    def _doubt_values(self, container: Any, doubt: Doubt) -> None:
        """Any value may have been set under a computed key. One that was read is no choice if it replaced nothing."""
        read_keys, had = self._ledger.entry(container).read_keys, self._keys_before.get(id(container), ())
        for key, member in self._ledger.members(container):
            is_own = key in read_keys or not (self._has_rival or key in had)
            self._ledger.store(container, key, doubted(member, _if_given(member, doubt) if is_own else doubt))

    @property
    def _has_rival(self) -> bool:
        """With an else, or a pass that may be missing, the source could have given the same variable another scalar."""
        return self._construct.has_else or self._construct.is_loop

    def given(self, value: Any, before: Any, how: How, doubt: Doubt, *, has_ended: bool) -> Any:
        """A variable or a member that the construct may have set, with the doubt that this leaves."""
        if how is How.SET_LONGER and isinstance(bare(value), list):
            if has_ended:
                self._doubt_new_items(bare(value), _items_of(before), doubt)
            return doubted(value, changed(doubt, _ALL_SHORT))
        was_set_here = has_ended and bare(value) is not bare(before)
        if was_set_here and not self._has_rival and _is_unset(before):
            doubt = _if_given(value, doubt)
        self.note_alternatives(value, before)
        return doubted(value, doubt)

    def joined(self, index: int, value: Any, doubt: Doubt, *, has_ended: bool) -> Any:
        how = How.SET if (index, (), How.SET) in self._construct.changes else How.SET_LONGER
        value = self.given(value, self._variables[index], how, doubt, has_ended=has_ended)
        texts = [text for position, text in self._construct.later_lines if position == index]
        if self._findings.sketcher.pastes_text and any(map(_has_lines, self._aliased())):
            texts.append(ANY_LATER_LINES)
        if not texts or type(value) is not Uncertain or not isinstance(value.value, str):
            return value
        # Go pastes the string, so those lines land wherever their own indentation puts them.
        sketcher = self._findings.sketcher
        marks = "".join(sketcher.skipped(text, doubt) for text in texts)
        return Uncertain(value.value, value.doubt, sketcher.of(value) + marks)

    def note_alternatives(self, value: Any, before: Any = None) -> None:
        if isinstance(bare(value), CONTAINERS):
            self._ledger.note_alternatives(bare(value), [bare(before), *self._aliased()])

    def _aliased(self) -> list[Any]:
        """The values of other variables that the construct may give to one that it sets."""
        changes = self._construct.changes
        return [bare(self._member(index, path)) for index, path, how in changes if how is How.ALIASED]


def _has_lines(value: Any) -> bool:
    return type(value) is str and "\n" in value.strip()


def _is_unset(value: Any) -> bool:
    """Whether a variable certainly has no value, so that giving it one replaces nothing."""
    return value is NOT_FOUND or value is missing or (type(value) is not Uncertain and is_empty(value))


def _items_of(value: Any) -> list[Any]:
    return [*bare(value)] if isinstance(bare(value), list) else []


def _if_given(value: Any, doubt: Doubt) -> Doubt:
    """The doubt that a decision leaves on a value that it put where there was none."""
    others = without_sources_of(value, doubt)
    return others | at_level(Level.GIVEN, causes_of(doubt - others, Level.CHOICE))


def _marks(text: str, doubt: Doubt) -> Chunk:
    return ("", (Uncertain(NOTHING, doubt, text),)) if text else NO_MARK


def _omitted_text(doubt: Doubt, *, is_replaced: bool) -> Doubt:
    return changed(doubt, _AS_TEXT if is_replaced else {**_AS_TEXT, Level.SETTLED: Level.SHORT})


class Decision:
    """One run of an `if` with its `elif`s, or of a conditional expression."""

    def __init__(self, findings: Findings, construct: Construct) -> None:
        self._findings = findings
        self._construct = construct
        self._doubts: list[Doubt] = []
        self._changes: _Changes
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
            self._changes = _Changes(self._findings, self._construct, variables)
        return is_true

    def chosen(self, value: Any) -> Any:
        """The value of a conditional expression."""
        if not self.doubt:
            return value
        self._changes.apply(self.doubt, has_ended=True)
        self._changes.note_alternatives(value)
        value = doubted(value, self.doubt)
        return as_optional(value) if self._construct.may_skip else value

    def open(self, variables: tuple[Any, ...], loop: "Loop | None") -> Chunk:
        """The marks that go before the branch of an uncertain `if`."""
        construct, sketcher = self._construct, self._findings.sketcher
        self._changes = _Changes(self._findings, construct, variables)
        self._findings.decided += bool(causes_of(self.doubt, Level.CHOICE))
        if loop is not None:
            loop.may_jump(self.doubt, construct)
        taken = len(construct.texts) - 1 if self.branch is None else self.branch
        is_replaced = bool(construct.texts[taken].strip())
        marks, doubts = "", [changed(self.doubt, _AS_TEXT)] if is_replaced else []
        for number, text in enumerate(construct.texts):
            # An earlier branch runs if its own test passes, and a later one if the taken one's fails.
            doubt = CERTAIN if number == taken or not text else self._doubts[min(number, taken)]
            marks += sketcher.skipped(text, doubt, construct.lineno, is_replaced=is_replaced)
            doubts.append(_omitted_text(doubt, is_replaced=is_replaced))
        return _marks(marks + sketcher.mark(Region(Kind.TAKEN, self.doubt, construct.lineno)), union(doubts))

    def close(self) -> Chunk:
        self._changes.apply(self.doubt, has_ended=True)
        return _marks(sketch.CLOSE, CERTAIN)

    def joined(self, index: int, value: Any) -> Any:
        return self._changes.joined(index, value, self.doubt, has_ended=True)


def jumped(findings: Findings, rest: Construct, decisions: Sequence[Decision]) -> Chunk:
    """The marks for a break or a continue, which close the decisions around it and skip the rest of its pass."""
    uncertain = [decision.doubt for decision in decisions if decision.doubt]
    doubt = union(uncertain)
    skipped = findings.sketcher.skipped(rest.texts[0], doubt, rest.lineno)
    as_text = _omitted_text(doubt, is_replaced=False) if skipped else CERTAIN
    return _marks(sketch.CLOSE * len(uncertain) + skipped, as_text)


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
        self._changes = _Changes(findings, construct, variables)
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
        remembers = any(how not in _ONLY_READ for _, _, how in construct.changes)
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
        return _marks(sketcher.mark(Region(Kind.PASSES, CERTAIN, construct.lineno)), CERTAIN)

    def begin_pass(self, loop_variable: Any) -> None:
        """Put doubt on what the passes change. That starts with the first, as one may be missing before it."""
        self._has_run = True
        if self.doubt:
            self._ledger.doubt(loop_variable, changed(self._passes, TO_CHOICE))
            self._changes.apply(self.doubt, has_ended=False)

    def joined(self, index: int, value: Any, has_ended: bool) -> Any:
        return self._changes.joined(index, value, self.doubt, has_ended=has_ended) if self.doubt else value

    def close(self) -> Chunk:
        construct, sketcher, doubt = self._construct, self._findings.sketcher, self._passes
        if self.doubt:
            self._changes.apply(self.doubt, has_ended=True)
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
        skipped = "".join(
            sketcher.skipped(text, doubt, construct.lineno, is_replaced=is_replaced, run=run)
            for text in texts
        )
        end = "" if self._region is None else sketch.CLOSE
        return _marks(end + skipped, _omitted_text(doubt, is_replaced=is_replaced) if skipped else CERTAIN)
