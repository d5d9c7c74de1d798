"""Claims, and what a cluster gives an XR."""

from fn_templating.devtools.manifests.objects import patched
from tests.devtools.kit import XR, composition, doc, fields, printed, render, run, thing, write, xrd

SHOWS_THE_XR = doc("a", "spec: {{ xr }}")
METADATA = {"namespace": "team", "labels": {"tier": "gold", "app.kubernetes.io/name": "shop"}}
SPEC = {"size": 2, "compositeDeletePolicy": "Foreground", "writeConnectionSecretToRef": {"name": "mine"}}


def test_a_claim_renders_as_its_xr(tmp_path):
    head, made = printed(
        render(tmp_path, SHOWS_THE_XR, xr=thing("shop", "App", metadata=METADATA, spec=SPEC))
    )
    xr, name = made["spec"], head["metadata"]["name"]
    assert (head["kind"], name[:5], len(name)) == ("XApp", "shop-", 10)
    assert "namespace" not in xr["metadata"]
    assert xr["metadata"]["labels"] == {
        "tier": "gold",
        "crossplane.io/claim-name": "shop",
        "crossplane.io/claim-namespace": "team",
        "crossplane.io/composite": name,
    }
    claim = {"apiVersion": "example.org/v1", "kind": "App", "namespace": "team", "name": "shop"}
    assert xr["spec"] == {"size": 2, "claimRef": claim}


def test_an_xrd_names_the_claim_and_a_scenario_takes_one(tmp_path):
    definition = patched(
        xrd(spec=fields(size={"type": "integer", "default": 3})), {"spec": {"claimNames": {"kind": "Shop"}}}
    )
    with_secret = patched(
        composition(SHOWS_THE_XR), {"spec": {"writeConnectionSecretsToNamespace": "system"}}
    )
    seen = {
        "metadata": {"name": "live"},
        "spec": {"size": 3, "writeConnectionSecretToRef": {"namespace": "system"}},
    }
    scenario = {
        "composition": with_secret,
        "xr": thing("shop", "Shop", spec={"resourceRef": {"name": "live"}}),
        "xrd": definition,
        "steps": [{"expect": {"resources": {"a": {"spec": seen}}}}],
    }
    result = run("test", write(tmp_path, "a.test.yaml", scenario))
    assert result.exit_code == 0, result.output


def test_plain_render_gives_a_uid_only_to_an_xr_that_has_none(tmp_path):
    made = printed(render(tmp_path, SHOWS_THE_XR))[1]
    assert made["spec"]["metadata"]["uid"] == made["metadata"]["ownerReferences"][0]["uid"] != ""
    own = patched(XR, {"metadata": {"uid": "mine"}})
    assert printed(render(tmp_path, SHOWS_THE_XR, xr=own))[1]["spec"]["metadata"]["uid"] == "mine"
