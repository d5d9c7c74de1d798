"""The templates that run together in one step, with what is known about that step."""

from dataclasses import dataclass, field

from fn_templating.devtools.lint.keys import Keys
from fn_templating.devtools.lint.kinds import Kinds
from fn_templating.devtools.lint.rules import Severity
from fn_templating.devtools.lint.schema import Schema
from fn_templating.devtools.lint.sources import Source
from fn_templating.templates.jinja.parse import Delimiters


@dataclass
class Unit:
    is_go: bool
    # By the name that imports use, in the order that they render.
    files: dict[str, Source]
    libraries: dict[str, Source] = field(default_factory=dict)
    # Go uses only left and right.
    delimiters: Delimiters = field(default_factory=Delimiters)
    schema: Schema = field(default_factory=Schema)
    # Shared by the steps of one pipeline.
    keys: Keys = field(default_factory=lambda: Keys(Kinds()))
    # None for templates that were found without their step.
    is_operation: bool | None = None
    # How sure it is that a file or definition which is not here is missing. None if a source was not read.
    missing_import: Severity | None = Severity.ERROR
    # Whether Helm pastes it together with other text, which may set its variables and close its blocks.
    is_fragment: bool = False
    # Files that can be imported, but were not asked about.
    neighbours: frozenset[str] = frozenset()
