"""Compiles a step's Jinja files."""

import builtins
import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jinja2 import Template, TemplateNotFound, nodes

from fn_templating.errors import Fault
from fn_templating.templates import files as source
from fn_templating.templates.codegen import Generator
from fn_templating.templates.files import Files
from fn_templating.templates.jinja import vocabulary
from fn_templating.templates.jinja.codegen import JinjaGenerator
from fn_templating.templates.jinja.parse import Delimiters, parse
from fn_templating.templates.jinja.references import reachable
from fn_templating.templates.jinja.variables import Variables
from fn_templating.templates.program.base import Program


class JinjaOptions(NamedTuple):
    """What decides how Jinja files are compiled, other than their text."""

    delimiters: Delimiters = Delimiters()
    # Whether to follow values from composed resources into documents.
    follows_uses: bool = False
    # Whether this is the tracing form, which follows what is uncertain.
    traces: bool = False


class JinjaProgram(Program):
    """Jinja files, each compiled to a template of its own."""

    def __init__(self, files: Files, options: JinjaOptions) -> None:
        super().__init__(files, lines_between=0)
        self._delimiters = options.delimiters
        self._templates: dict[str, Template] = {}
        self._rendered = [name for name, _ in files.main if not source.is_import_only(name)]
        words = vocabulary.vocabulary(follows_uses=options.follows_uses)
        self._runtime = _runtime(words)
        vars(self._environment).update(
            filters=words.filters,
            tests=vocabulary.TESTS,
            unknown_name=functools.partial(vocabulary.unknown_name, lambda: self._variables),
        )
        # Only the names that occur anywhere in the text are put in scope, which keeps each call's setup small.
        self.request_names = vocabulary.REQUEST_NAMES.intersection(
            re.findall(r"\w+", "\n".join(self.sources.values()))
        )
        self._generator: type[Generator] = JinjaGenerator
        if options.traces:
            from fn_templating.templates.jinja.tracing import TracingJinjaGenerator, rules_for

            self._generator, self._rules = TracingJinjaGenerator, rules_for(words)
            self._outline(dict(self._valid_trees()))
        self._main = [self.template(name) for name in self._rendered]
        self.is_blank = not any(self.sources[template.name or ""].strip() for template in self._main)
        if not self._main:
            raise Fault(
                "the source has no file to render", hint="files whose names start with _ are only imported"
            )

    @functools.cached_property
    def _variables(self) -> Variables:
        """The variables that the files set. They are worked out only once a template reads one that has no value."""
        return Variables(self._valid_trees())

    def _tree(self, name: str) -> nodes.Template:
        return parse(self.sources[name], self._delimiters, self._first_linenos[self._names.index(name)])

    def reachable_files(self) -> dict[str, nodes.Template | None]:
        """The files that a run could use. The others have no say in it, so a build can leave them out."""
        return reachable(self._rendered, self.sources, self._tree)

    def _valid_trees(self) -> Iterator[tuple[str, nodes.Template]]:
        return ((name, tree) for name, tree in self.reachable_files().items() if tree is not None)

    def template(self, name: str) -> Template:
        """Return the template of a file. One that is only imported is compiled when it is first used."""
        if name not in self._templates:
            if name not in self.sources:
                raise TemplateNotFound(name)
            try:
                self._templates[name] = self._compile(self._tree(name), name, self._generator, self._runtime)
            except Fault as fault:
                raise self.located(fault) from None
        return self._templates[name]


@functools.cache
def _runtime(words: vocabulary.Vocabulary) -> dict[str, Any]:
    """Return the builtins of compiled Jinja code. Templates with the same vocabulary share one table."""
    return vars(builtins) | words.runtime
