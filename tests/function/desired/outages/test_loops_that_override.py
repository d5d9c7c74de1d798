"""A pass that runs only in an outage, or a key beside `<<`, must take nothing from what it overrides."""

import pytest

from tests.function.desired.outages.kit import (
    GO_SOURCES,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    context,
    details,
    patch,
    when,
)
from tests.function.desired.outages.test_spellings import live, spec_after
from tests.harness import doc, go, go_doc, run, unready

FOR_FAILED = f'{{% for node in {NET}.nodes | default([]) | rejectattr("up") %}}\n'
END = "{% endfor %}\n"
GO_FOR_FAILED = (
    "{{ range $.observed.resources.net.resource.status.at.nodes }}{{ if .up }}{{ continue }}{{ end }}\n"
)


@pytest.mark.parametrize(
    "document",
    [
        patch("{size: null}"),
        patch("{size: 0}"),
        patch("{ids: [3]}"),
        doc("a", "spec: {size: 3}", merge="Replace"),
        patch("{ {{ xr.spec.field | default('size') }}: 0}"),
    ],
)
def test_a_pass_takes_nothing_from_an_earlier_step(document):
    assert_unharmed([base("{size: 3, ids: [1, 2]}"), FOR_FAILED + document + END], "failed")


def test_a_pass_takes_nothing_from_an_earlier_context_or_connection_secret():
    first = SOURCES + context("{size: 3}") + details("{host: main}")
    first += FOR_FAILED + context("{size: 0}") + details("{host: standby}") + END
    assert_unharmed([first, doc("a", "spec: {size: {{ context.size }} }")], "failed", is_legacy=False)


def test_a_pass_in_go_takes_nothing_from_a_key_or_a_document_that_it_repeats():
    first = GO_SOURCES + go_doc("a", "spec:\n  disk: {size: 3, zone: a}")
    again = f"{GO_FOR_FAILED}  disk: {{zone: a}}\n{{{{ end }}}}"
    replaced = GO_FOR_FAILED + go_doc("a", "spec: {}") + "{{ end }}"
    assert_unharmed([go(first + again, readiness="Auto")], "failed")
    assert_unharmed([go(first, readiness="Auto"), go(replaced, readiness="Auto")], "failed")


def test_a_pass_applies_where_it_overrides_nothing():
    loop = "{% for id in resources.net.status.ids %}\n" + patch("{edit: 2}") + END
    steps = [doc("net") + doc("a", "spec: {size: 3}"), loop]
    reply = run(steps, observed={"net": unready(ids=[1]), "a": live(size=2)})
    assert reply.resources["a"]["spec"] == {"edit": 2, "size": 3}


@pytest.mark.parametrize(
    ("lines", "outage"),
    [
        ("  <<: {disk: {size: 3} }\n" + when(f"not ({UP})", "  disk: {paused: true}\n"), "unready"),
        (f"  <<: {{size: 3}}\n  size: {{{{ 7 if {UP} }}}}", "unready"),
        (f"  <<: {{size: 3}}\n  size: {{{{ 7 if not ({UP}) }}}}", "unready"),
        (f"  <<: {{ids: [3]}}\n  ids: {{{{ {NET}.ids | optional }}}}", "fields gone"),
        (f"  <<: {{disk: {{size: 3}} }}\n  disk:\n    size: {{{{ 7 if {UP} }}}}", "unready"),
        (f"  <<: {{{{ {{'disk': {{'size': 3}} }} }}}}\n  disk:\n    size: {{{{ 7 if {UP} }}}}", "unready"),
        (
            "  <<: {disk: {size: 3, zone: a} }\n  disk:\n    x: {{ 1 if false }}\n"
            + when(f"not ({UP})", "    size: 0\n"),
            "unready",
        ),
        (f"  <<: {{ids: [1, 2]}}\n  ids:\n  - {{{{ 3 if not ({UP}) }}}}", "unready"),
        (f"{FOR_FAILED}  size: 0\n{END}  <<: {{size: 3}}", "failed"),
        (
            f"  <<: {{size: 3}}\n{{% for id in ({NET}.ids | default([]))[1:] %}}\n  size: 7\n{END}",
            "lists short",
        ),
        (f"  <<: [{{{{ {NET}.tags }}}}, {{a: 1, b: 1}}]", "fields gone"),
        (f"  <<: [{{% if {UP} %}}{{size: 2}}, {{% endif %}}{{size: 1}}]", "unready"),
        ("  <<:\n" + when(f"not ({UP})", "  - {size: 2}\n") + "  - {size: 1}", "unready"),
    ],
)
def test_what_a_merge_key_brings_is_neither_lost_nor_put_over_a_live_value(lines, outage):
    assert_unharmed([SOURCES + doc("a", f"spec:\n{lines}")], outage)


@pytest.mark.parametrize(
    "lines",
    [
        f"    paused: {{{{ true if not ({UP}) }}}}",
        f"    paused: {{{{ true if not ({UP}) }}}}\n    zone: {{{{ xr.spec.zone | optional }}}}",
    ],
)
@pytest.mark.parametrize("merged", ["{disk: {size: 3} }", "{{ {'disk': {'size': 3} } }}"])
def test_a_map_that_appears_beside_a_merge_key_takes_nothing_from_the_merged_one(merged, lines):
    spec = spec_after(f"  <<: {merged}\n  disk:\n{lines}", unready(), {"disk": {"size": 3}})
    assert spec["disk"] == {"size": 3, "paused": True}


def test_a_pass_that_leaves_an_item_open_takes_nothing_from_the_one_before():
    body = (
        "  it:\n  - name: a\n{% for error in resources.net.status.errors %}\n"
        f"    size: 0\n  - name: b\n{END}    size: 1"
    )
    spec = spec_after(body, unready(errors=["broken"]), {"it": [{"name": "a", "size": 1}]})
    assert spec["it"][0] == {"name": "a", "size": 1}
