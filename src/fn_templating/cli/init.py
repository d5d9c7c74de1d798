"""The init command."""

import shlex
from pathlib import Path

import click

from fn_templating.cli import terminal


@click.command("init")
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]")
def command(folder: Path) -> None:
    """Make a small project in DIR, or in this folder: an XRD, a Composition, templates and a scenario.

    It writes nothing if one of its files is there already.
    """
    from fn_templating.devtools.starter.create import create

    for file in create(folder):
        terminal.say(f"wrote {file}")
    terminal.say("\nTry these:")
    if folder != Path():
        terminal.say(f"  cd {shlex.quote(str(folder))}")
    for arguments in ("render examples/app.yaml", "lint", "test", "build"):
        terminal.say(f"  fn-templating {arguments}")
