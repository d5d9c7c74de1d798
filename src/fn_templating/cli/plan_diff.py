"""`render --diff`: the plan of one XR, with each resource's difference in full."""

from collections import Counter

from fn_templating.cli import reports, terminal
from fn_templating.cli.plan_reports import edit_text, label
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Object, identity
from fn_templating.devtools.manifests.observed import sorted_by_owner
from fn_templating.devtools.plan.family import Family, controlled_from_outside, is_foreign
from fn_templating.devtools.plan.findings import DESTRUCTIVE, Finding, Verb
from fn_templating.devtools.plan.forecast import Forecast
from fn_templating.devtools.simulator import diff
from fn_templating.devtools.simulator.apply import has_owned_fields
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.errors import abridged

_MOST_LISTED = 10
_WRITES = (Verb.CREATED, Verb.CHANGED)


def show_diff(inputs: Inputs, pipeline: Pipeline, xr: Object) -> bool:
    """Says whether the XR can be rendered."""
    family = Family(xr, *sorted_by_owner(_without_foreign(inputs.observed, xr), xr))
    forecast = Forecast(Cluster(pipeline, xr, family.own, inputs.objects(), family.below), family)
    if forecast.run.faults:
        reports.show_faults(forecast.run)
        return False
    if not family.own:
        terminal.warn("--observed-resources holds no resource, so no change or deletion can be shown")
    unseen = _unseen(forecast)
    findings = [one for one in forecast.findings() if not one.path.startswith(unseen)]
    # Deletions come last, where they are seen.
    shown = [one for verbs in (_WRITES, DESTRUCTIVE) for one in findings if one.verb in verbs]
    for finding in shown:
        _show(finding, forecast, pipeline)
    compared = [path for path in forecast.desired if path in forecast.live]
    counts = Counter(verb for verb, _ in {(one.verb, one.path) for one in shown})
    verbs = (*_WRITES, Verb.DELETED, *(verb for verb in (Verb.REPLACED, Verb.UNKNOWN) if counts[verb]))
    unchanged = len(set(compared) - {one.path for one in shown})
    terminal.say(", ".join([*(f"{counts[verb]} {verb}" for verb in verbs), f"{unchanged} unchanged"]))
    if blind := [path for path in compared if not has_owned_fields(forecast.live[path])]:
        terminal.note(
            f"removed fields cannot be shown for {', '.join(abridged(blind, _MOST_LISTED))}, for want of "
            "managedFields: use kubectl get -o yaml --show-managed-fields"
        )
    reports.show_remarks(forecast.run, pipeline, notes=True)
    return True


def _without_foreign(observed: list[Document], xr: Object) -> list[Document]:
    outer = controlled_from_outside([one.data for one in observed if identity(one.data) != identity(xr)])
    foreign = {identity(thing) for thing in outer if is_foreign(thing, xr)}
    if foreign:
        names = ", ".join(abridged(sorted(map(str, foreign)), _MOST_LISTED))
        terminal.warn(f"these belong to another XR, and are left out: {names}")
    # What a foreign XR composed is found in the next round.
    kept = [one for one in observed if identity(one.data) not in foreign]
    return _without_foreign(kept, xr) if foreign else kept


def _unseen(forecast: Forecast) -> tuple[str, ...]:
    """The live XRs of which nothing was observed: all that they compose would look new."""
    prefixes = (f"{owner}/" for owner in forecast.run.nested if owner in forecast.live)
    unseen = tuple(one for one in prefixes if not any(path.startswith(one) for path in forecast.live))
    if unseen:
        terminal.note(f"nothing below {', '.join(unseen)} was observed, so that is not compared")
    return unseen


def _show(finding: Finding, forecast: Forecast, pipeline: Pipeline) -> None:
    secrets, path = pipeline.secrets, finding.path
    terminal.say(f"{label(finding.verb)} {path or 'the XR'} ({finding.named})")
    lines = [finding.message] if finding.message else []
    if finding.verb is Verb.CREATED:
        created = secrets.masked(diff.as_authored(forecast.desired[path], pipeline.definitions), None)
        lines = [f"+{line}" for line in diff.lines_of(created)]
    elif finding.edits and finding.edits[0].path[0] in ("status", "connectionDetails"):
        lines = [edit_text(edit, secrets.redacted) for edit in finding.edits]
    elif finding.edits:
        before, after = forecast.versions[path]
        lines = diff.unified(secrets.masked(before, after, "old"), secrets.masked(after, before, "new"))
    if lines:
        terminal.say(terminal.coloured_diff(lines, "  ") + "\n")
