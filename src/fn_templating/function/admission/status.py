"""Checking the XR's status against its schema.

If the API server refuses the status, Crossplane loses the conditions and the results too, so the XR freezes while it
may still look healthy. What the XR holds already was accepted once, so only a status that differs is checked.

An undeclared field or a wrong type is a mistake in the template, and so a fault. Any other refused value may come
from the XR's author, or stand in for a resource that does not exist yet. A fault would then block what could mend it,
so the field keeps its last value, with a warning. What a later function may change is sent as it is.

No check foresees every refusal, since there are formats, CEL rules and webhooks too. `trial` notices the rest.
"""

import hashlib
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.data.values.data import plain, to_json_text
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.search import may_hold_nothing, may_mention
from fn_templating.errors import Fault
from fn_templating.function.admission.changes import CONDITIONS, changed_fields
from fn_templating.function.admission.fitting import Fitter, Spot
from fn_templating.function.admission.trial import Trial, is_reported, restore_condition
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.last_applied import last_applied_status, status_field_sets
from fn_templating.function.desired.readiness import STATUS_ACCEPTED
from fn_templating.function.desired.waiting import listed
from fn_templating.function.source.facts import Facts, LaterSteps, schema_period
from fn_templating.templates.documents.stream import lineno_of
from fn_templating.templates.go.types import NO_VALUE

if TYPE_CHECKING:
    from fn_templating.function.admission.problems import Problem

# What a template prints for a value that is not there yet.
_STAND_INS: tuple[object, ...] = ("", NO_VALUE, "<nil>", {}, [])
_MOST_PLACES = 50


class StatusFault(Fault):
    """The XR's schema has no place for a field of its status."""


class _Verdict(NamedTuple):
    # The status to send, or None for the one that was given.
    wire: bytes | None
    warnings: tuple[str, ...]
    # The first problem that was left to a later function.
    passed_on: "Problem | None"


# A status can differ for ever, as when a later step overwrites a field. It is checked once for each version of the XR.
# A verdict with a warning is not kept, since whoever reads that may mend the XRD, which leaves the XR's version alone.
_verdicts: Cache[bytes, _Verdict] = Cache(limits.MIB)


def admit_status(draft: Draft, facts: Facts, trial: Trial | None) -> None:
    """Check the status and mend it. There is a `trial` only if an API server will be sent the result."""
    request, status = draft.request, _status_to_send(draft)
    if may_mention(request.xr, STATUS_ACCEPTED):
        restore_condition(draft)
    changes = changed_fields(status, request, facts)
    # The API server can take `status: {}` for a null, so that is left out.
    if not changes and (status is None or status.wire):
        return
    later = facts.later_steps()
    if later.has_ours:
        _note_places(changes, draft)
        return
    status = status or RequestMap(b"")
    key = _verdict_key(status, changes, later, request.xr) if facts.may_remember else None
    verdict = _verdicts.get(key) if key else None
    if verdict is None:
        schema = facts.status_schema()
        if facts.is_pending:
            return
        verdict = _verdict(status, schema, changes, later, draft)
        if key and schema is not None and not verdict.warnings:
            _verdicts.put(key, verdict, 1000 + len(verdict.wire or b""))
    draft.warnings += verdict.warnings
    if verdict.wire is not None:
        status = RequestMap(verdict.wire)
        draft.status, draft.drops_status = status, not verdict.wire
        changes = changed_fields(status, request, facts) if trial else changes
    if trial and changes:
        _send_on_trial(trial, changes, verdict.passed_on, draft, facts)


def _status_to_send(draft: Draft) -> RequestMap | None:
    """This step's status, or else the one that earlier steps left."""
    if draft.status:
        # The response then copies these bytes.
        draft.status = status = RequestMap(encode_struct(draft.status))
        return status
    earlier = draft.request.message.desired.composite.resource
    found = RequestMap(earlier).peek("status") if earlier else None
    return found if type(found) is RequestMap else None


def _send_on_trial(
    trial: Trial, changes: list[Path], suspect: "Problem | None", draft: Draft, facts: Facts
) -> None:
    """Raise a fault if the API server turns out to refuse the status. `suspect` is a problem that was let through."""
    # Crossplane throws away a response that asks for something new.
    if facts.is_pending or not facts.may_ask or not trial.has_failed(changes, draft, facts):
        return
    fault = _fault(suspect, draft) if suspect else _refusal(changes, draft)
    if is_reported(fault, draft.request.xr):
        return
    # A fault is redacted by running the step again, and that run needs the schema in the request.
    facts.status_schema()
    if not facts.is_pending:
        raise fault


def _verdict_key(status: dict[str, Any], changes: list[Path], later: LaterSteps, xr: RequestMap) -> bytes:
    version = [at(xr, "metadata", name) for name in ("uid", "resourceVersion")] + [schema_period()]
    parts = [version, status, sorted(map(path_text, changes)), later.has_unknown, later.patches]
    return hashlib.sha256(to_json_text(parts).encode()).digest()


def _verdict(
    given: dict[str, Any], schema: Any, changes: list[Path], later: LaterSteps, draft: Draft
) -> _Verdict:
    xr = draft.request.xr
    owned, others = status_field_sets(xr)
    root = Spot((), xr, owned, others, {"properties": {"status": schema}})
    # With no schema to tell, a null that is left out does less harm than one that is refused.
    fitter = Fitter(
        has_schema=schema is not None,
        guess_refuses_null=lambda path: draft.request.is_stored and path[1] != "debug",
        may_keep=not later.may_change("status."),
    )

    def fitted(status: Any) -> Any:
        return (
            fitter.fitted(status, root.member("status"), (CONDITIONS,))
            if may_hold_nothing(status)
            else status
        )

    status, warnings, passed_on = fitted(given), list[str](), None
    if schema is not None:
        status, passed_on = _checked(status, plain(schema), changes, later, draft, warnings)
        status = fitted(status)
    for path in dict.fromkeys(fitter.kept):
        warnings.append(
            _warning(path, "keeps its last value, since Kubernetes cannot empty a required field", draft)
        )
    return _Verdict(None if status and status is given else encode_struct(status), tuple(warnings), passed_on)


def _checked(
    status: Any, schema: Any, changes: list[Path], later: LaterSteps, draft: Draft, warnings: list[str]
) -> tuple[Any, "Problem | None"]:
    """Put the last value in place of each field of the status that would be refused.

    It also gives one problem that is left, if a later function may mend it.
    """
    # jsonschema is slow to import, and a settled XR never needs it.
    from fn_templating.function.admission.problems import Kind, status_problems

    replaced = set[Path]()
    while True:
        every = [one for one in status_problems(plain(status), schema) if _is_new(one.path, changes)]
        problems = [one for one in every if not later.may_change(path_text(one.path[:2]))]
        for problem in problems:
            is_stand_in = _value_at({"status": status}, problem.path) in _STAND_INS
            if problem.kind is Kind.UNDECLARED or (problem.kind is Kind.TYPE and not is_stand_in):
                raise _fault(problem, draft)
        before = len(replaced)
        # Those that are dropped come first, while the lists that hold them are still as given.
        for problem in sorted(problems, key=lambda one: one.kind is not Kind.PRUNED):
            if problem.kind is Kind.PRUNED:
                # Sending it would store nothing, but could count as a change on every reconcile.
                status = _without(status, problem.path[1:])
                warnings.append(_warning(problem.path, f"{problem.message}, so it is dropped", draft))
                continue
            is_missing = problem.kind is Kind.MISSING
            field = _field_to_replace(problem.path, is_missing=is_missing)
            if len(field) > 1 and field not in replaced:
                replaced.add(field)
                status = _with(status, field[1:], at(last_applied_status(draft.request.xr), *field[1:]))
                outcome = "keeps its last value" if is_missing and field == problem.path else "is not written"
                warnings.append(_warning(problem.path, f"{problem.message}, so it {outcome}", draft))
        if len(replaced) == before:
            # A missing field is the least likely cause of a refusal, since a later function may well add it.
            left = (one for one in every if one not in problems and one.kind is not Kind.PRUNED)
            return status, min(left, key=lambda one: one.kind is Kind.MISSING, default=None)


def _field_to_replace(path: Path, *, is_missing: bool) -> tuple[str, ...]:
    """A list is replaced as a whole. So is a map that lacks a required field, unless it is the status itself."""
    whole = path[:-1] if is_missing and len(path) > 2 else path
    return tuple(map(str, takewhile(lambda step: isinstance(step, str), whole)))


def _is_new(path: Path, changes: list[Path]) -> bool:
    """Whether a path is at, above or below a change. The API server lets an invalid value stay if it does not
    change.
    """
    return any(path[: len(change)] == change[: len(path)] for change in changes)


def _value_at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step] if isinstance(step, int) else at(value, step)
    return value


def _with(holder: Any, keys: tuple[str, ...], value: Any) -> Any:
    """A copy of holder with value under keys. None leaves the field out."""
    if not isinstance(holder, dict) or (keys[1:] and keys[0] not in holder):
        return holder
    member = _with(holder[keys[0]], keys[1:], value) if keys[1:] else value
    return {key: one for key, one in {**holder, keys[0]: member}.items() if key != keys[0] or one is not None}


def _without(holder: Any, path: Path) -> Any:
    """A copy of holder without the field at path, which may lead through lists."""
    step, rest = path[0], path[1:]
    if isinstance(holder, list):
        return [_without(item, rest) if position == step else item for position, item in enumerate(holder)]
    return {
        key: _without(member, rest) if key == step else member
        for key, member in holder.items()
        if rest or key != step
    }


def _lineno(path: Path, draft: Draft) -> int | None:
    """The line of the last of this step's documents that writes the field."""
    for length in range(len(path), 1, -1):
        keys = tuple(map(str, takewhile(lambda step: isinstance(step, str), path[:length])))
        for document in reversed(draft.status_documents):
            if isinstance(holder := at(document.body, *keys[:-1]), dict) and keys[-1] in holder:
                return lineno_of(document, path)
    return None


def _note_places(changes: list[Path], draft: Draft) -> None:
    """Tell the step that will make the check where this one wrote."""
    for path in changes[:_MOST_PLACES]:
        if lineno := _lineno(path, draft):
            draft.notes.status_places[path_text(path)] = str(draft.locate(lineno))


def _fault(problem: "Problem", draft: Draft) -> Fault:
    message, lineno = f"the XR's {path_text(problem.path)} {problem.message}", _lineno(problem.path, draft)
    if lineno is None:
        noted = (
            draft.notes.status_places.get(path_text(problem.path[:n]))
            for n in range(len(problem.path), 1, -1)
        )
        place = next(filter(None, noted), None)
        message += "; an earlier step wrote it" + (f", at {place}" if place else "")
    return StatusFault(message, hint=problem.hint, lineno=lineno)


def _refusal(changes: list[Path], draft: Draft) -> Fault:
    """The fault for a status in which the check found nothing wrong. It cites a line if only one field changes."""
    return Fault(
        f"the XR's status is not being stored, with changes to {listed(map(path_text, changes))}",
        hint="kubectl describe shows the API server's reason among the XR's events",
        lineno=_lineno(changes[0], draft) if len(changes) == 1 else None,
    )


def _warning(path: Path, words: str, draft: Draft) -> str:
    lineno = _lineno(path, draft)
    return (f"{draft.locate(lineno)}: " if lineno else "") + f"the XR's {path_text(path)} {words}"
