"""`convert --verify`: from its files to what it prints."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fn_templating.cli import convert_reports, terminal
from fn_templating.cli.rendering import read_context
from fn_templating.devtools.convert.survey import Survey
from fn_templating.devtools.manifests import files
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.project import Project
from fn_templating.devtools.plan.dump import Dump
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.errors import Fault, abridged
from fn_templating.function.settings import Settings

_MOST_LISTED = 5


def verify_conversion(
    paths: Sequence[Path],
    composition: Path,
    converted: str,
    xrds: list[Document],
    project: Project,
    given: dict[str, Any],
) -> bool:
    """Say whether both versions agree for every XR. `given` has the command's other options."""
    pairs = _compositions(composition, converted)
    dump = Dump(paths, [one.data for one in (*project.required_resources, *project.credentials)])
    inputs = Inputs(
        pairs[0][0],
        xrds=xrds,
        observed=files.read_objects(*given["observed_resources"]),
        required=files.read_objects(*given["required_resources"]),
        credentials=files.read_objects(*given["function_credentials"]),
        context=read_context(given["context_files"], given["context_values"]),
        skips_unavailable=True,
        project=project,
    )
    settings = Settings(template_roots=given["template_root"] or Settings.template_roots)
    survey = Survey(
        pairs, dump, inputs, settings, given["patch_and_transform"], is_idiomatic=given["idiomatic"]
    )
    if not (xrs := survey.xrs()):
        hint = next(iter(sorted(survey.notes)), "for a claim, give --xrd")
        raise Fault(f"no XR in {', '.join(map(str, paths))} uses a Composition of {composition}", hint=hint)
    if inputs.observed and len(xrs) > 1:
        raise click.UsageError(
            "--observed-resources is for one XR; give the resources of several to --verify"
        )
    with terminal.redacting(survey.secrets.redacted):
        is_hidden = len(xrs) == 1 or not sys.stderr.isatty()
        with click.progressbar(
            survey.verdicts(xrs), len(xrs), "Verifying", file=sys.stderr, hidden=is_hidden
        ) as bar:
            verdicts = list(bar)
        for note in sorted(survey.notes):
            terminal.note(note)
        if survey.is_live and dump.missed:
            missed = ", ".join(abridged(sorted(dump.missed), _MOST_LISTED))
            terminal.note(f"these are not in the dump, and are taken not to exist: {missed}")
        convert_reports.show_verdicts(verdicts)
    if any(one.differs or one.faults for one in verdicts):
        return False
    if unverified := survey.unverified():
        raise Fault(
            f"nothing was compared for the Composition {', '.join(unverified)}",
            hint="give an XR for which it composes something, and whatever its skipped steps would provide",
        )
    return True


def _compositions(path: Path, converted: str) -> list[tuple[Document, Document]]:
    """Return each Composition of the file with its conversion."""
    after = files.objects_in(files.parse_documents(converted.lstrip("\ufeff"), str(path)))
    pairs = [
        pair for pair in zip(files.read_objects(path), after, strict=True) if pair[0].kind == "Composition"
    ]
    if not pairs:
        raise Fault(f"--verify takes a Composition, and {path} has none")
    return pairs
