"""Usages, which make Crossplane delete resources in the reverse order of their dependencies."""

import graphlib
from collections.abc import Callable, Container, Iterator
from itertools import chain, pairwise, takewhile
from typing import Any

from fn_templating.data.kube.readiness import is_deleting
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Wait
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.search import may_mention
from fn_templating.function.desired import usage_pacing
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import last_applied

# A Usage's key is stored in clusters: usage:USER->USED.
_PREFIX, _ARROW = "usage:", "->"
# What Crossplane writes on a resource whose deletion it has refused, and on a Usage.
_ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy"
_DETAILS, _FINALIZER = "crossplane.io/usage-details", "usage.apiextensions.crossplane.io"

Graph = dict[str, set[str]]


def add_usages(keys: Keys, draft: Draft, uncertain: Container[int], *, auto_ready: bool) -> None:
    """Add a Usage for each live resource that directly needs another.

    `uncertain` has the numbers of the documents that an outage reaches. What those seem to need may be wrong, so it
    never turns an existing Usage round.
    """
    live = draft.observed.objects
    ends = [
        key.removeprefix(_PREFIX).partition(_ARROW)[::2] for key in sorted(live) if key.startswith(_PREFIX)
    ]
    needs = _needs_from({*live, *chain.from_iterable(ends)}, keys, draft)
    # One that exists stays while both its ends do: an outage can hide the value that it was made for.
    doubted = {resource.key for resource in draft.composed if resource.document.number in uncertain}
    existing = [
        (user, used)
        for user, used in ends
        if user in needs and keys.is_composed(used) and (user not in needs.get(used, ()) or used in doubted)
    ]
    for user, used in existing:
        needs[user].add(used)
    order = _break_cycles(needs, set(existing))
    has_breaker, new = usage_pacing.has_circuit_breaker(draft), []
    for user, used in sorted(
        {*_direct_edges(needs, order), *(edge for edge in existing if edge[1] in needs[edge[0]])}
    ):
        key = f"{_PREFIX}{user}{_ARROW}{used}"
        if user in live and used in live and (usage := _usage(live[user], live[used], draft)) is not None:
            draft.resources[key] = _completed(usage, live[user]) if has_breaker else usage
            draft.notes.release(key)
            # One that comes after the XR is ready must not make it unready again.
            if has_breaker or (auto_ready and draft.observed.is_ready(key)):
                draft.ready[key] = True
            if key not in live:
                new.append(key)
        elif key in live and not (user in live and used in live) and not is_deleting(live[key]):
            draft.resources[key] = last_applied(live[key])  # An end is gone, and is being created again.
    if has_breaker and new:
        for key in usage_pacing.postponed(new, {key for key in live if key.startswith(_PREFIX)}, draft):
            del draft.resources[key], draft.ready[key]


def cancel_replays(draft: Draft) -> None:
    """Stop Crossplane from deleting a resource that is wanted, because someone once tried to.

    A refused deletion leaves an annotation for good, and a Usage with `replayDeletion` repeats that deletion when it
    goes. A Usage that is due to go stays for one more reconcile, in which it loses the flag.
    """
    live = draft.observed.objects
    for key in [key for key in {*live, *draft.resources} if key.startswith(_PREFIX)]:
        used = key.partition(_ARROW)[2]
        if not (used in live and _was_refused_deletion(live[used]) and draft.is_desired(used)):
            continue
        usage = draft.resources.get(key)
        if usage is None and at(live.get(key), "spec", "replayDeletion"):
            usage, draft.ready[key] = last_applied(live[key]), True
        if usage is not None:
            draft.resources[key] = deep_merge(usage, {"spec": {"replayDeletion": False}})


def _was_refused_deletion(thing: Any) -> bool:
    return may_mention(thing, _ATTEMPT) and at(thing, "metadata", "annotations", _ATTEMPT) is not None


def _needs_from(starts: set[str], keys: Keys, draft: Draft) -> Graph:
    """What these resources need, and what those do in turn. No other resource has a say in their Usages."""
    resources = {resource.key: resource for resource in draft.composed}
    needs: Graph = {}
    queue = list(starts)
    while queue:
        if (key := queue.pop()) in resources and key not in needs:
            names = resources[key].uses.union(wait.key for wait in resources[key].waits if wait.key)
            needs[key] = set(filter(keys.is_composed, map(keys.resolve, names))) - {key}
            queue += needs[key]
    return needs


def of_held_resources(
    draft: Draft, hiding: Callable[[str], tuple[Wait, ...]]
) -> Iterator[tuple[str, tuple[Wait, ...]]]:
    """Give each live Usage that an outage would drop, with the causes. A Usage stays while both its ends do.

    It would be dropped if one end is held, or if a document of its user may be hidden, such as a patch. `hiding`
    gives the causes for which a key's documents may be hidden.
    """
    for key, live in sorted(draft.observed.objects.items()):
        if key.startswith(_PREFIX) and not draft.is_desired(key) and not is_deleting(live):
            ends = key.removeprefix(_PREFIX).partition(_ARROW)[::2]
            kept = [draft.notes.held[end] for end in ends if end in draft.notes.held]
            causes = kept[0].held_for if kept else hiding(ends[0])
            if (kept or causes) and all(map(draft.is_desired, ends)):
                yield key, causes


def _break_cycles(needs: Graph, existing: set[tuple[str, str]]) -> list[str]:
    """Remove edges until no circle is left, as those Usages could never be deleted. Returns the keys, needed ones
    first.
    """
    try:
        return _in_order(needs)
    except graphlib.CycleError:
        for cycle in _cycles(needs):
            user, used = min(cycle, key=lambda edge: (edge in existing, edge))
            needs[user].discard(used)
        return _in_order(needs)


def _in_order(needs: Graph) -> list[str]:
    return list(graphlib.TopologicalSorter({key: sorted(needs[key]) for key in sorted(needs)}).static_order())


def _cycles(needs: Graph) -> Iterator[list[tuple[str, str]]]:
    """The edges of each circle. The caller removes one from needs, and the search goes on from there.

    graphlib finds them in the same order, but would start again from nothing for each.
    """
    users: dict[str, list[str]] = {}
    for user in sorted(needs):
        users.setdefault(user, [])
        for used in sorted(needs[user]):
            users.setdefault(used, []).append(user)
    done: set[str] = set()
    for start in users:
        # Each key on the path is used by the next, and comes with the users that are left to visit.
        path = {} if start in done else {start: iter(users[start])}
        while path:
            used = next(reversed(path))
            following = next((key for key in path[used] if key not in done and used in needs[key]), None)
            if following is None:
                done.add(path.popitem()[0])
            elif following not in path:
                path[following] = iter(users[following])
            else:
                circle = [*takewhile(following.__ne__, reversed(path)), following]
                edges = list(pairwise([following, *circle]))
                yield edges
                kept = [needed in needs[key] for key, needed in edges]
                for _ in range(kept.index(False)):
                    path.popitem()


def _direct_edges(needs: Graph, order: list[str]) -> list[tuple[str, str]]:
    """The fewest edges that give the same order. Sets of keys are bits, to stay fast at thousands."""
    bit = {key: 1 << position for position, key in enumerate(order)}
    reach: dict[str, int] = {}
    edges = []
    for key in order:
        indirect = direct = 0
        for used in needs.get(key, ()):
            indirect |= reach[used]
            direct |= bit[used]
        reach[key] = indirect | direct
        edges += [(key, used) for used in needs.get(key, ()) if not indirect & bit[used]]
    return edges


def _usage(user: Any, used: Any, draft: Draft) -> dict[str, Any] | None:
    namespace, other_namespace = (at(thing, "metadata", "namespace") or None for thing in (user, used))
    if draft.request.namespace:
        namespace = other_namespace = draft.request.namespace
    if namespace != other_namespace or (namespace and draft.request.is_legacy):
        names = " and ".join(f"'{thing.path[0]}'" for thing in (user, used))
        draft.warn(
            None,
            f"no Usage orders {names}: it needs both in one namespace under a v2 XR, or both cluster-scoped",
        )
        return None
    if draft.request.is_legacy:
        head: dict[str, Any] = {"apiVersion": "apiextensions.crossplane.io/v1beta1", "kind": "Usage"}
    elif namespace:
        head = {
            "apiVersion": "protection.crossplane.io/v1beta1",
            "kind": "Usage",
            "metadata": {"namespace": namespace},
        }
    else:
        head = {"apiVersion": "protection.crossplane.io/v1beta1", "kind": "ClusterUsage"}
    return {**head, "spec": {"of": _reference(used), "by": _reference(user), "replayDeletion": True}}


def _completed(usage: dict[str, Any], user: Any) -> dict[str, Any]:
    """Add to a Usage what Crossplane would otherwise add in three updates, each of which its circuit breaker counts."""
    by, of = usage["spec"]["by"], usage["spec"]["of"]
    details = " uses ".join(f"{end['kind']}/{end['resourceRef']['name']}" for end in (by, of))
    metadata = {**usage.get("metadata", {}), "annotations": {_DETAILS: details}, "finalizers": [_FINALIZER]}
    if uid := at(user, "metadata", "uid"):
        owner = {"apiVersion": by["apiVersion"], "kind": by["kind"], **by["resourceRef"], "uid": uid}
        metadata["ownerReferences"] = [owner]
    return {**usage, "metadata": metadata}


def _reference(thing: Any) -> dict[str, Any]:
    name = at(thing, "metadata", "name")
    return {"apiVersion": at(thing, "apiVersion"), "kind": at(thing, "kind"), "resourceRef": {"name": name}}
