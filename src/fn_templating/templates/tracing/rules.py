"""How doubt passes through a helper.

`made_from` serves any helper, and errs towards uncertain: text is as uncertain as what it was made from, and
anything else is a choice. So a new helper is safe with no rule of its own. The other rules are for helpers
that it would hold too much for, such as one that only reads a member of its argument. Each dialect has a
table that says which helper gets which.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.values.absent import Absent, Wait
from fn_templating.data.values.data import TextLike
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.templates.outline.branches import FORMAT_VERB
from fn_templating.templates.tracing.decisions import Findings
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_SHORT,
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
    is_mistake,
    over_a_default,
    union,
)
from fn_templating.templates.tracing.ledger import CONTAINERS, Ledger

NOT_GIVEN: Any = object()
NOT_WAITING: Levels = {Level.MISSING: Level.CHOICE}
_TO_TEXT: Levels = {Level.READ: Level.TEXT}
_TO_PART: Levels = {**_TO_TEXT, Level.GIVEN: Level.CHOICE}
_TO_ABSENT: Levels = {**TO_CHOICE, Level.MISSING: Level.MISSING}
_MAY_LACK = (Level.SHORT, Level.MISSING)
# What Go prints for nil, so comparing with one of these asks whether a value is there.
_NOTHINGS = ("<no value>", "<nil>")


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
    if isinstance(result, CONTAINERS):
        return collected(ledger, result, inputs, selects=selects)
    if isinstance(result, Absent):
        # A mistake, such as a misspelt field of the XR, stays one whatever is beside it.
        return result if any(map(is_mistake, inputs)) else doubted(result, changed(every, _TO_ABSENT))
    # The result is a pick if it is another argument or a part of one, or may come from a table that is itself certain.
    is_pick = any(
        not own
        and not inner
        and (isinstance(value, CONTAINERS) or _is_same(value, result) or _is_in(value, result))
        for value, (own, inner) in zip(inputs, doubts, strict=True)
    )
    is_text = isinstance(result, str | TextLike) and not is_pick
    parts = []
    for value, (own, inner) in zip(inputs, doubts, strict=True):
        if len(inputs) == 1 and _is_same(bare(value), result):
            parts.append(own)
        elif is_text:
            short = changed(own, TO_SHORT) if isinstance(bare(value), CONTAINERS) else own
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


def _is_in(value: Any, result: Any) -> bool:
    return isinstance(value, str) and isinstance(result, str) and bool(result) and result in value


def collected(ledger: Ledger, result: Any, inputs: Sequence[Any], *, selects: bool) -> Any:
    """Add doubt to a map or list that a helper gave. A member that came from an argument keeps its own doubt."""
    known: dict[int, Any] = {}
    for value in inputs:
        _gather(ledger, value, known, 0)
    every = union(map(ledger.whole, inputs))
    if id(result) in known or isinstance(result, RequestMap | RequestList):
        ledger.note_alternatives(result, [*map(bare, inputs)])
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
        read = {cause._replace(path=()) for cause in causes_of(doubt_of(member), Level.READ)}
        others = {cause for cause in causes if cause._replace(path=()) not in read}
        ledger.store(result, key, doubted(member, at_level(Level.CHOICE, others)))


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


def table_entry(call: Call) -> Any:
    """For a helper whose arguments only name what it gives, as the name of a file does."""
    return doubted(call.run(), changed(union(map(call.ledger.whole, call.inputs)), TO_CHOICE))


def unaffected(call: Call) -> Any:
    return call.run()


def copy(call: Call) -> Any:
    """The result is the first argument, a copy of it, or some of its entries."""
    if not call.args or any(map(call.ledger.whole, call.inputs[1:])):
        return made_from(call)
    return call.ledger.copied(call.args[0], call.run())


def read(call: Call, start: Any, keys: Iterable[Any], fallback: Any = NOT_GIVEN) -> Any:
    """The result is start[keys], or a copy of it, or else the fallback."""
    result, ledger = call.run(), call.findings.ledger
    member = ledger.at(start, keys)
    if type(result) is Uncertain:  # A variable of an imported file, or an item that `loop` gave.
        return doubted(result, doubt_of(member))
    if fallback is not NOT_GIVEN and is_empty(bare(member)):
        return _instead(call, member, result, [fallback])
    member = member if fallback is NOT_GIVEN else over_a_default(member)
    return result if member is result else ledger.copied(member, result)


def default(call: Call, value: Any, fallbacks: Sequence[Any]) -> Any:
    """The result is value, or else one of the fallbacks."""
    result = call.run()
    call.findings.allow_missing(bare(value))
    if result is bare(value) and not is_empty(result):
        return over_a_default(value)
    return _instead(call, value, result, fallbacks)


def _instead(call: Call, value: Any, result: Any, fallbacks: Sequence[Any]) -> Any:
    doubt = changed(call.ledger.extent(value), TO_CHOICE)
    for fallback in fallbacks:
        if bare(fallback) is result:
            return doubted(fallback, doubt)
        doubt |= changed(call.ledger.extent(fallback), TO_CHOICE)
    return doubted(result, doubt)


def either(call: Call, test: Any, values: Sequence[Any]) -> Any:
    result, doubt = call.run(), call.findings.tested(test)
    if doubt:
        call.ledger.note_alternatives(result, [*map(bare, values)])
    if doubt and all(type(v) is str for v in values) and any(": " in v or v.isspace() for v in values):
        # Keys or indentation are sketched as an if and its else, so that they hold only the fields that they affect.
        others = [v for v in values if v is not result]
        return Uncertain(result, doubt, call.findings.sketcher.branch(result, others, doubt))
    return doubted(doubted(result, union(doubt_of(v) for v in values if bare(v) is result)), doubt)


def presence(call: Call, value: Any) -> Any:
    """The result says whether value is there, or what type it has."""
    return doubted(call.run(), call.findings.tested(value, for_presence=True))


def truth(call: Call, value: Any) -> Any:
    return doubted(call.run(), call.findings.tested(value))


def comparison(call: Call, left: Any, right: Any, *, is_equality: bool) -> Any:
    """Comparing with nothing, or a length with 0, asks only whether there is a value."""
    for value, other in ((left, right), (right, left)):
        if type(value) is Uncertain and not call.ledger.whole(other):
            if (
                value.counted is not None
                and type(other) is not bool
                and isinstance(other, int)
                and other == 0
            ):
                return truth(call, value)
            if is_equality and (is_empty(other) or (isinstance(other, str) and other in _NOTHINGS)):
                return presence(call, value)
    return doubted(call.run(), changed(call.ledger.whole(left) | call.ledger.whole(right), TO_CHOICE))


def membership(call: Call, container: Any, member: Any) -> Any:
    if not isinstance(bare(container), dict):
        return doubted(
            call.run(), changed(call.ledger.whole(container) | call.ledger.whole(member), TO_CHOICE)
        )
    entry = call.ledger.find(bare(container))
    found = doubted(call.ledger.member(container, member), entry.size if entry and entry.members else CERTAIN)
    return presence(call, found)


def length(call: Call) -> Any:
    (value,) = call.inputs
    count = doubted(call.run(), changed(call.ledger.extent(value), TO_CHOICE))
    if type(count) is Uncertain:
        count.counted = value
    return count


def listing(call: Call, keys_in_order: Callable[[Any], Iterable[Any]], *, keys: bool, values: bool) -> Any:
    """The result lists the keys of its first argument, its values, or both as pairs."""
    ledger, source = call.ledger, call.args[0]
    if not isinstance(bare(source), dict | list) or not ledger.whole(source):
        result = call.run()
        is_lazy = not isinstance(result, list | tuple | Absent) and ledger.whole(source)
        return doubted(list(result) if is_lazy else result, changed(ledger.own(source), TO_SHORT))
    result, members, extent = list(call.run()), dict(ledger.members(source)), ledger.extent(source)
    is_map = isinstance(bare(source), dict)
    if not is_map:
        extent = changed(extent, {Level.PARTIAL: None})
    key_doubt = changed(extent, {Level.SHORT: None, Level.PARTIAL: None} if is_map else TO_CHOICE)
    for index, (key, item) in enumerate(zip(keys_in_order(bare(source)), result, strict=True)):
        if keys and values:
            ledger.store(item, 0, doubted(item[0], key_doubt))
            ledger.store(item, 1, members[key])
        else:
            ledger.store(result, index, members[key] if values else doubted(item, key_doubt))
    ledger.doubt(result, changed(extent, TO_SHORT))
    ledger.note_left_out(result, ledger.left_out(source))
    return result


def words(call: Call, parts: Sequence[Any] | None) -> Any:
    """The result is the parts, joined. Its sketch keeps the certain ones, so "subnet-" ~ id can only be such a key."""
    result, sketcher = made_from(call), call.findings.sketcher
    if type(result) is not Uncertain or parts is None:
        return result
    is_one_scalar = isinstance(result.value, str) and "\n" not in result.value and ": " not in result.value
    if not (is_one_scalar or isinstance(result.value, Absent)):
        return result
    if any(isinstance(bare(part), CONTAINERS) for part in parts):
        return result
    return Uncertain(result.value, result.doubt, "".join(map(sketcher.of, parts)))


def formatted(call: Call) -> Any:
    form, *values = call.args
    texts = FORMAT_VERB.split(form) if isinstance(form, str) else []
    if len(texts) != len(values) + 1 or "%" in "".join(texts):
        return made_from(call)
    return words(
        call, [part for pair in zip(texts, [*values, ""], strict=True) for part in pair if _has_text(part)]
    )


def _has_text(part: Any) -> bool:
    return not isinstance(part, str) or bool(part)


def dumped(call: Call, ending: str = "") -> Any:
    """The result is its argument as YAML or JSON, which may go on to be read as data."""
    result = made_from(call)
    if type(result) is not Uncertain:
        return result
    return Uncertain(result.value, result.doubt, call.findings.sketcher.of_data(call.args[0]) + ending)


def laid_out(call: Call, position: int, change: Callable[[str], str]) -> Any:
    """The result is the argument at position, with other white space. change does the same to its sketch."""
    others = [value for at, value in enumerate(call.inputs) if at != position]
    if any(map(doubt_of, others)):
        # With another width, the lines could land anywhere.
        call.findings.lost |= union(map(doubt_of, others))
        return doubted(call.run(), changed(union(map(call.ledger.whole, call.inputs)), TO_CHOICE))
    text, result = call.findings.sketcher.sketched(call.args[position]), call.run()
    if type(text) is not Uncertain:
        return result
    return Uncertain(result, doubt_of(doubted(result, text.doubt)), change(text.sketch or ""))


def indentation(
    call: Call, position: int, as_text: Callable[[str], Any], *, moves_documents: bool = True
) -> Any:
    """The rule for indent and its like. It runs the helper on two sample lines, to see how it moves them."""

    def change(sketch: str) -> str:
        args = (*call.args[:position], as_text("a\nb\n"), *call.args[position + 1 :])
        moved = call._replace(args=args).run()
        lead, _, rest = getattr(moved, "text", moved).partition("a\n")
        pad, _, last = rest.partition("b\n")
        if (
            "\n" not in lead and pad
        ):  # Further lines need not be as far in as the first, which follows other text.
            sketch += call.findings.sketcher.further_lines(call.args[position])
        return call.findings.sketcher.indented(
            sketch, lead, pad, pads_blank_lines=bool(last), moves_documents=moves_documents
        )

    return laid_out(call, position, change)


def current(call: Call) -> Any:
    """The result is the argument with no doubt. Doubt is kept by identity, so an uncertain container is copied."""
    result = call.run()
    return _believed(result, 0) if call.ledger.whole(result) else result


def _believed(value: Any, depth: int) -> Any:
    limits.check_depth(depth)
    if isinstance(value, RequestMap):
        if type(value) is RequestMap and value.is_as_sent and not dict.__len__(value):
            return value.twin(value.origin, value.path)
        twin = RequestMap.of(
            {key: _believed(member, depth + 1) for key, member in value.items()}, value.origin
        )
        twin.path = value.path
        return twin
    if isinstance(value, dict):
        return {key: _believed(member, depth + 1) for key, member in value.items()}
    return [_believed(item, depth + 1) for item in value] if isinstance(value, list | tuple) else value
