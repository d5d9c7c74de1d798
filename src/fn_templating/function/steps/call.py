"""The state of one call, which outlives a fault so that the fatal result can be put in context."""

from collections.abc import Callable, Sequence
from typing import Any

from fn_templating.data.wire.messages import Message
from fn_templating.errors import Location
from fn_templating.function.admission.trial import Trial
from fn_templating.function.input import Input
from fn_templating.function.notes import NO_NOTES
from fn_templating.function.request import Request
from fn_templating.function.response.redaction import Redactor
from fn_templating.function.scope.names import Remark
from fn_templating.function.scope.observed import Given, Observed
from fn_templating.function.settings import Settings
from fn_templating.function.source.facts import Facts
from fn_templating.function.source.requirements import Requirements
from fn_templating.templates.files import File, Files
from fn_templating.templates.program import GoOptions, JinjaOptions, Program, compiled


class Call:
    """All that the stages of one call share: the request, what has been asked, and what the template has said."""

    def __init__(self, message: Message, settings: Settings, as_observed: Message = None) -> None:
        self.settings = settings
        self.request = Request(message, as_observed)
        self.requirements = Requirements(self.request)
        self.facts = Facts(self.request)
        self.trial = Trial() if settings.serves_controller else None
        self.redactor = Redactor(message, self.request.secret_names, self.request.secret_context)
        self.step: Input | None = None
        # It has the desired resources once the step has run.
        self.response: Message = None
        self.notes = NO_NOTES
        self.ttl_seconds = settings.ttl_seconds
        self.files: Sequence[File] = ()
        self.program: Program | None = None
        self._closing: list[Callable[[], None]] = []
        # Calls of debug() and warn().
        self.remarks: list[Remark] = []
        self.writes_report = False
        # Whether another function may have put the XR's data in the environment. Known only if a namespace is checked.
        self.is_environment_suspect = False
        # What this step tells its own next call.
        self.own_note: dict[str, Any] = {}
        # What it adds to that if it asks for a fact.
        self.noted_if_asking: dict[str, Any] = {}
        # For a run that tries out other text in the templates.
        self.edit: Callable[[str], str] | None = None

    def edited(self, files: Files) -> Files:
        if (edit := self.edit) is None:
            return files
        return Files(*(tuple(File(name, edit(text)) for name, text in group) for group in files))

    def compile(self, files: Files, options: JinjaOptions | GoOptions) -> Program:
        self.files = self.redactor.files = (*files.main, *files.libraries)
        self.program = compiled(files, options)
        return self.program

    def locate(self, lineno: int) -> Location:
        assert self.program is not None, "linenos come only from a program"
        return self.program.locate(lineno)

    def given(self) -> Given:
        return Given(
            self.request, Observed(self.request.message), self.notes, self.locate, self.facts.later_steps
        )

    def on_close(self, action: Callable[[], None]) -> None:
        self._closing.append(action)

    def close(self) -> None:
        """Break reference cycles, so that the next call reuses this memory while it is still in the CPU's cache."""
        for action in self._closing:
            action()
