{{- $xr := .observed.composite.resource }}
{{- $arn := dig "resources" "key" "resource" "status" "atProvider" "arn" "" .observed }}
apiVersion: messaging.example.org/v1
kind: Key
metadata:
  annotations:
    {{ setResourceNameAnnotation "key" }}
  labels:
    platform: {{ $xr.metadata.name }}
spec:
  forProvider:
    region: {{ $xr.spec.region }}
    description: Encrypts the queues of {{ $xr.metadata.name }}
    rotate: true
    tags: {{- toYaml $xr.spec.tags | nindent 6 }}
  providerConfigRef:
    name: default
{{- range $xr.spec.queues }}
---
apiVersion: messaging.example.org/v1
kind: Queue
metadata:
  annotations:
    {{ setResourceNameAnnotation (printf "queue-%s" .name) }}
  labels:
    platform: {{ $xr.metadata.name }}
spec:
  forProvider:
    region: {{ $xr.spec.region }}
    keyArn: {{ $arn | quote }}
    fifo: {{ .fifo }}
    {{- if .fifo }}
    deduplicate: true
    {{- end }}
    retentionSeconds: {{ .retentionSeconds | default 3600 }}
    {{- if .readers }}
    readers:
    {{- range .readers }}
    {{- if .role }}
    - role: {{ .role }}
    {{- else }}
    - user: {{ .user | lower }}
    {{- end }}
    {{- end }}
    {{- end }}
    tags: {{- toYaml $xr.spec.tags | nindent 6 }}
  providerConfigRef:
    name: default
{{- end }}
---
apiVersion: example.org/v1
kind: XQueues
status:
  queueCount: {{ len $xr.spec.queues }}
  keyArn: {{ $arn | quote }}
