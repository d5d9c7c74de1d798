"""Converts the head of a range to a for tag.

Go ranges over lists, maps and numbers alike, but Jinja must be told which. Where no schema says, the names decide.
"""

import re

from fn_templating.data.kube.schemas import member_schema
from fn_templating.devtools.convert.go import request
from fn_templating.devtools.convert.go.forms import EncodedValues, Items, Resources, is_call
from fn_templating.devtools.convert.go.pipelines import Pipelines
from fn_templating.devtools.convert.go.variables import Declared
from fn_templating.devtools.convert.jinja.containers import described, last_word, list_of, member
from fn_templating.devtools.convert.jinja.defaults import unguarded
from fn_templating.devtools.convert.jinja.expression import Expr, Facts, Kind, spell, variable
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.statements import for_code
from fn_templating.templates.go import nodes

_INDEX = re.compile(r"\$([ijn]\d?|idx|index|\w+(Index|Idx))")
_OFTEN_MAPS = re.compile(r"(?i:tags|labels|annotations|data)$|Map$")


def _singular(word: str) -> str:
    one = re.sub(r"ies$", "y", re.sub(r"(?<=ss)es$|(?<![sue])s$|(?<=[^i]e)s$", "", word))
    return one if one and one != word else "item"


def header(node: nodes.Range, items: Expr, pipelines: Pipelines, findings: Findings) -> str:
    """Bind the loop's variables and the dot, and return the code of the for tag."""
    (branch,) = node.branches
    if branch.pipeline.assigns:
        raise Unconvertible("a range that assigns to existing variables cannot be converted", hint="use :=")
    declared = [pipelines.variables[variable] for variable in branch.pipeline.variables]
    index = declared[0] if len(declared) == 2 and declared[0].reads else None
    kind, whole = _kind_of(items, declared, findings), unguarded(items)
    items = request.bare(whole)
    name = pipelines.new_name(declared[-1].name if declared else _singular(last_word(items)))
    if kind in (Kind.LIST, Kind.INT):
        key, code = _loop_index(branch), _over_list(name, whole, kind)
    else:
        key_name = pipelines.new_name(index.name if index else "key")
        key = variable(key_name, kind=Kind.STR if kind is Kind.DICT else Kind.ANY)
        code = for_code([key_name, name], _pairs(items, kind))
    item = _as_go_sees(_item(name, items, kind), whole, key)
    if index:
        pipelines.declare(index, key, has_name=True)
    pipelines.dot = item
    if declared:
        bound = pipelines.declare(declared[-1], item, has_name=True)
        pipelines.dot = item if declared[-1].is_assigned else bound
    return code


def _kind_of(items: Expr, declared: list[Declared], findings: Findings) -> Kind:
    """Decide what is ranged over. ANY means that the loop must work for both a list and a map."""
    whole = unguarded(items)
    if isinstance(whole.form, Items):
        return Kind.LIST
    if isinstance(whole.form, Resources | EncodedValues):
        return Kind.DICT
    if items.kind is Kind.DICT and whole.kind is Kind.ANY:
        return Kind.ANY  # `default dict` guards lists too, as far as a range is concerned.
    has_key = len(declared) == 2 and not _INDEX.fullmatch(declared[0].name)
    if items.kind is Kind.ANY and not has_key and not _OFTEN_MAPS.search(last_word(request.bare(whole))):
        findings.note(
            "this is taken for a list; a map needs .values(), and a count range(); --xrd tells which"
        )
        return Kind.LIST
    return items.kind


def _item(name: str, items: Expr, kind: Kind) -> Expr:
    """Return the loop's variable, with what is known about the values that it takes."""
    item = variable(
        name, borrowed=items.facts.borrowed, may_be_made=items.facts.may_be_made, waits=items.facts.waits
    )
    if (inner := member_schema(items.facts.schema, None)) is not None:
        item = described(item, inner)
    if kind is Kind.INT or is_call(items, "until", "untilStep"):
        return item.with_facts(kind=Kind.INT)
    if items.members:
        return item.with_facts(
            options=frozenset().union(*(one.facts.options for one in items.members.values()))
        )
    return item


def _as_go_sees(item: Expr, whole: Expr, key: Expr) -> Expr:
    """Jinja loops over bare values, so put back the wrapper that Go has around each."""
    match whole.form:
        case Resources():
            return request.entry(whole.form, key, item, member(whole, key))
        case Items():
            return request.item(item)
        case EncodedValues():
            return request.encoded(item)
    return item


def _loop_index(branch: nodes.Branch) -> Expr:
    # Inside an inner loop, `loop` means that one.
    has_inner_loop = any(isinstance(part, nodes.Range) for part in nodes.walk(branch.body))
    return Expr("loop.index0", facts=Facts(Kind.INT, volatile=has_inner_loop))


def _over_list(name: str, whole: Expr, kind: Kind) -> str:
    if isinstance(whole.form, Items) and whole.form.only:
        return f"{for_code([name], list_of([whole.form.only]))} if {name}"
    items = request.bare(whole)
    return for_code([name], spell("range({0})", items) if kind is Kind.INT else items)


def _pairs(items: Expr, kind: Kind) -> Expr:
    """Go visits a map's keys in sorted order."""
    if kind is not Kind.DICT:
        return spell("{0} | pairs", items)
    return spell("{0}.items()" if items.facts.has_sorted_keys else "{0} | dictsort(true)", items)
