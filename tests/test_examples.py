import re
import shlex
import shutil
from pathlib import Path

import pytest

from fn_templating.cli import serve
from fn_templating.devtools.manifests.compositions import steps_of
from fn_templating.devtools.manifests.files import read_objects
from tests.devtools.kit import doc, printed, render, run, step, write
from tests.examples import EXAMPLES, objects, one

FOLDERS = sorted(folder for folder in EXAMPLES.iterdir() if folder.is_dir())


def commands_in(folder):
    blocks = re.findall(r"^```sh\n(.*?)^```", (folder / "README.md").read_text(encoding="utf-8"), re.M | re.S)
    return [line for block in blocks for line in block.splitlines()]


@pytest.mark.parametrize(
    ("folder", "command"),
    [pytest.param(f, command, id=f"{f.name}: {command}") for f in FOLDERS for command in commands_in(f)],
)
def test_each_command_of_a_readme_succeeds(folder, command, monkeypatch):
    monkeypatch.chdir(folder)
    program, *arguments = shlex.split(command)
    result = run(*arguments)
    assert (program, result.exit_code) == ("fn-templating", 0), result.output
    assert result.stdout


@pytest.mark.parametrize("folder", [f for f in FOLDERS if f.name != "deploy"], ids=lambda folder: folder.name)
def test_each_example_is_rendered_and_tested_by_its_readme(folder):
    assert {command.split()[1] for command in commands_in(folder)} >= {"render", "test"}


def test_lint_finds_nothing_in_the_examples():
    # A project is linted as one, by the command in its README.
    result = run("lint", *(folder for folder in FOLDERS if not (folder / "fn-templating.yaml").exists()))
    assert "0 errors, 0 warnings" in result.output


def test_no_outage_damages_an_example():
    result = run("test", EXAMPLES, "--outages")
    assert result.exit_code == 0, result.output
    untried = [line for line in result.stdout.splitlines() if "no outages" in line or " 0 outages" in line]
    # These have no resource with a status to lose.
    assert [line.partition(".test.yaml")[0].rpartition("/")[2] for line in untried] == [
        "derived-names",
        "operation",
    ]


def test_the_platforms_upgrade_scenario_catches_a_key_that_changes(tmp_path):
    project = shutil.copytree(EXAMPLES / "platform", tmp_path / "platform")
    zones = project / "templates/network/zones.j2"
    zones.write_text(zones.read_text(encoding="utf-8").replace('"nat-"', '"gateway-"'), encoding="utf-8")
    result = run("test", project / "tests/upgrade.test.yaml")
    assert "deleted: not expected: network/nat-a, network/nat-b" in result.stdout


def test_the_index_lists_every_example():
    listed = re.findall(r"^\| \[(.+?)\]", (EXAMPLES / "README.md").read_text(encoding="utf-8"), re.M)
    assert sorted(listed) == [folder.name for folder in FOLDERS]


def test_functions_yaml_has_every_function_that_an_example_calls():
    called = {
        s.function for file in EXAMPLES.glob("*/composition.yaml") for s in steps_of(*read_objects(file))
    }
    declared = {function["metadata"]["name"]: function["metadata"] for function in objects("functions.yaml")}
    assert called == declared.keys()
    assert {entry["annotations"]["render.crossplane.io/runtime"] for entry in declared.values()} == {
        "Development"
    }


def test_patch_and_transform_finds_what_it_patches_although_that_waits(monkeypatch):
    monkeypatch.chdir(EXAMPLES / "patch-and-transform")

    def kinds(*skipped):
        result = run("render", "xr.yaml", "composition.yaml", *(f"--skip-step={name}" for name in skipped))
        return {thing["kind"] for thing in printed(result)[1:]}

    assert kinds("patch-and-transform", "connect") == {"VPC", "SecurityGroup"}
    assert kinds("patch-and-transform") == {"VPC"}


@pytest.fixture
def pod():
    return one("deploy/runtime-config.yaml")["spec"]["deploymentTemplate"]["spec"]["template"]["spec"]


def test_the_runtime_configs_flags_are_accepted_and_fit_its_probes_and_mounts(pod):
    (container,) = pod["containers"]
    flags = serve.command.make_context("fn-templating", container["args"]).params
    ports = {container[f"{when}Probe"]["grpc"]["port"] for when in ("startup", "readiness", "liveness")}
    assert {f":{port}" for port in ports} == {flags["health_address"]}
    assert {Path(mount["mountPath"]).parent for mount in container["volumeMounts"]} == set(
        flags["template_root"]
    )


def test_the_mounted_templates_can_be_imported(pod, tmp_path):
    config_map, (volume,), (container,) = one("deploy/templates.yaml"), pod["volumes"], pod["containers"]
    assert volume["configMap"]["name"] == config_map["metadata"]["name"]
    mount = container["volumeMounts"][0]["mountPath"]
    for name, text in config_map["data"].items():
        write(tmp_path / "root" / Path(mount).name, name, text)
    template = "{% from '_labels.j2' import labels %}\n" + doc("a", "spec:\n  {{ labels(xr) | indent(2) }}")
    source = {"inline": {"template": template}, "libraries": [{"fileSystem": {"dirPath": mount}}]}
    _, thing = printed(render(tmp_path, step(source), f"--template-root={tmp_path / 'root'}"))
    assert thing["spec"] == {
        "app.kubernetes.io/instance": "shop",
        "app.kubernetes.io/managed-by": "crossplane",
    }
