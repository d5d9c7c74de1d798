"""The test command."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fn_templating.cli import terminal
from fn_templating.errors import Fault, abridged

if TYPE_CHECKING:
    from fn_templating.devtools.scenarios.runner import FileVerdict, Verdict

_MOST_HOLDS_SHOWN = 5
_EPILOG = """\b
A scenario:
  composition: composition.yaml
  xr: xr.yaml
  steps:
  - name: the subnet waits for the network
    expect: {keys: [network], waiting: [subnet], ready: false}
  - name: and follows once it has an id
    status: {network: {atProvider: {id: net-1}}}
    expect:
      resources: {subnet: {spec: {forProvider: {networkId: net-1}}}}

Exit status: 0 if every scenario passes; 1 if one fails, or none is found; 2 on wrong usage.
"""


@click.command("test", epilog=_EPILOG)
@click.argument("paths", nargs=-1, type=terminal.existing_path(), metavar="[PATH]...")
@click.option("-u", "--update", is_flag=True, help="Write the snapshots, rather than compare with them.")
@click.option(
    "--outages", is_flag=True, help="Then put each settled XR through outages, and fail if one does damage."
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write the verdicts as JUnit XML."
)
@click.option(
    "--compositions",
    multiple=True,
    type=terminal.existing_path(),
    metavar="PATH",
    help="Render composed XRs in turn, by these Compositions.",
)
def command(
    paths: tuple[Path, ...], compositions: tuple[Path, ...], update: bool, outages: bool, junit: Path | None
) -> None:
    """Play scenarios in a cluster that is only memory, and check what they expect.

    A PATH is a scenario file, or a folder that is searched for *.test.yaml. The default is the
    project's scenarios, or outside a project this folder.
    """
    from fn_templating.devtools.manifests.files import write_text
    from fn_templating.devtools.manifests.project import find_compositions, find_project
    from fn_templating.devtools.scenarios.runner import check_made_up, run_file

    files = dict.fromkeys(
        file for path in paths or find_project().scenario_paths for file in _scenario_files(path)
    )
    nested, played = find_compositions(compositions), []
    for file in files:
        played.append(run_file(file, nested, update=update, outages=outages))
        _show(played[-1], outages=outages)
    # Only all of a project's scenarios together show which resources it has.
    if not paths and (misspelt := check_made_up(find_project(), played)):
        played.append(misspelt)
        _show(misspelt, outages=outages)
    verdicts = [verdict for file_verdict in played for verdict in file_verdict.verdicts]
    failed = sum(bool(verdict.failures) for verdict in verdicts)
    summary = f"{len(verdicts) - failed} passed, {failed} failed"
    terminal.say("\n" + terminal.style(summary, fg="red" if failed else "green", bold=True))
    if junit:
        from fn_templating.cli.junit import junit_xml

        write_text(junit, junit_xml(played, _explanation))
    if failed:
        raise SystemExit(1)


def _scenario_files(path: Path) -> list[Path]:
    from fn_templating.devtools.manifests.files import SCENARIO_ENDINGS, files_below

    files = sorted(files_below(path, SCENARIO_ENDINGS)) if path.is_dir() else [path]
    if not files:
        raise Fault(f"there is no scenario in {path}", hint="their files are named *.test.yaml")
    return files


def _show(played: FileVerdict, *, outages: bool) -> None:
    for verdict in played.verdicts:
        with terminal.redacting(verdict.redacted):
            _show_verdict(verdict, f"{played.file}: {verdict.name}", outages=outages)
    if played.updated_snapshots:
        terminal.say(f"     updated {played.updated_snapshots}")


def _show_verdict(verdict: Verdict, title: str, *, outages: bool) -> None:
    if verdict.failures:
        terminal.say(f"{terminal.style('FAIL', fg='red', bold=True)} {title}")
        terminal.say(textwrap.indent(_explanation(verdict), "     "))
    else:
        counts = terminal.count(verdict.steps_passed, "step")
        if verdict.trial:
            counts += f", {terminal.count(verdict.trial.outage_count, 'outage')}"
        elif outages:
            counts += ", no outages: it has no composed resources that settle"
        terminal.say(f"{terminal.style('ok  ', fg='green')} {title} ({counts})")
        for line in _holds(verdict):
            terminal.say(f"     {terminal.style(line, dim=True)}")


def _holds(verdict: Verdict) -> Iterator[str]:
    for step, sentences in verdict.holds.items():
        yield f'held in "{step}":'
        yield from (f"  {sentence}" for sentence in abridged(sentences, _MOST_HOLDS_SHOWN))
    yield from verdict.ways_out


def _explanation(verdict: Verdict) -> str:
    lines = [f'in "{verdict.failed_step}":'] if verdict.failed_step else []
    if verdict.trial:
        lines.append(f'in outages after "{verdict.trial.settled.step}":')
    for failure in verdict.failures:
        lines.append(terminal.fault_text(failure.fault, failure.sources))
        if failure.diff:
            lines.append(terminal.coloured_diff(["--- expected", "+++ found", *failure.diff], "  "))
    if verdict.trial and verdict.trial.damage:
        lines.append("list what is meant to follow an outage under followsOutages in the scenario")
    return "\n".join([*lines, *_holds(verdict)])
