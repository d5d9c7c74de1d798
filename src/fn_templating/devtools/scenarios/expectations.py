"""Checking one step's expectations against what its reconciles did."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from fn_templating.data.values.absent import Path
from fn_templating.devtools.manifests.objects import (
    Object,
    as_stored,
    conditions_of,
    is_secret,
    readable,
    secret_data,
)
from fn_templating.devtools.scenarios.matching import Mismatch, mismatches, shown
from fn_templating.devtools.scenarios.model import Condition, Expect
from fn_templating.devtools.simulator.cluster import Pass
from fn_templating.devtools.simulator.delays import why_kept
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.secrets import SeenSecrets
from fn_templating.errors import did_you_mean
from fn_templating.function.outcome import State


@dataclass
class Aftermath:
    """The state of the cluster after a step, with the passes that led to it."""

    passes: list[Pass]
    # What exists, or what an Operation would apply.
    resources: Mapping[str, Object]
    xr: Object
    secrets: SeenSecrets
    ready: bool = False

    @property
    def run(self) -> Run:
        return self.passes[-1].run


def unmet(expect: Expect, after: Aftermath) -> Iterator[Mismatch]:
    """Give a mismatch for each expectation of a step that does not hold."""
    run = after.run
    composed = [progress for progress in run.progress.values() if progress.is_resource]
    waits = {progress.name: ", ".join(map(str, progress.waits)) for progress in composed if progress.waits}
    kept = {p.name: why_kept(p) for p in composed if p.state in (State.KEPT, State.PARTIAL)}
    yield from _check_error(expect.error, run)
    yield from _check_key_lists(expect, after, waits, kept)
    yield from _check_reasons(expect, waits, kept)
    yield from _check_readiness(expect.ready, after)
    yield from _check_resources(expect.resources or {}, after, waits)
    yield from _check_outputs(expect, after)
    yield from _check_conditions(expect.conditions or {}, after)
    yield from _check_results(expect, run)


def _check_error(wanted: str | None, run: Run) -> Iterator[Mismatch]:
    if wanted is not None and not any(wanted in str(fault) for fault in run.faults):
        found = "; ".join(map(str, run.faults)) or "none"
        yield Mismatch(("error",), f"expected an error that says {shown(wanted)}, found {found}")


def _check_key_lists(
    expect: Expect, after: Aftermath, waiting: Collection[str], kept: Collection[str]
) -> Iterator[Mismatch]:
    for name, wanted, found in (
        ("keys", expect.keys, after.resources),
        ("created", expect.created, {key for done in after.passes for key in done.created}),
        ("changed", expect.changed, {key for done in after.passes for key in done.changed}),
        # A deletion fails the step even if the step says nothing about deletions.
        ("deleted", expect.deleted or [], {key for done in after.passes for key in done.deleted}),
        ("kept", expect.kept, kept),
        ("unready", expect.unready, after.run.unready),
        ("waiting", expect.waiting, waiting),
    ):
        if wanted is not None:
            in_view = found if name == "deleted" else _in_view(found, wanted, after)
            yield from _check_keys(wanted, in_view, (name,))


def _check_reasons(expect: Expect, waits: Mapping[str, str], kept: Mapping[str, str]) -> Iterator[Mismatch]:
    for key, text in (expect.waiting or {}).items():
        if text and key in waits and text not in waits[key]:
            yield Mismatch(("waiting", key), f"expected a wait for {shown(text)}, found one for {waits[key]}")
    for key, text in (expect.kept or {}).items():
        if text and key in kept and text not in kept[key]:
            yield Mismatch(("kept", key), f"expected a reason with {shown(text)}, found that it {kept[key]}")


def _check_readiness(wanted: bool | None, after: Aftermath) -> Iterator[Mismatch]:
    if wanted is False and after.ready:
        yield Mismatch(("ready",), "expected false, but the XR is ready")
    elif wanted and not after.ready:
        yield Mismatch(("ready",), f"expected true, but it is not{_why_unready(after.run)}")


def _check_outputs(expect: Expect, after: Aftermath) -> Iterator[Mismatch]:
    for name, wanted, found in (
        ("status", expect.status, after.xr.get("status")),
        ("connection", expect.connection, readable(after.run.connection_details)),
        ("context", expect.context, after.run.context),
        ("output", expect.output, after.run.outputs),
    ):
        if wanted is not None:
            yield from mismatches(wanted, found, (name,), after.secrets, is_hidden=name == "connection")


def _in_view(found: Collection[str], wanted: Collection[str], after: Aftermath) -> list[str]:
    """Leave out the resources of each composed XR, unless the expectation names something below that XR."""
    owners = {key: owner for done in after.passes for key, owner in done.run.owners.items()}
    return [key for key in found if key not in owners or any(w.startswith(f"{owners[key]}/") for w in wanted)]


def _why_unready(run: Run) -> str:
    waiting = [progress.name for progress in run.progress.values() if progress.waits]
    parts = (("unready", run.unready), ("waiting", waiting))
    return "".join(f"; {label}: {', '.join(names)}" for label, names in parts if names)


def _check_keys(wanted: Collection[str], found: Collection[str], path: Path) -> Iterator[Mismatch]:
    parts = (("missing", set(wanted) - set(found)), ("not expected", set(found) - set(wanted)))
    if message := "; ".join(f"{label}: {', '.join(sorted(keys))}" for label, keys in parts if keys):
        yield Mismatch(path, message)


def _check_resources(
    wanted: Mapping[str, Object], after: Aftermath, waits: Mapping[str, str]
) -> Iterator[Mismatch]:
    found = after.resources
    for key, fields in wanted.items():
        path = ("resources", key)
        if key in found:
            yield from _check_fields(fields, found[key], path, after.secrets)
        elif "*" in key:
            covered = sorted(one for one in found if fnmatchcase(one, key))
            if not covered:
                yield Mismatch(
                    path, f"no resource has such a key; found {', '.join(sorted(found)) or 'none'}"
                )
            for one in covered:
                for mismatch in _check_fields(fields, found[one], path, after.secrets):
                    yield mismatch._replace(message=f"in {one}, {mismatch.message}")
        else:
            why = f"it waits for {waits[key]}" if key in waits else did_you_mean(key, found)
            yield Mismatch(path, f"there is no such resource{f' ({why})' if why else ''}")


def _check_fields(wanted: Object, resource: Object, path: Path, secrets: SeenSecrets) -> Iterator[Mismatch]:
    if wanted:
        thing = as_stored(resource)
        if is_secret(thing) and "stringData" in wanted:
            thing = thing | {"stringData": readable(secret_data(thing))}
        yield from mismatches(wanted, thing, path, secrets)


def _check_conditions(wanted: Mapping[str, Condition], after: Aftermath) -> Iterator[Mismatch]:
    found = {str(condition.get("type")): condition for condition in conditions_of(after.xr)}
    for name, condition in wanted.items():
        if name not in found:
            yield Mismatch(("conditions", name), f"the XR has only {', '.join(found)}")
            continue
        exact = condition.model_dump(exclude={"message"}, exclude_none=True)
        yield from mismatches(exact, found[name], ("conditions", name), after.secrets)
        if condition.message and condition.message not in (message := found[name].get("message") or ""):
            text = f"expected it to say {shown(condition.message)}, found {shown(message)}"
            yield Mismatch(("conditions", name, "message"), text)


def _check_results(expect: Expect, run: Run) -> Iterator[Mismatch]:
    warnings = [result.message for result in run.results if result.is_warning]
    for name, texts, messages in (
        ("results", expect.results, [result.message for result in run.results]),
        ("warnings", expect.warnings, warnings),
    ):
        for index, text in enumerate(texts or ()):
            if not any(text in message for message in messages):
                yield Mismatch((name, index), f"none says {shown(text)}; found {shown(messages or None)}")
    for message in warnings if expect.warnings is not None else ():
        if not any(text in message for text in expect.warnings or ()):
            yield Mismatch(("warnings",), f"not expected: {message}")
