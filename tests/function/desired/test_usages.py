"""Usages make deletion follow dependencies in reverse. Their keys live in clusters and must never change."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import call, doc, jinja, ready, request, run, status_doc, thing

A_ON_NET = "usage:a->net"
PROTECTION = "protection.crossplane.io/v1beta1"


def live(*keys, **metadata):
    status = {"id": "x-1", "port": 80, "ids": ["x"], "tags": {"k": "v"}, "json": '{"k": 1}'}
    return {key: ready(**status) | {"metadata": {"name": f"shop-{key}", **metadata}} for key in keys}


def usages(template, observed, **state):
    reply = run(jinja(template, usages=True), observed=observed, **state)
    return {key: found for key, found in reply.resources.items() if key.startswith("usage:")}


@pytest.mark.parametrize(
    "body",
    [
        *(f"spec: {{{{ s.{field} }}}}" for field in ("id", "port", "ids", "tags", "ids[0]")),
        "spec: {{ resources.net }}",
        "spec: x-{{ s.port }}",
        "spec: { {{ s.id }}: 1}",
        "spec: {<<: {{ s.tags }} }",
        "spec: |\n  {{ s.id }}",
        "spec: {{ 'x' ~ s.id | upper }}",
        "spec: {{ s.port + 1 }}",
        "spec: {{ s.id.split('-')[0] }}",
        "spec: {{ s.id[1:] }}",
        "spec: {{ (s.json | from_json).k }}",
        "spec: {{ s.ids | join(',') }}",
        "spec: {{ s.ids + ['y'] }}",
        "spec: {{ {'a': [s.id]} }}",
        "spec: {{ {'a': s.id} | to_json }}",
        "spec: {{ {'a': 1} | merge(s.tags) }}",
        "spec: {{ dig(resources, 'net', 'status', 'id', default='') }}",
        "spec: {{ jsonpath(resources, '$.net.status.id') }}",
        "spec: {{ resources.values() | selectattr('metadata.name', 'eq', 'shop-net')"
        " | map(attribute='status.id') | list }}",
        "spec: {{- s.tags | to_yaml | nindent(2) }}",
        "spec:\n{% for id in s.ids %}\n- {{ id }}\n{% endfor %}",
        "spec:\n{% for k, v in s.tags.items() %}\n  {{ k }}: {{ v }}\n{% endfor %}",
        "spec: {% filter as_json %}a: {{ s.id }}{% endfilter %}",
        "{% macro m() %}{{ s.id }}{% endmacro %}spec: {{ m() | b64encode }}",
        "spec: {{ connection('net').host }}",
    ],
)
def test_a_printed_value_is_a_dependency_and_prints_the_same(body):
    template = "{% set s = resources.net.status %}\n" + doc("net") + doc("a", body) + doc("b", "spec: 1")
    state = {"observed": live("net", "a", "b"), "connections": {"net": {"host": "h"}}}
    resources = run(jinja(template, usages=True), **state).resources
    assert resources.pop(A_ON_NET, None)
    assert resources == run(template, **state).resources


def test_the_fewest_usages_give_the_order():
    template = doc("net") + doc("a", after="net") + doc("b", after="'net, a'") + doc("c", after="net")
    assert sorted(usages(template, live("net", "a", "b", "c"))) == [A_ON_NET, "usage:b->a", "usage:c->net"]


def test_a_usage_needs_both_ends_to_exist():
    assert usages(doc("net") + doc("a", after="net"), live("net")) == {}


@pytest.mark.parametrize(
    ("xr", "head"),
    [
        ({}, thing("Usage", "apiextensions.crossplane.io/v1beta1")),
        ({"spec": {"crossplane": {}}}, thing("ClusterUsage", PROTECTION)),
        (
            {"metadata": {"name": "shop", "namespace": "team"}},
            thing("Usage", PROTECTION, metadata={"namespace": "team"}),
        ),
    ],
)
def test_the_kind_of_usage_fits_the_xr(xr, head):
    spec = {
        "of": thing(resourceRef={"name": "shop-net"}),
        "by": thing(resourceRef={"name": "shop-a"}),
        "replayDeletion": True,
    }
    found = usages(doc("net") + doc("a", after="net"), live("net", "a", **head.get("metadata", {})), xr=xr)
    assert found == {A_ON_NET: head | {"spec": spec}}


@pytest.mark.parametrize(
    "user",
    [
        doc("a", "spec: {{ resources.net.status.gone }}"),
        doc("a", "spec: {{ resources.net.status.gone | default(1) }}"),
        "{% if resources.net.status.gone %}\n" + doc("a", after="net") + "{% endif %}",
    ],
)
def test_a_usage_stays_through_an_outage(user):
    observed = live("a", A_ON_NET) | {"net": {"metadata": {"name": "shop-net"}}}
    assert list(usages(doc("net") + user, observed)) == [A_ON_NET]


@pytest.mark.parametrize("template", [doc("net"), doc("a"), "# nothing"])
def test_a_usage_goes_with_either_end(template):
    assert usages(template, live("net", "a", A_ON_NET)) == {}


def test_usages_never_form_a_circle():
    template = doc("a", "spec: {{ [resources.b.status.id, resources.a.status.id] }}") + doc("b", after="a")
    assert len(usages(template, live("a", "b"))) == 1


def test_a_usage_may_protect_an_earlier_steps_resource_and_becomes_ready():
    reply = run([doc("net"), jinja(doc("a", after="net"), usages=True)], observed=live("net", "a", A_ON_NET))
    assert reply.readiness == {"net": True, "a": True, A_ON_NET: True}


def test_there_are_no_usages_unless_asked_for():
    assert run(doc("net") + doc("a", after="net"), observed=live("net", "a")).keys == ["a", "net"]


USERS = [f"u{number:02}" for number in range(15)]
STAR = doc("net") + "".join(doc(user, after="net") for user in USERS)
ON_NET = [f"usage:{user}->net" for user in USERS]


def under_a_breaker(is_ready):
    conditions = [{"type": "Responsive", "status": "True"}, {"type": "Ready", "status": str(is_ready)}]
    return {"status": {"conditions": conditions}}


def aged(seconds, *keys):
    return live(
        *keys, creationTimestamp=f"{datetime.now(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"
    )


@pytest.mark.parametrize(
    ("is_ready", "pause", "ages_of_usages", "count"),
    [
        pytest.param(False, 0, [], 0, id="none while resources are being created"),
        pytest.param(True, 0, [], 0, id="even if the XR is ready"),
        pytest.param(False, 0, [600], 1, id="but one that exists stays"),
        pytest.param(False, -600, [600], 1, id="also if our clock is behind"),
        pytest.param(True, 600, [], 1, id="the first comes alone"),
        pytest.param(True, 25, [20], 5, id="one for every five seconds"),
        pytest.param(False, 40, [20], 2, id="or twenty, until the XR is ready"),
        pytest.param(True, 600, [10], 1, id="the next do not follow at once"),
        pytest.param(True, 600, [20], 12, id="no more than twelve in a minute"),
        pytest.param(True, 600, [30] * 12, 12, id="so the rest wait"),
        pytest.param(True, 600, [61] * 12, 15, id="until it has passed"),
    ],
)
def test_under_a_circuit_breaker_usages_come_gradually(is_ready, pause, ages_of_usages, count):
    observed = aged(600, "net", *USERS) | aged(pause, USERS[-1])
    for key, age in zip(ON_NET, ages_of_usages, strict=False):
        observed |= aged(age, key)
    reply = run(jinja(STAR, usages=True), observed=observed, xr=under_a_breaker(is_ready))
    assert reply.readiness == dict.fromkeys(["net", *USERS, *ON_NET[:count]], True)
    assert reply.response["meta"]["ttl"] == ("60s" if count == len(USERS) else "10s")


def test_a_response_that_asks_is_not_cached_while_usages_are_postponed():
    step = jinja(STAR + status_doc("{size: 1}"), usages=True)
    reply = call(request(step, observed=aged(0, "net", *USERS), xr=under_a_breaker(True)))
    assert ("requirements" in reply.response, reply.ttl) == (True, 0)


def test_under_a_circuit_breaker_a_usage_has_what_crossplane_would_add():
    found = usages(doc("net") + doc("a", after="net"), live("net", "a", uid="7"), xr=under_a_breaker(True))
    assert found[A_ON_NET]["metadata"] == {
        "annotations": {"crossplane.io/usage-details": "Thing/shop-a uses Thing/shop-net"},
        "finalizers": ["usage.apiextensions.crossplane.io"],
        "ownerReferences": [thing(name="shop-a", uid="7")],
    }


@pytest.mark.parametrize(
    ("template", "replays", "sent"),
    [
        pytest.param(doc("net") + doc("a", after="net"), None, [False], id="a new Usage"),
        pytest.param(doc("net") + doc("a", after="net"), True, [False], id="a live one"),
        pytest.param(doc("net") + doc("a", after="net"), False, [False], id="one that has lost the flag"),
        pytest.param(
            doc("net") + "{% if resources.late is ready %}\n" + doc("a") + "{% endif %}\n" + doc("late"),
            True,
            [False],
            id="one that is only kept",
        ),
        pytest.param(doc("net"), True, [False], id="one that is due to go stays to lose the flag"),
        pytest.param(doc("net"), False, [], id="and then goes"),
        pytest.param(doc("other"), True, [], id="it goes at once if the resource is not wanted"),
    ],
)
def test_a_refused_deletion_of_a_wanted_resource_is_not_replayed(template, replays, sent):
    attempt = {"usage.crossplane.io/deletion-attempt-with-policy": "Background"}
    observed = live("a") | live("net", annotations=attempt)
    if replays is not None:
        observed[A_ON_NET] = ready() | {"kind": "Usage", "spec": {"replayDeletion": replays}}
    assert [usage["spec"]["replayDeletion"] for usage in usages(template, observed).values()] == sent
