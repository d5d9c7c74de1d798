"""A value that looks read or settled is still held where it covers, picks or reorders something else."""

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_SOURCES,
    GO_UP,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    context,
    details,
    each,
    patch,
    when,
)
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import doc, go, go_doc, jinja, unready

ERROR = f"{NET}.error"
PHASE = f'({NET}.phase | default("Running"))'
FAILED = f'{NET}.phase == "Failed"'
ACTIVE, PASSIVE = (f'{{{{ "{one}" if {UP} else "{other}" }}}}' for one, other in ("pq", "qp"))


def printing(value, above=""):
    return f"{SOURCES}{above}\n" + doc("a", f"spec:\n  it: {value}")


@pytest.mark.parametrize(
    "value",
    [
        f'{{{{ "none" if {ERROR} else {{"a": 1}} }}}}',
        f"{{{{ {ERROR} or [1, 2] }}}}",
        f"{{{{ {ERROR} | default([1, 2]) }}}}",
        f'{{{{ "x" if {ERROR} else "x\\ny" }}}}',
        f'[{{x: {{{{ "none" if {ERROR} else {{"a": 1}} }}}} }}]',
        f"|\n    x\n{{% if {ERROR} %}}\n    y\n{{% else %}}\n    y\n    z\n{{% endif %}}",
    ],
)
def test_a_value_that_appears_in_an_outage_takes_no_members_or_lines(value):
    assert_unharmed([printing(value)], "error appears")


@pytest.mark.parametrize("is_legacy", [True, False])
def test_it_takes_no_lines_from_connection_details(is_legacy):
    text = printing(1) + details(f'{{it: {{{{ "x" if {ERROR} else "x\\ny" }}}} }}')
    assert_unharmed([text], "error appears", is_legacy=is_legacy)


def test_an_inline_if_in_a_skipped_branch_holds_only_the_key_that_it_spells():
    status = "$.observed.resources.net.resource.status"
    body = f"  size: 2\n  {{{{- if {status}.id }}}}\n  {{{{ if {status}.up }}}}it: 1{{{{ end }}}}\n  {{{{- end }}}}"
    spec = spec_after(body, unready(), {"size": 1, "it": 1, "dropped": 1}, in_go=True)
    assert (spec["size"], spec["it"], "dropped" in spec) == (2, 1, False)


def test_a_line_that_was_read_still_replaces_a_line():
    body = '  it: {{ "a\\n" ~ resources.net.status.id | default("none") }}'
    assert spec_after(body, unready(id="new"), {"it": "a\nnone"})["it"] == "a\nnew"


def test_a_file_that_an_uncertain_name_picks_is_a_choice():
    files = {"main": printing(f'{{{{ file_text("_" ~ {PHASE}) }}}}'), "_Running": "one", "_Failed": "two"}
    assert_unharmed([jinja(inline={"files": files})], "failed")


@pytest.mark.parametrize(
    ("value", "outage"),
    [
        (f'"Running=3 Failed=0" | regex_find({PHASE} ~ "=(.)", 1)', "failed"),
        (f'{{"x": {NET}.ids}} | map_values("last")', "lists short"),
        (f'[{NET}.ids] | map("last") | list', "lists short"),
        (f'{{"Running": 0, "Failed": 0, {PHASE}: 1}}', "failed"),
        (f'{{"Running": 0, "Failed": 0}} | merge({{{PHASE}: 1}})', "failed"),
        (f'["a", "b"] | sort(reverse={UP})', "unready"),
    ],
)
def test_what_a_helper_picks_or_moves_is_held(value, outage):
    assert_unharmed([printing(f"{{{{ {value} }}}}")], outage)


@pytest.mark.parametrize(
    ("change", "outage"),
    [
        (f"{{% do map.update({{{PHASE}: 1}}) %}}", "failed"),
        (each(f"{NET}.ids | default([])", "{% do map.update({xr.kind: it}) %}"), "lists short"),
        (when(FAILED, f'{{% do map.update({{"running" | title: {NET}.id}}) %}}'), "failed"),
    ],
)
def test_a_value_under_a_computed_key_replaces_no_other(change, outage):
    assert_unharmed([printing("{{ map }}", '{% set map = {"Running": 0, "Failed": 0} %}' + change)], outage)


@pytest.mark.parametrize("value", ['it or "main"', 'it | default("main", true)', 'map.get("k", "main")'])
def test_a_value_that_only_an_outage_gives_replaces_no_default(value):
    giving = f"{{% set it = {NET}.id %}}{{% do map.update(k={NET}.id) %}}"
    above = '{% set it = "" %}{% set map = {} %}' + when(FAILED, giving)
    assert_unharmed([printing(f"{{{{ {value} }}}}", above)], "failed")


@pytest.mark.parametrize(
    ("above", "value"),
    [
        (f'{{{{ $_ := set $map ({GO_NET}.phase | default "Running") 1 }}}}', "toJson $map"),
        (f"{{{{ if not ({GO_UP}) }}}}{{{{ $it = {GO_NET}.id }}}}{{{{ end }}}}", '$it | default "main"'),
        (
            f'{{{{ if not ({GO_UP}) }}}}{{{{ $_ := set $map "k" {GO_NET}.id }}}}{{{{ end }}}}',
            'merge $map (dict "k" "main") | toJson',
        ),
    ],
)
def test_the_same_holds_in_go(above, value):
    text = f'{GO_SOURCES}{{{{ $it := "" }}}}{{{{ $map := dict "Running" 0 "Failed" 0 }}}}{above}\n'
    assert_unharmed([go(text + go_doc("a", f"spec:\n  it: {{{{ {value} }}}}"), readiness="Auto")], "failed")


@pytest.mark.parametrize(
    ("given", "line"),
    [('toYaml (dict "a" 1 "b" 2)', "  {{ $it | indent 2 }}"), ('"a: 1\\n  b: 2"', "    {{ $it }}")],
)
def test_a_go_string_whose_lines_land_at_two_depths_loses_neither(given, line):
    above = f'{{{{ $it := "" }}}}{{{{ if {GO_UP} }}}}{{{{ $it = {given} }}}}{{{{ end }}}}\n'
    text = GO_SOURCES + above + go_doc("a", f"spec:\n  inner:\n    own: 1\n{line}")
    assert_unharmed([go(text, readiness="Auto")], "unready")


@pytest.mark.parametrize(
    "steps",
    [
        [base("{p: 0, q: 0}"), patch(f"\n  {ACTIVE}: 100")],
        [
            SOURCES + context(f"{{active: {ACTIVE}, passive: {PASSIVE} }}"),
            doc("a", "spec:\n  {{ context.active }}: 100\n  {{ context.passive }}: 0"),
        ],
        [
            base("{p: 0, q: 0}") + context(f"{{active: {ACTIVE} }}"),
            patch("\n  {{ context.active }}: 100"),
        ],
        [printing(f"[{{name: {ACTIVE}, weight: 100}}, {{name: {PASSIVE}, weight: 0}}]")],
        [
            SOURCES + context(f"{{active: {ACTIVE}, passive: {PASSIVE} }}"),
            doc("a", "spec: {{ {context.active: 100, context.passive: 0} }}"),
        ],
        [
            SOURCES + context("{it: {p: 0, q: 0} }") + context(f"{{it: {{ {ACTIVE}: 100}} }}"),
            doc("a", "spec: {{ context.it }}"),
        ],
    ],
    ids=["patch", "context", "both", "order", "map", "layers"],
)
def test_a_value_does_not_land_on_another_key_that_was_chosen(steps):
    assert_unharmed(steps, "unready")
