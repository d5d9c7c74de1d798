"""Making up the status that a provider or one of Kubernetes' controllers would write to an object."""

from collections.abc import Callable

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import Object, patched, with_conditions
from fn_templating.devtools.simulator.compose import FIXED_TIME, timed

# This address is in the range that is set aside for documentation.
ADDRESS = "192.0.2.1"
_LOAD_BALANCER = {"loadBalancer": {"ingress": [{"ip": ADDRESS}]}}


def _true(*types: str) -> Object:
    return {"conditions": [{"type": name, "status": "True"} for name in types]}


def _replicas(thing: Object, *fields: str) -> Object:
    wanted = at(thing, "spec", "replicas")
    return dict.fromkeys(
        ("replicas", "readyReplicas", "availableReplicas", *fields), 1 if wanted is None else wanted
    )


def _deployment(thing: Object) -> Object:
    progressing = {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}
    available = {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"}
    return _replicas(thing, "updatedReplicas") | {"conditions": [available, progressing]}


def _stateful_set(thing: Object) -> Object:
    revisions = dict.fromkeys(("currentRevision", "updateRevision"), "revision-1")
    return _replicas(thing, "updatedReplicas", "currentReplicas") | revisions


def _daemon_set(thing: Object) -> Object:
    counts = (
        "desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberAvailable numberReady"
    )
    return dict.fromkeys(counts.split(), 1)


# These kinds do not show that they are ready by a Ready condition alone. Each entry makes the status that does.
_READY_STATUS: dict[tuple[str, str], Callable[[Object], Object]] = {
    # These have no status, so no condition can be written to them.
    **{("", kind): lambda _: {} for kind in ("ConfigMap", "Secret", "ServiceAccount")},
    **{
        ("rbac.authorization.k8s.io", kind): lambda _: {}
        for kind in ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
    },
    ("", "PersistentVolume"): lambda _: {"phase": "Bound"},
    ("", "PersistentVolumeClaim"): lambda _: {"phase": "Bound"},
    ("", "Pod"): lambda _: {"phase": "Running"} | _true("Ready"),
    ("", "ReplicationController"): lambda thing: _replicas(thing, "fullyLabeledReplicas"),
    ("", "Service"): lambda thing: _LOAD_BALANCER if at(thing, "spec", "type") == "LoadBalancer" else {},
    ("apiextensions.crossplane.io", "CompositeResourceDefinition"): lambda _: _true("Established"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): lambda _: _true("NamesAccepted", "Established"),
    ("apiregistration.k8s.io", "APIService"): lambda _: _true("Available"),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "ReplicaSet"): lambda thing: _replicas(thing, "fullyLabeledReplicas"),
    ("apps", "StatefulSet"): _stateful_set,
    ("batch", "Job"): lambda _: {"succeeded": 1} | _true("Complete"),
    ("certificates.k8s.io", "CertificateSigningRequest"): lambda _: {"certificate": "bWFkZSB1cA=="},
    ("gateway.networking.k8s.io", "Gateway"): lambda _: _true("Accepted", "Programmed"),
    ("gateway.networking.k8s.io", "GatewayClass"): lambda _: _true("Accepted"),
    **{
        ("gateway.networking.k8s.io", f"{protocol}Route"): lambda _: {"parents": [_true("Accepted")]}
        for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")
    },
    ("networking.k8s.io", "Ingress"): lambda _: _LOAD_BALANCER,
    ("pkg.crossplane.io", "Configuration"): lambda _: _true("Installed", "Healthy"),
    ("pkg.crossplane.io", "Function"): lambda _: _true("Installed", "Healthy"),
    ("pkg.crossplane.io", "Provider"): lambda _: _true("Installed", "Healthy"),
    ("policy", "PodDisruptionBudget"): lambda _: {"currentHealthy": 1, "desiredHealthy": 1},
}


# These kinds are ready for us once they exist, but function-auto-ready waits until they have done something.
_ACTIVITY = {
    ("autoscaling", "HorizontalPodAutoscaler"): _true("AbleToScale", "ScalingActive"),
    ("batch", "CronJob"): dict.fromkeys(("lastScheduleTime", "lastSuccessfulTime"), FIXED_TIME),
}


def with_activity(thing: Object) -> Object:
    """Add the status which shows that the object has done some work. Fields that it has already are kept."""
    status = _ACTIVITY.get(group_kind(thing))
    return thing | {"status": status | (thing.get("status") or {})} if status else thing


def with_readiness(thing: Object, ready: bool) -> Object:
    """Give the object the status that its controller writes when it is ready, or when it is not."""
    status_of = _READY_STATUS.get(group_kind(thing))
    if status_of is None:
        state = (
            {"status": "True", "reason": "Available"}
            if ready
            else {"status": "False", "reason": "Unavailable"}
        )
        synced = {"type": "Synced", "status": "True", "reason": "ReconcileSuccess"}
        return with_conditions(thing, timed({"type": "Ready", **state}, *([synced] if ready else ())))
    status = status_of(thing) | {"observedGeneration": at(thing, "metadata", "generation") or 1}
    return patched(thing, {"status": status if ready else dict.fromkeys(status)})
