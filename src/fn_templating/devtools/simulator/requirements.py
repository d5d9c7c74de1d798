"""Answering what a function asks for, as Crossplane does between its calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.nested import at
from fn_templating.data.wire.messages import Message, Request, Response, Selector
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.devtools.manifests.objects import (
    Identity,
    Object,
    as_stored,
    connection_secret,
    identity,
    secret_data,
)
from fn_templating.devtools.simulator.remembered import wire_of
from fn_templating.function.outcome import Outcome

MOST_CALLS = 6

SchemaSource = Callable[[str, str], Object | None]


class Store:
    """The objects that a function can ask for. One with no namespace counts as cluster-scoped."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self._by_kind: dict[tuple[str, str], dict[Identity, Object]] = defaultdict(dict)
        for thing in objects:
            named = identity(thing)
            self._by_kind[named.api_version, named.kind][named] = thing

    def get(self, named: Identity) -> Object | None:
        return self._by_kind[named.api_version, named.kind].get(named)

    def select(self, selector: Message) -> list[Object]:
        if selector.WhichOneof("match") == "match_name":
            named = Identity(selector.api_version, selector.kind, selector.namespace, selector.match_name)
            # Reading a cluster-scoped object ignores the namespace. Listing does not.
            found = self.get(named) or self.get(named._replace(namespace=""))
            return [as_stored(found)] if found else []
        labels = dict(selector.match_labels.labels).items()
        return [
            as_stored(thing)
            for named, thing in sorted(self._by_kind[selector.api_version, selector.kind].items())
            if selector.namespace in ("", named.namespace)
            and labels <= (at(thing, "metadata", "labels") or {}).items()
        ]

    def connection_details(self, thing: Object) -> dict[str, bytes]:
        named = connection_secret(thing)
        secret = self.get(named) if named else None
        return secret_data(secret) if secret else {}


def call_until_satisfied(
    step: Step, request: Message, call: Callable[[bytes], Outcome], store: Store, schemas: SchemaSource
) -> tuple[Outcome, Message]:
    """Call a step until its requirements stop changing. Give the last outcome and its parsed response."""
    bootstrap = _bootstrap(step)
    asked = Response().requirements
    given = Request(extra_resources=request.extra_resources)
    for _ in range(MOST_CALLS):
        for answers in ("extra_resources", "required_resources", "required_schemas"):
            request.ClearField(answers)
        request.MergeFrom(given)
        _answer(request, bootstrap, store, schemas)
        _answer(request, asked, store, schemas)
        outcome = call(request.SerializeToString())
        response = Response.FromString(outcome.response)
        is_fatal = any(result.severity == fnv1.SEVERITY_FATAL for result in response.results)
        if is_fatal or response.requirements == asked:
            return outcome, response
        asked = response.requirements
        request.context = response.context
    raise step.source.fault(
        f"the requirements of step {step.name} still changed after {MOST_CALLS} calls, Crossplane's limit",
        hint="a lookup that needs another one's answer takes one more call",
    )


def _bootstrap(step: Step) -> Message:
    """Give the requirements that the Composition lists for a step, which Crossplane answers from the first call on."""
    requirements = Response().requirements
    for entry in step.required_resources:
        selector = Selector(
            api_version=entry["apiVersion"], kind=entry["kind"], namespace=entry.get("namespace")
        )
        if entry.get("name"):
            selector.match_name = entry["name"]
        else:
            labels = entry.get("matchLabels") or {}
            selector.match_labels.labels.update({name: value or "" for name, value in labels.items()})
        requirements.resources[entry["requirementName"]].CopyFrom(selector)
    for entry in step.required_schemas:
        schema = requirements.schemas[entry["requirementName"]]
        schema.api_version, schema.kind = entry["apiVersion"], entry["kind"]
    return requirements


def _answer(request: Message, asked: Message, store: Store, schemas: SchemaSource) -> None:
    for selectors, answers in (
        (asked.extra_resources, request.extra_resources),
        (asked.resources, request.required_resources),
    ):
        for key, selector in selectors.items():
            answers[key].Clear()
            for thing in store.select(selector):
                answers[key].items.add(resource=wire_of(thing))
    for key, selector in asked.schemas.items():
        request.required_schemas[key].Clear()
        if (schema := schemas(selector.api_version, selector.kind)) is not None:
            request.required_schemas[key].openapi_v3 = wire_of(schema)
