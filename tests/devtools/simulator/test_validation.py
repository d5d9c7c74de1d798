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
