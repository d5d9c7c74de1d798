apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: App
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      fileSystem:
        dirPath: app
      libraries:
      - fileSystem:
          dirPath: lib
