apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-templating
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Composes resources from Jinja2 and Go templates, with waiting and readiness built in.
spec:
  capabilities:
  - composition
  - operation
