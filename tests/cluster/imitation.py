"""The reads and writes of Crossplane's reconciler, made against a real API server.

The simulator runs the pipeline and adds owners and labels. This does the rest, in Crossplane's order: names, deletions,
references, resources, the XR's status and its conditions.
"""

import contextlib
import hashlib
import itertools
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from fn_templating.data.nested import at
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Request, Response
from fn_templating.devtools.manifests.compositions import steps_of
from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    conditions_of,
    decoded,
    identity,
    patched,
    reference,
    with_conditions,
    without,
)
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.functions import Functions
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.outcome import Outcome
from tests.cluster import definitions
from tests.cluster.composite import COMPOSED_MANAGER, Composite, diff
from tests.devtools.kit import documents

COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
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
    """As in a Crossplane that does not know the requirements, and so shows no sign of being v2."""

    def call(self, step, request):
        old = Request.FromString(request)
        old.meta.ClearField("capabilities")
        xr = old.observed.composite
        xr.resource = encode_struct(patched(decoded(xr.resource), _machinery(compositionRevisionRef=None)))
        response = Response.FromString(super().call(step, old.SerializeToString()).response)
        assert response.requirements.resources, "the step asked for nothing"
        response.ClearField("requirements")
        return Outcome(response.SerializeToString(), None, list, dict)


def pipeline_of(api, subject, functions=Functions):
    return Pipeline(steps_of(documents(subject)[0]), functions(), openapi=LiveSchemas(api))


class ImitatedCrossplane:
    is_real = is_v1 = False

    def __init__(self, api):
        self.api = api
        api.define(definitions.usage())

    def define(self, xrd):
        definitions.define_composite(self.api, xrd)

    def permit(self, name, groups, resources=()):
        """The imitation has every right."""

    def compose(self, xr, composition):
        return ImitatedComposite(self.api, xr, composition)

    def operate(self, operation):
        """Run an Operation, and give each step's output."""
        run = compose.render(pipeline_of(self.api, operation), None, {}, LiveObjects(self.api))
        for thing in run.resources.values():
            self.api.apply(thing, "ops.crossplane.io/operation")
        return run.outputs

    def end_test(self):
        """Nothing runs between tests."""


class ImitatedComposite(Composite):
    """One v2 XR, which is reconciled only when a test asks."""

    def __init__(self, api, xr, composition):
        super().__init__(api, identity(api.apply(xr)))
        self.use(composition)
        self._clock = (datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=n) for n in itertools.count())
        labels = {compose.COMPOSITE_LABEL: self._named.name}
        selection = _machinery(compositionRef={"name": "app"}, compositionRevisionRef={"name": "app-1"})
        api.patch(xr, {"metadata": {"labels": labels}, **selection}, "crossplane")

    def use(self, composition):
        self.pipeline = pipeline_of(self.api, composition)

    def paused(self):
        return contextlib.nullcontext()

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
        raise AssertionError(f"every reconcile writes; the last:\n{diff(before, after)}")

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


def _machinery(**fields):
    return {"spec": {"crossplane": fields}}


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _with_name(thing, key, xr):
    metadata = thing["metadata"]
    name = metadata.get("name") or metadata["generateName"] + _digest(xr["metadata"]["uid"] + key)[:12]
    return thing | {"metadata": metadata | {"name": name}}
