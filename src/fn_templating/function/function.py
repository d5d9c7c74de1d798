"""The function takes the bytes of a request and gives the bytes of a response. gRPC and every command call it.

A call validates the step's input, loads and renders its templates, and builds the desired state from the documents.
`steps/` strings those stages together. This module adds what surrounds them: the limits, the redaction of messages,
and the one fatal result that any failure becomes.
"""

import contextlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.message import DecodeError

from fn_templating.data.wire import messages
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.request import parse_request
from fn_templating.errors import Fault, LimitFault
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.readiness import SYNCED
from fn_templating.function.input import parse_input
from fn_templating.function.outcome import Outcome, Secrets
from fn_templating.function.response import debug, write
from fn_templating.function.response.origin import Said
from fn_templating.function.response.redaction import Redactor
from fn_templating.function.response.search import REDACTED
from fn_templating.function.settings import Settings
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.echo import echo_of
from fn_templating.function.steps.namespaces import ForeignNamespace, check_namespaces
from fn_templating.function.steps.run import run_step
from fn_templating.limits import Budget
from fn_templating.templates.files import normalised

# Room for data at the depth limit inside macros that are as deep, well within a thread's stack.
_FRAMES_PER_LEVEL = 12
# With the rendering and the response, the runs with stand-ins stay under the time at which a worker is killed.
_SHARE_OF_TIME_FOR_ECHO = 0.75
_NOT_SHOWN = f"{REDACTED} (the message could not be checked for secrets)"


class Function:
    """Answers requests with the given settings."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * self._settings.limits.depth))

    def run(self, request: bytes, is_wanted: Callable[[], bool] = lambda: True) -> Outcome:
        """Answer one request. Whatever goes wrong becomes one fatal result. Work stops once `is_wanted` gives False.

        The only exception that comes out is Outgrown, and only if the limits have an allowance.
        """
        try:
            message = parse_request(request)
        except DecodeError:
            return self.refuse(b"", Fault("the request is not valid protobuf"))
        call = Call(message, self._settings)
        try:
            outcome = _answer(call, is_wanted)
        except Exception as error:
            outcome = _fatal(call, _as_fault(error), is_wanted)
        finally:
            call.close()
        if call.trial and not call.facts.is_pending:
            call.trial.count()
        return outcome

    def refuse(self, request: bytes, fault: Fault) -> Outcome:
        """Give a fatal result without running anything. The fault is not redacted, so it must quote nothing."""
        try:
            response = write.response_to(messages.Request.FromString(request))
        except DecodeError:
            response = messages.Response()
        write.write_results(response, fnv1.SEVERITY_FATAL, [str(fault)])
        return Outcome(response.SerializeToString(deterministic=True), fault, list, dict)


def _answer(call: Call, is_wanted: Callable[[], bool]) -> Outcome:
    """Run the step and respond. If it has something to say, a second run first finds out what of that is secret."""

    def run() -> Outcome | tuple[Draft, bool]:
        call.step = parse_input(call.request.message.input)
        draft = run_step(call.step, call)
        if call.requirements.in_other_namespaces:
            check_namespaces(call.step, call)
        if (has_message := _has_message(call, draft)) or call.redactor.has_context_to_examine(draft):
            return draft, has_message
        return _respond(call, draft)

    def redact(draft: Draft) -> Outcome:
        call.redactor.examine_names(draft)
        return _respond(call, draft)

    made = Budget(call.settings.limits, is_wanted).run(run)
    if isinstance(made, Outcome):
        return made
    draft, has_message = made
    # A healthy step that only writes to the context does not pay for the search for copies.
    _hear_echo(call, Said(call.remarks, draft), is_wanted, follows_copies=has_message)
    return Budget(call.settings.limits, is_wanted).run(lambda: redact(draft))


def _has_message(call: Call, draft: Draft) -> bool:
    """Whether the response has text for people that may be computed from a secret."""
    if call.remarks or call.writes_report:
        return True
    if draft.warnings and not all(map(call.redactor.is_public, draft.warnings)):
        return True
    for condition in draft.conditions:
        if call.redactor.is_computed(condition) or (condition.type == SYNCED and condition.message):
            return True
    return call.redactor.has_names_to_examine(draft)


def _hear_echo(call: Call, said: Said, is_wanted: Callable[[], bool], *, follows_copies: bool = True) -> None:
    """Run the step again with stand-ins for its secrets, and give the redactor what that run says.

    If that run fails, the redactor hides more than it needs to. That must not fail a call which is otherwise sound.
    """
    limits = call.settings.limits
    budget = Budget(replace(limits, seconds=limits.seconds * _SHARE_OF_TIME_FOR_ECHO), is_wanted)
    call.redactor.echo = Said()
    with contextlib.suppress(Exception):
        call.redactor.echo = budget.run(lambda: echo_of(said, call, follows_copies=follows_copies))


def _respond(call: Call, draft: Draft) -> Outcome:
    response, redactor = call.response, call.redactor
    if draft.notes.kept:
        redactor.examine_kept_keys(draft)
    if (longest := draft.longest_ttl_seconds) and not call.facts.is_pending:
        # With a TTL of 0, Crossplane would not come back. But a response that asks must keep it, or it is cached.
        call.ttl_seconds = min(call.ttl_seconds or longest, longest)
    ttl = response.meta.ttl
    ttl.seconds, ttl.nanos = divmod(round(call.ttl_seconds * 1e9), 10**9)
    if call.writes_report and call.program is not None:
        debug.write_report(debug.shown_values(call.remarks, redactor), call.program.digest, draft, redactor)
    write.write_the_rest(draft, response, redactor, call.own_note)
    call.requirements.write(response)
    call.facts.write(response)
    if call.remarks or draft.warnings:
        _write_remarks(response, Said(call.remarks, draft), redactor, with_values=not call.writes_report)
    return Outcome(
        write.serialised(response),
        None,
        draft.progress,
        lambda: _sources(call),
        bool(draft.notes.waiting),
        lambda: _secrets(call, draft),
    )


def _write_remarks(response: Message, said: Said, redactor: Redactor, *, with_values: bool) -> None:
    values = debug.shown_values(said.remarks, redactor) if with_values else ()
    write.write_results(response, fnv1.SEVERITY_NORMAL, (debug.as_message(*value) for value in values))
    write.write_warnings(response, said.warnings, redactor)


def _secrets(call: Call, draft: Draft | None) -> Secrets:
    """Find what a command must keep off the terminal. The server never asks, since it prints no responses."""
    try:
        if draft is not None:
            if call.redactor.echo.draft is None or not _has_message(call, draft):
                _hear_echo(call, Said(call.remarks, draft), lambda: True)
            call.redactor.examine_names(draft)
        return call.redactor.for_commands(draft)
    except Exception as error:
        raise _as_fault(error) from None
    finally:
        call.close()


def _as_fault(error: Exception) -> Fault:
    match error:
        case Fault():
            return error
        case RecursionError():
            return LimitFault("the data is nested deeper than the limit")
        case MemoryError():
            return LimitFault("the call passed the memory limit")
        case UnicodeError():
            return Fault("a string is not valid Unicode")
        case DecodeError():
            return Fault("an object in the request is not valid protobuf")
    fault = Fault(f"internal error ({type(error).__name__})", hint="please report it, with the template")
    fault.__cause__, fault.is_internal = error, True
    return fault


def _fatal(call: Call, fault: Fault, is_wanted: Callable[[], bool]) -> Outcome:
    """Give a fatal result. It returns the desired state as it came, with what debug() showed before the fault."""
    response, redactor = write.response_to(call.request.message), call.redactor
    given = Fault(fault.message, hint=fault.hint)
    if call.program is not None:
        call.program.located(fault)
    said = Said(call.remarks, fault=fault)
    _hear_echo(call, said, is_wanted)
    echo = given if redactor.echo is said else redactor.echo.fault
    # These faults quote nothing, so they need no redacting.
    is_fixed_text = isinstance(fault, LimitFault | ForeignNamespace) or fault.is_internal
    if not is_fixed_text:
        fault.message, fault.hint, fault.args = _NOT_SHOWN, None, ()

    def redact() -> None:
        if not is_fixed_text:
            fault.message = redactor.message(given.message, echo.message if echo else None)
            fault.hint = given.hint and redactor.message(given.hint, echo.hint if echo else None)
        _write_remarks(response, said, redactor, with_values=True)

    try:
        Budget(call.settings.limits).run(redact)
    except Exception as error:
        del response.results[:]
        if isinstance(error, DecodeError):
            fault = _as_fault(error)
    write.write_results(response, fnv1.SEVERITY_FATAL, [str(fault)])
    wire = response.SerializeToString(deterministic=True)
    return Outcome(wire, fault, list, lambda: _sources(call), find_secrets=lambda: _secrets(call, None))


def _sources(call: Call) -> Mapping[str, str]:
    return {name: normalised(text) for name, text in call.files}
