"""Compiles a step's Go templates."""

import builtins
import functools
from typing import NamedTuple

from fn_templating.errors import Fault
from fn_templating.templates import files as source
from fn_templating.templates.codegen import Generator
from fn_templating.templates.files import Files
from fn_templating.templates.jinja_internals import with_quick_searches
from fn_templating.templates.program.base import Program


class GoOptions(NamedTuple):
    """What decides how Go files are compiled, other than their text: the delimiters, and Go's `missingkey` option."""

    left: str = "{{"
    right: str = "}}"
    missing_key: str = "default"
    traces: bool = False


class GoProgram(Program):
    """Go files, joined by `---` lines and compiled as one template, so that a define is visible everywhere."""

    is_go = True

    def __init__(self, files: Files, options: GoOptions) -> None:
        # This is slow to import, and Jinja users need none of it.
        from fn_templating.templates.go.translate import translate

        super().__init__(files, lines_between=source.LINES_BETWEEN)
        text = source.joined(self.sources.values())
        # Whether the text names these parts of the request. If it does not, it can reach them only by going through
        # everything in the request.
        self.mentions_resources = "resources" in text or "getComposed" in text
        self.mentions_connection_details = "onnectionDetails" in text
        self.mentions_desired_readiness = "desired" in text and (".ready" in text or '"ready"' in text)
        tree = functools.partial(
            translate, text, left=options.left, right=options.right, missing_key=options.missing_key
        )
        self._options = options
        try:
            generator = Generator
            if options.traces:
                from fn_templating.templates.go.tracing import RULES
                from fn_templating.templates.tracing.codegen import TracingGenerator

                generator, self._rules = TracingGenerator, RULES
                self._outline({source.INLINE_NAME: tree()})
            main = tree() if options.traces else with_quick_searches(tree())
            self._main = [self._compile(main, source.INLINE_NAME, generator, vars(builtins))]
        except Fault as fault:
            raise self.located(fault.at_lineno(getattr(fault, "line", None))) from None

    def can_print(self, word: str) -> bool:
        """Whether an action could give the word without taking it from the request."""
        return any(word in text for text in self._printable_texts)

    @functools.cached_property
    def _printable_texts(self) -> list[str]:
        from fn_templating.templates.go.translate import printable_texts

        text = source.joined(self.sources.values())
        return printable_texts(text, left=self._options.left, right=self._options.right)
