"""Running a step, and running it again on a changed request to see what depends on the change."""

from collections.abc import Callable

from fn_templating.data.wire.messages import Message
from fn_templating.errors import Cancelled, Fault
from fn_templating.function.admission.resources import admit_resources
from fn_templating.function.admission.status import admit_status
from fn_templating.function.desired.draft import Draft
from fn_templating.function.input import GoTemplate, Input, seconds_of
from fn_templating.function.request import ENVIRONMENT_KEY
from fn_templating.function.response import write
from fn_templating.function.response.origin import Said
from fn_templating.function.settings import Settings
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.go import run_go
from fn_templating.function.steps.jinja import run_jinja


def run_step(step: Input, call: Call) -> Draft:
    call.notes = call.request.read_notes()
    if step.ttl:
        call.ttl_seconds = seconds_of(step.ttl)
    draft = run_go(step, call) if isinstance(step, GoTemplate) else run_jinja(step, call)
    call.response = write.response_to(call.request.message)
    write.write_resources(draft, call.response)
    _admit(draft, call)
    return draft


def _admit(draft: Draft, call: Call) -> None:
    """Fit the desired state to what the API server accepts, or ask for what that takes."""
    facts = call.facts
    if not call.request.is_operation and not call.requirements.unanswered:
        admit_resources(call.response.desired, draft, facts)
        admit_status(draft, facts, call.trial)
    if call.requirements.in_other_namespaces and ENVIRONMENT_KEY in call.request.context:
        call.is_environment_suspect = facts.later_steps().follows_unknown
    if facts.is_pending:
        note = {"facts": facts.asked(), "rounds": facts.rounds + 1, **call.noted_if_asking}
        call.own_note, call.ttl_seconds = call.requirements.note_for_next_call() | note, 0
        if draft.context is not None:
            draft.context = call.request.with_undo(draft.context)


def run_again(
    step: Input, request: Message, settings: Settings, real: Call, edit: Callable[[str], str] | None = None
) -> tuple[Call, Said]:
    """Run the step on a changed request, to compare it with the `real` call. `edit` changes the templates' text.

    Nothing of this run is sent, so a fault in it is returned and not raised.
    """
    call = Call(request, settings, real.request.message.observed)
    call.edit = edit
    call.facts.share_answers(real.facts)
    if call.trial and real.trial:
        call.trial.number = real.trial.number or 1
    real.on_close(call.close)
    try:
        draft = run_step(step, call)
    except Cancelled:
        raise
    except Fault as fault:
        return call, Said(call.remarks, fault=fault)
    return call, Said(call.remarks, draft)
