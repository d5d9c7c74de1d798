"""Lists

An `attribute` is a key of each item, or a dotted path such as `metadata.name`.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.values.absent import Absent, AbsentUsed
from fn_templating.data.values.data import check_size, is_left_out, plain, to_json_text
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import Operands, as_list, members, operands, table


class Group(NamedTuple):
    """One group that `groupby` gives: the value that its items share, and those items."""

    grouper: Any
    list: list[Any]


def list_(value: Any) -> list[Any]:
    """Make a list of a list's items, a map's keys or a string's characters.

    {{ "ab" | list }} -> ["a", "b"]
    """
    if isinstance(value, str):
        return list(value)
    return list(as_list(value))


@operands(Operands.AFTER_FIRST)
def range_(*bounds: int) -> list[int]:
    """Count up to a stop, which is left out: `range(stop)` or `range(start, stop, step)`.

    {{ range(3) }} -> [0, 1, 2]
    {{ range(10, 0, -5) }} -> [10, 5]
    """
    if not 1 <= len(bounds) <= 3 or bounds[2:] == (0,):
        raise Fault("expected a stop, or a start, a stop and a step that is not 0")
    if max(map(abs, bounds)) > 2**64:
        raise LimitFault("the bounds pass the limit of 64 bits")
    numbers = range(*bounds)
    limits.reserve_items(len(numbers[: limits.budget().limits.items + 1]))
    return list(numbers)


def flatten(items: list[Any], levels: int | None = None) -> list[Any]:
    """Replace lists inside a list by their items, at every depth or for so many `levels`.

    {{ [1, [2, [3]]] | flatten }} -> [1, 2, 3]
    {{ [1, [2, [3]]] | flatten(1) }} -> [1, 2, [3]]
    """
    depth = 0
    while (levels is None or depth < levels) and any(isinstance(item, list | tuple) for item in items):
        depth += 1
        limits.check_depth(depth)
        nested = [item if isinstance(item, list | tuple) else (item,) for item in items]
        limits.reserve_items(sum(map(len, nested)))
        items = [item for inner in nested for item in inner if not is_left_out(item)]
    return list(items)


def compact(items: list[Any]) -> list[Any]:
    """Leave out nulls and empty strings; `0` and `false` stay.

    {{ ["a", "", none, 0] | compact }} -> ["a", 0]
    """
    return [item for item in items if item is not None and not (isinstance(item, str) and not item)]


def _comparable(items: list[Any], attribute: str | None, case_sensitive: bool) -> list[Any]:
    """Return the key that each item is compared by. A comparison cannot be interrupted, so their size is checked."""
    keys = members(items, attribute)
    check_size(keys)
    return keys if case_sensitive else [key.lower() if isinstance(key, str) else key for key in keys]


def _identity(value: Any) -> Hashable:
    if isinstance(value, str):
        return value
    return (str(value) if type(value) is int else to_json_text(value),)


def unique(items: list[Any], case_sensitive: bool = True, attribute: str | None = None) -> list[Any]:
    """Keep the first of each set of equal items.

    Unlike Jinja's own, it takes maps too, and tells `a` from `A` unless asked not to.

        {{ ["b", "a", "b", "A"] | unique }} -> ["b", "a", "A"]
        {{ [{"a": 1}, {"a": 1}] | unique }} -> [{"a": 1}]
    """
    firsts: dict[Hashable, Any] = {}
    for key, item in zip(_comparable(items, attribute, case_sensitive), items, strict=True):
        firsts.setdefault(_identity(key), item)
    return list(firsts.values())


def _filtered(items: list[Any], others: list[Any], keep_shared: bool) -> list[Any]:
    known = set(map(_identity, _comparable(others, None, True)))
    return [item for item in _comparable(items, None, True) if (_identity(item) in known) == keep_shared]


@operands(Operands.REDUCED)
def difference(items: list[Any], others: list[Any]) -> list[Any]:
    """Keep the items that are not among `others`.

    {{ ["a", "b", "c"] | difference(["b"]) }} -> ["a", "c"]
    """
    return _filtered(items, others, keep_shared=False)


@operands(Operands.COMBINED)
def union(*lists: list[Any]) -> list[Any]:
    """The items of all the lists, each once.

    {{ ["a", "b"] | union(["b", "c"]) }} -> ["a", "b", "c"]
    """
    limits.reserve_items(sum(map(len, lists)))
    return unique([item for items in lists for item in items])


def intersect(items: list[Any], others: list[Any]) -> list[Any]:
    """Keep the items that are also among `others`.

    {{ ["a", "b", "c"] | intersect(["c", "a"]) }} -> ["a", "c"]
    """
    return _filtered(items, others, keep_shared=True)


def _order(keys: list[Any], reverse: bool = False) -> list[int]:
    keys = [plain(key) if isinstance(key, list | tuple) else key for key in keys]
    try:
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    except TypeError as error:
        raise Fault(
            "only numbers, or only strings, can be put in order", hint="for maps, name an attribute"
        ) from error


def sort(
    items: list[Any], reverse: bool = False, case_sensitive: bool = False, attribute: str | None = None
) -> list[Any]:
    """Sort a list, by its items or by one or more attributes with commas between them.

    {{ ["b", "C", "a"] | sort }} -> ["a", "b", "C"]
    {{ [{"n": 1}, {"n": 2}] | sort(attribute="n", reverse=true) }} -> [{"n": 2}, {"n": 1}]
    """
    for path in [None] if attribute is None else reversed(attribute.split(",")):
        items = [items[index] for index in _order(_comparable(items, path, case_sensitive), reverse)]
    return items


def dictsort(
    mapping: dict[str, Any], case_sensitive: bool = False, by: str = "key", reverse: bool = False
) -> list[Any]:
    """List a map's pairs, sorted by `key` or by `value`.

    {{ {"b": 1, "a": 2} | dictsort }} -> [["a", 2], ["b", 1]]
    """
    if by not in ("key", "value"):
        raise Fault('by must be "key" or "value"')
    return sort(list(mapping.items()), reverse, case_sensitive, "0" if by == "key" else "1")


def groupby(
    items: list[Any], attribute: str, default: Any = None, case_sensitive: bool = False
) -> list[Group]:
    """Group items by an attribute, into sorted pairs of its value (`grouper`) and the items (`list`).

    {{ [{"z": "b"}, {"z": "a"}] | groupby("z") }} -> [["a", [{"z": "a"}]], ["b", [{"z": "b"}]]]
    """
    groupers = []
    for item in items:
        try:
            groupers += members([item], attribute)
        except AbsentUsed:
            if default is None:
                raise
            groupers.append(default)
    keys = _comparable(groupers, None, case_sensitive)
    groups: dict[Hashable, Group] = {}
    for index in _order(keys):
        groups.setdefault(_identity(keys[index]), Group(groupers[index], [])).list.append(items[index])
    return list(groups.values())


def _extreme(values: tuple[Any, ...], largest: bool, case_sensitive: bool, attribute: str | None) -> Any:
    items = as_list(values[0] if len(values) == 1 else values)
    if not items:
        return Absent(f"the {'largest' if largest else 'smallest'} item of an empty list")
    return sort(items, largest, case_sensitive, attribute)[0]


def min_(*values: Any, case_sensitive: bool = False, attribute: str | None = None) -> Any:
    """The smallest item of a list, or of several arguments.

    {{ [3, 1, 2] | min }} -> 1
    {{ min(5, 3) }} -> 3
    """
    return _extreme(values, False, case_sensitive, attribute)


def max_(*values: Any, case_sensitive: bool = False, attribute: str | None = None) -> Any:
    """The largest item of a list, or of several arguments.

    {{ [3, 1, 2] | max }} -> 3
    {{ 0 | max(1) }} -> 1
    """
    return _extreme(values, True, case_sensitive, attribute)


def batch(items: list[Any], size: int, fill_with: Any = None) -> list[list[Any]]:
    """Cut a list into lists of `size` items, the last one filled up if `fill_with` is given.

    {{ [1, 2, 3] | batch(2) }} -> [[1, 2], [3]]
    {{ [1, 2, 3] | batch(2, 0) }} -> [[1, 2], [3, 0]]
    """
    if size < 1:
        raise Fault("the size must be at least 1")
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    if batches and fill_with is not None:
        limits.reserve_items(size)
        batches[-1] += [fill_with] * (size - len(batches[-1]))
    return batches


def slice_(items: list[Any], slices: int, fill_with: Any = None) -> list[list[Any]]:
    """Cut a list into so many lists, the shorter ones filled up if `fill_with` is given.

    For a part of a list, write `items[1:3]`.

        {{ [1, 2, 3] | slice(2) }} -> [[1, 2], [3]]
    """
    if slices < 1:
        raise Fault("there must be at least 1 slice")
    limits.reserve_items(slices)
    size, longer = divmod(len(items), slices)
    starts = [number * size + min(number, longer) for number in range(slices + 1)]
    filler = [fill_with] if fill_with is not None and longer else []
    return [items[starts[n] : starts[n + 1]] + (filler if n >= longer else []) for n in range(slices)]


@operands(Operands.ALL)
def zip_(*lists: list[Any]) -> list[list[Any]]:
    """Pair up the items of several lists, as far as the shortest goes.

    {{ ["a", "b"] | zip([1, 2]) }} -> [["a", 1], ["b", 2]]
    """
    limits.reserve_items(len(lists) * min(map(len, lists), default=0))
    return [list(row) for row in zip(*lists, strict=False)]


@operands(Operands.ALL)
def product(*lists: list[Any]) -> list[list[Any]]:
    """Every way to take one item from each list.

    {{ ["a", "b"] | product([1, 2]) }} -> [["a", 1], ["a", 2], ["b", 1], ["b", 2]]
    """
    rows: list[list[Any]] = [[]]
    for width, items in enumerate(lists, 1):
        limits.reserve_items(len(rows) * len(items) * width)
        rows = [[*row, item] for row in rows for item in items]
    return rows


HELPERS = table(
    list_,
    range_,
    flatten,
    compact,
    unique,
    difference,
    union,
    intersect,
    sort,
    dictsort,
    groupby,
    min_,
    max_,
    batch,
    slice_,
    zip_,
    product,
)
