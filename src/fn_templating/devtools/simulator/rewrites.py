"""Telling what the API server rewrote in one of Kubernetes' own kinds from a change that an author made.

The server stores `cpu: 0.5` as `500m`, adds `protocol: TCP` to a port, and drops `env: []`. The live object then
differs from the desired one, although applying that again would change nothing.
"""

from typing import Any

from fn_templating.data.kube.schemas import member_schema
from fn_templating.data.nested import at
from fn_templating.errors import Fault
from fn_templating.templates.helpers.quantities import quantity

# No other type has this schema in kubernetes_kinds.json.
_QUANTITY = {"anyOf": [{"type": "string"}, {"type": "number"}]}
# Some lists and maps are owned as a whole, so managedFields give Crossplane the defaults inside them too.
# These are those defaults, by the name of the list or map that holds the field.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "ports": {"protocol": "TCP"},
    "subjects": {"apiGroup": "rbac.authorization.k8s.io"},
    "roleRef": {"apiGroup": "rbac.authorization.k8s.io"},
    "rules": {"scope": "*"},
    "resourceRules": {"scope": "*"},
    "excludeResourceRules": {"scope": "*"},
    "fieldRef": {"apiVersion": "v1"},
    "resourceFieldRef": {"divisor": "0"},
    "serviceAccountToken": {"expirationSeconds": 3600},
    "volumeClaimTemplates": {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "status": {"phase": "Pending"},
    },
    "spec": {"volumeMode": "Filesystem"},
}


def as_sent(live: Any, desired: Any, earlier: Any, schema: object, holder: str = "") -> Any:
    """Give the live value in the spelling of the desired one, wherever the two mean the same.

    `earlier` is what the live Composition gives at this place, or None if that is not known. `holder` is the name
    of the field that the value is in.
    """
    if live == desired:
        return live
    if isinstance(live, dict) and isinstance(desired, dict):
        return _map_as_sent(live, desired, earlier, schema, holder)
    if isinstance(live, list) and isinstance(desired, list):
        if not (isinstance(earlier, list) and len(earlier) == len(live)):
            earlier = [None] * len(live)
        below = member_schema(schema, 0)
        items = zip(live, desired, earlier, strict=False)
        return [*(as_sent(*three, below, holder) for three in items), *live[len(desired) :]]
    return desired if schema == _QUANTITY and _is_same_amount(live, desired) else live


def _map_as_sent(
    live: dict[str, Any], desired: dict[str, Any], earlier: Any, schema: object, holder: str
) -> dict[str, Any]:
    defaults = _DEFAULTS.get(holder, {})
    kept = {
        name: as_sent(value, desired.get(name), at(earlier, name), member_schema(schema, name), name)
        for name, value in live.items()
        if name in desired or name not in defaults or value != defaults[name]
    }
    # The server keeps some zero values, as in `replicas: 0`. So one counts as dropped only if it was sent before.
    dropped = {
        name: value
        for name, value in desired.items()
        if name not in live and not value and value in ([], at(earlier, name))
    }
    return kept | dropped


def _is_same_amount(live: object, desired: object) -> bool:
    try:
        return quantity(str(live), "n") == quantity(str(desired), "n")
    except Fault:
        return False
