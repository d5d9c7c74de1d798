"""Defines what a converter is given and what it returns.

A converter is a function from a Step to a Rewrite or a Refusal. It may also raise a Fault, which refuses the step. It
never edits the file: `composition` does that, and checks the result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fn_templating.devtools.manifests.files import Document
from fn_templating.errors import Location


class Remark(NamedTuple):
    """A note or a refusal, at its place in a file."""

    place: Location
    message: str
    is_refusal: bool = False


class Key(NamedTuple):
    """A resource's key, or as much of its start as is written out."""

    start: str
    is_whole: bool

    def may_equal(self, other: "Key") -> bool:
        if self.is_whole and other.is_whole:
            return self.start == other.start
        return (not other.is_whole and self.start.startswith(other.start)) or (
            not self.is_whole and other.start.startswith(self.start)
        )


ANY_KEY = Key("", False)


class Composed(NamedTuple):
    """A resource that a step is sure to compose. Its key and conditions are as `jinja.readings` gives them."""

    key: tuple[str | int, ...]
    conditions: frozenset[int]
    # The fields that it is sure to have by the time that it is ready.
    fields: frozenset[tuple[str, ...]]


@dataclass(frozen=True)
class Step:
    """A step to convert, with what the rest of its Composition and the command's options say about it."""

    file: str
    document: Document
    # The input as it is written, for the lines and styles of its scalars. Some steps have none in the file.
    input_node: yaml.Node | None
    xr_kind: str
    xr_schema: Mapping[str, Any] | None
    # The keys that the steps before this one may compose.
    earlier_keys: Sequence[Key]
    later_steps: Sequence[Document]
    template_roots: Sequence[Path]
    earlier_steps: Sequence[Document]
    # The file's comments, by line.
    comments: Mapping[int, str]
    # Whether to drop the guards and defaults that waiting makes needless.
    is_idiomatic: bool = False
    composed_earlier: Sequence[Composed] = ()

    @property
    def input(self) -> dict[str, Any]:
        given: dict[str, Any] = self.document.data["input"]
        return given


class Rewrite(NamedTuple):
    """A converted step."""

    # The whole new input. Its templates are under `inline`, and its other fields are ones that the old input has.
    input: dict[str, Any]
    # The keys that the step may compose.
    keys: list[Key]
    notes: list[Remark]
    composed: Sequence[Composed] = ()


class Refusal(NamedTuple):
    """The reasons why a step stays as it is."""

    reasons: list[Remark]


class Converter(NamedTuple):
    """Converts the steps of one function."""

    # The kind of the inputs that it takes.
    kind: str
    convert: Callable[[Step], Rewrite | Refusal]
