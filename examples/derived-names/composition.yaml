apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: tenant
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Tenant
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      inline:
        template: |
          {% for stage in xr.spec.environments %}
          {% set name = xr.metadata.name ~ "-" ~ stage %}
          ---
          apiVersion: v1
          kind: Namespace
          metadata:
            name: {{ name }}
          ---
          apiVersion: v1
          kind: ResourceQuota
          metadata:
            name: pods
            namespace: {{ name }}
            annotations:
              templating.fn.crossplane.io/after: namespace/{{ name }}
          spec:
            hard:
              pods: "{{ xr.spec.maxPods }}"
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata:
            name: editors
            namespace: {{ name }}
            annotations:
              templating.fn.crossplane.io/after: namespace/{{ name }}
          roleRef:
            apiGroup: rbac.authorization.k8s.io
            kind: ClusterRole
            name: edit
          subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: {{ xr.spec.group }}
          {% endfor %}
