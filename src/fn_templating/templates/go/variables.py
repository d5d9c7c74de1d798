"""Where Go's variables and named templates live in the translation."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from jinja2 import nodes as jinja

from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.go import emit, nodes, runtime
from fn_templating.templates.jinja_internals import local

DOT = "."
BOXES = "go_boxes"
TEMPLATES = "go_templates"


@dataclass(slots=True)
class Slot:
    """Where one Go variable is stored.

    It is usually a Python local. One that is set inside an expression is "boxed": it is an entry in the dict BOXES.
    """

    name: str
    is_boxed: bool = False
    # Whether it holds an item of a range. If so, a nil in it counts as null rather than as missing.
    is_item: bool = False
    # The outer variables of the same name, innermost first. `and` and `or` may skip this one's declaration, and its
    # name then still means the outer variable.
    hides: tuple[str, ...] = ()

    def read(self) -> jinja.Expr:
        if self.is_boxed:
            return emit.call(runtime.load, local(BOXES), self.name, *self.hides)
        return local(self.name)

    def store(self, value: jinja.Expr, *, assigns: bool = False) -> jinja.Expr:
        """An expression that sets a boxed variable, and gives the value."""
        if assigns:
            return emit.call(runtime.replace_variable, local(BOXES), value, self.name, *self.hides)
        return emit.call(runtime.store, local(BOXES), self.name, value)

    def write(self, value: jinja.Expr, *, assigns: bool = False) -> jinja.Stmt:
        return (
            jinja.ExprStmt(self.store(value, assigns=assigns))
            if self.is_boxed
            else emit.assign(self.name, value)
        )


class Variables:
    """The variables of one template body, which becomes one Python function."""

    def __init__(self, body: list[nodes.Node], numbers: Iterator[int]) -> None:
        self._visible: ChainMap[str, Slot] = ChainMap()
        self._numbers = numbers
        self._boxed_names = _set_in_expressions(body)
        self.uses_boxes = False
        # The variables that are declared inside an expression, in order. Since such a declaration may be skipped, a
        # loop forgets them at the start of each pass.
        self.skippable: list[str] = []

    def temporary(self, *, is_boxed: bool = False) -> Slot:
        self.uses_boxes |= is_boxed
        return Slot(f"go_{next(self._numbers)}", is_boxed)

    def declare(self, name: str, *, inline: bool = False) -> Slot:
        slot = self.temporary(is_boxed=name in self._boxed_names)
        if inline:
            self.skippable.append(slot.name)
            hidden = self._visible.get(name)
            slot.hides = (hidden.name, *hidden.hides) if hidden else ()
        return self.bind(name, slot)

    def bind(self, name: str, slot: Slot) -> Slot:
        self._visible[name] = slot
        return slot

    def find(self, name: str) -> Slot:
        """Return the slot of a variable, or raise a fault.

        Go's parser lets through some variables that are not in scope, as when the body of an `if` declares one and
        its `else` uses it.
        """
        if name not in self._visible:
            raise Fault(f"undefined variable: {name}", hint="declare it with := before this block")
        return self._visible[name]

    def targets(self, pipeline: nodes.Pipeline, *, inline: bool = False) -> list[Slot]:
        """The variables that a pipeline declares or assigns."""
        names = [variable.name for variable in pipeline.variables]
        slots = [self.find(name) if pipeline.assigns else self.declare(name, inline=inline) for name in names]
        for slot in slots:
            slot.is_item = False
        return slots

    def enter_loop(self, body: list[nodes.Node]) -> None:
        """Stop treating a variable as the item of an outer range if this loop's body assigns to it.

        From the second pass on it holds the assigned value, even in code that comes before the assignment.
        """
        for part in nodes.walk(body):
            for variable in part.variables if isinstance(part, nodes.Pipeline) and part.assigns else ():
                if variable.name in self._visible:
                    self._visible[variable.name].is_item = False

    @contextmanager
    def nested(self) -> Iterator[None]:
        outside = self._visible
        self._visible = outside.new_child()
        yield
        self._visible = outside


def _set_in_expressions(body: list[nodes.Node]) -> set[str]:
    """The variables that are set where no statement can go: in parentheses, or in an `else if`."""
    inline: list[nodes.Operand] = []
    for part in nodes.walk(body):
        if isinstance(part, nodes.Command):
            inline += (part.head, *part.arguments)
        elif isinstance(part, nodes.Field):
            inline.append(part.of)
        elif isinstance(part, nodes.Control):
            inline += (branch.pipeline for branch in part.branches[1:])
    return {v.name for operand in inline if isinstance(operand, nodes.Pipeline) for v in operand.variables}


class Library:
    """The named templates. Only those that something calls become macros."""

    def __init__(self, definitions: dict[str, list[nodes.Node]]) -> None:
        self._definitions = definitions
        self.macro_names: dict[str, str] = {}
        # The macros that are called but not yet translated, with their bodies.
        self.pending: list[tuple[str, list[nodes.Node]]] = []
        self.needs_table = False
        # All bodies number their variables from this, so that a name means one variable to `outline`.
        self.numbers = count()

    def macro(self, name: str) -> jinja.Expr:
        if name not in self._definitions:
            raise Fault(f'template "{name}" not defined', hint=did_you_mean(name, self._definitions))
        if name not in self.macro_names:
            self.macro_names[name] = f"template_{len(self.macro_names)}"
            self.pending.append((self.macro_names[name], self._definitions[name]))
        return jinja.Name(self.macro_names[name], "load")

    def computed_macro(self, name: jinja.Expr) -> jinja.Expr:
        """Make the code that finds a template whose name is known only at run time. Every define is then needed."""
        if not self.needs_table:
            self.needs_table = True
            for defined in self._definitions:
                if defined != nodes.ROOT_NAME:
                    self.macro(defined)
        return emit.call(runtime.template_named, local(TEMPLATES), name)

    def table(self) -> jinja.Stmt:
        entries = [jinja.Pair(jinja.Const(name), self.macro(name)) for name in self.macro_names]
        return emit.assign(TEMPLATES, jinja.Dict(entries))
