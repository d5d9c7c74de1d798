import json

import pytest

from fn_templating.devtools.manifests.definitions import Definitions, Scope
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.errors import Fault
from tests.devtools.kit import API, XR, crd, documents, fields, thing, xrd

WITH_DEFAULT = fields(a={"type": "integer", "default": 1})


@pytest.mark.parametrize(
    ("schema", "given", "expected"),
    [
        (WITH_DEFAULT, {}, {"a": 1}),
        (WITH_DEFAULT, {"a": 0}, {"a": 0}),
        (WITH_DEFAULT, {"a": None}, {"a": 1}),
        (fields(a={"type": "boolean", "default": False}), {}, {"a": False}),
        (fields(a={"type": "integer", "default": 1, "nullable": True}), {"a": None}, {"a": None}),
        (fields(a={"type": "integer"}), {"a": None}, {}),
        (fields(m=WITH_DEFAULT), {}, {}),
        (fields(m=WITH_DEFAULT | {"default": {}}), {}, {"m": {"a": 1}}),
        (
            fields(l={"type": "array", "items": WITH_DEFAULT}),
            {"l": [{}, {"a": 2}]},
            {"l": [{"a": 1}, {"a": 2}]},
        ),
        ({"type": "object", "additionalProperties": WITH_DEFAULT}, {"x": {}}, {"x": {"a": 1}}),
    ],
)
def test_defaults_apply_as_on_the_api_server(schema, given, expected):
    subject = thing("t", spec=given)
    assert Definitions(documents(crd(spec=schema))).of(subject).defaulted(subject)["spec"] == expected


@pytest.mark.parametrize(("version", "scope"), [("v1", Scope.LEGACY_CLUSTER), ("v2", Scope.NAMESPACED)])
def test_an_xrd_with_no_scope_gets_that_of_its_version(version, scope):
    given = xrd(scope=None) | {"apiVersion": f"apiextensions.crossplane.io/{version}"}
    assert Definitions(documents(given)).of(XR).scope is scope


def test_an_xrs_status_cannot_keep_unknown_fields_but_its_spec_can():
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = Definitions(documents(xrd("Cluster", spec=free, status=free))).schema(API, "XApp")["properties"]
    assert schema["spec"]["x-kubernetes-preserve-unknown-fields"] is True
    assert list(schema["spec"]["properties"]) == ["crossplane"]
    assert "x-kubernetes-preserve-unknown-fields" not in schema["status"]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "int"}, "properties.a.type must be one of object, "),
        ({"type": "string", "required": True}, "properties.a.required must be a list, not a boolean"),
        ({"$ref": "other.json"}, 'properties.a["$ref"] is not allowed in a CRD'),
        ("string", "properties.a must be a map, not a string"),
    ],
)
def test_a_schema_that_kubernetes_would_refuse_is_refused_with_its_line(schema, message):
    with pytest.raises(Fault, match=r"^given\.yaml:\d+: ") as caught:
        Definitions(documents(crd(spec=fields(a=schema))))
    assert message in str(caught.value)


def test_openapi_references_are_inlined_and_a_cycle_ends(tmp_path):
    names = [{"group": "", "version": "v1", "kind": "Pod"}]
    schemas = {
        "Pod": fields(spec={"allOf": [{"$ref": "#/components/schemas/Spec"}]})
        | {"x-kubernetes-group-version-kind": names},
        "Spec": fields(inner={"$ref": "#/components/schemas/Spec"}),
    }
    (tmp_path / "api").mkdir()
    (tmp_path / "api/v1.json").write_text(json.dumps({"components": {"schemas": schemas}}))
    assert OpenApi(tmp_path).schema("v1", "Pod")["properties"]["spec"] == fields(inner={"type": "object"})
    assert OpenApi(tmp_path).schema("v1", "Node") is None
