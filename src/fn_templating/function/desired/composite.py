"""Documents that write to the XR, the context or an Operation's output rather than compose a resource."""

import base64
from collections.abc import Callable
from typing import Any

from fn_templating.data.kube.identity import CONNECTION_KEY, CONNECTION_SECRET_TYPE
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Wait
from fn_templating.data.values.data import as_text, deep_merge, type_name
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.search import type_of
from fn_templating.errors import Fault, did_you_mean
from fn_templating.function.desired import live_values
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.grouping import (
    GroupedDocuments,
    key_from,
    name_in,
    names_from,
    readiness_from,
    with_protection,
)
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied_status, secret_bytes
from fn_templating.function.desired.order import Order
from fn_templating.function.desired.readiness import STATUS_ACCEPTED, SYNCED
from fn_templating.function.desired.waiting import RENDERED
from fn_templating.function.notes import CONNECTION_DATA, UncertainField
from fn_templating.function.outcome import Progress
from fn_templating.function.request import Request
from fn_templating.templates.documents import annotations
from fn_templating.templates.documents.annotations import META_API_VERSION
from fn_templating.templates.documents.document import OMIT, Document

CROSSPLANE_CONDITIONS = ("Ready", "Synced", "Healthy", "Responsive", "UpToDate")

CONDITION_FIELDS = ("type", "status", "reason", "message", "target")
_STATUSES = ("True", "False", "Unknown")
_TARGETS = ("Composite", "CompositeAndClaim")


def merge_status(status: Any, draft: Draft) -> None:
    if draft.status is None and (earlier := draft.request.message.desired.composite.resource):
        draft.status = RequestMap(earlier).peek("status")
    draft.status = deep_merge(draft.status, status)


def map_in(document: Document, name: str) -> Any:
    value = document.body.get(name)
    if not isinstance(value, dict | Absent | None):
        raise Fault(f"{name} must be a map, and is {type_name(value)}")
    return {} if value is None else value


def _check_fields(given: Any, known: tuple[str, ...], what: str) -> None:
    for name in given:
        if isinstance(name, str) and name not in known:
            raise Fault(
                f"{what} has no field '{name}'",
                hint=did_you_mean(name, known) or f"it has {', '.join(known)}",
            )


class CompositeWriter:
    """Applies a Jinja template's status and meta documents."""

    def __init__(self, keys: Keys, order: Order, draft: Draft) -> None:
        self._keys = keys
        self._order = order
        self._draft = draft

    def write(self, documents: GroupedDocuments) -> None:
        documents.apply(self._status, self._meta)

    def _waits(self, document: Document, name: str) -> tuple[Wait, ...]:
        """Note and return what the document waits for. An `after` annotation that waits stops the whole document."""
        if not document.absent and annotations.AFTER not in document.directives:
            return ()
        unready = self._order.waits_for(names_from(document.directives.get(annotations.AFTER)))
        document.stopped |= bool(unready)
        if waits := self._keys.resolved(document.waits) + unready:
            self._draft.note_waiting(name, document, waits)
        return waits

    def _settled(self, document: Document, field: str, name: str, last: Any) -> Any:
        """The map in a field of the document, with the values in `last` in place of those that wait."""
        value = map_in(document, field)
        if self._waits(document, name):
            value = live_values.with_last_values(value, last, everything=document.stopped)
        return value if isinstance(value, dict) else {}

    def _status(self, document: Document) -> None:
        if "spec" in document.body:
            raise Fault(
                "a document of the XR's own kind writes its status, and Crossplane would ignore this spec",
                hint=f"to compose another {document.body['kind']}, give it a {annotations.NAME} annotation",
            )
        _check_fields(document.body, ("apiVersion", "kind", "metadata", "status"), "the XR's document")
        metadata = document.body.get("metadata")
        if metadata and any(at(metadata, name) is not None for name in ("labels", "annotations")):
            self._draft.warn(
                document.lineno,
                "Crossplane ignores labels and annotations that a function gives the XR",
                quotes_only=(),
            )
        last = None
        if document.absent or annotations.AFTER in document.directives:
            # The fields of Crossplane, of other managers and of the report are not ours to send.
            last = last_applied_status(self._draft.request.xr)
            if isinstance(given := map_in(document, "status"), Absent) or "debug" not in given:
                last = {name: value for name, value in last.items() if name != "debug"}
        if status := self._settled(document, "status", "the XR's status", last):
            merge_status(status, self._draft)
        if (ready := readiness_from(document.directives)) is not None:
            self._draft.xr_ready = ready

    def _meta(self, document: Document) -> None:
        kind = document.body["kind"]
        if document.body["apiVersion"] != META_API_VERSION or kind not in _METAS:
            raise Fault(
                f"there is no meta kind {kind} in {document.body['apiVersion']}",
                hint=f"{META_API_VERSION} has {', '.join(_METAS)}",
            )
        field, apply = _METAS[kind]
        _check_fields(document.body, ("apiVersion", "kind", "metadata", field), kind)
        apply(self, document)

    def _context(self, document: Document) -> None:
        draft, data = self._draft, map_in(document, "data")
        if waits := self._waits(document, "the context"):
            paths = list(live_values.waiting_paths(data, everything=document.stopped))
            draft.context_waits_for += waits
            draft.notes.context_waits += paths
            draft.notes.uncertain_context += (
                UncertainField(tuple(map(str, path)), True, True) for path in paths
            )
            data = live_values.with_last_values(data, None, everything=document.stopped)
        if data is not OMIT:
            draft.context = deep_merge(
                draft.request.context if draft.context is None else draft.context, data
            )

    def _output(self, document: Document) -> None:
        if not self._draft.request.is_operation:
            raise Fault(
                "Output is for Operations, and a Composition would ignore it", hint="write the XR's status"
            )
        self._draft.output = deep_merge(
            self._draft.output, self._settled(document, "data", "the output", None)
        )

    def _conditions(self, document: Document) -> None:
        given = document.body.get("conditions", [])
        if not isinstance(given, list | Absent):
            raise Fault(f"conditions must be a list, and is {type_name(given)}")
        self._waits(document, "a Conditions document")
        # Crossplane leaves a condition as it is when it is not returned.
        if isinstance(given, list) and not document.stopped:
            self._draft.conditions += (_condition(one) for one in given if not live_values.waits(one))

    def _connection_details(self, document: Document) -> None:
        draft = self._draft
        if draft.request.is_operation:
            raise Fault("an Operation has no connection details", hint="compose a Secret")
        key = None if draft.request.is_legacy else _secret_key(document, self._keys)
        if key is None:
            last = dict(draft.request.message.observed.composite.connection_details)
        else:
            last = secret_bytes(draft.observed.objects.get(key))
        data = self._settled(document, "data", CONNECTION_DATA, last)
        details = {
            name: v if isinstance(v, bytes) else as_text(v).encode()
            for name, v in data.items()
            if v is not None
        }
        if key is None:
            draft.connection_details |= details
        else:
            self._connection_secret(key, details, document)
            self._note_waiting_details(key, document)

    def _note_waiting_details(self, key: str, document: Document) -> None:
        """Note which connection details wait, so that a later step which reads them in `desired` waits too."""
        if document.absent or document.stopped:
            given = {name: map_in(document, name) for name in ("metadata", "data")}
            paths = live_values.waiting_paths(given, (key,), everything=document.stopped)
            self._draft.notes.uncertain_desired += (
                UncertainField(tuple(map(str, path)), True, True)
                for path in (paths if self._draft.is_desired(key) else [(key,)])
            )

    def _connection_secret(self, key: str, details: dict[str, bytes], document: Document) -> None:
        """Compose a Secret with the details, since Crossplane publishes none for v2 XRs."""
        draft = self._draft
        # These documents add up, so a copy that is kept in an outage may stand for the share of a hidden one.
        is_held = draft.notes.is_held_back(key)
        earlier = draft.resources.get(key) or (
            draft.request.desired.get(key) if is_held or key not in draft.notes.kept else None
        )
        live = draft.observed.objects.get(key)
        if key in self._keys.own or at(earlier or live or {"kind": "Secret"}, "kind") != "Secret":
            raise Fault(
                f"the connection Secret needs the key '{key}'", hint=f"choose one with {annotations.NAME}"
            )
        given = with_protection({"metadata": map_in(document, "metadata")}, document.directives)["metadata"]
        if live is None and (live_values.waits(given) or not details):
            return
        given = live_values.with_last_values(given, at(live, "metadata"))
        secret = deep_merge(
            earlier or {"metadata": _default_metadata(draft.request)},
            {"metadata": given} if given is not OMIT else {},
        )
        if not at(secret, "metadata", "namespace"):
            raise Fault("a cluster-scoped XR's ConnectionDetails need metadata.namespace")
        encoded = {name: base64.b64encode(value).decode() for name, value in details.items()}
        head = {"apiVersion": "v1", "kind": "Secret", "type": CONNECTION_SECRET_TYPE}
        draft.resources[key] = deep_merge({**secret, **head}, {"data": encoded} if encoded else {})
        if is_held and set(at(earlier, "data") or ()) - encoded.keys():
            draft.notes.kept.discard(key)
        else:
            draft.notes.release(key)
        draft.others.append(Progress(key, location=draft.locate(document.lineno), uses=document.uses))
        if live is not None:
            draft.ready[key] = True


# The field that each meta kind has, and what applies it.
_METAS: dict[str, tuple[str, Callable[[CompositeWriter, Document], None]]] = {
    "Context": ("data", CompositeWriter._context),
    "Conditions": ("conditions", CompositeWriter._conditions),
    "ConnectionDetails": ("data", CompositeWriter._connection_details),
    "Output": ("data", CompositeWriter._output),
}


def connection_secret_keys(documents: GroupedDocuments, keys: Keys) -> set[str]:
    details = [document for document in documents.metas if document.body["kind"] == "ConnectionDetails"]
    return (
        set() if not details or keys.given.request.is_legacy else {_secret_key(one, keys) for one in details}
    )


def _default_metadata(request: Request) -> dict[str, Any]:
    reference = at(request.xr, "spec", "writeConnectionSecretToRef")
    return {
        "name": at(reference, "name") or f"{at(request.xr, 'metadata', 'name')}-connection",
        "namespace": request.namespace or at(reference, "namespace"),
    }


def _secret_key(document: Document, keys: Keys) -> str:
    """The key of the connection Secret. A live Secret of the same name keeps its key, as when it was composed by
    hand.
    """
    name = name_in(document.directives) or CONNECTION_KEY
    if isinstance(name, Absent):
        raise Fault("the key of the connection Secret cannot wait", lineno=document.lineno)
    try:
        key = key_from(name)
    except Fault as fault:
        raise fault.at_lineno(document.lineno) from None
    if key in keys.given.observed.objects:
        return key
    wanted = deep_merge(_default_metadata(keys.given.request), at(document.body, "metadata") or {})
    for old, live in sorted(keys.given.observed.objects.items()):
        is_same = all(at(live, "metadata", word) == at(wanted, word) for word in ("name", "namespace"))
        if is_same and type_of(live) == ("v1", "Secret") and old not in keys.own:
            return str(old)
    return key


def _condition(given: Any) -> Condition:
    if not isinstance(given, dict):
        raise Fault(f"a condition must be a map, and is {type_name(given)}")
    _check_fields(given, CONDITION_FIELDS, "a condition")
    kind, status, reason, message, target = (
        "" if given.get(n) is None else as_text(given[n]) for n in CONDITION_FIELDS
    )
    if kind in (*CROSSPLANE_CONDITIONS, RENDERED, SYNCED, STATUS_ACCEPTED):
        raise Fault(
            f"the condition {kind} is reserved", hint=f"for readiness, use the {annotations.READY} annotation"
        )
    if not kind or status.title() not in _STATUSES or target not in (*_TARGETS, ""):
        raise Fault(
            f"a condition needs a type and a status of {', '.join(_STATUSES)}; its target is {' or '.join(_TARGETS)}"
        )
    return Condition(kind, status.title(), reason, message, also_on_claim=target == _TARGETS[1])
