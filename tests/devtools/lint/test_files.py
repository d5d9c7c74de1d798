"""Files and folders are sorted into manifests, templates and what lint leaves alone."""

import pytest

from fn_templating.devtools.lint.run import lint
from fn_templating.errors import Fault
from tests.devtools.lint.kit import GO, HEAD, RESOURCE, XRD, check, composition, write


@pytest.mark.parametrize(
    ("files", "paths", "expected"),
    [
        (
            {"a.j2": "{% import 'lib/_b.j2' as b %}{{ b.»n() }}", "lib/_b.j2": "{{ ».x }}"},
            [""],
            "unknown-import syntax",
        ),
        (
            {"a.j2": "{% include '_b.j2' %}{% include »'_c.j2' %}", "_b.j2": "{{ .x }}"},
            ["a.j2"],
            "unknown-import?",
        ),
        (
            {"a.j2": "{{ ».x }}", "b.tmpl": '{{ .observed | printf "{%s}" }}{{ »$x }}'},
            [""],
            "syntax unknown-variable",
        ),
        ({"a.yaml": RESOURCE + "a: {{ ».spec.x }}"}, [""], "syntax"),
        ({"a.j2": "{{ xr.spec.»regoin }}", "xrd.yaml": XRD}, [""], "unknown-field"),
        ({"_b.j2": "{{ given }}{{ 1 | »nope }}"}, ["_b.j2"], "unknown-helper"),
        (
            {"a.tmpl": '{{ define "d" }}{{ end }}', "b.tmpl": '{{ template "d" }}\n{{ »$x }}'},
            [""],
            "unknown-variable",
        ),
        ({"a.yaml": "a: {{ .observed.composite | »nope }}"}, ["a.yaml"], "unknown-helper"),
        (
            {"a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ xr.kind | »nope }}"},
            [""],
            "unknown-helper",
        ),
        (
            {"a.yaml": "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: {{ xr.kind | »nope }}"},
            [""],
            "unknown-helper",
        ),
        ({"a.yaml": RESOURCE + 'a: "{{ xr.kind | »nope }}"'}, [""], "unknown-helper"),
    ],
)
def test_templates_are_linted_without_their_composition(tmp_path, files, paths, expected):
    check(tmp_path, files, expected, paths=paths)


def test_other_files_in_a_folder_are_left_alone(tmp_path):
    files = {
        "a.yaml": composition("a: 1"),
        "alerts.yaml": "apiVersion: v1\nkind: ConfigMap\ndata: {a: '{{ $labels.job }}'}",
        "chart/templates/a.yaml": "name: {{ .Values.name }}",
        "chart/templates/_helpers.tpl": '{{ define "a" }}{{ .Release.Name | tpl }}{{ end }}',
        "workflow.yml": "on: push\nenv: ${{ values.x }}",
        "old.yaml": HEAD.split("  mode")[0] + "  resources: []",
        "a.test.yaml": "steps: []",
    }
    check(tmp_path, files, "")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "      a: [\n»", "invalid YAML"),
        (HEAD.replace("metadata: {name: app}", "»metadata: {{ .Values.meta }}"), "helm template"),
        (composition("a: 1").replace("  mode: Pipeline", "  »mode: Resources"), "not in Pipeline mode"),
        ("»just words", "expected a Kubernetes object"),
    ],
)
def test_a_wrong_file_is_a_finding_that_names_the_cause(tmp_path, text, words):
    [found] = check(tmp_path, {"a.yaml": text}, "invalid-file", paths=["a.yaml"])
    assert words in f"{found.message} {found.hint}"


def test_a_file_that_is_not_utf8_does_not_stop_the_others(tmp_path):
    text = composition("a: {{ 1 | nope }}\nb: {{ .x }}\n")
    write(tmp_path, {"b.yaml": text})
    (tmp_path / "a.yaml").write_bytes(text.encode("utf-16"))
    assert [one.rule for one in lint([tmp_path]).findings] == ["invalid-file", "unknown-helper", "syntax"]


@pytest.mark.parametrize(("text", "hint"), [("", None), (RESOURCE, "found only Bucket")])
def test_nothing_to_lint_is_a_fault(tmp_path, text, hint):
    write(tmp_path, {"a.yaml": text})
    with pytest.raises(Fault, match="there is no Composition") as raised:
        lint([tmp_path / "a.yaml"])
    assert raised.value.hint == hint


def test_an_xrd_that_fits_nothing_is_a_fault(tmp_path):
    write(tmp_path, {"a.yaml": composition("a: 1"), "x.yaml": XRD.replace("kind: App", "kind: Other")})
    with pytest.raises(Fault, match="does not define App"):
        lint([tmp_path / "a.yaml"], xrds=[tmp_path / "x.yaml"])


def test_an_operation_may_write_output_and_use_the_time(tmp_path):
    template = (
        "apiVersion: meta.templating.fn.crossplane.io/v1alpha1\nkind: Output\ndata: {at: {{ now() }}{{ »n }}}"
    )
    text = composition(template).replace("apiextensions", "ops").replace("Composition", "Operation")
    check(tmp_path, {"a.yaml": text}, "unknown-variable")


def test_a_helm_chart_s_own_templates_are_passed_over_and_its_fragments_may_lean_on_each_other(tmp_path):
    files = {
        "Chart.yaml": "name: platform",
        "templates/_helpers.tpl": '{{ define "x" }}{{ required "a" .a }}{{ end }}',
        "templates/app.yaml": composition('{{ .Files.Get "files/a.tmpl" }}{{ tpl .a . }}', GO),
        "files/a.tmpl": '{{ $name }}{{ include "x" . }}\na: {{ »toyaml $other }}',
        "files/b.tmpl": "{{ $name }}{{ end }}",
    }
    check(tmp_path, files, "unknown-helper")
    assert "helm template" in lint([tmp_path]).notes[0]


def test_of_several_xrds_for_one_kind_the_nearest_is_meant(tmp_path):
    files = {
        "a/app.yaml": composition("a: {{ xr.spec.region }}"),
        "a/xrd.yaml": XRD,
        "b/app.yaml": composition("a: {{ xr.spec.»region }}"),
        "b/xrd.yaml": XRD.replace("region", "zone"),
        "c/app.yaml": composition("a: {{ xr.spec.any }}"),
    }
    check(tmp_path, files, "unknown-field")
