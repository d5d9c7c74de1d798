"""The convert command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fn_templating.cli import render, terminal
from fn_templating.cli.render_options import RenderOptions
from fn_templating.errors import Fault

if TYPE_CHECKING:
    from fn_templating.devtools.convert.composition import Conversion
    from fn_templating.devtools.convert.steps import Remark
    from fn_templating.devtools.convert.verify import Comparison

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
@click.option("-q", "--quiet", is_flag=True, help="Leave out the notes; errors are still shown.")
@click.option(
    "--verify",
    type=terminal.existing_path(folder=False),
    metavar="XR",
    help="Print no file, but render both versions for this XR and show how they differ. It takes the options below.",
)
@click.option(
    "--patch-and-transform",
    metavar="ADDRESS",
    help="Where function-patch-and-transform runs with --insecure. Without it, patches are verified against "
    "--observed-resources.",
)
def command(
    composition: Path, function_name: str | None, quiet: bool, verify: Path | None, **given: Any
) -> None:
    """Print COMPOSITION with its GoTemplate and patch-and-transform steps, or its resources, rewritten as Jinja.

    Resource keys, comments and the rest of the file stay as they are. Where the meaning depends on data that
    the file does not show, a note on standard error names the lines. A step that cannot be converted is
    reported by line and printed unchanged; it still runs as it is.
    """
    for name in (*_FOR_VERIFY, "patch_and_transform"):
        if given[name] and not verify:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with --verify")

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
    )
    files.read_text(composition)  # For its faults; it would change the line breaks.
    conversion = convert_file(composition.read_bytes().decode(), str(composition), options)
    if not verify:
        terminal.emit(conversion.text)
    _show_remarks([remark for remark in conversion.remarks if remark.is_refusal or not quiet])
    if conversion.is_complete and not conversion.steps:
        raise Fault(
            f"{composition} has no GoTemplate or patch-and-transform step, so there is nothing to convert"
        )
    if not conversion.is_complete or (verify and not _verify(verify, composition, conversion, given)):
        raise SystemExit(1)


command.params += (option for option in render.command.params if option.name in _FOR_VERIFY)


def _show_remarks(remarks: list["Remark"]) -> None:
    """Show each error on its own, and each note once with all its lines."""
    lines: dict[tuple[str, str], list[int]] = {}
    for remark in sorted(set(remarks)):
        if not remark.is_refusal:
            lines.setdefault((remark.place.file, remark.message), []).append(remark.place.line)
    for (file, message), (first, *others) in lines.items():
        also = (
            f" (also {'line' if len(others) == 1 else 'lines'} {', '.join(map(str, others))})"
            if others
            else ""
        )
        terminal.note(f"{terminal.style(f'{file}:{first}:', bold=True)} {message}{also}")
    for remark in sorted(set(remarks)):
        if remark.is_refusal:
            terminal.show_fault(Fault(remark.message, at=remark.place))


def _verify(xr: Path, composition: Path, conversion: "Conversion", given: dict[str, Any]) -> bool:
    from fn_templating.cli.rendering import read_inputs
    from fn_templating.devtools.convert.patches.legacy import is_patching
    from fn_templating.devtools.convert.verify import verify, verify_with_live, with_patching_at
    from fn_templating.devtools.manifests import compositions, files
    from fn_templating.function.settings import Settings

    usual = render.command.make_context(
        "render", ["--skip-unavailable", "--", str(xr), str(composition)]
    ).params
    address = given.pop("patch_and_transform")
    inputs = read_inputs(RenderOptions(**usual | given))
    if inputs.xr is None:
        raise click.UsageError("--verify takes an XR")
    converted = list(
        files.objects_in(files.parse_documents(conversion.text.lstrip("\ufeff"), str(composition)))
    )
    settings = Settings(template_roots=given["template_root"] or Settings.template_roots)
    subject = compositions.composition_for(inputs.xr, converted, composition)
    inputs = with_patching_at(inputs, address)
    running = {step.name for step in replace(inputs, subject=subject).pipeline(settings, "").steps}
    steps = compositions.steps_of(inputs.subject)
    if others := [step.name for step in steps if step.name not in running]:
        terminal.note(f"the steps of other functions are skipped: {', '.join(others)}")
    has_patches = any(is_patching(step.source.data) for step in steps)
    if has_patches and not address:
        if not inputs.observed:
            raise click.UsageError("to verify patches, give --patch-and-transform or --observed-resources")
        return _show_comparison(verify_with_live(inputs, subject, settings), "Live")
    label = "Patch" if has_patches else "Go"
    verdicts = [_show_comparison(one, label) for one in verify(inputs, subject, settings)]
    return all(verdicts)


def _show_comparison(comparison: "Comparison", label: str) -> bool:
    """Show the comparison, and return whether the two versions agree."""
    phase, differences, unstable, fault = comparison
    agrees = not differences and fault is None
    verdict = terminal.count(len(differences), "difference") if differences else "the same"
    verdict = f"not compared, as both fail: {fault}" if fault else verdict
    terminal.say(f"{phase[0].upper()}{phase[1:]}: {terminal.style(verdict, fg='green' if agrees else 'red')}")
    for where, original, converted in differences:
        terminal.say(f"  {terminal.style(where, bold=True)}")
        terminal.say(
            terminal.coloured_diff((f"- {label + ':':6} {original}", f"+ Jinja: {converted}"), "    ")
        )
    for where in unstable:
        terminal.say(f"  {where} changes on every run, so it is not compared")
    return agrees
