apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: identity
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Identity
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      libraries:
      - configMap:
          namespace: crossplane-system
          name: platform-library
      inline:
        template: |
          {% import "aws.j2" as aws %}
          apiVersion: iam.aws.m.upbound.io/v1beta1
          kind: Role
          metadata:
            annotations:
              templating.fn.crossplane.io/name: role
          spec:
            forProvider:
              assumeRolePolicy: {{ aws.trust_policy(xr.spec.service) }}
              tags:
                {{ aws.tags(xr) }}
