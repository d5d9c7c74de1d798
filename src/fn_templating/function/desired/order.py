"""What a resource that is not created yet waits for, beside the values that it prints."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.function.desired import readiness
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.outages.hidden import key_patterns
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.reach import Hidden

_is_glob = re.compile(r"[*?\[]").search
_WILDCARD = re.compile(r"[*?]|\[.*\]")


class Order:
    def __init__(
        self,
        keys: Keys,
        hidden: Sequence[tuple[Hidden, tuple[Wait, ...]]],
        missing_values: Mapping[str, tuple[Wait, ...]],
    ) -> None:
        """Each hidden document comes with what must happen before it shows.

        missing_values has, by key, the sources of the empty values that a document prints or loops over.
        """
        self._keys = keys
        self._hidden = hidden
        self._missing_values = missing_values
        self._matches: dict[str, list[str]] = {}
        self._needs: dict[str, set[str]] = {}

    def keys_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> list[str]:
        """The keys that an `after` annotation means."""
        found = []
        for pattern in patterns:
            if not _is_glob(pattern) or self._keys.is_composed(pattern):
                found.append(self._keys.resolve(pattern))
                continue
            if pattern not in self._matches:
                names = self._keys.names()
                self._matches[pattern] = sorted(
                    key
                    for name, key in names.items()
                    if fnmatchcase(name, pattern)
                    or fnmatchcase(self._keys.short_form(name, key) or name, pattern)
                )
            found += (key for key in self._matches[pattern] if key != own_key)
        return found

    def waits_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> tuple[Wait, ...]:
        """What an `after` annotation still waits for."""
        after = self.keys_for(patterns, own_key)
        waits = [Wait(Awaits.READINESS, key) for key in after if not readiness.is_ready(key, self._keys)]
        for glob in filter(_is_glob, patterns):
            # The glob may match documents that are still hidden, unless they in turn hang on this one.
            waits += (
                wait for wait in self._hiding(_WILDCARD.sub(HOLE, glob)) if not self._needs_key(wait, own_key)
            )
        return tuple(dict.fromkeys(waits))

    def waits_for_values(self, key: str, known: tuple[Wait, ...]) -> tuple[Wait, ...]:
        """Beside the known waits. Where waiting would go in a circle, the resource is created without the value."""
        waits = self._missing_values.get(key, ())
        subjects = {wait.subject for wait in known} if waits else ()
        return tuple(
            wait for wait in waits if wait.subject not in subjects and not self._needs_key(wait, key)
        )

    def _hiding(self, pattern: str) -> list[Wait]:
        fitting = (
            waits for one, waits in self._hidden if any(may_be_equal(pattern, p) for p in key_patterns(one))
        )
        return [wait for waits in fitting for wait in waits]

    def _needs_key(self, wait: Wait, key: str | None) -> bool:
        return wait.key is not None and key in self._needed_by(wait.key)

    def _needed_by(self, start: str) -> set[str]:
        """Start, and every key that it waits for, directly or not."""
        if start not in self._needs:
            found, queue = {start}, [start]
            while queue:
                more = self._needed_directly(queue.pop()) - found
                found |= more
                queue += more
            self._needs[start] = found
        return self._needs[start]

    def _needed_directly(self, key: str) -> set[str]:
        if (resource := self._keys.own.get(key)) is None:
            return {wait.key for wait in self._hiding(key) if wait.key}
        waits = (*self._keys.resolved(resource.document.waits), *self._missing_values.get(key, ()))
        return {*(wait.key for wait in waits if wait.key), *self.keys_for(resource.after)}
