"""Working out what would happen to one XR's objects if it were reconciled until it settles.

The forecast watches every pass, and not only the last state. A resource that one pass deletes and the next creates
again has still been deleted.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import (
    Identity,
    Object,
    conditions_of,
    connection_secret,
    identity,
    patched,
    without,
)
from fn_templating.devtools.plan.family import Family, is_composite
from fn_templating.devtools.plan.findings import Finding, Verb
from fn_templating.devtools.plan.old_values import OldValues
from fn_templating.devtools.simulator import diff
from fn_templating.devtools.simulator.apply import has_owned_fields
from fn_templating.devtools.simulator.cluster import Cluster, Pass
from fn_templating.devtools.simulator.delays import is_held, why_kept
from fn_templating.devtools.simulator.nesting import path_of, with_nested_faults
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault, abridged
from fn_templating.function.outcome import State

# Both limits are arbitrary. A chain of new resources needs a pass for each link, so many passes are allowed.
# Far fewer are allowed that create nothing, since other writes soon end.
_MOST_PASSES = 500
_MOST_REWRITES = 15
_MOST_FIELDS_NAMED = 10
_UNNAMED = Identity("", "", "", "")
_PREVIOUS_NAME = "templating.fn.crossplane.io/previous-name"
_WRITTEN_TO_XRS = {
    (*parent, *field)
    for parent in (("spec",), ("spec", "crossplane"))
    for field in (("resourceRefs",), ("compositionRevisionRef", "name"))
}
NO_MANAGED_FIELDS = (
    "some resources have no managedFields, so it is not certain which of their fields are removed: "
    "use kubectl get -o yaml --show-managed-fields"
)


class Forecast:
    """Reconciles one XR until it settles, and says what that did to its objects."""

    def __init__(self, cluster: Cluster, family: Family, today: Run | None = None) -> None:
        """`today` is a run of the live Composition, if there is one."""
        self._today = _computed_by(today) if today else {}
        self._cluster, self._xr = cluster, identity(family.xr)
        self._secrets = cluster.pipeline.secrets
        self.live = {path: thing for _, path, thing in family.walk()}
        self._owners = {path: owner for owner, path, _ in family.walk()}
        self._owned = {path: cluster.last_applied(path) for path in self.live if cluster.has(path)}
        self._live_xr, self._live_objects = family.xr, dict(cluster.objects)
        # The last pass.
        self.run = Run()
        # Both are by path. `desired` has what was last sent, and `versions` has a changed resource before and after.
        self.desired: dict[str, Object] = {}
        self.versions: dict[str, tuple[Object, Object]] = {}
        # Each resource is named as it was first sent. That leaves out generated names, since a cluster has others.
        self._new_names: dict[str, Identity] = {}
        self._deleted: set[str] = set()
        # The paths that went to another kind. Crossplane forgets the old object, and does not delete it.
        self._abandoned: set[str] = set()
        try:
            self._settle()
        except Fault as fault:
            self.run = replace(self.run, faults=[fault])
        values_today = partial(_with_defaults, self._today, cluster.pipeline.definitions)
        self.old_values = OldValues(family.xr, self.run.templates, values_today)
        # Whether the findings mask the old values that nothing explains, besides those that are known to be secret.
        self.doubts_old_values = True

    def _settle(self) -> None:
        state, rewrites = self._state(), 0
        for _ in range(_MOST_PASSES):
            done = self._cluster.reconcile()
            self.run = with_nested_faults(done.run)
            self._note_losses(done)
            wrote = self._note_writes(done)
            before, state = state, self._state()
            if done.run.faults or not (wrote or done.created or done.deleted or state != before):
                return
            if (rewrites := rewrites + (not done.created)) > _MOST_REWRITES:
                break
        hint = (
            "a random value, the time, or a value computed from its own last one differs on every reconcile"
        )
        raise Fault("it never settles: every reconcile writes something", hint=hint)

    def _composites(self) -> dict[str, Object]:
        nested = {path: self._cluster.resource(path) for path in self.live if self._is_rendered(path)}
        return {"": self._cluster.xr, **nested}

    def _is_rendered(self, path: str) -> bool:
        return self._cluster.has(path) and self._cluster.is_rendered(path)

    def _state(self) -> object:
        """Give what templates can read of the XRs, so that two passes can be compared.

        The times and messages of conditions are left out, since they differ from a real cluster's.
        """
        new = [self._cluster.resource(path) for path in self.run.nested if path not in self.live]
        return [
            (
                _outputs(xr, self._cluster.objects),
                {str(c.get("type")): c.get("status") for c in conditions_of(xr)},
            )
            for xr in (*self._composites().values(), *new)
        ]

    def _note_losses(self, done: Pass) -> None:
        self._deleted.update(path for path in done.deleted if path in self.live)
        self._abandoned.update(
            path for path in done.created if path in self.live and path not in self._deleted
        )
        for owner, run in {"": done.run, **done.run.nested}.items():
            # Crossplane deletes before it applies, so the deletions happen even if an apply is then refused.
            if run.faults and (run.resources or run.xr):
                kept = {path_of(owner, key) for key in run.resources}
                self._deleted.update(p for p, o in self._owners.items() if o == owner and p not in kept)
        for path, owner in self._owners.items():
            if owner in self._abandoned:
                self._abandoned.add(path)
            elif owner in self._deleted:
                self._deleted.add(path)

    def _note_writes(self, done: Pass) -> bool:
        """Record what a pass sent. Give True if it applied anything new to a resource that exists."""
        wrote = False
        for path, desired in ({} if done.run.faults else done.run.resources).items():
            if desired == self.desired.get(path):
                continue
            wrote |= path in self.desired
            self.desired[path] = desired
            self._new_names.setdefault(path, identity(desired))
            if self._survives(path) and desired != self._owned.get(path):
                before, after = self._compared(path, desired)
                if before != after and diff.edits(before, after):
                    self.versions[path], wrote = (before, after), True
        for path in done.changed:
            if self._survives(path) and not self._is_rendered(path):
                self._cluster.put(path, self._as_left(path))
        return wrote

    def _compared(self, path: str, desired: Object) -> tuple[Object, Object]:
        owned, definitions = self._owned.get(path, {}), self._cluster.pipeline.definitions
        return diff.compared(self.live[path], owned, desired, definitions, self._today.get(path))

    def _as_left(self, path: str) -> Object:
        """Give a resource as a real cluster would have it after a pass.

        The simulator drops the defaults inside lists, so a resource with no real change goes back to its live form.
        A changed one keeps its generation, since no controller here would catch up with a new one.
        """
        if path not in self.versions:
            return self.live[path]
        generation = at(self.live[path], "metadata", "generation")
        return patched(self._cluster.resource(path), {"metadata": {"generation": generation}})

    def _survives(self, path: str) -> bool:
        """Whether a live resource has been neither deleted nor replaced."""
        return path in self.live and path not in self._deleted and path not in self._abandoned

    def findings(self) -> list[Finding]:
        found = [*self._faults(), *self._losses(), *self._writes(), *self._output_changes(), *self._delays()]
        if not self.run.faults and any(one.verb in (Verb.CREATED, Verb.HELD, Verb.WAITING) for one in found):
            found += self._later_losses()
        return found

    def without_managed_fields(self) -> list[str]:
        """The paths of the live resources that stay, and that do not say which fields Crossplane wrote."""
        return [
            path for path in self.desired if self._survives(path) and not has_owned_fields(self.live[path])
        ]

    def possible_removals(self) -> Iterator[Finding]:
        """Name the live fields that the Composition does not give, in resources with no managedFields.

        Without those, a field that the Composition stopped giving looks the same as one that a provider filled in.
        """
        definitions = self._cluster.pipeline.definitions
        for path in self.without_managed_fields():
            live, sent = (diff.as_authored(one[path], definitions) for one in (self.live, self.desired))
            shown = {edit.path for edit in diff.edits(*self.versions.get(path, ({}, {})))}
            removed = {edit.path for edit in diff.edits(live, sent) if edit.new is None} - shown
            if fields := sorted(path_text(one) for one in removed if _may_be_applied(one)):
                names = ", ".join(abridged(fields, _MOST_FIELDS_NAMED))
                message = f"it has no managedFields; if Crossplane wrote these, they are removed: {names}"
                yield self._finding(Verb.MAY_CHANGE, path, message)

    def _finding(
        self, verb: Verb, path: str, message: str = "", edits: list[diff.Edit] | None = None
    ) -> Finding:
        named = identity(self.live[path]) if path in self.live else self._new_names.get(path, _UNNAMED)
        shown = [edit.masked(self._secrets) for edit in edits or ()]
        shown = [edit._replace(old=self.masked_old(edit.old, edit.new)) for edit in shown]
        return Finding(verb, self._xr, path, named if path else self._xr, shown, message)

    def masked_old(self, old: Any, new: Any) -> Any:
        return self.old_values.masked(old, new) if self.doubts_old_values else old

    def _faults(self) -> Iterator[Finding]:
        for fault in self.run.faults:
            yield self._finding(Verb.FAILING, "", fault_message(fault))

    def _losses(self) -> Iterator[Finding]:
        for path, thing in self.live.items():
            if path in self._deleted:
                if self._cluster.has(path) and path in self.desired and not self.run.faults:
                    yield self._finding(Verb.REPLACED, path, "it is deleted, and then created again")
                else:
                    yield self._finding(Verb.DELETED, path, self._why_deleted(path))
                if (secret := connection_secret(thing)) and secret in self._live_objects:
                    yield Finding(Verb.DELETED, self._xr, path, secret, message="it is its connection Secret")
            elif path in self._abandoned and self._owners[path] not in self._abandoned:
                kind = at(self.desired.get(path), "kind") or "resource of another kind"
                message = f"a new {kind} takes its key, and Crossplane leaves the old object behind"
                yield self._finding(Verb.REPLACED, path, message)

    def _why_deleted(self, path: str) -> str:
        """Say that a resource goes with its owner, or suggest the new key if the deletion looks like a rename."""
        owner = self._owners[path]
        if owner in self._deleted:
            return f"it goes with {owner}"
        if not (new := self._successor(path)):
            return ""
        key = path.removeprefix(f"{owner}/") if owner else path
        return f"if {new} is its new key, keep it by giving that the annotation {_PREVIOUS_NAME}: {key}"

    def _successor(self, path: str) -> str | None:
        """Give the new resource that a deleted one was probably renamed to.

        Each must be the other's closest match. Whoever followed a wrong hint would write one resource's spec over
        another's, as over a replica's when the primary was renamed. A kept resource may be the renamed one too.
        """
        owner, kind = self._owners[path], group_kind(self.live[path])
        created = [
            new
            for new, thing in self.desired.items()
            if new not in self.live and self.run.owners.get(new, "") == owner and group_kind(thing) == kind
        ]
        if (new := _closest(created, partial(self._distance, path))) is None:
            return None
        gone = self._deleted | {progress.name for progress in self.run.in_state(State.KEPT)}
        rivals = [
            old for old in gone if self._owners.get(old) == owner and group_kind(self.live[old]) == kind
        ]
        return new if _closest(rivals, partial(self._distance, new=new)) == path else None

    def _distance(self, old: str, new: str) -> int:
        return len(diff.edits(*self._compared(old, self.desired[new])))

    def _writes(self) -> Iterator[Finding]:
        for path in self.desired:
            if path not in self.live:
                yield self._finding(Verb.CREATED, path)
            elif path in self.versions and self._survives(path):
                yield self._finding(Verb.CHANGED, path, edits=diff.edits(*self.versions[path]))
                if is_composite(self.live[path]) and path not in self.run.nested:
                    message = (
                        "this XR changes, and its Composition cannot be run, so what it deletes is not known"
                    )
                    yield self._finding(Verb.UNKNOWN, path, message)

    def _output_changes(self) -> Iterator[Finding]:
        for path, xr in self._composites().items():
            if not path or self._survives(path):
                before = _outputs(self.live[path] if path else self._live_xr, self._live_objects)
                edits = diff.edits(before, _outputs(xr, self._cluster.objects), hidden="connectionDetails")
                if published := [edit for edit in edits if self._is_published(edit, xr)]:
                    yield self._finding(Verb.CHANGED, path, edits=published)

    def _is_published(self, edit: diff.Edit, xr: Object) -> bool:
        """Whether Crossplane would write this edit. An XRD can limit the connection details that are written."""
        definition = self._cluster.pipeline.definitions.of(xr)
        keys = definition and at(definition.source.data, "spec", "connectionSecretKeys")
        return edit.path[0] != "connectionDetails" or not keys or edit.path[-1] in keys

    def _delays(self) -> Iterator[Finding]:
        for progress in self.run.in_state(State.WAITING, State.PARTIAL, State.KEPT):
            path = progress.name if progress.is_resource else ""
            verb = Verb.HELD if path in self.live or is_held(progress) else Verb.WAITING
            yield self._finding(verb, path, f"{progress.name} {why_kept(progress)}")

    def _later_losses(self) -> Iterator[Finding]:
        """Find what would be deleted once providers have made everything ready.

        The providers' values are made up, so these findings are not certain.
        """
        later = self._cluster.copy()
        surviving = {path for path in self.live if self._survives(path) and later.has(path)}
        lost: set[str] = set()

        def note_losses() -> bool:
            lost.update(path for path in surviving if not later.has(path))
            return False

        try:
            simulate(later, after_pass=note_losses)
        except Fault as fault:
            yield self._finding(Verb.UNKNOWN, "", f"once its resources are ready: {fault_message(fault)}")
        note_losses()
        for path in sorted(lost):
            yield self._finding(Verb.UNKNOWN, path, "it may be deleted later, once other resources are ready")


def _closest(paths: list[str], distance: Callable[[str], int]) -> str | None:
    """Give the path at the least distance, unless another is as close."""
    if len(paths) > 1:
        distances = {path: distance(path) for path in paths}
        least = min(distances.values())
        paths = [path for path in paths if distances[path] == least]
    return paths[0] if len(paths) == 1 else None


def _computed_by(run: Run) -> dict[str, Object]:
    """By path, what a run computed. Whatever waits or is held is left out, since that only repeats live values.

    The statuses of the XRs are together under the empty path.
    """
    if run.faults or any(one.faults for one in run.nested.values()):
        return {}
    delayed = run.in_state(State.WAITING, State.PARTIAL, State.KEPT)
    computed = without(run.resources, *(progress.name for progress in delayed))
    if all(progress.is_resource for progress in delayed):
        computed[""] = {"statuses": [one.xr.get("status") for one in (run, *run.nested.values())]}
    return computed


def _with_defaults(computed: dict[str, Object], definitions: Definitions) -> list[Object]:
    """Give the statuses as they are, and each resource as the API server would store it."""
    return [diff.as_authored(one, definitions) if path else one for path, one in computed.items()]


def _may_be_applied(field: Path) -> bool:
    """Whether a Composition could have written this field, and not the API server, Crossplane or a provider."""
    if field[0] != "metadata":
        return field not in _WRITTEN_TO_XRS
    is_label_or_annotation = field[1:2] in (("labels",), ("annotations",))
    return is_label_or_annotation and not str(field[-1]).startswith("crossplane.io/")


def fault_message(fault: Fault) -> str:
    text = f"{fault.location}: {fault.message}" if fault.location else fault.message
    return "; ".join(filter(None, (text, fault.hint, *getattr(fault, "__notes__", ()))))


def _outputs(xr: Object, objects: dict[Identity, Object]) -> Object:
    """Give the status and the connection details of an XR, which are what its users read."""
    named, status = connection_secret(xr), xr.get("status")
    details = at(objects.get(named), "data") if named else None
    status = without(status, "conditions") if isinstance(status, dict) else {}
    return {"status": status, "connectionDetails": details or {}}
