"""Running a step again with stand-ins for its secrets, to learn which parts of its messages came from one.

What that run says is called the echo. `response/origin.py` compares each message with its echo.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from fn_templating.data.wire.messages import Message
from fn_templating.errors import LimitFault
from fn_templating.function.input import Input
from fn_templating.function.response.copies import Copies
from fn_templating.function.response.origin import Kept, Said
from fn_templating.function.response.redaction import Redactor
from fn_templating.function.response.secrets import Part, with_stand_ins
from fn_templating.function.source.requirements import Selector
from fn_templating.function.steps import stand_ins
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.run import run_again
from fn_templating.templates.program import JinjaProgram, Program

StandIn = Callable[[str], str]

# A Jinja template reaches the request only through these names. A Go template is given all of it.
_READ_THROUGH = {
    "request": Part.ALL,
    "credentials": Part.DETAILS,
    "connection": Part.DETAILS,
    "xr": Part.XR,
    "resources": Part.OBSERVED,
    "password": Part.OBSERVED,
    "desired": Part.DESIRED,
    "context": Part.CONTEXT,
    "environment": Part.CONTEXT,
    "lookup": Part.LOOKED_UP,
}


def echo_of(said: Said, call: Call, *, follows_copies: bool) -> Said:
    """The echo of what a step said. If the template can read no secret, it does not run again, and is its own echo.

    With follows_copies, the copies of secrets elsewhere in the request get stand-ins too.
    """
    step = call.step
    if step is None or call.program is None or (isinstance(said.fault, LimitFault) and not said.remarks):
        return said
    parts, echo = _readable_parts(call.program), said
    copied = call.redactor.secrets_to_follow() if parts and follows_copies else ()
    for stand_in, kept in _stand_ins(call.redactor):
        copies = Copies(copied, stand_in) if copied else None
        if (found := _run_with(stand_in, parts, copies, step, call)) is None:
            break
        echo = found._replace(kept=kept)
        if echo.course == said.course:
            break
    return echo


def _readable_parts(program: Program) -> Part:
    if not isinstance(program, JinjaProgram):
        return Part.ALL
    parts = Part.NONE
    for name in program.request_names:
        parts |= _READ_THROUGH.get(name, Part.NONE)
    return parts


def _stand_ins(redactor: Redactor) -> Iterator[tuple[StandIn, Kept]]:
    """Ways to make stand-ins, each closer to the secrets than the last.

    A template that decodes or compares a secret goes another way with the first, and then gets the next.
    """
    yield stand_ins.unlike, Kept.NOTHING
    is_kept = redactor.own_words.words.__contains__
    yield lambda text: stand_ins.alike(text, is_kept, swaps_keywords=True), Kept.PUNCTUATION
    if not redactor.secret_words.isdisjoint(stand_ins.OTHER_KEYWORD):
        yield lambda text: stand_ins.alike(text, is_kept), Kept.KEYWORDS


def _run_with(stand_in: StandIn, parts: Part, copies: Copies | None, step: Input, call: Call) -> Said | None:
    """Gives None if there is no secret to replace."""
    real, new_password = call.request, call.settings.new_password
    request = with_stand_ins(real.message, parts, real.secret_context, stand_ins.for_bytes(stand_in), copies)
    if request is None and not call.redactor.more_secrets:
        return None
    if request is not None and copies is not None:
        _answer_changed_lookups(request, call.requirements.selectors(), copies)
    settings = replace(call.settings, new_password=lambda *recipe: stand_ins.unlike(new_password(*recipe)))
    return run_again(step, real.message if request is None else request, settings, call)[1]


def _answer_changed_lookups(request: Message, selectors: Iterable[Selector], copies: Copies) -> None:
    """A lookup that is made from a copy changes with it. With no answer, the run would only ask, and say nothing."""
    for selector in selectors:
        namespace, name, labels = copies.replaced(
            [selector.namespace, selector.name, list(map(list, selector.labels))]
        )
        key = selector._replace(namespace=namespace, name=name, labels=tuple(sorted(map(tuple, labels)))).key
        for answers in (request.extra_resources, request.required_resources):
            if selector.key in answers and key not in answers:
                answers[key].CopyFrom(answers[selector.key])
