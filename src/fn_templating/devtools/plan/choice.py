"""Which Composition each XR would run once the change is applied, and the pipeline for it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from fn_templating.data.kube.identity import group_kind, group_of
from fn_templating.data.nested import at
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Identity, Object, identity, machinery
from fn_templating.devtools.plan.source import Source, Unreadable, as_document
from fn_templating.devtools.simulator.functions import Functions
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.errors import Fault

_API_VERSION = "apiextensions.crossplane.io/v1"


class Choice:
    """Chooses the Composition for an XR, and prepares its pipeline.

    Where several have the same name, a planned one comes first, then the live one, and then the project's.
    """

    def __init__(
        self,
        planned: list[Document],
        others: list[Document],
        source: Source,
        definitions: Definitions,
        prepare: Callable[[Document], Pipeline],
    ) -> None:
        self._planned, self._others, self._source = planned, others, source
        self._definitions, self._prepare = definitions, prepare
        _check_names_differ(planned)
        # Planned Compositions are prepared at once, so that one which cannot run stops the command.
        # If any other cannot run, that only becomes a note.
        self._pipelines: dict[int, Pipeline | None] = {id(one): prepare(one) for one in planned}
        self._candidates = cache(self._find_candidates)
        self._revision = cache(self._find_revision)
        self._live = cache(self._find_live)
        self.notes: set[str] = set()

    def planned_for(self, xr: Object) -> Document | None:
        """Give the planned Composition that the XR uses, even if the XR is pinned to an older revision of it."""
        try:
            chosen = self._chosen(xr)
        except Fault:
            if machinery(xr, "compositionRef", "name"):
                return None
            raise
        return next((one for one in self._planned if one is chosen), None)

    def pipeline_for(self, thing: Object) -> Pipeline | None:
        """Give the pipeline that would reconcile an object.

        The result is None if the object is not an XR, if Crossplane leaves it alone, or if its Composition cannot be
        run here.
        """
        if not self._candidates(thing["apiVersion"], thing["kind"]) or why_idle(thing):
            return None
        try:
            chosen = self._chosen(thing)
            if chosen and is_pinned(thing, chosen):
                chosen = self._revision(str(machinery(thing, "compositionRevisionRef", "name")))
            if chosen and id(chosen) not in self._pipelines:
                self._pipelines[id(chosen)] = None
                self._pipelines[id(chosen)] = self._prepare(chosen)
        except Fault as fault:
            self.notes.add(f"some XRs of kind {thing['kind']} are not rendered: {fault.message}")
            return None
        pipeline = self._pipelines[id(chosen)] if chosen else None
        return pipeline and replace(pipeline, steps_for=self._steps_for)

    def _steps_for(self, thing: Object) -> tuple[list[compositions.Step], Functions] | None:
        pipeline = self.pipeline_for(thing)
        return (pipeline.steps, pipeline.functions) if pipeline else None

    def _chosen(self, xr: Object) -> Document | None:
        return compositions.chosen_for(xr, self._candidates(xr["apiVersion"], xr["kind"]), self._definitions)

    def _find_candidates(self, api_version: str, kind: str) -> list[Document]:
        def fits(composition: Object) -> bool:
            return bool(
                at(composition, "spec", "compositeTypeRef") == {"apiVersion": api_version, "kind": kind}
            )

        live = [as_document(one) for one in self._live() if fits(one)]
        by_name = {
            identity(one.data).name: one for one in (*self._others, *live, *self._planned) if fits(one.data)
        }
        return list(by_name.values())

    def is_live(self, name: str) -> bool:
        return any(identity(one).name == name for one in self._live())

    def versions_in_use(self, api_version: str, kind: str) -> list[str]:
        """List the versions of a kind that live Compositions name in their compositeTypeRef."""
        types = (at(one, "spec", "compositeTypeRef") for one in self._live())
        wanted = group_of(api_version), kind
        return sorted(
            {one["apiVersion"] for one in types if isinstance(one, dict) and group_kind(one) == wanted}
        )

    def _find_live(self) -> list[Object]:
        try:
            return self._source.select(_API_VERSION, "Composition")
        except Unreadable as fault:
            self.notes.add(fault.message)
            return []

    def _find_revision(self, name: str) -> Document | None:
        found = self._source.get(Identity(_API_VERSION, "CompositionRevision", "", name))
        return as_document(found) if found else None


def _check_names_differ(planned: list[Document]) -> None:
    """Refuse two different Compositions with one name. Only one would be planned, and the other would go unchecked."""
    by_name: dict[str, Document] = {}
    for one in planned:
        first = by_name.setdefault(name := identity(one.data).name, one)
        if name and first.data != one.data:
            message = f"the Composition at {first.location()} is named {name} too"
            raise one.fault(message, "metadata", "name", hint="name the files of one cluster only")


def why_idle(xr: Object) -> str:
    """Say why Crossplane runs no function for the XR. The text is empty if it does run them."""
    if at(xr, "metadata", "annotations", "crossplane.io/paused") == "true":
        return "it is paused"
    return "it is being deleted" if at(xr, "metadata", "deletionTimestamp") else ""


def is_pinned(xr: Object, composition: Document) -> bool:
    """Whether the XR would stay on its revision. A new revision has the labels of its Composition."""
    if not machinery(xr, "compositionRevisionRef", "name"):
        return False
    if machinery(xr, "compositionUpdatePolicy") == "Manual":
        return True
    wanted = machinery(xr, "compositionRevisionSelector", "matchLabels")
    labels = {"crossplane.io/composition-name": identity(composition.data).name}
    labels |= at(composition.data, "metadata", "labels") or {}
    # Crossplane reads the selector only where the policy is spelled out.
    is_selecting = isinstance(wanted, Mapping) and machinery(xr, "compositionUpdatePolicy") == "Automatic"
    return is_selecting and not wanted.items() <= labels.items()
