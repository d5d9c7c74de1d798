"""A Jinja template's variables. A loop's body has its own, and the branches of an if do not."""

from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from fn_templating.devtools.lint.flow import UNKNOWN, Value, either


@dataclass
class _Frame:
    variables: MutableMapping[str, Value]
    is_loop: bool = False
    # Where this loop set each variable that is of no use unless it outlives the loop.
    meant_to_last: dict[str, int] = field(default_factory=dict)
    accumulated: set[str] = field(default_factory=set)
    # Where loops that have ended set each variable.
    lost: dict[str, int] = field(default_factory=dict)
    set_at: dict[str, int] = field(default_factory=dict)


class TemplateVariables:
    def __init__(self, given: set[str] | None, outer: "TemplateVariables | None" = None) -> None:
        """given holds the names that may come from outside the file. None allows any."""
        self._given = given
        self._frames: list[_Frame] = [*(outer._frames if outer else ()), _Frame({})]

    def closure(self) -> "TemplateVariables":
        """What a macro that is defined here sees when it is called, which includes what is set below it."""
        return TemplateVariables(self._given, self)

    def __contains__(self, name: str) -> bool:
        return any(name in frame.variables for frame in self._frames)

    def names(self) -> list[str]:
        return [name for frame in self._frames for name in frame.variables]

    def may_be_given(self, name: str) -> bool:
        return self._given is None or name in self._given

    def peek(self, name: str) -> Value:
        return next((one.variables[name] for one in reversed(self._frames) if name in one.variables), UNKNOWN)

    def own(self) -> dict[str, Value]:
        return dict(self._frames[-1].variables)

    def read(self, name: str) -> int | None:
        """Note a use of name. If it misses what a loop set, the offset of that assignment."""
        for frame in reversed(self._frames):
            if name in frame.lost:
                return frame.lost[name]
            if name in frame.variables:
                if name not in frame.accumulated:
                    frame.meant_to_last.pop(name, None)
                break
        return None

    def assign(self, name: str, value: Value, offset: int, *, accumulates: bool = False) -> None:
        """With offset 0, it is not a set statement."""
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
        """One branch of an if. What it assigns is undone, and left in the map for merge."""
        frame, assigned = self._frames[-1], dict[str, Value]()
        before = frame.variables
        frame.variables = ChainMap(assigned, before)
        yield assigned
        frame.variables = before

    def merge(self, branches: list[dict[str, Value]]) -> None:
        for name in {name for branch in branches for name in branch}:
            before = [self.peek(name)] if name in self else []
            values = [value for one in branches for value in ([one[name]] if name in one else before)]
            self._frames[-1].variables[name] = values[0] if len(set(values)) == 1 else either(*values)
