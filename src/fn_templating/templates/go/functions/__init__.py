"""sprig 3.3 without env, expandenv and getHostByName, and function-go-templating's own functions.

Each takes its arguments in Go's order, and its annotations are its Go parameter types. Go's quirks are kept,
since existing resources were made with them. Logic that Jinja templates share lives in helpers.
"""

from collections.abc import Callable, Mapping
from typing import Any

from fn_templating.templates.go.functions import (
    crossplane,
    crypto,
    encodings,
    json_text,
    lists,
    locations,
    logic,
    maps,
    numbers,
    randomness,
    regexes,
    text,
    times,
    versions,
    yaml_reader,
    yaml_writer,
)

_TOPICS = (
    crossplane,
    crypto,
    encodings,
    json_text,
    lists,
    locations,
    logic,
    maps,
    numbers,
    randomness,
    regexes,
    text,
    times,
    versions,
    yaml_reader,
    yaml_writer,
)

FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    name: function for topic in _TOPICS for name, function in topic.FUNCTIONS.items()
}

# Functions whose value changes on every reconcile.
UNSTABLE = frozenset({*randomness.FUNCTIONS, *crypto.UNSTABLE, "now", "ago"})
