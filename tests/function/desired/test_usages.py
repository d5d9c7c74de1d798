"""Usages make deletion follow dependencies in reverse. Their keys live in clusters and must never change."""

import pytest

from tests.harness import doc, jinja, ready, run, thing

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
