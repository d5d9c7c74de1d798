"""An XR under Crossplane's own controller.

The controller runs freely. To know that it has done its work, a test changes an annotation of the XR, and reads from
the controller's metrics that a reconcile has followed and that no more are queued.
"""

import contextlib
import itertools
import time

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    conditions_of,
    identity,
    patched,
)
from tests.cluster.composite import Composite, diff
from tests.cluster.controller import PAUSED
from tests.cluster.kube import Refused, eventually

_NUDGE = "example.org/nudge"
_MOST_PASSES = 10
_numbers = itertools.count(1)


class RealCrossplane:
    is_real = True

    def __init__(self, controller):
        self.controller, self.api, self.is_v1 = controller, controller.api, controller.is_v1
        self.define, self.permit = controller.define, controller.permit
        self._composites = []

    def compose(self, xr, composition):
        self._composites.append(RealComposite(self.controller, xr, composition))
        return self._composites[-1]

    def operate(self, operation):
        """Run an Operation to its end, and give each step's output."""
        named = identity(self.api.apply(operation))
        ends = {("Succeeded", "True"), ("Succeeded", "False")}
        eventually(lambda: any((c["type"], c["status"]) in ends for c in conditions_of(self.api.get(named))))
        return {
            step["step"]: step.get("output") for step in self.api.get(named)["status"].get("pipeline", ())
        }

    def end_test(self):
        """Pause the test's XRs, so that the controller's metrics speak of the next test's alone."""
        while self._composites:
            self._composites.pop().set_paused(True)


class RealComposite(Composite):
    def __init__(self, controller, xr, composition):
        self._controller, self.api = controller, controller.api
        self._composition = f"composition-{next(_numbers)}"
        self._publish(composition)
        selection = {"compositionRef": {"name": self._composition}}
        if controller.is_v1:
            xr = patched(xr, {"metadata": {"namespace": None}, "spec": selection})
        else:
            xr = patched(xr, {"spec": {"crossplane": selection}})
        super().__init__(self.api, identity(self.api.apply(xr)))

    @property
    def xr(self):
        """Without the traces of nudging it."""
        xr = super().xr
        managers = [entry for entry in xr["metadata"]["managedFields"] if entry["manager"] != _NUDGE]
        metadata = {"annotations": {_NUDGE: None}, "resourceVersion": None, "managedFields": managers}
        return patched(xr, {"metadata": metadata})

    def resources(self):
        for ref in self._machinery("resourceRefs") or ():
            named = identity({"metadata": {"namespace": self._named.namespace, **ref}, **ref})
            if named not in self._ever_composed.values() and (thing := self.api.get(named)):
                self._ever_composed[thing["metadata"]["annotations"][KEY_ANNOTATION]] = named
        return super().resources()

    def provide(self, key):
        if not key.startswith("usage:"):  # Crossplane is the controller of those.
            super().provide(key)

    def warnings(self):
        events = self.api.list(Identity("v1", "Event", self._named.namespace, ""), {})
        uid = self.xr["metadata"]["uid"]
        return [
            e["message"] for e in events if (e["involvedObject"].get("uid"), e["type"]) == (uid, "Warning")
        ]

    def use(self, composition):
        """Edit the Composition, and return once the XR is on the new revision."""
        revision = self._publish(composition)
        eventually(lambda: self.reconcile() and self._machinery("compositionRevisionRef", "name") == revision)

    def reconcile(self):
        """Cause at least one reconcile, and wait for all that follow from it. Says whether they went well."""
        done, failed, _ = self._activity()
        self.api.patch(self.xr, {"metadata": {"annotations": {_NUDGE: str(next(_numbers))}}}, _NUDGE)

        def is_at_rest():
            first = self._activity()
            time.sleep(0.1)
            return first[0] > done and not first[2] and first == self._activity()

        eventually(is_at_rest)
        return self._activity()[1] == failed and self.condition("Synced").get("status") == "True"

    def settle(self):
        """Return after a reconcile that went well and wrote nothing. One may fail on a conflict, but not all."""
        for _ in range(_MOST_PASSES):
            before = [self.xr, self.resources()]
            went_well = self.reconcile()
            if (after := [self.xr, self.resources()]) == before and went_well:
                return
        if not went_well:
            raise Refused("every reconcile fails", [self.condition("Synced"), *self.warnings()])
        raise AssertionError(f"every reconcile writes; the last:\n{diff(before, after)}")

    @contextlib.contextmanager
    def paused(self):
        """Crossplane sees all the changes of the block at once."""
        self.set_paused(True)
        eventually(lambda: self.condition("Synced").get("reason") == "ReconcilePaused")
        yield
        self.reconcile()
        self.set_paused(False)

    def set_paused(self, is_paused):
        if xr := self.api.get(self._named):
            self.api.patch(xr, {"metadata": {"annotations": {PAUSED: "true" if is_paused else None}}}, _NUDGE)

    def _machinery(self, *path):
        return at(self.xr, "spec", *(() if self._controller.is_v1 else ("crossplane",)), *path)

    def _publish(self, composition):
        """Apply the Composition, and give the name of its revision once that is the latest."""
        composition = self.api.apply(composition | {"metadata": {"name": self._composition}})
        kind = Identity(composition["apiVersion"], "CompositionRevision", "", "")

        def latest():
            revisions = self.api.list(kind, {"crossplane.io/composition-name": self._composition})
            revision = max(revisions, key=lambda revision: revision["spec"]["revision"], default=None)
            is_ours = all(
                at(revision, "spec", field) == composition["spec"].get(field)
                for field in ("pipeline", "resources")
            )
            return is_ours and revision["metadata"]["name"]

        return eventually(latest)

    def _activity(self):
        """How many reconciles of XRs and Usages have ended, how many of XRs failed, and how many are to come."""
        total, either = self._controller.metrics(), '"(composite|usage)/'
        return (
            total("controller_runtime_reconcile_total", '"composite/'),
            total("controller_runtime_reconcile_errors_total", '"composite/'),
            total("workqueue_depth", either) + total("controller_runtime_active_workers", either),
        )
