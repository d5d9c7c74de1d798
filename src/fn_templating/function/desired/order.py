"""What a resource waits for before it is created, apart from the absent values in its own document.

That is the resources which its `after` annotation names, and the unsettled sources of empty values that it prints.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from fn_templating.data.values.absent import Awaits, Wait, shared
from fn_templating.function.desired import readiness
from fn_templating.function.desired.globs import Globs, fixed_parts, is_glob
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.outages.hidden import key_patterns
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import may_be_equal
from fn_templating.templates.tracing.reach import Hidden


class Order:
    """Works out those waits for the documents of one rendering, and leaves out any that would go in a circle."""

    def __init__(
        self,
        keys: Keys,
        hidden: Sequence[tuple[Hidden, tuple[Wait, ...]]],
        missing_values: Mapping[str, tuple[Wait, ...]],
    ) -> None:
        """`hidden` pairs each hidden document with what must happen before it shows.

        `missing_values` maps a key to the sources of the empty values that its document prints or loops over.
        """
        self._keys = keys
        self._hidden = hidden
        self._missing_values = missing_values
        self._needs: dict[str, set[str]] = {}
        self._waits: dict[tuple[str, ...], tuple[Wait, ...]] = {}
        self._hidden_waits: dict[tuple[tuple[str, ...], ...], tuple[Wait, ...]] = {}
        self._needed_to_show: dict[tuple[Wait, ...], set[str]] = {}

    def keys_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> list[str]:
        """The keys that an `after` annotation means."""
        found = []
        for pattern in patterns:
            if not is_glob(pattern) or self._keys.is_composed(pattern):
                found.append(self._keys.resolve(pattern))
            else:
                found += (key for key in self._globs.keys_for(pattern) if key != own_key)
        return found

    @cached_property
    def _globs(self) -> Globs:
        keys = self._keys
        return Globs(
            (form, key)
            for name, key in keys.names().items()
            for form in {name, keys.short_form(name, key) or name}
        )

    def waits_for(self, patterns: tuple[str, ...], own_key: str | None = None) -> tuple[Wait, ...]:
        """What an `after` annotation still waits for."""
        after = tuple(self.keys_for(patterns, own_key))
        if after not in self._waits:
            unready = (key for key in after if not readiness.is_ready(key, self._keys))
            self._waits[after] = shared(Wait(Awaits.READINESS, key) for key in dict.fromkeys(unready))
        waits = self._waits[after]
        for glob in filter(is_glob, patterns) if self._hidden else ():
            # The glob may match documents that are still hidden, unless they in turn hang on this one.
            more = self._hiding(HOLE.join(fixed_parts(glob)))
            if more not in self._needed_to_show:
                self._needed_to_show[more] = self._needed_by(wait.key for wait in more if wait.key)
            if own_key in self._needed_to_show[more]:
                more = tuple(wait for wait in more if not self._needs_key(wait, own_key))
            waits = tuple(dict.fromkeys((*waits, *more))) if waits else more
        return waits

    def waits_for_values(self, key: str, known: tuple[Wait, ...]) -> tuple[Wait, ...]:
        """The sources of a document's empty values, except those among the `known` waits.

        A source that in turn needs this resource is left out too, so the resource is created without that value.
        """
        waits = self._missing_values.get(key, ())
        subjects = {wait.subject for wait in known} if waits else ()
        return tuple(
            wait for wait in waits if wait.subject not in subjects and not self._needs_key(wait, key)
        )

    @cached_property
    def _hidden_by_patterns(self) -> dict[tuple[str, ...], list[int]]:
        """Group the hidden documents by what their keys look like, since a loop hides many that are alike."""
        groups: dict[tuple[str, ...], list[int]] = {}
        for number, (one, _) in enumerate(self._hidden):
            groups.setdefault(key_patterns(one), []).append(number)
        return groups

    def _hiding(self, pattern: str) -> tuple[Wait, ...]:
        """What must happen before the hidden documents whose keys could fit this pattern show."""
        groups = self._hidden_by_patterns
        fitting = tuple(group for group in groups if any(may_be_equal(pattern, one) for one in group))
        if fitting not in self._hidden_waits:
            numbers = sorted(number for group in fitting for number in groups[group])
            waits = (wait for number in numbers for wait in self._hidden[number][1])
            self._hidden_waits[fitting] = shared(dict.fromkeys(waits))
        return self._hidden_waits[fitting]

    def _needs_key(self, wait: Wait, key: str | None) -> bool:
        if wait.key is None:
            return False
        if wait.key not in self._needs:
            self._needs[wait.key] = self._needed_by([wait.key])
        return key in self._needs[wait.key]

    def _needed_by(self, starts: Iterable[str]) -> set[str]:
        """These keys, and every key that they wait for, directly or not."""
        found = set(starts)
        queue = list(found)
        while queue:
            more = self._needed_directly(queue.pop()) - found
            found |= more
            queue += more
        return found

    def _needed_directly(self, key: str) -> set[str]:
        if (resource := self._keys.own.get(key)) is None:
            return {wait.key for wait in self._hiding(key) if wait.key}
        waits = (*self._keys.resolved(resource.document.waits), *self._missing_values.get(key, ()))
        return {*(wait.key for wait in waits if wait.key), *self.keys_for(resource.after)}
