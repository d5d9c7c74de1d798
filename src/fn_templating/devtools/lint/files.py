"""Sorts the files that lint is given into manifests and templates."""

import re
import sys
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Manifest, Source
from fn_templating.devtools.manifests.compositions import OPERATION_KINDS
from fn_templating.devtools.manifests.crossplane_projects import folders_above
from fn_templating.devtools.manifests.definitions import XRD
from fn_templating.devtools.manifests.files import (
    Document,
    decoded_text,
    files_below,
    objects_in,
    parse_documents,
    read_text,
)
from fn_templating.devtools.manifests.project import source_of_built
from fn_templating.errors import Fault
from fn_templating.function.source.folder import read_folder

PIPELINE_KINDS = ("Composition", *OPERATION_KINDS)

STANDARD_INPUT = Path("-")

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_TEMPLATE_SUFFIXES = (*_JINJA_SUFFIXES, ".tmpl", ".tpl", ".gotmpl")
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_KINDS = (*PIPELINE_KINDS, XRD, "ConfigMap")
_OF_CROSSPLANE = re.compile(
    rf"""^(?:kind|\s*"kind"|- kind): *["']?({"|".join((*PIPELINE_KINDS, XRD))})\b""", re.M
)
_TAG = re.compile(r"(?<!\$)\{\{|\{%")
_IN_A_TAG = r"\{\{[^}]{0,200}"
_JINJA_SIGNS = re.compile(
    rf"\{{%[-+]?\s*[a-z]{{2}}|{_IN_A_TAG}(?<![$.\w])(xr|resources|values|environment)[.\[]|\btemplating\.fn\."
)
_GO_SIGNS = re.compile(rf"gotemplating\.fn\.|{_IN_A_TAG}(\.observed\b|:=|getComposite)|\{{\{{-?\s*end\b")
_HELM_SIGNS = re.compile(rf"{_IN_A_TAG}\.(Values|Release|Chart)\b")


class FoundObject(NamedTuple):
    """A Kubernetes object that lint has a use for, with the file that it is in."""

    manifest: Manifest
    document: Document


def likely_dialect(source: Source) -> str | None:
    """Guess the dialect of a template that was found without its step, or give None if nothing shows it.

    Any sign of Jinja wins, because Go's habits in a Jinja template are worth a finding.
    """
    if source.file.endswith(_JINJA_SUFFIXES) or _JINJA_SIGNS.search(source.text):
        return "jinja"
    return "go" if source.file.endswith(".gotmpl") or _GO_SIGNS.search(source.text) else None


def seems_template(text: str) -> bool:
    """Say whether text looks like a template for this function. Helm charts and alert rules have tags too."""
    return bool(
        _TAG.search(text) and (_JINJA_SIGNS.search(text) or re.search(r"\.observed\b|gotemplating", text))
    )


class Files:
    """Reads the files and folders that lint is given, and holds the objects and templates that it finds in them."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.objects: list[FoundObject] = []
        self.templates: dict[Path, Source] = {}
        # These files were named on the command line, rather than found in a folder.
        self.named: set[Path] = set()
        # The files that lie in the folder of some step.
        self.in_folders: set[Path] = set()
        # The text of each file, for excerpts.
        self.texts: dict[str, str] = {}
        # The folders of Helm charts whose own templates were passed over.
        self.charts: dict[Path, None] = {}
        # The kinds of the objects that are not lint's business.
        self.other_kinds: dict[str, None] = {}
        self._folders: dict[Path, dict[str, Source]] = {}

    def read(self, paths: Iterable[Path]) -> None:
        found: dict[Path, Path] = {}
        for path in paths:
            for file in (
                files_below(path, _TEMPLATE_SUFFIXES + _MANIFEST_SUFFIXES)
                if path != STANDARD_INPUT and path.is_dir()
                else [path]
            ):
                first = found.setdefault(file.resolve(), file)
                self.named.update([first] if file is path else [])
        for file in found.values():
            try:
                self._read(file, found)
            except Fault as fault:
                self.report(_name_of(file), fault)

    def folder(self, path: Path) -> dict[str, Source]:
        """The templates of a step's folder, by name. Steps that share a library get the same objects."""
        if path not in self._folders:
            found = {name: Source(str(path / name), text) for name, text in read_folder(".", [path])}
            self.texts |= {source.file: source.text for source in found.values()}
            self.in_folders |= {(path / name).resolve() for name in found}
            self._folders[path] = found
        return dict(self._folders[path])

    def report(self, file: str, fault: Fault) -> None:
        source = Source(file, self.texts.get(file, ""))
        line = fault.location.line if fault.location else 1
        if file not in self.texts:
            source = Source(file, "\n" * line)
        self._findings.add_fault(Rule.INVALID_FILE, source, source.offset(line), fault)

    def _read(self, file: Path, others: Container[Path]) -> None:
        name = _name_of(file)
        text = self.texts[name] = _standard_input() if file == STANDARD_INPUT else read_text(file)
        if file not in self.named and (source := source_of_built(file, text)) and source.resolve() in others:
            return  # Its findings are those of its source, where they can be mended.
        if (chart := chart_of(file)) and _is_helms(file, chart, text):
            self.charts[chart] = None
            return
        if file not in self.named and _HELM_SIGNS.search(text) and "templating.fn." not in text:
            return
        if file.suffix.lower() in _TEMPLATE_SUFFIXES or not self._read_manifest(file, Manifest(name, text)):
            self.templates[file] = Source(name, text)

    def _read_manifest(self, file: Path, manifest: Manifest) -> bool:
        """Read the objects in a YAML or JSON file. Give False, and keep none, if the file is a template instead."""
        text, is_named = manifest.text, file in self.named
        is_template = bool(_TAG.search(text)) if is_named else seems_template(text)
        is_crossplanes = _OF_CROSSPLANE.search(text) is not None
        try:
            documents = parse_documents(text, manifest.file)
        except Fault as fault:
            line = text[manifest.offset(fault.location.line) :].partition("\n")[0] if fault.location else ""
            holds_templates = re.search(r"^kind: *ConfigMap\b", text, re.M) and not _TAG.search(line)
            if _TAG.search(text) and not is_crossplanes and (not holds_templates or _has_bare_tag(text)):
                return False
            if _TAG.search(line):
                fault.hint = fault.hint or "if this is part of a Helm chart, lint the output of helm template"
            if is_named or is_crossplanes or is_template:
                raise
            return True
        count, is_scenario = len(self.objects), file.name.endswith(".test.yaml")
        must_be_valid = is_crossplanes or (is_named and not is_template and not is_scenario)
        self._add_objects(manifest, documents, reports_faults=must_be_valid)
        if is_crossplanes or not is_template or is_scenario:
            return True
        if len(self.objects) > count and not _has_bare_tag(text):
            return True
        del self.objects[count:]
        return False

    def _add_objects(
        self, manifest: Manifest, documents: Iterable[Document], *, reports_faults: bool
    ) -> None:
        for document in documents:
            try:
                for found in objects_in([document]):
                    if found.kind in _KINDS:
                        self.objects.append(FoundObject(manifest, found))
                    else:
                        self.other_kinds[found.kind] = None
            except Fault as fault:
                if reports_faults:
                    self.report(manifest.file, fault)


def chart_of(file: Path) -> Path | None:
    """The folder of the Helm chart that a file is part of."""
    above = () if file == STANDARD_INPUT else folders_above(file)
    return next((folder for folder in above if (folder / "Chart.yaml").is_file()), None)


def _is_helms(file: Path, chart: Path, text: str) -> bool:
    """Whether Helm renders the file, so that its tags are not this function's."""
    is_in_templates = (chart / "templates").resolve() in file.resolve().parents
    return bool(
        _HELM_SIGNS.search(text)
        or (is_in_templates and "{{" in text and not file.name.endswith(_JINJA_SUFFIXES))
    )


def _name_of(file: Path) -> str:
    return "<stdin>" if file == STANDARD_INPUT else str(file)


def _standard_input() -> str:
    return decoded_text(sys.stdin.buffer.read(), _name_of(STANDARD_INPUT))


def _has_bare_tag(text: str) -> bool:
    """Whether a tag stands where a ConfigMap of templates has none: at the margin, or in its own metadata."""
    return bool(re.search(r"^(\{[{%#]|metadata:.*(\n .*)*?\n  name(space)?: .*\{\{)", text, re.M))
