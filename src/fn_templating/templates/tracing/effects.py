"""How an uncertain `if` or loop puts doubt on the variables, maps and lists that it could change.

It does so whether the branch that changes them ran or not. After `{% if db is ready %}{% set size = 3 %}{% endif %}`,
`size` is a choice while `db` is not ready, although nothing was assigned to it.
"""

from collections.abc import Sequence
from typing import Any

from jinja2.utils import missing

from fn_templating.templates.outline.aliases import Keys
from fn_templating.templates.outline.branches import ANY_LATER_LINES
from fn_templating.templates.outline.changes import ONLY_READ, SETS, How
from fn_templating.templates.tracing.constructs import Construct
from fn_templating.templates.tracing.doubt import (
    Doubt,
    Level,
    Levels,
    Uncertain,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    is_empty,
    may_be_another,
    without_sources_of,
)
from fn_templating.templates.tracing.findings import Findings
from fn_templating.templates.tracing.ledger import CONTAINERS, NOT_FOUND, lookup

_ALL_SHORT: Levels = dict.fromkeys(Level, Level.SHORT)
_DEEP = (How.ANY, How.BELOW)


class Effects:
    """What one run of a construct could change, and what each of those was before it."""

    def __init__(self, findings: Findings, construct: Construct, variables: tuple[Any, ...]) -> None:
        self._findings, self._ledger = findings, findings.ledger
        self._construct = construct
        self._variables = variables
        self._may_miss = self._ledger.has_strays and any(
            self._is_misdirected(index, path, how) for index, path, how in construct.changes
        )
        self._before = {
            (index, path): self._member(index, path) for index, path, how in construct.changes if how in SETS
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

    def _is_misdirected(self, index: int | None, path: Keys, how: How) -> bool:
        """Whether an earlier decision could have put another container where this change lands."""
        if index is None or how in ONLY_READ or (how in SETS and not path):
            return False
        container = self._ledger.at(self._variables[index], path[:-1] if how in SETS else path)
        is_deep = how in _DEEP and isinstance(bare(container), CONTAINERS)
        return bool(self._ledger.whole(container)) if is_deep else may_be_another(container)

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
        if self._may_miss:
            self._ledger.doubt_strays()
        for index, path, how in self._construct.changes:
            if how in ONLY_READ:
                self._ledger.note_strays([self._member(index, path)] * (how is How.HELD), doubt)
            elif index is None:
                self._findings.lost |= doubt
            elif how in SETS:
                if path:
                    self._set_member(index, path, how, doubt, has_ended=has_ended)
            else:
                self._change(bare(self._member(index, path)), how, doubt, has_ended=has_ended)
        for (index, path), before in self._items_before.items() if has_ended else ():
            self._doubt_new_items(bare(self._member(index, path)), before, doubt)
        held = [one for one in self._read_as(How.HELD) if isinstance(one, CONTAINERS)]
        for one in held if held and self._fills_under_another_name(doubt) else ():
            self._ledger.doubt_throughout(one, doubt)

    def _fills_under_another_name(self, doubt: Doubt) -> bool:
        """Whether one change leads into a container that another fills, under a different name.

        After `set same = o`, the syntax tree of `o.update(it=c)` and `same.it.update(x=1)` hides that c changes.
        """
        changes = [
            (index, path[:-1] if how in SETS else path, how)
            for index, path, how in self._construct.changes
            if how not in ONLY_READ and (path or how not in SETS)
        ]
        entered: dict[int, set[object]] = {}
        for index, way, how in changes:
            for depth in range(len(way) + (how in _DEEP)):
                entered.setdefault(id(bare(self._member(index, way[:depth]))), set()).add(
                    (index, way[:depth])
                )
        for index, way, how in changes:
            filled = bare(self._member(index, way))
            entry = self._ledger.find(filled)
            is_reached = entry is not None and how not in _DEEP and doubt <= entry.throughout
            if is_reached or (
                isinstance(filled, CONTAINERS) and entered.get(id(filled), set()) - {(index, way)}
            ):
                return True
        return False

    def _doubt_new_items(self, items: Any, before: Sequence[Any], doubt: Doubt) -> None:
        """A map that was added to a list is a choice, as another branch or loop could add one of the same name."""
        self._note_left_out(items)
        if type(items) is list and len(items) > len(before):
            old = set(map(id, before))
            for position in [at for at, item in enumerate(items) if id(item) not in old]:
                self._doubt_item(items, position, doubt)

    def _note_left_out(self, container: Any) -> None:
        held = self._read_as(How.HELD)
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
        if isinstance(root := bare(self._variables[index]), list) and self._ledger.left_out(root):
            self._ledger.doubt_throughout(root, doubt)  # Another item may have that position.
        if isinstance(holder, CONTAINERS):
            before = self._before[index, path]
            member = self.given(self._ledger.member(holder, key), before, how, doubt, has_ended=has_ended)
            self._ledger.store(holder, key, member)
            if before is NOT_FOUND or lookup(holder, key)[1] is NOT_FOUND:
                self._ledger.entry(holder).size |= changed(doubt, _ALL_SHORT)

    def _change(self, container: Any, how: How, doubt: Doubt, *, has_ended: bool) -> None:
        if container is NOT_FOUND:
            return
        if how is How.ANY:
            self._ledger.doubt_throughout(container, doubt)
            return
        if how is How.BELOW:
            self._change_below(container, doubt)
            return
        is_new = not changed(doubt, _ALL_SHORT) <= self._ledger.own(container)
        self._ledger.doubt(container, changed(doubt, _ALL_SHORT))
        if how is How.SOME_KEY and isinstance(container, CONTAINERS) and (is_new or has_ended):
            self._doubt_values(container, doubt)
            self._note_left_out(container)

    def _change_below(self, container: Any, doubt: Doubt) -> None:
        """What this construct itself may store is passed over, since its changes already say if that may change."""
        stored_here = set(map(id, self._read_as(How.HELD)))
        left_out = (one for one in self._ledger.left_out(container) if id(one) not in stored_here)
        for one in (*(bare(member) for _, member in self._ledger.members(container)), *left_out):
            if isinstance(one, CONTAINERS):
                self._ledger.doubt_throughout(one, doubt)

    def _doubt_values(self, container: Any, doubt: Doubt) -> None:
        """Any value may have been set under a computed key. One that was read is no choice if it replaced nothing."""
        had = self._keys_before.get(id(container), ())
        for key, member in self._ledger.members(container):
            is_own = not (self._has_rival or key in had)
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
        self.note_pick(doubt, value, before)
        return doubted(value, doubt)

    def joined(self, index: int, value: Any, doubt: Doubt, *, has_ended: bool) -> Any:
        how = How.SET if (index, (), How.SET) in self._construct.changes else How.SET_LONGER
        value = self.given(value, self._variables[index], how, doubt, has_ended=has_ended)
        texts = [text for position, text in self._construct.later_lines if position == index]
        if self._findings.sketcher.pastes_text and any(map(_has_lines, self._read_as(How.ALIASED))):
            texts.append(ANY_LATER_LINES)
        if not texts or type(value) is not Uncertain or not isinstance(value.value, str):
            return value
        # Go pastes the string, so those lines land wherever their own indentation puts them.
        sketcher = self._findings.sketcher
        marks = "".join(sketcher.skipped(text, doubt) for text in texts)
        return Uncertain(value.value, value.doubt, sketcher.of(value) + marks)

    def note_pick(self, doubt: Doubt, *values: Any) -> None:
        """The construct picked among these values, and all that its branches could have given to a variable."""
        self._ledger.note_strays([*values, *self._read_as(How.ALIASED)], doubt)

    def _read_as(self, way: How) -> list[Any]:
        """The values that the construct may give to a variable, for ALIASED, or may store, for HELD."""
        changes = self._construct.changes
        return [bare(self._member(index, path)) for index, path, how in changes if how is way]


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
