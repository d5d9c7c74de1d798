"""`render --diff`, which plans one XR and prints each resource's difference in full."""

from collections import Counter

from fn_templating.cli import reports, terminal
from fn_templating.cli.plan_reports import edit_text, label
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Object, identity
from fn_templating.devtools.manifests.observed import sorted_by_owner
from fn_templating.devtools.plan.family import Family, controlled_from_outside, is_foreign
from fn_templating.devtools.plan.findings import DESTRUCTIVE, Finding, Verb
from fn_templating.devtools.plan.forecast import NO_MANAGED_FIELDS, Forecast
from fn_templating.devtools.simulator import diff
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.errors import abridged

_MOST_LISTED = 10
# Deletions come last, where they are seen.
_ORDER = ((Verb.CREATED, Verb.CHANGED), (Verb.MAY_CHANGE,), DESTRUCTIVE)


def show_diff(inputs: Inputs, pipeline: Pipeline, xr: Object) -> bool:
    """Print what a reconcile would do to the observed resources. Give False if the XR cannot be rendered."""
    xr = _with_live_status(xr, inputs.observed)
    family = Family(xr, *sorted_by_owner(_without_foreign(inputs.observed, xr), xr))
    pipeline.secrets.add_stored(one.data for one in (*inputs.required, *inputs.credentials))
    forecast = Forecast(Cluster(pipeline, xr, family.own, inputs.objects(), family.below), family)
    if forecast.run.faults:
        reports.show_faults(forecast.run)
        return False
    # There is no live Composition here to explain old values, so doubting them all would leave little of a diff.
    forecast.doubts_old_values = not pipeline.secrets.is_empty
    if not family.own:
        terminal.warn("--observed-resources holds no resource, so no change or deletion can be shown")
    unseen = _unseen(forecast)
    findings = [*forecast.possible_removals(), *forecast.findings()]
    shown = [
        one for verbs in _ORDER for one in findings if one.verb in verbs and not one.path.startswith(unseen)
    ]
    for finding in shown:
        _show(finding, forecast, pipeline)
    terminal.say(_summary(shown, forecast))
    if forecast.without_managed_fields():
        terminal.note(NO_MANAGED_FIELDS)
    if forecast.old_values.has_hidden:
        terminal.note("some old values are hidden, since they may have come from a secret")
    reports.show_remarks(forecast.run, pipeline, notes=True)
    return True


def _with_live_status(xr: Object, observed: list[Document]) -> Object:
    """Give the XR the status of its copy among the observed resources, unless it has one.

    An XR as its user wrote it has no status, so every field of the live one would show as added.
    """
    copies = (one.data for one in observed if identity(one.data) == identity(xr))
    status = next((copy["status"] for copy in copies if copy.get("status")), None)
    return xr | {"status": status} if status and not xr.get("status") else xr


def _summary(shown: list[Finding], forecast: Forecast) -> str:
    counts = Counter(verb for verb, _ in {(one.verb, one.path) for one in shown})
    rare = (verb for verb in (Verb.REPLACED, Verb.UNKNOWN, Verb.MAY_CHANGE) if counts[verb])
    parts = [f"{counts[verb]} {verb}" for verb in (Verb.CREATED, Verb.CHANGED, Verb.DELETED, *rare)]
    unchanged = (forecast.desired.keys() & forecast.live.keys()) - {one.path for one in shown}
    return ", ".join([*parts, f"{len(unchanged)} unchanged"])


def _without_foreign(observed: list[Document], xr: Object) -> list[Document]:
    """Leave out the observed resources that belong to another XR, and warn of them."""
    outer = controlled_from_outside([one.data for one in observed if identity(one.data) != identity(xr)])
    foreign = {identity(thing) for thing in outer if is_foreign(thing, xr)}
    if foreign:
        names = ", ".join(abridged(sorted(map(str, foreign)), _MOST_LISTED))
        terminal.warn(f"these belong to another XR, and are left out: {names}")
    # If a foreign object is itself an XR, the next call finds the resources that it composed.
    kept = [one for one in observed if identity(one.data) not in foreign]
    return _without_foreign(kept, xr) if foreign else kept


def _unseen(forecast: Forecast) -> tuple[str, ...]:
    """Give the path prefix of each live composed XR that has no observed resources.

    Everything that such an XR composes would look new, so it is left out of the diff.
    """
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
        old, new = secrets.masked(before, after, "old"), secrets.masked(after, before, "new")
        lines = diff.unified(forecast.masked_old(old, new), new)
    if lines:
        terminal.say(terminal.coloured_diff(lines, "  ") + "\n")
