"""Showing the runs of an XR and of the XRs that it composes as one run.

A nested resource goes by its path: `network/vpc` is the resource `vpc` of the composed XR `network`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from fn_templating.data.values.absent import Wait
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault
from fn_templating.function.outcome import Progress


def path_of(owner: str, key: str) -> str:
    """Give the path of a resource. `owner` is the path of a composed XR, or is empty for the XR at the top."""
    return f"{owner}/{key}" if owner else key


def joined(top: Run, nested: Mapping[str, Run]) -> Run:
    """Add the resources and results of the nested runs to a copy of `top`. with_nested_faults() adds their faults."""
    if not nested:
        return top
    whole = replace(
        top,
        nested=dict(nested),
        owners={},
        absent=set(top.absent),
        templates=set(top.templates),
        results=list(top.results),
        cautions=list(top.cautions),
        unready=list(top.unready),
        progress=dict(top.progress),
        origins=dict(top.origins),
        resources=dict(top.resources),
    )
    for owner, run in nested.items():
        _add(whole, owner, run)
    return whole


def _add(whole: Run, owner: str, run: Run) -> None:
    for key in (*run.resources, *run.progress):
        if (path := path_of(owner, key)) in whole.resources:
            raise Fault(f"{path} is both a key and the resource {key} of {owner}", hint="rename one of them")
        whole.owners[path] = owner
    whole.templates |= run.templates
    whole.absent.update(_moved_waits(owner, run.absent))
    whole.results += (result._replace(step=f"{result.step} of {owner}") for result in run.results)
    if run.faults:
        return
    whole.cautions += (Fault(path_of(owner, c.message), hint=c.hint, at=c.location) for c in run.cautions)
    whole.unready += (path_of(owner, key) for key in run.unready)
    whole.resources |= {path_of(owner, key): thing for key, thing in run.resources.items()}
    whole.origins |= {path_of(owner, key): origin for key, origin in run.origins.items()}
    whole.progress |= {path_of(owner, key): _moved(owner, one) for key, one in run.progress.items()}


def _moved_waits(owner: str, waits: Iterable[Wait]) -> list[Wait]:
    return [wait._replace(subject=path_of(owner, wait.key)) if wait.key else wait for wait in waits]


def _moved(owner: str, progress: Progress) -> Progress:
    return replace(
        progress,
        name=path_of(owner, progress.name) if progress.is_resource else f"{progress.name} in {owner}",
        waits=_moved_waits(owner, progress.waits),
        held_for=tuple(_moved_waits(owner, progress.held_for)),
        uses=frozenset(path_of(owner, key) for key in progress.uses),
    )


def with_nested_faults(whole: Run) -> Run:
    """Give the run the faults of the first composed XR that has any.

    In a cluster, such a fault stops only that XR, and a later pass may clear it. So callers use this only after the
    last pass.
    """
    for owner, run in whole.nested.items():
        if run.faults:
            for fault in run.faults:
                fault.add_note(f"in the composed XR {owner}")
            return replace(whole, faults=run.faults, sources=run.sources)
    return whole
