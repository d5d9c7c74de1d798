"""Calling the function of a step.

Our own function and the imitated ones run in this process. Any other must be running already, and is called by gRPC.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Wait
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import identity
from fn_templating.devtools.simulator.imitations.calling import Imitation, call_imitation, imitation_of
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function.function import Function
from fn_templating.function.input import API_VERSION, GO_API_VERSION, is_ours
from fn_templating.function.outcome import Outcome
from fn_templating.function.settings import Settings

_RUNTIME = "render.crossplane.io/runtime"
_TARGET = "render.crossplane.io/runtime-development-target"
_API_VERSIONS = {"Template": API_VERSION, "GoTemplate": GO_API_VERSION}
_SERVICES = ("v1", "v1beta1")
# Long enough for a function that a script has just started.
_CONNECT_SECONDS = 5.0


class Unreachable(Fault):
    """Nothing answers at a function's address, so no other XR would fare better."""


def development_targets(
    steps: Iterable[Step], functions: Iterable[Document], overrides: Mapping[str, str]
) -> dict[str, str]:
    """Map the name of each function that is annotated as already running to its address."""
    declared = {identity(f.data).name: at(f.data, "metadata", "annotations") or {} for f in functions}
    annotated = {step.function: {**declared.get(step.function, {}), **overrides} for step in steps}
    return {
        name: annotations.get(_TARGET, "localhost:9443")
        for name, annotations in annotated.items()
        if annotations.get(_RUNTIME) == "Development"
    }


def imitations(steps: Iterable[Step], functions: Iterable[Document]) -> dict[str, Imitation]:
    """Map the name of each step that can be imitated to its imitation."""
    packages = {identity(f.data).name: str(at(f.data, "spec", "package")) for f in functions}
    found = {step.name: imitation_of(step, packages.get(step.function, "")) for step in steps}
    return {name: imitation for name, imitation in found.items() if imitation}


def runs_in_process(step: Step) -> bool:
    return step.input is not None and is_ours(step.input)


def _check_not_misspelt(step: Step) -> None:
    """Refuse an input that has one of our kinds and the wrong apiVersion.

    Another function may have a kind called Template too, so this applies only if the function's name looks like
    ours.
    """
    if "templating" in step.function and (api_version := _API_VERSIONS.get(str(at(step.input, "kind")))):
        message = f"the input of step {step.name} has a kind of ours, but not its apiVersion"
        raise step.source.fault(message, "input", "apiVersion", hint=f"write {api_version}")


@dataclass
class Functions:
    """Knows how to call the function of each step of one pipeline."""

    settings: Settings = field(default_factory=Settings)
    targets: Mapping[str, str] = field(default_factory=dict)
    timeout_seconds: float = 60
    imitations: Mapping[str, Imitation] = field(default_factory=dict)
    # The fields that the last call's template read and resources lacked.
    absent: set[Wait] = field(default_factory=set, init=False)

    @cached_property
    def _ours(self) -> Function:
        return Function(replace(self.settings, note_absent=self.absent.add))

    def runnable(self, steps: list[Step], skipped: Collection[str], how_to_skip: str) -> list[Step]:
        """Give the steps that are not skipped, and raise a fault if one of them cannot be run.

        `how_to_skip` is the option to suggest in that fault, with {} in place of the step's name.
        """
        names = [step.name for step in steps]
        for name in skipped:
            if name not in names:
                hint = did_you_mean(name, names) or f"the steps are {', '.join(names)}"
                raise Fault(f"there is no step {name} to skip", hint=hint)
        steps = [step for step in steps if step.name not in skipped]
        for step in steps:
            if not self.can_run(step):
                _check_not_misspelt(step)
                raise step.source.fault(
                    f"step {step.name} needs {step.function}, which cannot be started without Docker",
                    "functionRef",
                    hint=f"leave it out with {how_to_skip.format(step.name)}; or start it with --insecure, "
                    f"and annotate its Function with {_RUNTIME}: Development",
                )
        if not steps:
            raise Fault("every step is skipped, so there is nothing to run")
        return steps

    def can_run(self, step: Step) -> bool:
        return runs_in_process(step) or step.function in self.targets or step.name in self.imitations

    def call(self, step: Step, request: bytes) -> Outcome:
        self.absent.clear()
        if runs_in_process(step):
            return self._ours.run(request)
        if imitation := self.imitations.get(step.name):
            return call_imitation(imitation, request)
        return Outcome(self._call_remote(step, request), None, list, dict)

    def _call_remote(self, step: Step, request: bytes) -> bytes:
        import grpc  # Slow to import, and most pipelines have only steps of ours.

        target = self.targets[step.function]
        who = f"{step.function} at {target}, for step {step.name},"
        with grpc.insecure_channel(target, options=[("grpc.enable_http_proxy", 0)]) as channel:
            try:
                grpc.channel_ready_future(channel).result(min(_CONNECT_SECONDS, self.timeout_seconds))
            except grpc.FutureTimeoutError as error:
                raise Unreachable(
                    f"{who} cannot be reached", hint="is it running, with --insecure?"
                ) from error
            for version in _SERVICES:
                method = f"/apiextensions.fn.proto.{version}.FunctionRunnerService/RunFunction"
                call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(method)
                try:
                    return call(request, timeout=self.timeout_seconds)
                except grpc.RpcError as error:
                    if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                        raise Fault(f"{who} failed: {error.code().name}: {error.details()}") from error
        raise Fault(f"{who} is not a composition function")
