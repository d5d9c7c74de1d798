"""A value of the source applies only where its name shows which item it is for, and brings no stand-in along."""

import pytest

from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    context,
    each,
    patch,
    when,
)
from tests.function.desired.outages.test_spellings import live, spec_after
from tests.harness import doc, go, go_doc, run, unready

TOP = SOURCES + doc("a", "spec:")
IDS = f"{NET}.ids | default([])"
UP_NODES = f'{NET}.nodes | default([]) | selectattr("up")'
DOWN_NODES = f'{NET}.nodes | default([]) | rejectattr("up")'
APPENDED = (
    "{% set weights = [] %}\n"
    + each(UP_NODES, '{% do weights.append(it.name ~ "=100") %}\n')
    + each(DOWN_NODES, '{% do weights.append(it.name ~ "=0") %}\n')
)
MAPPED = (
    f'{{% set weights = {UP_NODES} | map(attribute="name") | map("regex_replace", "$", "=100") | list'
    f' + {DOWN_NODES} | map(attribute="name") | map("regex_replace", "$", "=0") | list %}}\n'
)


@pytest.mark.parametrize("above", [APPENDED, MAPPED], ids=["appended", "mapped"])
@pytest.mark.parametrize(
    "entry",
    [
        '{{ it.split("=")[0] }}: {{ it.split("=")[1] }}',
        "{{ it[:2] }}: {{ it[3:] }}",
        '{{ it | regex_replace("=.*", "") }}: {{ it }}',
    ],
)
def test_a_part_of_the_text_in_a_picked_list_is_a_choice(above, entry):
    assert_unharmed([above + TOP + each("weights", f"  {entry}\n")], "failed")


@pytest.mark.parametrize(
    "giving",
    ["  {{ it.name }}: {{ it.id }}.ROLE\n", doc("{{ it.name }}", "spec: {host: {{ it.id }}.ROLE}")],
    ids=["key", "document"],
)
def test_text_from_one_loop_does_not_replace_that_from_another(giving):
    loops = each(UP_NODES, giving.replace("ROLE", "main")) + each(DOWN_NODES, giving.replace("ROLE", "spare"))
    assert_unharmed([TOP + loops], "failed")


def test_a_name_that_two_items_share_tells_neither_whatever_it_contains():
    table = (
        f'[{{"name": "db-big", "tier": "small", "on": {UP}, "size": 9}},'
        f' {{"name": "db-big", "tier": "big", "on": not ({UP}), "size": 1}}]'
    )
    giving = doc("{{ it.name }}", "spec: {size: {{ it.size }} }")
    assert_unharmed([TOP + each(f"{table} if it.on", giving)], "unready")


@pytest.mark.parametrize(
    "giving",
    [
        "  {{ xr.spec.edit }}: {{ it }}\n",
        "  - {name: {{ xr.spec.edit }}, id: {{ it }} }\n",
        doc("newest", "spec: {id: {{ it }} }"),
    ],
    ids=["key", "item", "document"],
)
def test_another_item_does_not_take_over_a_fixed_name(giving):
    assert_unharmed([TOP + each(IDS, when("loop.last", giving))], "lists short")
    assert_unharmed([TOP + each(f"({IDS})[-1:]", giving)], "lists short")


def test_the_last_context_of_a_short_loop_is_a_choice():
    first = SOURCES + each(IDS, context("{id: {{ it }} }"))
    assert_unharmed([first, doc("a", "spec: {id: {{ context.id }} }")], "lists short")


def test_a_value_and_an_edit_apply_under_the_name_of_their_item():
    loop = each("resources.net.status.nodes", doc("{{ it.name }}", "spec: {id: {{ it.id }}, edit: 2}"))
    observed = {"net": unready(nodes=[{"name": "a", "id": "new"}]), "a": live(id="old")}
    assert run(doc("net") + loop, observed=observed).resources["a"]["spec"] == {"id": "new", "edit": 2}
    keyed = each("resources.net.status.nodes", "  {{ it.name }}: {{ it.id }}\n")
    assert spec_after(keyed, observed["net"], {"a": "old"}) == {"a": "new", "edit": 2}


def test_an_item_that_only_an_outage_prints_takes_no_list_from_an_earlier_step():
    assert_unharmed(
        [base("{ids: [1, 2]}"), patch(f"\n  ids:\n  - {{{{ {NET}.error | optional }}}}")], "error appears"
    )


@pytest.mark.parametrize("lines", ['toYaml (dict "a" 1 "extra" 2)', 'include "two" .', "$two"])
def test_the_later_lines_that_a_helper_could_give_a_go_variable_are_held(lines):
    above = '{{ define "two" }}a: 1\nextra: 2{{ end }}{{ $two := include "two" . }}{{ $text := "a: 1" }}\n'
    choice = f"{{{{ if {GO_UP} }}}}{{{{ $text = {lines} }}}}{{{{ end }}}}\n"
    text = above + choice + GO_SOURCES + go_doc("a", "spec:\n  {{ $text }}")
    assert_unharmed([go(text, readiness="Auto")], "unready")
