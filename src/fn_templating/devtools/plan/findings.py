"""What a plan says: one finding for each object that is affected, and groups of findings that are alike."""

import enum
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fn_templating.devtools.manifests.objects import Identity
from fn_templating.devtools.simulator.diff import Edit


class Verb(enum.StrEnum):
    """In the order in which they are reported."""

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
# By the value of --fail-on, what makes a plan fail.
GATES = {
    None: frozenset({Verb.FAILING}),
    "delete": DESTRUCTIVE | {Verb.FAILING},
    "change": DESTRUCTIVE | {Verb.FAILING, Verb.CREATED, Verb.CHANGED, Verb.MAY_CHANGE},
}


class Finding(NamedTuple):
    verb: Verb
    xr: Identity
    # The resource's path below the XR. It is empty for the XR itself.
    path: str
    named: Identity
    edits: Sequence[Edit] = ()
    message: str = ""


@dataclass
class Plan:
    # How many XRs use the Compositions.
    xrs: int = 0
    findings: list[Finding] = field(default_factory=list)
    # What the plan could not see.
    notes: list[str] = field(default_factory=list)


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings that say the same of different XRs, the gravest and then the largest group first."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for one in findings:
        edits = tuple((edit.path, edit.action) for edit in one.edits)
        words = (_without_names(text, one.xr) for text in (one.path, one.message))
        groups[one.verb, one.xr.kind, one.named.kind, edits, *words].append(one)
    order = list(Verb)
    return sorted(groups.values(), key=lambda group: (order.index(group[0].verb), -len(group)))


def _without_names(text: str, xr: Identity) -> str:
    """A derived key holds the XR's name, which must not keep like findings apart."""
    for name in (xr.name, xr.namespace):
        if name and name in text:
            text = re.sub(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", "*", text)
    return text
