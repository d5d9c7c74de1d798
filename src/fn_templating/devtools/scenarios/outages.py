"""Putting a settled XR through outages, to see what they do to its live resources.

An outage changes only what providers write. Each one starts from a copy of the settled cluster and lasts until
the passes stop writing, since damage can take several passes to travel through the XR's status.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from fn_templating.data.kube.readiness import is_ready, is_settled
from fn_templating.devtools.manifests.objects import Identity, Object, connection_secret, without
from fn_templating.devtools.scenarios.damage import Damage, damage_in
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.controllers import with_readiness
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.simulation import simulate

# This ends an outage under which every pass writes. The number is arbitrary.
_MOST_PASSES = 10


class Moment(NamedTuple):
    """The state after one step. Its cluster is a copy, which later steps do not change."""

    step: str
    cluster: Cluster
    run: Run


class _Outage(NamedTuple):
    # It completes the words "when ...".
    name: str
    start: Callable[[Cluster], None]
    # The key of a resource that the outage itself removes.
    gone: str | None = None


@dataclass
class Trial:
    """The result of putting one settled XR through every outage."""

    settled: Moment
    outage_count: int = 0
    # Each piece of damage, with the outages that did it.
    damage: dict[Damage, list[str]] = field(default_factory=dict)


def try_outages(moments: Sequence[Moment]) -> Trial | None:
    """Play every outage from a settled state of the scenario. Give None if it never has resources that settle."""
    settled = _settled(moments)
    if settled is None:
        return None
    trial = Trial(settled)
    for outage in _outages(settled.cluster):
        trial.outage_count += 1
        for damage in _played(outage, settled.cluster):
            trial.damage.setdefault(damage, []).append(outage.name)
    return trial


def _settled(moments: Sequence[Moment]) -> Moment | None:
    """Find a settled state to start the outages from.

    One that the scenario reached by itself is best, since its values are the author's. Otherwise values are made up.
    """
    usable = [moment for moment in reversed(moments) if not moment.run.faults]
    if reached := next(filter(_is_settled, usable), None):
        return reached
    for step, cluster, _ in usable:
        simulation = simulate(cluster)
        if cluster.resources and not (simulation.run.faults or simulation.restlessness()):
            return Moment(step, cluster, simulation.run)
    return None


def _is_settled(moment: Moment) -> bool:
    resources, run = moment.cluster.everything, moment.run
    return (
        bool(resources)
        and not any(progress.waits or progress.held_for for progress in run.progress.values())
        and all(is_settled(thing, key not in run.unready or None) for key, thing in resources.items())
    )


def _played(outage: _Outage, settled: Cluster) -> list[Damage]:
    cluster = settled.copy()
    # Here a refused resource fails the whole pass, which would hide the damage that a cluster does to the others.
    cluster.pipeline = replace(cluster.pipeline, validates=False)
    outage.start(cluster)
    found: dict[tuple[str, str], Damage] = {}
    for _ in range(_MOST_PASSES):
        done = cluster.reconcile()
        written = {*done.created, *done.changed, *done.deleted} - {outage.gone}
        for damage in damage_in(settled, cluster, written):
            found.setdefault((damage.key, damage.path), damage)
        if not done.wrote:
            break
    return list(found.values())


def _outages(cluster: Cluster) -> Iterator[_Outage]:
    # A composed XR that is rendered in turn has its outages through its own resources.
    provided = {key: thing for key, thing in cluster.everything.items() if not cluster.is_rendered(key)}
    for what, break_it in _BREAKAGES.items():
        resources, objects = _broken(provided, break_it), _broken(cluster.objects, break_it)
        singles = [
            *(_Outage(f"{key} {what}", partial(_put_resource, key, new)) for key, new in resources.items()),
            *(_Outage(f"{named} {what}", partial(_put_object, named, new)) for named, new in objects.items()),
        ]
        yield from singles
        if len(singles) > 1:
            yield _Outage(f"everything {what}", partial(_start_all, singles))
    for key, thing in provided.items():
        if (secret := connection_secret(thing)) and secret in cluster.objects:
            yield _Outage(f"{key} loses its connection details", partial(_remove_details, thing))
    # Only resources with a status are removed. Any other, such as a Secret, would be made anew and trusted at once.
    for key in _broken(provided, _without_status):
        yield _Outage(f"{key} is gone", partial(Cluster.delete, key=key), gone=key)


def _without_status(thing: Object) -> Object:
    return without(thing, "status")


_BREAKAGES: dict[str, Callable[[Object], Object]] = {
    "loses its status": _without_status,
    "is not ready": partial(with_readiness, ready=False),
}


_Name = TypeVar("_Name")


def _broken(things: Mapping[_Name, Object], break_it: Callable[[Object], Object]) -> dict[_Name, Object]:
    """Break each object, and give those that this makes unready. A ConfigMap, for example, cannot be broken."""
    changed = {name: break_it(thing) for name, thing in things.items() if thing.get("status")}
    return {name: thing for name, thing in changed.items() if thing != things[name] and not is_ready(thing)}


def _put_resource(key: str, thing: Object, cluster: Cluster) -> None:
    cluster.put(key, thing)
    if "status" not in thing:
        _remove_details(thing, cluster)


def _put_object(named: Identity, thing: Object, cluster: Cluster) -> None:
    cluster.objects[named] = thing


def _remove_details(thing: Object, cluster: Cluster) -> None:
    if secret := connection_secret(thing):
        cluster.objects.pop(secret, None)


def _start_all(outages: list[_Outage], cluster: Cluster) -> None:
    for outage in outages:
        outage.start(cluster)
