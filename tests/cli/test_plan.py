"""plan, from a dump."""

import json
import random

import pytest

from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    Identity,
    encoded,
    patched,
    reference,
    stream,
)
from fn_templating.devtools.plan.dump import Dump
from fn_templating.devtools.plan.snapshot import has_stand_in, snapshot
from fn_templating.devtools.simulator.apply import applied
from fn_templating.devtools.simulator.pipeline import Pipeline
from fn_templating.devtools.simulator.secrets import SeenSecrets
from tests import harness
from tests.devtools.kit import (
    API,
    READY,
    composition,
    config_map,
    crd,
    doc,
    fields,
    observed,
    render,
    run,
    step,
    thing,
    write,
    xr_status,
    xrd,
)

DB = doc("db", "spec: {size: {{ xr.spec.size }} }")


def named(name, *steps, kind="XApp"):
    return patched(
        composition(*steps), {"metadata": {"name": name}, "spec": {"compositeTypeRef": {"kind": kind}}}
    )


def composed(owner, key, kind="Thing", api_version=API, status=READY, **fields):
    metadata = {"namespace": "team", "annotations": {KEY_ANNOTATION: key}}
    sent = thing(f"{owner}-{key}", kind, api_version, metadata, **fields)
    return applied({}, {}, sent) | {"status": status}


def family(xr, *resources, uses="app", **machinery):
    machinery |= {"compositionRef": {"name": uses}, "resourceRefs": [reference(one) for one in resources]}
    owner = {"apiVersion": API, "kind": xr["kind"], "name": xr["metadata"]["name"], "controller": True}
    owned = [patched(one, {"metadata": {"ownerReferences": [owner]}}) for one in resources]
    return [patched(xr, {"spec": {"crossplane": machinery}}), *owned]


def app(name, *resources, size=1, metadata=None, **machinery):
    xr = thing(name, "XApp", metadata={"namespace": "team", **(metadata or {})}, spec={"size": size})
    return family(xr, *(resources or [composed(name, "db", spec={"size": size})]), **machinery)


def plan(folder, template, objects, *arguments):
    given = template if isinstance(template, dict) else named("app", template)
    dump = write(folder, "dump.yaml", {"apiVersion": "v1", "items": objects, "kind": "List"})
    return run("plan", write(folder, "composition.yaml", given), "--from", dump, *arguments)


def found(*arguments):
    findings = json.loads(plan(*arguments, "--format=json").stdout)["findings"]
    return [(one["verb"], one["object"]["name"] or one["key"]) for one in findings]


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


def test_like_changes_are_grouped_after_the_deletions(tmp_path):
    template = "{% if xr.spec.size < 9 %}\n" + doc("db", "spec: {size: 1, tags: {team: a}}") + "{% endif %}"
    assert plan(tmp_path, template, [*app("a"), *app("b"), *app("c", size=9)]).stdout.splitlines() == [
        "DELETED db (Thing), in 1 XR",
        "    XApp team/c: Thing team/c-db",
        "",
        "changed db (Thing), in 2 XRs",
        '  spec.tags.team added: "a"',
        "    XApp team/a: Thing team/a-db",
        "    XApp team/b: Thing team/b-db",
        "",
        "Plan for 3 XRs: 1 deleted, 2 changed.",
    ]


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


def test_a_resource_that_is_deleted_and_comes_back_is_replaced(tmp_path):
    template = "{% if xr.status.seen | default(false) %}\n" + DB + "{% endif %}\n"
    given = step(template + xr_status("{seen: true}"))
    given["input"]["outages"] = "Follow"
    assert ("replaced", "shop-db") in found(tmp_path, named("app", given), app("shop"))


def test_a_deletion_that_follows_a_new_resources_readiness_fails_the_gate(tmp_path):
    template = doc("new", kind="Other") + "{% if resources.new is not ready %}\n" + DB + "{% endif %}"
    assert found(tmp_path, template, app("shop")) == [("unknown", "shop-db"), ("created", "new")]
    assert plan(tmp_path, template, app("shop"), "--fail-on=delete").exit_code == 1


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


def test_a_resource_that_the_dump_lacks_is_not_taken_for_absent(tmp_path):
    result = plan(tmp_path, DB, app("shop")[:1])
    assert (result.exit_code, "the dump lacks Thing team/shop-db" in result.stdout) == (1, True)


def test_an_empty_dump_is_refused(tmp_path):
    result = plan(tmp_path, DB, [])
    assert (result.exit_code, "holds no object" in result.stderr) == (1, True)


NET = named("net", "{% if xr.spec.size == 1 %}\n" + doc("vpc") + "{% endif %}", kind="XNet")


def nested():
    net, vpc = family(composed("shop", "net", "XNet", spec={"size": 1}), composed("net", "vpc"), uses="net")
    return [*app("shop", net), vpc]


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


def test_lookups_read_the_dump_unless_the_object_is_applied_too(tmp_path):
    template = doc(
        "db", "spec: {size: {{ lookup('v1', 'ConfigMap', 'site', namespace='team').data.size | int }} }"
    )
    objects = [*app("shop"), config_map("site", "team", size="1")]
    assert found(tmp_path, template, objects) == []
    new = write(tmp_path, "site.yaml", config_map("site", "team", size="2"))
    assert found(tmp_path, template, objects, "-e", new) == [("changed", "shop-db")]


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_no_format_shows_a_secret(tmp_path, form):
    secret = composed("shop", "s", "Secret", "v1", data=encoded({"p": b"old-secret-1", "pin": b"77"}))
    template = doc("s", "stringData: {p: new-secret-2, pin: '88'}", "Secret", "v1") + doc(
        "db", "spec: {url: 'db://new-secret-2'}"
    )
    objects = app("shop", secret, composed("shop", "db", spec={"url": "db://old-secret-1"}))
    output = plan(tmp_path, template, objects, f"--format={form}").output
    assert "data.pin" in output
    assert not any(text in output for text in ("-secret-", "b2xk", "bmV3", "Nzc=", "ODg="))


def test_markdown_fits_a_comment_and_counts_the_rest(tmp_path):
    resources = [composed("shop", f"{number}-{'k' * 150}```") for number in range(300)]
    result = plan(tmp_path, "{# #}", app("shop", *resources), "--format=markdown")
    assert len(result.stdout.encode()) < 65_000
    assert result.stdout.startswith("### Plan for 1 XR: 300 deleted.\n\n````text\n")
    assert f"{300 - result.stdout.count('DELETED')} deleted.**" in result.stdout


def test_a_template_that_never_settles_fails(tmp_path):
    template = DB + xr_status("{count: {{ (xr.status.count | default(0)) + 1 }} }")
    assert "never settles" in plan(tmp_path, template, app("shop")).stdout


def test_render_diff_leaves_out_what_another_xr_controls(tmp_path):
    owner = {"apiVersion": API, "kind": "XApp", "name": "blog", "controller": True}
    live = [observed("db", {"name": "blog-db", "ownerReferences": [owner]}), observed("db", spec={"size": 2})]
    result = render(tmp_path, DB, "--diff", observed_resources=live)
    assert result.stdout == "0 created, 0 changed, 0 deleted, 1 unchanged\n"
    assert "another XR, and are left out: Thing blog-db" in result.stderr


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


def test_a_nested_xr_that_is_moved_to_an_unknown_composition_is_unknown(tmp_path):
    template = doc("net", "spec: {size: 1, crossplane: {compositionRef: {name: elsewhere}}}", "XNet")
    assert ("unknown", "shop-net") in found(tmp_path, template, [*nested(), NET])


def test_a_deletion_is_named_even_if_an_apply_is_refused(tmp_path):
    write(tmp_path, "crd.yaml", crd("Other", "Namespaced", spec=fields()))
    write(tmp_path, "fn-templating.yaml", {"crds": "crd.yaml"})
    template = doc("new", "spec: {undeclared: 1}", "Other")
    assert found(tmp_path, template, app("shop")) == [("failing", "shop"), ("deleted", "shop-db")]


@pytest.mark.parametrize("name", ["stream.yaml", "list.json"])
def test_a_dump_may_be_saved_in_other_ways(tmp_path, name):
    objects = app("shop")
    text = f"{stream(objects)}---\n" if "stream" in name else json.dumps({"kind": "List", "items": objects})
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    given = write(tmp_path, "composition.yaml", named("app", "{# #}"))
    assert "Plan for 1 XR: 1 deleted." in run("plan", given, "--from", tmp_path / name).stdout


def test_the_connection_details_that_an_xr_publishes_are_compared_and_hidden(tmp_path):
    spec = {"writeConnectionSecretToRef": {"name": "out", "namespace": "team"}, "resourceRefs": []}
    objects = [
        thing("shop", "XApp", spec=spec),
        thing("out", "Secret", "v1", {"namespace": "team"}, data=encoded({"host": b"a", "port": b"1"})),
        patched(xrd(), {"spec": {"connectionSecretKeys": ["host", "port"]}}),
    ]
    details = "{host: Yg==, port: MQ==, unpublished: MQ==}"
    template = f"apiVersion: meta.{harness.GO}/v1alpha1\nkind: CompositeConnectionDetails\ndata: {details}"
    result = plan(tmp_path, named("app", step("") | {"input": harness.go(template)}), objects)
    assert result.stdout.splitlines()[:3] == [
        "changed the XR, in 1 XR",
        '  connectionDetails.host changed: "(hidden, old)" -> "(hidden, new)"',
        "    XApp shop",
    ]


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_dump_gives_a_plan_or_an_error_and_no_crash(tmp_path, seed):
    chance = random.Random(seed)
    objects = json.loads(json.dumps([*nested(), NET]))
    holders = list(objects)
    for holder in holders:
        members = holder.values() if isinstance(holder, dict) else holder
        holders += (one for one in members if one and isinstance(one, dict | list))
    holder = chance.choice(holders)
    place = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[place] = chance.choice([None, 1, "text", [], [1], {}, {"a": 1}, True])
    result = plan(tmp_path, doc("net", "spec: {size: 2}", "XNet") + doc("new"), objects)
    assert "Plan for" in result.stdout or (result.exit_code, result.stderr[:6]) == (1, "error:")


def test_a_dump_of_something_else_is_refused(tmp_path):
    result = plan(tmp_path, DB, app("shop")[1:])
    assert (result.exit_code, "the dump holds no XApp" in result.stderr) == (1, True)


def test_an_xr_of_which_the_dump_has_only_a_resource_or_a_claim_fails(tmp_path):
    claimed = {"resourceRef": {"apiVersion": API, "kind": "XApp", "name": "blog-x"}}
    objects = [*app("a"), app("shop")[1], thing("blog", "App", metadata={"namespace": "b"}, spec=claimed)]
    assert found(tmp_path, DB, objects) == [("failing", "shop"), ("failing", "blog-x")]
    assert found(tmp_path, DB, objects, "-n", "team") == [("failing", "shop")]


def test_a_folder_is_read_at_any_depth(tmp_path):
    write(tmp_path, "dump/a.yaml", *app("a"))
    write(tmp_path, "dump/team/b.yaml", *app("b"))
    given = write(tmp_path, "composition.yaml", named("app", "{# #}"))
    assert "Plan for 2 XRs: 2 deleted." in run("plan", given, "--from", tmp_path / "dump").stdout


def test_appended_lists_are_all_read_and_appended_objects_are_refused(tmp_path):
    def appended(*documents):
        dump = write(tmp_path, "dump.yaml", stream(documents).replace("---\n", ""))
        return run("plan", write(tmp_path, "composition.yaml", named("app", "{# #}")), "--from", dump).output

    a, b = ({"apiVersion": "v1", "items": app(name), "kind": "List"} for name in "ab")
    assert "Plan for 2 XRs: 2 deleted." in appended(a, b)
    assert "holds several objects" in appended(app("c")[0], a)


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


TOKEN = "a-token-of-some-length"
SECRET = thing(
    "s", "Secret", "v1", {"namespace": "team"}, data=encoded({"t": TOKEN.encode(), "p": b"48151623"})
)


@pytest.mark.parametrize("is_derived", [False, True])
def test_a_secret_that_the_change_stops_reading_stays_hidden(tmp_path, is_derived):
    value = "lookup('v1', 'Secret', 's', namespace='team').data.t | b64decode | reverse"
    live = [named("app", doc("db", f"spec: {{size: 1, token: {{{{ {value} }}}} }}"))] if is_derived else []
    db = composed("shop", "db", spec={"size": 1, "token": TOKEN[::-1] if is_derived else TOKEN})
    assert 'spec.token removed: "(hidden)"' in plan(tmp_path, DB, [*app("shop", db), SECRET, *live]).stdout


def test_a_snapshot_withholds_a_secret_that_is_a_key_a_number_or_an_items_name():
    db = composed("shop", "db", spec={"pin": 48151623, "users": {TOKEN: 1}, "login": {"uid": TOKEN}})
    item = {"fieldsV1": {"f:env": {f'k:{{"name":"{TOKEN}"}}': {}}}}
    db["metadata"]["managedFields"].append(item)
    *_, saved = snapshot([SECRET, db], [], [], [], SeenSecrets())
    assert not any(secret in json.dumps(saved) for secret in (TOKEN, "48151623"))
    owned = saved["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:users"]
    assert f"f:{saved['spec']['login']['uid']}" in owned


def test_a_snapshot_withholds_short_secrets_in_every_form_and_keeps_a_port_and_a_user():
    details = {"pin": b"4815", "password": b"x7Qz", "port": b"5432", "db_user": b"admin", "shard": b"1"}
    public = {"port": 5432, "address": "db:5432", "role": "admin-ui", "size": 1, "longer": 48151}
    private = {"pin": 4815, "users": {"x7Qz": 1}, "url": "db://me:x7Qz@host", "said": "bad pin 4815."}
    db = composed("shop", "db", spec=public | private)
    *_, saved = snapshot([SECRET | {"data": encoded(details)}, db], [], [], [], SeenSecrets())
    assert {name: saved["spec"][name] for name in public} == public
    assert "x7Qz" not in json.dumps(saved)
    assert all(has_stand_in(json.dumps(saved["spec"][name])) for name in private)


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


@pytest.mark.parametrize("what", ["'site'", "labels={'a': 'b'}"])
def test_a_lookup_that_a_snapshot_never_made_is_not_taken_for_absent(tmp_path, what):
    template = f"{{% if not lookup('v1', 'ConfigMap', {what}, namespace='team') %}}\n{DB}{{% endif %}}"

    def saved(absent=(), listed=()):
        return list(snapshot(app("shop"), absent, [], listed, SeenSecrets()))

    assert "the snapshot was saved without ConfigMap team" in plan(tmp_path, template, saved()).stdout
    absent = [Identity("v1", "ConfigMap", namespace, "site") for namespace in ("team", "")]
    asked = saved(absent, [("v1", "ConfigMap", "team", "a=b")])
    assert plan(tmp_path, template, asked).output == "Plan for 1 XR: no changes.\n"


@pytest.mark.parametrize("what", ["'site'", "labels={'a': 'b'}"])
def test_a_lookup_of_a_kind_that_was_not_dumped_may_hide_a_deletion(tmp_path, what):
    template = f"{{% if not lookup('v1', 'ConfigMap', {what}, namespace='team') %}}\n{DB}{{% endif %}}"
    result = plan(tmp_path, template, app("shop"), "--fail-on=delete")
    assert (result.exit_code, "it looks up a ConfigMap, and the dump has none" in result.stdout) == (1, True)
    another = thing("another", "ConfigMap", "v1", {"namespace": "team"})
    assert found(tmp_path, template, [*app("shop"), another]) == []


def test_a_snapshot_of_a_kind_with_no_xrs_passes(tmp_path):
    assert found(tmp_path, DB, list(snapshot([], [], [], [(API, "XApp", "", "")], SeenSecrets()))) == []


def test_markdown_names_the_xr_after_many_edits(tmp_path):
    template = doc("db", f"spec: {json.dumps({f'field{number}': 1 for number in range(100)})}")
    assert "XApp team/shop: Thing" in plan(tmp_path, template, app("shop"), "--format=markdown").stdout
