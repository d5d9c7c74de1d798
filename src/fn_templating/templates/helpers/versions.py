"""Semantic versions

Versions and constraints follow Helm's rules: a leading `v` and missing parts are fine.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fn_templating.data.values.data import as_text, check_size
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import table

_LONGEST = 1024
_LABELS = r"[0-9A-Za-z-]++(?:\.[0-9A-Za-z-]++)*+"
_SUFFIXES = rf"(?:-({_LABELS}))?(?:\+({_LABELS}))?"
_VERSION = re.compile(rf"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?{_SUFFIXES}")
_PART = r"([0-9xX*]++)"
_PATTERN = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIXES}"
_TERM = re.compile(
    rf"\s*+(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*+{_PATTERN}(?:\s*+\Z|\s*+,(?!\s*+\Z)|\s++)", re.ASCII
)
_HYPHEN_RANGE = re.compile(rf"(?P<low>{_PATTERN})\s++-\s++(?P<high>{_PATTERN})", re.ASCII)


class Version(NamedTuple):
    """The parts of a semantic version. Compare two by `precedence`, since the order of the tuples is not semver's."""

    major: int
    minor: int
    patch: int
    prerelease: str = ""
    metadata: str = ""

    def __str__(self) -> str:
        suffixes = (self.prerelease and f"-{self.prerelease}") + (self.metadata and f"+{self.metadata}")
        return f"{self.major}.{self.minor}.{self.patch}{suffixes}"

    @property
    def precedence(self) -> tuple[Any, ...]:
        labels = [(0, int(label)) if label.isdigit() else (1, label) for label in self.prerelease.split(".")]
        return (self[:3], not self.prerelease, labels)

    def bumped(self, part: str) -> "Version":
        match part:
            case "major":
                return Version(self.major + 1, 0, 0)
            case "minor":
                return Version(self.major, self.minor + 1, 0)
            case "patch":
                return Version(self.major, self.minor, self.patch + (not self.prerelease))
        raise Fault('the part must be "major", "minor" or "patch"')


def _check_length(text: str) -> None:
    if len(text) > _LONGEST:
        raise LimitFault(f"a version or constraint passes the limit of {_LONGEST} characters")


def parse(text: str) -> Version:
    _check_length(text)
    if match := _VERSION.fullmatch(text):
        major, minor, patch = (int(part or 0) for part in match.group(1, 2, 3))
        prerelease = match[4] or ""
        padded = any(label.isdigit() and label != str(int(label)) for label in prerelease.split("."))
        if max(major, minor, patch) < 2**64 and not padded:
            return Version(major, minor, patch, prerelease, match[5] or "")
    raise Fault("invalid semantic version", hint="a version looks like 1.2.3 or v1.2.0-rc.1")


class _Term(NamedTuple):
    """One comparison of a constraint, such as `>=1.2`."""

    operator: str
    bound: Version
    # How many of major, minor and patch are given, rather than missing or wild.
    given: int

    def allows(self, version: Version) -> bool:
        bound, given = self.bound, self.given
        mine, theirs = version.precedence, bound.precedence
        match self.operator:
            case "<":
                return mine < theirs
            case ">=" | "=>":
                return mine >= theirs
            case ">":
                return version[:given] > bound[:given] if given in (1, 2) else mine > theirs
            case "<=" | "=<":
                return mine <= theirs if given == 3 else version[: given or 2] <= bound[: given or 2]
            case "!=" if given == 1:
                return version.major != bound.major
            case "!=" if given == 2:
                return version[:2] != bound[:2] or version.prerelease != bound.prerelease
            case "!=":
                return mine != theirs
            case "" | "=" if given == 3:
                return mine == theirs
            case "^":
                fixed = 1 if bound.major or given == 1 else 2 if bound.minor or given == 2 else 3
            case _:
                fixed = min(given, 2) if any(bound[:3]) or given in (1, 2) else 0
        return mine >= theirs and version[:fixed] == bound[:fixed]


def _terms(text: str) -> Iterator[_Term]:
    position = 0
    while position < len(text) or not position:
        match = _TERM.match(text, position)
        if not match:
            raise Fault("improper constraint", hint='a constraint looks like ">=1.2, <2" or "~1.2 || ^2"')
        parts = [*match.group(2, 3, 4), None]
        given = next(index for index, part in enumerate(parts) if part in (None, "x", "X", "*"))
        bound = ".".join([*match.group(2, 3, 4)[:given], "0", "0", "0"][:3])
        yield _Term(match[1], parse(f"{bound}-{match[5]}" if match[5] else bound), given)
        position = match.end()


def semver(version: str) -> dict[str, Any]:
    """Take a version apart, into `major`, `minor`, `patch`, `prerelease` and `metadata`.

    {{ ("v1.29" | semver).minor }} -> 29
    {{ ("1.2.3-rc.1+abc" | semver).prerelease }} -> "rc.1"
    """
    return parse(version)._asdict()


def semver_compare(version: str, constraint: str) -> bool:
    """Whether a version meets a constraint.

    A constraint has comparisons, `~`, `^`, `1.x` or `1.2 - 1.4`; a comma means and, `||` means or.
    A prerelease only meets one that names a prerelease, as `>=1.2-0` does.

        {{ "1.29.3" | semver_compare(">=1.28, <2") }} -> true
        {{ "1.29.3-gke.1" | semver_compare(">=1.28") }} -> false
    """
    _check_length(constraint)
    choices = [
        list(_terms(text)) for text in _HYPHEN_RANGE.sub(r">=\g<low>,<=\g<high>", constraint).split("||")
    ]
    parsed = parse(version)
    return any(
        all(term.allows(parsed) for term in terms)
        for terms in choices
        if not parsed.prerelease or any(term.bound.prerelease for term in terms)
    )


def semver_sort(versions: list[Any]) -> list[str]:
    """Sort versions, oldest first.

    {{ ["1.10.0", "1.9.0", "1.10.0-rc.1"] | semver_sort }} -> ["1.9.0", "1.10.0-rc.1", "1.10.0"]
    """
    check_size(versions)
    return sorted(map(as_text, versions), key=lambda version: parse(version).precedence)


def semver_bump(version: str, part: str = "patch") -> str:
    """The next `major`, `minor` or `patch` version.

    {{ "1.2.3" | semver_bump("minor") }} -> "1.3.0"
    """
    return str(parse(version).bumped(part))


HELPERS = table(semver, semver_compare, semver_sort, semver_bump)
