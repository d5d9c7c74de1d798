"""Where render gets templates, objects and context from."""

import pytest

from tests.devtools.kit import (
    NETWORK,
    XR,
    composition,
    config_map,
    doc,
    printed,
    render,
    run,
    step,
    thing,
    write,
)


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


def test_a_composition_with_a_pipeline_and_no_mode_runs_as_in_crossplane_v2(tmp_path):
    given = composition(doc("a"))
    del given["spec"]["mode"]
    assert len(printed(run("render", write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", given)))) == 2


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
