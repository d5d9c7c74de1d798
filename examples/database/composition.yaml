apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: database
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Database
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
          {# Random once, and from then on read back from the Secret with the key "admin". #}
          {% set admin_password = password("admin", "password") %}
          {% set server = resources.instance.status.atProvider %}
          apiVersion: v1
          kind: Secret
          metadata:
            name: {{ xr.metadata.name }}-admin
            annotations:
              templating.fn.crossplane.io/name: admin
          stringData:
            password: {{ admin_password }}
          ---
          apiVersion: rds.aws.m.upbound.io/v1beta1
          kind: Instance
          metadata:
            annotations:
              templating.fn.crossplane.io/name: instance
          spec:
            forProvider:
              identifier: {{ unique_name("db") }}
              region: {{ xr.spec.region }}
              engine: postgres
              engineVersion: {{ xr.spec.version }}
              instanceClass: db.t4g.small
              allocatedStorage: {{ xr.spec.storageGB }}
              storageEncrypted: true
              finalSnapshotIdentifier: {{ unique_name("final") }}
              username: app
              passwordSecretRef:
                name: {{ resources.admin.metadata.name }}
                key: password
          ---
          # On a v2 XR this becomes the Secret NAME-connection. Each detail appears once it is known.
          apiVersion: meta.templating.fn.crossplane.io/v1alpha1
          kind: ConnectionDetails
          data:
            username: app
            password: {{ admin_password }}
            host: {{ server.address }}
            port: {{ server.port }}
            url: postgres://app:{{ admin_password }}@{{ server.address }}:{{ server.port }}/postgres
          ---
          apiVersion: platform.example.org/v1alpha1
          kind: Database
          status:
            address: {{ server.address }}
