"""debug() values as results, and the report in the XR's status.debug."""

import json
from collections.abc import Sequence
from typing import Any

from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import as_text, real, type_name
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.function.desired.composite import merge_status
from fn_templating.function.desired.draft import Draft
from fn_templating.function.outcome import State
from fn_templating.function.request import Request
from fn_templating.function.response.origin import Kept
from fn_templating.function.response.redaction import Redactor, echo_at
from fn_templating.function.response.search import REDACTED
from fn_templating.function.response.secrets import SECRET_FIELDS
from fn_templating.function.scope.names import Remark
from fn_templating.function.source.facts import Facts

XRD_LINES = "debug: {type: object, x-kubernetes-preserve-unknown-fields: true}"

# These change with every write, and a report that changed with them would cause the next write.
_VOLATILE = ("resourceVersion", "managedFields")
_SECRET_HOLDERS = ("connectionDetails", "credentialData")
# Kubernetes stores at most about 1.5 MB for the whole XR.
_VALUE_SIZE = 8_000
_ALL_VALUES_SIZE = 48_000
_MOST_RESOURCES = 200
_MOST_WAITS = 5
_DEEPEST = 30
# A number on the wire is a float, so a larger one is shown as text.
_LARGEST_EXACT_NUMBER = 2**53
_CUT = "[cut]"
_NO_ECHO: Any = object()


def hide_what_a_report_changes(request: Request) -> None:
    """Hide from templates the fields of the XR that change whenever a report is written.

    A report that showed them, even as text made by to_json, would change again on every reconcile.
    """
    if request.is_operation:
        return
    xr = request.xr.copy()
    for field, hidden in (("metadata", _VOLATILE), ("status", ("debug",))):
        if isinstance(part := xr.get(field), dict):
            xr[field] = {key: value for key, value in part.items() if key not in hidden}
    if not xr.get("status", True):
        del xr["status"]
    request.xr_for_templates = RequestMap(encode_struct(xr), request.xr.origin)


class _Shown:
    """Copies of values that are fit to show: redacted, steady and bounded.

    Each value goes with its echo, which is what stood in its place in the run with stand-ins for secrets.
    """

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._room = 0
        self._room_for_all = _ALL_VALUES_SIZE

    def of(self, label: str, value: Any, echo: Any) -> Any:
        self._room_for_all -= len(label)
        self._room = before = min(_VALUE_SIZE, self._room_for_all)
        shown = self._copy(value, echo, 0, is_secret=_is_secret_map(value))
        self._room_for_all -= before - self._room
        return shown

    def _copy(self, value: Any, echo: Any, depth: int, *, is_secret: bool) -> Any:
        value, echo = real(value), real(echo)
        self._room -= 4
        if self._room < 0 or depth > _DEEPEST:
            return _CUT
        if isinstance(value, dict):
            return self._map(value, echo if isinstance(echo, dict) else {}, depth, is_secret=is_secret)
        if isinstance(value, list | tuple):
            items, echoes = [], iter(echo if isinstance(echo, list | tuple) else ())
            for item in value:
                items.append(self._copy(item, next(echoes, _NO_ECHO), depth + 1, is_secret=is_secret))
                if self._room < 0:
                    break
            return items
        return REDACTED if is_secret else self._scalar(value, echo)

    def _scalar(self, value: Any, echo: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value if value is echo and self._redactor.echo.kept < Kept.KEYWORDS else REDACTED
        text = self._redactor.message(_text_of(value), None if echo is _NO_ECHO else _text_of(echo))
        if _is_number(value):
            # Part of a number would tell too much, so it is shown whole or not at all.
            if not _is_number(echo) or text != _text_of(echo):
                return REDACTED
            if abs(value) < _LARGEST_EXACT_NUMBER:
                return value
        shown = text if len(text) <= self._room else text[: self._room] + _CUT
        self._room -= len(shown)
        return shown

    def _map(
        self, value: dict[Any, Any], echo: dict[Any, Any], depth: int, *, is_secret: bool
    ) -> dict[str, Any]:
        made = {}
        holds_secrets = (
            (*_SECRET_HOLDERS, *SECRET_FIELDS) if at(value, "kind") == "Secret" else _SECRET_HOLDERS
        )
        is_status = isinstance(value, RequestMap) and value.path[-1:] == ("status",)
        for key, member in value.items():
            if key in _VOLATILE or (key == "debug" and is_status):
                continue
            other, text = echo.get(key, _NO_ECHO), _text_of(key)
            name = self._redactor.message(text, None if other is _NO_ECHO else text)[:_VALUE_SIZE]
            self._room -= len(name)
            made[name] = self._copy(member, other, depth + 1, is_secret=is_secret or key in holds_secrets)
            if self._room < 0:
                break
        return made


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_secret_map(value: Any) -> bool:
    return isinstance(value, RequestMap) and value.origin.name.startswith(("credentials", "connection("))


def _text_of(value: Any) -> str:
    if isinstance(value, Absent):
        return f"(waits for {value.waits[0]})" if value.waits else f"({value.spelling} is absent)"
    return as_text(value) if isinstance(value, str | int | float) else f"({type_name(value)})"


def shown_values(remarks: Sequence[Remark], redactor: Redactor) -> list[tuple[str, Any]]:
    """Each debug() call's label and value. A label that is used again gets a number."""
    shown, uses, values = _Shown(redactor), dict[str, int](), []
    for position, (label, value) in enumerate(remarks):
        if label is not None:
            echo = echo_at(redactor.echo.remarks, position) or Remark(None, _NO_ECHO)
            name = redactor.message(label, echo.label)[:200]
            uses[name] = uses.get(name, 0) + 1
            values.append(
                (name + (f" #{uses[name]}" if uses[name] > 1 else ""), shown.of(name, value, echo.value))
            )
            if values[-1][1] == _CUT:
                break
    return values


def as_message(label: str, value: Any) -> str:
    return f"{label}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def needs_schema(request: Request) -> bool:
    """Whether the XRD must be read to know that it declares status.debug. If the XR has a report, it does."""
    return not request.is_operation and at(request.xr, "status", "debug", "digest") is None


def can_write_report(draft: Draft, facts: Facts) -> bool:
    """Whether status.debug can be written. If the XRD does not declare it, writing it would fail every reconcile."""
    if not needs_schema(draft.request):
        return not draft.request.is_operation
    facts.later_steps()  # The check of the status will want this too, and asking now saves a call.
    schema = facts.status_schema()
    if facts.is_pending:
        return False
    if schema is None or at(member_schema(schema, "debug"), PRESERVES_UNKNOWN) is True:
        return True
    draft.warn(
        None,
        f"debug is on, but the XRD does not declare status.debug; add this to status.properties: {XRD_LINES}",
    )
    return False


def write_report(values: list[tuple[str, Any]], digest: str, draft: Draft, redactor: Redactor) -> None:
    # What waits comes first, so that it survives the cut.
    every = sorted(draft.progress(), key=lambda progress: (progress.state is State.APPLIED, progress.name))
    resources: dict[str, Any] = {}
    for progress in every[:_MOST_RESOURCES]:
        entry: dict[str, Any] = {"state": str(progress.state)}
        if progress.location:
            entry["source"] = str(progress.location)
        for name, items in (
            ("waitsFor", (*progress.waits, *progress.held_for)),
            ("held", progress.held_fields),
        ):
            if items:
                entry[name] = [redactor.text(str(item))[:200] for item in items[:_MOST_WAITS]]
        resources[redactor.text(progress.name)[:300]] = entry
    report = {
        "digest": digest,
        "values": dict(values),
        "resources": resources,
        "resourcesNotShown": len(every[_MOST_RESOURCES:]),
    }
    merge_status({"debug": {name: part for name, part in report.items() if part}}, draft)
