"""What translated code calls to print, loop and find templates."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any, NoReturn

from fn_templating.data.values.marked import RequestText
from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.go.printing import sprint_value
from fn_templating.templates.go.types import NO_VALUE, Byte, GoInt, GoStruct, type_of


def show(value: Any) -> str:
    """Return the text that an action prints for a value."""
    kind = type(value)
    if kind is RequestText or kind is str:
        text: str = value
        return text
    if isinstance(value, dict | list | GoStruct):  # It may hold the request's strings, wherever it was made.
        return RequestText(sprint_value(value))
    return NO_VALUE if value is None else sprint_value(value)


def fail(message: str, hint: str | None = None) -> NoReturn:
    """Raise a fault that the translator found in the source, but that Go reports only if it is reached."""
    raise Fault(message, hint=hint)


def items(value: Any) -> Iterable[Any]:
    """What a range with no more than one variable visits. It is falsy if there is nothing."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return [item for _, item in sorted(value.items())]
    if value is None:
        return ()
    if isinstance(value, bytes):
        return map(Byte, value) if value else ()
    if isinstance(value, int) and not isinstance(value, bool):
        return map(type(value), range(value)) if value > 0 else ()
    raise Fault(f"range can't iterate over a value of type {type_of(value)}")


def pairs(value: Any) -> Iterable[tuple[Any, Any]]:
    """What a range with two variables visits. It is falsy if there is nothing."""
    if isinstance(value, dict):
        return sorted(value.items())
    visited = items(value)
    if isinstance(value, int):
        raise Fault("can't use a number to iterate over more than one variable")
    return zip(map(GoInt, count()), visited, strict=False) if visited else ()


def template_named(templates: Mapping[str, Callable[[Any], object]], name: str) -> Callable[[Any], object]:
    if name not in templates:
        raise Fault("error calling include: no template has that name", hint=did_you_mean(name, templates))
    return templates[name]


# Jinja has no assignment inside an expression, but Go has. So a variable that is set there is "boxed": it is an entry
# of a dict, which the functions below read and write. Where they take several keys, the first that is set is the
# variable (see variables.Slot.hides).


def store(boxes: dict[str, Any], key: str, value: Any) -> Any:
    boxes[key] = value
    return value


def load(boxes: dict[str, Any], *keys: str) -> Any:
    return boxes[_first_set(boxes, keys)]


def replace_variable(boxes: dict[str, Any], value: Any, *keys: str) -> Any:
    return store(boxes, _first_set(boxes, keys), value)


def forget(boxes: dict[str, Any], *keys: str) -> None:
    for key in keys:
        boxes.pop(key, None)


def _first_set(boxes: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in boxes:
            return key
    raise Fault("undefined variable: the expression that declares it did not run")


def apply(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def last_of(*values: Any) -> Any:
    return values[-1]
