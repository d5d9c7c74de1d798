"""Doubt that reaches a field from elsewhere in its document: through an alias, or through a key that comes twice.

Only Go allows a map to repeat a key. The last one wins, and all that was under the earlier one is lost.
"""

from fn_templating import limits
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Part, Role
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.doubt import Level, at_level, causes_of
from fn_templating.templates.tracing.reach import FieldPath, Landing
from fn_templating.templates.tracing.reading.marked import (
    MarkedDocument,
    field_path,
    prefixes,
)
from fn_templating.templates.tracing.sketch import Kind, Region


def override(document: MarkedDocument, repeated: set[lines.Path], region: Region, start: int) -> None:
    """A branch that ran gave these keys again, so what was under them may be lost."""
    for part in document.certainly_keyed if repeated else ():
        if part.end <= start and not repeated.isdisjoint(prefixes(part.path)):
            document.add(part.path, Landing.MAYBE, region)


def doubt_overridable(document: MarkedDocument) -> None:
    """A value is only a default if something uncertain could give its key again."""
    for (path, doubt), offset in document.possible_keys.items():
        as_choice = Region(Kind.VALUE, at_level(Level.CHOICE, causes_of(doubt)))
        # What is printed at the margin may be anything, but is seldom a second spec.
        for part in document.certainly_keyed if path != (HOLE,) else ():
            if part.end <= offset and all(map(_are_alike, part.path, path)):
                document.add(part.path, Landing.VALUE, as_choice)


def _are_alike(one: lines.Step, other: lines.Step) -> bool:
    return may_be_equal(one, other) if isinstance(one, str) and isinstance(other, str) else one == other


def repoint(document: MarkedDocument, anchors: set[str], region: Region, offset: int) -> None:
    """An alias means the last anchor of its name, so a decision that gives another one chooses its value."""
    for part in document.real.within(offset, len(document.real.text)) if anchors else ():
        if _is_alias(part) and part.text[1:] in anchors:
            document.add(part.path, Landing.VALUE, region)


def follow_anchors(document: MarkedDocument) -> None:
    """An alias repeats an anchored value, and so what is uncertain in it."""
    anchors: list[FieldPath] = []
    for part in document.real.parts if "&" in document.real.text else ():
        if part.role is Role.ANCHOR:
            anchors.append(field_path(part.path, document.real.names))
        elif _is_alias(part):
            alias = field_path(part.path, document.real.names)
            repeated = dict.fromkeys(
                one._replace(path=(*alias, *one.path[len(anchor) :]))
                for one in document.fields
                for anchor in anchors
                if one.path[: len(anchor)] == anchor
            )
            limits.reserve_items(len(document.fields) + len(repeated))
            document.fields += repeated


def _is_alias(part: Part) -> bool:
    return part.role is not Role.KEY and part.text.startswith("*")
