"""Templates in the styles that people write give the same resources once they are converted."""

import pytest

from tests.devtools.convert.go.parts import LABELS, META, READY, thing
from tests.devtools.convert.kit import HEAD, assert_same

REQUIREMENTS = f"""{META}kind: ExtraResources
requirements:
  one: {{apiVersion: v1, kind: ConfigMap, matchName: a, namespace: ops}}
  none: {{apiVersion: v1, kind: ConfigMap, matchName: z, namespace: ops}}
  all: {{apiVersion: v1, kind: ConfigMap, matchLabels: {{app: shop}}}}
"""

BODIES = {
    "a version that Go read as a number": """
  {{- $given := fromJson `{"postgresVersion": "15"}` }}
  postgresVersion: {{ $given.postgresVersion }}
  engineVersion: {{ $given.postgresVersion | quote }}
  schemaVersion: {{ $spec.size }}""",
    "list items that a branch leaves empty": """
  args:
  - {{ if $spec.disabled }}a{{ end }}
  - {{ if $spec.enabled }}b{{ end }}
  - {{ with $spec.missing }}{{ . }}{{ end }} # c
  - {{ if $spec.disabled }}d{{ else if $spec.zero }}e{{ end }}
  - {{ if $spec.disabled }}f{{ else }}g{{ end }}
  - {{ if $spec.disabled }}h{{ end }}i
  - {{ if $spec.disabled }}j: 1{{ end }}
    k: 2
  - last
  script: |
    - {{ if $spec.disabled }}l{{ end }}
    end""",
    "nulls that override a printed map": """
  values:
    {{- toYaml $spec.tags | nindent 4 }}
    team: {{ $spec.missing | quote }}
    Env: {{ $spec.blank | default "" }}
    blank: {{ $spec.missing | toJson }}
    region: {{ $spec.region | quote }}""",
    "a default on a value that is changed under another name after its guard": """
  {{- $map := dict "a" "x" }}
  {{- $same := $map }}
  {{- if $map.a }}
  {{- $_ := set $same "a" "" }}
  a: {{ $map.a | default "fallback" }}
  {{- end }}""",
    "fields that Go ignored in meta documents": f"""
{META}kind: ClaimConditions
spec: {{}}
conditions:
- lastTransitionTime: "1970-01-01T00:00:00Z"
  type: First
  status: "True"
  reason: Up
- type: Second
  observedGeneration: {{{{ $spec.size }}}}
  status: "False"
  reason: Down
{META}kind: CompositeConnectionDetails
type: Opaque
data:
  host: {{{{ b64enc "a" }}}}
{META}kind: Context
spec:
  a: 1
data:
  b: 2""",
    "a map whose only value is read as YAML, and is empty": """
  {{- $cpu := "" }}
  {{- if $spec.disabled }}{{ $cpu = "1" }}{{ end }}
  requests:
    cpu: {{ $cpu }}
  limits:
    cpu: {{ $spec.missing | default "" }}
  ports:
  - {{ $cpu }}
  - 1""",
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
