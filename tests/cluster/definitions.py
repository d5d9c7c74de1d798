"""The CRDs that Crossplane and its providers would install."""

from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import patched, without
from tests.cluster.kube import eventually
from tests.devtools.kit import documents, fields

TEXT = {"type": "string"}
TEXT_MAP = {"type": "object", "additionalProperties": TEXT, "x-kubernetes-map-type": "granular"}
_NUMBER, _BOOLEAN = {"type": "number"}, {"type": "boolean"}
FREE_MAP = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_CONDITIONS = {
    "type": "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
    "items": fields(type=TEXT, status=TEXT, reason=TEXT, message=TEXT, lastTransitionTime=TEXT)
    | {"required": ["type", "status", "reason", "lastTransitionTime"]},
}


def _texts(names):
    return dict.fromkeys(names.split(), TEXT)


# By group and kind, the fields of spec.forProvider. They are typed as a provider's are, because the API server lets
# much pass in a free-form object that it refuses in a typed one.
PROVIDED_KINDS = {
    "cloudplatform.gcp.upbound.io": {"Folder": _texts("displayName parent")},
    "ec2.aws.m.upbound.io": {
        "SecurityGroup": _texts("vpcId"),
        "Subnet": _texts("availabilityZone cidrBlock vpcId"),
        "VPC": {"cidrBlock": TEXT, "enableDnsHostnames": _BOOLEAN},
    },
    "elasticache.aws.m.upbound.io": {
        "ReplicationGroup": {
            **_texts("description nodeType"),
            "numCacheClusters": _NUMBER,
            "automaticFailoverEnabled": _BOOLEAN,
        }
    },
    "iam.aws.m.upbound.io": {"Role": _texts("assumeRolePolicy")},
    "iam.aws.upbound.io": {"Group": _texts("path"), "User": {}},
    "rds.aws.m.upbound.io": {
        "Instance": {
            **_texts("identifier engine engineVersion instanceClass username"),
            **_texts("finalSnapshotIdentifier replicateSourceDb"),
            "allocatedStorage": _NUMBER,
            "storageEncrypted": _BOOLEAN,
            "passwordSecretRef": fields(name=TEXT, key=TEXT) | {"required": ["name", "key"]},
        }
    },
    "route53.aws.m.upbound.io": {
        "Record": {**_texts("zoneId name type"), "ttl": _NUMBER, "records": {"type": "array", "items": TEXT}}
    },
    "s3.aws.m.upbound.io": {
        "Bucket": {},
        "BucketVersioning": {"bucket": TEXT, "versioningConfiguration": fields(status=TEXT)},
    },
    "sqs.aws.m.upbound.io": {"Queue": {**_texts("name redrivePolicy"), "messageRetentionSeconds": _NUMBER}},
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


def managed_resources(*, cluster_scoped):
    """The kinds of the examples, with the fields that they use and the defaults that every provider has."""
    observed = fields(**_texts("id arn address primaryEndpointAddress"), port=_NUMBER)
    for group, kinds in PROVIDED_KINDS.items():
        for kind, own in kinds.items():
            spec = fields(
                forProvider=fields(region=TEXT, tags=TEXT_MAP, lateInitialised=_BOOLEAN, **own),
                writeConnectionSecretToRef=fields(name=TEXT, namespace=TEXT),
                managementPolicies={"type": "array", "items": TEXT, "default": ["*"]},
                providerConfigRef=fields(name=TEXT) | {"default": {"name": "default"}},
            )
            schema = fields(spec=spec | {"required": ["forProvider"]}, status=fields(atProvider=observed))
            yield crd(f"{group}/v1beta1", kind, schema, namespaced=".m." in group and not cluster_scoped)


def usage():
    end = fields(apiVersion=TEXT, kind=TEXT, resourceRef=fields(name=TEXT) | {"required": ["name"]})
    spec = fields(of=end, by=end, replayDeletion=_BOOLEAN) | {"required": ["of", "by"]}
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
