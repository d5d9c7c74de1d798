"""What a conversion has to tell the author, by line."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.errors import Fault


class Unconvertible(Fault):
    """A construct with no faithful Jinja spelling."""


class Finding(NamedTuple):
    line: int
    message: str
    # Otherwise it was converted, and the message says what that rests on.
    is_refusal: bool
    # A named template that was left out, which another file may yet call.
    is_unused_template: bool = False


@dataclass
class Findings:
    # The line of the template that is being converted.
    line: int = 1
    found: set[Finding] = field(default_factory=set)

    def note(self, message: str, *, is_unused_template: bool = False) -> None:
        self.found.add(Finding(self.line, message, False, is_unused_template))

    def refuse(self, fault: Fault) -> None:
        self.found.add(Finding(self.line, str(fault), True))
