"""Which steps can be imitated, and calling an imitation as if it were the function."""

from typing import Protocol

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.nested import at
from fn_templating.data.wire.messages import Message, Request, Response
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.simulator.imitations.auto_ready import AutoReady
from fn_templating.devtools.simulator.imitations.environment_configs import EnvironmentConfigs
from fn_templating.devtools.simulator.imitations.extra_resources import ExtraResources
from fn_templating.errors import Fault
from fn_templating.function.outcome import Outcome

_BY_API_VERSION: dict[str, type[EnvironmentConfigs | ExtraResources]] = {
    "environmentconfigs.fn.crossplane.io/v1beta1": EnvironmentConfigs,
    "extra-resources.fn.crossplane.io/v1beta1": ExtraResources,
}
# An input with any other field has CEL rules, which only the real function can judge.
_AUTO_READY_FIELDS = {"apiVersion", "kind", "metadata", "ttl"}


class Imitation(Protocol):
    """A function that is imitated in this process."""

    def kinds(self) -> set[str]:
        """Name the kinds of the objects that it asks for."""

    def respond(self, request: Message, response: Message) -> None:
        """Fill in the response, which starts with the request's desired state and context. A Fault becomes a fatal
        result.
        """


def imitation_of(step: Step, package: str = "") -> Imitation | None:
    """Give the imitation for a step, if there is one.

    Most are recognised by their input. function-auto-ready may have none, so it is recognised by its name or
    package.
    """
    if model := _BY_API_VERSION.get(str(at(step.input, "apiVersion"))):
        return model.read(step.source.part("input"), "the input")
    is_auto_ready = step.function.endswith("auto-ready") or "/function-auto-ready" in package
    return AutoReady() if is_auto_ready and _AUTO_READY_FIELDS.issuperset(step.input or ()) else None


def call_imitation(imitation: Imitation, serialised: bytes) -> Outcome:
    request = Request.FromString(serialised)
    response = Response(desired=request.desired, context=request.context)
    try:
        imitation.respond(request, response)
    except Fault as fault:
        response.results.add(severity=fnv1.SEVERITY_FATAL, message=fault.message)
        return Outcome(response.SerializeToString(), fault, list, dict)
    return Outcome(response.SerializeToString(), None, list, dict)
