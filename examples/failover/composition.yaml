apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: failover
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Ledger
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
          apiVersion: rds.aws.m.upbound.io/v1beta1
          kind: Instance
          metadata:
            annotations:
              templating.fn.crossplane.io/name: primary
          spec:
            forProvider: {region: eu-north-1, engine: postgres, instanceClass: db.t4g.small}
          {% if xr.spec.standby %}
          ---
          apiVersion: rds.aws.m.upbound.io/v1beta1
          kind: Instance
          metadata:
            annotations:
              templating.fn.crossplane.io/name: standby
              templating.fn.crossplane.io/protect: true
          spec:
            forProvider:
              region: eu-west-1
              instanceClass: db.t4g.small
              replicateSourceDb: {{ resources.primary.status.atProvider.arn }}
          {% endif %}
          ---
          # Without current, the record would keep its live value while the primary is not ready.
          {% set fails_over = xr.spec.standby and resources.primary | current is not ready %}
          {% set target = resources.standby if fails_over else resources.primary %}
          apiVersion: route53.aws.m.upbound.io/v1beta1
          kind: Record
          metadata:
            annotations:
              templating.fn.crossplane.io/name: record
          spec:
            forProvider:
              zoneId: {{ xr.spec.zoneId }}
              name: {{ xr.metadata.name }}
              type: CNAME
              ttl: 30
              records:
              - {{ target.status.atProvider.address }}
