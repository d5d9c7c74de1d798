apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata:
  name: park-previews
spec:
  schedule: 0 20 * * *
  operationTemplate:
    spec:
      mode: Pipeline
      pipeline:
      - step: park
        functionRef:
          name: function-templating
        input:
          apiVersion: templating.fn.crossplane.io/v1beta1
          kind: Template
          inline:
            template: |
              {% set previews = lookup("apps/v1", "Deployment", labels={"environment": "preview"}, namespace="*") %}
              {% for deployment in previews %}
              ---
              # An Operation applies only the fields that it gives, and deletes nothing.
              apiVersion: apps/v1
              kind: Deployment
              metadata:
                name: {{ deployment.metadata.name }}
                namespace: {{ deployment.metadata.namespace }}
              spec:
                replicas: 0
              {% endfor %}
              ---
              apiVersion: meta.templating.fn.crossplane.io/v1alpha1
              kind: Output
              data:
                parked: {{ previews | length }}
