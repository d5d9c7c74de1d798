"""What render does with XRDs and CRDs."""

import pytest

from tests.devtools.kit import (
    XR,
    crd,
    doc,
    fields,
    printed,
    render,
    step,
    xr_status,
    xrd,
)


def test_an_xrd_gives_defaults(tmp_path):
    definition = xrd(spec=fields(size={"type": "integer"}, zone={"type": "string", "default": "z"}))
    _, resource = printed(render(tmp_path, doc("a", "spec: {{ xr.spec }}"), xrd=[definition]))
    assert resource["spec"] == {"size": 2, "zone": "z"}


@pytest.mark.parametrize(
    ("scope", "modern", "namespace"),
    [("LegacyCluster", False, None), ("Cluster", True, None), ("Namespaced", True, "default")],
)
def test_an_xrd_decides_the_scope(tmp_path, scope, modern, namespace):
    template = doc("a", "spec: {modern: {{ 'crossplane' in xr.spec }} }")
    result = render(tmp_path, template, "-x", xrd=[xrd(scope)])
    xr, resource = printed(result)
    assert (resource["spec"]["modern"], resource["metadata"].get("namespace")) == (modern, namespace)
    assert xr["spec"] == XR["spec"]
    assert ("put in default" in result.stderr) == bool(namespace)


@pytest.mark.parametrize("declared", [True, False])
def test_an_xrd_answers_the_request_for_the_xrs_schema(tmp_path, declared):
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    source = step({"inline": {"template": doc("a")}, "debug": True})
    result = render(tmp_path, source, xrd=[xrd(status=fields(debug=free) if declared else free)])
    assert ("debug" in printed(result)[0]["status"]) is declared
    assert ("status.debug" in result.stderr) is not declared


def test_crds_refuse_every_wrong_field_at_once_and_name_what_they_do_not_cover(tmp_path):
    definitions = [crd(spec=fields(size={"type": "integer"})), xrd()]
    result = render(
        tmp_path,
        doc("a", "spec: {sise: 1}") + doc("b", "spec: {size: x}") + xr_status("{a: 1}"),
        crds=definitions,
    )
    assert (result.exit_code, result.stdout, result.stderr.count("error:")) == (1, "", 3)
    assert "composition.yaml:" in result.stderr
    result = render(tmp_path, doc("a", "spec: {size: 1}") + doc("b", kind="Other"), crds=definitions)
    assert len(printed(result)) == 3
    assert "no definition was given for Other" in result.stderr


def test_an_xrd_is_enough_to_find_a_wrong_status_unless_a_later_step_mends_it(tmp_path):
    given, wrong = [xrd(status=fields(id={"type": "string"}))], doc("a") + xr_status("{id: 1}")
    result = render(tmp_path, wrong, xrd=given)
    assert result.exit_code == 1
    assert "template:10: the XR's status.id must be a string" in result.stderr
    mended = render(tmp_path, [wrong, step(xr_status("{id: a}"), "mend")], xrd=given)
    assert printed(mended)[0]["status"]["id"] == "a"
