# For `crossplane render`. It expects each function to be running on this machine already.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-templating
  annotations:
    render.crossplane.io/runtime: Development
spec:
  package: registry.example.org/function-templating:v0.1.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-patch-and-transform
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: localhost:9444
spec:
  package: registry.example.org/function-patch-and-transform:v0.9.0
