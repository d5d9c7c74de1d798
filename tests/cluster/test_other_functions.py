"""Pipelines that have real functions beside ours, and a move from function-go-templating and back."""

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import conditions_of, patched
from tests.cluster import programs
from tests.cluster.composite import assert_unwritten
from tests.cluster.examples import composition_of, created
from tests.devtools.kit import run, write

pytestmark = pytest.mark.usefixtures("only_real", "examples")

AUTO_READY = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}


def with_steps(composition, *steps):
    return patched(composition, {"spec": {"pipeline": list(steps)}})


def test_a_patch_of_patch_and_transform_applies_and_outlasts_an_outage(crossplane, namespace):
    programs.needed("FUNCTION_PATCH_AND_TRANSFORM")
    composite = created(crossplane, namespace, "patch-and-transform", tier="web")
    composite.settle()
    assert composite.resources().keys() == {"vpc"}
    composite.converge()
    before = composite.resources()["security-group"]
    assert before["spec"]["forProvider"]["tags"] == {"tier": "web"}
    composite.lose_status("vpc")
    composite.settle()
    assert_unwritten(before, composite.resources()["security-group"])
    composite.edit(tier="data")
    composite.settle()
    edited = composite.resources()["security-group"]["spec"]["forProvider"]
    assert edited == before["spec"]["forProvider"] | {"tags": {"tier": "data"}}


@pytest.mark.parametrize("readiness", ["Auto", "None"])
@pytest.mark.parametrize("example", ["folders", "network"])
def test_auto_ready_does_not_make_an_xr_ready_while_a_resource_waits(
    crossplane, namespace, example, readiness
):
    programs.needed("FUNCTION_AUTO_READY")
    composition = composition_of(example)
    (ours,) = composition["spec"]["pipeline"]
    ours["input"]["readiness"] = readiness
    composite = created(crossplane, namespace, example, with_steps(composition, ours, AUTO_READY))
    composite.settle()
    (first,) = composite.resources()
    available = {"type": "Ready", "status": "True", "reason": "Available"}
    composite.set_status(first, {"conditions": [available | {"lastTransitionTime": "2030-01-01T00:00:00Z"}]})
    composite.settle()
    assert (composite.resources().keys(), composite.ready) == ({first}, False)
    composite.converge()


def test_a_move_from_go_templating_to_jinja_and_back_writes_to_no_resource(crossplane, namespace, tmp_path):
    programs.needed("FUNCTION_GO_TEMPLATING")
    programs.needed("FUNCTION_AUTO_READY")
    ours = composition_of("go-template")
    (go,) = ours["spec"]["pipeline"]
    theirs = with_steps(ours, go | {"functionRef": {"name": "function-go-templating"}}, AUTO_READY)
    converted = run("convert", write(tmp_path, "composition.yaml", ours))
    assert converted.exit_code == 0, converted.output
    (jinja,) = load_all(converted.stdout)
    assert jinja["spec"]["pipeline"][0]["input"]["kind"] == "Template"

    composite = created(crossplane, namespace, "go-template", theirs)
    composite.converge()
    before = [composite.resources(), composite.status, composite.ready]
    for composition in (with_steps(ours, go, AUTO_READY), ours, jinja, theirs):
        composite.use(composition)
        composite.settle()
        after = [composite.resources(), composite.status, composite.ready]
        assert_unwritten(before, after)
    # Crossplane never removes a condition that a function has set.
    assert "Rendered" in {condition["type"] for condition in conditions_of(composite.xr)}
