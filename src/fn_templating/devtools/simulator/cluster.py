"""One XR in a cluster that is only memory: Crossplane's reconcile, and the API server's part in it.

Nothing else acts here. Whoever drives the cluster plays the providers, through set_ready(), patch() and
set_connection(), and the user, through edit_xr().
"""

import copy
import hashlib
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.readiness import is_ready
from fn_templating.data.nested import at
from fn_templating.data.values.data import deep_merge
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.objects import (
    Identity,
    Object,
    as_stored,
    conditions_of,
    connection_secret,
    encoded,
    identity,
    patched,
    reference,
    with_conditions,
    without,
)
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.apply import (
    applied,
    is_within,
    owned_fields,
    owned_status,
    with_foreign_fields,
    with_owned_status,
    withdrawn,
)
from fn_templating.devtools.simulator.controllers import with_readiness
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.errors import Fault, did_you_mean

_LONGEST_NAME = 63
_SUFFIX_LENGTH = 12


@dataclass
class Pass:
    """One reconcile, and the keys of what it wrote."""

    run: Run
    created: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    xr_changed: bool = False

    @property
    def wrote(self) -> bool:
        """Any write queues another reconcile."""
        return bool(self.created or self.changed or self.deleted or self.xr_changed)


class Cluster:
    def __init__(
        self,
        pipeline: Pipeline,
        xr: Object,
        observed: Mapping[str, Object] = {},
        objects: Iterable[Object] = (),
    ) -> None:
        self.pipeline = pipeline
        self.xr = _created(compositions.admitted(xr, pipeline.definitions))
        self.xr = deep_merge({"metadata": {"labels": {compose.COMPOSITE_LABEL: identity(xr).name}}}, self.xr)
        # The composed resources that exist, by key.
        self.resources = {key: as_stored(thing) for key, thing in observed.items()}
        # Everything else that functions can look up.
        self.objects = {identity(thing): thing for thing in objects}
        self._applied = {key: owned_fields(thing) for key, thing in self.resources.items()}
        self._applied_status = owned_status(self.xr)

    def copy(self) -> Self:
        """A cluster that goes its own way from here. The objects are shared, as none is changed in place."""
        other = copy.copy(self)
        other.resources, other.objects = dict(self.resources), dict(self.objects)
        other._applied = dict(self._applied)
        return other

    @property
    def ready(self) -> bool:
        return any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions_of(self.xr))

    def reconcile(self) -> Pass:
        """Run the pipeline once, and delete and apply what it says. After a fault, no resource changes."""
        store = Store([*self.objects.values(), *self.resources.values(), self.xr])
        done = Pass(compose.render(self.pipeline, self.xr, self.resources, store))
        before = self.xr
        if done.run.faults:
            self._record_failure(done.run)
        else:
            done.deleted = sorted(self.resources.keys() - done.run.resources.keys())
            for key in done.deleted:
                self.delete(key)
            for key, desired in done.run.resources.items():
                self._apply(key, without(desired, "status"), done)
            self._record_success(done.run)
        done.xr_changed = self.xr != before
        return done

    def edit_xr(self, patch: Object) -> None:
        """Change the XR with a JSON merge patch."""
        self.xr = _revised(self.xr, compositions.admitted(_edited(self.xr, patch), self.pipeline.definitions))

    def patch(self, key: str, patch: Object) -> None:
        """Change a composed resource, its status included, with a JSON merge patch."""
        edited = with_foreign_fields(as_stored(_edited(self.resource(key), patch)), patch)
        self.resources[key] = _revised(self.resource(key), edited)

    def set_ready(self, key: str, ready: bool = True) -> None:
        """Write the status that the resource's own controller would."""
        thing = self.resource(key)
        if not (ready and is_ready(thing)):
            thing = with_readiness(thing, ready)
        if is_ready(thing) and not ready:
            raise Fault(f"{key} cannot be made unready: this {thing['kind']} is ready once it exists")
        self.resources[key] = thing

    def set_connection(self, key: str, details: Mapping[str, str | None]) -> None:
        """Add to the resource's connection Secret; None removes a detail."""
        named = connection_secret(self.resource(key))
        if named is None:
            hint = "Crossplane reads connection details from the Secret that it names"
            raise Fault(
                f"{key} has no spec.writeConnectionSecretToRef, so it has no connection details", hint=hint
            )
        data = encoded({name: text.encode() for name, text in details.items() if text is not None})
        self._write_secret(named, {**dict.fromkeys(details), **data})

    def delete(self, key: str) -> None:
        """Remove a composed resource, and the connection Secret that it owns."""
        if named := connection_secret(self.resource(key)):
            self.objects.pop(named, None)
        del self.resources[key], self._applied[key]

    def resource(self, key: str) -> Object:
        if key not in self.resources:
            existing = (
                f"these exist: {', '.join(sorted(self.resources))}" if self.resources else "none exists yet"
            )
            raise Fault(f"there is no resource {key}", hint=did_you_mean(key, self.resources) or existing)
        return self.resources[key]

    def _apply(self, key: str, desired: Object, done: Pass) -> None:
        live = self.resources.get(key)
        if live is None or group_kind(live) != group_kind(desired):
            desired = deep_merge(desired, {"metadata": self._names(key, desired)})
            self.resources[key] = _created(self._defaulted(applied({}, {}, desired)))
            done.created.append(key)
        elif desired != self._applied[key] or not is_within(desired, live):
            after = self._defaulted(applied(live, self._applied[key], desired))
            self.resources[key] = _revised(live, after)
            if compose.authored(after) != compose.authored(live):
                done.changed.append(key)
        self._applied[key] = desired

    def _names(self, key: str, desired: Object) -> Object:
        if identity(desired).name:
            return {}
        suffix = hashlib.sha256(f"{self.xr['metadata']['uid']}{key}".encode()).hexdigest()[:_SUFFIX_LENGTH]
        prefix = desired["metadata"]["generateName"].removesuffix("-")
        return {"name": f"{prefix[: _LONGEST_NAME - _SUFFIX_LENGTH - 1]}-{suffix}"}

    def _defaulted(self, thing: Object) -> Object:
        definition = self.pipeline.definitions.of(thing)
        return definition.defaulted(thing) if definition else thing

    def _record_success(self, run: Run) -> None:
        status = {"status": without(at(run.xr, "status") or {}, "conditions")}
        synced = {"type": "Synced", "status": "True", "reason": "ReconcileSuccess"}
        conditions = [*conditions_of(run.xr), *compose.timed(synced), *compose.xr_conditions(run)]
        xr = with_conditions(deep_merge(withdrawn(self.xr, self._applied_status, status), status), conditions)
        xr, self._applied_status = with_owned_status(xr, status), status
        legacy = not identity(xr).namespace and at(xr, "spec", "crossplane") is None
        references = {"resourceRefs": [reference(thing) for _, thing in sorted(self.resources.items())]}
        self.xr = patched(xr, {"spec": references if legacy else {"crossplane": references}})
        if legacy and run.connection_details and (named := connection_secret(xr)):
            self._write_secret(named, encoded(run.connection_details))

    def _record_failure(self, run: Run) -> None:
        unknown = [
            {"type": condition.get("type"), "status": "Unknown", "reason": "FatalError"}
            for condition in conditions_of(self.xr)
            if condition.get("type") not in compose.RESERVED_CONDITIONS
        ]
        synced = {
            "type": "Synced",
            "status": "False",
            "reason": "ReconcileError",
            "message": str(run.faults[0]),
        }
        self.xr = with_conditions(self.xr, compose.timed(*unknown, *compose.custom_conditions(run), synced))

    def _write_secret(self, named: Identity, data: Mapping[str, str | None]) -> None:
        metadata = {"name": named.name, "namespace": named.namespace or None}
        patch = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": dict(data)}
        self.objects[named] = patched(as_stored(self.objects.get(named, {})), patch)


def _created(thing: Object) -> Object:
    """With what the API server gives a new object, the same on every run."""
    named = identity(thing)
    uid = str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(named)))
    given = {"uid": uid, "generation": 1, "creationTimestamp": compose.FIXED_TIME}
    metadata = given | {name: value for name, value in thing["metadata"].items() if value is not None}
    return thing | {"metadata": metadata}


def _edited(thing: Object, patch: Object) -> Object:
    edited = patched(thing, patch)
    if identity(edited) != identity(thing):
        raise Fault("an edit cannot change an object's apiVersion, kind, name or namespace")
    return edited


def _revised(old: Object, new: Object) -> Object:
    if without(old, "metadata", "status") == without(new, "metadata", "status"):
        return new
    return patched(new, {"metadata": {"generation": (at(old, "metadata", "generation") or 1) + 1}})
