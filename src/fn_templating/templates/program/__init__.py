"""A program is a step's files, compiled. `compiled` makes one, and running it gives the step's output."""

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.templates.files import Files
from fn_templating.templates.program.base import Program
from fn_templating.templates.program.go import GoOptions, GoProgram
from fn_templating.templates.program.jinja import JinjaOptions, JinjaProgram
from fn_templating.templates.program.linenos import running_lineno

__all__ = [
    "GoOptions",
    "GoProgram",
    "JinjaOptions",
    "JinjaProgram",
    "Program",
    "compiled",
    "programs",
    "running_lineno",
]

# These estimate how much memory a program takes, which is its weight in the cache.
_PROGRAM_BYTES = 6000
_PROGRAM_BYTES_PER_CHARACTER = 6
# The tracing form has more code, and keeps the syntax tree.
_TRACING_FACTOR = 10

programs: Cache[tuple[Files, JinjaOptions | GoOptions], Program] = Cache(28 * limits.MIB)


def compiled(files: Files, options: JinjaOptions | GoOptions) -> Program:
    """Return the program for these files and options, from the cache if it has been compiled before."""
    program = programs.get((files, options))
    if program is None:
        limits.budget().start_compiling(sum(len(file.text) for file in (*files.main, *files.libraries)))
        program = (
            GoProgram(files, options) if isinstance(options, GoOptions) else JinjaProgram(files, options)
        )
        limits.budget().stop_compiling()
        size = sum(map(len, program.sources.values()))
        programs.put(
            (files, options),
            program,
            _PROGRAM_BYTES + size * _PROGRAM_BYTES_PER_CHARACTER * (_TRACING_FACTOR if options.traces else 1),
        )
    return program
