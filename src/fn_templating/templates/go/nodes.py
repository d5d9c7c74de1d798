"""The syntax tree of a Go template. It keeps comments, trim markers and spellings, for lint and convert."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fn_templating.errors import Fault

# What function-go-templating calls the whole template, and so what `template` can call it too.
ROOT_NAME = "manifests"


class Span(NamedTuple):
    """The place of source[start:end]. `line` and `column` are where it starts, counted from 1 and in characters."""

    start: int
    end: int
    line: int
    column: int

    def through(self, last: "Span") -> "Span":
        return Span(self.start, last.end, self.line, self.column)


class SyntaxFault(Fault):
    """A template that cannot be run at all."""

    def __init__(self, message: str, span: Span, *, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.line = span.line
        self.column = span.column


class NestingFault(SyntaxFault):
    """Blocks do not open and close as they must, so nothing after this place can be understood."""


class UnknownVariable(SyntaxFault):
    """A variable is used where no declaration of it is in scope."""


class UnknownFunction(SyntaxFault):
    """No function has this name."""

    def __init__(self, name: str, span: Span, *, hint: str | None = None) -> None:
        super().__init__(f'function "{name}" not defined', span, hint=hint)
        self.name = name


class Tag(NamedTuple):
    """One pair of delimiters with what is between them."""

    span: Span
    trims_before: bool
    trims_after: bool


@dataclass(slots=True)
class Literal:
    """A string, number, character, boolean or nil (None). The value's class is the type Go gives it."""

    span: Span
    spelling: str
    value: str | int | float | complex | None


@dataclass(slots=True)
class Dot:
    """A lone `.`, which is the current value."""

    span: Span


@dataclass(slots=True)
class Variable:
    """A variable, such as `$name` or `$`."""

    span: Span
    name: str  # With its dollar sign.


@dataclass(slots=True)
class Function:
    """A function's name. As an argument, it is a call with no arguments."""

    span: Span
    name: str


@dataclass(slots=True)
class Field:
    """A chain of keys, fields or methods: .a.b (of Dot), $x.a.b or (pipeline).a.b."""

    span: Span
    of: "Dot | Variable | Function | Pipeline"
    names: list[str]


@dataclass(slots=True)
class Command:
    """One stage of a pipeline. The value of the stage before it is one more argument, the last."""

    span: Span
    head: "Operand"
    arguments: "list[Operand]"


@dataclass(slots=True)
class Pipeline:
    """Commands joined by |, and the variables that they set.

    As an operand it has parentheses, which its span leaves out.
    """

    span: Span
    variables: list[Variable]
    assigns: bool  # Its variables are followed by = rather than :=.
    commands: list[Command]


Operand = Literal | Dot | Variable | Function | Field | Pipeline


@dataclass(slots=True)
class Text:
    """Literal text between actions. `text` is what is left after trim markers, and starts on `text_line`."""

    span: Span
    untrimmed: str
    text: str
    text_line: int


@dataclass(slots=True)
class Comment:
    """A `{{/* comment */}}`."""

    tag: Tag
    text: str


@dataclass(slots=True)
class Action:
    """A pipeline in delimiters. It prints its value, unless it sets a variable."""

    tag: Tag
    pipeline: Pipeline


@dataclass(slots=True)
class Branch:
    """The opening tag of an `if`, `with` or `range`, or an `else if` or `else with`, and the body that follows it."""

    tag: Tag
    pipeline: Pipeline
    body: "list[Node]"


@dataclass(slots=True)
class Else:
    """A plain `else`, and the body that follows it."""

    tag: Tag
    body: "list[Node]"


@dataclass(slots=True)
class Control:
    """The base of `if`, `with` and `range` blocks. Branches after the first are `else if` or `else with`."""

    branches: list[Branch]
    otherwise: Else | None
    end: Tag


class If(Control):
    """An `if` block, which runs the first branch whose value is not empty."""

    __slots__ = ()


class With(Control):
    """A `with` block, which is like `if` but also sets dot to the value."""

    __slots__ = ()


class Range(Control):
    """A `range` loop. It has exactly one branch, and its `else` runs if there is nothing to visit."""

    __slots__ = ()


@dataclass(slots=True)
class Break:
    """A `break`. In the `else` of a range, it leaves only that `else`, and not the loop around it."""

    tag: Tag


@dataclass(slots=True)
class Continue:
    """A `continue`, which starts the next pass of a range."""

    tag: Tag


@dataclass(slots=True)
class Define:
    """A `define` block, which gives a name to a template."""

    tag: Tag
    name: str
    body: "list[Node]"
    end: Tag


@dataclass(slots=True)
class TemplateCall:
    """A `template` action, or a `block`, which defines a template and calls it in one go."""

    tag: Tag
    name: str
    pipeline: Pipeline | None
    block: Define | None = None


Node = Text | Comment | Action | Control | Break | Continue | Define | TemplateCall


@dataclass(slots=True)
class Template:
    """A whole parsed template, and the named templates that it defines."""

    body: list[Node]
    # The body that each name runs, ROOT_NAME included. A blank definition gives way to another.
    definitions: dict[str, list[Node]]


Part = Node | Branch | Else | Command | Operand


def walk(parts: Sequence[Part]) -> Iterator[Part]:
    """These parts and all that they hold, in the order of the source."""
    pending: list[Part] = [*reversed(parts)]
    while pending:
        part = pending.pop()
        yield part
        pending += [child for child in reversed(_children(part)) if child is not None]


def _children(part: Part) -> tuple[Part | None, ...]:
    match part:
        case Command():
            return part.head, *part.arguments
        case Pipeline():
            return *part.variables, *part.commands
        case Field():
            return (part.of,)
        case Action():
            return (part.pipeline,)
        case Control():
            return *part.branches, part.otherwise
        case Branch():
            return part.pipeline, *part.body
        case Else() | Define():
            return tuple(part.body)
        case TemplateCall():
            return part.pipeline, part.block
    return ()
