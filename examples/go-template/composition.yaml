apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: team
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Team
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating  # It was function-go-templating. Nothing else has changed.
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{- $xr := .observed.composite.resource }}
          apiVersion: iam.aws.upbound.io/v1beta1
          kind: Group
          metadata:
            annotations:
              {{ setResourceNameAnnotation "group" }}
          spec:
            forProvider:
              path: {{ $xr.spec.path | default "/teams/" | quote }}
          {{- range $xr.spec.members }}
          ---
          apiVersion: iam.aws.upbound.io/v1beta1
          kind: User
          metadata:
            annotations:
              {{ setResourceNameAnnotation (printf "user-%s" (lower .)) }}
              crossplane.io/external-name: {{ printf "%s-%s" $xr.metadata.name (lower .) }}
          spec:
            forProvider:
              tags:
                {{- merge (dict "team" $xr.metadata.name) ($xr.spec.tags | default dict) | toYaml | nindent 6 }}
          {{- end }}
          ---
          apiVersion: {{ $xr.apiVersion }}
          kind: {{ $xr.kind }}
          status:
            groupArn: {{ dig "resources" "group" "resource" "status" "atProvider" "arn" "" .observed | quote }}
