"""Composed XRs, rendered in turn."""

import pytest

from fn_templating.devtools.manifests.compositions import chosen_for
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, patched
from tests.devtools.kit import (
    XR,
    composition,
    doc,
    documents,
    fields,
    printed,
    render,
    run,
    thing,
    write,
    xrd,
)


def composing(kind, template, name=None, labels=None):
    metadata = {"name": name or kind.lower(), "labels": labels or {}}
    return patched(
        composition(template), {"metadata": metadata, "spec": {"compositeTypeRef": {"kind": kind}}}
    )


def status_of(kind, status):
    return f"---\napiVersion: example.org/v1\nkind: {kind}\nstatus: {status}\n"


def keys(objects):
    return [one["metadata"]["annotations"][KEY_ANNOTATION] for one in objects[1:]]


PARENT = doc("net", "spec: {size: {{ xr.spec.size }} }", "XNet") + doc(
    "app", "spec: {network: {{ resources.net.status.id }} }"
)
NET = composing(
    "XNet",
    doc("vpc", "spec: {size: {{ xr.spec.size }} }")
    + "{% if xr.spec.size > 1 %}\n"
    + doc("app", "spec: {vpc: {{ resources.vpc.status.id }} }")
    + "{% endif %}\n"
    + status_of("XNet", "{id: {{ resources.vpc.status.id }} }"),
)


def test_a_childs_status_reaches_its_parent(tmp_path):
    _, app, net, nested_app, vpc = printed(
        render(tmp_path, PARENT, "--simulate", "--yaml", compositions=[NET])
    )
    assert app["spec"] == {"network": "net-vpc-id"}
    assert nested_app["spec"] == {"vpc": "net-vpc-id"}
    assert vpc["metadata"]["ownerReferences"][0]["kind"] == net["kind"]
    assert vpc["metadata"]["labels"] == {"crossplane.io/composite": "shop"}


def test_plain_render_goes_one_pass_deep_into_every_xr(tmp_path):
    result = render(tmp_path, PARENT, compositions=[NET])
    assert keys(printed(result)) == ["net", "vpc"]
    assert "net/app waits for status.id of net/vpc" in result.stderr


def test_the_graph_draws_resources_below_their_xr(tmp_path):
    assert render(tmp_path, PARENT, "--graph", compositions=[NET]).stdout.splitlines() == [
        "XApp shop",
        "└── net (XNet)",
        "    ├── app (Thing)",
        "    └── net/vpc (Thing)",
        "        └── net/app (Thing)",
    ]


def test_a_field_that_the_child_never_writes_is_not_made_up(tmp_path):
    result = render(tmp_path, PARENT.replace("status.id", "status.idd"), "--simulate", compositions=[NET])
    assert result.exit_code == 1
    assert "app waits for status.idd of net: the Composition of net has not written it" in result.stderr


@pytest.mark.parametrize("flags", [(), ("--simulate",), ("--graph",)])
def test_a_childs_fault_names_the_child(tmp_path, flags):
    broken = composing("XNet", doc("vpc", "spec: {size: {{ xr.spec.sise }} }"))
    result = render(tmp_path, PARENT, *flags, compositions=[broken])
    assert result.exit_code == 1
    assert "xr.spec.sise is absent" in result.stderr
    assert "in the composed XR net" in result.stderr


def test_a_childs_fault_may_pass(tmp_path):
    parent = doc("net", "spec: {size: {{ resources.a.status.id | default(0) }} }", "XNet") + doc("a")
    child = composing("XNet", "{% if not xr.spec.size %}{{ fail('too soon') }}{% endif %}\n" + doc("vpc"))
    parent += doc("b", "spec: {a: {{ resources.a.status.id }} }")
    assert render(tmp_path, parent, compositions=[child]).exit_code == 1
    assert "The XR is ready" in render(tmp_path, parent, "--simulate", compositions=[child]).stdout


def test_endless_nesting_is_refused(tmp_path):
    endless = composing("XNet", doc("a", kind="XNet") + doc("b", kind="XNet"))
    assert "nested more than 10 deep" in render(tmp_path, PARENT, "--simulate", compositions=[endless]).stderr


def test_a_child_gets_the_defaults_of_its_xrd(tmp_path):
    definition = xrd(spec=fields(size={"type": "integer", "default": 7}))
    definition = patched(definition, {"metadata": {"name": "xnets"}, "spec": {"names": {"kind": "XNet"}}})
    *_, vpc = printed(render(tmp_path, doc("net", "spec: {}", "XNet"), compositions=[NET, definition]))
    assert vpc["spec"] == {"size": 7}


def test_a_legacy_childs_connection_details_reach_its_parent(tmp_path):
    parent = doc("net", "spec: {writeConnectionSecretToRef: {name: net, namespace: x}}", "XNet")
    parent += doc("app", "spec: {host: {{ connection('net').host }} }")
    details = (
        "{apiVersion: meta.templating.fn.crossplane.io/v1alpha1, kind: ConnectionDetails, data: {host: h1}}"
    )
    result = render(tmp_path, parent, "--simulate", "--yaml", compositions=[composing("XNet", details)])
    assert printed(result)[1]["spec"] == {"host": "h1"}


@pytest.mark.parametrize(
    ("spec", "definition", "name"),
    [
        ({"compositionRef": {"name": "b"}}, {"defaultCompositionRef": {"name": "a"}}, "b"),
        ({"crossplane": {"compositionSelector": {"matchLabels": {"tier": "b"}}}}, {}, "b"),
        ({}, {"defaultCompositionRef": {"name": "a"}}, "a"),
        ({"compositionRef": {"name": "b"}}, {"enforcedCompositionRef": {"name": "a"}}, "a"),
    ],
)
def test_a_composition_is_chosen_as_crossplane_chooses(spec, definition, name):
    candidates = documents(*(composing("XApp", "x", one, {"tier": one}) for one in "ab"))
    definitions = Definitions(documents(patched(xrd(), {"spec": definition})))
    assert chosen_for(XR | {"spec": spec}, candidates, definitions).data["metadata"]["name"] == name
    assert chosen_for(thing("other"), candidates, definitions) is None


def test_a_choice_that_crossplane_would_make_at_random_is_refused(tmp_path):
    result = render(tmp_path, PARENT, compositions=[NET, composing("XNet", doc("vpc"), "other")])
    assert "several Compositions fit this XR" in result.stderr
    assert "in the composed XR net" in result.stderr


def play(folder, *steps, flags=()):
    write(folder, "nested/net.yaml", NET)
    scenario = {"composition": composition(PARENT), "xr": XR, "steps": list(steps)}
    return run("test", write(folder, "a.test.yaml", scenario), "--compositions", folder / "nested", *flags)


def test_a_scenario_reaches_nested_resources_by_path(tmp_path):
    result = play(
        tmp_path,
        {"expect": {"keys": ["net"], "created": ["net", "net/vpc"], "waiting": ["app"]}},
        {
            "status": {"net/vpc": {"id": "vpc-1"}},
            "expect": {"resources": {"app": {"spec": {"network": "vpc-1"}}, "net/app": {"kind": "Thing"}}},
        },
        {"ready": ["app", "net/app", "net/vpc"], "expect": {"ready": True}},
        flags=["--outages"],
    )
    assert result.exit_code == 0, result.output


def test_a_nested_deletion_fails_a_scenario_that_does_not_expect_it(tmp_path):
    settle = {"simulate": True, "expect": {"ready": True}}
    result = play(tmp_path, settle, {"xr": {"spec": {"size": 1}}, "expect": {"ready": True}})
    assert "deleted: not expected: net/app" in result.output


def test_a_scenario_can_play_a_child_by_hand(tmp_path):
    by_hand = {"ready": ["net"], "status": {"net": {"id": "mine"}}}
    expect = {"unready": ["app"], "resources": {"app": {"spec": {"network": "mine"}}}}
    result = play(tmp_path, {"expect": {"keys": ["net"]}}, by_hand | {"expect": expect})
    assert result.exit_code == 0, result.output


def test_the_simulated_yaml_can_be_given_back_as_observed(tmp_path):
    settled = render(tmp_path, PARENT, "--simulate", "--yaml", compositions=[NET]).stdout
    result = render(tmp_path, PARENT, "--diff", compositions=[NET], observed_resources=[settled])
    assert result.stdout == "0 created, 0 changed, 0 deleted, 4 unchanged\n"
    assert "waits" not in result.stderr
    alone = render(tmp_path, PARENT, observed_resources=[settled])
    assert printed(alone)[1]["spec"] == {"network": "net-vpc-id"}
    assert "would delete" not in alone.stderr
