"""The convert command."""

from pathlib import Path
from typing import Any

import click

from fn_templating.cli import render, terminal
from fn_templating.errors import Fault

# These mean what they do for render.
_FOR_VERIFY = (
    "observed_resources",
    "required_resources",
    "function_credentials",
    "context_files",
    "context_values",
)
_EXAMPLES = """\b
Examples:
  fn-templating convert composition.yaml > converted.yaml
  fn-templating convert composition.yaml --xrd xrd.yaml --function-name function-templating
  fn-templating convert composition.yaml --verify xr.yaml -e objects.yaml
  fn-templating convert composition.yaml --verify fleet.yaml
  fn-templating convert composition.yaml --verify xr.yaml --patch-and-transform localhost:9443

Exit status: 0 on success; 1 if a step is refused, there is none, or --verify finds a difference; 2 on wrong usage.
"""


@click.command(
    "convert", short_help="Rewrite a Composition's Go templates or patches as Jinja.", epilog=_EXAMPLES
)
@click.argument("composition", type=terminal.existing_path(folder=False))
@click.option("--function-name", metavar="NAME", help="Set functionRef.name in each converted step.")
@click.option(
    "--xrd",
    type=terminal.existing_path(folder=False),
    metavar="FILE",
    help="The XR's definition. It tells lists from maps and which fields are always set, for plainer Jinja.",
)
@click.option(
    "--template-root",
    multiple=True,
    type=terminal.existing_path(file=False),
    metavar="DIR",
    help="A folder that stands for the pod's /templates. FileSystem steps are read from it and put inline.",
)
@click.option(
    "--idiomatic",
    is_flag=True,
    help="Drop the guards and defaults of Go templates that waiting makes needless.",
)
@click.option("-q", "--quiet", is_flag=True, help="Leave out the notes; errors are still shown.")
@click.option(
    "--all-notes", is_flag=True, help="List every line that a note is about, and not only the first few."
)
@click.option(
    "--verify",
    multiple=True,
    type=terminal.existing_path(),
    metavar="PATH",
    help="Print no file, but render both versions and show how they differ. PATH is a file or a folder with XRs, "
    "or a dump as for plan. It can be repeated, and takes the options below.",
)
@click.option(
    "--patch-and-transform",
    metavar="ADDRESS",
    help="Where function-patch-and-transform runs with --insecure. Without it, patches are verified against "
    "the live resources.",
)
def command(
    composition: Path, function_name: str | None, quiet: bool, verify: tuple[Path, ...], **given: Any
) -> None:
    """Print COMPOSITION with its GoTemplate and patch-and-transform steps, or its resources, rewritten as Jinja.

    Resource keys, comments and the rest of the file stay as they are. Where the meaning depends on data that
    the file does not show, a note on standard error names the lines. A step that cannot be converted is
    reported by line and printed unchanged; it still runs as it is.
    """
    for name in (*_FOR_VERIFY, "patch_and_transform"):
        if given[name] and not verify:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with --verify")

    from fn_templating.cli import convert_reports
    from fn_templating.devtools.convert.composition import Options, convert_file
    from fn_templating.devtools.manifests import definitions, files
    from fn_templating.devtools.manifests.project import find_project

    xrds = files.of_kind(files.read_objects(given["xrd"]), (definitions.XRD,)) if given["xrd"] else []
    project = find_project(composition)
    options = Options(
        function_name,
        [*given["template_root"], *project.template_roots],
        definitions.Definitions([*project.xrds, *xrds]),
        project.settings.function_name,
        given["idiomatic"],
    )
    text = files.read_text(composition)
    # The output keeps the file's own line breaks, which `text` has lost.
    conversion = convert_file(composition.read_bytes().decode(), str(composition), options)
    if not verify:
        terminal.emit(conversion.text)
    remarks = [remark for remark in conversion.remarks if remark.is_refusal or not quiet]
    convert_reports.show_remarks(remarks, {str(composition): text}, is_whole=given["all_notes"])
    if conversion.is_complete and not conversion.steps:
        raise Fault(
            f"{composition} has no GoTemplate or patch-and-transform step, so there is nothing to convert"
        )
    if not conversion.is_complete:
        raise SystemExit(1)
    if verify:
        from fn_templating.cli.verifying import verify_conversion

        if not verify_conversion(verify, composition, conversion.text, xrds, project, given):
            raise SystemExit(1)


command.params += (option for option in render.command.params if option.name in _FOR_VERIFY)
