"""Values that passed through indent or nindent, and so carry an indentation of their own."""

from typing import Any

from fn_templating.data import yaml
from fn_templating.data.values.data import TextLike, as_text
from fn_templating.templates.helpers.text import indent_lines


def yaml_text(value: object) -> str:
    """Write a value as Helm's toYaml does: with no line break at the end, unless that is part of its last string."""
    text = yaml.dump(value)
    return text if _ends_in_line_break(value) else text.removesuffix("\n")


def _ends_in_line_break(value: object) -> bool:
    while value and isinstance(value, dict | list | tuple):
        value = value[max(value, key=as_text)] if isinstance(value, dict) else value[-1]
    return isinstance(value, str) and value.endswith("\n")


class Indented(TextLike):
    """A value that went through `indent` or `nindent`.

    Inside a string, its lines after the first are shifted right by `shift`. Printed as a whole value, it is the
    original value with no indentation. With `as_yaml`, its text is the value written as YAML.
    """

    __slots__ = ("as_yaml", "asked", "shift", "value")

    def __init__(self, value: Any, shift: int, *, asked: bool, as_yaml: bool = False) -> None:
        self.value = value
        self.shift = shift
        # True if the template indented this value itself, and False if it indented a block that printed the value.
        self.asked = asked
        self.as_yaml = as_yaml

    def shifted(self, width: int) -> "Indented":
        return Indented(self.value, self.shift + width, asked=self.asked, as_yaml=self.as_yaml)

    def __str__(self) -> str:
        text = yaml_text(self.value) if self.as_yaml else as_text(self.value)
        return indent_lines(text, self.shift, first=False, blank=False)
