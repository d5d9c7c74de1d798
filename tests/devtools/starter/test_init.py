import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from fn_templating.data.yaml import load_all
from fn_templating.devtools.starter.json_schemas import schema_texts
from tests.devtools import kit
from tests.examples import ROOT
from tools.generate_schemas import FOLDER


def test_a_new_project_passes_every_command_from_any_folder(tmp_path, monkeypatch):
    assert kit.run("init", tmp_path / "new").exit_code == 0
    monkeypatch.chdir(tmp_path / "new/examples")
    assert [one["kind"] for one in kit.printed(kit.run("render", "app.yaml"))] == [
        "App",
        "Deployment",
        "Service",
    ]
    assert kit.run("render", "app.yaml", "--simulate").exit_code == 0
    assert "0 errors, 0 warnings in 4 templates" in kit.run("lint", "--strict").output
    assert "1 passed, 0 failed" in kit.run("test", "--outages").output
    assert [one["kind"] for one in kit.printed(kit.run("build"))] == ["Composition"]
    monkeypatch.chdir(tmp_path)
    assert "1 passed, 0 failed" in kit.run("test", "new").output


def test_lint_checks_kubernetes_own_kinds_in_a_project_with_no_crds(tmp_path):
    kit.run("init", tmp_path)
    template = tmp_path / "templates/app/deployment.j2"
    template.write_text(template.read_text().replace("  replicas:", "  replicaz:"))
    result = kit.run("lint", tmp_path)
    assert (result.exit_code, "spec.replicaz" in result.output) == (1, True)


def test_init_overwrites_nothing(tmp_path):
    mine = Path(kit.write(tmp_path, "tests/app.test.yaml", "mine"))
    assert "exists already" in kit.run("init", tmp_path).stderr
    assert (mine.read_text(), [*tmp_path.iterdir()]) == ("mine", [mine.parent])


def test_the_published_schemas_are_those_of_the_models():
    published = {file.name: file.read_text(encoding="utf-8") for file in FOLDER.iterdir()}
    assert published == schema_texts(), "run: python -m tools.generate_schemas"


def test_a_new_projects_files_name_schemas_that_they_meet(tmp_path):
    kit.run("init", tmp_path)
    for file in (tmp_path / "fn-templating.yaml", tmp_path / "tests/app.test.yaml"):
        text = file.read_text()
        schema = file.parent / text.partition("\n")[0].partition("$schema=")[2]
        Draft202012Validator(json.loads(schema.read_text())).validate(load_all(text)[0])


def validator(name):
    schema = json.loads(schema_texts()[name])
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_examples_scenarios_meet_the_schema():
    scenarios = [
        one for file in ROOT.glob("examples/**/*.test.yaml") for one in load_all(file.read_text("utf-8"))
    ]
    assert len(scenarios) > 10
    for scenario in scenarios:
        validator("scenario.json").validate(scenario)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("project.json", {"templateRoot": ["a"]}),
        ("project.json", {"crds": 1}),
        ("scenario.json", {"xr": "a", "steps": [{"expect": {"redy": True}}]}),
        ("scenario.json", {"xr": "a", "steps": [{"expect": {"keys": None}}]}),
    ],
)
def test_the_schemas_refuse_what_the_commands_do(name, data):
    assert not validator(name).is_valid(data)
