"""lookup() reads objects that the XR does not compose."""

import pytest

from tests.harness import call, doc, request, run, spec_of, thing

IN_TEAM = {"metadata": {"name": "shop", "namespace": "team"}}
LABELS = "labels={'use': 'x'}"
NAMES = " | map(attribute='metadata.name') | list"


def stored(kind, name, namespace=None, api="v1", **data):
    metadata = {"name": name, "labels": {"use": "x"}} | ({"namespace": namespace} if namespace else {})
    return thing(kind, api, metadata=metadata, data=data)


CLUSTER = [
    stored("ConfigMap", "theirs", "other"),
    stored("ConfigMap", "b", "team", next="a"),
    stored("ConfigMap", "a", "team", next="a", k="v"),
    stored("Region", "eu", api="example.org/v1", k="v"),
    stored("Widget", "theirs", "other", api="example.org/v1"),
]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("lookup('v1', 'ConfigMap', name='a').data.k", "v"),
        ("lookup('v1', 'ConfigMap', name='theirs') is defined", False),
        ("lookup('v1', 'ConfigMap', name='theirs', namespace='other') is defined", True),
        ("lookup('v1', 'ConfigMap', name='gone').data.k | default('d')", "d"),
        ("[1, lookup('v1', 'ConfigMap', name='gone').data.k | optional]", [1]),
        (f"lookup('v1', 'ConfigMap', {LABELS})" + NAMES, ["a", "b"]),
        (f"lookup('v1', 'ConfigMap', {LABELS}, namespace='*')" + NAMES, ["theirs", "a", "b"]),
        ("lookup('v1', 'ConfigMap', labels={'use': 'y'})", []),
        ("lookup('v1', 'ConfigMap', name=lookup('v1', 'ConfigMap', name='b').data.next).data.k", "v"),
        ("lookup('example.org/v1', 'Region', name='eu').data.k", "v"),
        (f"lookup('example.org/v1', 'Region', {LABELS})" + NAMES, ["eu"]),
        (f"lookup('example.org/v1', 'Widget', {LABELS})", []),
    ],
)
@pytest.mark.parametrize("version", ["v2", "v2.2"])
def test_a_lookup_defaults_to_the_xrs_namespace(version, expression, expected):
    assert spec_of(f"spec: {{{{ {expression} }}}}", xr=IN_TEAM, cluster=CLUSTER, version=version) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (f"lookup('v1', 'ConfigMap', {LABELS}, namespace='team')" + NAMES, ["a", "b"]),
        ("lookup('example.org/v1', 'Region', name='eu').data.k", "v"),
    ],
)
def test_crossplane_v1_answers_labels_and_cluster_scoped_names(expression, expected):
    assert spec_of(f"spec: {{{{ {expression} }}}}", cluster=CLUSTER, version="v1") == expected


def test_a_lookup_that_crossplane_will_not_answer_is_fatal():
    template = doc("a", "spec: {{ lookup('v1', 'ConfigMap', name='a', namespace='team') | default(1) }}")
    message = run(template, cluster=CLUSTER, version="v1").fatal
    assert "team/a" in message
    assert message.startswith("template:5: ")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("'v1', 'ConfigMap', name=xr.spec.typo, namespace='a'", "typo"),
        ("'v1', 'ConfigMap', name=dig(xr, 'nothing'), namespace='a'", "nothing"),
        ("'v1', 'ConfigMap', name='', namespace='a'", "empty"),
        ("'v1', 'ConfigMap', name='a', namespace=''", "empty"),
        ("'v1', 'ConfigMap', name='a', namespace=none", "empty"),
        ("'v1', 'ConfigMap', labels={}, namespace='a'", "empty"),
        ("'v1', 'ConfigMap', labels={'use': dig(xr, 'nothing')}, namespace='a'", "nothing"),
        ("'v1', 'ConfigMap'", "name"),
        (f"'v1', 'ConfigMap', name='a', {LABELS}", "name"),
        (f"'v1', 'ConfigMap', {LABELS}", '"*"'),
        (f"'example.org/v1', 'Widget', {LABELS}", '"*"'),
        ("'v1', 'ConfigMap', nmae='a'", "nmae"),
    ],
)
def test_a_selector_that_could_match_too_much_is_fatal(arguments, word):
    message = run(doc("a", f"{{% set found = lookup({arguments}) %}}"), cluster=CLUSTER).fatal
    assert message.startswith("template:5: ")
    assert word in message


def test_a_namespace_that_a_user_gave_cannot_widen_the_search():
    template = doc("a", f"spec: {{{{ lookup('v1', 'ConfigMap', {LABELS}, namespace=xr.spec.ns){NAMES} }}}}")
    reply = run(template, {"ns": "*"}, cluster=CLUSTER, xr=IN_TEAM)
    assert "theirs" not in str(reply.response["desired"])


@pytest.mark.parametrize("selector", ["name=resources.db.status.id", "labels={'a': resources.db.status.id}"])
def test_an_argument_that_waits_makes_the_result_wait(selector):
    reply = run(doc("db") + doc("a", f"spec: {{{{ lookup('v1', 'ConfigMap', {selector}) }}}}"), xr=IN_TEAM)
    assert (reply.keys, reply.response.get("requirements")) == (["db"], None)
    assert "status.id of db" in reply.waiting


@pytest.mark.parametrize("name", ["gone", "b"])
def test_what_is_not_found_is_waited_for_and_a_live_value_stays(name):
    template = doc("a", f"spec: {{{{ lookup('v1', 'ConfigMap', name='{name}').data.k }}}}")
    reply = run(template, xr=IN_TEAM, cluster=CLUSTER, observed={"a": {"spec": "last"}})
    assert (reply.resources["a"]["spec"], reply.ttl) == ("last", 60)
    assert f"team/{name}" in reply.waiting


def test_until_the_answer_comes_faults_are_discarded_and_nothing_is_dropped():
    template = "{% if not lookup('v1', 'ConfigMap', name='a') %}{{ warn('no') }}{{ fail('no') }}{% endif %}"
    reply = call(request(template, xr=IN_TEAM, observed={"db": {"spec": 1}}))
    assert (reply.resources["db"]["spec"], reply.ttl, reply.response.get("results")) == (1, 0, None)
    assert run(template, xr=IN_TEAM, cluster=CLUSTER).keys == []
    assert run(template, xr=IN_TEAM).fatal == "template:1: no"


@pytest.mark.parametrize(("length", "works"), [(5, True), (6, False)])
def test_a_chain_of_lookups_ends_within_crossplanes_six_calls(length, works):
    cluster = [stored("ConfigMap", f"n{n}", "team", next=f"n{n + 1}") for n in range(9)]
    name = "lookup('v1', 'ConfigMap', name=" * length + "'n0'" + ").data.next" * length
    reply = run(doc("a", f"spec: {{{{ {name} }}}}"), xr=IN_TEAM, cluster=cluster)
    assert reply.resources["a"]["spec"] == "n5" if works else "limit" in reply.fatal


def test_each_selector_has_a_key_of_its_own():
    asked = [call(request(f"{{% do lookup('v1', 'ConfigMap', name='{n}') %}}", xr=IN_TEAM)) for n in "ab"]
    assert len({key for reply in asked for key in reply.response["requirements"]["resources"]}) == 2
