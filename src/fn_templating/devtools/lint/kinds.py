"""Judges the fields of composed resources by the definitions of their kinds."""

from collections.abc import Iterator

from fn_templating.data.kube.identity import MANIFEST, group_of, holds_manifest
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN
from fn_templating.data.yaml import scalars
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.layout import Layout
from fn_templating.devtools.lint.placement import ANNOTATIONS, Document, Entry
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Path, Schema, slip_of, spelling
from fn_templating.devtools.manifests.definitions import Definitions, Scope, ServedKind
from fn_templating.errors import did_you_mean
from fn_templating.templates.outline.lines import HOLE


class Kinds:
    """Finds the schema of each document's kind. If it is given no definitions, every schema allows any field."""

    def __init__(self, definitions: Definitions | None = None) -> None:
        self.definitions = definitions
        self._schemas: dict[tuple[str, str], Schema] = {}
        # The kinds that were asked for and have no definition.
        self.unknown: dict[str, None] = {}

    def of(self, document: Document, root: Path = ()) -> Schema:
        """Give the schema of a document, or of the object at the path `root` inside it."""
        api_version, kind = document.literal(*root, "apiVersion"), document.literal(*root, "kind")
        if self.definitions is None or not api_version or not kind or document.is_forked:
            return Schema()
        if (api_version, kind) not in self._schemas:
            definition = self.definitions.known({"apiVersion": api_version, "kind": kind})
            self._schemas[api_version, kind] = Schema(api_version, kind, definition, is_xr=False)
            self.unknown |= {} if definition else {kind: None}
        return self._schemas[api_version, kind]

    def objects(self, document: Document) -> Iterator[tuple[Path, Schema]]:
        """Yield the path and schema of a document, and of the manifest in it if it is an Object of
        provider-kubernetes.
        """
        root: Path = ()
        yield root, self.of(document)
        while holds_manifest(document.literal(*root, "apiVersion"), document.literal(*root, "kind")):
            root = (*root, *MANIFEST)
            yield root, self.of(document, root)


class WrittenFields:
    """Checks the kind, the fields and the enum values that a document writes against its definition."""

    def __init__(self, kinds: Kinds, layout: Layout, findings: Findings, *, is_go: bool) -> None:
        self._kinds, self._layout, self._findings, self._is_go = kinds, layout, findings, is_go

    def check(self, document: Document) -> None:
        for root, schema in self._kinds.objects(document):
            if schema.is_known:
                self._check_fields(document, root, schema)
                continue
            if schema.kind:
                self._check_type(document, root, schema.api_version, schema.kind)
            if self._kinds.definitions and (root or "kind" in document.top):
                self._check_any_kind(document, root)

    def _report(self, rule: Rule, position: int, message: str, hint: str | None, *, is_slip: bool) -> None:
        piece = self._layout.piece_at(position)
        if piece.is_sure or is_slip:
            # A Go template may have worked for years, if it never gets there.
            is_error = piece.is_sure and (is_slip or not (self._is_go and piece.is_conditional))
            severity = Severity.ERROR if is_error else Severity.WARNING
            self._findings.add(rule, *self._layout.origin(position), message, hint, severity)

    def _check_type(self, document: Document, root: Path, api_version: str, kind: str) -> None:
        """Report a version that is not served, or a kind or a group that looks like a typo of a known one."""
        definitions = self._kinds.definitions
        assert definitions is not None
        version_at, kind_at = (document.scalars[*root, name][0].position for name in ("apiVersion", "kind"))
        if definition := definitions.known({"apiVersion": api_version, "kind": kind}):
            message, hint = f"{kind} is not served in {api_version}", f"use {' or '.join(definition.schemas)}"
            self._report(Rule.UNKNOWN_KIND, version_at, message, hint, is_slip=False)
            return
        # Only some CRDs may have been given, so a kind that is not among them need not be wrong.
        group, names = group_of(api_version), definitions.names()
        for position, meant in (
            (kind_at, slip_of(kind, (other for its_group, other in names if its_group == group))),
            (
                version_at,
                slip_of(group, (other for other, its_kind in names if its_kind == kind), closeness=0.9),
            ),
        ):
            # A provider has a group of namespaced kinds beside each of its other groups.
            if meant and meant.replace(".m.", ".") != group.replace(".m.", "."):
                message, hint = (
                    f"no definition was given for {kind} in {api_version}",
                    f"did you mean '{meant}'?",
                )
                place = self._layout.origin(position)
                self._findings.add(Rule.UNKNOWN_KIND, *place, message, hint, Severity.WARNING)

    def _check_any_kind(self, document: Document, root: Path) -> None:
        """Check what every object has, whatever its kind: its metadata, its apiVersion and its kind."""
        anything = {"": {"properties": {}, PRESERVES_UNKNOWN: True}}
        kind = document.literal(*root, "kind") or "this object"
        self._check_fields(
            document, root, Schema("", kind, ServedKind("", kind, Scope.NAMESPACED, anything), is_xr=False)
        )
        lacking = [name for name in ("apiVersion", "kind") if document.text(*root, name) is None]
        for path, position, _ in document.entries:
            if path[:-1] == root and (meant := slip_of(str(path[-1]), lacking)):
                message = f"this object has {path[-1]}, but no {meant}"
                self._report(Rule.UNDECLARED_FIELD, position, message, None, is_slip=True)

    def _check_fields(self, document: Document, root: Path, schema: Schema) -> None:
        wrong: set[Path] = set()
        for entry in document.entries:
            path = entry.path[len(root) :]
            # Annotations are skipped, because ours may be lists or booleans, and the function takes those out.
            if entry.path[: len(root)] != root or path[:2] == ANNOTATIONS or not entry.is_placed:
                continue
            if (field := schema.of(path)) is None:
                if (first := schema.first_undeclared(path)) not in wrong or first == path:
                    self._undeclared(entry, first, schema)
                wrong.add(first)
            elif "enum" in field:
                self._check_choice(document, entry, path, field["enum"])

    def _undeclared(self, entry: Entry, path: Path, schema: Schema) -> None:
        if schema.has_wrong_shape(path):
            message, hint = f"in {schema.kind}, {schema.hint_for(path)}", None
        else:
            message, hint = f"{schema.kind} does not declare {spelling(path)}", schema.hint_for(path)
        self._report(Rule.UNDECLARED_FIELD, entry.position, message, hint, is_slip=schema.is_slip(path))

    def _check_choice(self, document: Document, entry: Entry, path: Path, choices: list[object]) -> None:
        words = [choice for choice in choices if isinstance(choice, str) and choice]
        for text, position in document.scalars.get(entry.path, ()):
            if words and HOLE not in text and text not in choices and isinstance(scalars.resolve(text), str):
                message = f"{spelling(path)} must be one of {', '.join(words)}"
                is_slip = slip_of(text, words) is not None
                self._report(
                    Rule.INVALID_VALUE, position, message, did_you_mean(text, words), is_slip=is_slip
                )
