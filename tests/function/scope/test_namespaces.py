"""A namespaced XR cannot choose another namespace to read."""

import pytest

from tests.harness import ENVIRONMENT, GO, b64, doc, go, jinja, meta_doc, ready, run, status_doc, thing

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


def claim_looks_in(namespace, before=""):
    claim = {"apiVersion": "example.org/v1", "kind": "Shop", "namespace": "team-a", "name": "team-7"}
    spec = {"claimRef": claim, "ns": "team-b", "own": "team-a", "stage": "prod", "code": "2y1x"}
    return looks_in(namespace, spec, before, xr=None)


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize("namespace", ["xr.spec.ns", "xr.spec.claimRef.name"])
def test_a_claim_cannot_choose_another_namespace(namespace, before):
    assert REFUSAL in claim_looks_in(namespace, before).fatal


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize(
    ("namespace", "read"),
    [
        ("xr.spec.claimRef.namespace", "team-a"),
        ("xr.spec.claimRef.namespace ~ '-db'", "team-a-db"),
        ("xr.spec.own", "team-a"),
        ("'team-b'", "team-b"),
        ("values.by[xr.spec.stage]", "team-b"),
    ],
)
def test_a_claim_reads_its_own_namespace_and_those_that_the_author_chose(namespace, read, before):
    assert claim_looks_in(namespace, before).resources["a"]["spec"] == read


OF_A_CLAIM = {"metadata": {"name": "shop", "labels": {"crossplane.io/claim-namespace": "team-a"}}}
SECRET_IN = "xr.spec.writeConnectionSecretToRef.namespace"
WRITES_SECRET = {"writeConnectionSecretToRef": {"name": "c", "namespace": "team-b"}, "code": "2y1x"}
CLAIMED = WRITES_SECRET | {"claimRef": {"namespace": "team-a", "name": "shop"}}


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize("namespace", ["xr.spec.ns", SECRET_IN])
def test_a_claim_cannot_choose_through_an_xr_that_its_own_composes(namespace, before):
    assert REFUSAL in looks_in(namespace, WRITES_SECRET | {"ns": "team-b"}, before, xr=OF_A_CLAIM).fatal


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize(
    ("namespace", "read"),
    [("'team-b'", "team-b"), ("(xr.metadata.labels.values() | first) ~ '-db'", "team-a-db")],
)
def test_a_nested_xr_reads_what_its_claim_may(namespace, read, before):
    assert looks_in(namespace, {"code": "2y1x"}, before, xr=OF_A_CLAIM).resources["a"]["spec"] == read


@pytest.mark.parametrize("before", ["", GUARD])
def test_the_composition_chooses_where_a_claims_xr_writes_its_secret(before):
    spec = CLAIMED | {"ns": "team-b"}
    assert looks_in(SECRET_IN, spec, before, xr=OF_A_CLAIM).resources["a"]["spec"] == "team-b"
    assert REFUSAL in looks_in("xr.spec.ns", spec, before, xr=OF_A_CLAIM).fatal


@pytest.mark.parametrize("namespace", ["crossplane-system", "team-b"])
@pytest.mark.parametrize("is_in_claim", [False, True])
def test_what_crossplane_writes_in_a_claims_xr_does_not_taint_the_environment(namespace, is_in_claim):
    given = jinja(doc("a", f"spec: {{{{ {lookup('environment.ns')} is defined }}}}"))
    steps = [{"functionRef": {"name": "function-kcl"}}, {"functionRef": {"name": "ours"}, "input": given}]
    revision = thing("CompositionRevision", "apiextensions.crossplane.io/v1", metadata={"name": "for-claims"})
    spec = CLAIMED | {"compositionRevisionRef": {"name": "for-claims"}, "ns": namespace * is_in_claim}
    cluster = [revision | {"spec": {"pipeline": steps}}]
    reply = run(given, spec, xr=OF_A_CLAIM, cluster=cluster, context={ENVIRONMENT: {"ns": namespace}})
    assert (REFUSAL in str(reply.outcome.fault)) == is_in_claim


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


@pytest.mark.parametrize("before", ["", GUARD])
@pytest.mark.parametrize(
    ("namespace", "spec"),
    [
        ("xr.spec.ns | reverse", {"ns": "b-maet"}),
        ("xr.spec.ns | b64decode", {"ns": b64("team-b")}),
        ("'team-' ~ (xr.spec.teams | list | first)", {"teams": {"b": {}}}),
        ("'team-' ~ (xr.spec.id + 2)", {"id": 5}),
        ("xr.spec.ns if xr.spec.ns.startswith('team-') else fail('no')", {"ns": "team-b"}),
    ],
)
def test_a_namespace_from_the_xr_is_refused_even_if_the_author_spells_it_too(namespace, spec, before):
    assert REFUSAL in looks_in(namespace, spec | {"code": "2y1x"}, before).fatal


@pytest.mark.parametrize(
    ("namespace", "found"),
    [
        ("xr.metadata.namespace ~ '-db'", "team-a-db"),
        ("'team-' ~ 'b'", "team-b"),
        ("'team-' ~ range(7, 8) | first", "team-7"),
        ("xr.spec.ns if xr.spec.ns in ['team-b', 'team-7'] else fail('no')", "team-b"),
    ],
)
def test_the_author_may_put_a_namespace_together_behind_a_guard(namespace, found):
    reply = looks_in(namespace, {"ns": "team-b", "code": "2y1x"}, GUARD)
    assert reply.resources["a"]["spec"] == found


@pytest.mark.parametrize("namespace", ["default", "crossplane-system", '{{ "" | default "default" }}'])
def test_a_go_template_that_needs_the_xrs_real_values_may_spell_a_namespace(namespace):
    body = f"requirements:\n  c:\n    apiVersion: v1\n    kind: Secret\n    matchName: c\n    namespace: {namespace}"
    guard = '{{ if semverCompare ">1.0" .observed.composite.resource.spec.version }}{{ end }}\n'
    reply = run(go(guard + meta_doc("ExtraResources", body, GO)), {"version": "v1.2.0-rc"}, xr=IN_TEAM)
    assert reply.ok["requirements"]


def after(first, namespace, **state):
    second = doc("a", f"spec: {{{{ {lookup(namespace)}.data.k }}}}")
    context = {ENVIRONMENT: {"home": "team-7"}}
    return run([first, second], {"ns": "team-b"}, xr=IN_TEAM, cluster=CLUSTER, context=context, **state)


TO_ENVIRONMENT = meta_doc("Context", f"data: {{{ENVIRONMENT}: {{ns: {{{{ xr.spec.ns }}}} }} }}")
GO_NS = "{{ .observed.composite.resource.spec.ns }}"


@pytest.mark.parametrize(
    ("first", "namespace"),
    [
        (meta_doc("Context", "data: {ns: {{ xr.spec.ns }} }"), "context.ns"),
        (meta_doc("Context", "data: {ns: {{ xr.spec.ns | reverse }} }"), "context.ns | reverse"),
        (go(meta_doc("Context", f"data:\n  ns: {GO_NS}", GO)), "context.ns"),
        (lambda sent: sent["context"].update(ns="team-b"), "context.ns"),
        (TO_ENVIRONMENT, "environment.ns"),
        (status_doc("{ns: {{ xr.spec.ns }} }"), "request.desired.composite.resource.status.ns"),
        (doc("b", "spec: {{ xr.spec.ns }}"), "request.desired.resources.b.resource.spec"),
        (doc("db"), "resources.db.status.ns"),
    ],
)
def test_a_namespace_that_came_by_way_of_an_earlier_step_or_a_resource_is_refused(first, namespace):
    assert REFUSAL in after(first, namespace, observed={"db": ready(ns="team-b")}).fatal


def test_the_rest_of_the_environment_stays_the_authors():
    assert after(TO_ENVIRONMENT, "environment.home").resources["a"]["spec"] == "team-7"


def test_a_composed_resource_may_give_the_xrs_own_namespace():
    reply = after(doc("db"), "resources.db.status.ns ~ '-db'", observed={"db": ready(ns="team-a")})
    assert reply.resources["a"]["spec"] == "team-a-db"


@pytest.mark.parametrize("test", [".spec.monitoring.enabled", 'dig "spec" "monitoring" "enabled" false .'])
def test_a_field_of_the_xr_may_be_named_like_the_authors_namespace(test):
    body = "requirements:\n  c: {apiVersion: v1, kind: Secret, matchName: c, namespace:  monitoring}"
    start = f"{{{{ with .observed.composite.resource }}}}{{{{ if {test} }}}}\n"
    template = start + meta_doc("ExtraResources", body, GO) + "{{ end }}{{ end }}"
    assert run(go(template), {"monitoring": {"enabled": True}}, xr=IN_TEAM).ok["requirements"]


def behind(function, given, spec):
    """A step that follows another function, and finds team-b in the environment."""
    steps = [{"functionRef": {"name": function}}, {"functionRef": {"name": "ours"}, "input": given}]
    name = f"revision-{function}"
    revision = thing("CompositionRevision", "apiextensions.crossplane.io/v1", metadata={"name": name})
    spec = spec | {"crossplane": {"compositionRevisionRef": {"name": name}}}
    xr = {"metadata": {"name": "shop", "namespace": "team-a"}}
    cluster = [*CLUSTER, revision | {"spec": {"pipeline": steps}}]
    return run(given, spec, xr=xr, cluster=cluster, context=IN_ENVIRONMENT)


IN_ENVIRONMENT = {ENVIRONMENT: {"peer": {"ns": "team-b"}}}
GO_PEER = f'{{{{ (index .context "{ENVIRONMENT}").peer.ns }}}}'
GO_SELECTOR = f"{{apiVersion: v1, kind: ConfigMap, matchName: c, namespace: {GO_PEER} }}"


@pytest.mark.parametrize(
    "given",
    [
        jinja(doc("a", f"spec: {{{{ {lookup('environment.peer.ns')}.data.k }}}}")),
        go(meta_doc("ExtraResources", f"requirements:\n  c: {GO_SELECTOR}", GO)),
    ],
    ids=["jinja", "go"],
)
@pytest.mark.parametrize(
    ("function", "spec", "is_refused"),
    [
        ("function-patch-and-transform", {"ns": "team-b"}, True),
        ("function-kcl", {"team": "B"}, True),
        ("function-kcl", {"size": "small"}, False),
        ("function-environment-configs", {"ns": "team-b"}, False),
    ],
)
def test_another_function_may_have_copied_the_xr_into_the_environment(given, function, spec, is_refused):
    reply = behind(function, given, spec)
    assert (REFUSAL in reply.fatal) if is_refused else reply.ok
