"""Which of its arguments an operation may give, or hold in what it gives.

The tables only make that more exact. An operation that is in none of them may give any part of any argument.
"""

from fn_templating.templates.outline.aliases import NONE, Aliases, held, member, somewhere, union
from fn_templating.templates.outline.operations import Operation, constant_of

# Where the keys start, for operations that read a member of their first argument.
_READS = {"go.index": 1, "go.get": 1, "go.load": 1} | dict.fromkeys(
    ("go.read", "go.read_1", "go.read_2", "go.read_3"), 2
)
# These give something from inside such a part of the request, and so no other part of it.
_FROM_THE_REQUEST = {
    "go.getExtraResources": ("extraResources", "requiredResources"),
    "go.getExtraResourcesFromContext": ("context",),
}
_PICKS = ("and", "or", "tested", "default", "d", "go.default", "go.coalesce", "go.argument", "go.last_of")
LENGTHENING = ("+", "go.append", "go.push", "go.prepend", "go.concat")
_NEW_CONTAINERS = (
    *LENGTHENING,
    *".copy .keys .values merge list pick omit keys values".split(),
    *"go.list go.pick go.omit go.keys go.values go.pluck go.uniq go.compact go.without go.splitList".split(),
)
_DEEP_COPIES = ("deep_copy", "go.deepCopy", "go.getCompositeResource", "go.getComposedResource")


def result_of(
    applied: Operation, given: list[Aliases], by_keyword: dict[str, Aliases], every: Aliases
) -> Aliases:
    """given and by_keyword have the aliases of each argument, and every has them all."""
    name, keys = applied.name, [*map(constant_of, applied.arguments)]
    if given and (found := _member_read(name, keys, given)) is not None:
        return found | union(by_keyword.values())
    if name == "go.dict":
        return union(map(held, given[1::2], keys[::2]))
    if name in ("dict", "namespace"):
        return held(somewhere(union(given)), None) | union(map(held, by_keyword.values(), by_keyword))
    if name == "go.ternary":  # Its third argument is the test, which is never the result.
        return union(given[:2])
    if name in _NEW_CONTAINERS:
        return held(somewhere(every), None)
    return every if name in _PICKS else NONE if name in _DEEP_COPIES else somewhere(every)


def _member_read(name: str, keys: list[object], given: list[Aliases]) -> Aliases | None:
    """What an operation reads from its first argument, or None if it is not known to do only that."""
    if name == "go.read_argument":
        name, keys, given = "go.read", keys[2:], given[2:]
    if name in _READS:
        return member(given[0], *keys[_READS[name] :])
    if name in ("get", ".setdefault", ".pop"):
        return member(given[0], [*keys, None][1]) | union(given[2:])
    # A key with dots may be a path.
    if name == "dig" and all(isinstance(key, str) and "." not in key for key in keys[1:]):
        return member(given[0], *keys[1:])
    if name in _FROM_THE_REQUEST:
        return somewhere(union(member(given[0], part) for part in _FROM_THE_REQUEST[name]))
    return None
