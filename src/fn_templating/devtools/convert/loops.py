"""The head of a for loop. Go ranges over lists, maps and numbers alike, and Jinja must be told which."""

import re
from dataclasses import replace

from fn_templating.data.kube.schemas import member_schema
from fn_templating.devtools.convert import request
from fn_templating.devtools.convert.expression import ANY, Binds, Expr, described, spell, unguarded
from fn_templating.devtools.convert.findings import Findings, Unconvertible
from fn_templating.devtools.convert.pipelines import Pipelines
from fn_templating.templates.go import nodes

_INDEX = re.compile(r"\$([ijn]\d?|idx|index|\w+(Index|Idx))")
_OFTEN_MAPS = re.compile(r"(?i:tags|labels|annotations|data)$|Map$")


def last_word(value: Expr) -> str:
    """The last field or name in a path."""
    while value.op == "default":
        value = value.args[0]
    found = re.search(r"(\w+)\W*$", value.code) if value.op in ("member", "variable") else None
    return found[1] if found else ""


def _singular(word: str) -> str:
    one = re.sub(r"ies$", "y", re.sub(r"(?<=ss)es$|(?<![sue])s$|(?<=[^i]e)s$", "", word))
    return one if one and one != word else "item"


def header(node: nodes.Range, items: Expr, pipelines: Pipelines, findings: Findings) -> str:
    """Binds the loop's variables and the dot, and gives the tag's text."""
    (branch,) = node.branches
    if branch.pipeline.assigns:
        raise Unconvertible("a range that assigns to existing variables cannot be converted", hint="use :=")
    declared = [pipelines.variables[variable] for variable in branch.pipeline.variables]
    index = declared[0] if len(declared) == 2 and declared[0].reads else None
    kind, whole = items.kind, unguarded(items)
    wrapper = whole.value if whole.op == "view" and whole.value in ("resources", "encoded", "items") else ""
    items = request.bare(whole)
    # `default dict` guards lists too, as far as a range is concerned.
    is_guarded_map = kind == "dict" and whole.kind == ANY
    kind = {"": kind, "items": "list"}.get(wrapper, "dict")
    if (
        kind == ANY
        and not _OFTEN_MAPS.search(last_word(items))
        and (index is None or _INDEX.fullmatch(index.name))
        and (len(declared) < 2 or _INDEX.fullmatch(declared[0].name))
    ):
        findings.note(
            "this is taken for a list; a map needs .values(), and a count range(); --xrd tells which"
        )
        kind = "list"
    kind = ANY if is_guarded_map and not wrapper else kind
    name = pipelines.new_name(declared[-1].name if declared else _singular(last_word(items)))
    item = Expr(
        name, op="variable", borrowed=items.borrowed, may_be_made=items.may_be_made, waits=items.waits
    )
    if (inner := member_schema(items.schema, None)) is not None:
        item = described(item, inner)
    if kind == "int" or items.op in ("until()", "untilStep()"):
        item = replace(item, kind="int")
    elif items.members:
        item = replace(item, options=frozenset().union(*(one.options for one in items.members.values())))
    if kind in ("list", "int"):
        source = spell("range({0})", items) if kind == "int" else items
        code = f"for {name} in {source.at_least(Binds.OR)}"
        if wrapper and len(whole.args) > 1:
            code = f"for {name} in [{whole.args[1].code}] if {name}"
        # In an inner loop, loop is that one.
        key = Expr(
            "loop.index0",
            kind="int",
            volatile=any(isinstance(p, nodes.Range) for p in nodes.walk(branch.body)),
        )
    else:
        key_name = pipelines.new_name(declared[0].name if index else "key")
        key = Expr(key_name, kind="str" if kind == "dict" else ANY, op="variable")
        pattern = (
            "{0} | pairs"
            if kind != "dict"
            else "{0}.items()"
            if items.has_sorted_keys
            else "{0} | dictsort(true)"
        )
        code = f"for {key_name}, {name} in {spell(pattern, items).code}"
    if wrapper == "resources":
        item = request.entry(whole, key, item)
    elif wrapper:
        item = request.item(item) if wrapper == "items" else request.encoded(item)
    if index:
        pipelines.declare(index, key, has_name=True)
    pipelines.dot = item
    if declared:
        variable = pipelines.declare(declared[-1], item, has_name=True)
        pipelines.dot = item if declared[-1].is_assigned else variable
    return code
