"""The `after` annotation."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from fn_templating import limits
from fn_templating.data.values.absent import Awaits, Wait
from fn_templating.function.desired import readiness
from fn_templating.function.desired.draft import Draft
from fn_templating.function.desired.keys import Keys

_is_glob = re.compile(r"[*?\[]").search


class Order:
    def __init__(self, keys: Keys, draft: Draft, hiding: Sequence[Wait] = ()) -> None:
        """Hiding is what must happen before the template shows all its documents."""
        self._keys = keys
        self._draft = draft
        self.hiding = hiding
        self._matches: dict[str, list[str]] = {}
        self._needs: dict[str, set[str]] = {}

    def keys_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> list[str]:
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
            limits.tick()
        return found

    def waits_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> tuple[Wait, ...]:
        after = self.keys_for(patterns, own_key)
        waits = [
            Wait(Awaits.READINESS, key)
            for key in after
            if not readiness.is_ready(key, self._keys, self._draft)
        ]
        if any(map(_is_glob, patterns)):
            # The glob may match documents that are still hidden, unless they in turn hang on this one.
            waits += (
                wait for wait in self.hiding if wait.key is None or own_key not in self._needed_by(wait.key)
            )
        return tuple(dict.fromkeys(waits))

    def _needed_by(self, start: str) -> set[str]:
        """Start, and every key that it waits for, directly or not."""
        if start not in self._needs:
            found, queue = {start}, [start]
            while queue:
                if (resource := self._keys.own.get(queue.pop())) is not None:
                    waited = [wait.key for wait in self._keys.resolved(resource.document.waits) if wait.key]
                    more = {*waited, *self.keys_for(resource.after)} - found
                    found |= more
                    queue += more
            self._needs[start] = found
        return self._needs[start]
