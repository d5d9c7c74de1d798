apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: firewall
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Firewall
  mode: Pipeline
  pipeline:
  # Nothing waits in this step, so the next one finds every resource that it patches.
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      inline:
        template: |
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: VPC
          metadata:
            annotations:
              templating.fn.crossplane.io/name: vpc
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              cidrBlock: 10.0.0.0/16
          ---
          apiVersion: ec2.aws.m.upbound.io/v1beta1
          kind: SecurityGroup
          metadata:
            annotations:
              templating.fn.crossplane.io/name: security-group
          spec:
            forProvider:
              region: {{ xr.spec.region }}
  - step: patch-and-transform
    functionRef:
      name: function-patch-and-transform
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: security-group
        patches:
        - type: FromCompositeFieldPath
          fromFieldPath: spec.tier
          toFieldPath: spec.forProvider.tags.tier
  # The values that wait come last. Until they are there, the whole resource is held back.
  - step: connect
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      inline:
        template: |
          metadata:
            annotations:
              templating.fn.crossplane.io/name: security-group
              templating.fn.crossplane.io/merge: Patch
          spec:
            forProvider:
              vpcId: {{ resources.vpc.status.atProvider.id }}
