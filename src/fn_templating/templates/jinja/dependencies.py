"""Carries through helpers the record of which composed resources a value came from.

That is how the function learns what each document depends on. In `resources.db.status.host | upper`, the result is
marked with `db`, as the argument was. It costs time, so only programs that need their dependencies use it.
"""

import functools
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import Traced, traced
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.templates.documents.indented import Indented
from fn_templating.templates.helpers.arguments import Helper

_NONE: frozenset[str] = frozenset()


def following_uses(helper: Helper) -> Helper:
    """Wrap a helper, so that its result is marked with the resources that its arguments came from."""

    @functools.wraps(helper)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = helper(*args, **kwargs)
        keys = _sources(args, 0) | _sources(kwargs, 0)
        return _marked(result, keys, 0) if keys else result

    return call


def _sources(value: Any, depth: int) -> frozenset[str]:
    """Collect the keys of the resources that a value, or anything inside it, came from."""
    if isinstance(value, Traced | Absent):
        return value.resource_keys
    if isinstance(value, RequestMap | RequestList):
        return value.origin.resource_keys(value.path)
    if isinstance(value, Indented):
        return _sources(value.value, depth)
    members = (
        value.values if isinstance(value, Fragment) else value.values() if isinstance(value, dict) else value
    )
    if not isinstance(value, Fragment | dict | list | tuple):
        return _NONE
    limits.check_depth(depth)
    return _NONE.union(*(_sources(member, depth + 1) for member in members))


def _marked(value: Any, keys: frozenset[str], depth: int) -> Any:
    """Mark a result with `keys`. Members that are marked already stay so, or sorting would mix their sources."""
    if isinstance(value, Traced) and value.resource_keys:
        return value
    if not isinstance(value, dict | list | tuple) or isinstance(value, RequestMap | RequestList):
        return traced(value, keys)
    limits.check_depth(depth)
    if _sources(value, depth):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_marked(member, keys, depth + 1) for member in value)
    # It is marked in place, because a helper may have handed back a list or map that the template goes on to change.
    for position, member in list(value.items() if isinstance(value, dict) else enumerate(value)):
        value[position] = _marked(member, keys, depth + 1)
    return value
