"""Putting numbers in place of the names in a document's doubts, and putting the names back afterwards.

Where a doubt reaches depends on the kind of its cause, but not on what the resource or lookup behind it is called. So
when each document of a loop tests a resource of its own, they can all share one reading, in which that resource is "0".
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from fn_templating.data.values.absent import Wait
from fn_templating.templates.tracing.doubt import Doubt
from fn_templating.templates.tracing.reach import Field, Hidden
from fn_templating.templates.tracing.sketch import Region

Doubted = TypeVar("Doubted", Field, Hidden, Region)
Renaming = Callable[[Doubt], Doubt]

# With more, as when every document depends on all resources, renaming would take longer than reading.
_MOST_CAUSES_OF_A_REGION = 16


def renamings(regions: Iterable[Region]) -> tuple[Renaming, Renaming] | None:
    """Give a function that numbers the names in these regions, and one that undoes it. None if there are too many."""
    numbers: dict[str, str] = {}
    for region in regions:
        if len(region.doubt) > _MOST_CAUSES_OF_A_REGION:
            return None
        for _, cause in region.doubt:
            numbers.setdefault(cause.subject, str(len(numbers)))
    return _renaming(numbers), _renaming({number: name for name, number in numbers.items()})


def _renaming(names: dict[str, str]) -> Renaming:
    return lambda doubt: frozenset(
        [(level, Wait(cause.awaits, names[cause.subject], cause.path)) for level, cause in doubt]
    )


def renamed(records: Iterable[Doubted], renaming: Renaming) -> tuple[Doubted, ...]:
    return tuple([record._replace(doubt=renaming(record.doubt)) for record in records])
