"""What an outage hides is known by its kind, key and name, and keeps what guards and orders it."""

import pytest

from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    NO_ERROR,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    go_when,
    patch,
    when,
)
from tests.harness import (
    API,
    OURS,
    doc,
    go,
    go_doc,
    jinja,
    meta_doc,
    ready,
    run,
    unready,
)

ITEMS = '{% set items = [{"name": "x"}] %}\n' + when(UP, '{% do items.append({"name": "h"}) %}')
GO_ITEMS = '{{ $items := list (dict "name" "x") }}' + go_when(
    GO_UP, '{{ $items = append $items (dict "name" "h") }}'
)


@pytest.mark.parametrize(
    "step",
    [
        ITEMS + base("{items: {{ items }} }"),
        go(GO_ITEMS + GO_SOURCES + go_doc("a", "spec: {items: {{ toJson $items }} }")),
        base("\n  items:\n" + when(UP, "  - {{ {'name': 'h'} | deep_copy }}\n") + "  - name: x"),
        base("\n  items:\n  - name: x\n" + when(UP, "  - name: off\n")),
        base("\n  items:\n  - name: x\n" + when(UP, "  - name: two\n      lines\n")),
    ],
)
def test_an_item_that_is_left_out_beside_a_named_one_is_held(step):
    assert_unharmed([step], "unready")


@pytest.mark.parametrize(
    "document",
    [
        doc("b", kind="Output", api="logging.example.org/v1"),
        doc(None, kind="XApp", api="other.example.org/v1"),
        doc(None, kind="{{ xr.spec.edit }}"),
    ],
)
def test_a_hidden_resource_is_not_taken_for_a_report(document):
    assert_unharmed([base("{}") + when(UP, document)], "unready")


def with_metadata(key, lines):
    return f"---\napiVersion: {API}\nkind: Thing\nmetadata:\n  annotations:\n    {OURS}/name: {key}\n{lines}"


@pytest.mark.parametrize(
    "steps",
    [
        [SOURCES + with_metadata("a", when(UP, "  finalizers: [ours]\n  ownerReferences: [{name: x}]\n"))],
        [SOURCES + doc("a", protect=f"{{{{ {NO_ERROR} }}}}")],
        [SOURCES + doc("a", protect="true"), when(f"{NET}.error", doc("a", merge="Patch", protect="false"))],
    ],
)
def test_what_guards_a_resource_stays(steps):
    assert_unharmed(steps, "error appears")


def test_a_protected_connection_secret_is_kept():
    metadata = f"metadata: {{namespace: shop, annotations: {{{OURS}/protect: true}} }}"
    sent = run(meta_doc("ConnectionDetails", f"{metadata}\ndata: {{a: b}}"), {"crossplane": {}}).resources
    assert run("# Nothing.", {"crossplane": {}}, observed=sent).resources == sent != {}


@pytest.mark.parametrize(
    "claim", [when(UP, f"    {OURS}/previous-name: old\n"), f"  name: {{{{ {NET}.id | default('none') }}}}\n"]
)
def test_a_rename_that_hangs_on_an_outage_waits_for_it(claim):
    text, old = doc("net") + with_metadata("new", claim), ready() | {"metadata": {"name": "id-1"}}
    during = run(text, observed={"net": unready(), "old": old})
    assert (during.keys, "new waits for net" in during.waiting) == (["net", "old"], True)
    after = run(text, observed={"net": ready(at={"id": "id-1"}), "old": old})
    assert (after.keys, after.waiting) == (["net", "old"], None)
    assert run(text, observed={"net": unready()}).keys == ["net", "new"]


@pytest.mark.parametrize(
    "steps",
    [
        [
            jinja(
                SOURCES
                + doc("a", after=f"{{{{ 'b' if {UP} else 'db' }}}}")
                + doc("b", after=f"{{{{ 'db' if {UP} else 'a' }}}}"),
                usages=True,
            )
        ],
        [base("{}"), jinja(when(UP, patch(f"{{id: {{{{ {NET}.id }}}} }}")), usages=True)],
        [base("{size: 1}"), jinja(when(UP, doc("a", merge="Patch", after="db")), usages=True)],
    ],
)
def test_a_usage_stays_when_an_outage_hides_or_reverses_its_reason(steps):
    assert_unharmed(steps, "unready")


def test_a_new_password_waits_for_the_branch_that_stores_it():
    stores = "stringData:\n  user: x\n" + when(UP, "  pw: {{ password('auth', 'pw') }}\n")
    text = (
        doc("net")
        + doc("auth", stores, "Secret", "v1")
        + doc("a", "spec: {pw: {{ password('auth', 'pw') }} }")
    )
    assert run(text).keys == ["auth", "net"]
    assert "pw" in run(text, observed={"net": ready()}).resources["auth"]["stringData"]
