"""A source that is reached in a roundabout way is as uncertain as one that is read by its key."""

import pytest

from fn_templating.devtools.simulator import apply
from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    SOURCES,
    UP,
    assert_unharmed,
    each,
    go_when,
    when,
    with_known_pipeline,
)
from tests.harness import GO, doc, go, go_doc, jinja, meta_doc, ready, run, status_doc, thing, unready
from tools.fuzz_outages.cluster import Cluster, Outage

OUTSIDE_IS_UP = 'lookup("example.org/v1", "Outside", "outside") is ready'
IS_UP = '(xr | condition("Up")).status == "True"'
GUARDED = doc("a", "spec: {x: 1}")
FLAG = when(f"not ({OUTSIDE_IS_UP})", "  degraded: true\n")
READS_FLAG = doc("a", "spec:\n  x: 1\n" + when("not xr.status.degraded", "  more: 2\n"))


def settled(steps, kind=Cluster):
    cluster = kind(steps)
    assert cluster.settle() is None
    assert "a" in cluster.applied
    return cluster


def assert_kept_through(cluster, outages):
    before = cluster.applied["a"]["spec"]
    for cluster.outage in outages:
        assert cluster.reconcile() is None
        assert cluster.applied.get("a", {}).get("spec") == before


@pytest.mark.parametrize("field", ["requiredResources", "extraResources"])
def test_a_required_resource_that_jinja_reads_from_the_request(field):
    def give(request):
        request[field] = {"o": {"items": [{"resource": unready() | {"metadata": {"name": "o"}}}]}}

    live = apply.applied({}, {}, thing(metadata={"name": "a"}, spec={"x": 1})) | ready()
    template = when(f'request.{field}.o["items"][0].resource.status.id', GUARDED)
    assert run([give, template], observed={"a": live}, xr={"status": ready()["status"]}).keys == ["a"]


def test_the_readiness_that_an_earlier_go_step_gave_the_xr():
    readiness = f'{GO}/ready: "{{{{ if {GO_UP} }}}}True{{{{ else }}}}False{{{{ end }}}}"'
    xr = f"---\napiVersion: example.org/v1\nkind: XApp\nmetadata:\n  annotations:\n    {readiness}\n"
    second = go_when('eq $.desired.composite.ready "READY_TRUE"', go_doc("a", "spec: {x: 1}"))
    assert_kept_through(settled([go(GO_SOURCES + xr), go(second)]), [Outage("net", "unready")] * 2)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (when("resources.b is ready", GUARDED), when(UP, doc("b"))),
        (each("resources", when("it == 'b'", GUARDED)), doc("b", f"spec: {{id: {{{{ {NET}.id }}}} }}")),
    ],
)
def test_a_resource_that_is_gone_and_that_a_later_step_cannot_make_yet(first, later):
    cluster = settled([first, SOURCES + later])
    cluster.applied = {key: body for key, body in cluster.applied.items() if key != "b"}
    cluster.is_ready = False
    assert_kept_through(cluster, [Outage("net", "status gone")] * 3 + [None] * 4)


class WithConditions(Cluster):
    """Stores on the XR the conditions that a pass gives, as Crossplane does."""

    def _xr(self):
        xr = super()._xr()
        for kind, condition in self.reply.conditions.items() if self.reply else ():
            status = condition["status"].rpartition("_")[2].title()
            xr["status"]["conditions"].append({"type": kind, "status": status})
        return xr


def test_a_condition_that_the_step_itself_gave_the_xr():
    says = meta_doc(
        "Conditions", f"conditions: [{{type: Up, status: {{{{ {OUTSIDE_IS_UP} }}}}, reason: Seen}}]"
    )
    cluster = settled(with_known_pipeline(jinja(says + when(IS_UP, GUARDED))), WithConditions)
    assert_kept_through(cluster, [Outage("outside", "failed")] * 3 + [None] * 3)


@pytest.mark.parametrize(
    "more", ["", when("not xr.status.degraded", "  {{ {'b': 1} | to_yaml | indent(2) }}\n")]
)
def test_a_flag_that_an_outage_put_in_the_status_is_not_believed_as_it_is_removed(more):
    step = jinja(SOURCES + status_doc(f"\n  own: 1\n{FLAG}{more}") + READS_FLAG)
    assert_unharmed(with_known_pipeline(step), "failed", "outside")


def test_nor_is_one_that_a_later_step_removes():
    steps = jinja(SOURCES + READS_FLAG), jinja(status_doc(f"\n  own: 1\n{FLAG}"))
    assert_unharmed(with_known_pipeline(*steps), "failed", "outside")


def says_up(*statuses):
    entries = ", ".join(f'{{type: Up, status: "{status}", reason: Seen}}' for status in statuses)
    return meta_doc("Conditions", f"conditions: [{entries}]")


@pytest.mark.parametrize(
    ("first", "later"),
    [(says_up("true"), []), (says_up("False", "True"), []), (says_up("False"), [says_up("True")])],
)
def test_a_steady_condition_holds_no_deletion(first, later):
    steps = with_known_pipeline(
        *map(jinja, [SOURCES + first + when(f"{IS_UP} and xr.spec.spare", GUARDED), *later])
    )
    cluster = settled(steps, WithConditions)
    cluster.spec = cluster.spec | {"spare": False}
    assert cluster.settle() is None
    assert "a" not in cluster.applied


def test_a_field_of_the_status_that_a_condition_reports_can_still_be_removed():
    reports = meta_doc(
        "Conditions", "conditions: [{type: V, status: {{ xr.status.v is defined }}, reason: Seen}]"
    )
    status = status_doc("\n  own: 1\n" + when(f"{IS_UP} and xr.spec.spare", "  v: 1\n"))
    step = jinja(SOURCES + says_up("True") + reports + status + when("xr.status.v", GUARDED))
    cluster = settled(with_known_pipeline(step), WithConditions)
    cluster.spec = cluster.spec | {"spare": False}
    for _ in range(4):
        assert cluster.reconcile() is None
    assert (cluster.status, "a" in cluster.applied) == ({"own": 1}, False)
