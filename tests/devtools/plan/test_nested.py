"""Planning an XR together with the XRs that it composes."""

from tests.devtools.kit import (
    doc,
    xr_status,
)
from tests.devtools.plan.kit import DB, NET, app, composed, found, named, nested


def test_a_nested_xr_takes_its_resources_with_it(tmp_path):
    assert found(tmp_path, "{# #}", nested()) == [("deleted", "shop-net"), ("deleted", "net-vpc")]


def test_a_changed_nested_xr_runs_its_live_composition_or_is_unknown(tmp_path):
    template = doc("net", "spec: {size: 2}", "XNet")
    assert found(tmp_path, template, [*nested(), NET]) == [("deleted", "net-vpc"), ("changed", "shop-net")]
    assert found(tmp_path, template, nested()) == [("unknown", "shop-net"), ("changed", "shop-net")]


def test_a_childs_new_status_can_make_its_parent_delete(tmp_path):
    net = doc("net", "spec: {size: 1}", "XNet")
    parent = named(
        "app", net + "{% if not resources.net.status.shared | default(false) %}\n" + DB + "{% endif %}"
    )
    child = named("net", doc("vpc") + xr_status("{shared: true}").replace("XApp", "XNet"), kind="XNet")
    _, net, vpc = nested()
    objects = [*app("shop", net, composed("shop", "db", spec={"size": 1})), vpc]
    assert ("deleted", "shop-db") in found(tmp_path, child, [*objects, parent])
    assert ("unknown", "shop-net") in found(tmp_path, child, objects)


def test_a_nested_xr_that_is_moved_to_an_unknown_composition_is_unknown(tmp_path):
    template = doc("net", "spec: {size: 1, crossplane: {compositionRef: {name: elsewhere}}}", "XNet")
    assert ("unknown", "shop-net") in found(tmp_path, template, [*nested(), NET])
