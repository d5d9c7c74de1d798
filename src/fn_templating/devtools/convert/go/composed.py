"""Tells what each document of a converted template is, and which resources and fields are sure to come."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from fn_templating.devtools.convert.go.documents import Row
from fn_templating.devtools.convert.go.output import CONNECTION_DETAILS
from fn_templating.devtools.convert.jinja.readings import Branch, Pattern, Readings, Source, is_inside
from fn_templating.devtools.convert.jinja.statements import Piece, Print, Tag, Text
from fn_templating.devtools.convert.steps import Composed
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE

_CLOUD_GROUP = re.compile(r"\.(aws|azure|azuread|gcp)(\.m)?\.upbound\.io/")
_EVERY_OBJECT_HAS = frozenset([("metadata", "name"), ("metadata", "uid")])
# These providers are made from Terraform's, where every resource has an ID.
_CLOUD_RESOURCES_HAVE = frozenset(
    [("status", "atProvider", "id"), ("metadata", "annotations", "crossplane.io/external-name")]
)
_KINDS_WITH_ARN = re.compile(
    r"iam\.aws\S* (Role|Policy|User|OpenIDConnectProvider)|s3\.aws\S* Bucket|kms\.aws\S* Key|sqs\.aws\S* Queue"
    r"|sns\.aws\S* Topic|dynamodb\.aws\S* Table|eks\.aws\S* Cluster|secretsmanager\.aws\S* Secret"
)
_HOLD_REFERENCES = ("spec", "forProvider", "initProvider", "<<")
_REFERENCE = re.compile(r"(?<!providerConfig)(?<!writeConnectionSecretTo)(Refs?|Selector)\b")


def has_content(row: Row) -> bool:
    return bool(row.text.strip()) and not row.text.lstrip().startswith(("#", "---"))


def prints_in(rows: Sequence[Row]) -> list[Print]:
    """Return the values that these rows print, outside comments."""
    return [piece for row in rows for piece in _before_comment(row) if isinstance(piece, Print)]


def _before_comment(row: Row) -> Iterable[Piece]:
    if not row.line.in_comment:
        return row.pieces
    return takewhile(lambda piece: not (isinstance(piece, Text) and "#" in piece.text), row.pieces)


class Document:
    """The rows of one YAML document, and what they show about the object."""

    def __init__(self, rows: list[Row], readings: Readings, xr_kind: str) -> None:
        self.rows, self._readings, self._xr_kind = rows, readings, xr_kind
        self.text = "\n".join(row.text for row in rows if has_content(row))
        self._kind_row = self._only_row("kind")

    def _only_row(self, *keys: str) -> Row | None:
        found = [row for row in self.rows if row.line.key and row.line.keys == keys]
        return found[0] if len(found) == 1 else None

    def branches_of(self, row: Row) -> tuple[Branch, ...]:
        shown = (p for p in row.pieces if isinstance(p, Print) or (isinstance(p, Text) and p.text.strip()))
        return self._readings.branches(next(shown))

    @property
    def branches(self) -> tuple[Branch, ...]:
        """The branches that the document as a whole stands in."""
        return self.branches_of(self._kind_row) if self._kind_row else ()

    @property
    def is_named(self) -> bool:
        return any(name in self.text for name in annotations.NAMES)

    @cached_property
    def key(self) -> Pattern | None:
        """The resource's key, if the document always has the same steady one."""
        row = self._only_row("metadata", "annotations", annotations.NAME)
        if not row or not self._kind_row or not is_inside(self.branches, self.branches_of(row)):
            return None
        values = [self._readings[value] for value in prints_in([row])]
        last = max(n for n, piece in enumerate(row.pieces) if isinstance(piece, Text | Print))
        if not all(value.is_steady for value in values) or any(isinstance(p, Tag) for p in row.pieces[:last]):
            return None
        patterns = iter(value.pattern for value in values)
        text = row.line.scalar.strip().strip("\"'")
        if text.count(HOLE) != len(values):
            return None
        return tuple(part for letter in text for part in (next(patterns) if letter == HOLE else (letter,)))

    @property
    def is_status(self) -> bool:
        row = self._kind_row
        if not row or self.is_named or self._has_open_metadata:
            return False
        return row.line.kind == self._xr_kind or [value.code for value in prints_in([row])] == ["xr.kind"]

    @property
    def is_details(self) -> bool:
        return self._kind_row is not None and self._kind_row.line.kind == CONNECTION_DETAILS

    @property
    def is_cloud_resource(self) -> bool:
        return bool(_CLOUD_GROUP.search(self._type)) and "forProvider" in self.text

    @property
    def _type(self) -> str:
        rows = (self._only_row("apiVersion"), self._kind_row)
        return " ".join(row.line.scalar.strip("\"' ") for row in rows if row)

    @property
    def _has_open_metadata(self) -> bool:
        """Whether a macro may add annotations."""
        rows = [row for row in self.rows if row.line.keys[:1] == ("metadata",) and not row.line.key]
        return any(re.match(r"\w+\(", value.code) for value in prints_in(rows))

    def waits_for(self, source: Source) -> bool:
        """Whether the document always prints something that is absent until the source is there."""
        rows = [row for row in self.rows if "<<" not in row.line.keys]
        return any(
            is_inside(self.branches, self._readings.branches(value))
            and any(need.implies(source) for need in self._readings[value].needs)
            for value in prints_in(rows)
        )

    def composed(self) -> Composed | None:
        """Describe the resource, if only steady conditions decide whether it is composed."""
        if self.key is None or not all(branch.reading.is_steady for branch in self.branches):
            return None
        fields = set[tuple[str, ...]](_EVERY_OBJECT_HAS)
        # With a ready annotation, the XR can be ready although the provider never made the resource.
        if self.is_cloud_resource and annotations.READY not in self.text and not self._has_open_metadata:
            fields |= _CLOUD_RESOURCES_HAVE
            fields |= {("status", "atProvider", "arn")} if _KINDS_WITH_ARN.fullmatch(self._type) else set()
        return Composed(self.key, frozenset(one.reading.identity for one in self.branches), frozenset(fields))

    @cached_property
    def stands_alone(self) -> bool:
        """Whether this is a cloud resource that shows no sign of needing another one."""
        own = [row for row in self.rows if row.line.keys[:1] == ("spec",) and has_content(row)]
        may_hide_references = any(
            row.text.lstrip().startswith(HOLE) or (HOLE in row.text and row.line.key in _HOLD_REFERENCES)
            for row in own
        )
        pieces: list[Piece] = [piece for row in self.rows for piece in row.pieces]
        readings = [self._readings[piece] for piece in pieces if isinstance(piece, Print)]
        readings += [branch.reading for row in own for branch in self.branches_of(row)]
        is_steady = all(reading.is_steady for reading in readings)
        return (
            self.is_cloud_resource
            and is_steady
            and not may_hide_references
            and not _REFERENCE.search(self.text)
        )
