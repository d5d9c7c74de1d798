"""An outage takes away what overrode a value, or shows something that overrides it."""

import pytest

from fn_templating.devtools.simulator.apply import applied
from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    NO_ERROR,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    context,
    details,
    go_when,
    patch,
    when,
)
from tests.harness import (
    doc,
    go,
    go_doc,
    jinja,
    meta_doc,
    run,
    status_doc,
    thing,
    unready,
)
from tools.fuzz_outages.cluster import Outage, with_ready_sources

GO_NET = "$.observed.resources.net.resource.status.at"
DOWN, ERROR = f"not {UP}", f"{NET}.error"


@pytest.mark.parametrize(
    ("override", "outage"),
    [
        (
            f"{{{{ range $k, $v := {GO_NET}.tags }}}}\n    {{{{ $k }}}}: {{{{ $v }}}}\n{{{{ end }}}}",
            "lists short",
        ),
        (f'{{{{ toYaml ({GO_NET}.tags | default (dict "a" 1)) | nindent 4 }}}}', "lists short"),
        (go_when(f"not {GO_NET}.error", "    b: over\n"), "error appears"),
        (f"{{{{ range {GO_NET}.ids }}}}\n    b: {{{{ . }}}}\n{{{{ end }}}}", "lists short"),
        (go_when(f"{GO_NET}.error", "  tags: {}\n"), "error appears"),
    ],
)
def test_a_key_that_go_repeats_does_not_fall_back(override, outage):
    assert_unharmed([go(GO_SOURCES + go_doc("a", f"spec:\n  tags:\n    b: base\n{override}"))], outage)


@pytest.mark.parametrize(
    "more",
    [
        f"{{{{ range {GO_NET}.ids }}}}\n  id-{{{{ . }}}}: 1\n{{{{ end }}}}",
        f'  {{{{ ternary "id-x: 1" "" ({GO_UP}) }}}}',
        f'  {{{{ ternary "id-x: 1" "id-x: 0" ({GO_UP}) }}}}',
    ],
)
def test_a_repeated_key_in_go_holds_no_key_that_it_cannot_be(more):
    body = f"spec:\n  edit: 2\n{more}"
    observed = {"net": unready(), "a": applied({}, {}, thing(metadata={}, spec={"edit": 1, "id-x": 1}))}
    assert run(go(go_doc("net") + go_doc("a", body)), observed=observed).resources["a"]["spec"] == {
        "edit": 2,
        "id-x": 1,
    }


@pytest.mark.parametrize(
    "steps",
    [
        [SOURCES + when(UP, doc("a", "spec: {size: 1}")), when(DOWN, doc("a", "spec: {size: 0}"))],
        [SOURCES + when(DOWN, doc("a", "spec: {size: 0}")), when(UP, doc("a", "spec: {size: 1}"))],
        [
            SOURCES + when(UP, doc("a", "spec: {size: 1}")),
            "{% for key in ['a'] if key not in desired %}"
            + doc("{{ key }}", "spec: {size: 0}")
            + "{% endfor %}",
        ],
        [base("{disk: {size: 1} }"), when(ERROR, patch("{disk: none}"))],
        [
            SOURCES + context("{it: {a: 1} }") + when(ERROR, context("{it: 0}")),
            doc("a", "spec: {it: {{ context.it }} }"),
        ],
        [
            base("{size: {{ xr.status.size | default(1) }} }")
            + status_doc("{size: 1}")
            + when(NO_ERROR, status_doc("{size: 2}"))
        ],
    ],
)
def test_a_decision_that_spans_documents_or_steps_changes_nothing(steps):
    assert_unharmed(steps, "error appears")


def test_an_xr_that_an_earlier_step_keeps_unready_deletes_nothing_in_a_later_one():
    first = SOURCES + doc("b", f"spec: {{id: {{{{ {NET}.id }}}} }}")
    test = "request.desired.composite.ready | default('') != 'READY_FALSE'"
    assert_unharmed([first, when(test, doc("a"))], "fields gone")


def test_a_test_that_finds_an_error_does_not_empty_a_quoted_value():
    body = f'spec: {{it: {{{{ ternary "a" "" (not {GO_NET}.error) | quote }}}} }}'
    assert_unharmed([go(GO_SOURCES + go_doc("a", body))], "error appears")


def secret(metadata):
    return meta_doc("ConnectionDetails", f"metadata:\n  namespace: shop\n{metadata}data: {{a: b}}")


@pytest.mark.parametrize(
    "steps",
    [
        [when(UP, details("{a: b}")), details("{c: d}")],
        [when(UP, details("{a: b}")), jinja(details("{c: d}"), outages="Follow")],
        [details("{a: b}"), when(UP, details("{a: c, d: e}"))],
        [details("{a: b}") + when(DOWN, details("{a: c}"))],
        [details("{a: b}") + when(ERROR, details("{a: ''}"))],
        [secret(when(UP, "  labels: {a: b}\n"))],
    ],
)
@pytest.mark.parametrize("is_legacy", [True, False])
def test_connection_details_that_add_up_lose_no_share(steps, is_legacy):
    assert_unharmed([base("{}"), *steps], "error appears", is_legacy=is_legacy)


def test_what_an_outage_adds_to_the_connection_secret_deletes_nothing_in_a_later_step():
    first = SOURCES + details("{a: b}") + when(DOWN, details("{down: b}"))
    steps = [first, when("not desired['connection-details'].data.down", doc("a"))]
    cluster = with_ready_sources(steps)
    cluster.spec = {"crossplane": {}}
    cluster.settle()
    cluster.outage = Outage("net", "unready")
    assert (cluster.reconcile(), "a" in cluster.applied) == (None, True)
