"""The text that build gives, and the folder that it writes."""

import json
import re
from pathlib import Path

import pytest

from fn_templating.data.yaml import load_all
from tests.devtools import kit
from tests.devtools.build.kit import FOLDERS, built, input_of, save

FILES = {"app/a.j2": "{% import 'x' as x %}\napiVersion: v1 \nkind: ConfigMap\n", "lib/x": "{# 🙂\t#}\n\n"}
HEAD = """\
# The app, é🙂.
apiVersion: apiextensions.crossplane.io/v1
kind: "Composition"
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XApp}   # spaced

  pipeline:
"""
STEP = """\
  - step: one
    functionRef: {name: function-templating}
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
"""
TYPE = "apiVersion: templating.fn.crossplane.io/v1beta1, kind: Template"


def test_all_but_the_sources_stays_as_it_is_written(tmp_path):
    source = """\
      # above
      fileSystem:
        dirPath: app  # beside
      libraries:
        - fileSystem: {dirPath: lib}

      values: {mode: 0o17, note: 'a # b'}
"""
    wanted = """\
      # above
      # beside
      inline:
        files:
          a.j2: |
            {% import 'x' as x %}
            apiVersion: v1\x20
            kind: ConfigMap
      libraries:
        - inline:
            files:
              x: |+
                {# 🙂\t#}

              # The blank lines above are part of the text.

      values: {mode: 0o17, note: 'a # b'}
"""
    assert built(tmp_path, FILES, HEAD + STEP + source) == HEAD + STEP + wanted


SOURCES = "      fileSystem: {dirPath: app} # 1\n      libraries: [{fileSystem: {dirPath: lib}}] # 2\n"
SECOND = STEP.replace("one", "two")


@pytest.mark.parametrize(
    "steps",
    [
        STEP + SOURCES.rstrip(),
        (STEP + SOURCES).replace("\n", "\r\n"),
        STEP + SOURCES + "                      # deep\n...\n---\n# empty\n---\n",
        STEP
        + "      libraries:\n      - # 1 - a\n        {fileSystem: {dirPath: lib}}\n      'fileSystem': {dirPath: app}",
        f"  - {{step: a, functionRef: {{name: f}}, # 1\n    input: {{{TYPE}, {json.dumps(FOLDERS)[1:]}}} # 2\n",
        STEP
        + SOURCES.replace("[", "&shared [")
        + SECOND
        + "      inline: {template: ''}\n      libraries: *shared\n",
        STEP.replace("input:", "input: &input")
        + SOURCES
        + SECOND
        + "      inline: {template: ''}\n      values: {first: *input}\n",
        STEP
        + "      <<: {fileSystem: {dirPath: app}} # 1\n      libraries: [{fileSystem: {dirPath: lib}}]\n",
        STEP
        + SOURCES
        + SECOND
        + "      inline:\n        template: | # 3\n          {kind: Secret, apiVersion: v1}",
    ],
)
def test_any_style_of_yaml_is_built_and_keeps_its_comments(tmp_path, steps):
    text = built(tmp_path, FILES, "\ufeff---\n" + HEAD + steps)
    assert "fileSystem" not in input_of(text)
    assert [comment for comment in re.findall(r"# [^\r\n]*", HEAD + steps) if comment not in text] == []


def test_json_lists_operations_and_other_objects(tmp_path):
    save(tmp_path / "templates", FILES)
    composition, operation = kit.composition(kit.step(FOLDERS), kit.other_step()), kit.operation(FOLDERS)
    kit.write(tmp_path, "a.json", json.dumps(composition | {"metadata": {"name": "🙂"}}))
    kit.write(tmp_path, "b.yaml", kit.xrd(), {"apiVersion": "v1", "kind": "List", "items": [operation]})
    kit.write(tmp_path, "kustomization.yaml", "patches: [{target: {kind: Composition}}]\n")
    kit.write(tmp_path, "values.yaml", "{{ not YAML")
    result = kit.run("build", tmp_path)
    first, second, third = kit.printed(result)
    assert (first["metadata"], first["spec"]["pipeline"][1]) == ({"name": "🙂"}, kit.other_step())
    assert (second, third["items"][0]["kind"]) == (kit.xrd(), "Operation")
    assert "fileSystem" not in result.stdout


def test_a_composition_too_large_for_kubectl_gets_a_note(tmp_path):
    save(tmp_path / "templates", FILES | {"lib/x": "line\n" * 50_000})
    result = kit.run("build", kit.write(tmp_path, "a.yaml", kit.composition(kit.step(FOLDERS))))
    assert (result.exit_code, "server-side apply" in result.stderr) == (0, True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "templates", FILES)
    for name in "ab":
        kit.write(tmp_path, f"{name}/composition.yaml", kit.composition(kit.step(FOLDERS)))
    return Path(kit.write(tmp_path, "fn-templating.yaml", "compositions: .\n"))


def status(*arguments):
    return kit.run("build", "-o", "out", *arguments).exit_code


def test_check_fails_while_the_folder_is_stale(project):
    assert (status("--check"), Path("out").exists()) == (1, False)
    assert (status(), status("--check"), status("--check", "a/composition.yaml")) == (0, 0, 0)
    assert load_all(Path("out/a/composition.yaml").read_text("utf-8")) == kit.printed(kit.run("build", "a"))
    save("templates", {"lib/unused": "", "app/a.j2": "\ufeff" + FILES["app/a.j2"].replace("\n", "\r\n")})
    assert status("--check") == 0
    save("templates", {"lib/x": ""})
    assert (status("--check"), status(), status("--check")) == (1, 0, 0)


def test_only_a_built_file_whose_source_is_gone_is_removed(project):
    status()
    save("out", {"kustomization.yaml": "resources: []\n"})
    assert (status("a"), Path("out/b/composition.yaml").exists()) == (0, True)
    Path("b/composition.yaml").unlink()
    assert (status("--check"), status()) == (1, 0)
    assert sorted(file.as_posix() for file in Path("out").rglob("*.yaml")) == [
        "out/a/composition.yaml",
        "out/kustomization.yaml",
    ]


def test_nothing_but_a_sources_own_output_is_overwritten(project):
    assert "is not the output of a build" in kit.run("build", "-o", ".").stderr
    project.unlink()
    flags = ("-o", "out", "--template-root", "templates")
    assert "would both be written" in kit.run("build", "a", "b", *flags).stderr
    assert kit.run("build", "a", *flags).exit_code == 0
    assert "would both be written" in kit.run("build", "b", *flags).stderr


def test_a_fault_in_one_source_writes_no_file(project):
    kit.write(Path(), "b/composition.yaml", kit.composition(kit.step({"fileSystem": {"dirPath": "gone"}})))
    assert (status(), Path("out").exists()) == (1, False)


def test_wrong_usage(project):
    assert kit.run("build", "--check").exit_code == 2
    assert "no Composition or Operation" in kit.run("build", kit.write(Path(), "xr.yaml", kit.XR)).stderr
    project.unlink()
    assert (kit.run("build").exit_code, kit.run("lint").exit_code) == (2, 2)
