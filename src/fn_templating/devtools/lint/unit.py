"""The templates that run together in one step, with what is known about that step."""

from dataclasses import dataclass, field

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
    # None for templates that were found without their step.
    is_operation: bool | None = None
    # How sure it is that a file or definition which is not here is missing. None if a source was not read.
    missing_import: Severity | None = Severity.ERROR
    # Files that can be imported, but were not asked about.
    neighbours: frozenset[str] = frozenset()
