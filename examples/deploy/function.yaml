apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-templating
spec:
  package: registry.example.org/function-templating:v0.1.0
  runtimeConfigRef:
    name: function-templating
