"""A namespaced XR cannot choose another namespace to read."""

import pytest

from tests.harness import ENVIRONMENT, GO, b64, doc, go, jinja, meta_doc, run, thing

IN_TEAM = {"metadata": {"name": "shop", "namespace": "team-a", "labels": {"peer": "team-b"}}}
CLUSTER = [
    thing("ConfigMap", "v1", metadata={"name": "c", "namespace": where}, data={"k": where, "next": "team-b"})
    for where in ("team-a", "team-b", "team-7", "team-a-db")
]
REFUSAL = "comes from the XR's data, and is not the XR's own"


def lookup(namespace):
    return f"lookup('v1', 'ConfigMap', name='c', namespace={namespace})"


def looks_in(namespace, spec=None, before="", xr=IN_TEAM, **fields):
    template = before + doc("a", f"spec: {{{{ {lookup(namespace)}.data.k }}}}")
    context = {ENVIRONMENT: {"ns": "team-b"}}
    given = jinja(template, values={"ns": "team-b", "by": {"prod": "team-b"}}, **fields)
    return run(given, spec, xr=xr, cluster=CLUSTER, context=context, credentials={"c": {"k": "hunter2"}})


# With other words in the XR, this stops the template before it gets to the lookup.
GUARD = "{% if xr.spec.code | sha256 != 'x1y2' | reverse | sha256 %}{{ fail('no') }}{% endif %}\n"


@pytest.mark.parametrize("before", ["", GUARD, f"{{{{ debug('own', {lookup(repr('team-b'))}) }}}}\n"])
@pytest.mark.parametrize(
    ("namespace", "spec"),
    [
        ("xr.spec.ns", {"ns": "team-b"}),
        ("xr.spec.ns | lower", {"ns": "TEAM-B"}),
        ("'team-' ~ xr.spec.team", {"team": "b"}),
        ("'team-' ~ xr.spec.id", {"id": 7}),
        ("xr.spec.ref.split('/')[0]", {"ref": "team-b/c"}),
        ("xr.spec.peers | list | first", {"peers": {"team-b": {}}}),
        ("xr.metadata.labels.peer", {}),
        ("request.observed.composite.resource.spec.ns", {"ns": "team-b"}),
        ("xr.spec.ns | b64decode", {"ns": b64("team-7")}),
    ],
)
def test_a_namespace_from_the_xr_is_refused(namespace, spec, before):
    spec = spec | {"code": "2y1x"}
    if "debug" in before:  # The author reads that one object there, and the XR must not get to read another.
        before = before.replace("name='c'", "name='other'")
    reply = looks_in(namespace, spec, before)
    assert REFUSAL in reply.fatal
    assert "requirements" not in reply.response


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize(
    "namespace",
    [
        "'team-b'",
        "values.ns",
        "environment.ns",
        "values.by[xr.spec.stage]",
        "'team-b' if xr.spec.ns == 'team-b' else 'team-a-db'",
        "xr.spec.other | default('team-b')",
        "lookup('v1', 'ConfigMap', name='c').data.next",
    ],
)
def test_a_namespace_that_the_author_chose_is_read_even_if_the_xr_mentions_it(namespace, before):
    reply = looks_in(namespace, {"ns": "team-b", "stage": "prod", "code": "2y1x"}, before)
    assert reply.resources["a"]["spec"] == "team-b"


def test_the_xrs_own_namespace_and_what_is_made_from_it_are_read():
    assert looks_in("xr.spec.ns", {"ns": "team-a"}).resources["a"]["spec"] == "team-a"
    assert looks_in("xr.metadata.namespace ~ '-db'").resources["a"]["spec"] == "team-a-db"


def test_a_cluster_scoped_xr_may_choose():
    assert looks_in("xr.spec.ns", {"ns": "team-b"}, xr=None).resources["a"]["spec"] == "team-b"


@pytest.mark.parametrize(
    ("allowed", "is_read"), [("team-b", True), ("team-*", True), ("*", True), ("team", False)]
)
def test_the_input_allows_namespaces(allowed, is_read):
    reply = looks_in("xr.spec.ns", {"ns": "team-b"}, lookupNamespaces=[allowed])
    assert (reply.outcome.fault is None) == is_read


def test_an_approval_is_not_reused_for_another_version_of_the_xr():
    def at_version(version, spec):
        xr = {"metadata": IN_TEAM["metadata"] | {"uid": "u", "resourceVersion": version}}
        return looks_in("xr.spec.ns | default('team-b')", spec, xr=xr)

    assert at_version("1", {}).ok
    assert REFUSAL in at_version("2", {"ns": "team-b"}).fatal


@pytest.mark.parametrize(
    ("selector", "value", "fields", "is_refused"),
    [
        ("matchName: c, namespace: {{ $ns }}", "team-b", {}, True),
        ('matchName: c, namespace: {{ printf "team-%s" $ns }}', "b", {}, True),
        ("matchLabels: {a: b}, namespace: {{ quote $ns }}", "", {}, True),
        ("matchName: c, namespace: {{ $ns }}", "team-a", {}, False),
        ("matchName: c, namespace: {{ $ns }}", "team-b", {"lookupNamespaces": ["team-b"]}, False),
        ("matchName: {{ $ns }}, namespace: team-b", "team-b", {}, False),
        ("matchLabels: {a: {{ $ns }} }", "team-b", {}, False),
    ],
)
def test_extra_resources_follow_the_same_rule(selector, value, fields, is_refused):
    body = f"requirements:\n  c: {{apiVersion: v1, kind: Secret, {selector} }}"
    template = "{{ $ns := .observed.composite.resource.spec.ns }}\n" + meta_doc("ExtraResources", body, GO)
    reply = run(go(template, **fields), {"ns": value}, xr=IN_TEAM)
    assert (REFUSAL in reply.fatal) if is_refused else reply.ok["requirements"]
