"""The commands of docs/shipping.md, with the real programs.

SHIPPING_BIN names a folder that has kustomize and helm. CROSSPLANE_CLI may name Crossplane's CLI.
"""

import os
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from fn_templating.data.yaml import load_all
from tests.devtools import kit
from tests.examples import EXAMPLES, ROOT, one
from tests.test_docs import FENCE

PROGRAMS = {name: Path(os.environ["SHIPPING_BIN"], name).absolute() for name in ("kustomize", "helm")}
if "CROSSPLANE_CLI" in os.environ:
    PROGRAMS["crossplane"] = Path(os.environ["CROSSPLANE_CLI"]).absolute()
# Text that another tool could take for its own, or tidy away.
AWKWARD = "{# {{ .Values.x }} ${HOME} $(NAME) é\ttab, and a space at the end: \n---\n#}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "platform", tmp_path / "platform"))
    Path("templates/network/awkward.j2").write_text(AWKWARD, encoding="utf-8")
    assert kit.run("build", "-o", "built").exit_code == 0


def output_of(command):
    program, *arguments = shlex.split(command)
    if program == "fn-templating":
        result = kit.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout
    return subprocess.check_output([PROGRAMS[program], *arguments], encoding="utf-8", timeout=60)


def outputs_of_section(heading):
    page = (ROOT / "docs/shipping.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = [block["text"] for block in FENCE.finditer(section) if block["language"] == "sh"]
    return [output_of(line) for block in blocks for line in block.splitlines()]


def by_name(text):
    return {(thing["kind"], thing["metadata"]["name"]): thing for thing in load_all(text) if thing}


def built():
    found = by_name(output_of("fn-templating build"))
    assert sorted(kind for kind, _ in found) == ["CompositeResourceDefinition"] * 3 + ["Composition"] * 3
    return found


def test_the_checks_pass():
    assert "up to date" in outputs_of_section("Build and check")[-1]


def test_kustomize_gives_what_was_built():
    (output,) = outputs_of_section("kustomize")
    assert by_name(output) == built() | {("EnvironmentConfig", "aws"): one("platform/environment/aws.yaml")}


def test_helm_gives_what_was_built_and_an_environment_that_renders():
    _, output, _ = outputs_of_section("Helm")
    packaged = "helm template platform platform-0.1.0.tgz --set-string environment.accountId=012345678901"
    assert output_of(packaged) == output
    found = by_name(output)
    kit.write(Path("environment"), "aws.yaml", found.pop(("EnvironmentConfig", "aws")))
    assert found == built()
    assert '"012345678901"' in output_of("fn-templating render examples/shop.yaml --simulate --yaml")


def test_helm_refuses_a_chart_that_was_not_built(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        output_of("helm template platform chart --set-string environment.accountId=1")
    assert "run fn-templating build" in capfd.readouterr().err


@pytest.mark.skipif("crossplane" not in PROGRAMS, reason="CROSSPLANE_CLI is not set")
def test_a_package_carries_what_was_built():
    outputs_of_section("A Configuration package")
    found = {}
    with tarfile.open("platform.xpkg") as image:
        for name in (name for name in image.getnames() if name.endswith(".tar.gz")):
            with tarfile.open(fileobj=image.extractfile(name)) as layer:
                if "package.yaml" in layer.getnames():
                    found = by_name(layer.extractfile("package.yaml").read().decode())
    assert found.keys() == {("Configuration", "platform"), *built()}
    for named, thing in built().items():
        assert found[named]["spec"].get("pipeline") == thing["spec"].get("pipeline")
