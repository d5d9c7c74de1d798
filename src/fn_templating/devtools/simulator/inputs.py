"""Putting a command's files together into something that can run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from fn_templating.data.nested import at
from fn_templating.devtools.manifests import compositions, definitions
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document, expect, of_kind
from fn_templating.devtools.manifests.objects import Object, patched, reference
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.simulator.functions import Functions, development_targets, runs_in_process
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.settings import Settings

_WATCHED = "ops.crossplane.io/watched-resource"


@dataclass
class Inputs:
    """The objects that the user gave, by the part that they play."""

    # A Composition with its XR, or an Operation with none.
    subject: Document
    xr: Document | None = None
    functions: list[Document] = field(default_factory=list)
    xrds: list[Document] = field(default_factory=list)
    crds: list[Document] = field(default_factory=list)
    observed: list[Document] = field(default_factory=list)
    required: list[Document] = field(default_factory=list)
    credentials: list[Document] = field(default_factory=list)
    watched: Document | None = None
    openapi: OpenApi = field(default_factory=OpenApi)
    context: Object = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    skipped_steps: Collection[str] = ()
    skips_unavailable: bool = False
    validates: bool = False

    def pipeline(self, settings: Settings, how_to_skip: str, timeout_seconds: float = 60) -> Pipeline:
        """how_to_skip spells the option that skips a step, with {} for its name."""
        steps = compositions.steps_of(self.subject)
        beside = Path(self.subject.file).parent / "templates"
        if settings.template_roots == Settings.template_roots and beside.is_dir():
            settings = replace(settings, template_roots=(beside,))
        if settings.template_roots != Settings.template_roots:
            steps = [
                replace(step, input=_rerooted(step.input)) if runs_in_process(step) else step
                for step in steps
            ]
        if self.watched:
            entry = {"requirementName": _WATCHED, **reference(self.watched.data)}
            steps = [replace(step, required_resources=[*step.required_resources, entry]) for step in steps]
        targets = development_targets(steps, of_kind(self.functions, ("Function",)), self.annotations)
        functions = Functions(settings, targets, timeout_seconds)
        unavailable = [step.name for step in steps if self.skips_unavailable and not functions.can_run(step)]
        xrds = of_kind(self.xrds, (definitions.XRD,))
        if self.xr and xrds:
            compositions.check_defines(self.xr, xrds)
        return Pipeline(
            functions.runnable(steps, [*self.skipped_steps, *unavailable], how_to_skip),
            functions,
            Definitions([*of_kind(self.crds, definitions.KINDS), *xrds]),
            self.openapi,
            Store(secret.data for secret in of_kind(self.credentials, ("Secret",))),
            self.context,
            self.validates,
        )

    def objects(self) -> list[Object]:
        """What functions can ask for."""
        return named_objects([*self.required, *([self.watched] if self.watched else ())])


def _rerooted(source: Any) -> Any:
    """An input that names folders as a pod sees them, with those made relative to the roots given here."""
    if isinstance(libraries := at(source, "libraries"), list):
        source = source | {"libraries": list(map(_rerooted, libraries))}
    folder, (root,) = at(source, "fileSystem", "dirPath"), Settings.template_roots
    if isinstance(folder, str) and PurePosixPath(folder).is_relative_to(root.as_posix()):
        return patched(
            source, {"fileSystem": {"dirPath": str(PurePosixPath(folder).relative_to(root.as_posix()))}}
        )
    return source


def named_objects(documents: list[Document]) -> list[Object]:
    for document in documents:
        expect(document, str, "metadata", "name", required=True)
    return [document.data for document in documents]
