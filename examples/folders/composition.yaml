apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: customer
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Customer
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
          apiVersion: cloudplatform.gcp.upbound.io/v1beta1
          kind: Folder
          metadata:
            annotations:
              templating.fn.crossplane.io/name: customer
          spec:
            forProvider:
              displayName: {{ xr.spec.customerName }}
              parent: folders/{{ xr.spec.parentFolder }}
          {% for app in xr.spec.apps %}
          ---
          apiVersion: cloudplatform.gcp.upbound.io/v1beta1
          kind: Folder
          metadata:
            annotations:
              templating.fn.crossplane.io/name: app-{{ app.name }}
          spec:
            forProvider:
              displayName: {{ app.displayName | default(app.name) }}
              parent: {{ resources.customer.status.atProvider.id }}  # waits for the customer's folder
          {% endfor %}
          ---
          apiVersion: platform.example.org/v1alpha1
          kind: Customer
          status:
            folderId: {{ resources.customer.status.atProvider.id }}
