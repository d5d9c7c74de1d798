"""The reads and writes of Crossplane's reconciler, made against a real API server.

offline/ runs the pipeline and adds owners and labels. This does the rest, in Crossplane's order: names, deletions,
references, resources, the XR's status and its conditions.
"""

import difflib
import hashlib
import itertools
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from fn_templating.data.nested import at
from fn_templating.data.wire.messages import Response
from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.compositions import steps_of
from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    conditions_of,
    identity,
    patched,
    reference,
    with_conditions,
    without,
)
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.controllers import with_readiness
from fn_templating.devtools.simulator.functions import Functions
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.outcome import Outcome
from tests.devtools.kit import documents

COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
COMPOSED_MANAGER = "apiextensions.crossplane.io/composed/"
_MOST_PASSES = 10


class LiveObjects(Store):
    def __init__(self, api):
        self._api = api

    def get(self, named):
        return self._api.get(named)

    def select(self, selector):
        named = Identity(selector.api_version, selector.kind, selector.namespace, selector.match_name)
        if named.name:
            return list(filter(None, [self.get(named)]))
        return self._api.list(named, selector.match_labels.labels)


class LiveSchemas:
    def __init__(self, api):
        self._api = api

    def schema(self, api_version, kind):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "openapi.json")
            file.write_text(
                json.dumps(self._api.request("GET", f"/openapi/v3{self._api.group_path(api_version)}"))
            )
            return OpenApi(file).schema(api_version, kind)


class FirstAnswerIsFinal(Functions):
    """As in a Crossplane that does not know the requirements, or that replays a cached response."""

    def call(self, step, request):
        response = Response.FromString(super().call(step, request).response)
        assert response.requirements.resources, "the step asked for nothing"
        response.ClearField("requirements")
        return Outcome(response.SerializeToString(), None, list, dict)


def pipeline_of(api, subject, functions=Functions):
    return Pipeline(steps_of(documents(subject)[0]), functions(), openapi=LiveSchemas(api))


class Composite:
    """One v2 XR, and the controllers that act on it and on its resources."""

    def __init__(self, api, xr, composition):
        self.api = api
        self.pipeline = pipeline_of(api, composition)
        self._named = identity(api.apply(xr))
        self._clock = (datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=n) for n in itertools.count())
        self._ever_composed = {}
        labels = {compose.COMPOSITE_LABEL: self._named.name}
        selection = _machinery(compositionRef={"name": "app"}, compositionRevisionRef={"name": "app-1"})
        api.patch(xr, {"metadata": {"labels": labels}, **selection}, "crossplane")

    @property
    def xr(self):
        return self.api.get(self._named)

    @property
    def status(self):
        return without(self.xr.get("status", {}), "conditions")

    @property
    def ready(self):
        return self.condition("Ready")["status"] == "True"

    def condition(self, name):
        return next(condition for condition in conditions_of(self.xr) if condition["type"] == name)

    def resources(self):
        """What the API server has of everything that was ever composed, whatever the XR refers to now."""
        found = {key: self.api.get(named) for key, named in self._ever_composed.items()}
        return {key: t for key, t in found.items() if t and "deletionTimestamp" not in t["metadata"]}

    def edit(self, **spec):
        self.api.patch(self.xr, {"spec": spec})

    def reconcile(self, pipeline=None, now=None):
        """By default a minute after the last one."""
        xr = self.xr
        referred = (
            self.api.get(identity({"metadata": {"namespace": self._named.namespace, **ref}, **ref}))
            for ref in at(xr, "spec", "crossplane", "resourceRefs") or ()
        )
        observed = {
            thing["metadata"]["annotations"][KEY_ANNOTATION]: thing for thing in filter(None, referred)
        }
        run = compose.render(pipeline or self.pipeline, xr, observed, LiveObjects(self.api))
        if run.faults:
            raise run.faults[0]
        desired = {key: _with_name(thing, key, xr) for key, thing in run.resources.items()}
        for key in observed.keys() - desired.keys():
            self.api.delete(observed[key])
        head = {"apiVersion": xr["apiVersion"], "kind": xr["kind"]}
        head["metadata"] = without(reference(xr), "apiVersion", "kind")
        references = _machinery(resourceRefs=list(map(reference, desired.values())))
        self.api.apply(head | references, COMPOSITE_MANAGER)
        for key, thing in desired.items():
            self._ever_composed[key] = identity(self.api.apply(thing, self._manager))
        self._write_conditions(
            self.api.apply(run.xr | head, COMPOSITE_MANAGER, "status"), run, now or next(self._clock)
        )
        return run

    def settle(self):
        """Any write queues another reconcile, at once. Gives the run that wrote nothing."""
        now = next(self._clock)
        for _ in range(_MOST_PASSES):
            before = [self.xr, self.resources()]
            run = self.reconcile(now=now)
            if (after := [self.xr, self.resources()]) == before:
                return run
        raise AssertionError(f"every reconcile writes; the last:\n{_diff(before, after)}")

    def provide(self, key):
        """Do what the resource's own controller does, up to making it ready."""
        thing = self.api.get(self._ever_composed[key])
        if at(thing, "spec", "forProvider") is not None:
            name = thing["metadata"]["name"]
            filled = {
                "metadata": {
                    "annotations": {"crossplane.io/external-create-succeeded": "2030-01-01T00:00:00Z"}
                },
                "spec": {"forProvider": {"lateInitialised": True}},
            }
            facts = {"id": f"id-{name}", "arn": f"arn:{name}", "port": 5432}
            facts |= dict.fromkeys(("address", "primaryEndpointAddress"), f"{name}.example.org")
            thing = patched(self.api.patch(thing, filled, "provider"), {"status": {"atProvider": facts}})
        if "status" in thing or thing["kind"] == "Usage":
            self.api.update_status(with_readiness(thing, True), "provider")

    def converge(self):
        """Make resources ready one by one. The XR must not be ready while more is to come."""
        provided = set()
        self.settle()
        while pending := sorted(self.resources().keys() - provided):
            was_ready, before = self.ready, self.resources().keys()
            self.provide(pending[0])
            provided.add(pending[0])
            self.settle()
            assert before <= self.resources().keys(), "a resource was deleted on the way"
            assert not was_ready or before == self.resources().keys(), "the XR was ready too early"
        assert self.ready
        assert {condition["status"] for condition in conditions_of(self.xr)} == {"True"}

    def lose_status(self, key):
        """As after a restore from backup."""
        if "status" in (thing := self.api.get(self._ever_composed[key])):
            self.api.update_status(without(thing, "status"), "provider")

    @property
    def _manager(self):
        group = self._named.api_version.partition("/")[0]
        return COMPOSED_MANAGER + _digest(f"{self._named.name}{self._named.kind}.{group}")

    def _write_conditions(self, xr, run, now):
        """One by one, so a type that two steps return differently gets a new time on every reconcile."""
        for timed in compose.xr_conditions(run):
            condition = without(timed, "lastTransitionTime")
            if condition not in (without(held, "lastTransitionTime") for held in conditions_of(xr)):
                xr = with_conditions(xr, [condition | {"lastTransitionTime": f"{now:%Y-%m-%dT%H:%M:%SZ}"}])
        self.api.update_status(xr, "crossplane")


def assert_unwritten(before, after):
    assert before == after, _diff(before, after)


def _diff(*versions):
    return "".join(difflib.unified_diff(*(dump(version).splitlines(keepends=True) for version in versions)))


def _machinery(**fields):
    return {"spec": {"crossplane": fields}}


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _with_name(thing, key, xr):
    metadata = thing["metadata"]
    name = metadata.get("name") or metadata["generateName"] + _digest(xr["metadata"]["uid"] + key)[:12]
    return thing | {"metadata": metadata | {"name": name}}
