apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: cache
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Cache
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-templating
    input:
      apiVersion: templating.fn.crossplane.io/v1beta1
      kind: Template
      debug: true
      values:
        plans:
          small: {nodeType: cache.t4g.small, nodes: 1}
          large: {nodeType: cache.r7g.large, nodes: 3}
      inline:
        template: |
          {% set plan = values.plans[xr.spec.size] %}
          {{ debug("plan", plan) }}
          {{ debug("observed", resources.cache.status.atProvider) }}
          {% if xr.spec.production and plan.nodes == 1 %}
          {{ warn("a production cache with one node has no failover; set spec.size to large") }}
          {% endif %}
          apiVersion: elasticache.aws.m.upbound.io/v1beta1
          kind: ReplicationGroup
          metadata:
            annotations:
              templating.fn.crossplane.io/name: cache
          spec:
            forProvider:
              region: {{ xr.spec.region }}
              description: Cache for {{ xr.metadata.name }}
              nodeType: {{ plan.nodeType }}
              numCacheClusters: {{ plan.nodes }}
              automaticFailoverEnabled: {{ plan.nodes > 1 }}
          ---
          apiVersion: platform.example.org/v1alpha1
          kind: Cache
          status:
            address: {{ resources.cache.status.atProvider.primaryEndpointAddress }}
