"""An imitation of Crossplane's reconcile and of the API server, for one XR, in memory.

Each composed XR whose Composition is known has a Cluster of its own below this one. A method that takes a key also
takes the path of a nested resource, such as `network/vpc`.

No provider runs here. The caller plays the providers through set_ready(), patch() and set_connection(), and plays
the user through edit_xr().
"""

import copy
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.data.values.data import deep_merge
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.objects import (
    Identity,
    Object,
    as_stored,
    conditions_of,
    connection_secret,
    encoded,
    generated_name,
    identity,
    is_secret,
    patched,
    reference,
    uid_of,
    with_conditions,
    without,
)
from fn_templating.devtools.manifests.observed import ByOwner, unversioned
from fn_templating.devtools.simulator import compose
from fn_templating.devtools.simulator.apply import (
    applied,
    is_within,
    owned_fields,
    owned_status,
    refused_as_null,
    with_foreign_fields,
    with_owned_status,
    withdrawn,
)
from fn_templating.devtools.simulator.controllers import with_activity, with_readiness
from fn_templating.devtools.simulator.nesting import joined, path_of
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.remembered import is_ready
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function.desired.composite import CROSSPLANE_CONDITIONS

_SUFFIX_LENGTH = 12
# This ends a Composition that composes its own kind for ever. The number is arbitrary.
_DEEPEST_NESTING = 10


@dataclass
class Pass:
    """The result of reconciling the XR and its composed XRs once, with the paths of the resources that were written."""

    run: Run
    created: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    xr_changed: bool = False

    @property
    def wrote(self) -> bool:
        """Whether the pass wrote anything. In a real cluster, that would cause another reconcile."""
        return bool(self.created or self.changed or self.deleted or self.xr_changed)


class Cluster:
    """One XR, its composed resources, and the other objects that its functions can look up."""

    def __init__(
        self,
        pipeline: Pipeline,
        xr: Object,
        observed: Mapping[str, Object] = {},
        objects: Iterable[Object] = (),
        observed_below: ByOwner | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.xr = _admitted(xr, pipeline)
        # The composed resources that exist, by key.
        self.resources = {key: as_stored(thing) for key, thing in observed.items()}
        # Everything else that functions can look up.
        self.objects = {identity(thing): thing for thing in objects}
        # Each pass calls this with all the objects that are here, to make the Store that answers its lookups.
        self.store_of: Callable[[list[Object]], Store] = Store
        self._applied = {key: owned_fields(thing) for key, thing in self.resources.items()}
        self._applied_status = owned_status(self.xr)
        self._observed_below = dict(observed_below or {})
        self._children: dict[str, Cluster] = {}
        # The keys of the composed XRs whose status the caller writes. These are not rendered.
        self._taken_over: frozenset[str] = frozenset()
        for key, thing in self.resources.items():
            if unversioned(thing) in self._observed_below and (own := pipeline.for_composed(thing)):
                self._child(key, own)

    def copy(self) -> Self:
        """Give a cluster that can be changed without affecting this one. They share objects, which never change in
        place.
        """
        return self._copy(dict(self.objects))

    def _copy(self, objects: dict[Identity, Object]) -> Self:
        other = copy.copy(self)
        other.resources, other.objects = dict(self.resources), objects
        other._applied, other._observed_below = dict(self._applied), dict(self._observed_below)
        other._children = {key: child._copy(objects) for key, child in self._children.items()}
        return other

    @property
    def everything(self) -> dict[str, Object]:
        """The composed resources at every depth, by path."""
        return {path_of(owner, key): one for owner, xr in self._walk() for key, one in xr.resources.items()}

    def as_observed(self, run: Run) -> dict[str, Object]:
        """Give the run's resources as they now exist, with their names and status. A Secret keeps its stringData."""
        found = {}
        for key, desired in run.resources.items():
            found[key] = patched(self.resource(key), {"metadata": {"managedFields": None}})
            if is_secret(desired) and "stringData" in desired:
                written = {name: desired[name] for name in ("data", "stringData") if name in desired}
                found[key] = without(found[key], "data") | written
        return found

    def is_rendered(self, key: str) -> bool:
        """Whether the resource is an XR whose status comes from its own Composition."""
        owner, key = self._locate(key)
        return key in owner._children and key not in owner._taken_over

    def take_over(self, key: str) -> None:
        """Stop rendering a composed XR, so that the status which the caller gives it stays.

        A resource of the top XR can be taken over before it exists. A nested one cannot.
        """
        owner, key = self._find(key) or (self, key)
        owner._taken_over |= {key}

    @property
    def ready(self) -> bool:
        return any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions_of(self.xr))

    def reconcile(self) -> Pass:
        """Run the pipeline once, and delete and apply what it says; then do the same for each composed XR.

        After a fault, no resource of that XR changes.
        """
        store = self.store_of([*self.objects.values(), *self.everything.values(), self.xr])
        done = self._reconcile_own(store)
        nested = dict(self._reconcile_children(done.run, store, "", 1))
        for owner, below in nested.items():
            done.created += (path_of(owner, key) for key in below.created)
            done.changed += (path_of(owner, key) for key in below.changed)
            done.deleted += (path_of(owner, key) for key in below.deleted)
            done.xr_changed |= below.xr_changed
        done.run = joined(done.run, {owner: below.run for owner, below in nested.items()})
        return done

    def _reconcile_own(self, store: Store) -> Pass:
        done = Pass(compose.render(self.pipeline, self.xr, self.resources, store))
        before = self.xr
        if not done.run.faults:
            done.run.faults += self._refusals(done.run)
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

    def _reconcile_children(
        self, run: Run, store: Store, owner: str, depth: int
    ) -> Iterator[tuple[str, Pass]]:
        for key in () if run.faults else run.resources:
            path, thing = path_of(owner, key), self.resources[key]
            try:
                pipeline = None if key in self._taken_over else self.pipeline.for_composed(thing)
            except Fault as fault:
                fault.add_note(f"in the composed XR {path}")
                raise fault.at(place) if (place := run.place_of(key)) else fault from None
            if pipeline is None:
                continue
            if depth > _DEEPEST_NESTING:
                hint = "does a Composition compose its own kind, or one above it, with nothing to end that?"
                message = f"XRs are nested more than {_DEEPEST_NESTING} deep, at {path}"
                raise Fault(message, hint=hint, at=run.place_of(key))
            child = self._child(key, pipeline)
            details = child._connection_secret()
            done = child._reconcile_own(store)
            # The parent has yet to see new connection details, so they call for another pass too.
            done.xr_changed |= child._connection_secret() != details
            self.resources[key] = child.xr
            yield path, done
            yield from child._reconcile_children(done.run, store, path, depth + 1)

    def _child(self, key: str, pipeline: Pipeline) -> "Cluster":
        """Give the cluster of a composed XR, after bringing it up to date with what was applied to that XR."""
        thing = self.resources[key]
        if key not in self._children:
            observed = self._observed_below.pop(unversioned(thing), {})
            self._children[key] = Cluster(pipeline, thing, observed, (), self._observed_below)
        child = self._children[key]
        child.pipeline, child.xr = pipeline, _admitted(thing, pipeline)
        for _, below in child._walk():
            below.objects = self.objects
        return child

    def _connection_secret(self) -> Object | None:
        named = connection_secret(self.xr)
        return self.objects.get(named) if named else None

    def _walk(self, owner: str = "") -> Iterator[tuple[str, "Cluster"]]:
        yield owner, self
        for key, child in self._children.items():
            yield from child._walk(path_of(owner, key))

    def _find(self, path: str) -> "tuple[Cluster, str] | None":
        if path in self.resources:
            return self, path
        # A key may hold a slash itself, so each one is tried as the end of an XR's key.
        for end in (index for index, character in enumerate(path) if character == "/"):
            if (child := self._children.get(path[:end])) and (found := child._find(path[end + 1 :])):
                return found
        return None

    def _locate(self, path: str) -> tuple["Cluster", str]:
        """Give the cluster of the XR that composed a resource, and the resource's key there."""
        if found := self._find(path):
            return found
        paths = sorted(self.everything)
        existing = f"these exist: {', '.join(paths)}" if paths else "none exists yet"
        raise Fault(f"there is no resource {path}", hint=did_you_mean(path, paths) or existing)

    def edit_xr(self, patch: Object) -> None:
        """Change the XR with a JSON merge patch."""
        self.xr = _revised(self.xr, compositions.admitted(_edited(self.xr, patch), self.pipeline.definitions))

    def patch(self, key: str, patch: Object) -> None:
        """Change a composed resource, its status included, with a JSON merge patch."""
        edited = with_foreign_fields(as_stored(_edited(self.resource(key), patch)), patch)
        self.put(key, _revised(self.resource(key), edited))

    def set_ready(self, key: str, ready: bool = True) -> None:
        """Write the status that the resource's own controller would."""
        thing = self.resource(key)
        if not (ready and is_ready(thing)):
            thing = with_readiness(thing, ready)
        if is_ready(thing) and not ready:
            raise Fault(f"{key} cannot be made unready: this {thing['kind']} is ready once it exists")
        self.put(key, with_activity(thing) if ready else thing)

    def set_connection(self, key: str, details: Mapping[str, str | None]) -> None:
        """Add details to the resource's connection Secret. A value of None removes that detail."""
        named = connection_secret(self.resource(key))
        if named is None:
            hint = "Crossplane reads connection details from the Secret that it names"
            raise Fault(
                f"{key} has no spec.writeConnectionSecretToRef, so it has no connection details", hint=hint
            )
        data = encoded({name: text.encode() for name, text in details.items() if text is not None})
        self._write_secret(named, {**dict.fromkeys(details), **data})

    def delete(self, key: str) -> None:
        """Remove a composed resource, and what it owns: its connection Secret, and an XR's resources."""
        owner, key = self._locate(key)
        owner._remove_child(key)
        if named := connection_secret(owner.resources[key]):
            self.objects.pop(named, None)
        del owner.resources[key], owner._applied[key]

    def _remove_child(self, key: str) -> None:
        if child := self._children.pop(key, None):
            for below in list(child.resources):
                child.delete(below)

    def has(self, key: str) -> bool:
        return self._find(key) is not None

    def resource(self, key: str) -> Object:
        owner, key = self._locate(key)
        return owner.resources[key]

    def last_applied(self, key: str) -> Object:
        owner, key = self._locate(key)
        return owner._applied[key]

    def put(self, key: str, thing: Object) -> None:
        """Replace a composed resource, with no record of who wrote what."""
        owner, key = self._locate(key)
        owner.resources[key] = thing

    def _refusals(self, run: Run) -> Iterator[Fault]:
        """Give a fault for each apply that the API server would refuse because of what the live object has."""
        applies = [
            (key, self.resources[key], self._applied[key], without(desired, "status"))
            for key, desired in run.resources.items()
            if key in self.resources
        ]
        if status := at(run.xr, "status"):
            applies.append(("the XR", self.xr, self._applied_status, {"status": status}))
        for name, live, before, desired in applies:
            if schema := self.pipeline.definitions.schema(live["apiVersion"], live["kind"]):
                for path in refused_as_null(live, before, desired, schema):
                    yield Fault(
                        f"{name}: {path_text(path)} is emptied, which the API server refuses as null",
                        hint="leave it out",
                        at=run.place_of(name),
                    )

    def _apply(self, key: str, desired: Object, done: Pass) -> None:
        live = self.resources.get(key)
        if live is None or group_kind(live) != group_kind(desired):
            self._remove_child(key)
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
        return {"name": generated_name(prefix, suffix)}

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
            if condition.get("type") not in CROSSPLANE_CONDITIONS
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


def _admitted(xr: Object, pipeline: Pipeline) -> Object:
    """Add to an XR all that the API server and Crossplane give it before its pipeline first runs."""
    labels = {compose.COMPOSITE_LABEL: identity(xr).name} | (at(xr, "metadata", "labels") or {})
    return patched(
        _created(compositions.admitted(xr, pipeline.definitions)), {"metadata": {"labels": labels}}
    )


def _created(thing: Object) -> Object:
    """Add the metadata that the API server gives a new object. The values are the same on every run."""
    given = {"uid": uid_of(thing), "generation": 1, "creationTimestamp": compose.FIXED_TIME}
    metadata = given | {name: value for name, value in thing["metadata"].items() if value is not None}
    return thing | {"metadata": metadata}


def _edited(thing: Object, patch: Object) -> Object:
    edited = patched(thing, patch)
    if identity(edited) != identity(thing):
        raise Fault("an edit cannot change an object's apiVersion, kind, name or namespace")
    return edited


def _revised(old: Object, new: Object) -> Object:
    """Give `new`, with the next generation if it differs from `old` outside its metadata and status."""
    if without(old, "metadata", "status") == without(new, "metadata", "status"):
        return new
    return patched(new, {"metadata": {"generation": (at(old, "metadata", "generation") or 1) + 1}})
