"""The run with stand-ins for secrets, which tells the redactor what in a message came from one."""

from collections.abc import Callable
from dataclasses import replace

from fn_templating.errors import LimitFault
from fn_templating.function.input import Input
from fn_templating.function.response.origin import Said
from fn_templating.function.response.secrets import with_stand_ins
from fn_templating.function.steps import stand_ins
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.run import run_again
from fn_templating.templates.program import JinjaProgram

# The only ways for a Jinja template to reach credentials and connection details.
_READERS_OF_DETAILS = ("credentials", "connection", "request")


def echo_of(said: Said, call: Call) -> Said:
    """If the template can read no secret, what it said is its own echo.

    The first stand-ins share nothing with the secrets. A template that decodes or compares a secret goes another way
    with those, and then gets stand-ins that keep the punctuation, and the words that the template itself spells.
    """
    step = call.step
    if step is None or call.program is None or (isinstance(said.fault, LimitFault) and not said.remarks):
        return said
    echo = _run_with(stand_ins.unlike, step, call)
    if echo is None or echo.course == said.course:
        return said if echo is None else echo
    words = call.redactor.own_words.words
    echo = _run_with(lambda text: stand_ins.alike(text, words.__contains__), step, call)
    return (echo or Said())._replace(kept_punctuation=True)


def _run_with(stand_in: Callable[[str], str], step: Input, call: Call) -> Said | None:
    program, new_password = call.program, call.settings.new_password
    reads_details = not (
        isinstance(program, JinjaProgram) and program.request_names.isdisjoint(_READERS_OF_DETAILS)
    )
    request = with_stand_ins(
        call.request.message,
        call.request.secret_context,
        stand_ins.for_bytes(stand_in),
        for_details=reads_details,
    )
    if request is None and not call.redactor.more_secrets:
        return None
    settings = replace(call.settings, new_password=lambda *recipe: stand_ins.unlike(new_password(*recipe)))
    return run_again(step, call.request.message if request is None else request, settings, call)[1]
