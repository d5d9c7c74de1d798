"""What the API server rewrites in Kubernetes' own kinds is not a change."""

import json

import pytest

from tests.devtools.kit import API, doc
from tests.devtools.plan.kit import app, composed, named, plan

POLICY, QUOTA = ("NetworkPolicy", "networking.k8s.io/v1"), ("ResourceQuota", "v1")


def edits(folder, kind, live, spec, earlier=None):
    def template(given):
        return doc("it", f"spec: {json.dumps(given)}", *kind)

    objects = app("shop", composed("shop", "it", *kind, spec=live))
    objects += [named("app", template(earlier))] if earlier else []
    findings = json.loads(plan(folder, template(spec), objects, "--format=json").stdout)["findings"]
    return [edit["path"] for one in findings for edit in one["edits"]]


@pytest.mark.parametrize(
    ("live", "given", "differs"),
    [
        ("500m", 0.5, False),
        ("2", 2, False),
        ("1Gi", "1024Mi", False),
        ("1k", "1000", False),
        ("500m", 0.6, True),
        ("1Gi", "1G", True),
        ("1", "lots", True),
    ],
)
def test_quantities_are_compared_by_value(tmp_path, live, given, differs):
    found = edits(tmp_path, QUOTA, {"hard": {"cpu": live}}, {"hard": {"cpu": given}})
    assert found == ["spec.hard.cpu"] * differs


@pytest.mark.parametrize("kind", [("Thing", API), ("Pod", "v1")])
def test_other_strings_are_compared_as_text(tmp_path, kind):
    assert edits(tmp_path, kind, {"hostname": "1k"}, {"hostname": "1000"}) == ["spec.hostname"]


@pytest.mark.parametrize(
    ("protocol", "port", "changed"), [("TCP", 80, []), ("TCP", 81, ["port"]), ("UDP", 80, ["protocol"])]
)
def test_a_default_inside_a_list_that_is_owned_whole_is_not_removed(tmp_path, protocol, port, changed):
    live = {"ingress": [{"ports": [{"port": 80, "protocol": protocol}]}]}
    found = edits(tmp_path, POLICY, live, {"ingress": [{"ports": [{"port": port}]}], "egress": []})
    assert found == [f"spec.ingress[0].ports[0].{name}" for name in changed]


def test_a_zero_value_that_the_server_dropped_before_is_not_added(tmp_path):
    earlier = {"hostname": "a", "hostNetwork": False}
    spec = earlier | {"automountServiceAccountToken": False}
    found = edits(tmp_path, ("Pod", "v1"), {"hostname": "a"}, spec, earlier)
    assert found == ["spec.automountServiceAccountToken"]
