"""A GoTemplate input runs as it does in function-go-templating, except for that function's known faults."""

import pytest

from fn_templating.function.settings import Settings
from tests.harness import ENVIRONMENT, GO, b64, go, go_doc, meta_doc, ready, run, status_doc, thing

PARTS = [
    '{{ define "size" }}large{{ end }}',
    go_doc("a", 'spec: {{ template "size" }}').removeprefix("---\n"),
    "kind: B",
]
NOTHING = go_doc("a", "spec: {{ .nothing }}")
FETCHED = "apiextensions.crossplane.io/extra-resources"
REGION = thing("Region", metadata={"name": "eu", "labels": {"a": "b"}})


def spec_of(action, **state):
    return run(go(go_doc("a", f"spec: {action}")), **state).resources["a"]["spec"]


def meta(kind, body):
    return meta_doc(kind, body, GO)


def requirement(fields):
    return meta("ExtraResources", f"requirements: {{r: {{apiVersion: v1, kind: Pod, {fields}}}}}")


@pytest.fixture
def folder(tmp_path):
    for name, text in zip(["_helpers.tpl", "sub/a.yaml", "z.yaml", ".hidden"], [*PARTS, "{{"], strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\ufeff" + text, encoding="utf-8", newline="\r\n")
    return tmp_path


def test_every_source_gives_one_template_in_which_defines_are_shared(folder):
    replies = [
        run(go(source="Inline", inline={"templates": PARTS}, unknown="ignored")),
        run(
            go(source="Environment", environment={"key": "t"}),
            context={ENVIRONMENT: {"t": "\n---\n".join(PARTS)}},
        ),
        run(
            go(source="FileSystem", fileSystem={"dirPath": str(folder)}),
            settings=Settings(template_roots=(folder,)),
        ),
        run(go(), settings=Settings(default_source=folder)),
    ]
    assert [(reply.keys, reply.resources["a"]["spec"]) for reply in replies] == [(["a", "b"], "large")] * 4


@pytest.mark.parametrize("given", [{}, {"apiVersion": "example.org/v1", "kind": "Input"}])
def test_a_step_with_no_source_renders_the_default_one(given, folder):
    assert run(given, settings=Settings(default_source=folder)).keys == ["a", "b"]
    assert run(given, settings=Settings(default_source=folder / "z.yaml")).keys == ["b"]


@pytest.mark.parametrize(
    "head",
    [{"kind": "Input"}, {"kind": "Template"}, {"kind": None}, {"apiVersion": "a.org/v1", "kind": "Input"}],
)
def test_the_kind_of_an_input_that_go_would_run_is_not_checked(head):
    assert run(go(go_doc("{{ print `a` }}")) | head).keys == ["a"]


def test_a_dir_path_counts_from_the_top_and_may_name_a_file_or_an_empty_folder(folder):
    def read(path, **state):
        given = go(source="FileSystem", fileSystem={"dirPath": str(path)})
        return run(given, **state, settings=Settings(template_roots=(folder,)))

    (folder / "empty").mkdir()
    (folder / "empty/.link").symlink_to(__file__)
    relative = folder.relative_to("/")
    assert read(relative).keys == read(f"./{relative}/").keys == ["a", "b"]
    assert read(folder / "z.yaml").keys == read(relative / "z.yaml").keys == read("z.yaml").keys == ["b"]
    empty = read(folder / "empty")
    assert (empty.keys, ["no templates" in warning for warning in empty.warnings]) == ([], [True])
    assert "would delete resources" in read(folder / "empty", observed={"a": thing("A")}).fatal
    assert "outside" in read(folder / "empty/.link").fatal
    assert "no folder" in read(__file__.lstrip("/")).fatal


def test_a_file_whose_name_starts_with_an_underscore_renders(tmp_path):
    (tmp_path / "_a").write_text(go_doc("a"))
    assert run(go(), settings=Settings(default_source=tmp_path)).keys == ["a"]


@pytest.mark.parametrize(
    ("given", "word"),
    [
        (go(), "--default-source"),
        ({}, "--default-source"),
        (go(""), "inline.template"),
        (go(source="Git"), "source"),
        (go(source="Environment", environment={"key": "gone"}), "gone"),
        (go(source="FileSystem", fileSystem={"dirPath": "/etc"}), "template-root"),
        (go(NOTHING, options=["missingkey=nope"]), "missingkey"),
        (go(NOTHING, options=["missingkey=error"]), "nothing"),
        (go(NOTHING, ttl="soon"), "ttl"),
        (go(go_doc("a", f"    {GO}/ready: Maybe")), "ready"),
        (go(go_doc("a", "    port: 80")), "port"),
        (go(go_doc("a") + go_doc("a", "spec: 1")), "template:2"),
        (go(go_doc("''")), "empty"),
        (go(meta("Nope", "")), "Nope"),
        (go(meta("ClaimConditions", "conditions: [{type: Ready, status: 'True'}]")), "Ready"),
        (go(requirement("matchName: a") + requirement("matchName: b")), "'r'"),
    ],
)
def test_what_cannot_run_is_fatal(given, word):
    assert word in run(given, observed={"db": {}}).fatal


def test_options_come_from_the_top_level_or_the_operator():
    strict = Settings(default_options=("missingkey=error",))
    assert "nothing" in run(go(NOTHING), settings=strict).fatal
    assert run(go(NOTHING, options=["missingkey=default"]), settings=strict).keys == ["a"]
    assert run(go(source="Inline", inline={"template": NOTHING, "options": ["missingkey=error"]})).keys == [
        "a"
    ]


def test_other_delimiters_leave_the_usual_ones_as_text():
    given = go(go_doc("a", "spec: '[[ add 1 1 ]] {{ x }}'"), delims={"left": "[[", "right": "]]"})
    assert run(given).resources["a"]["spec"] == "2 {{ x }}"


def test_the_xrs_annotation_overrides_the_ttl():
    def annotated(ttl):
        return run(go("#", ttl="5m"), xr={"metadata": {"annotations": {f"{GO}/ttl": ttl}}})

    assert (run(go("#")).ttl, run(go("#", ttl="5m")).ttl, annotated("10s").ttl) == (60, 300, 10)
    for bad in ("soon", "1d", "-5s", ""):
        reply = annotated(bad)
        assert (reply.keys, reply.ttl, ["ttl" in warning for warning in reply.warnings]) == ([], 300, [True])


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("{{ .observed.resources.db.connectionDetails.user }}", b64("admin")),
        ("{{ .credentials.cloud.credentialData.data.token }}", b64("t")),
        ("{{ .desired.resources.earlier.resource.kind }}", "Thing"),
        ("{{ .input.kind }} {{ .meta.tag }} {{ .context.a }}", "GoTemplate tag 1"),
        ("{{ typeOf .context.a }}", "int64"),
        ('{{ hasKey . "extraResources" }}', False),
        ("{{ (getCompositeResource .).kind }}", "XApp"),
        ('{{ (getComposedResource . "db").status.id }}', "db-1"),
        ('{{ (getResourceCondition "Ready" .observed.resources.db).Status | quote }}', "True"),
        ('{{ dig "resource" "id" "none" (get .observed.resources "gone") }}', "none"),
        ('{{ get .nothing "a" | quote }}', ""),
    ],
)
def test_a_template_sees_the_request_as_protobuf_json(action, expected):
    state = {
        "connections": {"db": {"user": "admin"}},
        "credentials": {"cloud": {"token": "t"}},
        "context": {"a": 1},
    }
    assert spec_of(action, observed={"db": ready(id="db-1")}, desired={"earlier": {}}, **state) == expected


def test_changing_the_request_is_seen_by_the_template_and_by_nothing_else():
    changes = '{{ $_ := set .desired.resources.b.resource.spec "a" 2 }}{{ $_ := set .context "a" 2 }}'
    changes += '{{ $_ := unset .observed.resources.a.resource "status" }}\n'
    template = changes + go_doc("a", "spec: {{ toJson .desired.resources.b.resource }}")
    reply = run(go(template), desired={"b": {"spec": {"a": 1}}}, context={"a": 1}, observed={"a": ready()})
    assert reply.resources["a"]["spec"] == thing(spec={"a": 2})
    assert (reply.resources["b"]["spec"], reply.context, reply.readiness["a"]) == ({"a": 1}, {"a": 1}, True)


@pytest.mark.parametrize(("stated", "expected"), [("True", True), ("False", False), ("Unspecified", None)])
def test_annotations_steer_and_are_removed(stated, expected):
    reply = run(go(go_doc("a", f"    {GO}/ready: '{stated}'\n    mine: kept")))
    assert reply.readiness == {"a": expected}
    assert reply.resources["a"]["metadata"] == {"annotations": {"mine": "kept"}}


@pytest.mark.parametrize(
    "annotations",
    [
        '\n    {{ setResourceNameAnnotation "a" }}',
        f'{{{{ dict "{GO}/composition-resource-name" "a" | toJson }}}}',
    ],
)
def test_a_name_may_come_from_a_function(annotations):
    reply = run(go(f"apiVersion: v1\nkind: Pod\nmetadata:\n  annotations: {annotations}"))
    assert reply.resources == {"a": thing("Pod", "v1", metadata={"annotations": {}})}


def test_a_later_step_can_index_annotations_that_were_all_directives():
    later = go_doc("b", 'spec: {{ index .desired.resources.a.resource.metadata.annotations "x" | not }}')
    assert run([go(go_doc("a")), go(later)]).resources["b"]["spec"] is True


def test_an_equal_document_may_repeat_and_an_earlier_steps_key_is_replaced():
    reply = run(go(go_doc("a", "spec: {b: 2}") * 2), desired={"a": {"spec": {"a": 1}}})
    assert (reply.keys, reply.resources["a"]["spec"]) == (["a"], {"b": 2})


def test_json_documents_may_follow_each_other():
    assert run(go('{"apiVersion": "v1", "kind": "A"}\n{"apiVersion": "v1", "kind": "B"}')).keys == ["a", "b"]


def test_with_outages_followed_a_guard_deletes_as_in_go():
    guarded = "{{ if .observed.resources.net.resource.status }}\n" + go_doc("a") + "{{ end }}"
    reply = run(go(go_doc("net") + guarded, outages="Follow"), observed={"net": {}, "a": {}})
    assert (reply.keys, reply.xr_readiness, reply.conditions) == (["net"], None, {})


def test_of_the_xrs_document_only_status_and_readiness_count():
    document = status_doc(
        f"{{deep: {{b: 2}}}}\nspec: {{a: 1}}\nmetadata: {{annotations: {{{GO}/ready: 'True'}}}}"
    )
    reply = run(go(document + go_doc("child", kind="XApp")), desired_status={"deep": {"a": 1}})
    assert (reply.keys, reply.status, reply.xr_readiness) == (["child"], {"deep": {"a": 1, "b": 2}}, True)
    assert "spec" not in reply.composite["resource"]


def test_connection_details_are_base64_and_bad_ones_give_a_warning():
    reply = run(go(meta("CompositeConnectionDetails", "data: {good: YQ==, bad: YWJj!x}")))
    assert reply.composite["connectionDetails"] == {"good": b64("a"), "bad": b64("abc")}
    assert ["'bad'" in warning for warning in reply.warnings] == [True]


def test_context_is_deep_merged():
    assert run(go(meta("Context", "data: {a: {c: 2}}")), context={"a": {"b": 1}}).context == {
        "a": {"b": 1, "c": 2}
    }


@pytest.mark.parametrize(("context", "merged"), [({"a": {"b": 1}}, {"b": 2, "c": 3}), ({}, {"c": 3})])
def test_context_documents_add_up_as_in_go(context, merged):
    template = "".join(meta("Context", f"data: {data}") for data in ("{a: {b: 2}}", "{a: {c: 3}}", "{d: 4}"))
    assert run(go(template), context=context).context == {"a": merged, "d": 4}


def test_a_responsive_condition_is_passed_on():
    reply = run(go(meta("ClaimConditions", "conditions: [{type: Responsive, status: 'True'}]")))
    assert list(reply.conditions) == ["Responsive"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("matchName: b", "matchName: b"), ("namespace: ns, matchName: a", "namespace: ns, matchName: b")],
)
def test_a_requirement_may_be_stated_twice(first, second):
    reply = run(go(requirement(first) + requirement(second)))
    assert reply.ok["requirements"]["resources"]["r"]["matchName"] == "b"


def test_claim_conditions_keep_their_target():
    given = {"type": "A", "reason": "Why", "message": "text"}
    body = "conditions: [{type: A, status: 'False', reason: Why, message: text, target: CompositeAndClaim}]"
    expected = given | {"status": "STATUS_CONDITION_FALSE", "target": "TARGET_COMPOSITE_AND_CLAIM"}
    assert run(go(meta("ClaimConditions", body))).conditions == {"A": expected}


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("match", ["matchName: eu", "matchLabels: {a: b}"])
def test_required_resources_reach_the_template_and_the_context(match, version):
    ask = meta(
        "ExtraResources", f"requirements: {{r: {{apiVersion: example.org/v1, kind: Region, {match}}}}}"
    )
    use = go_doc("a", 'spec: {{ range getExtraResources . "r" }}{{ .resource.metadata.name }}{{ end }}')
    reply = run(go(ask + use), cluster=[REGION], version=version)
    assert reply.resources["a"]["spec"] == "eu"
    assert reply.context == {FETCHED: {"r": {"items": [{"resource": REGION}]}}}


def test_a_selector_with_a_namespace_keeps_it_and_is_not_asked_the_old_way():
    ask = meta(
        "ExtraResources", "requirements: {r: {apiVersion: v1, kind: Pod, namespace: ns, matchLabels: {a: b}}}"
    )
    selector = thing("Pod", "v1", namespace="ns", matchLabels={"labels": {"a": "b"}})
    assert run(go(ask)).response["requirements"] == {"resources": {"r": selector}}


def test_the_warning_of_a_missing_value_needs_no_run_with_stand_ins(monkeypatch):
    runs = []
    monkeypatch.setattr("fn_templating.function.function.echo_of", lambda said, call: runs.append(said))
    template = go_doc("a", "spec:\n  a: {{ .observed.composite.resource.spec.absent }}")
    reply = run(go(template), {}, credentials={"cloud": {"k": "missing value was"}})
    assert [text.partition(": ")[2] for text in reply.warnings] == [
        "a missing value was printed as <no value>"
    ]
    assert not runs
