"""Rendered output to documents."""

import re
from collections.abc import Callable

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.documents import go_text
from fn_templating.documents.document import Document
from fn_templating.documents.planner import Plan, Planner
from fn_templating.documents.scalars import Values
from fn_templating.documents.shape import Shape
from fn_templating.errors import Fault, LimitFault
from fn_templating.values.fragment import VALUE, Fragment

_split = re.compile("\n---(?=[\\s\x03]|$)").split
_PLAN_BYTES_PER_CHARACTER = 14
_PLAN_BYTES = 600

# Plans hold no values, only text that templates wrote, so calls can share them.
plans: Cache[tuple[str, str], Plan] = Cache(24 * limits.MIB)


def read_jinja(output: Fragment) -> list[Document]:
    return _read(output, "jinja", Planner)


def read_embedded(output: Fragment) -> list[Document]:
    return _read(output, "embedded", lambda shape: Planner(shape, is_resource=False))


def read_go(output: Fragment) -> list[Document]:
    return _read(go_text.pasted(output), "go", go_text.GoPlanner)


def _read(output: Fragment, dialect: str, planner: Callable[[Shape], Planner]) -> list[Document]:
    documents = []
    values, start = output.values, 0
    texts = _split("\n" + output.text)
    tick = limits.budget().tick
    for position, text in enumerate(texts, 1):
        if position < len(texts):
            text += "\n"  # The split took it, and a block scalar may keep it.
        own: Values | None = None
        plan = plans.get((dialect, text))
        if plan is None:
            try:
                plan = _plan(text, dialect, planner)
            except Fault as fault:
                if dialect != "go" or isinstance(fault, LimitFault):
                    raise
                end = start + text.count(VALUE)
                pasted = go_text.fully_pasted(text, values[start:end])
                plan, own = _plan(pasted.text, dialect, planner), pasted.values
        if own is None:
            end = start + plan.hole_count
            own = values[start:end]
        start = end
        document = plan.fill(own)
        if document.body is not None or document.absent or document.steering:
            documents.append(document)
        tick()
    return documents


def _plan(text: str, dialect: str, planner: Callable[[Shape], Planner]) -> Plan:
    weight = _PLAN_BYTES + len(text) * _PLAN_BYTES_PER_CHARACTER
    return plans.put((dialect, text), planner(Shape(text)).plan(), weight)
