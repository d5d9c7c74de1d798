"""What a cluster would refuse or overrule is told with no schema."""

import pytest

from tests.devtools.kit import XR, crd, doc, observed, render

RBAC = "rbac.authorization.k8s.io/v1"
NAMESPACED = XR | {"metadata": {"name": "shop", "namespace": "team"}}


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (doc("a", "  name: read_only"), "a (Thing): metadata.name must be"),
        (doc("a", "  name: 'a:b'"), "metadata.name must be"),
        (doc("a", f"  name: {'a' * 254}"), "metadata.name must be"),
        (doc("a", "  labels: {image: 'nginx:1'}"), "metadata.labels.image must be"),
        (doc("a", f"  labels: {{v: {'a' * 64}}}"), "metadata.labels.v must be"),
        (doc("a", "data: {p: {{ xr.spec }} }", "ConfigMap", "v1"), "data.p must be text, not a map"),
        (doc("a", "stringData: {p: [1]}", "Secret", "v1"), "stringData.p must be text, not a list"),
        (doc("a", "data: {p: 'plain!'}", "Secret", "v1"), "data must be base64"),
    ],
)
def test_what_would_be_refused_is_a_warning_and_with_crds_an_error(tmp_path, template, message):
    for flags in ([], ["--simulate"]):
        result = render(tmp_path, template, *flags)
        assert (result.exit_code, message in result.stderr) == (0, True), result.output
    result = render(tmp_path, template, crds=[crd("Other")])
    assert (result.exit_code, message in result.stderr) == (1, True)


@pytest.mark.parametrize(
    "template",
    [
        doc("a", "  name: a.b-1\n  namespace: team\n  labels: {a: '', b: V1_2.x}"),
        doc("a", "  name: 'system:a'", "Role", RBAC),
        doc("a", "data: {p: YWJj}\nstringData: {q: 'plain!'}", "Secret", "v1"),
        doc("a", "data: {p: [1]}", "ConfigMap"),
    ],
)
def test_sound_resources_get_no_warning(tmp_path, template):
    result = render(tmp_path, template, xr=NAMESPACED)
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_namespace_that_the_xr_overrules_is_warned_of(tmp_path):
    result = render(tmp_path, doc("a", "  namespace: other"), xr=NAMESPACED)
    assert "a (Thing): metadata.namespace is ignored, and will be team" in result.stderr


def test_a_new_name_for_a_live_resource_is_warned_of(tmp_path):
    result = render(tmp_path, doc("a", "  name: new"), "--diff", observed_resources=[observed("a")])
    assert "a (Thing): metadata.name is ignored, and will be shop-a" in result.stderr
