"""A step reads a field of the XR's status that a later step writes, while the XR stays ready."""

import pytest

from fn_templating.devtools.simulator.apply import with_owned_status
from fn_templating.function.steps import rendering
from tests.function.admission.kit import revision_of, stored
from tests.function.desired.outages.kit import (
    GO_SOURCES,
    SOURCES,
    assert_unharmed,
    base,
    context,
    details,
    go_when,
    patch,
    when,
    with_known_pipeline,
)
from tests.harness import (
    XR,
    doc,
    go,
    go_doc,
    jinja,
    ready,
    run,
    status_doc,
    unready,
)
from tools.fuzz_outages.cluster import Outage, with_ready_sources

OUTSIDE = 'lookup("example.org/v1", "Outside", "outside")'
WRITES = status_doc(
    f"{{up: {{{{ {OUTSIDE} is ready }}}}, id: {{{{ {OUTSIDE}.status.at.id | default('none') }}}} }}"
)
READ = "xr.status.up | default(false)"
COPIES = status_doc(f"{{copy: {{{{ {READ} }}}} }}")


@pytest.mark.parametrize(
    "steps",
    [
        [SOURCES + when(READ, doc("a"))],
        [go(GO_SOURCES + go_when(".observed.composite.resource.status.up", go_doc("a")), readiness="Auto")],
        [base("{id: {{ xr.status.id | default('') }} }")],
        [base("\n  size: 1\n" + when(READ, "  more: [{name: x}]\n"))],
        [base("{size: 1}"), when(READ, patch("{size: 2}"))],
        [base("{}") + when(READ, details("{a: b}")), details("{c: d}")],
        [jinja(SOURCES + when(READ, doc("a", after="net")), usages=True)],
        [
            SOURCES + context(f"{{up: {{{{ {READ} }}}} }}"),
            doc("a", "spec: {size: {{ 2 if context.up else 1 }} }"),
        ],
        [SOURCES + doc("b", f"spec: {{up: {{{{ {READ} }}}} }}"), doc("a", "spec: {{ desired.b.spec }}")],
        [SOURCES + COPIES, when("xr.status.copy", doc("a"))],
        [SOURCES + when("xr.status.copy", doc("a")), COPIES],
    ],
)
@pytest.mark.parametrize("is_legacy", [True, False])
def test_the_later_step_holds_what_hangs_on_the_field(steps, is_legacy):
    assert_unharmed([*steps, WRITES], "fields gone", "outside", is_legacy=is_legacy)


@pytest.mark.parametrize(
    "first",
    [
        jinja(SOURCES + status_doc(f"{{up: {{{{ {READ} }}}} }}") + when(READ, doc("a"))),
        jinja(status_doc(f"{{up: {{{{ {READ} }}}} }}") + base(f"{{size: {{{{ 2 if {READ} else 1 }}}} }}")),
        go(
            GO_SOURCES
            + status_doc("{up: {{ .observed.composite.resource.status.up | default false }} }")
            + go_when(".observed.composite.resource.status.up", go_doc("a")),
            readiness="Auto",
        ),
    ],
)
def test_a_later_step_that_overwrites_the_field_holds_what_hangs_on_it(first):
    assert_unharmed(with_known_pipeline(first, jinja(WRITES)), "fields gone", "outside")


@pytest.mark.parametrize(
    ("later", "is_traced"), [({}, False), ({"auto_ready": {}}, False), ({"ours": {}}, True)]
)
def test_a_step_that_reads_its_own_field_is_traced_only_if_ours_follows(later, is_traced, monkeypatch):
    calls, traced = [], rendering._traced
    monkeypatch.setattr(rendering, "_traced", lambda *args: calls.append(1) or traced(*args))
    step = jinja(status_doc("{own: 1}") + doc("a", "spec: {it: {{ xr.status.own }} }"))
    revision = revision_of(step, **later)
    xr = stored({"own": 1}, revision) | {"status": ready(own=1)["status"]}
    reply = run(step, xr=xr, observed={"a": ready()}, cluster=[revision])
    assert (reply.resources["a"]["spec"], reply.waiting, bool(calls)) == ({"it": 1}, None, is_traced)


def test_an_edit_of_the_same_resource_applies_and_another_is_deleted():
    body = "\n  edit: {{ xr.spec.edit }}\n" + when(READ, "  more: 1\n")
    cluster = with_ready_sources([base(body) + when("xr.spec.spare", doc("spare")), WRITES])
    cluster.settle()
    cluster.outage = Outage("outside", "unready")
    cluster.reconcile()
    cluster.spec = {"edit": "after", "spare": False}
    cluster.reconcile()
    assert (cluster.status["up"], cluster.is_ready) == (False, True)
    assert cluster.applied["a"]["spec"] == {"edit": "after", "more": 1}
    assert "spare" not in cluster.applied


def test_a_value_that_the_later_step_is_sure_of_is_believed():
    cluster = with_ready_sources([SOURCES + when(READ, doc("a")), status_doc("{up: {{ xr.spec.spare }} }")])
    cluster.settle()
    assert "a" in cluster.applied
    cluster.spec = {"spare": False}
    assert (cluster.settle(), sorted(cluster.applied)) == (None, ["db", "net"])


@pytest.mark.parametrize(("field", "is_traced"), [("own", False), ("theirs", False), ("later", True)])
def test_only_a_call_that_reads_such_a_field_is_traced(field, is_traced, monkeypatch):
    calls, traced = [], rendering._traced
    monkeypatch.setattr(rendering, "_traced", lambda *args: calls.append(1) or traced(*args))
    xr = with_owned_status(XR | ready(own=1, theirs=1, later=1), {"status": {"own": 1, "later": 1}})
    text = status_doc("{own: 1}") + doc("a", f"spec: {{it: {{{{ xr.status.{field} }}}} }}")
    assert run(text, xr=xr | {"kind": "XApp"}).resources["a"]["spec"] == {"it": 1}
    assert bool(calls) is is_traced


def test_the_status_of_a_waiting_xr_resends_only_what_the_pipeline_owns():
    stored = unready(id="old", net={"zone": "a", "theirs": 1}, theirs=1)
    xr = with_owned_status(XR | {"status": stored["status"]}, {"status": {"id": "old", "net": {"zone": "a"}}})
    for status in (
        "{{ resources.net.status.at }}",
        "{id: {{ resources.net.status.id }}, net: {{ resources.net.status.at }} }",
    ):
        reply = run(doc("net") + status_doc(status), xr=xr, observed={"net": unready()})
        assert "the XR's status waits" in reply.waiting
        assert reply.status == {"id": "old", "net": {"zone": "a"}}
