"""Reconciling until nothing more happens, with or without providers that make up what is waited for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, Wait, path_text
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.simulator.cluster import Cluster, Pass
from fn_templating.devtools.simulator.made_up import Maker, shaped
from fn_templating.devtools.simulator.nesting import with_nested_faults
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.providers import Providers
from fn_templating.errors import Fault, abridged

# This ends a Composition that grows for ever. The number is arbitrary.
_MOST_PASSES = 500
# A simulation gives up after this many passes in a row that write something and make no progress.
_MOST_RESTLESS_PASSES = 10
_MOST_NAMED = 5
_THE_XR = "the XR"
# These change whenever anything else does.
_BOOKKEEPING = (("metadata", "managedFields"), ("metadata", "generation"))


@dataclass
class Round:
    """One pass of a simulation, and what the providers did after it."""

    reconcile: Pass
    # By key, what was made up afterwards.
    made_up: dict[str, list[str]]


@dataclass
class Simulation:
    """The record of reconciling an XR until it settled, failed or was given up on."""

    rounds: list[Round] = field(default_factory=list)
    # Why something that is waited for was not made up.
    refused: dict[Wait, str] = field(default_factory=dict)
    # The fields that the last pass changed, if it brought nothing new.
    rewritten: list[str] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return self.rounds[-1].reconcile.run

    def restlessness(self) -> Fault | None:
        """Give a fault if the last pass still wrote something, since the XR would then reconcile for ever."""
        last = self.rounds[-1].reconcile
        if last.run.faults or not last.wrote:
            return None
        if len(self.rounds) == _MOST_PASSES:
            return Fault(
                f"it still makes progress after {_MOST_PASSES} passes, where a simulation stops",
                hint="if the chain of resources does end, give its first part as observed",
            )
        names = [*last.created, *last.deleted, *self.rewritten] or ["the XR's status"]
        return Fault(
            f"it has not settled after {len(self.rounds)} passes: "
            f"the last still wrote {', '.join(abridged(names, _MOST_NAMED))}",
            hint="a random value, the time, or a value computed from its own last one differs on every "
            "reconcile; password() and unique_name() do not",
        )


def simulate(
    cluster: Cluster,
    *,
    providers: bool = True,
    make: Maker = shaped,
    after_pass: Callable[[], bool] = bool,
) -> Simulation:
    """Reconcile until a pass has a fault or changes nothing. Without providers, nothing is made up.

    `after_pass` is called after each pass, before the providers act. It gives True if it changed the cluster.
    """
    played = Providers(cluster, make)
    simulation = Simulation(refused=played.refused)
    restless = 0
    seen: set[tuple[str, str]] = set()
    changed_before: set[tuple[str, Path]] = set()
    while restless < _MOST_RESTLESS_PASSES and len(simulation.rounds) < _MOST_PASSES:
        before = _state(cluster)
        done = cluster.reconcile()
        after = _state(cluster)
        acted = not done.run.faults and after_pass()
        made_up = played.act(done.run) if providers and not done.run.faults else {}
        news = {(key, what) for key, made in made_up.items() for what in made} - seen
        seen |= news
        simulation.rounds.append(Round(done, made_up))
        if done.run.faults or not (done.wrote or news or acted):
            break
        if news or acted or (done.created and not done.deleted):
            restless = 0
            continue
        changes = _changes(before, after)
        simulation.rewritten = [f"{key} ({path_text(path)})" for key, path in changes]
        # A change to a field that had not changed before is progress, as when a value travels down a chain.
        # It is not if something was also removed, since random keys make new fields for ever.
        advances = not (done.deleted or any(changes.values()) or changed_before.issuperset(changes))
        changed_before.update(changes)
        restless = 0 if advances else restless + 1
    done.run = with_nested_faults(done.run)
    return simulation


def _state(cluster: Cluster) -> dict[str, Object]:
    return cluster.everything | {_THE_XR: cluster.xr}


def _changes(before: Mapping[str, Object], after: Mapping[str, Object]) -> dict[tuple[str, Path], bool]:
    """Map the key and path of each field that differs to whether that field was removed."""
    return {
        (key, path): is_removed
        for key in sorted(before.keys() & after.keys())
        for path, is_removed in _differing(before[key], after[key], ())
    }


def _differing(old: object, new: object, path: Path) -> Iterator[tuple[Path, bool]]:
    if old == new or path in _BOOKKEEPING:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _differing(at(old, name), at(new, name), (*path, name))
    else:
        yield path, new is None
