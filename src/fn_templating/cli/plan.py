"""The plan command's arguments. The work is in planning.py, which --help need not import."""

from pathlib import Path
from typing import Any

import click

from fn_templating.cli.terminal import existing_path

_EXAMPLES = """\b
Examples:
  fn-templating plan --context production
  fn-templating plan apis/app/composition.yaml -n team-a -l tier=gold
  fn-templating plan --context production --save fleet.yaml
  fn-templating plan --from fleet.yaml --format markdown --fail-on delete

Exit status: 0 on success; 1 on a fault, or on what --fail-on names; 2 on wrong usage.
"""


@click.command("plan", epilog=_EXAMPLES)
@click.argument("paths", nargs=-1, type=existing_path(), metavar="[COMPOSITION]...")
@click.option(
    "--from",
    "dumps",
    multiple=True,
    type=existing_path(),
    metavar="PATH",
    help="Read a snapshot, or the output of kubectl get -o yaml, and no cluster.",
)
@click.option("--kubeconfig", type=existing_path(folder=False), help="Default: the one that kubectl uses.")
@click.option("--context", metavar="NAME", help="The kubeconfig's context. Default: its current one.")
@click.option("-n", "--namespace", default="", help="Only the XRs in, or claimed from, this namespace.")
@click.option("-l", "--selector", default="", help="Only the XRs that match this label selector.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write what was read from the cluster to a snapshot, without secret values.",
)
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
@click.option("--fail-on", type=click.Choice(["delete", "change"]), help="Exit with 1 if the plan has this.")
@click.option(
    "-e",
    "--required-resources",
    multiple=True,
    type=existing_path(),
    metavar="PATH",
    help="Objects that functions look up, and that are applied with the change.",
)
@click.option(
    "--template-root",
    multiple=True,
    type=existing_path(file=False),
    help="Stands in for the pod's /templates. Default: templates, beside COMPOSITION.",
)
@click.option("--skip-step", multiple=True, metavar="NAME", help="Leave out a step of the pipeline.")
def command(**given: Any) -> None:
    """Show what Compositions would do to every live XR that uses them. It only ever reads the cluster.

    COMPOSITION is a file or a folder. By default, it is every Composition of the project.
    """
    if given["dumps"] and (given["kubeconfig"] or given["context"] or given["save"]):
        raise click.UsageError(
            "--from reads no cluster, so it does not go with --kubeconfig, --context or --save"
        )

    from fn_templating.cli.planning import PlanOptions, plan

    if not plan(PlanOptions(**given)):
        raise SystemExit(1)
