"""Writing the response message."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.errors import Fault, LimitFault, and_more
from fn_templating.function.desired.draft import READINESS_NAMES, Condition, Draft
from fn_templating.function.desired.waiting import RENDERED
from fn_templating.function.notes import CONTEXT_KEY, SECRET_CONTEXT, WRITTEN_ENVIRONMENT
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.function.response.names import differing_fields
from fn_templating.function.response.origin import is_ours
from fn_templating.function.response.redaction import Redactor, echo_at
from fn_templating.function.seal import sealed
from fn_templating.function.source.requirements import write_selector

_READY: dict[Any, int] = {name: number for number, name in READINESS_NAMES.items()} | {
    None: fnv1.READY_UNSPECIFIED
}
_STATUS = {
    "True": fnv1.STATUS_CONDITION_TRUE,
    "False": fnv1.STATUS_CONDITION_FALSE,
    "Unknown": fnv1.STATUS_CONDITION_UNKNOWN,
}
# Each result becomes an event on every reconcile, and Kubernetes lets only a burst of 25 through.
_MOST_RESULTS = 50
_LONGEST_MESSAGE = 8192


def response_to(request: Message) -> Message:
    """A response that changes nothing."""
    response = messages.Response()
    response.meta.tag = request.meta.tag
    response.desired.CopyFrom(request.desired)
    if request.HasField("context"):
        response.context = request.context
    return response


def write_the_rest(draft: Draft, response: Message, redactor: Redactor, own_note: dict[str, Any]) -> None:
    """All of the draft but its resources."""
    if not draft.request.is_operation:
        _write_composite(draft, response.desired.composite)
    _write_context(draft, response, redactor, own_note)
    if draft.output is not None:
        response.output = encode_struct(draft.output)
    for key, selector in draft.extra_resources.items():
        write_selector(response.requirements.resources[key], selector)
        if selector.namespace is None:  # Crossplane v1 reads only this field, and knows no namespaces.
            write_selector(response.requirements.extra_resources[key], selector)
    for position, given in enumerate(draft.conditions):
        condition = (
            _redacted(given, echo_at(redactor.echo.conditions, position), redactor)
            if redactor.is_computed(given)
            else given
        )
        message = condition.message
        if is_ours(given):
            message = (
                redactor.text_of_notes(message, draft) if given.type == RENDERED else redactor.text(message)
            )
        response.conditions.add(
            type=condition.type,
            status=_STATUS[condition.status],
            reason=condition.reason,
            message=shortened(message) + condition.signature or None,
            target=fnv1.TARGET_COMPOSITE_AND_CLAIM if condition.also_on_claim else fnv1.TARGET_COMPOSITE,
        )


def _redacted(condition: Condition, echo: Condition | None, redactor: Redactor) -> Condition:
    return condition._replace(
        type=redactor.message(condition.type, echo.type if echo else None),
        reason=redactor.message(condition.reason, echo.reason if echo else None),
        message=redactor.message(condition.message, echo.message if echo else None),
    )


def write_resources(draft: Draft, response: Message) -> None:
    entries, ready = response.desired.resources, draft.ready
    room = limits.budget().limits.response_bytes
    for key, body in draft.resources.items():
        if body is None:
            if key in entries:
                del entries[key]
            continue
        try:
            wire = encode_struct(body)
            if (room := room - len(wire)) < 0:
                raise _too_large()
        except (Fault, UnicodeError) as error:
            fault = error if isinstance(error, Fault) else Fault("a string is not valid Unicode")
            raise fault.at_lineno(
                next((r.document.lineno for r in draft.composed if r.key == key), None)
            ) from None
        entry = entries[key]
        entry.resource = wire
        entry.ready = _READY[ready.get(key)]


def _write_composite(draft: Draft, composite: Message) -> None:
    if draft.status or draft.drops_status:
        fields = {**RequestMap(composite.resource)} if composite.resource else {}
        fields.pop("status", None)
        if draft.status:
            fields["status"] = draft.status
        composite.resource = encode_struct(fields)
    if draft.xr_ready is not None:
        composite.ready = _READY[draft.xr_ready]
    if draft.connection_details:
        composite.connection_details.update(draft.connection_details)


def _write_context(draft: Draft, response: Message, redactor: Redactor, own_note: dict[str, Any]) -> None:
    request = draft.request
    entries = request.earlier_entries
    origins = {} if draft.context is None else _origins_in_context(draft, redactor)
    if own_note or entries or draft.notes or origins:
        entry = {"step": request.step_id, **draft.notes.to_data(), **own_note}
        if draft.notes and (secret_names := redactor.secret_names(draft)):
            entry = sealed(entry | {"secretNames": secret_names}, request.message.observed)
        entries = [*entries, entry | origins]
    elif draft.context is None and request.own_entry is None:
        return
    context = request.context if draft.context is None else draft.context
    response.context = encode_struct({**context, CONTEXT_KEY: entries} if entries else context)


def _origins_in_context(draft: Draft, redactor: Redactor) -> dict[str, Any]:
    """What later steps must treat as secret, or as the XR's data."""
    request, environment = draft.request, at(draft.context, ENVIRONMENT_KEY)
    written = set(request.written_environment)
    if request.tenant_namespace and isinstance(environment, dict):
        written.update(
            path[0] for path in differing_fields(environment, at(request.context, ENVIRONMENT_KEY))
        )
    origins: dict[str, Any] = {
        SECRET_CONTEXT: list(map(list, sorted(redactor.secret_fields_of_context(draft)))),
        WRITTEN_ENVIRONMENT: sorted(written),
    }
    return {name: found for name, found in origins.items() if found}


def write_warnings(response: Message, warnings: Sequence[str], redactor: Redactor) -> None:
    echoes = redactor.echo.warnings
    # In reverse, so that a warning which is repeated keeps its first echo.
    echo_of = {text: echo_at(echoes, n) for n, text in reversed(list(enumerate(warnings)))}

    def redact(text: str) -> str:
        return text if redactor.is_public(text) else redactor.message(text, echo_of[text])

    write_results(response, fnv1.SEVERITY_WARNING, warnings, redact)


def write_results(
    response: Message, severity: int, texts: Iterable[str], redact: Callable[[str], str] = str
) -> None:
    distinct = list(dict.fromkeys(texts))
    for text in dict.fromkeys(map(redact, distinct[:_MOST_RESULTS])):
        response.results.add(severity=severity, message=shortened(text))
    for text in and_more(len(distinct), _MOST_RESULTS):
        response.results.add(severity=severity, message=text)


def shortened(text: str) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."


def serialised(response: Message) -> bytes:
    wire: bytes = response.SerializeToString(deterministic=True)
    if len(wire) > limits.budget().limits.response_bytes:
        raise _too_large()
    return wire


def _too_large() -> LimitFault:
    most = limits.size_text(limits.budget().limits.response_bytes)
    return LimitFault(f"the response passes the size limit of {most}", hint="split the work among nested XRs")
