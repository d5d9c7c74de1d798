"""sprig's semantic versions."""

# ruff: noqa: N802  # Templates call methods by their Go names.

from typing import Any

from fn_templating.templates.go.functions.casts import Uint64
from fn_templating.templates.go.functions.structs import Struct
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.go.types import GoInt
from fn_templating.templates.helpers import versions


class Version(Struct):
    """The *semver.Version that the function semver gives, with the methods that templates can call on it."""

    go_type = "*semver.Version"

    def __init__(self, original: str) -> None:
        self.original = original
        self.parts = versions.parse(original)

    def String(self) -> str:
        return str(self.parts)

    json_data = yaml_data = String

    def Original(self) -> str:
        return self.original

    def Major(self) -> Uint64:
        return Uint64(self.parts.major)

    def Minor(self) -> Uint64:
        return Uint64(self.parts.minor)

    def Patch(self) -> Uint64:
        return Uint64(self.parts.patch)

    def Prerelease(self) -> str:
        return self.parts.prerelease

    def Metadata(self) -> str:
        return self.parts.metadata

    def _like(self, parts: versions.Version) -> "Version":
        return Version("v" * self.original.startswith("v") + str(parts))

    def IncMajor(self) -> Any:
        return self._like(self.parts.bumped("major"))

    def IncMinor(self) -> Any:
        return self._like(self.parts.bumped("minor"))

    def IncPatch(self) -> Any:
        return self._like(self.parts.bumped("patch"))

    def SetPrerelease(self, prerelease: str) -> Any:
        return self._like(self.parts._replace(prerelease=prerelease))

    def SetMetadata(self, metadata: str) -> Any:
        return self._like(self.parts._replace(metadata=metadata))

    def Compare(self, other: "Version") -> GoInt:
        mine, theirs = self.parts.precedence, other.parts.precedence
        return GoInt((mine > theirs) - (mine < theirs))

    def Equal(self, other: "Version") -> bool:
        return self.Compare(other) == 0

    def LessThan(self, other: "Version") -> bool:
        return self.Compare(other) < 0

    def LessThanEqual(self, other: "Version") -> bool:
        return self.Compare(other) <= 0

    def GreaterThan(self, other: "Version") -> bool:
        return self.Compare(other) > 0

    def GreaterThanEqual(self, other: "Version") -> bool:
        return self.Compare(other) >= 0


def semver(version: str) -> Version:
    return Version(version)


def semver_compare(constraint: str, version: str) -> bool:
    return versions.semver_compare(version, constraint)


FUNCTIONS = table(semver, semver_compare)
