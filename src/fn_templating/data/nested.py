"""Reading a field of nested maps, any of which may be missing."""

from typing import Any

from fn_templating.data.wire.decode import RequestMap


def at(value: object, *keys: str) -> Any:
    """What is under keys in nested maps, or None. For our own reads of request data and documents."""
    for key in keys:
        if isinstance(value, RequestMap):
            value = value.peek(key)
        elif isinstance(value, dict):
            value = value.get(key)
        else:
            return None
    return value
