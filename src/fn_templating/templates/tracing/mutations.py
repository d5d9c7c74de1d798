"""How doubt passes through helpers that build, merge or change maps and lists."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    TO_PRESENCE,
    TO_SHORT,
    Doubt,
    Level,
    Levels,
    Uncertain,
    at_level,
    bare,
    causes_of,
    changed,
    choosing,
    doubt_of,
    doubted,
    over_a_default,
    union,
)
from fn_templating.templates.tracing.general import NOT_WAITING, Call, collected, made_from
from fn_templating.templates.tracing.ledger import NOT_FOUND, Ledger, lookup
from fn_templating.templates.tracing.sketch import MARK

# A map that is missing, or that stands in for another, could have overridden any key.
_MERGED_IN: Levels = {**TO_SHORT, **NOT_WAITING}
# In the result of a merge, each value has its own doubt. What is left for the map is that it may lack keys.
_MAY_LACK_KEYS: Levels = {level: Level.SHORT for level in Level if level is not Level.SETTLED}
# A value that lost to another matters only if the real one might have won, as it might in place of a 0.
_OVERRIDDEN: Levels = {**TO_CHOICE, **dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT))}


def store_all(
    ledger: Ledger, container: Any, pairs: Iterable[tuple[Any, Any]], had: Iterable[Any] = ()
) -> Any:
    """Record the members that container was just given, after the keys that it had.

    With an uncertain key, it may lack the real one.
    """
    earlier = set(had)
    for key, value in pairs:
        name, member = lookup(container, bare(key))
        if type(key) is Uncertain and member is not NOT_FOUND:
            value = _under_uncertain_key(ledger, container, key, value, earlier)
        ledger.doubt(container, changed(doubt_of(key), _MERGED_IN))
        if member is NOT_FOUND:
            ledger.doubt(container, changed(ledger.whole(value), TO_CHOICE))
        else:
            ledger.store(container, name, value if bare(value) is member else ledger.copied(value, member))
            earlier.add(name)
    return container


def _under_uncertain_key(
    ledger: Ledger, container: Any, key: Uncertain, value: Any, earlier: set[Any]
) -> Any:
    """The real key could be any of the earlier ones, so their values are defaults. Over one, value is a choice."""
    doubt = changed(key.doubt, TO_CHOICE)
    name, pattern = lookup(container, key.value)[0], MARK.sub("", key.sketch or HOLE)
    for other in earlier if isinstance(container, dict) else ():
        if matches(pattern, str(other)):
            ledger.store(container, other, doubted(ledger.stored(container, other), doubt))
    given = at_level(Level.GIVEN, causes_of(key.doubt)) | choosing(key.doubt)
    return doubted(value, doubt if name in earlier else given)


def _changing(call: Call) -> Any:
    """The container that a call changes."""
    call.ledger.note_change(call.args[0])
    return bare(call.args[0])


def setting(call: Call, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """The call stores these in its first argument. The result is the helper's own, with no doubt yet."""
    target, pairs = _changing(call), list(pairs)
    had = [*target] if isinstance(target, dict) and any(doubt_of(key) for key, _ in pairs) else []
    result = call.run()
    store_all(call.ledger, target, pairs, had)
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
    is_list, members = isinstance(target, list), list(ledger.members(items))
    start, had, result = len(target), {} if is_list else dict(target), call.run()
    if not isinstance(bare(items), list | tuple if is_list else dict):
        ledger.doubt(
            target, changed(ledger.whole(items), dict.fromkeys(Level, Level.SHORT) if is_list else TO_CHOICE)
        )
        return result
    if is_list:
        store_all(ledger, target, ((start + key, member) for key, member in members))
    else:
        _update(ledger, target, had, items, members)
    ledger.doubt(target, changed(ledger.extent(items), _MERGED_IN))
    ledger.note_left_out(target, ledger.left_out(items))
    return result


def _update(
    ledger: Ledger, target: Any, had: dict[Any, Any], items: Any, members: list[tuple[Any, Any]]
) -> None:
    """Where items may have other keys, what the target had is a default, and what covers it is a choice."""
    short = changed(ledger.own(items), TO_CHOICE)
    for key in had if short else ():
        ledger.store(target, key, doubted(ledger.stored(target, key), short))
    for key, member in _lacked(ledger, items):
        ledger.store(target, key, doubted(ledger.member(target, key), member.doubt))
    covering = [(key, over_a_default(doubted(one, short)) if key in had else one) for key, one in members]
    store_all(ledger, target, covering)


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
    # For each key that won, the doubt of the later maps, which may lack a value for it.
    unseen: dict[Any, Doubt]


def merging(call: Call, *, in_place: bool, last_wins: bool) -> Any:
    ledger = call.ledger
    if not any(map(ledger.whole, call.inputs)):
        return call.run()
    if in_place:
        _changing(call)
    merge = _planned(ledger, call.inputs[::-1] if last_wins else call.inputs, 0)
    if in_place:
        _doubt_inner_maps(
            ledger, call.inputs, TO_CHOICE if last_wins else dict.fromkeys(Level, Level.SHORT), 0
        )
    result = call.run()
    if not isinstance(result, dict):
        return doubted(result, union(map(ledger.whole, call.inputs)))
    _apply(ledger, merge, result, fills_empty=not last_wins)
    return result


def _doubt_inner_maps(ledger: Ledger, maps: Sequence[Any], levels: Levels, depth: int) -> None:
    """Go merges into the maps inside its arguments too, which other variables may hold. A later one may be missing."""
    limits.check_depth(depth)
    for position, one in enumerate(maps[:-1], 1):
        for key, incoming in (pair for other in maps[position:] for pair in ledger.members(other)):
            if isinstance(bare(incoming), dict):
                ledger.note_change(ledger.member(one, key))
        for key, inner in ledger.members(one):
            if isinstance(bare(inner), dict):
                later = [ledger.member(other, key) for other in maps[position:]]
                missing = union(doubt_of(other) for other in later if not isinstance(bare(other), dict))
                ledger.doubt_throughout(bare(inner), changed(missing, levels))
                ledger.note_change(inner if missing else None)
                present = (other for other in later if isinstance(bare(other), dict))
                _doubt_inner_maps(ledger, [inner, *present], levels, depth + 1)


def _planned(ledger: Ledger, maps: Sequence[Any], depth: int) -> _Merge:
    """Collect the doubt of maps, of which the first wins. If one may be short, the values after it are defaults."""
    limits.check_depth(depth)
    candidates: dict[Any, list[Any]] = {}
    short, unseen = CERTAIN, dict[Any, Doubt]()
    for one in maps:
        members, entry = dict(ledger.members(one)), ledger.find(bare(one))
        own = changed(ledger.own(one), TO_CHOICE)
        unseen |= {key: unseen.get(key, CERTAIN) | own for key in candidates if own and key not in members}
        for key, member in {**(entry.members if entry else {}), **members}.items():
            if key not in candidates:
                candidates[key] = [doubted(member, short)]
            elif not _certainly_wins(winner := candidates[key][0]):
                candidates[key] = [over_a_default(winner), *candidates[key][1:], member]
        short |= own
    uncertain = {key: values for key, values in candidates.items() if any(map(ledger.whole, values))}
    nested = {
        key: _planned(ledger, values, depth + 1)
        for key, values in uncertain.items()
        if sum(isinstance(bare(value), dict) for value in values) > 1
    }
    own, extent = (changed(union(map(of, maps)), _MAY_LACK_KEYS) for of in (ledger.own, ledger.extent))
    return _Merge(own, extent - own, uncertain, nested, unseen)


def _certainly_wins(value: Any) -> bool:
    """Whether no later map can change it. One could add to a map, or fill in for an empty value."""
    return isinstance(value, str | int | float | list) and bool(value)


def _doubt_unseen(
    ledger: Ledger, result: dict[Any, Any], key: Any, doubt: Doubt, *, fills_empty: bool
) -> None:
    """What a map lacks could have been merged into the value that won, or have taken the place of an empty one."""
    value = result.get(key)
    if isinstance(value, dict):
        ledger.doubt_throughout(value, changed(doubt, _MAY_LACK_KEYS))
    if key in result and (
        value is None or (fills_empty and not _certainly_wins(value) and not isinstance(value, dict))
    ):
        ledger.store(result, key, doubted(ledger.stored(result, key), doubt))


def _apply(ledger: Ledger, merge: _Merge, result: dict[Any, Any], *, fills_empty: bool) -> None:
    ledger.doubt(result, merge.own)
    if merge.size:
        ledger.entry(result).size |= merge.size
    for key, candidates in merge.candidates.items():
        value = result.get(key)
        if key in merge.nested and isinstance(value, dict):
            _apply(ledger, merge.nested[key], value, fills_empty=fills_empty)
            continue
        winners = [one for one in candidates if bare(one) is value] or [
            one for one in candidates if type(bare(one)) is type(value) or isinstance(bare(one), dict)
        ]
        doubt = union(
            doubt_of(one)
            if any(one is winner for winner in winners)
            else changed(ledger.whole(one), _OVERRIDDEN if bare(one) else TO_CHOICE)
            for one in candidates
        )
        ledger.store(result, key, doubted(ledger.copied(winners[0], value) if winners else value, doubt))
        if key not in result:  # A merge may drop a key whose value is null.
            ledger.entry(result).size |= changed(doubt, TO_PRESENCE)
    for key, doubt in merge.unseen.items():
        _doubt_unseen(ledger, result, key, doubt, fills_empty=fills_empty)
