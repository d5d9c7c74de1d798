"""Templates in the styles that people write: the same resources, in Jinja that reads well."""

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import without
from fn_templating.devtools.simulator.compose import render
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.templates.documents.annotations import GO_NAME
from tests.devtools.convert.kit import DB, HEAD, assert_same, convert, go_composition, go_step, jinja_of
from tests.devtools.kit import cluster
from tests.devtools.kit import thing as named

META = "---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n"
LABELS = '{{- define "app.labels" -}}\napp: {{ .name }}\nsize: {{ .size | quote }}\n{{- end }}\n'


def thing(key):
    return f"---\napiVersion: a/v1\nkind: B\nmetadata:\n  annotations:\n    {{{{ setResourceNameAnnotation {key} }}}}\n"


REQUIREMENTS = f"""{META}kind: ExtraResources
requirements:
  one: {{apiVersion: v1, kind: ConfigMap, matchName: a, namespace: ops}}
  none: {{apiVersion: v1, kind: ConfigMap, matchName: z, namespace: ops}}
  all: {{apiVersion: v1, kind: ConfigMap, matchLabels: {{app: shop}}}}
"""
READY = '{{- $ready := getResourceCondition "Ready" (.observed.resources.db | default dict) }}'

BODIES = {
    "a computed width before a trim marker": """
  {{- $width := 4 }}
  a:{{ toYaml $spec.tags | nindent $width -}}
  z: {{ $spec.size }}
  b:{{ toYaml $spec.zones | nindent $width -}}
  - {{ $spec.region }}""",
    "the wrappers of required resources as whole values": """
  {{- define "owners" }}{{ range . }}{{ .resource.data.owner }}{{ end }}{{ end }}
  a: {{ toJson .extraResources }}
  b: x{{ include "owners" (getExtraResources . "all") }}{{ include "owners" (getExtraResources . "one") }}
  {{- $answer := dict }}{{ if .extraResources }}{{ $answer = index .extraResources "all" }}{{ end }}
  {{- range $answer.items }}
  {{ .resource.data.owner }}: 1
  {{- end }}
"""
    + REQUIREMENTS,
    "a condition in JSON and YAML": READY
    + """
  a: {{ toJson $ready }}
  b: {{ list $ready | toYaml | nindent 4 }}""",
    "a condition that is assigned and passed": READY
    + """
  {{- define "is" }}{{ eq .Status "True" }}{{ end }}
  {{- $kept := dict }}{{ $kept = $ready }}
  a: {{ $kept.Status | quote }}
  b: {{ include "is" $ready }}""",
    "part of a type's name": """
  {{- $type := typeOf $spec.tags }}
  a: [{{ contains "map" $type }}, {{ typeOf $spec.zones | hasPrefix "[]" }}, {{ kindOf $spec.zones | contains "[]" }}]
  b: {{ eq (printf "%T" $spec.name) "string" }}""",
    "a merge into a field of the template's own map": """
  {{- $tags := dict "a" "b" }}
  {{- $state := dict "region" $spec.region "tags" $tags "given" $spec.tags }}
  {{- $inner := $state.given }}
  a: {{ merge $state.tags (dict "c" "d") | toJson }}
  b: {{ merge $state.given (dict "c" "d") | toJson }}
  c: {{ toJson (list $tags $inner) }}""",
    "a macro of one value with blank lines": """
  {{- define "last" -}}
    {{- $found := "" -}}

    {{- range . }}{{ $found = . }}{{ end -}}

    {{- $found -}}
  {{- end }}
  a: {{ include "last" $spec.zones }}""",
    "printed data overrides the keys above it": """
  a:
    team: nobody
    script: |
      one
      two {{ $spec.size }}
    {{- if $spec.enabled }}
    zones:
    - a
    size: 1
    {{- end }}
    {{- with $spec.tags }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    Env: last
  b:
    team: nobody
    {{- if $spec.missing }}
    {{- toYaml $spec.missing | nindent 4 }}
    {{- end }}
  c:
    {{- toYaml $spec.tags | nindent 4 }}
    team: last
  d:
    team: nobody
    {{- toYaml $spec.tags | nindent 4 }}""",
    "toString of nil is true": """
  {{- if toString $spec.missing }}
  a: 1
  {{- end }}
  b: {{ $spec.missing | toString | default "x" | quote }}
  c: {{ eq (toString $spec.missing) "true" }}""",
    "an empty string as the only item": """
  {{- $id := "" }}{{ if $spec.missing }}{{ $id = "a" }}{{ end }}
  a:
  - {{ $id }}
  b:
  - {{ $spec.missing | default "" }}
  c:
  - {{ $spec.missing | quote }}
  d: [{{ $spec.missing | default "" }}]
  e: [{{ $spec.region | default "" }}]""",
    "a string under a key for a number": """
  port: {{ $spec.size | toString | trim }}
  tlsEnabled: {{ $spec.enabled | toString | lower }}""",
    "a variable that changes inside its own guard": """
  {{- $id := "a" }}{{ if $id }}{{ $id = "" }}
  a: {{ $id }}
  b: {{ $id | default "b" }}
  {{- end }}""",
    "quoted numbers": """
  a: {{ 1.5 | quote }}
  b: {{ 15 | quote }}""",
    "assignment in loops": """
  {{- $n := 0 }}{{ $all := list }}
  {{- range $spec.users }}{{ range .roles }}{{ $n = add1 $n }}{{ $all = append $all . }}{{ end }}{{ end }}
  a: {{ $n }}
  b: {{ toJson $all }}""",
    "a list kept before it grows": """
  {{- $all := list 1 }}{{ $was := $all }}{{ $all = append $all 2 }}
  a: {{ toJson (list $was $all) }}""",
    "shadowing": """
  {{- $x := "outer" }}
  {{- if $spec.enabled }}{{ $x := "inner" }}
  a: {{ $x }}
  {{- end }}
  b: {{ $x }}
  {{- $x := print $x "2" }}
  c: {{ $x }}""",
    "reserved names": """
  {{- $xr := 1 }}{{ $namespace := "n" }}{{ $loop := 2 }}{{ $values := 3 }}{{ $in := 0 }}
  {{- range until 2 }}{{ $in = add $in $loop }}{{ end }}
  a: [{{ $xr }}, x{{ $namespace }}, {{ $values }}, {{ $in }}, {{ .observed.composite.resource.kind }}]""",
    "with and else with": """
  {{- with $spec.missing }}
  a: 1
  {{- else with $z := $spec.zones | first | upper }}
  a: {{ . }}{{ $z }}
  {{- else }}
  a: 3
  {{- end }}""",
    "with keeps its value": """
  {{- $x := "a" }}{{ with $x }}{{ $x = "b" }}
  a: {{ . }}{{ $x }}{{ end }}""",
    "ranges": """
  {{- range $k, $v := $spec.tags }}
  tag-{{ $k }}: {{ $v | quote }}
  {{- end }}
  {{- range $pos, $v := $spec.ports }}
  port-{{ $pos }}: {{ $v }}
  {{- end }}
  sorted: {{ range $k, $v := dict "b" 1 "A" 2 "a" 3 }}{{ $k }}{{ $v }}{{ end }}
  counted: x{{ range 3 }}{{ . }}{{ end }}
  nested: {{ range $i, $u := $spec.users }}{{ range $j, $r := $u.roles }}r{{ $i }}{{ $j }}{{ end }}{{ end }}
  none: {{ range $spec.missing }}a{{ else }}b{{ end }}
  jumps: x{{ range $spec.ports }}{{ if eq . 80 }}{{ continue }}{{ end }}{{ . }}{{ break }}{{ else }}none{{ end }}""",
    "maps changed in place": """
  {{- $tags := $spec.tags }}{{ $_ := set $tags "new" $spec.size }}{{ $_ := unset $tags "team" }}
  {{- $base := dict "a" "" }}{{ $_ := merge $base (dict "a" "x" "b" "y") }}
  {{- $other := merge $base (dict "c" "z") }}
  a: {{ toJson $tags }}
  b: {{ toJson $base }}
  c: {{ toJson $other }}""",
    "retyped text": """
  {{- $port := "80" }}{{ $none := get $spec.tags "x" }}
  a: {{ "80" }}
  b: {{ $port }}
  c: {{ $spec.missing | default "true" }}
  d: {{ $none }}
  e: {{ $spec.size | toString }}
  f: {{ $spec.size | quote }}
  g: {{ $spec.missing | default "''" }}
  h: {{ printf "%d" $spec.size }}
  i: {{ $spec.missing | quote }}
  j: {{ printf "%s: x" $spec.region | squote }}
  {{ printf "k: %q" $spec.name }}""",
    "toYaml": """
  a: {{ $spec.tags | toYaml | nindent 4 }}
  b:
    {{- toYaml $spec.nested | nindent 4 }}
    more: 1
  c:
{{ toYaml $spec.users | indent 2 }}
  - name: last
  d:
    {{- with $spec.tags }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  e:
    {{ toYaml $spec.tags | indent 4 | trim }}
  f:
  {{- range $spec.users }}
  - {{ toYaml . | nindent 4 }}
  {{- end }}
  {{- $text := toYaml $spec.ports }}
  g: {{- $text | nindent 4 }}
  h: {{- toYaml $spec.missing | nindent 4 }}
  i:{{ toYaml $spec.tags | nindent (add 2 2 | int) }}""",
    "JSON text": """
  policy: |
    {
      "zones": [
        {{- range $i, $z := $spec.zones }}{{ if $i }},{{ end }}
        {{ $z | quote }}
        {{- end }}
      ],
      {{ if $spec.enabled }}
      "ports": {{ toJson $spec.ports }},
      {{ end }}
      "name": "{{ $spec.name }}"
      {{- if $spec.disabled }},
      "x": 1
      {{- end }}
    }
  one: '{{ toJson $spec.tags }}'
  two: {{ toJson $spec.tags | quote }}
  flow: [{{ range $i, $z := $spec.zones }}{{ if $i }}, {{ end }}{{ $z | quote }}{{ end }}]
  map: {"a": {{ $spec.size }}, b: {{ toJson $spec.ports }} }""",
    "scripts": """
  a: |
    {{- $spec.script | nindent 4 }}
  b: |-
    echo ${#x} {% x %} {# y #} {{ "{{ .Values.z }}" }} {{ `{{` }}
    {{ range $spec.zones -}}
    ping {{ . }}
    {{ end -}}
    done
  c: >
    one {{ $spec.size }}
    {{- if $spec.enabled }} two{{ end }}
    three""",
    "values that are not there yet": """
  id: {{ dig "resources" "db" "resource" "status" "id" "" .observed }}
  only:
    port: {{ get ((getComposedResource . "db").status | default dict) "port" }}
  quoted: {{ (getComposedResource . "db").status.id | quote }}
  {{- if ne .observed.resources nil }}
  secret: {{ .observed.resources.db.connectionDetails.password | b64dec }}
  encoded: {{ (index .observed.resources "db").connectionDetails.password }}
  {{- end }}
  {{- range $name, $r := .observed.resources }}
  seen-{{ $name }}: {{ $r.resource.kind }}
  {{- end }}
  cluster: {{ (index .context "apiextensions.crossplane.io/environment").cluster.name }}
  credential: {{ .credentials.db.credentialData.data.password | b64dec }}
---
apiVersion: example.org/v1
kind: Db
metadata:
  annotations:
    {{ setResourceNameAnnotation "db" }}""",
    "a repeated key": """
  a:
    b: 1
  c: 1
  a: {{ $spec.size }}""",
    "a key that a branch overrides": """
  a: 1
  b: {{ $spec.size }}
  {{- if $spec.enabled }}
  a: 2
  {{- end }}
  {{- if $spec.disabled }}
  b: 2
  {{- end }}""",
    "data kept as text in variables": """
  {{- $json := toJson $spec.tags }}{{ $built := printf "[%d, 2]" $spec.size }}{{ $size := toString $spec.size }}
  {{- $quoted := "" }}{{ $quoted = quote $spec.size }}
  {{- $long := dict "first-of-the-keys" $spec.region "second-of-the-keys" (list $spec.name $spec.size) "third" 3 }}
  {{- $size := print $size "0" }}
  a: {{ $json }}
  b: {{ $built }}
  c: {{ $size }}
  d: {{ $quoted }}
  e: {{ (getResourceCondition "Ready" .observed.resources.db).Status }}
  f: {{ toJson $long }}
  g:
    {{- toYaml $spec.tags | nindent 4 -}}
    more: 1
  h: x{{ range $spec.zones | default dict }}{{ . }}{{ end }}""",
    "one map of state": """
  {{- $state := dict "given" (dict "tags" ($spec.tags | default dict) "zone" $spec.missing) "seen" (dict) }}
  {{- $entry := get ($.observed.resources | default dict) "db" | default dict }}
  {{- $status := ($entry.resource | default dict).status | default dict }}
  {{- $up := false }}
  {{- range ($status.conditions | default list) }}
    {{- if and (eq .type "Ready") (eq .status "True") }}{{ $up = true }}{{ end }}
  {{- end }}
  {{- $state = set $state "seen" (merge $state.seen (dict "db" (dict "up" $up "id" ($status.id | default "")))) }}
  {{- $_ := mergeOverwrite $state.given.tags (dict "team" "other") }}
  {{- $_ := set $state "nested" $spec.nested }}
  {{- $_ := set $state.nested.a "z" 1 }}
  state: {{ toJson $state }}
  all: {{ concat $spec.zones $spec.ports | toJson }}""",
    "text that reaches beyond its scalar": r"""
  a: [{{ join ", " $spec.zones }}]
  b: ["{{ join "\",\"" $spec.zones }}"]
  c: |
    {{ $spec.nested | toPrettyJson | nindent 4 }}
  d:
    e: {{ $spec.size }}
    {{- include "pairs" $spec.tags | indent 4 }}
  f: x{{ if ternary $spec.size 0 $spec.enabled }}y{{ end }}
{{- define "pairs" }}{{ range $k, $v := . }}
{{ $k }}: {{ quote $v }}{{ end }}{{ end }}""",
    "a map or a scalar by branch": """
  a: {{ if $spec.disabled }}none{{ else }}
    b: 1
  {{ end }}
  c: 1""",
    "comments": """
  {{/* why
  and how #} */}}
  a: 1 {{- /* here */}} # {{ $spec.missing }}""",
    "macros": """
  labels:
    {{- include "app.labels" (dict "name" $spec.region "size" 2) | nindent 4 }}
  text: {{ include "app.labels" (dict "name" "a" "size" 1) | b64enc }}
  name: {{ include "name" . }}-x
  whole: {{ template "name" . }}
  data: {{ (include "app.labels" (dict "name" "a" "size" 1) | fromYaml).app }}
  {{- template "lines" $spec }}
  {{ block "inline" $spec.size }}size: {{ . }}{{ end }}
  count: {{ include "down" 3 }}
{{- define "name" }}{{ .observed.composite.resource.metadata.name | trunc 3 }}{{ end }}
{{- define "down" }}{{ if gt . 0 }}n{{ . }}{{ include "down" (sub . 1) }}{{ end }}{{ end }}
{{- define "lines" }}
  region: {{ .region }}
  zone: {{ $.region }}a
{{- end }}
"""
    + LABELS,
    "a macro that changes its argument": """
{{- define "put" }}{{ $map := index . 0 }}{{ $_ := set $map (index . 1) 1 }}{{ end }}
  {{- $tags := $spec.tags }}{{ template "put" (list $tags "a") }}
  tags: {{ toJson $tags }}""",
    "meta kinds": f"""
{META}kind: CompositeConnectionDetails
data:
  host: {{{{ $spec.region | b64enc | quote }}}}
  fixed: YWJj
  password: {{{{ dig "resources" "db" "connectionDetails" "password" "" .observed }}}}
  quoted: "{{{{ "x" | b64enc }}}}"
{META}kind: ClaimConditions
conditions:
- {{type: Sized, status: "True", reason: Is{{{{ $spec.size }}}}}}
---
apiVersion: example.org/v1
kind: XApp
spec:
  ignored: true
status:
  size: {{{{ $spec.size }}}}""",
    "required resources": f"""
  {{{{- with getExtraResources . "one" }}}}
  early: {{{{ (index . 0).resource.data.owner }}}}
  {{{{- end }}}}
{META}kind: ExtraResources
requirements:
  one: {{apiVersion: v1, kind: ConfigMap, matchName: a, namespace: ops}}
  all-maps:
    apiVersion: v1
    kind: ConfigMap
    matchLabels:
      app: {{{{ .observed.composite.resource.metadata.name }}}}
{{{{- range (index (.extraResources | default dict) "all-maps").items }}}}
{thing(".resource.data.owner")}{{{{- end }}}}""",
    "requirements in a loop": f"""
{META}kind: ExtraResources
requirements:
{{{{- range uniq $spec.zones }}}}
  map-{{{{ . }}}}:
    apiVersion: v1
    kind: ConfigMap
    matchName: {{{{ . }}}}
    namespace: ops
{{{{- end }}}}
{{{{- range getExtraResources . "map-b" }}}}
{thing(".resource.data.owner")}{{{{- end }}}}""",
}


@pytest.mark.parametrize("name", BODIES)
def test_the_resources_are_the_same(name):
    assert_same(HEAD.rstrip("\n") + BODIES[name] + "\n")


def test_a_key_of_an_earlier_step_is_still_replaced():
    steps = go_step(thing('"a"') + "x: 1"), go_step(thing('"a"') + thing('"b"'), "second")
    assert_same(*steps)
    assert convert(go_composition(*steps)).text.count("merge: Replace") == 1


def test_a_later_step_still_finds_required_resources_in_the_context():
    wanted = "{apiVersion: v1, kind: ConfigMap, matchLabels: {app: shop}}"
    asks = f"{META}kind: ExtraResources\nrequirements:\n  m: {wanted}"
    reads = '{{ range getExtraResourcesFromContext . "m" }}\n' + thing(".resource.data.owner") + "{{ end }}"
    assert_same(go_step(asks), go_step(reads, "second"))


def test_an_unready_required_resource_holds_only_what_a_later_step_makes_of_it():
    asks = f"{META}kind: ExtraResources\nrequirements:\n  m: {{apiVersion: a/v1, kind: Db, matchName: d}}"
    reads = (
        '{{ range getExtraResourcesFromContext . "m" }}{{ if .resource.status.id }}\n'
        + thing('"user"')
        + "\n{{ end }}{{ end }}"
    )
    text = convert(go_composition(go_step(asks), go_step(reads, "second"))).text
    steps = [step | {"credentials": []} for step in load_all(text)[0]["spec"]["pipeline"]]
    played = cluster(*steps, objects=[named("d", "Db", "a/v1", status={"id": "1"})])
    assert played.reconcile().created == ["user"]
    played.resources["old"] = played.resources["user"] | {"kind": "Old"}
    played.objects = {name: without(one, "status") for name, one in played.objects.items()}
    assert list(
        render(played.pipeline, played.xr, played.resources, Store(played.objects.values())).resources
    ) == ["user"]


def test_the_ready_annotation_still_counts():
    assert_same(
        thing('"db"').replace("a/v1", DB["apiVersion"]).replace("B", "Db")
        + '    gotemplating.fn.crossplane.io/ready: "False"\n'
    )


def test_custom_delimiters_are_kept():
    step = go_step(
        HEAD.replace("{{", "[[").replace("}}", "]]") + '  a: "{{ x }} [[ $spec.size ]]"\n',
        delims={"left": "[[", "right": "]]"},
    )
    assert_same(step)


@pytest.mark.parametrize("second", [thing('"b"'), thing("$spec.region")])
def test_several_templates_may_share_variables(second):
    assert_same(go_step({"inline": {"templates": [HEAD, second]}}))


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


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ('{{ $_ := set .observed.composite.resource.spec "a" 1 }}', "read-only"),
        ("{{ $_ := merge .observed.composite.resource.spec (dict) }}", "read-only"),
        ("a: {{ list 1 2 }}", "Go's own notation"),
        ('a: {{ printf "%s %s" "a" }}', "as many arguments"),
        ('a: {{ include (print "a" .x) . }}', "written out"),
        (READY + "{{ $all := list }}{{ $all = append $all $ready }}{{ $_ := toJson $all }}", "kept whole"),
        ("a: {{ now.Year }}", "methods of a time"),
        ("a: {{ $nope }}", "not a valid Go template"),
        ('a: {{ split "-" "a-b" | toJson }}', "only Go has"),
        (f'a: {{{{ printf "{GO_NAME}: %s" .x | b64enc }}}}', "template text"),
        (
            f'{{{{ range $k, $v := dict "{GO_NAME}" "x" }}}}{{{{ $k }}}}: {{{{ $v }}}}{{{{ end }}}}',
            "template text",
        ),
        ('a: {{ printf "%[2]s" "a" }}', "as many arguments"),
        ('a: {{ printf "%[1]s%[1]s" (randAlpha 3) }}', "one call twice"),
    ],
)
def test_what_cannot_be_converted_is_refused_at_its_line(template, words):
    text = go_composition(f"b: 1\n{template}\n")
    conversion = convert(text)
    (remark,) = conversion.remarks
    assert remark.is_refusal
    assert words in remark.message
    assert template in text.split("\n")[remark.place.line - 1]
    assert conversion.text == text


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ range .context.items }}a: 1{{ end }}", "passes together"),
        ("metadata: {{ toJson .context.metadata }}", "annotation that comes with this data"),
        ("a: {{ .context.port }}", "a string stays a string"),
        ("{{ if toString .context.x }}a: 1{{ end }}", "counts as true"),
        ("a: x{{ .context.port }}", "that is an error"),
        ("a: x{{ .observed.resources.db.resource.status.id }}", "waits for it"),
        ("a: x{{ range .context.items }}a{{ end }}", "taken for a list"),
        ("a: {{ toYaml .context.x | quote }}", "indentation and quotes may differ"),
    ],
)
def test_what_depends_on_the_data_gets_a_note_at_its_line(template, words):
    text = go_composition(f"b: 1\n{template}\n")
    (remark,) = [remark for remark in convert(text).remarks if words in remark.message]
    assert not remark.is_refusal
    assert template in text.split("\n")[remark.place.line - 1]


@pytest.mark.parametrize("value", ["1", "true", "toJson nil"])
def test_a_connection_detail_that_is_no_string_is_refused(value):
    conversion = convert(
        go_composition(f"{META}kind: CompositeConnectionDetails\ndata:\n  a: {{{{ {value} }}}}\n")
    )
    assert [remark.message for remark in conversion.remarks] == [
        "this connection detail is not text in base64"
    ]
