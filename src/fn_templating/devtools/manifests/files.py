"""Reading and writing users' files. Every command does that through this module, so all treat a file alike."""

import io
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fn_templating.data.values.absent import Path as FieldPath
from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import type_name
from fn_templating.data.yaml import YamlFault, load, tree
from fn_templating.errors import Fault, Location
from fn_templating.limits import MIB, Budget, Limits

_Item = TypeVar("_Item")

_METADATA_TYPES = {"name": str, "generateName": str, "namespace": str, "generation": float}
_LIKELY_CAUSES = {
    r"^ *\t": "indent with spaces, not tabs",
    "\xa0": "there is a no-break space on or above this line",
    r"\{[{%]": "indent all of a template, its tags and --- too, under `template: |`; "
    "a Helm chart must go through helm template first",
}
SCENARIO_ENDINGS = (".test.yaml", ".test.yml")
_SUFFIXES = (".yaml", ".yml", ".json")
# A provider's CRDs, or a dump of 2,000 live objects, are far larger than anything a template makes.
_FILE_LIMITS = Limits(seconds=math.inf, value_bytes=64 * MIB, memory_bytes=4096 * MIB)
# JSON writes an emoji as two escapes, which YAML refuses.
_ESCAPE_OR_SURROGATE_PAIR = re.compile(r"(\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\.", re.ASCII)


@dataclass(frozen=True, slots=True)
class Document:
    """Data from a file, with the YAML nodes that tell which line each field is on."""

    data: Any
    file: str
    node: tree.Node

    @property
    def kind(self) -> str:
        return str(self.data.get("kind", "")) if isinstance(self.data, dict) else ""

    def part(self, *path: str | int) -> "Document":
        """Give the part at a path as a Document of its own. The path must exist."""
        data = self.data
        for step in path:
            data = data[step]
        return Document(data, self.file, self.nodes_at(path)[1])

    def location(self, *path: str | int) -> Location:
        """Give the line of the field at a path. If there is no such field, give that of its nearest parent."""
        return Location(self.file, tree.line_of(self.nodes_at(path)[0]) + 1)

    def fault(self, message: str, *path: str | int, hint: str | None = None) -> Fault:
        return Fault(message, hint=hint, at=self.location(*path))

    def nodes_at(self, path: Iterable[str | int]) -> tuple[tree.Node, tree.Node]:
        """Give the nodes of a field's key and of its value."""
        found = self.node, self.node
        for step in path:
            node = found[1]
            if isinstance(node, tree.Mapping):
                pairs = [pair for pair in node.pairs() if getattr(pair[0], "value", None) == step]
            elif isinstance(node, tree.Sequence) and isinstance(step, int):
                pairs = [(item, item) for item in node.children[step : step + 1]]
            else:
                pairs = []
            if not pairs:
                break
            found = pairs[-1]
        return found


def read_text(path: Path) -> str:
    try:
        return decoded_text(path.read_bytes(), str(path))
    except OSError as error:
        raise Fault(f"cannot read {path}: {error.strerror}") from error


def decoded_text(content: bytes, file: str) -> str:
    """Decode a file's bytes, dropping a byte order mark and turning every line break into a line feed."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Fault("this is not UTF-8", hint="save the file as UTF-8", at=Location(file, line)) from error


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from error


def parse_documents(text: str, file: str) -> list[Document]:
    """Parse the YAML or JSON documents in a text, and leave out the empty ones."""

    def parse(source: str) -> list[Document]:
        return [Document(load.to_data(root), file, root) for root in tree.parse(source)]

    documents = _parsed(text, file, parse)
    return [document for document in documents if document.data is not None]


def read_in_bulk(path: Path) -> list[Any]:
    """Read the data of every object in a file or below a folder.

    It keeps no line numbers, since those take ten times the memory.
    """
    found: list[Any] = []

    def take(file: str, node: tree.Node) -> None:
        _check_is_one_object(file, node)
        if (data := load.to_data(node)) is not None:
            found.extend(one.data for one in objects_in([Document(data, file, node)]))

    for file in files_below(path) if path.is_dir() else [path]:
        _parsed(read_text(file), str(file), partial(tree.parse, take=partial(take, str(file))))
    return found


def _check_is_one_object(file: str, node: tree.Node) -> None:
    """Refuse several objects with no --- between them, as `kubectl get >> file` writes them.

    Only the last would be read. Lists that are appended like that are fine, since all their items are read.
    """
    pairs = node.pairs() if isinstance(node, tree.Mapping) else ()
    kinds = [value for key, value in pairs if getattr(key, "value", None) == "kind"]
    if len(kinds) > 1 and not all(getattr(kind, "value", "").endswith("List") for kind in kinds):
        place = Location(file, tree.line_of(kinds[1]) + 1)
        raise Fault("this document holds several objects", hint="put a line of --- between them", at=place)


def _parsed(text: str, file: str, parse: Callable[[str], list[_Item]]) -> list[_Item]:
    """Call `parse` on a file's text, within the limits for files. Any fault is given its place in the file."""
    if file.lower().endswith(".json"):
        text = _ESCAPE_OR_SURROGATE_PAIR.sub(lambda m: json.loads(f'"{m[1]}"') if m[1] else m[0], text)
    try:
        return Budget(_FILE_LIMITS).run(partial(parse, text))
    except YamlFault as fault:
        # libyaml's message does not name the likely causes, so the lines near the fault are searched for them.
        near = "\n".join(text.split("\n")[max(fault.line - 1, 0) : fault.line + 1])
        likely = (hint for pattern, hint in _LIKELY_CAUSES.items() if re.search(pattern, near, re.MULTILINE))
        fault.hint = fault.hint or next(likely, None)
        raise fault.at(Location(file, fault.line + 1)) from None
    except (Fault, ValueError) as error:
        if isinstance(error, Fault) and error.location:
            raise
        raise Fault(f"{file}: {error}") from error


def files_in(path: Path) -> list[Path]:
    """List the YAML and JSON files directly inside a folder, in name order. For a file, list just that file."""
    files = [path]
    if path.is_dir():
        files = [file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in _SUFFIXES]
        if not files:
            raise Fault(f"the folder {path} has no .yaml, .yml or .json file")
    return files


def read_documents(path: Path) -> list[Document]:
    return [document for file in files_in(path) for document in parse_documents(read_text(file), str(file))]


def files_below(root: Path, endings: tuple[str, ...] = _SUFFIXES) -> Iterator[Path]:
    """Give the files with these endings at any depth of a folder, in name order. Names that start with a dot are
    skipped.
    """
    for folder, below, names in os.walk(root):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(endings) and not name.startswith("."):
                yield Path(folder, name)


def objects_in(documents: Iterable[Document]) -> Iterator[Document]:
    """Give the Kubernetes objects in the documents. A list, such as `kubectl get -o yaml` prints, gives its items."""
    for document in documents:
        data = document.data
        if isinstance(data, list):
            yield from objects_in(document.part(index) for index in range(len(data)))
        elif not isinstance(data, dict):
            raise document.fault(f"expected a Kubernetes object, found {type_name(data)}")
        elif document.kind.endswith("List") and "items" in data:
            yield from objects_in([document.part("items")] if data["items"] else [])
        else:
            _check_object(document)
            yield document


def _check_object(document: Document) -> None:
    for field in ("apiVersion", "kind"):
        if not (document.data.get(field) and isinstance(document.data[field], str)):
            raise document.fault(f"this is not a Kubernetes object: it has no {field}", field)
    check_metadata(document)


def check_metadata(document: Document) -> None:
    """Check the types in the metadata of an object, or of a patch of one."""
    for field, kind in _METADATA_TYPES.items():
        expect(document, kind, "metadata", field)
    for field in ("labels", "annotations"):
        for key in expect(document, dict, "metadata", field) or ():
            expect(document, str, "metadata", field, key)
    for index in range(len(expect(document, list, "metadata", "managedFields") or ())):
        path = "metadata", "managedFields", index, "fieldsV1"
        _check_field_set(document, expect(document, dict, *path) or {}, path)


def _check_field_set(document: Document, fields: dict[str, Any], path: FieldPath) -> None:
    for name, below in fields.items():
        if below is not None and below != {}:
            _check_type(document, below, dict, (*path, name))
            _check_field_set(document, below, (*path, name))


def expect(document: Document, kind: type, *path: str | int, required: bool = False) -> Any:
    """Give the value at a path, or None. If it has the wrong type, raise a fault that cites its line.

    A `kind` of float accepts any number.
    """
    value = document.data
    for depth, step in enumerate(path):
        if value is None:
            break
        _check_type(document, value, list if isinstance(step, int) else dict, path[:depth])
        value = value[step] if isinstance(step, int) else value.get(step)
    if required and not value:
        raise document.fault(f"{path_text(path)} is missing or empty", *path)
    if value is not None:
        _check_type(document, value, kind, path)
    return value


def _check_type(document: Document, value: object, kind: type, path: FieldPath) -> None:
    if not (type(value) is kind or (type(value), kind) == (int, float)):
        hint = "quote it" if kind is str and isinstance(value, int | float) else None
        message = f"{path_text(path)} must be {type_name(kind())}, not {type_name(value)}"
        raise document.fault(message, *path, hint=hint)


def read_objects(*paths: Path) -> list[Document]:
    """Read every Kubernetes object in these files and folders."""
    return [found for path in paths for found in objects_in(read_documents(path))]


def only(objects: list[Document], wanted: str, source: object) -> Document:
    """Give the one object in the list, or raise a fault. `wanted` and `source` describe it and its file in that
    fault.
    """
    if not objects:
        raise Fault(f"{source} is empty: expected {wanted}")
    if len(objects) > 1:
        kinds = ", ".join(dict.fromkeys(found.kind for found in objects))
        raise objects[1].fault(f"expected {wanted} alone, found {len(objects)} objects ({kinds})")
    return objects[0]


def of_kind(objects: list[Document], kinds: tuple[str, ...]) -> list[Document]:
    """Keep the objects of these kinds. It is a fault if there are objects and none has such a kind."""
    found = [candidate for candidate in objects if candidate.kind in kinds]
    if objects and not found:
        raise objects[0].fault(f"expected kind {' or '.join(kinds)}, found {objects[0].kind}", "kind")
    return found
