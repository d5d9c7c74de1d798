"""Whether an observed object is ready. Kubernetes' own kinds have no Ready condition, and follow kstatus."""

import functools
from collections.abc import Callable
from typing import Any

from fn_templating.data.kube.identity import group_kind, group_of
from fn_templating.data.nested import at
from fn_templating.data.wire.search import condition_status, may_mention, searchable, type_of

Check = Callable[[Any], bool]

# Kinds in these groups that have no check below are ready once they exist, unless they say otherwise.
_K8S_IO_GROUPS = """admissionregistration apiextensions apiregistration certificates coordination discovery events
    flowcontrol.apiserver networking node rbac.authorization resource scheduling storage"""
_BUILT_IN_GROUPS = frozenset(
    ("", "apps", "autoscaling", "batch", "policy", *(f"{name}.k8s.io" for name in _K8S_IO_GROUPS.split()))
)
_NO_STATUS_IN_ANY_GROUP = frozenset(("ProviderConfig", "ClusterProviderConfig"))
_NO_STATUS = {
    "apiextensions.crossplane.io": ("Composition", "EnvironmentConfig"),
    "pkg.crossplane.io": ("DeploymentRuntimeConfig", "ImageConfig"),
    "secrets.crossplane.io": ("StoreConfig",),
    "gateway.networking.k8s.io": ("ReferenceGrant",),
    "monitoring.coreos.com": ("PodMonitor", "Probe", "PrometheusRule", "ServiceMonitor"),
    "argoproj.io": ("AppProject",),
}


def condition(thing: Any, kind: str) -> Any:
    """The condition of this type, or None."""
    conditions = at(thing, "status", "conditions")
    if isinstance(conditions, list):
        for found in reversed(conditions):
            if at(found, "type") == kind:
                return found
    return None


def _has(*kinds: str) -> Check:
    return lambda thing: all(condition_status(thing, kind) == "True" for kind in kinds)


def _count(thing: Any, *keys: str, default: int = 0) -> int:
    value = at(thing, *keys)
    return value if isinstance(value, int) else default


def _is_observed(thing: Any) -> bool:
    """Whether the status describes the current spec."""
    return _count(thing, "status", "observedGeneration") >= _count(thing, "metadata", "generation")


def _has_replicas(thing: Any, *counts: str) -> bool:
    wanted = _count(thing, "spec", "replicas", default=1)
    enough = all(_count(thing, "status", count) >= wanted for count in counts)
    return _is_observed(thing) and enough and _count(thing, "status", "replicas") <= wanted


def _deployment(thing: Any) -> bool:
    failed = "False" in (condition_status(thing, "Available"), condition_status(thing, "Progressing"))
    return not failed and _has_replicas(thing, "updatedReplicas", "availableReplicas")


def _replica_set(thing: Any) -> bool:
    return condition_status(thing, "ReplicaFailure") != "True" and _has_replicas(thing, "availableReplicas")


def _stateful_set(thing: Any) -> bool:
    if not _has_replicas(thing, "readyReplicas"):
        return False
    if at(thing, "spec", "updateStrategy", "type") == "OnDelete":
        return True
    if partition := _count(thing, "spec", "updateStrategy", "rollingUpdate", "partition"):
        return (
            _count(thing, "status", "updatedReplicas")
            >= _count(thing, "spec", "replicas", default=1) - partition
        )
    return bool(at(thing, "status", "currentRevision") == at(thing, "status", "updateRevision"))


def _daemon_set(thing: Any) -> bool:
    wanted = at(thing, "status", "desiredNumberScheduled")
    counts = ["numberAvailable", "numberReady"]
    if at(thing, "spec", "updateStrategy", "type") != "OnDelete":
        counts.append("updatedNumberScheduled")
    return (
        isinstance(wanted, int)
        and _is_observed(thing)
        and all(_count(thing, "status", n) >= wanted for n in counts)
    )


def _has_address(thing: Any) -> bool:
    return bool(at(thing, "status", "loadBalancer", "ingress"))


def _in_phase(*phases: str | None) -> Check:
    return lambda thing: at(thing, "status", "phase") in phases


def _route(thing: Any) -> bool:
    parents = at(thing, "status", "parents")
    return (
        isinstance(parents, list)
        and bool(parents)
        and all(_has("Accepted")(searchable({"status": p})) for p in parents)
    )


_CHECKS: dict[tuple[str, str], Check] = {
    ("", "Namespace"): _in_phase("Active", None),
    ("", "Node"): _has("Ready"),
    ("", "PersistentVolume"): _in_phase("Available", "Bound"),
    ("", "PersistentVolumeClaim"): _in_phase("Bound"),
    ("", "Pod"): lambda thing: _in_phase("Succeeded")(thing) or _has("Ready")(thing),
    ("", "ReplicationController"): _replica_set,
    ("", "Service"): lambda thing: at(thing, "spec", "type") != "LoadBalancer" or _has_address(thing),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "ReplicaSet"): _replica_set,
    ("apps", "StatefulSet"): _stateful_set,
    ("autoscaling", "HorizontalPodAutoscaler"): lambda thing: (
        condition_status(thing, "AbleToScale") != "False"
    ),
    ("batch", "Job"): _has("Complete"),
    ("policy", "PodDisruptionBudget"): _is_observed,
    ("networking.k8s.io", "Ingress"): _has_address,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _has("Established"),
    ("apiregistration.k8s.io", "APIService"): _has("Available"),
    ("certificates.k8s.io", "CertificateSigningRequest"): lambda thing: bool(
        at(thing, "status", "certificate")
    ),
    ("gateway.networking.k8s.io", "Gateway"): _has("Programmed"),
    ("gateway.networking.k8s.io", "GatewayClass"): _has("Accepted"),
    ("apiextensions.crossplane.io", "CompositeResourceDefinition"): _has("Established"),
    ("apiextensions.crossplane.io", "ManagedResourceDefinition"): _has("Established"),
    ("apiextensions.crossplane.io", "ManagedResourceActivationPolicy"): _has("Healthy"),
    ("ops.crossplane.io", "Operation"): _has("Succeeded"),
    ("ops.crossplane.io", "CronOperation"): _has("Scheduling"),
    ("ops.crossplane.io", "WatchOperation"): _has("Watching"),
    **{
        ("gateway.networking.k8s.io", f"{name}Route"): _route
        for name in ("HTTP", "GRPC", "TCP", "TLS", "UDP")
    },
    **{
        ("pkg.crossplane.io", kind): _has("Installed", "Healthy")
        for kind in ("Configuration", "Function", "Provider")
    },
}


def is_ready(thing: Any) -> bool:
    thing = searchable(thing)
    check = _check_for(*type_of(thing))
    return (check(thing) if check else condition_status(thing, "Ready") == "True") and not is_deleting(thing)


def is_deleting(thing: Any) -> bool:
    return may_mention(thing, "deletionTimestamp") and bool(at(thing, "metadata", "deletionTimestamp"))


def is_settled(thing: Any, stated: bool | None = None) -> bool:
    """Whether an observed object can be believed, so that a field which it lacks is really not there.

    `stated` is what a `ready` annotation says about the object, if it has one.
    """
    if stated is False or is_deleting(thing):
        return False
    if is_ready(thing):
        return True
    if not at(thing, "status"):
        return False
    if stated:
        return bool(at(condition(thing, "Ready"), "status") != "False")
    return not has_readiness(thing)


def has_readiness(thing: Any) -> bool:
    """Whether the object has any way to report that it is ready. If not, waiting for that would never end."""
    has_condition = any(condition(thing, kind) is not None for kind in ("Ready", "Synced"))
    return has_condition or at(thing, "spec", "forProvider") is not None or group_kind(thing) in _CHECKS


def has_own_rule(thing: Any) -> bool:
    """Whether something other than a Ready condition makes an object of this kind ready."""
    api_version, kind = at(thing, "apiVersion"), at(thing, "kind")
    return (
        isinstance(api_version, str) and isinstance(kind, str) and _check_for(api_version, kind) is not None
    )


@functools.lru_cache(maxsize=1024)
def _check_for(api_version: str | None, kind: str | None) -> Check | None:
    """Return the readiness check of a kind, or None if it goes by its Ready condition, as most kinds do."""
    if kind is None:
        return lambda _: False
    group = group_of(api_version)
    if (group, kind) == ("", "Pod"):  # One that has succeeded says Ready=False.
        return _CHECKS[group, kind]
    if check := _CHECKS.get((group, kind)):
        return lambda thing: check(thing) and condition_status(thing, "Ready") != "False"
    if group in _BUILT_IN_GROUPS or kind in _NO_STATUS_IN_ANY_GROUP or kind in _NO_STATUS.get(group, ()):
        return lambda thing: condition_status(thing, "Ready") in ("True", None)
    return None
