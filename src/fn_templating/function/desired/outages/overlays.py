"""What is uncertain where a document patches or replaces the resource of an earlier step, its base.

In one document, a field that is left out is simply missing. Over a base there are two more ways to lose it: the
base's value shows through a patch that may be short, and a branch that ran covers what the base has.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.function.desired.live_values import waits
from fn_templating.function.desired.outages.fields import Mode, mode_of, name_of, with_choices
from fn_templating.templates.tracing.doubt import Level, at_level, causes_of, union
from fn_templating.templates.tracing.reach import Field, Landing, Named, may_meet

TYPE_FIELDS = (("apiVersion",), ("kind",))


def showing_through(base: Any, body: Any, fields: Sequence[Field]) -> Iterator[Field]:
    """A choice for each value of the base that is still in body, where a skipped branch could have patched it."""
    omitted = [one for one in fields if one.landing in (Landing.SKIPPED, Landing.MAYBE)]
    omitted += (one for one in fields if one.landing is Landing.VALUE and mode_of(one) > Mode.NOTHING)
    for path, value in _leaves(base) if omitted else ():
        sent = at(body, *path)
        if path not in TYPE_FIELDS and not waits([value, sent]) and sent == value:
            doubt = union(one.doubt for one in omitted if may_meet(one.path, path))
            if doubt:
                yield Field(path, Landing.VALUE, at_level(Level.CHOICE, causes_of(doubt)))


def showing_through_layers(
    base: Any, layers: Sequence[tuple[Any, Sequence[Field]]], fields: Sequence[Field]
) -> Iterator[Field]:
    """The same for documents that are merged, each given as its data and its uncertain fields.

    For each cause, the base includes all the documents that do not depend on it.
    """
    maps = [(data, causes_of(union(f.doubt for f in own))) for data, own in layers if isinstance(data, dict)]
    merged = reduce(deep_merge, (data for data, _ in maps), base)
    for cause in causes_of(union(one.doubt for one in fields)):
        below = reduce(deep_merge, (data for data, causes in maps if cause not in causes), base)
        yield from showing_through(below, merged, [one for one in fields if cause in causes_of(one.doubt)])


def covering_layers(base: Any, layers: Sequence[tuple[Any, Sequence[Field]]]) -> Iterator[Field]:
    """The fields in which a branch that ran overrides the base or an earlier document. Each is a choice."""
    for data, own in layers:
        yield from with_choices(own, base=base)[len(own) :]
        yield from covered(base, own, replaces=False)
        base = deep_merge(base, data) if isinstance(data, dict) else base


def covered(base: Any, fields: Sequence[Field], *, replaces: bool) -> Iterator[Field]:
    """The fields of the base that a branch which ran may have taken away.

    A patch replaces a list whole, even with one item that only an outage prints.
    """
    taken = [one for one in fields if one.landing is Landing.TAKEN]
    whole = union(one.doubt for one in taken if replaces and one.path in TYPE_FIELDS)
    printed = [one for one in fields if one.landing is Landing.VALUE]
    for path, value in _leaves(base) if taken or printed else ():
        if not isinstance(value, list):
            yield from [Field(path, Landing.MAYBE, whole)] if whole else ()
            # A branch may have emptied it, or put a scalar in place of a map above it.
            yield from (
                Field(path, Landing.MAYBE, one.doubt, is_replaced=len(one.path) < len(path))
                for one in taken
                if may_meet(one.path, path)
            )
        elif doubt := whole | union(one.doubt for one in (*taken, *printed) if may_meet(one.path, path)):
            yield from (
                Field((*path, Named(name)), Landing.MAYBE, doubt)
                for name in dict.fromkeys(map(name_of, value))
            )


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    limits.check_depth(len(path))
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, (*path, key)) if isinstance(key, str) else ()
    elif path:
        yield path, value
