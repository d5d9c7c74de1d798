"""The pure logic behind template helpers, written once for Jinja and for Go templates.

A helper's docstring is its manual, and the examples in it run as tests. The docstring of its module
heads its section of the reference.
"""

from jinja2.filters import FILTERS

from fn_templating.templates.helpers import (
    casing,
    certificates,
    crypto,
    durations,
    encoding,
    formatting,
    lists,
    maps,
    network,
    numbers,
    paths,
    quantities,
    randomness,
    regexes,
    text,
    times,
    urls,
    versions,
)
from fn_templating.templates.helpers.arguments import Helper

# In the order of the reference.
_TOPICS = (
    text,
    formatting,
    casing,
    regexes,
    lists,
    maps,
    numbers,
    encoding,
    quantities,
    durations,
    times,
    versions,
    network,
    urls,
    paths,
    crypto,
    certificates,
    randomness,
)

# Each is both a filter and a function.
HELPERS: dict[str, Helper] = {name: helper for topic in _TOPICS for name, helper in topic.HELPERS.items()}

TESTS: dict[str, Helper] = regexes.TESTS | maps.TESTS | network.TESTS

# Those of Jinja's own filters that neither hide a failure, print Python's forms nor grow a value.
JINJA_FILTERS: dict[str, Helper] = {name: FILTERS[name] for name in ("abs", "filesizeformat", "reverse")}

# Helpers whose value changes on every reconcile.
UNSTABLE = frozenset(times.UNSTABLE | crypto.UNSTABLE | certificates.UNSTABLE | randomness.UNSTABLE)
