"""Strings and numbers that remember where they came from."""

import re
from typing import Any

# Text is "inert" if it cannot change the YAML around it, wherever it is pasted. `eu-west-1` and `arn:aws:s3` are
# inert, and `a: b` and `a, b` are not.
INERT = r"[A-Za-z0-9_/](?:[A-Za-z0-9_./@=+-]++|:(?=[A-Za-z0-9_/:])| (?=[A-Za-z0-9]))*+"
is_inert = re.compile(INERT).fullmatch
# The name of every annotation that directs a Go step contains this, since function-go-templating's domain ends with
# it too.
OUR_DOMAIN = "templating.fn.crossplane.io/"


class RequestText(str):
    """A string that a Go template took from the request.

    Printing it cannot add YAML outside the place it is printed in.
    """

    __slots__ = ()


def needs_care(value: object) -> bool:
    """Whether the value is a string from the request that could change the YAML around it, or spell a directive."""
    return isinstance(value, RequestText) and value != "" and (not is_inert(value) or OUR_DOMAIN in value)


class Traced:
    """The base of values that were computed from composed resources.

    A document that prints such a value uses the resources in `resource_keys`.
    """

    resource_keys: frozenset[str] = frozenset()


class TracedText(Traced, str):
    """A string that was computed from composed resources."""


class TracedInt(Traced, int):
    """An integer that was computed from composed resources."""


class TracedFloat(Traced, float):
    """A float that was computed from composed resources."""


class QuotedText(Traced, str):
    """The result of the `quote` filter. Printed as a whole value it gives `inside`, as it would in Helm."""

    inside: str


def traced(value: Any, resource_keys: frozenset[str]) -> Any:
    """Add `resource_keys` to what a string or a number remembers. Any other value is returned unchanged."""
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
