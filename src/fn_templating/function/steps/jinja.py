"""A step of kind Template."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.data.values.data import deep_merge
from fn_templating.errors import Fault
from fn_templating.function.desired import holding, passwords, readiness, usages, waiting
from fn_templating.function.desired.composite import CompositeWriter, connection_secret_keys, merge_status
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import GroupedDocuments, group_jinja
from fn_templating.function.desired.guarded_fields import keep_guarded_fields
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied_status
from fn_templating.function.desired.order import Order
from fn_templating.function.desired.resources import place_resources
from fn_templating.function.input import Template
from fn_templating.function.outcome import Progress, State
from fn_templating.function.response import debug
from fn_templating.function.scope.names import RequestNames
from fn_templating.function.scope.observed import Hindsight, Observed
from fn_templating.function.source.load import load_jinja
from fn_templating.function.steps.call import Call
from fn_templating.templates.documents import stream
from fn_templating.templates.jinja.parse import Delimiters
from fn_templating.templates.program import JinjaOptions, JinjaProgram

_MOST_RENDERINGS = 8
_USUAL_DELIMITERS = Delimiters()


class _Rendering(NamedTuple):
    scope: RequestNames
    documents: GroupedDocuments
    keys: Keys
    draft: Draft
    # Taken before the post-pass reads resources for itself.
    guards: dict[str, bool]
    guard_linenos: dict[str, set[int]]


def run_jinja(given: Template, call: Call) -> Draft:
    traced = given.usages or call.settings.trace_dependencies
    observed = call.observe(trace=traced)
    try:
        files = load_jinja(given, call.request, call.requirements, call.settings)
        if files is not None:
            delimiters = Delimiters(**vars(given.delims)) if given.delims else _USUAL_DELIMITERS
            program = cast(JinjaProgram, call.compile(files, JinjaOptions(delimiters, traced)))
            if given.debug:
                debug.hide_what_a_report_changes(call.request)
            rendering = _render_with_hindsight(program, call, observed)
    except Fault:
        # A fatal result would stop Crossplane from fetching what may well mend the fault.
        if not call.requirements.unanswered:
            raise
    if call.requirements.unanswered:
        if (
            given.debug
            and not call.request.is_operation
            and call.request.can(fnv1.CAPABILITY_REQUIRED_SCHEMAS)
        ):
            call.requirements.xr_schema()  # Asking now saves a call later.
        return _while_fetching(call, observed)
    draft = _compose(given, program, rendering)
    if given.debug and debug.can_write_report(draft, call.requirements):
        debug.write_report(
            debug.shown_values(call.remarks, call.redactor), program.digest, draft, call.redactor
        )
        call.remarks = [remark for remark in call.remarks if remark.label is None]
    return draft


def _render(
    program: JinjaProgram,
    call: Call,
    observed: Observed,
    hindsight: Hindsight,
    fresh: Mapping[passwords.Slot, str],
) -> _Rendering:
    observed.begin(hindsight)
    scope = RequestNames(call.request, call.notes, observed, call.requirements, fresh)
    if not fresh:
        call.remarks = scope.remarks
    read = stream.read_jinja(scope.render(program))
    call.redactor.documents += read
    guards, guard_linenos, draft = (
        dict(observed.guards),
        dict(observed.guard_linenos),
        call.new_draft(observed),
    )
    documents = group_jinja(read, call.request)
    keys = Keys(documents.resources, draft)
    if observed.was_listed:  # A resource that is missing from the list may be hiding documents too.
        guards = {key: False for key in keys.composed() if key not in observed.objects} | guards
    keys.secrets = connection_secret_keys(documents, keys, draft)
    return _Rendering(scope, documents, keys, draft, guards, guard_linenos)


def _render_with_hindsight(program: JinjaProgram, call: Call, observed: Observed) -> _Rendering:
    hindsight = Hindsight(call.notes.adopted, call.notes.adopted)
    for _ in range(_MOST_RENDERINGS):
        rendering = _render(program, call, observed, hindsight, {})
        if not (observed.assumed_keys or observed.assumed_ready or observed.was_listed):
            break
        keys = {name: _observed_key(name, rendering) for name in observed.assumed_keys}
        ready = {
            name: readiness.is_ready(rendering.keys.resolve(name), rendering.keys, rendering.draft)
            for name in observed.assumed_ready
        }
        adopted = rendering.keys.adopted if observed.was_listed else hindsight.adopted
        if (keys, adopted, ready) == (observed.assumed_keys, hindsight.adopted, observed.assumed_ready):
            break
        hindsight = Hindsight({**hindsight.keys, **keys}, adopted, {**hindsight.ready, **ready})
    else:
        raise Fault("which resources the template composes keeps changing with how their keys are read")
    if (missing := rendering.scope.passwords.missing) and not call.requirements.unanswered:
        fresh = {slot: call.settings.new_password(*slot, r.length, r.alphabet) for slot, r in missing.items()}
        call.redactor.more_secrets += (password.encode() for password in fresh.values())
        secrets = {name for name, _ in missing}
        may_hide = any(not observed.is_ready(name) for name in rendering.guards if name not in secrets)
        with_passwords = _render(program, call, observed, hindsight, fresh)
        passwords.take_secrets(
            rendering.documents, rendering.keys, with_passwords.keys, missing, fresh, may_hide=may_hide
        )
    return rendering


def _observed_key(name: str, rendering: _Rendering) -> str | Fault | None:
    try:
        key = rendering.keys.resolve(name)
    except Fault as ambiguous:
        return ambiguous
    return key if key in rendering.draft.observed.objects else None


def _compose(given: Template, program: JinjaProgram, rendering: _Rendering) -> Draft:
    _, documents, keys, draft, guards, guard_linenos = rendering
    auto_ready = given.readiness == "Auto" and not draft.request.is_operation
    holds = holding.Holds(documents, guards, keys, draft)
    if holds.hiding or draft.notes.context_waits:
        keep_guarded_fields(holds.hiding, guard_linenos, program.lines(), keys, draft)
    if program.is_blank and not all(map(draft.is_desired, draft.observed.objects)):
        # That is what a failed substitution leaves.
        raise Fault(
            "the template is empty, which would delete resources", hint="if you mean to, write a comment"
        )
    order = Order(keys, draft, holds.hiding)
    place_resources(keys, order, draft, auto_ready=auto_ready)
    draft.notes.adopted = keys.adopted
    if documents.statuses or documents.metas:
        CompositeWriter(keys, order, draft).write(documents)
    if given.usages:
        usages.add_usages(keys, draft, auto_ready=auto_ready)
    holds.apply(auto_ready=auto_ready)
    if draft.notes.waiting:
        waiting.refuse_cycles(keys, draft)
        waiting.warn_of_endless_waits(keys, draft)
    waiting.report(draft)
    if auto_ready:
        readiness.report_unsynced(draft)
    return draft


def _while_fetching(call: Call, observed: Observed) -> Draft:
    """A draft that changes nothing, in case Crossplane takes it as final."""
    call.own_note, call.ttl_seconds, call.remarks = call.requirements.note_for_next_call(), 0, []
    draft, request = call.new_draft(observed), call.request
    waits = tuple(
        dict.fromkeys(
            Wait(Awaits.LOOKUP, str(selector)) for selector in call.requirements.unanswered.values()
        )
    )
    draft.notes.waiting["the template"] = Progress(
        "the template", State.WAITING, waits=waits, is_resource=False
    )
    draft.notes.holds += waits
    holding.keep_observed(draft, waits, but=set(), auto_ready=False)
    merge_status({}, draft)
    draft.status = deep_merge(last_applied_status(request.xr), draft.status)
    earlier = request.message.desired.composite.connection_details
    draft.connection_details = {
        k: v for k, v in request.message.observed.composite.connection_details.items() if k not in earlier
    }
    if not request.is_operation:
        waiting.report(draft)
    return draft
