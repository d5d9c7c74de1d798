"""Reading Compositions, Operations and XRs, and choosing the Composition for an XR.

They are checked only as far as is needed to run them.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fn_templating.data.nested import at
from fn_templating.data.yaml import tree
from fn_templating.devtools.manifests.definitions import XRD, Definitions, Scope
from fn_templating.devtools.manifests.files import Document, expect, only
from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    Object,
    identity,
    machinery,
    patched,
)
from fn_templating.errors import Fault, Location

OPERATION_KINDS = ("Operation", "CronOperation", "WatchOperation")
_NOT_XRS = ("Composition", "Function", XRD, *OPERATION_KINDS)


@dataclass(frozen=True)
class Step:
    """One step of a pipeline."""

    name: str
    function: str
    input: Object | None
    # The Secret behind each of its credentials.
    credentials: dict[str, Identity]
    required_resources: list[Object]
    required_schemas: list[Object]
    source: Document
    # Where its fileSystem sources lie on this machine, once they have been looked for.
    folder: Path | None = None
    library_folders: tuple[Path, ...] = ()

    def place_in_folder(self, location: Location | None) -> Location | None:
        """Add the file's full path to a location, if that file is in a folder. Many folders have files of one name."""
        if location is None:
            return None
        folders = filter(None, (self.folder, *self.library_folders))
        files = (folder / location.file if folder.is_dir() else folder for folder in folders)
        return next((location._replace(path=str(file)) for file in filter(os.path.isfile, files)), None)

    def place_in_file(self, location: Location | None, sources: Mapping[str, str]) -> Location | None:
        """Give the place of a template's line in the file that its author edits: the Composition, or a file in a
        folder.
        """
        node = self.inline_template(location, sources)
        if location is None or node is None:
            return self.place_in_folder(location)
        # Only a literal block keeps the template's lines apart.
        offset = location.line if node.style == "|" else 0
        return Location(self.source.file, tree.line_of(node) + 1 + offset)

    def inline_template(self, location: Location | None, sources: Mapping[str, str]) -> tree.Scalar | None:
        """Find the YAML string in this step that holds the template which `location` is in."""
        nodes = [self.source.node]
        for node in nodes:
            if isinstance(node, tree.Collection):
                nodes += node.children
            elif location and node.value == sources.get(location.file):
                return node
        return None


def steps_of(document: Document) -> list[Step]:
    """Read the steps of a Composition or an Operation."""
    scheduled = document.kind in OPERATION_KINDS[1:]
    spec = ("spec", "operationTemplate", "spec") if scheduled else ("spec",)
    # Crossplane v2 defaults the mode to Pipeline, and v1 to a list of resources.
    default_mode = "Resources" if expect(document, list, *spec, "resources") else "Pipeline"
    if (expect(document, str, *spec, "mode") or default_mode) != "Pipeline":
        raise document.fault(
            f"this {document.kind} is not in Pipeline mode, so it runs no function",
            *spec,
            "mode",
            hint="set spec.mode: Pipeline and list the steps under spec.pipeline",
        )
    count = len(expect(document, list, *spec, "pipeline", required=True))
    steps: dict[str, Step] = {}
    for index in range(count):
        step = _step(document, (*spec, "pipeline", index))
        if steps.setdefault(step.name, step) is not step:
            raise step.source.fault(f"two steps are named {step.name}", "step")
    return list(steps.values())


def _step(document: Document, path: tuple[str | int, ...]) -> Step:
    def text(*below: str | int) -> str:
        return str(expect(document, str, *path, *below, required=True))

    def indices(*below: str) -> range:
        return range(len(expect(document, list, *path, *below) or ()))

    def requirements(field: str) -> list[Object]:
        for index in indices("requirements", field):
            entry = ("requirements", field, index)
            for name in ("requirementName", "apiVersion", "kind"):
                text(*entry, name)
            for name in ("name", "namespace"):
                expect(document, str, *path, *entry, name)
            for label in expect(document, dict, *path, *entry, "matchLabels") or ():
                expect(document, str, *path, *entry, "matchLabels", label)
        return expect(document, list, *path, "requirements", field) or []

    credentials = {
        text("credentials", index, "name"): Identity(
            "v1",
            "Secret",
            text("credentials", index, "secretRef", "namespace"),
            text("credentials", index, "secretRef", "name"),
        )
        for index in indices("credentials")
        if expect(document, str, *path, "credentials", index, "source") == "Secret"
    }
    return Step(
        text("step"),
        text("functionRef", "name"),
        expect(document, dict, *path, "input"),
        credentials,
        requirements("requiredResources"),
        requirements("requiredSchemas"),
        document.part(*path),
    )


def is_operation(document: Document) -> bool:
    return document.kind in OPERATION_KINDS and document.data["apiVersion"].startswith("ops.crossplane.io/")


def companions(objects: list[Document]) -> list[Document]:
    """Give the objects in an XR's file that cannot be the XR, such as a Secret with its password."""
    found = [one for one in objects if one.data["apiVersion"] == "v1" or one.kind == "EnvironmentConfig"]
    return found if len(found) < len(objects) else []


def the_xr(objects: list[Document], source: object) -> Document:
    others = companions(objects)
    objects = [one for one in objects if one not in others]
    for found in objects:
        if found.kind in _NOT_XRS and found.data["apiVersion"].partition("/")[0].endswith(".crossplane.io"):
            hint = "the XR comes first, then the Composition, then the Functions"
            raise found.fault(f"expected an XR, found a {found.kind}", "kind", hint=hint)
    xr = only(objects, "one XR", source)
    expect(xr, str, "metadata", "name", required=True)
    expect(xr, dict, "spec")
    return xr


def composition_for(xr: Document, objects: list[Document], source: object) -> Document:
    """Give the one Composition among the objects, and check that Crossplane could select it for the XR."""
    compositions = [found for found in objects if found.kind == "Composition"]
    if objects and not compositions:
        raise objects[0].fault(f"expected a Composition, found kind {objects[0].kind}", "kind")
    composition = only(compositions, "one Composition", source)
    for field in ("kind", "apiVersion"):
        wanted = expect(composition, str, "spec", "compositeTypeRef", field, required=True)
        if wanted != xr.data[field]:
            raise composition.fault(
                f"compositeTypeRef.{field} is {wanted}, but the XR in {xr.file} has {xr.data[field]}",
                *("spec", "compositeTypeRef", field),
                hint="if it is a claim, give its XRD"
                if field == "kind" and identity(xr.data).namespace
                else None,
            )
    for parent in (("spec",), ("spec", "crossplane")):
        selector = (*parent, "compositionSelector", "matchLabels")
        for label, value in (expect(xr, dict, *selector) or {}).items():
            if at(composition.data, "metadata", "labels", label) != value:
                message = f"the Composition in {composition.file} does not match the selector's label {label}"
                raise xr.fault(message, *selector, label)
    return composition


def selected_for(xr: Document, compositions: list[Document], definitions: Definitions) -> Document:
    """Give the project's Composition that Crossplane would select for the XR, or raise a fault if there is none."""
    try:
        found = chosen_for(xr.data, compositions, definitions)
    except Fault as fault:
        raise fault.at(xr.location("spec")) from None
    if found is None:
        message = f"the project has no Composition for {xr.kind} in {xr.data['apiVersion']}"
        raise xr.fault(
            message, "kind", hint="name its file, or list it under compositions in the project file"
        )
    return found


def chosen_for(xr: Object, compositions: Iterable[Document], definitions: Definitions) -> Document | None:
    """Give the Composition that Crossplane would select for the XR, or None if none is for its kind.

    If several fit, Crossplane picks one at random. Here that is a fault.
    """

    def name_of(composition: Document) -> str:
        return identity(composition.data).name

    wanted = {field: xr[field] for field in ("apiVersion", "kind")}
    of_its_kind = [one for one in compositions if at(one.data, "spec", "compositeTypeRef") == wanted]
    if not of_its_kind:
        return None
    definition = definitions.of(xr)
    xrd = definition.source.data["spec"] if definition else {}
    labels = machinery(xr, "compositionSelector", "matchLabels")
    labels = labels if isinstance(labels, dict) else {}
    name = at(xrd, "enforcedCompositionRef", "name") or machinery(xr, "compositionRef", "name")
    if name := name or (None if labels else at(xrd, "defaultCompositionRef", "name")):
        found, how = [one for one in of_its_kind if name_of(one) == name], f"is named {name}"
    else:
        found = [
            one
            for one in of_its_kind
            if all(at(one.data, "metadata", "labels", label) == value for label, value in labels.items())
        ]
        how = "has the labels of the compositionSelector"
    if len(found) == 1:
        return found[0]
    listed = ", ".join(
        f"{name_of(one)} in {one.location('metadata', 'name')}" for one in found or of_its_kind
    )
    if not found:
        raise Fault(f"no Composition for {xr['kind']} {how}", hint=f"the project has {listed}")
    hint = "give the XR a compositionRef, or its XRD a defaultCompositionRef"
    if len(set(map(name_of, found))) == 1:
        hint = "a cluster can hold only one of that name: rename or remove the others"
    raise Fault(f"several Compositions fit this XR: {listed}", hint=hint)


def check_defines(xr: Document, xrds: list[Document]) -> None:
    """Refuse an XRD that is not the XR's own."""
    definition = Definitions(xrds).of(xr.data)
    if definition is None:
        message = f"the XRD does not define the XR's kind, {xr.kind} in {xr.data['apiVersion']}"
        raise xrds[0].fault(message, "spec", "names", "kind") if xrds else Fault(message)
    if xr.data["apiVersion"] not in definition.schemas:
        raise definition.source.fault(f"the XRD does not serve {xr.data['apiVersion']}", "spec", "versions")


def admitted(xr: Object, definitions: Definitions) -> Object:
    """Give the XR as a cluster would store it, with its defaults and with the fields that suit its scope."""
    definition = definitions.of(xr)
    if definition is None:
        return xr
    namespace = (identity(xr).namespace or "default") if definition.scope is Scope.NAMESPACED else None
    added: Object = {} if definition.scope is Scope.LEGACY_CLUSTER else {"crossplane": {}}
    return definition.defaulted(patched(xr, {"metadata": {"namespace": namespace}, "spec": added}))


def by_key(observed: Iterable[Document]) -> dict[str, Object]:
    """Map the key of each observed resource to that resource."""
    keyed: dict[str, Document] = {}
    for document in observed:
        key = at(document.data, "metadata", "annotations", KEY_ANNOTATION)
        if not key:
            raise document.fault(
                f"the observed {identity(document.data)} has no {KEY_ANNOTATION} annotation",
                hint="it holds the key; objects that the XR did not compose are required resources",
            )
        if (first := keyed.setdefault(key, document)) is not document:
            message = f"the observed resource at {first.location()} also has the key {key}"
            raise document.fault(message, hint="give the resources of one XR only")
    return {key: document.data for key, document in keyed.items()}
