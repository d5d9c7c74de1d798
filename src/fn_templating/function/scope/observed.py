"""The observed composed resources."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from fn_templating.data.kube import readiness
from fn_templating.data.kube.identity import ShortForms
from fn_templating.data.wire.decode import ANYWHERE, RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.errors import Location
from fn_templating.function.notes import Notes
from fn_templating.function.request import Request


class Observed:
    def __init__(self, message: Message) -> None:
        entries = message.observed.resources
        self.objects = {key: RequestMap(entries[key].resource, ANYWHERE, (key,)) for key in entries}
        self._ready: dict[str, bool] = {}

    @cached_property
    def short_forms(self) -> ShortForms:
        return ShortForms(self.objects.items())

    def is_ready(self, key: str) -> bool:
        """By the check for its kind, whatever annotations say."""
        if (ready := self._ready.get(key)) is None:
            ready = self._ready[key] = key in self.objects and readiness.is_ready(self.objects[key])
        return ready


class Given(NamedTuple):
    """What a step is given. Nothing changes it."""

    request: Request
    observed: Observed
    # What earlier steps of ours noted.
    earlier: Notes
    locate: Callable[[int], Location]
