"""Copies of a request with other words in the tenant's data. The tenant is whoever writes the XR.

The tenant's data is the XR, and all that may have been made from it: composed resources, and what earlier steps put in
the context and the desired state. The rest is the author's: the input, the objects that were looked up, and the keys of
the environment that are not in `Request.written_environment`.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.function.notes import CONTEXT_KEY
from fn_templating.function.request import CLAIM_NAMESPACE, ENVIRONMENT_KEY, Request
from fn_templating.function.response.names import leaves
from fn_templating.function.response.secrets import copy_of
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES

# What the API server decides, rather than whoever writes the XR.
_FIXED = ("apiVersion", "kind")
_FIXED_METADATA = ("namespace", "uid", "resourceVersion", "managedFields")
_SECRET_REFERENCE = "writeConnectionSecretToRef"


class Change(NamedTuple):
    """What to do to the strings, keys and whole numbers of some data. Calling it gives a changed copy."""

    text: Callable[[str], str] = str
    key: Callable[[str], str] = str
    number: Callable[[int], int] = int
    keeps_old_keys: bool = False

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            members = {key: self(member) for key, member in value.items()}
            changed = {self.key(key): member for key, member in members.items()}
            return members | changed if self.keeps_old_keys else changed
        if isinstance(value, list):
            return [self(item) for item in value]
        if value is None:
            return self.text("") or None
        if isinstance(value, str):
            return self.text(value)
        return self.number(value) if type(value) is int else value


def authors_context(request: Request) -> list[Any]:
    """The parts of the context that the tenant has no say in."""
    environment = request.context.get(ENVIRONMENT_KEY)
    if isinstance(environment, dict):
        environment = {k: v for k, v in environment.items() if k not in request.written_environment}
    return [environment, request.context.get(EXTRA_RESOURCES)]


def compositions_namespace(xr: RequestMap) -> Any:
    """The namespace that the Composition gave to the connection Secret of a claim's XR. A claim cannot set it."""
    spec = at(xr, "spec")
    return at(spec, _SECRET_REFERENCE, "namespace") if at(spec, "claimRef") else None


def tenants_text(request: Request) -> list[str]:
    """The keys and values of the XR that the tenant may have chosen. Crossplane's own name is in every XR."""
    xr, metadata = request.xr, at(request.xr, "metadata")
    spec = {**given} if isinstance(given := at(xr, "spec"), dict) else {}
    if compositions_namespace(xr):
        spec[_SECRET_REFERENCE] = {**spec[_SECRET_REFERENCE], "namespace": None}
    machinery = spec.pop("crossplane", None)
    data = [
        *(at(metadata, name) for name in ("name", "labels", "annotations")),
        spec,
        machinery,
        at(xr, "status"),
    ]
    own = request.tenant_namespace
    return [text.replace("crossplane.io", "") for text in leaves(data) if text != own]


def with_tenant_data(request: Request, change: Change, in_resources: Change) -> Message:
    """The request with the tenant's data changed.

    Composed resources get a milder change of their own, since other words in their conditions would be an outage.
    """
    copy = copy_of(request.message)

    def keeping_own_namespace(given: Change) -> Change:
        return given._replace(
            text=lambda text: text if text == request.tenant_namespace else given.text(text)
        )

    change, in_resources = keeping_own_namespace(change), keeping_own_namespace(in_resources)
    for state in (copy.observed, copy.desired):
        if state.composite.resource:
            _rewrite(state.composite, lambda xr: _changed_xr(xr, change))
        for entry in state.resources.values():
            _rewrite(entry, lambda thing: _changed_object(thing, in_resources, ()))
    context = {
        key: value if key in (CONTEXT_KEY, ENVIRONMENT_KEY, EXTRA_RESOURCES) else change(value)
        for key, value in RequestMap(copy.context).items()
    }
    if isinstance(environment := context.get(ENVIRONMENT_KEY), dict):
        context[ENVIRONMENT_KEY] = {
            key: change(value) if key in request.written_environment else value
            for key, value in environment.items()
        }
    copy.context = encode_struct(context)
    return copy


def with_all_data(request: Request, change: Change) -> Message:
    """The request with all its data changed: the tenant's, the author's, and the XR's namespace."""
    copy = copy_of(request.message)
    for entry in _composed(copy):
        _rewrite(entry, lambda thing: _changed_object(thing, change, ()))
    for answers in (copy.extra_resources, copy.required_resources):
        for item in (item for answer in answers.values() for item in answer.items):
            _rewrite(item, lambda thing: _changed_object(thing, change, ("namespace",)))
    context, step = RequestMap(copy.context), RequestMap(copy.input)
    copy.context = encode_struct({k: v if k == CONTEXT_KEY else change(v) for k, v in context.items()})
    copy.input = encode_struct({k: change(v) if k == "values" else v for k, v in step.items()})
    return copy


def _composed(message: Message) -> Iterator[Message]:
    for state in (message.observed, message.desired):
        yield from (entry for entry in (state.composite, *state.resources.values()) if entry.resource)


def _rewrite(entry: Message, changed: Callable[[RequestMap], dict[str, Any]]) -> None:
    entry.resource = encode_struct(changed(RequestMap(entry.resource)))


def _changed_xr(xr: RequestMap, change: Change) -> dict[str, Any]:
    """Crossplane writes what ties an XR to its claim. Only the claim's name in that is the tenant's choice."""
    made = _changed_object(xr, change, _FIXED_METADATA)
    if isinstance(claim := at(xr, "spec", "claimRef"), dict):
        made["spec"]["claimRef"] = {**claim, "name": change(claim.get("name"))}
    if namespace := at(xr, "metadata", "labels", CLAIM_NAMESPACE):
        made["metadata"]["labels"][CLAIM_NAMESPACE] = namespace
    if namespace := compositions_namespace(xr):
        made["spec"][_SECRET_REFERENCE] = {**change(xr["spec"][_SECRET_REFERENCE]), "namespace": namespace}
    return made


def _changed_object(thing: RequestMap, change: Change, fixed_metadata: tuple[str, ...]) -> dict[str, Any]:
    made = {key: value if key in (*_FIXED, "metadata") else change(value) for key, value in thing.items()}
    if isinstance(metadata := made.get("metadata"), dict):
        made["metadata"] = {k: v if k in fixed_metadata else change(v) for k, v in metadata.items()}
    return made
