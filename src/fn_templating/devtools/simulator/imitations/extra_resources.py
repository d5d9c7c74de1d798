"""function-extra-resources, which puts lists of objects into the context."""

from pydantic import Field

from fn_templating.data.wire.messages import Message, Selector
from fn_templating.devtools.manifests.models import Strict, Text
from fn_templating.devtools.manifests.objects import decoded
from fn_templating.devtools.simulator.imitations import selection
from fn_templating.errors import Fault


class _Source(selection.Source):
    api_version: Text
    kind: Text
    namespace: str | None = None
    into: Text


class _Context(Strict):
    key: str = "apiextensions.crossplane.io/extra-resources"


class _Spec(Strict):
    extra_resources: list[_Source] = Field(default=[])
    context: _Context = Field(default_factory=_Context)
    policy: selection.Policy = Field(default_factory=selection.Policy)


class ExtraResources(selection.Header):
    """The input of function-extra-resources, which also imitates that function."""

    spec: _Spec = Field(default_factory=_Spec)

    def kinds(self) -> set[str]:
        return {source.kind for source in self.spec.extra_resources}

    def respond(self, request: Message, response: Message) -> None:
        xr = decoded(request.observed.composite.resource)
        for source in self.spec.extra_resources:
            wanted = Selector(api_version=source.api_version, kind=source.kind, namespace=source.namespace)
            source.ask(response, source.into, wanted, xr)
        if not request.required_resources:
            return
        lists = {}
        for source in self.spec.extra_resources:
            if (found := selection.answer(request, source.into)) is None:
                raise Fault(f"the selector of {source.into} has no label to select by")
            if source.type == "Selector" and source.selector:
                lists[source.into] = source.selector.chosen(found, f"the selector of {source.into}")
            elif found:
                lists[source.into] = found
            else:
                source.check_found(found, source.kind, self.spec.policy)
        selection.set_context(response, self.spec.context.key, lists)
