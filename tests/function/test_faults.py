"""Every fault is one fatal result that starts with the line of the template, and has a hint where one is known."""

import pytest

from tests.harness import doc, go, go_doc, run

# Makes the lines of the output differ from those of the template.
BEFORE = (
    "{% for n in range(3) %}\n" + doc("t{{ n }}", "spec: |\n  {{ 'a\\nb\\nc' }}") + "{% endfor %}{# a\nb #}\n"
)
GO_BEFORE = (
    "{{- range until 3 }}\n"
    + go_doc("t{{ . }}", 'spec: |{{ "a\\nb" | nindent 2 }}')
    + "{{- end }}{{/* a\nb */}}\n"
)


def assert_cites(given, text, word):
    """The faulty line is the one that ends in a comment."""
    line = next(n for n, written in enumerate(text.splitlines(), 1) if written.endswith("#"))
    message = run(
        given, {"name": "a", "n": 1, "list": [1]}, observed={"my-db": {}}, desired={"earlier": {}}
    ).fatal
    assert message.startswith(f"template:{line}: "), message
    assert word in message
    assert not [noise for noise in ("Traceback", "0x", "<class", "\n") if noise in message]


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("spec: {{ .Values.name }} #", "xr."),
        ("spec: {{ $name }} #", "$"),
        ("spec: {{ xr.spec.name | quote | b64enc }} #", "b64encode"),
        ("spec: {{ xr.spec | toYaml }} #", "to_yaml"),
        ("spec: {{ xr.spec.name | uper }} #", "upper"),
        ("spec: {{ xr.spec.name | default 'a' }} #", "("),
        ("spec: {{ xr.spec | to_yaml | nindent 4 }} #", "("),
        ("spec: {{ include 'name' . }} #", "{% include"),
        ("{{ if xr.spec.name }} #", "{% if"),
        ("{{ range xr.spec.list }} #", "{% for"),
        ("{{ end }} #", "{% end"),
        ("{{/* note */}} #", "{#"),
        ("spec: {{ resources.my-db.status.id }} #", "["),
        ("spec: {{ observed.composite }} #", "resources"),
        ("spec: {{ nil }} #", "none"),
        ("spec: {{ xr.spec.n && true }} #", "and"),
        ("spec: {{ lokup('v1', 'Pod') }} #", "lookup"),
        ("spec: {{ xr.spec.name.b64encode() }} #", "filter"),
        ("{% if xr.spec.n is redy %}{% endif %} #", "ready"),
        ("{% if xr.spec.n is ready %}{% endif %} #", "resource"),
        ("{% for n in 3 %}{% endfor %} #", "range"),
        ("{% for a, b in [1] %}{% endfor %} #", ""),
        ("{% set a, b = [1] %} #", ""),
        ("{% set xr.spec = 1 %} #", "namespace"),
        ("{% break %} #", "loop"),
        ("{% endfor %} #", "endfor"),
        ("{% if true %} #", "endif"),
        ("spec: {{ 1 / 0 }} #", "zero"),
        ("spec: {{ xr.spec.name + 1 }} #", "~"),
        ("spec: {{ xr.spec.name < 1 }} #", "string"),
        ("spec: {{ xr.spec.name | trunc }} #", "trunc"),
        ("spec: {{ xr.spec.name() }} #", "call"),
        ("spec: {{ xr.spec.list[::0] }} #", ""),
        ("spec: {{ jsonpath(xr, '$[') }} #", "jsonpath"),
        ("{% if false %}\n{% elif 1 / 0 %} #\n{% endif %}", "zero"),
        ("spec:\n  a: 1\n  b: {{ xr.typo }} #\n  c: 1", "xr.typo"),
        ("spec: |\n  a\n  {{ xr.typo }} #\n  c", "xr.typo"),
        ("{% set v = xr.typo %}\nspec: {{ v }} #", "xr.typo"),
        ("spec:\n  a: 1\n b: 2 #", "YAML"),
        ("spec:\n\ta: 1 #", "YAML"),
        ("spec: a: b #", "YAML"),
        ("spec:\n{% for n in [1, 2] %}\n  a: 1 #\n{% endfor %}", "'a'"),
        ("spec:\n  {%- if true %}\n  a: 1\n  {%- endif %}\n  b: c: d #", "YAML"),
        ("spec: {{\n  1\n}}\nb: c: d #", "YAML"),
        ("spec: a\x01b #", ""),
        ("spec: a\x00b #", ""),
        ("---\nkind: Pod #", "apiVersion"),
        ("---\n- a #", "map"),
        ("---\n{{ 'kind: Pod' }} #", "map"),
    ],
)
def test_a_jinja_fault_cites_its_line(body, word):
    text = BEFORE + doc("a", body)
    assert_cites(text, text, word)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("spec: {{ nope 1 }} #", "nope"),
        ('spec: {{ env "HOME" }} #', "env"),
        ('spec: {{ expandenv "$HOME" }} #', "expandenv"),
        ("spec: {{ $x }} #", "$x"),
        ("{{ end }} #", "end"),
        ('spec: {{ fail "stop" }} #', "stop"),
        ("spec: {{ index (list) 1 }} #", "index"),
        ('{{ template "gone" }} #', "gone"),
        ('{{ define "x" }}\n{{ div 1 0 }} #\n{{ end }}\n{{ include "x" . }}', "zero"),
        ("spec:\n  a: {{ 1 }}\n b: 2 #", "YAML"),
        ('spec: {{ print "a: b" }} #', "YAML"),
        ("---\napiVersion: v1 #", "kind"),
    ],
)
def test_a_go_fault_cites_its_line(body, word):
    text = GO_BEFORE + go_doc("a", body)
    assert_cites(go(text), text, word)


def test_lines_count_the_same_with_windows_line_breaks():
    text = BEFORE + doc("a", "spec: a: b")
    assert run("\ufeff" + text.replace("\n", "\r\n")).fatal == run(text).fatal


def test_a_shared_document_cites_the_template_that_is_running():
    faulty = doc("a", "spec: {{ xr.typo }}")
    assert [run("\n" * n + faulty).fatal.split(":")[1] for n in (0, 3, 0)] == ["5", "8", "5"]


@pytest.mark.parametrize("template", ["{%%}{% ", "{% %}", "{{}}", "{# a", "{% raw %}a", "{%- -%}", "{{ '"])
def test_a_broken_tag_is_an_ordinary_fault(template):
    assert run(template).fatal.startswith("template:1: ")
