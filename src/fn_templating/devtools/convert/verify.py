"""Renders a Composition before and after its conversion, and compares the results."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, Wait, path_text
from fn_templating.data.values.data import deep_merge, type_name
from fn_templating.devtools.convert.go.request import ANSWERS_KEY
from fn_templating.devtools.convert.patches import legacy
from fn_templating.devtools.manifests.objects import Object, is_secret, patched, without
from fn_templating.devtools.plan.snapshot import has_stand_in
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.compose import authored
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.providers import Providers
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault
from fn_templating.function.notes import CONTEXT_KEY
from fn_templating.function.request import ENVIRONMENT_KEY

_NOTHING: Any = object()
# A choice among a few random values can come out the same several times.
_REPEATS = 12
_WIDEST = 300
_UNCOUNTED = {"metadata": {"generation": None}}


class Difference(NamedTuple):
    """One place where the two versions differ, with each value as it is shown."""

    where: str
    original: str
    converted: str
    # Whether a whole resource is gone. A summary shows those first, so that no other difference hides one.
    is_loss: bool = False


class Comparison(NamedTuple):
    """How the two versions compare in one state of the cluster."""

    phase: str
    differences: list[Difference]
    # The places where the original gives another value each time.
    unstable: list[str]
    # If both fail, nothing was compared.
    shared_fault: Fault | None = None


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
    # For each place that has differed, whether the original gives another value there each time.
    _is_unstable: dict[Path, bool] = field(default_factory=dict)

    def compare(self, cluster: Cluster) -> Iterator[Comparison]:
        """Render both for the cluster's XR as it is, and again once its resources exist and are ready.

        The cluster runs the converted pipeline. That says what it waits for, so those values are made up too.
        """
        if self.original is None:
            yield _compare_with_live(cluster)
            return
        phase = "with the observed resources" if cluster.resources else "on a new XR"
        yield _compare(phase, self.original, self.converted, cluster, self._is_unstable)
        run = simulate(cluster).run
        # Patches wait for no field of a resource, so those that they read are made up as well.
        if any(legacy.is_patching(step.source.data) for step in self.original.steps):
            tried: set[Wait] = set()
            while not run.faults and (absent := run.absent - tried):
                Providers(cluster).act(run, also=absent)
                tried |= absent
                run = simulate(cluster).run
        yield _compare("with the resources ready", self.original, self.converted, cluster, self._is_unstable)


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
    if faults := cluster.reconcile().run.faults:
        return Comparison(phase, [Difference("the pipeline", "renders", f"fails: {faults[0]}")], [])
    differences = []
    for path, old, new in _differing(before, state(), ()):
        hidden = _in_secret(before, path) or secrets.are_in([old, new])
        # A snapshot withholds secret values, so whether those change is not known.
        if not (isinstance(old, str) and new is not _NOTHING and has_stand_in(old)):
            where = secrets.redacted(_named(path))
            differences.append(
                Difference(where, _shown(old, hidden), _shown(new, hidden), _is_loss(path, new))
            )
    return Comparison(phase, differences, [])


def _compare(
    phase: str, original: Pipeline, converted: Pipeline, cluster: Cluster, is_unstable: dict[Path, bool]
) -> Comparison:
    def run(pipeline: Pipeline) -> Run:
        store = cluster.store_of([*cluster.objects.values(), *cluster.resources.values(), cluster.xr])
        return _levelled(pipeline.run(cluster.xr, cluster.resources, store), cluster.resources)

    def redacted(text: str) -> str:
        return original.secrets.redacted(converted.secrets.redacted(text))

    before, after = run(original), run(converted)
    if before.faults and after.faults:
        return Comparison(phase, [], [], before.faults[0])
    if before.faults or after.faults:
        was, now = (f"fails: {one.faults[0]}" if one.faults else "renders" for one in (before, after))
        return Comparison(phase, [Difference("the pipeline", was, now)], [])
    wanted = _outcome(before, before)
    found = list(_differing(wanted, _outcome(after, before), ()))
    paths = {path for path, _, _ in found}
    if paths - is_unstable.keys():
        repeats = (_outcome(run(original), before) for _ in range(_REPEATS))
        changing = {path for again in repeats for path, _, _ in _differing(wanted, again, ())}
        is_unstable |= {path: path in changing for path in paths}
    unstable = {path for path in paths if is_unstable[path]}
    differences = []
    for path, old, new in found:
        if path not in unstable:
            hidden = path[0] == "connection details" or _in_secret(wanted, path)
            hidden = hidden or any(pipeline.secrets.are_in([old, new]) for pipeline in (original, converted))
            progress = after.progress.get(str(path[1])) if path[0] == "resources" and len(path) > 1 else None
            waits = (
                f" (waits for {', '.join(map(str, progress.waits))})" if progress and progress.waits else ""
            )
            differences.append(
                Difference(
                    redacted(_named(path)),
                    _shown(old, hidden),
                    _shown(new, hidden) + redacted(waits),
                    _is_loss(path, new),
                )
            )
    return Comparison(phase, differences, sorted(redacted(_named(path)) for path in unstable))


def _levelled(run: Run, observed: Mapping[str, Object]) -> Run:
    """Even out what function-patch-and-transform adds to no effect.

    It repeats the names of live resources, which Crossplane does anyway, and gives the environment a kind.
    """
    for key in run.resources.keys() & observed.keys():
        names = {name: at(observed[key], "metadata", name) for name in ("name", "namespace")}
        run.resources[key] = deep_merge({"metadata": names}, run.resources[key])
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


def without_nulls(value: Any) -> Any:
    """A null field and a field that is left out mean the same to Kubernetes."""
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    inner = {key: without_nulls(item) for key, item in value.items() if item is not None}
    return {key: item for key, item in inner.items() if item or key not in ("annotations", "metadata")}


def _differing(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in sorted(old.keys() | new.keys()):
            if path != ("ready",) or (key in old and key in new):
                yield from _differing(old.get(key, _NOTHING), new.get(key, _NOTHING), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _differing(*pair, (*path, position))
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


def _is_loss(path: Path, new: Any) -> bool:
    return path[0] == "resources" and len(path) == 2 and new is _NOTHING


def _in_secret(value: Any, path: Path) -> bool:
    for step in path[:-1]:
        value = value[step]
        if isinstance(value, dict) and is_secret(value):
            return bool({"data", "stringData"} & set(path))
    return False


def _named(path: Path) -> str:
    return path_text(path[1:], str(path[0]))


def _shown(value: Any, hidden: bool) -> str:
    if value is _NOTHING:
        return "nothing"
    if hidden or (isinstance(value, dict | list) and "'Secret'" in str(value)):
        return f"{type_name(value)} (hidden)"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."
