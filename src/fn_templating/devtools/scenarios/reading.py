"""Reading the objects that a scenario names by their paths, or has written in place."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fn_templating.devtools.manifests import compositions, definitions
from fn_templating.devtools.manifests.claims import as_xr
from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.files import (
    Document,
    objects_in,
    of_kind,
    only,
    read_objects,
)
from fn_templating.devtools.manifests.project import find_project
from fn_templating.devtools.scenarios.model import Scenario
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.errors import Fault


def inputs_of(scenario: Scenario, document: Document, nested: Sequence[Document]) -> Inputs:
    def objects(name: str) -> list[Document]:
        return objects_under(document, name)

    def the_xr(candidates: list[Document]) -> Document:
        definers = [*project.xrds, *crds, *others, *xrds]
        return as_xr(compositions.the_xr(objects("xr"), "xr"), [*definers, *candidates])

    xrds, others = objects("xrd"), [*nested, *objects("compositions")]
    crds = list(_definitions(document.part("crds"))) if "crds" in document.data else []
    xr = None
    names_no_subject = scenario.operation is None and scenario.composition is None
    project = find_project(Path(document.file), or_crossplanes=names_no_subject)
    if names_no_subject:
        if project.file is None:
            raise document.fault("the scenario needs a composition and an xr, or an operation")
        xr = the_xr(project.pipelines)
        subject = project.composition_for(xr)
    elif scenario.operation is None:
        xr = the_xr(candidates := objects("composition"))
        subject = compositions.composition_for(xr, candidates, "composition")
    else:
        subject = only(objects("operation"), "one Operation", "operation")
        if not compositions.is_operation(subject):
            raise subject.fault(f"expected an Operation, found kind {subject.kind}", "kind")
    watched = objects("watchedResource")
    inputs = Inputs(
        subject,
        xr,
        functions=objects("functions"),
        xrds=xrds,
        compositions=others,
        crds=crds,
        observed=objects("observedResources"),
        required=[*compositions.companions(objects("xr")), *objects("requiredResources")],
        credentials=objects("credentials"),
        watched=only(watched, "one watched object", "watchedResource") if watched else None,
        context=scenario.context,
        skipped_steps=scenario.skip_steps,
        other_versions=_versions(scenario, document, subject) if scenario.skip_steps else [],
        validates=bool(scenario.xrd or scenario.crds),
    ).within(project)
    return inputs.with_compositions(objects("compositions")) if names_no_subject else inputs


def _versions(scenario: Scenario, document: Document, first: Document) -> list[Document]:
    """List every Composition that the scenario starts with or switches to."""
    parts = [document, *(document.part("steps", index) for index in range(len(scenario.steps)))]
    names = ("composition", "compositions")
    return [first, *(one for part in parts for name in names for one in objects_under(part, name))]


def compositions_in(step: Document) -> list[Document]:
    found = objects_under(step, "compositions")
    if "compositions" in step.data and not any(one.kind == "Composition" for one in found):
        raise step.fault("compositions names no Composition, so nothing would be switched", "compositions")
    return found


def objects_under(document: Document, name: str) -> list[Document]:
    """Read the objects under one field of a scenario or a step. There are none if the field is left out."""
    return list(_resolved(document.part(name))) if name in document.data else []


def _definitions(given: Document) -> Iterator[Document | ListedCrd]:
    for one in (
        [given.part(index) for index in range(len(given.data))] if isinstance(given.data, list) else [given]
    ):
        try:
            if isinstance(one.data, str):
                yield from definitions.read_definitions(Path(one.file).parent / one.data)
            else:
                yield from of_kind(list(_resolved(one)), definitions.KINDS)
        except Fault as fault:
            raise fault.at(one.location()) from None


def _resolved(given: Document) -> Iterator[Document]:
    """Read the objects that a path names, or that are written in place, or that a list of either gives."""
    if isinstance(given.data, list):
        for index in range(len(given.data)):
            yield from _resolved(given.part(index))
    elif isinstance(given.data, str):
        try:
            yield from read_objects(Path(given.file).parent / given.data)
        except Fault as fault:
            raise fault.at(given.location()) from None
    else:
        yield from objects_in([given])
