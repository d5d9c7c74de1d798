"""Judges what a template reads and prints, now that it is known where each value lands."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fn_templating.data.kube.identity import group_of
from fn_templating.devtools.lint import slips, verdicts
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.flow import REQUEST, XR, Flow, Hazard, Read, Value, in_resource
from fn_templating.devtools.lint.keys import Mention, keys_of, names_in
from fn_templating.devtools.lint.kinds import WrittenFields
from fn_templating.devtools.lint.layout import Piece
from fn_templating.devtools.lint.passages import Use
from fn_templating.devtools.lint.placement import ANNOTATIONS, Document, Entry, Placement, Spot
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Path, Wild, request_fields, slip_of, spelling
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import did_you_mean
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE

_IDENTITY = (("metadata", "name"), ("metadata", "generateName"), ("metadata", "namespace"))
_GLOB = re.compile(r"[*?]|\[.*\]")
_GO_PREFIX = annotations.GO_NAME.rpartition("/")[0]


class _Wording(NamedTuple):
    """The parts of messages and hints that differ between the dialects."""

    when_absent: str
    remedy: str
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


class OutputChecks:
    """Checks one unit's reads, documents and printed values, and adds its keys to those of the pipeline."""

    def __init__(self, placement: Placement, flow: Flow, unit: Unit, findings: Findings) -> None:
        self._placement, self._layout, self._flow, self._findings = (
            placement,
            placement.layout,
            flow,
            findings,
        )
        self._unit, self._schema = unit, unit.schema
        placed = placement.prints()
        self._prints = [(piece, piece.value, spot) for piece, spot in placed if piece.value]
        self._keys = [(piece, piece.key, spot) for piece, spot in placed if piece.key]
        # These documents are given their key, so it is not derived from their identity.
        self._named = {spot.document for *_, spot in self._keys} | {
            document
            for document in placement.documents
            if any(entry.path[-1] in annotations.NAMES for entry in document.entries)
        }
        self._of_xr_kind = {
            spot.document
            for _, value, spot in self._prints
            if (spot.path, value.path) == (("kind",), (*XR, "kind"))
        }
        self._needed = {path for _, value, _ in self._prints for path in value.needs}
        self._written = WrittenFields(unit.keys.kinds, self._layout, findings, is_go=unit.is_go)
        self._said: set[tuple[Rule, object]] = set()

    def check(self) -> None:
        for read in self._flow.undeclared:
            self._check_read(read)
        for document in self._placement.documents:
            self._check_document(document)
        for piece, value, spot in self._prints:
            self._check_print(piece, value, spot)
            if self._is_key(spot):
                self._check_key(piece, value)
        for piece, value, _ in self._keys:
            self._check_key(piece, value)
        self._add_keys()
        self._add_mentions()

    def _once(self, rule: Rule, about: object, at: Piece | Hazard, message: str, hint: str) -> None:
        """Report a mistake only the first time, however often the template repeats it."""
        if (rule, about) not in self._said:
            self._said.add((rule, about))
            self._findings.add(rule, at.source, at.offset, message, hint)

    def _check_read(self, read: Read) -> None:
        """Report a read of a field that the request or the XRD does not have."""
        (source, is_shared, is_sure), offset, path = read
        if path[:1] == REQUEST:
            known = request_fields(path[1:-1]) or []
            # The dot of a fragment may be anything.
            if self._unit.is_fragment and not slip_of(str(path[-1]), known):
                return
            message = f"the request has no {spelling(path).removeprefix('request')}, so it is always absent"
            hint = did_you_mean(str(path[-1]), known) or f"the fields there are {', '.join(known)}"
            self._findings.add(Rule.UNKNOWN_FIELD, source, offset, message, hint, Severity.WARNING)
            return
        # A template can work with such a read in it: in a condition, under a default, or anywhere in Go.
        meant, is_printed = self._schema.likely_meant(path[1:]), path in self._needed
        if self._unit.is_go:  # Only a name of about the same length is surely a slip.
            is_error = is_printed and meant is not None and abs(len(meant) - len(str(path[-1]))) <= 1
        elif is_sure and not is_shared:
            is_error = is_printed or meant is not None
        else:  # A library may ask after a field that only some XRDs have.
            is_error = is_sure and is_printed
            if not is_error and not self._schema.is_slip(path[1:]):
                return
        message = f"the XRD does not declare {spelling(path[1:])}, so it is always absent"
        hint, severity = self._schema.hint_for(path[1:]), Severity.ERROR if is_error else Severity.WARNING
        self._findings.add(Rule.UNKNOWN_FIELD, source, offset, message, hint, severity)

    def _add_keys(self) -> None:
        """Tell the pipeline which keys this unit's documents may have."""
        keys, given = self._unit.keys, dict[Document, list[str]]()
        for _, value, spot in self._keys:
            given.setdefault(spot.document, []).append(value.text or HOLE)
        for document in self._placement.documents:
            if document.use in (Use.CAPTURED, Use.UNUSED):
                continue
            # A printed line at the margin may hold whole documents. One that is the text of a macro has been seen.
            if () in document.open_maps and document.use is Use.RENDERED:
                keys.add_unknown()
            is_whole = document.use is Use.RENDERED or document.entries
            is_patch = document.text(*ANNOTATIONS, annotations.MERGE) and "kind" not in document.top
            if is_whole and not (is_patch or _is_meta(document) or self._is_xr_document(document)):
                previous = [name for name, _ in names_in(document, annotations.PREVIOUS_NAME)]
                for key in (*(given.get(document) or keys_of(document, is_go=self._unit.is_go)), *previous):
                    keys.add(key, document)

    def _add_mentions(self) -> None:
        """Tell the pipeline which keys and fields this unit reads, or names in `after`."""
        mentions, is_go = self._unit.keys.mentions, self._unit.is_go
        paths = list(filter(None, map(in_resource, self._needed)))
        needed = {path[:end] for path in paths for end in range(2, len(path) + 1)}
        needed |= {path[:1] for path in paths if path[0] not in self._flow.tested_keys}
        for (source, is_shared, is_sure), offset, path in self._flow.of_resources:
            is_needed = path in needed
            is_sure = is_sure and (is_needed or not is_shared)
            mentions.append(Mention(str(path[0]), path[1:], source, offset, is_go, is_needed, is_sure))
        for document in () if is_go else self._placement.documents:
            for name, position in names_in(document, annotations.AFTER):
                key, is_sure = _GLOB.sub(HOLE, name), self._layout.piece_at(position).is_sure
                if key.strip(HOLE) and document.use is not Use.UNUSED:
                    # A glob that fits nothing holds nothing up.
                    mentions.append(
                        Mention(key, (), *self._layout.origin(position), is_go, key == name, is_sure)
                    )

    def _is_xr_document(self, document: Document) -> bool:
        """Say whether a document writes to the XR itself, rather than composing a resource."""
        api_version = document.literal("apiVersion")
        is_xr = document in self._of_xr_kind or (
            document.literal("kind") == self._schema.kind
            and (api_version is None or group_of(api_version) == group_of(self._schema.api_version))
        )
        return is_xr and document not in self._named

    def _is_resource(self, spot: Spot) -> bool:
        """Whether what is printed here is sent as part of a composed resource."""
        document = spot.document
        if "kind" not in document.top or _is_meta(document) or self._is_xr_document(document):
            return False
        return spot.path[:1] != ("status",) and not any(map(annotations.is_jinja_directive, spot.path[-1:]))

    def _is_key(self, spot: Spot) -> bool:
        """Say whether what is printed here becomes part of a resource's key."""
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
                place = self._layout.origin(document.top["kind"].position)
                self._findings.add_fault(Rule.UNKNOWN_META_KIND, *place, fault)
            return
        if self._is_xr_document(document):
            self._check_status(entry for entry in document.entries if entry.path[0] == "status")
        else:
            self._written.check(document)
        if self._is_xr_document(document) or not self._unit.keys.kinds.of(document).is_known:
            slips.check_top_level_keys(document, self._layout, self._findings)

    def _check_annotation(self, name: str, entry: Entry) -> None:
        rule, is_go = Rule.UNKNOWN_ANNOTATION, self._unit.is_go
        directives = annotations.IN_GO if is_go else (*annotations.NAMES, *annotations.READINESS)
        looks_like_directive = name.startswith(_GO_PREFIX) or (is_go and name.startswith(annotations.OURS))
        if not is_go and (fault := verdicts.on_annotation(name)):
            self._findings.add_fault(rule, *self._layout.origin(entry.position), fault)
        # A ttl annotation is meant for the function of the composed XR, so it is let through.
        elif looks_like_directive and name not in directives and not name.endswith("/ttl"):
            message, hint = f"the annotation {name} has no effect here", did_you_mean(name, directives)
            self._findings.add(rule, *self._layout.origin(entry.position), message, hint, Severity.WARNING)

    def _check_status(self, entries: Iterable[Entry]) -> None:
        for path, position, is_placed in entries:
            if is_placed and self._schema.of(path) is None and self._schema.of(path[:-1]) is not None:
                message = f"the XRD does not declare {spelling(path)}, and writing it fails the reconcile"
                piece, hint = self._layout.piece_at(position), self._schema.hint_for(path)
                # A Go template may have worked for years, if it never gets there.
                is_reached = piece.is_sure and not (self._unit.is_go and piece.is_conditional)
                severity = Severity.ERROR if is_reached else Severity.WARNING
                self._findings.add(
                    Rule.UNDECLARED_STATUS, *self._layout.origin(position), message, hint, severity
                )

    def _check_print(self, piece: Piece, value: Value, spot: Spot) -> None:
        wording = _GO if self._unit.is_go else _JINJA
        for path in sorted((path for path in value.needs if path[:1] == XR), key=spelling):
            if self._schema.of(path[1:]) is not None and (piece.is_sure or self._unit.is_go):
                message = f"{spelling(path[1:])} is optional, and when it is absent {wording.when_absent}"
                in_xrd = ", or require it or give it a default in the XRD" if path[1] == "spec" else ""
                self._once(Rule.OPTIONAL_FIELD, path, piece, message, wording.remedy + in_xrd)
        for hazard in _hazards(value, Rule.UNSTABLE_VALUE):
            if not self._unit.is_operation and spot.document.literal("kind") != "Context":
                message = (
                    f"{hazard.subject} gives a new value on every reconcile, and each write starts the next"
                )
                self._once(hazard.rule, hazard, hazard, message, wording.lasting)

    def _check_key(self, piece: Piece, value: Value) -> None:
        """Report a key that can change while its resource should stay: one made from an index or an editable field."""
        if self._unit.is_operation:
            return
        for hazard in _hazards(value, Rule.POSITIONAL_KEY):
            message = (
                f"this key comes from a position in {hazard.subject}, so removing an item shifts the rest"
            )
            self._once(hazard.rule, hazard, piece, message, "build it from a field that names the item")
        for path in sorted(value.reads, key=spelling):
            if self._is_editable_scalar(path):
                message = (
                    f"this key is built from {spelling(path[1:])}, so an edit of it replaces the resource"
                )
                hint = "use a fixed key, or make the field immutable with the XRD rule self == oldSelf"
                self._once(Rule.EDITABLE_KEY, path, piece, message, hint)

    def _is_editable_scalar(self, path: Path) -> bool:
        """Say whether a path is a single field of the XR that a user can edit.

        A field of a loop's item does not count, because such a field is what tells the item from the others.
        """
        if (
            path[:1] != XR
            or any(isinstance(step, Wild) for step in path)
            or not self._schema.is_editable(path[1:])
        ):
            return False
        return (self._schema.of(path[1:]) or {}).get("type") not in ("object", "array")


def _hazards(value: Value, rule: Rule) -> list[Hazard]:
    return sorted((one for one in value.hazards if one.rule is rule), key=lambda one: one.offset)


def _is_meta(document: Document) -> bool:
    api_version = document.literal("apiVersion") or ""
    return api_version.startswith("meta.") and "templating.fn.crossplane.io" in api_version


def _is_annotation(document: Document, path: Path) -> bool:
    """Say whether a path leads to an annotation. A macro may hold only part of a document, and so a shorter path."""
    above = path[:-1]
    return bool(path) and (
        above == ANNOTATIONS or (above in ((), ANNOTATIONS[1:]) and "kind" not in document.top)
    )
