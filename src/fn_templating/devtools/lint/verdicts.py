"""Asks the function itself whether it accepts an annotation or a meta kind, so that lint needs no list of them."""

import functools
import json

from fn_templating.data.wire import messages
from fn_templating.data.wire.encode import encode_struct
from fn_templating.errors import Fault
from fn_templating.function.input import API_VERSION
from fn_templating.templates.documents.planner import Planner
from fn_templating.templates.documents.shape import Shape

_ANY_XR = {"apiVersion": "example.org/v1", "kind": "Example", "metadata": {"name": "a", "namespace": "a"}}


def on_annotation(name: str) -> Fault | None:
    """Give the fault that the function raises for an annotation with this name, or None if it accepts it."""
    try:
        Planner(Shape("")).is_directive(name, 1)
    except Fault as fault:
        return fault
    return None


@functools.cache
def on_meta_kind(api_version: str, kind: str, is_go: bool, is_operation: bool | None) -> Fault | None:
    """Run the function on a document of this kind, and give its fault, if any.

    If `is_operation` is None, the kind is at fault only if both an Operation and a Composition refuse it.
    """
    from fn_templating.function.function import (
        Function,  # Slow to import, and many templates have no meta document.
    )

    if is_operation is None:
        return on_meta_kind(api_version, kind, is_go, True) and on_meta_kind(api_version, kind, is_go, False)
    given = {
        "apiVersion": API_VERSION,
        "kind": "GoTemplate" if is_go else "Template",
        "inline": {"template": f"apiVersion: {json.dumps(api_version)}\nkind: {json.dumps(kind)}"},
    }
    request = messages.Request(input=encode_struct(given))
    if not is_operation:
        request.observed.composite.resource = encode_struct(_ANY_XR)
    return Function().run(request.SerializeToString()).fault
