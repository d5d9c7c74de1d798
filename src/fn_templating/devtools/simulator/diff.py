"""What applying a run would do to the resources that exist."""

import difflib
import enum
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import Identity, Object, as_stored, identity
from fn_templating.devtools.simulator.apply import owned_fields
from fn_templating.devtools.simulator.compose import authored
from fn_templating.devtools.simulator.secrets import SeenSecrets


class Verb(enum.StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    DELETED = "deleted"
    UNCHANGED = "unchanged"


class Change(NamedTuple):
    verb: Verb
    key: str
    named: Identity
    # A unified diff, without its header.
    lines: list[str]


def changes(
    desired: Mapping[str, Object],
    observed: Mapping[str, Object],
    definitions: Definitions,
    secrets: SeenSecrets,
) -> Iterator[Change]:
    """One for each resource, deletions last, where they are seen."""
    for key, thing in desired.items():
        after = _authored(thing, definitions)
        if key not in observed:
            yield Change(
                Verb.CREATED,
                key,
                identity(thing),
                [f"+{line}" for line in _lines(secrets.masked(after, None))],
            )
            continue
        # Fields that others filled in are not Crossplane's to remove, so they are not shown.
        live = _overlap(as_stored(observed[key]), after)
        before = _authored(deep_merge(live, as_stored(owned_fields(observed[key]))), definitions)
        lines = (
            []
            if before == after
            else unified(secrets.masked(before, after, "old"), secrets.masked(after, before, "new"))
        )
        yield Change(Verb.CHANGED if lines else Verb.UNCHANGED, key, identity(thing), lines)
    for key in sorted(observed.keys() - desired.keys()):
        yield Change(Verb.DELETED, key, identity(observed[key]), [])


def unified(before: object, after: object) -> list[str]:
    """The difference of two values, as YAML."""
    return list(difflib.unified_diff(_lines(before), _lines(after), lineterm=""))[2:]


def _lines(value: object) -> list[str]:
    return dump(value).removesuffix("\n").split("\n")


def _authored(thing: Object, definitions: Definitions) -> Object:
    definition = definitions.of(thing)
    return authored(as_stored(definition.defaulted(thing) if definition else thing))


def _overlap(live: Any, desired: Any) -> Any:
    """The part of live that desired has something to say about."""
    if isinstance(live, dict) and isinstance(desired, dict):
        # A null that is sent is not stored.
        return {k: _overlap(live.get(k), v) for k, v in desired.items() if k in live or v is None}
    if isinstance(live, list) and isinstance(desired, list):
        named = {name: item for item in desired if isinstance(name := at(item, "name"), str)}
        if named and len(named) == len(desired):
            return [_overlap(item, named.get(str(at(item, "name")))) for item in live]
        return [*map(_overlap, live, desired), *live[len(desired) :]]
    return live
