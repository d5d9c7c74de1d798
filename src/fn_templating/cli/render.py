"""The render command's arguments. The work is in rendering.py, which --help need not import."""

from collections.abc import Callable
from typing import Any

import click

from fn_templating.cli.render_options import RenderOptions, split_pairs
from fn_templating.cli.terminal import existing_path
from fn_templating.errors import Fault

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]

# The newer crossplane CLI uses these flags to find its reconciler and to build a project. We accept and ignore them.
_IGNORED_FLAGS = (
    ("--crossplane-version",),
    ("--crossplane-image",),
    ("--crossplane-binary",),
    ("--crossplane-docker-network",),
    ("-f", "--project-file"),
    ("--cache-dir",),
    ("--max-concurrency",),
)
_EXAMPLES = """\b
Examples:
  fn-templating render xr.yaml
  fn-templating render xr.yaml composition.yaml
  fn-templating render xr.yaml composition.yaml --simulate
  fn-templating render xr.yaml composition.yaml -o observed.yaml --diff
  fn-templating render xr.yaml composition.yaml --xrd xrd.yaml --crds crds/
  fn-templating render operation.yaml -e objects.yaml

Exit status: 0 on success; 1 on a fault, or if --simulate gets stuck; 2 on wrong usage.
"""


def _pairs(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.partition("=") for pair in given]
    if not all(key and equals for key, equals, _ in parts):
        raise click.BadParameter("expected KEY=VALUE")
    return {key: value for key, _, value in parts}


def _joined_pairs(context: object, option: object, given: tuple[str, ...]) -> dict[str, str]:
    return _pairs(context, option, tuple(pair for text in given for pair in split_pairs(text)))


def _seconds(_context: object, _option: object, given: str) -> float:
    from fn_templating.templates.helpers import durations

    try:
        seconds = durations.parse(given) / 1e9
    except Fault:
        seconds = 0
    if seconds <= 0:
        raise click.BadParameter("expected a duration such as 30s or 2m")
    return seconds


def _paths(*names: str, about: str, file: bool = True) -> _Decorator:
    metavar = "PATH" if file else "DIR"
    return click.option(*names, multiple=True, type=existing_path(file=file), metavar=metavar, help=about)


def _file(*names: str, about: str) -> _Decorator:
    return click.option(*names, type=existing_path(folder=False), metavar="FILE", help=about)


def _keyed(*names: str, value: str, about: str, read: Callable[..., dict[str, str]] = _pairs) -> _Decorator:
    return click.option(*names, multiple=True, callback=read, metavar=f"KEY={value}", help=about)


def _flag(*names: str, about: str) -> _Decorator:
    return click.option(*names, is_flag=True, help=about)


@click.command("render", epilog=_EXAMPLES)
@click.argument(
    "files", nargs=-1, required=True, type=existing_path(), metavar="XR [COMPOSITION [FUNCTIONS]]"
)
@_paths("-o", "--observed-resources", about="The composed resources that exist.")
@_paths("-e", "--required-resources", "--extra-resources", about="Objects that functions can look up.")
@_paths("-s", "--required-schemas", about="OpenAPI v3 documents that answer functions' requests for schemas.")
@_paths("--function-credentials", about="The Secrets that the steps' credentials name.")
@_file("-w", "--watched-resource", about="The object that set off a WatchOperation.")
@_keyed(
    "--context-files",
    value="FILE",
    read=_joined_pairs,
    about="A key of the initial context, from a YAML or JSON file.",
)
@_keyed(
    "--context-values",
    value="VALUE",
    read=_joined_pairs,
    about="The same, from YAML or JSON text. Wins over a file.",
)
@_file("--xrd", about="The XR's definition, for its defaults, scope and schema.")
@_paths("--compositions", about="Render composed XRs in turn, by these Compositions.")
@_paths("--crds", about="Validate the XR, its status and the resources against these CRDs and XRDs.")
@_paths(
    "--template-root",
    file=False,
    about="Stands in for the pod's /templates. Default: templates, beside COMPOSITION.",
)
@_keyed("-a", "--function-annotations", value="VALUE", about="Set an annotation on every Function.")
@click.option("--skip-step", multiple=True, metavar="NAME", help="Leave out a step of the pipeline.")
@_flag("--skip-unavailable", about="Leave out every step that would need Docker.")
@click.option(
    "--timeout",
    default="1m",
    callback=_seconds,
    metavar="DURATION",
    help="How long a call to another function may take. Default: 1m.",
)
@_flag("-r", "--include-function-results", about="Also print the results, such as those of debug().")
@_flag("-c", "--include-context", about="Also print the final context.")
@_flag("-x", "--include-full-xr", "--include-full-operation", about="Also print the XR's spec and metadata.")
@_flag("--simulate", about="Reconcile until the XR is ready, making up what is waited for; show each pass.")
@_flag(
    "--yaml",
    about="With --simulate: print the resources with their status, and the passes on standard error.",
)
@_flag("--graph", about="Draw what depends on what, as a tree.")
@_flag("--mermaid", about="Draw the graph as a Mermaid flowchart.")
@_flag("--diff", about="With --observed-resources: show what would be created, changed and deleted.")
def command(**given: Any) -> None:
    """Run a Composition's pipeline for an XR and print the result, with no cluster and no Docker.

    It takes the arguments and flags of `crossplane render`. To render an Operation, give its file in place
    of XR and COMPOSITION. In a project, XR is enough.

    XR may be a claim. Template and GoTemplate steps run in this process, and so do those of
    function-environment-configs, function-extra-resources and function-auto-ready. FUNCTIONS is needed only
    for other functions, which must be running already, and annotated with render.crossplane.io/runtime: Development.

    A PATH is a YAML or JSON file, or a folder of them. Options that take a PATH, DIR, KEY or NAME can be
    repeated.
    """
    options = RenderOptions(**given)
    if options.simulate + options.draws + options.diff > 1:
        raise click.UsageError("use only one of --simulate, --graph and --diff")
    if options.diff and not options.observed_resources:
        raise click.UsageError("--diff needs --observed-resources, to compare with")
    if options.yaml and not options.simulate:
        raise click.UsageError("--yaml goes with --simulate; without it, the output is YAML already")

    from fn_templating.cli.rendering import render

    if not render(options):
        raise SystemExit(1)


command.params += (click.Option(names, hidden=True, expose_value=False) for names in _IGNORED_FLAGS)
