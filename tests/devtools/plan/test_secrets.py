"""Neither a plan nor a snapshot shows a secret."""

import json

import pytest

from fn_templating.devtools.manifests.objects import (
    encoded,
    patched,
)
from fn_templating.devtools.plan.snapshot import has_stand_in, snapshot
from fn_templating.devtools.simulator.secrets import SeenSecrets
from tests import harness
from tests.devtools.kit import (
    doc,
    step,
    thing,
    xrd,
)
from tests.devtools.plan.kit import DB, app, composed, named, plan


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_no_format_shows_a_secret(tmp_path, form):
    secret = composed("shop", "s", "Secret", "v1", data=encoded({"p": b"old-secret-1", "pin": b"77"}))
    template = doc("s", "stringData: {p: new-secret-2, pin: '88'}", "Secret", "v1") + doc(
        "db", "spec: {url: 'db://new-secret-2'}"
    )
    objects = app("shop", secret, composed("shop", "db", spec={"url": "db://old-secret-1"}))
    output = plan(tmp_path, template, objects, f"--format={form}").output
    assert "data.pin" in output
    assert not any(text in output for text in ("-secret-", "b2xk", "bmV3", "Nzc=", "ODg="))


def test_the_connection_details_that_an_xr_publishes_are_compared_and_hidden(tmp_path):
    spec = {"writeConnectionSecretToRef": {"name": "out", "namespace": "team"}, "resourceRefs": []}
    objects = [
        thing("shop", "XApp", spec=spec),
        thing("out", "Secret", "v1", {"namespace": "team"}, data=encoded({"host": b"a", "port": b"1"})),
        patched(xrd(), {"spec": {"connectionSecretKeys": ["host", "port"]}}),
    ]
    details = "{host: Yg==, port: MQ==, unpublished: MQ==}"
    template = f"apiVersion: meta.{harness.GO}/v1alpha1\nkind: CompositeConnectionDetails\ndata: {details}"
    result = plan(tmp_path, named("app", step("") | {"input": harness.go(template)}), objects)
    assert result.stdout.splitlines()[:3] == [
        "changed the XR, in 1 XR",
        '  connectionDetails.host changed: "(hidden, old)" -> "(hidden, new)"',
        "    XApp shop",
    ]


TOKEN = "a-token-of-some-length"


SECRET = thing(
    "s", "Secret", "v1", {"namespace": "team"}, data=encoded({"t": TOKEN.encode(), "p": b"48151623"})
)


@pytest.mark.parametrize("is_derived", [False, True])
def test_a_secret_that_the_change_stops_reading_stays_hidden(tmp_path, is_derived):
    value = "lookup('v1', 'Secret', 's', namespace='team').data.t | b64decode | reverse"
    live = [named("app", doc("db", f"spec: {{size: 1, token: {{{{ {value} }}}} }}"))] if is_derived else []
    db = composed("shop", "db", spec={"size": 1, "token": TOKEN[::-1] if is_derived else TOKEN})
    assert 'spec.token removed: "(hidden)"' in plan(tmp_path, DB, [*app("shop", db), SECRET, *live]).stdout


def test_a_snapshot_withholds_a_secret_that_is_a_key_a_number_or_an_items_name():
    db = composed("shop", "db", spec={"pin": 48151623, "users": {TOKEN: 1}, "login": {"uid": TOKEN}})
    item = {"fieldsV1": {"f:env": {f'k:{{"name":"{TOKEN}"}}': {}}}}
    db["metadata"]["managedFields"].append(item)
    *_, saved = snapshot([SECRET, db], [], [], [], SeenSecrets())
    assert not any(secret in json.dumps(saved) for secret in (TOKEN, "48151623"))
    owned = saved["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:users"]
    assert f"f:{saved['spec']['login']['uid']}" in owned


def test_a_snapshot_withholds_short_secrets_in_every_form_and_keeps_a_port_and_a_user():
    details = {"pin": b"4815", "password": b"x7Qz", "port": b"5432", "db_user": b"admin", "shard": b"1"}
    public = {"port": 5432, "address": "db:5432", "role": "admin-ui", "size": 1, "longer": 48151}
    private = {"pin": 4815, "users": {"x7Qz": 1}, "url": "db://me:x7Qz@host", "said": "bad pin 4815."}
    db = composed("shop", "db", spec=public | private)
    *_, saved = snapshot([SECRET | {"data": encoded(details)}, db], [], [], [], SeenSecrets())
    assert {name: saved["spec"][name] for name in public} == public
    assert "x7Qz" not in json.dumps(saved)
    assert all(has_stand_in(json.dumps(saved["spec"][name])) for name in private)


DERIVED = "lookup('v1', 'Secret', 's', namespace='team').data.t | b64decode | reverse"
ROTATED = SECRET | {"data": encoded({"t": b"another-token"})}
READS_IT = named("app", doc("db", f"spec: {{size: 1, token: {{{{ {DERIVED} }}}} }}"))
FALLS_BACK = named(
    "app", doc("db", f"spec: {{size: 1, token: {{{{ {DERIVED} | default(resources.db.spec.token) }}}} }}")
)


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
@pytest.mark.parametrize("template", [DB, doc("db", "spec: {size: 1, token: none}")])
@pytest.mark.parametrize(
    "others",
    [[], [SECRET], [READS_IT], [FALLS_BACK], [READS_IT, ROTATED], [SECRET, named("app", "{{ fail('no') }}")]],
    ids=[
        "nothing",
        "no Composition",
        "no Secret",
        "a fallback",
        "a rotated Secret",
        "a Composition that fails",
    ],
)
def test_an_old_value_that_the_live_composition_does_not_explain_is_hidden(tmp_path, form, template, others):
    db = composed("shop", "db", spec={"size": 1, "token": TOKEN[::-1]})
    output = plan(tmp_path, template, [*app("shop", db), *others], f"--format={form}").output
    assert "(hidden" in output
    assert "nekot" not in output


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("db.t3.small", "db.t3.large", '"db.t3.small" -> "db.t3.large"'),
        ("shop-team-db", "other", '"shop-team-db" -> "other"'),
        (True, None, "true"),
        (20, None, "20"),
        (4815, None, '"(hidden)"'),
        ("x7Qz9w", "other", '"(hidden, old)" -> "other"'),
        (["unchanged", "x7Qz9w"], ["unchanged"], '["unchanged", "(hidden)"] -> ["unchanged"]'),
    ],
)
def test_only_an_old_value_that_could_be_secret_is_hidden(tmp_path, old, new, shown):
    template = doc("db", f"spec: {json.dumps({'a': 1} if new is None else {'a': 1, 'it': new})}")
    output = plan(tmp_path, template, app("shop", composed("shop", "db", spec={"a": 1, "it": old}))).output
    assert f": {shown}\n" in output
    assert ("some old values are hidden" in output) == ("hidden" in shown)


def test_an_old_value_that_the_live_composition_gives_is_shown(tmp_path):
    live = named("app", doc("db", "spec: {size: 1, tier: {{ 'premium' | upper }} }"))
    objects = [*app("shop", composed("shop", "db", spec={"size": 1, "tier": "PREMIUM"})), SECRET, live]
    assert 'spec.tier removed: "PREMIUM"' in plan(tmp_path, DB, objects).stdout
