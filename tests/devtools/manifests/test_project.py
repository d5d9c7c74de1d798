"""What the commands take from a project, ours or Crossplane's."""

from pathlib import Path

import pytest

from fn_templating.devtools.manifests.crossplane_projects import function_folder
from tests.devtools import kit
from tests.devtools.build.kit import FOLDERS

PROJECT = "fn-templating.yaml"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *contents):
    return kit.write(Path(), name, *contents)


def named(name, *steps, **labels):
    return kit.composition(*steps or [kit.doc(name)]) | {"metadata": {"name": name, "labels": labels}}


def rendered(*arguments, xr=kit.XR):
    return kit.run("render", write("xr.yaml", xr), *arguments)


def test_a_project_gives_roots_definitions_and_fixtures_and_flags_win():
    write(PROJECT, "templateRoots: src\ncrds: crds\nrequiredResources: [fixtures]\ncontext: {tier: gold}\n")
    write("apis/deep/app.yaml", named("app", kit.step({"fileSystem": {"dirPath": "/templates/app"}})))
    write(
        "apis/xrd.yaml",
        kit.xrd(spec=kit.fields(size={"type": "integer"}, zone={"type": "string", "default": "a"})),
    )
    write("apis/values.yaml", "{{ not YAML")
    looked_up = "{{ lookup('v1', 'ConfigMap', 'site', namespace='ns').data.site }}"
    write(
        "src/app/a.j2",
        kit.doc("a", f"spec:\n  text: {{{{ xr.spec.zone }}}}-{{{{ context.tier }}}}-{looked_up}"),
    )
    write("crds/more/thing.yaml", kit.crd(spec=kit.fields(text={"type": "string", "maxLength": 12})))
    write("fixtures/site.yaml", kit.config_map("site", "ns", site="north"))
    assert kit.printed(rendered())[1]["spec"] == {"text": "a-gold-north"}
    other = write("other.yaml", kit.config_map("site", "ns", site="south"))
    assert kit.printed(rendered("-e", other, "--context-values", "tier=tin"))[1]["spec"] == {
        "text": "a-tin-south"
    }
    assert rendered("--context-values", "tier=platinum").exit_code == 1
    write(
        "a.test.yaml",
        {"xr": "xr.yaml", "steps": [{"expect": {"resources": {"a": {"spec": {"text": "a-gold-north"}}}}}]},
    )
    assert kit.run("test").exit_code == 0
    write("src/app/b.j2", kit.doc("b", "spec: {text: {{ xr.spec.zoen }} }"))
    for arguments in ((), ("apis/deep/app.yaml",)):
        assert "did you mean 'zone'" in kit.run("lint", *arguments).output


@pytest.mark.parametrize(
    ("spec", "xrd", "said"),
    [
        ({"compositionRef": {"name": "b"}}, {}, "resource-name: b"),
        (
            {"compositionSelector": {"matchLabels": {"cloud": "x"}}},
            {"defaultCompositionRef": {"name": "b"}},
            "resource-name: a",
        ),
        ({}, {"defaultCompositionRef": {"name": "b"}}, "resource-name: b"),
        ({"compositionRef": {"name": "b"}}, {"enforcedCompositionRef": {"name": "a"}}, "resource-name: a"),
        ({}, {}, "several Compositions fit this XR"),
        ({"compositionRef": {"name": "c"}}, {}, "no Composition for XApp is named c"),
        (
            {"compositionSelector": {"matchLabels": {"cloud": "z"}}},
            {},
            "no Composition for XApp has the labels",
        ),
    ],
)
@pytest.mark.parametrize("scope", ["LegacyCluster", "Cluster"])
def test_the_composition_is_chosen_as_crossplane_chooses(spec, xrd, said, scope):
    write(PROJECT, "")
    definition = kit.xrd(scope)
    write("apis/all.yaml", named("a", cloud="x"), named("b"), definition | {"spec": definition["spec"] | xrd})
    assert said in rendered(xr=kit.XR | {"spec": {"crossplane": spec} if scope == "Cluster" else spec}).output


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("crds: []\ntemplateRoot: [a]\n", f"{PROJECT}:2: templateRoot is not a known field"),
        ("compositions:\n- apis\n- apsi\n", f"{PROJECT}:3: compositions names apsi, which does not exist"),
        ("crds: {a: b}\n", f"{PROJECT}:1: crds must be a list, not a map"),
        ("crds: []\ncrds: []\n", f"{PROJECT}:2: crds is given twice"),
        ("- apis\n", "the project file must be a map"),
        ("crds: []\n---\ncrds: []\n", f"{PROJECT}:3: the project file takes one document"),
        ("\ufeff# Nothing.\r\n", "the project has no Composition for XApp"),
    ],
)
def test_a_fault_names_its_line(text, said):
    Path("apis").mkdir()
    write(PROJECT, text)
    result = rendered()
    assert (result.exit_code, said in result.stderr) == (1, True), result.stderr


def crossplane_project(file="upbound.yaml", function="acme-platformcompose", **spec):
    write(
        file,
        {
            "apiVersion": "dev/v1",
            "kind": "Project",
            "spec": {"repository": "example.org/acme/platform", **spec},
        },
    )
    write("functions/compose/00-prelude.yaml.gotmpl", "{{ $xr := getCompositeResource . }}\n")
    write(
        "functions/compose/01-compose.yaml.gotmpl",
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations:\n    {{ setResourceNameAnnotation "a" }}\n'
        "data:\n  name: {{ $xr.metadata.name }}\n",
    )
    return write(
        "apis/app/composition.yaml", named("app", {"functionRef": {"name": function}, "step": "compose"})
    )


@pytest.mark.parametrize("file", ["upbound.yaml", "crossplane-project.yaml"])
def test_a_step_with_no_input_renders_its_folder_in_every_command(file):
    composition = crossplane_project(file)
    expected = kit.printed(rendered())
    assert expected[1]["data"] == {"name": "shop"}
    assert kit.printed(rendered(composition)) == expected
    assert "0 errors, 0 warnings in 2 templates" in kit.run("lint").output
    (result,) = kit.printed(kit.run("build"))
    assert result["spec"]["pipeline"][0]["functionRef"] == {"name": "function-templating"}
    assert kit.printed(rendered(write("built.yaml", result))) == expected
    (result,) = kit.printed(kit.run("convert", composition, "--function-name", "mine"))
    (step,) = result["spec"]["pipeline"]
    assert (step["functionRef"], step["input"]["kind"]) == ({"name": "mine"}, "Template")
    assert kit.printed(rendered(write("converted.yaml", result)))[1:] == expected[1:]
    verified = kit.run("convert", composition, "--verify", "xr.yaml")
    assert (verified.exit_code, verified.stderr) == (0, "")
    write("functions/compose/02.gotmpl", "\n{{ nothing }}\n")
    assert f"{Path('functions/compose/02.gotmpl')}:2" in kit.run("lint", composition).output
    refused = kit.run("convert", composition)
    assert (refused.exit_code, refused.stdout) == (1, Path(composition).read_text())


def test_crossplanes_project_adds_nothing_to_a_command_that_names_its_composition():
    composition = crossplane_project()
    write("apis/app/definition.yaml", kit.xrd("Namespaced"))
    assert kit.printed(rendered())[0]["metadata"]["namespace"] == "default"
    assert "namespace" not in kit.printed(rendered(composition))[0]["metadata"]


@pytest.mark.parametrize(
    ("function", "spec", "is_found"),
    [
        ("acme-platformcompose", {}, True),
        ("acme-othercompose", {}, False),
        ("acme-v1-2compose", {"repository": "acme/v1.2"}, True),
        ("a" * 59 + "com", {"repository": "example.org/" + "a" * 59}, True),
        ("acme-platformcompose", {"paths": {"functions": "elsewhere"}}, False),
        ("acme-othercompose", {"repository": ""}, True),
        ("crossplane-contrib-function-compose", {"repository": ""}, False),
    ],
)
def test_a_function_is_named_for_the_repository_and_its_folder(function, spec, is_found):
    composition = Path(crossplane_project(**spec))
    assert function_folder(function, composition) == (Path("functions/compose") if is_found else None)


def test_a_function_in_another_language_is_not_ours():
    composition = Path(crossplane_project())
    write("functions/compose/main.py", "")
    assert function_folder("acme-platformcompose", composition) is None


def write_app(template, library=""):
    write(PROJECT, "")
    write("apis/app.yaml", named("app", kit.step(FOLDERS)))
    write("apis/xrd.yaml", kit.xrd())
    write("templates/app/a.j2", "{% import 'l.j2' as l %}\n" + template)
    write("templates/lib/l.j2", library)


def test_a_fault_names_its_templates_path():
    write_app(kit.doc("a", "spec: {{ l.size() }}"), "{% macro size() %}\n{{ xr.spec.sise }}\n{% endmacro %}")
    said = rendered().stderr
    assert said.startswith("error: templates/lib/l.j2:2: ")
    assert "> 2 | {{ xr.spec.sise }}" in said
    assert "in step compose, at apis/app.yaml:" in said
    write_app(kit.doc("a", "spec: {sise: 1}"))
    crd = write("crd.yaml", kit.crd(spec=kit.fields(size={"type": "integer"})))
    assert rendered("--crds", crd).stderr.startswith("error: templates/app/a.j2:")


def test_objects_in_the_xrs_file_can_be_looked_up():
    write_app(kit.doc("a", "spec: {{ lookup('v1', 'ConfigMap', 'site', namespace='ns').data }}"))
    write("xr.yaml", kit.config_map("site", "ns", site="north"), kit.XR)
    assert kit.printed(kit.run("render", "xr.yaml"))[1]["spec"] == {"site": "north"}
    other = write("other.yaml", kit.config_map("site", "ns", site="south"))
    assert kit.printed(kit.run("render", "xr.yaml", "-e", other))[1]["spec"] == {"site": "south"}
    expect = {"resources": {"a": {"spec": {"site": "north"}}}}
    write("a.test.yaml", {"xr": "xr.yaml", "steps": [{"expect": expect}]})
    assert kit.run("test").exit_code == 0


def test_two_xrds_that_differ_are_refused_unless_one_is_named():
    write_app(kit.doc("a"))
    write("apis/z.yaml", kit.xrd())
    assert rendered().exit_code == 0
    write("apis/z.yaml", kit.xrd(status=kit.fields()))
    assert "apis/z.yaml:1: the XRD at apis/xrd.yaml:1 defines XApp too" in rendered().stderr
    assert rendered("--xrd", "apis/xrd.yaml").exit_code == 0


@pytest.mark.parametrize("path", ["templates/app/a.j2", "templates/app", "templates"])
def test_a_template_is_linted_with_the_composition_that_renders_it(path):
    write_app(kit.doc("a", "spec: {size: {{ xr.spec.sise }} }"))
    write("apis/other.yaml", named("other", "{{ nothing }}"))
    write("apis/broken.yaml", "kind: Composition\n\t")
    said = kit.run("lint", path).output
    assert "did you mean 'size'" in said
    assert "1 error, 0 warnings in 2 templates" in said


def test_lint_reports_a_shared_librarys_mistake_once_and_not_in_built_files():
    write_app("{{ l.body() }}", "{% macro body() %}{{ xr.spec.sise }}{% endmacro %}")
    write("apis/other.yaml", named("other", kit.step(FOLDERS)))
    assert kit.run("build", "-o", "built").exit_code == 0
    assert "1 error, 0 warnings in 2 templates" in kit.run("lint", ".").output
    assert "built/app.yaml" in kit.run("lint", "built").output


def test_lint_fails_on_a_folder_that_the_project_lacks():
    write_app(kit.doc("a"))
    write("apis/app.yaml", named("app", kit.step({"fileSystem": {"dirPath": "apps"}})))
    result = kit.run("lint", "apis")
    assert (result.exit_code, "did you mean 'app'" in result.output) == (1, True)


def test_build_notes_namesakes_and_writes_nothing_among_templates():
    write_app(kit.doc("a"))
    assert not kit.run("build").stderr
    write("apis/copy.yaml", named("app"))
    assert "Composition app is also at apis/app.yaml" in kit.run("build").stderr
    assert "would become one of the templates" in kit.run("build", "-o", "templates/app/out").stderr
    assert not Path("templates/app/out").exists()


def test_a_snapshot_of_a_fault_is_the_same_from_any_folder(monkeypatch):
    write_app("{{ xr.spec.sise }}")
    expect = {"error": "a.j2:2: xr.spec.sise is absent", "snapshot": True}
    write("a.test.yaml", {"xr": kit.XR, "steps": [{"expect": expect}]})
    assert kit.run("test", "--update").exit_code == 0
    assert "templates/" not in Path("a.snap.yaml").read_text()
    monkeypatch.chdir("apis")
    assert kit.run("test").exit_code == 0


def test_an_invalid_xr_is_named_beside_the_fault_that_it_causes():
    write_app(kit.doc("a", "spec: {size: {{ xr.spec.size }} }"))
    assert "the XR: spec.sise is not declared" in rendered(xr=kit.XR | {"spec": {"sise": 1}}).stderr


def test_a_manifest_with_the_project_files_name_makes_no_project():
    write(PROJECT, {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": {"name": "f"}})
    assert rendered(write("app.yaml", named("app"))).exit_code == 0


def test_a_macros_misspelt_field_is_one_finding_for_all_kinds():
    kinds = ("One", "Two", "Three")
    documents = "".join(kit.doc(kind, "spec:\n  {{ l.size() }}", kind) for kind in kinds)
    write_app(documents, "{% macro size() %}\nsise: 1\n{% endmacro %}")
    crds = write("crds.yaml", *(kit.crd(kind, spec=kit.fields(size={"type": "integer"})) for kind in kinds))
    said = kit.run("lint", "--crds", crds).output
    assert "One does not declare spec.sise (3 kinds have this mistake)" in said
    assert "1 error, 0 warnings" in said
