"""A step of kind GoTemplate."""

from collections.abc import Iterator
from typing import Any, cast

from fn_templating.data.nested import at
from fn_templating.data.values.fragment import HOLE_MARK, Fragment
from fn_templating.data.wire.decode import WatchedMap
from fn_templating.errors import Fault
from fn_templating.function.desired.build import Options, build
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import group_go
from fn_templating.function.desired.keys import Keys
from fn_templating.function.input import GoTemplate, seconds_of
from fn_templating.function.scope import request_data
from fn_templating.function.scope.doubts import Doubts, Unsettled, unready_answers
from fn_templating.function.scope.names import Reads
from fn_templating.function.scope.resources import Answers
from fn_templating.function.source.load import load_go
from fn_templating.function.source.requirements import MOST_ROUNDS
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.rendering import Attempt, rendered
from fn_templating.templates.documents import go_text, stream
from fn_templating.templates.files import INLINE_NAME, File, Files
from fn_templating.templates.go.types import NO_VALUE
from fn_templating.templates.program import GoOptions, GoProgram, compiled

_TTL_ANNOTATION = "gotemplating.fn.crossplane.io/ttl"
_NO_TEMPLATES = Files((File(INLINE_NAME, ""),))
_MISSING_KEY = {
    "missingkey=default": "default",
    "missingkey=invalid": "default",
    "missingkey=zero": "zero",
    "missingkey=error": "error",
}


def run_go(step: GoTemplate, call: Call) -> Draft:
    files = load_go(step, call.request, call.settings)
    options = options_of(step, call.settings.default_options)
    renderer = _Renderer(call.edited(files) if files.main else _NO_TEMPLATES, options, call)
    rendering = rendered(renderer, holds_outages=step.outages == "Hold")
    auto_ready = step.readiness == "Auto" and not call.request.is_operation
    draft = build(rendering, Options(True, auto_ready, is_blank=not files.main))
    if not files.main:
        draft.warn(None, "the folder has no templates, so this step composes nothing")
    for selector in draft.extra_resources.values():
        call.requirements.note_namespace(selector)
    _override_ttl(call, draft)
    if draft.extra_resources:
        _count_rounds(call, draft)
    _warn_of_missing_values(renderer.output, draft)
    return draft


class _Renderer:
    def __init__(self, files: Files, options: GoOptions, call: Call) -> None:
        self._files, self._options, self._call, self.given = files, options, call, call.given()
        self.program = cast(GoProgram, call.compile(files, options))
        self.output: Fragment

    def attempt(self, answers: Answers, unsettled: Unsettled | None) -> Attempt:
        given, request = self.given, self.given.request
        path = ("observed", "composite", "resource")
        xr = None if request.is_operation else WatchedMap(request.xr, request_data.FOR_GO, path)
        data = request_data.request_data(request, request_data.FOR_GO, xr)
        entries = dict(at(data, "observed", "resources") or {})
        if unsettled is None:
            trace, output = None, self.program.run({"request": data})
        else:
            program = compiled(self._files, self._options._replace(traces=True))
            trace = program.new_trace()
            output = program.run({"request": Doubts(trace.ledger, given, unsettled).request(data)}, trace)
        read = stream.read_go(pasted := go_text.pasted(output))
        self._call.redactor.documents += read
        documents, keys = group_go(read, request, self.program.can_print), Keys(given)
        keys.assign(documents.resources, repeats_allowed=True)
        self.output = output
        attempt = Attempt(documents, keys, reads := self._reads(entries, xr))
        if reads.connections:
            self._call.redactor.has_read_details = True
        return attempt if trace is None else attempt._replace(reach=trace.reach(stream.count(pasted)))

    def _reads(self, entries: dict[str, Any], xr: WatchedMap | None) -> Reads:
        program = self.program
        is_named = program.mentions_connection_details
        with_details = entries if is_named else [key for key, one in entries.items() if one.was_read_whole]
        return Reads(
            entries if is_named or program.mentions_desired_readiness else _Opened(entries),
            any_missing=program.mentions_resources,
            connections=with_details,
            lookups=[*unready_answers(self.given.request)],
            xr=xr,
            context=True,
            desired=True,
            ready_annotation=program.mentions_ready_annotation,
        )

    def is_worth_tracing(self) -> bool:
        """A Go step creates what it is told to, so only what is live can be held."""
        request = self.given.request
        has_reports = request.message.observed.composite.connection_details or at(request.xr, "status")
        return bool(self.given.observed.objects or has_reports)

    def unsettled_at_fault(self) -> None:
        """Go fails where function-go-templating does."""


class _Opened:
    """The keys of the resources that the template looked into. It is only worked out if any is unsettled."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    def __iter__(self) -> Iterator[str]:
        return (
            key
            for key, entry in self._entries.items()
            if entry.was_read_whole or getattr(entry.get("resource"), "was_opened", True)
        )


def options_of(step: GoTemplate, default_options: tuple[str, ...] = ()) -> GoOptions:
    missing_key = "default"
    for option in default_options if step.options is None else step.options:
        if option not in _MISSING_KEY:
            raise Fault(f"there is no template option '{option}'", hint=f"they are {', '.join(_MISSING_KEY)}")
        missing_key = _MISSING_KEY[option]
    delims = step.delims
    if delims is None or delims.left is None or delims.right is None:
        return GoOptions(missing_key=missing_key)
    return GoOptions(delims.left or "{{", delims.right or "}}", missing_key)


def _count_rounds(call: Call, draft: Draft) -> None:
    """Keep the function's own questions until the template's are answered, and from passing Crossplane's limit."""
    message = call.request.message
    answered = {*message.extra_resources, *message.required_resources}
    # Each round brings an answer, so there have been no more rounds than that. Where it matters, they are counted.
    rounds = at(call.request.own_entry, "rounds") or len(answered)
    # A key can stay while its selector changes, and its answer is then to the last one.
    selectors = {key: selector.key for key, selector in draft.extra_resources.items()}
    before = at(call.request.own_entry, "selectors")
    is_fetching = not answered.issuperset(selectors) or (before is not None and selectors != before)
    call.facts.may_ask = not is_fetching
    call.facts.rounds_before = rounds
    call.noted_if_asking = {"selectors": selectors}
    if is_fetching and (before is not None or len(selectors) >= MOST_ROUNDS - 1):
        call.own_note = {"rounds": rounds + 1, "selectors": selectors}


def _override_ttl(call: Call, draft: Draft) -> None:
    """A bad value is only a warning, since whoever writes an XR must not be able to stop its pipeline."""
    if isinstance(ttl := at(call.request.xr, "metadata", "annotations", _TTL_ANNOTATION), str):
        try:
            call.ttl_seconds = seconds_of(ttl)
        except ValueError as error:
            draft.warn(None, f"the XR's annotation {_TTL_ANNOTATION} is ignored: it {error}")


def _warn_of_missing_values(output: Fragment, draft: Draft) -> None:
    if NO_VALUE in output.values:
        for (_, lineno), value in zip(HOLE_MARK.findall(output.text), output.values, strict=True):
            if value is NO_VALUE:
                draft.warn(int(lineno), "a missing value was printed as <no value>", quotes_only=())
