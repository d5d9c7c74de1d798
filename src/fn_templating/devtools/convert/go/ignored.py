"""Leaves out the fields that Go ignored and Jinja refuses, in the XR's own document and in the meta kinds."""

import re
from collections.abc import Collection

from fn_templating.devtools.convert.go.documents import Row, entry_at, gives_key
from fn_templating.devtools.convert.go.output import CONNECTION_DETAILS
from fn_templating.devtools.convert.jinja.findings import Findings
from fn_templating.devtools.convert.jinja.statements import Print, Text
from fn_templating.function.desired.composite import CONDITION_FIELDS
from fn_templating.templates.documents.annotations import META_API_VERSION
from fn_templating.templates.outline.lines import HOLE, indentation

_IN_EVERY_DOCUMENT = ("apiVersion", "kind", "metadata", "<<")
# By meta kind, the one other field that Go reads.
_META_FIELDS = {"Context": "data", CONNECTION_DETAILS: "data", "Conditions": "conditions"}
_STATUS = 'Go made Unknown of any status but "True" and "False"; now "true" counts too, and other words are an error'


def drop_ignored_fields(document: list[Row], xr_kind: str, findings: Findings) -> None:
    kinds = [row for row in document if row.line.key and row.line.keys == ("kind",)]
    if len(kinds) != 1:
        return
    kind = kinds[0].line.kind
    if kind in _META_FIELDS and any(META_API_VERSION in row.text for row in document):
        _keep_only(document, 1, (*_IN_EVERY_DOCUMENT, _META_FIELDS[kind]), f"a {kind} document", findings)
        if kind == "Conditions":
            _mend_conditions(document, findings)
    elif _is_status(document, kinds[0], xr_kind):
        _keep_only(document, 1, (*_IN_EVERY_DOCUMENT, "status"), "the XR's own document", findings)


def _is_status(document: list[Row], kind: Row, xr_kind: str) -> bool:
    if kind.line.kind != xr_kind and Print("xr.kind", kind.source_line) not in kind.pieces:
        return False
    # A macro under metadata may give it a name.
    is_open = any(
        row.line.keys[:1] == ("metadata",) and not row.line.key and HOLE in row.text for row in document
    )
    return not is_open and not any(map(gives_key, document))


def _mend_conditions(document: list[Row], findings: Findings) -> None:
    """Conditions are often written as Kubernetes stores them, with a lastTransitionTime."""
    rows = [row for row in document if row.line.keys[:1] == ("conditions",)]
    for row in rows:
        is_field = row.line.key and len(row.line.keys) > 2
        if not is_field and not row.line.in_block and (HOLE in row.text or "{" in row.text):
            findings.line = row.source_line
            findings.note(
                f"a condition's field other than {', '.join(CONDITION_FIELDS)} is an error; Go ignored it"
            )
        if is_field and row.line.keys[2:] == ("status",) and not _is_known_status(row):
            findings.line = row.source_line
            findings.note(_STATUS)
    _keep_only(rows, 3, (*CONDITION_FIELDS, "<<"), "a condition", findings)


def _is_known_status(row: Row) -> bool:
    """Whether each branch on the row writes a status in Go's spelling, or passes on that of another condition."""
    codes = [piece.code for piece in row.pieces if isinstance(piece, Print)]
    text = re.sub(f"True|False|Unknown|{HOLE}|[\"' ]", "", row.line.scalar)
    return not text and all(re.match(r"condition\(.*\)\.status\b", code) for code in codes)


def _keep_only(rows: list[Row], depth: int, known: Collection[str], holder: str, findings: Findings) -> None:
    """Drop each other field that is written out at this depth. Go's names for fields ignore case."""
    names = {name.lower() for name in known}
    for position, row in enumerate(rows):
        key = row.line.key
        if not key or len(row.line.keys) != depth or key.lower() in names or HOLE in key:
            continue
        findings.line = row.source_line
        findings.note(f"{key} in {holder} had no effect, and is left out")
        dash = Text(f"\n{' ' * indentation(row.text)}-", row.source_line)
        starts_item = row.text.lstrip().startswith("- ")
        for dropped in entry_at(rows, position):
            dropped.clear()
        row.pieces[:0] = [dash] * starts_item
