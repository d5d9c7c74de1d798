import pytest

from tests.devtools.lint.kit import GO, RESOURCE, STATUS, XRD, check, composition, with_input

SPEC = "{{ $s := .observed.composite.resource.spec }}\n"
NAMED = RESOURCE + "metadata:\n  annotations:\n    "

DB = NAMED + "gotemplating.fn.crossplane.io/composition-resource-name: db\n"
CASES = [
    ("a: {{ »toyaml . }}\nb: {{ »toyaml . | »nope }}", "unknown-helper " * 3),
    ("a: {{ »$x }}\nb: {{ .a»-b }}\nc: {{ (1 »}}", "unknown-variable syntax syntax"),
    ("{{ range $i, $u := .a»-b }}\na: {{ $u.name }}{{ .any }}\n{{ end }}", "syntax"),
    ("a: »{{ .observed }\nb: {{ .observed }}\nc: {{ »$c }}", "syntax unknown-variable"),
    ("»{{ if . }}\na: 1", "syntax"),
    ('a: {{ "{{" }} {{ `}}` }} {{/* {{ .a-b }} */}} {{ »$x }}', "unknown-variable"),
    ('{{ define "a" }}{{ end }}{{ template "a" }}»{{ template "b" }}', "unknown-import"),
    (SPEC + "a: {{ $s.»regoin }}\nb: {{ $s.»colour }}", "unknown-field unknown-field?"),
    (SPEC + "{{ with $s.backup }}a: {{ .bucket }}{{ .»dyas }}{{ end }}", "unknown-field"),
    (
        SPEC + "{{ range $s.users }}a: {{ .name }}{{ ».role }}{{ if .»nme }}{{ end }}{{ end }}",
        "optional-field? unknown-field?",
    ),
    (SPEC + 'a: {{ dig "backup" »"dyas" 1 $s }}{{ index $s »"regoin" }}', "unknown-field? unknown-field"),
    ("a: {{ (getCompositeResource .).spec.»regoin }}", "unknown-field"),
    ("a: {{ .»spec.region }} {{ .observed.composite.»spec }} {{ .context.any }}", "unknown-field? " * 2),
    (
        DB + "a: {{ .observed.resources.db.»status }} {{ .observed.resources.db.resource.any }}",
        "unknown-field?",
    ),
    (SPEC + '{{ define "d" }}a: {{ .s.»regoin }}{{ end }}{{ include "d" (dict "s" $s) }}', "unknown-field"),
    (SPEC + '{{ $_ := set $s "mine" 1 }}a: {{ $s.mine }}', ""),
    (SPEC + 'a: {{ $s.note | default "x" }}{{ if hasKey $s "note" }}{{ $s.note }}{{ end }}', ""),
    (SPEC + '{{ $n := "x" }}{{ if $s.note }}{{ $n = $s.note }}{{ end }}a: {{ $n }}', ""),
    (STATUS + "  »other: 1\n  {{- if . }}\n  »more: 1\n  {{- end }}", "undeclared-status undeclared-status?"),
    (DB + 'a: {{ (getComposedResource . "db").status.id | default "" }}', ""),
    (SPEC + "a: {{ (current $s).»regoin }}", "unknown-field"),
    (NAMED + 'templating.fn.crossplane.io/protect: "true"', ""),
    (RESOURCE + "spec:\n»forProvider:\n  {{ toYaml .context }}", "stray-key?"),
    (DB + 'a: {{ dig "resources" "db" "resource" "data" "pw" (randAlphaNum 9) .observed }}', ""),
    (RESOURCE + "a: {{ »randAlphaNum 9 | b64enc }}", "unstable-value?"),
    (SPEC + NAMED + "{{ »setResourceNameAnnotation $s.region }}", "editable-key?"),
    (
        SPEC
        + "{{ range $i, $u := $s.users }}\n"
        + NAMED
        + "{{ »setResourceNameAnnotation (print $i) }}{{ end }}",
        "positional-key?",
    ),
    (SPEC + "{{ range $k, $p := $s.pools }}\n" + NAMED + "{{ setResourceNameAnnotation $k }}{{ end }}", ""),
    (NAMED + "»gotemplating.fn.crossplane.io/composition-resource-nmae: a", "unknown-annotation?"),
    ("apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n»kind: Conditions", "unknown-meta-kind"),
    ("apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nkind: ClaimConditions", ""),
    (RESOURCE + "{{/* lint-ignore: unstable-value */}}\na: {{ now }}", ""),
]


@pytest.mark.parametrize(("template", "expected"), CASES)
def test_a_template_gets_exactly_the_marked_findings(tmp_path, template, expected):
    check(tmp_path, {"composition.yaml": composition(template, GO), "xrd.yaml": XRD}, expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("inline:\n  template: a\n  »options: [missingkey=error]", "ignored-input?"),
        ("inline: {template: a}\n»options: [missingkey=never]", "invalid-input"),
        ("inline: {template: '{{ .a-b }} [[ »$x ]]'}\ndelims: {left: '[[', right: ']]'}", "unknown-variable"),
        ("inline:\n  templates:\n  - '{{ $a := 1 }}'\n  - '{{ $a }}{{ »$b }}'", "unknown-variable"),
    ],
)
def test_the_input_is_read_as_the_server_reads_it(tmp_path, fields, expected):
    check(tmp_path, {"composition.yaml": with_input(fields, GO)}, expected)
