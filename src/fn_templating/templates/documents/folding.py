"""Plans the items of a looped list one by one, apart from the document around them.

A loop with a branch in it gives a different text for every mix of items, so a plan of the whole document would
rarely be used twice. But there are only a few kinds of item, and the text around the list stays the same. So the
list is "folded" into one hole of the outer document, and each kind of item gets a plan of its own.
"""

import re
from collections.abc import Callable

from fn_templating.data.values import fragment
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.documents.containers import FilledItems
from fn_templating.templates.documents.document import Document
from fn_templating.templates.documents.planner import Plan
from fn_templating.templates.documents.scalars import Values

_LIST = re.compile(r"^( *)- .*\n(?:\1[- ] .*\n|\1 .*\n| *\n)*", re.MULTILINE)
# Anchors tie one part of a document to another, and wait() belongs to the whole.
_NOT_SEPARABLE = re.compile(r"[&*][\w\x01]|\x07")
_FEWEST_ITEMS = 4

# A plan, and where its values start and end among those of the document.
_Part = tuple[Plan, int, int]


class FoldedPlan:
    """The plan of a document whose long lists were planned item by item. It is filled like a Plan."""

    __slots__ = ("_lists", "_outer", "hole_count")

    def __init__(self, outer: Plan, lists: list[list[_Part]], hole_count: int) -> None:
        self._outer = outer
        self._lists = lists
        self.hole_count = hole_count

    def fill(self, values: Values) -> Document:
        document, outer_values, position = Document(self._outer.lineno), list[object](), 0
        for parts in self._lists:
            items = FilledItems()
            for plan, start, end in parts:
                if type(item := plan.root.fill(values[start:end], document)) is list:
                    items += item
            outer_values += (*values[position : parts[0][1]], items)
            position = parts[-1][2]
        return self._outer.fill((*outer_values, *values[position:]), document)


def folded(
    text: str, plan_whole: Callable[[str], Plan], plan_item: Callable[[str], Plan]
) -> FoldedPlan | None:
    """Plan a document with its looped lists folded.

    Returns None if it has no such list, or if the parts might read differently apart than they do together.
    """
    if text.count("- ") < _FEWEST_ITEMS or _NOT_SEPARABLE.search(text):
        return None
    pieces, lists, numbers = list[str](), list[list[_Part]](), set[int]()
    position = holes = outer_holes = 0
    try:
        for found in _LIST.finditer(text):
            margin = found[1]
            items = re.split(f"^(?={margin}- )", found[0], flags=re.MULTILINE)[1:]
            if len(items) < max(_FEWEST_ITEMS, 2 * len(set(items)) - 2):
                continue
            before = text[position : found.start()]
            count = len(fragment.HOLE_MARK.findall(before))
            numbers.add(outer_holes + count)
            holes, outer_holes, position = holes + count, outer_holes + count + 1, found.end()
            pieces += before, margin, fragment.mark(fragment.SPREAD_LIST, 0), "\n"
            lists.append([])
            for plan in map(plan_item, items):
                lists[-1].append((plan, holes, holes + plan.hole_count))
                holes += plan.hole_count
        if not lists:
            return None
        outer = plan_whole("".join((*pieces, text[position:])))
    except LimitFault:
        raise
    except Fault:
        return None  # Planning the whole gives the true message, if there is a fault at all.
    # What looked like a list may have been lines of a block scalar. The outer plan then has no list in that place.
    if not numbers <= outer.spread_lists:
        return None
    return FoldedPlan(outer, lists, holes + outer.hole_count - outer_holes)
