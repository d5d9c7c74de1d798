"""A step that switches the Composition."""

import pytest

from tests.cli.test_test import assert_passes, play
from tests.devtools.kit import API, NETWORK, composition, doc, operation, other_step, run, write

SETTLE = "- {simulate: true, expect: {ready: true}}\n"
UNCHANGED = "expect: {created: [], changed: [], deleted: []}"
RENAMED = NETWORK.replace("'subnet'", "'renamed'")


def named(name, template, kind="XApp"):
    made = composition(template) | {"metadata": {"name": name}}
    made["spec"]["compositeTypeRef"] = {"apiVersion": API, "kind": kind}
    return made


def test_an_upgrade_that_deletes_fails(tmp_path):
    write(tmp_path, "new.yaml", composition(RENAMED))
    result = play(tmp_path, SETTLE + "- {composition: new.yaml, expect: {created: [renamed]}}")
    assert result.exit_code == 1
    assert "deleted: not expected: subnet" in result.stdout


def test_an_upgrade_that_takes_over_passes_and_lasts(tmp_path):
    kept = RENAMED.replace("'renamed'", "renamed, templating.fn.crossplane.io/previous-name: subnet")
    write(
        tmp_path, "new.yaml", composition(kept + "{% if xr.spec.size > 2 %}\n" + doc("extra") + "{% endif %}")
    )
    steps = f"""
- {{composition: new.yaml, {UNCHANGED}}}
- {{xr: {{spec: {{size: 3}}}}, expect: {{created: [extra]}}}}
- {{composition: composition.yaml, expect: {{deleted: [extra]}}}}
"""
    assert_passes(play(tmp_path, SETTLE + steps, "--outages"))


def test_a_step_to_skip_may_be_in_either_version(tmp_path):
    write(tmp_path, "old.yaml", composition(NETWORK, other_step("old")))
    write(tmp_path, "new.yaml", composition(NETWORK, other_step("new")))
    head = "composition: old.yaml\nxr: xr.yaml\nskipSteps: [old, new]\n"
    steps = SETTLE + f"- {{composition: new.yaml, {UNCHANGED}}}"
    assert_passes(play(tmp_path, steps, head=head))
    assert play(tmp_path, steps, head=head.replace("new]", "new, typo]")).exit_code == 1


def test_compositions_are_replaced_by_name_at_any_depth(tmp_path):
    parent = doc("child", kind="XChild")
    write(tmp_path, "parent.yaml", named("parent", parent))
    write(tmp_path, "old.yaml", named("child", doc("a"), "XChild"))
    write(tmp_path, "new.yaml", named("child", doc("b"), "XChild"), named("parent", parent + doc("more")))
    head = "composition: parent.yaml\ncompositions: old.yaml\nxr: xr.yaml\n"
    steps = "- {compositions: new.yaml, expect: {created: [child/b, more], deleted: [child/a]}}"
    assert_passes(play(tmp_path, SETTLE + steps, head=head))


def test_in_a_project_the_scenarios_version_wins(tmp_path):
    write(tmp_path, "fn-templating.yaml", "")
    write(tmp_path / "apis", "app.yaml", named("app", doc("new")))
    write(tmp_path, "old.yaml", named("app", doc("old")))
    steps = "- expect: {keys: [old]}\n- {compositions: apis, expect: {created: [new], deleted: [old]}}"
    assert_passes(play(tmp_path, steps, head="compositions: old.yaml\nxr: xr.yaml\n"))


def test_a_secret_of_the_new_version_is_hidden(tmp_path):
    secret = doc("auth", "stringData: {p: {{ password('auth', 'p') }} }", "Secret", "v1")
    write(tmp_path, "new.yaml", composition(secret + doc("user", "spec: {p: {{ password('auth', 'p') }} }")))
    steps = "- {composition: new.yaml, expect: {deleted: [net, subnet], resources: {user: {spec: {p: a}}}}}"
    assert "is not shown since it is secret" in play(tmp_path, SETTLE + steps).stdout


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("composition: missing.yaml", "app.test.yaml:5: cannot read"),
        ("composition: xr.yaml", "expected a Composition, found kind XApp"),
        ("composition: other.yaml", "compositeTypeRef.kind is XOther"),
        ("composition: []", "one Composition"),
        ("compositions: xr.yaml", "app.test.yaml:5: compositions names no Composition"),
    ],
)
def test_what_cannot_be_switched_to_is_refused(tmp_path, field, message):
    write(tmp_path, "other.yaml", named("other", NETWORK, "XOther"))
    result = play(tmp_path, SETTLE + f"- {{{field}, {UNCHANGED}}}")
    assert result.exit_code == 1
    assert message in result.stdout


def test_an_operation_has_no_composition_to_switch(tmp_path):
    steps = [{"composition": "new.yaml", "expect": {"keys": []}}]
    write(tmp_path, "op.test.yaml", {"operation": operation(""), "steps": steps})
    assert "does not apply to an Operation" in run("test", tmp_path).stdout
