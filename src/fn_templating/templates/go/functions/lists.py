"""sprig's list functions."""

from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import check_size
from fn_templating.data.wire.decode import RequestList
from fn_templating.errors import Fault
from fn_templating.templates.go.functions.casts import items_of, to_int64, to_string, to_strings
from fn_templating.templates.go.functions.logic import deep_equal, identity
from fn_templating.templates.go.functions.table import table, with_must
from fn_templating.templates.go.types import NilList, StringList, kind_of
from fn_templating.templates.helpers.lists import batch
from fn_templating.templates.helpers.text import to_bytes


class ListOfLists(list[list[Any]]):
    """Go's [][]interface{}, which chunk gives."""

    __slots__ = ()
    go_type = "[][]interface {}"


def _items(value: Any) -> list[Any]:
    items = items_of(value)
    if items is None:
        hint = "if it may be missing, add | default list" if value is None else None
        raise Fault(f"expected a list, not {'nil' if value is None else kind_of(value)}", hint=hint)
    return items


def list_(*items: Any) -> list[Any]:
    return list(items)


def concat(*values: Any) -> Any:
    parts = [_items(value) for value in values]
    limits.reserve_items(sum(map(len, parts)))
    made: list[Any] = []
    for part in parts:
        made += part
    return made or NilList()


def append(value: Any, item: Any) -> Any:
    return concat(value, [item])


def prepend(value: Any, item: Any) -> Any:
    return concat([item], value)


def first(value: Any) -> Any:
    return next(iter(_items(value)), None)


def last(value: Any) -> Any:
    return next(reversed(_items(value)), None)


def rest(value: Any) -> list[Any]:
    items = _items(value)
    return items[1:] if items else NilList()


def initial(value: Any) -> list[Any]:
    items = _items(value)
    return items[:-1] if items else NilList()


def reverse(value: Any) -> list[Any]:
    return _items(value)[::-1]


def compact(value: Any) -> list[Any]:
    return list(filter(None, _items(value)))


def uniq(value: Any) -> list[Any]:
    firsts: dict[object, Any] = {}
    for item in _items(value):
        firsts.setdefault(identity(item), item)
    return list(firsts.values())


def without(value: Any, *unwanted: Any) -> list[Any]:
    known = set(map(identity, unwanted))
    return [item for item in _items(value) if identity(item) not in known]


def has(wanted: Any, value: Any) -> bool:
    return value is not None and any(deep_equal(wanted, item) for item in _items(value))


def slice_(value: Any, *bounds: Any) -> Any:
    size = len(_items(value))
    if not size:
        return None
    start = to_int64(bounds[0]) if bounds else 0
    end = to_int64(bounds[1]) if len(bounds) > 1 else size
    if not 0 <= start <= end <= size:
        raise Fault("slice index out of bounds")
    return value[start:end] if isinstance(value, RequestList) else type(value)(value[start:end])


def chunk(size: int, value: Any) -> ListOfLists:
    return ListOfLists(batch(_items(value), size))


def sort_alpha(value: Any) -> StringList:
    if not isinstance(value, list | bytes):
        return StringList([to_string(value)])
    texts = to_strings(value)
    check_size(texts)
    texts.sort(key=to_bytes)  # As in Go, a list that already holds strings is itself sorted.
    return texts


FUNCTIONS = table(list_, concat, sort_alpha, tuple=list_) | with_must(
    table(
        *(append, prepend, first, last, rest, initial, reverse, compact, uniq, without, has, slice_, chunk),
        push=append,
    )
)
