"""Wraps every helper, so that a helper's own code deals only with ordinary values.

The wrapper passes absence on, turns a macro's output into plain text, holds the result to the limits, and turns
Python's errors into faults that name the helper. For example:

    "a" | upper                  "A"
    xr.spec.missing | upper      An absent value. `upper` is not called.
    some_macro() | upper         `upper` is given the macro's text as a plain string.
    "a" | upper(1)               The fault "upper: too many positional arguments".

An absent result also records whether data that was present went into it, as in `zones | union(xr.spec.missing)`.
Looping over that is a fault, because taking it for empty would delete the resources that `zones` gives.
"""

import functools
import inspect
from collections.abc import Iterable, Iterator
from typing import Any

from jinja2 import TemplateRuntimeError
from jinja2.utils import Cycler

from fn_templating import limits
from fn_templating.data.values.absent import Absent, AbsentUsed, Lost, carried, lost_with
from fn_templating.data.values.data import is_left_out, real, type_name
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.marked import Traced
from fn_templating.data.values.written import remembering
from fn_templating.data.wire.decode import Sourced, derived
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import H, Helper, Operands
from fn_templating.templates.jinja_internals import passed_argument

_BAD_ARGUMENTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, TemplateRuntimeError)
_SPECIAL = frozenset((Absent, Fragment))
_HIDDEN_PARAMETERS = ("context", "self", "args", "kwargs")
_SMALL = 256
# These helpers and methods turn text into the members of a list or a map.
_SPLITTING = frozenset(
    """from_json from_yaml from_yaml_all list partition regex_find_all regex_split rpartition rsplit split
    splitlines""".split()
)


def sees_everything(helper: H) -> H:
    """Mark a helper that deals with absent values and macro output itself, and so is given them unchanged."""
    helper.sees_everything = True  # type: ignore[attr-defined]
    return helper


def wrapped(name: str, helper: Helper) -> Helper:
    """Wrap a helper. `name` is what faults call it."""
    wants_plain = not getattr(helper, "sees_everything", False)
    which = getattr(helper, "operands", Operands.FIRST)
    # Jinja passes its context to some helpers, before what the template gave.
    first = 1 if passed_argument(helper) else 0
    is_ordinary = _SPECIAL.isdisjoint

    @functools.wraps(helper)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            is_one_text = len(args) == 1 and not kwargs and type(args[0]) is str
            if wants_plain and not is_one_text and not is_ordinary(map(type, (*args, *kwargs.values()))):
                args, kwargs = tuple(map(real, args)), {key: real(value) for key, value in kwargs.items()}
                args = _without_left_out(args, which)
                if (absent := _absent_argument(name, args, kwargs, first, which)) is not None:
                    return result_of(name, absent)
            result = helper(*args, **kwargs)
            if args and type(args[0]) is not str and type(result) is str and isinstance(args[0], Traced):
                result = remembering(args[0], result)
            if type(result) is str and len(result) < _SMALL:
                return result
            result = _bounded(result)
            return _empty_list_from(args) if wants_plain and type(result) is list and not result else result
        except AbsentUsed as used:
            return result_of(name, carried((used.absent,), _lost(args[first:], which)))
        except Fault as fault:
            if wants_plain and not isinstance(fault, LimitFault) and fault.helper != name:
                fault.message, fault.helper = f"{name}: {fault.message}", name
            raise
        except _BAD_ARGUMENTS as error:
            raise _misuse(name, helper, args, kwargs, error) from error

    return call


def is_blank(value: object) -> bool:
    """Say whether a value is the result of an `if` with no `else`, which prints nothing inside a string."""
    return type(value) is Absent and value.is_blank


def result_of(name: str, absent: Any) -> Any:
    """Give the result of the helper or method `name` when one of its arguments is absent.

    If present text went into the absent value and the helper would have split it, what is lost now counts as
    members.
    """
    return carried((absent,), Lost.MEMBERS) if name in _SPLITTING and absent.lost else absent


def _without_left_out(args: tuple[Any, ...], which: Operands) -> tuple[Any, ...]:
    """Put an empty map or list in place of each optional absent operand that the helper can do without."""
    present = [arg for arg in args if not is_left_out(arg)]
    if which is Operands.COMBINED and present:
        return tuple(
            ({} if isinstance(present[0], dict) else []) if is_left_out(arg) else arg for arg in args
        )
    if which is Operands.REDUCED:
        return (*args[:1], *([] if is_left_out(arg) else arg for arg in args[1:]))
    return args


def _absent_argument(
    name: str, args: tuple[Any, ...], kwargs: dict[str, Any], first: int, which: Operands
) -> Absent | None:
    """The absent value that takes the place of the call's result, or None if the helper can run."""
    given = (*args, *kwargs.values())
    if name == "format":  # In a format, an `if` with no `else` prints nothing.
        given = (*given[:1], *(arg for arg in given[1:] if not is_blank(arg)))
    return carried(given, _lost(args[first:], which)) if Absent in map(type, given) else None


def _lost(args: tuple[Any, ...], which: Operands) -> Lost:
    """Say what present data is lost when a call with these arguments gives an absent value."""
    if which in (Operands.FIRST, Operands.REDUCED):
        return lost_with(args[:1])
    if which is Operands.AFTER_FIRST:
        return max(lost_with(args[1:]), literal_in(args[:1]))
    return lost_with(args)


def literal_in(parts: Iterable[object]) -> Lost:
    """Say that literal text is lost if any of the parts is a string that is not empty."""
    return Lost.LITERAL if any(isinstance(part, str) and part for part in parts) else Lost.NOTHING


def _bounded(result: Any) -> Any:
    """Hold a result to the limits, and turn an iterator or a range into a list."""
    if isinstance(result, str):
        limits.reserve(len(result))
    elif type(result) in (list, dict, tuple):
        limits.reserve_items(len(result))
    elif (hasattr(result, "__next__") and not isinstance(result, Cycler)) or type(result) is range:
        return _listed(result)
    return result


def _empty_list_from(args: tuple[Any, ...]) -> Any:
    """Make an empty result remember the request data that it was taken from.

    If nothing in a resource matches a filter, reading the first match then waits, as for any field that it lacks.
    """
    source = next((arg for arg in args if isinstance(arg, Sourced)), None)
    return [] if source is None else derived([], source)


def _listed(items: Iterator[Any] | range) -> list[Any]:
    made: list[Any] = []
    for item in items:
        made.append(item)
        if not len(made) % _SMALL:
            limits.reserve_items(len(made))
    return made


def _misuse(
    name: str, helper: Helper, args: tuple[Any, ...], kwargs: dict[str, Any], error: Exception
) -> Fault:
    """Make the fault for bad arguments. It names only types, as Python's own message may quote a secret."""
    if isinstance(error, TemplateRuntimeError):
        return Fault(f"{name}: {error.message}", helper=name)
    try:
        signature = inspect.signature(helper)
        signature.bind(*args, **kwargs)
    except TypeError as mismatch:
        known = [word for word in signature.parameters if word.lstrip("_") not in _HIDDEN_PARAMETERS]
        return Fault(
            f"{name}: {mismatch}", hint=f"its parameters are {', '.join(known) or 'none'}", helper=name
        )
    except ValueError:  # Some built-in methods have no signature.
        pass
    given = args[1:] if passed_argument(helper) else args
    return Fault(
        f"{name} cannot work with {', '.join(map(type_name, (*given, *kwargs.values()))) or 'no arguments'}",
        helper=name,
    )
