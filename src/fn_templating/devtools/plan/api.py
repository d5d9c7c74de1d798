"""Reading live objects from a cluster.

Every request is a GET. Each answer is kept, so that the next XR need not ask again and a snapshot can be saved.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

import urllib3
from kubernetes import client, config

from fn_templating.data.kube.identity import group_of
from fn_templating.data.nested import at
from fn_templating.devtools.manifests.crd_files import CRD
from fn_templating.devtools.manifests.definitions import XRD
from fn_templating.devtools.manifests.objects import Identity, Object, identity
from fn_templating.devtools.plan.source import Unreadable
from fn_templating.errors import Fault

PAGE_SIZE = 500
_TIMEOUT_SECONDS = 60
_DEFINERS = (("apiextensions.crossplane.io/v1", XRD), ("apiextensions.k8s.io/v1", CRD))


class Api:
    """A Source that asks the API server of a kubeconfig's context."""

    def __init__(self, kubeconfig: Path | None, context: str | None, connections: int) -> None:
        settings = client.Configuration()
        try:
            config.load_kube_config(kubeconfig and str(kubeconfig), context, settings, persist_config=False)
        except Exception as error:  # The client raises errors of many types for a damaged file.
            # The text of other errors can quote the file, with its tokens.
            reason = error if isinstance(error, config.ConfigException) else "it is not a valid kubeconfig"
            hint = "name one with --kubeconfig, or plan from a dump with --from"
            raise Fault(f"cannot use the kubeconfig: {reason}", hint=hint) from error
        settings.connection_pool_maxsize = connections
        # This also waits as long as a busy API server asks.
        settings.retries = urllib3.Retry(3, backoff_factor=0.2, raise_on_status=False)
        self._client = client.ApiClient(settings)
        self._served: dict[str, dict[str, Object]] = {}
        self._selected: dict[tuple[str, ...], list[Object]] = {}
        self.objects: dict[Identity, Object] = {}
        self.absent: set[Identity] = set()
        # The objects and lists that could not be read. For a list, the name is empty.
        self.refused: set[Identity] = set()

    def close(self) -> None:
        self._client.rest_client.pool_manager.clear()

    def get(self, named: Identity, *, is_expected: bool = False) -> Object | None:
        with self._noting_refusal(named):
            return self._get(named)

    @contextmanager
    def _noting_refusal(self, named: Identity) -> Iterator[None]:
        try:
            yield
        except Unreadable:
            self.refused.add(named)
            raise

    def _get(self, named: Identity) -> Object | None:
        served = self._kind(named.api_version, named.kind)
        key = named if at(served, "namespaced") else named._replace(namespace="")
        if key not in self.objects and named not in self.absent:
            is_addressable = served and named.name and (key.namespace or not served["namespaced"])
            if served and is_addressable and (found := self._read(_path(key, served), str(key))):
                self.objects[key] = found
            else:
                self.absent.add(named)
        return self.objects.get(key)

    def select(self, api_version: str, kind: str, namespace: str = "", selector: str = "") -> list[Object]:
        key = api_version, kind, namespace, selector
        if key not in self._selected:
            with self._noting_refusal(named := Identity(api_version, kind, namespace, "")):
                self._selected[key] = self._list(named, selector)
        return self._selected[key]

    @property
    def listed(self) -> list[tuple[str, ...]]:
        """The API version, kind, namespace and selector of each list that was read."""
        return list(self._selected)

    def can_tell_absence(self) -> bool:
        return True

    def check_can_answer(self, named: Identity, selector: str = "") -> None:
        """Do nothing, since a cluster can be asked for anything."""

    def controlled_by(self, xr: Object) -> list[Object]:
        """Give nothing. Crossplane saves an XR's references before it creates any resource, so none lacks one."""
        return []

    def definition(self, api_version: str, kind: str) -> Object | None:
        served, group = self._kind(api_version, kind), group_of(api_version)
        if served is None or "." not in group:
            return None
        # Crossplane puts the kind of every XR in this category.
        definer = _DEFINERS[0 if "composite" in served.get("categories", ()) else 1]
        return self.get(Identity(*definer, "", f"{served['name']}.{group}"))

    def _list(self, named: Identity, selector: str) -> list[Object]:
        served = self._kind(named.api_version, named.kind)
        if served is None or (named.namespace and not served["namespaced"]):
            return []
        found, query = [], {"limit": str(PAGE_SIZE), "labelSelector": selector}
        while True:
            page = self._read(_path(named, served), f"the list of {named}", query)
            if page is None:
                raise Unreadable(f"cannot read the list of {named}: the kind is no longer served")
            for item in page["items"]:
                thing = {"apiVersion": named.api_version, "kind": named.kind, **item}
                found.append(self.objects.setdefault(identity(thing), thing))
            if not (token := at(page, "metadata", "continue")):
                return found
            query["continue"] = token

    def _kind(self, api_version: str, kind: str) -> Object | None:
        """Give the API server's description of a kind, or None if it does not serve that kind."""
        if api_version not in self._served:
            listed = at(self._read(_root(api_version), f"the kinds of {api_version}"), "resources") or ()
            self._served[api_version] = {one["kind"]: one for one in listed if "/" not in one["name"]}
        return self._served[api_version].get(kind)

    def _read(self, path: str, what: str, query: dict[str, str] | None = None) -> Any:
        """Give the JSON at a path, or None if the API server says that there is no such thing."""
        request = self._client.param_serialize(
            "GET",
            path,
            query_params=list((query or {}).items()),
            header_params={"Accept": "application/json"},
            auth_settings=["BearerToken"],
        )
        try:
            response = self._client.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
            body = response.response.data
            if response.status == HTTPStatus.OK:
                return json.loads(body)
        except (urllib3.exceptions.HTTPError, client.ApiException, ValueError) as error:
            raise Unreadable(f"cannot read {what}: {getattr(error, 'reason', error)}") from error
        if response.status == HTTPStatus.NOT_FOUND:
            return None
        raise Unreadable(f"cannot read {what}: {response.status} {response.reason}")


def _root(api_version: str) -> str:
    group, _, version = (quote(part, safe="") for part in api_version.rpartition("/"))
    return f"/apis/{group}/{version}" if group else f"/api/{version}"


def _path(named: Identity, served: Object) -> str:
    scope = ("namespaces", named.namespace) if named.namespace else ()
    parts = (quote(part, safe="") for part in (*scope, served["name"], named.name) if part)
    return "/".join((_root(named.api_version), *parts))
