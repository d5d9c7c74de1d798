"""Turning a step that reads folders into one that carries their files inline, and renders the same."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

from fn_templating.devtools.manifests.block_style import Commented
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.folders import Folders, embedded_folder
from fn_templating.devtools.manifests.objects import Object
from fn_templating.errors import Fault
from fn_templating.function import input as model
from fn_templating.function.source.folder import MissingFolder, read_folder
from fn_templating.function.source.load import inline_files
from fn_templating.function.steps.go import options_of
from fn_templating.limits import Budget, Limits
from fn_templating.templates.files import File, Files, is_import_only, normalised
from fn_templating.templates.jinja.parse import Delimiters
from fn_templating.templates.jinja.references import first_missing_file
from fn_templating.templates.program import GoProgram, JinjaOptions, JinjaProgram


class Inliner:
    """Rewrites the steps of one Composition or Operation."""

    def __init__(self, folders: Folders, function_name: str) -> None:
        self._folders, self._function_name = folders, function_name
        # The notes tell the author what could not be made inline.
        self.notes: list[Fault] = []
        self.folders_read: list[Path] = []

    def inlined(self, written: Step) -> Object:
        """Give the step's data, with its folder sources made inline."""
        data: Object = written.source.data
        step = self._folders.located(written)
        if step.input is None or not (model.is_ours(step.input) or step.input.get("kind") == "GoTemplate"):
            return data
        self.folders_read += filter(None, (step.folder, *step.library_folders))
        given, faults = model.validate(step.input)
        if given is None:
            path, fault = faults[0]
            raise fault.at(step.source.location("input", *path))
        try:
            data = data | {"input": Budget(Limits(seconds=math.inf)).run(lambda: self._input(step, given))}
        except Fault as fault:
            if fault.location:
                fault.location = step.place_in_folder(fault.location) or fault.location
                fault.add_note(f"in step {step.name} of {step.source.file}")
            raise fault.at(step.source.location("input")) from None
        if embedded_folder(written.source):
            data["functionRef"] = data["functionRef"] | {"name": self._function_name}
        return data

    def _input(self, step: Step, given: model.Template | model.GoTemplate) -> Object:
        return self._jinja(step, given) if isinstance(given, model.Template) else self._go(step, given)

    def _read(self, folder: str, *, as_in_go: bool = False) -> list[File]:
        try:
            files = read_folder(folder, self._folders.roots, as_in_go=as_in_go)
        except MissingFolder as fault:
            roots = ", ".join(map(str, self._folders.roots))
            fault.hint = f"it was looked for in {roots}; add to them with templateRoots or --template-root"
            raise
        return [File(name, _clean(text)) for name, text in files]

    def _go(self, step: Step, given: model.GoTemplate) -> Object:
        written: Object = step.input or {}
        source = given.source or ("Inline" if given.inline else "FileSystem")
        if source != "FileSystem" or not (given.file_system and (folder := given.file_system.dir_path)):
            return step.source.data["input"]  # type: ignore[no-any-return]
        files = self._read(folder, as_in_go=True)
        if not files:
            raise Fault(f"the folder {folder} has no templates")
        GoProgram(Files(tuple(files)), options_of(given))  # What cannot compile must not reach a cluster.
        return _with_inline(written, {"templates": [Commented(text, name) for name, text in files]})

    def _jinja(self, step: Step, given: model.Template) -> Object:
        written: Object = step.source.data["input"]
        sources: list[model.Source] = [given, *given.libraries]
        read = [self._files_of(step, source) for source in sources]
        if not any(isinstance(source.chosen, model.FileSystem) for source in sources):
            return written
        used = _used(read, Delimiters(**vars(given.delims)) if given.delims else Delimiters())
        libraries = [
            _with_inline(library, _by_name(files or (), used))
            if isinstance(source.chosen, model.FileSystem)
            else library
            for library, source, files in zip(
                written.get("libraries", ()), sources[1:], read[1:], strict=True
            )
        ]
        if isinstance(given.chosen, model.FileSystem):
            main, importable = _main_source(read[0] or ())
            written = _with_inline(written, main)
            libraries += [{"inline": importable}] if importable else []
        return written | ({"libraries": libraries} if libraries else {})

    def _files_of(self, step: Step, source: model.Source) -> Sequence[File] | None:
        """Give the files of a source, or None if only a cluster has them."""
        match chosen := source.chosen:
            case model.Inline():
                return inline_files(chosen)
            case model.FileSystem():
                return self._read(chosen.dir_path)
        where = "a ConfigMap" if isinstance(chosen, model.ConfigMap) else "the environment"
        self.notes.append(step.source.fault(f"step {step.name} still reads templates from {where}", "input"))
        return None


def _clean(text: str) -> str:
    """Normalise a file's text as the function would, so that a checkout on Windows builds the same bytes."""
    clean = normalised(text)
    # The function drops one byte order mark. If the file had two, one is put back so that the other survives.
    return "\ufeff" + clean if clean.startswith("\ufeff") else clean


def _used(read: list[Sequence[File] | None], delimiters: Delimiters) -> Collection[str]:
    """Name the files that the step could use. This compiles the step, so a broken one is never built.

    `read` has the files of the main source and then of each library, or None where they are not known.
    """
    main, *libraries = read
    known = tuple(file for files in libraries for file in files or ())
    if main is not None:
        program = JinjaProgram(Files(tuple(main), known), JinjaOptions(delimiters))
        if None not in libraries:
            trees = program.reachable_files()
            rendered = [name for name, _ in main if not is_import_only(name)]
            if fault := first_missing_file(rendered, program.sources, trees):
                raise program.located(fault)
            return trees
    return {file.name for file in known}


def _by_name(files: Sequence[File], used: Collection[str]) -> Object:
    return {"files": {name: text for name, text in sorted(files) if name in used}}


def _main_source(files: Sequence[File]) -> tuple[Object, Object | None]:
    """Give the inline source for a folder, and any library that must go with it.

    A folder renders net/a.j2 before net.j2, but inline.files renders them the other way round. Where the two orders
    differ, the source is a list, which keeps the order. A library then has the same files under their names, so that
    imports still work.
    """
    by_name = _by_name(files, {file.name for file in files})
    rendered = [file for file in files if not is_import_only(file.name)]
    if rendered == sorted(rendered):
        return by_name, None
    return {"templates": [Commented(text, name) for name, text in rendered]}, by_name


def _with_inline(source: Object, inline: Object) -> Object:
    """Copy a source, with `inline` in the place of `fileSystem`."""
    changed = {
        "fileSystem": ("inline", inline),
        "source": ("source", "Inline" if source.get("source") else None),
    }
    pairs = (changed.get(key, (key, value)) for key, value in source.items() if key != "inline")
    return dict(pairs)
