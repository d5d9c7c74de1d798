"""Checks a step's input, and finds the templates that it names."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path as FieldPath
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.lint.files import Files, FoundObject
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Schema
from fn_templating.devtools.lint.sources import Embedded, Manifest, Source
from fn_templating.devtools.lint.unit import Unit
from fn_templating.devtools.manifests.files import Document
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function import input as model
from fn_templating.function.source.load import inline_files
from fn_templating.templates.files import File, digest, is_import_only
from fn_templating.templates.jinja.parse import Delimiters

Templates = dict[str, Source]


def config_map_templates(config_map: FoundObject) -> Templates:
    data = at(config_map.document.data, "data")
    names = sorted(name for name in data if isinstance(data[name], str)) if isinstance(data, dict) else []
    return {name: Embedded(config_map.manifest, config_map.document.part("data", name)) for name in names}


class StepReader:
    """Reads one step of ours. It reports the mistakes in the input, and gathers the templates into a unit."""

    def __init__(
        self,
        manifest: Manifest,
        given: Document,
        files: Files,
        roots: Sequence[Path],
        findings: Findings,
        project_roots: Sequence[Path],
    ) -> None:
        self._manifest, self._given, self._files, self._findings = manifest, given, files, findings
        self._roots, self._project_roots = roots, project_roots
        self._has_every_source = True
        # These are the ConfigMaps that this step's sources select.
        self.config_maps: list[FoundObject] = []

    def unit(self, schema: Schema, *, is_operation: bool) -> Unit | None:
        given = self._input()
        if given is None:
            return None
        unit = self._go(given) if isinstance(given, model.GoTemplate) else self._jinja(given, schema)
        unit.schema, unit.is_operation = schema, is_operation
        unit.missing_import = Severity.ERROR if self._has_every_source else None
        return unit

    def _report(
        self,
        rule: Rule,
        path: FieldPath,
        message: str,
        hint: str | None = None,
        severity: Severity | None = None,
    ) -> None:
        self._findings.add(
            rule, self._manifest, self._manifest.offset_of_field(self._given, *path), message, hint, severity
        )

    def _input(self) -> model.Input | None:
        """Validate the input and report its faults. Faulty fields are dropped, so that its templates are still
        linted.
        """
        given, faults = model.validate(self._given.data)
        for path, fault in faults:
            self._report(Rule.INVALID_INPUT, path, fault.message, fault.hint)
        if given is None:
            data = copy.deepcopy(self._given.data)
            for path, _ in faults:
                holder = at(data, *map(str, path[:-1]))
                if path[:1] in (("libraries",), ("delims",)):
                    self._has_every_source = False
                    data.pop("libraries" if path[0] == "libraries" else "kind", None)
                elif path and isinstance(holder, dict):
                    holder.pop(path[-1], None)
            given, _ = model.validate(data | {"apiVersion": model.API_VERSION})
        return given

    def _jinja(self, given: model.Template, schema: Schema) -> Unit:
        files, libraries = self._source(given, ())
        if files and all(map(is_import_only, files)):
            hint = "files whose names start with _ are only imported"
            self._report(Rule.INVALID_INPUT, (), "the source has no file to render", hint)
        for index, library in enumerate(given.libraries):
            for name, source in self._source(library, ("libraries", index))[0].items():
                if name in files or name in libraries:
                    self._report(
                        Rule.INVALID_INPUT, ("libraries", index), f"two sources both have a file '{name}'"
                    )
                libraries[name] = source
        if given.debug and schema.is_known and not at(schema.of(("status", "debug")), PRESERVES_UNKNOWN):
            from fn_templating.function.response.debug import XRD_LINES  # It brings in the whole post-pass.

            message = "debug is on, but the XRD does not declare status.debug as a free-form object"
            self._report(Rule.UNDECLARED_DEBUG, ("debug",), message, f"add to status.properties: {XRD_LINES}")
        return Unit(
            False, files, libraries, Delimiters(**vars(given.delims)) if given.delims else Delimiters()
        )

    def _go(self, given: model.GoTemplate) -> Unit:
        from fn_templating.function.steps.go import options_of  # It brings in the whole post-pass.

        self._check_ignored(given, self._given.data, ())
        try:
            options = options_of(given)
        except Fault as fault:
            self._report(Rule.INVALID_INPUT, ("options",), fault.message, fault.hint)
            options = options_of(given.model_copy(update={"options": None}))
        files: Templates = {}
        inline, folder = given.inline, given.file_system and given.file_system.dir_path
        if given.source in (None, "", "Inline") and inline and (inline.template or inline.templates):
            files = self._inline(inline, ("inline",))
        elif given.source in (None, "", "FileSystem") and folder:
            files = self._folder(folder, ("fileSystem", "dirPath"))
        elif given.source and not (given.source == "Environment" and given.environment):
            self._report(
                Rule.INVALID_INPUT, ("source",), f"input has source {given.source}, but no template for it"
            )
        return Unit(True, files, delimiters=Delimiters(left=options.left, right=options.right))

    def _check_ignored(self, parsed: BaseModel, data: dict[str, Any], path: FieldPath) -> None:
        """Report each field of a GoTemplate input that the function ignores."""
        fields = {str(field.alias): name for name, field in type(parsed).model_fields.items()}
        for key, value in data.items():
            if key in fields and isinstance(inner := getattr(parsed, fields[key]), BaseModel):
                self._check_ignored(inner, value, (*path, key))
            elif key not in fields and (path or key not in ("apiVersion", "kind", "metadata")):
                belongs_above = key in model.GoTemplate.model_fields
                hint = f"{key} belongs directly under input" if belongs_above else did_you_mean(key, fields)
                self._report(
                    Rule.IGNORED_INPUT,
                    (*path, key),
                    f"{path_text((*path, key), 'input')} has no effect",
                    hint,
                )

    def _source(self, source: model.Source, path: FieldPath) -> tuple[Templates, Templates]:
        """Give the files of a source: those that are rendered, and those that can only be imported."""
        match chosen := source.chosen:
            case model.Inline():
                return self._inline(chosen, (*path, "inline")), {}
            case model.FileSystem():
                return self._folder(chosen.dir_path, (*path, "fileSystem", "dirPath")), {}
            case model.ConfigMap():
                return self._config_map(chosen, (*path, "configMap"))
        self._has_every_source = False
        return {}, {}

    def _inline(self, inline: model.Inline | model.GoInline, path: FieldPath) -> Templates:
        found: Templates = {}
        for index, (name, _) in enumerate(inline_files(inline)):
            if isinstance(inline, model.Inline) and inline.files is not None:
                below: FieldPath = ("files", name)
            else:
                below = ("template",) if inline.template or inline.templates is None else ("templates", index)
            found[name] = Embedded(self._manifest, self._given.part(*path, *below))
        return found

    def _unread(self, path: FieldPath, what: str, hint: str, severity: Severity | None = None) -> None:
        self._has_every_source = False
        self._report(
            Rule.UNREAD_SOURCE, path, f"{what} was not found, so its templates are not linted", hint, severity
        )

    def _folder(self, folder: str, path: FieldPath) -> Templates:
        """Find and read a step's folder on this machine.

        The input gives its path in the function's pod, so ever shorter ends of that path are tried under each root.
        """
        parts = [part for part in folder.split("/") if part not in ("", ".", "..") and "\0" not in part]
        roots = self._roots or [
            Path(self._manifest.file).parent,
            Path(self._manifest.file).parent / "templates",
        ]
        tails = [parts[start:] for start in range(len(parts) + bool(self._roots))]
        # A project's roots are tried as render and build try them.
        below_root = parts[1:] if folder.startswith("/templates") else parts
        exact = [root.joinpath(*below_root) for root in (*self._roots, *self._project_roots)]
        likely = (root.joinpath(*tail) for tail in tails for root in roots)
        found = next((one for one in (*exact, *likely) if one.is_dir()), None)
        if found is None:
            beside = (one.name for wanted in exact for one in wanted.parent.glob("*/"))
            hint = did_you_mean(Path(folder).name, beside) or "say where it is with --template-root"
            # A project says where all its templates are, and render and build would fail.
            self._unread(path, f"the folder {folder}", hint, Severity.ERROR if self._project_roots else None)
            return {}
        try:
            return self._files.folder(found)
        except Fault as fault:
            self._report(Rule.INVALID_INPUT, path, fault.message, fault.hint)
            return {}

    def _config_map(self, wanted: model.ConfigMap, path: FieldPath) -> tuple[Templates, Templates]:
        found = next((one for one in self._files.objects if _is_selected(one.document.data, wanted)), None)
        if found is None:
            self._unread(path, "this ConfigMap", "give its manifest to lint too")
            return {}, {}
        self.config_maps.append(found)
        every = config_map_templates(found)
        actual = digest(File(name, found.document.data["data"][name]) for name in every)
        if wanted.sha256 and wanted.sha256.lower() != actual:
            message = f"the ConfigMap in {found.manifest.file} does not match this sha256"
            self._report(Rule.INVALID_INPUT, (*path, "sha256"), message, f"its digest is {actual}")
        for index, key in enumerate(wanted.keys or ()):
            if key not in every:
                message = f"the ConfigMap in {found.manifest.file} has no key '{key}'"
                self._report(Rule.INVALID_INPUT, (*path, "keys", index), message, did_you_mean(key, every))
        rendered = {name: one for name, one in every.items() if wanted.keys is None or name in wanted.keys}
        return rendered, {name: one for name, one in every.items() if name not in rendered}


def _is_selected(manifest: dict[str, Any], wanted: model.ConfigMap) -> bool:
    """Say whether a manifest is the wanted ConfigMap. It may have no namespace, as kubectl or kustomize can add it."""
    if manifest["kind"] != "ConfigMap" or at(manifest, "metadata", "namespace") not in (
        None,
        wanted.namespace,
    ):
        return False
    labels = (wanted.match_labels or {}).items()
    has_labels = all(at(manifest, "metadata", "labels", label) == value for label, value in labels)
    return has_labels and wanted.name in (None, at(manifest, "metadata", "name"))
