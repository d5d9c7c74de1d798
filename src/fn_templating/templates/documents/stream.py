"""Splits a template's output into documents, and fills each one's plan, which is made or found in the cache."""

import re
from typing import NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.values.absent import Path
from fn_templating.data.values.fragment import VALUE, Fragment
from fn_templating.data.yaml import tree
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.documents import folding, go_text
from fn_templating.templates.documents.document import Document
from fn_templating.templates.documents.planner import Plan, Planner
from fn_templating.templates.documents.shape import PLACEHOLDER_START, Shape

_split = re.compile("\n---(?=[\\s\x03]|$)").split
_PLAN_BYTES_PER_CHARACTER = 13
_PLAN_BYTES = 600

# Plans hold no values, only text that templates wrote, so calls can share them.
plans: Cache[tuple[object, str], Plan | folding.FoldedPlan] = Cache(18 * limits.MIB)


class _Reading(NamedTuple):
    """The rules by which text is read. They are part of the cache's key, since the same text can be read by several."""

    planner: type[Planner]
    is_resource: bool = True


_JINJA, _GO = _Reading(Planner), _Reading(go_text.GoPlanner)


def read_jinja(output: Fragment) -> list[Document]:
    return _read(output, _JINJA)


def read_embedded(output: Fragment) -> list[Document]:
    """Read the output of a Jinja block or macro as plain data, whose documents are not resources."""
    return _read(output, _Reading(Planner, is_resource=False))


def read_go(pasted: Fragment) -> list[Document]:
    """Read the output of a Go template, once `go_text.pasted` has put its printed text in place."""
    return _read(pasted, _GO)


def count(output: Fragment) -> int:
    """Count the documents in the output, including empty ones."""
    return len(_split("\n" + output.text))


def _read(output: Fragment, reading: _Reading) -> list[Document]:
    documents = []
    values, start = output.values, 0
    # The split takes each document's last line break, which Shape puts back.
    texts = _split("\n" + output.text.removesuffix("\n"))
    previous: str | None = None
    for number, text in enumerate(texts):
        try:
            if text != previous:  # Passes of a loop mostly give the same text, and comparing beats hashing.
                plan, previous = plans.get((reading, text)) or _new_plan(text, reading), text
        except Fault as fault:
            if reading is not _GO or isinstance(fault, LimitFault):
                raise
            end = start + text.count(VALUE)
            pasted = go_text.fully_pasted(text, values[start:end])
            document = _plain_plan(pasted.text, reading).fill(pasted.values)
        else:
            end = start + plan.hole_count
            document = plan.fill(values[start:end])
        start = end
        if document.body is not None or document.absent or document.directives:
            document.number, document.text_with_marks = number, text
            documents.append(document)
    return documents


def lineno_of(document: Document, path: Path) -> int:
    """Find the template line that wrote a field of a document, or that printed the value which holds the field."""
    shape, lineno = Shape(document.text_with_marks), document.lineno
    try:
        nodes = shape.parse()
    except tree.YamlFault:  # Go's output may be YAML only once every value is pasted in.
        return lineno
    for step in path:
        node = nodes[0] if nodes else None
        if isinstance(node, tree.Sequence) and isinstance(step, int) and step < len(node.children):
            lineno, nodes = shape.lineno(tree.line_of(node.children[step])), [node.children[step]]
            continue
        if not isinstance(node, tree.Mapping):
            break
        keys = [(key, value) for key, value in node.pairs() if isinstance(key, tree.Scalar)]
        spelled = [pair for pair in keys if pair[0].value == step]
        printed = [pair for pair in keys if PLACEHOLDER_START in pair[0].value or tree.is_merge_key(pair[0])]
        if not (found := spelled or printed):
            break
        lineno, nodes = shape.lineno(tree.line_of(found[-1][0])), [found[-1][1]]
    return lineno


def _new_plan(text: str, reading: _Reading) -> Plan | folding.FoldedPlan:
    of_item = reading._replace(is_resource=False)
    plan = folding.folded(
        text + "\n",
        lambda outer: _plain_plan(outer[:-1], reading),
        lambda item: _plain_plan(item[:-1], of_item),
    )
    if plan is None:
        return _plain_plan(text, reading)
    plans.put((reading, text), plan, _PLAN_BYTES + 4 * len(text))
    return plan


def _plain_plan(text: str, reading: _Reading) -> Plan:
    plan = plans.get((reading, text))
    if not isinstance(plan, Plan):
        plan = reading.planner(Shape(text), is_resource=reading.is_resource).plan()
        plans.put((reading, text), plan, _PLAN_BYTES + len(text) * _PLAN_BYTES_PER_CHARACTER)
    return plan
