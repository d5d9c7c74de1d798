apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: queue
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Queue
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      configMap:
        namespace: crossplane-system
        name: queue-templates
      values:
        retentionDays: 14
