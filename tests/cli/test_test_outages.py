"""test --outages."""

from xml.etree import ElementTree

import pytest

from tests.devtools.kit import READY, XR, composition, doc, run, step, thing, write, xr_status

DB = doc("db", "spec: {writeConnectionSecretToRef: {name: db, namespace: a}}")
STEPS = [
    {"expect": {"ready": False}},
    {
        "name": "settle",
        "status": {"db": {"host": "h"}},
        "connection": {"db": {"key": "s3cret"}},
        "simulate": True,
        "expect": {"ready": True},
    },
]
CHOICE = doc("app", "spec: {to: {{ 'main' if resources.db | current is ready else 'standby' }} }")


def play(folder, template, *arguments, outages="Hold", steps=STEPS, **fields):
    subject = composition(step({"inline": {"template": DB + template}, "outages": outages}))
    scenario = {"composition": subject, "xr": XR, "steps": steps, **fields}
    return run("test", write(folder, "a.test.yaml", scenario), "--outages", *arguments)


@pytest.mark.parametrize(
    ("template", "damage", "outage"),
    [
        ("{% if resources.db is ready %}\n" + doc("a") + "{% endif %}", "a is deleted", "db is not ready"),
        (
            doc("a", "spec: {b: 1, h: {{ 1 if resources.db.status.host }} }"),
            "a loses spec.h",
            "db is gone",
        ),
        (
            doc("a", "spec: {h: {{ resources.db.status.host | default('x') }} }"),
            'a has spec.h changed from "h" to "x"',
            "db loses its status",
        ),
        (
            doc("a", "stringData: {k: {{ connection('db').key | default('x') }} }", "Secret", "v1"),
            "a has data.k changed\n",
            "db loses its connection details",
        ),
        (
            doc("a", "spec: {l: {{ [1, 2] if resources.db is ready else [2] }} }"),
            "a has spec.l changed from [1, 2] to [2]",
            "everything is not ready",
        ),
        (
            doc("a", "spec: {h: {{ lookup('example.org/v1', 'Thing', name='t').status.h | default(0) }} }"),
            "a has spec.h changed from 1 to 0",
            "Thing t loses its status",
        ),
        (
            xr_status("{b: 1, h: {{ 1 if resources.db.status.host }} }"),
            "the XR loses status.h",
            "db loses its status",
        ),
        (
            xr_status("{up: {{ resources.db is ready }} }")
            + "{% if xr.status.up %}\n"
            + doc("a")
            + "{% endif %}",
            "a is deleted",
            "db is not ready",
        ),
    ],
)
def test_damage_is_reported_where_the_rule_is_off_and_only_there(tmp_path, template, damage, outage):
    looked_up = thing("t", status=READY | {"h": 1})
    held = play(tmp_path, template, requiredResources=looked_up)
    assert (held.exit_code, " outages)" in held.stdout) == (0, True), held.output
    followed = play(tmp_path, template, outages="Follow", requiredResources=looked_up)
    assert followed.exit_code == 1
    assert damage in followed.stdout
    assert f"when {outage}" in followed.stdout


@pytest.mark.parametrize(
    "body",
    [
        "spec: {a: 1, b: {{ 2 if resources.db is not ready }} }",
        "spec: {l: {{ [1] if resources.db is ready else [0, 1] }} }",
        "spec: |\n  a\n  {% if resources.db is not ready %}\n  b\n  {% endif %}\n  c",
    ],
)
def test_a_gain_is_no_damage(tmp_path, body):
    assert play(tmp_path, doc("a", body), outages="Follow").exit_code == 0


def test_damage_is_in_the_junit_report(tmp_path):
    assert play(tmp_path, CHOICE, "--junit", tmp_path / "r.xml").exit_code == 1
    failure = ElementTree.parse(tmp_path / "r.xml").find(".//failure")
    assert 'app has spec.to changed from "main" to "standby"' in failure.get("message")
    assert 'in outages after "settle"' in failure.text


@pytest.mark.parametrize(
    ("follows", "complaint"),
    [
        (["app"], None),
        ({"app": ["spec"]}, None),
        ({"app": ["spec.t"]}, "app has spec.to changed"),
        ({"app": ["spec.to", "spec.other"]}, "no outage changes spec.other of app"),
    ],
)
def test_a_scenario_says_exactly_what_follows_on_purpose(tmp_path, follows, complaint):
    result = play(tmp_path, CHOICE, followsOutages=follows)
    assert result.exit_code == bool(complaint)
    assert (complaint or "1 passed") in result.stdout


def test_a_scenario_that_stops_early_is_settled_first(tmp_path):
    assert "app has spec.to changed" in play(tmp_path, CHOICE, steps=STEPS[:1]).stdout


def test_a_scenario_that_never_settles_says_that_nothing_was_tried(tmp_path):
    steps = [{"expect": {"error": "no"}}]
    result = play(tmp_path, "{{ fail('no') }}", steps=steps)
    assert (result.exit_code, "no outages" in result.stdout) == (0, True)
