"""The lint command."""

from __future__ import annotations

import json
import textwrap
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fn_templating.cli import terminal
from fn_templating.devtools.lint.rules import Rule, Severity

if TYPE_CHECKING:
    from fn_templating.devtools.lint.findings import Finding
    from fn_templating.devtools.lint.run import Report

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow"}
_WIDEST_EXCERPT = 140
# This rule finds nothing, but a script that passes it to --ignore must not fail.
_RETIRED_RULE = "live-default"
_RULES = textwrap.fill(
    ", ".join(Rule), 76, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
)
_EPILOG = f"""\b
Examples:
  fn-templating lint composition.yaml --xrd xrd.yaml
  fn-templating lint apis/ --crds crds/ --strict --format github
  helm template chart/ | fn-templating lint -

\b
Rules:
{_RULES}

\b
A comment silences rules on its line, or on the next if it stands alone:
  # lint-ignore: editable-key, unstable-value

Exit status: 0 if there is no error; 1 if there is one, or with --strict a warning; 2 on wrong usage.
"""


@click.command("lint", epilog=_EPILOG)
@click.argument(
    "paths", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path), metavar="[PATH]..."
)
@click.option(
    "--xrd",
    "xrds",
    multiple=True,
    type=terminal.existing_path(),
    help="Check the XR's fields against these XRDs. Those among the PATHs are used anyway.",
)
@click.option(
    "--crds",
    multiple=True,
    type=terminal.existing_path(),
    help="Check the fields of composed resources against these CRDs and XRDs, and Kubernetes' own kinds.",
)
@click.option(
    "--template-root",
    "template_roots",
    multiple=True,
    type=terminal.existing_path(file=False),
    help="Where the folders that steps name in fileSystem.dirPath are. By default, beside the Composition.",
)
@click.option(
    "--dialect",
    type=click.Choice(["jinja", "go"]),
    help="That of templates given without their Composition. By default it is told from their text.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="github prints workflow annotations.",
)
@click.option(
    "--ignore",
    "ignored",
    multiple=True,
    type=click.Choice([*(rule.value for rule in Rule), _RETIRED_RULE]),
    metavar="RULE",
    help="Do not report this rule. Can be repeated.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def command(
    paths: tuple[Path, ...],
    xrds: tuple[Path, ...],
    crds: tuple[Path, ...],
    template_roots: tuple[Path, ...],
    dialect: str | None,
    form: str,
    ignored: tuple[str, ...],
    strict: bool,
) -> None:
    """Find mistakes in Jinja and Go templates without running them, and report all of them at once.

    A PATH is a Composition, an Operation, a ConfigMap of templates, a template, or a folder of any of these.
    - is standard input. The default is the project's Compositions and templates.
    """
    from fn_templating.devtools.lint.files import STANDARD_INPUT
    from fn_templating.devtools.lint.run import lint
    from fn_templating.devtools.manifests.project import find_project

    project = find_project(*paths[:1], or_crossplanes=not paths)
    if not (paths or project.file):
        raise click.UsageError("give a PATH, or run this in a project; fn-templating init makes one")
    users = project.users_of(path for path in paths if path != STANDARD_INPUT)
    report = lint(
        [*paths, *users] if paths else project.source_paths,
        project=project,
        xrds=xrds,
        crds=crds,
        template_roots=template_roots,
        dialect=dialect,
        ignored=ignored,
    )
    {"text": _show_text, "json": _show_json, "github": _show_github}[form](report)
    for note in report.notes:
        terminal.note(note)
    if any(strict or finding.severity is Severity.ERROR for finding in report.findings):
        raise SystemExit(1)


def _show_text(report: Report) -> None:
    lines = {
        file: report.texts.get(file, "").split("\n") for file in {one.place.file for one in report.findings}
    }
    for finding in report.findings:
        place, colour = finding.place, _COLOURS[finding.severity]
        severity = terminal.style(f"{finding.severity}:", fg=colour, bold=True)
        rule = terminal.style(f"[{finding.rule}]", dim=True)
        shown = [f"{terminal.style(f'{place}:', bold=True)} {severity} {_printable(finding.message)} {rule}"]
        if line := "".join(lines[place.file][place.line - 1 : place.line]):
            shown += _excerpt(line, finding)
        if finding.hint:
            shown.append(f"  {terminal.style('hint:', fg='cyan')} {_printable(finding.hint)}")
        terminal.say("\n".join(shown) + "\n")
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    counts = f"{terminal.count(errors, 'error')}, {terminal.count(len(report.findings) - errors, 'warning')}"
    colour = "red" if errors else "yellow" if report.findings else "green"
    terminal.say(
        terminal.style(
            f"{counts} in {terminal.count(report.template_count, 'template')}", fg=colour, bold=True
        )
    )


def _excerpt(line: str, finding: Finding) -> list[str]:
    """Give the finding's line, and a second line that marks its column. A long line is cut to the part around it."""
    before, after = line[: finding.place.column - 1].lstrip(), line[finding.place.column - 1 :]
    if len(before + after) > _WIDEST_EXCERPT:
        half = _WIDEST_EXCERPT // 2
        before = f"...{before[-half:]}" if len(before) > half else before
        after = f"{after[:half]}..." if len(after) > half else after
    width = sum(
        0 if unicodedata.combining(one) else 2 if unicodedata.east_asian_width(one) in "WF" else 1
        for one in before
    )
    number = str(finding.place.line)
    mark = terminal.style("^", fg=_COLOURS[finding.severity], bold=True)
    return [f"  {number} | {_printable(before + after)}", f"  {' ' * len(number)} | {' ' * width}{mark}"]


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _show_json(report: Report) -> None:
    found = [
        finding.place._asdict()
        | {name: getattr(finding, name) for name in ("severity", "rule", "message", "hint")}
        for finding in report.findings
    ]
    terminal.emit(json.dumps(found, indent=2) + "\n")


def _show_github(report: Report) -> None:
    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(one):02X}" if one in f"%\r\n{special}" else one for one in text)

    for (file, line, column), rule, severity, message, hint in report.findings:
        text = escaped(f"{message}\nhint: {hint}" if hint else message)
        place = f"file={escaped(file, ':,')},line={line},col={column}"
        terminal.emit(terminal.escaped(f"::{severity} {place},title={rule}::{text}\n"))
