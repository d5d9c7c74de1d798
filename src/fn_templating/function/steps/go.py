"""A step of kind GoTemplate."""

from fn_templating.data.nested import at
from fn_templating.data.values.fragment import HOLE_MARK, Fragment
from fn_templating.errors import Fault
from fn_templating.function.desired import go_meta, holding, readiness, waiting
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.grouping import group_go
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.order import Order
from fn_templating.function.desired.resources import place_resources
from fn_templating.function.input import GoTemplate, seconds_of
from fn_templating.function.scope import request_data
from fn_templating.function.source.load import load_go
from fn_templating.function.steps.call import Call
from fn_templating.templates.documents import stream
from fn_templating.templates.go.types import NO_VALUE
from fn_templating.templates.program import GoOptions

_TTL_ANNOTATION = "gotemplating.fn.crossplane.io/ttl"
_MISSING_KEY = {
    "missingkey=default": "default",
    "missingkey=invalid": "default",
    "missingkey=zero": "zero",
    "missingkey=error": "error",
}


def run_go(given: GoTemplate, call: Call) -> Draft:
    request = call.request
    _override_ttl(call)
    program = call.compile(
        load_go(given, request, call.settings), options_of(given, call.settings.default_options)
    )
    observed = call.observe()
    output = program.run({"request": request_data.request_data(request, observed, request_data.FOR_GO)})
    call.redactor.documents = stream.read_go(output)
    documents = group_go(call.redactor.documents, request)
    draft = call.new_draft(observed)
    keys = Keys(documents.resources, draft, repeats_allowed=True)
    auto_ready = given.readiness == "Auto" and not request.is_operation
    place_resources(keys, Order(keys, draft), draft, auto_ready=auto_ready)
    draft.notes.adopted = keys.adopted
    go_meta.write_go(documents, draft)
    _warn_of_missing_values(output, draft)
    if call.notes:  # Go templates never wait, but an earlier step's guard may hang on what this one composes.
        holding.Holds(documents, {}, keys, draft).apply(auto_ready=auto_ready)
    waiting.report(draft, even_if_complete=bool(call.notes))
    if auto_ready:
        readiness.report_unsynced(draft)
    return draft


def options_of(given: GoTemplate, default_options: tuple[str, ...] = ()) -> GoOptions:
    missing_key = "default"
    for option in default_options if given.options is None else given.options:
        if option not in _MISSING_KEY:
            raise Fault(f"there is no template option '{option}'", hint=f"they are {', '.join(_MISSING_KEY)}")
        missing_key = _MISSING_KEY[option]
    delims = given.delims
    if delims is None or delims.left is None or delims.right is None:
        return GoOptions(missing_key=missing_key)
    return GoOptions(delims.left or "{{", delims.right or "}}", missing_key)


def _override_ttl(call: Call) -> None:
    if isinstance(ttl := at(call.request.xr, "metadata", "annotations", _TTL_ANNOTATION), str):
        try:
            call.ttl_seconds = seconds_of(ttl)
        except ValueError as error:
            raise Fault(f"the XR's annotation {_TTL_ANNOTATION} {error}") from None


def _warn_of_missing_values(output: Fragment, draft: Draft) -> None:
    if NO_VALUE in output.values:
        for (_, lineno), value in zip(HOLE_MARK.findall(output.text), output.values, strict=True):
            if value is NO_VALUE:
                draft.warn(int(lineno), "a missing value was printed as <no value>")
