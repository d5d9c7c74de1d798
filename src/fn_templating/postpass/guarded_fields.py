"""A loop or an `if` inside a document can strip a live resource of fields, just as one around it can drop it."""

import bisect
from collections.abc import Mapping, Sequence
from typing import Any

from fn_templating.postpass.draft import Draft
from fn_templating.postpass.keys import Keys
from fn_templating.postpass.last_applied import is_managed, last_applied
from fn_templating.values.absent import Absent, Wait
from fn_templating.wire.decode import at

# Crossplane adds fields of its own to these.
_NOT_ONLY_THE_DOCUMENTS = ("metadata",)


def keep_guarded_fields(
    hiding: Sequence[Wait], sites: Mapping[str, set[int]], keys: Keys, draft: Draft
) -> None:
    """Have each live resource wait that would lose a field while a guard in its document is on an unready one."""
    starts = sorted({resource.document.site for resource in keys.own.values()})
    guards: dict[int, list[Wait]] = {}
    for name, guard_sites in sites.items():
        waits = [wait for wait in hiding if wait.key == keys.resolve(name)]
        for site in guard_sites:
            if position := bisect.bisect_right(starts, site):
                guards.setdefault(starts[position - 1], []).extend(waits)
    for key, resource in keys.own.items():
        waits = sorted({wait for wait in guards.get(resource.document.site, ()) if wait.key != key})
        live = draft.observed.objects.get(key)
        if waits and resource.merge != "Patch" and is_managed(live):
            applied = last_applied(live, resource.body)
            if any(
                _loses(at(resource.body, n), applied[n]) for n in applied if n not in _NOT_ONLY_THE_DOCUMENTS
            ):
                resource.waits, resource.is_stopped = tuple(waits), True


def _loses(new: Any, old: Any) -> bool:
    if new is None or isinstance(new, Absent):
        return new is None and old is not None
    if isinstance(old, dict):
        return any(_loses(at(new, key), member) for key, member in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) < len(old) or any(map(_loses, new, old))
    return False
