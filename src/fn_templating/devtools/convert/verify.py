"""Renders a Composition before and after its conversion, and compares the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, Wait
from fn_templating.data.values.data import deep_merge, type_name
from fn_templating.devtools.convert.differences import (
    NOTHING,
    Difference,
    described,
    differing,
    named,
    without_nulls,
)
from fn_templating.devtools.convert.go.request import ANSWERS_KEY
from fn_templating.devtools.convert.patches import legacy
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, Object, patched, without
from fn_templating.devtools.plan.snapshot import has_stand_in
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.compose import authored
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.providers import Providers
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault
from fn_templating.function.notes import CONTEXT_KEY
from fn_templating.function.outcome import Progress, State
from fn_templating.function.request import ENVIRONMENT_KEY

# A choice among a few random values can come out the same several times.
_REPEATS = 12
_UNCOUNTED = {"metadata": {"generation": None}}


class Comparison(NamedTuple):
    """How the two versions compare in one state of the cluster."""

    phase: str
    differences: list[Difference]
    # The places where the original gives another value each time.
    unstable: list[str]
    # Why it was not compared, or not all of it.
    fault: Fault | None = None
    # The documents that are compared only later, once they no longer wait.
    waiting: Sequence[str] = ()
    # Whether the original gave any resource, status or connection detail to compare.
    has_content: bool = True


def with_patching_at(inputs: Inputs, address: str | None) -> Inputs:
    """Return inputs whose patches are run by the function-patch-and-transform at this address, if there is one."""
    subject = inputs.subject
    if legacy.is_legacy(subject):
        subject = replace(subject, data=subject.data | {"spec": legacy.pipeline_spec(subject.data["spec"])})
    annotations = {
        "render.crossplane.io/runtime": "Development",
        "render.crossplane.io/runtime-development-target": address,
    }
    running = [
        replace(
            subject, data={"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": metadata}
        )
        for step in subject.data["spec"]["pipeline"]
        if address and legacy.is_patching(step)
        for metadata in [{"name": at(step, "functionRef", "name"), "annotations": annotations}]
    ]
    return replace(inputs, subject=subject, functions=[*inputs.functions, *running])


@dataclass
class Versions:
    """A Composition before and after its conversion."""

    # None if it cannot be run, so that only the live resources show what it gives.
    original: Pipeline | None
    converted: Pipeline
    # Whether the converted version is meant to wait where the original did not, until the resources are ready.
    waits_more: bool = False
    # The places where the original was seen to give the same value each time, so need not be tried again.
    _stable: set[Path] = field(default_factory=set)

    def compare(self, cluster: Cluster) -> Iterator[Comparison]:
        """Render both for the cluster's XR as it is, and again once its resources exist and are ready.

        The cluster runs the converted pipeline. That says what it waits for, so those values are made up too.
        """
        if (original := self.original) is None:
            yield _compare_with_live(cluster)
            return
        phase = "with the observed resources" if cluster.resources else "on a new XR"
        yield self._compare(phase, original, cluster, may_wait=self.waits_more)
        run = simulate(cluster).run
        # Patches wait for no field of a resource, so those that they read are made up as well.
        if any(legacy.is_patching(step.source.data) for step in original.steps):
            _make_up_what_is_read(cluster, run)
            yield self._compare("with the resources ready", original, cluster)
            return
        yield self._compare("with the resources ready", original, cluster)
        # This opens Go's guards. A made-up value may be of the wrong type, so Go's failing on it means nothing.
        if _make_up_what_is_read(cluster, run) and not _run(original, cluster).faults:
            yield self._compare("with every field that is read", original, cluster)

    def _compare(
        self, phase: str, original: Pipeline, cluster: Cluster, *, may_wait: bool = False
    ) -> Comparison:
        before, after = _run(original, cluster), _run(self.converted, cluster)
        if before.faults or after.faults:
            return _failure(phase, before, after)
        wanted, secrets = _outcome(before, before), self.converted.secrets
        is_settled = before.ready and before.resources.keys() <= cluster.resources.keys()
        waiting = [one for one in after.progress.values() if one.waits and may_wait and not is_settled]
        found = {
            path: (old, new)
            for path, old, new in differing(wanted, _outcome(after, before), ())
            if not _is_in_any(path, waiting)
        }
        # A random value may differ, but it may not be missing or of another type.
        alike = {path for path, (old, new) in found.items() if _are_of_one_type(old, new)}
        unstable = self._unstable(alike, original, cluster, before)
        differences = [
            described(wanted, path, old, new, secrets, _cause(after, path))
            for path, (old, new) in found.items()
            if path not in unstable
        ]
        return Comparison(
            phase,
            differences or (_lost_readiness(after, self.converted) if is_settled else []),
            sorted(secrets.redacted(named(path)) for path in unstable),
            waiting=sorted({secrets.redacted(one.name) for one in waiting}),
            has_content=bool(before.resources or wanted["XR"]["status"] or before.connection_details),
        )

    def _unstable(self, paths: set[Path], original: Pipeline, cluster: Cluster, first: Run) -> set[Path]:
        """Return the places where the original gives another value each time.

        What is random for one XR may be fixed for the next, so that is found out anew for each.
        """
        doubtful = paths - self._stable
        left, wanted = set(doubtful), _outcome(first, first)
        for _ in range(_REPEATS):
            if left:
                again = _outcome(_run(original, cluster), first)
                left -= {path for path, _, _ in differing(wanted, again, ())}
        self._stable |= left
        return doubtful - left


def _run(pipeline: Pipeline, cluster: Cluster) -> Run:
    store = cluster.store_of([*cluster.objects.values(), *cluster.resources.values(), cluster.xr])
    return _levelled(pipeline.run(cluster.xr, cluster.resources, store), cluster.resources)


def _make_up_what_is_read(cluster: Cluster, run: Run) -> bool:
    """Give the resources each field that the template reads, and say whether they lacked any."""
    tried: set[Wait] = set()
    has_written = False
    while not run.faults and (absent := run.absent - tried):
        has_written |= bool(Providers(cluster).act(run, also=absent))
        tried |= absent
        run = simulate(cluster).run
    return has_written


def _failure(phase: str, before: Run, after: Run) -> Comparison:
    if before.faults and after.faults:
        return Comparison(phase, [], [], Fault(f"both fail: {before.faults[0]}"))
    was, now = (f"fails: {one.faults[0]}" if one.faults else "renders" for one in (before, after))
    return Comparison(phase, [Difference("the pipeline", was, now)], [])


def _are_of_one_type(old: Any, new: Any) -> bool:
    return old is not NOTHING and new is not NOTHING and type_name(old) == type_name(new)


def _is_in_any(path: Path, documents: Sequence[Progress]) -> bool:
    if path[0] in ("resources", "ready"):
        return any(one.is_resource and one.name == path[1] for one in documents)
    return path[0] in ("XR", "connection details") and not all(one.is_resource for one in documents)


def _waits_of(documents: Sequence[Progress]) -> str:
    waits = dict.fromkeys(str(wait) for one in documents for wait in (*one.waits, *one.held_for))
    return f" (waits for {', '.join(waits)})" if waits else ""


def _cause(run: Run, path: Path) -> str:
    return _waits_of([one for one in run.progress.values() if one.waits and _is_in_any(path, [one])])


def _lost_readiness(run: Run, pipeline: Pipeline) -> list[Difference]:
    """A field that waits looks the same as one that is left out, but it keeps the XR from being ready."""
    cause = pipeline.secrets.redacted(_waits_of([*run.progress.values()]))
    return [] if run.ready else [Difference("XR.ready", "true", f"false{cause}")]


def _compare_with_live(cluster: Cluster) -> Comparison:
    """Compare the live objects with what one reconcile makes of them."""
    if not cluster.resources:
        hint = "give a dump that has them, or --observed-resources, or --patch-and-transform"
        raise Fault("there are no live resources to compare the patches with", hint=hint)
    phase, secrets = "with the live resources", cluster.pipeline.secrets

    def state() -> Object:
        return {
            "resources": {
                key: without_nulls(authored(patched(one, _UNCOUNTED)))
                for key, one in cluster.resources.items()
            },
            "XR": {"status": without_nulls(without(cluster.xr.get("status") or {}, "conditions"))},
        }

    before = state()
    run = cluster.reconcile().run
    if run.faults:
        return Comparison(phase, [Difference("the pipeline", "renders", f"fails: {run.faults[0]}")], [])
    differences = [
        described(before, path, old, new, secrets)
        for path, old, new in differing(before, state(), ())
        # A snapshot withholds secret values, so whether those change is not known.
        if not (isinstance(old, str) and new is not NOTHING and has_stand_in(old))
    ]
    # What the template keeps as it is would agree with the live object whatever the template says.
    kept = [one for one in run.in_state(State.PARTIAL, State.KEPT) if one.is_resource]
    names = ", ".join(one.name for one in kept)
    fault = Fault(secrets.redacted(f"live values are kept in {names}{_waits_of(kept)}")) if kept else None
    return Comparison(phase, differences, [], fault)


def _levelled(run: Run, observed: Mapping[str, Object]) -> Run:
    """Even out what the original adds to no effect.

    Crossplane gives each resource its key and its live name anyway. Patches give the environment a kind.
    """
    for key, thing in run.resources.items():
        names = {name: at(observed.get(key), "metadata", name) for name in ("name", "namespace")}
        unkeyed = patched(thing, {"metadata": {"annotations": {KEY_ANNOTATION: None}}})
        run.resources[key] = deep_merge({"metadata": names}, unkeyed)
    if isinstance(environment := run.context.get(ENVIRONMENT_KEY), dict):
        run.context[ENVIRONMENT_KEY] = without(environment, "apiVersion", "kind") or None
    return run


def _outcome(run: Run, original: Run) -> Object:
    stated = {condition["type"] for condition in original.conditions}
    return {
        "resources": without_nulls(run.resources),
        "ready": {key: key not in run.unready for key in run.resources if key in original.resources},
        "XR": without_nulls(
            {"status": run.xr.get("status") or {}, "ready": original.xr_ready is not None and run.xr_ready}
        ),
        "connection details": {
            name: data.decode(errors="replace") for name, data in run.connection_details.items()
        },
        "conditions": {one["type"]: one for one in run.conditions if one["type"] in stated},
        "context": without_nulls(
            {k: v for k, v in run.context.items() if k not in (ANSWERS_KEY, CONTEXT_KEY)}
        ),
    }
