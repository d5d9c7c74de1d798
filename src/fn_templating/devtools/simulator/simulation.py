"""Reconciling until nothing more happens, with or without providers that make up what is waited for."""

import base64
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from fn_templating.data.kube.readiness import is_ready
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Path, Wait, path_text
from fn_templating.devtools.manifests.objects import (
    Object,
    connection_secret,
    identity,
    is_secret,
    secret_data,
)
from fn_templating.devtools.simulator.cluster import Cluster, Pass
from fn_templating.devtools.simulator.controllers import ADDRESS
from fn_templating.devtools.simulator.nesting import with_nested_faults
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault, did_you_mean

_MOST_PASSES = 200
# Passes in a row that write, yet bring nothing new.
_MOST_RESTLESS_PASSES = 10
_LONGEST_LIST = 100
# What a provider gives every managed resource, so that hand-written guards on them open too.
_MANAGED_FIELDS = (("status", "atProvider", "id"), ("metadata", "annotations", "crossplane.io/external-name"))
# The detail that a resource gets when it must have some, and nothing says which.
_ANY_DETAIL = ("endpoint",)
_BY_LAST_WORD: dict[str, Any] = {"port": 443, "count": 1, "replicas": 1, "ip": ADDRESS}
_BY_TYPE: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass
class Round:
    reconcile: Pass
    # By key, what was made up afterwards.
    made_up: dict[str, list[str]]


@dataclass
class Simulation:
    rounds: list[Round] = field(default_factory=list)
    # Why something that is waited for was not made up.
    refused: dict[Wait, str] = field(default_factory=dict)

    @property
    def run(self) -> Run:
        return self.rounds[-1].reconcile.run

    def restlessness(self) -> Fault | None:
        """The fault of a Composition that writes on every pass, and so would reconcile for ever."""
        last = self.rounds[-1].reconcile
        if last.run.faults or not last.wrote:
            return None
        names = [*last.created, *last.changed, *last.deleted] or ["the XR's status"]
        return Fault(
            f"it has not settled after {len(self.rounds)} passes: the last still wrote {', '.join(names)}",
            hint="a random value or the time differs on every reconcile; password() and unique_name() do not",
        )


def simulate(cluster: Cluster, *, providers: bool = True) -> Simulation:
    """Reconcile until a pass has a fault or changes nothing. Without providers, nothing is made up."""
    simulation = Simulation()
    restless = 0
    seen: set[tuple[str, str]] = set()
    while restless < _MOST_RESTLESS_PASSES and len(simulation.rounds) < _MOST_PASSES:
        done = cluster.reconcile()
        made_up = _provide(cluster, done.run, simulation.refused) if providers and not done.run.faults else {}
        news = {(key, what) for key, made in made_up.items() for what in made} - seen
        seen |= news
        simulation.rounds.append(Round(done, made_up))
        if done.run.faults or not (done.wrote or news):
            break
        restless = 0 if news or (done.created and not done.deleted) else restless + 1
    done.run = with_nested_faults(done.run)
    return simulation


def _provide(cluster: Cluster, run: Run, refused: dict[Wait, str]) -> dict[str, list[str]]:
    made_up: dict[str, list[str]] = defaultdict(list)
    waits = {wait for progress in run.progress.values() for wait in (*progress.waits, *progress.held_for)}
    # Longest first, so that a map which is also read by its fields gets those fields.
    for wait in sorted(waits, key=lambda wait: (-len(wait.path), str(wait))):
        if wait.key is None or not cluster.has(wait.key) or cluster.is_rendered(wait.key):
            continue
        try:
            if wait.awaits is Awaits.CONNECTION and (wait.path or not _has_details(cluster, wait.subject)):
                path = wait.path or _ANY_DETAIL
                cluster.set_connection(wait.subject, {str(path[0]): str(_scalar(wait.subject, path))})
                made_up[wait.subject].append(f"connection detail {path[0]}")
            elif wait.awaits is Awaits.FIELD and wait.path and _fill(cluster, wait.subject, wait.path):
                made_up[wait.subject].append(path_text(wait.path))
        except Fault as fault:
            refused[wait] = str(fault)
    for key, thing in cluster.everything.items():
        if not (is_ready(thing) or cluster.is_rendered(key)):
            _make_ready(cluster, key)
            made_up[key].append("ready")
    return dict(sorted(made_up.items()))


def _has_details(cluster: Cluster, key: str) -> bool:
    named = connection_secret(cluster.resource(key))
    return named is not None and bool(secret_data(cluster.objects.get(named, {})))


def _make_ready(cluster: Cluster, key: str) -> None:
    cluster.set_ready(key)
    if at(cluster.resource(key), "spec", "forProvider") is not None:
        for path in _MANAGED_FIELDS:
            try:
                _fill(cluster, key, path)
            except Fault:
                pass  # This kind's CRD has no such field, and nothing asked for it.


def _fill(cluster: Cluster, key: str, path: Path) -> bool:
    """Give the field a value if it has none. Says whether it did."""
    thing = cluster.resource(key)
    value = _value(key, path, _schema_at(cluster, thing, path))
    if is_secret(thing) and path[0] == "data" and len(path) == 2:
        value = base64.b64encode(str(value).encode()).decode()
    cluster.put(key, _with(thing, path, value))
    return cluster.resource(key) != thing


def _with(container: Any, path: Path, value: Any) -> Any:
    """container with value at path. What is there already stays, even if it is in the way."""
    if not path:
        return value if container is None else container
    step, rest = path[0], path[1:]
    if isinstance(step, str) and isinstance(container, dict | None):
        return {**(container or {}), step: _with(at(container, step), rest, value)}
    if isinstance(step, int) and isinstance(container, list | None) and abs(step) < _LONGEST_LIST:
        items = list(container or ())
        items += [_with(None, rest, value)] * ((step + 1 if step >= 0 else -step) - len(items))
        items[step] = _with(items[step], rest, value)
        return items
    return container


def _schema_at(cluster: Cluster, thing: Object, path: Path) -> Object | None:
    named = identity(thing)
    schema = None if path[0] == "metadata" else cluster.pipeline.schema(named.api_version, named.kind)
    for depth, step in enumerate(path):
        if schema is None:
            break
        below = member_schema(schema, step)
        if below is None and not schema.get(PRESERVES_UNKNOWN):
            hint = did_you_mean(str(step), schema.get("properties") or ())
            raise Fault(f"the schema of {named.kind} has no {path_text(path[: depth + 1])}", hint=hint)
        schema = below
    return schema


def _value(key: str, path: Path, schema: Object | None) -> Any:
    """Something that fits the schema, or else the field's name."""
    kind = at(schema, "type")
    if at(schema, "enum"):
        return at(schema, "enum")[0]
    if kind == "array":
        return [_value(key, path, member_schema(schema, 0))]
    if kind == "object":
        return {
            name: _value(key, (*path, name), below)
            for name, below in (at(schema, "properties") or {}).items()
        }
    guess = _scalar(key, path)
    if kind == "string":
        return str(guess)
    return _BY_TYPE.get(kind, guess) if isinstance(guess, str) or kind == "boolean" else guess


def _scalar(key: str, path: Path) -> Any:
    name = next((step for step in reversed(path) if isinstance(step, str)), "")
    words = [word.lower() for word in _WORD.findall(name.rpartition("/")[2])] or ["value"]
    if "cidr" in words:
        return "10.0.0.0/16"
    return _BY_LAST_WORD.get(words[-1], "-".join((*re.findall("[a-z0-9]+", key.lower()), *words)))
