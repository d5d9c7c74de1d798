"""Running a pipeline's steps once, from the observed state to the desired one."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.values.absent import Wait
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message, Request
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import Object, decoded, secret_data
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.manifests.project import Provided
from fn_templating.devtools.simulator.functions import Functions, runs_in_process
from fn_templating.devtools.simulator.remembered import wire_of
from fn_templating.devtools.simulator.requirements import Store, call_until_satisfied
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import Fault, Location
from fn_templating.function.admission.status import StatusFault
from fn_templating.function.desired.waiting import THE_TEMPLATE
from fn_templating.function.notes import CONTEXT_KEY, Notes
from fn_templating.function.outcome import Outcome, Progress, State
from fn_templating.function.seal import opened
from fn_templating.function.source.facts import PIPELINE_KEY
from fn_templating.function.source.folder import MissingFolder
from fn_templating.function.source.load import MissingConfigMap

_CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)
_STATUSES: dict[int, str] = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
_READINESS: dict[int, bool] = {fnv1.READY_TRUE: True, fnv1.READY_FALSE: False}
_SEVERITIES: dict[int, str] = {number: name for name, number in fnv1.Severity.items()}
# These are hints for template sources that a cluster would have, and that the user must give here.
_NOT_GIVEN: dict[type[Fault], str] = {
    MissingConfigMap: "give it with --required-resources, or under requiredResources in a scenario",
    MissingFolder: "say where /templates is with --template-root, or templateRoots in a scenario",
}


class Result(NamedTuple):
    """A message that a step returned, other than a fatal one."""

    step: str
    # As protobuf names it, such as SEVERITY_NORMAL.
    severity: str
    message: str

    @property
    def is_warning(self) -> bool:
        return self.severity != "SEVERITY_NORMAL"


@dataclass
class Run:
    """The outcome of running a pipeline once. If it has any fault, nothing may be applied or deleted."""

    # A fatal result, or what Crossplane and the API server would refuse.
    faults: list[Fault] = field(default_factory=list)
    # The templates of the step that had the fatal result.
    sources: Mapping[str, str] = field(default_factory=dict)
    # The text of every template that the steps ran.
    templates: set[str] = field(default_factory=set)
    is_status_refused: bool = False
    results: list[Result] = field(default_factory=list)
    # Warnings of what a cluster would overrule. If nothing is validated, they also cover what it would refuse.
    cautions: list[Fault] = field(default_factory=list)
    conditions: list[Object] = field(default_factory=list)
    progress: dict[str, Progress] = field(default_factory=dict)
    # What the steps of ours told each other, as the last one left it.
    notes: Notes = field(default_factory=Notes)
    # By key, the last step of ours that composed the resource, and its templates.
    origins: dict[str, tuple[Step, Mapping[str, str]]] = field(default_factory=dict)
    outputs: dict[str, Object] = field(default_factory=dict)
    context: Object = field(default_factory=dict)
    xr: Object = field(default_factory=dict)
    # True or false if a function overrode the XR's readiness.
    xr_ready: bool | None = None
    connection_details: dict[str, bytes] = field(default_factory=dict)
    # In the order of their keys.
    resources: dict[str, Object] = field(default_factory=dict)
    unready: list[str] = field(default_factory=list)
    # The fields that Jinja templates read and resources lack, whether or not anything waits for them.
    absent: set[Wait] = field(default_factory=set)
    # `nested` maps the path of each composed XR to its run. `owners` maps each nested resource's path to its XR's.
    nested: dict[str, "Run"] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)

    @property
    def own_unready(self) -> list[str]:
        return [key for key in self.unready if key not in self.owners]

    @property
    def ready(self) -> bool:
        return not self.own_unready if self.xr_ready is None else self.xr_ready

    def hides(self, path: str) -> bool:
        """Whether a condition on an unsettled source may be hiding this resource."""
        runs = ((f"{owner}/", run) for owner, run in self.nested.items())
        return any(
            path.startswith(prefix) and run.notes.hiding(path.removeprefix(prefix))
            for prefix, run in (("", self), *runs)
        )

    def in_state(self, *states: State) -> list[Progress]:
        return [progress for _, progress in sorted(self.progress.items()) if progress.state in states]

    def place_of(self, key: str) -> Location | None:
        """Give the place where a resource's document starts, in the file that its author edits."""
        if key not in self.origins:
            return None
        step, sources = self.origins[key]
        location = self.progress[key].location
        return step.place_in_file(location, sources) or location


@dataclass
class Pipeline:
    """The steps of a Composition or an Operation, with all that is needed to run them."""

    steps: list[Step]
    functions: Functions = field(default_factory=Functions)
    definitions: Definitions = field(default_factory=Definitions)
    openapi: OpenApi = field(default_factory=OpenApi)
    credentials: Store = field(default_factory=Store)
    context: Object = field(default_factory=dict)
    # Whether what it renders is checked against the definitions.
    validates: bool = False
    # For an XR whose Composition was given, this gives its steps and their functions. Otherwise it gives None.
    steps_for: Callable[[Object], tuple[list[Step], Functions] | None] = lambda _: None
    # The project's madeUp values, by key or kind. A simulation writes these before it makes up any itself.
    provided: Mapping[str, Provided] = field(default_factory=dict)
    secrets: SeenSecrets = field(default_factory=SeenSecrets)
    # Whether the steps of ours stop at a status that the XR's schema refuses.
    checks_status: bool = True
    # The last run's resources are kept by their bytes. Few change between passes, so few need decoding again.
    _decoded: dict[bytes, Object] = field(default_factory=dict, init=False)

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self.openapi.schema(api_version, kind) or self.definitions.schema(api_version, kind)

    def for_composed(self, thing: Object) -> "Pipeline | None":
        """Give the pipeline of a composed resource, if that is an XR whose Composition is known."""
        found = self.steps_for(thing)
        return replace(self, steps=found[0], functions=found[1]) if found else None

    @cached_property
    def _revision(self) -> bytes:
        """The pipeline in the form of a CompositionRevision, from which the function learns what follows its step."""
        steps = [
            {"functionRef": {"name": "" if runs_in_process(step) else step.function}, "input": step.input}
            for step in self.steps
        ]
        # The function finds no fault in a status that an unknown function may yet change.
        unknown = [] if self.checks_status else [{"functionRef": {"name": "unknown"}}]
        return encode_struct({"spec": {"pipeline": [*steps, *unknown]}})

    def run(self, xr: Object | None, observed: Mapping[str, Object], store: Store) -> Run:
        """Run every step. An Operation has no XR. A fatal result is recorded, not raised."""
        run = Run()
        state = Request(context=encode_struct(self.context), desired={})
        if xr is not None:
            _observe(state.observed.composite, xr, store)
            for key, thing in observed.items():
                _observe(state.observed.resources[key], thing, store)
        for step in self.steps:
            call = partial(self.functions.call, step)
            outcome, response = call_until_satisfied(
                step, self._request(step, state), call, store, self.schema
            )
            run.absent |= _spelled_out(self.functions.absent, outcome.sources)
            self.secrets.note(outcome)
            _record(run, step, outcome, response)
            if run.faults:
                return run
            state.desired.CopyFrom(response.desired)
            state.context = response.context
        wires = [desired.resource for desired in state.desired.resources.values()]
        self._decoded = {wire: self._decoded.get(wire) or decoded(wire) for wire in wires}
        _take_desired(run, state, self._decoded)
        _take_notes(run, state.observed)
        return run

    def _request(self, step: Step, state: Message) -> Message:
        request = Request()
        request.CopyFrom(state)
        if step.input is not None:
            request.input = wire_of(step.input)
        for name, named in step.credentials.items():
            secret = self.credentials.get(named)
            if secret is None:
                message = f"step {step.name} needs the {named}, which is not among the credentials given"
                hint = "give it with --function-credentials, or under credentials in a scenario"
                raise step.source.fault(message, "credentials", hint=hint)
            request.credentials[name].credential_data.SetInParent()
            request.credentials[name].credential_data.data.update(secret_data(secret))
        if runs_in_process(step):
            request.extra_resources[PIPELINE_KEY].items.add(resource=self._revision)
        request.meta.capabilities.extend(_CAPABILITIES)
        request.meta.tag = hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()
        return request


def _spelled_out(fields: Collection[Wait], sources: Mapping[str, str]) -> set[Wait]:
    """Keep the fields whose paths a template spells out. Any other may be computed from a secret, so is not shown."""
    names = {step for wait in fields for step in wait.path if isinstance(step, str)}
    computed = {name for name in names if not any(name in text for text in sources.values())}
    return {wait for wait in fields if wait.path and computed.isdisjoint(wait.path)}


def _observe(resource: Message, thing: Object, store: Store) -> None:
    resource.resource = wire_of(thing)
    if details := store.connection_details(thing):
        resource.connection_details.update(details)


def _record(run: Run, step: Step, outcome: Outcome, response: Message) -> None:
    for condition in response.conditions:
        status = _STATUSES.get(condition.status, "Unknown")
        message = {"message": condition.message} if condition.message else {}
        run.conditions.append(
            {"type": condition.type, "status": status, "reason": condition.reason, **message}
        )
    for result in response.results:
        if result.severity == fnv1.SEVERITY_FATAL:
            run.faults, run.sources = [_fatal(step, outcome, result.message)], outcome.sources
            run.is_status_refused = isinstance(outcome.fault, StatusFault)
            return
        run.results.append(Result(step.name, _SEVERITIES.get(result.severity, "?"), result.message))
    sources = outcome.sources
    run.templates.update(sources.values())
    for progress in outcome.progress:
        if progress.is_resource:
            run.origins[progress.name] = step, sources
            run.progress[progress.name] = progress
        elif progress.name != THE_TEMPLATE:
            run.progress[f"{progress.name} #{len(run.progress)}"] = progress
    if response.HasField("output"):
        run.outputs[step.name] = decoded(response.output)


def _fatal(step: Step, outcome: Outcome, message: str) -> Fault:
    found = outcome.fault or Fault(message)
    in_folder = step.place_in_folder(found.location)
    # The fault is copied, since the engine may cache it, and notes would pile up on the cached one.
    fault = Fault(
        found.message, hint=found.hint or _NOT_GIVEN.get(type(found)), at=in_folder or found.location
    )
    if (template := step.inline_template(found.location, outcome.sources)) and template.style == ">":
        fault.add_note("the template is written after >, which joins its lines: use |")
    inline = None if in_folder else step.place_in_file(found.location, outcome.sources)
    fault.add_note(f"in step {step.name}, at {inline or step.source.location()}")
    return fault


def _take_desired(run: Run, state: Message, resources: Mapping[bytes, Object]) -> None:
    composite = state.desired.composite
    run.context = decoded(state.context)
    run.xr = decoded(composite.resource)
    run.xr_ready = _READINESS.get(composite.ready)
    run.connection_details = dict(composite.connection_details)
    for key, desired in sorted(state.desired.resources.items()):
        run.resources[key] = resources[desired.resource]
        if desired.ready != fnv1.READY_TRUE:
            run.unready.append(key)


def _take_notes(run: Run, observed: Message) -> None:
    """Update the run from the notes that our last step left in the context.

    Each step reports only on its own documents. But a later step may patch what an earlier one holds, or end its
    wait, and only the notes have the combined result.
    """
    entries = run.context.get(CONTEXT_KEY)
    if not (entries and isinstance(entries, list)):
        return
    run.notes = Notes.from_data(opened(entries[-1], observed))
    if THE_TEMPLATE in run.notes.waiting:
        run.progress[f"{THE_TEMPLATE} #{len(run.progress)}"] = run.notes.waiting[THE_TEMPLATE]
    for key, held in run.notes.held.items():
        if last := run.progress.get(key):
            run.progress[key] = replace(
                last,
                state=held.state if last.state is State.APPLIED else last.state,
                held_fields=held.held_fields,
                held_for=held.held_for,
                is_protected=held.is_protected,
            )
