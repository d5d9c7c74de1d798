"""function-auto-ready, which judges the resources that no earlier step called ready or unready.

Its rules for Kubernetes' own kinds are not ours in data/kube/readiness.py: it knows fewer kinds, wants counts to
be equal, and waits for a CronJob to run.
"""

from collections.abc import Callable
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.nested import at
from fn_templating.data.wire.messages import Message
from fn_templating.devtools.manifests.objects import Object, conditions_of, decoded, identity

_SCALING_FAILURES = ("FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")


class AutoReady:
    """Imitates function-auto-ready."""

    def kinds(self) -> set[str]:
        return set()

    def respond(self, request: Message, response: Message) -> None:
        for key, desired in response.desired.resources.items():
            is_open = desired.ready == fnv1.READY_UNSPECIFIED and key in request.observed.resources
            if is_open and _is_ready(decoded(request.observed.resources[key].resource)):
                desired.ready = fnv1.READY_TRUE


def _is_ready(thing: Object) -> bool:
    check = _CHECKS.get(identity(thing)[:2])
    return bool(check and check(thing)) or _says(thing, "Ready")


def _says(thing: Object, wanted: str, *, also: tuple[str, ...] = (), unless: tuple[str, ...] = ()) -> bool:
    """Whether the first true condition of all these types is `wanted` or one of `also`, and not one of `unless`."""
    true = (one.get("type") for one in conditions_of(thing) if one.get("status") == "True")
    return next((kind not in unless for kind in true if kind in (wanted, *also, *unless)), False)


def _status(thing: Object, name: str) -> Any:
    return at(thing, "status", name)


def _number(value: object, default: int = 0) -> float:
    return value if isinstance(value, int | float) else default


def _replicas(thing: Object) -> float:
    return _number(at(thing, "spec", "replicas"), 1)


def _counts_are(thing: Object, wanted: object, *names: str) -> bool:
    return wanted is not None and all(_status(thing, name) == wanted for name in names)


def _has_address(thing: Object) -> bool:
    return bool(at(thing, "status", "loadBalancer", "ingress"))


def _cron_job(thing: Object) -> bool:
    scheduled, succeeded = _status(thing, "lastScheduleTime"), _status(thing, "lastSuccessfulTime")
    # Kubernetes writes times in UTC, so they compare as text.
    has_run = scheduled and (_status(thing, "active") or str(succeeded or "") >= str(scheduled))
    return bool(at(thing, "spec", "suspend") or has_run)


def _replica_set(thing: Object) -> bool:
    return (
        _number(_status(thing, "observedGeneration")) >= _number(at(thing, "metadata", "generation"))
        and not _says(thing, "ReplicaFailure")
        and _number(_status(thing, "availableReplicas")) >= _replicas(thing)
    )


_CHECKS: dict[tuple[str, str], Callable[[Object], bool]] = {
    **{("v1", kind): lambda _: True for kind in ("ConfigMap", "Namespace", "Secret", "ServiceAccount")},
    ("v1", "PersistentVolumeClaim"): lambda thing: _status(thing, "phase") == "Bound",
    ("v1", "Pod"): lambda thing: _status(thing, "phase") == "Succeeded",
    ("v1", "Service"): lambda thing: at(thing, "spec", "type") != "LoadBalancer" or _has_address(thing),
    ("apps/v1", "DaemonSet"): lambda thing: _counts_are(
        thing,
        _status(thing, "desiredNumberScheduled"),
        "numberReady",
        "updatedNumberScheduled",
        "numberAvailable",
    ),
    ("apps/v1", "Deployment"): lambda thing: (
        _counts_are(thing, _replicas(thing), "updatedReplicas", "availableReplicas")
        and _says(thing, "Available")
    ),
    ("apps/v1", "ReplicaSet"): _replica_set,
    ("apps/v1", "StatefulSet"): lambda thing: (
        _counts_are(thing, _replicas(thing), "readyReplicas", "currentReplicas")
        and _counts_are(thing, _status(thing, "updateRevision"), "currentRevision")
    ),
    ("autoscaling/v2", "HorizontalPodAutoscaler"): lambda thing: _says(
        thing, "ScalingActive", also=("ScalingLimited",), unless=_SCALING_FAILURES
    ),
    ("batch/v1", "CronJob"): _cron_job,
    ("batch/v1", "Job"): lambda thing: _says(thing, "Complete", unless=("Failed", "Suspended")),
    ("networking.k8s.io/v1", "Ingress"): _has_address,
}
