"""Runs a Go template on the real engine, over data as it comes off the wire."""

from fn_templating import limits
from fn_templating.data.values.marked import RequestText
from fn_templating.data.wire.decode import Origin, RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.templates.files import INLINE_NAME, File, Files
from fn_templating.templates.program import GoOptions, GoProgram


def run(source, data=None, **options):
    """The text with its marks, and the printed values beside it."""
    with limits.Budget(limits.Limits()):
        program = GoProgram(Files((File(INLINE_NAME, source),)), GoOptions(**options))
        return program.run({"request": RequestMap(encode_struct(data or {}), Origin("request", RequestText))})


def render(source, data=None, **options):
    return str(run(source, data, **options))
