"""What a plan finds, and which findings fail its gates."""

import random

import pytest

from fn_templating.devtools.manifests.objects import (
    patched,
)
from fn_templating.devtools.simulator.pipeline import Pipeline
from tests import harness
from tests.devtools.kit import (
    API,
    crd,
    doc,
    fields,
    step,
    write,
    xr_status,
)
from tests.devtools.plan.kit import DB, app, composed, found, named, plan


@pytest.mark.parametrize(
    ("template", "statuses"),
    [
        (DB, [0, 0, 0]),
        (DB + doc("new"), [0, 0, 1]),
        (doc("db"), [0, 0, 1]),
        ("", [0, 1, 1]),
        ("{{ fail('no') }}", [1, 1, 1]),
    ],
)
def test_the_exit_status_follows_the_gate(tmp_path, template, statuses):
    gates = [(), ("--fail-on=delete",), ("--fail-on=change",)]
    assert [plan(tmp_path, template or "{# #}", app("shop"), *gate).exit_code for gate in gates] == statuses


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_keys_that_go_are_deleted(tmp_path, seed):
    chance = random.Random(seed)
    live = {name: chance.sample("abcdef", chance.randint(1, 6)) for name in ("x", "y", "z")}
    wanted = chance.sample("abcdef", 3)
    objects = [
        one for name, keys in live.items() for one in app(name, *(composed(name, key) for key in keys))
    ]
    chance.shuffle(objects)
    deleted = {
        name for verb, name in found(tmp_path, "".join(map(doc, wanted)), objects) if verb == "deleted"
    }
    assert deleted == {f"{name}-{key}" for name, keys in live.items() for key in keys if key not in wanted}


def test_a_rename_suggests_previous_name(tmp_path):
    assert "previous-name: db" in plan(tmp_path, doc("main", "spec: {size: 1}"), app("shop")).stdout


@pytest.mark.parametrize("is_protected", [False, True])
def test_only_the_closest_of_the_resources_that_go_is_taken_for_renamed(tmp_path, is_protected):
    primary = composed("shop", "primary", spec={"size": 1})
    if is_protected:
        primary = patched(primary, {"metadata": {"annotations": {f"{harness.OURS}/protect": "true"}}})
    replica = composed("shop", "replica", spec={"source": "primary"})
    shown = plan(tmp_path, doc("main", "spec: {size: 1}"), app("shop", primary, replica)).stdout
    assert "DELETED replica" in shown
    assert "previous-name: replica" not in shown
    assert ("previous-name: primary" in shown) != is_protected


def test_a_resource_that_is_deleted_and_comes_back_is_replaced(tmp_path):
    template = "{% if xr.status.seen | default(false) %}\n" + DB + "{% endif %}\n"
    given = step(template + xr_status("{seen: true}"))
    given["input"]["outages"] = "Follow"
    assert ("replaced", "shop-db") in found(tmp_path, named("app", given), app("shop"))


def test_a_deletion_that_follows_a_new_resources_readiness_fails_the_gate(tmp_path):
    template = doc("new", kind="Other") + "{% if resources.new is not ready %}\n" + DB + "{% endif %}"
    assert found(tmp_path, template, app("shop")) == [("unknown", "shop-db"), ("created", "new")]
    assert plan(tmp_path, template, app("shop"), "--fail-on=delete").exit_code == 1


def test_a_template_that_never_settles_fails(tmp_path):
    template = DB + xr_status("{count: {{ (xr.status.count | default(0)) + 1 }} }")
    assert "never settles" in plan(tmp_path, template, app("shop")).stdout


def test_a_go_template_is_planned(tmp_path):
    source = harness.go(harness.go_doc("db", "spec: {size: {{ .observed.composite.resource.spec.size }} }"))
    objects = app("shop", composed("shop", "db", spec={"size": 1}), composed("shop", "old"))
    assert found(tmp_path, named("app", step("") | {"input": source}), objects) == [("deleted", "shop-old")]


def test_a_key_that_another_function_gives_to_a_new_kind_is_replaced(tmp_path, monkeypatch):
    ours = Pipeline.run

    def with_another_kind(*arguments):
        done = ours(*arguments)
        done.resources["db"] = {"apiVersion": API, "kind": "Other"}
        return done

    monkeypatch.setattr(Pipeline, "run", with_another_kind)
    assert found(tmp_path, "{# #}", app("shop")) == [("replaced", "shop-db")]


def test_a_deletion_is_named_even_if_an_apply_is_refused(tmp_path):
    write(tmp_path, "crd.yaml", crd("Other", "Namespaced", spec=fields()))
    write(tmp_path, "fn-templating.yaml", {"crds": "crd.yaml"})
    template = doc("new", "spec: {undeclared: 1}", "Other")
    assert found(tmp_path, template, app("shop")) == [("failing", "shop"), ("deleted", "shop-db")]


@pytest.mark.parametrize(
    ("live", "field"),
    [
        ({"spec": {"backups": True}}, "spec.backups"),
        ({"metadata": {"labels": {"team": "a"}}}, "metadata.labels.team"),
        ({"metadata": {"uid": "1", "annotations": {"crossplane.io/external-name": "x"}}}, None),
    ],
)
def test_without_managed_fields_a_field_that_may_be_removed_fails_the_gate(tmp_path, live, field):
    db = patched(composed("shop", "db", spec={"size": 1}), live)
    blind = app("shop", patched(db, {"metadata": {"managedFields": None}}))
    result = plan(tmp_path, DB, blind, "--fail-on=change")
    assert (result.exit_code, f"they are removed: {field}\n" in result.stdout) == (bool(field),) * 2
    assert plan(tmp_path, DB, blind, "--fail-on=delete").exit_code == 0
    assert found(tmp_path, DB, app("shop", db)) == []
