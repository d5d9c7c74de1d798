"""Those of Jinja's list filters that would lose track of what an absence means."""

from typing import Any

from jinja2 import filters, pass_context
from jinja2.runtime import Context

from fn_templating.templates.jinja import absence
from fn_templating.templates.jinja.fields import field
from fn_templating.templates.jinja.wrapper import Helper


@pass_context
def _map(context: Context, items: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or "default" not in kwargs:
        return filters.sync_do_map(context, items, *args, **kwargs)
    fallback = kwargs.pop("default")
    return (absence.default(item, fallback) for item in filters.sync_do_map(context, items, **kwargs))


def _end(position: int) -> Helper:
    return lambda items: field(items if isinstance(items, list | str) else list(items), position)


FILTERS: dict[str, Helper] = {
    "map": _map,
    "first": _end(0),
    "last": _end(-1),
    **{name: filters.FILTERS[name] for name in ("select", "reject", "selectattr", "rejectattr")},
}
