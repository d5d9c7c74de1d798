"""An item that an outage leaves out may come back under its name with other values. That is a choice."""

import pytest

from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    context,
    each,
    when,
)
from tests.function.desired.outages.test_spellings import live, spec_after
from tests.harness import doc, go, go_doc, run, unready
from tools.fuzz_outages.checks import losses
from tools.fuzz_outages.cluster import Outage, with_ready_sources

NODES = f"{NET}.nodes | default([])"
FAILED_NAMES = f'{NODES} | rejectattr("up") | map(attribute="name")'
UP_NAMES = f'{NODES} | selectattr("up") | map(attribute="name")'
SHIFTED = f'({UP_NAMES} | list + ["own"])'
NUMBERED = "\n  {{ name }}: {{ number }}\n{% endfor %}"
OTHERS = '["blue", "green"] if it != active'
LIVE, MOCK = '{"name": "mode", "value": "live"}', '{"name": "mode", "value": "mock"}'
GO_LIVE, GO_MOCK = (
    f'{{{{ $it = append $it (dict "name" "mode" "value" "{value}") }}}}' for value in ("live", "mock")
)
TIERS = '[{"name": "t", "phase": "Running", "size": 3}, {"name": "t", "phase": "Failed", "size": 0}]'


def added(item):
    return f"{{% do it.append({item}) %}}"


@pytest.mark.parametrize(
    "statements",
    [
        f"{{% if {UP} %}}{added(LIVE)}{{% else %}}{added(MOCK)}{{% endif %}}",
        when(UP, added(LIVE)) + when(f"not ({UP})", added(MOCK)),
        f"{{% if {UP} %}}{{% set it = it + [{LIVE}] %}}{{% else %}}{{% set it = it + [{MOCK}] %}}{{% endif %}}",
        f"{{% do it.append({LIVE}) if {UP} else it.append({MOCK}) %}}",
    ],
)
def test_a_map_that_a_branch_adds_to_a_list_is_a_choice(statements):
    assert_unharmed(
        [f"{SOURCES}{{% set it = [] %}}{statements}\n{doc('a', 'spec: {it: {{ it }} }')}"], "unready"
    )


@pytest.mark.parametrize(
    "statements",
    [
        f"{{{{ if {GO_UP} }}}}{GO_LIVE}{{{{ else }}}}{GO_MOCK}{{{{ end }}}}",
        f"{{{{ range list 1 }}}}{{{{ if {GO_UP} }}}}{GO_LIVE}{{{{ continue }}}}{{{{ end }}}}{GO_MOCK}{{{{ end }}}}",
    ],
)
def test_a_map_that_a_branch_adds_to_a_list_in_go_is_a_choice(statements):
    text = f"{GO_SOURCES}{{{{ $it := list }}}}{statements}\n" + go_doc("a", "spec: {it: {{ toJson $it }} }")
    assert_unharmed([go(text, readiness="Auto")], "unready")


def test_a_map_that_a_branch_adds_holds_no_other_item():
    above = '{% set it = [{"name": "own", "value": 2}] %}' + when("resources.net.status.up", added(LIVE))
    body = "  it:\n" + each("it", "  - {name: {{ it.name }}, value: {{ it.value }} }\n")
    mode = {"name": "mode", "value": "live"}
    spec = spec_after(body, unready(up=True), {"it": [{"name": "own", "value": 1}, mode]}, above=above)
    assert spec["it"] == [{"name": "own", "value": 2}, mode]


@pytest.mark.parametrize(
    "giving",
    [
        "  {{{{ it }}}}: {}\n".format,
        "  - {{name: {{{{ it }}}}, weight: {} }}\n".format,
        lambda weight: doc("{{ it }}", f"spec: {{weight: {weight} }}"),
    ],
    ids=["key", "item", "document"],
)
@pytest.mark.parametrize(
    "instead",
    [lambda text: each(FAILED_NAMES, text), lambda text: '{% set it = "n2" %}' + when(f"not {NET}.up", text)],
    ids=["loop", "branch"],
)
def test_what_a_missing_pass_gave_is_not_replaced_from_elsewhere(giving, instead):
    assert_unharmed(
        [SOURCES + doc("a", "spec:") + each(UP_NAMES, giving(100)) + instead(giving(0))], "failed"
    )


def test_a_branch_does_not_fill_in_what_a_printed_map_lacks():
    tags = "($.observed.resources.net.resource.status.at.tags | default dict)"
    body = f'spec:\n  {{{{- toYaml (merge (dict "own" 1) {tags}) | nindent 2 }}}}\n'
    body += f'  {{{{- if not (hasKey {tags} "b") }}}}\n  b: fallback\n  {{{{- end }}}}'
    assert_unharmed([go(GO_SOURCES + go_doc("a", body), readiness="Auto")], "lists short")


def test_loops_that_cannot_give_the_same_resource_still_apply_edits():
    ids = "resources.net.status.ids"
    text = "".join(each(ids, doc(f"{prefix}-{{{{ it }}}}", "spec: {edit: 2}")) for prefix in "ab")
    reply = run(doc("net") + text, observed={"net": unready(ids=["x"]), "a-x": live(), "b-x": live()})
    assert [reply.resources[key]["spec"] for key in ("a-x", "b-x")] == [{"edit": 2}] * 2


def test_the_rest_of_a_pass_is_the_else_of_a_branch_that_continues():
    item = "  - {{name: {{{{ it }}}}, mode: {} }}\n".format
    body = each('["x", "y"]', when(UP, item("live") + "{% continue %}") + item("mock"))
    assert_unharmed([SOURCES + doc("a", f"spec:\n{body}")], "unready")


@pytest.mark.parametrize(
    ("lines", "outage"),
    [
        (f'  it: {{{{ {TIERS} | selectattr("phase", "eq", {NET}.phase) | list }}}}', "failed"),
        (each(f'({NET}.ids | default([]) + ["fallback"])[1:2]', "  it: {{ it }}\n"), "lists short"),
        (
            f'  it: {{{{ ({NODES} + [{{"name": "n2", "id": "fallback"}}]) | unique(attribute="name") | list }}}}',
            "lists short",
        ),
        (f"{{% for number, name in range(3) | zip({SHIFTED}) %}}{NUMBERED}", "failed"),
        (f"{{% for number, name in {SHIFTED} | pairs %}}{NUMBERED}", "failed"),
        (f'  it: {{{{ {{"up": {NET}.phase}} | map_values("has_prefix", "Run") }}}}', "failed"),
    ],
)
def test_what_a_helper_puts_in_the_place_of_an_item_is_a_choice(lines, outage):
    assert_unharmed([SOURCES + doc("a", f"spec:\n{lines}")], outage)


def test_a_position_in_a_list_of_the_context_is_a_choice():
    first = SOURCES + context(f"{{it: {{{{ {SHIFTED} }}}} }}")
    assert_unharmed([first, doc("a", "spec: {it: {{ context.it[1] }} }")], "failed")


def test_a_value_of_the_source_that_a_branch_puts_over_another_is_a_choice():
    above = '{% set it = "main" %}' + when(f"not {NET}.up", f'{{% set it = "standby-" ~ {NET}.id %}}')
    assert_unharmed([SOURCES + above + doc("a", "spec: {it: {{ it }} }")], "failed")


def test_a_value_of_the_source_that_a_branch_puts_in_an_empty_variable_applies():
    above = '{% set it = "" %}' + when("resources.net.status.up", "{% set it = resources.net.status.id %}")
    assert spec_after("  it: {{ it }}", unready(up=True, id="new"), {"it": "old"}, above=above)["it"] == "new"


@pytest.mark.parametrize(
    "lines",
    [
        "  {{ active }}: 100\n  {{ passive }}: 0",
        "  <<: {blue: 0, green: 0}\n  {{ active }}: 100",
        "  - {name: {{ active }}, weight: 100}\n  - {name: {{ passive }}, weight: 0}",
        "  - {name: {{ active }}, weight: 100}\n" + each(OTHERS, "  - {name: {{ it }}, weight: 0}\n"),
        doc("{{ active }}", "spec: {weight: 100}") + each(OTHERS, doc("{{ it }}", "spec: {weight: 0}")),
    ],
)
def test_a_name_that_is_chosen_swaps_no_values_with_another(lines):
    above = f'{{% set active, passive = ["blue", "green"] if {UP} else ["green", "blue"] %}}\n'
    healthy = with_ready_sources([SOURCES + above + doc("a", f"spec:\n{lines}")])
    assert healthy.settle() is None
    cluster = healthy.copy()
    cluster.outage = Outage("net", "unready")
    assert (cluster.reconcile(), [*losses(healthy.applied, cluster.applied)]) == (None, [])
