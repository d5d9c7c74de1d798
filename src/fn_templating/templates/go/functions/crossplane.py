"""function-go-templating's functions for the request. Each gives a copy, which the template may change."""

import base64
import functools
from typing import Any

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.values.included import from_parts
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES, GO_NAME
from fn_templating.templates.go.functions.maps import Map, deep_copy
from fn_templating.templates.go.functions.structs import Fields, Struct
from fn_templating.templates.go.functions.table import forgiving, table
from fn_templating.templates.go.functions.times import ZERO, Time
from fn_templating.templates.go.types import BytesMap, NilBytesMap, NilList, NilMap
from fn_templating.templates.helpers import layouts

_LONGEST_TIME = 100


def _field(entry: object, name: str, zero: Any) -> Any:
    value = at(entry, name)
    return value if isinstance(value, type(zero)) else zero


class _KubernetesTime(Time):
    """metav1.Time, which has the methods of the time.Time that it holds in its field Time."""

    def Time(self) -> Time:  # noqa: N802  # Go's name.
        return Time(self.moment)


@functools.lru_cache(maxsize=1024)  # Reading one is slow, and the same few come on every reconcile.
def _transition_time(text: str) -> Time:
    return _KubernetesTime(Time(forgiving(ZERO, layouts.read, text, layouts.RFC3339)).UTC().moment)


class Condition(Struct):
    """The struct that getResourceCondition gives, read from one entry of an object's `status.conditions`."""

    go_type = "v2.Condition"
    go_fields = ("Type", "Status", "LastTransitionTime", "Reason", "Message", "ObservedGeneration")

    def __init__(self, entry: object) -> None:
        self.Type = _field(entry, "type", "")
        self.Status = _field(entry, "status", "")
        self.Reason = _field(entry, "reason", "")
        self.Message = _field(entry, "message", "")
        self.ObservedGeneration = _field(entry, "observedGeneration", 0)
        self._time = _field(entry, "lastTransitionTime", "")

    @property
    def LastTransitionTime(self) -> Time:  # noqa: N802  # Go's name.
        return _transition_time(self._time[:_LONGEST_TIME])

    def json_data(self) -> Any:
        time = self.LastTransitionTime
        written = None if time.IsZero() else time.Format("2006-01-02T15:04:05Z")
        data = Fields(type=self.Type, status=self.Status, lastTransitionTime=written, reason=self.Reason)
        if_set = {"message": self.Message, "observedGeneration": self.ObservedGeneration}
        data.update((name, value) for name, value in if_set.items() if value)
        return data

    def yaml_data(self) -> Any:
        return Fields(super().yaml_data(), lasttransitiontime=self.LastTransitionTime.Format(layouts.RFC3339))


def get_resource_condition(kind: str, resource: Map) -> Condition:
    status = _field(at(resource, "resource"), "status", {}) or at(resource, "status")
    found = (entry for entry in _field(status, "conditions", []) if at(entry, "type") == kind)
    return Condition(next(found, {"type": kind, "status": "Unknown"}))


def set_resource_name_annotation(name: str) -> str:
    limits.reserve(len(GO_NAME) + len(name))
    if type(name) is str:
        return f"{GO_NAME}: {name}"
    return from_parts((f"{GO_NAME}: ", name))


def _map_at(request: Map, *path: str) -> Map:
    found = at(request, *path)
    return deep_copy(found) if isinstance(found, dict) else NilMap()


def _items_at(request: Map, *path: str) -> list[Any]:
    found = at(request, *path, "items")
    return deep_copy(found) if isinstance(found, list) else NilList()


def get_composite_resource(request: Map) -> Map:
    return _map_at(request, "observed", "composite", "resource")


def get_composed_resource(request: Map, name: str) -> Map:
    return _map_at(request, "observed", "resources", name, "resource")


def get_composed_connection_details(request: Map, name: str) -> Map:
    return _map_at(request, "observed", "resources", name, "connectionDetails")


def get_extra_resources(request: Map, name: str) -> list[Any]:
    items = _items_at(request, "requiredResources", name)
    return _items_at(request, "extraResources", name) if isinstance(items, NilList) else items


def get_extra_resources_from_context(request: Map, name: str) -> list[Any]:
    return _items_at(request, "context", EXTRA_RESOURCES, name)


def get_credential_data(request: Map, name: str) -> BytesMap:
    data = _map_at(request, "credentials", name, "credentialData", "data")
    try:
        return BytesMap({key: base64.b64decode(text) for key, text in data.items()}) or NilBytesMap()
    except (TypeError, ValueError):
        return NilBytesMap()


def current(value: Any) -> Any:
    """Return the value unchanged. This function is our own, and tells the rule for outages to believe the value."""
    return value


FUNCTIONS = table(
    *(get_resource_condition, set_resource_name_annotation, get_composite_resource, get_composed_resource),
    *(get_composed_connection_details, get_extra_resources, get_extra_resources_from_context),
    *(get_credential_data, current),
)
