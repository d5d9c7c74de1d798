"""The result of a plan: a finding for each object that is affected, and a way to group findings that are alike."""

import enum
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.manifests.objects import Identity, Object, identity
from fn_templating.devtools.simulator.diff import Edit


class Verb(enum.StrEnum):
    """What would happen to an object. The members are in the order in which they are reported."""

    FAILING = "failing"
    DELETED = "deleted"
    REPLACED = "replaced"
    # The plan cannot rule out a deletion.
    UNKNOWN = "unknown"
    HELD = "held"
    CREATED = "created"
    CHANGED = "changed"
    # Nothing says who wrote a live field that the Composition does not give, so it may be removed.
    MAY_CHANGE = "may change"
    WAITING = "waiting"
    UNAFFECTED = "not affected"


DESTRUCTIVE = frozenset({Verb.DELETED, Verb.REPLACED, Verb.UNKNOWN})
# This maps each value of --fail-on to the verbs that fail a plan.
GATES = {
    None: frozenset({Verb.FAILING}),
    "delete": DESTRUCTIVE | {Verb.FAILING},
    "change": DESTRUCTIVE | {Verb.FAILING, Verb.CREATED, Verb.CHANGED, Verb.MAY_CHANGE},
}


class Finding(NamedTuple):
    """One thing that would happen to an XR or to one of its resources."""

    verb: Verb
    xr: Identity
    # The resource's path below the XR. It is empty for the XR itself.
    path: str
    named: Identity
    edits: Sequence[Edit] = ()
    message: str = ""


def about(xr: Object, verb: Verb, message: str) -> Finding:
    """Make a finding about the XR itself."""
    return Finding(verb, identity(xr), "", identity(xr), message=message)


@dataclass
class Plan:
    """The findings for all XRs, with notes on what could not be seen."""

    # How many XRs use the Compositions.
    xrs: int = 0
    findings: list[Finding] = field(default_factory=list)
    # What the plan could not see.
    notes: list[str] = field(default_factory=list)


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that say the same thing about different XRs. Graver groups come first, then larger ones."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for one in findings:
        edits = tuple((edit.path, edit.action) for edit in one.edits)
        words = (_without_names(text, one.xr) for text in (one.path, one.message))
        groups[one.verb, one.xr.kind, one.named.kind, edits, *words].append(one)
    order = list(Verb)
    return sorted(groups.values(), key=lambda group: (order.index(group[0].verb), -len(group)))


def _without_names(text: str, xr: Identity) -> str:
    """Blank the XR's name and namespace. A derived key has them in it, and would keep like findings apart."""
    for name in (xr.name, xr.namespace):
        if name and name in text:
            text = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", "*", text)
    return text
