"""Putting the objects that a command was given together into a pipeline that can run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from fn_templating.data.nested import at
from fn_templating.devtools.manifests import compositions, definitions
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document, expect, of_kind
from fn_templating.devtools.manifests.folders import Folders
from fn_templating.devtools.manifests.objects import Object, identity, reference
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.manifests.project import Project
from fn_templating.devtools.simulator.functions import Functions, development_targets, imitations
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
    crds: list[Document | ListedCrd] = field(default_factory=list)
    # The Compositions of composed XRs, with any XRDs that lie among them.
    compositions: list[Document] = field(default_factory=list)
    observed: list[Document] = field(default_factory=list)
    required: list[Document] = field(default_factory=list)
    credentials: list[Document] = field(default_factory=list)
    watched: Document | None = None
    openapi: OpenApi = field(default_factory=OpenApi)
    context: Object = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    skipped_steps: Collection[str] = ()
    # Compositions that replace the subject at some point. A step that is to be skipped may be one of theirs.
    other_versions: list[Document] = field(default_factory=list)
    skips_unavailable: bool = False
    validates: bool = False
    project: Project = field(default_factory=Project)

    def within(self, project: Project) -> "Inputs":
        """Add the project's objects. Where both have an object of the same name, the one that was given wins."""
        own = Definitions(project.xrds).of(self.xr.data) if self.xr else None
        if own and not self.xrds:
            project.check_is_only_xrd(own.source)
        return replace(
            self,
            functions=_added(project.functions, of_kind(self.functions, ("Function",))),
            xrds=self.xrds or ([own.source] if own else []),
            crds=[*project.crds, *project.xrds, *self.crds],
            compositions=_added(project.pipelines, self.compositions),
            required=_added(project.required_resources, self.required),
            credentials=_added(project.credentials, of_kind(self.credentials, ("Secret",))),
            context=project.settings.context | self.context,
            validates=self.validates or bool(own or project.crds),
            project=project,
        )

    def with_compositions(self, given: list[Document]) -> "Inputs":
        """Add Compositions as if they were applied to a cluster: each replaces any other of its name."""
        same = [one for one in given if identity(one.data) == identity(self.subject.data)]
        subject = compositions.composition_for(self.xr, same, "compositions") if same and self.xr else None
        return replace(self, subject=subject or self.subject, compositions=_added(self.compositions, given))

    def pipeline(self, settings: Settings, how_to_skip: str, timeout_seconds: float = 60) -> Pipeline:
        """Prepare the subject's pipeline. `how_to_skip` is the option that skips a step, with {} for the step's
        name.
        """
        xrds = of_kind(self.xrds, (definitions.XRD,))
        if self.xr and xrds:
            compositions.check_defines(self.xr, xrds)
        beside = [one for one in self.compositions if one.kind == definitions.XRD]
        known = Definitions([*self.crds, *beside, *xrds])
        candidates = [one for one in _added(self.compositions, [self.subject]) if one.kind == "Composition"]
        prepared: dict[int, tuple[list[Step], Functions]] = {}

        def prepare(subject: Document) -> tuple[list[Step], Functions]:
            if id(subject) not in prepared:
                prepared[id(subject)] = self._runnable(subject, settings, how_to_skip, timeout_seconds)
            return prepared[id(subject)]

        def steps_for(thing: Object) -> tuple[list[Step], Functions] | None:
            chosen = compositions.chosen_for(thing, candidates, known) if self.compositions else None
            if chosen and (definition := known.of(thing)):
                self.project.check_is_only_xrd(definition.source)
            return prepare(chosen) if chosen else None

        return Pipeline(
            *prepare(self.subject),
            known,
            self.openapi,
            Store(secret.data for secret in of_kind(self.credentials, ("Secret",))),
            self.context,
            self.validates,
            steps_for,
            self.project.settings.made_up,
        )

    def _runnable(
        self, subject: Document, settings: Settings, how_to_skip: str, timeout_seconds: float
    ) -> tuple[list[Step], Functions]:
        given_roots = () if settings.template_roots == Settings.template_roots else settings.template_roots
        folders = Folders(subject, [*given_roots, *self.project.template_roots])
        steps = [folders.located(step) for step in compositions.steps_of(subject)]
        settings = replace(settings, template_roots=folders.roots)
        if self.watched:
            entry = {"requirementName": _WATCHED, **reference(self.watched.data)}
            steps = [replace(step, required_resources=[*step.required_resources, entry]) for step in steps]
        declared = of_kind(self.functions, ("Function",))
        targets = development_targets(steps, declared, self.annotations)
        left = [
            step for step in steps if step.function not in targets and step.name not in self.skipped_steps
        ]
        imitated = imitations(left, declared)
        if self.skips_unavailable:
            # If none of the objects that a step fetches was given, the user has probably given its result as context.
            given = {one.kind for one in self.required}
            imitated = {name: one for name, one in imitated.items() if not one.kinds() or one.kinds() & given}
        functions = Functions(settings, targets, timeout_seconds, imitated)
        unavailable = [step.name for step in steps if self.skips_unavailable and not functions.can_run(step)]
        # A step to skip may belong to another Composition. A name that none of them has is kept, so that it is refused.
        others = (self.subject, *self.compositions, *self.other_versions)
        elsewhere = {name for other in others for name in _step_names(other)}
        elsewhere -= {step.name for step in steps}
        skipped = [name for name in self.skipped_steps if name not in elsewhere]
        return functions.runnable(steps, [*skipped, *unavailable], how_to_skip), functions

    def objects(self) -> list[Object]:
        """List the objects that functions can look up."""
        return named_objects([*self.required, *([self.watched] if self.watched else ())])


def _step_names(composition: Document) -> list[str]:
    steps = at(composition.data, "spec", "pipeline")
    return [str(at(step, "step")) for step in steps] if isinstance(steps, list) else []


def _added(defaults: list[Document], given: list[Document]) -> list[Document]:
    replaced = {identity(one.data) for one in given}
    return [*(one for one in defaults if identity(one.data) not in replaced), *given]


def named_objects(documents: list[Document]) -> list[Object]:
    for document in documents:
        expect(document, str, "metadata", "name", required=True)
    return [document.data for document in documents]
