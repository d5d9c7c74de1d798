"""What the programs of both dialects share: compiling a syntax tree, running it, and placing its faults."""

import bisect
import functools
import re
import traceback
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from jinja2 import Template, TemplateError, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from fn_templating import limits
from fn_templating.data.values import fragment
from fn_templating.data.values.absent import Absent, AbsentUsed, Wait
from fn_templating.data.values.fragment import Fragment
from fn_templating.errors import Fault, LimitFault, Location, did_you_mean
from fn_templating.templates import files as source
from fn_templating.templates.codegen import Generator
from fn_templating.templates.documents.annotations import READINESS
from fn_templating.templates.files import Files
from fn_templating.templates.jinja import fields
from fn_templating.templates.jinja_internals import LoaderlessEnvironment, template_of
from fn_templating.templates.program.linenos import LINE_STARTS, linenos_of
from fn_templating.watchdog import Interrupted

# The tracing form is imported only once it is needed, since most commands never need it.
if TYPE_CHECKING:
    from fn_templating.templates.tracing.trace import Trace

# How Python names the function when it refuses the `*` or `**` arguments of a call.
_PYTHON_CALLEE = re.compile(r"^(?:\S+\(\)|<.*?>) (?=argument after|got multiple)")
# A name before a bracket is a method, as in resources.values().
_NAMED_RESOURCE = re.compile(r"""(?:resources(?:\.|\[["']|"? ")|getComposedResource \S+ ")([\w-]++)(?!\()""")
_NEXT_FILE: fragment.Chunk = ("\n---\n", ())
_NEXT_FILE_AFTER_BREAK: fragment.Chunk = ("---\n", ())

# The attributes of a Jinja environment. They are made once, and every program's environment shares them.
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
            linenos = linenos_of(traceback.walk_tb(error.__traceback__))
            fault = self._as_fault(error).at_lineno(linenos[-1] if linenos else 1)
            if fault is error:
                raise
            raise fault from error
        except Interrupted as stop:
            stop.lineno = (linenos_of(traceback.walk_tb(stop.__traceback__)) or [1])[-1]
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
        namespace[LINE_STARTS] = generator.debug_info
        exec(code, namespace)
        return template_of(self._environment, namespace)
