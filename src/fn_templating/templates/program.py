"""A step's files, compiled: run it with a scope of names to get its output."""

import bisect
import builtins
import functools
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Template, TemplateError, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent, AbsentUsed, Wait
from fn_templating.data.values.fragment import Fragment
from fn_templating.errors import Fault, LimitFault, Location, did_you_mean
from fn_templating.templates import files as source
from fn_templating.templates.codegen import Generator
from fn_templating.templates.documents.annotations import READINESS
from fn_templating.templates.files import Files
from fn_templating.templates.jinja import fields, vocabulary
from fn_templating.templates.jinja.codegen import JinjaGenerator
from fn_templating.templates.jinja.parse import Delimiters, parse
from fn_templating.templates.jinja.references import reachable
from fn_templating.templates.jinja.variables import Variables
from fn_templating.templates.jinja_internals import LoaderlessEnvironment, template_of
from fn_templating.watchdog import Interrupted

# The tracing form is imported only once it is needed, since most commands never need it.
if TYPE_CHECKING:
    from fn_templating.templates.tracing.trace import Trace

# How Python names the function when it refuses the `*` or `**` arguments of a call.
_PYTHON_CALLEE = re.compile(r"^(?:\S+\(\)|<.*?>) (?=argument after|got multiple)")
_NAMED_RESOURCE = re.compile(r"""(?:resources(?:\.|\[["']|"? ")|getComposedResource \S+ ")([\w-]+)""")
_NEXT_FILE: fragment.Chunk = ("\n---\n", ())
_NEXT_FILE_AFTER_BREAK: fragment.Chunk = ("---\n", ())
# In compiled code's globals: each lineno, and the line of Python at which it starts.
_LINE_STARTS = "line starts"
_PROGRAM_BYTES = 6000
_PROGRAM_BYTES_PER_CHARACTER = 6
# The tracing form has more code, and keeps the syntax tree.
_TRACING_FACTOR = 10


class JinjaOptions(NamedTuple):
    """What decides how Jinja files are compiled, other than their text."""

    delimiters: Delimiters = Delimiters()
    # Whether to follow values from composed resources into documents.
    follows_uses: bool = False
    # Whether this is the tracing form, which follows what is uncertain.
    traces: bool = False


class GoOptions(NamedTuple):
    """What decides how Go files are compiled, other than their text: the delimiters, and Go's `missingkey` option."""

    left: str = "{{"
    right: str = "}}"
    missing_key: str = "default"
    traces: bool = False


_SHARED_SETTINGS: dict[str, Any] = vars(
    SandboxedEnvironment(undefined=Absent, optimized=False, cache_size=0)
) | {"globals": {}}


class _Environment(LoaderlessEnvironment):
    """What compiled code and Jinja's own filters see of the engine."""

    concat = staticmethod(fragment.assemble)  # type: ignore[assignment]
    budget = staticmethod(limits.budget)
    getattr = getitem = staticmethod(fields.field)  # type: ignore[assignment]

    def __init__(self, program: "Program") -> None:
        # Jinja's own setup copies tables that take more room than a program.
        vars(self).update(_SHARED_SETTINGS)
        self._program = program

    def find_template(self, name: str) -> Template:
        return self._program.template(name)


class Program:
    """A step's files, compiled to Python. Calls share a program, and each runs it with its own scope of names.

    Lines are numbered through all the files, so that one number, a "lineno", says both the file and the line.
    """

    is_go = False

    def __init__(self, files: Files, lines_between: int) -> None:
        source.check_size(sum(len(file.text) for file in (*files.main, *files.libraries)))
        self.sources: dict[str, str] = {}
        self.digest = source.digest((*files.main, *files.libraries))
        self._first_linenos: list[int] = []
        lineno = 1
        for name, text in (*files.main, *files.libraries):
            if name in self.sources:
                raise Fault(f"two sources both have a file '{name}'")
            self.sources[name] = source.normalised(text)
            self._first_linenos.append(lineno)
            lineno += self.sources[name].count("\n") + 1 + lines_between
        self._names = list(self.sources)
        self._environment = _Environment(self)
        self._main: list[Template] = []
        self._rules: Mapping[Any, Any] = {}

    def locate(self, lineno: int) -> Location:
        position = max(bisect.bisect_right(self._first_linenos, lineno) - 1, 0)
        return Location(self._names[position], max(lineno - self._first_linenos[position] + 1, 1))

    def located(self, fault: Fault) -> Fault:
        """Give a fault the file and line that its lineno stands for."""
        return fault.at(self.locate(fault.lineno)) if fault.lineno else fault

    def template(self, name: str) -> Template:
        raise TemplateNotFound(name)

    def _outline(self, trees: Mapping[str, nodes.Template]) -> None:
        """Prepare to compile the tracing form."""
        from fn_templating.templates.outline.operations import Definitions
        from fn_templating.templates.tracing.codegen import Outline

        vars(self._environment)["outline"] = Outline(Definitions(trees, is_go=self.is_go))

    def new_trace(self, may_wait: Callable[[Wait], bool] = lambda _: False) -> "Trace":
        """Make the trace for one run of a program that was compiled in the tracing form."""
        from fn_templating.templates.tracing.trace import Trace

        return Trace(self._rules, pastes_text=self.is_go, may_wait=may_wait)

    def run(self, scope: dict[str, Any], trace: "Trace | None" = None) -> Fragment:
        """Render the files with the names in `scope`. Any error becomes a Fault that has the template's lineno."""
        try:
            if trace is None:
                return fragment.assemble(self._chunks(scope))
            return trace.finish(self._chunks(scope | {trace.NAME: trace}))
        except Exception as error:
            linenos = _linenos(traceback.walk_tb(error.__traceback__))
            fault = self._as_fault(error).at_lineno(linenos[-1] if linenos else 1)
            if fault is error:
                raise
            raise fault from error
        except Interrupted as stop:
            stop.lineno = (_linenos(traceback.walk_tb(stop.__traceback__)) or [1])[-1]
            raise

    def _chunks(self, scope: Mapping[str, Any]) -> list[Any]:
        """Render each file in turn, with a `---` line between one file's output and the next."""
        chunks: list[Any] = []
        for template in self._main:
            if last := next((text for text, _ in reversed(chunks) if text), ""):
                chunks.append(_NEXT_FILE_AFTER_BREAK if last.endswith("\n") else _NEXT_FILE)
            elif chunks:
                chunks.append(_NEXT_FILE_AFTER_BREAK)
            chunks += template.root_render_func(template.new_context(scope, shared=True))  # type: ignore[arg-type]
        return chunks

    def _as_fault(self, error: Exception) -> Fault:
        match error:
            case Fault():
                return error
            case RecursionError():
                return LimitFault(
                    "calls or data are nested deeper than the limit", hint="look for endless recursion"
                )
            case MemoryError():
                return LimitFault("rendering passed the memory limit")
            case TemplateNotFound():
                return Fault(
                    f"there is no file '{error.name}'", hint=did_you_mean(str(error.name), self.sources)
                )
            case AbsentUsed():
                return Fault(f"{error.absent.spelling} is absent, and is needed here")
            case TemplateError() | TypeError() | ValueError() | RuntimeError():
                # These come from mistakes such as wrong arguments to a macro. Their messages quote no values, so they
                # are safe to show.
                return Fault(_PYTHON_CALLEE.sub("in a call: ", str(error)))
        return Fault(f"the template failed with {type(error).__name__}")

    @functools.cached_property
    def mentions_ready_annotation(self) -> bool:
        return any(name in text for text in self.sources.values() for name in READINESS)

    @functools.cached_property
    def named_resources(self) -> frozenset[str]:
        """The keys that the text seems to read. It is only a guess, good for choosing which form to run first."""
        return frozenset(key for text in self.sources.values() for key in _NAMED_RESOURCE.findall(text))

    def _compile(
        self, tree: nodes.Template, name: str, generator_class: type[Generator], names: dict[str, Any]
    ) -> Template:
        """Turn a syntax tree into a template that can run. `names` become the builtins of its code."""
        generator = generator_class(self._environment, name, None, optimized=False)
        try:
            generator.visit(tree)
            code = compile(generator.stream.getvalue(), "<template>", "exec")  # type: ignore[attr-defined]
        except TemplateSyntaxError as error:
            raise Fault(str(error.message), lineno=error.lineno) from None
        except (SyntaxError, RecursionError, MemoryError) as error:
            line = getattr(error, "lineno", None) or generator.code_lineno
            lineno = next(
                (lineno for lineno, start in reversed(generator.debug_info) if start <= line), tree.lineno
            )
            if "loop" in str(error):
                raise Fault(
                    "break and continue only work directly inside a for loop", lineno=lineno
                ) from None
            raise LimitFault("the template is nested deeper than the limit", lineno=lineno) from None
        namespace: dict[str, Any] = {
            "environment": self._environment,
            "__file__": "<template>",
            "__builtins__": names,
        }
        namespace[_LINE_STARTS] = generator.debug_info
        exec(code, namespace)
        return template_of(self._environment, namespace)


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
            self._main = [self._compile(tree(), source.INLINE_NAME, generator, vars(builtins))]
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


@functools.cache
def _runtime(words: vocabulary.Vocabulary) -> dict[str, Any]:
    """Return the builtins of compiled Jinja code. Templates with the same vocabulary share one table."""
    return vars(builtins) | words.runtime


def running_lineno() -> int | None:
    """Return the lineno of the template line that called the helper which is running now."""
    return next(iter(_linenos(traceback.walk_stack(sys._getframe()))), None)


def _linenos(frames: Iterable[tuple[FrameType, int]]) -> list[int]:
    """Return the lineno that each frame of compiled template code is at. Other frames are skipped."""
    found = []
    for frame, line in frames:
        if starts := frame.f_globals.get(_LINE_STARTS):
            found.append(starts[max(bisect.bisect_right(starts, line, key=itemgetter(1)) - 1, 0)][0])
    return found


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
