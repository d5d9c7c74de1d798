"""Every resource has a stable key. Keys live in clusters, so the expected ones here must never change."""

import pytest

from tests.harness import GO, OURS, doc, go, go_doc, ready, run, thing

NAMES = [
    f"{OURS}/name",
    f"{GO}/composition-resource-name",
    "krm.kcl.dev/composition-resource-name",
    "crossplane.io/composition-resource-name",
]
VPC = "---\napiVersion: ec2.aws.upbound.io/v1beta1\nkind: VPC\n"
LIVE_VPC = ready(id="v-1") | thing("VPC", "ec2.aws.upbound.io/v1beta1")


def named(key, name, body="", namespace="null"):
    metadata = f"{{name: {name}, namespace: {namespace}, annotations: {{{OURS}/name: {key} }} }}"
    return f"---\napiVersion: example.org/v1\nkind: Thing\nmetadata: {metadata}\n{body}\n"


@pytest.mark.parametrize("first", range(len(NAMES)))
def test_name_annotations_count_in_order(first):
    pairs = ", ".join(f"{NAMES[n]}: key-{n}" for n in reversed(range(first, len(NAMES))))
    reply = run(doc(None, f"metadata: {{annotations: {{{pairs}, mine: kept}}}}"))
    assert reply.resources == {f"key-{first}": thing(metadata={"annotations": {"mine": "kept"}})}


@pytest.mark.parametrize(
    ("api", "kind", "metadata", "key"),
    [
        ("ec2.aws.upbound.io/v1beta1", "VPC", "{}", "vpc.ec2.aws.upbound.io"),
        ("ec2.aws.upbound.io/v1beta2", "VPC", "{name: Main}", "vpc.ec2.aws.upbound.io/main"),
        ("v1", "ConfigMap", "{name: settings, namespace: team-a}", "configmap/team-a/settings"),
        ("v1", "ConfigMap", "{namespace: team-a}", "configmap/team-a"),
        ("batch/v1", "Job", "{generateName: run-}", "job.batch/run-"),
        ("batch/v1", "Job", "{generateName: run-, name: a}", "job.batch/a"),
        ("rbac.authorization.k8s.io/v1", "Role", "{name: 'a:b'}", "role.rbac.authorization.k8s.io/a:b"),
    ],
)
@pytest.mark.parametrize("dialect", [str, go])
def test_a_key_is_derived_as_kubectl_writes_it(dialect, api, kind, metadata, key):
    assert run(dialect(f"apiVersion: {api}\nkind: {kind}\nmetadata: {metadata}")).keys == [key]


def test_a_derived_key_depends_on_nothing_but_its_document():
    namespaced = {"metadata": {"name": "other", "namespace": "team"}}
    assert run(doc("a") + VPC, xr=namespaced).resources["vpc.ec2.aws.upbound.io"] == thing(
        "VPC", LIVE_VPC["apiVersion"]
    )


@pytest.mark.parametrize(
    ("written", "key"), [("1", "1"), ("{{ 1 }}", "1"), ("no", "no"), ("1.10", "1.10"), ("A b", "A b")]
)
def test_a_key_is_text(written, key):
    assert run(doc(written)).keys == [key]


@pytest.mark.parametrize("key", ["''", "' '", "", "null", "{{ '' }}", "{{ none }}", "{{ dig(xr, 'x') }}"])
def test_an_empty_key_is_fatal(key):
    assert "empty" in run(doc(key)).fatal


@pytest.mark.parametrize("template", [doc("a") * 2, doc(None) * 2, doc(None) + doc("thing.example.org")])
def test_two_documents_with_one_key_cite_both_lines(template):
    message = run(template).fatal
    assert message.startswith("template:7: ")
    assert "template:2" in message


@pytest.mark.parametrize(
    "read", ["resources.vpc", "resources['vpc']", "dig(resources, 'vpc')", "resources.get('vpc')"]
)
def test_the_group_may_be_left_out_when_reading(read):
    template = VPC + doc("a", f"spec: {{{{ {read}.status.id }}}}")
    assert run(template, observed={"vpc.ec2.aws.upbound.io": LIVE_VPC}).resources["a"]["spec"] == "v-1"
    waiting = run(template)
    assert "vpc.ec2.aws.upbound.io" in waiting.waiting
    assert waiting.warnings == []


def test_a_short_form_works_with_names_tests_order_and_connections():
    key = "vpc.ec2.aws.upbound.io/main"
    body = "spec: {{ ['vpc/main' in resources, resources['vpc/main'] is ready, connection('vpc/main').a] }}"
    template = VPC + "metadata: {name: main}\n" + doc("a", body, after="vpc/main")
    reply = run(template, observed={key: LIVE_VPC}, connections={key: {"a": "b"}})
    assert reply.resources["a"]["spec"] == [True, True, "b"]


def test_an_exact_key_wins_even_before_it_exists():
    template = VPC + doc("vpc") + doc("a", "spec: {{ resources.vpc.status.id }}")
    observed = {"vpc.ec2.aws.upbound.io": LIVE_VPC}
    assert "a" not in run(template, observed=observed).keys
    assert run(template, observed=observed | {"vpc": ready(id="exact")}).resources["a"]["spec"] == "exact"


@pytest.mark.parametrize("observed", [{}, {"vpc.ec2.aws.upbound.io": LIVE_VPC}])
@pytest.mark.parametrize("use", ["spec: {{ resources.vpc.status.id }}", "{% if resources.vpc %}{% endif %}"])
def test_a_short_form_that_fits_two_is_fatal(observed, use):
    message = run(VPC + doc(None, kind="VPC") + doc("a", use), observed=observed).fatal
    assert "vpc.ec2.aws.upbound.io, vpc.example.org" in message
    assert message.startswith("template:")


EARLIER = {"db": {"spec": {"size": 1, "zone": "a", "list": [1, 2], "deep": {"a": 1, "b": 2}}}, "other": {}}


def test_an_earlier_steps_key_is_fatal_without_merge():
    assert "merge" in run(doc("db"), desired=EARLIER).fatal


def test_replace_starts_afresh():
    assert run(doc("db", "spec: 2", merge="Replace"), desired=EARLIER).resources == {
        "db": thing(spec=2),
        "other": thing(),
    }


def test_a_patch_merges_maps_replaces_lists_and_removes_with_null():
    patch = f"""\
metadata: {{annotations: {{{OURS}/name: db, {OURS}/merge: Patch}}}}
spec:
  size: {{{{ none }}}}
  zone: null
  list: [3]
  deep: {{b: null, c: 3}}
  new: {{gone: null, a: 1}}"""
    expected = thing(spec={"size": 1, "list": [3], "deep": {"a": 1, "c": 3}, "new": {"a": 1}})
    assert run(patch, desired=EARLIER).resources == {"db": expected, "other": thing()}


@pytest.mark.parametrize(
    ("template", "word"),
    [
        (doc("othr", merge="Patch"), "'other'"),
        (doc("db", merge="Patch", kind="Else"), "Thing"),
        (doc("db", merge="patch"), "Patch"),
        (doc("a", aftre="db"), "after"),
        (doc("a", ready="maybe"), "True"),
        (doc("a", kind=""), "kind"),
        (doc("a", api="1"), "apiVersion"),
    ],
)
def test_wrong_directives_are_fatal(template, word):
    message = run(template, desired=EARLIER).fatal
    assert message.startswith("template:")
    assert word in message


@pytest.mark.parametrize(
    "metadata",
    [
        "{{ xr.metadata | pick('annotations') }}",
        "{annotations: {{ xr.metadata.annotations }} }",
        "{annotations: {<<: {{ xr.metadata.annotations }} } }",
        "\n  annotations: {{- xr.metadata.annotations | to_yaml | nindent(4) }}",
        "\n  annotations:\n{% for k, v in xr.metadata.annotations.items() %}\n    {{ k }}: {{ v }}\n{% endfor %}",
    ],
)
def test_directives_inside_inserted_data_are_dropped(metadata):
    directives = dict.fromkeys([*NAMES, f"{OURS}/after", f"{OURS}/unknown"], "x") | {f"{OURS}/ready": "True"}
    reply = run(
        doc(None, f"metadata: {metadata}"), xr={"metadata": {"annotations": directives | {"mine": "kept"}}}
    )
    assert reply.resources == {"thing.example.org": thing(metadata={"annotations": {"mine": "kept"}})}
    assert reply.readiness == {"thing.example.org": None}


@pytest.mark.parametrize(
    ("renamed", "old_key", "metadata"),
    [
        (named("new", "db"), "old", {"name": "db"}),
        (named("new", "db", namespace="team"), "old", {"name": "db", "namespace": "team"}),
        (doc("new"), "thing.example.org", {"name": "shop-x7k2p"}),
        (doc("new", previous_name="old"), "old", {"name": "shop-x7k2p"}),
        (doc("new", previous_name="'older, old'"), "old", {"name": "shop-x7k2p"}),
        (doc("new", previous_name="old", api="example.org/v2"), "old", {"name": "shop-x7k2p"}),
    ],
)
def test_a_changed_key_keeps_the_live_object_and_is_read_by_the_new_one(renamed, old_key, metadata):
    body = "spec: {{ [resources.new.status.id, resources.new is ready, connection('new').a] }}"
    reader = doc("reader", body, kind="Reader", after="new")
    state = {
        "observed": {old_key: ready(id=1) | {"metadata": metadata}},
        "connections": {old_key: {"a": "b"}},
    }
    for steps in (reader + renamed, [renamed, reader]):
        reply = run(steps, **state)
        assert reply.keys == sorted([old_key, "reader"])
        assert (reply.resources["reader"]["spec"], reply.readiness[old_key]) == ([1, True, "b"], True)


def test_removing_a_name_annotation_keeps_the_live_object():
    assert run(doc(None, "metadata: {name: db}"), observed={"old": {"metadata": {"name": "db"}}}).keys == [
        "old"
    ]


def test_a_namespaced_xr_adopts_in_its_own_namespace():
    metadata = {"name": "db", "namespace": "team"}
    assert run(
        named("new", "db"), xr={"metadata": metadata}, observed={"old": {"metadata": metadata}}
    ).keys == ["old"]


def test_a_go_template_adopts_too():
    assert run(go(go_doc("new", "  name: db")), observed={"old": {"metadata": {"name": "db"}}}).keys == [
        "old"
    ]


def test_an_adopted_resource_is_listed_under_its_new_key():
    template = doc("new", previous_name="old") + doc("a", "spec: {{ resources | list }}", kind="Reader")
    assert "new" in run(template, observed={"old": ready()}).resources["a"]["spec"]


def test_a_later_step_patches_an_adopted_resource_by_its_new_key():
    reply = run([doc("new", previous_name="old"), doc("new", "spec: 1", merge="Patch")], observed={"old": {}})
    assert reply.resources == {"old": thing(spec=1)}


@pytest.mark.parametrize(
    ("template", "keys"),
    [
        (named("new", "other"), ["new"]),
        (named("new", "db", namespace="elsewhere"), ["new"]),
        (doc("new", kind="Else", previous_name="old"), ["new"]),
    ],
)
def test_only_the_same_object_under_a_dropped_key_is_adopted(template, keys):
    assert run(template, observed={"old": {"metadata": {"name": "db"}}}).keys == keys


def test_an_object_that_may_be_adopted_stays_while_its_name_waits():
    template = doc("net") + named("new", "{{ resources.net.status.id }}")
    assert run(template, observed={"net": {}, "old": {"metadata": {"name": "db"}}}).keys == ["net", "old"]


@pytest.mark.parametrize("directives", [{}, {"previous_name": "thing.example.org"}])
def test_two_claimants_are_fatal(directives):
    message = run(
        doc("one", **directives) + doc("two", **directives), observed={"thing.example.org": {}}
    ).fatal
    assert "'one'" in message
    assert "'two'" in message


def test_previous_name_settles_a_dispute():
    template = doc("one") + doc("two", previous_name="thing.example.org")
    assert run(template, observed={"thing.example.org": {}}).keys == ["one", "thing.example.org"]


@pytest.mark.parametrize(
    "given",
    [
        doc("db", kind="Else"),
        doc("db", api="other.org/v1"),
        doc("db", "spec: {{ resources.net.status.id }}", kind="Else"),
        go(go_doc("db", kind="Else")),
    ],
)
def test_another_kind_under_a_live_key_asks_for_a_new_key(given):
    assert "new key" in run(given, observed={"db": {"spec": 1}}).fatal


def test_a_named_document_of_the_xrs_kind_is_a_resource():
    reply = run(doc("child", "spec: {a: 1}", kind="XApp"))
    assert (reply.keys, reply.status) == (["child"], None)
