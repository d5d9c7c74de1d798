"""What a user and a provider do to an XR. `imitation` and `real` add the part that Crossplane plays."""

import difflib

from fn_templating.data.nested import at
from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.objects import conditions_of, patched, without
from fn_templating.devtools.simulator.controllers import with_readiness

COMPOSED_MANAGER = "apiextensions.crossplane.io/composed/"


class Composite:
    """One XR. A subclass has `reconcile`, `settle`, `paused` and `use`, and notes each resource that is composed."""

    def __init__(self, api, named):
        self.api = api
        self._named = named
        self._ever_composed = {}

    @property
    def xr(self):
        return self.api.get(self._named)

    @property
    def status(self):
        return without(self.xr.get("status", {}), "conditions")

    @property
    def ready(self):
        return self.condition("Ready").get("status") == "True"

    def condition(self, name):
        return next((condition for condition in conditions_of(self.xr) if condition["type"] == name), {})

    def resources(self):
        """What the API server has of everything that was ever composed, whatever the XR refers to now."""
        found = {key: self.api.get(named) for key, named in self._ever_composed.items()}
        return {key: t for key, t in found.items() if t and "deletionTimestamp" not in t["metadata"]}

    def edit(self, **spec):
        self.api.patch(self.xr, {"spec": spec})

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
            self.set_status(key, with_readiness(thing, True)["status"])

    def set_status(self, key, status):
        """Replace it whatever the object's version is, as Crossplane may be writing too."""
        replace = [{"op": "add", "path": "/status", "value": status}]
        self.api.patch(self.api.get(self._ever_composed[key]), replace, "provider", "status", style="json")

    def lose_status(self, key):
        """As after a restore from backup."""
        if "status" in (thing := self.api.get(self._ever_composed[key])):
            self.api.patch(thing, {"status": None}, "provider", "status")

    def converge(self):
        """Make resources ready one by one. The XR must not be ready while more than Usages is to come."""
        provided = set()
        self.settle()
        while pending := sorted(self.resources().keys() - provided):
            was_ready, before = self.ready, self.resources().keys()
            self.provide(pending[0])
            provided.add(pending[0])
            self.settle()
            assert before <= self.resources().keys(), "a resource was deleted on the way"
            late = [key for key in self.resources().keys() - before if not key.startswith("usage:")]
            assert not (was_ready and late), "the XR was ready too early"
        assert self.ready
        assert {condition["status"] for condition in conditions_of(self.xr)} == {"True"}


def assert_unwritten(before, after):
    assert before == after, diff(before, after)


def diff(*versions):
    return "".join(difflib.unified_diff(*(dump(version).splitlines(keepends=True) for version in versions)))
