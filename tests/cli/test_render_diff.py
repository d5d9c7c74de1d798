"""render --diff."""

from tests.devtools.kit import API, READY, XR, doc, observed, render, thing, xr_status


def owning(spec):
    entry = {
        "manager": "apiextensions.crossplane.io/composed/0a",
        "operation": "Apply",
        "fieldsV1": {"f:spec": spec},
    }
    return {"managedFields": [entry], "uid": "u-1", "resourceVersion": "7"}


def edits(result):
    return [line.strip() for line in result.stdout.splitlines() if line.startswith(("  +", "  -"))]


def test_diff_shows_what_is_created_changed_and_deleted_but_not_what_others_filled_in(tmp_path):
    live = [
        observed(
            "a",
            owning({"f:size": {}, "f:dropped": {}}),
            spec={"size": 1, "dropped": 1, "zone": "z"},
            status=READY,
        ),
        observed("same", owning({"f:size": {}}), spec={"size": 2, "zone": "z"}),
        observed("old"),
    ]
    template = doc("a", "spec: {size: 2}") + doc("same", "spec: {size: 2}") + doc("new")
    result = render(tmp_path, template, "--diff", observed_resources=live)
    assert edits(result)[:3] == ["-  dropped: 1", "-  size: 1", "+  size: 2"]
    assert [line for line in result.stdout.splitlines() if line[:1].strip()] == [
        "changed a (Thing shop-a)",
        "created new (Thing)",
        "DELETED old (Thing shop-old)",
        "1 created, 1 changed, 1 deleted, 1 unchanged",
    ]
    assert (result.exit_code, result.stderr) == (0, "")


def test_diff_without_managed_fields_compares_what_is_desired_and_says_so(tmp_path):
    live = observed("a", spec={"zone": "z", "containers": [{"name": "c", "image": "i:1", "pull": "Always"}]})
    result = render(
        tmp_path,
        doc("a", "spec: {containers: [{name: c, image: 'i:2'}]}"),
        "--diff",
        observed_resources=[live],
    )
    assert edits(result) == ["-  - image: i:1", "+  - image: i:2"]
    assert "--show-managed-fields" in result.stderr
    assert "may change a (Thing shop-a)" in result.stdout
    assert "they are removed: spec.containers[0].pull, spec.zone\n" in result.stdout
    assert result.stdout.endswith("1 changed, 0 deleted, 1 may change, 0 unchanged\n")


def test_diff_compares_the_status_with_that_of_the_xr_among_the_observed_resources(tmp_path):
    live = [XR | {"status": {"same": 1, "edited": 1}}, observed("a")]
    result = render(tmp_path, doc("a") + xr_status("{same: 1, edited: 2}"), "--diff", observed_resources=live)
    assert "status.edited changed: 1 -> 2" in result.stdout
    assert "status.same" not in result.stdout


def test_diff_warns_when_the_export_of_observed_resources_is_empty(tmp_path):
    assert "holds no resource" in render(tmp_path, doc("a"), "--diff", observed_resources=[""]).stderr


def test_diff_hides_secret_values_wherever_the_secret_is(tmp_path):
    template = doc("s", "stringData: {same: abc, other: hunter2}", "Secret", "v1") + doc(
        "wrapped", "spec: {manifest: {apiVersion: v1, kind: Secret, stringData: {k: hunter2}}}"
    )
    live = observed("s", kind="Secret", api_version="v1", data={"same": "YWJj", "other": "b2xk"})
    result = render(tmp_path, template, "--diff", observed_resources=[live])
    assert edits(result)[:2] == ["-  other: (hidden, old)", "+  other: (hidden, new)"]
    assert not any(text in result.output for text in ("hunter2", "aHVudGVy", "YWJj", "b2xk"))


def test_diff_hides_an_old_value_that_may_have_come_from_a_secret_that_it_was_given(tmp_path):
    live = observed("a", owning({"f:size": {}, "f:token": {}}), spec={"size": 1, "token": "2retnuh"})
    secret = thing("s", "Secret", "v1", stringData={"k": "hunter2"})
    files = {"observed_resources": [live], "required_resources": [secret]}
    result = render(tmp_path, doc("a", "spec: {size: 2}"), "--diff", **files)
    assert edits(result) == ["-  size: 1", "-  token: (hidden)", "+  size: 2"]


def test_diff_leaves_out_what_another_xr_controls(tmp_path):
    owner = {"apiVersion": API, "kind": "XApp", "name": "blog", "controller": True}
    live = [observed("db", {"name": "blog-db", "ownerReferences": [owner]}), observed("db", spec={"size": 2})]
    result = render(tmp_path, doc("db", "spec: {size: 2}"), "--diff", observed_resources=live)
    assert result.stdout == "0 created, 0 changed, 0 deleted, 1 unchanged\n"
    assert "another XR, and are left out: Thing blog-db" in result.stderr
