"""Snapshots of whole results. They are kept by scenario and step, in NAME.snap.yaml beside NAME.test.yaml."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.files import expect, read_documents, write_text
from fn_templating.devtools.manifests.objects import Object, patched, readable
from fn_templating.devtools.scenarios.expectations import Aftermath
from fn_templating.devtools.scenarios.matching import Mismatch, same
from fn_templating.devtools.simulator.diff import unified

_HEADER = "# Written by `fn-templating test --update`.\n"
_NOISE = {"metadata": {"ownerReferences": None}}


class Snapshots:
    """The snapshots of one scenario file: those that are stored, and those that this run has taken."""

    def __init__(self, scenario_file: Path, *, update: bool) -> None:
        self.path = scenario_file.with_name(f"{scenario_file.stem.removesuffix('.test')}.snap.yaml")
        self._update = update
        self._stored: Object = {}
        self._taken: dict[str, Object] = {}

    def load(self) -> None:
        for document in read_documents(self.path) if self.path.exists() else ():
            for scenario in expect(document, dict):
                steps = expect(document, dict, scenario) or {}
                self._stored[scenario] = {step: expect(document, dict, scenario, step) for step in steps}

    def check(self, scenario: str, step: str, after: Aftermath) -> Iterator[Mismatch]:
        taken = self._taken.setdefault(scenario, {})[step] = _snapshot(after)
        stored = self._stored.get(scenario, {}).get(step)
        if self._update:
            return
        if stored is None:
            yield Mismatch(("snapshot",), f"{self.path.name} has none for this step; --update writes it")
            return
        for part in sorted(stored.keys() | taken.keys()):
            if not same(stored.get(part), taken.get(part)):
                old, new = stored.get(part) or {}, taken.get(part) or {}
                masked = partial(after.secrets.masked, is_hidden=part == "connection")
                diff = unified(masked(old, new, "old"), masked(new, old, "new"))
                yield Mismatch(
                    ("snapshot",), f"{part} differs from {self.path.name}; --update accepts it", diff
                )

    def has(self, scenario: str) -> bool:
        return scenario in self._stored

    def is_unchanged(self, scenario: str) -> bool:
        """Whether every snapshot that was taken of the scenario is the stored one."""
        taken = self._taken.get(scenario, {})
        return bool(taken) and all(same(self._stored[scenario].get(step), taken[step]) for step in taken)

    def forget(self, scenario: str) -> None:
        self._taken.pop(scenario, None)

    def save(self, failed: Collection[str]) -> bool:
        """Write the snapshots that were taken, except those of failed scenarios. Give True if the file changed."""
        content = {name: steps for name, steps in self._taken.items() if name not in failed}
        content |= {name: steps for name, steps in self._stored.items() if name in failed}
        if not self._update or same(content, self._stored):
            return False
        if content:
            write_text(self.path, _HEADER + dump(content))
        else:
            self.path.unlink()
        return True


def _snapshot(after: Aftermath) -> Object:
    """Record what the pipeline desires. What the scenario itself set on resources is left out."""
    run = after.run
    parts = {f"resource {key}": patched(thing, _NOISE) for key, thing in run.resources.items()}
    others = {
        "status": after.xr.get("status"),
        "connection": readable(run.connection_details),
        "output": run.outputs,
    }
    return parts | {name: value for name, value in others.items() if value}
