"""The state of one tracing, which every rule and decision reads and adds to."""

from collections.abc import Sequence
from typing import Any

from fn_templating.data.values.absent import Absent, Awaits
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    Doubt,
    Level,
    Levels,
    Uncertain,
    bare,
    changed,
    is_empty,
)
from fn_templating.templates.tracing.ledger import SCALARS, Ledger
from fn_templating.templates.tracing.passes import Runs
from fn_templating.templates.tracing.sketch import Sketcher

_FOUND: Levels = {**TO_CHOICE, Level.PARTIAL: None, Level.READ: Level.SETTLED}


class Findings:
    """What one tracing collects beside its output."""

    def __init__(self, *, pastes_text: bool) -> None:
        self.ledger = Ledger()
        self.sketcher = Sketcher(self.ledger, pastes_text=pastes_text)
        # Doubt that could not be followed, and so may reach anything.
        self.lost = CERTAIN
        # Lookups that found nothing, and that the template says may be missing.
        self.optional_lookups: set[str] = set()
        self.runs = Runs()
        # How many times an `if` has been decided by something uncertain.
        self.decided = 0

    def tested(self, value: Any, *, for_presence: bool = False) -> Doubt:
        """The doubt about whether value is true, or with for_presence, whether it is there."""
        if type(value) in SCALARS:
            return CERTAIN
        if type(value) is Uncertain and value.counted is not None and not for_presence:
            return self.tested(value.counted)
        plain, doubt = bare(value), self.ledger.extent(value)
        if not doubt:
            return doubt
        if isinstance(plain, Absent) and not plain.path and not plain.derived:
            self.allow_missing(plain)
        if is_empty(plain) or (isinstance(plain, int | float) and not for_presence):
            return changed(doubt, TO_CHOICE)
        return changed(doubt, _FOUND)

    def allow_missing(self, value: Any, keys: Sequence[Any] = ()) -> None:
        """Note that the template allows for value[keys] to be absent, so a lookup may find nothing."""
        if isinstance(value, Absent):
            for wait in value.waits:
                # What a helper made of the whole object, as `jsonpath` does, may have come from its status.
                is_known = bool(wait.path) or not value.derived
                if wait.awaits is Awaits.LOOKUP and is_known and (*wait.path, *keys)[:1] != ("status",):
                    self.optional_lookups.add(wait.subject)
