"""Playing the providers between two passes, by writing the project's values and making up what is waited for."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Path, Wait, path_text
from fn_templating.data.values.data import as_text, deep_merge
from fn_templating.devtools.manifests.objects import (
    Object,
    connection_secret,
    identity,
    is_secret,
    secret_data,
)
from fn_templating.devtools.manifests.project import Provided
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.controllers import with_activity
from fn_templating.devtools.simulator.made_up import Field, Maker, shaped
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.remembered import is_ready
from fn_templating.errors import Fault, did_you_mean

_LONGEST_LIST = 100
# A provider gives every managed resource these fields. They are always made up, since templates often test them.
_MANAGED_FIELDS = (("status", "atProvider", "id"), ("metadata", "annotations", "crossplane.io/external-name"))
# The detail that a resource gets when it must have some, and nothing says which.
_ANY_DETAIL = ("endpoint",)


@dataclass
class Providers:
    """Stands in for every provider and controller of a cluster."""

    cluster: Cluster
    make: Maker = shaped
    # Why something that is waited for was not made up.
    refused: dict[Wait, str] = field(default_factory=dict)

    def act(self, run: Run, also: Iterable[Wait] = ()) -> dict[str, list[str]]:
        """Write what the run waits for, and make every resource ready. Give what was written, by key.

        The fields in `also` are made up too, although nothing waits for them.
        """
        cluster, written = self.cluster, defaultdict[str, list[str]](list)
        provided = [key for key in cluster.everything if not cluster.is_rendered(key)]
        for key in provided if cluster.pipeline.provided else ():
            written[key] += self._write_given(key)
        waits = {wait for one in run.progress.values() for wait in (*one.waits, *one.held_for)} | {*also}
        # Longer paths go first. If a template reads both a map and its fields, the map then gets those fields.
        for wait in sorted(waits, key=lambda wait: (-len(wait.path), str(wait))):
            if wait.key is not None and cluster.has(wait.key) and not cluster.is_rendered(wait.key):
                try:
                    written[wait.key] += self._satisfy(wait)
                except Fault as fault:
                    self.refused[wait] = str(fault)
        unready = set(run.unready)
        for key in provided:
            thing = cluster.resource(key)
            if not is_ready(thing) or (key in unready and with_activity(thing) != thing):
                self._make_ready(key)
                written[key].append("ready")
        return {key: made for key, made in sorted(written.items()) if made}

    def _write_given(self, key: str) -> Iterator[str]:
        """Write the project's madeUp values for a resource, and describe what was written.

        A value that the resource has already is kept. An entry for its key wins over one for its kind.
        """
        cluster = self.cluster
        for given in _entries_for(key, cluster.resource(key), cluster.pipeline.provided):
            thing = cluster.resource(key)
            if given.status and (filled := deep_merge({"status": given.status}, thing)) != thing:
                cluster.put(key, filled)
                yield "the project's status"
            present = self._details(key)
            missing = {
                name: as_text(value) for name, value in given.connection.items() if name not in present
            }
            if missing and connection_secret(thing):
                cluster.set_connection(key, missing)
                yield "the project's connection details"

    def _satisfy(self, wait: Wait) -> Iterator[str]:
        key = wait.subject
        if wait.awaits is Awaits.CONNECTION:
            path, present = wait.path or _ANY_DETAIL, self._details(key)
            if (path[0] not in present) if wait.path else not present:
                value = self.make(Field(key, self.cluster.resource(key), path), {"type": "string"})
                self.cluster.set_connection(key, {str(path[0]): value})
                yield f"connection detail {path[0]}"
        elif wait.awaits is Awaits.FIELD and wait.path and self._fill(key, wait.path):
            yield path_text(wait.path)

    def _details(self, key: str) -> dict[str, bytes]:
        named = connection_secret(self.cluster.resource(key))
        return secret_data(self.cluster.objects.get(named, {})) if named else {}

    def _make_ready(self, key: str) -> None:
        self.cluster.set_ready(key)
        if at(self.cluster.resource(key), "spec", "forProvider") is not None:
            for path in _MANAGED_FIELDS:
                try:
                    self._fill(key, path)
                except Fault:
                    pass  # This kind's CRD has no such field, and nothing asked for it.

    def _fill(self, key: str, path: Path) -> bool:
        """Give the field a value if it has none. The result says whether it had none."""
        thing = self.cluster.resource(key)
        schema = self._schema_at(thing, path)

        def value(at_path: Path) -> Any:
            if is_secret(thing) and path[0] == "data" and len(path) == 2:
                text = self.make(Field(key, thing, at_path), {"type": "string"})
                return base64.b64encode(text.encode()).decode()
            return self.make(Field(key, thing, at_path), schema)

        self.cluster.put(key, _with(thing, (), path, value))
        return self.cluster.resource(key) != thing

    def _schema_at(self, thing: Object, path: Path) -> Object | None:
        named = identity(thing)
        schema = (
            None if path[0] == "metadata" else self.cluster.pipeline.schema(named.api_version, named.kind)
        )
        for depth, step in enumerate(path):
            if schema is None:
                break
            below = member_schema(schema, step)
            if below is None and not schema.get(PRESERVES_UNKNOWN):
                hint = did_you_mean(str(step), schema.get("properties") or ())
                raise Fault(f"the schema of {named.kind} has no {path_text(path[: depth + 1])}", hint=hint)
            schema = below
        return schema


def _names_for(key: str, thing: Object) -> tuple[str, ...]:
    """Give the names under which a project's madeUp can have an entry for a resource, the most exact first."""
    group, kind = group_kind(thing)
    return key, key.rpartition("/")[2], f"{kind}.{group}", kind


def entry_names(resources: Mapping[str, Object]) -> set[str]:
    return {name for key, thing in resources.items() for name in _names_for(key, thing)}


def misspelt_entries(provided: Iterable[str], names: set[str]) -> Iterator[Fault]:
    """Give a fault for each entry of madeUp that is none of these names, but is close to one.

    An entry that is close to none of them may be meant for another XR of the project.
    """
    for entry in provided:
        if entry not in names and (hint := did_you_mean(entry, sorted(names))):
            yield Fault(f"the project's madeUp has '{entry}', which is no resource's key or kind", hint=hint)


def _entries_for(key: str, thing: Object, provided: Mapping[str, Provided]) -> list[Provided]:
    return [provided[name] for name in dict.fromkeys(_names_for(key, thing)) if name in provided]


def _with(container: Any, here: Path, rest: Path, value: Callable[[Path], Any]) -> Any:
    """Copy a container, adding a value at the path `rest` below it. The container itself is at the path `here`.

    Nothing that is there is replaced, even if it keeps the value from being added.
    """
    if not rest:
        return value(here) if container is None else container
    step, rest = rest[0], rest[1:]
    if isinstance(step, str) and isinstance(container, dict | None):
        return {**(container or {}), step: _with(at(container, step), (*here, step), rest, value)}
    if isinstance(step, int) and isinstance(container, list | None) and abs(step) < _LONGEST_LIST:
        items = list(container or ())
        missing = range(len(items), step + 1 if step >= 0 else -step)
        items += (_with(None, (*here, index), rest, value) for index in missing)
        items[step] = _with(items[step], (*here, step), rest, value)
        return items
    return container
