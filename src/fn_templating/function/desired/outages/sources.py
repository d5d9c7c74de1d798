"""Which composed resources are unsettled, and whether a rendering read anything that is."""

from collections.abc import Iterable, Iterator
from typing import Any

from fn_templating.data.kube.readiness import has_readiness, is_deleting, is_settled
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Absent, Awaits, Path, Wait
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.search import item_count, may_mention
from fn_templating.function.desired import readiness
from fn_templating.function.desired.grouping import GroupedDocuments
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import NOT_OUR_STATUS, last_applied_status, status_is_managed
from fn_templating.function.desired.outages.hidden import CONDITION_KINDS
from fn_templating.function.notes import THE_CONTEXT, THE_STATUS, Notes
from fn_templating.function.request import Request
from fn_templating.function.scope.doubts import (
    EARLIER_STEPS,
    Unsettled,
    objects_in,
    readiness_of,
    unready_object,
)
from fn_templating.function.scope.names import Reads
from fn_templating.function.scope.observed import Given
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.program import Program

_CONNECTION_SECRET = "writeConnectionSecretToRef"
_ALL_SETTLED = Unsettled(frozenset(), frozenset(), frozenset())


def expected(program: Program, given: Given) -> Unsettled | None:
    """What is unsettled, if it is plain before any rendering that the template will need tracing.

    This only saves time. A template that it misses is traced once the plain form has shown what it reads.
    """
    objects, unready = given.observed.objects, given.observed.unready()
    if objects:
        is_read = bool(unready) and not unready.isdisjoint(program.named_resources)
        # Where a `ready` annotation could settle one, only the documents can tell.
        is_sure = is_read and not any(is_settled(objects[key], stated=True) for key in unready)
    else:
        is_sure = not program.is_go and bool(program.named_resources) and not given.request.xr_is_ready
    return Unsettled(unready, unobserved=program.named_resources.difference(objects)) if is_sure else None


def covers(assumed: Unsettled, found: Unsettled, reads: Reads, keys: Keys) -> bool:
    """Whether a trace was told of all that turned out to be unsettled, as far as its template could see that."""
    if not (reads.any_missing or reads.desired):
        found = found._replace(unobserved=found.unobserved.intersection(map(keys.resolve, reads.missing)))
    return all(map(frozenset.issuperset, assumed, found))


def unsettled_resources(keys: Keys, reads: Reads) -> Unsettled:
    """The composed resources that are unsettled. Connection details are checked only if the template read them."""
    observed, earlier = keys.given.observed, keys.given.request.message.desired.resources
    objects = observed.objects
    denied = [key for key, resource in keys.own.items() if resource.ready is False]
    if earlier:
        denied += (key for key in earlier if readiness.stated(key, keys) is False)
    is_all_there = (
        not (earlier or keys.secrets or keys.given.earlier.waiting) and keys.own.keys() <= objects.keys()
    )
    if is_all_there and not (denied or observed.unready() or reads.connections):
        return _ALL_SETTLED
    resources = frozenset(
        key
        for key in observed.unready().union(denied)
        if key in objects and not is_settled(objects[key], readiness.stated(key, keys))
    )
    unsaid = {key for key in observed.unready() - resources if readiness.stated(key, keys) is None}
    resources |= unsaid.intersection(keys.given.earlier.unready)
    unjudged = frozenset(unsaid - resources if reads.ready_annotation else ())
    connections = (key for key in reads.connections if lacks_connection_details(key, keys.given))
    unobserved = frozenset(key for key in keys.composed() if key not in objects)
    return Unsettled(resources, frozenset(connections) - resources, unobserved, unjudged)


def may_never_settle(key: str, keys: Keys) -> bool:
    """Whether an unsettled resource is ready by annotation, and of a kind that may never get a status."""
    live = keys.given.observed.objects.get(key)
    return bool(live and readiness.stated(key, keys) and not has_readiness(live) and not is_deleting(live))


def lacks_connection_details(key: str, given: Given) -> bool:
    live = given.observed.objects.get(key)
    if live is None or given.request.message.observed.resources[key].connection_details:
        return False
    return may_mention(live, _CONNECTION_SECRET) and bool(at(live, "spec", _CONNECTION_SECRET, "name"))


def suspected(reads: Reads, unsettled: Unsettled, documents: GroupedDocuments, keys: Keys) -> list[Wait]:
    """The sources that were read and may be unsettled. With none, the rendering needs no tracing."""
    given = keys.given
    found = [*reads.lookups, *(Wait(Awaits.CONNECTION, key) for key in unsettled.connections)]
    if doubtful := unsettled.resources | unsettled.unjudged:
        found += map(readiness_of, doubtful.intersection(reads.keys))
    if reads.missing or reads.any_missing:
        found += _missing_resources(reads, unsettled, keys)
    if reads.xr_status and (
        given.earlier.uncertain_status
        or not given.request.xr_is_ready
        or _may_change(reads, documents, given)
    ):
        found.append(Wait(Awaits.STATUS, ""))
    if reads.context and given.request.message.context:
        objects = (way[-1] for way in objects_in(at(given.request.context, EXTRA_RESOURCES)))
        found += (unready_object(thing) for thing in objects if not is_settled(thing))
    if given.earlier:
        found += _left_by_earlier_steps(reads, given.earlier)
    return sorted(found, key=str)


def _missing_resources(reads: Reads, unsettled: Unsettled, keys: Keys) -> list[Wait]:
    given, missing = keys.given, {keys.resolve(name) for name in reads.missing}
    found = [
        *map(readiness_of, unsettled.unobserved if reads.any_missing else unsettled.unobserved & missing)
    ]
    # A key that nothing has composed so far may be hidden by an earlier step, or belong to a later one.
    has_later_step = (
        missing or not all(map(keys.is_composed, given.observed.objects.keys() - keys.own))
    ) and not given.request.xr_is_ready
    if given.earlier.hidden or (given.observed.objects and has_later_step) or has_lost_a_resource(given):
        found += [*map(readiness_of, missing)] or [Wait(Awaits.REASON, "missing resources")]
    return found


def _left_by_earlier_steps(reads: Reads, earlier: Notes) -> Iterator[Wait]:
    if reads.context and earlier.uncertain_context:
        yield Wait(Awaits.CONTEXT, "")
    if reads.desired:
        yield from (Wait(Awaits.CREATION, key) for key in (*earlier.waiting, *earlier.kept))
        if earlier.hidden or earlier.uncertain_status:
            yield Wait(Awaits.REASON, "earlier steps")
        if earlier.uncertain_desired:
            yield EARLIER_STEPS
    is_read = {THE_CONTEXT: reads.context, THE_STATUS: reads.xr_status or reads.desired}
    for one in earlier.dependents:
        yield from one.causes if is_read.get(one.key, reads.desired) else ()


def _may_change(reads: Reads, documents: GroupedDocuments, given: Given) -> bool:
    """Whether this pass changes the XR's status, or a later step may write a field of it that was read."""
    request = given.request
    written, stored = written_status(documents, request), at(request.xr, "status")
    names = filter(reads.xr_status_field, stored.encoded()) if isinstance(stored, RequestMap) else ()
    return (
        differs(written, stored)
        or any(may_be_written_later(written, given, (name,)) for name in names)
        or reverses_a_condition(documents, given)
    )


def has_lost_a_resource(given: Given) -> bool:
    """Whether the XR refers to more resources than are observed. It does not say under which key."""
    if not may_mention(xr := given.request.xr, "resourceRefs"):
        return False
    spec = at(xr, "spec")
    return item_count(at(spec, "crossplane") or spec, "resourceRefs") > len(given.observed.objects)


def earlier_status(request: Request) -> Any:
    return at(RequestMap(request.message.desired.composite.resource), "status")


def written_status(documents: GroupedDocuments, request: Request) -> Any:
    """What this pass has written to the XR's status so far, with an Absent for each value that waits."""
    status = earlier_status(request)
    for document in documents.statuses:
        status = deep_merge(status, at(document.body, "status") or {})
    return status


def changes_status(written: Any, request: Request, path: Path) -> bool:
    value = status_at(written, path)
    return value is not None and differs(value, status_at(at(request.xr, "status"), path))


def removes_status(written: Any, given: Given, path: Path) -> bool:
    """Whether this pass takes a field out of the status, since neither this step nor a later one writes it."""
    if not path or path[0] in NOT_OUR_STATUS or not is_unwritten(written, given.request, path):
        return False
    if not status_is_managed(given.request.xr):  # Without that record, the field may be anyone's.
        return False
    later = given.later_steps()
    return later.is_our_last and not later.may_change(str(path[0]))


def reverses_a_condition(documents: GroupedDocuments, given: Given) -> bool:
    """Whether this pass turns a condition of the XR from True to False, or back."""
    lists = (one.body.get("conditions") for one in documents.metas if one.body["kind"] in CONDITION_KINDS)
    if not (written := _statuses_by_type(lists)):
        return False
    stored = _statuses_by_type([at(given.request.xr, "status", "conditions")])
    if not any({status, stored.get(kind)} == {"true", "false"} for kind, status in written.items()):
        return False
    later = given.later_steps()
    return later.is_our_last and not later.has_unknown


def _statuses_by_type(lists: Iterable[Any]) -> dict[str, str]:
    """The last status that these lists of conditions give each type, in lower case."""
    conditions = (one for found in lists if isinstance(found, list) for one in found)
    pairs = ((at(one, "type"), at(one, "status")) for one in conditions)
    return {
        kind: str(status).lower() if isinstance(status, str | bool) else ""
        for kind, status in pairs
        if isinstance(kind, str)
    }


def may_be_written_later(written: Any, given: Given, path: Path) -> bool:
    """Whether a later step may write this field of the status, or overwrite what was written so far."""
    return is_unwritten(written, given.request, path) or (
        status_at(written, path) is not None and bool(given.observed.objects) and given.later_steps().has_ours
    )


def is_unwritten(written: Any, request: Request, path: Path) -> bool:
    """Whether the pipeline owns this field of the status, and no step has written it yet in this pass."""
    value = status_at(written, path)
    # Reading managedFields is slow, and seldom needed.
    return _lacks(value, status_at(at(request.xr, "status"), path)) and _lacks(
        value, status_at(last_applied_status(request.xr), path)
    )


def _lacks(written: Any, stored: Any) -> bool:
    if isinstance(written, dict) and isinstance(stored, dict):
        return any(_lacks(written.get(key), member) for key, member in stored.items())
    return written is None and stored is not None


def status_at(value: Any, path: Path) -> Any:
    """What is at path, or None. A value that waits stands for all that is below it."""
    for step in path:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        elif not isinstance(value, Absent):
            value = at(value, str(step))
    return value


def differs(written: Any, stored: Any) -> bool:
    """Whether writing this would change what is stored. The API server may drop what is null or empty."""
    if isinstance(written, Absent):
        return True
    if isinstance(written, dict):
        return any(differs(member, at(stored, key)) for key, member in written.items())
    if isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored):
        return any(map(differs, written, stored))
    return bool(written != stored) and not (written in (None, []) and not stored)
