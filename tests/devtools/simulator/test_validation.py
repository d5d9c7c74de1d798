import pytest

from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.devtools.simulator.validation import refusals
from tests.devtools.kit import XR, crd, documents, fields, thing, xrd

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
FREE = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
EITHER = {"x-kubernetes-int-or-string": True}
NAMESPACED_XR = XR | {"metadata": {"name": "shop", "namespace": "a"}}


def refused(resource, *definitions, xr=XR, status=None):
    run = Run(resources={"t": resource} if resource else {}, xr={"status": status} if status else {})
    return [str(fault) for fault in refusals(run, xr, Definitions(documents(*definitions)))]


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        (TEXT, "x", None),
        (TEXT, 5, " must be a string, not a number (hint: quote it)"),
        (WHOLE, 2.0, None),
        (WHOLE, 1.5, " must be a whole number, not a number"),
        (WHOLE, True, " must be a whole number, not a boolean"),
        (TEXT, None, " must not be null (hint: leave it out)"),
        (TEXT | {"nullable": True}, None, None),
        (TEXT | {"default": "x"}, None, None),
        (EITHER, "80%", None),
        (EITHER, [80], " must be a whole number or a string, not a list"),
        (TEXT | {"enum": ["a", "b"]}, "secret", ' must be one of "a", "b"'),
        (TEXT | {"pattern": r"^\pL+$"}, "né", None),
        (TEXT | {"pattern": "^a+$"}, "a\n", " must match ^a+$"),
        (WHOLE | {"minimum": 1, "exclusiveMinimum": True}, 1, " must be above 1"),
        (WHOLE | {"maximum": 1}, 2, " must be at most 1"),
        (
            fields(region=TEXT),
            {"regoin": "x"},
            ".regoin is not declared in the schema (hint: did you mean 'region'?)",
        ),
        (fields(a=TEXT) | {"required": ["a"]}, {}, ".a is required"),
        (fields(a=TEXT | {"default": "x"}) | {"required": ["a"]}, {}, None),
        (
            fields(a=TEXT, b=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            {},
            " does not satisfy the schema's oneOf",
        ),
        (FREE, {"any": {"thing": None}}, None),
        (FREE | fields(known=fields()), {"known": {"x": 1}}, ".known.x is not declared in the schema"),
        (
            {"type": "object", "additionalProperties": TEXT},
            {"a.b": {}},
            '["a.b"] must be a string, not a map',
        ),
        ({"type": "array", "items": fields()}, [{}, {"x": 1}], "[1].x is not declared in the schema"),
        (fields() | {"x-kubernetes-embedded-resource": True}, thing("inner"), None),
    ],
)
def test_a_field_is_judged_by_its_schema(schema, value, message):
    found = refused(thing("t", spec={"v": value}), crd(spec=fields(v=schema)))
    assert found == ([f"t (Thing): spec.v{message}"] if message else [])


def deployment(**spec):
    pod = {
        "metadata": {"creationTimestamp": None},
        "spec": {"containers": [{"name": "a", **spec.pop("container", {})}]},
    }
    spec = {"selector": {}, "template": pod} | spec
    return thing("t", "Deployment", "apps/v1", metadata={"namespace": "a"}, spec=spec)


def managing(manifest, **spec):
    return thing(
        "t",
        "Object",
        "kubernetes.crossplane.io/v1alpha2",
        spec={"forProvider": {"manifest": manifest}, **spec},
    )


@pytest.mark.parametrize(
    ("resource", "message"),
    [
        (
            deployment(
                container={"resources": {"limits": {"cpu": 0.5, "memory": "1Gi"}}, "imagePullPolicy": ""}
            ),
            None,
        ),
        (deployment(strategy={"rollingUpdate": {"maxSurge": "5%", "maxUnavailable": 1}}, paused=None), None),
        (
            deployment(replica=2),
            "spec.replica is not declared in the schema (hint: did you mean 'replicas'?)",
        ),
        (deployment(container={"env": [{"name": "a", "value": 1}]}), "env[0].value must be a string"),
        (deployment(container={"imagePullPolicy": "always"}), "imagePullPolicy must be one of"),
        (deployment(selector=None), "spec.selector is required"),
        (deployment() | {"apiVersion": "apps/v1beta1"}, "apiVersion is not served"),
    ],
)
@pytest.mark.parametrize("held", [False, True], ids=["alone", "in an Object"])
def test_kubernetes_own_kinds_need_no_crd(resource, message, held):
    found = refused(managing(resource) if held else resource)
    assert [message in one and ("manifest" in one) == held for one in found] == ([True] if message else [])


@pytest.mark.parametrize(
    ("resource", "paths"),
    [
        (managing(deployment(selector=None, a=1), managementPolicies=["Observe", "Update"]), ["spec.a"]),
        (
            managing(deployment(replicas="later", a=1), references=[{"patchesFrom": {"name": "a"}}]),
            ["spec.a"],
        ),
        (managing({"apiVersion": "v1", "kind": ["Pod"]}), ["kind"]),
        (managing({"apiVersion": "v1", "kind": "Pod", "metadata": "a"}), ["metadata"]),
        (managing({"apiVersion": "example.org/v1", "kind": "Thing", "a": 1}), ["a"]),
    ],
)
def test_a_manifest_is_judged_as_far_as_its_object_applies_it(resource, paths):
    found = [message.split()[2] for message in refused(resource, crd(spec=fields()))]
    assert found == [f"spec.forProvider.manifest.{path}" for path in paths]


def test_an_operation_may_apply_part_of_an_object():
    assert refused(deployment(selector=None), xr=None) == []


def test_metadata_is_checked_too():
    assert refused(thing("t", metadata={"lables": {}, "labels": {"a": 1}}), crd()) == [
        "t (Thing): metadata.labels.a must be a string, not a number (hint: quote it)",
        "t (Thing): metadata.lables is not declared in the schema (hint: did you mean 'labels'?)",
    ]


@pytest.mark.parametrize(
    ("resource", "scope", "xr", "message"),
    [
        (thing("t"), "Cluster", NAMESPACED_XR, "kind is cluster-scoped"),
        (thing("t", "Namespace", "v1"), "Cluster", NAMESPACED_XR, "kind is cluster-scoped"),
        (thing("t"), "Namespaced", XR, "metadata.namespace is required"),
        (thing("t", api_version="example.org/v9"), "Cluster", XR, "is not served (hint: use example.org/v1)"),
    ],
)
def test_scope_and_version_are_checked(resource, scope, xr, message):
    (found,) = refused(resource, crd(scope=scope), xr=xr)
    assert message in found


def test_the_xr_and_its_status_are_judged_by_the_xrd_with_crossplanes_own_fields_allowed():
    xr = XR | {"spec": {"size": "big", "compositionRef": {"name": "x"}}}
    assert refused(None, xrd(status=FREE), xr=xr, status={"debug": {}}) == [
        "the XR: spec.size must be a whole number, not a string",
        "the XR: status.debug is not declared in the schema",
    ]
