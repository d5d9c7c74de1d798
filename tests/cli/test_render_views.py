"""render --simulate, --graph and --diff."""

import pytest

from tests.devtools.kit import NETWORK, READY, crd, doc, fields, observed, printed, render, step

DIAMOND = (
    doc("net")
    + doc("db", "spec: {v: {{ resources.net.status.id }} }")
    + doc("cache", after="net")
    + doc('a"pp', "spec: {d: {{ resources.db.status.id }}, c: {{ resources.cache.metadata.name }} }")
)


def test_simulate_shows_each_pass_until_the_xr_is_ready(tmp_path):
    result = render(tmp_path, NETWORK, "--simulate", observed_resources=[observed("old")])
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "pass 1: not ready",
        "  created net (Thing)",
        "  DELETED old",
        "  waiting subnet waits for status.id of net",
        "  waiting the XR's status waits for status.id of net",
        "  made up net: status.id, ready",
        "pass 2: not ready",
        "  created subnet (Thing)",
        "  made up subnet: ready",
        "pass 3: ready",
        "The XR is ready after 3 passes, with 2 resources.",
    ]


def test_simulate_makes_up_connection_details_and_the_status_of_workloads(tmp_path):
    template = (
        doc("db", "spec: {writeConnectionSecretToRef: {name: db, namespace: a}}")
        + doc(
            "auth",
            "stringData: {host: {{ connection('db').host }}, p: {{ password('auth', 'p') }} }",
            "Secret",
            "v1",
        )
        + doc("migrate", "spec: {h: {{ resources.auth.data.host | b64decode }} }", "Job", "batch/v1")
        + doc("app", "spec: {replicas: 2}", "Deployment", "apps/v1", after="migrate")
    )
    result = render(tmp_path, template, "--simulate", "--yaml")
    xr, *_, job = printed(result)
    assert xr["status"]["conditions"][0]["status"] == "True"
    assert job["spec"] == {"h": "db-host"}
    assert "with 4 resources" in result.stderr


def test_simulate_opens_a_hand_written_guard_on_a_managed_resources_id(tmp_path):
    template = (
        doc("a", "spec: {forProvider: {}}")
        + "{% if resources.a.status.atProvider.id %}\n"
        + doc("b")
        + "{% endif %}"
    )
    assert "created b" in render(tmp_path, template, "--simulate").stdout


@pytest.mark.parametrize(
    ("source", "files", "reason"),
    [
        (
            doc("a", "spec: {{ resources.gone.spec }}") + doc("b", after="a"),
            {},
            "a waits for spec of gone: nothing composes gone",
        ),
        (
            doc("a", "spec: {{ lookup('v1', 'Secret', name='s', namespace='n').data }}"),
            {},
            "--required-resources",
        ),
        ("{{ wait('approval') }}".join(doc("a", "spec: |\n  @").split("@")), {}, "a waits for approval"),
        (
            doc("a") + doc("b", "spec: {v: {{ connection('a').v }} }"),
            {},
            "a has no spec.writeConnectionSecretToRef",
        ),
        (
            doc("a") + doc("b", "spec: {v: {{ resources.a.status.arm }} }", "Other"),
            {"crds": [crd(status=fields(arms={"type": "string"}))]},
            "the schema of Thing has no status.arm (hint: did you mean 'arms'?)",
        ),
        (step({"inline": {"template": doc("a")}, "readiness": "None"}), {}, "no step marks a ready"),
        (doc("a", "spec: {v: {{ (resources.a.spec.v | default(0)) + 1 }} }"), {}, "the last still wrote a"),
    ],
)
def test_simulate_says_why_it_is_stuck(tmp_path, source, files, reason):
    result = render(tmp_path, source, "--simulate", **files)
    assert result.exit_code == 1
    assert reason in result.stderr


def test_simulate_says_that_nothing_is_made_up_for_a_go_template(tmp_path):
    go = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "source": "Inline"}
    result = render(
        tmp_path, step(go | {"inline": {"template": "{apiVersion: v1, kind: Pod}"}}), "--simulate"
    )
    assert "with 1 resource." in result.stdout
    assert "Go templates wait for nothing" in result.stderr


def test_a_fault_in_a_later_pass_points_to_the_made_up_values(tmp_path):
    result = render(
        tmp_path, doc("a") + doc("b", "spec: {v: {{ resources.a.status.v | int }} }"), "--simulate"
    )
    assert result.exit_code == 1
    assert "pass 2: failed" in result.stdout
    assert "if a made-up value is the cause" in result.stderr


def test_the_graph_is_a_tree_with_shared_parts_drawn_once(tmp_path):
    assert render(tmp_path, DIAMOND, "--graph").stdout.splitlines() == [
        "XApp shop",
        "└── net (Thing)",
        "    ├── cache (Thing)",
        '    │   └── a"pp (Thing)',
        "    └── db (Thing)",
        '        └── a"pp (see above)',
    ]


def test_the_graph_as_mermaid_escapes_its_labels(tmp_path):
    assert render(tmp_path, DIAMOND, "--mermaid").stdout.splitlines() == [
        "flowchart TD",
        '  n0["a#34;pp (Thing)"]',
        '  n1["cache (Thing)"]',
        '  n2["db (Thing)"]',
        '  n3["net (Thing)"]',
        "  n1 --> n0",
        "  n2 --> n0",
        "  n3 --> n1",
        "  n3 --> n2",
    ]


def test_the_graph_leaves_out_usages(tmp_path):
    source = step({"inline": {"template": DIAMOND}, "usages": True})
    assert "(Usage)" in render(tmp_path, source, "--simulate").stdout
    assert render(tmp_path, source, "--graph").stdout == render(tmp_path, DIAMOND, "--graph").stdout


def test_the_graph_shows_a_cycle_among_resources_that_exist(tmp_path):
    template = doc("a", "spec: {v: {{ resources.b.status.id }} }") + doc(
        "b", "spec: {v: {{ resources.a.status.id }} }"
    )
    live = [observed(key, status={"id": key, **READY}) for key in "ab"]
    lines = render(tmp_path, template, "--graph", observed_resources=live).stdout.splitlines()
    assert lines[1:] == ["└── a (Thing)", "    └── b (Thing)", "        └── a (see above)"]
