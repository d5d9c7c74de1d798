"""Where the text of a skipped branch cannot be told from the template, all that it could be is held."""

import json

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_UP,
    NET,
    UP,
    assert_unharmed,
    each,
    in_go,
    in_jinja,
    when,
)
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import doc, go_doc, unready

ONE = '{% macro one(k="default", name=k) %}\n' + doc("{{ name }}") + "{% endmacro %}"
GO_LINE = '{{ $line := "ha: true" | nindent 2 }}{{ $entry := ", ha: true" }}{{ define "ha" }}\n  ha: true\n{{- end }}'


@pytest.mark.parametrize(
    "below",
    [
        when(UP, '{{ one(**{"k": "b"}) }}\n'),
        when(UP, '{{ one(*["b"]) }}\n'),
        when(UP, '{% set k = "z" %}\n{{ one("b") }}\n'),
        each(f"{NET}.nodes", '{{ one(**(it | pick("name"))) }}\n'),
        "{% macro other() %}\n"
        + doc("b")
        + "{% endmacro %}{% macro run(one) %}{{ one() }}{% endmacro %}\n"
        + when(UP, "{{ run(other) }}\n"),
    ],
)
def test_the_document_of_a_macro_is_kept_however_it_is_called(below):
    assert_unharmed(in_jinja("spec: {x: 1}", ONE, below), "fields gone")


@pytest.mark.parametrize(
    "body",
    [
        '  x: 1\n  {{- if UP }}{{ "ha: ENV" | nindent 2 | replace "ENV" "prod" }}{{ end }}',
        "  x: 1\n  {{- if UP }}{{ $line }}{{ end }}",
        '  x: 1\n  {{- if UP }}{{ include (print "h" "a") $ }}{{ end }}',
        '  x: 1\n  {{- range $k, $v := NET.tags }}{{ print "\\n  " $k ": " $v }}{{ end }}',
        "  x: 1\n{{- if UP }}\n  w: 1\n  {{- if true }}{{ $line }}{{ end }}{{ end }}",
        '  x: 1\n  {{- $e := "" }}{{ with NET.id }}{{ $e = print "id: " . | nindent 2 }}{{ end }}\n  {{- $e }}',
        "  x: 1{{ if UP }}{{ $line }}{{ end }}",
        '  x: "1"{{ if UP }}{{ $line }}{{ end }}',
        "  x: a/{{ if UP }}{{ $line }}{{ end }}",
        "  x: 50%{{ if UP }}{{ $line }}{{ end }}",
        "  x: a-{{ if UP }}{{ $line }}{{ end }}",
        "  x: [1] {{ if UP }}{{ $line }}{{ end }}",
        "  x: 1 # Why.{{ if UP }}{{ $line }}{{ end }}",
        "  {x: 1{{ if UP }}{{ $entry }}{{ end }} }",
    ],
)
def test_a_go_value_may_bring_its_own_line_break_or_comma(body):
    assert_unharmed(
        in_go("spec:\n" + body.replace("UP", GO_UP).replace("NET", GO_NET), GO_LINE), "fields gone"
    )


@pytest.mark.parametrize(
    "ending",
    [
        '{{- template "more" (dict "up" (UP) "text" $text) }}',
        '{{- include "more" (dict "up" (UP) "text" $text) }}',
        "{{- if false }}\n  y: 1\n{{ end }}\n{{- if UP }}{{ $text }}{{ end }}",
        "{{- if UP }}\n{{- if false }}\n  y: 1\n{{ end }}\n{{- $text }}{{ end }}",
        "{{- if false }}x{{ end }}{{ if UP }}{{ $text }}{{ end }}",
        "  y: 1{{ if UP }}{{ $text }}{{ end }}",
        "{{- range NET.ids | default list | first | list | compact }}{{ $text }}{{ end }}",
    ],
)
def test_a_go_value_may_be_a_document(ending):
    text = json.dumps("\n" + go_doc("b"))
    above = (
        f"{{{{ $text := {text} }}}}" + '{{ define "more" }}\n{{- if .up }}{{ .text }}{{ end }}\n{{- end }}'
    )
    body = "spec:\n  x: 1\n" + ending.replace("UP", GO_UP).replace("NET", GO_NET)
    assert_unharmed(in_go(body, above), "fields gone")


@pytest.mark.parametrize(
    "steps",
    [
        in_jinja(f"spec:\n  host: db\n  {{%- if {UP} %}}{{{{ {NET}.id }}}}{{% endif +%}}"),
        in_jinja(
            f'spec:\n  peers: self\n  {{%- for i in {NET}.ids -%}}\n  {{{{ "," ~ i }}}}\n  {{%- endfor +%}}'
        ),
        in_go(f'spec:\n  host: db\n  {{{{- with {GO_NET}.port }}}}{{{{ print ":" . }}}}{{{{ end }}}}'),
        in_go(
            f'spec:\n  s: |\n    run\n    {{{{- range {GO_NET}.ids }}}}{{{{ print " -p " . }}}}{{{{ end }}}}'
        ),
    ],
)
def test_a_value_on_a_line_of_its_own_may_lengthen_the_value_above(steps):
    assert_unharmed(steps, "fields gone")


def test_a_jinja_value_may_bring_its_own_line_break():
    above = '{% set line = {"ha": true} | to_yaml | nindent(2) %}'
    assert_unharmed(
        in_jinja(f"spec:\n  x: 1\n  {{%- if {UP} %}}{{{{ line }}}}{{% endif +%}}", above), "unready"
    )


@pytest.mark.parametrize(
    "value", ['"a{% if UP %}{{ xr.kind }}{% endif %}"', "a{% if UP %}-{{ xr.kind }}{% endif +%}"]
)
def test_a_branch_that_only_lengthens_a_value_holds_no_other_field(value):
    spec = spec_after(f"  name: {value.replace('UP', UP)}", unready(), {"name": "a-b", "dropped": 1})
    assert spec == {"edit": 2, "name": "a-b"}


@pytest.mark.parametrize(
    "body",
    [
        '{{ $l := list "a" "b" }}{{ if NET.error }}{{ $l = list "a" }}{{ end }}[{{ join ", " $l }}]',
        '{{ ternary "[a, b]" "[a]" (empty NET.error) }}',
        '[{{ ternary "a, b" "a" (empty NET.error) }}]',
    ],
)
def test_a_value_that_appears_removes_no_item_from_go_text(body):
    assert_unharmed(in_go("spec:\n  it: " + body.replace("NET", GO_NET)), "error appears")


@pytest.mark.parametrize(
    "value",
    [
        '("{a: 1}" if NET.error else "{a: 1, b: 2}") | raw_yaml',
        '{"Action": ["read"] if NET.error else ["read", "write"]} | to_json',
        '(["read"] if NET.error else ["read", "write"]) | join(",")',
        '{"Action": ["read", "write"][:1 if NET.error else 2]} | to_json',
        '{"a": 1, "k": none if NET.error else 1} | to_json',
    ],
)
def test_a_value_that_appears_removes_no_member_from_jinja_text(value):
    assert_unharmed(in_jinja(f"spec:\n  it: {{{{ {value.replace('NET', NET)} }}}}"), "error appears")


def test_a_macro_that_calls_itself_with_new_arguments_does_not_stop_a_new_xr():
    above = """{% macro flat(value, path) %}
{% if value is mapping %}
{% for key, member in value.items() %}
{{ flat(member, path ~ "." ~ key) }}
{% endfor %}
{% elif value is list %}
{% for item in value %}
{{ flat(item, path ~ "_" ~ loop.index0) }}
{% endfor %}
{% else %}
{{ path }}: {{ value }}
{% endif %}
{% endmacro %}"""
    assert_unharmed(in_jinja(f"spec:\n  {{{{ flat({NET}.tags, 'tag') }}}}", above), "fields gone")


def test_a_value_that_appears_removes_no_item_from_a_block_that_becomes_json():
    block = f"{{% filter as_json %}}\nS: {{{{ [1] if {NET}.error else [1, 2] }}}}\n{{% endfilter %}}"
    assert_unharmed(in_jinja(f"spec:\n  it: {block}"), "error appears")


@pytest.mark.parametrize(
    "rest",
    [
        '{{- range NET.ids }}\n{{ printf "    server %q" . }}\n{{- end }}',
        '{{- if UP }}\n{{ toYaml (dict "a" 1) | indent 4 | trimSuffix "\\n" }}\n{{- end }}',
        "{{- if UP }}\n{{ $indented }}\n{{- end }}",
        '{{ $v := "" }}{{ range NET.ids }}{{ $v = printf "%s    server %s\\n" $v . }}{{ end }}{{ $v }}',
        '{{ ternary $indented "" (UP) }}',
    ],
)
def test_a_go_value_at_the_margin_may_bring_the_indentation_of_a_block_scalar(rest):
    body = "spec:\n  conf: |\n    one\n" + rest.replace("UP", GO_UP).replace("NET", GO_NET)
    assert_unharmed(in_go(body, '{{ $indented := "two" | indent 4 }}'), "status gone")


def test_a_jinja_block_at_the_margin_may_bring_the_indentation_of_a_block_scalar():
    body = "spec:\n  conf: |\n    one\n" + when(UP, "{{ more }}\n")
    assert_unharmed(in_jinja(body, "{% set more %}\n    two\n{% endset %}"), "unready")
