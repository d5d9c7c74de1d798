import json
import textwrap

import pytest
import yaml

from fn_templating.devtools.lint.run import lint
from fn_templating.errors import Fault
from tests.devtools.lint.kit import GO, HEAD, RESOURCE, XRD, check, composition, with_input, write

TEMPLATE = 'a: "é 日本 😀" it\'s \\ {{ 1 | »nope }}\n\n\tb: {{ ».x }}\n'
PLAIN = composition(TEMPLATE)
DATA = yaml.safe_load(PLAIN)


def dumped(**options):
    """PyYAML escapes the mark unless it allows Unicode, and must not break a line after it."""
    return yaml.safe_dump(DATA, **options).replace("\\xBB", "»")


SAVED = {
    "crlf.yaml": PLAIN.replace("\n", "\r\n"),
    "bom.yaml": "\ufeff" + PLAIN,
    "blank.yaml": f"---\n# é\u2028\n---\n\n---\n{PLAIN}---\n",
    "list.yaml": "apiVersion: v1\nitems:\n- " + textwrap.indent(PLAIN, "  ")[2:] + "kind: List\n",
    "header.yaml": PLAIN.replace("template: |", "template: &t |2+  # {{ note }}"),
    "folded.yaml": PLAIN.replace("template: |", "template: >-"),
    "double.yaml": dumped(default_style='"', width=30),
    "single.yaml": with_input("inline:\n  template: 'it''s \"\n    {{ 1 | »nope }}\n\n    ''{{ ».x }}'"),
    "plain.yaml": with_input("inline:\n  template: a {{ 1 | »nope }}\n    b {{ ».x }}"),
    "pretty.json": json.dumps(DATA, indent=2, ensure_ascii=False),
    "escaped.json": json.dumps({"note": "😀😀"} | DATA).replace("\\u00bb", "»"),
}
CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: templates
  labels: {app: a}
data:
  _lib.j2: |
    {% macro tags() %}a: {{ xr.spec.»regoin }}{% endmacro %}
  main.j2: |
    {% from "_lib.j2" import tags, »tgas %}
    {% import "_lib.j2" as lib %}
    {{ lib.»tag() }}
"""


@pytest.mark.parametrize("name", SAVED)
def test_findings_are_at_their_place_however_the_file_is_saved(tmp_path, name):
    check(tmp_path, {name: SAVED[name]}, "unknown-helper syntax", paths=[name])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("inline: {template: '{{ ».a }}'}\n»debgu: true\n»ttl: soon", "syntax invalid-input invalid-input"),
        ("inline:\n  »templte: a", "invalid-input"),
        ("inline: {template: a}\n»debug: true", "undeclared-debug"),
        (
            "inline: {template: '{{ .a }} [[ [[1]] | »nope ]]'}\ndelims: {left: '[[', right: ']]'}",
            "unknown-helper",
        ),
        (
            "inline:\n  files:\n    a: '{% set v = 1 %}{% include \"_b\" %}'\n    _b: '{{ v }}{{ »w }}'",
            "unknown-variable",
        ),
        ("inline: {template: '{% import \"x\" as x %}'}\nlibraries: [{environment: {key: k}}]", ""),
        ("»configMap: {namespace: a, name: b}", "unread-source?"),
        ("fileSystem: {»dirPath: /templates/nowhere}", "unread-source?"),
    ],
)
def test_the_input_is_checked_and_its_templates_still_are(tmp_path, fields, expected):
    check(tmp_path, {"composition.yaml": with_input(fields), "xrd.yaml": XRD}, expected)


def test_debug_is_fine_when_the_xrd_declares_it(tmp_path):
    xrd = XRD + "              debug: {type: object, x-kubernetes-preserve-unknown-fields: true}\n"
    check(tmp_path, {"a.yaml": with_input("inline: {template: a}\ndebug: true"), "xrd.yaml": xrd}, "")


def test_a_misspelt_api_version_does_not_hide_the_step(tmp_path):
    text = with_input(
        "inline: {template: '{{ ».a }}'}", "»apiVersion: templatng.fn.crossplane.io/v1\nkind: Template\n"
    )
    check(tmp_path, {"a.yaml": text}, "invalid-input syntax")


@pytest.mark.parametrize("selector", ["name: templates", "matchLabels: {app: a}"])
def test_a_config_map_is_linted_with_the_xrd_of_the_step_that_selects_it(tmp_path, selector):
    files = {
        "a.yaml": with_input(f"configMap: {{namespace: ns, {selector}}}"),
        "b.yaml": CONFIG_MAP,
        "x.yaml": XRD,
    }
    check(tmp_path, files, "unknown-field unknown-import unknown-import")


def test_a_config_map_on_its_own_takes_the_xrd_that_is_given(tmp_path):
    files, expected = {"b.yaml": CONFIG_MAP, "x.yaml": XRD}, "unknown-field unknown-import unknown-import"
    check(tmp_path, files, expected, paths=["b.yaml"], xrds=[tmp_path / "x.yaml"])


def test_a_steps_folder_is_found_beside_its_composition(tmp_path):
    files = {
        "a.yaml": with_input("fileSystem: {dirPath: /templates/app}"),
        "templates/app/main.yaml": RESOURCE + "a: {{ xr.spec.»regoin }}\n{% include »'_gone' %}",
        "xrd.yaml": XRD,
    }
    check(tmp_path, files, "unknown-field unknown-import")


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
    write(tmp_path, {"b.yaml": PLAIN})
    (tmp_path / "a.yaml").write_bytes(PLAIN.encode("utf-16"))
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
