"""Live values that are not worth holding, since they are empty or stand for something that was missing.

A Go step may have created a resource with `url: https://<no value>/api`. That gives way to `https://db-1/api`, which
only fills the gap. It does not give way to `https://db-1/v2`, as the text around a gap is a live value like any other.
"""

import re
from typing import Any

from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches

# What Go prints for a value that is not there.
_GAP = re.compile(r"<no value>|%!\w\(<nil>\)|<nil>")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or bool(_GAP.fullmatch(value))
    if isinstance(value, list):
        return all(not isinstance(item, dict | list) and is_blank(item) for item in value)
    return value is None or value == {}


def gaps(value: Any) -> int:
    """How many values were missing when this text was printed."""
    return len(_GAP.findall(value)) if isinstance(value, str) else 0


def has_blank(value: Any) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return is_blank(value) or gaps(value) > 0 or any(map(has_blank, members))


def gives_way(old: Any, new: Any) -> bool:
    """Whether old is blank, or new is old with its gaps filled."""
    if is_blank(old):
        return True
    if isinstance(old, list) and isinstance(new, list):
        return len(old) <= len(new) and all(map(gaps, old)) and all(map(gives_way, old, new))
    return gaps(old) > 0 and isinstance(new, str | int | float) and matches(_GAP.sub(HOLE, old), str(new))
