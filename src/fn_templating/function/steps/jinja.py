"""A step of kind Template."""

from collections.abc import Mapping
from typing import cast

from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.data.values.data import deep_merge
from fn_templating.errors import Fault
from fn_templating.function.desired import passwords, waiting
from fn_templating.function.desired.build import Options, Rendering, build
from fn_templating.function.desired.composite import connection_secret_keys, merge_status
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import group_jinja
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied_status
from fn_templating.function.desired.outages import keeping
from fn_templating.function.desired.outages.sources import lacks_connection_details
from fn_templating.function.input import Template
from fn_templating.function.outcome import Progress, State
from fn_templating.function.response import debug
from fn_templating.function.scope.doubts import Doubts, Unsettled
from fn_templating.function.scope.names import RequestNames
from fn_templating.function.scope.observed import Given
from fn_templating.function.scope.resources import Answers, Resources
from fn_templating.function.source.load import load_jinja
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.rendering import Attempt, rendered
from fn_templating.templates.documents import stream
from fn_templating.templates.files import Files
from fn_templating.templates.jinja.parse import Delimiters
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.program import JinjaOptions, JinjaProgram, compiled
from fn_templating.templates.tracing.doubt import Level, at_level

_USUAL_DELIMITERS = Delimiters()


def run_jinja(step: Template, call: Call) -> Draft:
    given = call.given()
    try:
        files = load_jinja(step, call.request, call.requirements, call.settings)
        if files is not None:
            delimiters = Delimiters(**vars(step.delims)) if step.delims else _USUAL_DELIMITERS
            options = JinjaOptions(delimiters, step.usages or call.settings.trace_dependencies)
            renderer = _Renderer(call.edited(files), options, call, given)
            if step.debug:
                debug.hide_what_a_report_changes(call.request)
            rendering = rendered(renderer, holds_outages=step.outages == "Hold")
            renderer.store_new_passwords(rendering)
    except Fault:
        # A fatal result would stop Crossplane from fetching what may well mend the fault.
        if not call.requirements.unanswered:
            raise
    if call.requirements.unanswered:
        if step.debug and debug.needs_schema(call.request):
            # Asking now saves a call later. The schema without the later steps could give a false fault.
            call.facts.status_schema()
            call.facts.later_steps()
        return _while_fetching(call, given)
    program, auto_ready = renderer.program, step.readiness == "Auto" and not call.request.is_operation
    draft = build(rendering, Options(False, auto_ready, step.usages, program.is_blank))
    call.writes_report = step.debug and debug.can_write_report(draft, call.facts)
    return draft


class _Renderer:
    def __init__(self, files: Files, options: JinjaOptions, call: Call, given: Given) -> None:
        self._files, self._options, self._call, self.given = files, options, call, given
        self.program = cast(JinjaProgram, call.compile(files, options))
        self._names: RequestNames
        # The arguments of the last attempt that succeeded, and the passwords that it lacked.
        self._last: tuple[Answers, Unsettled | None, RequestNames]

    def attempt(
        self, answers: Answers, unsettled: Unsettled | None, fresh: Mapping[passwords.Slot, str] = {}
    ) -> Attempt:
        call, given = self._call, self.given
        resources = Resources(
            given, answers, call.settings.note_absent, follows_uses=self._options.follows_uses
        )
        call.on_close(resources.objects.clear)
        names = self._names = RequestNames(given, resources, call.requirements, fresh)
        if not fresh:
            call.remarks = names.remarks
        if unsettled is None:
            trace, output = None, names.render(self.program)
        else:
            program = cast(JinjaProgram, compiled(self._files, self._options._replace(traces=True)))
            trace = program.new_trace(resources.is_awaited)
            output = names.render(program, (trace, Doubts(trace.ledger, given, unsettled)))
        read = stream.read_jinja(output)
        call.redactor.documents += read
        documents, keys = group_jinja(read, given.request), Keys(given)
        keys.assign(documents.resources)
        keys.secrets = connection_secret_keys(documents, keys)
        self._last = answers, unsettled, names
        attempt = Attempt(documents, keys, names.reads(self.program), resources.assumed)
        if trace is None:
            return attempt
        reach = trace.reach(stream.count(output))
        return attempt._replace(reach=reach, optional_lookups=frozenset(trace.optional_lookups))

    def is_worth_tracing(self) -> bool:
        return not self._call.requirements.unanswered

    def unsettled_at_fault(self) -> Unsettled | None:
        observed, reads = self.given.observed, self._names.reads(self.program)
        unready = observed.unready()
        may_be_cause = (
            reads.missing
            or reads.any_missing
            or reads.lookups
            or reads.xr_status
            or not unready.isdisjoint(reads.keys)
        )
        lacking = frozenset(key for key in reads.connections if lacks_connection_details(key, self.given))
        is_possible = may_be_cause or lacking or (self.given.earlier and (reads.context or reads.desired))
        return Unsettled(unready, lacking - unready) if is_possible and self.is_worth_tracing() else None

    def store_new_passwords(self, rendering: Rendering) -> None:
        """A new password was absent, so that all that uses it waits. Only its Secret comes from a run that has it."""
        call, (answers, unsettled, names) = self._call, self._last
        if (missing := names.passwords.missing) and not call.requirements.unanswered:
            fresh = {
                slot: call.settings.new_password(*slot, r.length, r.alphabet) for slot, r in missing.items()
            }
            call.redactor.more_secrets += (password.encode() for password in fresh.values())
            with_passwords = self.attempt(answers, unsettled, fresh)
            passwords.take_secrets(rendering, with_passwords.keys, missing, fresh)


def _while_fetching(call: Call, given: Given) -> Draft:
    """A draft that only asks. Unless Crossplane is known to call again, it keeps all that is live."""
    call.own_note, call.ttl_seconds, call.remarks = call.requirements.note_for_next_call(), 0, []
    draft, request = Draft.of(given), call.request
    if call.requirements.will_be_answered:
        return draft
    selectors = call.requirements.unanswered.values()
    waits = tuple(dict.fromkeys(Wait(Awaits.LOOKUP, str(selector)) for selector in selectors))
    name = waiting.THE_TEMPLATE
    draft.notes.waiting[name] = Progress(name, State.WAITING, waits=waits, is_resource=False)
    keeping.keep_hidden((), at_level(Level.MISSING, waits), draft, auto_ready=False)
    draft.notes.hidden[HOLE] = waits
    merge_status({}, draft)
    draft.status = deep_merge(last_applied_status(request.xr), draft.status)
    earlier = request.message.desired.composite.connection_details
    draft.connection_details = {
        k: v for k, v in request.message.observed.composite.connection_details.items() if k not in earlier
    }
    if not request.is_operation:
        waiting.report(draft)
    return draft
