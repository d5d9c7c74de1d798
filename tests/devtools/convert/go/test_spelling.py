"""The Jinja that is written for a Go template reads well."""

import pytest

from tests.devtools.convert.go.parts import LABELS
from tests.devtools.convert.kit import jinja_of


@pytest.mark.parametrize(
    ("go", "jinja"),
    [
        ("a: {{ .observed.composite.resource.spec.x }}", "a: {{ xr.spec.x }}"),
        (
            '{{ $x := "" }}{{ $x = .context.x }}\n{{ if $x }}\na: {{ $x }}\nb: {{ $x | default 1 }}\n{{ end }}\n',
            '{% set x = "" %}{% set x = context.x %}\n{% if x %}\na: {{ x }}\nb: {{ x }}\n{% endif %}\n',
        ),
        (
            "a:\n{{- if .context.x }}\n{{- if .context.x.y }}\n  b: 1\n{{- end }}\n{{- end }}\n",
            "a:\n{% if context.x.y %}\n  b: 1\n{% endif %}\n",
        ),
        (
            "enabled: {{ .context.backup }}\nport: {{ .context.dbPort }}",
            "enabled: {{ context.backup | from_yaml }}\nport: {{ context.dbPort }}",
        ),
        ("a: x{{ if ne .observed.resources nil }}y{{ end }}z", "a: x{% if resources %}y{% endif %}z"),
        ("{{- $xr := getCompositeResource . }}\na: {{ $xr.spec.x }}", "a: {{ xr.spec.x }}"),
        ('a: {{ (index $.observed.resources "db").resource.status.id }}', "a: {{ resources.db.status.id }}"),
        (
            "a: {{ .observed.resources.db.connectionDetails.password | b64dec }}",
            'a: {{ connection("db").password }}',
        ),
        ('a: {{ (getCredentialData . "a").b | toString }}', "a: {{ credentials.a.b }}"),
        ('a: {{ index .context "apiextensions.crossplane.io/environment" "x" }}', "a: {{ environment.x }}"),
        (
            "{{ $tags := dict }}\ntags:\n  {{- toYaml $tags | nindent 2 }}\n",
            "{% set tags = {} %}\ntags: {{ tags }}\n",
        ),
        (
            'a: {{ printf "%s-db" .observed.composite.resource.metadata.name }}',
            "a: {{ xr.metadata.name }}-db",
        ),
        ("a: {{ .observed.composite.resource.metadata.name | quote }}", "a: {{ xr.metadata.name }}"),
        (
            "a:\n  {{- $p := .context.p | default dict }}\n  {{- if and $p.x $p.x.y }}\n  b: 1\n  {{- end }}\n",
            "a:\n  {% set p = context.p %}\n  {% if p.x.y %}\n  b: 1\n  {% endif %}\n",
        ),
        (
            LABELS + 'labels:\n  {{- include "app.labels" (dict "name" "a" "size" 1) | nindent 2 }}\n',
            '{% macro app_labels(name, size) %}\napp: {{ name }}\nsize: "{{ size }}"\n{% endmacro %}\n\n'
            'labels:\n  {{ app_labels(name="a", size=1) | indent(2) }}\n',
        ),
        ('a: x{{ keys .context | sortAlpha | join "-" }}', 'a: x{{ context | keys | join("-") }}'),
        (
            'a: x{{ if and (hasKey .context "on") .context.on }}y{{ end }}z',
            "a: x{% if context.on %}y{% endif %}z",
        ),
        (
            'a:\n  id: {{ (getComposedResource . "db").status.id | toJson }}\n',
            '{% set null = "null" | raw_yaml %}{# unlike none, this keeps its key #}\n'
            "a:\n  id: {{ resources.db.status.id | default(null) }}\n",
        ),
        (
            '{{- if .context.x }}\n{{- fail "no" }}\n{{- end }}\n',
            '{% if context.x %}\n{% do fail("no") %}\n{% endif %}\n',
        ),
    ],
)
def test_the_jinja_is_what_a_person_would_write(go, jinja):
    assert jinja_of(go) == jinja
