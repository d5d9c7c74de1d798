"""A Composition in `mode: Resources` is swapped for its conversion under live XRs, by a Crossplane that runs both."""

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import Identity, patched, without
from tests.cluster.composite import assert_unwritten
from tests.cluster.definitions import TEXT, TEXT_MAP
from tests.cluster.kube import eventually
from tests.devtools.kit import API, crd, fields, run, write

pytestmark = pytest.mark.usefixtures("only_real")

KIND = "XPatched"
TEXTS = {"type": "array", "items": TEXT}
XRD = crd(
    KIND,
    "LegacyCluster",
    spec=fields(region=TEXT, size=TEXT, storage={"type": "integer"}, tags=TEXT_MAP, snapshot=TEXT),
    status=fields(vpcId=TEXT, subnetIds=TEXTS, address=TEXT),
) | {"apiVersion": "apiextensions.crossplane.io/v2", "kind": "CompositeResourceDefinition"}
(RESOURCES,) = load_all("""
patchSets:
- name: common
  patches:
  - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
  - fromFieldPath: spec.tags
    toFieldPath: spec.forProvider.tags
    policy: {mergeOptions: {keepMapValues: true}}
resources:
- name: vpc
  base:
    apiVersion: ec2.aws.m.upbound.io/v1beta1
    kind: VPC
    metadata: {name: ignored}
    spec: {forProvider: {cidrBlock: 10.0.0.0/16, tags: {team: platform}}}
  patches:
  - {type: PatchSet, patchSetName: common}
  - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: status.vpcId}
  - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.arn, toFieldPath: status.undeclared}
- name: subnet
  base: {apiVersion: ec2.aws.m.upbound.io/v1beta1, kind: Subnet, spec: {forProvider: {}}}
  patches:
  - {type: PatchSet, patchSetName: common}
  - {fromFieldPath: status.vpcId, toFieldPath: spec.forProvider.vpcId, policy: {fromFieldPath: Required}}
  - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: "status.subnetIds[0]"}
  readinessChecks: [{type: NonEmpty, fieldPath: status.atProvider.id}]
- name: db
  base:
    apiVersion: rds.aws.m.upbound.io/v1beta1
    kind: Instance
    spec: {forProvider: {identifier: base}}
  patches:
  - fromFieldPath: spec.size
    toFieldPath: spec.forProvider.instanceClass
    transforms: [{type: map, map: {small: db.t3.micro, large: db.m5.large}}]
  - fromFieldPath: spec.storage
    toFieldPath: spec.forProvider.allocatedStorage
    transforms: [{type: math, math: {multiply: 2}}]
  - type: CombineFromComposite
    combine:
      variables: [{fromFieldPath: metadata.name}, {fromFieldPath: spec.storage}]
      strategy: string
      string: {fmt: "%s-%d"}
    toFieldPath: spec.forProvider.identifier
    policy: {mergeOptions: {keepMapValues: true}}
  - {fromFieldPath: spec.snapshot, toFieldPath: spec.forProvider.finalSnapshotIdentifier}
  - {fromFieldPath: status.vpcId, toFieldPath: spec.forProvider.replicateSourceDb}
  - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.address, toFieldPath: status.address}
  connectionDetails:
  - {name: port, fromFieldPath: status.atProvider.port}
  - {name: user, value: admin}
""")
COMPOSITION = {
    "apiVersion": "apiextensions.crossplane.io/v1",
    "kind": "Composition",
    "spec": {"compositeTypeRef": {"apiVersion": API, "kind": KIND}, "mode": "Resources", **RESOURCES},
}


@pytest.fixture
def composite(crossplane, namespace):
    """An XR whose resources the legacy mode has composed, and which is ready."""
    if not crossplane.is_v1:
        pytest.skip("Crossplane v2 does not run this mode")
    crossplane.define(XRD)
    spec = {
        "region": "eu",
        "size": "small",
        "storage": 10,
        "tags": {"team": "a", "env": "b"},
        "snapshot": "last",
    }
    spec["writeConnectionSecretToRef"] = {"name": "details", "namespace": namespace}
    xr = {"apiVersion": API, "kind": KIND, "metadata": {"name": namespace}, "spec": spec}
    made = crossplane.compose(xr, COMPOSITION)
    # This mode does not come to rest while a Required patch lacks its value.
    eventually(lambda: "vpc" in made.resources())
    made.provide("vpc")
    eventually(lambda: "subnet" in made.resources())
    made.converge()
    assert made.resources().keys() == {"vpc", "subnet", "db"}
    return made


def convert(composite, tmp_path, *options):
    named = COMPOSITION | {"metadata": composite.xr["spec"]["compositionRef"]}
    files = write(tmp_path, "composition.yaml", named), "--xrd", write(tmp_path, "xrd.yaml", XRD)
    return run("convert", *files, *options)


def swap(composite, tmp_path):
    converted = convert(composite, tmp_path)
    assert converted.exit_code == 0, converted.output
    composite.use(*load_all(converted.stdout))
    composite.settle()


def state(composite):
    """All but the record of who wrote what, which Crossplane rewrites when it first uses server-side apply."""
    secret = composite.api.get(Identity("v1", "Secret", composite.xr["metadata"]["name"], "details"))
    unrecorded = {"metadata": {"managedFields": None, "resourceVersion": None}}
    resources = {key: patched(one, unrecorded) for key, one in composite.resources().items()}
    return [resources, without(composite.status, "connectionDetails"), secret["data"]]


def test_the_swap_recreates_and_changes_nothing(composite, tmp_path):
    before = state(composite)
    dump = write(tmp_path, "fleet.yaml", composite.xr, *composite.resources().values())
    assert convert(composite, tmp_path, "--verify", dump).stdout == "With the live resources: the same\n"
    swap(composite, tmp_path)
    assert_unwritten(before, state(composite))
    assert composite.ready
    composite.edit(size="large")
    composite.settle()
    assert composite.resources()["db"]["spec"]["forProvider"]["instanceClass"] == "db.m5.large"


def test_a_field_that_nothing_gives_any_more_outlasts_the_swap(composite, tmp_path):
    composite.edit(snapshot=None)
    composite.settle()
    before = state(composite)
    swap(composite, tmp_path)
    assert_unwritten(before, state(composite))
    assert composite.resources()["db"]["spec"]["forProvider"]["finalSnapshotIdentifier"] == "last"


def test_a_swap_during_an_outage_changes_nothing_then_or_afterwards(composite, tmp_path):
    healthy = state(composite)
    composite.lose_status("vpc")
    composite.lose_status("db")
    composite.settle()
    before = state(composite)
    swap(composite, tmp_path)
    assert_unwritten(before, state(composite))
    for key in ("vpc", "db"):
        composite.set_status(key, healthy[0][key]["status"])
    composite.settle()
    assert_unwritten(healthy, state(composite))
