"""The result of tracing: the fields and documents that each uncertainty reaches."""

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.doubt import CERTAIN, Doubt
from fn_templating.templates.tracing.passes import Run


class Named(NamedTuple):
    """An item of a list, by its `name` if the template gives it one."""

    name: str | None


# A key or a name is a pattern, in which a HOLE stands for any text.
FieldPath = tuple[str | Named, ...]


def may_meet(one: FieldPath, other: FieldPath) -> bool:
    """Whether the two paths could lead to the same field, or one to a field inside the other."""
    return all(may_be_equal(pattern_of(a), pattern_of(b)) for a, b in zip(one, other, strict=False))


def pattern_of(step: str | Named) -> str:
    return step if isinstance(step, str) else step.name or HOLE


class Landing(enum.IntEnum):
    """How an uncertainty bears on a field."""

    # It was printed there.
    VALUE = enum.auto()
    # A skipped branch spells this very field.
    SKIPPED = enum.auto()
    # A skipped branch, or an uncertain value, could have given fields or items that match.
    MAYBE = enum.auto()
    # A branch decides part of the field's text.
    TEXT = enum.auto()
    # The field was given by a branch that ran. That is a choice only if something else could have given it.
    TAKEN = enum.auto()


class Field(NamedTuple):
    """A field of a document that something uncertain reaches."""

    path: FieldPath
    landing: Landing
    doubt: Doubt
    # Whether a branch gave something in place of what was skipped.
    is_replaced: bool = False


class Hidden(NamedTuple):
    """A document that the rendering may lack. Where the patterns of something are empty, it could be anything."""

    doubt: Doubt
    lineno: int = 0
    kinds: tuple[str, ...] = ()
    api_versions: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    previous_keys: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    merges: tuple[str, ...] = ()
    fields: tuple[tuple[FieldPath, Landing], ...] = (((HOLE,), Landing.MAYBE),)
    is_replaced: bool = False
    # The runs of a loop whose further passes could give it.
    runs: frozenset[Run] = frozenset()


class DocumentReach(NamedTuple):
    """What is uncertain in one document of the output."""

    fields: tuple[Field, ...] = ()
    # The doubt about which resource the document is.
    identity: Doubt = CERTAIN
    # What the passes of uncertain loops gave. That applies as usual, unless it covers what another document gave.
    from_passes: tuple[Field, ...] = ()
    # The runs of the loops that gave the whole document.
    loops: frozenset[Run] = frozenset()


class Reach(NamedTuple):
    """What is uncertain in a whole rendering."""

    # By their number in the output; only those that something uncertain reaches.
    documents: Mapping[int, DocumentReach]
    hidden: Sequence[Hidden]
    # Doubt that may reach anything.
    everything: Doubt = CERTAIN
