import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from fn_templating.cli.lint import command
from fn_templating.devtools.lint.rules import Rule
from tests.devtools.lint.kit import RESOURCE, composition

ROOT = Path(__file__).parents[3]
WARNING = RESOURCE + "a: {{ now() }}"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(template, *flags, name="app.yaml"):
        Path(name).write_text(composition(template), encoding="utf-8")
        return CliRunner().invoke(command, [name, *flags])

    return run


def test_text_marks_the_column_in_an_excerpt(run):
    assert run("日本: {{ 1 | toYaml }}").stdout == (
        "app.yaml:15:22: error: there is no filter 'toYaml' [unknown-helper]\n"
        "  15 | 日本: {{ 1 | toYaml }}\n"
        "     |              ^\n"
        "  hint: did you mean 'to_yaml'?\n"
        "\n"
        "1 error, 0 warnings in 1 template\n"
    )


def test_json_is_a_list_of_findings(run):
    assert json.loads(run("a: {{ 1 | toYaml }}", "--format", "json").stdout) == [
        {
            "file": "app.yaml",
            "line": 15,
            "column": 21,
            "severity": "error",
            "rule": "unknown-helper",
            "message": "there is no filter 'toYaml'",
            "hint": "did you mean 'to_yaml'?",
        }
    ]


def test_a_github_annotation_is_one_escaped_line(run):
    assert run("a: {{ 1 | toYaml }}", "--format", "github", name="a,b.yaml").stdout == (
        "::error file=a%2Cb.yaml,line=15,col=21,title=unknown-helper::"
        "there is no filter 'toYaml'%0Ahint: did you mean 'to_yaml'?\n"
    )


@pytest.mark.parametrize(
    ("template", "flags", "code"),
    [
        ("a: 1", ["--strict"], 0),
        ("a: {{ .x }}", [], 1),
        (WARNING, [], 0),
        (WARNING, ["--strict"], 1),
        (WARNING, ["--strict", "--ignore", "unstable-value"], 0),
        (WARNING, ["--ignore", "no-such-rule"], 2),
        (WARNING, ["missing.yaml"], 2),
    ],
)
def test_the_exit_code_follows_the_severity(run, template, flags, code):
    assert run(template, *flags).exit_code == code


def test_a_missing_xrd_is_mentioned_beside_the_findings(run):
    assert "no XRD for App" in run("a: 1").stderr


def test_the_examples_are_clean():
    result = CliRunner().invoke(command, [str(ROOT / "examples"), "--strict"])
    assert result.exit_code == 0, result.output


def test_the_manual_lists_every_rule_with_its_severity():
    rows = re.findall(r"^\| `([a-z-]+)` \| (error|warning)", (ROOT / "docs/lint.md").read_text("utf-8"), re.M)
    assert rows == [(rule, rule.severity) for rule in Rule]


def test_a_rule_that_is_gone_can_still_be_ignored(run):
    assert run("a: 1  # lint-ignore: live-default", "--strict", "--ignore", "live-default").exit_code == 0


def test_a_dash_reads_standard_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\ufeff" + composition("a: {{ 1 | toYaml }}").replace("\n", "\r\n")
    result = CliRunner().invoke(command, ["-"], input=text.encode())
    assert result.exit_code == 1
    assert result.stdout.startswith(
        "<stdin>:15:21: error: there is no filter 'toYaml' [unknown-helper]\n  15 | a:"
    )
