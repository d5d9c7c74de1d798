"""Collects what lint reports, and leaves out what the author has silenced."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.sources import Place, Source
from fn_templating.errors import Fault

_SILENCER = re.compile(r"(?:#|/\*)-?\s*lint-ignore:((?:[ ,]*[a-z]+(?:-[a-z]+)*)+)")
_ONLY_A_COMMENT = re.compile(r"\s*[^\w\s]*(?:#|/\*)")


class Finding(NamedTuple):
    """One mistake, at its place in a file."""

    place: Place
    rule: Rule
    severity: Severity
    message: str
    hint: str | None


class Findings:
    """The findings of one run. Those of the rules in `ignored`, or under a `lint-ignore` comment, are dropped."""

    def __init__(self, ignored: Iterable[str] = ()) -> None:
        self._ignored = frozenset(ignored)
        # A template that several steps use is reported once.
        self._found: dict[tuple[Place, Rule, str], Finding] = {}
        # This holds the place of every error, even a silenced one, so that the compiler does not report it again.
        self._errors: list[tuple[Source, int]] = []

    def add(
        self,
        rule: Rule,
        source: Source,
        offset: int,
        message: str,
        hint: str | None = None,
        severity: Severity | None = None,
    ) -> None:
        severity = severity or rule.severity
        if severity is Severity.ERROR:
            self._errors.append((source, offset))
        if rule not in self._ignored and rule not in _silenced(source.text, offset):
            place = source.place(offset)
            self._found[place, rule, message] = Finding(place, rule, severity, message, hint)

    def add_fault(self, rule: Rule, source: Source, offset: int, fault: Fault) -> None:
        self.add(rule, source, offset, fault.message, fault.hint)

    def has_error_on_line(self, source: Source, offset: int) -> bool:
        return any(
            where is source and "\n" not in source.text[min(at, offset) : max(at, offset)]
            for where, at in self._errors
        )

    def in_order(self) -> list[Finding]:
        """Sort the findings by place. A shared macro's misspelt field is one finding, however many kinds use it."""
        alike: dict[object, list[Finding]] = {}
        for key, one in sorted(self._found.items()):
            is_about_kind = one.rule is Rule.UNDECLARED_FIELD
            rest = one._replace(message=one.message.partition(" ")[2]) if is_about_kind else key
            alike.setdefault(rest, []).append(one)
        return [
            first._replace(message=f"{first.message} ({len(others) + 1} kinds have this mistake)")
            if others
            else first
            for first, *others in alike.values()
        ]


def _silenced(text: str, offset: int) -> list[str]:
    """The rules named by a comment on this line, or alone on the line above."""
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    above = text.rfind("\n", 0, max(start - 1, 0)) + 1
    lines = text[above if _ONLY_A_COMMENT.match(text, above, start) else start : end if end >= 0 else None]
    return re.split("[ ,]+", " ".join(_SILENCER.findall(lines))) if "lint-ignore" in lines else []
