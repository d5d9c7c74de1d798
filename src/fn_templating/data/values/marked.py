"""Strings and numbers that remember where they came from."""

import re
from typing import Any

# Text that cannot change the YAML around it, wherever it is pasted.
INERT = r"[A-Za-z0-9_/](?:[A-Za-z0-9_./@=+-]++|:(?=[A-Za-z0-9_/:])| (?=[A-Za-z0-9]))*+"
is_inert = re.compile(INERT).fullmatch
# It is in the name of each annotation that directs a Go step, since function-go-templating's domain ends with it.
OUR_DOMAIN = "templating.fn.crossplane.io/"


class RequestText(str):
    """A string that a Go template took from the request. It cannot leave the place it is printed in."""

    __slots__ = ()


def needs_care(value: object) -> bool:
    """Whether it is a string from the request that could change the YAML around it, or direct the function."""
    return isinstance(value, RequestText) and value != "" and (not is_inert(value) or OUR_DOMAIN in value)


class Traced:
    """A value computed from composed resources, so that a document which prints it depends on them."""

    resource_keys: frozenset[str] = frozenset()


class TracedText(Traced, str):
    pass


class TracedInt(Traced, int):
    pass


class TracedFloat(Traced, float):
    pass


class QuotedText(Traced, str):
    """What quote gives. Printed on its own it is the text inside the quotes, as it ends up being in Helm."""

    inside: str


def traced(value: Any, resource_keys: frozenset[str]) -> Any:
    """A string or number marked with resource_keys; any other value as it is."""
    made: Traced
    if type(value) in (str, TracedText):
        made = TracedText(value)
    elif type(value) in (int, TracedInt):
        made = TracedInt(value)
    elif type(value) in (float, TracedFloat):
        made = TracedFloat(value)
    elif isinstance(value, Traced):
        made = value  # A helper has just made it.
    else:
        return value
    made.resource_keys = resource_keys | value.resource_keys if isinstance(value, Traced) else resource_keys
    return made
