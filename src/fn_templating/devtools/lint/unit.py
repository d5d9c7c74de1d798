"""Defines the unit, which is what lint checks at one time."""

from dataclasses import dataclass, field

from fn_templating.devtools.lint.keys import Keys
from fn_templating.devtools.lint.kinds import Kinds
from fn_templating.devtools.lint.rules import Severity
from fn_templating.devtools.lint.schema import Schema
from fn_templating.devtools.lint.sources import Source
from fn_templating.templates.jinja.parse import Delimiters


@dataclass
class Unit:
    """The templates that run together in one step, with what is known about that step."""

    is_go: bool
    # The files are keyed by the name that imports use, and are in the order that they render.
    files: dict[str, Source]
    libraries: dict[str, Source] = field(default_factory=dict)
    # Go uses only left and right.
    delimiters: Delimiters = field(default_factory=Delimiters)
    schema: Schema = field(default_factory=Schema)
    # The steps of one pipeline share this.
    keys: Keys = field(default_factory=lambda: Keys(Kinds()))
    # This is None for templates that were found without their step.
    is_operation: bool | None = None
    # This is the severity of naming a file or a definition that is not here. With None it is not reported, as it may
    # be in a source that was not read.
    missing_import: Severity | None = Severity.ERROR
    # Whether Helm pastes it together with other text, which may set its variables and close its blocks.
    is_fragment: bool = False
    # These files can be imported, but are not linted as part of this unit.
    neighbours: frozenset[str] = frozenset()
