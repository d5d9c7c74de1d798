"""The work of the plan command: it reads the change, plans it against a cluster or a dump, and prints the result."""

import gc
import importlib.util
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import click

from fn_templating.cli import plan_reports, terminal
from fn_templating.data.kube.identity import group_of
from fn_templating.devtools.manifests.files import read_objects, write_text
from fn_templating.devtools.manifests.objects import Object, stream
from fn_templating.devtools.manifests.project import find_compositions, find_project
from fn_templating.devtools.plan.change import Change
from fn_templating.devtools.plan.dump import Dump
from fn_templating.devtools.plan.findings import GATES, Finding, Plan, Verb
from fn_templating.devtools.plan.fleet import READERS, Fleet
from fn_templating.devtools.plan.roots import is_in
from fn_templating.devtools.plan.selectors import matcher
from fn_templating.devtools.plan.snapshot import snapshot
from fn_templating.devtools.plan.source import Source
from fn_templating.devtools.simulator.inputs import named_objects
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import Fault, abridged
from fn_templating.function.settings import Settings

_MOST_LISTED = 5


@dataclass(frozen=True)
class PlanOptions:
    """The arguments of the plan command."""

    paths: tuple[Path, ...]
    dumps: tuple[Path, ...]
    kubeconfig: Path | None
    context: str | None
    namespace: str
    selector: str
    save: Path | None
    form: str
    fail_on: str | None
    required_resources: tuple[Path, ...]
    template_root: tuple[Path, ...]
    skip_step: tuple[str, ...]


def plan(options: PlanOptions) -> bool:
    """Print the plan. Give False if it has a finding that must fail the command."""
    change, secrets = _read_change(options), SeenSecrets()
    matcher(options.selector)  # A wrong selector is refused before anything is read.
    with terminal.redacting(secrets.redacted):
        found = (_from_dumps if options.dumps else _from_cluster)(change, options, secrets)
        if options.skip_step:
            found.notes.append(f"these steps are skipped: {', '.join(options.skip_step)}")
        plan_reports.show(found, options.form, secrets.redacted)
    return not any(finding.verb in GATES[options.fail_on] for finding in found.findings)


def _read_change(options: PlanOptions) -> Change:
    project = find_project(next(iter(options.paths), None), or_crossplanes=not options.paths)
    documents = find_compositions(options.paths) or project.pipelines
    if not any(one.kind == "Composition" for one in documents):
        raise click.UsageError("name a Composition, or run this in a project that has one")
    return Change(
        documents,
        project,
        named_objects(read_objects(*options.required_resources)),
        Settings(template_roots=options.template_root or Settings.template_roots),
        options.skip_step,
    )


def _from_dumps(change: Change, options: PlanOptions, secrets: SeenSecrets) -> Plan:
    fixtures = [one.data for one in (*change.project.required_resources, *change.project.credentials)]
    dump = _read_dump(options.dumps, fixtures)
    kinds = {(group_of(api_version), kind) for api_version, kind in change.kinds}
    dump.check_covers(kinds)
    secrets.add_stored(dump.secrets())
    found = _planned(change, dump, options, secrets)
    gc.unfreeze()
    # With a selector, missing XRs are not reported. Their labels are unknown, so it may not have chosen them.
    for xr, thing in () if options.selector else dict(dump.lacking(kinds)).items():
        if not options.namespace or is_in(thing, options.namespace):
            message = "the dump lacks this XR, and has a resource or a claim of it"
            found.findings.append(Finding(Verb.FAILING, xr, "", xr, message=message))
    if dump.missed:
        missed = ", ".join(abridged(sorted(dump.missed), _MOST_LISTED))
        found.notes.append(f"these are not in the dump, and are taken not to exist: {missed}")
    return found


def _read_dump(paths: tuple[Path, ...], fixtures: list[Object]) -> Dump:
    """A dump is millions of objects that stay to the end, so the garbage collector is kept from searching them."""
    gc.disable()
    try:
        return Dump(paths, fixtures)
    finally:
        gc.freeze()
        gc.enable()


def _from_cluster(change: Change, options: PlanOptions, secrets: SeenSecrets) -> Plan:
    if importlib.util.find_spec("kubernetes") is None:
        hint = "install fn-templating[cluster], or plan from a dump with --from"
        raise Fault("reading a cluster needs the Kubernetes client", hint=hint)
    from fn_templating.devtools.plan.api import Api

    with closing(Api(options.kubeconfig, options.context, READERS + 1)) as api:
        found = _planned(change, api, options, secrets)
    if options.save:
        saved = snapshot(list(api.objects.values()), api.absent, api.refused, api.listed, secrets)
        write_text(options.save, stream(saved))
    return found


def _planned(change: Change, source: Source, options: PlanOptions, secrets: SeenSecrets) -> Plan:
    fleet = Fleet(change, source, secrets)
    roots = fleet.roots.find(options.namespace, options.selector)
    with click.progressbar(
        fleet.plan_each(roots), len(roots), "Planning", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as steps:
        for _ in steps:
            pass
    return fleet.plan()
