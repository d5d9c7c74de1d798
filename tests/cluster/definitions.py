"""The CRDs that Crossplane and its providers would install."""

from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import patched, without
from tests.cluster.kube import eventually
from tests.devtools.kit import documents, fields

TEXT = {"type": "string"}
FREE_MAP = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_CONDITIONS = {
    "type": "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
    "items": fields(type=TEXT, status=TEXT, reason=TEXT, message=TEXT, lastTransitionTime=TEXT)
    | {"required": ["type", "status", "reason", "lastTransitionTime"]},
}


def crd(api_version, kind, schema, *, namespaced, plural=None):
    group, version = api_version.split("/")
    plural = plural or f"{kind.lower()}s"
    schema = patched(schema, fields(status=fields(conditions=_CONDITIONS)))
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced" if namespaced else "Cluster",
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def managed_resource(api_version, kind):
    """Any fields, and the defaults that every provider has."""
    spec = fields(
        forProvider=FREE_MAP,
        writeConnectionSecretToRef=fields(name=TEXT, namespace=TEXT),
        managementPolicies={"type": "array", "items": TEXT, "default": ["*"]},
        providerConfigRef=fields(name=TEXT) | {"default": {"name": "default"}},
    )
    schema = fields(spec=spec | {"required": ["forProvider"]}, status=fields(atProvider=FREE_MAP))
    return crd(api_version, kind, schema, namespaced=".m." in api_version)


def usage():
    end = fields(apiVersion=TEXT, kind=TEXT, resourceRef=fields(name=TEXT) | {"required": ["name"]})
    spec = fields(of=end, by=end, replayDeletion={"type": "boolean"}) | {"required": ["of", "by"]}
    return crd("protection.crossplane.io/v1beta1", "Usage", fields(spec=spec), namespaced=True)


def define_composite(api, xrd):
    """Install the CRD that Crossplane makes of an XRD, and return once /openapi/v3 has it."""
    spec = xrd["spec"]
    api_version, kind = f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"]
    schema = without(Definitions(documents(xrd)).schema(api_version, kind), "x-kubernetes-group-version-kind")
    namespaced = spec["scope"] == "Namespaced"
    api.define(crd(api_version, kind, schema, namespaced=namespaced, plural=spec["names"].get("plural")))
    published = f"/openapi/v3{api.group_path(api_version)}"
    eventually(
        lambda: any(
            name.endswith(f".{kind}") for name in api.request("GET", published)["components"]["schemas"]
        )
    )
