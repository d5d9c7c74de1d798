"""Text in which each HOLE stands for any text, such as the key "subnet-" and a HOLE of a document in a loop."""

from collections.abc import Sequence

from fn_templating.templates.outline.lines import HOLE


def matches(pattern: str, text: str) -> bool:
    if HOLE not in pattern:
        return pattern == text
    first, *middle, last = pattern.split(HOLE)
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        if (position := text.find(part, position, end)) < 0:
            return False
        position += len(part)
    return True


def may_be_equal(one: str, other: str) -> bool:
    """Whether some text matches both patterns."""
    if HOLE not in one or HOLE not in other:
        return matches(one, other) or matches(other, one)
    starts = sorted((one.partition(HOLE)[0], other.partition(HOLE)[0]), key=len)
    ends = sorted((one.rpartition(HOLE)[2], other.rpartition(HOLE)[2]), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])


def overlap(one: Sequence[object], other: Sequence[object]) -> bool:
    """Whether one path may lead to the other, or be it. A step that is no text, such as an index, fits any."""
    steps = zip(one, other, strict=False)
    return all(may_be_equal(a, b) for a, b in steps if isinstance(a, str) and isinstance(b, str))
