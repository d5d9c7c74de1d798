"""Builds the files that the command was given."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.devtools.build.inlining import Inliner
from fn_templating.devtools.manifests.block_style import block_lines
from fn_templating.devtools.manifests.compositions import is_operation, steps_of
from fn_templating.devtools.manifests.files import Document, objects_in, parse_documents, read_text
from fn_templating.devtools.manifests.folders import Folders
from fn_templating.devtools.manifests.objects import Identity, identity
from fn_templating.devtools.manifests.project import PIPELINE_KINDS, Project, find_files, find_project
from fn_templating.devtools.manifests.rewriting import replaced, rewritten
from fn_templating.errors import Fault

# kubectl apply keeps a copy of an object in an annotation, which Kubernetes limits to this.
_MOST_BYTES_FOR_KUBECTL = 256 * 1024


class Options(NamedTuple):
    """The flags of the build command that affect the result."""

    template_roots: Sequence[Path] = ()
    function_name: str | None = None


class Built(NamedTuple):
    """The result of building one source file."""

    source: Path
    # Its path below the output folder.
    name: Path
    text: str
    notes: list[Fault]
    # The Compositions and Operations in it, and the folders of their templates.
    owners: list[Document]
    folders: list[Path]


def build(paths: Sequence[Path], options: Options) -> list[Built]:
    """Build each file below these paths that has a Composition or an Operation. With no path, build the project's."""
    if not paths:
        project = find_project(or_crossplanes=True)
        paths = project.paths(project.settings.compositions)
    built: dict[Path, Built] = {}
    for path in paths:
        skipped = [*options.template_roots, *find_project(path).template_roots]
        for file in find_files([path], PIPELINE_KINDS, skipped):
            if result := _build_file(file, _output_name(file, path), find_project(file), options):
                built.setdefault(file.resolve(), result)
            elif file == path:
                raise Fault(f"there is no Composition or Operation in {file}")
    if not built:
        raise Fault(f"there is no Composition or Operation in {', '.join(map(str, paths)) or 'the project'}")
    _note_namesakes(built.values())
    return list(built.values())


def _note_namesakes(built: Iterable[Built]) -> None:
    """Note the objects that have the same name. That is no fault, since they may be for different clusters."""
    seen: dict[Identity, Document] = {}
    for one in built:
        for owner in one.owners:
            named = identity(owner.data)
            if named.name and (first := seen.setdefault(named, owner)) is not owner:
                message = f"the {named} is also at {first.location()}, and a cluster keeps only one of them"
                one.notes.append(owner.fault(message, "metadata", "name"))


def _output_name(file: Path, given: Path) -> Path:
    """Give a file's path below the output folder. In a project, that is the same however the file was asked for."""
    project = find_project(file, or_crossplanes=True)
    for folder in (*project.paths(project.settings.compositions), given):
        if (full := file.parent.resolve() / file.name).parent.is_relative_to(folder.resolve()):
            return full.relative_to(folder.resolve())
    return Path(file.name)


def _build_file(file: Path, name: Path, project: Project, options: Options) -> Built | None:
    text = read_text(file)
    documents = parse_documents(text, str(file))
    notes: list[Fault] = []
    new_data, owners, folders_read = [], [], []
    for document in documents:
        steps: dict[int, Any] = {}
        for owner in _pipelines_in(document):
            owners.append(owner)
            folders = Folders(owner, [*options.template_roots, *project.template_roots])
            inliner = Inliner(folders, options.function_name or project.settings.function_name)
            # A Composition in Crossplane v1's Resources mode has no steps, and passes as it is.
            if not at(owner.data, "spec", "resources") or at(owner.data, "spec", "mode") == "Pipeline":
                steps |= {id(step.source.data): inliner.inlined(step) for step in steps_of(owner)}
            notes += [*inliner.notes, *_size_notes(owner, replaced(owner.data, steps))]
            folders_read += inliner.folders_read
        new_data.append(replaced(document.data, steps))
    if not owners:
        return None
    if file.suffix.lower() == ".json":
        # YAML's blocks are easier to review than JSON's strings, and JSON has no comments to keep.
        text = "---\n".join("".join(f"{line}\n" for line in block_lines(data)) for data in new_data)
        return Built(file, name.with_suffix(".yaml"), text, notes, owners, folders_read)
    return Built(file, name, rewritten(text, documents, new_data), notes, owners, folders_read)


def _pipelines_in(document: Document) -> Iterator[Document]:
    for found in objects_in([document] if document.kind or isinstance(document.data, list) else []):
        is_crossplanes = found.data["apiVersion"].startswith("apiextensions.crossplane.io/")
        if is_operation(found) or (found.kind == "Composition" and is_crossplanes):
            yield found


def _size_notes(owner: Document, data: Any) -> Iterator[Fault]:
    if len(json.dumps(data, ensure_ascii=False).encode()) > _MOST_BYTES_FOR_KUBECTL:
        yield owner.fault(f"this {owner.kind} is over 256 KiB when built, so it needs server-side apply")
