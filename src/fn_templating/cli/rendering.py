"""The work of the render command: it reads the files, runs the pipeline, and prints the view that was asked for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from fn_templating.cli import reports, simulation_reports, terminal
from fn_templating.cli.plan_diff import show_diff
from fn_templating.cli.render_options import RenderOptions
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.claims import as_xr
from fn_templating.devtools.manifests.definitions import read_definitions
from fn_templating.devtools.manifests.files import (
    Document,
    only,
    parse_documents,
    read_documents,
    read_objects,
)
from fn_templating.devtools.manifests.objects import Object, identity, stream
from fn_templating.devtools.manifests.observed import sorted_by_owner
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.devtools.manifests.project import find_compositions, find_project
from fn_templating.devtools.simulator import compose, output
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.graph import graph_of
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.nesting import with_nested_faults
from fn_templating.devtools.simulator.pipeline import Pipeline, Run
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.devtools.simulator.simulation import simulate
from fn_templating.errors import Fault
from fn_templating.function.settings import Settings


def render(options: RenderOptions) -> bool:
    """Render and print. Give False if the command must fail."""
    inputs = read_inputs(options)
    settings = Settings(
        template_roots=options.template_root or Settings.template_roots, trace_dependencies=options.draws
    )
    pipeline = inputs.pipeline(settings, "--skip-step {}", options.timeout)
    with terminal.redacting(pipeline.secrets.redacted):
        return _render(inputs, pipeline, options)


def _render(inputs: Inputs, pipeline: Pipeline, options: RenderOptions) -> bool:
    if options.skip_unavailable:
        _note_skipped_steps(inputs, pipeline)
    xr = _admitted(inputs, pipeline)
    if options.diff and xr is not None:
        return show_diff(inputs, pipeline, xr)
    observed, below = sorted_by_owner(inputs.observed, xr)
    if xr is None:
        run = compose.render(pipeline, None, {}, Store(inputs.objects()))
    else:
        cluster = Cluster(pipeline, xr, observed, inputs.objects(), below)
        if options.draws:
            return _draw(cluster, options)
        if options.simulate:
            return _simulate(cluster, xr, inputs, options)
        observed = cluster.everything | observed
        run = with_nested_faults(cluster.reconcile().run)
    if run.faults:
        reports.show_faults(run)
        return False
    _print_stream(run, xr, inputs, options)
    reports.show_deletions(observed.keys() - run.resources.keys())
    reports.show_remarks(run, pipeline, notes=not options.include_function_results)
    return True


def _note_skipped_steps(inputs: Inputs, pipeline: Pipeline) -> None:
    running = {step.name for step in pipeline.steps}
    if skipped := [step.name for step in compositions.steps_of(inputs.subject) if step.name not in running]:
        terminal.note(f"these steps are skipped: {', '.join(skipped)}")


def read_inputs(options: RenderOptions) -> Inputs:
    first, *rest = options.files
    objects = read_objects(first)
    project = find_project(first, or_crossplanes=not rest)
    xrds = read_objects(options.xrd) if options.xrd else []
    if options.xrd and not xrds:
        raise Fault(f"{options.xrd} is empty: expected an XRD")
    crds, nested = read_definitions(*options.crds), find_compositions(options.compositions)
    definers = [*project.xrds, *crds, *nested, *xrds]
    if len(objects) == 1 and compositions.is_operation(objects[0]):
        _refuse_flags_for_xrs(options)
        xr, subject = None, objects[0]
    elif not (rest or project.file):
        raise click.UsageError("give an XR and then its Composition, or an Operation")
    elif options.watched_resource:
        raise click.UsageError("--watched-resource applies only to an Operation")
    elif not rest:
        xr = as_xr(compositions.the_xr(objects, first), [*definers, *project.pipelines])
        subject = project.composition_for(xr)
    else:
        given, second = compositions.the_xr(objects, first), rest.pop(0)
        candidates = read_objects(second)
        xr = as_xr(given, [*definers, *candidates])
        subject = compositions.composition_for(xr, candidates, second)
    if len(rest) > 1:
        raise click.UsageError(f"unexpected argument {rest[1]}")
    watched = options.watched_resource
    return Inputs(
        subject,
        xr,
        functions=read_objects(*rest),
        xrds=xrds,
        compositions=nested,
        crds=crds,
        observed=read_objects(*options.observed_resources),
        required=[*compositions.companions(objects), *read_objects(*options.required_resources)],
        credentials=read_objects(*options.function_credentials),
        watched=only(read_objects(watched), "one watched object", watched) if watched else None,
        openapi=OpenApi(*options.required_schemas),
        context=read_context(options.context_files, options.context_values),
        annotations=options.function_annotations,
        skipped_steps=options.skip_step,
        skips_unavailable=options.skip_unavailable,
        validates=bool(options.crds),
    ).within(project)


def _refuse_flags_for_xrs(options: RenderOptions) -> None:
    for name in ("simulate", "graph", "mermaid", "diff", "observed_resources", "xrd"):
        if getattr(options, name):
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to an Operation")


def read_context(files: Mapping[str, str], values: Mapping[str, str]) -> Object:
    given: dict[str, list[Document]] = {key: read_documents(Path(file)) for key, file in files.items()}
    given |= {key: parse_documents(text, f"--context-values {key}") for key, text in values.items()}
    for key, documents in given.items():
        if len(documents) > 1:
            raise Fault(f"the context key {key} takes one document", at=documents[1].location())
    return {key: documents[0].data if documents else None for key, documents in given.items()}


def _admitted(inputs: Inputs, pipeline: Pipeline) -> Object | None:
    """Give the XR as a cluster would store it, and warn if that changes its namespace."""
    if inputs.xr is None:
        return None
    xr = compositions.admitted(inputs.xr.data, pipeline.definitions)
    if (namespace := identity(xr).namespace) != identity(inputs.xr.data).namespace:
        terminal.warn(
            f"the XR's kind is namespaced and it names no namespace, so it is put in {namespace}"
            if namespace
            else "the XR's kind is cluster-scoped, so its namespace is dropped"
        )
    return xr


def _simulate(cluster: Cluster, xr: Object, inputs: Inputs, options: RenderOptions) -> bool:
    simulation = simulate(cluster)
    simulation_reports.show_passes(simulation, err=options.yaml)
    if not simulation_reports.show_ending(simulation, cluster.pipeline, err=options.yaml):
        return False
    if options.yaml:
        _print_stream(
            replace(simulation.run, resources=cluster.as_observed(simulation.run)), xr, inputs, options
        )
    return True


def _draw(cluster: Cluster, options: RenderOptions) -> bool:
    simulation = simulate(cluster)
    if len(simulation.rounds) > 1 or not simulation.run.faults:
        graph = graph_of(simulation)
        lines = (
            graph.mermaid(cluster.pipeline.secrets.redacted)
            if options.mermaid
            else graph.tree(str(identity(cluster.xr)))
        )
        terminal.emit(terminal.printable("".join(f"{line}\n" for line in lines)))
    simulation_reports.show_simulated_faults(simulation)
    reports.show_holds(simulation.run)
    return not simulation.run.faults


def _print_stream(run: Run, xr: Object | None, inputs: Inputs, options: RenderOptions) -> None:
    head = output.desired_xr(run, xr) if xr else output.finished_operation(run, inputs.subject.data)
    if options.include_full_xr:
        given = xr or inputs.subject.data
        spec = given.get("spec") or {}
        # An empty spec.crossplane only told the functions which kind of XR this is.
        head |= {
            "metadata": given.get("metadata") or {},
            "spec": {k: v for k, v in spec.items() if (k, v) != ("crossplane", {})},
        }
    documents = [head, *run.resources.values()]
    if options.include_function_results:
        documents += output.result_documents(run)
    if options.include_context:
        documents.append(output.context_document(run))
    terminal.emit(stream(documents))
