"""A document's kind hangs on an unsettled source."""

import pytest

from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NO_ERROR,
    SOURCES,
    UP,
    go_when,
    when,
)
from tests.harness import doc, go, go_doc, ready, run, unready
from tools.fuzz_outages.cluster import Outage, with_ready_sources

USUAL, OTHER = doc("a", "spec: {size: 1}"), doc("a", "spec: {more: 2}", kind="Other")


@pytest.mark.parametrize(
    "step",
    [
        SOURCES + doc("a", "spec: {size: 1}", kind=f'{{{{ "Thing" if {UP} else "Other" }}}}'),
        SOURCES + doc("a", "spec: {size: 1}", api=f'{{{{ "one" if {UP} else "two" }}}}.org/v1'),
        SOURCES + when(UP, f"{USUAL}{{% else %}}\n{OTHER}"),
        SOURCES + when(NO_ERROR, f"{USUAL}{{% else %}}\n{OTHER}"),
        go(
            GO_SOURCES + go_when(GO_UP, go_doc("a") + "{{ else }}\n" + go_doc("a", "spec: {b: 2}", "Other")),
            readiness="Auto",
        ),
    ],
)
def test_the_live_resource_is_kept(step):
    cluster = with_ready_sources([step])
    assert cluster.settle() is None
    before, cluster.outage = cluster.applied, Outage("net", "error appears")
    assert cluster.reconcile() is None
    assert [cluster.applied["a"].get(name) for name in ("apiVersion", "kind", "spec")] == [
        before["a"].get(name) for name in ("apiVersion", "kind", "spec")
    ]
    assert "keeping a while waiting for net" in cluster.reply.conditions["Rendered"]["message"]


def test_another_kind_is_fatal_once_nothing_is_uncertain_about_it():
    chosen = doc("net") + when(UP, f"{OTHER}{{% else %}}\n{USUAL}")
    assert "would orphan" in run(chosen, observed={"net": ready(), "a": ready()}).fatal
    edited = doc("net") + doc("a", f"spec: {{up: {{{{ {UP} }}}} }}", kind="Other")
    assert "would orphan" in run(edited, observed={"net": unready(), "a": ready()}).fatal
