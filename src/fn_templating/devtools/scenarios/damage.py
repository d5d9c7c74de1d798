"""Finding the resources, fields and values that an outage took from a cluster. What it added is not damage."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.manifests.objects import Object, connection_secret, is_secret, patched, without
from fn_templating.devtools.scenarios.matching import same, shown
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.compose import authored

# Damage to the XR's status or to a legacy XR's connection details has this in place of a resource's key.
THE_XR = "the XR"


class Damage(NamedTuple):
    """One resource that an outage deleted, or one field that it removed or changed."""

    key: str
    # Empty if the whole resource is deleted.
    path: str
    # The rest of a sentence that starts with the key.
    what: str

    def is_under(self, path: str) -> bool:
        return self.path == path or self.path.startswith((f"{path}.", f"{path}["))


class _Loss(NamedTuple):
    path: Path
    old: Any
    new: Any


def damage_in(before: Cluster, after: Cluster, written: Collection[str]) -> Iterator[Damage]:
    """Compare a cluster before and after an outage. Only the resources whose keys are in `written` can differ."""
    for key in sorted(filter(before.has, written)):
        if not after.has(key):
            yield Damage(key, "", "is deleted")
            continue
        old, new = (_fields(cluster.resource(key)) for cluster in (before, after))
        for loss in _losses(old, new, ()):
            is_hidden = is_secret(old) or after.pipeline.secrets.are_in([loss.old, loss.new])
            yield _described(key, loss, is_hidden=is_hidden)
    # A value in the status may change during an outage, since it reports what is true. Only a lost field is damage.
    for loss in _losses(_status(before), _status(after), ("status",)):
        if loss.new is None:
            yield _described(THE_XR, loss)
    for loss in _losses(_connection(before), _connection(after), ("connection",)):
        yield _described(THE_XR, loss, is_hidden=True)


def _fields(thing: Object) -> Object:
    return patched(authored(thing), {"metadata": {"generation": None}})


def _status(cluster: Cluster) -> Object:
    return without(cluster.xr.get("status") or {}, "conditions", "debug")


def _connection(cluster: Cluster) -> Object:
    named = connection_secret(cluster.xr)
    return (at(cluster.objects.get(named), "data") if named else None) or {}


def _described(key: str, loss: _Loss, *, is_hidden: bool = False) -> Damage:
    path = path_text(loss.path)
    if loss.new is None:
        return Damage(key, path, f"loses {path}")
    values = "" if is_hidden else f" from {shown(loss.old)} to {shown(loss.new)}"
    return Damage(key, path, f"has {path} changed{values}")


def _losses(old: Any, new: Any, path: Path) -> Iterator[_Loss]:
    if isinstance(old, dict) and isinstance(new, dict | None) and (old or new is not None):
        for name, member in old.items():
            yield from _losses(member, at(new, name), (*path, name))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _lost_items(old, new, path)
    elif old is not None and not same(old, new) and not _only_gains_lines(old, new):
        yield _Loss(path, old, new)


def _lost_items(old: list[Any], new: list[Any], path: Path) -> Iterator[_Loss]:
    """Find what a list lost. Items are matched by value and then by name, so one that only moved is not lost."""
    named = {name: item for item in new if isinstance(name := at(item, "name"), str)}
    for index, item in enumerate(old):
        if any(next(_losses(item, other, ()), None) is None for other in (*new[index : index + 1], *new)):
            continue
        if isinstance(name := at(item, "name"), str) and name in named:
            yield from _losses(item, named[name], (*path, index))
        else:
            yield _Loss(path, old, new)
            return


def _only_gains_lines(old: object, new: object) -> bool:
    if not (isinstance(old, str) and isinstance(new, str) and "\n" in old):
        return False
    remaining = iter(new.splitlines())
    return all(line in remaining for line in old.splitlines())
