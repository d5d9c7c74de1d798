"""A default that was printed in place of a value that waits."""

from typing import Any

from fn_templating.data.values.absent import Absent
from fn_templating.data.values.data import TextLike, as_text


class Defaulted(TextLike):
    """No decision rests on the absence, so it holds no deletions, unless it turns out to be part of a key."""

    __slots__ = ("absent", "value")

    def __init__(self, value: Any, absent: Absent) -> None:
        self.value = value
        self.absent = absent

    def __str__(self) -> str:
        self.absent.tested()
        return as_text(self.value)
