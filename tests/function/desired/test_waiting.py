"""Waiting is never fatal and never deletes anything."""

import pytest

from tests.harness import OURS, doc, ready, run, status_doc, thing

ID = "{{ resources.net.status.id }}"
NET = doc("net")
LIVE = {"metadata": {"name": "live"}, "spec": {"size": 1, "network": "last", "list": ["last"]}}
GUARDS = [
    "resources.net.status.id",
    "resources.net.status.id is defined",
    "resources.net.status.id is string",
    "resources.net.status.id == 'n-1'",
    "resources.net.status.id in ['n-1']",
    "resources.net.status.id.startswith('n')",
    "resources.net.status.id | length > 0",
    "resources.net.status.id | default('')",
    "resources.net.status.id | default('none') != 'none'",
    "(resources.net.status.id | optional) is not none",
    "resources.net.status.id or false",
    "(true if resources.net.status.id else false)",
    "dig(resources, 'net', 'status', 'id')",
    "dig(resources.net, 'status', 'id', default='')",
    "resources.get('net', {}).get('status', {}).get('id')",
    "'id' in resources.net.status",
    "'id' is in(resources.net.status)",
    "resources.net.status | pick('id')",
    "jsonpath(resources.net, '$.status.id')",
    "jsonpath(resources, '$.net.status.id')",
    "[resources.net] | selectattr('status.id') | list",
    "[resources.net] | map(attribute='status.id') | select | list",
    "[resources.net] | map(attribute='status.id', default='') | join",
    "[resources.net] | select('ready') | list",
    "resources.net is ready",
    "condition(resources.net, 'Ready').status == 'True'",
    "connection('net').host",
    "'host' in connection('net')",
    "request.observed.resources.net.resource.status.id",
]
OUTAGES = {
    "gone": {},
    "no status": {"net": {}},
    "unready": {"net": {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}},
}


@pytest.mark.parametrize(
    ("waiter", "words"),
    [
        (doc("a", f"spec: {ID}"), "status.id of net"),
        (doc("a", f"spec: |\n  x {ID}"), "status.id of net"),
        (doc("a", f"spec: {{ {ID}: 1}}"), "status.id of net"),
        (doc("a", "spec: {<<: {{ resources.net.status.tags }} }"), "status.tags of net"),
        (doc("a", f"spec: {{% filter as_json %}}a: {ID}{{% endfilter %}}"), "status.id of net"),
        (doc("a", "spec: {{ dig(resources, 'net', 'status', 'id') }}"), "status.id of net"),
        (doc("a", "spec: {{ resources.net.status.id | optional }}"), "status.id of net"),
        (doc("a", "spec: {{ resources.net.status.id | required('x') }}"), "status.id of net"),
        (doc("a", "spec: {{ xr.spec[resources.net.status.id] }}"), "status.id of net"),
        (doc("a", "spec: {{ connection('net').host }}"), "host of net"),
        (doc("a", after="net"), "net to be ready"),
        (doc("a", after="'n*'"), "net to be ready"),
        (doc("a", after="{{ ['net'] }}"), "net to be ready"),
        (doc("a", "{{ wait('the weekend') }}"), "the weekend"),
        (doc("a", "{% do wait('the weekend') %}"), "the weekend"),
        (doc("a", "spec: {{ wait('the weekend') }}"), "the weekend"),
        (doc("a", "spec: {{ 1 if false else wait('the weekend') }}"), "the weekend"),
        (doc("a", "spec: {{ {'a': wait('the weekend')} }}"), "the weekend"),
        (doc("a", "spec: {% filter as_json %}a: 1\n{{ wait('the weekend') }}{% endfilter %}"), "the weekend"),
    ],
)
def test_what_waits_is_left_out_in_the_same_words_on_each_pass(waiter, words):
    first, second = (run(NET + waiter, observed=observed) for observed in ({}, {"net": {}}))
    assert (first.keys, first.response.get("results"), first.ttl) == (["net"], None, 60)
    assert first.waiting.startswith("a waits for ")
    assert words in first.waiting
    assert (second.keys, second.waiting) == (first.keys, first.waiting)


def test_a_value_need_not_wait_for_readiness():
    reply = run(NET + doc("a", f"spec: {ID}"), observed={"net": {"status": {"id": "n-1"}}})
    assert (reply.resources["a"]["spec"], reply.waiting, reply.xr_readiness) == ("n-1", None, None)


def test_a_default_ends_the_wait():
    assert run(NET + doc("a", "spec: {{ resources.net.status.id | default(0) }}")).resources["a"]["spec"] == 0


@pytest.mark.parametrize(
    ("net", "stated"),
    [(ready(), {}), ({"spec": {"forProvider": {}}, "status": {"up": 1}}, {"ready": "true"})],
)
def test_optional_leaves_the_key_out_once_the_resource_is_ready(net, stated):
    template = doc("a", "spec: {a: 1, b: {{ resources.net.status.id | optional }} }") + doc("net", **stated)
    assert run(template, observed={"net": net}).resources["a"]["spec"] == {"a": 1}


def test_a_typo_is_fatal_even_beside_a_wait():
    assert "typo" in run(NET + doc("a", "spec: {{ resources.net.status.id ~ xr.typo }}")).fatal


@pytest.mark.parametrize("after", ["'net, db'", "[net, db]", "'*'", "'net,d?'"])
def test_after_waits_for_every_resource_it_names(after):
    template = doc("a", after=after) + NET + doc("db")
    assert "a" not in run(template, observed={"net": ready(), "db": {}}).keys
    assert "a" in run(template, observed={"net": ready(), "db": ready()}).keys


@pytest.mark.parametrize(
    "subnets",
    [
        "{% for z in resources.net.status.zones %}\n" + doc("subnet-{{ z }}") + "{% endfor %}\n",
        doc(f"subnet-{ID}"),
    ],
)
def test_a_glob_waits_for_documents_that_are_still_hidden(subnets):
    assert run(NET + subnets + doc("a", after="subnet-*")).keys == ["net"]


def test_after_no_longer_applies_to_what_exists():
    reply = run(NET + doc("a", "spec: 2", after="net"), observed={"a": LIVE})
    assert (reply.resources["a"]["spec"], reply.waiting) == (2, None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"spec: {{size: 2, network: x-{ID} }}", {"size": 2, "network": "last"}),
        (
            "spec: {size: 2, network: {{ resources.net.status.id | optional }} }",
            {"size": 2, "network": "last"},
        ),
        ("spec: {size: 2, list: {{ resources.net.status.ids }} }", {"size": 2, "list": ["last"]}),
        ("spec: {{ {'size': 2, 'network': resources.net.status.id} }}", {"size": 2, "network": "last"}),
        (f"spec: {{size: 2, list: [{ID}] }}", {"size": 2, "list": ["last"]}),
        (f"spec: {{size: 2, new: {ID} }}", LIVE["spec"]),
        (f"spec: {{size: 2, {ID}: 1}}", LIVE["spec"] | {"size": 2}),
        ("spec: {size: 2, <<: {{ resources.net.status.tags }} }", LIVE["spec"] | {"size": 2}),
        ("spec: {size: 2}\n{{ wait('why') }}", LIVE["spec"]),
    ],
)
def test_a_live_resource_keeps_a_vanished_value_or_is_kept_whole(body, expected):
    reply = run(NET + doc("a", body), observed={"a": LIVE})
    assert reply.resources["a"]["spec"] == expected
    assert reply.waiting.startswith("a waits")


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("guard", GUARDS)
def test_a_guard_on_an_unready_resource_deletes_nothing(guard, outage):
    template = NET + f"{{% if {guard} %}}\n" + doc("a", "spec: 2") + "{% endif %}"
    reply = run(template, observed={"a": LIVE, **OUTAGES[outage]})
    assert reply.resources.get("a") == thing(**LIVE)
    assert "keeping a" in reply.waiting


@pytest.mark.parametrize(
    "hidden",
    [
        "{% if 'net' in resources %}\n" + doc("a") + "{% endif %}",
        "{% for z in resources.net.status.zones %}\n" + doc("{{ z }}") + "{% endfor %}",
        "{% for z in resources.net.status.zones | default([]) | sort %}\n" + doc("{{ z }}") + "{% endfor %}",
        "{% for z, v in resources.net.status.zones.items() %}\n" + doc("{{ z }}") + "{% endfor %}",
        "{% for n in range(resources.net.status.count) %}\n" + doc("a") + "{% endfor %}",
        "{% set id = resources.net.status.id | default('x') %}\n" + doc("{{ id }}"),
        "{% macro id() %}{{ resources.net.status.id | default('') }}{% endmacro %}{% if id() %}\n"
        + doc("a")
        + "{% endif %}",
        "{% set id %}{{ resources.net.status.id | default('') }}{% endset %}{% if id %}\n"
        + doc("a")
        + "{% endif %}",
        doc(ID),
        doc("a{{ resources.net.status.id | default('x') }}"),
        doc("{{ resources.net.status.id | default(0) }}"),
        doc(None, f"metadata: {{name: {ID} }}"),
        doc(None, "metadata: {name: l{{ resources.net.status.id | default('x') }} }"),
        "---\n{{ resources.net.status.manifest }}",
        "---\n{{ resources.net.status.manifests | raw_yaml }}",
        "---\n{{ wait('why') }}",
    ],
)
def test_nothing_is_deleted_while_documents_may_be_hidden(hidden):
    reply = run(NET + hidden, observed={"a": LIVE})
    assert reply.resources.get("a") == thing(**LIVE)
    assert "keeping a" in reply.waiting


@pytest.mark.parametrize(
    ("template", "net"),
    [
        (NET, {}),
        (NET + doc("b", f"spec: {ID}"), {}),
        (NET + doc("b", after="net"), {}),
        (NET + doc("b", "spec: {{ resources.net.status.id | default('x') }}"), {}),
        (NET + doc("b", "spec: {{ resources.net.status.id | default(0) }}"), {}),
        (NET + status_doc("{id: {{ dig(resources, 'net', 'status', 'id', default=none) }} }"), {}),
        (NET + "{{ debug('id', resources.net.status.id) }}", {}),
        (NET + "{% if xr.spec.wanted %}\n" + doc("a") + "{% endif %}", {}),
        (NET + "{% if resources.net.status.id %}\n" + doc("a") + "{% endif %}", ready()),
        (NET + "{% if resources.never.status.id %}\n" + doc("a") + "{% endif %}", {}),
    ],
)
def test_what_the_template_omits_on_purpose_is_deleted(template, net):
    assert "a" not in run(template, observed={"net": net, "a": LIVE}).keys


def test_a_guard_on_a_waiting_resource_deletes_nothing():
    template = (
        doc("net", after="base")
        + doc("base")
        + "{% if resources.net is ready %}\n"
        + doc("a")
        + "{% endif %}"
    )
    assert run(template, observed={"a": LIVE}).keys == ["a", "base"]


def test_a_guard_on_what_is_being_deleted_defers_the_rest_by_one_pass():
    template = "{% if resources.net.status.id %}\n" + doc("a") + "{% endif %}"
    assert run(template, observed={"net": {}, "a": LIVE}).keys == ["a"]
    assert run(template, observed={"a": LIVE}).keys == []


@pytest.mark.parametrize(
    ("waiter", "words"),
    [
        (doc("a", "spec: {{ resources.nett.status.id }}"), ["'nett'", "'net'"]),
        (doc("a", after="nett"), ["'nett'", "'net'"]),
        (doc("a", "spec: {{ resources.net.status.adress }}"), ["status.adress", "'address'"]),
        (doc("a", "spec: {{ connection('net').hots }}"), ["hots", "'host'"]),
    ],
)
def test_a_wait_that_will_not_end_gives_a_warning(waiter, words):
    reply = run(NET + waiter, observed={"net": ready(address=1)}, connections={"net": {"host": "h"}})
    (warning,) = reply.warnings
    assert warning.startswith("template:")
    assert [word for word in words if word not in warning] == []
    assert reply.waiting


@pytest.mark.parametrize(
    "template",
    [
        doc("a", "spec: {{ resources.a.status.id }}"),
        doc("a", after="a"),
        doc("a", after="b")
        + doc("b", "spec: {{ connection('c').x }}")
        + doc("c", "spec: {{ resources.a.spec }}"),
        [doc("a", after="b"), doc("b", after="a")],
    ],
)
def test_a_cycle_is_fatal_until_one_of_its_resources_exists(template):
    message = run(template).fatal
    assert message.startswith("template:")
    assert "a -> " in message
    assert "a" in run(template, observed={"a": LIVE}).keys


def test_a_resource_may_take_its_readiness_from_its_own_status():
    template = doc("a", ready="{{ resources.a.status.done }}")
    assert run(template).readiness == {"a": False}
    assert run(template, observed={"a": {"status": {"done": True}}}).readiness == {"a": True}


def test_the_xr_cannot_be_called_ready_while_something_waits():
    xr_is_ready = status_doc(f"{{}}\nmetadata: {{annotations: {{{OURS}/ready: true}}}}")
    assert run(xr_is_ready).xr_readiness is True
    assert run(xr_is_ready + doc("a", after="net") + NET).xr_readiness is False


def test_the_condition_stays_short_however_much_waits():
    template = (
        "{% for n in range(300) %}\n" + doc("a{{ n }}") + doc("b{{ n }}", after="a{{ n }}") + "{% endfor %}"
    )
    assert len(run(template).waiting) < 2000


@pytest.mark.parametrize("guarded_on", ["a", "c"])
def test_a_glob_does_not_wait_for_a_guard_that_waits_for_it(guarded_on):
    guard = f"{{% if resources.{guarded_on} is ready %}}\n" + doc("b") + "{% endif %}"
    template = NET + doc("a", after="'n*'") + doc("c", after="a") + guard
    assert run(template, observed={"net": ready()}).keys == ["a", "net"]


def test_the_first_match_in_a_resources_list_is_waited_for():
    first = "spec: {{ (resources.net.status.ports | selectattr('name', '==', 'web') | first).number }}"
    assert run(doc("net") + doc("a", first), observed={"net": {"status": {"ports": []}}}).keys == ["net"]
