"""The layout of the projects that Crossplane's and Upbound's command lines build.

They pack each folder of Go templates under functions/ into a function of its own. A step calls that function
by a name made from the project's repository and the folder, and needs no input.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from fn_templating.devtools.manifests.files import expect, files_below, read_documents

_FILE_NAMES = ("crossplane-project.yaml", "upbound.yaml")
_GO_ENDINGS = (".gotmpl", ".tmpl")
_LONGEST_NAME = 63


def folders_above(path: Path) -> Iterator[Path]:
    """Give the folder that a path is or lies in, and each folder above that. They are relative if the path is."""
    full = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would leave the project through a link.
    for folder in (full, *full.parents) if full.is_dir() else full.parents:
        yield folder if path.is_absolute() else Path(os.path.relpath(folder))


class CrossplaneProject(NamedTuple):
    """What we need from a crossplane-project.yaml or an upbound.yaml."""

    file: Path
    repository: str
    # These folders are relative to that of the file.
    pipeline_folders: list[str]
    functions_folder: str

    @classmethod
    def above(cls, path: Path) -> Self | None:
        for file in (folder / name for folder in folders_above(path) for name in _FILE_NAMES):
            for document in read_documents(file) if file.is_file() else ():
                if document.kind == "Project":
                    apis, operations, functions = (
                        (expect(document, str, "spec", "paths", name) or name).lstrip("/") or "."
                        for name in ("apis", "operations", "functions")
                    )
                    repository = expect(document, str, "spec", "repository") or ""
                    return cls(file, repository, [apis, operations], functions)
        return None


def function_folder(function: str, composition: Path) -> Path | None:
    """Find the folder of Go templates that a step's function is built from, if there is one."""
    project = CrossplaneProject.above(composition)
    if project:
        home: Path | None = project.file.parent / project.functions_folder
    else:
        home = next(
            (one for above in folders_above(composition) if (one := above / "functions").is_dir()), None
        )
    repository = project.repository if project else ""
    folders = [one for one in home.glob("[!.]*") if _is_named(function, one.name, repository)] if home else []
    folder = max(folders, key=lambda one: len(one.name), default=None)
    files = list(files_below(folder, ("",))) if folder else []
    return folder if files and all(file.name.endswith(_GO_ENDINGS) for file in files) else None


def _is_named(function: str, folder: str, repository: str) -> bool:
    if not repository:
        # All that is known is how the name ends. A published function, such as function-auto-ready, is not ours.
        return function.endswith(folder) and "function-" not in function.removesuffix(folder)
    host, _, rest = repository.partition("/")
    path = rest if "." in host or ":" in host or host == "localhost" else repository
    label = re.sub("[^a-z0-9-]", "", re.sub("[./:]", "-", f"{path}_{folder}"[:_LONGEST_NAME]))
    return function in (label.strip("-"), folder)
