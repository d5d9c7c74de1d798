"""The project file, which names a repository's files once so that no command needs flags.

To add a setting, add a field to ProjectFile: the checks of the file and its JSON schema follow from it.
"""

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from fn_templating.data.nested import at
from fn_templating.devtools.manifests import compositions, definitions
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.crossplane_projects import CrossplaneProject, folders_above
from fn_templating.devtools.manifests.definitions import XRD, Definitions
from fn_templating.devtools.manifests.files import (
    SCENARIO_ENDINGS,
    Document,
    files_below,
    objects_in,
    parse_documents,
    read_documents,
    read_text,
)
from fn_templating.devtools.manifests.folders import Folders
from fn_templating.devtools.manifests.models import Strict, Text
from fn_templating.devtools.manifests.objects import Object
from fn_templating.errors import Fault, did_you_mean

FILE_NAME = "fn-templating.yaml"
# How each file that `build -o` writes begins.
BUILT_MARK = "# Do not edit. fn-templating build made this from "
PIPELINE_KINDS = ("Composition", *compositions.OPERATION_KINDS)
_DEFINED_KIND = (("spec", "group"), ("spec", "names", "kind"))


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


_ONE_OR_MORE = BeforeValidator(_as_list, json_schema_input_type=Text | list[Text])
Paths = Annotated[list[Text], _ONE_OR_MORE]


class Provided(Strict):
    """What a provider would write for a resource."""

    status: Object = Field(default={})
    connection: dict[str, str | int | float | bool] = Field(default={})


class ProjectFile(Strict):
    """A project of fn-templating. Paths count from this file, and folders are searched at any depth."""

    compositions: Paths = Field(default=["apis"], description="The Compositions and Operations.")
    xrds: Paths = Field(default=[], description="XRDs, besides those that lie among the Compositions.")
    template_roots: Paths = Field(
        default=["templates"], description="The folders that fileSystem.dirPath counts from."
    )
    crds: Paths = Field(default=[], description="The CRDs that composed resources are checked against.")
    required_resources: Paths = Field(
        default=[], description="Objects that functions can look up, such as EnvironmentConfigs."
    )
    credentials: Paths = Field(default=[], description="The Secrets that the steps' credentials name.")
    functions: Paths = Field(default=[], description="Manifests of other Functions that are running.")
    context: Object = Field(default={}, description="The initial context of every pipeline.")
    made_up: dict[str, Provided] = Field(
        default={}, description="By key or kind, values that a simulation uses in place of its own."
    )
    scenarios: Paths = Field(default=["."], description="Where test looks for *.test.yaml.")
    function_name: Text = Field(
        default="function-templating",
        description="The installed name of this function, which build gives to steps of functions/NAME.",
    )


@dataclass
class Project:
    """The objects of a project, each read when it is first asked for. A Project with no file is empty."""

    file: Path | None = None
    settings: ProjectFile = field(default_factory=ProjectFile)

    def paths(self, given: Iterable[str]) -> list[Path]:
        """Give the paths of a setting as seen from the working folder. A default that does not exist is left out."""
        if self.file is None:
            return []
        return [path for one in given if (path := Path(os.path.normpath(self.file.parent / one))).exists()]

    @property
    def template_roots(self) -> list[Path]:
        return self.paths(self.settings.template_roots)

    @property
    def source_paths(self) -> list[Path]:
        """The paths of the Compositions, of their templates, and of any fixtures that could be ConfigMap sources."""
        config_maps = find_files(self.paths(self.settings.required_resources), ("ConfigMap",))
        return [*self.paths(self.settings.compositions), *self.template_roots, *config_maps]

    @property
    def scenario_paths(self) -> list[Path]:
        return self.paths(self.settings.scenarios) or [Path()]

    @cached_property
    def pipelines(self) -> list[Document]:
        """The Compositions and Operations."""
        return self._objects(self.settings.compositions, PIPELINE_KINDS)

    @cached_property
    def xrds(self) -> list[Document]:
        return self._objects([*self.settings.compositions, *self.settings.xrds], (XRD,))

    @cached_property
    def crds(self) -> list[Document | ListedCrd]:
        paths = self.paths(self.settings.crds)
        return definitions.read_definitions(*find_files(paths, definitions.KINDS, self.template_roots))

    @cached_property
    def required_resources(self) -> list[Document]:
        return self._objects(self.settings.required_resources)

    @cached_property
    def credentials(self) -> list[Document]:
        return self._objects(self.settings.credentials, ("Secret",))

    @cached_property
    def functions(self) -> list[Document]:
        return self._objects(self.settings.functions, ("Function",))

    def users_of(self, paths: Iterable[Path]) -> list[Path]:
        """List the files of the Compositions and Operations that render templates at or below these paths."""
        given = [path.resolve() for path in paths]
        if not given:
            return []
        users: dict[Path, None] = {}
        for file in find_files(self.paths(self.settings.compositions), PIPELINE_KINDS, self.template_roots):
            # A file that is broken says nothing of its templates, and was not asked for.
            with contextlib.suppress(Fault):
                for owner in find_objects([file], PIPELINE_KINDS):
                    steps = map(Folders(owner, self.template_roots).located, compositions.steps_of(owner))
                    for folder in (step.folder.resolve() for step in steps if step.folder):
                        if any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in given):
                            users[file] = None
        return list(users)

    def composition_for(self, xr: Document) -> Document:
        return compositions.selected_for(xr, self.pipelines, Definitions(self.xrds))

    def check_is_only_xrd(self, xrd: Document) -> None:
        """Raise a fault if the project has another XRD for the same kind, with a different spec."""
        for other in self.xrds if any(xrd is one for one in self.xrds) else ():
            is_rival = all(at(other.data, *path) == at(xrd.data, *path) for path in _DEFINED_KIND)
            if is_rival and other.data["spec"] != xrd.data["spec"]:
                message = f"the XRD at {other.location()} defines {at(xrd.data, *_DEFINED_KIND[1])} too"
                raise xrd.fault(message, hint="remove one, or leave it out of the project's folders")

    def _objects(self, given: Iterable[str], kinds: tuple[str, ...] = ()) -> list[Document]:
        return find_objects(self.paths(given), kinds, skipped=self.template_roots)


def find_project(near: Path | None = None, *, or_crossplanes: bool = False) -> Project:
    """Find the project that `near` lies in, or else that of the working folder.

    With `or_crossplanes`, a project of Crossplane's or Upbound's CLI counts too. A command asks for that only when
    it was not given a Composition, since such a project was not written to give these commands defaults.
    """
    for start in (near, Path()) if near else (Path(),):
        for folder in folders_above(start):
            if (file := folder / FILE_NAME).is_file() and not _holds_manifests(file):
                return _read(file)
        if or_crossplanes and (other := CrossplaneProject.above(start)):
            return Project(other.file, ProjectFile(compositions=other.pipeline_folders))
    return Project()


def _holds_manifests(file: Path) -> bool:
    """Whether a file with the project file's name is really a manifest, such as the one that installs this function."""
    return re.search(r"^apiVersion:", read_text(file), re.MULTILINE) is not None


def _read(file: Path) -> Project:
    documents = read_documents(file)
    if len(documents) > 1:
        raise documents[1].fault("the project file takes one document")
    if not documents:
        return Project(file)
    document = documents[0]
    settings = ProjectFile.read(document, "the project file")
    for name, declared in ProjectFile.model_fields.items():
        if name in settings.model_fields_set and _ONE_OR_MORE in declared.metadata:
            _check_exist(document, str(declared.alias), getattr(settings, name))
    return Project(file, settings)


def _check_exist(document: Document, setting: str, paths: list[str]) -> None:
    for index, given in enumerate(paths):
        path = Path(document.file).parent / given
        if not os.path.exists(path):  # noqa: PTH110 - pathlib raises for a name that is too long.
            hint = did_you_mean(path.name, (beside.name for beside in path.parent.glob("*")))
            raise document.fault(f"{setting} names {given}, which does not exist", setting, index, hint=hint)


def source_of_built(file: Path, text: str) -> Path | None:
    """Give the file that `build -o` made this one from, or None if this is not a built file."""
    line = text.partition("\n")[0]
    if not line.startswith(BUILT_MARK):
        return None
    return Path(os.path.relpath(file.parent.resolve() / line.removeprefix(BUILT_MARK)))


def find_objects(
    paths: Iterable[Path], kinds: tuple[str, ...] = (), skipped: Iterable[Path] = ()
) -> list[Document]:
    """Read the objects of these kinds from files, and from folders at any depth. With no kinds, read them all."""
    found: list[Document] = []
    for file in find_files(paths, kinds, skipped):
        documents = parse_documents(read_text(file), str(file))
        objects = objects_in(one for one in documents if not kinds or one.kind or isinstance(one.data, list))
        found += (one for one in objects if not kinds or one.kind in kinds)
    return found


def find_compositions(paths: Collection[Path]) -> list[Document]:
    """Read the Compositions at these paths, and any XRDs that lie among them."""
    found = find_objects(paths, ("Composition", XRD))
    if paths and not any(one.kind == "Composition" for one in found):
        raise Fault(f"there is no Composition in {', '.join(map(str, paths))}")
    return found


def find_files(
    paths: Iterable[Path], kinds: tuple[str, ...] = (), skipped: Iterable[Path] = ()
) -> list[Path]:
    """The files that are named, and those in folders that mention one of the kinds.

    A repository has YAML that is no manifest, such as templates and Helm values, so the rest is never parsed.
    The search passes over built files, and any skipped folder that lies inside the one it was given.
    """
    mention = re.compile(rf"""\bkind["']?\s*:\s*["']?({"|".join(kinds)})\b""")
    avoided = [folder.resolve() for folder in skipped]

    def search(root: Path) -> Iterator[Path]:
        inside = [folder for folder in avoided if root.resolve() in folder.parents]
        for file in files_below(root):
            if file.name == FILE_NAME or file.name.endswith(SCENARIO_ENDINGS):
                continue
            if inside and any(map(file.resolve().is_relative_to, inside)):
                continue
            if mention.search(text := read_text(file)) and not text.startswith(BUILT_MARK):
                yield file

    found: dict[Path, Path] = {}
    for path in paths:
        for file in search(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())
