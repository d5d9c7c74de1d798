"""Lints the files and folders that the command was given."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fn_templating.data.nested import at
from fn_templating.devtools.lint.files import (
    PIPELINE_KINDS,
    Files,
    FoundObject,
    chart_of,
    likely_dialect,
    seems_template,
)
from fn_templating.devtools.lint.findings import Finding, Findings
from fn_templating.devtools.lint.keys import Keys
from fn_templating.devtools.lint.kinds import Kinds
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Schema
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.steps import StepReader, config_map_templates
from fn_templating.devtools.lint.templates import Parses, lint_templates
from fn_templating.devtools.lint.unit import Unit
from fn_templating.devtools.lint.xrds import Xrds
from fn_templating.devtools.manifests import definitions
from fn_templating.devtools.manifests.compositions import Step, steps_of
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.definitions import XRD, Definitions, read_definitions
from fn_templating.devtools.manifests.files import Document, of_kind, read_objects
from fn_templating.devtools.manifests.folders import embedded_folder, embedded_input
from fn_templating.devtools.manifests.project import Project, find_project
from fn_templating.errors import Fault, abridged, nearest
from fn_templating.function import input as model

_MOST_KINDS_NAMED = 10


class Report(NamedTuple):
    """What one run of lint found."""

    findings: list[Finding]
    # The text of each file, by the name that findings use.
    texts: dict[str, str]
    template_count: int
    # What was not checked, and why.
    notes: list[str]


def lint(
    paths: Sequence[Path],
    *,
    project: Project | None = None,
    xrds: Sequence[Path] = (),
    crds: Sequence[Path] = (),
    template_roots: Sequence[Path] = (),
    dialect: str | None = None,
    ignored: Iterable[str] = (),
) -> Report:
    """Lint files and folders. It raises a `Fault` if they hold nothing to lint.

    `dialect` is the dialect of the templates that no step among the files uses. Without it, each is guessed.
    """
    findings = Findings(ignored)
    files = Files(findings)
    files.read(paths)
    run = _Run(
        files,
        _read_xrds(xrds),
        read_definitions(*crds) if crds else None,
        template_roots,
        findings,
        project or Project(),
    )
    pipelines = [one for one in files.objects if one.document.kind in PIPELINE_KINDS]
    units = [unit for one in pipelines for unit in run.units_of(one)]
    run.check_xrds_fit()
    units += run.loose_units(dialect)
    parses: Parses = {}
    for unit in units:
        lint_templates(unit, findings, parses)
    for keys in dict.fromkeys(unit.keys for unit in units):
        keys.check(findings)
    if not (units or pipelines or findings.in_order() or files.charts):
        kinds = ", ".join({**dict.fromkeys(one.document.kind for one in files.objects), **files.other_kinds})
        raise Fault(
            f"there is no Composition, Operation or template in {', '.join(map(str, paths))}",
            hint=f"found only {kinds}" if kinds else None,
        )
    count = len({source for unit in units for source in (*unit.files.values(), *unit.libraries.values())})
    return Report(findings.in_order(), files.texts, count, run.notes())


def _read_xrds(paths: Sequence[Path]) -> list[Document]:
    found = []
    for path in paths:
        if not (xrds := of_kind(read_objects(path), definitions.KINDS)):
            raise Fault(f"{path} is empty: expected an XRD")
        Definitions(xrds)  # A fault in one that was asked for stops the run.
        found += xrds
    return found


class _Run:
    """Makes the units of one run: one for each of our steps, and more for the templates that no step uses."""

    def __init__(
        self,
        files: Files,
        xrds: list[Document],
        crds: list[Document | ListedCrd] | None,
        roots: Sequence[Path],
        findings: Findings,
        project: Project,
    ) -> None:
        self._project = project
        self._files, self._roots, self._findings = files, roots, findings
        self._given_xrds = xrds
        self._readers: list[StepReader] = []
        self._without_xrd: dict[str, None] = {}
        self._used_xrd = False
        found = [one.document for one in files.objects if one.document.kind == XRD]
        self._found_xrds = list(filter(self._is_sound, found))
        read = {Path(file).resolve() for file in files.texts}
        others = [xrd for xrd in project.xrds if Path(xrd.file).resolve() not in read]
        self._xrds = Xrds([*others, *self._found_xrds], xrds)
        self._kinds = Kinds()
        # In a project, render and test validate the kinds that they know without any CRD, so lint does too.
        if crds is not None or project.file:
            self._kinds = Kinds(Definitions([*project.crds, *self._xrds.undisputed(), *(crds or ())]))

    def _is_sound(self, xrd: Document) -> bool:
        try:
            Definitions([xrd])
        except Fault as fault:
            self._files.report(xrd.file, fault)
            return False
        return True

    def check_xrds_fit(self) -> None:
        """Raise a fault if XRDs were given, but no Composition is for a kind that they define."""
        if self._given_xrds and self._without_xrd and not self._used_xrd:
            message = f"the XRD does not define {', '.join(self._without_xrd)}, which compositeTypeRef names"
            raise self._given_xrds[0].fault(message, "spec", "names", "kind")

    def notes(self) -> list[str]:
        notes = [
            f"Helm's own templates in {chart} were not linted; use helm template {chart} | fn-templating lint -"
            for chart in self._files.charts
        ]
        if kinds := ", ".join(self._without_xrd):
            notes.append(f"no XRD for {kinds}, so the XR's fields were not checked; see --xrd")
        if kinds := ", ".join(abridged(sorted(self._kinds.unknown), _MOST_KINDS_NAMED)):
            notes.append(f"no definition was given for {kinds}, so their fields were not checked")
        return notes

    def units_of(self, pipeline: FoundObject) -> Iterator[Unit]:
        manifest, document = pipeline
        steps, keys = [], Keys(self._kinds)
        for step in self._steps(document):
            if _is_ours(step) or embedded_folder(step.source):
                steps.append(step)
            else:
                keys.add_step(step)
        is_operation = document.kind != "Composition"
        schema = self._schema(pipeline) if steps and not is_operation else Schema()
        # A folder that was given may hold several projects.
        own = find_project(Path(document.file))
        project = own if own.file else self._project
        for step in steps:
            if folder := embedded_folder(step.source):
                given, roots = (
                    dataclasses.replace(step.source, data=embedded_input(step.source, ".")),
                    [folder],
                )
            else:
                given, roots = step.source.part("input"), list(self._roots)
            reader = StepReader(manifest, given, self._files, roots, self._findings, project.template_roots)
            self._readers.append(reader)
            if unit := reader.unit(schema, is_operation=is_operation):
                yield dataclasses.replace(unit, keys=keys)
            else:
                keys.add_unknown()

    def _steps(self, document: Document) -> list[Step]:
        spec = document.data.get("spec")
        if not document.data["apiVersion"].partition("/")[0].endswith(".crossplane.io"):
            return []
        if document.kind == "Composition" and isinstance(spec, dict):
            if "resources" in spec and "pipeline" not in spec:
                return []
            # Pipeline is the default mode on Crossplane v2.
            document = dataclasses.replace(
                document, data=document.data | {"spec": {"mode": "Pipeline"} | spec}
            )
        try:
            return steps_of(document)
        except Fault as fault:
            self._files.report(document.file, fault)
            return []

    def _schema(self, composition: FoundObject) -> Schema:
        manifest, document = composition
        reference = ("spec", "compositeTypeRef")
        api_version, kind = (
            str(at(document.data, *reference, name) or "") for name in ("apiVersion", "kind")
        )
        definition = self._xrds.nearest(document, {"apiVersion": api_version, "kind": kind})
        if not api_version or not kind:
            message = "spec.compositeTypeRef needs apiVersion and kind"
        elif definition and api_version not in definition.schemas:
            message = f"the XRD in {definition.source.file} does not serve {api_version}"
        else:
            self._without_xrd |= {} if definition else {kind: None}
            self._used_xrd |= definition is not None
            return Schema(api_version, kind, definition)
        self._findings.add(
            Rule.INVALID_FILE, manifest, manifest.offset_of_field(document, *reference), message
        )
        return Schema(api_version, kind)

    def loose_units(self, dialect: str | None) -> Iterator[Unit]:
        """Make units of the templates that no step has used, one for each folder or ConfigMap and dialect."""
        schema = self._only_schema()
        for files, neighbours in (*self._config_maps(), *self._folders()):
            signs = {name: dialect or likely_dialect(source) for name, source in files.items()}
            in_chart = {
                name for name, one in files.items() if type(one) is Source and chart_of(Path(one.file))
            }
            usual = (
                "go" if (in_chart or "go" in signs.values()) and "jinja" not in signs.values() else "jinja"
            )
            for is_go in (False, True):
                own = {name: one for name, one in files.items() if ((signs[name] or usual) == "go") == is_go}
                others = neighbours | (files.keys() - own.keys())
                # Its step may bring libraries. In Go, a file on its own may use its neighbours' definitions.
                missing = None if is_go and others else Severity.WARNING
                unit = Unit(
                    is_go,
                    own,
                    schema=schema,
                    keys=Keys(self._kinds),
                    missing_import=missing,
                    neighbours=frozenset(others),
                )
                if is_go and own.keys() & in_chart:
                    for name, source in own.items():
                        yield dataclasses.replace(
                            unit, files={name: source}, missing_import=None, is_fragment=True
                        )
                elif own:
                    yield unit

    def _only_schema(self) -> Schema:
        """Give the schema for templates that have no Composition. It is known only if there is exactly one XRD."""
        xrds = self._given_xrds or ([] if self._readers else self._found_xrds)
        if len(xrds) != 1:
            return Schema()
        spec = xrds[0].data["spec"]
        version = next((one for one in spec["versions"] if one.get("referenceable")), spec["versions"][0])
        xr = {"apiVersion": f"{spec['group']}/{version['name']}", "kind": spec["names"]["kind"]}
        return Schema(xr["apiVersion"], xr["kind"], Definitions(xrds).of(xr))

    def _config_maps(self) -> Iterator[tuple[dict[str, Source], frozenset[str]]]:
        used = [one for reader in self._readers for one in reader.config_maps]
        for one in self._files.objects:
            if one.document.kind == "ConfigMap" and not any(one is other for other in used):
                templates = config_map_templates(one)
                # Among other things, a ConfigMap is more likely to be some program's settings.
                is_asked_for = Path(one.manifest.file) in self._files.named and not self._readers
                if templates and (is_asked_for or any(seems_template(t.text) for t in templates.values())):
                    yield templates, frozenset()

    def _folders(self) -> Iterator[tuple[dict[str, Source], frozenset[str]]]:
        """Yield the unused templates of each outermost folder, with the names of the other files beside them."""
        used = self._files.in_folders
        loose = {path: one for path, one in self._files.templates.items() if path.resolve() not in used}
        folders = {path.parent for path in loose}
        grouped: dict[Path, dict[str, Source]] = {}
        for path, source in sorted(loose.items()):
            top = next(parent for parent in reversed(path.parents) if parent in folders)
            grouped.setdefault(top, {})[path.relative_to(top).as_posix()] = source
        for top, files in grouped.items():
            beside = (path for pattern in ("*", "*/*") for path in top.glob(pattern))
            yield files, frozenset(path.relative_to(top).as_posix() for path in beside) - files.keys()


def _is_ours(step: Step) -> bool:
    """Say whether a step is meant for this function, even if its apiVersion is misspelt or missing."""
    if not step.input:
        return False
    if model.is_ours(step.input) or step.input.get("kind") == "GoTemplate":
        return True
    is_near = nearest(str(step.input.get("apiVersion")).partition(".")[0], ["templating"]) is not None
    return step.input.get("kind") == "Template" and (is_near or "templating" in step.function)
