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
from fn_templating.function.source.facts import LaterSteps


class Observed:
    """The live composed resources by key. Their readiness is worked out once, when it is first needed."""

    def __init__(self, message: Message) -> None:
        entries = message.observed.resources
        self.objects = {key: RequestMap(entries[key].resource, ANYWHERE, (key,)) for key in sorted(entries)}
        self._unready: frozenset[str] | None = None

    @cached_property
    def short_forms(self) -> ShortForms:
        return ShortForms(self.objects.items())

    def unready(self) -> frozenset[str]:
        """The keys of the resources that fail the check for their kind, whatever annotations say."""
        if self._unready is None:
            self._unready = frozenset(
                [key for key, live in self.objects.items() if not readiness.is_ready(live)]
            )
        return self._unready

    def is_ready(self, key: str) -> bool:
        return key in self.objects and key not in self.unready()


class Given(NamedTuple):
    """What a step is given. Nothing changes it."""

    request: Request
    observed: Observed
    # What earlier steps of ours noted.
    earlier: Notes
    locate: Callable[[int], Location]
    # What follows this step. The first time for a Composition revision, asking costs a call.
    later_steps: Callable[[], LaterSteps]
