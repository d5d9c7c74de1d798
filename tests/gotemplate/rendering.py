"""Runs a Go template on the real engine, over data as it comes off the wire."""

from fn_templating import limits
from fn_templating.compile.program import GoOptions, GoProgram
from fn_templating.source.files import INLINE_NAME, File, Files
from fn_templating.values.marked import RequestText
from fn_templating.wire.decode import Origin, RequestMap
from fn_templating.wire.encode import encode_struct


def run(source, data=None, **options):
    """The text with its marks, and the printed values beside it."""
    with limits.Budget(limits.Limits()):
        program = GoProgram(Files((File(INLINE_NAME, source),)), GoOptions(**options))
        return program.run({"request": RequestMap(encode_struct(data or {}), Origin("request", RequestText))})


def render(source, data=None, **options):
    return str(run(source, data, **options))
