"""Collects what a conversion has to tell the author: notes on what it assumed, and refusals."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.errors import Fault


class Unconvertible(Fault):
    """Raised for something that Jinja cannot say with the same meaning."""


class Finding(NamedTuple):
    """A note or a refusal about one line."""

    line: int
    message: str
    # If this is false, the line was converted, and the message says what the conversion assumes.
    is_refusal: bool
    # Whether it is about a macro that was left out as unused, which another file may yet call.
    is_unused_template: bool = False


@dataclass
class Findings:
    """Collects findings, each at the line that the converter has reached."""

    # The line of the template that is being converted.
    line: int = 1
    found: set[Finding] = field(default_factory=set)

    def note(self, message: str, *, is_unused_template: bool = False) -> None:
        self.found.add(Finding(self.line, message, False, is_unused_template))

    def refuse(self, fault: Fault) -> None:
        self.found.add(Finding(self.line, str(fault), True))
