"""What render and test say about holds."""

import pytest

from tests.devtools.convert.kit import go_step
from tests.devtools.kit import (
    READY,
    XR,
    cluster,
    composition,
    doc,
    observed,
    render,
    run,
    step,
    thing,
    write,
    xr_status,
)

PROTECT = "templating.fn.crossplane.io/protect"
TEMPLATE = (
    doc("db")
    + doc("app", "spec: {host: {{ resources.db.status.host | default('none') }} }")
    + "{% if resources.db is ready %}\n"
    + doc("user", kind="User")
    + "{% endif %}"
)
_OLD = {"annotations": {"crossplane.io/composition-resource-name": "old", PROTECT: "true"}}
LIVE = [
    observed("db"),
    observed("app", spec={"host": "h"}, status=READY),
    observed("user", kind="User", status=READY),
    observed("old", _OLD, kind="Old", status=READY),
]


@pytest.mark.parametrize("view", [(), ("--diff",), ("--simulate",)])
def test_render_names_the_resource_the_fields_the_source_and_the_way_out(tmp_path, view):
    result = render(tmp_path, TEMPLATE, *view, observed_resources=LIVE)
    assert result.exit_code == 0
    for text in (
        "app keeps its live spec.host while waiting for db to be ready",
        "user stays as last applied while waiting for db to be ready",
        "old stays as last applied: no document gives it, but it is protected",
        "read the source with `current` or set `outages: Follow`",
        f"render it once without {PROTECT}",
    ):
        assert text in result.output


def test_a_hold_still_shows_after_a_later_step_patches_the_resource(tmp_path):
    patch = doc("app", "spec: {more: 1}").replace("'app'", "app, templating.fn.crossplane.io/merge: Patch")
    result = render(tmp_path, [TEMPLATE, step(patch, "patch")], observed_resources=LIVE)
    assert "held: app keeps its live spec.host" in result.stderr


def test_the_graph_marks_what_is_held(tmp_path):
    template = doc("app", "spec: {host: {{ lookup('example.org/v1', 'Db', name='d').status.host or 'x' }} }")
    result = render(
        tmp_path, template, "--graph", observed_resources=LIVE[1::2], required_resources=[thing("d", "Db")]
    )
    assert result.stdout.splitlines()[1:] == ["├── app (Thing, held)", "└── old (Old, protected)"]
    assert "app keeps its live spec.host while waiting for Db d to be ready" in result.stderr


def test_a_stuck_simulation_names_the_source_and_not_what_it_hides(tmp_path):
    template = (
        "{% if lookup('example.org/v1', 'Db', name='d') is ready %}\n"
        + doc("a")
        + "{% endif %}\n"
        + doc("b", "spec: {v: {{ resources.a.status.id }} }")
    )
    result = render(tmp_path, template, "--simulate", required_resources=[thing("d", "Db")])
    assert result.exit_code == 1
    assert result.stderr.partition("not ready\n")[2].splitlines() == [
        "  the template waits for Db d to be ready: give that object a status that says so"
    ]


def test_simulate_gives_connection_details_to_a_resource_whose_details_are_only_tested(tmp_path):
    template = (
        doc("db", "spec: {writeConnectionSecretToRef: {name: db, namespace: a}}")
        + "{% if connection('db') %}\n"
        + doc("user")
        + "{% endif %}"
    )
    assert "with 2 resources" in render(tmp_path, template, "--simulate").stdout


def test_a_go_step_keeps_and_never_waits(tmp_path):
    template = """
{apiVersion: example.org/v1, kind: Db, metadata: {annotations: { {{ setResourceNameAnnotation "db" }} }}}
{{ with dig "resources" "db" "resource" "status" "id" "" .observed }}
---
apiVersion: example.org/v1
kind: User
metadata:
  annotations:
    {{ setResourceNameAnnotation "user" }}
{{ end }}
"""
    steps = [
        {"expect": {"keys": ["db"], "waiting": [], "kept": []}},
        {"status": {"db": {"id": "1"}}, "ready": ["db"], "expect": {"created": ["user"]}},
        {
            "status": {"db": {"id": None}},
            "unready": ["db"],
            "expect": {"kept": {"user": "db"}, "waiting": []},
        },
    ]
    scenario = {"composition": composition(go_step(template) | {"credentials": []}), "xr": XR, "steps": steps}
    result = run("test", write(tmp_path, "a.test.yaml", scenario))
    assert result.exit_code == 0, result.output
    assert 'held in "step 3":\n       user stays as last applied while waiting for db' in result.stdout
    steps[2]["expect"]["kept"] = {"user": "protected"}
    result = run("test", write(tmp_path, "a.test.yaml", scenario))
    assert 'kept.user: expected a reason with "protected", found that it stays as' in result.stdout


def test_a_simulated_hold_takes_over_no_field_that_others_wrote():
    played = cluster(
        doc("db")
        + xr_status("{seen: {{ {'ours': 1} if resources.db.status.seen }} }")
        + "{% if resources.db.status.seen %}\n"
        + doc("app", "spec: {free: {}}")
        + "{% endif %}"
    )
    played.reconcile()
    played.patch("db", {"status": {"seen": {"ours": 1}}})
    played.reconcile()
    played.patch("app", {"spec": {"free": {"theirs": 1}}})
    played.edit_xr({"status": {"seen": {"theirs": 1}}})
    played.patch("db", {"status": None})
    held = played.reconcile().run
    assert (held.resources["app"]["spec"], held.xr["status"]) == ({"free": {}}, {"seen": {"ours": 1}})
