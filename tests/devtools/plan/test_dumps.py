"""Reading dumps and snapshots, and what the plan makes of their gaps."""

import json
import random

import pytest

from fn_templating.devtools.manifests.objects import (
    Identity,
    stream,
)
from fn_templating.devtools.plan.snapshot import snapshot
from fn_templating.devtools.simulator.secrets import SeenSecrets
from tests.devtools.kit import (
    API,
    config_map,
    doc,
    run,
    thing,
    write,
)
from tests.devtools.plan.kit import DB, NET, app, composed, found, named, nested, plan


def test_a_resource_that_the_dump_lacks_is_not_taken_for_absent(tmp_path):
    result = plan(tmp_path, DB, app("shop")[:1])
    assert (result.exit_code, "the dump lacks Thing team/shop-db" in result.stdout) == (1, True)


def test_an_empty_dump_is_refused(tmp_path):
    result = plan(tmp_path, DB, [])
    assert (result.exit_code, "holds no object" in result.stderr) == (1, True)


def test_lookups_read_the_dump_unless_the_object_is_applied_too(tmp_path):
    template = doc(
        "db", "spec: {size: {{ lookup('v1', 'ConfigMap', 'site', namespace='team').data.size | int }} }"
    )
    objects = [*app("shop"), config_map("site", "team", size="1")]
    assert found(tmp_path, template, objects) == []
    new = write(tmp_path, "site.yaml", config_map("site", "team", size="2"))
    assert found(tmp_path, template, objects, "-e", new) == [("changed", "shop-db")]


@pytest.mark.parametrize("name", ["stream.yaml", "list.json"])
def test_a_dump_may_be_saved_in_other_ways(tmp_path, name):
    objects = app("shop")
    text = f"{stream(objects)}---\n" if "stream" in name else json.dumps({"kind": "List", "items": objects})
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    given = write(tmp_path, "composition.yaml", named("app", "{# #}"))
    assert "Plan for 1 XR: 1 deleted." in run("plan", given, "--from", tmp_path / name).stdout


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


@pytest.mark.parametrize("what", ["'site'", "labels={'a': 'b'}"])
def test_a_lookup_that_a_snapshot_never_made_is_not_taken_for_absent(tmp_path, what):
    template = f"{{% if not lookup('v1', 'ConfigMap', {what}, namespace='team') %}}\n{DB}{{% endif %}}"

    def saved(absent=(), listed=()):
        return list(snapshot(app("shop"), absent, [], listed, SeenSecrets()))

    assert "the snapshot was saved without ConfigMap team" in plan(tmp_path, template, saved()).stdout
    absent = [Identity("v1", "ConfigMap", namespace, "site") for namespace in ("team", "")]
    asked = saved(absent, [("v1", "ConfigMap", "team", "a=b")])
    assert plan(tmp_path, template, asked).output == "Plan for 1 XR: no changes.\n"


def test_a_snapshot_of_a_kind_with_no_xrs_passes(tmp_path):
    assert found(tmp_path, DB, list(snapshot([], [], [], [(API, "XApp", "", "")], SeenSecrets()))) == []


@pytest.mark.parametrize("what", ["'site'", "labels={'a': 'b'}"])
@pytest.mark.parametrize("others", [[], [config_map("another", "team")]])
def test_a_lookup_that_finds_nothing_in_a_dump_may_hide_a_deletion(tmp_path, what, others):
    template = f"{{% if not lookup('v1', 'ConfigMap', {what}, namespace='team') %}}\n{DB}{{% endif %}}"
    result = plan(tmp_path, template, [*app("shop"), *others], "--fail-on=delete")
    assert (result.exit_code, "which the dump lacks" in result.stdout) == (1, True)
    site = config_map("site", "team", {"a": "b"})
    assert found(tmp_path, template, [*app("shop"), *others, site]) == [("deleted", "shop-db")]


def test_a_connection_secret_that_a_dump_lacks_may_hide_a_deletion(tmp_path):
    spec = {"writeConnectionSecretToRef": {"name": "main"}}
    main = doc("main", f"spec: {json.dumps(spec)}")
    objects = app("shop", composed("shop", "main", spec=spec), composed("shop", "db", spec={"size": 1}))
    template = main + "{% if connection('main').mode | default('') != 'shared' %}\n" + DB + "{% endif %}"
    assert ("unknown", "shop") in found(tmp_path, template, objects)
    secret = thing("main", "Secret", "v1", {"namespace": "team"}, stringData={"mode": "shared"})
    assert found(tmp_path, template, [*objects, secret]) == [("deleted", "shop-db")]
    assert found(tmp_path, main + DB, objects) == []
