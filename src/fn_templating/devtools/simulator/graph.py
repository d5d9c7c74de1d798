"""Drawing which resources depend on which, as a tree for the terminal or as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from fn_templating.devtools.simulator.delays import is_held
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.simulation import Simulation
from fn_templating.function.outcome import Progress, State

# Usages are not drawn, since each only repeats a dependency.
_USAGES = ("Usage", "ClusterUsage")


@dataclass
class Graph:
    """The documents of an XR, and the dependencies between them."""

    # This maps the name of each document to the text that is drawn beside it, such as its kind.
    remarks: dict[str, str]
    # This maps the name of a document to the names of those that depend on it.
    dependents: dict[str, list[str]]

    def tree(self, root: str) -> Iterator[str]:
        """Give the lines of a tree that has each document below those it depends on. No subtree is drawn twice."""
        yield root
        drawn: set[str] = set()
        stack = _branches(self._roots(), "")
        while stack:
            name, indent, last = stack.pop()
            remark = "see above" if name in drawn else self.remarks[name]
            yield f"{indent}{'└── ' if last else '├── '}{name} ({remark})"
            if name not in drawn:
                drawn.add(name)
                stack += _branches(self.dependents.get(name, []), indent + ("    " if last else "│   "))

    def mermaid(self, redacted: Callable[[str], str] = str) -> Iterator[str]:
        """Give the lines of a flowchart, with an arrow from each resource to those that depend on it."""
        yield "flowchart TD"
        ids = {name: f"n{index}" for index, name in enumerate(self.remarks)}
        for name, remark in self.remarks.items():
            label = re.sub(
                r"[^\w .,/'()-]", lambda match: f"#{ord(match[0])};", redacted(f"{name} ({remark})")
            )
            yield f'  {ids[name]}["{label}"]'
        for name, dependents in self.dependents.items():
            yield from (f"  {ids[name]} --> {ids[dependent]}" for dependent in dependents)

    def _roots(self) -> list[str]:
        """List the documents that depend on nothing, and then one member of each cycle that those do not lead to."""
        dependent = {name for names in self.dependents.values() for name in names}
        roots, reached = [], set()
        for name in sorted(self.remarks, key=dependent.__contains__):
            if name not in reached:
                roots.append(name)
                below = [name]
                while below:
                    if (found := below.pop()) not in reached:
                        reached.add(found)
                        below += self.dependents.get(found, ())
        return roots


def _branches(names: list[str], indent: str) -> list[tuple[str, str, bool]]:
    return [(name, indent, name == names[-1]) for name in reversed(names)]


def graph_of(simulation: Simulation) -> Graph:
    """Make a graph of the documents of the last pass that had no fault, with what they depended on in any pass."""
    runs = [round_.reconcile.run for round_ in simulation.rounds if not round_.reconcile.run.faults]
    remarks = _remarks(runs[-1])
    dependents = _dependents(runs, remarks)
    return Graph(dict(sorted(remarks.items())), {key: sorted(dependents[key]) for key in sorted(dependents)})


def _remarks(run: Run) -> dict[str, str]:
    kinds = {key: str(thing["kind"]) for key, thing in run.resources.items()}
    remarks = {key: kind for key, kind in kinds.items() if kind not in _USAGES}
    for progress in run.progress.values():
        if progress.state is State.WAITING:
            remarks[progress.name] = "waiting"
        elif is_held(progress) and progress.name in remarks:
            remarks[progress.name] += ", protected" if progress.is_protected else ", held"
    for key in (key for progress in run.progress.values() for key in _awaited(progress)):
        remarks.setdefault(key, "hidden" if run.hides(key) else "not composed")
    return remarks


def _dependents(runs: list[Run], names: Collection[str]) -> dict[str, set[str]]:
    dependents: dict[str, set[str]] = defaultdict(set)
    for progress in (progress for run in runs for progress in run.progress.values()):
        for key in progress.uses | _awaited(progress):
            if key in names and progress.name in names and key != progress.name:
                dependents[key].add(progress.name)
    # A resource of a composed XR is drawn below that XR, unless it is below another resource already.
    placed = {name for below in dependents.values() for name in below}
    for name, owner in runs[-1].owners.items():
        if name in names and name not in placed:
            dependents[owner].add(name)
    return dependents


def _awaited(progress: Progress) -> set[str]:
    return {wait.key for wait in (*progress.waits, *progress.held_for) if wait.key is not None}
