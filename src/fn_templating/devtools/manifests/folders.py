"""Finding a step's template folders on the author's machine, although the step names them as a pod sees them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.crossplane_projects import function_folder
from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import Object, patched
from fn_templating.function.input import GO_API_VERSION, is_ours
from fn_templating.function.settings import Settings


def embedded_folder(step: Document) -> Path | None:
    """Find the folder under functions/ that a step renders. There is none if the step's input names a source."""
    if at(step.data, "input", "source") or at(step.data, "input", "kind") == "Template":
        return None
    return function_folder(str(at(step.data, "functionRef", "name")), Path(step.file))


def embedded_input(step: Document, dir_path: str) -> Object:
    """Make the GoTemplate input for a step that renders a folder under functions/."""
    source = {"source": "FileSystem", "fileSystem": {"dirPath": dir_path}}
    return (expect(step, dict, "input") or {}) | {"apiVersion": GO_API_VERSION, "kind": "GoTemplate"} | source


class Folders:
    """The template roots of one Composition or Operation. They are the given ones, and then `templates` beside it."""

    def __init__(self, subject: Document, given: Sequence[Path]) -> None:
        beside = Path(subject.file).parent / "templates"
        self._local = (*given, *([beside] if beside.is_dir() else ()))
        self._embedded: list[Path] = []

    @property
    def roots(self) -> tuple[Path, ...]:
        """The roots that are needed by the steps that have been located so far."""
        return (*(self._local or Settings.template_roots), *self._embedded)

    def located(self, step: Step) -> Step:
        """Give the step an input that finds its folders under these roots."""
        if folder := embedded_folder(step.source):
            self._embedded.append(folder)
            return replace(step, input=embedded_input(step.source, str(folder.resolve())), folder=folder)
        if self._local and step.input and is_ours(step.input):
            given = _rerooted(step.input)
            libraries = given["libraries"] if isinstance(given.get("libraries"), list) else ()
            found = tuple(filter(None, map(self._folder_of, libraries)))
            return replace(step, input=given, folder=self._folder_of(given), library_folders=found)
        return step

    def _folder_of(self, source: Any) -> Path | None:
        name = at(source, "fileSystem", "dirPath")
        if not isinstance(name, str) or at(source, "source") not in (None, "", "FileSystem"):
            return None
        # pathlib raises for a name that is too long.
        return next((root / name for root in self._local if os.path.exists(root / name)), None)  # noqa: PTH110


def _rerooted(source: Any) -> Any:
    """Make the folders that an input names relative, so that /templates/app is looked for as app under each root."""
    if isinstance(libraries := at(source, "libraries"), list):
        source = source | {"libraries": list(map(_rerooted, libraries))}
    folder, (root,) = at(source, "fileSystem", "dirPath"), Settings.template_roots
    if isinstance(folder, str) and PurePosixPath(folder).is_relative_to(root.as_posix()):
        return patched(
            source, {"fileSystem": {"dirPath": str(PurePosixPath(folder).relative_to(root.as_posix()))}}
        )
    return source
