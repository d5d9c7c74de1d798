"""Reading a field of nested maps, any of which may be missing."""

from typing import Any

from fn_templating.data.wire.decode import RequestMap


def at(value: object, *keys: str) -> Any:
    """Return the value under `keys` in nested maps, or None if any step is missing or is not a map.

    The function's own code reads request data and documents with this. Templates do not.
    """
    for key in keys:
        if isinstance(value, RequestMap):
            value = value.peek(key)
        elif isinstance(value, dict):
            value = value.get(key)
        else:
            return None
    return value
