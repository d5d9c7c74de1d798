# A step reads these as `fileSystem: {dirPath: /templates/platform}`, as its source or among its `libraries`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: platform-templates
  namespace: crossplane-system
data:
  _labels.j2: |
    {% macro labels(xr) %}
    app.kubernetes.io/managed-by: crossplane
    app.kubernetes.io/instance: {{ xr.metadata.name }}
    {% endmacro %}
