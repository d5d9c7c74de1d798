"""A converted step keeps its settings, and its place among the other steps of its pipeline."""

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import without
from fn_templating.devtools.simulator.compose import render
from fn_templating.devtools.simulator.requirements import Store
from tests.devtools.convert.go.parts import META, thing
from tests.devtools.convert.kit import DB, HEAD, assert_same, convert, go_composition, go_step
from tests.devtools.kit import cluster
from tests.devtools.kit import thing as named


def test_a_key_of_an_earlier_step_is_still_replaced():
    steps = go_step(thing('"a"') + "x: 1"), go_step(thing('"a"') + thing('"b"'), "second")
    assert_same(*steps)
    assert convert(go_composition(*steps)).text.count("merge: Replace") == 1


def test_a_later_step_still_finds_required_resources_in_the_context():
    wanted = "{apiVersion: v1, kind: ConfigMap, matchLabels: {app: shop}}"
    asks = f"{META}kind: ExtraResources\nrequirements:\n  m: {wanted}"
    reads = '{{ range getExtraResourcesFromContext . "m" }}\n' + thing(".resource.data.owner") + "{{ end }}"
    assert_same(go_step(asks), go_step(reads, "second"))


def test_an_unready_required_resource_holds_only_what_a_later_step_makes_of_it():
    asks = f"{META}kind: ExtraResources\nrequirements:\n  m: {{apiVersion: a/v1, kind: Db, matchName: d}}"
    reads = (
        '{{ range getExtraResourcesFromContext . "m" }}{{ if .resource.status.id }}\n'
        + thing('"user"')
        + "\n{{ end }}{{ end }}"
    )
    text = convert(go_composition(go_step(asks), go_step(reads, "second"))).text
    steps = [step | {"credentials": []} for step in load_all(text)[0]["spec"]["pipeline"]]
    played = cluster(*steps, objects=[named("d", "Db", "a/v1", status={"id": "1"})])
    assert played.reconcile().created == ["user"]
    played.resources["old"] = played.resources["user"] | {"kind": "Old"}
    played.objects = {name: without(one, "status") for name, one in played.objects.items()}
    assert list(
        render(played.pipeline, played.xr, played.resources, Store(played.objects.values())).resources
    ) == ["user"]


def test_the_ready_annotation_still_counts():
    assert_same(
        thing('"db"').replace("a/v1", DB["apiVersion"]).replace("B", "Db")
        + '    gotemplating.fn.crossplane.io/ready: "False"\n'
    )


def test_custom_delimiters_are_kept():
    step = go_step(
        HEAD.replace("{{", "[[").replace("}}", "]]") + '  a: "{{ x }} [[ $spec.size ]]"\n',
        delims={"left": "[[", "right": "]]"},
    )
    assert_same(step)


@pytest.mark.parametrize("second", [thing('"b"'), thing("$spec.region")])
def test_several_templates_may_share_variables(second):
    assert_same(go_step({"inline": {"templates": [HEAD, second]}}))
