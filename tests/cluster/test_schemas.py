"""What the API server makes of the input's CRD, of status.debug and of the deployment example."""

import pytest

from fn_templating.data.values.data import deep_merge
from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import patched
from fn_templating.devtools.manifests.openapi import OpenApi
from fn_templating.function.response.debug import XRD_LINES
from tests.cluster import definitions
from tests.cluster.definitions import FREE_MAP, TEXT
from tests.cluster.imitation import ImitatedComposite
from tests.cluster.kube import Refused
from tests.devtools.kit import XR, composition, doc, fields, step, xrd
from tests.examples import one, template_inputs
from tools.generate_crd import CRD_FILE

INPUTS = template_inputs()
(DECLARED,) = load_all(XRD_LINES)
# All of the XR, and of a resource, is what would change with every write.
DEBUGGING = doc("settings", "data: {a: b}", "ConfigMap", "v1") + (
    "{{ debug('xr', xr) }}{{ debug('text', xr | to_json) }}{{ debug('resources', resources) }}"
    "{{ debug('request', request.observed) }}{{ debug('odd', [none, {}, [], 0.5, {'a': none}]) }}"
)


@pytest.fixture(scope="module")
def submit(api):
    api.define(*load_all(CRD_FILE.read_text(encoding="utf-8")))
    metadata = {"metadata": {"name": "input", "namespace": "default"}}
    return lambda given: api.apply(given | metadata, dryRun="All", fieldValidation="Strict")


@pytest.mark.parametrize("given", INPUTS.values(), ids=INPUTS)
def test_the_input_crd_accepts_the_examples_and_prunes_nothing(submit, given):
    stored = submit(given)
    assert deep_merge(stored, given) == stored


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ({"inline": {"tempalte": ""}}, "tempalte: field not declared"),
        ({"readiness": "Never"}, "Unsupported value"),
        ({"libraries": [{"configMap": {"name": "library"}}]}, "namespace: Required value"),
    ],
)
def test_the_input_crd_refuses_mistakes(submit, mistake, complaint):
    with pytest.raises(Refused, match=complaint):
        submit(INPUTS["inline-compose"] | mistake)


def debugged(api, namespace, status):
    """An XR with debug on, of a kind of its own whose status has this schema."""
    kind = namespace.title().replace("-", "")
    definitions.define_composite(
        api, patched(xrd("Namespaced", status=status), {"spec": {"names": {"kind": kind}}})
    )
    xr = patched(XR, {"kind": kind, "metadata": {"namespace": namespace}})
    return ImitatedComposite(api, xr, composition(step({"inline": {"template": DEBUGGING}, "debug": True})))


def test_the_documented_xrd_lines_hold_a_report_that_settles(api, namespace):
    composite = debugged(api, namespace, fields(**DECLARED))
    assert composite.settle().results == []
    report = composite.status["debug"]
    assert report["values"]["odd"] == [None, {}, [], 0.5, {"a": None}]
    assert report["values"]["resources"]["settings"]["data"] == {"a": "b"}
    assert report["values"]["xr"]["spec"]["size"] == 2
    assert report["resources"].keys() == {"settings"}
    before = composite.xr
    composite.reconcile()
    assert composite.xr == before


def warned_and_then_unchecked(api, namespace, status):
    composite = debugged(api, namespace, status)
    assert any(XRD_LINES in result.message for result in composite.settle().results)
    assert (composite.status, composite.ready) == ({}, True)
    composite.pipeline.openapi = OpenApi()  # With no schema to look at, the report is written.
    return composite


@pytest.mark.parametrize(
    "status",
    [fields(other=TEXT), FREE_MAP, fields(debug=TEXT)],
    ids=["not declared", "only status keeps unknown fields", "a string"],
)
def test_a_schema_that_would_refuse_the_report_gives_a_warning_instead(api, namespace, status):
    composite = warned_and_then_unchecked(api, namespace, status)
    with pytest.raises(Refused, match=r"\.status\.debug"):
        composite.reconcile()


def test_a_schema_that_would_prune_the_report_gives_a_warning_instead(api, namespace):
    composite = warned_and_then_unchecked(api, namespace, fields(debug={"type": "object"}))
    composite.reconcile()
    assert composite.status == {"debug": {}}


def test_the_runtime_config_makes_a_deployment_that_the_restricted_profile_admits(api, namespace):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})
    app, metadata = {"app": "function"}, {"name": "function", "namespace": namespace}
    spec = one("deploy/runtime-config.yaml")["spec"]["deploymentTemplate"]["spec"]
    # What Crossplane fills in.
    spec = patched(spec, {"selector": {"matchLabels": app}, "template": {"metadata": {"labels": app}}})
    spec["template"]["spec"]["containers"][0]["image"] = one("deploy/function.yaml")["spec"]["package"]
    deployment = api.apply(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    )
    pod = api.apply(
        {"apiVersion": "v1", "kind": "Pod", **deployment["spec"]["template"], "metadata": metadata}
    )
    assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"] is True
