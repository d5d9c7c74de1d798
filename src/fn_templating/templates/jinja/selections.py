"""Applying a filter to each member

Jinja's own `map`, `items`, `first` and `last` are replaced here too, since they would lose track of what is absent.
"""

import functools
from typing import Any

from jinja2 import filters, pass_context
from jinja2.runtime import Context

from fn_templating.data.wire.decode import Sourced
from fn_templating.templates.helpers.arguments import Helper, as_list, as_map
from fn_templating.templates.jinja import absence
from fn_templating.templates.jinja.fields import field


@pass_context
def _map(context: Context, items: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or "default" not in kwargs:
        return filters.sync_do_map(context, items, *args, **kwargs)
    fallback = kwargs.pop("default")
    return (absence.default(item, fallback) for item in filters.sync_do_map(context, items, **kwargs))


@pass_context
def map_values(_context: Context, mapping: Any, /, *args: Any, **kwargs: Any) -> dict[Any, Any]:
    """Apply a filter to each value of a map, or take an `attribute` of each, as `map` does for a list.

    It is only a filter, not a function.

        {{ {"a": "x", "b": "y"} | map_values("upper") }} -> {"a": "X", "b": "Y"}
    """
    members = as_map(mapping)
    return dict(zip(members, _map(_context, list(members.values()), *args, **kwargs), strict=True))


def _item_at(position: int) -> Helper:
    def item(items: Any) -> Any:
        # A list from the request is read as it is, since it knows what it means for it to have no items.
        is_whole = isinstance(items, str) or (isinstance(items, Sourced) and isinstance(items, list))
        return field(items if is_whole else as_list(items), position)

    return item


def _items(mapping: Any) -> Any:
    return filters.do_items(absence.present(mapping))


def _selecting(name: str) -> Helper:
    """Without a test, Jinja's filter goes by Python's truth, which would count the members that are left out."""
    select: Any = filters.FILTERS[name]
    attributes = int(name.endswith("attr"))

    @functools.wraps(select)
    def selecting(context: Context, items: Any, *args: Any, **kwargs: Any) -> Any:
        test = ["truthy"] if len(args) == attributes else []
        return select(context, items, *args, *test, **kwargs)

    return selecting


HELPERS: dict[str, Helper] = {"map_values": map_values}
FILTERS: dict[str, Helper] = {
    "map": _map,
    "map_values": map_values,
    "items": _items,
    "first": _item_at(0),
    "last": _item_at(-1),
    "select": _selecting("select"),
    "reject": _selecting("reject"),
    "selectattr": _selecting("selectattr"),
    "rejectattr": _selecting("rejectattr"),
}
