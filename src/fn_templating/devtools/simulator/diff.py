"""Working out what applying a desired resource would change in the live one."""

import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path
from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import Object, as_stored
from fn_templating.devtools.simulator.compose import authored
from fn_templating.devtools.simulator.rewrites import as_sent
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field


class Edit(NamedTuple):
    """One field that differs. None stands for a field that is absent."""

    path: Path
    old: Any
    new: Any
    is_secret: bool
    # This is the old value too, but it is never masked, so it must not be shown.
    live: Any

    @property
    def action(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    def masked(self, secrets: SeenSecrets) -> "Edit":
        is_hidden = self.is_secret or secrets.are_in([self.old, self.new])
        return self._replace(
            old=secrets.masked(self.old, self.new, "old", is_hidden=is_hidden),
            new=secrets.masked(self.new, self.old, "new", is_hidden=is_hidden),
        )


def compared(
    live: Object, owned: Object, desired: Object, definitions: Definitions, earlier: Object | None = None
) -> tuple[Object, Object]:
    """Give a resource as it is before and after `desired` is applied.

    `owned` is what Crossplane last applied to it, and `earlier` is what the live Composition gives, if that is
    known. Fields that others filled in are not Crossplane's to remove, so neither version has them.
    """
    desired = as_stored(desired)
    before = as_authored(_with_owned(_overlap(as_stored(live), desired), as_stored(owned)), definitions)
    after = as_authored(desired, definitions)
    if before != after and not definitions.of(desired) and (built_in := definitions.known(desired)):
        before = as_sent(before, after, earlier, built_in.schemas.get(desired["apiVersion"]))
    return before, after


def _with_owned(part: Any, owned: Any) -> Any:
    """Merge two parts of one live value. Where lists differ in length, others have added items, and `owned` wins."""
    if isinstance(part, dict) and isinstance(owned, dict):
        return part | {name: _with_owned(part.get(name), member) for name, member in owned.items()}
    if isinstance(part, list) and isinstance(owned, list) and len(part) == len(owned):
        return list(map(_with_owned, part, owned))
    return owned


def edits(before: Object, after: Object, hidden: str = "") -> list[Edit]:
    """List the fields that differ. `hidden` names a top-level field whose values are all secret."""
    found = _edits(before, after, (), False)
    return [edit._replace(is_secret=True) if edit.path[0] == hidden else edit for edit in found]


def _edits(old: Any, new: Any, path: Path, is_secret: bool) -> Iterator[Edit]:
    if old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None) and (old or new):
        for name in sorted({*(old or ()), *(new or ())}):
            is_hidden = is_secret or is_secret_field(name, old, new)
            yield from _edits(at(old, name), at(new, name), (*path, name), is_hidden)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _edits(pair[0], pair[1], (*path, index), is_secret)
    else:
        yield Edit(path, old, new, is_secret, old)


def unified(before: object, after: object) -> list[str]:
    """Give the lines of a unified diff of two values, written as YAML."""
    return list(difflib.unified_diff(lines_of(before), lines_of(after), lineterm=""))[2:]


def lines_of(value: object) -> list[str]:
    return dump(value).removesuffix("\n").split("\n")


def as_authored(thing: Object, definitions: Definitions) -> Object:
    """Give the fields of a resource that a Composition decides, with its defaults, as the API server stores them."""
    definition = definitions.of(thing)
    return authored(as_stored(definition.defaulted(thing) if definition else thing))


def _overlap(live: Any, desired: Any) -> Any:
    """Cut a live value down to the fields that `desired` names."""
    if isinstance(live, dict) and isinstance(desired, dict):
        # A null that is sent is not stored.
        return {k: _overlap(live.get(k), v) for k, v in desired.items() if k in live or v is None}
    if isinstance(live, list) and isinstance(desired, list):
        named = {name: item for item in desired if isinstance(name := at(item, "name"), str)}
        if named and len(named) == len(desired):
            return [_overlap(item, named.get(str(at(item, "name")))) for item in live]
        return [*map(_overlap, live, desired), *live[len(desired) :]]
    return live
