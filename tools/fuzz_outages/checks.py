"""What must hold for any template: safety, liveness and recovery, and that tracing never has to give up."""

import contextlib
import random
import re
from collections import Counter
from typing import NamedTuple
from unittest import mock

from fn_templating.data.values.absent import Absent
from fn_templating.errors import Fault
from fn_templating.function.steps import rendering
from tools.fuzz_outages import grammar
from tools.fuzz_outages.cluster import OUTAGES, SOURCES, Cluster, Outage, with_ready_sources

_PASSES_OF_AN_OUTAGE = 3


class Finding(NamedTuple):
    kind: str
    detail: str


class Unusable(Exception):
    """The template fails with every source ready, so it says nothing about outages."""


def findings(seed, *, outages=4, follows=False):
    """What is wrong with the case of this seed. With follows, the rule is off, so there should be damage."""
    case, found = grammar.case(seed), []
    steps = [step | {"outages": "Follow"} for step in case.steps] if follows else case.steps
    healthy = with_ready_sources(steps)
    with _watching_traces(found):
        if problem := healthy.settle():
            found += _of_fault(problem, "with ready sources", is_allowed=isinstance(problem, Fault))
            if not found:
                raise Unusable(str(problem))
            return found
        edited = healthy.copy()
        edited.spec = {"edit": "after", "spare": False}
        edited.settle()
        found += _of_creation(case, Cluster(steps), healthy)
        for outage in _outages(case, random.Random(seed), outages):
            found += _of_outage(case, outage, healthy.copy(), edited)
    return found


def _outages(case, rng, count):
    read = [name for name in SOURCES if case.text.count(name) > (name != "outside")] or ["net"]
    outages = [Outage(rng.choice(read), kind) for kind in rng.sample(OUTAGES, count)]
    # ExtraResources are believed about which objects there are.
    return [one for one in outages if (case.dialect, *one) != ("go", "outside", "gone")]


def _of_fault(fault, when, *, is_allowed):
    if getattr(fault, "is_internal", False):
        return [Finding("internal error", f"{when}: {fault.__cause__!r}")]
    return (
        [] if is_allowed else [Finding("fatal" if isinstance(fault, Fault) else "stuck", f"{when}: {fault}")]
    )


def _may_fail(case, fault):
    """A Go step fails wherever function-go-templating does, which loses nothing."""
    return case.dialect == "go" and isinstance(fault, Fault)


def _of_creation(case, cluster, healthy):
    if problem := cluster.settle():
        return _of_fault(problem, "new", is_allowed=_may_fail(case, problem))
    return _of_difference(cluster, healthy, "new")


def _of_difference(cluster, expected, when):
    lost = [*losses(expected.state, cluster.state), *losses(cluster.state, expected.state)]
    return [Finding("recovery", f"{when}: {lost[:1]}")] if cluster.state != expected.state else []


def _of_outage(case, outage, cluster, edited):
    cluster.outage, when = outage, " ".join(outage)
    original = {"resources": cluster.applied, "details": cluster.details}
    for number in range(_PASSES_OF_AN_OUTAGE):
        if number == 1:
            cluster.spec = edited.spec
        if fault := cluster.reconcile():
            return _of_fault(fault, when, is_allowed=_may_fail(case, fault))
        # What an outage added need not stay, so each pass is compared with the state before the first.
        for loss in losses(original, cluster.state):
            if not loss.startswith(_may_change(outage, is_edited=number > 0)):
                return [Finding("safety", f"{when}, pass {number}: {loss}")]
        if number > 0 and (frozen := _frozen(case, cluster)):
            return [
                Finding("liveness", f"{when}: {frozen}; {cluster.reply.conditions['Rendered']['message']}")
            ]
    cluster.outage = None
    if problem := cluster.settle():
        return _of_fault(problem, f"after {when}", is_allowed=_may_fail(case, problem))
    return _of_difference(cluster, edited, f"after {when}")


def _may_change(outage, *, is_edited):
    edited = (".resources.main.spec.edit", ".resources.spare") if is_edited else ()
    # A test that finds a value settles the choice between a patch's value and the one under it.
    return (*edited, ".resources.base.spec.size") if outage.kind == "error appears" else edited


def _frozen(case, cluster):
    if cluster.applied["main"]["spec"]["edit"] != "after":
        return "the edit does not apply"
    # An uncertain Context holds every deletion.
    if "context_copy" not in case.text and any(key.startswith("spare") for key in cluster.applied):
        return "the spare resource is not deleted"
    return None


def losses(old, new, path=""):
    """Each way in which new does more than gain fields, items and lines."""
    if old in (None, "", [], {}, "<no value>"):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, member in old.items():
            yield from losses(member, new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if not all(any(not any(losses(item, other)) for other in new) for item in old):
            yield f"{path}: {old} became {new}"
    elif isinstance(old, str) and isinstance(new, str):
        lost = Counter(old.splitlines()) - Counter(new.splitlines())
        if not all(_is_filled_in(line, new) for line in lost):
            yield f"{path}: {old!r} became {new!r}"
    elif old != new:
        yield f"{path}: {old!r} became {new!r}"


def _is_filled_in(line, text):
    """Whether text has the line, with values where Go printed none."""
    pattern = ".*".join(map(re.escape, line.split("<no value>")))
    return "<no value>" in line and re.search(f"^{pattern}$", text, re.MULTILINE)


@contextlib.contextmanager
def _watching_traces(found):
    """Where tracing fails or loses track, everything is held. That is safe, and so would hide its faults."""
    render, plain = rendering._without_wrong_guesses, {}

    def watched(renderer, unsettled):
        if unsettled is not None and renderer not in plain:  # The function saw no need for the plain form.
            with contextlib.suppress(Fault):
                watched(renderer, None)
        try:
            attempt, *rest = render(renderer, unsettled)
        except Fault as fault:
            if renderer in plain:
                found.append(Finding("tracing failed", f"{fault} {fault.__cause__!r}"))
            raise
        bodies = [_comparable(one.body) for one in attempt.documents.resources]
        if unsettled is None:
            plain[renderer] = bodies
        elif attempt.reach.everything:
            found.append(Finding("tracing lost track", str(attempt.reach.everything)))
        elif plain.get(renderer, bodies) != bodies:
            found.append(Finding("tracing differs", f"{plain[renderer]} became {bodies}"))
        return attempt, *rest

    with mock.patch.object(rendering, "_without_wrong_guesses", watched):
        yield


def _comparable(value):
    """Tracing may find that a null waits."""
    if isinstance(value, dict):
        return {str(key): _comparable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [*map(_comparable, value)]
    return None if isinstance(value, Absent) else value
