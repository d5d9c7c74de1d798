"""How doubt passes through helpers that build, merge or change maps and lists."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_PRESENCE,
    TO_SHORT,
    Doubt,
    Level,
    Levels,
    bare,
    changed,
    doubt_of,
    doubted,
    union,
)
from fn_templating.templates.tracing.ledger import NOT_FOUND, Ledger, lookup
from fn_templating.templates.tracing.rules import NOT_WAITING, Call, collected, made_from

# A map that is missing, or that stands in for another, could have overridden any key.
_MERGED_IN: Levels = {**TO_SHORT, **NOT_WAITING}
# A value that lost to another matters only if the real one might have won.
_OVERRIDDEN: Levels = {**TO_CHOICE, **dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT))}


def store_all(ledger: Ledger, container: Any, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """Record the members that container was just given. With an uncertain key, it may lack the real one."""
    for key, value in pairs:
        ledger.doubt(container, changed(doubt_of(key), _MERGED_IN))
        name, member = lookup(container, bare(key))
        if member is NOT_FOUND:
            ledger.doubt(container, changed(ledger.whole(value), TO_CHOICE))
        else:
            ledger.store(container, name, value if bare(value) is member else ledger.copied(value, member))
    return container


def _changing(call: Call) -> Any:
    """The container that a call changes. If it was picked by an uncertain choice, another may have been meant."""
    target, ledger = bare(call.args[0]), call.ledger
    choice = frozenset(pair for pair in doubt_of(call.args[0]) if pair[0] in (Level.CHOICE, Level.SETTLED))
    if choice and (entry := ledger.find(target)) and entry.alternatives:
        for other in (target, *entry.alternatives):
            ledger.doubt_throughout(other, choice)
    return target


def setting(call: Call, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """The call stores these in its first argument. The result is the helper's own, with no doubt yet."""
    target, result = _changing(call), call.run()
    store_all(call.ledger, target, pairs)
    return result


def removing(call: Call, key: Any) -> Any:
    """The call takes key out of a map. The result is the helper's own, with no doubt yet."""
    target, result = _changing(call), call.run()
    call.ledger.doubt(target, changed(doubt_of(key), TO_CHOICE))
    call.ledger.store(target, bare(key), None)
    return result


def extending(call: Call, items: Any) -> Any:
    """The call adds the members of items to its first argument: a list at its end, a map by key."""
    target, ledger = _changing(call), call.ledger
    start, members, result = len(target), list(ledger.members(items)), call.run()
    is_list = isinstance(target, list)
    if isinstance(bare(items), list | tuple if is_list else dict):
        if not is_list and (
            short := changed(ledger.own(items), TO_CHOICE)
        ):  # What it lacks is left as a default.
            store_all(
                ledger, target, [(key, doubted(member, short)) for key, member in ledger.members(target)]
            )
        for key, member in _lacked(ledger, items) if not is_list else ():
            ledger.store(target, key, doubted(ledger.member(target, key), member.doubt))
        store_all(ledger, target, ((start + key if is_list else key, member) for key, member in members))
        ledger.doubt(target, changed(ledger.extent(items), _MERGED_IN))
    else:
        ledger.doubt(
            target, changed(ledger.whole(items), dict.fromkeys(Level, Level.SHORT) if is_list else TO_CHOICE)
        )
    return result


def _lacked(ledger: Ledger, items: Any) -> list[tuple[Any, Any]]:
    """The keys that a map lacks and might have had, each with its doubt."""
    entry = ledger.find(bare(items))
    return [(key, one) for key, one in entry.members.items() if key not in bare(items)] if entry else []


def rearranging(call: Call) -> Any:
    """The rule for any other change of the first argument, such as a sort."""
    target, ledger = _changing(call), call.ledger
    if not isinstance(target, dict | list) or not any(map(ledger.whole, call.inputs)):
        return made_from(call)
    before = ledger.copied(call.args[0], target.copy())
    result = made_from(call)
    ledger.entry(target).members.clear()
    collected(ledger, target, [before, *call.inputs[1:]], selects=True)
    return call.args[0] if bare(result) is target else result


class _Merge(NamedTuple):
    """The doubt that maps bring to a merge. It is taken beforehand, since Go changes the first of them."""

    own: Doubt
    size: Doubt
    # The values that the maps have, or might have, under each key.
    candidates: dict[Any, list[Any]]
    nested: dict[Any, "_Merge"]


def merging(call: Call, *, in_place: bool, last_wins: bool) -> Any:
    ledger = call.ledger
    if not any(map(ledger.whole, call.inputs)):
        return call.run()
    if in_place:
        _changing(call)
    merge, result = _planned(ledger, call.inputs[::-1] if last_wins else call.inputs, 0), call.run()
    if not isinstance(result, dict):
        return doubted(result, union(map(ledger.whole, call.inputs)))
    _apply(ledger, merge, result)
    return result


def _planned(ledger: Ledger, maps: Sequence[Any], depth: int) -> _Merge:
    """Collect the doubt of maps, of which the first wins. If one may be short, the values after it are defaults."""
    limits.check_depth(depth)
    candidates: dict[Any, list[Any]] = {}
    short = CERTAIN
    for one in maps:
        members, entry = dict(ledger.members(one)), ledger.find(bare(one))
        for key, member in {**(entry.members if entry else {}), **members}.items():
            candidates[key] = [*candidates[key], member] if key in candidates else [doubted(member, short)]
        short |= changed(ledger.own(one), TO_CHOICE)
    uncertain = {key: values for key, values in candidates.items() if any(map(ledger.whole, values))}
    nested = {
        key: _planned(ledger, values, depth + 1)
        for key, values in uncertain.items()
        if sum(isinstance(bare(value), dict) for value in values) > 1
    }
    own, extent = (changed(union(map(of, maps)), _MERGED_IN) for of in (ledger.own, ledger.extent))
    return _Merge(own, extent - own, uncertain, nested)


def _apply(ledger: Ledger, merge: _Merge, result: dict[Any, Any]) -> None:
    ledger.doubt(result, merge.own)
    if merge.size:
        ledger.entry(result).size |= merge.size
    for key, candidates in merge.candidates.items():
        value = result.get(key)
        if key in merge.nested and isinstance(value, dict):
            _apply(ledger, merge.nested[key], value)
            continue
        winners = [one for one in candidates if bare(one) is value] or [
            one for one in candidates if type(bare(one)) is type(value) or isinstance(bare(one), dict)
        ]
        doubt = union(
            doubt_of(one)
            if any(one is winner for winner in winners)
            else changed(ledger.whole(one), _OVERRIDDEN)
            for one in candidates
        )
        ledger.store(result, key, doubted(ledger.copied(winners[0], value) if winners else value, doubt))
        if key not in result:  # A merge may drop a key whose value is null.
            ledger.entry(result).size |= changed(doubt, TO_PRESENCE)
