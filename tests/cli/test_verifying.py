"""convert --verify on many XRs and on a dump, and how convert groups what it says."""

import pytest

from fn_templating.data.yaml import dump
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, patched
from fn_templating.devtools.plan.snapshot import snapshot
from fn_templating.devtools.simulator import functions
from fn_templating.devtools.simulator.secrets import SeenSecrets
from tests.cluster import programs
from tests.devtools.convert.go.test_waiting import CLOUD, SPEC, STATUS, VPC, defaulted, guarded, line, read
from tests.devtools.convert.go.test_waiting import resource as cloud
from tests.devtools.convert.kit import HEAD, OBJECTS, XR, go_composition
from tests.devtools.convert.patches.test_patches import copied, legacy, resource
from tests.devtools.kit import API, run, write, xrd

# Go reads the string "80" as a number, and Jinja does not.
GO = go_composition(HEAD + "  port: {{ $spec.port }}\n")
PATCHES = legacy(resource(patches=[copied("spec.port", "spec.port")]))


def xr(name, **spec):
    return XR | {"metadata": {"name": name}, "spec": spec}


def live(name, port, *, key="db", **spec):
    """An XR with port 80, and its resource."""
    named = {"apiVersion": API, "kind": "Db"}
    metadata = {"name": f"{name}-db", "annotations": {KEY_ANNOTATION: key}}
    owner = xr(name, port=80, resourceRefs=[named | {"name": f"{name}-db"}], **spec)
    return owner, named | {"metadata": metadata, "spec": {"port": port}}


@pytest.fixture
def verify(tmp_path):
    def verify_files(composition, *files, options=()):
        paths = [write(tmp_path, f"{n}.yaml", *objects) for n, objects in enumerate(([OBJECTS[0]], *files))]
        given = [f"--verify={path}" for path in paths]
        return run("convert", write(tmp_path, "c.yaml", composition), "-q", *given, *options)

    return verify_files


def test_a_difference_that_many_xrs_share_is_shown_once(verify):
    done = verify(GO, [xr(f"text-{n:02}", port="80") for n in range(30)], [xr("number", port=80)])
    assert done.exit_code == 1
    assert done.stdout == (
        "resources.thing.spec.port, in 30 XRs\n"
        '  - Go:    80\n  + Jinja: "80"\n'
        "    XApp text-00, XApp text-01, XApp text-02, and 27 more\n\n"
        "Verified 31 XRs: 1 the same, 30 different.\n"
    )


def test_xrs_that_agree_get_one_line(verify):
    done = verify(GO, [{"apiVersion": "v1", "kind": "List", "items": [xr("a", port=1), xr("b", port=2)]}])
    assert (done.exit_code, done.stdout) == (0, "Verified 2 XRs: 2 the same.\n")


def test_keys_that_hold_the_name_of_their_xr_are_grouped(verify):
    named = GO.replace('"thing"', "(print .observed.composite.resource.metadata.name)")
    assert named != GO
    assert "resources.a.spec.port, in 2 XRs" in verify(named, [xr("a", port="1"), xr("b", port="2")]).stdout


def test_each_xr_of_a_dump_is_compared_with_its_own_resources(verify):
    lacking, _ = live("lacking", 80)
    other = live("other", 1, compositionRef={"name": "another"})
    done = verify(PATCHES, [*live("a", 80), *live("b", 81), *live("c", 80, key="old"), lacking, *other])
    titles = [line for line in done.stdout.splitlines() if line[:1].strip()]
    assert "the dump lacks" in titles[0]
    assert titles[1:] == [
        "resources.old, in 1 XR",
        "resources.db.spec.port, in 1 XR",
        "resources.db, in 1 XR",
        "Verified 4 XRs: 1 the same, 2 different, 1 not compared.",
    ]
    assert (done.exit_code, "the Composition another are not verified" in done.stderr) == (1, True)


def test_a_secret_of_the_dump_is_hidden(verify):
    done = verify(PATCHES, [*live("a", "s3cret"), *live("b", 80)])
    assert "(hidden)" in done.stdout
    assert "s3cret" not in done.output


def test_a_value_that_a_snapshot_withholds_is_no_difference(verify):
    secrets = SeenSecrets()
    secrets.add([b"a-long-password"])
    saved = list(snapshot([*live("a", "a-long-password"), *live("b", 81)], set(), set(), set(), secrets))
    assert "a-long-password" not in str(saved)
    assert verify(PATCHES, saved).stdout.endswith("Verified 2 XRs: 1 the same, 1 different.\n")


def test_a_claim_stands_for_its_xr_unless_that_is_there(verify, tmp_path):
    definition = patched(xrd(), {"spec": {"claimNames": {"kind": "App", "plural": "apps"}}})
    claims = [xr("a", port=1), xr("b", port=1, resourceRef={"name": "bound"})]
    objects = [*(claim | {"kind": "App"} for claim in claims), xr("bound", port=1)]
    done = verify(
        GO.replace("port", "size").replace("{{ $spec.size }}", "1"),
        objects,
        options=["--xrd", write(tmp_path, "xrd.yaml", definition)],
    )
    assert done.stdout == "Verified 2 XRs: 2 the same.\n"


def test_a_function_that_is_not_running_ends_the_command_at_the_first_xr(verify, monkeypatch):
    monkeypatch.setattr(functions, "_CONNECT_SECONDS", 0.05)
    address = f"{programs.HOST}:{programs.free_ports(1)[0]}"
    done = verify(PATCHES, [xr("a"), xr("b")], options=["--patch-and-transform", address])
    assert (done.exit_code, done.stdout, "cannot be reached" in done.stderr) == (1, "", True)


def test_files_with_no_xr_do_not_pass(verify):
    done = verify(GO)
    assert (done.exit_code, "no XR in" in done.stderr) == (1, True)


def test_xrs_for_which_nothing_is_composed_do_not_pass_alone(verify):
    optional = go_composition("{{ if .observed.composite.resource.spec.wanted }}\n" + HEAD + "{{ end }}")
    done = verify(optional, [xr("a"), xr("b")])
    assert (done.exit_code, "nothing was compared for the Composition" in done.stderr) == (1, True)
    assert verify(optional, [xr("a"), xr("b", wanted=True)]).exit_code == 0


def test_a_value_that_is_random_for_one_xr_is_still_compared_for_the_next(verify):
    template = go_composition(
        HEAD + "  name: {{ if $spec.n }}{{ $spec.n }}{{ else }}{{ randAlpha 9 }}{{ end }}\n"
    )
    done = verify(template, [xr("a"), xr("b", n="text # comment"), xr("c", n="1")])
    assert "resources.thing.spec.name, in 2 XRs" in done.stdout


def test_a_branch_behind_a_guard_on_a_status_is_compared(verify):
    guard = "{{ if .observed.resources.thing.resource.status.endpoint }}"
    done = verify(
        go_composition(f"{HEAD}  {guard}\n  port: {{{{ $spec.port }}}}\n  {{{{ end }}}}\n"),
        [xr("a", port="80")],
    )
    assert done.exit_code == 1
    assert "With the resources ready: the same\nWith every field that is read: 1 difference" in done.stdout


def test_the_annotation_that_crossplane_sets_anyway_is_no_difference(verify):
    template = go_composition(HEAD.replace("spec:\n", f"    {KEY_ANNOTATION}: thing\nspec:\n"))
    assert verify(template, [xr("a")]).exit_code == 0


def test_live_values_that_are_only_kept_are_not_taken_for_the_same(verify):
    required = copied("spec.missing", "spec.port", policy={"fromFieldPath": "Required"})
    done = verify(legacy(resource(patches=[required])), live("a", 80))
    assert (done.exit_code, "not compared, as live values are kept in db" in done.stdout) == (1, True)


def test_what_idiomatic_output_waits_for_is_compared_once_it_is_there(verify):
    template = go_composition(
        VPC + cloud("subnet", defaulted("vpc"), line(f"{SPEC}.port", "port")) + STATUS + defaulted("vpc")
    )
    done = verify(template, [xr("a", port=80)], options=["--idiomatic"])
    assert done.exit_code == 0
    assert "subnet waits, so it is compared once the resources are ready" in done.stdout
    done = verify(template, [xr("a", port="80")], options=["--idiomatic"])
    assert (done.exit_code, "resources.subnet.spec.forProvider.port" in done.stdout) == (1, True)


def test_a_wait_that_keeps_a_ready_xr_from_being_ready_is_a_difference(verify):
    template = go_composition(VPC + STATUS + guarded(read("vpc"), line(read("vpc"))))
    owner, vpc = live("a", 80, key="vpc")
    named = {"apiVersion": CLOUD, "kind": "Thing"}
    owner["spec"]["resourceRefs"][0] |= named
    vpc |= named | {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    assert verify(template, [owner, vpc]).exit_code == 0
    done = verify(template, [owner, vpc], options=["--idiomatic"])
    assert (done.exit_code, "false (waits for " in done.stdout) == (1, True)


def test_a_note_about_many_lines_shows_the_first_few(tmp_path):
    spec_patches = [copied("a", f"spec.f{n // 2}", type="ToCompositeFieldPath") for n in range(16)]
    pipeline = {"step": "a", "input": {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources"}}
    pipeline["input"]["resources"] = [resource(patches=spec_patches)]
    path = write(tmp_path, "c.yaml", dump(PATCHES | {"spec": {"pipeline": [pipeline]}}))
    title, first, *_, last, hint = run("convert", path).stderr.splitlines()
    assert title.endswith("(16 lines)")
    assert "| toFieldPath: spec.f0  (also " in first
    assert last == "  and 6 more, which --all-notes lists"
    assert "--verify" in hint
    assert "spec.f7" in run("convert", path, "--all-notes").stderr
