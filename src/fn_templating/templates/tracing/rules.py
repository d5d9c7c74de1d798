"""Rules for the helpers that read, test or list their arguments.

The rule in `general` would hold too much for these. For example, `dig` gives one member of a map, so its
result is only as uncertain as that member. Each dialect has a table that says which helper gets which rule.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent
from fn_templating.data.wire.decode import RequestMap
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_SHORT,
    Level,
    Uncertain,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    is_empty,
    over_a_default,
    union,
)
from fn_templating.templates.tracing.general import Call, made_from

NOT_GIVEN: Any = object()
# What Go prints for nil, so comparing with one of these asks whether a value is there.
_NOTHINGS = ("<no value>", "<nil>")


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
    ledger.note_strays([fallback], doubt_of(member))
    if fallback is not NOT_GIVEN and is_empty(bare(member)):
        return _instead(call, member, result, [fallback])
    member = member if fallback is NOT_GIVEN else winning(call, member, [fallback])
    return result if member is result else ledger.copied(member, result)


def default(call: Call, value: Any, fallbacks: Sequence[Any]) -> Any:
    """The result is value, or else one of the fallbacks."""
    result = call.run()
    call.findings.allow_missing(bare(value))
    call.ledger.note_strays([value, *fallbacks], union(map(call.ledger.extent, [value, *fallbacks[:-1]])))
    if result is bare(value) and not is_empty(result):
        return winning(call, value, fallbacks)
    return _instead(call, value, result, fallbacks)


def winning(call: Call, value: Any, fallbacks: Sequence[Any]) -> Any:
    """A value that is used in place of the fallbacks.

    A map or list with no certain member might have been empty. A fallback could then have given other values
    under the same keys or names.
    """
    winner, short = over_a_default(value), causes_of(call.ledger.extent(value), Level.SHORT)
    if not short:
        return winner
    # A branch that adds a map to a list leaves its doubt on that map, not on its place.
    doubt_about = doubt_of if isinstance(bare(value), dict) else call.ledger.own
    has_rival = any(doubt_of(one) or not is_empty(bare(one)) for one in fallbacks)
    if has_rival and all(doubt_about(member) for _, member in call.ledger.members(value)):
        return doubted(winner, at_level(Level.CHOICE, short))
    return winner


def _instead(call: Call, value: Any, result: Any, fallbacks: Sequence[Any]) -> Any:
    doubt = changed(call.ledger.extent(value), TO_CHOICE)
    for position, fallback in enumerate(fallbacks, 1):
        if bare(fallback) is result:
            later = fallbacks[position:]
            return doubted(winning(call, fallback, later) if later else fallback, doubt)
        doubt |= changed(call.ledger.extent(fallback), TO_CHOICE)
    return doubted(result, doubt)


def either(call: Call, test: Any, values: Sequence[Any]) -> Any:
    result, doubt = call.run(), call.findings.tested(test)
    call.ledger.note_strays(values, doubt)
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
