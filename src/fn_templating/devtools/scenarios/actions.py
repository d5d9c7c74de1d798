"""What a scenario's step does to the XR and its resources."""

from collections.abc import Callable, Iterator
from functools import partial

from fn_templating.devtools.manifests.files import Document, check_metadata
from fn_templating.devtools.scenarios.model import Step
from fn_templating.devtools.simulator.cluster import Cluster

# A key, and what is done to that resource.
_Action = tuple[str, Callable[[], None]]


class Actions:
    """Does what one step of a scenario says, as soon as it is constructed.

    With `may_wait`, an action on a resource that does not exist yet is put off until resume() finds that resource.
    """

    def __init__(self, step: Step, source: Document, cluster: Cluster, *, may_wait: bool) -> None:
        self._cluster = cluster
        if step.xr:
            check_metadata(source.part("xr"))
            cluster.edit_xr(step.xr)
        for key in (*step.ready, *step.unready):
            cluster.resource(key)
        for key in (*step.ready, *step.unready, *step.status, *step.connection):
            cluster.take_over(key)
        self._pending = list(_on_resources(step, source, cluster))
        self._run(lambda key: not may_wait or cluster.has(key))
        for key in step.delete:
            cluster.delete(key)

    def resume(self) -> bool:
        """Do the actions that were put off, for the resources that now exist. Give True if there were any."""
        return self._run(self._cluster.has)

    def check_done(self) -> None:
        """Raise a fault if an action is still waiting for a resource that was never composed."""
        self._run(lambda _: True)

    def _run(self, is_due: Callable[[str], bool]) -> bool:
        due = [action for key, action in self._pending if is_due(key)]
        self._pending = [(key, action) for key, action in self._pending if not is_due(key)]
        for action in due:
            action()
        return bool(due)


def _on_resources(step: Step, source: Document, cluster: Cluster) -> Iterator[_Action]:
    for key, patch in step.patch.items():
        check_metadata(source.part("patch", key))
        yield key, partial(cluster.patch, key, patch)
    # A nested XR can be taken over only once it exists.
    for key in (*step.status, *step.connection):
        yield key, partial(cluster.take_over, key)
    for key in step.ready:
        yield key, partial(cluster.set_ready, key)
    for key in step.unready:
        yield key, partial(cluster.set_ready, key, ready=False)
    for key, status in step.status.items():
        yield key, partial(cluster.patch, key, {"status": status})
    for key, details in step.connection.items():
        yield key, partial(cluster.set_connection, key, details)
