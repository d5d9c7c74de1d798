"""Binds the arguments of a call to a macro's parameters, and works out which branches they rule out."""

from jinja2 import nodes

from fn_templating.devtools.lint.flow import Value
from fn_templating.devtools.lint.jinja_expressions import NONE, Call
from fn_templating.devtools.lint.jinja_variables import TemplateVariables
from fn_templating.errors import Fault, did_you_mean

SPECIAL_NAMES = ("varargs", "kwargs", "caller")

_Macro = nodes.Macro | nodes.CallBlock


def bound(macro: _Macro, call: Call) -> dict[str, Value]:
    """Give the value of each parameter, except those that take their default."""
    names = [parameter.name for parameter in macro.args]
    if call.arguments is None:
        return dict.fromkeys(names, Value()) | call.named
    left_out = dict.fromkeys(names[: len(names) - len(macro.defaults)], NONE)
    named = {name: value for name, value in call.named.items() if name in names}
    return left_out | dict(zip(names, call.arguments, strict=False)) | named


def defaults(macro: _Macro, given: dict[str, Value]) -> list[nodes.Node]:
    """Make the `set` statements that give their defaults to the parameters which are not in `given`."""
    pairs = zip(macro.args[len(macro.args) - len(macro.defaults) :], macro.defaults, strict=True)
    return [nodes.Assign(parameter, default) for parameter, default in pairs if parameter.name not in given]


def fault_in(macro: _Macro, call: Call) -> Fault | None:
    """Give the fault of a call that has an unknown keyword or too many arguments, or None if it is sound."""
    names, name = [parameter.name for parameter in macro.args], getattr(macro, "name", "caller")
    unknown = [word for word in call.named if word not in (*names, "caller")]
    if unknown and not _mentions(macro, "kwargs"):
        return Fault(f"{name} has no parameter '{unknown[0]}'", hint=did_you_mean(unknown[0], names))
    if len(call.arguments or ()) > len(names) and not _mentions(macro, "varargs"):
        return Fault(f"{name} is given too many arguments", hint=f"it is {name}({', '.join(names)})")
    return None


def _mentions(macro: _Macro, name: str) -> bool:
    return any(found.name == name for found in macro.find_all(nodes.Name))


def truth_of(test: nodes.Node, scope: TemplateVariables) -> bool | None:
    """Give the outcome of a test if constants decide it, and otherwise None."""
    match test:
        case nodes.Not():
            return None if (truth := truth_of(test.node, scope)) is None else not truth
        case nodes.And() | nodes.Or():
            truths, deciding = (
                {truth_of(test.left, scope), truth_of(test.right, scope)},
                isinstance(test, nodes.Or),
            )
            return deciding if deciding in truths else None if None in truths else not deciding
        case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne" as operator, expr=other)]):
            left, right = _constant(test.expr, scope), _constant(other, scope)
            return (
                (left == right) == (operator == "eq")
                if isinstance(left, str) and isinstance(right, str)
                else None
            )
    return None if (constant := _constant(test, scope)) is None else bool(constant)


def _constant(node: nodes.Node, scope: TemplateVariables) -> object:
    if isinstance(node, nodes.Const):
        return node.value
    found = scope.peek(node.name).constant if isinstance(node, nodes.Name) else None
    return found if isinstance(found, str | int) or found is NONE.constant else None


def depends_on_arguments(test: nodes.Node, scope: TemplateVariables) -> bool:
    """Whether a test uses a variable that does not come from the request, and so is the same for every XR."""
    names = [test] if isinstance(test, nodes.Name) else test.find_all(nodes.Name)
    return any(name.name in scope and not scope.peek(name.name).reads for name in names)
