"""Converting patch-and-transform steps, and Compositions in mode: Resources."""

import copy
import random
from dataclasses import replace
from pathlib import Path

import pytest

from fn_templating.data.nested import at
from fn_templating.data.yaml import dump, load_all
from fn_templating.devtools.convert.verify import Versions, with_patching_at
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import objects_in, parse_documents
from fn_templating.devtools.simulator.cluster import Cluster
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.settings import Settings
from tests.cluster import programs
from tests.devtools.convert.kit import CONTEXT, DB, OBJECTS, SPEC, XR, convert, outcome
from tests.devtools.kit import API, composition, documents, fields, run, xrd

(CASES,) = load_all(Path(__file__).with_name("cases.yaml").read_text())
KEY = "crossplane.io/composition-resource-name"


def resource(name="db", spec=None, **fields):
    return {"name": name, "base": {"apiVersion": API, "kind": "Db", "spec": spec or {}}, **fields}


def step(*resources, name="patch", **fields):
    given = {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [*resources],
        **fields,
    }
    return {"step": name, "functionRef": {"name": "function-patch-and-transform"}, "input": given}


def legacy(*resources, **fields):
    made = composition()
    return made | {
        "spec": {"compositeTypeRef": made["spec"]["compositeTypeRef"], "resources": [*resources], **fields}
    }


def of_case(case):
    patched = resource(spec=case.get("base"), patches=case.get("patches", []))
    return composition(step(patched, environment={"patches": case.get("environment", [])}))


def converted(original):
    conversion = convert(dump(original))
    assert conversion.is_complete, conversion.remarks
    return next(objects_in(parse_documents(conversion.text, "c.yaml")))


def rendered(original, observed=None, xr=XR):
    pipeline = Inputs(converted(original), context=CONTEXT).pipeline(Settings(), "")
    return pipeline.run(xr, observed or {}, Store(OBJECTS))


def copied(source, target, **fields):
    return {"fromFieldPath": source, "toFieldPath": target, **fields}


@pytest.mark.parametrize("name", CASES)
def test_patches_give(name):
    done = rendered(of_case(CASES[name]))
    assert not done.faults
    assert at(done.resources, "db", "spec") == CASES[name]["gives"]


def test_a_match_that_finds_nothing_leaves_out_its_field_and_an_emptied_map():
    match = {"type": "match", "match": {"patterns": [{"type": "literal", "literal": "x", "result": 1}]}}
    patches = [copied("spec.region", f"spec.{key}.c", transforms=[match]) for key in "ab"]
    done = rendered(of_case({"base": {"a": {"d": 1}}, "patches": patches}))
    assert done.resources["db"]["spec"] == {"a": {"d": 1}}


def test_any_order_of_copies_gives_what_applying_them_would():
    chance = random.Random(1)
    for _ in range(25):
        wanted = {"a": {"x": 1}, "b": {}}
        base, patches = copy.deepcopy(wanted), []
        for _ in range(5):
            outer, inner = chance.choice("abc"), chance.choice(["x", "team", None])
            source = chance.choice(["none", "size" if inner else "tags"])
            patches.append(copied(f"spec.{source}", f"spec.{outer}" + (f".{inner}" if inner else "")))
            if source in SPEC:
                wanted[outer] = wanted.get(outer, {}) | {inner: SPEC[source]} if inner else SPEC[source]
        assert rendered(of_case({"base": base, "patches": patches})).resources["db"]["spec"] == wanted, (
            patches
        )


def test_a_row_of_merges_does_not_double_the_template_at_each():
    policy = {"toFieldPath": "MergeObjects"}
    patches = [
        copied(f"spec.{name}", "spec.a", policy=policy) for name in ("tags", *"bcdefghijklm", "nested")
    ]
    original = of_case({"patches": patches})
    assert len(convert(dump(original)).text) < 10_000
    assert rendered(original).resources["db"]["spec"]["a"] == SPEC["tags"] | SPEC["nested"]


REPORTING = resource(
    spec={"writeConnectionSecretToRef": DB["spec"]["writeConnectionSecretToRef"]},
    patches=[
        copied("status.id", "status.id", type="ToCompositeFieldPath"),
        copied("status.port", "port", type="ToEnvironmentFieldPath"),
    ],
    connectionDetails=[
        {"name": "password", "type": "FromConnectionSecretKey", "fromConnectionSecretKey": "password"},
        {"name": "port", "type": "FromFieldPath", "fromFieldPath": "status.port"},
        {"name": "user", "type": "FromValue", "value": "admin"},
    ],
)
READER = resource("app", patches=[copied("port", "spec.port", type="FromEnvironmentFieldPath")])
V2_XR = XR | {"spec": SPEC | {"crossplane": {}}}


def test_a_resource_reports_only_once_it_exists():
    original = composition(step(REPORTING, READER))
    new, live = rendered(original), rendered(original, {"db": DB})
    assert (at(new.xr, "status", "id"), new.connection_details, new.resources["app"]["spec"]) == (
        None,
        {},
        {},
    )
    assert (live.xr["status"]["id"], live.resources["app"]["spec"]) == ("db-1", {"port": 5432})
    assert live.connection_details == {"password": b"s3cret", "port": b"5432", "user": b"admin"}


def test_the_connection_secret_of_a_v2_xr_keeps_its_key_and_name():
    reference = {"name": "a", "namespace": "ops", "patches": [copied("spec.region", "name")]}
    done = rendered(composition(step(REPORTING, writeConnectionSecretToRef=reference)), {"db": DB}, V2_XR)
    assert done.resources["shop-connection-secret"]["metadata"] == {"name": "eu-west-1", "namespace": "ops"}


@pytest.mark.parametrize(
    ("check", "is_ready"),
    [
        ({"type": "None"}, True),
        ({"type": "NonEmpty", "fieldPath": "status.id"}, True),
        ({"type": "NonEmpty", "fieldPath": "status.none"}, False),
        ({"type": "MatchString", "fieldPath": "status.id", "matchString": "db-2"}, False),
        ({"type": "MatchInteger", "fieldPath": "status.port", "matchInteger": 5432}, True),
        ({"type": "MatchFalse", "fieldPath": "status.none"}, False),
        ({"type": "MatchCondition", "matchCondition": {"type": "Synced", "status": "True"}}, False),
    ],
)
def test_readiness_checks_decide(check, is_ready):
    original = composition(step(resource(readinessChecks=[check])))
    assert rendered(original).unready == ["db"]
    assert rendered(original, {"db": DB}).unready == ([] if is_ready else ["db"])


def test_a_key_that_a_map_lacks_is_fatal_and_drops_no_field():
    patch = copied("spec.region", "spec.a", transforms=[{"type": "map", "map": {"us": 1}}])
    assert "spec.region has no entry" in str(rendered(of_case({"patches": [patch]})).faults[0])


def test_a_patch_set_becomes_a_macro():
    common = [{"name": "common", "patches": [copied("spec.region", "spec.region")]}]
    users = (
        resource(name, {"a": 1}, patches=[{"type": "PatchSet", "patchSetName": "common"}]) for name in "ab"
    )
    original = composition(step(*users, patchSets=common))
    assert (
        converted(original)
        .data["spec"]["pipeline"][0]["input"]["inline"]["template"]
        .count("common_patches()")
        == 3
    )
    assert [one["spec"] for one in rendered(original).resources.values()] == [
        {"a": 1, "region": "eu-west-1"}
    ] * 2


TWO_STEPS = composition(
    step(resource(spec={"a": {"b": 1}})),
    step({"name": "db", "patches": [copied("spec.size", "spec.a.c")]}, name="again"),
)


def test_a_resource_with_no_base_patches_that_of_an_earlier_step():
    assert rendered(TWO_STEPS).resources["db"]["spec"] == {"a": {"b": 1, "c": 3}}


def test_the_legacy_mode_becomes_a_pipeline():
    patches = [
        copied("spec.size", "spec.size", transforms=[{"type": "string", "string": {"fmt": "%dGi"}}]),
        copied("spec.tags", "spec.tags", policy={"mergeOptions": {"keepMapValues": True}}),
    ]
    details = [{"fromConnectionSecretKey": "password"}]
    original = legacy(resource(spec={"tags": {"team": "a"}}, patches=patches, connectionDetails=details))
    done = rendered(original, {"db": DB})
    assert done.resources["db"]["spec"] == {"size": "3Gi", "tags": SPEC["tags"] | {"team": "a"}}
    assert done.connection_details == {"password": b"s3cret"}
    selection = {"environmentConfigs": [{"ref": {"name": "a"}}]}
    first, _ = converted(legacy(resource(), environment=selection)).data["spec"]["pipeline"]
    assert first["input"]["spec"] == selection


def test_the_name_in_a_legacy_base_is_ignored_as_it_was():
    named = resource()
    named["base"]["metadata"] = {"name": "shared", "labels": {"a": "b"}}
    assert rendered(legacy(named)).resources["db"]["metadata"] == {"labels": {"a": "b"}}


def test_a_file_with_crlf_and_a_bom_converts_alike():
    text = "# kept\n" + dump(legacy(resource()))
    clean = convert(text).text
    assert clean.startswith("# kept\n")
    assert convert("\ufeff" + text.replace("\n", "\r\n")).text == "\ufeff" + clean.replace("\n", "\r\n")


COMMENTED = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XApp}
  pipeline:
  - step: patch
    functionRef: {name: fn}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      # The database.
      - name: db
        base:
          apiVersion: example.org/v1
          kind: Db
          spec:
            script: |
              # Part of the text.
            size: 1 # In GiB.
            rules:
            # The first rule.
            - port: 80
        patches:
        # Billing needs this.
        - fromFieldPath: spec.region
        # Not {{ a tag }}.
        - type: ToCompositeFieldPath # For the app.
          fromFieldPath: status.id
"""


def test_each_comment_stays_once_and_above_what_it_is_about():
    text = convert(COMMENTED).text
    lines = [line.strip() for line in text.splitlines()]
    assert text.count("#") == COMMENTED.count("#")
    below = {line: lines[n + 1].partition(":")[0] for n, line in enumerate(lines) if line.startswith("#")}
    assert (
        below.items()
        >= {
            "# Not {{ a tag }}.": "inline",
            "# The database.": "apiVersion",
            "# In GiB.": "size",
            "# The first rule.": "- port",
            "# Billing needs this.": "region",
            "# For the app.": "id",
        }.items()
    )
    assert outcome(text, {"db": DB}) == outcome(convert(dump(load_all(COMMENTED)[0])).text, {"db": DB})


def to_status(source, target):
    return copied(source, target, type="ToCompositeFieldPath")


def test_a_list_in_the_status_is_not_written_until_its_earlier_items_are_there(tmp_path):
    patches = [to_status("status.none", "status.ids[0]"), to_status("status.id", "status.ids[1]")]
    definition = xrd(status=fields(ids={"type": "array", "items": {"type": "string"}}))
    subject, xr, *xrds = documents(
        converted(composition(step(resource(patches=patches)))).data, XR, definition
    )
    done = Inputs(subject, xr, xrds=xrds).pipeline(Settings(), "").run(XR, {"db": DB}, Store([]))
    assert (done.faults, at(done.xr, "status", "ids")) == ([], None)


def test_a_list_in_the_status_outlasts_an_outage_of_its_first_item():
    resources = (
        resource(key, patches=[to_status("status.id", f"status.ids[{n}]")]) for n, key in enumerate("ab")
    )
    observed = {"a": DB | {"status": {}, "metadata": {"name": "a"}}, "b": DB}
    done = rendered(composition(step(*resources)), observed, XR | {"status": {"ids": ["db-0", "db-1"]}})
    assert done.xr["status"]["ids"] == ["db-0", "db-1"]


def test_a_required_patch_waits_even_if_its_policy_keeps_the_old_value():
    patch = copied("spec.none", "spec.a", policy={"fromFieldPath": "Required", "toFieldPath": "MergeObjects"})
    done = rendered(of_case({"base": {"a": "old"}, "patches": [patch]}))
    assert (done.faults, done.resources) == ([], {})


def test_a_legacy_patch_of_an_undeclared_status_field_is_dropped():
    names = "id", "free.a.b", "undeclared"
    original = legacy(resource(patches=[to_status("status.id", f"status.{name}") for name in names]))
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    definitions = Definitions(documents(xrd(status=fields(id={"type": "string"}, free=free))))
    conversion = convert(dump(original), definitions=definitions)
    assert (conversion.text.count("resources.db.status.id"), "undeclared" in conversion.text) == (2, False)


def test_the_last_step_of_patches_names_the_connection_secret():
    last = step(resource("app"), name="last", writeConnectionSecretToRef={"name": "b", "namespace": "ops"})
    original = composition(
        step(REPORTING, writeConnectionSecretToRef={"name": "a", "namespace": "ops"}), last
    )
    assert (
        rendered(original, {"db": DB}, V2_XR).resources["shop-connection-secret"]["metadata"]["name"] == "b"
    )


def test_a_connection_detail_that_is_not_text_is_not_dropped_in_silence():
    pipeline = Inputs(converted(composition(step(REPORTING)))).pipeline(Settings(), "")
    done = pipeline.run(XR, {"db": DB}, Store([OBJECTS[0] | {"data": {"password": "/w=="}}]))
    assert "it is binary" in str(done.faults[0])


def test_a_step_may_not_add_to_a_list_that_an_earlier_one_patches():
    steps = [
        step(resource(name, patches=[to_status("status.id", f"status.ids[{n}]")]), name=name)
        for n, name in enumerate("ab")
    ]
    (refusal,) = (one for one in convert(dump(composition(*steps))).remarks if one.is_refusal)
    assert "status.ids, which the step a also patches" in refusal.message


def formatted(pattern):
    return copied("spec.size", "spec.a", transforms=[{"type": "string", "string": {"fmt": pattern}}])


@pytest.mark.parametrize(
    ("original", "line", "words"),
    [
        (legacy({"base": {}}), "- base", "name every resource"),
        (
            legacy(resource(patches=[copied("a", "spec.b", type="ToCompositeFieldPath")])),
            "- from",
            "the XR's spec",
        ),
        (legacy(REPORTING), "- fromFieldPath: status.port", "does not mean the same"),
        (legacy(resource(), resource()), "resources", "two resources are named db"),
        (of_case({"patches": [formatted("%d")]}), "- from", "does not fit"),
        (of_case({"patches": [formatted("%05s")]}), "- from", "no faithful"),
        (of_case({"patches": [formatted("a")]}), "- from", "fewer verbs"),
        (of_case({"patches": [copied("a..b", "c")]}), "- from", "not a field path"),
        (of_case({"patches": [copied("a", "spec.b[*]")]}), "- from", "matches no field"),
        (
            of_case({"patches": [copied("a", "b", policy={"mergeOptions": {}})]}),
            "mergeOptions",
            "not a field",
        ),
        (of_case({"patches": [copied("a", "b"), copied("c", "b[0]")]}), "- fromFieldPath: c", "not a list"),
        (of_case({"patches": [{"type": "PatchSet", "patchSetName": "a"}]}), "- patchSet", "no patch set a"),
        (composition(step({"name": "db"})), "- name", "no base"),
    ],
)
def test_a_refusal_names_its_line_and_changes_nothing(original, line, words):
    text = dump(original)
    conversion = convert(text)
    (refusal,) = (remark for remark in conversion.remarks if remark.is_refusal)
    assert words in refusal.message
    assert text.splitlines()[refusal.place.line - 1].strip().startswith(line)
    assert conversion.text == text


def test_verify_compares_with_live_resources_if_the_function_is_not_running(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("xr.yaml").write_text(dump(XR))
    Path("c.yaml").write_text(dump(legacy(resource(patches=[copied("spec.size", "spec.size")]))))
    assert "no live resources" in run("convert", "c.yaml", "--verify", "xr.yaml").stderr

    def against(key, size):
        metadata = {"name": "shop-db", "annotations": {KEY: key}}
        Path("live.yaml").write_text(dump(DB | {"metadata": metadata, "spec": {"size": size}}))
        return run("convert", "c.yaml", "--verify", "xr.yaml", "--observed-resources", "live.yaml")

    assert against("db", 3).stdout == "With the live resources: the same\n"
    assert "resources.db.spec.size\n    - Live:  2\n    + Jinja: 3\n" in against("db", 2).stdout
    assert against("other", 3).exit_code == 1


def test_a_file_with_nothing_to_convert_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text(dump(composition("kind: A")))
    done = run("convert", tmp_path / "c.yaml")
    assert done.exit_code == 1
    assert "nothing to convert" in done.stderr


def verify(inputs, subject):
    old, new = (one.pipeline(Settings(), "") for one in (inputs, replace(inputs, subject=subject)))
    return Versions(old, new).compare(Cluster(new, inputs.xr.data, {}, inputs.objects()))


def test_the_real_function_agrees(tmp_path):
    program = programs.needed("FUNCTION_PATCH_AND_TRANSFORM")
    (port,) = programs.free_ports(1)
    address = f"{programs.HOST}:{port}"
    originals = [
        *map(of_case, CASES.values()),
        TWO_STEPS,
        composition(step(REPORTING, READER)),
        legacy(REPORTING | {"patches": REPORTING["patches"][:1]}),
    ]
    with programs.running_isolated(program, tmp_path, address=address, insecure="true"):
        for original in originals:
            subject, xr, *required = documents(original, XR, *OBJECTS)
            inputs = with_patching_at(Inputs(subject, xr, required=required, context=CONTEXT), address)
            for comparison in verify(inputs, converted(original)):
                assert (comparison.differences, comparison.fault) == ([], None), original
        # A field is compared even if it only appears once a status has reached the XR.
        passes_on = resource(patches=[copied("status.arn", "status.arn", type="ToCompositeFieldPath")])
        original, wrong = (
            composition(step(passes_on, resource("app", patches=[copied("status.arn", field)])))
            for field in ("spec.a", "spec.b")
        )
        inputs = with_patching_at(Inputs(*documents(original, XR)), address)
        _, ready = verify(inputs, converted(wrong))
        assert [one.where for one in ready.differences] == ["resources.app.spec.a", "resources.app.spec.b"]
