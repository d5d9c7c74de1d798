"""What the commands take from a project, ours or Crossplane's."""

from pathlib import Path

import pytest

from fn_templating.devtools.manifests.crossplane_projects import function_folder
from tests.devtools import kit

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
