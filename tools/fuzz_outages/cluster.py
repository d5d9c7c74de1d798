"""An imitation of Crossplane, an API server and providers, in which one source can have an outage."""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.simulator import apply
from tests import harness

_MOST_PASSES = 12
SOURCES = ("net", "db", "outside")
_HEALTHY = {
    "id": "id-1",
    "ids": ["i-1", "i-2"],
    "tags": {"a": "t-1", "b": "t-2"},
    "nodes": [{"name": f"n{n}", "id": f"node-{n}", "port": n, "up": True} for n in (1, 2)],
    "port": 80,
    "cidr": "10.0.0.0/16",
    "version": "1.2.3",
    "time": "2020-01-02T03:04:05Z",
    "day": "2020-01-02",
    "size": "2Gi",
    "wait": "90s",
    "url": "https://example.org/a",
    "json": '{"a": "j-1"}',
    "phase": "Running",
    "count": 2,
    "up": True,
}
_NODES = _HEALTHY["nodes"]
# What a source that is not ready says of itself.
_REPORTS = {
    "unready": _HEALTHY,
    "fields gone": {},
    "fields emptied": {name: type(value)() for name, value in _HEALTHY.items() if name != "port"},
    "lists short": _HEALTHY | {"ids": ["i-1"], "tags": {"a": "t-1"}, "nodes": _NODES[:1], "count": 1},
    "failed": _HEALTHY
    | {"phase": "Failed", "up": False, "count": 0, "nodes": [_NODES[0], _NODES[1] | {"up": False}]},
    "error appears": _HEALTHY | {"error": "broken"},
}
OUTAGES = (*_REPORTS, "status gone", "gone", "being deleted")


class Outage(NamedTuple):
    source: str
    kind: str


def _conditions(is_ready):
    return [{"type": "Ready", "status": str(is_ready)}]


@dataclass
class Cluster:
    steps: list
    spec: dict = field(default_factory=lambda: {"edit": "before", "spare": True})
    outage: Outage | None = None
    # What was last applied to each composed resource, and to the XR.
    applied: dict = field(default_factory=dict)
    status: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)
    # For how many passes each composed resource has been there. It is ready after its first.
    ages: dict = field(default_factory=dict)
    is_ready: bool = False
    reply: harness.Reply | None = None

    def copy(self):
        return copy.copy(self)

    @property
    def state(self):
        return {"resources": self.applied, "status": self.status, "details": self.details}

    def _provided(self, key, thing):
        """The object with what its provider wrote, or None if it is gone."""
        kind = self.outage.kind if self.outage and self.outage.source == key else None
        if kind == "gone":
            return None
        if kind == "status gone" or self.ages.get(key) == 0:
            return thing
        if kind == "being deleted":
            metadata = thing["metadata"] | {"deletionTimestamp": "2020-01-01T00:00:00Z"}
            return thing | {"metadata": metadata, "status": {"conditions": _conditions(True)}}
        report = {"at": _REPORTS.get(kind, _HEALTHY)} if key in SOURCES else {}
        return thing | {"status": report | {"conditions": _conditions(kind is None)}}

    def _observed(self):
        found = {}
        for key, body in self.applied.items():
            named = body | {"metadata": {"name": f"shop-{len(key)}"} | body.get("metadata", {})}
            if (live := self._provided(key, apply.applied({}, {}, named))) is not None:
                found[key] = live
        return found

    def _xr(self):
        entry = {
            "manager": "apiextensions.crossplane.io/composite",
            "fieldsV1": _owned({"status": self.status}),
        }
        metadata = harness.XR["metadata"] | {"managedFields": [entry]}
        return {"metadata": metadata, "status": self.status | {"conditions": _conditions(self.is_ready)}}

    def reconcile(self):
        """One pass. Returns the fault, if there is one, and then nothing is applied."""
        observed = self._observed()
        outside = self._provided("outside", harness.thing("Outside", metadata={"name": "outside"}))
        has_details = "id" in observed.get("db", {}).get("status", {}).get("at", {})

        def add_details(request):
            request["observed"]["composite"]["connectionDetails"] = self.details

        reply = self.reply = harness.run(
            [add_details, *self.steps],
            self.spec | {"resourceRefs": [{"name": key} for key in self.applied]},
            xr=self._xr(),
            observed=observed,
            connections={"db": {"password": "secret"}} if has_details else None,
            cluster=[outside] if outside else [],
        )
        if reply.outcome.fault:
            return reply.outcome.fault
        self.applied, self.status = _without_nulls(reply.resources), _without_nulls(reply.status or {})
        self.details = reply.composite.get("connectionDetails", {})
        self.ages = {key: self.ages.get(key, -1) + 1 for key in self.applied}
        self.is_ready = reply.xr_readiness is not False and all(reply.readiness.values())
        return None

    def settle(self):
        """Reconcile until the XR is ready and nothing changes. Returns what stops that, if anything does."""
        for _ in range(_MOST_PASSES):
            before = self.state, self.is_ready
            if fault := self.reconcile():
                return fault
            if (self.state, True) == before and self.is_ready:
                return None
        return f"it does not settle: {self.reply.conditions.get('Rendered', {}).get('message')}"


def with_ready_sources(steps):
    """A cluster that never sees a source without its status, and so gives what the templates mean."""
    source = harness.thing("Source")
    has_copy = "status_copy" in str(steps)
    status = {"status_copy": _HEALTHY} if has_copy else {}
    return Cluster(steps, applied={"net": source, "db": source}, ages={"net": 1, "db": 1}, status=status)


def _owned(value):
    return {f"f:{name}": _owned(member) for name, member in value.items()} if isinstance(value, dict) else {}


def _without_nulls(value):
    if isinstance(value, dict):
        return {name: _without_nulls(member) for name, member in value.items() if member is not None}
    return [*map(_without_nulls, value)] if isinstance(value, list) else value
