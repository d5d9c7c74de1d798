"""One call of a helper, and the rule by which doubt passes through any helper.

`made_from` errs towards uncertain: text is as uncertain as what it was made from, and anything else is a choice.
So a new helper is safe with no rule of its own. `concatenation`, `displacing` and `mapped` are variants of it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.values.absent import Absent, Wait
from fn_templating.data.values.data import TextLike
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.templates.tracing.doubt import (
    TO_CHOICE,
    TO_SHORT,
    TO_SHORT_TEXT,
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
    is_mistake,
    union,
)
from fn_templating.templates.tracing.findings import Findings
from fn_templating.templates.tracing.ledger import CONTAINERS, Ledger

NOT_WAITING: Levels = {Level.MISSING: Level.CHOICE}
_TO_TEXT: Levels = {Level.READ: Level.TEXT}
_TO_PART: Levels = {**_TO_TEXT, Level.GIVEN: Level.CHOICE}
_TO_ABSENT: Levels = {**TO_CHOICE, Level.MISSING: Level.MISSING}
_MAY_LACK = (Level.SHORT, Level.MISSING)


class Call(NamedTuple):
    """One call of a helper. Its arguments still have their doubt."""

    findings: Findings
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def ledger(self) -> Ledger:
        return self.findings.ledger

    @property
    def inputs(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    def run(self) -> Any:
        """The helper's own result, from the arguments without their doubt."""
        args = map(bare, self.args) if Uncertain in map(type, self.args) else self.args
        if not self.kwargs:
            return self.function(*args)
        return self.function(*args, **{name: bare(value) for name, value in self.kwargs.items()})


Rule = Callable[[Call], Any]


def made_from(call: Call, *, selects: bool = True) -> Any:
    """The rule for any helper. selects is false for one that keeps every item, whatever its value."""
    ledger, inputs = call.ledger, call.inputs
    doubts = [(ledger.extent(value), ledger.inner(value)) for value in inputs]
    result = call.run()
    every = union(own | inner for own, inner in doubts)
    if not every:
        return result
    if len(inputs) == 1 and result is bare(inputs[0]):
        return inputs[0]
    if selects and not (isinstance(result, str | TextLike) and result):
        ledger.note_strays(inputs, every)
    if isinstance(result, CONTAINERS):
        return collected(ledger, result, inputs, selects=selects)
    if isinstance(result, Absent):
        # A mistake, such as a misspelt field of the XR, stays one whatever is beside it.
        return result if any(map(is_mistake, inputs)) else doubted(result, changed(every, _TO_ABSENT))
    # The result is a pick if it is another argument or a part of one, or may come from a table that is itself certain.
    # It is also a pick if it is one of several members of an argument, as with `max`.
    is_pick = any(
        not own
        and not inner
        and (isinstance(value, CONTAINERS) or _is_same(value, result) or _is_in(value, result))
        for value, (own, inner) in zip(inputs, doubts, strict=True)
    ) or any(_is_one_of_several(bare(value), result) for value in inputs)
    is_text = isinstance(result, str | TextLike) and not is_pick
    parts = []
    for value, (own, inner) in zip(inputs, doubts, strict=True):
        if len(inputs) == 1 and _is_same(bare(value), result):
            parts.append(own)
        elif is_text:
            short = changed(own, TO_SHORT_TEXT) if isinstance(bare(value), CONTAINERS) else own
            parts.append(changed(short | inner, _TO_PART if _is_in(bare(value), result) else _TO_TEXT))
        else:
            parts.append(changed(own | inner, TO_CHOICE))
    return doubted(result, union(parts))


def _is_same(value: Any, result: Any) -> bool:
    """Whether they are one scalar, even if one is its text."""
    if not isinstance(value, str | int | float) or not isinstance(result, str | int | float):
        return False
    is_boolean = isinstance(value, bool) or isinstance(result, bool)
    return str(value).lower() == str(result).lower() if is_boolean else str(value) == str(result)


def _is_one_of_several(value: Any, result: Any) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return len(members) > 1 and any(_is_same(member, result) for member in members)


def _is_in(value: Any, result: Any) -> bool:
    return isinstance(value, str) and isinstance(result, str) and bool(result) and result in value


def collected(ledger: Ledger, result: Any, inputs: Sequence[Any], *, selects: bool) -> Any:
    """Add doubt to a map or list that a helper gave. A member that came from an argument keeps its own doubt."""
    known: dict[int, Any] = {}
    for value in inputs:
        _gather(ledger, value, known, 0)
    every = union(map(ledger.whole, inputs))
    if id(result) in known or isinstance(result, RequestMap | RequestList):
        return doubted(known.get(id(result), result), changed(every, TO_CHOICE))
    containers = [value for value in inputs if isinstance(bare(value), CONTAINERS)]
    scalars = [value for value in inputs if not isinstance(bare(value), CONTAINERS)]
    given = changed(union(map(doubt_of, scalars)), {Level.SHORT: Level.CHOICE, **_TO_PART})
    extent, inner = union(map(ledger.extent, containers)), union(map(ledger.inner, containers))
    own = changed(extent | given, TO_SHORT) if containers else given
    if selects:
        own |= changed(inner, dict.fromkeys(Level, Level.SHORT))
    ledger.doubt(result, changed(own, {Level.MISSING: Level.SHORT}) if result else own)
    as_text: Levels = {
        Level.PARTIAL: Level.TEXT,
        Level.READ: Level.TEXT,
        Level.GIVEN: Level.CHOICE,
        Level.SHORT: Level.TEXT,
        **NOT_WAITING,
    }
    made = given | changed(extent, as_text) | changed(inner, {**as_text, Level.SHORT: Level.CHOICE})
    # An argument that turns up among the members is a default.
    known |= {id(bare(value)): doubted(value, changed(every, TO_CHOICE)) for value in scalars if selects}
    _mark_members(ledger, result, known, made, 0)
    ledger.note_left_out(result, [one for value in containers for one in ledger.left_out(value)])
    if own and selects and containers:
        ledger.note_left_out(result, _unselected(ledger, result, containers[0]))
    if selects and containers:
        _mark_entries(ledger, result, changed(given, TO_CHOICE))
    if selects and (len(containers) > 1 or any(isinstance(bare(value), list) for value in containers)):
        _mark_overridable(ledger, result, causes_of(extent) | causes_of(inner, *_MAY_LACK))
    return result


def _unselected(ledger: Ledger, result: Any, source: Any) -> list[Any]:
    """The members of source that result lacks, if it is a selection from them."""
    kept, given = (
        {id(bare(one)): bare(one) for _, one in ledger.members(value, only_read=True)}
        for value in (result, source)
    )
    return [one for key, one in given.items() if key not in kept] if kept.keys() <= given.keys() else []


def _mark_entries(ledger: Ledger, result: Any, doubt: Doubt) -> None:
    """Add doubt to the members that could stand in for others. A scalar in a list cannot, as its value names it."""
    for key, member in ledger.members(result) if doubt else ():
        if isinstance(result, dict) or isinstance(bare(member), CONTAINERS):
            ledger.store(result, key, doubted(member, doubt))


def _mark_overridable(ledger: Ledger, result: Any, causes: set[Wait]) -> None:
    """Make choices of the values in a map that was built from parts, since a missing part could override any."""
    for key, member in ledger.members(result) if causes and isinstance(result, dict) else ():
        ledger.store(result, key, doubted(member, at_level(Level.CHOICE, causes)))


def _gather(ledger: Ledger, value: Any, known: dict[int, Any], depth: int) -> None:
    plain = bare(value)
    if isinstance(plain, (str, Absent, *CONTAINERS)):
        is_new = id(plain) not in known
        known[id(plain)] = value if is_new else doubted(known[id(plain)], doubt_of(value))
        if is_new and isinstance(plain, CONTAINERS):
            limits.check_depth(depth)
            for key, member in ledger.members(value, only_read=True):
                if isinstance(key, str) and not ledger.own(value):
                    known.setdefault(id(key), key)
                _gather(ledger, member, known, depth + 1)


def _mark_members(ledger: Ledger, container: Any, known: dict[int, Any], made: Doubt, depth: int) -> None:
    limits.check_depth(depth)
    pairs = container.items() if isinstance(container, dict) else ledger.members(container)
    for key, member in list(pairs):
        member = bare(member)
        if isinstance(member, (str, Absent, *CONTAINERS)) and id(member) in known:
            ledger.store(container, key, known[id(member)])
        elif isinstance(member, CONTAINERS) and not isinstance(member, RequestMap | RequestList):
            ledger.doubt(member, changed(ledger.own(container), TO_SHORT))
            _mark_members(ledger, member, known, made, depth + 1)
        else:
            ledger.store(container, key, doubted(member, made))


def concatenation(call: Call) -> Any:
    return made_from(call, selects=False)


def displacing(call: Call) -> Any:
    """For a helper such as zip or unique, where an item that is missing gives its place to another."""
    shifted, result = union(map(call.ledger.shift, call.inputs)), made_from(call)
    _mark_entries(call.ledger, bare(result), shifted)
    return result


def mapped(call: Call) -> Any:
    """For a helper that applies another to each member. A scalar from that is a choice, unless it is text of text."""
    result, ledger = made_from(call), call.ledger
    if len(call.args) < 3:  # Jinja's context comes first, then the members, and then the helper's name.
        return result
    members = (member for value in call.args for _, member in ledger.members(value))
    nested = (member for member in members if isinstance(bare(member), CONTAINERS))
    picked = changed(union(map(ledger.whole, nested)), {**TO_CHOICE, Level.PARTIAL: None})
    # Another pick of the same items may be given other text.
    as_text: Levels = {Level.TEXT: Level.GIVEN} if ledger.left_out(result) else {}
    for key, member in ledger.members(result):
        if isinstance(bare(member), str | int | float):
            own = changed(doubt_of(member), as_text if isinstance(bare(member), str) else TO_CHOICE)
            ledger.store(bare(result), key, doubted(member, own | picked))
    return result
