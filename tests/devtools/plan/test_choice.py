"""Which XRs are planned, and with which Composition."""

import pytest

from fn_templating.devtools.manifests.objects import (
    patched,
    reference,
)
from fn_templating.devtools.plan.dump import Dump
from tests.devtools.kit import (
    doc,
    thing,
    write,
)
from tests.devtools.plan.kit import DB, app, composed, found, named, plan


def test_xrs_that_the_change_does_not_reach_are_listed_or_left_out(tmp_path):
    objects = [
        *app("paused", metadata={"annotations": {"crossplane.io/paused": "true"}}),
        *app("pinned", compositionUpdatePolicy="Manual", compositionRevisionRef={"name": "app-1"}),
        *app("other", uses="another"),
    ]
    assert found(tmp_path, doc("new"), objects) == [("not affected", "paused"), ("not affected", "pinned")]


@pytest.mark.parametrize(
    ("selector", "names"),
    [("t=a", "a"), ("t!=a", "bc"), ("t in (a, b),t notin (b)", "a"), ("t", "ab"), ("!t", "c")],
)
def test_a_selector_chooses_xrs(tmp_path, selector, names):
    objects = [
        *app("a", metadata={"labels": {"t": "a"}}),
        *app("b", metadata={"labels": {"t": "b"}}),
        *app("c"),
    ]
    assert found(tmp_path, "{# #}", objects, "-l", selector) == [("deleted", f"{name}-db") for name in names]


def test_a_renamed_composition_fails_the_gate(tmp_path):
    assert found(tmp_path, named("app-2", DB), app("shop")) == [("unknown", "shop")]
    assert found(tmp_path, named("app-2", DB), [*app("shop"), named("app-2", DB)]) == []
    write(tmp_path, "apis/app.yaml", named("app", DB))
    write(tmp_path, "fn-templating.yaml", "")
    assert found(tmp_path, named("app-2", DB), app("shop")) == []


def test_a_composition_that_is_not_planned_is_named(tmp_path):
    result = plan(tmp_path, DB, [*app("a"), *app("b", uses="gone")], "--fail-on=change")
    assert (result.exit_code, "use the Composition gone are not planned" in result.stderr) == (0, True)


def test_two_compositions_of_one_name_are_refused(tmp_path):
    result = plan(tmp_path, "{# #}", app("shop"), write(tmp_path, "other.yaml", named("app", DB)))
    assert (result.exit_code, "is named app too" in result.stderr) == (1, True)


def test_a_namespace_chooses_the_xrs_below_a_claimed_one(tmp_path):
    labels = {"labels": {"crossplane.io/claim-namespace": "team"}}
    xr = thing("inner", "XApp", metadata=labels, spec={"resourceRefs": [reference(composed("inner", "db"))]})
    objects = [xr, composed("inner", "db")]
    assert found(tmp_path, "{# #}", objects, "-n", "team") == [("deleted", "inner-db")]
    assert found(tmp_path, "{# #}", objects, "-n", "other") == []


def test_xrs_are_found_before_their_new_version_is_served(tmp_path, monkeypatch):
    select = Dump.select
    monkeypatch.setattr(Dump, "select", lambda *given: [] if given[1].endswith("/v2") else select(*given))
    new = patched(named("app", "{# #}"), {"spec": {"compositeTypeRef": {"apiVersion": "example.org/v2"}}})
    assert found(tmp_path, new, [*app("shop"), named("app", DB)]) == [("deleted", "shop-db")]
