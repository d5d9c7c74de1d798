"""Several steps of ours in one pipeline, and beside other functions."""

import pytest

from tests.harness import ENVIRONMENT, OURS, doc, go, go_doc, jinja, meta_doc, ready, run, thing

ID = "{{ resources.net.status.id }}"
WAITS = doc("net") + doc("a", f"spec: {{network: {ID} }}")
GUARD = "{% if resources.net.status.id %}\n" + doc("a") + "{% endif %}\n"
LIVE = {"metadata": {"name": "live"}, "spec": {"size": 1, "network": "last"}}


def another_function(key, **entry):
    return lambda sent: (
        sent["desired"].setdefault("resources", {}).update({key: {"resource": thing(), **entry}})
    )


def test_what_other_functions_desire_passes_through_untouched():
    desired = {
        "composite": {
            "resource": {"spec": {"a": None}},
            "ready": "READY_TRUE",
            "connectionDetails": {"a": "Yg=="},
        },
        "resources": {"theirs": {"resource": thing(spec={"a": [None, {}]}), "ready": "READY_FALSE"}},
    }
    assert (
        run([lambda sent: sent.update(desired=desired), ""], observed={"theirs": ready()}).response["desired"]
        == desired
    )


@pytest.mark.parametrize("later", [doc("b"), go(go_doc("b")), [another_function("b"), ""]])
def test_a_complete_step_does_not_hide_a_waiting_one(later):
    reply = run([WAITS, *(later if isinstance(later, list) else [later])])
    assert (reply.keys, reply.waiting) == (["b", "net"], run(WAITS).waiting)


def test_the_waits_of_all_steps_are_listed():
    reply = run([WAITS, doc("b", after="a"), doc("c", "spec: {{ desired.a.spec }}")])
    assert [f"{key} waits" in reply.waiting for key in "abc"] == [True] * 3
    assert reply.warnings == []


def test_an_earlier_step_may_wait_for_a_later_one():
    steps = [doc("a", f"spec: {ID}", after="net"), doc("net")]
    assert run(steps).keys == ["net"]
    assert run(steps, observed={"net": ready(id=1)}).waiting is None


def test_a_key_that_waits_in_an_earlier_step_is_taken():
    assert "already composes 'a'" in run([WAITS, doc("a")]).fatal


@pytest.mark.parametrize("later", [doc("a", merge="Replace"), go(go_doc("a"))])
def test_replacing_the_only_waiting_document_ends_the_wait(later):
    reply = run([WAITS, later], observed={"net": ready()})
    assert (reply.keys, reply.waiting, reply.xr_readiness) == (["a", "net"], None, None)


@pytest.mark.parametrize("later", [doc("b", "spec: 2"), go(go_doc("b", "spec: 2"))])
def test_a_later_document_replaces_a_kept_copy(later):
    reply = run([doc("net") + GUARD, later], observed={"a": LIVE, "b": LIVE})
    assert (reply.resources["a"], reply.resources["b"]["spec"]) == (thing(**LIVE), 2)
    assert "keeping a while" in reply.waiting


def test_a_kept_copy_does_not_count_as_desired_by_an_earlier_step():
    later = doc("b", "spec: {{ desired | list }}")
    assert run([doc("net") + GUARD, later], observed={"a": LIVE}).resources["b"]["spec"] == ["net"]


def test_a_patch_on_a_waiting_key_waits():
    steps = [WAITS, doc("a", "spec: {size: 2}", merge="Patch")]
    assert run(steps).keys == ["net"]
    assert run(steps, observed={"a": LIVE}).resources["a"]["spec"] == {"size": 2, "network": "last"}
    assert run(steps, observed={"net": ready(id=1)}).resources["a"]["spec"] == {"size": 2, "network": 1}


def test_a_patch_on_a_guarded_key_waits():
    steps = [doc("net") + GUARD, doc("a", "spec: {size: 2}", merge="Patch")]
    assert run(steps).keys == ["net"]
    assert run(steps, observed={"a": LIVE}).resources["a"]["spec"]["network"] == "last"


def test_a_patch_that_waits_holds_back_creation_and_keeps_live_values():
    steps = [another_function("a"), doc("net") + doc("a", f"spec: {{network: {ID} }}", merge="Patch")]
    assert run(steps).keys == ["net"]
    assert run(steps, observed={"a": LIVE}).resources["a"]["spec"] == {"network": "last"}


@pytest.mark.parametrize("observed", [{}, {"net": {}}], ids=["gone", "unready"])
@pytest.mark.parametrize(
    "steps",
    [[doc("net"), GUARD], [another_function("net"), GUARD], [GUARD, doc("net")], [GUARD, go(go_doc("net"))]],
    ids=["earlier", "another function's", "later", "later in Go"],
)
def test_a_guard_on_another_steps_resource_deletes_nothing(steps, observed):
    assert run(steps, observed={"a": LIVE, **observed}).keys == ["a", "net"]


def test_the_xr_does_not_wait_for_a_resource_that_a_later_step_calls_ready():
    steps = [GUARD, doc("net", ready="true") + doc("b", ready="true")]
    reply = run(steps, observed={"net": {"spec": {"forProvider": {}}, "status": {"up": 1}}, "b": {}})
    assert (reply.keys, reply.waiting, reply.xr_readiness) == (["b", "net"], None, None)


def test_a_guard_on_what_an_earlier_step_left_out_deletes_nothing():
    guard = "{% if desired.a %}\n" + doc("b") + "{% endif %}"
    assert run([WAITS, guard], observed={"b": LIVE}).keys == ["b", "net"]


@pytest.mark.parametrize(("key", "read"), [("ids", "context.ids.net"), (ENVIRONMENT, "environment.net")])
def test_a_context_that_waits_makes_its_readers_wait_and_holds_deletions(key, read):
    first = doc("net") + meta_doc("Context", f"data: {{{key}: {{net: {ID}, size: 2}} }}")
    second = doc("b", f"spec: {{{{ {read} }}}}") + f"{{% if {read} %}}\n" + doc("a") + "{% endif %}"
    reply = run([first, second], observed={"a": LIVE})
    assert (reply.keys, reply.context[key]) == (["a", "net"], {"size": 2})
    assert "b, the template wait for context" in reply.waiting


def test_notes_between_steps_are_not_part_of_the_context_that_templates_see():
    assert run([WAITS, doc("b", "spec: {{ context }}")], context={"a": 1}).resources["b"]["spec"] == {"a": 1}


def test_a_step_that_fetches_keeps_the_waits_of_earlier_steps_and_leaves_none_of_its_own():
    fetching = doc("b", "spec: {{ lookup('v1', 'Node', labels={'a': 'b'}) }}")
    assert run([WAITS, fetching, "# nothing"]).waiting == run(WAITS).waiting
    reply = run([fetching, "# nothing"], observed={"old": LIVE})
    assert (reply.keys, reply.waiting, reply.xr_readiness) == (["b"], None, None)


def test_two_equal_steps_do_not_take_each_other_for_a_repeated_call():
    fetching = meta_doc("Context", "data: {n_: {{ lookup('v1', 'Node', labels={'a': 'b'}) | length }} }")
    assert run([WAITS, fetching, fetching]).waiting == run(WAITS).waiting


@pytest.mark.parametrize(("stated", "keys"), [("READY_TRUE", ["a", "net"]), ("READY_FALSE", ["net"])])
def test_after_follows_the_readiness_that_an_earlier_function_gave(stated, keys):
    observed = {"net": {} if stated == "READY_TRUE" else ready()}
    assert run([another_function("net", ready=stated), doc("a", after="net")], observed=observed).keys == keys


def test_a_patch_keeps_the_readiness_that_an_earlier_function_gave():
    steps = [another_function("a", ready="READY_FALSE"), doc("a", "spec: 1", merge="Patch")]
    assert run(steps, observed={"a": ready()}).readiness == {"a": False}


def test_reports_of_two_steps_share_the_status():
    steps = [jinja(doc(key) + f"{{{{ debug('{key}', 1) }}}}", debug=True) for key in "ab"]
    report = run(steps).status["debug"]
    assert (report["values"], sorted(report["resources"])) == ({"a": 1, "b": 1}, ["a", "b"])


@pytest.mark.parametrize("notes", ["text", [1], [{"waiting": 1}], {}])
def test_damaged_notes_are_fatal(notes):
    assert "context" in run(doc("a"), context={f"{OURS}/steps": notes}).fatal


def test_a_kept_copy_that_another_function_replaced_is_that_functions_resource():
    steps = [GUARD, another_function("theirs")]
    observed = {"net": {}, "theirs": LIVE}
    assert run([*steps, doc("net", ready="true")], observed=observed).keys == ["net", "theirs"]


def test_an_edit_of_a_waiting_step_does_not_leave_rendered_behind():
    shown = run([doc("b"), WAITS], {"compositionRevisionRef": {"name": "first"}}).conditions["Rendered"]
    xr = {"status": {"conditions": [shown | {"status": "False"}]}}
    for edited in ([doc("b"), WAITS + doc("c")], [doc("b") + WAITS]):
        spec = {"compositionRevisionRef": {"name": "second"}}
        assert run(edited, spec, xr=xr, observed={"net": ready(id=1)}).waiting is None
