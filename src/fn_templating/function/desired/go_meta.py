"""A Go template's status and meta documents, by function-go-templating's rules."""

import binascii
import re
from collections.abc import Callable
from typing import Any

from fn_templating.data.nested import at
from fn_templating.data.values.data import as_text, deep_merge, type_name
from fn_templating.data.wire.decode import ANYWHERE
from fn_templating.errors import Fault
from fn_templating.function.desired.composite import CROSSPLANE_CONDITIONS, map_in, merge_status
from fn_templating.function.desired.draft import Condition, Draft
from fn_templating.function.desired.grouping import GroupedDocuments, readiness_from
from fn_templating.function.scope import request_data
from fn_templating.function.source.requirements import Selector
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.documents.document import Document

# function-go-templating lets these two through, and Crossplane then ignores them.
_RESERVED_CONDITIONS = frozenset(CROSSPLANE_CONDITIONS) - {"Responsive", "UpToDate"}
_BASE64_START = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def write_go(documents: GroupedDocuments, draft: Draft) -> None:
    documents.apply(lambda status: _status(status, draft), lambda meta: _meta(meta, draft))
    if answers := request_data.required_resources(draft.request.message, ANYWHERE):
        context = draft.request.context if draft.context is None else draft.context
        earlier = at(context, EXTRA_RESOURCES)
        draft.context = {
            **context,
            EXTRA_RESOURCES: {**(earlier if isinstance(earlier, dict) else {}), **answers},
        }


def _status(document: Document, draft: Draft) -> None:
    if status := map_in(document, "status"):
        merge_status(status, draft)
    if (ready := readiness_from(document.directives)) is not None:
        draft.xr_ready = ready


def _meta(document: Document, draft: Draft) -> None:
    kind = document.body["kind"]
    if kind not in _METAS:
        raise Fault(f"there is no meta kind {kind}", hint=f"they are {', '.join(_METAS)}")
    _METAS[kind](document, draft)


def _connection_details(document: Document, draft: Draft) -> None:
    data = document.body.get("data")
    for name, value in data.items() if isinstance(data, dict) else ():
        text = re.sub("[\r\n]", "", value) if isinstance(value, str) else ""
        # Go keeps the bytes before the first fault.
        valid = _BASE64_START.match(text)[0]  # type: ignore[index]
        draft.connection_details[name] = binascii.a2b_base64(valid)
        if valid != text or not isinstance(value, str | None):
            draft.warn(
                document.lineno,
                f"the connection detail '{name}' is not base64 (hint: pipe it into b64enc)",
                quotes_only=[name],
            )


def _context(document: Document, draft: Draft) -> None:
    data = map_in(document, "data")
    context = draft.request.context if draft.context is None else draft.context
    # If the context came empty, function-go-templating lets a later document replace whole top-level keys.
    draft.context = deep_merge(context, data) if draft.request.context else {**context, **data}


def _text(holder: Any, name: str) -> str:
    value = at(holder, name)
    if not isinstance(value, str | None):
        raise Fault(f"{name} must be a string, and is {type_name(value)}", hint="quote it")
    return value or ""


def _conditions(document: Document, draft: Draft) -> None:
    given = document.body.get("conditions") or []
    if not isinstance(given, list):
        raise Fault(f"conditions must be a list, and is {type_name(given)}")
    for one in given:
        kind, status, reason, message, target = (
            _text(one, n) for n in ("type", "status", "reason", "message", "target")
        )
        if kind in _RESERVED_CONDITIONS:
            raise Fault(f"the condition {kind} is reserved")
        status = status if status in ("True", "False") else "Unknown"
        draft.conditions.append(
            Condition(
                kind, status, reason, message, also_on_claim=target == "CompositeAndClaim", is_from_go=True
            )
        )


def _extra_resources(document: Document, draft: Draft) -> None:
    for key, wanted in map_in(document, "requirements").items():
        labels = at(wanted, "matchLabels")
        pairs = labels.items() if isinstance(labels, dict) else ()
        selector = Selector(
            _text(wanted, "apiVersion"),
            _text(wanted, "kind"),
            _text(wanted, "namespace") or None,
            _text(wanted, "matchName") or None,
            tuple(sorted((label, "" if value is None else as_text(value)) for label, value in pairs)),
        )
        # As in function-go-templating, a later requirement replaces one that has a namespace.
        earlier = draft.extra_resources.get(key, selector)
        if earlier != selector and earlier.namespace is None:
            raise Fault(f"two different requirements have the key '{key}'")
        draft.extra_resources[key] = selector


_METAS: dict[str, Callable[[Document, Draft], None]] = {
    "CompositeConnectionDetails": _connection_details,
    "Context": _context,
    "ClaimConditions": _conditions,
    "ExtraResources": _extra_resources,
}
