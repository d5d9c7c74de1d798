"""What an `if`, a conditional expression and a loop share: their description, and their marks in the sketch."""

from typing import NamedTuple

from fn_templating.data.values.fragment import NOTHING, Chunk
from fn_templating.templates.outline.aliases import Keys
from fn_templating.templates.outline.changes import How
from fn_templating.templates.tracing.doubt import Doubt, Level, Levels, Uncertain, changed
from fn_templating.templates.tracing.passes import Run
from fn_templating.templates.tracing.sketch import Kind, Region

NO_MARK: Chunk = ("", ())
# The doubt about text that a branch was part of, for when that text is used as a value.
AS_TEXT: Levels = {Level.CHOICE: Level.SHORT}


class Construct(NamedTuple):
    """What the syntax tree says of one `if`, conditional expression or loop."""

    lineno: int
    # The text that each branch could give.
    texts: tuple[str, ...] = ()
    # Each has the position of its variable among those that the compiled code passes, or None if it is out of reach.
    changes: tuple[tuple[int | None, Keys, How], ...] = ()
    has_else: bool = False
    has_break: bool = False
    is_loop: bool = False
    # Whether a loop has an `if` of its own or a continue, or a conditional expression has no `else`.
    may_skip: bool = False
    # In Go, the lines after the first of each string that a variable may be given, with that variable's position.
    later_lines: tuple[tuple[int, str], ...] = ()
    # Whether a value that it prints in the middle of a line may go on with whole documents. That is so if it starts
    # its line of the template, or if the template keeps the text of documents in values.
    may_end_document: bool = False

    def skipped(self, doubt: Doubt, *, is_replaced: bool = False, run: Run | None = None) -> Region:
        """The region for a branch or a pass that did not run, still without its text."""
        return Region(Kind.SKIPPED, doubt, self.lineno, "", is_replaced, run, self.may_end_document)

    @property
    def chooses(self) -> bool:
        """Whether it does more than repeat its body for each item."""
        return not self.is_loop or self.may_skip


def marks_for(text: str, doubt: Doubt) -> Chunk:
    return ("", (Uncertain(NOTHING, doubt, text),)) if text else NO_MARK


def omitted_text(doubt: Doubt, *, is_replaced: bool) -> Doubt:
    return changed(doubt, AS_TEXT if is_replaced else {**AS_TEXT, Level.SETTLED: Level.SHORT})
