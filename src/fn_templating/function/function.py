"""The function: the bytes of a request in, the bytes of a response out. gRPC and every command call this.

The flow is input, source, compile, render, documents, post-pass, response; steps/ strings the middle together.
"""

import sys
from collections.abc import Callable, Mapping

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.message import DecodeError

from fn_templating.data.wire import messages
from fn_templating.data.wire.messages import Message
from fn_templating.errors import Fault, LimitFault
from fn_templating.function.input import GoTemplate, parse_input, seconds_of
from fn_templating.function.outcome import Outcome
from fn_templating.function.response import debug, write
from fn_templating.function.settings import Settings
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.go import run_go
from fn_templating.function.steps.jinja import run_jinja
from fn_templating.limits import Budget
from fn_templating.templates.files import normalised
from fn_templating.watchdog import Interrupted

# Room for data at the depth limit inside macros that are as deep, well within a thread's stack.
_FRAMES_PER_LEVEL = 12


class Function:
    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * self._settings.limits.depth))

    def run(self, request: bytes, is_wanted: Callable[[], bool] = lambda: True) -> Outcome:
        """Whatever goes wrong is one fatal result. Work stops once is_wanted gives False.

        The only exception that comes out is Outgrown, and only if the limits have an allowance.
        """
        try:
            message = messages.Request.FromString(request)
        except DecodeError:
            return _fatal(
                Call(messages.Request(), self._settings), Fault("the request is not valid protobuf")
            )
        call = Call(message, self._settings)
        try:
            return _respond_within(Budget(self._settings.limits, is_wanted), call)
        except Exception as error:
            return _fatal(call, _as_fault(error))
        finally:
            call.close()

    def refuse(self, request: bytes, fault: Fault) -> Outcome:
        """A fatal result, without running anything. The fault must hold nothing from the request."""
        try:
            response = write.response_to(messages.Request.FromString(request))
        except DecodeError:
            response = messages.Response()
        write.write_results(response, fnv1.SEVERITY_FATAL, [str(fault)])
        return Outcome(response.SerializeToString(), fault, list, dict)


def _respond_within(budget: Budget, call: Call) -> Outcome:
    try:
        with budget:
            return _respond(call)
    except Interrupted as stop:  # It came just as the with block was ending.
        budget.end(stop)
        raise


def _respond(call: Call) -> Outcome:
    message = call.request.message
    given = parse_input(message.input)
    call.notes = call.request.read_notes()
    if given.ttl:
        call.ttl_seconds = seconds_of(given.ttl)
    draft = run_go(given, call) if isinstance(given, GoTemplate) else run_jinja(given, call)
    response = write.response_to(message)
    ttl = response.meta.ttl
    ttl.seconds, ttl.nanos = divmod(round(call.ttl_seconds * 1e9), 10**9)
    write.write_draft(draft, response, call.redactor, call.own_note)
    call.requirements.write(response)
    if call.remarks or draft.warnings:
        _write_remarks(call, response, draft.warnings)
    return Outcome(
        write.serialised(response), None, draft.progress, lambda: _sources(call), bool(draft.notes.waiting)
    )


def _write_remarks(call: Call, response: Message, warnings: list[str]) -> None:
    values = debug.shown_values(call.remarks, call.redactor)
    write.write_results(response, fnv1.SEVERITY_NORMAL, (debug.as_message(*value) for value in values))
    own = [remark.value for remark in call.remarks if remark.label is None]
    write.write_results(response, fnv1.SEVERITY_WARNING, (*own, *warnings), call.redactor.value)


def _as_fault(error: Exception) -> Fault:
    match error:
        case Fault():
            return error
        case RecursionError():
            return LimitFault("the data is nested deeper than the limit")
        case MemoryError():
            return LimitFault("the call passed the limit of the memory there is")
        case UnicodeError():
            return Fault("a string is not valid Unicode")
        case DecodeError():
            return Fault("an object in the request is not valid protobuf")
    fault = Fault(f"internal error ({type(error).__name__})", hint="please report it, with the template")
    fault.__cause__, fault.is_internal = error, True
    return fault


def _fatal(call: Call, fault: Fault) -> Outcome:
    """The desired state goes back as it came. What debug() showed before the fault is kept."""
    response = write.response_to(call.request.message)
    if call.program is not None:
        call.program.located(fault)
    try:
        fault.message = call.redactor.value(fault.message)
        fault.hint = fault.hint and call.redactor.text(fault.hint)
        with Budget(call.settings.limits):
            _write_remarks(call, response, [])
    except DecodeError:
        fault = Fault("an object in the request is not valid protobuf")
    except Exception:
        del response.results[:]
    write.write_results(response, fnv1.SEVERITY_FATAL, [str(fault)])
    return Outcome(response.SerializeToString(), fault, list, lambda: _sources(call))


def _sources(call: Call) -> Mapping[str, str]:
    return {name: normalised(text) for name, text in call.files}
