"""Finding the fields of the XR's status that an apply would change. A settled XR has none, and is the common case."""

from collections.abc import Iterator
from typing import Any

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.data.wire import raw
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.search import differing_keys
from fn_templating.function.desired.last_applied import NOT_OUR_STATUS, status_field_sets
from fn_templating.function.request import Request
from fn_templating.function.source.facts import Facts, schema_period

# Crossplane merges these with its own.
CONDITIONS = "conditions"
# The debug report is added to the status later.
_NEVER_REMOVED = frozenset((*NOT_OUR_STATUS, "debug"))


# For a step's input, the fields that it leaves to later steps. That is slow to find out on every call.
_left_to_later_steps: Cache[tuple[str, frozenset[str], int], bool] = Cache(limits.MIB // 4)


def changed_fields(status: RequestMap | None, request: Request, facts: Facts) -> list[Path]:
    """The paths, from the XR's root, that sending this status or none would add, change or remove."""
    changes: list[Path] = []
    if status is None:
        unsent = frozenset(raw.entries(request.xr.encoded().get("status", b""))) - _NEVER_REMOVED
    elif type(live := request.xr.peek("status")) is RequestMap:
        unsent = frozenset(live.encoded()).difference(_NEVER_REMOVED, status.encoded())
        for key in differing_keys(status, live):
            changes += _of_field(key, status[key], live, request)
    else:
        return [("status", key) for key in sorted(status.encoded()) if key != CONDITIONS or request.is_stored]
    return changes + _removals(unsent, request, facts) if unsent else changes


def _of_field(key: str, value: Any, live: RequestMap, request: Request) -> Iterator[Path]:
    if key == CONDITIONS:
        if request.is_stored and not _types_of(value) <= _types_of(live.peek(key) or []):
            yield "status", key
    elif key in live:
        yield from _changes(value, live[key], ("status", key), request.xr)
    else:
        yield "status", key


def _types_of(conditions: Any) -> set[str]:
    return {str(at(one, "type")) for one in (conditions if isinstance(conditions, list) else [conditions])}


def _removals(unsent: frozenset[str], request: Request, facts: Facts) -> list[Path]:
    """Of the fields directly under the status that are not sent, those that no later step or other manager has."""
    key = request.input_digest, unsent, schema_period()
    if (not facts.is_simulated and _left_to_later_steps.get(key)) or not request.is_stored:
        return []
    later = facts.later_steps()
    names = [name for name in sorted(unsent) if not (later.has_ours or later.may_change(f"status.{name}"))]
    if not names and not facts.is_simulated:
        _left_to_later_steps.put(key, True, 500 + 100 * len(unsent))
    return [("status", name) for name in names if _is_ours(("status", name), request.xr)]


def _is_ours(path: Path, xr: RequestMap) -> bool:
    return at(status_field_sets(xr)[0], *(f"f:{step}" for step in path)) is not None


def _changes(value: Any, live: Any, path: Path, xr: RequestMap) -> Iterator[Path]:
    """The paths at which applying `value` would change `live`. Defaults and other managers may give that more
    fields.
    """
    limits.check_depth(len(path))
    if isinstance(value, dict) and value and isinstance(live, dict):
        for key in differing_keys(value, live):
            if key in live:
                yield from _changes(value[key], live[key], (*path, key), xr)
            else:
                yield (*path, key)
        # A map may require a field that is going.
        yield from ((*path, key) for key in live if key not in value and _is_ours((*path, key), xr))
    elif isinstance(value, list) and isinstance(live, list) and len(value) == len(live):
        for position, (item, live_item) in enumerate(zip(value, live, strict=True)):
            yield from _changes(item, live_item, (*path, position), xr)
    elif value != live or isinstance(value, bool) != isinstance(live, bool):
        yield path
