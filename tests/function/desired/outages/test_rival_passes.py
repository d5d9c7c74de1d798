"""A pass of a loop applies as usual only if no missing pass could have given the same document, item or key."""

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_SOURCES,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    each,
    when,
)
from tests.function.desired.outages.test_spellings import live, spec_after
from tests.harness import doc, go, go_doc, run, unready

NODES = f"{NET}.nodes | default([])"
GIVING = pytest.mark.parametrize(
    "giving",
    [
        "  {{ it.name }}: {{ WEIGHT }}\n",
        "  - {name: {{ it.name }}, weight: {{ WEIGHT }} }\n",
        doc("{{ it.name }}", "spec: {weight: {{ WEIGHT }} }"),
    ],
    ids=["key", "item", "document"],
)
TIERS = '[{"name": "t", "phase": "Running", "size": 3}, {"name": "t", "phase": "Failed", "size": 0}]'
TABLE = '{% set table = [{"name": "i-1", "on": 0}, {"name": "i-2", "on": 0}] %}'
TOP = SOURCES + doc("a", "spec:")


@GIVING
def test_a_second_run_of_a_loop_replaces_nothing_from_the_first(giving):
    inner = each(f'{NODES} | selectattr("up", "eq", up)', giving)
    assert_unharmed(
        [f"{TOP}{{% for WEIGHT, up in [(100, true), (0, false)] %}}\n{inner}{{% endfor %}}"], "failed"
    )


@GIVING
@pytest.mark.parametrize(
    "picked",
    [
        f"{TIERS} if it.phase == {NET}.phase",
        f'{TIERS} | selectattr("phase", "eq", {NET}.phase) | sort(attribute="size")',
        f'[{{"name": "t", "size": 3, "on": {UP}}}, {{"name": "t", "size": 0, "on": not ({UP})}}] | selectattr("on")',
    ],
)
def test_an_item_of_a_table_does_not_stand_in_for_another_of_its_name(giving, picked):
    assert_unharmed([TOP + each(picked, giving.replace("WEIGHT", "it.size"))], "failed")


def test_a_word_that_the_loop_spells_does_not_tell_its_item():
    loop = each(f"{TIERS} if it.phase == {NET}.phase", "  failed-{{ it.name }}: {{ it.size }}\n")
    assert_unharmed([TOP + loop], "failed")


def test_an_item_that_a_loop_adds_does_not_stand_in_for_another_of_its_name():
    above = "{% set all = [] %}" + "".join(
        each(f'{NODES} | {picking}("up")', f'{{% do all.append({{"name": it.name, "weight": {weight}}}) %}}')
        for picking, weight in (("selectattr", 100), ("rejectattr", 0))
    )
    assert_unharmed([SOURCES + above + doc("a", "spec: {it: {{ all }} }")], "failed")


@pytest.mark.parametrize(
    "line", ['{{ it.split("=")[0] }}: {{ it.split("=")[1] }}', "{{ xr.kind }}: {{ it }}"]
)
def test_a_scalar_that_a_branch_adds_is_a_choice_under_a_key_that_does_not_show_it(line):
    above = f'{{% set all = [] %}}{{% do all.append("k=live") if {UP} else all.append("k=mock") %}}\n'
    assert_unharmed([above + TOP + each("all", f"  {line}\n")], "unready")


def test_a_pass_does_not_print_because_an_earlier_one_is_missing():
    first = when("it.name not in seen", "{% do seen.append(it.name) %}\n  {{ it.name }}: {{ it.id }}\n")
    loop = each(f'{NODES} + [{{"name": "n2", "id": "fallback"}}]', first)
    assert_unharmed(["{% set seen = [] %}\n" + TOP + loop], "lists short")


def test_an_edit_applies_to_the_documents_that_a_filter_picked_by_name():
    table = (
        '[{"name": "x", "size": "big"}, {"name": "y", "size": "big"}] if it.name in resources.net.status.ids'
    )
    text = doc("net") + each(table, doc("on-{{ it.name }}", "spec: {size: {{ it.size }} }"))
    reply = run(text, observed={"net": unready(ids=["x"]), "on-x": live(size="small")})
    assert reply.resources["on-x"]["spec"] == {"size": "big"}


def test_an_edit_applies_to_the_items_that_a_filter_picked_by_name():
    body = "  it:\n" + each(
        '["x", "y"] if it in resources.net.status.ids', "  - {name: on-{{ it }}, size: 2}\n"
    )
    spec = spec_after(body, unready(ids=["x"]), {"it": [{"name": "on-x", "size": 1}]})
    assert spec["it"] == [{"name": "on-x", "size": 2}]


def test_an_edit_applies_to_runs_of_a_loop_over_the_same_items():
    inner = each("resources.net.status.ids", doc("{{ zone }}-{{ it }}", "spec: {size: 2}"))
    text = doc("net") + f'{{% for zone in ["a", "b"] %}}\n{inner}{{% endfor %}}'
    reply = run(text, observed={"net": unready(ids=["x"]), "a-x": live(size=1), "b-x": live(size=1)})
    assert [reply.resources[key]["spec"] for key in ("a-x", "b-x")] == [{"size": 2}] * 2


def test_an_item_that_a_loop_adds_holds_no_other_item():
    above = '{% set all = [{"name": "own", "size": 2}] %}'
    above += each("resources.net.status.ids", '{% do all.append({"name": it, "size": 2}) %}')
    items = [{"name": "own", "size": 1}, {"name": "x", "size": 1}]
    spec = spec_after("  it: {{ all }}", unready(ids=["x"]), {"it": items}, above=above)
    assert spec["it"] == [{"name": "own", "size": 2}, items[1]]


@pytest.mark.parametrize(
    "picking",
    [
        f'{{% set some = table | selectattr("name", "in", {NET}.ids | default([])) | list %}}',
        "{% set some = [] %}"
        + each(f"table if it.name in {NET}.ids | default([])", "{% do some.append(it) %}"),
        f'{{% set some = table | selectattr("name", "eq", "i-1" if {UP} else "i-2") | list %}}',
        f"{{% set some = table if {UP} else [] %}}",
        "{% set some = [] %}{% macro add(one) %}{% do some.append(one) %}{% endmacro %}"
        + each(f"table if it.name in {NET}.ids | default([])", "{{ add(it) }}"),
    ],
)
@pytest.mark.parametrize(
    "change", [each("some", "{% do it.update(on=1) %}"), when("some", "{% do some[0].update(on=1) %}")]
)
def test_a_change_through_a_filtered_copy_reaches_what_the_filter_left_out(picking, change):
    assert_unharmed(
        [SOURCES + TABLE + picking + change + doc("a", "spec: {it: {{ table }} }")], "fields gone"
    )


def test_a_change_through_a_filtered_copy_in_go_reaches_what_was_left_out():
    above = (
        '{{ $all := list (dict "name" "i-1" "v" 0) }}{{ $some := list }}{{ range $all }}'
        f"{{{{ if has .name ({GO_NET}.ids | default list) }}}}{{{{ $some = append $some . }}}}{{{{ end }}}}"
        '{{ end }}{{ range $some }}{{ $_ := set . "v" 1 }}{{ end }}\n'
    )
    text = GO_SOURCES + above + go_doc("a", "spec: {it: {{ toJson $all }} }")
    assert_unharmed([go(text, readiness="Auto")], "fields gone")
