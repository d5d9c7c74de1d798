"""Verifies converted Compositions for every XR in some files, which may be a dump of a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fn_templating.data.kube.identity import group_kind, group_of
from fn_templating.data.nested import at
from fn_templating.devtools.convert.patches import legacy
from fn_templating.devtools.convert.verify import Comparison, Versions, with_patching_at
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.claims import as_xr
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, Identity, Object, identity, machinery
from fn_templating.devtools.manifests.observed import unversioned
from fn_templating.devtools.plan.dump import Dump
from fn_templating.devtools.plan.family import Family, read_family
from fn_templating.devtools.plan.source import LiveDefinitions, LiveStore, as_document
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.functions import Unreachable
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import Fault
from fn_templating.function.settings import Settings


class Verdict(NamedTuple):
    """How the two versions compare for one XR."""

    xr: Identity
    # What the original is called beside a difference.
    label: str
    comparisons: list[Comparison]
    # Why they could not be compared.
    fault: Fault | None = None

    @property
    def differs(self) -> bool:
        return any(one.differences for one in self.comparisons)

    @property
    def faults(self) -> list[Fault]:
        return list(filter(None, (self.fault, *(one.fault for one in self.comparisons))))


class Survey:
    """The XRs of a dump, each with the two versions of the Composition that it uses."""

    def __init__(
        self,
        pairs: Sequence[tuple[Document, Document]],
        dump: Dump,
        given: Inputs,
        settings: Settings,
        address: str | None,
        *,
        is_idiomatic: bool,
    ) -> None:
        """`given` has what the options add to the dump. `address` is that of function-patch-and-transform."""
        self._originals = [original for original, _ in pairs]
        self._converted = {id(original): converted for original, converted in pairs}
        self._dump, self._given, self._settings, self._address = dump, given, settings, address
        self._is_idiomatic = is_idiomatic
        self._compared: set[int] = set()
        self._xrds = [*given.project.xrds, *given.xrds]
        self._definitions = LiveDefinitions(Definitions([*given.project.crds, *self._xrds]), dump.definition)
        self._prepared: dict[int, tuple[str, Versions]] = {}
        # Files of XRs alone are verified as new ones, even if they refer to resources.
        self.is_live = any(_is_composed(thing) and not self._type_of(thing) for thing in dump.objects())
        self.notes: set[str] = set()
        self.secrets = SeenSecrets()
        self.secrets.add_stored(dump.secrets())

    def _type_of(self, thing: Object) -> Object | None:
        """Return the compositeTypeRef that the object is of, in whatever version."""
        types = (at(one.data, "spec", "compositeTypeRef") for one in self._originals)
        return next(
            (one for one in types if isinstance(one, dict) and group_kind(one) == group_kind(thing)), None
        )

    def xrs(self) -> list[Object]:
        """Return the XRs that use one of the Compositions. A claim whose XR is not there stands for it."""
        groups = {group_of(at(one.data, "spec", "compositeTypeRef", "apiVersion")) for one in self._originals}
        found: dict[Identity, Object] = {}
        for thing in sorted(self._dump.objects(), key=lambda thing: not self._type_of(thing)):
            if not (self._type_of(thing) or _is_composed(thing)) and group_kind(thing)[0] in groups:
                with suppress(Fault):
                    thing = as_xr(as_document(thing), [*self._xrds, *self._originals]).data
            if (of_type := self._type_of(thing)) and self._uses_one(thing):
                found.setdefault(unversioned(thing), thing | of_type)
        return sorted(found.values(), key=identity)

    def _uses_one(self, xr: Object) -> bool:
        if not identity(xr).name:
            raise Fault(f"an XR of kind {xr['kind']} has no metadata.name")
        if not isinstance(xr.get("spec") or {}, dict):
            raise Fault(f"the spec of {identity(xr)} must be a map")
        name = machinery(xr, "compositionRef", "name")
        if name and all(identity(one.data).name != name for one in self._originals):
            self.notes.add(f"the XRs that use the Composition {name} are not verified")
            return False
        return True

    def verdicts(self, xrs: Sequence[Object]) -> Iterator[Verdict]:
        for xr in xrs:
            try:
                original = compositions.chosen_for(xr, self._originals, self._definitions)
                assert original is not None
                label, versions = self._versions(original)
                comparisons = list(versions.compare(self._cluster(versions.converted, xr)))
                if any(one.has_content for one in comparisons):
                    self._compared.add(id(original))
                yield Verdict(identity(xr), label, comparisons)
            except Unreachable:
                raise
            except Fault as fault:
                yield Verdict(identity(xr), "", [], fault)

    def unverified(self) -> list[str]:
        """Return the names of the converted Compositions for which no verdict so far has compared anything."""
        changed = (one for one in self._originals if one.data != self._converted[id(one)].data)
        return [identity(one.data).name for one in changed if id(one) not in self._compared]

    def _cluster(self, pipeline: Pipeline, xr: Object) -> Cluster:
        observed: Mapping[str, Object] = compositions.by_key(self._given.observed)
        family = read_family(self._dump, xr) if self.is_live and not observed else Family(xr, observed, {})
        cluster = Cluster(pipeline, xr, family.own, [*family.secrets, *self._given.objects()])
        members = (*cluster.resources.values(), *family.secrets)
        cluster.store_of = partial(LiveStore, self._dump, {unversioned(one): one for one in members})
        return cluster

    def _versions(self, original: Document) -> tuple[str, Versions]:
        if id(original) not in self._prepared:
            # A step that looks objects up is imitated only if one of their kinds is given.
            samples = {thing["kind"]: replace(original, data=thing) for thing in self._dump.objects()}
            inputs = replace(
                self._given, subject=original, required=[*self._given.required, *samples.values()]
            )
            inputs = with_patching_at(inputs.within(inputs.project), self._address)
            converted = self._pipeline(replace(inputs, subject=self._converted[id(original)]))
            steps, running = compositions.steps_of(inputs.subject), {step.name for step in converted.steps}
            if others := [step.name for step in steps if step.name not in running]:
                self.notes.add(f"the steps of other functions are skipped: {', '.join(others)}")
            has_patches = any(legacy.is_patching(step.source.data) for step in steps)
            if has_patches and not self._address:
                self._prepared[id(original)] = "Live", Versions(None, converted)
            else:
                label = "Patch" if has_patches else "Go"
                versions = Versions(self._pipeline(inputs), converted, self._is_idiomatic)
                self._prepared[id(original)] = label, versions
        return self._prepared[id(original)]

    def _pipeline(self, inputs: Inputs) -> Pipeline:
        credentials = LiveStore(self._dump, {}, [one.data for one in self._given.credentials])
        pipeline = inputs.pipeline(self._settings, "")
        return replace(pipeline, definitions=self._definitions, credentials=credentials, secrets=self.secrets)


def _is_composed(thing: Object) -> bool:
    return bool(at(thing, "metadata", "annotations", KEY_ANNOTATION))
