"""Which maps and lists an expression may give, named by the variables that they can be reached from.

After `{% set pair = {"left": state.ids} %}`, the value of `pair` holds what is at the path `ids` of `state`, under the
key "left". So `pair.left` is an alias of `state.ids`, and a change to one is a change to the other.
"""

from collections.abc import Iterable
from typing import NamedTuple

from fn_templating.templates.outline.operations import Variable

# None stands for any key.
Keys = tuple[object, ...]
_DEEPEST_PATH = 8


class Alias(NamedTuple):
    """A value that may be, or may hold, what is at a path of a variable."""

    # None for a variable that cannot be reached, such as one of another file.
    variable: Variable | None
    path: Keys = ()
    # False if it may also be anywhere below that path.
    is_exact: bool = True
    # The keys of the new containers that it was put in, outermost first.
    held_under: Keys = ()


Aliases = frozenset[Alias]
NONE: Aliases = frozenset()
UNREACHABLE: Aliases = frozenset([Alias(None)])


def union(groups: Iterable[Aliases]) -> Aliases:
    return NONE.union(*groups)


def member(aliases: Aliases, *keys: object) -> Aliases:
    """The aliases of what is under these keys of a value."""
    for key in keys:
        aliases = frozenset(filter(None, (_member(alias, key) for alias in aliases)))
    return aliases


def _member(alias: Alias, key: object) -> Alias | None:
    if alias.held_under:
        fits = key is None or alias.held_under[0] in (None, key)
        return alias._replace(held_under=alias.held_under[1:]) if fits else None
    if not alias.is_exact or len(alias.path) >= _DEEPEST_PATH:
        return alias._replace(is_exact=False)
    # Below a key that is not known, only the depth matters. Forgetting the rest keeps the number of paths small.
    return alias._replace(path=(*alias.path, None if None in alias.path else key))


def held(aliases: Aliases, *keys: object) -> Aliases:
    """The aliases of a new container that has the value under these keys."""
    return frozenset(
        alias._replace(held_under=(*keys, *alias.held_under)[:_DEEPEST_PATH]) for alias in aliases
    )


def somewhere(aliases: Aliases) -> Aliases:
    """The aliases of a value that may be any part of this one, or may hold any part."""
    return frozenset(Alias(alias.variable, alias.path, is_exact=False) for alias in aliases)


class Stored:
    """What a branch has put in maps and lists so far. After `l.append(c)`, a change to `l[0]` may be one to `c`."""

    def __init__(self) -> None:
        self._inside: dict[Variable | None, Aliases] = {}

    def put(self, containers: Aliases, key: object, value: Aliases) -> None:
        for one in containers:
            if value and not one.held_under:
                inside = held(value if one.is_exact else somewhere(value), *one.path, key)
                self._inside[one.variable] = self._inside.get(one.variable, NONE) | inside

    def including(self, aliases: Aliases) -> Aliases:
        """These aliases, and those of all that was put where they lead."""
        new = aliases
        while new := union(map(self._put_at, new)) - aliases:
            aliases |= new
        return aliases

    def _put_at(self, alias: Alias) -> Aliases:
        found = member(self._inside.get(alias.variable, NONE), *alias.path)
        if alias.held_under:
            return held(somewhere(found), None)
        return found if alias.is_exact else somewhere(found)
