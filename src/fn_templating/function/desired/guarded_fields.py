"""Keeping live resources that a guard would damage without dropping them.

A loop or an `if` inside a document can strip it of fields, and one that hides a document can leave its live
object to be adopted by another.
"""

import bisect
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Wait
from fn_templating.function.desired.draft import Draft, Resource
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import is_managed, last_applied
from fn_templating.function.scope.observed import CONTEXT
from fn_templating.templates.documents.annotations import CROSSPLANE_NAME, PREVIOUS_NAME

_ADDED_BY_CROSSPLANE = (
    CROSSPLANE_NAME,
    *(f"crossplane.io/{n}" for n in ("composite", "claim-name", "claim-namespace")),
)
_SETS = re.compile(r"\W*set\s+(\w+)").match
_NO_CONTENT = re.compile(r"\s*(#.*|\W[%#].*[%#]\W\s*)?").fullmatch
_HAS_SEPARATOR = re.compile(r"(?:^|%\W)---").search


def keep_guarded_fields(
    hiding: Sequence[Wait], linenos: Mapping[str, set[int]], lines: Sequence[str], keys: Keys, draft: Draft
) -> None:
    """Linenos are those of the guards on each unready resource, and index lines."""
    starts = sorted({resource.document.lineno for resource in keys.own.values()})
    guards: dict[int, set[Wait]] = {}
    for name, guard_linenos in linenos.items():
        waits = (
            set(draft.notes.holds) if name == CONTEXT else {w for w in hiding if w.key == keys.resolve(name)}
        )
        for lineno in {used for guard in guard_linenos for used in _linenos_within_documents(guard, lines)}:
            position = bisect.bisect_right(starts, lineno)
            if position and not any(map(_HAS_SEPARATOR, lines[starts[position - 1] + 1 : lineno + 1])):
                guards.setdefault(starts[position - 1], set()).update(waits)
    for key, resource in keys.own.items():
        reasons = hiding if resource.is_guessed else guards.get(resource.document.lineno, ())
        others = tuple(sorted(wait for wait in reasons if wait.key != key))
        if others and (resource.is_guessed or _would_lose_a_field(resource, draft.observed.objects.get(key))):
            resource.waits, resource.is_stopped = others, True
            if resource.is_guessed:
                doubt = f"'{key}' may belong to a document that a guard hides, so '{resource.name}' leaves it as it is"
                draft.warn(resource.document.lineno, f"{doubt} (hint: if not, add {PREVIOUS_NAME}: {key})")


def _linenos_within_documents(guard: int, lines: Sequence[str]) -> Iterator[int]:
    """Where a guard acts: on its own line, or where the variable that it sets is used. Not around a document."""
    found: Sequence[int] = (guard,)
    if variable := _SETS(lines[guard]):
        uses = re.compile(rf"[{{\[][{{\[%].*(?<![\w.]){variable[1]}\b").search
        found = [lineno for lineno in range(guard + 1, len(lines)) if uses(lines[lineno])]
    for lineno in found:
        limits.tick()
        following = (lines[n] for n in range(lineno, len(lines)) if not _NO_CONTENT(lines[n]))
        if not next(following, "").startswith("---") or _ends_before_separator(lineno, lines):
            yield lineno


def _ends_before_separator(lineno: int, lines: Sequence[str]) -> bool:
    """For a guard with only tags after it: whether it closes before the ---, as one around an include does."""
    for line in lines[lineno:]:
        if line.startswith("---") or re.search(r"\bend(if|for)\b", line):
            return not line.startswith("---")
    return True


def _would_lose_a_field(resource: Resource, live: Any) -> bool:
    if resource.merge == "Patch" or not is_managed(live):
        return False
    applied = last_applied(live, resource.body).copy()
    applied["metadata"] = {
        name: {
            k: v for k, v in (at(applied, "metadata", name) or {}).items() if k not in _ADDED_BY_CROSSPLANE
        }
        for name in ("labels", "annotations")
    }
    return _loses(resource.body, applied)


def _loses(new: Any, old: Any) -> bool:
    if isinstance(new, Absent):
        return False
    if isinstance(old, dict):
        return any(_loses(at(new, key), member) for key, member in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) < len(old) or any(map(_loses, new, old))
    return new is None and old is not None
