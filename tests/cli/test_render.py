"""The render command's stream, flags and messages."""

import subprocess
import sys

import pytest

from fn_templating.devtools.manifests.objects import stream
from tests.devtools.kit import (
    API,
    NETWORK,
    READY,
    XR,
    composition,
    config_map,
    crd,
    doc,
    fields,
    observed,
    operation,
    other_step,
    printed,
    render,
    run,
    step,
    thing,
    write,
    xr_status,
    xrd,
)
from tests.harness import GO, go, meta_doc

OUTPUT = "---\napiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: Output\n"


def test_the_stream_is_the_xr_and_then_the_resources_by_key(tmp_path):
    result = render(
        tmp_path, step(doc("b") + doc("a", "spec: {zip: '01234', flag: 'y'}") + xr_status("{a: 1}"))
    )
    xr, first, second = printed(result)
    assert xr["status"]["conditions"][0] == {
        "type": "Ready",
        "status": "False",
        "reason": "Creating",
        "message": "Unready resources: a, b",
        "lastTransitionTime": "2024-01-01T00:00:00Z",
    }
    assert (xr["metadata"], xr["status"]["a"], "spec" in xr) == ({"name": "shop"}, 1, False)
    owner = {
        "apiVersion": API,
        "kind": "XApp",
        "name": "shop",
        "uid": "2e7286f0-f9b1-55f0-90b8-78f9949cf91c",
        "controller": True,
        "blockOwnerDeletion": True,
    }
    assert first == {
        "apiVersion": API,
        "kind": "Thing",
        "metadata": {
            "annotations": {"crossplane.io/composition-resource-name": "a"},
            "generateName": "shop-",
            "labels": {"crossplane.io/composite": "shop"},
            "ownerReferences": [owner],
        },
        "spec": {"zip": "01234", "flag": "y"},
    }
    assert second["metadata"]["annotations"] == {"crossplane.io/composition-resource-name": "b"}
    assert result.stdout.startswith("---\napiVersion: example.org/v1\nkind: XApp\n")
    assert result.stderr == ""


@pytest.mark.parametrize(("count", "text"), [(1, "r0"), (3, "r0, r1, and r2"), (5, "r0, r1, r2, and 2 more")])
def test_unready_resources_are_named_as_crossplane_does(tmp_path, count, text):
    xr, *_ = printed(render(tmp_path, "".join(doc(f"r{index}") for index in range(count))))
    assert xr["status"]["conditions"][0]["message"] == f"Unready resources: {text}"


def test_resources_take_the_xrs_namespace_and_the_labels_of_its_root_and_claim(tmp_path):
    xr = XR | {
        "metadata": {"name": "inner", "namespace": "a", "labels": {"crossplane.io/composite": "root"}},
        "spec": {"claimRef": {"name": "c", "namespace": "n"}},
    }
    _, resource = printed(render(tmp_path, doc("a"), xr=xr))
    assert (resource["metadata"]["namespace"], resource["metadata"]["generateName"]) == ("a", "root-")
    assert list(resource["metadata"]["labels"].values()) == ["c", "n", "root"]


def test_what_waits_is_left_out_and_told_on_standard_error(tmp_path):
    result = render(tmp_path, NETWORK)
    assert len(printed(result)) == 2
    assert "waiting: subnet waits for status.id of net\n" in result.stderr


def test_observed_resources_keep_their_names_and_a_deletion_is_warned_of(tmp_path):
    live = [observed("net", status={"id": "n-1", **READY}), observed("subnet", status=READY), observed("old")]
    result = render(
        tmp_path, NETWORK, observed_resources=[{"apiVersion": "v1", "kind": "List", "items": live}]
    )
    xr, net, subnet = printed(result)
    assert xr["status"]["conditions"][0]["reason"] == "Available"
    assert (net["metadata"]["name"], subnet["spec"]) == ("shop-net", {"network": "n-1"})
    assert "Crossplane would delete: old" in result.stderr


def test_results_context_and_the_full_xr_are_added_on_request(tmp_path):
    template = "{{ debug('seen', context.a) }}{{ warn('careful') }}\n" + doc("a")
    file = write(tmp_path, "value.json", '{"from": "file"}')
    flags = [f"--context-files=a={file}", f"--context-files=b={file}", "--context-values=a=[1, x=y]"]
    xr, _, *results, context = printed(render(tmp_path, template, "-rcx", *flags))
    assert xr["spec"] == {"size": 2}
    assert {(r["kind"], r["step"], r["severity"]) for r in results} == {
        ("Result", "compose", "SEVERITY_NORMAL"),
        ("Result", "compose", "SEVERITY_WARNING"),
    }
    assert (context["fields"]["a"], context["fields"]["b"]) == ([1, "x=y"], {"from": "file"})


def test_a_fatal_result_shows_the_line_in_the_template_and_in_the_composition(tmp_path):
    result = render(tmp_path, doc("a", "spec:\n  size: {{ xr.spec.sise }}"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "error: template:7: xr.spec.sise is absent" in result.stderr
    assert "> 7 |   size: {{ xr.spec.sise }}" in result.stderr
    assert "hint: did you mean 'size'?" in result.stderr
    line = int(result.stderr.rpartition("composition.yaml:")[2])
    assert "sise" in (tmp_path / "composition.yaml").read_text().splitlines()[line - 1]


def test_colour_is_for_terminals_only(tmp_path):
    arguments = [
        "render",
        write(tmp_path, "xr.yaml", XR),
        write(tmp_path, "c.yaml", composition("{{ nope }}")),
    ]
    assert "\x1b[" in run(*arguments, color=True, env={"NO_COLOR": None}).stderr
    assert "\x1b[" not in run(*arguments).stderr
    assert "\x1b[" not in run(*arguments, color=True, env={"NO_COLOR": "1"}).stderr


@pytest.mark.parametrize("flag", ["required_resources", "extra_resources"])
def test_templates_and_lookups_come_from_required_resources(tmp_path, flag):
    template = doc("a", "spec: {v: {{ lookup('v1', 'ConfigMap', name='settings', namespace='b').data.v }} }")
    objects = [
        config_map("templates", "a", main=template),
        config_map("settings", "a", v="wrong"),
        config_map("settings", "b", v="right"),
    ]
    source = step({"configMap": {"name": "templates", "namespace": "a"}})
    assert printed(render(tmp_path, source, **{flag: objects}))[1]["spec"] == {"v": "right"}


@pytest.mark.parametrize("folder", ["app", "/templates/app"])
def test_a_folder_source_is_read_below_a_template_root(tmp_path, folder):
    write(tmp_path, "root/app/main.yaml", doc("a"))
    source = step({"fileSystem": {"dirPath": folder}})
    assert len(printed(render(tmp_path, source, "--template-root", tmp_path / "root"))) == 2


@pytest.mark.parametrize("folder", ["app", "/templates/app"])
def test_the_template_root_defaults_to_the_folder_beside_the_composition(tmp_path, folder):
    write(tmp_path, "templates/app/main.yaml", doc("a"))
    write(tmp_path, "other/app/main.yaml", doc("a") + doc("b"))
    source = step({"fileSystem": {"dirPath": folder}})
    assert len(printed(render(tmp_path, source))) == 2
    assert len(printed(render(tmp_path, source, "--template-root", tmp_path / "other"))) == 3


def test_its_own_output_can_be_given_back_as_observed(tmp_path):
    before = render(tmp_path, doc("a") + doc("b"), "--simulate", "--yaml").stdout
    result = render(tmp_path, doc("a"), "--diff", observed_resources=[before])
    assert result.stdout.splitlines()[-1] == "0 created, 0 changed, 1 deleted, 1 unchanged"


def test_credentials_come_from_the_secret_that_the_step_names(tmp_path):
    named = [{"name": "api", "source": "Secret", "secretRef": {"namespace": "a", "name": "s"}}]
    source = step(doc("a", "spec: {v: {{ credentials.api.token }} }"), credentials=named)
    secret = thing("s", "Secret", "v1", {"namespace": "a"}, data={"token": "YWJj"})
    assert printed(render(tmp_path, source, function_credentials=[secret]))[1]["spec"] == {"v": "abc"}
    assert "step compose needs the Secret a/s" in render(tmp_path, source).stderr
    assert (
        "is not base64"
        in render(tmp_path, source, function_credentials=[secret | {"data": {"token": "a!"}}]).stderr
    )


def test_an_xrd_gives_defaults(tmp_path):
    definition = xrd(spec=fields(size={"type": "integer"}, zone={"type": "string", "default": "z"}))
    _, resource = printed(render(tmp_path, doc("a", "spec: {{ xr.spec }}"), xrd=[definition]))
    assert resource["spec"] == {"size": 2, "zone": "z"}


@pytest.mark.parametrize(
    ("scope", "modern", "namespace"),
    [("LegacyCluster", False, None), ("Cluster", True, None), ("Namespaced", True, "default")],
)
def test_an_xrd_decides_the_scope(tmp_path, scope, modern, namespace):
    template = doc("a", "spec: {modern: {{ 'crossplane' in xr.spec }} }")
    result = render(tmp_path, template, "-x", xrd=[xrd(scope)])
    xr, resource = printed(result)
    assert (resource["spec"]["modern"], resource["metadata"].get("namespace")) == (modern, namespace)
    assert xr["spec"] == XR["spec"]
    assert ("put in default" in result.stderr) == bool(namespace)


@pytest.mark.parametrize("declared", [True, False])
def test_an_xrd_answers_the_request_for_the_xrs_schema(tmp_path, declared):
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    source = step({"inline": {"template": doc("a")}, "debug": True})
    result = render(tmp_path, source, xrd=[xrd(status=fields(debug=free) if declared else free)])
    assert ("debug" in printed(result)[0]["status"]) is declared
    assert ("status.debug" in result.stderr) is not declared


def test_crds_refuse_every_wrong_field_at_once_and_name_what_they_do_not_cover(tmp_path):
    definitions = [crd(spec=fields(size={"type": "integer"})), xrd()]
    result = render(
        tmp_path,
        doc("a", "spec: {sise: 1}") + doc("b", "spec: {size: x}") + xr_status("{a: 1}"),
        crds=definitions,
    )
    assert (result.exit_code, result.stdout, result.stderr.count("error:")) == (1, "", 3)
    assert "composition.yaml:" in result.stderr
    result = render(tmp_path, doc("a", "spec: {size: 1}") + doc("b", kind="Other"), crds=definitions)
    assert len(printed(result)) == 3
    assert "no definition was given for Other" in result.stderr


def test_the_newer_clis_docker_and_project_flags_are_accepted(tmp_path):
    flags = [
        "--crossplane-version=v2.3.0",
        "--crossplane-binary=x",
        "-f",
        "p.yaml",
        "--max-concurrency=2",
        "--timeout=1m30s",
    ]
    assert render(tmp_path, NETWORK, *flags).stdout == render(tmp_path, NETWORK).stdout != ""


def spec_with(**changes):
    given = composition(NETWORK)
    return given | {
        "spec": {name: value for name, value in (given["spec"] | changes).items() if value is not None}
    }


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([composition(NETWORK)], [XR], "expected an XR, found a Composition"),
        ([XR], [xrd()], "expected a Composition, found kind CompositeResourceDefinition"),
        ([XR, XR], [composition(NETWORK)], "expected one XR alone, found 2 objects"),
        (["# nothing\n"], [composition(NETWORK)], "first.yaml is empty: expected one XR"),
        ([XR | {"metadata": {}}], [composition(NETWORK)], "metadata.name is missing"),
        ([XR], [spec_with(mode="Resources")], "second.yaml:7: this Composition is not in Pipeline mode"),
        ([XR], [spec_with(mode=None, resources=[{"name": "a"}])], "is not in Pipeline mode"),
        ([XR], [spec_with(pipeline=[])], "spec.pipeline is missing or empty"),
        ([XR], [spec_with(pipeline=["a"])], "spec.pipeline[0] must be a map, not a string"),
        ([XR], [spec_with(pipeline=[{"step": "a"}])], "spec.pipeline[0].functionRef.name is missing"),
        ([XR], [composition(NETWORK, NETWORK)], "two steps are named compose"),
        ([XR | {"kind": "Shop"}], [composition(NETWORK)], "compositeTypeRef.kind is XApp"),
        (
            [XR | {"apiVersion": "example.org/v2"}],
            [composition(NETWORK)],
            "compositeTypeRef.apiVersion is example.org/v1",
        ),
        (
            [XR | {"spec": {"compositionSelector": {"matchLabels": {"a": "b"}}}}],
            [composition(NETWORK)],
            "selector's label a",
        ),
        ([XR], ["kind: Composition\nspec: [\n"], "second.yaml:3: invalid YAML"),
        ([XR], [composition(NETWORK, other_step())], "leave it out with --skip-step other"),
    ],
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(tmp_path, first, second, message):
    result = run("render", write(tmp_path, "first.yaml", *first), write(tmp_path, "second.yaml", *second))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"observed_resources": [thing("x")]}, "has no crossplane.io/composition-resource-name annotation"),
        ({"observed_resources": [observed("a"), observed("a")]}, "also has the key a"),
        ({"xrd": [crd()]}, "expected kind CompositeResourceDefinition, found CustomResourceDefinition"),
        ({"xrd": [xrd() | {"spec": crd()["spec"]}]}, "the XRD does not define the XR's kind"),
        ({"xrd": [""]}, "xrd.yaml is empty: expected an XRD"),
        ({"crds": [XR]}, "expected kind CustomResourceDefinition or CompositeResourceDefinition"),
        ({"required_schemas": [XR]}, "this is not an OpenAPI v3 document"),
    ],
)
def test_a_wrong_file_after_a_flag_does_too(tmp_path, files, message):
    result = render(tmp_path, NETWORK, **files)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--diff"],
        ["--yaml"],
        ["--simulate", "--graph"],
        ["--timeout=soon"],
        ["--context-values=a"],
        ["-o", "gone.yaml"],
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, flags):
    assert render(tmp_path, NETWORK, *flags).exit_code == 2


def test_an_operation_prints_its_outputs_and_its_resources_as_they_are(tmp_path):
    template = doc("a", "  name: a\n  namespace: b", "ConfigMap", "v1") + OUTPUT + "data: {count: 1}"
    head, resource = printed(run("render", write(tmp_path, "op.yaml", operation(template))))
    assert head["status"] == {
        "appliedResourceRefs": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "namespace": "b"}],
        "pipeline": [{"step": "compose", "output": {"count": 1}}],
    }
    assert resource["metadata"] == {"name": "a", "namespace": "b"}


def test_a_watch_operation_is_given_its_object(tmp_path):
    watched = "request.requiredResources['ops.crossplane.io/watched-resource']['items'][0].resource"
    given = operation(f"{OUTPUT}data: {{{{ {watched}.data }}}}")
    given |= {"kind": "WatchOperation", "spec": {"operationTemplate": {"spec": given["spec"]}}}
    files = write(tmp_path, "op.yaml", given), "-w", write(tmp_path, "w.yaml", config_map("c", "a", k="v"))
    assert printed(run("render", *files))[0]["status"]["pipeline"][0]["output"] == {"k": "v"}


def test_a_plain_render_imports_neither_grpc_nor_jsonschema(tmp_path):
    files = write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", composition(doc("é")))
    command = [sys.executable, "-X", "importtime", "-m", "fn_templating", "render", *files]
    done = subprocess.run(command, capture_output=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert imported & {"click", "grpc", "jsonschema"} == {"click"}
    assert "é".encode() in done.stdout


def test_a_composition_with_a_pipeline_and_no_mode_runs_as_in_crossplane_v2(tmp_path):
    given = composition(doc("a"))
    del given["spec"]["mode"]
    assert len(printed(run("render", write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", given)))) == 2


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ({"configMap": {"namespace": "a", "name": "b"}}, "hint: give it with --required-resources"),
        ({"fileSystem": {"dirPath": "/templates/gone"}}, "hint: say where /templates is"),
        ({"apiVersion": "template.fn.crossplane.io/v1beta1"}, "write templating.fn.crossplane.io/v1beta1"),
    ],
)
def test_a_source_that_is_not_found_gets_a_hint(tmp_path, source, hint):
    result = render(tmp_path, step(source))
    assert (result.exit_code, hint in result.stderr) == (1, True), result.output


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("template: |", "template: >", "which joins its lines"),
        ("          {% if", "{% if", "indent all of a template"),
        ("          ---", "---", "indent all of a template"),
    ],
)
def test_a_template_that_is_laid_out_wrongly_in_its_file_gets_a_hint(tmp_path, right, wrong, hint):
    template = doc("a") + "{% if true %}\n" + doc("b") + "{% endif %}\n"
    text = stream([composition(template)])
    assert right in text
    files = write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", text.replace(right, wrong))
    assert hint in run("render", *files).stderr


def test_slips_of_layout_are_remarked_on(tmp_path):
    result = render(tmp_path, doc("a", "spec:\n  tags:\n    {{ xr.spec | to_yaml }}\nregion: north"))
    assert result.exit_code == 0
    assert "a (Thing): region is at the top level" in result.stderr
    assert "to_yaml gives a string" in result.stderr


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("k=1;j=2", {"k": 1, "j": 2}),
        ("k=it's;example.org/j={a: 1};", {"k": "it's", "example.org/j": {"a": 1}}),
        (r"k=a\;j=2", {"k": "a;j=2"}),
        ('k={"run": "a;j=2"};j=a; b', {"k": {"run": "a;j=2"}, "j": "a; b"}),
    ],
)
def test_context_values_can_be_joined_by_semicolons(tmp_path, given, expected):
    assert printed(render(tmp_path, doc("a"), "-c", "--context-values", given))[-1]["fields"] == expected


def test_a_condition_that_crossplane_reserves_is_not_shown(tmp_path):
    conditions = "conditions: [{type: UpToDate, status: 'True'}, {type: Mine, status: 'True'}]"
    given = step("") | {"input": go(meta_doc("ClaimConditions", conditions, GO))}
    shown = printed(render(tmp_path, [given]))[0]["status"]["conditions"]
    assert [condition["type"] for condition in shown] == ["Ready", "Mine"]


def test_an_xrd_is_enough_to_find_a_wrong_status_unless_a_later_step_mends_it(tmp_path):
    given, wrong = [xrd(status=fields(id={"type": "string"}))], doc("a") + xr_status("{id: 1}")
    result = render(tmp_path, wrong, xrd=given)
    assert result.exit_code == 1
    assert "template:10: the XR's status.id must be a string" in result.stderr
    mended = render(tmp_path, [wrong, step(xr_status("{id: a}"), "mend")], xrd=given)
    assert printed(mended)[0]["status"]["id"] == "a"
