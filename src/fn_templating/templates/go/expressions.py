"""Translates a pipeline to one Jinja expression."""

from collections.abc import Callable
from typing import NamedTuple

from jinja2 import nodes as jinja

from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.go import calls, emit, fields, nodes, runtime, signatures
from fn_templating.templates.go.literals import INT64
from fn_templating.templates.go.signatures import ANY, NILS, Signature
from fn_templating.templates.go.types import GoInt, type_of
from fn_templating.templates.go.variables import DOT, Library, Variables

_SHORT_READS: dict[int, Callable[..., object]] = {1: fields.read_1, 2: fields.read_2, 3: fields.read_3}
_SPECIAL_SIGNATURES = {
    "and": Signature((ANY,), ANY, ANY),
    "or": Signature((ANY,), ANY, ANY),
    "not": Signature((ANY,), None, "bool"),
    "include": Signature(("string", ANY), None, "string"),
}
# Functions that can change data in place, so that it matters what is evaluated before them.
_CHANGING = frozenset(
    {"include", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite", "set", "sortAlpha", "unset"}
)


class Value(NamedTuple):
    """A translated expression, and its Go type."""

    code: jinja.Expr
    # This is ANY unless the template's source alone tells the type. A known type needs no check at run time.
    go_type: str = ANY


class Expressions:
    """Translates the pipelines of one template body. `rules` holds the bits from `fields` for missing keys."""

    def __init__(self, scope: Variables, library: Library, rules: int) -> None:
        self._scope = scope
        self._library = library
        self._rules = rules
        # Counts the calls and assignments translated so far that change data or a variable.
        self._changes = 0

    def commands(self, pipeline: nodes.Pipeline) -> Value:
        """Translate a pipeline's commands. The caller sets the pipeline's variables, if it has any."""
        changes = self._changes
        value = self._command(pipeline.commands[0], None, changes)
        for command in pipeline.commands[1:]:
            value = self._command(command, value, changes)
        return value

    def inline(self, pipeline: nodes.Pipeline) -> Value:
        """Translate a pipeline to an expression that also sets its variables, for places where no statement can go."""
        code, go_type = self.commands(pipeline)
        try:
            for slot in self._scope.targets(pipeline, inline=True):
                self._changes += 1
                code = slot.store(code, assigns=pipeline.assigns)
        except Fault as fault:
            code = emit.failure(fault)
        return Value(code, go_type)

    def _command(self, command: nodes.Command, piped: Value | None, changes_before: int) -> Value:
        """Translate one command of a pipeline. `piped` is the value of the command before it.

        Go evaluates the piped value before the arguments, although it passes it after them. Where that order could
        matter, the piped value is first stored in a temporary variable.
        """
        head, arguments = command.head, command.arguments
        if piped is None:
            return self._stage(head, arguments, None)
        always_reads = isinstance(head, nodes.Function) and head.name not in ("and", "or")
        is_constant = all(isinstance(argument, nodes.Literal) for argument in arguments)
        if always_reads and (is_constant or not (self._changes > changes_before or _may_change(arguments))):
            return self._stage(head, arguments, piped)
        box = self._scope.temporary(is_boxed=True)
        code, go_type = self._stage(head, arguments, Value(box.read(), piped.go_type))
        return Value(emit.call(runtime.last_of, box.store(piped.code), code), go_type)

    def _stage(self, head: nodes.Operand, arguments: list[nodes.Operand], piped: Value | None) -> Value:
        if isinstance(head, nodes.Function):
            return _or_failure(lambda: self._function(head.name, arguments, piped))
        if not arguments and piped is None:
            if isinstance(head, nodes.Literal) and head.value is None:
                return Value(emit.failure(Fault("nil is not a command")))
            return self._operand(head)
        if isinstance(head, nodes.Field):
            return _or_failure(lambda: self._method(head, arguments, piped))
        return Value(emit.failure(Fault("can't give argument to non-function")))

    def _operand(self, operand: nodes.Operand, wanted: str = ANY, function: str = "") -> Value:
        """Translate an operand, as an argument of `function` that must have the Go type `wanted`."""
        return _or_failure(lambda: self._typed_operand(operand, wanted, function))

    def _typed_operand(self, operand: nodes.Operand, wanted: str, function: str) -> Value:
        if isinstance(operand, nodes.Literal):
            return _constant(operand, wanted, function)
        if wanted != ANY and wanted in NILS and not isinstance(operand, nodes.Function | nodes.Pipeline):
            return Value(emit.call(fields.read_argument, wanted, function, *self._chain(operand)), wanted)
        match operand:
            case nodes.Field():
                read = _SHORT_READS.get(len(operand.names), fields.read)
                value = Value(emit.call(read, *self._chain(operand)))
            case nodes.Pipeline():
                value = self.inline(operand)
            case nodes.Function():
                value = self._function(operand.name, [], None)
            case _:
                value = Value(self._scope.find(_variable_name(operand)).read())
        return _checked(value, wanted, function)

    def _chain(self, operand: nodes.Field | nodes.Dot | nodes.Variable) -> list[jinja.Expr | int | str]:
        """Return the arguments for a reading function of `fields`: the value to start at, the rules and the names."""
        start, names = (operand.of, operand.names) if isinstance(operand, nodes.Field) else (operand, [])
        is_item = (
            isinstance(start, nodes.Dot | nodes.Variable) and self._scope.find(_variable_name(start)).is_item
        )
        return [self._operand(start).code, self._rules | (fields.STARTS_AT_ITEM if is_item else 0), *names]

    def _method(self, field: nodes.Field, arguments: list[nodes.Operand], piped: Value | None) -> Value:
        method = self._scope.temporary(is_boxed=True)
        found = method.store(emit.call(fields.read_method, *self._chain(field)))
        given = [self._operand(argument).code for argument in arguments] + ([piped.code] if piped else [])
        return Value(
            jinja.CondExpr(found, emit.call(runtime.apply, method.read(), *given), jinja.Const(None))
        )

    def _function(self, name: str, arguments: list[nodes.Operand], piped: Value | None) -> Value:
        signature = _SPECIAL_SIGNATURES.get(name) or signatures.signature_of(calls.function_named(name))
        wanted = signature.parameters(name, len(arguments) + (piped is not None))
        given = [self._operand(argument, wanted[at], name).code for at, argument in enumerate(arguments)]
        if piped:
            given.append(_checked(piped, wanted[-1], name).code)
        self._changes += name in _CHANGING
        code: jinja.Expr
        if name in ("and", "or"):
            code = _joined(jinja.And if name == "and" else jinja.Or, given)
        elif name == "not":
            code = jinja.Not(given[0])
        elif name == "include":
            code = emit.call(str, emit.call_macro(self._included(given[0]), given[1]))
        else:
            code = emit.call(f"{calls.__name__}.{calls.PREFIX}{name}", *given)
        return Value(code, signature.result)

    def _included(self, name: jinja.Expr) -> jinja.Expr:
        if isinstance(name, jinja.Const):
            return self._library.macro(name.value)
        return self._library.computed_macro(name)


def _or_failure(translate: Callable[[], Value]) -> Value:
    """Call `translate`, and turn a fault into code that raises it at run time.

    Go reports a wrong call only if it is reached, so a template with one in a dead branch must work.
    """
    try:
        return translate()
    except LimitFault:
        raise
    except Fault as fault:
        return Value(emit.failure(fault))


def _variable_name(operand: nodes.Dot | nodes.Variable) -> str:
    return operand.name if isinstance(operand, nodes.Variable) else DOT


def _may_change(operands: list[nodes.Operand]) -> bool:
    return any(
        part.name in _CHANGING if isinstance(part, nodes.Function) else bool(part.variables)
        for part in nodes.walk(operands)
        if isinstance(part, nodes.Function | nodes.Pipeline)
    )


def _joined(operator: type[jinja.And | jinja.Or], operands: list[jinja.Expr]) -> jinja.Expr:
    """Join operands with `and` or `or` as a balanced tree, which stays shallow however many there are."""
    half = len(operands) // 2
    return (
        operator(_joined(operator, operands[:half]), _joined(operator, operands[half:]))
        if half
        else operands[0]
    )


def _checked(value: Value, wanted: str, function: str) -> Value:
    """Add a check of the value's type at run time, unless it is already known to fit."""
    if wanted in (ANY, value.go_type):
        return value
    return Value(emit.call(signatures.argument, value.code, wanted, function), wanted)


def _constant(literal: nodes.Literal, wanted: str, function: str) -> Value:
    """Translate a literal. As in Go, a number takes the type of its parameter if it fits."""
    value = literal.value
    if value is None and wanted in NILS:
        return _checked(Value(jinja.Const(None)), wanted, function)
    if isinstance(value, int | float | complex) and not isinstance(value, bool) and not value.imag:
        if wanted == "float64":
            value = float(value.real)
        elif wanted == "int" and value.real % 1 == 0:
            value = int(value.real)
    go_type = "int" if type(value) is int else type_of(value)
    if wanted not in (ANY, go_type):
        raise Fault(f"wrong type for constant given to {function}; expected {wanted}; got {go_type}")
    if isinstance(value, complex):
        return Value(emit.call(complex, value.real, value.imag), go_type)
    if type(value) is int and value not in INT64:
        raise Fault("a constant overflows int")
    return Value(
        emit.call(GoInt, value) if go_type == "int" and wanted == ANY else jinja.Const(value), go_type
    )
