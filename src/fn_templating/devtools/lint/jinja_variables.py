"""Keeps track of a Jinja template's variables. A loop's body has a scope of its own, and an `if` does not.

It also finds assignments that are lost, as when a loop sets `total = total + 1` and `total` is read after the loop.
"""

from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from fn_templating.devtools.lint.flow import UNKNOWN, Value, either


@dataclass
class _Frame:
    """The variables of one scope, such as a file, a macro's body or a loop's body."""

    variables: MutableMapping[str, Value]
    is_loop: bool = False
    # These are the offsets where this loop set variables that it has not used since, so they seem meant to outlive
    # it.
    meant_to_last: dict[str, int] = field(default_factory=dict)
    # These variables were set from their own value, as a sum is. Reading one inside the loop does not count as a use.
    accumulated: set[str] = field(default_factory=set)
    # These are the offsets where loops that have ended set variables, which were lost with those loops.
    lost: dict[str, int] = field(default_factory=dict)
    set_at: dict[str, int] = field(default_factory=dict)


class TemplateVariables:
    """The variables that are in scope at one place, with what is known of their values."""

    def __init__(self, given: set[str] | None, outer: "TemplateVariables | None" = None) -> None:
        """`given` holds the names that may come from outside the file. None means that any name may."""
        self._given = given
        self._frames: list[_Frame] = [*(outer._frames if outer else ()), _Frame({})]

    def closure(self) -> "TemplateVariables":
        """Give the scope of a macro that is defined here. It also sees the variables that are set below the macro."""
        return TemplateVariables(self._given, self)

    def __contains__(self, name: str) -> bool:
        return any(name in frame.variables for frame in self._frames)

    def names(self) -> list[str]:
        return [name for frame in self._frames for name in frame.variables]

    def may_be_given(self, name: str) -> bool:
        return self._given is None or name in self._given

    def peek(self, name: str) -> Value:
        """Give a variable's value without counting that as a use."""
        return next((one.variables[name] for one in reversed(self._frames) if name in one.variables), UNKNOWN)

    def own(self) -> dict[str, Value]:
        return dict(self._frames[-1].variables)

    def read(self, name: str) -> int | None:
        """Note a use of a variable. If a loop that has ended set it in vain, give the offset of that assignment."""
        for frame in reversed(self._frames):
            if name in frame.lost:
                return frame.lost[name]
            if name in frame.variables:
                if name not in frame.accumulated:
                    frame.meant_to_last.pop(name, None)
                break
        return None

    def assign(self, name: str, value: Value, offset: int, *, accumulates: bool = False) -> None:
        """Set a variable. `offset` is the place of its `set` statement, or 0 if something else binds it."""
        frame = self._frames[-1]
        if frame.is_loop and offset and (name not in frame.variables or name in frame.meant_to_last):
            frame.set_at[name] = frame.meant_to_last[name] = offset
            if accumulates:
                frame.accumulated.add(name)
        frame.variables[name] = value
        frame.lost.pop(name, None)

    @contextmanager
    def nested(self, variables: dict[str, Value], *, is_loop: bool = False) -> Iterator[None]:
        self._frames.append(frame := _Frame(variables, is_loop))
        yield
        self._frames.pop()
        # A loop that sets a variable and then uses it may only be reusing the name of an outer one.
        lost = {
            name: at for name, at in frame.set_at.items() if name in frame.meant_to_last or name not in self
        }
        if is_loop:
            self._frames[-1].lost |= {n: at for n, at in frame.lost.items() if n not in variables} | lost

    @contextmanager
    def alternative(self) -> Iterator[dict[str, Value]]:
        """Read one branch of an `if`. What it assigns is undone afterwards, and left in the yielded map for `merge`."""
        frame, assigned = self._frames[-1], dict[str, Value]()
        before = frame.variables
        frame.variables = ChainMap(assigned, before)
        yield assigned
        frame.variables = before

    def merge(self, branches: list[dict[str, Value]]) -> None:
        """After an `if`, give each variable that a branch assigned a value that covers all the branches."""
        for name in {name for branch in branches for name in branch}:
            before = [self.peek(name)] if name in self else []
            values = [value for one in branches for value in ([one[name]] if name in one else before)]
            self._frames[-1].variables[name] = values[0] if len(set(values)) == 1 else either(*values)
