"""Judges what a template reads and prints, now that it is known where each value lands."""

from collections.abc import Iterable
from typing import NamedTuple

from fn_templating.data.kube.identity import group_of
from fn_templating.devtools.lint import verdicts
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import REQUEST, XR, Flow, Print
from fn_templating.devtools.lint.placement import Document, Entry, Placement, Spot
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Path, Wild, request_fields, spelling
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import did_you_mean
from fn_templating.templates.documents import annotations

_ANNOTATIONS = ("metadata", "annotations")
_IDENTITY = (("metadata", "name"), ("metadata", "generateName"), ("metadata", "namespace"))
_GO_PREFIX = annotations.GO_NAME.rpartition("/")[0]


class _Wording(NamedTuple):
    when_absent: str
    guards: str
    lasting: str


_JINJA = _Wording(
    "printing it is fatal",
    "use | default(...), | optional or an if",
    "password(), unique_name() and uuid5() give values that last",
)
_GO = _Wording(
    "Go prints <no value> or fails",
    "use default or with",
    "derive it from the XR, or read it back from the observed resource",
)


class Output:
    def __init__(
        self, source: Source, placement: Placement, flow: Flow, unit: Unit, findings: Findings
    ) -> None:
        self._source, self._placement, self._flow, self._findings = source, placement, flow, findings
        self._unit, self._schema = unit, unit.schema
        self._prints = [(one, spot) for one in flow.prints if (spot := placement.spot(one.offset))]
        self._keys = [(one, spot) for one in flow.keys if (spot := placement.spot(one.offset))]
        self._named = {spot.document for _, spot in self._keys} | {
            document
            for document in placement.documents
            if any(entry.path[-1] in annotations.NAMES for entry in document.entries)
        }
        self._of_xr_kind = {
            spot.document
            for one, spot in self._prints
            if (spot.path, one.value.path) == (("kind",), (*XR, "kind"))
        }
        self._said: set[tuple[Rule, object]] = set()

    def check(self) -> None:
        self._check_reads()
        for document in self._placement.documents:
            self._check_document(document)
        for one, spot in self._prints:
            self._check_print(one, spot)
            if self._is_key(spot):
                self._check_key(one)
        for one, _ in self._keys:
            self._check_key(one)

    def _once(self, rule: Rule, about: object, offset: int, message: str, hint: str) -> None:
        """One mistake is one finding, however often the template repeats it."""
        if (rule, about) not in self._said:
            self._said.add((rule, about))
            self._findings.add(rule, self._source, offset, message, hint)

    def _check_reads(self) -> None:
        printed = {path for one, _ in self._prints for path in one.value.needs}
        for offset, path in self._flow.undeclared.items():
            if path[:1] == REQUEST:
                known = request_fields(path[1:-1]) or []
                message = (
                    f"the request has no {spelling(path).removeprefix('request')}, so it is always absent"
                )
                hint = did_you_mean(str(path[-1]), known) or f"the fields there are {', '.join(known)}"
                self._findings.add(Rule.UNKNOWN_FIELD, self._source, offset, message, hint, Severity.WARNING)
                continue
            # A template can work with such a read in it: in a condition, under a default, or anywhere in Go.
            meant = self._schema.likely_meant(path[1:])
            if self._unit.is_go:  # Only a name of about the same length is surely a slip.
                is_error = path in printed and meant is not None and abs(len(meant) - len(str(path[-1]))) <= 1
            else:
                is_error = path in printed or meant is not None
            message = f"the XRD does not declare {spelling(path[1:])}, so it is always absent"
            hint, severity = self._schema.hint_for(path[1:]), Severity.ERROR if is_error else Severity.WARNING
            self._findings.add(Rule.UNKNOWN_FIELD, self._source, offset, message, hint, severity)

    def _is_status(self, document: Document) -> bool:
        api_version = document.literal("apiVersion")
        is_xr = document in self._of_xr_kind or (
            document.literal("kind") == self._schema.kind
            and (api_version is None or group_of(api_version) == group_of(self._schema.api_version))
        )
        return is_xr and document not in self._named

    def _is_resource(self, spot: Spot) -> bool:
        """Whether what is printed here is sent as part of a composed resource."""
        document = spot.document
        if "kind" not in document.top or _is_meta(document) or self._is_status(document):
            return False
        return spot.path[:1] != ("status",) and not any(map(annotations.is_jinja_directive, spot.path[-1:]))

    def _is_key(self, spot: Spot) -> bool:
        if spot.path in _IDENTITY:
            return spot.document not in self._named and self._is_resource(spot)
        return _is_annotation(spot.document, spot.path) and spot.path[-1] in annotations.NAMES

    def _check_document(self, document: Document) -> None:
        for entry in document.entries:
            if _is_annotation(document, entry.path) and isinstance(name := entry.path[-1], str):
                self._check_annotation(name, entry)
        api_version, kind = document.literal("apiVersion"), document.literal("kind")
        if api_version and kind and _is_meta(document):
            if fault := verdicts.on_meta_kind(api_version, kind, self._unit.is_go, self._unit.is_operation):
                self._findings.add_fault(
                    Rule.UNKNOWN_META_KIND, self._source, document.top["kind"].offset, fault
                )
        elif self._is_status(document):
            self._check_status(entry for entry in document.entries if entry.path[0] == "status")

    def _check_annotation(self, name: str, entry: Entry) -> None:
        rule, is_go = Rule.UNKNOWN_ANNOTATION, self._unit.is_go
        directives = annotations.IN_GO if is_go else (*annotations.NAMES, *annotations.READINESS)
        looks_like_directive = name.startswith(_GO_PREFIX) or (is_go and name.startswith(annotations.OURS))
        if not is_go and (fault := verdicts.on_annotation(name)):
            self._findings.add_fault(rule, self._source, entry.offset, fault)
        # A ttl is for the function of a composed XR.
        elif looks_like_directive and name not in directives and not name.endswith("/ttl"):
            message, hint = f"the annotation {name} has no effect here", did_you_mean(name, directives)
            self._findings.add(rule, self._source, entry.offset, message, hint, Severity.WARNING)

    def _check_status(self, entries: Iterable[Entry]) -> None:
        for path, offset, _ in entries:
            if self._schema.of(path) is None and self._schema.of(path[:-1]) is not None:
                message = f"the XRD does not declare {spelling(path)}, and writing it fails the reconcile"
                # A Go template may have worked for years, if it never gets there.
                severity = (
                    Severity.WARNING if self._unit.is_go and self._placement.is_in_block(offset) else None
                )
                hint = self._schema.hint_for(path)
                self._findings.add(Rule.UNDECLARED_STATUS, self._source, offset, message, hint, severity)

    def _check_print(self, one: Print, spot: Spot) -> None:
        wording = _GO if self._unit.is_go else _JINJA
        for path in sorted(one.value.needs, key=spelling):
            if self._schema.of(path[1:]) is not None:
                message = f"{spelling(path[1:])} is optional, and when it is absent {wording.when_absent}"
                in_xrd = ", or require it or give it a default in the XRD" if path[1] == "spec" else ""
                self._once(Rule.OPTIONAL_FIELD, path, one.offset, message, wording.guards + in_xrd)
        is_stored = not self._unit.is_operation and spot.document.literal("kind") != "Context"
        for rule, offset, subject in sorted(one.value.hazards):
            if rule is Rule.UNSTABLE_VALUE and is_stored:
                message = f"{subject} gives a new value on every reconcile, and each write starts the next"
                self._once(rule, offset, offset, message, wording.lasting)

    def _check_key(self, one: Print) -> None:
        if self._unit.is_operation:
            return
        for rule, offset, subject in sorted(one.value.hazards):
            if rule is Rule.POSITIONAL_KEY:
                message = f"this key comes from a position in {subject}, so removing an item shifts the rest"
                self._once(rule, offset, one.offset, message, "build it from a field that names the item")
        for path in sorted(one.value.reads, key=spelling):
            if self._is_editable_scalar(path):
                message = (
                    f"this key is built from {spelling(path[1:])}, so an edit of it replaces the resource"
                )
                hint = "use a fixed key, or make the field immutable with the XRD rule self == oldSelf"
                self._once(Rule.EDITABLE_KEY, path, one.offset, message, hint)

    def _is_editable_scalar(self, path: Path) -> bool:
        """An item of a loop is not one: its name is what tells it from the others."""
        if (
            path[:1] != XR
            or any(isinstance(step, Wild) for step in path)
            or not self._schema.is_editable(path[1:])
        ):
            return False
        return (self._schema.of(path[1:]) or {}).get("type") not in ("object", "array")


def _is_meta(document: Document) -> bool:
    api_version = document.literal("apiVersion") or ""
    return api_version.startswith("meta.") and "templating.fn.crossplane.io" in api_version


def _is_annotation(document: Document, path: Path) -> bool:
    """A macro may hold only part of a document, so there the way to the key can be cut short."""
    above = path[:-1]
    return bool(path) and (
        above == _ANNOTATIONS or (above in ((), _ANNOTATIONS[1:]) and "kind" not in document.top)
    )
