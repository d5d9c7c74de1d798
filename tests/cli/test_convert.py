"""The convert command: the file around the templates, its messages, and --verify."""

import json

import pytest

from fn_templating.data.yaml import dump, load_all
from fn_templating.devtools.convert.composition import Options, convert_file
from tests.devtools.convert.kit import HEAD, OBJECTS, XR, convert, go_composition, go_step, outcome
from tests.devtools.kit import composition, fields, run, xrd

FILE = """\
# Größe 😀
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XApp}
  mode: Pipeline
  pipeline:
  -   step: compose   # odd spacing
      functionRef: {name: function-go-templating}
      input:
        apiVersion: "gotemplating.fn.crossplane.io/v1beta1"
        kind: GoTemplate # the kind
        options:
        - missingkey=zero
        source: Inline
        inline:
          template: | # the template
              # kept
              apiVersion: v1
              kind: Thing
              size: {{ .observed.composite.resource.spec.size }}

  # after
---
---
apiVersion: v1
kind: Other
"""
CONVERTED = (
    FILE.replace('"gotemplating.', '"templating.')
    .replace("GoTemplate", "Template")
    .replace("        options:\n        - missingkey=zero\n", "")
    .replace(".observed.composite.resource", "xr")
)
BODY = HEAD + "  size: {{ $spec.size }}\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xr.yaml").write_text(dump(XR))
    (tmp_path / "secret.yaml").write_text(dump(OBJECTS[0]))


@pytest.fixture
def command(tmp_path):
    def convert_text(text, *options):
        (tmp_path / "c.yaml").write_bytes(text.encode())
        return run(
            "convert",
            "c.yaml",
            *options,
            *["--function-credentials", "secret.yaml"] * ("--verify" in options),
        )

    return convert_text


@pytest.mark.parametrize(
    "saved", [str, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, str.rstrip]
)
def test_the_rest_of_the_file_stays_byte_for_byte(command, saved):
    done = command(saved(FILE))
    assert (done.exit_code, done.stdout_bytes) == (0, saved(CONVERTED).encode())


def test_the_function_can_be_renamed(command):
    assert "c.yaml:9: this must name the Function" in command(FILE).stderr
    done = command(FILE, "--function-name", "mine", "--quiet")
    assert (done.stdout, done.stderr) == (CONVERTED.replace("function-go-templating", "mine"), "")


@pytest.mark.parametrize(
    "written",
    [
        lambda data: json.dumps(data, indent=2),
        json.dumps,
        lambda data: dump({"apiVersion": "v1", "kind": "List", "items": [data]}),
    ],
)
def test_json_and_lists_give_the_same_step(written):
    data = composition(go_step(BODY + "  face: 😀\n"))
    text = convert_file(written(data), "c.json", Options()).text
    assert "GoTemplate" not in text
    assert outcome(text, {}, "c.json") == outcome(dump(data), {})
    assert not written(data).startswith("{") or json.loads(text)["kind"] == "Composition"


@pytest.mark.parametrize(
    "scalar",
    [
        '"apiVersion: v1\\nkind: A\\na: {{ add 1 2 }}" # why',
        "'{apiVersion: v1, kind: A, a: {{ add 1 2 }} }'",
        ">-\n            {apiVersion: v1, kind: A,\n            a: {{ add 1 2 }} }",
        "&shared |2\n             apiVersion: v1\n             kind: A\n             a: {{ add 1 2 }}",
    ],
)
def test_a_template_may_be_any_kind_of_scalar(scalar):
    text = FILE[: FILE.index("| # the template")] + scalar + "\n"
    assert outcome(convert(text).text, {}) == outcome(text, {})
    assert "a: 3" in outcome(text, {})[0]


def test_a_step_that_cannot_be_converted_is_reported_and_left_as_it_is(command):
    given = go_composition(go_step(BODY), go_step("a: 1\nb: {{ genCA 1 2 }}\n", "second"))
    done = command(given, "-q")
    line = next(n for n, text in enumerate(given.split("\n"), 1) if "genCA" in text)
    assert done.exit_code == 1
    assert done.stderr == f"error: c.yaml:{line}: genCA has no faithful Jinja spelling\n"
    assert [step["input"]["kind"] for step in load_all(done.stdout)[0]["spec"]["pipeline"]] == [
        "Template",
        "GoTemplate",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no Composition"),
        (dump(XR), "has no Composition"),
        ("a: [", "c.yaml:"),
        (
            go_composition(go_step({"source": "Environment", "environment": {"key": "t"}})),
            "pipeline's environment",
        ),
        (
            go_composition(go_step({"source": "FileSystem", "fileSystem": {"dirPath": "a"}})),
            "--template-root",
        ),
        (go_composition(go_step({"source": "Inline"})), "no inline.template"),
        (go_composition(go_step({"inline": {"templates": [1]}})), "no inline.template"),
    ],
)
def test_a_wrong_file_gets_its_cause(command, text, words):
    done = command(text)
    assert done.exit_code == 1
    assert words in done.stderr


@pytest.mark.parametrize(
    ("first", "field"), [("", "files"), ("{{ $spec := 1 }}{{ $shared := 2 }}", "template")]
)
def test_a_folder_is_put_inline(command, tmp_path, first, field):
    folder = tmp_path / "root" / "app"
    folder.mkdir(parents=True)
    (folder / "00-first.yaml").write_text(first + "# nothing\n")
    (folder / "10-thing.yaml").write_text(BODY + "  a: {{ $shared }}\n" * bool(first))
    text = go_composition(go_step({"source": "FileSystem", "fileSystem": {"dirPath": "/templates/app"}}))
    (step,) = load_all(command(text, "--template-root", "root").stdout)[0]["spec"]["pipeline"]
    assert (step["input"]["source"], [*step["input"]["inline"]]) == ("Inline", [field])
    assert command(text, "--template-root", "root", "--verify", "xr.yaml").exit_code == 0


def test_files_whose_names_differ_by_an_underscore_are_both_kept(command, tmp_path):
    folder = tmp_path / "root" / "app"
    folder.mkdir(parents=True)
    (folder / "_a.yaml").write_text(BODY.replace("thing", "other"))
    (folder / "a.yaml").write_text(BODY)
    text = go_composition(go_step({"source": "FileSystem", "fileSystem": {"dirPath": "/templates/app"}}))
    (step,) = load_all(command(text, "--template-root", "root").stdout)[0]["spec"]["pipeline"]
    assert [*step["input"]["inline"]["files"]] == ["000-a.yaml", "001-a.yaml"]
    assert command(text, "--template-root", "root", "--verify", "xr.yaml").exit_code == 0


def test_the_xrd_tells_maps_from_lists_and_what_is_text(command, tmp_path):
    spec = fields(tags={"type": "object"}, flag={"type": "string", "default": "true"})
    (tmp_path / "xrd.yaml").write_text(dump(xrd(spec=spec)))
    text = go_composition(HEAD + "  a: x{{ range $spec.tags }}{{ . }}{{ end }}\n  b: {{ $spec.flag }}\n")
    assert "in spec.tags.items()" in command(text, "--xrd", "xrd.yaml").stdout
    assert command(text, "--xrd", "xrd.yaml", "--verify", "xr.yaml").exit_code == 0


def test_verify_passes_when_both_agree(command):
    done = command(go_composition(BODY + "  random: {{ randAlpha 20 }}\n"), "--verify", "xr.yaml")
    assert done.exit_code == 0
    assert "On a new XR: the same\n  resources.thing.spec.random changes on every run" in done.stdout
    assert "With the resources ready: the same" in done.stdout


def test_verify_shows_a_difference_that_only_ready_resources_bring(command):
    guarded = '{{ if .observed.resources }}\n  zone: {{ $spec.region | replace "eu-west-" "" }}\n{{ end }}\n'
    done = command(go_composition(HEAD + guarded), "--verify", "xr.yaml")
    assert done.exit_code == 1
    assert done.stdout == (
        "On a new XR: the same\nWith the resources ready: 1 difference\n"
        '  resources.thing.spec.zone\n    - Go:    1\n    + Jinja: "1"\n'
    )


def test_verify_says_what_a_missing_resource_waits_for(command):
    done = command(
        go_composition(HEAD + "  id: {{ .observed.resources.db.resource.status.id }}\n"),
        "--verify",
        "xr.yaml",
    )
    assert "+ Jinja: nothing (waits for status.id of db)" in done.stdout


def test_verify_hides_secret_data(command):
    secret = 'apiVersion: v1\nkind: Secret\nstringData:\n  a: {{ "key" | b64enc | toYaml | quote }}\n'
    done = command(go_composition(secret), "--verify", "xr.yaml")
    assert "(hidden)" in done.stdout
    assert "a2V5" not in done.stdout


def test_verify_does_not_pass_when_both_fail(command):
    done = command(go_composition('{{ fail "no" }}'), "--verify", "xr.yaml")
    assert done.exit_code == 1
    assert "not compared, as both fail" in done.stdout


def test_the_options_of_verify_need_it(command):
    assert command(FILE, "-o", "xr.yaml").exit_code == 2


@pytest.mark.parametrize(
    "annotation",
    [
        'templating.fn.crossplane.io/protect: "true"',
        '{{- dict "templating.fn.crossplane.io/protect" "true" | toYaml | nindent 4 }}',
    ],
)
def test_outages_and_protect_are_carried_over(annotation):
    template = HEAD.replace("spec:\n  fixed", f"    {annotation}\nspec:\n  fixed")
    converted = convert(go_composition(go_step(template, outages="Follow"))).text
    given = load_all(converted)[0]["spec"]["pipeline"][0]["input"]
    assert (given["kind"], given["outages"]) == ("Template", "Follow")
    assert 'templating.fn.crossplane.io/protect: "true"' in outcome(converted, {})[0]


def test_steps_that_share_a_template_by_an_alias_are_both_converted():
    first = FILE[: FILE.index("\n  # after")].replace("template: |", "template: &shared |")
    second = "  - {step: again, input: {kind: GoTemplate, inline: {template: *shared}}}\n"
    conversion = convert(first + second)
    steps = load_all(conversion.text)[0]["spec"]["pipeline"]
    assert ["xr.spec.size" in step["input"]["inline"]["template"] for step in steps] == [True, True]
    assert "step: compose   # odd spacing" in conversion.text
