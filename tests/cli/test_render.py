"""What render prints."""

import subprocess
import sys

import pytest

from tests.devtools.kit import (
    API,
    NETWORK,
    READY,
    XR,
    composition,
    doc,
    observed,
    printed,
    render,
    run,
    step,
    write,
    xr_status,
)
from tests.harness import GO, go, meta_doc


def test_the_stream_is_the_xr_and_then_the_resources_by_key(tmp_path):
    result = render(
        tmp_path, step(doc("b") + doc("a", "spec: {zip: '01234', flag: 'y'}") + xr_status("{a: 1}"))
    )
    xr, first, second = printed(result)
    assert xr["status"]["conditions"][0] == {
        "type": "Ready",
        "status": "False",
        "reason": "Creating",
        "message": "Unready resources: a, b",
        "lastTransitionTime": "2024-01-01T00:00:00Z",
    }
    assert (xr["metadata"], xr["status"]["a"], "spec" in xr) == ({"name": "shop"}, 1, False)
    owner = {
        "apiVersion": API,
        "kind": "XApp",
        "name": "shop",
        "uid": "2e7286f0-f9b1-55f0-90b8-78f9949cf91c",
        "controller": True,
        "blockOwnerDeletion": True,
    }
    assert first == {
        "apiVersion": API,
        "kind": "Thing",
        "metadata": {
            "annotations": {"crossplane.io/composition-resource-name": "a"},
            "generateName": "shop-",
            "labels": {"crossplane.io/composite": "shop"},
            "ownerReferences": [owner],
        },
        "spec": {"zip": "01234", "flag": "y"},
    }
    assert second["metadata"]["annotations"] == {"crossplane.io/composition-resource-name": "b"}
    assert result.stdout.startswith("---\napiVersion: example.org/v1\nkind: XApp\n")
    assert result.stderr == ""


@pytest.mark.parametrize(("count", "text"), [(1, "r0"), (3, "r0, r1, and r2"), (5, "r0, r1, r2, and 2 more")])
def test_unready_resources_are_named_as_crossplane_does(tmp_path, count, text):
    xr, *_ = printed(render(tmp_path, "".join(doc(f"r{index}") for index in range(count))))
    assert xr["status"]["conditions"][0]["message"] == f"Unready resources: {text}"


def test_resources_take_the_xrs_namespace_and_the_labels_of_its_root_and_claim(tmp_path):
    xr = XR | {
        "metadata": {"name": "inner", "namespace": "a", "labels": {"crossplane.io/composite": "root"}},
        "spec": {"claimRef": {"name": "c", "namespace": "n"}},
    }
    _, resource = printed(render(tmp_path, doc("a"), xr=xr))
    assert (resource["metadata"]["namespace"], resource["metadata"]["generateName"]) == ("a", "root-")
    assert list(resource["metadata"]["labels"].values()) == ["c", "n", "root"]


def test_what_waits_is_left_out_and_told_on_standard_error(tmp_path):
    result = render(tmp_path, NETWORK)
    assert len(printed(result)) == 2
    assert "waiting: subnet waits for status.id of net\n" in result.stderr


def test_observed_resources_keep_their_names_and_a_deletion_is_warned_of(tmp_path):
    live = [observed("net", status={"id": "n-1", **READY}), observed("subnet", status=READY), observed("old")]
    result = render(
        tmp_path, NETWORK, observed_resources=[{"apiVersion": "v1", "kind": "List", "items": live}]
    )
    xr, net, subnet = printed(result)
    assert xr["status"]["conditions"][0]["reason"] == "Available"
    assert (net["metadata"]["name"], subnet["spec"]) == ("shop-net", {"network": "n-1"})
    assert "Crossplane would delete: old" in result.stderr


def test_results_context_and_the_full_xr_are_added_on_request(tmp_path):
    template = "{{ debug('seen', context.a) }}{{ warn('careful') }}\n" + doc("a")
    file = write(tmp_path, "value.json", '{"from": "file"}')
    flags = [f"--context-files=a={file}", f"--context-files=b={file}", "--context-values=a=[1, x=y]"]
    xr, _, *results, context = printed(render(tmp_path, template, "-rcx", *flags))
    assert xr["spec"] == {"size": 2}
    assert {(r["kind"], r["step"], r["severity"]) for r in results} == {
        ("Result", "compose", "SEVERITY_NORMAL"),
        ("Result", "compose", "SEVERITY_WARNING"),
    }
    assert (context["fields"]["a"], context["fields"]["b"]) == ([1, "x=y"], {"from": "file"})


def test_colour_is_for_terminals_only(tmp_path):
    arguments = [
        "render",
        write(tmp_path, "xr.yaml", XR),
        write(tmp_path, "c.yaml", composition("{{ nope }}")),
    ]
    assert "\x1b[" in run(*arguments, color=True, env={"NO_COLOR": None}).stderr
    assert "\x1b[" not in run(*arguments).stderr
    assert "\x1b[" not in run(*arguments, color=True, env={"NO_COLOR": "1"}).stderr


def test_a_plain_render_imports_neither_grpc_nor_jsonschema(tmp_path):
    files = write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", composition(doc("é")))
    command = [sys.executable, "-X", "importtime", "-m", "fn_templating", "render", *files]
    done = subprocess.run(command, capture_output=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert imported & {"click", "grpc", "jsonschema"} == {"click"}
    assert "é".encode() in done.stdout


def test_a_condition_that_crossplane_reserves_is_not_shown(tmp_path):
    conditions = "conditions: [{type: UpToDate, status: 'True'}, {type: Mine, status: 'True'}]"
    given = step("") | {"input": go(meta_doc("ClaimConditions", conditions, GO))}
    shown = printed(render(tmp_path, [given]))[0]["status"]["conditions"]
    assert [condition["type"] for condition in shown] == ["Ready", "Mine"]
