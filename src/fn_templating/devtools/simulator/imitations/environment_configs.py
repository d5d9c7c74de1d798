"""function-environment-configs, which merges EnvironmentConfigs into the context."""

from typing import Any, Literal

from pydantic import Field

from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.messages import Message, Selector
from fn_templating.devtools.manifests.models import Strict
from fn_templating.devtools.manifests.objects import Object, decoded, identity
from fn_templating.devtools.simulator.imitations import selection
from fn_templating.errors import Fault

_CONTEXT_KEY = "apiextensions.crossplane.io/environment"
_KIND = "EnvironmentConfig"
_WANTED = Selector(api_version="apiextensions.crossplane.io/v1beta1", kind=_KIND)
_DEFAULT_TYPE = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}


class _Selector(selection.LabelSelector):
    mode: Literal["Single", "Multiple"] = "Single"


class _Source(selection.Source):
    selector: _Selector | None = None
    to_field_path: str = ""


class _Spec(Strict):
    environment_configs: list[_Source] = Field(default=[])
    default_data: Object = Field(default={})
    policy: selection.Policy = Field(default_factory=selection.Policy)


class EnvironmentConfigs(selection.Header):
    """The input of function-environment-configs, which also imitates that function."""

    spec: _Spec = Field(default_factory=_Spec)

    def kinds(self) -> set[str]:
        return {_KIND}

    def respond(self, request: Message, response: Message) -> None:
        xr = decoded(request.observed.composite.resource)
        sources = {f"environment-config-{n}": one for n, one in enumerate(self.spec.environment_configs)}
        for name, source in sources.items():
            source.ask(response, name, _WANTED, xr)
        # As in the real function, a step that asks for nothing sets no environment, not even its default data.
        if not (sources and request.required_resources):
            return
        merged: Object = {}
        for name, source in sources.items():
            if (found := selection.answer(request, name)) is not None:
                for config in self._chosen(source, found):
                    merged = deep_merge(merged, _placed(config, source.to_field_path))
        earlier = decoded(request.context).get(_CONTEXT_KEY)
        merged = deep_merge(self.spec.default_data, deep_merge(earlier, merged))
        is_typed = any(merged.get(name) and isinstance(merged[name], str) for name in _DEFAULT_TYPE)
        selection.set_context(response, _CONTEXT_KEY, merged if is_typed else merged | _DEFAULT_TYPE)

    def _chosen(self, source: _Source, found: list[Object]) -> list[Object]:
        what = "the selector of EnvironmentConfigs"
        if source.type == "Reference" or source.selector is None:
            source.check_found(found, _KIND, self.spec.policy)
        elif source.selector.mode == "Multiple":
            return source.selector.chosen(found, what)
        elif len(found) != 1:
            raise selection.miscount(what, "exactly 1", found)
        return found


def _placed(config: Object, to_field_path: str) -> Any:
    data = config.get("data")
    if not to_field_path and ("data" not in config or not isinstance(data, dict | None)):
        raise Fault(f"the {identity(config)} has no map under data")
    for step in reversed(selection.field_path(to_field_path)):
        data = [*[None] * step, data] if isinstance(step, int) else {step: data}
    return data or {}
