"""The build command."""

from pathlib import Path

import click

from fn_templating.cli import terminal

_EPILOG = """\b
Examples:
  fn-templating build composition.yaml | kubectl apply -f -
  fn-templating build -o built
  fn-templating build -o built --check

Exit status: 0 on success; 1 on a fault, or if --check finds a stale file; 2 on wrong usage.
"""


@click.command("build", epilog=_EPILOG)
@click.argument("paths", nargs=-1, type=terminal.existing_path(), metavar="[PATH]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a file for each source file, rather than print them.",
)
@click.option("--check", is_flag=True, help="With --output: write nothing, and fail if the folder is stale.")
@click.option(
    "--template-root",
    "template_roots",
    multiple=True,
    type=terminal.existing_path(file=False),
    metavar="DIR",
    help="Stands in for the pod's /templates, before the project's roots and templates beside the Composition.",
)
@click.option(
    "--function-name",
    metavar="NAME",
    help="The function that steps of functions/NAME are to call. Default: function-templating.",
)
def command(
    paths: tuple[Path, ...],
    output: Path | None,
    check: bool,
    template_roots: tuple[Path, ...],
    function_name: str | None,
) -> None:
    """Print Compositions and Operations with the files of their folder sources inline.

    Library files that no template can use are left out. Everything else stays as it is written, comments too.

    A PATH is a file, or a folder that is searched. The default is the project's Compositions.
    """
    from fn_templating.devtools.build.output import as_stream, changes
    from fn_templating.devtools.build.run import Options, build
    from fn_templating.devtools.manifests.project import find_project

    if check and output is None:
        raise click.UsageError("--check needs --output, to compare with")
    if not paths and find_project(or_crossplanes=True).file is None:
        raise click.UsageError("give a PATH, or run this in a project; fn-templating init makes one")
    built = build(paths, Options(template_roots, function_name))
    for note in (note for one in built for note in one.notes):
        terminal.note(str(note))
    if output is None:
        terminal.emit(as_stream(built))
        return
    needed = changes(built, output)
    if not check:
        needed.apply()
    for file in needed.texts:
        terminal.say(f"{'stale:' if check else 'wrote'} {file}")
    for file in needed.leftovers:
        terminal.say(f"{'left over:' if check else 'removed'} {file}")
    if not (needed.texts or needed.leftovers):
        terminal.say(f"{output} is up to date")
    elif check:
        terminal.note("run this again without --check", "hint")
        raise SystemExit(1)
