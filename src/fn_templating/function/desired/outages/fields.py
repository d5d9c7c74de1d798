"""Putting live values in place of uncertain ones, field by field.

With a choice at `spec.replicas`, and a skipped branch that gives `spec.backup`:

    rendered  {spec: {image: v2, replicas: 0}}
    live      {spec: {image: v1, replicas: 3, backup: true}}
    sent      {spec: {image: v2, replicas: 3, backup: true}}
"""

import enum
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Path, Wait, path_text
from fn_templating.data.yaml import scalars
from fn_templating.errors import Fault
from fn_templating.function.desired.live_values import waits
from fn_templating.function.desired.outages.blanks import gaps, gives_way, has_blank, is_blank
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches
from fn_templating.templates.tracing.doubt import CERTAIN, Doubt, Level, at_level, causes_of
from fn_templating.templates.tracing.reach import Field, FieldPath, Landing, Named, may_meet, pattern_of

_MISSING: Any = object()


class Mode(enum.IntEnum):
    """How much of a live value is held, from the least to the most."""

    NOTHING = enum.auto()
    # No field is lost, but any value may change. For reports.
    FIELDS = enum.auto()
    # It may gain, but loses no field or item, and nothing becomes empty.
    MEMBERS = enum.auto()
    # Text may gain, but loses no line.
    LINES = enum.auto()
    # It keeps its live value.
    VALUE = enum.auto()


def mode_of(field: Field) -> Mode:
    """How much of the live value to hold at this field."""
    level = max(level for level, _ in field.doubt)
    match field.landing:
        case Landing.VALUE:
            return (
                Mode.VALUE if level >= Level.CHOICE else Mode.LINES if level is Level.SHORT else Mode.NOTHING
            )
        case Landing.SKIPPED:
            return Mode.VALUE if level >= Level.CHOICE else Mode.MEMBERS
        case Landing.MAYBE:
            return Mode.MEMBERS
        case Landing.TEXT:
            return Mode.NOTHING if level is Level.SETTLED and field.is_replaced else Mode.LINES
    return Mode.NOTHING


def _mode_in_report(field: Field) -> Mode:
    """A report tells the truth, so only what is missing or left out is held."""
    mode = mode_of(field)
    is_missing = field.landing is Landing.VALUE and causes_of(field.doubt, Level.MISSING)
    is_omission = field.landing in (Landing.MAYBE, Landing.SKIPPED) and not field.is_replaced
    return mode if is_missing else min(mode, Mode.MEMBERS if is_omission else Mode.FIELDS)


def with_choices(fields: Sequence[Field], rivals: Iterable[Field] = (), base: Any = None) -> list[Field]:
    """The fields, and a choice for each that a branch gave and that could have had another value.

    That other value could come from a branch that did not run, from one of the rivals, or from an earlier step's base.
    """
    taken = [one for one in fields if one.landing is Landing.TAKEN and causes_of(one.doubt, Level.CHOICE)]
    skipped = [
        one.path
        for one in ((*fields, *rivals) if taken else ())
        if one.landing in (Landing.SKIPPED, Landing.MAYBE)
        and causes_of(one.doubt, Level.CHOICE, Level.MISSING)
    ]
    choices = [
        one._replace(landing=Landing.VALUE)
        for one in taken
        if _has(base, one.path) or any(may_meet(one.path, path) for path in skipped)
    ]
    choices += (
        one._replace(doubt=at_level(Level.CHOICE, given))
        for one in (fields if base is not None else ())
        if one.landing is Landing.VALUE
        and (given := causes_of(one.doubt, Level.GIVEN))
        and _has(base, one.path)
    )
    return [*fields, *choices]


def _has(value: Any, path: FieldPath) -> bool:
    if not path or not isinstance(path[0], str):
        return value is not None
    keys = [key for key in value if matches(path[0], key)] if isinstance(value, dict) else ()
    return any(_has(value[key], path[1:]) for key in keys)


def with_optional_stand_ins(body: Any, fields: Sequence[Field]) -> Any:
    """Make each value optional that waits inside a stand-in.

    Only the outage made the template ask for it, so it has no live value, and waiting would freeze the whole resource.
    """
    chosen = (one for one in fields if causes_of(one.doubt, Level.CHOICE))
    # Every printed value that waits is a choice itself, so only those further down are inside one.
    depths = {Landing.TAKEN: (), Landing.VALUE: (HOLE,)}
    # So a value that was printed whole, and waits, has nothing to excuse.
    wide = (one for one in chosen if one.landing is Landing.TAKEN or not _is_absent(body, one.path))
    return _with_optional(body, [(*one.path, *depths[one.landing]) for one in wide if one.landing in depths])


def _is_absent(body: Any, path: FieldPath) -> bool:
    return isinstance(at(body, *path), Absent)  # type: ignore[arg-type]  # No map has a Named as its key.


def _with_optional(value: Any, paths: list[FieldPath]) -> Any:
    if not paths:
        return value
    if isinstance(value, Absent):
        return value.changed(optional=True) if () in paths else value

    def below(key: Any) -> list[FieldPath]:
        is_key = isinstance(key, str)
        return [path[1:] for path in paths if not (path and is_key) or matches(pattern_of(path[0]), key)]

    if not waits(value):
        return value
    if isinstance(value, list):
        return [_with_optional(item, below(None)) for item in value]
    return {key: _with_optional(member, below(key)) for key, member in value.items()}


def shrinking(fields: Sequence[Field], body: Any, live: Any) -> Iterator[Field]:
    """More fields, for the uncertain values that would apply, but would remove something by doing so.

    A scalar in place of a map, a list or more lines is a choice. Text that is read as YAML may lack members.
    """
    # The passes of a loop mostly give the same paths.
    doubts: dict[FieldPath, Doubt] = {}
    for one in fields:
        if one.landing in (Landing.VALUE, Landing.TEXT) and mode_of(one) is Mode.NOTHING:
            doubts[one.path] = doubts.get(one.path, CERTAIN) | one.doubt
    for path, doubt in doubts.items():
        pairs = _pairs_at(body, live, path)
        if any(_shrinks(*pair) for pair in pairs):
            yield Field(path, Landing.VALUE, at_level(Level.CHOICE, causes_of(doubt)))
        elif any(isinstance(new, dict | list) for new, _ in pairs):
            yield Field(path, Landing.MAYBE, doubt)
        elif path[-1:] == (Named(None),) and causes_of(doubt, Level.SETTLED):
            # What was picked may have been several items, as "a, b" is between brackets.
            lists = (
                pair
                for pair in _pairs_at(body, live, path[:-1])
                if all(isinstance(one, list) for one in pair)
            )
            if any(len(new) < len(old) for new, old in lists):
                yield Field(path, Landing.MAYBE, doubt)


def _pairs_at(new: Any, old: Any, path: FieldPath) -> list[tuple[Any, Any]]:
    pairs = [(new, old)]
    for step in path:
        pairs = [pair for outer in pairs for pair in _paired(*outer, step)]
    return pairs


def _shrinks(new: Any, old: Any) -> bool:
    if isinstance(new, dict | list) or gives_way(old, new):
        return False
    if isinstance(old, str):
        return len(str(new).strip().splitlines()) < len(old.strip().splitlines())
    return isinstance(old, dict | list)


def _paired(new: Any, old: Any, step: str | Named) -> list[tuple[Any, Any]]:
    """The rendered and the live members that a step leads to. Items with no name are paired by their position."""
    pattern = pattern_of(step)
    if isinstance(new, dict) and isinstance(old, dict):
        keys = (key for key in new if matches(pattern, key)) if HOLE in pattern else _spellings(pattern)
        return [(new[key], old[key]) for key in keys if key in new and key in old]
    if not (isinstance(new, list) and isinstance(old, list)):
        return []
    new_named, old_named = _by_name(new), _by_name(old)
    if not old_named:
        return [*zip(new, old, strict=False)] if len(new) == len(old) else []
    names = (name for name in new_named if name in old_named and matches(pattern, str(name)))
    return [(new[new_named[name]], old[old_named[name]]) for name in names]


def may_change(field: Field, body: Any, live: Any) -> bool:
    """Whether holding this field could change the body. It cannot where the body has the live scalar already."""
    if mode_of(field) is Mode.NOTHING:
        return False
    for step in field.path if field.landing is Landing.VALUE else ():
        if not isinstance(step, str) or HOLE in step or len(_spellings(step)) > 1:
            return True
        body, live = at(body, step), at(live, step)
    is_same = isinstance(body, (str, int)) and body == live and (type(body) is bool) == (type(live) is bool)
    return not is_same


class Held(NamedTuple):
    """A body with live values in place of uncertain ones."""

    body: Any
    # The fields that differ from what was rendered, as a template would spell them, and what they hang on.
    fields: tuple[str, ...]
    causes: frozenset[Wait]


class _Rule(NamedTuple):
    """A field with its mode. Its path gets shorter as the walk goes down it."""

    path: FieldPath
    mode: Mode
    field: Field
    # Whether the way here was spelled out, rather than matched by a pattern.
    is_exact: bool = True


def held(
    body: Any, applied: Any, fields: Sequence[Field], *, live: Any = None, is_report: bool = False
) -> Held:
    """Put live values back into body, wherever these fields call for it.

    applied is the part of the live object that we last sent. live also has what others set, which a choice must not
    overwrite either.
    """
    mode = _mode_in_report if is_report else mode_of
    rules = [_Rule(one.path, mode(one), one) for one in fields]
    holder = _Holder()
    body = holder.value(body, applied, live, [rule for rule in rules if rule.mode > Mode.NOTHING], ())
    return Held(body, tuple(sorted(holder.fields)), frozenset(holder.causes))


class _Holder:
    """Walks the rendered body and the live one together, and notes each field that it holds."""

    def __init__(self) -> None:
        self.fields: set[str] = set()
        self.causes: set[Wait] = set()

    def _keep(self, new: Any, old: Any, rules: list[_Rule], where: Path) -> Any:
        if new is not _MISSING and type(new) is not bool and type(old) is not bool and old == new:
            return new
        if new is not old:
            self.fields.add(path_text(where))
            self.causes.update(cause for rule in rules for _, cause in rule.field.doubt)
        return old

    def value(self, new: Any, old: Any, live: Any, rules: list[_Rule], where: Path) -> Any:
        """new is _MISSING where the rendering has no such field, and old is None where we sent none."""
        limits.check_depth(len(where))
        if not rules or (old is None and live is None):
            return new
        here = [rule for rule in rules if not rule.path]
        if not isinstance(old, dict | list | None):
            # The rule is for part of a string, such as a map that was printed into it.
            here += (
                r._replace(mode=Mode.LINES) for r in rules if r.path and r.is_exact and r.mode > Mode.FIELDS
            )
        mode = max((rule.mode for rule in here), default=Mode.NOTHING)
        is_lacking = new is _MISSING or new is None
        if here and is_lacking and old is not None:
            return self._keep(new, old, here, where)
        if mode is Mode.LINES and isinstance(new, str) and isinstance(old, str):
            return self._keep(new, old, here, where) if _loses_a_line(new, old) else new
        if mode >= Mode.LINES and not is_lacking:
            kept = live if old is None and not isinstance(live, dict) else old
            if not gives_way(kept, new):
                return self._keep(new, kept, here, where)
        # What holds for a whole map or list holds for each of its members.
        rules = [
            rule if rule.path else _Rule((HOLE,), min(rule.mode, Mode.MEMBERS), rule.field, False)
            for rule in rules
        ]
        if isinstance(old if old is not None else live, dict) and (is_lacking or isinstance(new, dict)):
            return self._map(new, old or {}, live, rules, where)
        if isinstance(old, list) and (is_lacking or isinstance(new, list)):
            return self._list(new, old, rules, where)
        firm = [rule for rule in rules if rule.mode > Mode.FIELDS and (rule.is_exact or mode > Mode.FIELDS)]
        is_loss = (
            firm
            and not is_lacking
            and (is_blank(new) or gaps(new) > gaps(old) or isinstance(old, dict | list))
        )
        return self._keep(new, old, firm, where) if is_loss and not is_blank(old) else new

    def _map(self, new: Any, old: Any, live: Any, rules: list[_Rule], where: Path) -> Any:
        given = new if isinstance(new, dict) else {}
        by_key: dict[str, list[_Rule]] = {}
        for rule in rules:
            step = rule.path[0]
            if isinstance(step, str):
                is_literal = HOLE not in step
                for key in (
                    _spellings(step)
                    if is_literal
                    else (key for key in {**old, **given} if matches(step, key))
                ):
                    by_key.setdefault(key, []).append(_Rule(rule.path[1:], rule.mode, rule.field, is_literal))
        changes = {}
        for key, below in by_key.items():
            member = given.get(key, _MISSING)
            kept = self.value(member, old.get(key), at(live, key), below, (*where, key))
            if kept is not member:
                changes[key] = kept
        return {**given, **changes} if changes else new

    def _list(self, new: Any, old: list[Any], rules: list[_Rule], where: Path) -> Any:
        rules = [rule for rule in rules if isinstance(rule.path[0], Named) or rule.path[0] == HOLE]
        if not isinstance(new, list):
            lost = [rule for rule in rules if any(_fits(rule, name_of(item)) for item in old)]
            return self._keep(new, old, lost, where) if lost else new
        new_named, old_named = _by_name(new), _by_name(old)
        firm = [rule for rule in rules if rule.mode > Mode.FIELDS]
        unnamed = [item for item in new if name_of(item) not in old_named or name_of(item) not in new_named]
        old_unnamed = [
            item for item in old if name_of(item) not in old_named or name_of(item) not in new_named
        ]
        lost_names = {name_of(item) for item in _lost(old_unnamed, unnamed)}
        if losing := [rule for rule in firm if any(_fits(rule, name) for name in lost_names)]:
            return self._keep(new, old, losing, where)
        moving = [
            rule
            for rule in firm
            if _fits(rule, None) or (rule.path[1:] == ("name",) and rule.mode > Mode.MEMBERS)
        ]
        if moving and _is_reordered(new, old):
            return self._keep(new, old, moving, where)
        # A choice may also add to an item that has no name.
        choices = [rule for rule in firm if rule.mode is Mode.VALUE and _fits(rule, None)]
        if (
            choices
            and len(unnamed) == len(old_unnamed)
            and unnamed != old_unnamed
            and not any(map(has_blank, old_unnamed))
        ):
            return self._keep(new, old, choices, where)
        items = list(new)
        for name in filter(old_named.__contains__, new_named):
            below = [
                _Rule(r.path[1:], r.mode, r.field, r.path[0] == Named(name)) for r in rules if _fits(r, name)
            ]
            index = new_named[name]
            items[index] = self.value(new[index], old[old_named[name]], None, below, (*where, index))
        return items if any(a is not b for a, b in zip(items, new, strict=True)) else new


def _spellings(key: str) -> set[str]:
    """As a key or a name, YAML reads `on` as "true", and `0x10` as "16"."""
    try:
        return {key, scalars.key_text(scalars.resolve(key))}
    except Fault:
        return {key}


def _fits(rule: _Rule, name: str | None) -> bool:
    pattern = pattern_of(rule.path[0])
    if name is None:
        return HOLE in pattern or rule.path[0] == Named(None)
    return matches(pattern, name) or name in _spellings(pattern)


def name_of(item: Any) -> str | None:
    name = at(item, "name")
    return None if name is None or isinstance(name, dict | list) else scalars.key_text(name)


def _by_name(items: list[Any]) -> dict[str | None, int]:
    """The position of each item that has a name of its own."""
    names = list(map(name_of, items))
    counts = Counter(names)
    return {name: index for index, name in enumerate(names) if name is not None and counts[name] == 1}


def _is_reordered(new: list[Any], old: list[Any]) -> bool:
    """Whether the items that both lists have come in another order. The first may be the one that is used."""
    now, before = ([name_of(item) or item for item in items] for items in (new, old))
    if now[: len(before)] == before:
        return False
    rest = iter(now)
    return not all(item in rest for item in before if item in now)


def _lost(old: list[Any], new: list[Any]) -> list[Any]:
    """The old items that no new one has all of. Each new item stands for one old item at most."""
    left, lost = list(new), []
    for item in old:
        if item in left:
            left.remove(item)
        elif not is_blank(item):
            lost.append(item)
    for item in list(lost):
        if (index := next((n for n, other in enumerate(left) if _is_within(item, other)), None)) is not None:
            del left[index]
            lost.remove(item)
    return lost


def _is_within(old: Any, new: Any) -> bool:
    if gives_way(old, new):
        return new is not _MISSING
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_is_within(member, new.get(key, _MISSING)) for key, member in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return not _lost(old, new)
    return bool(old == new)


def _loses_a_line(new: str, old: str) -> bool:
    now, before = Counter(new.splitlines()), Counter(old.splitlines())
    added, lost = now - before, (line for line in before - now if not is_blank(line.strip()))
    return not all(gaps(line) and any(gives_way(line, other) for other in added) for line in lost)
